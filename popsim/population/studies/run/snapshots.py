"""Pictures of the agents on a lattice or network, colored by strategy or by an attribute."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.animation import PillowWriter
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray
from scipy.sparse import csr_array

from popsim.core.compiled import Floats, Integers
from popsim.plots.layout import Layout, follow_links, lay_out
from popsim.plots.network import draw_network
from popsim.plots.style import EMPTY_COLOR, FAINT, literal, new_figure, strategy_colors, styled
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
    scene = _Scene(scenario, snapshots, attribute, moving=True)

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
        self,
        scenario: PopulationScenario,
        snapshots: _Snapshots,
        attribute: str | None,
        *,
        moving: bool = False,
    ) -> None:
        assert scenario.network
        self.scenario, self.network = scenario, scenario.network
        self.snapshots, self.attribute, self.moving = snapshots, attribute, moving
        self.values = snapshots["strategy"]
        self.empty = snapshots["strategy"] == len(scenario.strategies)  # by frame and site
        self.layout = None  # a lattice needs none
        if attribute:
            self.values = snapshots["attributes"][..., scenario.attributes.names.index(attribute)]
            self.scale = ScalarMappable(
                Normalize(np.nanmin(self.values), np.nanmax(self.values)),
                colormaps["viridis"].with_extremes(bad=EMPTY_COLOR),
            )
        self.rewires = "edges" in snapshots and snapshots["edges"].ndim == 3
        if "edges" in snapshots:
            self.layout = lay_out(self.network.on_circle, scenario.sites, self._edges(0))

    def new_figure(
        self, width: float, height: float, *, count: int = 1, columns: int = 1
    ) -> Figure:
        """With its key, and `count` empty panels as its first axes."""
        scenario, title = self.scenario, self.scenario.title
        if self.layout and len(self.layout.agents) < scenario.sites:
            nodes = "sites" if self.empty.any() else "agents"
            title += f" ({len(self.layout.agents):,} of {scenario.sites:,} {nodes})"
        figure = new_figure(width, height, title)
        rows = math.ceil(count / columns)
        panels = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
        legend: dict[str, Patch] = {}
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
            named = zip(scenario.strategies, strategy_colors(len(scenario.strategies)), strict=True)
            legend = {literal(name): Patch(color=color) for name, color in named}
        if self.empty.any():
            legend["empty site"] = Patch(facecolor=EMPTY_COLOR, edgecolor=FAINT, linewidth=0.5)
        if legend:
            figure.legend(legend.values(), legend, loc="outside lower center", ncols=4)
        return figure

    def draw(self, axes: Axes) -> Callable[[int], None]:
        """Draw the structure, and return a function that shows a frame on it."""
        paint = self._draw_network(axes) if self.layout else self._draw_lattice(axes)
        times = self.scenario.clock.times(self.snapshots["step"])

        def show(frame: int) -> None:
            paint(frame)
            axes.set_title(f"Time {times[frame]:g}")

        return show

    def _colors(self, values: Integers | Floats) -> NDArray[np.uint8]:
        if self.attribute:
            return self.scale.to_rgba(values, bytes=True)
        colors = to_rgba_array([*strategy_colors(len(self.scenario.strategies)), EMPTY_COLOR])
        return (255 * colors).round().astype(np.uint8).take(values.astype(np.intp), axis=0)

    def _draw_lattice(self, axes: Axes) -> Callable[[int], None]:
        assert self.network.grid
        height, width = self.network.grid
        skip = math.ceil(max(height, width) / _MOST_CELLS_ALONG_A_SIDE)
        axes.set_axis_off()
        image = axes.imshow([[0]], extent=(0, width, height, 0), interpolation="nearest")
        cells = self.values.reshape(-1, height, width)[:, ::skip, ::skip]
        return lambda frame: image.set_data(self._colors(cells[frame]))

    def _edges(self, frame: int) -> Integers:
        if not self.rewires:
            return self.snapshots["edges"]
        edges = self.snapshots["edges"][frame]
        return np.asarray(edges[edges[:, 0] != edges[:, 1]])  # the others fill the frame up

    def _reach(self, frame: int) -> csr_array:
        edges, size = self._edges(frame), self.scenario.sites
        weights = self.snapshots.get("weights", np.ones(len(edges)))
        matrix = csr_array((weights, edges.T.astype(np.int64)), shape=(size, size))
        return matrix if self.network.directed else matrix + matrix.T

    def _layout_at(self, frame: int) -> Layout:
        """Frames are shown in order, so that nodes move on from their places in the last."""
        assert self.layout
        if self.rewires and frame:
            edges, sites = self._edges(frame), self.scenario.sites
            self.layout = follow_links(self.layout, sites, edges, gently=self.moving)
        return self.layout

    def _draw_network(self, axes: Axes) -> Callable[[int], None]:
        names = list(map(str, self.network.labels)) if self.network.own else []
        nodes = None

        def paint(frame: int) -> None:
            nonlocal nodes
            layout = self._layout_at(frame)
            if nodes is None or self.rewires:
                for drawn in (*axes.collections, *axes.texts):
                    drawn.remove()
                nodes = draw_network(axes, layout, self._reach(frame), names, by_degree=True)
            nodes.set_facecolor((self._colors(self.values[frame, layout.agents]) / 255).tolist())

        return paint
