"""Basins of attraction under the replicator equation, from uniformly drawn starts.

All starts advance together in NumPy, each with a step size of its own, and leave as they arrive.
"""

from collections.abc import Sequence
from itertools import pairwise, product
from math import sqrt
from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Booleans, Floats, Integers
from popsim.games.population_game import PopulationGame
from popsim.theory.equilibria.fitness import scaled_fitness
from popsim.theory.equilibria.rest_points import Region, State

_NEAR_POINT = 1e-3  # of the distance to the next rest point: there the flow is all but linear
_NEAR_CONTINUUM = 1e-5  # ten times the error of a step
_TOLERANCE = 1e-6  # on log shares
_MOST_STEPS = 2_000  # ends the starts that cycle, within a second or so
_LONGEST_STEP = 1e30  # steps grow without end where nothing moves, and would overflow
_STARTS_AT_ONCE = 5_000  # keeps the arrays in the processor's cache
_NORMAL_95 = 1.959964

# Dormand and Prince's 5(4) pair. The last stage is the next step's first.
_STAGES = [
    np.array(weights)
    for weights in (
        [1 / 5],
        [3 / 40, 9 / 40],
        [44 / 45, -56 / 15, 32 / 9],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
    )
]
_ERROR = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])


class Share(NamedTuple):
    """A share of the starts, with its 95% interval."""

    share: float
    low: float
    high: float

    @classmethod
    def of(cls, hits: int, trials: int) -> "Share":
        """Wilson's interval, which stays honest at 0 and 1."""
        pull = _NORMAL_95**2
        reach = _NORMAL_95 * sqrt(hits * (trials - hits) / trials + pull / 4)
        low = (hits + pull / 2 - reach) / (trials + pull) if hits else 0.0
        high = (hits + pull / 2 + reach) / (trials + pull) if hits < trials else 1.0
        return cls(share=hits / trials, low=low, high=high)


def sample_basins(
    game: PopulationGame, ends: Sequence[Region], landmarks: Sequence[State], starts: int, seed: int
) -> list[Share]:
    """The share of starts that reach each end, and last the share that reach none.

    An end is an attractor or an attracting continuum. `landmarks` are the other equilibria:
    arriving means coming far closer to an attractor than any of them is.
    """
    sizes = [len(names) for names in game.roles]
    flow, arrivals = _LogFlow(game), _Arrivals(ends, landmarks)
    generator = np.random.default_rng(seed)
    hits = np.zeros(len(ends) + 1, dtype=int)
    for done in range(0, starts, _STARTS_AT_ONCE):
        count = min(_STARTS_AT_ONCE, starts - done)
        drawn = np.vstack([generator.dirichlet(np.ones(size), count).T for size in sizes])
        hits += np.bincount(_follow(flow, arrivals, np.log(drawn)), minlength=len(hits))
    return [Share.of(int(count), starts) for count in hits]


class _LogFlow:
    """`specification.replicator` divided by the shares: `d(log x)/dt = f - phi`.

    In this form a strategy keeps its growth rate when its share is too small for a float.
    """

    def __init__(self, game: PopulationGame) -> None:
        self._fitness, _ = scaled_fitness(game)
        self._populations = [slice(first, end) for first, end in pairwise(game.offsets)]

    def __call__(self, logs: Floats) -> tuple[Floats, Floats]:
        """The shares, and the growth rate of each."""
        shares = np.empty_like(logs)
        for rows in self._populations:
            weights = np.exp(logs[rows] - logs[rows].max(axis=0))
            shares[rows] = weights / weights.sum(axis=0)
        growth = self._fitness(shares)
        for rows in self._populations:
            growth[rows] -= (shares[rows] * growth[rows]).sum(axis=0)
        return shares, growth


class _Arrivals:
    """Tells which end a state has reached."""

    def __init__(self, ends: Sequence[Region], landmarks: Sequence[State]) -> None:
        self.nowhere = len(ends)
        hulls = [np.array([sum(state, ()) for state in product(*end)], float) for end in ends]
        self._continua = {k: _Continuum(hull) for k, hull in enumerate(hulls) if len(hull) > 1}
        self._point_ends = np.array([k for k in range(len(ends)) if k not in self._continua], int)
        self._points = np.array([hull[0] for hull in hulls])[self._point_ends]
        others = np.array([sum(state, ()) for state in landmarks], float)
        gaps = (np.linalg.norm(others - point, axis=1) for point in self._points)
        self._radii = np.array([gap[gap > 0].min(initial=1) * _NEAR_POINT for gap in gaps])

    def __call__(self, shares: Floats, growth: Floats) -> Integers:
        reached = np.full(shares.shape[1], self.nowhere)
        for end, continuum in self._continua.items():
            reached[continuum.holds(shares, growth)] = end
        if len(self._points):
            lengths = (self._points**2).sum(axis=1, keepdims=True)
            nearest = (lengths - 2 * self._points @ shares).argmin(axis=0)
            near = np.linalg.norm(shares - self._points[nearest].T, axis=0) < self._radii[nearest]
            reached[near] = self._point_ends[nearest[near]]
        return reached


class _Continuum:
    """A piece of equilibria is the part of its affine hull where no absent strategy can grow."""

    def __init__(self, corners: Floats) -> None:
        self._middle = corners.mean(axis=0)[:, None]
        spans = corners.T - self._middle
        self._across = np.identity(len(spans)) - spans @ np.linalg.pinv(spans, rcond=1e-12)
        self._absent = self._middle[:, 0] == 0

    def holds(self, shares: Floats, growth: Floats) -> Booleans:
        near = np.linalg.norm(self._across @ (shares - self._middle), axis=0) < _NEAR_CONTINUUM
        noise = np.abs(growth[~self._absent]).max(axis=0)
        return near & (growth[self._absent] <= noise).all(axis=0)


def _follow(flow: _LogFlow, arrivals: _Arrivals, logs: Floats) -> Integers:
    """The end that each start reaches."""
    reached = np.full(logs.shape[1], arrivals.nowhere)
    moving, lengths = np.arange(len(reached)), np.ones(len(reached))
    growth = flow(logs)[1]
    for _ in range(_MOST_STEPS):
        slopes = np.empty((len(_ERROR), logs.size))
        slopes[0] = growth.ravel()
        for stage, weights in enumerate(_STAGES, 1):
            trial = logs + lengths * (weights @ slopes[:stage]).reshape(logs.shape)
            shares, trial_growth = flow(trial)
            slopes[stage] = trial_growth.ravel()
        allowed = _TOLERANCE * (1 + np.abs(logs))
        errors = lengths * (np.abs(_ERROR @ slopes).reshape(logs.shape) / allowed).max(axis=0)
        good = errors <= 1
        logs, growth = np.where(good, trial, logs), np.where(good, trial_growth, growth)
        lengths *= np.clip(0.9 * (errors + 1e-10) ** -0.2, 0.2, 5)
        np.minimum(lengths, _LONGEST_STEP, out=lengths)
        ends = arrivals(shares, trial_growth)
        arrived = good & (ends != arrivals.nowhere)
        if arrived.any():
            reached[moving[arrived]] = ends[arrived]
            moving, lengths = moving[~arrived], lengths[~arrived]
            logs, growth = logs.compress(~arrived, axis=1), growth.compress(~arrived, axis=1)
            if not len(moving):
                break
    return reached
