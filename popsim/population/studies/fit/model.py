"""What is fitted: an equation with free parameters, and how it carries states through time."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.population.scenario import PopulationScenario

Velocity = Callable[[Floats, Floats], Floats]  # of states by row, and the time of each
# Estimates by the parameter's name. They are None where the data cannot determine one.
Values = dict[str, float | None]
Intervals = dict[str, list[float] | None]


class Model(ABC):
    """A state is the strategies' shares or sizes, followed by any variables that are not seen."""

    names: list[str]  # of the free parameters
    guess: Floats  # where their search starts
    scale: Floats  # a sizable change in each
    population_of: Integers  # each strategy's population
    growth = False  # whether states are absolute sizes
    by_density = False  # whether the rates can follow those sizes, and not just their shares
    unit = 1.0  # the size that a state has as 1
    limits: Floats = np.zeros((0, 2))  # by unseen variable
    smooth = True
    bounded = True  # whether some values of the parameters may be invalid
    absorbing = True  # whether a strategy that is gone stays gone
    step: float | None = None  # of a model that moves in steps too long to count as continuous

    @abstractmethod
    def velocity(self, parameters: Floats) -> Velocity:
        """Raises a ScenarioError, now or when called, if the parameters are not valid."""

    @abstractmethod
    def payoffs(self, parameters: Floats) -> Floats | None:
        """The matrix, if the game is a fixed and symmetric one."""

    @abstractmethod
    def scenario(self, parameters: Floats, start: Floats, duration: float) -> PopulationScenario:
        """One that follows the fitted equation from the shares or sizes `start`."""

    @abstractmethod
    def findings(self, values: Values, intervals: Intervals) -> dict[str, object]:
        """The summary's entries, from the estimates by name."""

    def remarks(self, parameters: Floats, states: Floats, times: Floats) -> list[str]:
        """For the report, on the fitted parameters and states."""
        return []

    def unseen_start(self, parameters: Floats) -> Floats:
        return np.zeros(0)

    @property
    def count(self) -> int:
        return len(self.population_of)

    @cached_property
    def together(self) -> Floats:
        """1 for two strategies of the same population."""
        return np.equal.outer(self.population_of, self.population_of).astype(float)

    @cached_property
    def alike(self) -> Floats:
        """1 for two entries of a state that are shares of the same whole."""
        of_shares = np.zeros_like(self.together) if self.growth else self.together
        return np.pad(of_shares, (0, len(self.limits)))

    @cached_property
    def kept(self) -> Integers:
        """The entries that determine a state: all but the last share of each population."""
        return np.flatnonzero(np.triu(self.alike, 1).any(axis=1) | ~self.alike.any(axis=1))

    @cached_property
    def spread(self) -> Floats:
        """From a change in the `kept` entries, by row, to the change in the whole state."""
        left_out = self.alike.copy()
        left_out[:, self.kept] = 0
        return (np.identity(len(left_out)) - left_out)[self.kept]

    def confined(self, states: Floats) -> Floats:
        """Within the limits, and with shares that add up to 1."""
        lowest, highest = np.vstack([[[0, np.inf]] * self.count, self.limits]).T
        states = states.clip(lowest, highest)
        return states / (states @ self.alike + ~self.alike.any(axis=1))

    def flow(
        self, parameters: Floats, states: Floats, times: Floats, spans: Floats, steps: int
    ) -> Floats:
        """Where each state is after its own span, by `steps` of the Runge-Kutta method.

        Unlike an adaptive solver's result, this is smooth in the parameters, and has a known cost.
        """
        velocity = self.velocity(parameters)
        if not self.step:
            return self._follow(velocity, states, times, spans, steps)
        unseen = np.arange(states.shape[1]) >= self.count
        due = np.round(spans / self.step)
        for k in range(int(due.max())):  # as in a run: agents revise, then the environment moves
            now = times + k * self.step
            lengths = np.where(k < due, self.step, 0.0)
            states = self.confined(states + lengths[:, None] * velocity(states, now) * ~unseen)
            if unseen.any():
                states = self._follow(
                    lambda *at: velocity(*at) * unseen, states, now, lengths, steps
                )
        return states

    def _follow(
        self, velocity: Velocity, states: Floats, times: Floats, spans: Floats, steps: int
    ) -> Floats:
        half = spans / steps / 2
        reach = np.repeat(half[:, None], states.shape[1], axis=1)  # quicker than broadcasting
        for _ in range(steps):
            first = velocity(states, times)
            second = velocity(states + reach * first, times + half)
            third = velocity(states + reach * second, times + half)
            times = times + 2 * half
            fourth = velocity(states + 2 * reach * third, times)
            states = states + reach / 3 * (first + 2 * (second + third) + fourth)
            if len(self.limits):
                states = self.confined(states)
        return states

    def paths(
        self, parameters: Floats, starts: Floats, number: Integers, times: Floats, steps: int
    ) -> Floats:
        """The state in each row of some series, from the `starts` in their first rows."""
        states = np.empty((len(times), starts.shape[1]))
        goes_on = np.diff(number, append=-1) == 0
        rows = np.flatnonzero(np.diff(number, prepend=-1))
        states[rows] = starts
        while len(rows := rows[goes_on[rows]]):
            spans = times[rows + 1] - times[rows]
            states[rows + 1] = self.flow(parameters, states[rows], times[rows], spans, steps)
            rows = rows + 1
        return states


def rounded(numbers: Floats) -> Floats:
    """To the digits that a saved scenario shows: far more than noisy data can tell."""
    return np.vectorize(lambda number: float(f"{number:.8g}"))(numbers)


def whole_agents(strategies: tuple[str, ...], weights: Floats, size: int) -> dict[str, int]:
    """Counts in proportion to the weights, which add up to `size`."""
    counts = np.diff(np.round(weights.cumsum() * size / weights.sum()), prepend=0)
    return dict(zip(strategies, map(int, counts), strict=True))
