"""Learners in one tab."""

from collections.abc import Callable, Mapping
from io import BytesIO
from typing import ClassVar

import pandas as pd

from popsim.app.learning import views
from popsim.app.learning.limits import load_within_limits
from popsim.app.learning.live import COLUMNS, Live, LiveCournot, LiveRepeated, LiveStochastic
from popsim.app.paths import KeyPath
from popsim.app.session import Session, described_toml
from popsim.learning.cournot import CournotScenario
from popsim.learning.scenario import RoundsScenario
from popsim.results.folder import write_csv
from popsim.scenario.document import Document, read_document

_SECONDS_A_RUN = 20  # at speed 1


class LearningSession(Session):
    live_class: ClassVar[type[Live]]
    scenario: RoundsScenario
    model: Live

    def __init__(self, scenario: RoundsScenario) -> None:
        self._start(scenario)

    def _start(self, scenario: RoundsScenario) -> None:
        self.model, self.scenario = self.live_class(scenario), scenario
        self.pace = max(len(self.model.stops) / _SECONDS_A_RUN, 2)

    def reset(self) -> None:
        self._start(self.scenario)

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
        file = BytesIO()
        write_csv(pd.DataFrame(self.model.rows(), columns=COLUMNS), file)
        return file.getvalue()


class RepeatedSession(LearningSession):
    live_class = LiveRepeated
    views = (
        ((views.Rounds, 13), (views.Frequencies, 11)),
        ((views.Minds, 9), (views.Payoffs, 7), (views.Distances, 8)),
    )


class StochasticSession(LearningSession):
    live_class = LiveStochastic
    views = (
        ((views.Exhibition, 7), (views.States, 9), (views.Measures, 8)),
        ((views.Losses, 12), (views.Values, 12)),
    )


class CournotSession(LearningSession):
    live_class = LiveCournot
    views = (((views.Averaging, 24),), ((views.Reacting, 24),))


def open_learners(document: Document) -> LearningSession:
    scenario = load_within_limits(document)
    if isinstance(scenario, CournotScenario):
        return CournotSession(scenario)
    return StochasticSession(scenario) if scenario.has_states else RepeatedSession(scenario)
