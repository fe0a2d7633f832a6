"""The equation's curves over time, from one start or many."""

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popsim.plots.style import FAINT, INK, literal, new_figure, strategy_colors, styled
from popsim.population.studies.run.chart import mark_time
from popsim.population.studies.solve.following import Solved

_MOST_STARTS_DRAWN = 50  # more would merge into one smear
_MOST_STRATEGIES_DRAWN = 8  # of a population: the colors that can be told apart
_STRONG_COLORS = 6  # the next is too pale for thin lines, so each panel then starts anew


@styled
def paths_figure(solved: Solved, remark: str) -> Figure:
    """A panel for each population and variable."""
    scenario, states, times = solved.scenario, solved.states, solved.times
    count, of_numbers = len(scenario.strategies), scenario.changes_numbers
    roles = [k for k, own in enumerate(scenario.game.roles) if len(own) > 1 or of_numbers]
    if len(states) > _MOST_STARTS_DRAWN:
        remark += f" (the first {_MOST_STARTS_DRAWN} shown)"
    figure, panels = _new_panels(scenario.title, len(roles) + len(scenario.environment.names))
    panels[0].set_title(literal(remark), color=FAINT)

    def draw(axes: Axes, entry: int, color: str) -> Artist:
        others = slice(1, _MOST_STARTS_DRAWN)
        axes.plot(times[others].T, states[others, :, entry].T, color=color, lw=0.8, alpha=0.5)
        return axes.plot(times[0], states[0, :, entry], color=color, lw=2, zorder=3)[0]

    for axes, role in zip(panels, roles, strict=False):
        own = list(scenario.game.numbers[role])
        peaks = np.fmax.reduce(states[0])
        drawn = sorted(sorted(own, key=lambda k: -peaks[k])[:_MOST_STRATEGIES_DRAWN])
        colored = range(count) if count <= _STRONG_COLORS else drawn
        colors = dict(zip(colored, strategy_colors(len(colored)), strict=True))
        if (
            len(own) == 2 and len(states) > 1 and not of_numbers
        ):  # the second would mirror the first
            drawn = drawn[:1]
        lines = [draw(axes, k, colors[k]) for k in drawn]
        heading = scenario.populations[role].label if len(scenario.populations) > 1 else ""
        if len(own) > _MOST_STRATEGIES_DRAWN:
            heading = f"{heading} ({len(drawn)} commonest of {len(own):,})".strip()
        names = [literal(scenario.strategies[k]) for k in drawn]
        axes.legend(
            lines, names, title=literal(heading), loc="center left", bbox_to_anchor=(1, 0.5)
        )
        if of_numbers:
            axes.set(ylabel="Number of agents", ylim=(-0.02 * axes.get_ylim()[1], None))
        else:
            axes.set(ylabel="Share", ylim=(-0.02, 1.02))
    for k, name in enumerate(scenario.environment.names):
        draw(panels[len(roles) + k], count + k, INK)
        panels[len(roles) + k].set_ylabel(name)
    ends = [end if end >= 0 else None for end in solved.ends.tolist()]
    if events := mark_time(scenario.as_run(ends), panels):
        figure.legend(handles=events, loc="outside lower right")
    return figure


def _new_panels(title: str, count: int) -> tuple[Figure, list[Axes]]:
    """Above one another on the same time axis, in columns of up to four."""
    columns = math.ceil(math.sqrt(count / 4))
    rows = math.ceil(count / columns)
    figure = new_figure(2.0 + 5.6 * columns, 2.6 + 1.6 * rows, title)
    return figure, [figure.add_subplot(rows, columns, k + 1) for k in range(count)]
