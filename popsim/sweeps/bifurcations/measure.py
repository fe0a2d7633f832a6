"""What a sweep measures of the mean dynamic's rest points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import ClassVar

from popsim.core.errors import ScenarioError
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.analysis.traits import read_by_payoffs
from popsim.scenario.document import Document
from popsim.sweeps.bifurcations.diagram import Diagram
from popsim.sweeps.bifurcations.rests import Rests
from popsim.sweeps.bifurcations.result import BifurcationResult
from popsim.sweeps.bifurcations.tables import COLUMNS, rest_points_table
from popsim.sweeps.grid import Point
from popsim.sweeps.journal import Journal
from popsim.sweeps.measurement import STARTS, Batch, Batches, Estimate, Job, Measure, Measurement
from popsim.sweeps.plan import Plan
from popsim.sweeps.result import SweepResult
from popsim.theory.dynamic import MeanDynamic

_MOST_KEPT = 2_000  # scenarios in memory
_OF_RUNS = [
    f"run.{key}"
    for key in ("duration", "dt", "replicates", "record_every", "seed", "until", "most_living")
]
_OF_PLACES = ["population.placement", "rates.move", "rates.rewire", "rates.rewire_to"]


@dataclass(frozen=True)
class RestPoints(Measure[PopulationScenario]):
    ignored: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(
            [*STARTS, "population.empty"],
            "Rest points do not depend on the start. Vary another key.",
        ),
        **dict.fromkeys([*_OF_RUNS, *_OF_PLACES, "events"], "Vary another key."),
    }
    columns: ClassVar[Sequence[str]] = COLUMNS

    def load(self, document: Document, overrides: Mapping[str, object]) -> PopulationScenario:
        return load_scenario(document, overrides)

    def check(self, scenario: PopulationScenario) -> None:
        if read_by_payoffs(scenario):
            raise ScenarioError(
                "The payoffs read an attribute, so the shares have no rest points of their own. "
                "For the singular points of a trait, use analyze."
            )
        if scenario.changes_numbers and (reason := MeanDynamic(scenario.process()).why_unavailable):
            raise ScenarioError(f"rates: {reason} It therefore has no rest points.")
        if updates := scenario.environment.updates.cases:
            raise ScenarioError(
                f"{updates[0].key} acts once a step, so there are no rest points. "
                "Put a parameter in place of that variable, and vary it."
            )
        process = scenario.process()
        if "time" in process.reads | scenario.environment.rates.reads:
            raise ScenarioError(
                "The mean dynamic changes with time, so it has no rest points. "
                "Put a parameter in place of time, and vary that."
            )

    def take(self, scenario: PopulationScenario) -> Measurement:
        rests = Rests.of(scenario)
        attractors = sum(point.kind == "attractor" for point in rests.points)
        # Unless selection competes with something else, beta sets only the speed.
        beta_matters = (
            scenario.revision.mutation or scenario.environment.names or scenario.changes_numbers
        )
        return Measurement(
            [Estimate("attractors", "row", None, mean=attractors)],
            beta=scenario.revision.beta if beta_matters else None,
            survivors=rests.regime,
            notes=_caveats(scenario),
            details={field.name: getattr(rests, field.name) for field in fields(rests)},
        )

    def batches(self, plan: Plan) -> Batches | None:
        return _LoadedOnce(plan) if len(plan.grid) <= _MOST_KEPT else None

    def conclude(self, result: SweepResult, plan: Plan, journal: Journal) -> SweepResult:
        keys = result.table.set_index("point")[plan.grid.keys]
        found = {k: Rests.from_json(journal[k].details) for k in sorted(journal.done)}
        changing = [key for key in plan.grid.keys if keys[key].nunique() > 1]
        parts = {"rest_points": lambda: rest_points_table(found, keys)}
        summary: dict[str, object] = {"bifurcations": None, "changes": None}
        examined, notes = list(found.values()), list[str]()
        if len(changing) == 1 and found:
            diagram = Diagram(plan, keys[changing[0]], found)
            parts["branches"] = diagram.branches
            summary, notes, examined = diagram.summary, diagram.notes, diagram.examined
        elif not changing:
            notes.append("A diagram needs more than one value. The table has this one's points.")
        elif found:
            notes.append(
                "Each cell shows the attractors at one point of the grid, so a region that lies "
                "between points is missed. For the values of bifurcations, vary one key."
            )
        searched = sum(not rests.complete for rests in examined)
        if searched:
            notes.append(
                f"At {searched:,} of the {len(examined):,} settings examined, the rest points come "
                "from a search, and are not proved complete. Their bifurcations may be missed too."
            )
        summary |= {
            "regimes": list(dict.fromkeys(rests.regime for rests in found.values())),
            "rest_points_complete": not searched and len(found) == len(plan.grid),
            "notes": [*result.summary["notes"], *notes],
        }
        return BifurcationResult.extending(result, summary, parts)


@dataclass(frozen=True)
class _LoadedOnce:
    """To load a scenario takes about as long as to solve it exactly, so the check keeps each."""

    plan: Plan

    def batch_for(self, point: Point) -> Batch:
        job = self.plan.job(point)
        job.measure.check(job.scenario)
        return _Checked(job)


class _Checked:
    size = 1

    def __init__(self, job: Job) -> None:
        self._job = job

    def take(self, points: Sequence[Point]) -> list[Measurement | None]:
        return [self._job.attempt()]


def _caveats(scenario: PopulationScenario) -> list[str]:
    notes = []
    if scenario.network:
        notes.append("The rest points are those of a mixed population. A network can differ.")
    if scenario.phases[0].until:
        notes.append("run.until only ends runs. It plays no part in the rest points.")
    if any(event.set for event in scenario.keys.events):
        notes.append("The rest points are those at the start, before any event.")
    return notes
