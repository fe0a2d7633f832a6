"""What becomes of a few newcomers to a population that has died out, where no slopes tell it.

However few they are, their shares can be anything. Rates that read the shares therefore have no
single limit at extinction, and the dynamic has no eigenvalues in these directions.
"""

from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Floats
from popsim.theory.equilibria.space import StateSpace

DIE_OUT_IF_MIXED = "some newcomers multiply, but all mixes that were followed die out in the end"

_MIXES = 300  # of newcomers that are tried, besides each strategy alone
_FOLLOWED = 6  # of those mixes
_SMOOTH = 1e-5  # of the pace: a smaller error of the slopes may be due to the newcomers' number
_CLEAR = 1e-10  # of the pace: a smaller growth may be rounding
_NEAR = 1e-3  # of the typical numbers: an orbit that ends further out has not died out


class Newcomers(NamedTuple):
    sign: float  # of their growth, if that is the same whatever their shares; otherwise 0
    reason: str


def newcomers_without_slopes(space: StateSpace, point: Floats, few: float) -> Newcomers | None:
    """None if nobody is extinct at this rest point, or if slopes describe the newcomers."""
    entries = space.of_extinct_roles(point)
    if not (count := len(entries)):
        return None
    drawn = np.random.default_rng(0).dirichlet(np.full(count, 0.5), _MIXES)
    mixes = np.vstack([np.identity(count), drawn])
    near, far = (space.velocity(_joined(space, point, k * few * mixes)) for k in (1, 2))
    least = _SMOOTH * space.pace
    if not (np.abs(2 * near - far - space.velocity(point[None])) < least).all():
        return Newcomers(0.0, "with a few newcomers, a rate jumps or has no value")
    growths = _growths(space, point, mixes, few)
    settles = (np.abs(near[:, entries] / few - growths) < least).all()  # unlike log(living)
    if settles and (np.abs(growths - mixes @ growths[:count]) < least).all():
        return None
    totals = growths.sum(axis=1) / space.pace
    if (totals > _CLEAR).all():
        return Newcomers(1.0, "a few newcomers multiply at any shares, numerically")
    if (totals < -_CLEAR).all():
        return Newcomers(-1.0, "a few newcomers die out at any shares, numerically")
    if all(_dies_out(space, point, mix, few) for mix in drawn[:_FOLLOWED]):
        return Newcomers(0.0, DIE_OUT_IF_MIXED)
    return Newcomers(0.0, "how a few newcomers fare depends on their shares")


def _joined(space: StateSpace, point: Floats, newcomers: Floats) -> Floats:
    """The point with each row of newcomers."""
    steps = newcomers @ np.identity(len(point))[space.of_extinct_roles(point)]
    return space.normalized(point + steps)


def _growths(space: StateSpace, point: Floats, mixes: Floats, few: float) -> Floats:
    """By mix and strategy: the gain per newcomer, in the limit of ever fewer."""
    near, far = (space.velocity(_joined(space, point, k * few * mixes)) for k in (1, 2))
    return (2 * near - far / 2)[:, space.of_extinct_roles(point)] / few


def _dies_out(space: StateSpace, point: Floats, mix: Floats, few: float) -> bool:
    """Whether its orbit ends near the point, at shares with which the newcomers dwindle."""
    (start,) = space.states(_joined(space, point, few * mix[None]))
    end = space.points(space.dynamic.limit(start)[None])
    if not np.abs(end - point).max() < _NEAR:
        return False
    left = end[:, space.of_extinct_roles(point)]
    return not left.any() or bool(_growths(space, point, left / left.sum(), few).sum() < 0)
