"""States as points in the plane: on a triangle, a square or a polygon."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from popsim.core.compiled import Floats
from popsim.plots.style import INK, literal

_MOST_LABELS = 24  # more would overlap around the polygon


class Line:
    """The chart of two strategies: the first one's share along the horizontal axis."""

    def place(self, shares: Floats) -> Floats:
        return shares * [1, 0]


@dataclass(frozen=True)
class Chart:
    """A linear map from shares to the plane, with a name for each strategy of each population.

    One population lies on a regular polygon with a strategy at each corner: for three, the simplex.
    Two lie on the unit square, by the share of each one's first strategy. With a `window`, the
    second is a variable, which runs up the square from the one value to the other.
    """

    names: Sequence[Sequence[str]]
    window: tuple[float, float] | None = None

    @property
    def is_plane(self) -> bool:
        """Whether the states are those of the triangle or the square, each with its own point."""
        return [len(names) for names in self.names] in ([3], [2, 2])

    @property
    def positions(self) -> Floats:
        count = len(self.names[0])
        if len(self.names) == 2:
            positions = np.zeros((count + len(self.names[1]), 2))
            positions[0, 0] = positions[count, 1] = 1
            return positions
        angles = 2 * np.pi * (np.arange(count) - 0.5) / count - np.pi / 2
        return np.column_stack([np.cos(angles), np.sin(angles)]) / np.sqrt(3)

    def place(self, shares: Floats) -> Floats:
        """The points for an array whose last axis holds shares."""
        return np.asarray(shares) @ self.positions

    def draw_frame(self, axes: Axes) -> None:
        axes.set_aspect("equal")
        if len(self.names) == 2:
            row, column = (literal(names[0]) for names in self.names)
            axes.set(xlim=(-0.04, 1.04), xlabel=f"Share of {row} in the row population")
            axes.set(ylim=(-0.04, 1.04), ylabel=f"Share of {column} in the column population")
            if self.window:
                axes.set(xlabel=f"Share of {row}", ylabel=column)
                _label_window(axes, *self.window)
            axes.spines[:].set_visible(False)
            outline = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        else:
            outline = self.positions
            low, high = outline.min(axis=0) - 0.1, outline.max(axis=0) + 0.1
            axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
            axes.set_axis_off()
            self._name_corners(axes)
        axes.add_patch(Polygon(outline, fill=False, edgecolor=INK, linewidth=0.8, zorder=2))

    def _name_corners(self, axes: Axes) -> None:
        names = self.names[0]
        every = math.ceil(len(names) / _MOST_LABELS)
        for name, (x, y) in zip(names[::every], self.positions[::every], strict=True):
            if len(names) > 4 and abs(x) > abs(y):  # beside its corner
                offset, horizontal = ((10, 0), "left") if x > 0 else ((-10, 0), "right")
                vertical = "center"
            else:
                offset, vertical = ((0, 10), "bottom") if y > 0 else ((0, -10), "top")
                horizontal = "center"
            axes.annotate(
                literal(name),
                (x, y),
                offset,
                textcoords="offset points",
                ha=horizontal,
                va=vertical,
            )


def _label_window(axes: Axes, low: float, high: float) -> None:
    values = np.array(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high))
    places = (values - low) / (high - low)
    shown = np.abs(places - 0.5) < 0.5 + 1e-9
    axes.set_yticks(places[shown], [f"{value:g}" for value in values[shown]])
