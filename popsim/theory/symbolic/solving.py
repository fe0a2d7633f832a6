"""Closed forms for the solutions of polynomial equations whose coefficients hold parameters.

SymPy's `solve` does not say when it has missed solutions, and takes every coefficient for nonzero.
This splits the equations into cases by their factors, and eliminates one unknown at a time (Wu's
method). It finds all solutions for almost all values of the parameters, and for the scenario's own.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import sympy
from flint import fmpq_mpoly
from sympy import Expr, Rational, Symbol

from popsim.theory.symbolic.algebra import Ring, put, square_root, tidy, times, undefined
from popsim.theory.symbolic.conditions import sign_of

Polynomials = list[fmpq_mpoly]


class Solution(NamedTuple):
    values: dict[Symbol, Expr]  # an unknown that is left out is free, and makes a continuum
    ties: tuple[Expr, ...] = ()  # of the parameters alone; these must be 0
    radicands: tuple[Expr, ...] = ()  # these must not be negative


class Solver:
    """After `solutions` has run, `obstacle` says why some may be missing, or is empty."""

    def __init__(
        self,
        equations: Sequence[Expr],
        nonzero: Sequence[Expr],
        ranges: Mapping[Symbol, tuple[Expr, Expr]],
        values: Mapping[Symbol, Expr],
    ) -> None:
        """`ranges` has the unknowns, and `values` the scenario's own values of the parameters."""
        self._ring = ring = Ring([*equations, *nonzero, *ranges])
        self._ranges, self._values = ranges, values
        self._moving = [k for k, atom in enumerate(ring.atoms) if atom.has(*ranges)]
        fractions = [ring.fraction(equation) for equation in equations]
        self._equations = [top for top, _ in fractions]
        divisors = [bottom for _, bottom in fractions]
        self._nonzero = _factors(*divisors, *(ring.fraction(each)[0] for each in nonzero))
        self.divisors = [ring.expression(each) for each in _factors(*divisors)]
        self.obstacle = ""

    def solutions(self) -> list[Solution]:
        return list(self._cases(self._equations, [], self._nonzero))

    def _cases(
        self, waiting: Polynomials, prime: Polynomials, nonzero: Polynomials
    ) -> Iterator[Solution]:
        """A product is 0 if its first factor is, or else its second, and so on."""
        if not waiting:
            for solution in self._eliminate(prime, nonzero):
                if not any(self._vanishes(each, solution) for each in nonzero):
                    yield solution
            return
        equation, *rest = sorted(waiting, key=len)
        factors = _factors(equation)
        if equation.is_zero() or any(factor in prime for factor in factors):
            yield from self._cases(rest, prime, nonzero)
            return
        for factor in factors:
            if factor not in nonzero and (self._moves(factor) or self._is_tie(factor)):
                yield from self._cases(rest, [*prime, factor], nonzero)
                nonzero = [*nonzero, factor]

    def _eliminate(self, equations: Polynomials, nonzero: Polynomials) -> Iterator[Solution]:
        """These equations have no factors."""
        if not any(map(self._moves, equations)):
            yield Solution({}, ties=tuple(map(self._ring.expression, equations)))
            return
        if not (pivots := self._pivots(equations)):
            self.obstacle = "its equations are not polynomial"
            return
        pivot, k = min(pivots, key=lambda pair: _difficulty(*pair))
        others = [each for each in equations if each != pivot]
        leading, lower = _leading(pivot, k)
        # Either the pivot's leading coefficient is 0, or one may divide by it.
        yield from self._cases([leading, lower], others, nonzero)
        nonzero = nonzero + _factors(leading)
        with_it = [each for each in others if each.degrees()[k]]
        without = [each for each in others if not each.degrees()[k]]
        remainders = [_remainder(each, pivot, k) for each in with_it]
        if with_it:
            yield from self._cases(remainders, [pivot, *without], nonzero)
            return
        for solution in self._cases([], without, nonzero):
            yield from self._roots(pivot, self._ring.atoms[k], solution)

    def _pivots(self, equations: Polynomials) -> list[tuple[fmpq_mpoly, int]]:
        """Each equation with each of its unknowns, but for those within a function such as exp."""
        atoms = self._ring.atoms
        pairs = [(each, k) for each in equations for k in self._moving if each.degrees()[k]]
        functions = [atoms[k] for _, k in pairs if not atoms[k].is_Symbol]
        return [pair for pair in pairs if not any(each.has(atoms[pair[1]]) for each in functions)]

    def _roots(self, pivot: fmpq_mpoly, unknown: Symbol, solution: Solution) -> Iterator[Solution]:
        """Extend the solution by each real root, if the pivot is `(unknown - center)**n = r`."""
        k = self._ring.atoms.index(unknown)
        *lower, leading = (self._at(each, solution) for each in _coefficients(pivot, k))
        degree = len(lower)
        center = tidy(-lower[-1] / (degree * leading))

        def lacking(power: int) -> Expr:
            """What the pivot lacks of this term of `(unknown - center)**n`."""
            term = math.comb(degree, power) * (-center) ** (degree - power)
            return tidy(term - lower[power] / leading)

        if any(lacking(power) != 0 for power in range(degree - 2, 0, -1)):
            if not self._has_no_root(self._at(pivot, solution), unknown):
                self.obstacle = f"it leads to a polynomial of degree {degree}"
            return
        if degree == 1 or (radicand := lacking(0)) == 0:
            yield solution._replace(values=solution.values | {unknown: center})
            return
        for side in (1, -1):
            under = tidy(side**degree * radicand)
            if under.free_symbols or sign_of(under) == 1:
                root = square_root(under) if degree == 2 else under ** Rational(1, degree)
                values = solution.values | {unknown: center + side * root}
                yield Solution(values, solution.ties, (*solution.radicands, under))

    def _has_no_root(self, polynomial: Expr, unknown: Symbol) -> bool:
        """Whether it is known to have none within the unknown's range."""
        ends = self._ranges[unknown]
        if polynomial.free_symbols != {unknown} or any(end.free_symbols for end in ends):
            return False
        as_poly = polynomial.as_poly(unknown)
        return as_poly.domain in (sympy.ZZ, sympy.QQ) and not as_poly.count_roots(*ends)

    def _at(self, polynomial: fmpq_mpoly, solution: Solution) -> Expr:
        return put(self._ring.expression(polynomial), solution.values)

    def _vanishes(self, polynomial: fmpq_mpoly, solution: Solution) -> bool:
        if not self._moves(polynomial):
            return False
        value = tidy(self._at(polynomial, solution))
        return value == 0 or undefined(value)

    def _moves(self, polynomial: fmpq_mpoly) -> bool:
        return any(polynomial.degrees()[k] for k in self._moving)

    def _is_tie(self, polynomial: fmpq_mpoly) -> bool:
        """Whether a polynomial of the parameters happens to be 0 in the scenario."""
        return sign_of(put(self._ring.expression(polynomial), self._values)) == 0


def _factors(*polynomials: fmpq_mpoly) -> Polynomials:
    return [factor for each in polynomials for factor, _ in each.factor()[1]]


def _coefficients(polynomial: fmpq_mpoly, k: int) -> Polynomials:
    """Of the powers of atom `k`, from the lowest."""
    unknown, coefficients = polynomial.context().gen(k), []
    while not polynomial.is_zero():
        polynomial, constant = divmod(polynomial, unknown)
        coefficients.append(constant)
    return coefficients


def _leading(polynomial: fmpq_mpoly, k: int) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    """The coefficient of the highest power of atom `k`, and all the lower terms."""
    return divmod(polynomial, polynomial.context().gen(k) ** polynomial.degrees()[k])


def _difficulty(polynomial: fmpq_mpoly, k: int) -> tuple[int, int, int]:
    return polynomial.degrees()[k], len(_leading(polynomial, k)[0]), len(polynomial)


def _remainder(polynomial: fmpq_mpoly, pivot: fmpq_mpoly, k: int) -> fmpq_mpoly:
    """What is left of it where the pivot is 0, with a lower degree in atom `k` than the pivot."""
    unknown, leading = pivot.context().gen(k), _leading(pivot, k)[0]
    while (excess := polynomial.degrees()[k] - pivot.degrees()[k]) >= 0:
        highest = _leading(polynomial, k)[0] * unknown**excess
        polynomial = times(polynomial, leading) - times(highest, pivot)
    return polynomial
