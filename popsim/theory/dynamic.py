"""The mean dynamic of a process's rule in a mixed population, and its one way to be solved."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.core.formulas.program import FormulaError
from popsim.core.formulas.scope import FITNESS
from popsim.process import Process
from popsim.theory import terms
from popsim.theory.coordinates import Coordinates
from popsim.theory.drift import Drift, Equation
from popsim.theory.equations import Equations
from popsim.theory.runge_kutta import EVALUATIONS
from popsim.theory.solver import MOST_STEPS, Accuracy, Solver, StalledError, by_rows
from popsim.theory.steps import Held, InSteps, within_steps
from popsim.theory.variants import Variant, takes_variants

# The path is the reference for gaps as small as 1e-8, and errors add up around a cycle.
_PATH_TOLERANCE = 1e-12
_CHATTER = 1e-4  # where the dynamic jumps: far less than a line's width
# The band is only drawn and compared with samples, so a few digits suffice.
_BAND_TOLERANCE = 1e-6
_BAND_SHARE_UNIT = 0.01
_BAND_VARIANCE_UNIT = 100  # in squares of one agent's share: the sd is good to 0.01 agents
# An orbit that is followed to its limit need only come near it.
_ORBIT_TOLERANCE, _ORBIT_STEPS, _FOR_EVER = 1e-6, 1_000, 1e9
_LONG_WITH_JUMPS = 300  # in units of 1/pace
_PACE_TO_SPARE = 3  # jumps are followed again if the path's pace is so many times that at its start
_CEILING = 2  # times the most agents: see `NumbersDrift`
_NEGATIVE = -1e-6  # of a path's greatest rate. A rate nearer to 0 may be the solver's error


class Status(Enum):
    COMPLETE = auto()
    STEP_LIMIT = auto()
    FORMULA_FAILED = auto()  # at a state that agents need never reach
    STALLED = auto()  # the covariance cannot be carried past a place where the drift all but jumps
    UNBOUNDED = auto()  # the agents outgrow `run.most_living`
    NEGATIVE_RATE = auto()  # of birth or death, on the path itself


class Solution(NamedTuple):
    """Its arrays have a row for each time that was asked for, and NaN in those not reached."""

    status: Status  # of several starts, that of the last one that is not complete
    states: Floats
    covariances: Floats  # of the states; all NaN unless the start had one
    failure: str = ""  # a formula's message, or a clause on where the numbers end


class MeanDynamic:
    """`dx/dt` of a process. A state is all the shares, followed by the environment's variables.

    If the process `changes_numbers`, it has the numbers of agents in place of their shares.

    With `finite`, it is the drift at the process's size, where nobody meets or copies itself. For a
    network it is the mixed limit.
    """

    def __init__(self, process: Process, finite: bool = False) -> None:
        self._equations = equations = Equations(process, finite)
        self.process, self.revision, self.formulas = process, process.revision, equations.formulas
        self.count = len(process.strategies)
        self.committed = equations.revisers.committed  # by strategy, as shares
        # Of the environment's variables.
        self.starts, self.limits, self.scales = equations.starts, equations.limits, equations.scales
        self.size = equations.size
        self.by_chance, self.timed = equations.by_chance, self.formulas.timed
        self.coupled = equations.width > self.count  # whether the environment or time moves too
        # Whether a run holds anything still through a step. With [rates], time runs on.
        self.held_in_steps = len(self.starts) > 0 if process.rates else self.coupled
        mutates = self.revision.mutation or (process.rates and process.rates.mutates)
        self._in_logs = equations.by_growth and not mutates
        self._coordinates = Coordinates(equations)
        self._drifts: dict[bool, Drift] = {}

    @property
    def takes_variants(self) -> bool:
        return takes_variants(self._equations)

    @cached_property
    def terms(self) -> float:
        """How many one velocity adds up."""
        counted = self._equations.terms
        return counted.payoffs + (0 if self._only_replicates else counted.rule)

    @property
    def _only_replicates(self) -> bool:
        return self._equations.is_replicator and not self.process.changes_numbers

    @property
    def why_unavailable(self) -> str | None:
        """A sentence, unless there is a mean dynamic within the stated limits."""
        if reason := self.formulas.why_no_dynamic:
            return f"There is no mean dynamic, because {reason}."
        counted, is_replicator = self._equations.terms, self._only_replicates
        few_payoffs = counted.payoffs <= terms.MOST_PAYOFF_TERMS
        if is_replicator and (few_payoffs or self.process.game.fixed):
            return None
        if few_payoffs and counted.rule <= terms.MOST_RULE_TERMS:
            return None
        subject = "These rates have" if self._equations.rates_by_chance else "This rule has"
        return f"{subject} too many outcomes to average over, so there is no mean dynamic."

    @property
    def why_in_steps(self) -> str | None:
        """A clause, if there is no differential equation, and so no `velocity`, `limit` or rest.

        `solve` then needs the run's `dt`.
        """
        if not (updates := self.formulas.updates.cases):
            return None
        return f"{updates[0].key} acts once a step, so the model has no differential equation"

    @property
    def most_living(self) -> float:
        """The number of agents at which a path ends. It is infinite unless they grow freely."""
        rates = self.process.rates
        grows = rates and "birth" in rates.given and not self.process.degrees
        return rates.most_living if rates and grows else math.inf

    @property
    def sites_drawn(self) -> int:
        """A reviser does nothing if so many drawn sites are all empty. 0 if it draws none."""
        return self._equations.sites_drawn

    @property
    def available(self) -> bool:
        return not self.why_unavailable

    @property
    def noise_available(self) -> bool:
        return (
            self.size <= terms.MOST_STRATEGIES_WITH_BAND
            and self._equations.terms.rule <= terms.MOST_RULE_TERMS
            and self.terms * self.size <= terms.MOST_BAND_TERMS
        )

    @cached_property
    def smooth(self) -> bool:
        """Whether it never jumps as the state changes. It may still do so in time."""
        if self.formulas.rates.jumps({"time"}) or self.formulas.updates.jumps({"time"}):
            return False
        return self._agents_smooth(held={"time"})

    def _agents_smooth(self, held: set[str]) -> bool:
        """Whether the agents' part never jumps, while the names of these kinds are held."""
        formulas = self.formulas
        if formulas.payoffs.jumps(held):
            return False
        # Averaging over opponents smooths a formula that jumps, if each meeting's payoff is fixed.
        averaged = self._equations.rates_by_chance and not formulas.payoffs
        if formulas.vital.jumps(FITNESS | held if averaged else held):
            return False
        averaged = self.by_chance and not formulas.payoffs
        if formulas.rule:
            return not formulas.rule.jumps(FITNESS | held if averaged else held)
        return self.revision.rule.smooth or averaged

    def velocity(self, states: ArrayLike, times: ArrayLike = 0.0) -> Floats:
        """`dx/dt` at one state, or at each row of an array. NaN where a formula has no value."""
        rows = self._coordinates.rows(states, times)
        found = by_rows(self._ode.derivatives, rows, width=rows.shape[1])
        return found[:, : self.size].reshape(np.shape(states))

    def shares(self, states: Floats) -> Floats:
        """By strategy, along the last axis. They are 0 in a population without agents."""
        return self._equations.shares(states)

    def births_and_deaths(self, states: ArrayLike, times: ArrayLike = 0.0) -> Floats:
        """Per agent, where numbers change. Two last axes, `BIRTH` or `DEATH` and the strategy,
        replace that of the states. NaN where a formula has no value.
        """
        rows = self._coordinates.rows(states, times)
        found, known = np.full((len(rows), 2 * self.count), np.nan), ~np.isnan(rows[:, 0])
        found[known] = by_rows(self._equations.births_and_deaths, rows[known], found.shape[1])
        return found.reshape(*np.shape(states)[:-1], 2, self.count)

    def pace(self, states: ArrayLike, times: ArrayLike = 0.0) -> float:
        """The most events that an agent has in a unit of time, at any of these states."""
        if not self.process.changes_numbers:
            return self.revision.fastest
        events = np.abs(self.births_and_deaths(states, times)).sum(axis=-2)
        present = (np.asarray(states)[..., : self.count] > 0) & np.isfinite(events)
        revisions = self.revision.fastest if self.revision.revises else 0.0
        # Where nothing happens as yet, any pace will do.
        return float(events.max(where=present, initial=0.0)) + revisions or 1.0

    def mean_fitness(self, states: Floats, times: ArrayLike = 0.0) -> Floats:
        """Each population's mean fitness, along a last axis that replaces that of the states."""
        formulas, rows = self.formulas, self._coordinates.rows(states, times)
        found = np.full((len(rows), len(self.process.sizes)), np.nan)
        too_many = formulas.payoffs and self._equations.terms.payoffs > terms.MOST_PAYOFF_TERMS
        if not (formulas.why_no_payoffs or too_many):
            read = self.size if "environment" in formulas.payoffs.reads else self.count
            known = np.isfinite(rows[:, :read]).all(axis=1)
            found[known] = by_rows(self._equations.mean_fitness, rows[known], found.shape[1])
        if self.process.changes_numbers:
            living = np.add.reduceat(rows[:, : self.count], self.process.game.offsets[:-1], axis=1)
            found[living == 0] = np.nan
        return found.reshape(*states.shape[:-1], found.shape[1])

    def solve(
        self,
        start: Floats,
        times: Floats,
        *,
        began: float = 0.0,
        dt: float | None = None,
        covariance: Floats | None = None,
        most_steps: int = MOST_STEPS,
        variants: Sequence[Variant] = (),
    ) -> Solution:
        """The states at these rising `times` after `began`.

        It follows the differential equation or, with `dt`, takes the steps of a run. Given the
        `covariance` at the start, it carries that along, which needs a `dt` if anything is
        `held_in_steps`.

        Otherwise `start` may have a row for each of several starts, and `variants` one for each of
        those. The states are then by start and time, and each path is what it would be alone.
        """
        assert dt or not self.why_in_steps
        starts, times = np.atleast_2d(start), np.ascontiguousarray(times, dtype=float)
        covariances = np.broadcast_to(np.nan, (len(times), self.size, self.size))
        states = None
        if covariance is None and not dt and self.smooth and not self._safe_step(self._in_logs):
            with suppress(ScenarioError):  # such as a rule that does not compile, as told below
                states = self._explicit_paths(starts, times, began, most_steps, variants)
        if states is None:
            states = np.full((len(starts), len(times), self.size), np.nan)
        status, failure = Status.COMPLETE, ""
        for row in np.flatnonzero(np.isnan(states[:, -1, 0]) & ~np.isnan(starts[:, 0])).tolist():
            try:
                if covariance is None:
                    variant = variants[row] if variants else None
                    states[row] = self._path(starts[row], times, began, dt, most_steps, variant)
                else:
                    band = self._band(starts[row], covariance, times, began, dt, most_steps)
                    states[row], covariances = band
            except ScenarioError as error:
                status, failure = Status.FORMULA_FAILED, str(error)
            except StalledError:
                status = Status.STALLED
            else:
                status = Status.STEP_LIMIT if np.isnan(states[row, -1]).any() else status
        for path in states if self.process.changes_numbers else ():
            end, why_it_ends, message = self._end_of_numbers(path, began + times)
            if end < len(times):
                path[end:], status, failure = np.nan, why_it_ends, message
        return Solution(status, states if np.ndim(start) == 2 else states[0], covariances, failure)

    def limit(self, start: Floats, direction: int = 1, chatter: float = _CHATTER) -> Floats:
        """A state far along an orbit, forward or backward in time: near its limit, if it has one.

        Where the dynamic jumps, it is good to about `chatter`. Where numbers grow without bound, it
        has more than `most_living` agents.
        """
        pace = self.pace(start)
        forward = direction / (pace if self.process.changes_numbers else self.revision.alpha)
        if self.smooth:
            state = self._coordinates.for_solver(start, 0.0, self._in_logs)
            accuracy = Accuracy(_ORBIT_TOLERANCE, self._coordinates.units())
            solver = self._solver(self._in_logs, pace)
            end = solver.wander(state, forward * _FOR_EVER, accuracy, _ORBIT_STEPS)
            return self._coordinates.from_solver(end[None], self._in_logs)[0]
        times = forward * np.geomspace(1, _LONG_WITH_JUMPS, 10)
        states = start[None]
        with suppress(ScenarioError), np.errstate(all="ignore"):
            accuracy = Accuracy(chatter, self._coordinates.units(), jumps=True)
            found = self._solver(in_logs=False, pace=pace).solve(start, times, accuracy)
            states = np.vstack([start, self._coordinates.from_solver(found, in_logs=False)])
        return states[np.isfinite(states).all(axis=1)][-1]

    def _end_of_numbers(self, path: Floats, times: Floats) -> tuple[int, Status, str]:
        """The first row at which a run would have stopped, and why. Or the number of rows."""
        too_many = np.append(path[:, : self.count].sum(axis=1) > self.most_living, True)
        end = int(too_many.argmax())
        rates = self.births_and_deaths(path[:end], times[:end])
        rates = np.nan_to_num(rates) * (path[:end, None, : self.count] > 0)
        negative = np.argwhere(rates < _NEGATIVE * np.abs(rates).max(initial=0.0))
        if len(negative):
            row, kind, strategy = negative[0]
            formula = self.formulas.vital.cases[kind * self.count + strategy]
            return row, Status.NEGATIVE_RATE, f"{formula.key} = {formula.text!r} turns negative"
        return end, Status.UNBOUNDED, f"the agents outnumber run.most_living = {self.most_living:,}"

    def _explicit_paths(
        self,
        starts: Floats,
        times: Floats,
        began: float,
        most_steps: int,
        variants: Sequence[Variant],
    ) -> Floats:
        """By start and time. Those that are NaN are left to `_path`."""
        accuracy = Accuracy(_PATH_TOLERANCE, self._coordinates.deep_units(self._in_logs))
        logs = self._coordinates.for_solver(starts, began, self._in_logs)
        found = np.full((len(starts), len(times), logs.shape[1]), np.nan)
        if variants or self.process.changes_numbers:  # each start then has a solver of its own
            for k, start in enumerate(starts):
                variant, own = variants[k] if variants else None, slice(k, k + 1)
                solver = self._solver(self._in_logs, self.pace(start, began), variant)
                solver.solve_explicitly(logs[own], times, accuracy, most_steps, found[own])
        else:
            solver = self._solver(self._in_logs, self.revision.fastest)
            solver.solve_explicitly(logs, times, accuracy, most_steps, found)
        return self._coordinates.from_solver(found, self._in_logs)

    def _path(
        self,
        start: Floats,
        times: Floats,
        began: float,
        dt: float | None,
        most_steps: int,
        variant: Variant | None,
    ) -> Floats:
        coordinates, pace = self._coordinates, self.pace(start, began)
        state = coordinates.rows(start, began)[0]
        if dt:
            solver = self._solver_in_steps(dt, pace)
            return coordinates.in_range(solver.iterate(state, np.rint(times / dt), most_steps))
        if self.smooth:
            with suppress(FormulaError, StalledError):  # LSODA also tries states off the path
                accuracy = Accuracy(_PATH_TOLERANCE, coordinates.deep_units(self._in_logs))
                logs = coordinates.for_solver(start, began, self._in_logs)
                solver = self._solver(self._in_logs, pace, variant)
                found = solver.solve(
                    logs, times, accuracy, self._safe_step(self._in_logs), most_steps
                )
                return coordinates.from_solver(found, self._in_logs)
        accuracy = Accuracy(_CHATTER, coordinates.units(), jumps=True)
        while True:  # the chatter is only that small if the path's pace is about the one assumed
            solver = self._solver(in_logs=False, pace=pace, variant=variant)
            found = solver.solve(state, times, accuracy, self._safe_step(in_logs=False), most_steps)
            states = coordinates.from_solver(found, in_logs=False)
            within = states[:, : self.count].sum(axis=1) <= self.most_living
            assumed, pace = pace, self.pace(states[within], began + times[within])
            if pace <= _PACE_TO_SPARE * assumed:
                return states

    def _solver_in_steps(self, dt: float, pace: float) -> Solver:
        drift = self._equations.drift(dt=dt)
        if not self.process.rates:
            return Solver(drift, self.terms * max(2 * drift.parts, 1), pace)
        accuracy = Accuracy(_CHATTER, self._coordinates.units(), jumps=True)
        if self._agents_smooth(held={"time", "environment"}):
            accuracy = Accuracy(_PATH_TOLERANCE, self._coordinates.deep_units(in_logs=False))
        steps = self._in_steps(self._drift(in_logs=False), drift, dt, accuracy, pace)
        return Solver(steps, self.terms * EVALUATIONS, pace)

    def _in_steps(
        self, agents: Equation, environment: Equation, dt: float, accuracy: Accuracy, pace: float
    ) -> InSteps:
        """From one equation as it is made without `dt`, and with it."""
        held = Held(agents, first=self.count, end=self.size)
        return InSteps(
            agents=within_steps(held, accuracy, pace),
            environment=environment,
            dt=dt,
            time=self.size if self.timed else -1,
        )

    def _band(
        self,
        start: Floats,
        covariance: Floats,
        times: Floats,
        began: float,
        dt: float | None,
        most_steps: int,
    ) -> tuple[Floats, Floats]:
        assert dt or not self.held_in_steps
        equations, in_logs = self._equations, self._in_logs and not dt
        # The drift here and along each entry, the gross flows, and products of matrices.
        work = self.terms * (self.size + 2) + equations.terms.rule + self.size**3
        variance_unit = _BAND_VARIANCE_UNIT / int(self.process.agents_per_unit.max()) ** 2
        units = np.repeat([_BAND_SHARE_UNIT, variance_unit], [equations.width, self.size**2])
        accuracy, pace = Accuracy(_BAND_TOLERANCE, units), self.pace(start, began)
        noise: Equation = equations.noise(self._drift(in_logs))
        if dt:
            stepping: Equation = equations.noise(equations.drift(dt=dt))
            if self.process.rates:
                stepping = self._in_steps(noise, stepping, dt, accuracy, pace)
                work *= EVALUATIONS
            state = np.append(self._coordinates.rows(start, began), covariance)
            found = Solver(stepping, work, pace).iterate(state, np.rint(times / dt), most_steps)
        else:
            state = np.append(self._coordinates.for_solver(start, began, in_logs), covariance)
            safe_step = self._safe_step(in_logs)
            found = Solver(noise, work, pace).solve(state, times, accuracy, safe_step, most_steps)
        covariances = found[:, -(self.size**2) :].reshape(-1, self.size, self.size)
        return self._coordinates.from_solver(found, in_logs), covariances

    @cached_property
    def _ode(self) -> Solver:
        return Solver(self._equations.drift(), self.terms, self.revision.fastest)

    def _drift(self, in_logs: bool) -> Drift:
        """To be followed in time. `in_logs` is for where only present strategies can spread."""
        if in_logs not in self._drifts:
            ceiling = math.inf
            if rates := self.process.rates:  # even where no path gets there, a solver's trials can
                ceiling = _CEILING * max(rates.most_living, self.process.size)
            self._drifts[in_logs] = self._equations.drift(in_logs, ceiling=ceiling)
        return self._drifts[in_logs]

    def _solver(self, in_logs: bool, pace: float, variant: Variant | None = None) -> Solver:
        drift = self._drift(in_logs)
        return Solver(variant.put_into(drift) if variant else drift, self.terms, pace)

    def _safe_step(self, in_logs: bool) -> Callable[[Floats, float], float] | None:
        """For the solver's states. None if no formula has a season or a pulse to pass over."""
        if not self.coupled or not (horizon := self.formulas.horizon).cases:
            return None
        environment = self._equations.environment(dt=0.0)

        def safe_step(state: Floats, longest: float) -> float:
            seen = state.copy()
            seen[: self.size] = self._coordinates.from_solver(state[None], in_logs)[0]
            environment.observe(seen)
            return horizon.safe_step(environment.slots, longest)

        return safe_step
