"""What a sweep measures of the mean dynamic's rest points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.scenario.document import Document
from popsim.sweeps.bifurcations.rests import rests_at
from popsim.sweeps.bifurcations.result import BifurcationResult
from popsim.sweeps.journal import Journal
from popsim.sweeps.measurement import Estimate, Measure, Measurement
from popsim.sweeps.plan import Plan
from popsim.sweeps.result import SweepResult


@dataclass(frozen=True)
class RestPoints(Measure[PopulationScenario]):
    columns: ClassVar[Sequence[str]] = ("kind",)

    def load(self, document: Document, overrides: Mapping[str, object]) -> PopulationScenario:
        return load_scenario(document, overrides)

    def take(self, scenario: PopulationScenario) -> Measurement:
        rests = rests_at(scenario)
        attractors = sum(rest.kind == "attractor" for rest in rests)
        names = [f"share.{label}" for label in scenario.labels]
        names += [f"environment.{name}" for name in scenario.environment.names]
        rows = [{"kind": kind} | dict(zip(names, state, strict=True)) for state, kind in rests]
        return Measurement([Estimate("attractors", "row", None, attractors)], details=rows)

    def conclude(self, result: SweepResult, plan: Plan, journal: Journal) -> SweepResult:
        table = pd.DataFrame(
            {"point": number} | plan.grid[number] | row
            for number in range(len(plan.grid))
            for row in journal[number].details or ()
        )
        return BifurcationResult.extending(result, {}, {"rest_points": lambda: table})
