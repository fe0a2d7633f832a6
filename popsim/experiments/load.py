"""`popsim.load`."""

from os import PathLike
from pathlib import Path

from popsim.errors import ScenarioError
from popsim.experiments.analysis.result import Analysis
from popsim.experiments.converge import ConvergenceResult
from popsim.experiments.fixation_result import FixationResult
from popsim.experiments.folder import read_parts
from popsim.experiments.invade import InvasionResult
from popsim.experiments.learning.analysis import RepeatedAnalysis
from popsim.experiments.learning.cournot import CournotResult
from popsim.experiments.learning.result import LearningResult
from popsim.experiments.learning.stochastic_analysis import StochasticAnalysis
from popsim.experiments.learning.tournament import TournamentResult
from popsim.experiments.population_result import PopulationResult
from popsim.experiments.result import Result
from popsim.experiments.stationary_result import StationaryResult
from popsim.experiments.sweeps.result import SweepResult

_RESULTS: tuple[type[Result], ...] = (
    Analysis,
    ConvergenceResult,
    FixationResult,
    InvasionResult,
    PopulationResult,
    StationaryResult,
    SweepResult,
    CournotResult,
    LearningResult,
    RepeatedAnalysis,
    StochasticAnalysis,
    TournamentResult,
)


def load(folder: str | PathLike[str]) -> Result:
    """Read a saved result back, with its summary, tables and figures."""
    kind, readers = read_parts(Path(folder).expanduser())
    for result in _RESULTS:
        if result.kind == kind:
            return result(result.saved_scenario(Path(folder) / "scenario.toml"), readers)
    raise ScenarioError(f"{folder} holds a {kind} result. Upgrade popsim to read it.")
