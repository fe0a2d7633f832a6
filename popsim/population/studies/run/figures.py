"""The figures of a run over time: shares, fitness, the environment and attributes."""

import math
from collections.abc import Sequence
from textwrap import fill, shorten
from typing import Final

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from popsim.core.compiled import Floats, Integers
from popsim.games.attributes import Attribute
from popsim.plots.style import FAINT, INK, literal, new_figure, strategy_colors, styled
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.band import half_width
from popsim.population.studies.run.call import PopulationResult
from popsim.population.studies.run.chart import Quantity, draw_chart, mark_time
from popsim.population.studies.run.tables import by_run
from popsim.theory.equilibria.text import approximate, ess_text

_MOST_STRATEGIES_DRAWN = 8  # the colors that can be told apart
_VARIABLE_COLOR = "#5E4FA2"  # which no strategy has
_POINTER: Final = 4  # matplotlib's marker that points left
_BINS = 80
_MARGIN = 0.02  # of the values' span, so that a mass at the very end stands clear of the frame
_NEARLY_FILLED = 0.25  # values that span this much of a range are drawn within all of it
_POINT_STYLES = {"stable": "-", "branching": "--", "repeller": ":", "garden-of-eden": "-."}


@styled
def comparison_figure(result: PopulationResult) -> Figure:
    """Shares over time. Below them, where there is a band, each run's distance from theory."""
    scenario, summary, table = result.scenario, result.summary, result.comparison
    count, populations = len(scenario.strategies), len(scenario.populations)
    runs = by_run(scenario, result.trajectory["share"])
    mean, ode, expected, sd = (
        table[name].to_numpy().reshape(-1, count) for name in ("mean", "ode", "expected", "ode_sd")
    )
    pair = table["pair"].to_numpy().reshape(-1, count) if "pair" in table else None
    reach = half_width(sd, scenario.size_of)
    banded = summary["in_band"] is not None

    def share(k: int, color: str) -> Quantity:
        return Quantity(
            runs=runs[..., k],
            ode=ode[:, k],
            color=color,
            label=scenario.labels[k],
            band=(expected[:, k] - reach[:, k], expected[:, k] + reach[:, k]) if banded else None,
            pair=None if pair is None else pair[:, k],
        )

    def deviation(k: int, color: str) -> Quantity:
        return Quantity(
            runs=runs[..., k] - expected[:, k],
            ode=ode[:, k] - expected[:, k],
            color=color,
            band=(-reach[:, k], reach[:, k]),
        )

    figure = new_figure(4.4 + 3.2 * populations, 5.6 if banded else 4.4, scenario.title)
    heights = [5, 2] if banded else [1]
    grid = figure.subplots(
        len(heights), populations, sharex=True, squeeze=False, height_ratios=heights
    )
    panels: dict[Axes, list[Quantity]] = {}
    for population, top in enumerate(grid[0]):
        own = np.flatnonzero(scenario.population_of == population)
        drawn = own[_commonest(mean[:, own])]
        colored = range(count) if count <= _MOST_STRATEGIES_DRAWN else drawn
        colors = dict(zip(colored, strategy_colors(len(colored)), strict=True))
        panels[top] = [share(k, colors[k]) for k in drawn]
        if len(drawn) == len(own):
            top.set(ylabel="Share", ylim=(-0.02, 1.02))
        else:
            top.set_ylabel(f"Share ({len(drawn)} commonest of {len(own)} strategies)")
        if banded:
            noise, below = np.nansum(sd[:, drawn], axis=0), grid[1, population]
            k = drawn[np.argmax(noise >= 0.999 * noise.max())]  # the first of the noisiest
            panels[below] = [deviation(k, colors[k])]
            below.set_ylabel(f"{literal(scenario.strategies[k])[:16]} minus\nexpected path")
    legend = draw_chart(scenario, panels, equation=summary["theory"])
    for top in grid[0]:
        if top.get_autoscaley_on():  # only the upper limit follows the data
            top.set_ylim(bottom=0)
    if banded:
        heading = f"{summary['in_band']:.0%} of the data lies in the band"
        if np.isnan(sd).any():
            heading += f", up to time {summary['band_until']:g}"
        grid[1, 0].set_title(heading, color=FAINT)
    if summary["ess"] is not None:
        legend.append(_mark_ess(grid[0, 0], table["time"].iloc[-1], scenario, summary["ess"]))
    return _finished(figure, scenario, legend)


def _commonest(shares: Floats) -> Integers:
    """The strategies that peak highest, always with the one that ends highest."""
    peaks = shares.max(axis=0)
    peaks[shares[-1].argmax()] = np.inf
    return np.sort(np.argsort(-peaks)[:_MOST_STRATEGIES_DRAWN])


def _mark_ess(axes: Axes, end: float, scenario: PopulationScenario, ess: list[list[str]]) -> Line2D:
    """A pointer at the right edge for each share in an ESS. Its label names them."""
    for mix in ess:
        for share, color in zip(map(approximate, mix), strategy_colors(len(mix)), strict=True):
            if share:
                axes.plot(end, share, color=color, marker=_POINTER, ls="", clip_on=False, zorder=5)
    text = shorten(ess_text(ess, scenario.strategies), 100, placeholder=" ...")
    if scenario.network:
        text += " (if mixed)"
    entry = Line2D([], [], color=FAINT, ls="", label=literal(fill(text, 26)))
    if ess:
        entry.set_marker(_POINTER)
    return entry


def runs_on_portrait(result: PopulationResult) -> Figure:
    # The exact solvers are slow to import, and no other figure needs them.
    from popsim.plots.portrait import portrait_figure
    from popsim.theory.equilibria.flow import Flow

    scenario = result.scenario
    flow = Flow.of_process(scenario.process(), scenario.remark)
    runs = list(by_run(scenario, result.trajectory["share"]))
    equation = None if scenario.network else by_run(scenario, result.trajectory["ode"])[0]
    return portrait_figure(scenario.title, flow, runs, equation=equation)


@styled
def fitness_figure(result: PopulationResult) -> Figure:
    scenario, populations = result.scenario, result.scenario.populations
    runs = by_run(scenario, result.fitness["mean_fitness"])
    ode = by_run(scenario, result.fitness["ode"])[0]
    quantities = [
        Quantity(
            runs=runs[..., k],
            ode=ode[:, k],
            color=color,
            label=populations[k].label if len(populations) > 1 else "",
        )
        for k, color in enumerate(strategy_colors(len(populations)))
    ]
    figure = new_figure(7.6, 4.0, scenario.title)
    sample = result.summary.get("fitness_sample")
    label = f"Mean fitness of {sample:,} drawn agents" if sample else "Mean fitness"
    panels = {figure.add_subplot(ylabel=label): quantities}
    legend = draw_chart(scenario, panels, equation=result.summary["theory"])
    return _finished(figure, scenario, legend)


@styled
def environment_figure(result: PopulationResult) -> Figure:
    scenario, table = result.scenario, result.environment
    runs = by_run(scenario, table["value"])
    ode, expected, sd = (by_run(scenario, table[key])[0] for key in ("ode", "expected", "ode_sd"))
    reach = half_width(sd, np.array(np.inf))  # unlike a share, a variable has no smallest step
    figure, stack = _stacked_panels(scenario, scenario.environment.names, width=7.6)
    panels = {}
    for k, (lowest, highest) in enumerate(scenario.environment.limits):
        low = (expected[:, k] - reach[:, k]).clip(lowest, highest)
        high = (expected[:, k] + reach[:, k]).clip(lowest, highest)
        variable = Quantity(
            runs=runs[..., k], ode=ode[:, k], color=_VARIABLE_COLOR, band=(low, high)
        )
        panels[stack[k]] = [variable]
    legend = draw_chart(scenario, panels, equation=result.summary["theory"])
    return _finished(figure, scenario, legend)


@styled
def phase_plane_figure(result: PopulationResult) -> Figure:
    """Each variable against the first strategy whose share changes."""
    scenario, names = result.scenario, result.scenario.environment.names
    shares = by_run(scenario, result.trajectory["share"])
    ode_shares = by_run(scenario, result.trajectory["ode"])[0]
    values = by_run(scenario, result.environment["value"])
    ode_values = by_run(scenario, result.environment["ode"])[0]
    strategy = int(np.argmax(np.ptp(shares, axis=(0, 1)) > 0))
    color = strategy_colors(len(scenario.strategies))[strategy]
    share = Quantity(runs=shares[..., strategy], ode=ode_shares[:, strategy], color=color)

    columns = math.ceil(math.sqrt(len(names)))
    rows = math.ceil(len(names) / columns)
    side = 5.0 if len(names) == 1 else 3.6
    figure = new_figure(side * columns + 2.4, side * rows + 0.4, scenario.title)
    panels = {}
    for k, name in enumerate(names):
        axes = figure.add_subplot(rows, columns, k + 1)
        axes.plot(share.runs[0, 0], values[0, 0, k], "o", color=color, zorder=5)
        axes.set(xlabel=f"Share of {literal(scenario.labels[strategy])}", ylabel=name)
        panels[axes] = [Quantity(runs=values[..., k], ode=ode_values[:, k], color=color)]
    start = Line2D([], [], color=color, marker="o", ls="", label="start")
    legend = draw_chart(scenario, panels, equation=result.summary["theory"], against=share)
    return _finished(figure, scenario, [start, *legend])


@styled
def attributes_figure(result: PopulationResult) -> Figure:
    """Each attribute's distribution over time, as a histogram for each moment.

    A variable of the environment that has an attribute's name is drawn over it.
    """
    scenario, distributions = result.scenario, result.distributions
    figure, panels = _stacked_panels(scenario, scenario.attributes.names, width=8.6)
    times = scenario.clock.times(distributions["step"])
    several = scenario.replicates > 1
    _, orange, green = strategy_colors(3)
    legend: dict[str, Artist] = {}
    for k, (attribute, axes) in enumerate(zip(scenario.attributes, panels, strict=True)):
        name = attribute.name
        _draw_histograms(axes, times, distributions["values"][:, k], attribute, several=several)
        means = _mean_path(result.attributes[result.attributes["attribute"] == name], "mean")
        label = "mean of all runs" if several else "mean"
        (legend[label],) = axes.plot(means, color=orange, lw=1.5, label=label)
        if name in scenario.environment.names:
            curve = _mean_path(result.environment[result.environment["variable"] == name], "value")
            label = "the environment's\nvariable of that name"
            (legend[label],) = axes.plot(curve, color=INK, ls="--", lw=1.2, label=label)
        for point in result.summary["singular_points"]:
            if point["attribute"] == name:
                label, style = f"singular point:\n{point['kind']}", _POINT_STYLES[point["kind"]]
                legend[label] = axes.axhline(point["trait"], color=green, ls=style, label=label)
    events = mark_time(scenario, panels)
    return _finished(figure, scenario, [*legend.values(), *events])


def _mean_path(table: pd.DataFrame, column: str) -> pd.Series:
    return table.groupby("time")[column].mean()


def _draw_histograms(
    axes: Axes, times: Floats, values: Floats, attribute: Attribute, *, several: bool
) -> None:
    """`values` has a row for each of `times`, of agents who stand for equal parts."""
    edges = _bin_edges(values, attribute.limits)
    shares = np.array([np.histogram(row, edges)[0] for row in values]) / values.shape[1]
    moments = np.concatenate([times[:1], (times[1:] + times[:-1]) / 2, times[-1:]])
    # Agents often start alike. That peak would leave all the rest pale.
    darkest = np.quantile(shares.max(axis=1), 0.75)
    norm = PowerNorm(0.5, 0, darkest)
    mesh = axes.pcolormesh(moments, edges, shares.T, cmap="Blues", norm=norm, rasterized=True)
    mesh.set_cmap(mesh.get_cmap().with_extremes(bad="white"))
    mesh.set_array(np.ma.masked_equal(shares.T, 0))
    axes.figure.colorbar(
        mesh,
        ax=axes,
        label="Agents of the first run" if several else "Agents",
        format=PercentFormatter(1),
        extend="max" if shares.max() > darkest else "neither",
        pad=0.02,
    )
    margin = _MARGIN * (edges[-1] - edges[0])
    axes.update_datalim([(times[0], edges[0] - margin), (times[0], edges[-1] + margin)])
    mesh.sticky_edges.y.clear()
    axes.margins(y=0)


def _bin_edges(values: Floats, limits: tuple[float, float]) -> Floats:
    low, high = float(values.min()), float(values.max())
    if high - low >= _NEARLY_FILLED * (limits[1] - limits[0]):
        low, high = limits
    # A bin for each whole number, or bins would hold unequal numbers of them. A few stand apart.
    if _BINS / 8 < high - low < 2 * _BINS and (values % 1 == 0).all():
        return np.arange(np.floor(low) - 0.5, np.ceil(high) + 1)
    reach = max((high - low) / 2, 1e-9 * abs(high)) if high > low else max(abs(high), 1) / 2
    edges = (low + high) / 2 + np.linspace(-reach, reach, _BINS + 1)
    edges[[0, -1]] = min(edges[0], low), max(edges[-1], high)  # despite rounding
    return edges


def _stacked_panels(
    scenario: PopulationScenario, names: Sequence[str], *, width: float
) -> tuple[Figure, list[Axes]]:
    """One for each name, above one another on the same time axis."""
    figure = new_figure(width, 2.2 + 2.0 * len(names), scenario.title)
    panels = list(figure.subplots(len(names), sharex=True, squeeze=False)[:, 0])
    for axes, name in zip(panels, names, strict=True):
        axes.set_ylabel(name)
    return figure, panels


def _finished(figure: Figure, scenario: PopulationScenario, legend: list[Artist]) -> Figure:
    figure.axes[0].set_title(literal(scenario.describe()), color=FAINT)
    # Labels are passed apart, or matplotlib would hide a name that starts with an underscore.
    labels = [str(handle.get_label()) for handle in legend]
    figure.legend(legend, labels, loc="outside right center")
    return figure
