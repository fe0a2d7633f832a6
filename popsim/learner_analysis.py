"""`popsim.analyze` for a scenario of learners.

The analysis of a repeated game begins with that of a population which plays its stage game. This
module therefore stands above `learning` and `population`, neither of which imports the other.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from html import escape
from typing import Any

from popsim.core.errors import ScenarioError
from popsim.core.numbers import exact
from popsim.games.matrix import Game
from popsim.games.repeated import LONGEST_RANDOM_HORIZON, Encounter
from popsim.learning.cournot import CournotScenario
from popsim.learning.load import load_learning
from popsim.learning.scenario import LearningScenario
from popsim.learning.studies.analysis import StochasticAnalysis, analyze_states
from popsim.learning.studies.cournot import CournotResult, run_cournot
from popsim.learning.theory import incentives
from popsim.learning.theory.commitment import Commitment, mixed_commitment, pure_commitment
from popsim.population.load import load_scenario
from popsim.population.studies.analysis.equilibria import Nash
from popsim.population.studies.analysis.findings import Findings
from popsim.population.studies.analysis.result import Analysis, analyze_game
from popsim.population.studies.analysis.tables import AnalysisTables
from popsim.population.studies.named_mixes import NamedMix
from popsim.results.result import Figures, aligned
from popsim.scenario.document import Source
from popsim.theory.equilibria.limits import MOST_DOMINANCE_PAYOFFS
from popsim.theory.equilibria.text import exact_text, exact_texts, mix_text, readable

_USUAL_STARTS = 1_000  # the default of `popsim.analyze`
_TESTS = {"nash": incentives.nash_test, "subgame_perfect": incentives.perfection_test}


def analyze_learners(
    source: Source, *, strategy: NamedMix | None, dynamics: bool | None, starts: int, agents: bool
) -> "RepeatedAnalysis | StochasticAnalysis | CournotResult":
    """The options are those of `popsim.analyze`, for a population that plays the stage game."""
    scenario = load_learning(source, learners_needed=False)
    if isinstance(scenario, LearningScenario) and not scenario.has_states:
        alone = _stage_alone(scenario)
        if agents:
            alone["run"] = {"seed": scenario.seed}
        stage, findings = analyze_game(
            alone, strategy=strategy, dynamics=dynamics, starts=starts, agents=agents
        )
        summary = stage.summary | _describe_repetition(scenario, findings)
        return RepeatedAnalysis(scenario, {**stage._parts, "summary": lambda: summary})
    if strategy is not None or dynamics or starts != _USUAL_STARTS or agents:
        remedy = "Leave them out."
        if isinstance(scenario, LearningScenario):
            remedy += " To test a policy, set row.policy."
        raise ScenarioError(
            "strategy, dynamics, starts and agents are for populations, which need one payoff "
            f"table. {remedy}"
        )
    if isinstance(scenario, CournotScenario):
        return run_cournot(scenario)
    return analyze_states(scenario)


def _describe_repetition(scenario: LearningScenario, findings: Findings) -> dict[str, object]:
    stage, discount = scenario.game.stage, exact(scenario.game.discount)
    assert stage
    summary: dict[str, object] = {
        "discount": exact_text(discount),
        "rounds": scenario.rounds,
        "stackelberg": {"row": _commitments(stage), "column": _commitments(stage.swapped())},
        "backward_induction": _backward_induction(findings.nash, scenario.rounds),
        "values": None,
        "pair": None,
    }
    if findings.minimax:
        summary["values"] = {"stage": float(findings.minimax.value / (1 - discount))}
    row, column = (player.machine for player in scenario.players)
    if row and column:
        summary["pair"] = _pair(Encounter(stage, row, column), discount, scenario.rounds)
    return summary


def _commitments(game: Game) -> dict[str, object]:
    def describe(commitment: Commitment) -> dict[str, object]:
        return {
            "mix": exact_texts(commitment.mix),
            "reply": game.column_strategies[commitment.reply],
            "payoff": exact_text(commitment.payoff),
            "follower_payoff": exact_text(commitment.follower_payoff),
        }

    small = game.matrix.size <= MOST_DOMINANCE_PAYOFFS  # as that, it takes many linear programs
    mixed = describe(mixed_commitment(game)) if small else None
    return {"pure": describe(pure_commitment(game)), "mixed": mixed}


def _backward_induction(nash: Nash | None, rounds: int) -> dict[str, object] | None:
    """The last round is the stage game, and with one equilibrium so in turn is every other."""
    if nash is None:
        return None
    return {
        "unique": len(nash.extreme) == 1,
        "every_round": [[exact_texts(row), exact_texts(column)] for row, column in nash.extreme],
        "totals": [exact_texts([row * rounds, column * rounds]) for row, column in nash.payoffs],
    }


def _pair(encounter: Encounter, discount: Fraction, rounds: int) -> dict[str, object]:
    sides = encounter, encounter.swapped()
    totals = [total for side in sides if (total := side.chain.total(rounds)) is not None]
    pair: dict[str, object] = {
        "limit_average": exact_texts(side.chain.per_round(Fraction(1)) for side in sides),
        "discounted": exact_texts(s.chain.per_round(discount) / (1 - discount) for s in sides),
        "total": exact_texts(totals) or None,
        "best_reply_total": None,
    }
    if rounds <= LONGEST_RANDOM_HORIZON:
        pair["best_reply_total"] = exact_texts(incentives.best_total(s, rounds) for s in sides)
    for name, make_test in _TESTS.items():
        test = make_test(encounter)
        pair[name] = test(discount)[0]
        pair[f"{name}_discounts"] = [
            [bound if isinstance(bound, float) else exact_text(bound) for bound in stretch]
            for stretch in incentives.discounts_where(test)
        ]
    return pair


def _repetition_lines(scenario: LearningScenario, summary: Mapping[str, Any]) -> Iterator[str]:
    names, rounds = scenario.game.actions, f"{summary['rounds']:,} rounds"
    yield "Committing first (Stackelberg)"
    for (leader, commitments), own in zip(summary["stackelberg"].items(), names, strict=True):
        for kind, found in commitments.items():
            if found and (kind == "pure" or found != commitments["pure"]):
                yield (
                    f"  {leader}, {kind}: {mix_text(found['mix'], own)} draws {found['reply']}, "
                    f"and earns {readable(found['payoff'])}"
                )
    if induction := summary["backward_induction"]:
        play = " | ".join(map(mix_text, induction["every_round"][0], names))
        yield f"\nBackward induction over {rounds}: " + (
            f"{play} in every round, whatever has happened."
            if induction["unique"]
            else "any sequence of the equilibria above is subgame perfect, and there may be more."
        )
    if summary["values"]:
        value = summary["values"]["stage"]
        yield f"Value to the row player at discount {readable(summary['discount'])}: {value:.10g}"
    if summary["pair"]:
        yield from _pair_lines(scenario, summary["pair"], readable(summary["discount"]), rounds)


def _pair_lines(
    scenario: LearningScenario, pair: Mapping[str, Any], discount: str, rounds: str
) -> Iterator[str]:
    labels = {
        "limit_average": "Limit average",
        "discounted": f"Discounted at {discount}",
        "total": f"Total of {rounds}",
        "best_reply_total": "  a best reply would total",
    }
    rows = [[label, *map(readable, pair[key])] for key, label in labels.items() if pair[key]]
    yield ""
    yield from aligned([["", *(player.learner_name for player in scenario.players)], *rows])
    for key, label in (("nash", "Nash equilibrium"), ("subgame_perfect", "Subgame perfect")):
        stretches = " and ".join(map(_stretch_text, pair[f"{key}_discounts"])) or "at no discount"
        yield f"{label} at discount {discount}: {'yes' if pair[key] else 'no'} (holds {stretches})"


def _stretch_text(stretch: list[str | float]) -> str:
    low, high = map(readable, stretch)
    if low == high:
        return f"at exactly {low}"
    return f"from {low} up" if high == "1" else f"from {low} to {high}"


def _stage_alone(scenario: LearningScenario) -> dict[str, object]:
    return {"title": scenario.title, "game": scenario.game.stage}


class RepeatedAnalysis(AnalysisTables):
    """What `popsim.analyze` returns for a repeated game: the stage game's `Analysis`, and more.

    Numbers are exact fractions as text, except for `values` and irrational discounts. `summary`
    also has:

    - `stackelberg`: each player's best `pure` and `mixed` commitment. The follower's ties favor the
      leader. Mixed ones need a game of at most 1,024 cells.
    - `backward_induction`: play over `run.rounds` rounds, and whether it is `unique`.
    - `values`: the discounted value of a constant-sum game.
    - `pair`, if both players are fixed strategies: their `limit_average`, `discounted` and `total`
      payoffs, each one's `best_reply_total`, and whether they are `nash` and `subgame_perfect`.
      `nash_discounts` and `subgame_perfect_discounts` are the ranges of discounts at which that
      holds, without any lone irrational discount.
    """

    kind = "repeated analysis"
    scenario: LearningScenario

    @cached_property
    def _stage(self) -> Analysis:
        return Analysis(load_scenario(_stage_alone(self.scenario)), self._parts)

    def _repetition(self) -> str:
        return "\n".join(_repetition_lines(self.scenario, self.summary))

    def report(self) -> str:
        return f"{self._stage.report()}\n\n{self._repetition()}"

    def _repr_html_(self) -> str:
        return f"{self._stage._repr_html_()}<pre>{escape(self._repetition())}</pre>"

    def figures(self) -> Figures:
        return self._stage.figures()
