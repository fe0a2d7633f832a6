"""The roots of a rational polynomial between 0 and 1, by Descartes' rule of signs."""

from collections.abc import Iterator
from itertools import pairwise

from flint import fmpq, fmpq_poly

from popsim.games.repeated import fraction, rational

_GOOD_BITS = 128
_SIMPLE_DENOMINATOR = 2**48  # no two such fractions agree to that many bits


def roots_within_unit(polynomial: fmpq_poly) -> list[tuple[fmpq, int]]:
    """The roots strictly between 0 and 1, in order, each with its multiplicity.

    A simple fraction is found exactly, and any other root to 128 bits.
    """
    return sorted(
        (root, multiplicity)
        for factor, multiplicity in polynomial.factor_squarefree()[1]
        for root in _simple_roots(factor)
    )


def _simple_roots(polynomial: fmpq_poly) -> Iterator[fmpq]:
    """Halve each interval until it holds no root or one."""
    half = fmpq(1, 2)
    intervals = [(fmpq(0), fmpq(1), polynomial)]  # each with the polynomial stretched over it
    while intervals:
        low, high, stretched = intervals.pop()
        terms = fmpq_poly(stretched.coeffs()[::-1])(fmpq_poly([1, 1])).numer().coeffs()
        signs = [term > 0 for term in terms if term]
        changes = sum(first != second for first, second in pairwise(signs))
        if changes == 1:
            yield _bisect(polynomial, low, high, starts_positive=signs[-1])
        elif changes:
            middle, left = (low + high) / 2, stretched(fmpq_poly([0, half]))
            if polynomial(middle) == 0:
                yield middle
            intervals += [(low, middle, left), (middle, high, left(fmpq_poly([1, 1])))]


def _bisect(polynomial: fmpq_poly, low: fmpq, high: fmpq, *, starts_positive: bool) -> fmpq:
    while (high - low) * 2**_GOOD_BITS > min(low, 1 - high):
        middle = (low + high) / 2
        low, high = (middle, high) if (polynomial(middle) > 0) == starts_positive else (low, middle)
    simplest = rational(fraction(low).limit_denominator(_SIMPLE_DENOMINATOR))
    return simplest if low <= simplest <= high and polynomial(simplest) == 0 else low
