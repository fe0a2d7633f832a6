"""Conditions on the parameters: making them short, and telling whether they hold."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

import sympy
from sympy import Add, And, Expr, Mul, Symbol
from sympy.logic.boolalg import Boolean

from popsim.theory.symbolic.algebra import factors_of, put, tidy, undefined

_DIGITS = 60


def sign_of(number: Expr) -> int | None:
    """None if it is no real number. What cannot be told from 0 to sixty digits counts as 0."""
    if undefined(number):
        return None
    if not number.is_Rational:
        try:
            number = tidy(number).evalf(_DIGITS, strict=True)
        except sympy.PrecisionExhausted:
            return 0
    return int(sympy.sign(number)) if number.is_real else None


def with_values(condition: Boolean, values: Mapping[Symbol, Expr]) -> Boolean:
    """True or false, or what is left to ask of other symbols. Unlike `subs`, it never raises."""
    if not condition.is_Relational:
        parts = [with_values(part, values) for part in condition.args]
        return condition.func(*parts) if parts else condition
    gap = put(condition.lhs - condition.rhs, values)
    gap = tidy(gap) if gap.free_symbols else gap
    if gap.free_symbols:
        return compare(gap, condition.func)
    sign = sign_of(gap)
    return sympy.false if sign is None else condition.func(sign, 0)


def compare(gap: Expr, relation: type[Boolean]) -> Boolean:
    """`gap` against 0, with what it subtracts on the other side: `a > b` for `a - b > 0`."""
    less = Add(*(-term for term in Add.make_args(gap) if term.could_extract_minus_sign()))
    if gap.is_Add:
        gap, less = (side / gap.primitive()[0] for side in (gap + less, less))
    else:
        gap += less
    condition = relation(gap, less)
    return condition.reversed if gap.is_number and condition.is_Relational else condition


class _Product(NamedTuple):
    """The condition that these factors multiply to a number of this sign."""

    factors: frozenset[Expr]
    sign: int

    def times(self, other: "_Product") -> "_Product":
        return _Product(self.factors ^ other.factors, self.sign * other.sign)

    def length(self) -> tuple[int, int]:
        return len(self.factors), sum(len(Add.make_args(factor)) for factor in self.factors)

    def condition(self) -> Boolean:
        return compare(self.sign * Mul(*self.factors), sympy.Gt)


def all_positive(
    expressions: Sequence[Expr], nonzero: Iterable[Expr] = (), given: Iterable[Expr] = ()
) -> Boolean:
    """That each is above 0 and no `nonzero` is 0, where each of `given` is known to be above 0.

    Only signs matter, so a quotient becomes a product, and one condition can shorten another:
    beside `a > 0`, `a*b > 0` becomes `b > 0`.
    """
    if 0 in expressions:  # as at every center, and it spares factoring the others
        return sympy.false
    products, divisors = _as_products(expressions)
    divisors |= _as_products(nonzero)[1]
    known, known_divisors = _as_products(given)
    while _shorten_one(products, known):
        pass
    for product in products:
        known_divisors |= product.factors
    return And(
        *(product.condition() for product in products),
        *(compare(factor, sympy.Ne) for factor in divisors - known_divisors),
    )


def _as_products(expressions: Iterable[Expr]) -> tuple[list[_Product], set[Expr]]:
    """The conditions that these are positive, and all their factors, of which none may be 0."""
    products: list[_Product] = []
    all_factors: set[Expr] = set()
    for expression in expressions:
        number, powers = factors_of(expression)
        odd = set()
        for factor, power in powers.items():
            if factor.is_number:
                number *= factor**power
            elif factor.is_Pow and factor.exp.is_Rational:  # a root is never negative
                all_factors |= factors_of(factor.base)[1].keys()
            elif not isinstance(factor, sympy.exp):
                all_factors.add(factor)
                if power % 2:
                    odd.add(factor)
        if not (sign := sign_of(number)):
            all_factors.add(sympy.S.Zero)
        products.append(_Product(frozenset(odd), sign or 0))
    return products, all_factors


def _shorten_one(products: list[_Product], known: list[_Product]) -> bool:
    both = products + known
    for changed, other in permutations(range(len(both)), 2):
        shorter = both[changed].times(both[other])
        if changed < len(products) and shorter.length() < both[changed].length():
            products[changed] = shorter
            return True
    return False


def is_empty(condition: Boolean) -> bool:
    """Whether nothing is seen to meet it. Only a condition on a single symbol is looked into."""
    if len(condition.free_symbols) != 1:
        return condition == sympy.false
    try:
        return condition.as_set() == sympy.EmptySet
    except NotImplementedError:
        return False
