"""The measures of a sweep, for each kind of scenario."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, SupportsFloat

import numpy as np

from popsim.core.errors import ScenarioError, suggest
from popsim.learning.cournot import CournotScenario
from popsim.learning.load import load_learning
from popsim.learning.scenario import LearningScenario
from popsim.learning.studies.run import run_learners
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.finite import Typed, load_finite
from popsim.population.studies.fixation.call import Fixation, Nodes
from popsim.population.studies.run.call import run_population
from popsim.population.studies.run.subclass import ModelClass, check_model
from popsim.population.studies.stationary.call import Stationary
from popsim.scenario.document import Document
from popsim.scenario.kinds import has_learners
from popsim.sweeps.bifurcations.measure import RestPoints
from popsim.sweeps.equation.measure import EquationPaths
from popsim.sweeps.learners import LearningRuns
from popsim.sweeps.measurement import STARTS, Estimate, Measure, Measurement
from popsim.sweeps.runs import PopulationRuns, roles_and_strategies

# Takes the result of a run, whose class depends on the scenario.
MeasureFunction = Callable[[Any], SupportsFloat | Mapping[str, SupportsFloat | None] | None]
_Runnable = PopulationScenario | LearningScenario | CournotScenario

_ANOTHER = "Vary another key."
_OF_RUNS_ALONE = dict.fromkeys([*STARTS, "events", "run.replicates", "run.record_every"], _ANOTHER)


@dataclass(frozen=True)
class Fixations(Measure[PopulationScenario]):
    ignored: ClassVar[Mapping[str, str]] = {
        **_OF_RUNS_ALONE,
        **dict.fromkeys(STARTS, "Vary mutants, which says how many invade."),
        "population.placement": "Vary at, which says where the mutant starts.",
        "revision.mutation": "Set measure to 'stationary'.",
        "run.duration": "The option max_time limits a trial.",
    }

    mutant: str | None = None
    resident: str | None = None
    trials: Typed | None = None
    mutants: Typed | None = None
    max_time: Typed | None = None
    at: Nodes | None = None

    def load(self, document: Document, overrides: Mapping[str, object]) -> PopulationScenario:
        return load_finite(document, overrides)

    def check(self, scenario: PopulationScenario) -> None:
        Fixation(scenario, **self.options)

    def take(self, scenario: PopulationScenario) -> Measurement:
        found = Fixation(scenario, **self.options).run()[0]

        def exactly(measure: str, value: float | None) -> Estimate:
            return Estimate(measure, "row", found["mutant"], mean=value, theory=value)

        chance = exactly("fixation_probability", found.get("probability"))
        time = exactly("fixation_time", found.get("time"))
        rows = [chance, time]
        if trials := found.get("trials"):
            low, high = found["interval"]
            earliest, latest = found["time_interval"] or (None, None)
            fixed = found["fixed"]
            rows = [
                chance._replace(mean=found["estimate"], low=low, high=high, samples=trials),
                time._replace(
                    mean=found["time_estimate"], low=earliest, high=latest, samples=fixed
                ),
                Estimate("unfinished", "row", found["mutant"], found["unfinished"], samples=trials),
            ]
        if chance.theory is not None:
            log = -math.inf if found["log_probability"] is None else found["log_probability"]
            rows.append(exactly("log_fixation_probability", log))
        return Measurement(rows, beta=scenario.revision.beta, notes=found["notes"])


@dataclass(frozen=True)
class StationaryShares(Measure[PopulationScenario]):
    ignored: ClassVar[Mapping[str, str]] = {
        **_OF_RUNS_ALONE,
        "population.placement": _ANOTHER,
        "run.duration": "The option duration sets the length of the runs.",
    }

    method: str = "auto"
    duration: Typed | None = None

    def load(self, document: Document, overrides: Mapping[str, object]) -> PopulationScenario:
        return load_finite(document, overrides)

    def check(self, scenario: PopulationScenario) -> None:
        Stationary(scenario, **self.options)

    def take(self, scenario: PopulationScenario) -> Measurement:
        job = Stationary(scenario, **self.options)
        job.run()
        found, rows = job.summary, []
        subjects, means = roles_and_strategies(scenario), scenario.in_summary("mean", found)
        for (role, strategy), label, mean in zip(subjects, scenario.labels, means, strict=True):
            row = Estimate("stationary_share", role, strategy, mean, theory=mean)
            if "estimate" in found:
                low, high = found["interval"][label]
                theory = None if found["method"] == "agents" else mean
                row = row._replace(
                    mean=found["estimate"][label],
                    low=low,
                    high=high,
                    samples=found["runs"],
                    theory=theory,
                )
            rows.append(row)
        if (mixed := found.get("mixed")) is not None:
            rows.append(Estimate("mixed", "row", None, float(mixed), samples=found["runs"]))
        return Measurement(rows, beta=scenario.revision.beta, settled=mixed, notes=found["notes"])


@dataclass(frozen=True)
class OwnMeasure(Measure[_Runnable]):
    """A user's function of the result of `popsim.run`."""

    function: MeasureFunction

    @property
    def options(self) -> dict[str, object]:
        return {}

    @property
    def name(self) -> str:
        name = getattr(self.function, "__name__", "")
        return name if name.isidentifier() else "value"

    def load(self, document: Document, overrides: Mapping[str, object]) -> _Runnable:
        if has_learners(document):
            return load_learning(document, overrides)
        return load_scenario(document, overrides)

    def take(self, scenario: _Runnable) -> Measurement:
        found: Any  # a user's function may return anything
        if isinstance(scenario, PopulationScenario):
            found = self.function(run_population(scenario, self.model))
            beta = scenario.revision.beta
        else:
            found = self.function(run_learners(scenario))
            beta = None
        named = dict(found) if hasattr(found, "keys") else {self.name: found}
        if not named or not all(isinstance(x, Real | np.bool_ | None) for x in named.values()):
            raise ScenarioError(
                f"measure: the function returned {found!r:.80}. "
                "Return a number, or a dict of numbers by name."
            )
        estimates = [
            Estimate(
                str(name), "row", None, x if x is None else float(x), samples=scenario.replicates
            )
            for name, x in named.items()
        ]
        return Measurement(estimates, beta=beta)


_OF_POPULATIONS: dict[str, type[Measure[Any]]] = {
    "run": PopulationRuns,
    "fixation": Fixations,
    "stationary": StationaryShares,
    "equation": EquationPaths,
    "rest-points": RestPoints,
}
WITHOUT_RUNS = [name for name in _OF_POPULATIONS if name != "run"]  # no replicates, and no model


def choose_measure(
    document: Document,
    measure: str | MeasureFunction,
    options: Mapping[str, Any],
    model: "ModelClass | None",
) -> Measure[Any]:
    if model is not None and measure in WITHOUT_RUNS:
        raise ScenarioError(f"model has no effect on the measure {measure!r}. Remove one.")
    check_model(document, model)
    if callable(measure):
        if options:
            raise ScenarioError(f"{min(options)} has no effect on your own measure. Remove it.")
        return OwnMeasure(measure, model=model)
    measures = {"run": LearningRuns} if has_learners(document) else _OF_POPULATIONS
    if not isinstance(measure, str) or measure not in measures:
        raise ScenarioError(
            f"measure: this scenario has no {measure!r}. {suggest(str(measure), measures)}"
        )
    known = {name: list(kind().options) for name, kind in measures.items()}
    for option in options:
        if option not in known[measure]:
            users = [name for name in known if option in known[name]]
            remedy = f"Set measure to {users[0]!r}." if users else suggest(option, known[measure])
            raise ScenarioError(f"{option} is no option of the measure {measure!r}. {remedy}")
    return measures[measure](**options, model=model)
