"""Games and mixes as whole numbers, which are exact and far quicker than fractions."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm

import numpy as np
from numpy.typing import NDArray

Mix = tuple[Fraction, ...]
Whole = NDArray[np.object_]  # of Python integers, so that nothing overflows
ExactPayoffs = Sequence[Sequence[Fraction]] | Whole


def whole(numbers: Sequence[Fraction] | ExactPayoffs) -> Whole:
    """The least positive multiple of a vector or matrix of fractions that is whole."""
    array = np.array(numbers, dtype=object)
    scale = lcm(*{number.denominator for number in array.flat})
    scaled = [number.numerator * (scale // number.denominator) for number in array.flat]
    return np.array(scaled, dtype=object).reshape(array.shape) // (gcd(*scaled) or 1)


def positive_payoffs(payoffs: ExactPayoffs) -> Whole:
    """Whole payoffs from 1 up that give the same best replies, and the same orbits.

    Neither changes when a constant is added to a column or when all payoffs are rescaled.
    """
    matrix = whole(payoffs)
    return whole(matrix - matrix.min(axis=0)) + 1


def as_mix(weights: Iterable[int | Fraction]) -> Mix:
    weights = list(weights)
    total = sum(weights)
    return tuple(Fraction(weight, total) for weight in weights)


def spread(weights: Iterable[int | Fraction], places: Iterable[int], count: int) -> Mix:
    """The mix of `count` strategies that has these weights at these places."""
    shares = dict(zip(places, as_mix(weights), strict=True))
    absent = Fraction(0)
    return tuple(shares.get(place, absent) for place in range(count))


def pure(strategy: int, count: int) -> Mix:
    return spread([1], [strategy], count)


def support(mix: Mix) -> list[int]:
    return [strategy for strategy, share in enumerate(mix) if share]


def centroid(mixes: Sequence[Mix]) -> Mix:
    return as_mix(map(sum, zip(*mixes, strict=True)))


def listing_order(mix: Mix) -> tuple[int, list[int], Mix]:
    """Pure strategies come first, in the game's order."""
    used = support(mix)
    return len(used), used, mix
