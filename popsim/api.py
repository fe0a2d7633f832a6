"""The calls that take a population or learners alike. Each imports only the kind at hand."""

from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, cast

import popsim
import popsim.learning.keys
import popsim.population.keys  # with those, the names that an override may give bare
from popsim.core.errors import ScenarioError
from popsim.core.paths import user_path
from popsim.results.contents import read_contents, read_json
from popsim.results.folder import read_parts
from popsim.results.result import Result
from popsim.scenario.document import Document, Overrides, Source
from popsim.scenario.kinds import route
from popsim.scenario.scenario import Scenario

if TYPE_CHECKING:
    from popsim.population.studies.named_mixes import NamedMix

    # A scenario's text decides the class of its result, and no type checker reads that. A union
    # would reject `.trajectory`, so these offer every candidate's tables and still catch a typo.
    # Where two have a table of the same name, mypy compares them before it knows their types.

    class RunResult(popsim.PopulationResult, popsim.LearningResult, popsim.CournotResult):  # type: ignore[misc]
        """A `PopulationResult`, `LearningResult` or `CournotResult`, as the scenario decides."""

        kind: ClassVar[str]
        scenario: Any

    class AnalysisResult(
        popsim.Analysis, popsim.RepeatedAnalysis, popsim.StochasticAnalysis, popsim.CournotResult
    ):
        """An `Analysis`, `RepeatedAnalysis`, `StochasticAnalysis` or `CournotResult`."""

        kind: ClassVar[str]
        scenario: Any

    class SavedResult(  # type: ignore[misc]
        RunResult,
        AnalysisResult,
        popsim.BifurcationResult,
        popsim.ConvergenceResult,
        popsim.EquationSweepResult,
        popsim.EquationsResult,
        popsim.FitResult,
        popsim.FixationResult,
        popsim.InvasionResult,
        popsim.SolutionResult,
        popsim.StationaryResult,
        popsim.SweepResult,
        popsim.ThresholdResult,
        popsim.TournamentResult,
    ):
        """A result of the class that was saved."""

        kind: ClassVar[str]

else:
    RunResult = AnalysisResult = SavedResult = Result

# The public name of the class for each kind that a folder may record.
_CLASS_OF = {
    "analysis": "Analysis",
    "bifurcations": "BifurcationResult",
    "convergence": "ConvergenceResult",
    "cournot": "CournotResult",
    "equation sweep": "EquationSweepResult",
    "equations": "EquationsResult",
    "fit": "FitResult",
    "fixation": "FixationResult",
    "invasion": "InvasionResult",
    "learning": "LearningResult",
    "population": "PopulationResult",
    "repeated analysis": "RepeatedAnalysis",
    "solution": "SolutionResult",
    "stationary": "StationaryResult",
    "stochastic analysis": "StochasticAnalysis",
    "sweep": "SweepResult",
    "threshold": "ThresholdResult",
    "tournament": "TournamentResult",
}


def run(
    source: Source,
    overrides: Overrides | None = None,
    model: "type[popsim.PopulationModel] | None" = None,
) -> RunResult:
    """Run a population beside the equation that predicts it, or let learners play.

    Args:
        source: A built-in name, the path of a scenario, game file or saved folder, a dict shaped
            like a scenario file, a game or payoff matrix, or a result's `scenario`.
        overrides: New values by dotted key, such as `"population.size"`, or by the bare name of a
            key or parameter, such as `"size"` or `"cost"`. `None` restores a default.
        model: A subclass of `PopulationModel`. Each replicate is then built as
            `model(scenario, replicate=k)`, and its `step()` is called for every step.

    Returns:
        A `PopulationResult`; for learners a `LearningResult`, or a `CournotResult` for firms.
        No file is written until you call its `save`.

    Raises:
        ScenarioError: The scenario is invalid. The message names the key and the remedy.

    Example:
        ```python
        result = popsim.run("hawk-dove", {"size": 500, "cost": 8})
        print(result.summary["final"])
        print(result.trajectory.tail())
        ```
    """
    document, learners = route(source, overrides, subclass_needed=model is None)
    if model is not None:
        from popsim.population.studies.run.subclass import check_model

        check_model(document if isinstance(document, Document) else document.document, model)
    if learners:
        from popsim.learning.studies.run import run_learners

        return cast(RunResult, run_learners(document))
    from popsim.population.studies.run.call import run_population

    return cast(RunResult, run_population(document, model))


def analyze(
    source: Source,
    overrides: Overrides | None = None,
    *,
    strategy: "NamedMix | None" = None,
    dynamics: bool | None = None,
    starts: int = 1_000,
    agents: bool = False,
) -> AnalysisResult:
    """Find a game's equilibria and their stability, exactly.

    Args:
        source: A scenario or game, as for `popsim.run`.
        overrides: New values by key, as for `popsim.run`.
        strategy: One more resident to test, in a game of any size: a name, a list of
            probabilities, or a dict of them by name.
        dynamics: Whether to find rest points and basins too. By default they are found, except
            in asymmetric games of more than 8 strategies in all.
        starts: The number of random states from which the basins are estimated.
        agents: Whether to run the scenario too, and draw its runs on the portrait.

    Returns:
        An `Analysis`. For learners it is a `RepeatedAnalysis`, a `StochasticAnalysis` if the game
        has states, or a `CournotResult`. No file is written until you call its `save`.

    Raises:
        ScenarioError: The scenario is invalid, or the game is too large to solve.

    Example:
        ```python
        analysis = popsim.analyze([[-2, 6], [0, 3]])
        print(analysis.summary["ess"])
        print(analysis.equilibria)
        ```
    """
    document, learners = route(source, overrides)
    if learners:
        from popsim.learner_analysis import analyze_learners

        analysis: Result = analyze_learners(
            document, strategy=strategy, dynamics=dynamics, starts=starts, agents=agents
        )
    else:
        from popsim.population.studies.analysis.result import analyze_game

        analysis, _ = analyze_game(
            document, strategy=strategy, dynamics=dynamics, starts=starts, agents=agents
        )
    return cast(AnalysisResult, analysis)


def load(folder: str | PathLike[str]) -> SavedResult:
    """Read a saved result back, with its summary, tables and figures.

    Args:
        folder: Where a command, or a result's `save`, wrote it.

    Returns:
        A result of the class that was saved. Each table is read on first use.

    Raises:
        ScenarioError: A file is missing, or has changed since it was saved. The message says how.

    Example:
        ```python
        folder = popsim.run("hawk-dove", {"size": 500}).save("hawks")
        print(popsim.load(folder).trajectory.tail())
        ```
    """
    folder = user_path(folder)
    contents = read_contents(folder)
    if contents.kind not in _CLASS_OF:
        raise ScenarioError(f"{folder} holds a {contents.kind} result. Upgrade popsim to read it.")
    model = cast("str | None", read_json(folder / "summary.json").get("model"))
    scenario = _saved_scenario(folder / "scenario.toml", contents.kind).run_by(model)
    return getattr(popsim, _CLASS_OF[contents.kind])(scenario, read_parts(folder, contents))


def _saved_scenario(path: PathLike[str], kind: str) -> Scenario:
    document, learners = route(path, None, subclass_needed=False)
    if learners:
        from popsim.learning.load import load_learning

        return load_learning(document, learners_needed=False)
    if kind in ("solution", "equation sweep"):  # a share may be less than one agent
        from popsim.population.studies.solve.unrounded import load_unrounded

        return load_unrounded(document, rule_needed=False)
    from popsim.population.load import load_scenario

    return load_scenario(document, rule_needed=False)
