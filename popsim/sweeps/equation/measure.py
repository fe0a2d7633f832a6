"""What a sweep measures of the equation's path."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.finite import Typed
from popsim.population.studies.solve.call import (
    OF_AGENTS,
    left_out,
    notes_on,
    notes_on_ends,
    paths_table,
    table_names,
)
from popsim.population.studies.solve.following import Course, Solved, can_end_early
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
    columns: ClassVar[Sequence[str]] = ("time", "population", "share", "count", "variable", "value")

    burn_in: Typed | None = None  # model time that the average leaves out; by default half

    def load(self, document: Document, overrides: Mapping[str, object]) -> UnroundedScenario:
        return load_unrounded(document, overrides)

    def check(self, scenario: UnroundedScenario) -> None:
        Course(scenario)
        first_averaged(scenario, self.burn_in)

    def batches(self, plan: Plan) -> Batches:
        return Batches(plan)

    def take(self, scenario: UnroundedScenario) -> Measurement:
        course = Course(scenario)
        solved = course.follow(scenario.start[None])
        if course.failure:
            raise ScenarioError(course.failure)
        return self.of_paths(solved, [scenario.process().revision.beta])[0]

    def of_paths(self, solved: Solved, betas: Sequence[float | None]) -> list[Measurement]:
        """One for each path. They must have one length."""
        scenario, count = solved.scenario, len(solved.scenario.strategies)
        paths, ended = solved.states[:, : solved.last_rows[0] + 1], solved.ends[0] >= 0
        first = first_averaged(scenario, self.burn_in)
        if ended and solved.ends[0] < scenario.clock.recorded_steps[first]:
            first = paths.shape[1]
        rows, means = _measured(solved, paths[:, first:, :count])
        # Without noise, any movement counts. A single record cannot show whether there is any.
        settled = [None] * len(paths)
        if not ended and paths.shape[1] > first + 1:
            moved = np.ptp(_like_shares(scenario, paths)[:, first:], axis=1)
            settled = (moved <= SLIGHTEST_TREND).all(axis=1).tolist()
        # A share never quite reaches 0, so it counts as gone once it rounds to no agent.
        alive = map(tuple, (paths[:, -1, :count] * scenario.agents_per_unit >= 0.5).tolist())
        present = map(tuple, (paths[:, 0, :count] > 0).tolist())

        @cache
        def survivors(alive: tuple[bool, ...]) -> str:
            names = [name for name, on in zip(scenario.labels, alive, strict=True) if on]
            return "+".join(names) or "nobody"

        @cache
        def notes(present: tuple[bool, ...]) -> list[str]:
            found = notes_on(scenario, np.array(present)) + notes_on_ends(solved)
            if paths.shape[1] <= first:
                found.append("A path that ended during the burn-in has no average. Lower burn_in.")
            return found

        return [
            Measurement(
                [Estimate(*row, x, theory=x) for row, x in zip(rows, values, strict=True)],
                beta=beta,
                settled=has_settled,
                survivors=survivors(at_end),
                notes=notes(at_start),
            )
            for values, beta, has_settled, at_end, at_start in zip(
                means, betas, settled, alive, present, strict=True
            )
        ]

    def conclude(self, result: SweepResult, plan: Plan, journal: Journal) -> SweepResult:
        """The paths of a few points cost less to solve again, on first use, than to keep."""
        numbers = sorted(journal.done) if len(plan.grid) <= MOST_PATHS else []

        @cache
        def solved(number: int) -> Solved:
            scenario = plan.job(plan.grid[number]).scenario
            assert isinstance(scenario, UnroundedScenario)
            return Course(scenario).follow(scenario.start[None])

        def table(name: str) -> pd.DataFrame:
            each = [paths_table(name, solved(k), point=np.array([k])) for k in numbers]
            whole = pd.concat(each, ignore_index=True)
            keys = pd.DataFrame(plan.grid.columns(whole["point"].to_numpy()))
            return pd.concat([whole[["point"]], keys, whole.drop(columns="point")], axis=1)

        assert isinstance(result.scenario, UnroundedScenario)
        names = table_names(result.scenario) if numbers else []
        tables = {name: partial(table, name) for name in names}
        notes = result.summary["notes"] + left_out(plan.document)
        return EquationSweepResult.extending(result, {"seed": None, "notes": notes}, tables)


_Row = tuple[str, str, str | None]  # a measure, a role and a strategy


def _measured(solved: Solved, averaged: Floats) -> tuple[list[_Row], list[list[float | None]]]:
    """The table's rows, and by path their values. `averaged` are the agents after the burn-in."""
    scenario, subjects = solved.scenario, roles_and_strategies(solved.scenario)
    last, variables = np.split(solved.last, [len(subjects)], axis=1)
    rows: list[_Row] = []
    columns = []

    def add(
        measure: str, of: Callable[[Floats], Floats], whose: Sequence[tuple[str, str | None]]
    ) -> None:
        rows.extend((name, *each) for name in (f"final_{measure}", measure) for each in whose)
        average = of(averaged).mean(axis=1) if averaged.size else np.nan * of(last)
        columns.extend([of(last), average])

    if scenario.changes_numbers:
        add("living", lambda numbers: numbers.sum(axis=-1, keepdims=True), [("row", None)])
        if len(subjects) > 1:
            add("number", np.asarray, subjects)
    if len(subjects) > len(scenario.populations) or not scenario.changes_numbers:
        add("share", scenario.shares_in, subjects)
    rows += [(f"environment.{name}", "row", None) for name in scenario.environment.names]
    columns.append(variables)
    if can_end_early(scenario):
        rows.append(("end_time", "row", None))
        columns.append(np.array(solved.end_times, dtype=float)[:, None])
    values = np.hstack(columns)
    return rows, np.where(np.isnan(values), np.array(None), values).tolist()


def _like_shares(scenario: PopulationScenario, paths: Floats) -> Floats:
    """Numbers as parts of the most agents on their path, and variables as parts of their size."""
    agents, variables = np.split(paths, [len(scenario.strategies)], axis=-1)
    if scenario.changes_numbers:
        agents = agents / agents.sum(axis=2).max(axis=1)[:, None, None]
    variables = scaled(variables[:, None], scenario.environment.limits)[:, 0]
    return np.concatenate([agents, variables], axis=-1)
