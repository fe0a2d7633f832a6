"""Learners in one tab."""

from collections.abc import Callable, Mapping

import pandas as pd

from popsim.app.learning import views
from popsim.app.learning.limits import load_within_limits
from popsim.app.learning.live import COLUMNS, Live, LiveCournot, LiveRepeated, LiveStochastic
from popsim.app.session import SECONDS_A_RUN, Session, View, csv_of, described_toml
from popsim.learning.cournot import CournotScenario
from popsim.learning.scenario import LearningScenario
from popsim.scenario.document import Document, read_document
from popsim.scenario.paths import KeyPath

_VIEWS: dict[type[Live], list[list[tuple[View, int]]]] = {
    LiveRepeated: [
        [(views.Rounds, 13), (views.Frequencies, 11)],
        [(views.Minds, 9), (views.Payoffs, 7), (views.Distances, 8)],
    ],
    LiveStochastic: [
        [(views.Exhibition, 7), (views.States, 9), (views.Measures, 8)],
        [(views.Losses, 12), (views.Values, 12)],
    ],
    LiveCournot: [[(views.Averaging, 24)], [(views.Reacting, 24)]],
}


class LearningSession(Session):
    scenario: LearningScenario | CournotScenario
    model: Live

    def __init__(self, document: Document) -> None:
        self.scenario = load_within_limits(document)
        self.reset()
        self.views = _VIEWS[type(self.model)]

    def reset(self) -> None:
        if isinstance(self.scenario, CournotScenario):
            self.model = LiveCournot(self.scenario)
        elif self.scenario.has_states:
            self.model = LiveStochastic(self.scenario)
        else:
            self.model = LiveRepeated(self.scenario)
        self.pace = max(len(self.model.stops) / SECONDS_A_RUN, 2)

    def progress(self) -> tuple[int, int, str]:
        live = self.model
        return len(live.points), len(live.stops), f"Round {live.played:,} of {live.stops[-1]:,}"

    def extend(self) -> tuple[KeyPath, float]:
        rounds = 2 * int(self.model.stops[-1])
        self.scenario = load_within_limits(read_document(self.scenario, {"run.rounds": rounds}))
        self.model.extend(rounds)
        return ("run", "rounds"), rounds

    def downloads(self) -> Mapping[str, tuple[str, Callable[[], bytes]]]:
        files = {"Data": (".csv", self._csv), "Scenario": (".toml", self._toml)}
        if "arrays" in self.scenario.document.data["game"]:  # they do not fit in the file
            del files["Scenario"]
        return files

    def _toml(self) -> bytes:
        so_far = {
            "run.rounds": self.model.played or self.scenario.rounds,
            "run.seed": self.scenario.seed,
        }
        document = read_document(self.scenario, so_far | {"run.replicates": 1})
        return described_toml(load_within_limits(document))

    def _csv(self) -> bytes:
        return csv_of(pd.DataFrame(self.model.rows(), columns=COLUMNS))
