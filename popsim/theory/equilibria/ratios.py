"""Formulas as ratios of polynomials with rational coefficients, wherever they are such."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from popsim.core.formulas.exact import evaluate
from popsim.core.formulas.scope import Read, names_of
from popsim.core.formulas.syntax import Tree
from popsim.games.repeated import rational

Point = list[fmpq]  # exact, or within 2**-128 of an irrational one

_NEGLIGIBLE = fmpq(1, 2**80)  # of a polynomial's terms: far above what such an error can cause
_HIGHEST_POWER = 64
_MOST_TERMS = 5_000
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class NotExactError(Exception):
    """A formula is no ratio of polynomials, or its equations are too large to solve exactly."""


@dataclass(frozen=True)
class Ratio:
    numerator: fmpq_mpoly
    denominator: fmpq_mpoly

    @classmethod
    def of(cls, numerator: fmpq_mpoly, denominator: fmpq_mpoly | None = None) -> "Ratio":
        """In lowest terms."""
        if denominator is None:
            return cls(numerator, numerator.context().constant(1))
        if denominator.is_zero() or max(len(numerator), len(denominator)) > _MOST_TERMS:
            raise NotExactError
        common = denominator if denominator.is_constant() else numerator.gcd(denominator)
        return cls(numerator / common, denominator / common)

    def __add__(self, other: "Ratio") -> "Ratio":
        total = self.numerator * other.denominator + other.numerator * self.denominator
        return Ratio.of(total, self.denominator * other.denominator)

    def __neg__(self) -> "Ratio":
        return Ratio(-self.numerator, self.denominator)

    def __sub__(self, other: "Ratio") -> "Ratio":
        return self + -other

    def __mul__(self, other: "Ratio") -> "Ratio":
        return Ratio.of(self.numerator * other.numerator, self.denominator * other.denominator)

    def __truediv__(self, other: "Ratio") -> "Ratio":
        return self * Ratio(other.denominator, other.numerator)

    def derivative(self, unknown: int) -> "Ratio":
        top, bottom = self.numerator, self.denominator
        slope = top.derivative(unknown) * bottom - top * bottom.derivative(unknown)
        return Ratio(slope, bottom * bottom)

    def composed(self, values: Sequence[fmpq_mpoly]) -> "Ratio":
        return Ratio(self.numerator.compose(*values), self.denominator.compose(*values))

    @property
    def with_its_sign(self) -> fmpq_mpoly:
        """A polynomial that has the same sign."""
        return self.numerator * self.denominator


def value_at(polynomial: fmpq_mpoly, point: Point) -> fmpq:
    """It is 0 if only the error of an irrational point keeps it from that."""
    value = polynomial(*point)
    if not value or is_rational(point):
        return value
    sizes = {powers: abs(coefficient) for powers, coefficient in polynomial.terms()}
    terms = polynomial.context().from_dict(sizes)(*map(abs, point))
    return value if abs(value) > _NEGLIGIBLE * terms else fmpq(0)


def is_rational(point: Point) -> bool:
    """A root that was found by bisection has a long denominator."""
    return all(coordinate.q < 2**100 for coordinate in point)


def ratio_of(tree: Tree, context: fmpq_mpoly_ctx, value_of: Callable[[Read], Ratio]) -> Ratio:
    """`value_of` gives what a name stands for."""

    def convert(tree: Tree) -> Ratio:
        if isinstance(tree, Read):
            return value_of(tree)
        if not names_of(tree):
            return Ratio.of(context.constant(_constant(tree)))
        name, operands = tree
        if name in _ARITHMETIC:
            return _ARITHMETIC[name](*map(convert, operands))
        if name == "negative":
            return -convert(operands[0])
        if name == "if":
            return convert(operands[1 if _constant(operands[0]) else 2])
        if name != "**" or (power := _constant(operands[1])).q != 1 or abs(power) > _HIGHEST_POWER:
            raise NotExactError
        one = Ratio.of(context.constant(1))
        raised = reduce(operator.mul, [convert(operands[0])] * abs(int(power.p)), one)
        return raised if power >= 0 else one / raised

    return convert(tree)


def _constant(tree: Tree) -> fmpq:
    if names_of(tree):
        raise NotExactError
    try:
        return rational(evaluate(tree, Fraction))
    except (ArithmeticError, ValueError):
        raise NotExactError from None
