"""The figures of a run over time: shares, numbers, links, fitness and the environment."""

import math
from collections.abc import Mapping
from textwrap import fill, shorten
from typing import Final, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from popsim.core.compiled import Floats, Integers
from popsim.core.intervals import mean_of_known
from popsim.plots.style import FAINT, INK, literal, new_figure, strategy_colors, styled
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.band import half_width
from popsim.population.studies.run.call import PopulationResult
from popsim.population.studies.run.chart import (
    MOST_RUNS_DRAWN,
    Quantity,
    draw_chart,
    finished,
    mark_time,
    stacked_panels,
)
from popsim.theory.equilibria.text import approximate, ess_text

_MOST_STRATEGIES_DRAWN = 8  # the colors that can be told apart
_VARIABLE_COLOR = "#5E4FA2"  # which no strategy has
_OFF_COLOR = "#DFDCEC"
_MOST_BARS_NAMED = 12
_POINTER: Final = 4  # matplotlib's marker that points left


class _Amounts(NamedTuple):
    """The shares or the numbers of the strategies. Each array is by record and strategy."""

    are_numbers: bool
    runs: Floats  # first by replicate
    ode: Floats
    expected: Floats
    sd: Floats
    reach: Floats  # of the band, on either side of `expected`
    pair: Floats | None = None


def _shares(result: PopulationResult) -> _Amounts:
    sd = _compared(result, "ode_sd")
    return _Amounts(
        are_numbers=False,
        runs=result.by_run(result.trajectory, "share"),
        ode=_compared(result, "ode"),
        expected=_compared(result, "expected"),
        sd=sd,
        reach=half_width(sd, result.scenario.size_of),
        pair=_compared(result, "pair") if "pair" in result.comparison else None,
    )


def _numbers(result: PopulationResult) -> _Amounts:
    sd = _compared(result, "ode_count_sd")
    return _Amounts(
        are_numbers=True,
        runs=result.by_run(result.trajectory, "count"),
        ode=_compared(result, "ode_count"),
        expected=_compared(result, "expected_count"),
        sd=sd,
        reach=half_width(sd, np.array(1)),
    )


def _amounts(result: PopulationResult) -> _Amounts:
    """What the mean dynamic is about."""
    return _numbers(result) if result.scenario.changes_numbers else _shares(result)


def _compared(result: PopulationResult, column: str) -> Floats:
    return result.comparison[column].to_numpy().reshape(-1, len(result.scenario.strategies))


def _theory(result: PopulationResult, table: pd.DataFrame, column: str) -> Floats:
    """A column that all replicates have alike, as far as the longest of them goes."""
    return np.asarray(np.fmax.reduce(result.by_run(table, column)))


@styled
def comparison_figure(result: PopulationResult) -> Figure:
    """Shares over time, or numbers where agents are born or die.

    Below them, where there is a band, each run's distance from theory.
    """
    banded = result.summary["in_band"] is not None
    return _strategies_over_time(result, _amounts(result), with_distance=banded)


@styled
def shares_figure(result: PopulationResult) -> Figure:
    """Among the living, where agents are born or die."""
    return _strategies_over_time(result, _shares(result), with_distance=False)


def _strategies_over_time(
    result: PopulationResult, amounts: _Amounts, *, with_distance: bool
) -> Figure:
    scenario, summary = result.as_run, result.summary
    count, populations = len(scenario.strategies), len(scenario.populations)
    are_numbers, runs, ode, expected, sd, reach, pair = amounts
    label, banded = "Agents" if are_numbers else "Share", summary["in_band"] is not None
    low, high = expected - reach, expected + reach

    def amount(k: int, color: str) -> Quantity:
        return Quantity(
            runs=runs[..., k],
            ode=ode[:, k],
            color=color,
            label=scenario.labels[k],
            band=(low[:, k], high[:, k]) if banded else None,
            pair=None if pair is None else pair[:, k],
        )

    def deviation(k: int, color: str) -> Quantity:
        return Quantity(
            runs=runs[..., k] - expected[:, k],
            ode=ode[:, k] - expected[:, k],
            color=color,
            band=(-reach[:, k], reach[:, k]),
        )

    figure = new_figure(4.4 + 3.2 * populations, 5.6 if with_distance else 4.4, scenario.title)
    heights = [5, 2] if with_distance else [1]
    grid = figure.subplots(
        len(heights), populations, sharex=True, squeeze=False, height_ratios=heights
    )
    panels: dict[Axes, list[Quantity]] = {}
    mean = np.nan_to_num(mean_of_known(runs))
    for population, top in enumerate(grid[0]):
        own = np.flatnonzero(scenario.population_of == population)
        drawn = own[_commonest(mean[:, own])]
        colored = range(count) if count <= _MOST_STRATEGIES_DRAWN else drawn
        colors = dict(zip(colored, strategy_colors(len(colored)), strict=True))
        panels[top] = [amount(k, colors[k]) for k in drawn]
        if len(drawn) < len(own):
            top.set_ylabel(f"{label} ({len(drawn)} commonest of {len(own)} strategies)")
        elif are_numbers:
            top.set_ylabel(label)
        else:
            top.set(ylabel=label, ylim=(-0.02, 1.02))
        if with_distance:
            noise, below = np.nansum(sd[:, drawn], axis=0), grid[1, population]
            k = drawn[np.argmax(noise >= 0.999 * noise.max())]  # the first of the noisiest
            panels[below] = [deviation(k, colors[k])]
            below.set_ylabel(f"{literal(scenario.strategies[k])[:16]} minus\nexpected path")
    if are_numbers and count > populations == 1:
        panels[grid[0, 0]].append(_all_living(result))
    legend = _draw(result, panels)
    for top in grid[0]:
        if top.get_autoscaley_on():  # only the upper limit follows the data
            top.set_ylim(bottom=-0.02 * top.get_ylim()[1] if are_numbers else 0)
    if with_distance:
        heading = f"{summary['in_band']:.0%} of the data lies in the band"
        if np.isnan(sd).any():
            heading += f", up to time {summary['band_until']:g}"
        grid[1, 0].set_title(heading, color=FAINT)
    if summary["ess"] is not None and not are_numbers:
        end = result.comparison["time"].iloc[-1]
        legend.append(_mark_ess(grid[0, 0], end, scenario, summary["ess"]))
    return finished(figure, scenario, legend)


def _all_living(result: PopulationResult) -> Quantity:
    expected = _theory(result, result.census, "expected_living")[:, 0]
    reach = half_width(_theory(result, result.census, "ode_living_sd")[:, 0], np.array(1))
    return Quantity(
        runs=result.by_run(result.census, "living")[..., 0],
        ode=_theory(result, result.census, "ode_living")[:, 0],
        color=INK,
        label="all living",
        band=(expected - reach, expected + reach),
    )


def _commonest(amounts: Floats) -> Integers:
    """The strategies that peak highest, always with the one that ends highest."""
    peaks = amounts.max(axis=0)
    peaks[amounts[-1].argmax()] = np.inf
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
    column, ode = ("count", "ode_count") if scenario.changes_numbers else ("share", "ode")
    runs = result.by_run(result.trajectory, column)
    flow = Flow.of_process(
        scenario.process(), scenario.remark, runs if scenario.changes_numbers else ()
    )
    equation = None if scenario.network else _theory(result, result.trajectory, ode)
    return portrait_figure(scenario.title, flow, list(runs), equation=equation)


@styled
def links_figure(result: PopulationResult) -> Figure:
    """How much of the network joins equal strategies, beside what chance alone would give."""
    scenario, counts = result.as_run, result.by_run(result.trajectory, "count")
    living = counts.sum(axis=-1)
    pairs = np.where(living > 1, living * (living - 1), np.nan)
    by_chance = (counts * (counts - 1)).sum(axis=-1) / pairs
    alike = result.by_run(result.census, "alike")[..., 0]
    no_theory = np.full(counts.shape[1], np.nan)
    figure = new_figure(7.6, 4.0, scenario.title)
    axes = figure.add_subplot(ylabel="Share that joins equal strategies", ylim=(-0.02, 1.02))
    quantities = [
        Quantity(runs=alike, ode=no_theory, color=_VARIABLE_COLOR, label="of the links"),
        Quantity(runs=by_chance, ode=no_theory, color=FAINT, label="of all pairs of agents"),
    ]
    return finished(figure, scenario, _draw(result, {axes: quantities}))


@styled
def fitness_figure(result: PopulationResult) -> Figure:
    scenario, populations = result.as_run, result.scenario.populations
    runs = result.by_run(result.fitness, "mean_fitness")
    ode = _theory(result, result.fitness, "ode")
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
    legend = _draw(result, panels)
    return finished(figure, scenario, legend)


@styled
def environment_figure(result: PopulationResult) -> Figure:
    scenario, runs = result.as_run, result.by_run(result.environment, "value")
    ode, expected, sd = (
        _theory(result, result.environment, key) for key in ("ode", "expected", "ode_sd")
    )
    reach = half_width(sd, np.array(np.inf))  # unlike a share, a variable has no smallest step
    figure, stack = stacked_panels(scenario, scenario.environment.names, width=7.6)
    panels = {}
    legend: list[Artist] = []
    for k, (lowest, highest) in enumerate(scenario.environment.limits):
        low = (expected[:, k] - reach[:, k]).clip(lowest, highest)
        high = (expected[:, k] + reach[:, k]).clip(lowest, highest)
        variable = Quantity(
            runs=runs[..., k], ode=ode[:, k], color=_VARIABLE_COLOR, band=(low, high)
        )
        if k in scenario.environment.updated and len(_levels(variable)) == 2:
            legend += _draw_switch(stack[k], scenario, variable)
        else:
            panels[stack[k]] = [variable]
    events = mark_time(scenario, [axes for axes in stack if axes not in panels])
    legend += _draw(result, panels) if panels else events
    return finished(figure, scenario, legend)


def _levels(variable: Quantity) -> Floats:
    values = np.append(variable.runs, variable.ode)
    return np.unique(values[np.isfinite(values)])


def _draw_switch(axes: Axes, scenario: PopulationScenario, variable: Quantity) -> list[Artist]:
    """A bar for each run, dark while the switch is on. As lines, the runs would hide each other."""
    name, (off, on) = axes.get_ylabel(), _levels(variable)
    rows = {f"run {k}": run for k, run in enumerate(variable.runs[:MOST_RUNS_DRAWN])}
    if np.isfinite(variable.ode).any():
        rows = {"if mixed" if scenario.network else "equation": variable.ode} | rows
    times = scenario.clock.times(scenario.clock.recorded_steps)
    colors = {off: _OFF_COLOR, on: variable.color}
    for place, values in enumerate(rows.values()):
        for level, color in colors.items():
            # A value holds until the next record. The rim keeps a brief spell from vanishing.
            changes = np.diff(values[:-1] == level, prepend=False, append=False)
            spells = [(start, end - start) for start, end in times[changes].reshape(-1, 2)]
            axes.broken_barh(spells, (place - 0.4, 0.8), color=color, linewidth=0.5)
    every = math.ceil(len(rows) / _MOST_BARS_NAMED)
    axes.set_yticks(range(0, len(rows), every), list(rows)[::every])
    axes.invert_yaxis()
    return [Patch(color=color, label=f"{name} = {level:g}") for level, color in colors.items()]


@styled
def phase_plane_figure(result: PopulationResult) -> Figure:
    """Each variable against the first strategy whose share changes, or whose number does."""
    scenario, names, amounts = result.as_run, result.scenario.environment.names, _amounts(result)
    values = result.by_run(result.environment, "value")
    ode_values = _theory(result, result.environment, "ode")
    changes = np.abs(amounts.runs - amounts.runs[0, 0]) > 0
    strategy = int(np.argmax(changes.any(axis=(0, 1))))
    color = strategy_colors(len(scenario.strategies))[strategy]
    amount = Quantity(runs=amounts.runs[..., strategy], ode=amounts.ode[:, strategy], color=color)

    what = "Number" if amounts.are_numbers else "Share"
    columns = math.ceil(math.sqrt(len(names)))
    rows = math.ceil(len(names) / columns)
    side = 5.0 if len(names) == 1 else 3.6
    figure = new_figure(side * columns + 2.4, side * rows + 0.4, scenario.title)
    panels = {}
    for k, name in enumerate(names):
        axes = figure.add_subplot(rows, columns, k + 1)
        axes.plot(amount.runs[0, 0], values[0, 0, k], "o", color=color, zorder=5)
        axes.set(xlabel=f"{what} of {literal(scenario.labels[strategy])}", ylabel=name)
        panels[axes] = [Quantity(runs=values[..., k], ode=ode_values[:, k], color=color)]
    start = Line2D([], [], color=color, marker="o", ls="", label="start")
    legend = _draw(result, panels, against=amount)
    return finished(figure, scenario, [start, *legend])


def _draw(
    result: PopulationResult, panels: Mapping[Axes, list[Quantity]], against: Quantity | None = None
) -> list[Artist]:
    theory, ended = result.summary["theory"], result.summary.get("ended", ())
    return draw_chart(result.as_run, panels, equation=theory, against=against, ended=ended)
