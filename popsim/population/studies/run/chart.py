"""The chart of runs beside theory: lines for the agents, a band, the equation, and their legend."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from popsim.core.compiled import Floats, Integers
from popsim.core.intervals import mean_of_known
from popsim.plots.style import FAINT, literal, new_figure
from popsim.population.scenario import PopulationScenario

MOST_RUNS_DRAWN = 30  # more would merge into one smear
_MOST_POINTS_DRAWN = 4_000  # of a line: a few for each pixel
_MOST_DASHED_TURNS = 60  # a curve with more is drawn faintly, or it would hide the agents
_DASH = 3  # the length of a dash, and of a gap, in widths of the line


@dataclass(frozen=True, kw_only=True)
class Quantity:
    """A share, a number, a fitness or a variable. Every array has a value for each record."""

    runs: Floats  # a row for each replicate; NaN once it has ended, or has nobody to tell
    ode: Floats  # NaN where the equation gives nothing
    color: str
    label: str = ""  # without one, the color gets no entry in the legend
    band: tuple[Floats, Floats] | None = None  # its lower and upper edge
    pair: Floats | None = None  # the pair approximation

    @property
    def mean(self) -> Floats:
        """Of the runs that have a value."""
        return mean_of_known(self.runs)


def draw_chart(
    scenario: PopulationScenario,
    panels: Mapping[Axes, Sequence[Quantity]],
    *,
    equation: str,
    against: Quantity | None = None,
    ended: Sequence[int | None] = (),
) -> list[Artist]:
    """Draw each panel's quantities over time, or `against` another one. Returns the legend.

    `equation` is the name of the mean dynamic. `ended` has the step at which each run ended early.
    """
    x, rows = against or _time(scenario), _rows_drawn(scenario)
    mean_style = _MEAN if scenario.replicates > 1 else _SINGLE
    # The equation is that of a mixed population, so on a network it predicts nothing.
    ode_style = _REFERENCE if scenario.network else _PREDICTION
    x_runs, x_ode = x.runs[:MOST_RUNS_DRAWN, rows], x.ode[rows]
    # Past the first end, a mean would be that of the runs that happened to last.
    first_end = min((step for step in ended if step is not None), default=scenario.clock.steps)
    in_mean = scenario.clock.recorded_steps <= first_end
    x_mean = np.where(in_mean, x.mean, np.nan)[rows]
    for axes, quantities in panels.items():
        for k, y in enumerate(quantities):
            if y.band:
                low, high = y.band
                axes.fill_between(x_ode, low[rows], high[rows], color=y.color, alpha=0.14, lw=0)
            if scenario.replicates > 1:
                runs = np.stack(np.broadcast_arrays(x_runs, y.runs[:MOST_RUNS_DRAWN, rows]), -1)
                axes.add_collection(LineCollection(list(runs), colors=y.color, lw=0.4, alpha=0.3))
            y_mean = np.where(in_mean, y.mean, np.nan)[rows]
            axes.add_line(mean_style.line(x_mean, y_mean, y.color))
            for curve, style in ((y.ode, ode_style), (y.pair, _PREDICTION)):
                if curve is not None:
                    axes.add_line(style.suited_to(curve[rows], k).line(x_ode, curve[rows], y.color))
        axes.autoscale_view()

    drawn = [quantity for quantities in panels.values() for quantity in quantities]
    legend: list[Artist] = [
        Line2D([], [], color=y.color, lw=2, label=literal(y.label)) for y in drawn if y.label
    ]
    mean = "mean of the runs"
    if any((np.isnan(y.runs) & np.isfinite(y.mean))[:, in_mean].any() for y in drawn):
        mean += "\nthat have a value"
    if not in_mean.all():
        mean += ",\nup to the first end"
    legend += _legend_of_runs(scenario.replicates, mean)
    if any(np.isfinite(y.ode).any() for y in drawn):
        if scenario.network:
            equation = "if the agents were mixed\n(not a prediction)"
        legend.append(ode_style.sample(equation))
    if against is None:
        legend += mark_time(scenario, panels)
    if any(y.pair is not None for y in drawn):
        legend.append(_PREDICTION.sample("pair approximation"))
    if any(y.band and (y.band[0] < y.band[1]).any() for y in drawn):
        legend.append(Patch(color=FAINT, alpha=0.25, lw=0, label="predicted 95% band"))
    return legend


def mark_time(scenario: PopulationScenario, panels: Iterable[Axes]) -> list[Artist]:
    """Label the axis of time, and mark the events on it. Returns their entry in the legend."""
    clock, events = scenario.clock, {phase.step for phase in scenario.phases[1:]}
    for axes in panels:
        for step in events:
            axes.axvline(step * clock.dt, color=FAINT, ls=":", lw=1)
        axes.set_xlim(0, clock.steps * clock.dt)
        place = axes.get_subplotspec()
        if place is None or place.is_last_row():
            axes.set_xlabel("Time")
    return [Line2D([], [], color=FAINT, ls=":", lw=1, label="event")] if events else []


def _time(scenario: PopulationScenario) -> Quantity:
    times = scenario.clock.times(scenario.clock.recorded_steps)
    return Quantity(runs=times[None], ode=times, color=FAINT)


def _rows_drawn(scenario: PopulationScenario) -> Integers:
    records = scenario.clock.records
    return np.linspace(0, records - 1, min(records, _MOST_POINTS_DRAWN)).round().astype(int)


def _legend_of_runs(replicates: int, mean: str) -> list[Artist]:
    if replicates == 1:
        return [_SINGLE.sample("agents")]
    label = "single runs"
    if replicates > MOST_RUNS_DRAWN:
        label += f" ({MOST_RUNS_DRAWN} shown)"
    return [Line2D([], [], color=FAINT, lw=0.6, label=label), _MEAN.sample(mean)]


@dataclass(frozen=True, kw_only=True)
class _LineStyle:
    width: float
    alpha: float
    zorder: int
    dashes: tuple[int, ...] = ()
    offset: int = 0  # of the first dash

    def line(self, x: Floats, y: Floats, color: str) -> Line2D:
        line = Line2D(x, y, color=color, linewidth=self.width, alpha=self.alpha, zorder=self.zorder)
        if self.dashes:
            line.set_linestyle((self.offset, self.dashes))
        return line

    def sample(self, label: str) -> Line2D:
        """For the legend."""
        line = self.line(np.zeros(0), np.zeros(0), FAINT)
        line.set_label(label)
        return line

    def suited_to(self, curve: Floats, number: int) -> "_LineStyle":
        """Every other curve has its dashes in the others' gaps, so that equal curves both show."""
        style = replace(self, offset=_DASH if number % 2 else 0)
        turns = np.count_nonzero(np.diff(np.sign(np.diff(curve[np.isfinite(curve)]).round(2))))
        if turns > _MOST_DASHED_TURNS:
            return replace(style, width=0.5, alpha=0.25, zorder=1)
        return style


_SINGLE = _LineStyle(width=1.5, alpha=0.55, zorder=3)
_MEAN = _LineStyle(width=3.5, alpha=0.45, zorder=3)  # pale, so that dashes show on it
_PREDICTION = _LineStyle(width=1.5, alpha=1, zorder=4, dashes=(_DASH, _DASH))
_REFERENCE = _LineStyle(width=1, alpha=0.7, zorder=1, dashes=(1, _DASH))


def stacked_panels(
    scenario: PopulationScenario, names: Sequence[str], *, width: float
) -> tuple[Figure, list[Axes]]:
    """One for each name, above one another on the same time axis."""
    figure = new_figure(width, 2.2 + 2.0 * len(names), scenario.title)
    panels = list(figure.subplots(len(names), sharex=True, squeeze=False)[:, 0])
    for axes, name in zip(panels, names, strict=True):
        axes.set_ylabel(name)
    return figure, panels


def finished(figure: Figure, scenario: PopulationScenario, legend: list[Artist]) -> Figure:
    figure.axes[0].set_title(literal(scenario.describe()), color=FAINT)
    # Labels are passed apart, or matplotlib would hide a name that starts with an underscore.
    labels = [str(handle.get_label()) for handle in legend]
    figure.legend(legend, labels, loc="outside right center")
    return figure
