"""`popsim.run` for a scenario of learners."""

from typing import Any

from popsim.experiments.learning.cournot import run_cournot
from popsim.experiments.learning.recording import Recording
from popsim.experiments.learning.repeated import RepeatedPlay
from popsim.experiments.learning.result import LearningResult
from popsim.experiments.learning.stochastic import StochasticPlay
from popsim.experiments.result import Result
from popsim.experiments.workers import Progress
from popsim.learning.cournot import CournotScenario
from popsim.learning.load import load_learning


def run_learners(source: Any, progress: Progress | None = None) -> Result:
    scenario = load_learning(source)
    if isinstance(scenario, CournotScenario):
        return run_cournot(scenario, progress)
    play = StochasticPlay if scenario.has_states else RepeatedPlay
    return LearningResult(scenario, play(Recording(scenario, progress)).parts())
