"""States as points in the plane: on a triangle, a square, a cube or a polygon."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from popsim.core.compiled import Floats
from popsim.plots import cube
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
    Several lie on a square or a cube, by the share of each one's first strategy. Past the third,
    they are not shown. Those that have `windows` stand last. Each is a variable or a number of
    agents, which runs along its side of the square from the one value to the other.
    """

    names: Sequence[Sequence[str]]
    windows: Sequence[tuple[float, float]] = ()
    roles: Sequence[str] = ()  # their names, for the axes

    @property
    def is_plane(self) -> bool:
        """Whether the states are those of the triangle or the square, each with its own point."""
        return [len(names) for names in self.names] in ([3], [2, 2])

    @property
    def is_cube(self) -> bool:
        """Whether the states are those of three roles with two strategies each."""
        return [len(names) for names in self.names] == [2, 2, 2]

    @property
    def is_projection(self) -> bool:
        """Whether different states share a place, even in the cube."""
        sizes = [len(names) for names in self.names]
        if len(sizes) == 1:
            return sizes[0] > 3
        return max(sizes[:3]) > 2 or max(sizes[3:], default=1) > 1

    @property
    def _firsts(self) -> list[int]:
        """The number of the first strategy of each population that has an axis."""
        return [0, *accumulate(map(len, self.names[:-1]))][:3]

    @property
    def positions(self) -> Floats:
        count = sum(map(len, self.names))
        if len(self.names) > 1:
            positions = np.zeros((count, 2))
            positions[self._firsts] = np.identity(2) if len(self.names) == 2 else cube.DIRECTIONS
            return positions
        angles = 2 * np.pi * (np.arange(count) - 0.5) / count - np.pi / 2
        return np.column_stack([np.cos(angles), np.sin(angles)]) / np.sqrt(3)

    def place(self, shares: Floats) -> Floats:
        """The points for an array whose last axis holds shares."""
        return np.asarray(shares) @ self.positions

    def draw_frame(self, axes: Axes) -> None:
        axes.set_aspect("equal")
        if len(self.names) == 1:
            self._draw_polygon(axes)
        elif len(self.names) == 2:
            self._draw_square(axes)
        else:
            cube.draw_cube(axes, self._axis_labels()[:3])
            if self.is_cube:
                cube.name_corners(axes, self.names)

    def show_depth(self, axes: Axes, states: Floats) -> None:
        """In the cube, tell how far back each of these states lies."""
        if self.is_cube:
            cube.draw_plumb_lines(axes, states[:, self._firsts])

    def _axis_labels(self) -> list[str]:
        if self.windows:
            across, up = (names[0] for names in self.names)
            return [across if len(self.windows) == 2 else f"Share of {across}", up]
        roles = self.roles or [f"role {k}" for k in range(1, len(self.names) + 1)]
        pairs = zip(self.names, roles, strict=True)
        return [f"Share of {names[0]} ({role})" for names, role in pairs]

    def _draw_square(self, axes: Axes) -> None:
        across, up = map(literal, self._axis_labels())
        axes.set(xlim=(-0.04, 1.04), xlabel=across, ylim=(-0.04, 1.04), ylabel=up)
        for axis, window in zip((axes.yaxis, axes.xaxis), self.windows[::-1], strict=False):
            label_window(axis, *window)
        axes.spines[:].set_visible(False)
        _draw_outline(axes, np.array([[0, 0], [1, 0], [1, 1], [0, 1]]))

    def _draw_polygon(self, axes: Axes) -> None:
        corners = self.positions
        low, high = corners.min(axis=0) - 0.1, corners.max(axis=0) + 0.1
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        axes.set_axis_off()
        self._name_corners(axes)
        _draw_outline(axes, corners)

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


def _draw_outline(axes: Axes, corners: Floats) -> None:
    axes.add_patch(Polygon(corners, fill=False, edgecolor=INK, linewidth=0.8, zorder=2))


def label_window(axis: Axis, low: float, high: float) -> None:
    """Mark the values from `low` to `high` on an axis that runs from 0 to 1."""
    most_marks = 6 if max(abs(low), abs(high)) < 1e5 else 3  # as long labels would touch
    values = np.array(MaxNLocator(most_marks, steps=[1, 2, 5, 10]).tick_values(low, high))
    places = (values - low) / (high - low)
    shown = np.abs(places - 0.5) < 0.5 + 1e-9
    axis.set_ticks(places[shown], [f"{value:,.10g}" for value in values[shown]])
