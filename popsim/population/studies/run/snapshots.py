"""Pictures of the agents on a lattice or network, colored by strategy or by an attribute."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray
from scipy.sparse import csr_array

from popsim.core.compiled import Floats, Integers
from popsim.plots.layout import lay_out
from popsim.plots.network import draw_network
from popsim.plots.style import literal, new_figure, strategy_colors, styled
from popsim.population.scenario import PopulationScenario

_MOST_CELLS_ALONG_A_SIDE = 1_000  # a larger lattice has more cells than its picture has pixels
_MOST_STRATEGIES_NAMED = 8

_Snapshots = Mapping[str, NDArray[Any]]  # see `PopulationResult.snapshots`


@styled
def snapshots_figure(
    scenario: PopulationScenario, snapshots: _Snapshots, attribute: str | None = None
) -> Figure:
    scene, frames = _Scene(scenario, snapshots, attribute), np.flatnonzero(snapshots["still"])
    columns = min(len(frames), 2) if scene.layout else len(frames)
    rows = math.ceil(len(frames) / columns)
    side = 3.9 if scene.layout else 2.5
    height = side * rows + (1.4 if attribute else 0.9)
    figure = scene.new_figure(side * columns, height, count=len(frames), columns=columns)
    for axes, frame in zip(figure.axes, frames.tolist(), strict=False):
        scene.draw(axes)(frame)
    return figure


def save_animation(
    scenario: PopulationScenario, snapshots: _Snapshots, attribute: str | None, path: Path
) -> None:
    scene = _Scene(scenario, snapshots, attribute)

    @styled
    def record() -> Figure:
        figure, writer = scene.new_figure(6, 6.8), PillowWriter(fps=10)
        show = scene.draw(figure.axes[0])
        writer.setup(figure, path, dpi=100)
        for frame in range(len(snapshots["step"])):
            show(frame)
            writer.grab_frame()
            figure.set_layout_engine("none")  # later frames keep the first one's layout
        writer.finish()
        return figure

    record()


class _Scene:
    def __init__(
        self, scenario: PopulationScenario, snapshots: _Snapshots, attribute: str | None
    ) -> None:
        assert scenario.network
        self.scenario, self.network = scenario, scenario.network
        self.snapshots, self.attribute = snapshots, attribute
        self.values = snapshots["strategy"]
        self.layout = None  # a lattice needs none
        if attribute:
            self.values = snapshots["attributes"][..., scenario.attributes.names.index(attribute)]
            self.scale = ScalarMappable(Normalize(self.values.min(), self.values.max()), "viridis")
        if "edges" in snapshots:
            self.layout = lay_out(self.network.on_circle, scenario.size, snapshots["edges"])

    def new_figure(
        self, width: float, height: float, *, count: int = 1, columns: int = 1
    ) -> Figure:
        """With its key, and `count` empty panels as its first axes."""
        scenario, title = self.scenario, self.scenario.title
        if self.layout and len(self.layout.agents) < scenario.size:
            title += f" ({len(self.layout.agents):,} of {scenario.size:,} agents)"
        figure = new_figure(width, height, title)
        rows = math.ceil(count / columns)
        panels = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
        if self.attribute:
            figure.colorbar(
                self.scale,
                ax=panels,
                label=self.attribute,
                location="bottom",
                shrink=0.4,
                aspect=30,
            )
        elif len(scenario.strategies) <= _MOST_STRATEGIES_NAMED:
            patches = [Patch(color=color) for color in strategy_colors(len(scenario.strategies))]
            names = list(map(literal, scenario.strategies))
            figure.legend(patches, names, loc="outside lower center", ncols=4)
        return figure

    def draw(self, axes: Axes) -> Callable[[int], None]:
        """Draw the structure, and return a function that shows a frame on it."""
        paint = self._draw_network(axes) if self.layout else self._draw_lattice(axes)
        times = self.scenario.clock.times(self.snapshots["step"])

        def show(frame: int) -> None:
            paint(self.values[frame])
            axes.set_title(f"Time {times[frame]:g}")

        return show

    def _colors(self, values: Integers | Floats) -> NDArray[np.uint8]:
        if self.attribute:
            return self.scale.to_rgba(values, bytes=True)
        colors = to_rgba_array(strategy_colors(len(self.scenario.strategies)))
        return (255 * colors).round().astype(np.uint8).take(values.astype(np.intp), axis=0)

    def _draw_lattice(self, axes: Axes) -> Callable[[Integers | Floats], None]:
        assert self.network.grid
        height, width = self.network.grid
        skip = math.ceil(max(height, width) / _MOST_CELLS_ALONG_A_SIDE)
        axes.set_axis_off()
        image = axes.imshow([[0]], extent=(0, width, height, 0), interpolation="nearest")
        return lambda x: image.set_data(self._colors(x.reshape(height, width)[::skip, ::skip]))

    @cached_property
    def _reach(self) -> csr_array:
        edges, size = self.snapshots["edges"], self.scenario.size
        weights = self.snapshots.get("weights", np.ones(len(edges)))
        matrix = csr_array((weights, edges.T.astype(np.int64)), shape=(size, size))
        return matrix if self.network.directed else matrix + matrix.T

    def _draw_network(self, axes: Axes) -> Callable[[Integers | Floats], None]:
        layout, reach = self.layout, self._reach
        assert layout
        names = list(map(str, self.network.labels)) if self.network.own else []
        nodes = draw_network(axes, layout, reach, names, by_degree=True)
        return lambda values: nodes.set_facecolor(
            (self._colors(values[layout.agents]) / 255).tolist()
        )
