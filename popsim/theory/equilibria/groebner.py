"""One polynomial for each unknown of a system, from its Gröbner basis.

This reaches further than resultants where the unknowns are many and the degrees low, as they are
in a game of several roles.
"""

from collections.abc import Sequence
from math import lcm

from flint import fmpq_mpoly, fmpq_poly, fmpz_mat, fmpz_mpoly, fmpz_mpoly_ctx, fmpz_mpoly_vec

from popsim.theory.equilibria.ratios import NotExactError

# Of the polynomials in a basis, the terms in each, and the bits in a coefficient. Within these,
# FLINT answers or gives up in a fraction of a second.
_LIMITS = 80, 400, 30_000
_MOST_UNKNOWNS = 8


def eliminants(equations: Sequence[fmpq_mpoly], unknowns: Sequence[int]) -> list[fmpq_poly]:
    """For each unknown, a polynomial that vanishes at every solution.

    Raises `NotExactError` if there are infinitely many complex solutions, or past the limits.
    """
    if len(unknowns) > _MOST_UNKNOWNS:
        raise NotExactError
    context = fmpz_mpoly_ctx.get(("x", len(unknowns) + 1), "degrevlex")
    *generators, marker = context.gens()
    whole = []
    for equation in equations:
        scale = lcm(*(int(coefficient.q) for coefficient in equation.coeffs()))
        terms = {
            (*(powers[k] for k in unknowns), 0): (coefficient * scale).p
            for powers, coefficient in equation.terms()
        }
        whole.append(context.from_dict(terms))
    basis, is_finished = fmpz_mpoly_vec(whole, context).buchberger_naive(limits=_LIMITS)
    # The solutions are finitely many just if a power of each unknown leads one of the polynomials.
    leading = [polynomial.monoms()[0] for polynomial in basis]
    is_finite = all(any(each[k] == sum(each) for each in leading) for k in range(len(unknowns)))
    if not (is_finished and is_finite):
        raise NotExactError
    if not all(map(any, leading)):  # a constant is among them, so there is no solution
        return [fmpq_poly([1])] * len(unknowns)
    return [_least_polynomial(generator, basis, marker) for generator in generators]


def _least_polynomial(unknown: fmpz_mpoly, basis: fmpz_mpoly_vec, marker: fmpz_mpoly) -> fmpq_poly:
    """The first linear relation among the remainders of the unknown's powers.

    FLINT gives a remainder only up to a factor. The `marker` is in no equation, so its coefficient
    shows that factor.
    """
    remainder, factor = unknown**0, 1
    remainders, factors = [remainder.to_dict()], [factor]
    while True:
        marked = (unknown * remainder + factor * marker).reduction_primitive_part(basis)
        factor = marked[marker.monoms()[0]]
        remainder = marked - factor * marker
        remainders.append(remainder.to_dict())
        factors.append(factor)
        monomials = set().union(*remainders)
        matrix = fmpz_mat(
            [[each.get(monomial, 0) for each in remainders] for monomial in monomials]
        )
        if matrix.rank() < len(remainders):
            relation, _ = matrix.nullspace()
            return fmpq_poly([relation[power, 0] * each for power, each in enumerate(factors)])
