"""The figures of the long run: the distribution, the gradient of selection, and who invades."""

import math
from textwrap import shorten

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from popsim.core.compiled import Floats, Integers
from popsim.plots.charts import Chart
from popsim.plots.style import FAINT, INK, literal, new_figure, strategy_colors, styled
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.stationary.result import StationaryResult

_MOST_CELLS = 100  # along a side; beyond it, states are pooled
_MOST_BARS = 400  # about one for every three pixels
_DECADES = 6  # of probability that the colors span
_LONGEST_HEADING = 64  # characters that fit over a panel
_MOST_CURVES = 12  # more could not be told apart
# The outlines of a cell, in steps of its two counts.
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
_HEXAGON = np.array([[2, -1], [1, 1], [-1, 2], [-2, 1], [-1, -1], [1, -2]]) / 3
# Beyond these, disks and labels would overlap.
_MOST_STRATEGIES = 10
_MOST_LABELED_ARROWS = 15
_RADIUS = 26  # of a strategy's disk, in points


def _counts(table: pd.DataFrame) -> Integers:
    """By state and strategy."""
    return table.filter(regex="^count_").to_numpy()


def _chart(scenario: PopulationScenario) -> Chart:
    return Chart([side.strategies for side in scenario.populations])


@styled
def distribution_figure(result: StationaryResult) -> Figure:
    """The agents' distribution has a panel of its own, if it stands beside an exact one."""
    scenario, summary = result.scenario, result.summary
    tables = {summary["method"]: result.distribution}
    if hasattr(result, "visits"):
        tables["agents"] = result.visits
    in_plane = _chart(scenario).is_plane
    width = 1.4 + 5.2 * len(tables)
    figure = new_figure(width, 5.0 if in_plane else 4.2, f"{scenario.title}: the long run")
    panels = figure.subplots(1, len(tables), squeeze=False, sharey=not in_plane)[0]
    cells: list[PolyCollection] = []
    for axes, (name, each) in zip(panels, tables.items(), strict=True):
        heading = name
        if name == "agents" and not summary["mixed"]:
            heading += ": the runs have NOT mixed"
        counts, chances = _counts(each), each["probability"].to_numpy()
        if in_plane:
            cells.append(_draw_cells(axes, scenario, counts, chances))
            # On a log scale of colors, nobody can tell which corner holds the most.
            means = zip(scenario.labels, chances @ counts / scenario.size_of, strict=True)
            shares = ", ".join(f"{label} {mean:.0%}" for label, mean in means)
            heading += "\n" + literal(shorten(f"Mean shares: {shares}", _LONGEST_HEADING))
        else:
            _draw_marginals(axes, scenario, counts, chances)
        axes.set_title(heading, color=FAINT)
    if cells:
        top = max(np.max(each.get_array()) for each in cells)  # type: ignore[arg-type]
        for each in cells:
            each.set_norm(LogNorm(top / 10**_DECADES, top, clip=True))
        pooled = max(side.size for side in scenario.populations) > _MOST_CELLS
        label = f"Probability of a {'cell' if pooled else 'state'}"
        figure.colorbar(cells[0], ax=panels, label=label, shrink=0.7, extend="min")
    return figure


def _draw_marginals(
    axes: Axes, scenario: PopulationScenario, counts: Integers, chances: Floats
) -> None:
    """The distribution of each strategy's count. Of two strategies, the first tells all."""
    labels = scenario.labels
    shown = [0] if len(labels) == 2 else np.argsort(-chances @ counts)[:_MOST_CURVES]
    width = math.ceil((scenario.size_of.max() + 1) / _MOST_BARS)
    for strategy in sorted(shown):
        bars = scenario.size_of[strategy] // width + 1
        axes.stairs(
            np.bincount(counts[:, strategy] // width, chances, bars),
            np.arange(bars + 1) * width - 0.5,
            fill=len(shown) == 1,
            color=strategy_colors(len(labels))[strategy],
        )
    if len(shown) > 1:
        axes.legend(axes.patches, [literal(labels[strategy]) for strategy in sorted(shown)])
    axes.set_xlabel(f"Number of {literal(labels[0]) if len(shown) == 1 else 'agents'}")
    axes.set_ylabel("Probability" if width == 1 else f"Probability, in bins of {width:,}")


def _draw_cells(
    axes: Axes, scenario: PopulationScenario, counts: Integers, chances: Floats
) -> PolyCollection:
    chart, sizes = _chart(scenario), scenario.size_of
    # Whole numbers of states to a cell, or else the cells would show stripes.
    pooled = np.ceil(sizes / _MOST_CELLS).astype(int)
    on_triangle = len(scenario.strategies) == 3
    free = [0, 1] if on_triangle else [0, 2]  # the two strategies whose counts tell the state
    places, cell_of = np.unique((counts // pooled)[:, free], axis=0, return_inverse=True)
    outline = _HEXAGON if on_triangle and pooled[0] == 1 else _SQUARE
    corners = ((places[:, None] + outline + 0.5) * pooled[free] - 0.5) / sizes[free]
    x, y = np.moveaxis(corners, -1, 0)
    shares = [x, y, 1 - x - y] if on_triangle else [x, 1 - x, y, 1 - y]
    cells = PolyCollection(
        list(chart.place(np.stack(shares, axis=-1))),
        array=np.maximum(np.bincount(cell_of.ravel(), chances), 1e-300),
        cmap="Blues",
        edgecolors="face",
        linewidths=0.2,
        rasterized=True,
    )
    axes.add_collection(cells)
    chart.draw_frame(axes)
    return cells


@styled
def gradient_figure(result: StationaryResult) -> Figure:
    scenario, table = result.scenario, result.gradient
    counts, change = _counts(table), table.filter(regex="^change_").to_numpy()
    on_line = len(scenario.strategies) == 2
    figure = new_figure(6.6, 4.2 if on_line else 5.0, f"{scenario.title}: gradient of selection")
    axes = figure.subplots()
    if on_line:
        draw_gradient_on_line(axes, counts[:, 0], change[:, 0], scenario.strategies[0])
        return figure
    chart = _chart(scenario)
    chart.draw_frame(axes)
    arrows = chart.place(change)
    speeds = np.linalg.norm(arrows, axis=1)
    moving = speeds > 1e-9 * speeds.max()
    drawn = axes.quiver(
        *chart.place(counts / scenario.size_of)[moving].T,
        *(arrows[moving].T / speeds[moving]),
        speeds[moving],
        cmap="viridis",
        norm=Normalize(0, speeds.max() or 1),
        pivot="mid",
        scale=26,
        width=0.005,
        zorder=3,
    )
    figure.colorbar(drawn, label="Speed, in shares per unit of time", shrink=0.7)
    return figure


def draw_gradient_on_line(axes: Axes, counts: ArrayLike, change: ArrayLike, name: str) -> None:
    color = strategy_colors(1)[0]
    axes.fill_between(counts, change, color=color, alpha=0.2, lw=0)
    axes.plot(counts, change, color=color)
    axes.axhline(0, color=INK, lw=0.8)
    axes.set(xlabel=f"Number of {literal(name)}", ylabel="Change of its share per unit of time")


@styled
def invasion_diagram(result: StationaryResult) -> Figure:
    """An arrow leads from a resident to each mutant that fixes at least as often as by drift."""
    shares, invasions = result.summary["rare_mutation"], result.invasions
    commonest = sorted(shares, key=shares.__getitem__)[-_MOST_STRATEGIES:]
    names = [name for name in shares if name in commonest]
    figure = new_figure(
        6.6, 6.2 if len(names) > 2 else 2.8, f"{result.scenario.title}: rare mutation"
    )
    axes = figure.subplots()
    heading = (
        "Disks: share of the time. Arrows: from a resident to a mutant that fixes more\n"
        "often than a neutral one, and by what factor. Dashed: neutral."
    )
    if len(shares) > len(names):
        heading += f"\nThe {len(names)} commonest of {len(shares)} strategies"
    axes.set_title(heading, color=FAINT)
    positions = Chart([names]).positions
    places = dict(zip(names, positions, strict=True))
    colors = dict(zip(shares, strategy_colors(len(shares)), strict=True))
    for name, place in places.items():
        axes.plot(*place, "o", ms=2 * _RADIUS, mfc="white", mec=colors[name], mew=3, clip_on=False)
        axes.annotate(f"{shares[name]:.1%}", place, ha="center", va="center")
        above = 1 if place[1] > 0.01 else -1
        offset = (0, above * (_RADIUS + 12))
        label = axes.annotate(literal(name), place, offset, textcoords="offset points")
        label.set(ha="center", va="center", weight="bold")

    shown = invasions[invasions["resident"].isin(names) & invasions["mutant"].isin(names)]
    shown = shown[shown["times_neutral"] > 1 - 1e-9]
    for resident, mutant, factor in shown[["resident", "mutant", "times_neutral"]].values:
        start, end = places[resident], places[mutant]
        neutral = factor < 1 + 1e-9
        look = {"arrowstyle": "-|>", "color": INK, "lw": 1.4, "connectionstyle": "arc3,rad=0.12"}
        if neutral:
            look = {"arrowstyle": "-", "color": FAINT, "ls": (0, (4, 4))}
        gaps = {"shrinkA": _RADIUS + 4, "shrinkB": _RADIUS + 4, "mutation_scale": 16}
        if not neutral or resident < mutant:
            axes.annotate("", end, start, arrowprops=look | gaps)
        if not neutral and len(shown) <= _MOST_LABELED_ARROWS:
            along = end - start
            middle = start + 0.4 * along + 0.058 * np.array([along[1], -along[0]])
            box = {"fc": "white", "ec": "none", "pad": 1.5}
            text = f"{factor:.3g}×" if factor < 100 else f"{factor:,.0f}×"
            axes.annotate(text, middle, ha="center", va="center", bbox=box)
    low, high = positions.min(axis=0) - 0.2, positions.max(axis=0) + 0.2
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set_axis_off()
    return figure
