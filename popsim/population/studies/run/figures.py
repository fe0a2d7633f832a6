"""Agents over time, beside the equation."""

from collections.abc import Mapping, Sequence
from textwrap import fill, shorten
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from popsim.core.compiled import Floats, Integers
from popsim.plots.style import FAINT, literal, new_figure, strategy_colors, styled
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.band import half_width
from popsim.theory.equilibria.text import approximate, ess_text

MOST_RUNS_DRAWN = 30  # more would merge into one smear
_MOST_STRATEGIES_DRAWN = 8  # the colors that can be told apart
_MOST_POINTS_DRAWN = 4_000  # of a line: a few for each pixel
_MOST_DASHED_TURNS = 60  # a curve with more is drawn faintly, or it would hide the agents
_DASH, _GAP = 3, 3
_PREDICTION: dict[str, Any] = {"linestyle": (0, (_DASH, _GAP)), "linewidth": 1.5, "zorder": 4}
_REFERENCE: dict[str, Any] = {"linestyle": (0, (1, 3)), "linewidth": 1, "alpha": 0.7, "zorder": 1}
_MEAN: dict[str, Any] = {"linewidth": 3.5, "alpha": 0.45}  # pale, so that dashes show on it
_SINGLE: dict[str, Any] = {"linewidth": 1.5, "alpha": 0.55}


@styled
def comparison_figure(
    scenario: PopulationScenario,
    trajectory: pd.DataFrame,
    comparison: pd.DataFrame,
    summary: Mapping[str, Any],
) -> Figure:
    """Shares over time. Below them, where there is a band, each run's distance from theory."""
    count, sides = len(scenario.strategies), len(scenario.populations)
    rows = rows_drawn(scenario)
    times = scenario.clock.times(scenario.clock.recorded_steps)[rows]
    runs = trajectory["share"].to_numpy().reshape(scenario.replicates, -1, count)
    runs = runs[:MOST_RUNS_DRAWN, rows]
    mean, ode, expected, sd = (
        comparison[name].to_numpy().reshape(-1, count)[rows]
        for name in ("mean", "ode", "expected", "ode_sd")
    )
    pair = comparison["pair"].to_numpy().reshape(-1, count)[rows] if "pair" in comparison else None
    reach, banded = half_width(sd, scenario.size_of), summary["in_band"] is not None

    figure = new_figure(4.4 + 3.2 * sides, 5.6 if banded else 4.4, scenario.title)
    heights = [5, 2] if banded else [1]
    grid = figure.subplots(len(heights), sides, sharex=True, squeeze=False, height_ratios=heights)
    legend: list[Artist] = []
    for side, panels in enumerate(grid.T):
        own = np.flatnonzero(scenario.population_of == side)
        drawn = own[_commonest(mean[:, own])]
        colored = range(count) if count <= _MOST_STRATEGIES_DRAWN else drawn
        colors = dict(zip(colored, strategy_colors(len(colored)), strict=True))
        for k in drawn:
            band = expected[:, k] - reach[:, k], expected[:, k] + reach[:, k]
            draw_runs(panels[0], times, runs[..., k], mean[:, k], colors[k], band)
            draw_theory(panels[0], scenario, times, ode[:, k], colors[k], turn=k)
            if pair is not None:
                draw_theory(panels[0], scenario, times, pair[:, k], colors[k], k, _PREDICTION)
            legend.append(Line2D([], [], color=colors[k], lw=2, label=literal(scenario.labels[k])))
        panels[0].set(ylim=(-0.02, 1.02) if len(own) == len(drawn) else (0, None), ylabel="Share")
        if len(own) > len(drawn):
            panels[0].set_ylabel(f"Share ({len(drawn)} commonest of {len(own)} strategies)")
        if banded:
            noise = np.nansum(sd[:, drawn], axis=0)
            k = drawn[np.argmax(noise >= 0.999 * noise.max())]  # the first of the noisiest
            away, band = runs[..., k] - expected[:, k], (-reach[:, k], reach[:, k])
            draw_runs(panels[1], times, away, mean[:, k] - expected[:, k], colors[k], band)
            draw_theory(panels[1], scenario, times, ode[:, k] - expected[:, k], colors[k])
            panels[1].set_ylabel(f"{literal(scenario.strategies[k])[:16]} minus\nexpected path")
        finish_time_axes(scenario, panels)
    if banded:
        until = f", up to time {summary['band_until']:g}" if np.isnan(sd).any() else ""
        grid[1, 0].set_title(
            f"{summary['in_band']:.0%} of the data lies in the band{until}", color=FAINT
        )
    legend += line_key(scenario, summary, np.isfinite(ode).any())
    if pair is not None:
        legend.append(Line2D([], [], color=FAINT, label="pair approximation", **_PREDICTION))
    if banded:
        legend.append(band_key())
    if summary["ess"] is not None:
        legend.append(_mark_ess(grid[0, 0], times[-1], scenario, summary["ess"]))
    finish(figure, grid[0, 0], scenario, legend)
    return figure


@styled
def fitness_figure(
    scenario: PopulationScenario, fitness: pd.DataFrame, summary: Mapping[str, Any]
) -> Figure:
    sides, rows = len(scenario.populations), rows_drawn(scenario)
    times = scenario.clock.times(scenario.clock.recorded_steps)[rows]
    runs, ode = (
        fitness[name].to_numpy().reshape(scenario.replicates, -1, sides)[:, rows]
        for name in ("mean_fitness", "ode")
    )
    figure = new_figure(7.6, 4.0, scenario.title)
    axes = figure.subplots()
    legend: list[Artist] = []
    for side, color in enumerate(strategy_colors(sides)):
        draw_runs(axes, times, runs[:MOST_RUNS_DRAWN, :, side], runs[..., side].mean(axis=0), color)
        draw_theory(axes, scenario, times, ode[0, :, side], color, turn=side)
        if sides > 1:
            legend.append(Line2D([], [], color=color, lw=2, label=scenario.populations[side].label))
    sample = summary.get("fitness_sample")
    axes.set_ylabel("Mean fitness" + (f" of {sample:,} drawn agents" if sample else ""))
    finish_time_axes(scenario, [axes])
    finish(figure, axes, scenario, legend + line_key(scenario, summary, np.isfinite(ode).any()))
    return figure


def _mark_ess(axes: Axes, end: float, scenario: PopulationScenario, ess: list[list[str]]) -> Line2D:
    """A pointer at the right edge for each share in an ESS. Its label names them."""
    look: Any = {"marker": 4 if ess else "", "ls": "", "clip_on": False, "zorder": 5}
    for mix in ess:
        for share, color in zip(map(approximate, mix), strategy_colors(len(mix)), strict=True):
            if share:
                axes.plot(end, share, color=color, **look)
    text = shorten(ess_text(ess, scenario.strategies), 100, placeholder=" ...")
    label = fill(text + " (if mixed)" * bool(scenario.network), 26)
    return Line2D([], [], color=FAINT, label=literal(label), **look)


def _commonest(shares: Floats) -> Integers:
    """The strategies that peak highest, always with the one that ends highest."""
    peaks = shares.max(axis=0)
    peaks[shares[-1].argmax()] = np.inf
    return np.sort(np.argsort(-peaks)[:_MOST_STRATEGIES_DRAWN])


def rows_drawn(scenario: PopulationScenario) -> Integers:
    last = scenario.clock.records - 1
    return np.linspace(0, last, min(last + 1, _MOST_POINTS_DRAWN)).round().astype(int)


def draw_runs(
    axes: Axes,
    times: Floats,
    runs: Floats,
    mean: Floats,
    color: str,
    band: tuple[Floats, Floats] | None = None,
    places: Floats | None = None,
) -> None:
    """Runs as thin lines, under their mean. `places` replaces `times` for the single runs."""
    if band is not None:
        axes.fill_between(times, *band, color=color, alpha=0.14, linewidth=0)
    if len(runs) > 1:
        lines: Any = np.stack(
            np.broadcast_arrays(times if places is None else places, runs), axis=-1
        )
        axes.add_collection(LineCollection(lines, colors=color, linewidths=0.4, alpha=0.3))
    axes.plot(times, mean, color=color, zorder=3, **(_MEAN if len(runs) > 1 else _SINGLE))


def draw_theory(
    axes: Axes,
    scenario: PopulationScenario,
    times: Floats,
    curve: Floats,
    color: str,
    turn: int = 0,
    look: Mapping[str, Any] | None = None,
) -> None:
    """By default the mixed population's curve: dashed as a prediction, on a network dotted as none.

    Curves with an odd `turn` have their dashes in the others' gaps, so that equal ones both show.
    """
    look = dict(look or _theory_look(scenario))
    look |= {"linestyle": (turn % 2 * _DASH, look["linestyle"][1])}
    if np.count_nonzero(np.diff(np.sign(np.diff(curve).round(2)))) > _MOST_DASHED_TURNS:
        look |= {"linewidth": 0.5, "alpha": 0.25, "zorder": 1}
    axes.plot(times, curve, color=color, **look)


def _theory_look(scenario: PopulationScenario) -> dict[str, Any]:
    return dict(_REFERENCE if scenario.network else _PREDICTION)


def stacked_panels(
    scenario: PopulationScenario, count: int, width: float = 7.6
) -> tuple[Figure, list[Axes]]:
    """One above the other, on the same time axis."""
    figure = new_figure(width, 2.2 + 2.0 * count, scenario.title)
    return figure, list(figure.subplots(count, sharex=True, squeeze=False)[:, 0])


def band_key() -> Patch:
    return Patch(color=FAINT, alpha=0.25, lw=0, label="predicted 95% band")


def finish_time_axes(scenario: PopulationScenario, panels: Sequence[Axes]) -> None:
    end = scenario.clock.steps * scenario.clock.dt
    for axes in panels:
        for step in {phase.step for phase in scenario.phases[1:]}:
            axes.axvline(step * scenario.clock.dt, color=FAINT, linestyle=":", linewidth=1)
    panels[-1].set(xlim=(0, end), xlabel="Time")


def line_key(
    scenario: PopulationScenario,
    summary: Mapping[str, Any],
    has_equation: bool,
    events: bool = True,
) -> list[Artist]:
    """What the kinds of line stand for."""
    key: list[Artist] = [Line2D([], [], color=FAINT, label="agents", **_SINGLE)]
    if scenario.replicates > 1:
        some = f" ({MOST_RUNS_DRAWN} shown)" if scenario.replicates > MOST_RUNS_DRAWN else ""
        key = [
            Line2D([], [], color=FAINT, lw=0.6, label=f"single runs{some}"),
            Line2D([], [], color=FAINT, label="mean of the runs", **_MEAN),
        ]
    if has_equation:
        label = "if the agents were mixed\n(not a prediction)"
        label = label if scenario.network else summary["theory"]
        key.append(Line2D([], [], color=FAINT, label=label, **_theory_look(scenario)))
    if events and len(scenario.phases) > 1:
        key.append(Line2D([], [], color=FAINT, linestyle=":", lw=1, label="event"))
    return key


def finish(figure: Figure, first: Axes, scenario: PopulationScenario, legend: list[Artist]) -> None:
    first.set_title(literal(scenario.describe()), color=FAINT)
    # Labels are passed apart, or matplotlib would hide a name that starts with an underscore.
    labels = [str(handle.get_label()) for handle in legend]
    figure.legend(legend, labels, loc="outside right center")
