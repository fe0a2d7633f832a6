"""The paths that theory gives for a whole run, through all its events."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.arrivals import Arrival
from popsim.rules.revision import Range
from popsim.theory.dynamic import MeanDynamic, Solution, Status
from popsim.theory.variants import Variant


class Paths:
    """Each array has a row for every recorded step, and a column for every strategy or variable.

    A strategy's entry is its share or, where agents are born or die, its number of agents.
    """

    def __init__(self, scenario: PopulationScenario, degrees: Range | None = None) -> None:
        self.scenario, self.clock, self._degrees = scenario, scenario.clock, degrees
        self._count = len(scenario.strategies)
        self._dynamics: dict[tuple[int, bool], MeanDynamic] = {}
        self._failure: str | None = None
        self.last_status = Status.COMPLETE  # of the path that was followed last

    def dynamic(self, phase: int = 0, finite: bool = False) -> MeanDynamic:
        if (phase, finite) not in self._dynamics:
            process = self.scenario.process(phase, self._degrees)
            self._dynamics[phase, finite] = MeanDynamic(process, finite)
        return self._dynamics[phase, finite]

    @property
    def name(self) -> str:
        """What `ode` is, for a reader."""
        scenario, name = self.scenario, "mean dynamic"
        if scenario.revision.rule.replicator and not scenario.committed:
            name = "replicator-mutator ODE" if scenario.revision.mutation else "replicator ODE"
        name = "replicator map" if scenario.revision.rule.is_map else name
        name = "equation of numbers" if scenario.changes_numbers else name
        return f"{name} if mixed (reference)" if scenario.network else name

    def ode_from(self, starts: Floats, variants: Sequence[Variant] = ()) -> Floats:
        """`ode` with its `variables`, from one state or from each row. See `MeanDynamic.solve`."""
        exists = not self.why_no_dynamic
        return self._path(starts, self._has_no_ode, exists=exists, variants=variants)

    def why_unsolved(self, *curves: Floats) -> str | None:
        """Why any of these curves, which it gave, is not whole."""
        ends = [np.isnan(curve[:, 0]).argmax() for curve in curves]  # 0 if whole, or absent
        if self._failure or not any(ends):
            return self._failure
        return (
            f"A curve of theory ends at time {self._times[min(filter(None, ends)) - 1]:g}, after "
            f"{self.scenario.keys.run.theory_steps:,} steps. To follow it further, raise "
            "run.theory_steps."
        )

    @property
    def ode(self) -> Floats:
        """The limit of many agents and short steps. An environment's `update` keeps the run's."""
        return self._ode[:, : self._count]

    @cached_property
    def stepped(self) -> Floats:
        """The limit of many agents, with the run's own steps. It differs by the step bias."""
        if self.has_expected_path and all(
            self._in_steps(dynamic) == self._has_no_ode(dynamic) for dynamic in self._each
        ):
            return self.ode
        return self._path(self._start, self._in_steps, self.has_expected_path)[:, : self._count]

    @property
    def expected(self) -> Floats:
        """The path of the exact drift at the run's size and step, around which runs scatter."""
        return self._expected[:, : self._count]

    @property
    def variables(self) -> Floats:
        """The environment along `ode`."""
        return self._ode[:, self._count :]

    @property
    def variables_expected(self) -> Floats:
        """The environment along `expected`."""
        return self._expected[:, self._count :]

    def mean_fitness(self, shares: Floats, finite: bool, variables: Floats | None = None) -> Floats:
        """By population, for arrays whose last axes are recorded steps and strategies or variables.

        Without `variables`, they are the ODE's in the limit, and unknown at a `finite` size.
        """
        if variables is None:
            variables = self._nothing[:, self._count :] if finite else self.variables
        variables = np.broadcast_to(variables, (*shares.shape[:-1], variables.shape[-1]))
        states = np.concatenate([shares, variables], axis=-1) if variables.size else shares
        return np.concatenate(
            [
                self.dynamic(phase, finite).mean_fitness(states[..., rows, :], self._times[rows])
                for phase, rows, _ in self._stretches()
            ],
            axis=-2,
        )

    @cached_property
    def why_no_dynamic(self) -> str | None:
        return next(filter(None, (dynamic.why_unavailable for dynamic in self._each)), None)

    @property
    def has_expected_path(self) -> bool:
        return not (self.why_no_dynamic or self.scenario.network)

    @cached_property
    def _each(self) -> list[MeanDynamic]:
        """Of the phases that take place."""
        return [self.dynamic(phase) for phase, _, _ in self._stretches()]

    @cached_property
    def _times(self) -> Floats:
        return self.clock.times(self.clock.recorded_steps)

    @property
    def _start(self) -> Floats:
        scenario = self.scenario
        return np.append(scenario.counts / scenario.agents_per_unit, scenario.environment.starts)

    @property
    def _nothing(self) -> Floats:
        return np.full((self.clock.records, len(self._start)), np.nan)

    @cached_property
    def _ode(self) -> Floats:
        return self.ode_from(self._start)

    @cached_property
    def _expected(self) -> Floats:
        return self._path(self._start, self._in_steps, self.has_expected_path, finite=True)

    def _has_no_ode(self, dynamic: MeanDynamic) -> bool:
        return self.scenario.revision.rule.is_map or bool(dynamic.why_in_steps)

    def _in_steps(self, dynamic: MeanDynamic) -> bool:
        """Whether a run's steps make a difference."""
        return self.scenario.revising > 0 or dynamic.held_in_steps

    def _stretches(self) -> Iterator[tuple[int, slice, Integers]]:
        """Each phase, its recorded rows, and the steps from its start to those and to its end.

        A phase that ends before the next record has no rows.
        """
        recorded = self.clock.recorded_steps
        starts = [phase.step for phase in self.scenario.phases if phase.step <= recorded[-1]]
        ends = [*starts[1:], recorded[-1] + 1]
        for phase, (start, end) in enumerate(zip(starts, ends, strict=True)):
            first, last = np.searchsorted(recorded, [start, end])
            steps = np.append(recorded[first:last], min(end, recorded[-1]))
            yield phase, slice(first, last), steps - start

    def _solve(
        self,
        phase: int,
        start: Floats,
        steps: Integers,
        *,
        in_steps: bool,
        finite: bool = False,
        covariance: Floats | None = None,
        variants: Sequence[Variant] = (),
    ) -> Solution:
        """From the start of a phase, for these numbers of the run's steps."""
        return self.dynamic(phase, finite).solve(
            start,
            np.multiply(steps, self.clock.dt),
            began=self.scenario.phases[phase].step * self.clock.dt,
            dt=self.clock.dt if in_steps else None,
            covariance=covariance,
            most_steps=self.scenario.keys.run.theory_steps,
            variants=variants,
        )

    def _path(
        self,
        state: Floats,
        in_steps: Callable[[MeanDynamic], bool],
        exists: bool,
        finite: bool = False,
        variants: Sequence[Variant] = (),
    ) -> Floats:
        path = np.full((*state.shape[:-1], self.clock.records, state.shape[-1]), np.nan)
        if not exists:
            return path
        for phase, rows, steps in self._stretches():
            start = Arrival(self.scenario, phase).state_after(state)
            stepwise = in_steps(self.dynamic(phase))
            solution = self._solve(
                phase, start, steps, in_steps=stepwise, finite=finite, variants=variants
            )
            path[..., rows, :], state = solution.states[..., :-1, :], solution.states[..., -1, :]
            self.last_status = solution.status
            if solution.status is Status.FORMULA_FAILED:
                began = self.scenario.phases[phase].step * self.clock.dt
                self._failure = (
                    f"The equation cannot be followed from time {began:g} on: {solution.failure}"
                )
            if solution.status in (Status.UNBOUNDED, Status.NEGATIVE_RATE):
                self._failure = f"The equation's curve ends where {solution.failure}."
            if np.isnan(state).all():
                break
        return path
