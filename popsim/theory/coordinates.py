"""From states to what a solver carries, and back.

On raw shares a solver drifts off the simplex, and sticks near its boundary. So where only present
strategies can spread, it carries the logarithms of the shares or numbers.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from popsim.core.compiled import Floats
from popsim.theory.equations import Equations
from popsim.theory.numbers import ABSENT

# A number or variable that decays in proportion to itself can come back from this far.
_DEEPEST_DECAY = 1e-60


class Coordinates:
    def __init__(self, equations: Equations) -> None:
        self._equations, self._size = equations, equations.size
        self._count = len(equations.process.strategies)
        self._of_numbers = equations.process.changes_numbers

    def rows(self, states: ArrayLike, times: ArrayLike) -> Floats:
        """As the equations take them: with the time, if they read it."""
        rows = np.ascontiguousarray(states, dtype=float).reshape(-1, self._size)
        if self._equations.width == self._size:
            return rows
        return np.column_stack([rows, np.broadcast_to(times, np.shape(states)[:-1]).ravel()])

    def for_solver(self, start: Floats, began: float, in_logs: bool) -> Floats:
        """One state, or a row for each of several."""
        states = self.rows(start, began).copy()
        if in_logs:
            agents = states[:, : self._count]
            agents[:] = np.log(agents, out=np.full(agents.shape, ABSENT), where=~(agents <= 0))
        return states if np.ndim(start) == 2 else states[0]

    def from_solver(self, states: Floats, in_logs: bool) -> Floats:
        entries = np.moveaxis(states, -1, 0).copy()  # NumPy is slow along a short last axis
        for own in self._equations.process.game.numbers:
            weights = entries[own.start : own.stop]
            if in_logs:
                if not self._of_numbers:
                    weights -= weights.max(axis=0)
                with np.errstate(over="ignore"):  # on an orbit of numbers that runs away
                    np.exp(weights, out=weights)
            else:
                weights.clip(0, out=weights)
            if not self._of_numbers:
                weights /= weights.sum(axis=0)
        return self.in_range(np.moveaxis(entries, 0, -1))

    def in_range(self, states: Floats) -> Floats:
        """Without the time, and without what rounding took past the end of a range."""
        limits, most = self._equations.limits, math.inf if self._of_numbers else 1.0
        lowest = np.append(self._equations.revisers.committed, limits[:, 0])
        highest = np.append(np.full(self._count, most), limits[:, 1])
        return states[..., : self._size].clip(lowest, highest)

    def units(self) -> Floats:
        """For each entry of the solver's state, a size below which errors count as absolute."""
        units = np.ones(self._equations.width)
        units[self._count : self._size] = self._equations.scales
        return units

    def deep_units(self, in_logs: bool) -> Floats:
        """`units` for a path on which whatever decays can come back."""
        units = self.units()
        if self._of_numbers and not in_logs:
            units[: self._count] *= _DEEPEST_DECAY
        for k in range(len(self._equations.scales)):
            if self._equations.formulas.rate_vanishes_at_zero(k):
                units[self._count + k] *= _DEEPEST_DECAY
        return units
