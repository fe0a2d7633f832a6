"""Drawing a network: its links with their weights and directions, and nodes to be colored."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke
from scipy.sparse import csr_array

from popsim.core.compiled import Floats
from popsim.plots.layout import MOST_LINKS_DRAWN, Layout
from popsim.plots.style import FAINT, INK, literal

# Beyond these, names and arrowheads would hide the network.
_MOST_NAMES = 40
_MOST_ARROWS = 400
_THINNEST = 0.35  # of the usual width: many links are drawn thinner, but must still show
_LONGEST_NAME_INSIDE = 3  # in characters; a longer one stands above its node


def draw_network(
    axes: Axes,
    layout: Layout,
    weights: csr_array,
    names: Sequence[str] = (),
    *,
    by_degree: bool = False,
) -> PathCollection:
    """`weights[i, j]` is how strongly `i` reaches `j`. Returns the nodes, in the layout's order.

    With `by_degree`, nodes are smaller, and grow with their number of links.
    """
    count = len(layout.agents)
    areas = np.full(count, min(14_000 / count, 420))  # in square points
    if by_degree:
        sizes = (layout.degrees + 1) / (layout.degrees.mean() + 1)
        areas = (min(8_000 / count, 150) * sizes).clip(2, 260)
    _draw_links(axes, layout.positions, weights[layout.agents][:, layout.agents], areas)
    x, y = layout.positions.T
    rim = min(0.8, 40 / count)
    nodes = axes.scatter(x, y, s=areas, edgecolors=INK, linewidths=rim, zorder=2, clip_on=False)
    if names and count <= _MOST_NAMES:
        halo = [withStroke(linewidth=1.5, foreground="white")]
        for agent, position, area in zip(layout.agents, layout.positions, areas, strict=True):
            name = names[agent]
            above = 0 if len(name) <= _LONGEST_NAME_INSIDE else np.sqrt(area) / 2 + 6
            label = axes.annotate(literal(name), position, (0, above), textcoords="offset points")
            label.set(ha="center", va="center", size=8, path_effects=halo)
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.08)
    axes.set_axis_off()
    return nodes


def _draw_links(axes: Axes, positions: Floats, weights: csr_array, areas: Floats) -> None:
    """A link is the wider the heavier it is. Arrows lead from a node to those that it reaches."""
    directed, links = (weights != weights.T).nnz > 0, weights.tocoo()
    shown = np.flatnonzero(directed | (links.row < links.col))
    shown = shown[:: len(shown) // MOST_LINKS_DRAWN + 1]
    if not len(shown):
        return
    pairs, heavy = np.column_stack([links.row, links.col])[shown], links.data[shown]
    ends = positions[pairs]
    widths = 0.4 + 3 * heavy / heavy.max() if np.ptp(heavy) else np.full(len(shown), 1.2)
    widths *= np.clip(15 / np.sqrt(len(shown)), _THINNEST, 1)
    if not directed or len(shown) > _MOST_ARROWS:
        faintness = min(0.8, 12 / np.sqrt(len(shown)))
        axes.add_collection(
            LineCollection(list(ends), colors=FAINT, linewidths=widths, alpha=faintness, zorder=1)
        )
        return
    gaps = np.sqrt(areas[pairs]) / 2 + 1
    for (source, target), gap, width in zip(ends, gaps, widths, strict=True):
        # A slight bend keeps two opposite links apart.
        arrow = FancyArrowPatch(
            source,
            target,
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.1",
            shrinkA=gap[0],
            shrinkB=gap[1],
        )
        arrow.set(mutation_scale=10 + 2 * width, linewidth=width, color=FAINT, zorder=1)
        axes.add_patch(arrow)
