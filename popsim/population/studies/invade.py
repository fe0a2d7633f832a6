"""`popsim.invade`: one mutant against one resident, predicted exactly and run with agents."""

from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from textwrap import fill, shorten
from typing import TYPE_CHECKING, cast

import numpy as np

from popsim.core.errors import ScenarioError
from popsim.core.formulas.scope import FITNESS
from popsim.core.numbers import Number, exact, read_number
from popsim.games.matrix import Game
from popsim.games.population_game import PopulationGame
from popsim.population.load import load_scenario
from popsim.population.rates_checks import refuse_rates, refuse_until
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.named_mixes import NamedMix, read_named_mix
from popsim.population.studies.run.call import AgentsBesideTheory, PopulationResult, run_population
from popsim.population.studies.run.tables import by_run
from popsim.results.interruption import Interrupted
from popsim.results.result import Figures, aligned
from popsim.rules.rule import Family
from popsim.scenario.document import Overrides, Source
from popsim.theory.equilibria.integers import Mix
from popsim.theory.equilibria.invasion import Invasion
from popsim.theory.equilibria.rounding import as_meant, rests_on_rounding
from popsim.theory.equilibria.text import approximate, exact_text, exact_texts, mix_text, readable

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ROLES = ("resident", "mutant")
_DEFAULT_REPLICATES = 20  # a rare mutant's fate is much a matter of luck
_INSTEAD = "Change that, or add invaders under [[events]] and run the scenario."
_OUTCOMES = {
    "repelled": "The resident earns more at every level, so the mutant is repelled.",
    "threshold": "The mutant is repelled below the level {crossing}, and takes over above it.",
    "coexists": "The mutant invades, and the two settle at the level {crossing}.",
    "takes over": "The mutant earns more at every level, so it takes over.",
    "neutral": "The two earn the same at every level, so only chance moves the mutant's share.",
}


def invade(
    source: Source,
    overrides: Overrides | None = None,
    *,
    resident: NamedMix,
    mutant: NamedMix,
    level: Number | str = 0.01,
) -> "InvasionResult":
    """Let a mutant enter a resident population: predict its fate, and run it. Writes no files.

    The agents follow the scenario's size, structure, rule and clock, but start as residents and
    mutants, and meet no events. One with a mixed strategy earns its expected payoff.

    Args:
        source: A built-in name, the path of a scenario file, a dict of the same shape, or a payoff
            matrix. The game must be symmetric and for two players.
        overrides: Dotted keys to change, such as `{"population.size": 500}`.
        resident: The population's strategy: a name, a list of probabilities or a dict by name.
        mutant: The invaders' strategy, in the same form.
        level: The mutant's share at the start.

    Returns:
        Both fitnesses at every level, the invasion barrier, and the runs beside their equation.

    Example:
        ```python
        import popsim

        result = popsim.invade("stag-hunt", resident="Stag", mutant="Hare", level=0.3)
        print(result.summary["outcome"], result.summary["barrier"])
        ```
    """
    scenario = load_scenario(source, overrides)
    refuse_rates(scenario.document, "invade is")
    refuse_until(scenario, "invade")
    typed = dict(zip(_ROLES, (resident, mutant), strict=True))
    mixes = {role: read_named_mix(scenario, typed[role], role) for role in _ROLES}
    if mixes["resident"] == mixes["mutant"]:
        raise ScenarioError("mutant is the same strategy as the resident. Name another.")
    _check_two_types(scenario)
    played = as_meant(scenario.game)
    game = played.two_player
    assert game
    invasion = _invasion(played, mixes)
    prediction, notes = _prediction(game, mixes, invasion), _notes(scenario)
    if rests_on_rounding(played, invasion.outcome, lambda each: _invasion(each, mixes).outcome):
        notes.append(
            "The outcome rests on the last digits of the payoffs. Give exact ones, such as '1/3'."
        )
    two_types = _two_types(scenario, game.between_types(mixes), _mutants(scenario, level))
    try:
        agents = run_population(two_types)
    except Interrupted as stop:
        raise Interrupted(_result(prediction, notes, cast(PopulationResult, stop.result))) from None
    return _result(prediction, notes, agents)


def _invasion(game: PopulationGame, mixes: Mapping[str, Mix]) -> Invasion:
    assert game.two_player
    return Invasion.of(game.two_player, mixes["resident"], mixes["mutant"])


def _result(
    prediction: dict[str, object], notes: list[str], agents: PopulationResult
) -> "InvasionResult":
    scenario = agents.scenario

    def summary() -> dict[str, object]:
        residents, mutants = by_run(scenario, agents.trajectory, "count")[:, -1].T
        return {
            **prediction,
            "level": exact_text(Fraction(int(scenario.counts[1]), scenario.size)),
            "runs_lost": int(np.sum(mutants == 0)),
            "runs_fixed": int(np.sum(residents == 0)),
            # The run's ESS is that of the two types alone, which would mislead here.
            **{key: value for key, value in agents.summary.items() if key != "ess"},
            "notes": [*notes, *agents.summary["notes"]],
        }

    tables = {name: partial(getattr, agents, name) for name in ("trajectory", "comparison")}
    return InvasionResult(scenario, {"summary": summary, **tables})


def _check_two_types(scenario: PopulationScenario) -> None:
    """Residents and mutants take the strategies' place, so only payoffs may go by strategy."""
    by_strategy = {
        "population.committed": scenario.committed,
        "revision.mutation": scenario.revision.mutation_matrix,
        "revision.rule": scenario.revision.rule.family is Family.WEIGHTED,
    }
    for key, holds in by_strategy.items():
        if holds:
            raise ScenarioError(
                f"{key} goes by the game's strategies, and an invasion has only residents and "
                f"mutants. {_INSTEAD}"
            )
    if scenario.revision.rule.reads - FITNESS - {"time", "own.degree", "other.degree"}:
        raise ScenarioError(
            "revision.rule reads strategies, shares, attributes or the environment, and an "
            f"invasion has only residents and mutants. {_INSTEAD}"
        )


def _mutants(scenario: PopulationScenario, level: Number | str) -> int:
    count = round(exact(read_number(level, "level")) * scenario.size)
    if not 0 < count < scenario.size:
        raise ScenarioError(
            f"level: of {scenario.size:,} agents, {level} leaves no mutant or no resident. Use a "
            f"share from 1/{scenario.size} to below 1, or raise population.size."
        )
    return count


def _two_types(scenario: PopulationScenario, game: Game, mutants: int) -> PopulationScenario:
    changes = {
        "title": f"{scenario.title}: invasion",
        "game": game,
        **dict.fromkeys(("events", "environment", "agents")),
        "population.counts": {"resident": scenario.size - mutants, "mutant": mutants},
        "population.size": scenario.size,
        "run.seed": scenario.seed,
    }
    if parameters := scenario.keys.game.parameters:  # other keys may follow them
        changes["game.parameters"] = parameters
    if scenario.network:
        del changes["population.size"]  # the network sets it, and a new size would drop its shape
    if not isinstance(scenario.placement, str):
        changes["population.placement"] = None
    if "replicates" not in scenario.keys.run.given():
        changes["run.replicates"] = _DEFAULT_REPLICATES
    return load_scenario(scenario, changes)


def _prediction(game: Game, mixes: Mapping[str, Mix], invasion: Invasion) -> dict[str, object]:
    return {
        "strategies": list(game.strategies),
        "resident": exact_texts(mixes["resident"]),
        "mutant": exact_texts(mixes["mutant"]),
        "resident_fitness": exact_texts(invasion.resident),
        "mutant_fitness": exact_texts(invasion.mutant),
        "outcome": invasion.outcome,
        "barrier": exact_text(invasion.barrier),
        "crossing": invasion.crossing and exact_text(invasion.crossing),
    }


def _notes(scenario: PopulationScenario) -> list[str]:
    """What the study left out of the scenario, and where the prediction is not about the agents."""
    notes = []
    if scenario.keys.events:
        notes.append("The scenario's events are left out.")
    if scenario.environment.names or scenario.attributes:
        notes.append(
            "The scenario's environment and attributes, which play no part here, are left out."
        )
    if not isinstance(scenario.placement, str):
        notes.append("The scenario's placement is left out.")
    if scenario.network:
        notes.append(
            "The outcome and barrier are for a mixed population. A network can differ from it."
        )
    if scenario.revision.mutation or not scenario.revision.rule.imitative:
        notes.append(
            "The outcome and barrier come from fitness alone. Mutation, or a rule that does not "
            "copy, can lead the agents elsewhere."
        )
    return notes


class InvasionResult(AgentsBesideTheory):
    """What `popsim.invade` returns. In its tables, the strategies are "resident" and "mutant".

    `plot` draws "invasion". Besides what a run's summary has, `summary` holds:

    - `resident_fitness`, `mutant_fitness`: the intercept and slope in the mutant's share.
    - `outcome`: "repelled", "threshold", "coexists", "takes over" or "neutral".
    - `barrier`: the level below which the resident earns more. `crossing`: where they earn alike.
    - `runs_lost`, `runs_fixed`: in how many runs the mutant died out, or took over.
    """

    kind = "invasion"

    def report(self) -> str:
        scenario, summary = self.scenario, self.summary
        lines = [scenario.title, ""]
        lines += aligned([["", "plays", "earns at level eps"], *map(self._role_row, _ROLES)])
        outcome = _OUTCOMES[summary["outcome"]].format(
            crossing=readable(summary["crossing"] or "0")
        )
        lines += ["", outcome, f"Invasion barrier: {readable(summary['barrier'])}", ""]
        lines.append(f"{scenario.describe()}, seed {summary['seed']}")
        predicted = summary["ode_final"]["mutant"]
        lines.append(
            f"From the level {readable(summary['level'])}, the mutant's mean share at time "
            f"{scenario.clock.duration:g} is {summary['final']['mutant']:.4f}"
            + ("." if predicted is None else f" ({summary['theory']}: {predicted:.4f}).")
        )
        lines.append(
            f"It died out in {summary['runs_lost']:,} and took over in {summary['runs_fixed']:,} "
            f"of {scenario.replicates:,} runs."
        )
        return "\n".join(lines + summary["notes"])

    def _role_row(self, role: str) -> list[str]:
        intercept, slope = self.summary[f"{role}_fitness"]
        earns = readable(intercept)
        if slope != "0":
            sign = "-" if slope.startswith("-") else "+"
            size = readable(slope.lstrip("-"))
            earns += f" {sign} eps" if size == "1" else f" {sign} {size} eps"
        return [role, self._plays(role), earns]

    def _plays(self, role: str) -> str:
        return mix_text(self.summary[role], self.summary["strategies"])

    def figures(self) -> Figures:
        from popsim.plots.style import styled

        return {"invasion": styled(self._draw)}

    def _draw(self) -> "Figure":
        """Both fitnesses by level, beside the mutant's share over time."""
        from popsim.plots.style import FAINT, new_figure

        figure = new_figure(9.0, 4.4, self.scenario.title)
        left, right = figure.subplots(1, 2)
        self._draw_fitness(left)
        key = self._draw_runs(right)
        if crossing := self.summary["crossing"]:
            level, label = approximate(crossing), f"equal fitness at {readable(crossing)}"
            left.axvline(level, label=label, color=FAINT, ls="-.", lw=0.8)
            right.axhline(level, color=FAINT, ls="-.", lw=0.8)
        figure.legend(handles=[*left.lines, *key], loc="outside lower center", ncols=3)
        return figure

    def _draw_fitness(self, axes: "Axes") -> None:
        from popsim.plots.style import FAINT, literal, strategy_colors

        # The resident's line is wider, so that it shows where the two coincide.
        for role, color, width in zip(_ROLES, strategy_colors(2), (3, 1.8), strict=True):
            intercept, slope = map(approximate, self.summary[f"{role}_fitness"])
            label = literal(shorten(f"{role}: {self._plays(role)}", 60, placeholder=" ..."))
            axes.plot([0, 1], [intercept, intercept + slope], color=color, lw=width, label=label)
        axes.set(xlim=(0, 1), xlabel="Invasion level: the mutant's share", ylabel="Fitness")
        heading = "If mixed" if self.scenario.network else "Prediction"
        axes.set_title(
            f"{heading}: the barrier is {readable(self.summary['barrier'])}", color=FAINT
        )

    def _draw_runs(self, axes: "Axes") -> list["Artist"]:
        from popsim.plots.style import FAINT, literal, strategy_colors
        from popsim.population.studies.run.chart import Quantity, draw_chart

        scenario, color = self.scenario, strategy_colors(2)[1]
        runs = by_run(scenario, self.trajectory, "share")[..., 1]
        mutant = Quantity(runs=runs, ode=self.comparison["ode"].to_numpy()[1::2], color=color)
        legend = draw_chart(scenario, {axes: [mutant]}, equation=self.summary["theory"])
        axes.set(ylim=(0, None), ylabel="The mutant's share")
        axes.set_title(literal(fill(scenario.describe(), 46)), color=FAINT)
        return legend
