"""Following the equation from some starts, each to its end: the duration's, or an earlier one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from popsim.core.compiled import Compiled, Floats, Integers, kernel
from popsim.core.errors import ScenarioError
from popsim.core.formulas.program import ANYONE, Code
from popsim.core.formulas.scope import TIME, VARIABLES
from popsim.families.base.fitness import Headcount
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.paths import Paths
from popsim.theory.census import CensusOfNumbers
from popsim.theory.dynamic import Status
from popsim.theory.solver import deferred

_MOST_VALUES = 5_000_000  # of one path at every step


@dataclass(frozen=True)
class Solved:
    """Paths, which `run.until` or `run.most_living` can end early as they would end a run.

    The last row of such a path is at its end, which may lie between two records.
    """

    scenario: PopulationScenario
    states: Floats  # by path, record and entry of the state; NaN after an end or a failure
    ends: Integers  # by path: the step at which it ended early, or -1
    outgrown: bool = False  # whether any of them ended at `run.most_living`

    @classmethod
    def whole(cls, scenario: PopulationScenario, states: Floats) -> "Solved":
        return cls(scenario, states, ends=np.full(len(states), -1))

    @cached_property
    def _last_steps(self) -> Integers:
        return np.where(self.ends < 0, self.scenario.clock.steps, self.ends)

    @cached_property
    def last_rows(self) -> Integers:
        return self.scenario.clock.recorded_steps.searchsorted(self._last_steps)

    @property
    def last(self) -> Floats:
        """By path, the state at its end. NaN if it failed."""
        return self.states[np.arange(len(self.states)), self.last_rows]

    @property
    def times(self) -> Floats:
        """By path and record. After an end, they repeat its time."""
        clock = self.scenario.clock
        if (self.ends < 0).all():
            return np.broadcast_to(clock.times(clock.recorded_steps), self.states.shape[:2])
        return clock.times(np.minimum(clock.recorded_steps, self._last_steps[:, None]))

    @property
    def end_times(self) -> list[float | None]:
        times = self.scenario.clock.times(self.ends).tolist()
        return [time if time >= 0 else None for time in times]


def can_end_early(scenario: PopulationScenario) -> bool:
    return bool(scenario.phases[0].until) or scenario.grows_freely


def tests_every_step(scenario: PopulationScenario) -> bool:
    """If not, an end is found only to the nearest record."""
    entries = len(scenario.strategies) + len(scenario.environment.names)
    return scenario.clock.steps * entries <= _MOST_VALUES


class Course:
    """A scenario's equation, with what can end its paths. It refuses a scenario without one."""

    def __init__(self, scenario: PopulationScenario) -> None:
        self.scenario, self.theory = scenario, Paths(scenario)
        self.failure: str | None = None  # why a path could not be followed to its end
        if reason := self.theory.why_no_dynamic:
            raise ScenarioError(f"{reason} To follow the agents, use popsim run.")
        has_choice = len(scenario.strategies) > len(scenario.populations)
        if not (has_choice or scenario.changes_numbers or scenario.environment.names):
            raise ScenarioError(
                "There is no equation to solve, because no population has a choice of strategies. "
                "Use popsim run, or popsim analyze for the adaptive dynamics of a trait."
            )

    def follow(self, starts: Floats) -> Solved:
        """`starts` has a row for each path."""
        if not can_end_early(self.scenario):
            states = self.theory.ode_from(starts)
            if np.isnan(states[:, -1, 0]).any():
                self.failure = self.theory.why_unsolved(*states)
            return Solved.whole(self.scenario, states)
        return joined([self._to_its_end(start) for start in starts])

    def _to_its_end(self, start: Floats) -> Solved:
        scenario, recorded = self.scenario, self.scenario.clock.recorded_steps
        if not scenario.phases[0].until:  # most paths stay below the limit, and need only records
            path = self.theory.ode_from(start)
            if np.isfinite(path[-1, 0]):
                return Solved.whole(scenario, path[None])
        theory = self._at_every_step
        path, steps = theory.ode_from(start), theory.clock.recorded_steps
        known = int(np.isfinite(path[:, 0]).sum())
        last = self._first_holding(path[:known], steps[:known])
        outgrown = last is None and theory.last_status is Status.UNBOUNDED and known > 0
        if outgrown:
            last = known - 1
        rows = steps.searchsorted(recorded)
        if last is None:
            self.failure = theory.why_unsolved(path) if known < len(path) else self.failure
            return Solved.whole(scenario, path[None, rows])
        states = path[np.minimum(rows, last)]
        states[recorded.searchsorted(steps[last]) + 1 :] = np.nan
        return Solved(scenario, states[None], steps[[last]], outgrown)

    @cached_property
    def _at_every_step(self) -> Paths:
        if not tests_every_step(self.scenario):
            return self.theory
        return Paths(replace(self.scenario, clock=replace(self.scenario.clock, record_every=1)))

    def _first_holding(self, path: Floats, steps: Integers) -> int | None:
        """The first row at which `run.until` holds. An event can change what it reads."""
        scenario = self.scenario
        if not scenario.phases[0].until:
            return None
        process = scenario.process()
        census = CensusOfNumbers.of(process, Headcount.of(process, finite=False), finite=False)
        slots = replace(scenario.environment.scope, counted=True).new_slots()
        firsts = steps.searchsorted([phase.step for phase in scenario.phases]).tolist()
        for phase, first, end in zip(scenario.phases, firsts, [*firsts[1:], None], strict=True):
            states = np.ascontiguousarray(path[first:end])
            search = deferred(_rows_before, _Condition(phase.until.code, slots, census), terms=0)
            row = search(len(states), states, steps[first:end] * scenario.clock.dt)
            if row < len(states):
                return int(first + row)
        return None


def joined(parts: list[Solved]) -> Solved:
    return Solved(
        scenario=parts[0].scenario,
        states=np.concatenate([part.states for part in parts]),
        ends=np.concatenate([part.ends for part in parts]),
        outgrown=any(part.outgrown for part in parts),
    )


class _Condition(Compiled):
    code: Code
    slots: Floats
    census: CensusOfNumbers


@kernel
def _rows_before(condition: _Condition, states: Floats, times: Floats) -> int:
    """How many states come before the first at which it holds."""
    slots, count = condition.slots, condition.census.strategies
    variables = states.shape[1] - count
    for row in range(len(states)):
        slots[TIME] = times[row]
        for k in range(variables):
            slots[VARIABLES + k] = states[row, count + k]
        condition.census.take_census(states[row], slots, VARIABLES + variables)
        if condition.code.evaluate(0, slots, ANYONE, ANYONE) != 0.0:
            return row
    return len(states)
