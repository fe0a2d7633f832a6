"""What a sweep measures of the equation's path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.population.studies.finite import Typed
from popsim.population.studies.solve.call import (
    OF_AGENTS,
    left_out,
    notes_on,
    paths_of,
    paths_table,
    table_names,
)
from popsim.population.studies.solve.unrounded import UnroundedScenario, load_unrounded
from popsim.scenario.document import Document
from popsim.sweeps.equation.batches import Batches
from popsim.sweeps.equation.result import MOST_PATHS, EquationSweepResult
from popsim.sweeps.journal import Journal
from popsim.sweeps.measurement import Estimate, Measure, Measurement
from popsim.sweeps.plan import Plan
from popsim.sweeps.result import SweepResult
from popsim.sweeps.runs import SLIGHTEST_TREND, first_averaged, roles_and_strategies, scaled


@dataclass(frozen=True)
class EquationPaths(Measure[UnroundedScenario]):
    ignored: ClassVar[Mapping[str, str]] = dict.fromkeys(OF_AGENTS, "Set measure to 'run'.")
    columns: ClassVar[Sequence[str]] = ("time", "population", "share", "variable", "value")

    burn_in: Typed | None = None  # model time that the average leaves out; by default half

    def load(self, document: Document, overrides: Mapping[str, object]) -> UnroundedScenario:
        return load_unrounded(document, overrides)

    def check(self, scenario: UnroundedScenario) -> None:
        paths_of(scenario)
        first_averaged(scenario, self.burn_in)

    def batches(self, plan: Plan) -> Batches:
        return Batches(plan)

    def take(self, scenario: UnroundedScenario) -> Measurement:
        theory = paths_of(scenario)
        path = theory.ode_from(scenario.start)
        if why := theory.why_unsolved(path):
            raise ScenarioError(why)
        return self.of_paths(scenario, path[None], [scenario.process().revision.beta])[0]

    def of_paths(
        self, scenario: UnroundedScenario, paths: Floats, betas: Sequence[float | None]
    ) -> list[Measurement]:
        """One for each of `paths`, which are by point, recorded step and entry of the state."""
        count, environment = len(scenario.strategies), scenario.environment
        kept = paths[:, first_averaged(scenario, self.burn_in) :]
        subjects = roles_and_strategies(scenario)
        rows: list[tuple[str, str, str | None]] = [
            (measure, *subject) for measure in ("final_share", "share") for subject in subjects
        ]
        rows += [(f"environment.{name}", "row", None) for name in environment.names]
        ends = paths[:, -1]
        means = np.hstack([ends[:, :count], kept.mean(axis=1)[:, :count], ends[:, count:]])
        if environment.names:
            variables = scaled(paths[:, None, :, count:], environment.limits)[:, 0]
            kept = np.concatenate([kept[..., :count], variables[:, -kept.shape[1] :]], axis=-1)
        # Without noise, any movement counts. A single record cannot show whether there is any.
        at_rest = (np.ptp(kept, axis=1) <= SLIGHTEST_TREND).all(axis=1)
        settled = at_rest.tolist() if kept.shape[1] > 1 else [None] * len(paths)
        # A share never quite reaches 0, so it counts as gone once it rounds to no agent.
        alive = map(tuple, (ends[:, :count] * scenario.size_of >= 0.5).tolist())
        present = map(tuple, (paths[:, 0, :count] > 0).tolist())

        @cache
        def survivors(alive: tuple[bool, ...]) -> str:
            return "+".join(name for name, on in zip(scenario.labels, alive, strict=True) if on)

        @cache
        def notes(present: tuple[bool, ...]) -> list[str]:
            return notes_on(scenario, np.array(present))

        return [
            Measurement(
                [Estimate(*row, x, theory=x) for row, x in zip(rows, values, strict=True)],
                beta=beta,
                settled=has_settled,
                survivors=survivors(at_end),
                notes=notes(at_start),
            )
            for values, beta, has_settled, at_end, at_start in zip(
                means.tolist(), betas, settled, alive, present, strict=True
            )
        ]

    def conclude(self, result: SweepResult, plan: Plan, journal: Journal) -> SweepResult:
        """The paths of a few points cost less to solve again, on first use, than to keep."""
        numbers = sorted(journal.done) if len(plan.grid) <= MOST_PATHS else []

        @cache
        def solved(number: int) -> tuple[UnroundedScenario, Floats]:
            scenario = plan.job(plan.grid[number]).scenario
            assert isinstance(scenario, UnroundedScenario)
            return scenario, paths_of(scenario).ode_from(scenario.start)[None]

        def table(name: str) -> pd.DataFrame:
            each = [paths_table(name, *solved(k), point=np.array([k])) for k in numbers]
            whole = pd.concat(each, ignore_index=True)
            keys = pd.DataFrame(plan.grid.columns(whole["point"].to_numpy()))
            return pd.concat([whole[["point"]], keys, whole.drop(columns="point")], axis=1)

        assert isinstance(result.scenario, UnroundedScenario)
        names = table_names(result.scenario) if numbers else []
        tables = {name: partial(table, name) for name in names}
        notes = result.summary["notes"] + left_out(plan.document)
        return EquationSweepResult.extending(result, {"seed": None, "notes": notes}, tables)
