"""What a sweep measures of learners: each number at the end of a run, by replicate."""

from collections.abc import Iterator

import numpy as np

from popsim.core.compiled import Floats
from popsim.learning.cournot import RULES, CournotScenario
from popsim.learning.scenario import LearningScenario
from popsim.learning.studies.cournot import run_cournot
from popsim.learning.studies.history import History
from popsim.learning.studies.repeated_play import RepeatedPlay
from popsim.learning.studies.stochastic_play import StochasticPlay

Sample = tuple[str, str, str | None, Floats]  # the measure, player and action, and its numbers
_PLOTTED_FIRST = ("exploitability", "regret")


def samples(scenario: LearningScenario | CournotScenario) -> Iterator[Sample]:
    if isinstance(scenario, CournotScenario):
        summary = run_cournot(scenario).summary
        for rule in RULES:
            yield "distance", "row", rule, np.array([summary[rule]["distance"]])
            yield "total_quantity", "row", rule, np.array([sum(summary[rule]["quantities"])])
        return

    recording, game = History(scenario, ends_only=True).run(), scenario.game
    if scenario.has_states:
        ends = StochasticPlay(recording).ends()
        measures = sorted(ends.columns[3:], key=lambda name: (*_PLOTTED_FIRST, name).index(name))
    else:
        ends = RepeatedPlay(recording).curves()
        measures = list(ends.columns[3:])
    for measure in measures:
        of_both = measure.endswith("_distance")
        for player in game.players[: 1 if of_both else None]:
            numbers = ends.loc[ends["player"] == player, measure].to_numpy()
            if not np.isnan(numbers).any():
                yield measure, player, None, numbers
    for index, player in enumerate(game.players):
        if scenario.has_states:
            yield (
                "average_payoff",
                player,
                None,
                recording.final["earned"][:, index] / scenario.rounds,
            )
        yield "discounted_payoff", player, None, recording.final["discounted"][:, index]
        for action, counts in zip(
            game.actions[index], recording.final["counts", index].T, strict=True
        ):
            yield "frequency", player, action, counts / scenario.rounds
