"""A face of the state space, and what the signs of coefficients prove about a polynomial on it."""

from collections.abc import Sequence
from itertools import combinations
from math import prod
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly

from popsim.theory.equilibria.ratios import Point, value_at

Range = tuple[fmpq | None, fmpq | None]  # None for no end

_HIGHEST_DEGREE = 36
_MOST_PIECES = 100  # into which a face is cut, to show that it holds no solution


class Face(NamedTuple):
    """The open set in which solutions are sought."""

    ranges: dict[int, Range]  # by unknown that is not fixed
    simplices: list[list[int]]  # those of them that are shares, by population
    conditions: list[fmpq_mpoly]  # none of these may be negative
    divisors: list[fmpq_mpoly]  # and none of these may be 0

    def holds(self, point: Point) -> bool:
        for unknown, (low, high) in self.ranges.items():
            value = point[unknown]
            if (low is not None and value <= low) or (high is not None and value >= high):
                return False
        has_value = all(value_at(divisor, point) for divisor in self.divisors)
        return has_value and all(value_at(each, point) >= 0 for each in self.conditions)


def sign_inside(polynomial: fmpq_mpoly, face: Face) -> int:
    """1 or -1 if its Bernstein coefficients on the face show that it has this sign, or else 0."""
    context, degrees = polynomial.context(), polynomial.degrees()
    if polynomial.total_degree() > _HIGHEST_DEGREE:
        return 0
    unknowns, positive = context.gens(), list(context.gens())
    totals = [(shares, sum(unknowns[k] for k in shares)) for shares in face.simplices]
    for k in face.ranges.keys() - {k for shares in face.simplices for k in shares}:
        low, high = face.ranges[k]
        if low is not None and high is not None:
            positive[k] = low + (high - low) * unknowns[k]
            totals.append(([k], 1 + unknowns[k]))
        elif low is not None or high is not None:
            positive[k] = high - unknowns[k] if low is None else low + unknowns[k]
        elif degrees[k] > 0:
            return 0
    polynomial = polynomial.compose(*positive)
    for group, total in totals:
        by_degree: dict[int, dict[tuple[int, ...], fmpq]] = {}
        for powers, coefficient in polynomial.terms():
            by_degree.setdefault(sum(powers[k] for k in group), {})[powers] = coefficient
        parts = (
            context.from_dict(terms) * total ** (max(by_degree) - degree)
            for degree, terms in by_degree.items()
        )
        polynomial = sum(parts, context.constant(0))
    signs = {1 if coefficient > 0 else -1 for coefficient in polynomial.coeffs()}
    return signs.pop() if len(signs) == 1 else 0


def plainest_with_sign(polynomial: fmpq_mpoly, face: Face) -> fmpq_mpoly:
    """One that is negative at the same states of the face, without the factors of a fixed sign."""
    constant, factors = polynomial.factor()
    one = polynomial.context().constant(1)
    signed = [(one * (sign_inside(factor, face) or factor), power) for factor, power in factors]
    odd = prod((factor for factor, power in signed if power % 2), start=constant * one)
    if odd.is_constant() and constant > 0:
        return odd
    # A square cannot change the sign, but it can make a negative value 0.
    return prod((factor**2 for factor, power in signed if power % 2 == 0), start=odd)


def has_no_solution(
    equations: Sequence[fmpq_mpoly], conditions: Sequence[fmpq_mpoly], face: Face
) -> bool:
    """Whether the face can be cut into pieces, on each of which an equation or a condition fails.

    A cut compares two shares. Each piece is stretched over the whole face, to use `sign_inside`.
    """
    polynomials = [*equations, *conditions]
    read = {k for each in polynomials for k, degree in enumerate(each.degrees()) if degree > 0}
    cuts = [pair for shares in face.simplices for pair in combinations(shares, 2) if read & {*pair}]
    pieces = [(polynomials, 0)]
    for _ in range(_MOST_PIECES):
        if not pieces:
            return True
        piece, depth = pieces.pop()
        if any(sign_inside(each, face) for each in piece[: len(equations)]):
            continue
        if any(sign_inside(each, face) < 0 for each in piece[len(equations) :]):
            continue
        if not cuts:
            return False
        i, j = cuts[depth % len(cuts)]
        values = list(piece[0].context().gens())
        x, y = values[i] / 2, values[j] / 2
        # The first share is the greater, the lesser, or the two are equal.
        for stretched in ((2 * x + y, y), (x, x + 2 * y), (x + y, x + y)):
            values[i], values[j] = stretched
            pieces.append(([each.compose(*values) for each in piece], depth + 1))
    return False
