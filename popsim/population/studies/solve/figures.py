"""The equation's curves over time, from one start or many."""

import math

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popsim.core.compiled import Floats
from popsim.plots.style import FAINT, INK, literal, new_figure, strategy_colors, styled
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.chart import mark_time

_MOST_STARTS_DRAWN = 50  # more would merge into one smear
_MOST_STRATEGIES_DRAWN = 8  # of a population: the colors that can be told apart
_STRONG_COLORS = 6  # the next is too pale for thin lines, so each panel then starts anew


@styled
def paths_figure(scenario: PopulationScenario, states: Floats, remark: str) -> Figure:
    """A panel for each population and variable. `states` is by start, recorded step and entry."""
    times, count = scenario.clock.times(scenario.clock.recorded_steps), len(scenario.strategies)
    roles = [k for k, own in enumerate(scenario.game.roles) if len(own) > 1]
    if len(states) > _MOST_STARTS_DRAWN:
        remark += f" (the first {_MOST_STARTS_DRAWN} shown)"
    figure, panels = _new_panels(scenario.title, len(roles) + len(scenario.environment.names))
    panels[0].set_title(literal(remark), color=FAINT)

    def draw(axes: Axes, entry: int, color: str) -> Artist:
        others = states[1:_MOST_STARTS_DRAWN, :, entry].T
        axes.plot(times, others, color=color, lw=0.8, alpha=0.5)
        return axes.plot(times, states[0, :, entry], color=color, lw=2, zorder=3)[0]

    for axes, role in zip(panels, roles, strict=False):
        own = list(scenario.game.numbers[role])
        drawn = sorted(sorted(own, key=lambda k: -states[0, :, k].max())[:_MOST_STRATEGIES_DRAWN])
        colored = range(count) if count <= _STRONG_COLORS else drawn
        colors = dict(zip(colored, strategy_colors(len(colored)), strict=True))
        if len(own) == 2 and len(states) > 1:  # the second would only mirror the first
            drawn = drawn[:1]
        lines = [draw(axes, k, colors[k]) for k in drawn]
        heading = scenario.populations[role].label if len(scenario.populations) > 1 else ""
        if len(own) > _MOST_STRATEGIES_DRAWN:
            heading = f"{heading} ({len(drawn)} commonest of {len(own):,})".strip()
        names = [literal(scenario.strategies[k]) for k in drawn]
        axes.legend(
            lines, names, title=literal(heading), loc="center left", bbox_to_anchor=(1, 0.5)
        )
        axes.set(ylabel="Share", ylim=(-0.02, 1.02))
    for k, name in enumerate(scenario.environment.names):
        draw(panels[len(roles) + k], count + k, INK)
        panels[len(roles) + k].set_ylabel(name)
    if events := mark_time(scenario, panels):
        figure.legend(handles=events, loc="outside lower right")
    return figure


def _new_panels(title: str, count: int) -> tuple[Figure, list[Axes]]:
    """Above one another on the same time axis, in columns of up to four."""
    columns = math.ceil(math.sqrt(count / 4))
    rows = math.ceil(count / columns)
    figure = new_figure(2.0 + 5.6 * columns, 2.6 + 1.6 * rows, title)
    return figure, [figure.add_subplot(rows, columns, k + 1) for k in range(count)]
