"""What a sweep measures of learners: each number at the end of a run, over the replicates."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from popsim.learning.cournot import RULES, CournotScenario
from popsim.learning.load import load_learning
from popsim.learning.scenario import LearningScenario
from popsim.learning.studies.cournot import run_cournot
from popsim.learning.studies.history import History
from popsim.learning.studies.repeated_play import RepeatedPlay
from popsim.learning.studies.stochastic_play import StochasticPlay
from popsim.scenario.document import Document
from popsim.sweeps.measurement import Estimate, Measure, Measurement

_PLOTTED_FIRST = ("exploitability", "regret")


@dataclass(frozen=True)
class LearningRuns(Measure[LearningScenario | CournotScenario]):
    def load(
        self, document: Document, overrides: Mapping[str, object]
    ) -> LearningScenario | CournotScenario:
        return load_learning(document, overrides)

    def take(self, scenario: LearningScenario | CournotScenario) -> Measurement:
        if isinstance(scenario, CournotScenario):
            return Measurement(list(_of_firms(scenario)))
        history = History(scenario, ends_only=True).run()
        return Measurement([*_ends_of_curves(history), *_totals(history)])


def _of_firms(scenario: CournotScenario) -> Iterator[Estimate]:
    summary = run_cournot(scenario).summary
    for rule in RULES:
        distance = summary[rule]["distance"]
        total = sum(summary[rule]["quantities"])
        yield Estimate.of_samples("distance", np.array([distance]), strategy=rule)
        yield Estimate.of_samples("total_quantity", np.array([total]), strategy=rule)


def _ends_of_curves(history: History) -> Iterator[Estimate]:
    players = history.scenario.game.players
    if history.scenario.has_states:
        ends = StochasticPlay(history).ends()
        measures = sorted(ends.columns[3:], key=lambda name: (*_PLOTTED_FIRST, name).index(name))
    else:
        ends = RepeatedPlay(history).curves()
        measures = list(ends.columns[3:])
    for measure in measures:
        same_for_all = measure.endswith("_distance")
        for player in players[:1] if same_for_all else players:
            numbers = ends.loc[ends["player"] == player, measure].to_numpy()
            if not np.isnan(numbers).any():
                yield Estimate.of_samples(measure, numbers, player)


def _totals(history: History) -> Iterator[Estimate]:
    scenario, final = history.scenario, history.final
    for index, player in enumerate(scenario.game.players):
        if scenario.has_states:  # the curves of a repeated game have it already
            average = final["earned"][:, index] / scenario.rounds
            yield Estimate.of_samples("average_payoff", average, player)
        yield Estimate.of_samples("discounted_payoff", final["discounted"][:, index], player)
        frequencies = final["counts", index].T / scenario.rounds
        for action, shares in zip(scenario.game.actions[index], frequencies, strict=True):
            yield Estimate.of_samples("frequency", shares, player, action)
