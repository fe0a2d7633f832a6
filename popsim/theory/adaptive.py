"""Adaptive dynamics of one trait, from the payoff `P(y, x)` of a rare `y` among residents `x`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from popsim.core.compiled import Floats
from popsim.core.formulas.derivatives import Jet, jet_of, net_sum
from popsim.core.formulas.scope import Formula, Read

FARTHEST = 1e6  # the search ends here if the trait's range does not
_POINTS = 2_000  # evenly over the range, and as many by ratio toward 0 from each side
_NEAREST_TO_ZERO = 1e-12  # of the range's width
# A sign counts if it holds this far around a point, relative to the trait's size. Rounding moves
# even a triple root by less.
_RESOLUTION = 1e-4
_MOST_POINTS = 100  # each takes some milliseconds, and a report has no room for more
_KINDS = {  # by whether a point attracts, and whether it is uninvadable
    (True, True): "stable",
    (True, False): "branching",
    (False, True): "garden-of-eden",
    (False, False): "repeller",
}


class NoAdaptiveDynamicsError(Exception):
    """The message says why, as a clause."""


class SingularPoint(NamedTuple):
    trait: float
    kind: str  # "degenerate" if a second derivative is 0 or missing
    attracts: bool | None  # None if it does from one side only
    uninvadable: bool | None  # None if the second derivative does not tell


class Stretch(NamedTuple):
    low: float
    high: float
    direction: int  # the sign of the selection gradient


@dataclass(frozen=True)
class TraitGame:
    """A large mixed population, with the `payoff` of a single strategy."""

    payoff: Formula
    limits: tuple[float, float]
    fixed: dict[str, float]  # by kind: the value of each name besides the trait

    def jet(self, mutant: ArrayLike, resident: ArrayLike) -> Jet:
        y, x = np.broadcast_arrays(np.asarray(mutant, float), np.asarray(resident, float))
        traits = {"own.attribute": Jet(y, dy=1.0), "other.attribute": Jet(x, dx=1.0)}

        def value_of(name: Read) -> Jet:
            return traits.get(name.kind) or Jet(np.float64(self.fixed[name.kind]))

        return Jet(*np.broadcast_arrays(*jet_of(self.payoff.tree, value_of), x)[:-1])

    def invasion_fitness(self, mutant: ArrayLike, resident: ArrayLike) -> Floats:
        with np.errstate(invalid="ignore"):
            rare, common = self.jet(mutant, resident), self.jet(resident, resident)
            return np.asarray(net_sum(rare.value, -common.value))

    def gradient(self, trait: ArrayLike) -> Floats:
        """`D(x)`. NaN where the payoff has no value or no slope."""
        jet = self.jet(trait, trait)
        return np.where(np.isfinite(jet.value), jet.dy, np.nan)

    def _gradients_slope(self, trait: ArrayLike) -> Floats:
        jet = self.jet(trait, trait)
        with np.errstate(invalid="ignore"):
            return np.asarray(net_sum(jet.dyy, jet.dxy))

    @cached_property
    def searched(self) -> tuple[float, float]:
        low, high = self.limits
        return (
            low if low > -np.inf else min(high, 0) - FARTHEST,
            high if high < np.inf else max(low, 0) + FARTHEST,
        )

    @cached_property
    def _signs(self) -> tuple[Floats, Floats]:
        """Traits that include all roots of the gradient, and its sign at each."""
        low, high = self.searched
        small = (high - low) * np.geomspace(_NEAREST_TO_ZERO, 1, _POINTS)
        grid = np.unique([*np.linspace(low, high, _POINTS + 1), *small, *-small, 0.0])
        grid = grid[(low <= grid) & (grid <= high)]
        if np.isnan(self.gradient(grid)).mean() > 0.99:  # all but isolated points
            raise NoAdaptiveDynamicsError(
                "the payoff has a kink, a jump or no value where two agents have the same trait"
            )
        # With its extremes among the traits, the gradient cannot reach 0 unseen between two.
        grid = np.union1d(grid, _roots(self._gradients_slope, grid))
        roots = _roots(self.gradient, grid)
        grid = np.union1d(grid, roots)
        return grid, np.where(np.isin(grid, roots), 0.0, np.sign(self.gradient(grid)))

    @cached_property
    def _runs(self) -> list[Stretch]:
        traits, signs = self._signs
        known = ~np.isnan(signs)
        runs = groupby(zip(traits[known].tolist(), signs[known], strict=True), lambda at: at[1])
        listed = [(int(sign), [trait for trait, _ in run]) for sign, run in runs]
        return [Stretch(run[0], run[-1], sign) for sign, run in listed]

    def _is_point(self, run: Stretch) -> bool:
        return not run.direction and run.high - run.low <= self._reach(run.high)

    def _reach(self, trait: float) -> float:
        width = self.searched[1] - self.searched[0]
        return _RESOLUTION * min(max(abs(trait), _RESOLUTION * min(width, 1.0)), width)

    def stretches(self) -> list[Stretch]:
        """Where selection raises the trait, lowers it, or has no gradient at all."""
        runs, found = self._runs, []
        for k, run in enumerate(runs):
            before, after = runs[max(k - 1, 0)], runs[min(k + 1, len(runs) - 1)]
            low = before.high if run.direction and not before.direction else run.low
            high = after.low if run.direction and not after.direction else run.high
            if not self._is_point(run):
                found.append(Stretch(low, high, run.direction))
        return found

    def singular_points(self) -> list[SingularPoint]:
        runs = self._runs
        return [
            self._classified(
                (run.low + run.high) / 2,
                {side * runs[k + side].direction for side in (-1, 1) if 0 <= k + side < len(runs)},
            )
            for k, run in enumerate(runs)
            if self._is_point(run)
        ]

    def _classified(self, trait: float, away: set[int]) -> SingularPoint:
        """`away` holds 1 if selection leads away from it on some side, and -1 if toward it."""
        around = np.clip(trait + self._reach(trait) * np.array([-1, 0, 1]), *self.searched)
        slopes, gradients = self._gradients_slope(around), self.gradient(around)
        # Beside a kink the gradient does not fall to 0.
        smooth = bool(abs(gradients[1]) <= 1e-3 * np.abs(gradients).max())
        slope, bend = _clear_sign(slopes), _clear_sign(self.jet(around, around).dyy) * smooth
        kind = _KINDS[slope < 0, bend < 0] if slope and bend else "degenerate"
        attracts = -1 in away if len(away) == 1 else None
        return SingularPoint(float(f"{trait:.13g}"), kind, attracts, bend < 0 if bend else None)


def _clear_sign(values: ArrayLike) -> int:
    """That of values near one point, or 0 if they may vanish there."""
    near = np.ravel(values)
    return int(np.sign(near[0])) if np.abs(near).min() > np.ptp(near) else 0


def _roots(function: Callable[[ArrayLike], Floats], grid: Floats) -> list[float]:
    """Where the function changes its sign between two points of the grid, but for its poles."""
    from scipy.optimize import brentq

    values = function(grid)
    grid, values = grid[np.isfinite(values)], values[np.isfinite(values)]
    changes = np.flatnonzero(np.sign(values[:-1]) * np.sign(values[1:]) < 0)
    if len(changes) > _MOST_POINTS:
        raise NoAdaptiveDynamicsError(
            f"selection turns more than {_MOST_POINTS} times within the trait's range"
        )
    roots = []
    for k in changes:
        low, high = grid[k : k + 2]
        limits = {"xtol": 1e-15 * (high - low), "disp": False}
        root = brentq(lambda trait: np.nan_to_num(function(trait)), low, high, **limits)
        beside = function(root + (high - low) * np.array([-1e-6, 1e-6]))
        if np.abs(beside).max() <= 10 * np.abs(values[k : k + 2]).max():
            roots.append(root)
    return roots
