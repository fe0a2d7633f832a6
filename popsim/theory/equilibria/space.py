"""The states of a mean dynamic as points of simplices, where the search for rest points works."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import product

import numpy as np

from popsim.core.compiled import Booleans, Floats, Integers
from popsim.theory.dynamic import MeanDynamic
from popsim.theory.equilibria.rest_points import State, faces_from_largest

_FARTHEST = 1e15  # in a variable's typical sizes. Beyond it, a rest point is one at infinity
_ZERO = 1e-9  # of those sizes: what is left of 0 inside an endless range
_SLACK = 1e-8  # of the pace or of the sites: so far past a limit is still at it
AT_REST = 1e-14  # a share's growth that may be all rounding, in units of the `pace`
NUDGE = 1e-6  # of a logarithm, for central differences: near the cube root of a float's precision


class StateSpace:
    """A point holds the shares among the agents who are not committed, and `(u, 1 - u)` for each
    variable. As `u` goes from 0 to 1, the variable covers its range, even an endless one. If agents
    are born or die there are no shares, and each number is like a variable from 0 to infinity.

    A point moves within its face by the logarithms of its entries. No size is then special: a share
    of 1e-9 is found as well as one of 0.5, and so is a variable in any units.
    """

    def __init__(self, dynamic: MeanDynamic) -> None:
        self.dynamic = dynamic
        process, sides = dynamic.process, dynamic.process.population_of
        self.numbers = dynamic.count if process.changes_numbers else 0  # how many there are
        self._count = dynamic.count - self.numbers  # of shares
        self._simplices = [] if self.numbers else list(map(len, process.game.roles))
        self._committed = dynamic.committed[: self._count]
        self._free = 1 - np.bincount(sides, dynamic.committed)[sides][: self._count]
        self._limits = np.vstack([np.tile([0, np.inf], (self.numbers, 1)), dynamic.limits])
        self.sizes = [*self._simplices, *[2] * len(self._limits)]
        self.dimension = sum(self.sizes) - len(self.sizes)
        self.groups = np.split(np.arange(sum(self.sizes)), np.cumsum(self.sizes)[:-1])
        # A typical state, in which the strategies of each population are equally common.
        self._typical = np.append(1 / np.bincount(sides)[sides], dynamic.starts)
        if self.numbers:
            self._typical[: self.numbers] *= process.size_of.clip(1)
        scales = dynamic.scales
        if not dynamic.starts.all():  # a start of 0 tells no size, but the rate there does
            moved = np.abs(dynamic.velocity(self._typical)[dynamic.count :]) / self.pace
            scales = np.where((dynamic.starts == 0) & (moved > 0), moved, scales)
        self.scales = np.append(self._typical[: self.numbers], scales)

    @cached_property
    def pace(self) -> float:
        """A typical rate of events per agent."""
        return self.dynamic.pace(self._typical) if self.numbers else self.dynamic.revision.alpha

    def of_extinct_roles(self, point: Floats) -> Integers:
        """The entries that stand for the numbers of those populations that have died out."""
        sides = self.dynamic.process.population_of[: self.numbers]
        living = np.bincount(sides, point[: 2 * self.numbers : 2])
        return 2 * np.flatnonzero(living[sides] == 0)

    def typical_entries(self) -> Floats:
        """By entry, a size that is typical near 0: less than 1 if a range dwarfs its variable."""
        limits = self._limits
        sizes = np.maximum(self.scales[:, None], np.abs(np.nan_to_num(limits, posinf=0, neginf=0)))
        widths = np.diff(limits)
        parts = np.where(np.isfinite(widths), sizes / widths, 1.0).clip(max=1.0)
        return np.append(np.ones(self._count), parts)

    def normalized(self, points: Floats) -> Floats:
        totals = np.add.reduceat(points, np.cumsum(self.sizes) - self.sizes, axis=-1)
        return points / np.repeat(totals, self.sizes, axis=-1)

    def _variables(self, points: Floats) -> tuple[Floats, Floats]:
        """Their values, and how fast these grow with `u`. NaN too far out."""
        up, down = points[:, self._count :: 2], points[:, self._count + 1 :: 2]
        low, high = self._limits.T
        above = np.where(np.isinf(high), self.scales, 0.0)
        below = np.where(np.isinf(low), self.scales, 0.0)
        far = (above > 0) & (down * _FARTHEST < 1) | (below > 0) & (up * _FARTHEST < 1)
        first = np.where(below > 0, np.where(above > 0, 0.0, high), low)
        last = np.where(above > 0, first, high)
        least_up, least_down = up.clip(1 / _FARTHEST), down.clip(1 / _FARTHEST)
        values = first * down + last * up + above * up / least_down - below * down / least_up
        slopes = last - first + above / least_down**2 + below / least_up**2
        return np.where(far, np.nan, values), slopes

    def states(self, points: Floats) -> Floats:
        shares = self._committed + self._free * points[:, : self._count]
        return np.hstack([shares, self._variables(points)[0]])

    def points(self, states: Floats) -> Floats:
        """The reverse of `states`."""
        shares = (states[:, : self._count] - self._committed).clip(0)
        columns = [np.where(self._free > 0, shares, 1.0)]
        variables = zip(states.T[self._count :], self._limits, self.scales, strict=True)
        for value, (low, high), scale in variables:
            up = value - low if low > -np.inf else np.full(len(value), scale)
            down = high - value if high < np.inf else np.full(len(value), scale)
            if (low, high) == (-np.inf, np.inf):
                up = scale * np.exp(np.arcsinh(value / (2 * scale)))
            columns += [up, down]
        return self.normalized(np.column_stack(columns))

    def parts(self, point: Floats) -> State:
        """A mix or the numbers for each population, and last the values of any variables."""
        state = self.states(point[None])[0]
        values = state[self._count :]
        values[np.isinf(self._limits).all(axis=1) & (abs(values) < _ZERO * self.scales)] = 0
        parts = np.split(state, self.dynamic.process.game.offsets[1:])
        return tuple(tuple(part.tolist()) for part in parts if len(part))

    def faces(self) -> Iterator[Booleans]:
        """By entry, whether it is above 0. No face lies at the end of an endless range."""
        choices = [list(faces_from_largest(size)) for size in self._simplices]
        for ends in self._limits:
            choices.append([[0, 1], *([1 - k] for k in (0, 1) if math.isfinite(ends[k]))])
        for chosen in product(*choices):
            face = np.zeros(sum(self.sizes), bool)
            for group, present in zip(self.groups, chosen, strict=True):
                face[group[present]] = True
            yield face

    def velocity(self, points: Floats) -> Floats:
        states, slopes = self.states(points), self._variables(points)[1]
        near, found = np.isfinite(states).all(axis=1), np.full(states.shape, np.nan)
        if near.any():
            found[near] = self.dynamic.velocity(states[near])
        found /= np.hstack([np.tile(self._free, (len(points), 1)), slopes]).clip(1e-300)
        return np.hstack([found[:, : self._count], in_pairs(found[:, self._count :], total=0.0)])

    def moved(self, points: Floats, steps: Floats) -> Floats:
        """By these steps in the logarithms."""
        return self.normalized(points * np.exp(steps))

    def free_entries(self, points: Floats) -> Booleans:
        """Those that are neither 0 nor the largest of their simplex, which the rest determine."""
        return (points > 0) & (self._largest(points) != np.arange(points.shape[1]))

    def _largest(self, points: Floats) -> Integers:
        largest = np.empty(points.shape, int)
        for group in self.groups:
            largest[:, group] = group[points[:, group].argmax(axis=1), None]
        return largest

    def gains(self, points: Floats, steps: Floats) -> Floats:
        """How fast the logarithm of each free entry gains on the largest, after these steps."""
        moved = self.moved(points, steps)
        with np.errstate(all="ignore"):
            growth = self.velocity(moved) / moved
            gains = growth - np.take_along_axis(growth, self._largest(points), axis=1)
        return np.where(self.free_entries(points), gains, 0.0)

    def jacobians(self, points: Floats) -> Floats:
        """Of the `gains`, by point, entry and direction."""
        rows, entries = np.nonzero(self.free_entries(points))
        steps = NUDGE * np.identity(points.shape[1])[entries]
        ahead, behind = (self.gains(points[rows], each) for each in (steps, -steps))
        found = np.zeros((len(points), points.shape[1], points.shape[1]))
        with np.errstate(invalid="ignore"):
            found[rows, :, entries] = (ahead - behind) / (2 * NUDGE)
        return found

    def around(self, point: Floats, radius: float, count: int) -> Floats:
        """Points at up to this distance, in many directions that stay in the state space."""
        inside = np.random.default_rng(0).exponential(size=(count, len(point))) ** 2
        offsets = self.normalized(inside) - point
        lengths = np.abs(offsets).max(axis=1, keepdims=True)
        return point + offsets * np.minimum(radius / lengths, 1)


def are_possible(dynamic: MeanDynamic, states: Floats) -> Booleans:
    """By row, whether a run can be there.

    No share falls below that of the committed, no agent has a negative rate, and a network holds
    no more agents than it has sites.
    """
    process, agents = dynamic.process, states[:, : dynamic.count]
    if not (process.rates and process.changes_numbers):
        return np.asarray((agents >= dynamic.committed - 1e-12).all(axis=1))
    lowest = dynamic.births_and_deaths(states).min(axis=1)
    start = np.append(process.size_of, dynamic.starts)
    allowed = (lowest >= -_SLACK * dynamic.pace(start)) | (agents == 0)
    most = process.rates.most_living if process.degrees else math.inf
    fits = agents.sum(axis=1) <= most * (1 + _SLACK)
    return np.asarray(allowed.all(axis=1) & fits)


def in_pairs(columns: Floats, total: float = 1.0) -> Floats:
    """Each column, followed by what it lacks to `total`."""
    return np.stack([columns, total - columns], axis=-1).reshape(len(columns), 2 * columns.shape[1])
