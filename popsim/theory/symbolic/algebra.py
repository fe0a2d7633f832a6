"""Cancelling and factoring. FLINT does it, as SymPy's `factor` can take minutes on a few lines."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx
from sympy import Add, Basic, Expr, Mul, Rational, Symbol

# What grows past these when it is multiplied out is left as it is.
_MOST_TERMS, _HIGHEST_DEGREE, _MOST_PRODUCTS = 5_000, 1_100, 2_000_000
_LONGEST_WITH_ROOTS = 200
_MOST_TERMS_GATHERED = 100  # a longer sum is not read, and would take seconds


class TooLongError(Exception):
    """A polynomial has grown past the limits."""


class Ring:
    """Polynomials in the `atoms` of some expressions: symbols, and such parts as `exp(a)`."""

    def __init__(self, expressions: Iterable[Expr]) -> None:
        atoms = {atom for expression in expressions for atom in _atoms(expression)}
        self.atoms: list[Expr] = sorted(atoms, key=sympy.default_sort_key)
        self._context = fmpq_mpoly_ctx.get(("atom", max(len(atoms), 1)), "lex")
        self._one = self._context.constant(1)
        self._known = {
            atom: (generator, self._one)
            for atom, generator in zip(self.atoms, self._context.gens(), strict=False)
        }

    def fraction(self, expression: Expr) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        """Its numerator and denominator, without a common factor."""
        if expression not in self._known:
            top, bottom = self._uncancelled(expression)
            if bottom.is_zero():
                raise ZeroDivisionError
            common = bottom if bottom.is_constant() else top.gcd(bottom)
            self._known[expression] = top / common, bottom / common
        return self._known[expression]

    def _uncancelled(self, expression: Expr) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        top = bottom = self._one
        if expression.is_Rational:
            return top * fmpq(expression.p, expression.q), bottom
        if expression.is_Add:
            top = 0 * top
            for above, below in map(self.fraction, expression.args):
                common = bottom.gcd(below)
                top = times(top, below / common) + times(above, bottom / common)
                bottom = times(bottom, below / common)
            return top, bottom
        if expression.is_Mul:
            for above, below in map(self.fraction, expression.args):
                top, bottom = times(top, above), times(bottom, below)
            return top, bottom
        base, power = _as_power(expression)
        above, below = self.fraction(base)
        for _ in range(abs(power)):
            top, bottom = times(top, above), times(bottom, below)
        return (top, bottom) if power > 0 else (bottom, top)

    def expression(self, polynomial: fmpq_mpoly) -> Expr:
        return Add(*(self._term(*term) for term in polynomial.terms()))

    def _term(self, powers: tuple[int, ...], coefficient: fmpq) -> Expr:
        pairs = zip(self.atoms, powers, strict=False)
        return Mul(_rational(coefficient), *(atom ** int(power) for atom, power in pairs if power))


def times(first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
    if len(first) * len(second) > _MOST_PRODUCTS:
        raise TooLongError
    product = first * second
    if len(product) > _MOST_TERMS or product.total_degree() > _HIGHEST_DEGREE:
        raise TooLongError
    return product


def _rational(number: fmpq) -> Expr:
    return Rational(int(number.p), int(number.q))


def _as_power(expression: Expr) -> tuple[Expr, int]:
    """A base and a whole power: `a**(3/2)` is `sqrt(a)` cubed."""
    if not (expression.is_Pow and expression.exp.is_Rational):
        return expression, 1
    base, power = expression.args
    if _is_decimal(power) or abs(power.p) >= _HIGHEST_DEGREE:
        return (expression, 1) if power > 0 else (base**-power, -1)
    return base ** Rational(1, power.q), power.p


def _is_decimal(power: Rational) -> bool:
    """Such as 0.88. As 22nd powers of roots, `a**0.88 - b**0.88` would split into long factors."""
    return power.q > 3 and abs(power.p) > 1


def _atoms(expression: Expr) -> Iterator[Expr]:
    base, power = _as_power(expression)
    if expression.is_Add or expression.is_Mul:
        for argument in expression.args:
            yield from _atoms(argument)
    elif power != 1:
        yield from _atoms(base)
    elif not expression.is_Rational:
        yield expression


def undefined(expression: Expr) -> bool:
    return expression.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo)


def longer_than(expression: Basic, limit: int) -> bool:
    """Counting its names, numbers and operators."""
    return any(True for _ in islice(sympy.preorder_traversal(expression), limit, None))


def roots_in(expression: Basic) -> list[Expr]:
    """Its powers with a simple fraction as their exponent."""
    powers = (power for power in expression.atoms(sympy.Pow) if power.exp.is_Rational)
    return [power for power in powers if power.exp.q > 1 and not _is_decimal(power.exp)]


def put(expression: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """With all these values put in at once. NaN if that compares what is no real number."""
    try:
        return sympy.S(expression.xreplace(values))
    except (TypeError, ValueError):
        return sympy.nan


def factors_of(expression: Expr) -> tuple[Expr, dict[Expr, int]]:
    """A number, and the power of each factor, which is negative in the denominator.

    A factor always comes with the same sign, so that equal ones are recognized.
    """
    if undefined(expression):
        return sympy.nan, {}
    try:
        if roots_in(expression):
            if longer_than(expression, _LONGEST_WITH_ROOTS):
                raise TooLongError
            # To FLINT, `sqrt(a)**2` is not `a`. On the way back to SymPy it becomes so.
            ring = Ring([expression])
            top, bottom = map(ring.expression, ring.fraction(expression))
            expression = top / bottom
        ring = Ring([expression])
        fraction = ring.fraction(expression)
    except TooLongError:
        return sympy.S.One, {expression: 1}
    except ZeroDivisionError:
        return sympy.nan, {}
    number, powers = sympy.S.One, {}
    for polynomial, side in zip(fraction, (1, -1), strict=True):
        content, factors = polynomial.factor()
        number *= _rational(content) ** side
        for factor, power in factors:
            if _reads_better_negated(factor):
                factor, number = -factor, number * (-1) ** int(power)
            powers[ring.expression(factor)] = side * int(power)
    return number, powers


def _reads_better_negated(factor: fmpq_mpoly) -> bool:
    """`1 - x - y` is better than `x + y - 1`, and otherwise the fewer minus signs the better."""
    *others, last = factor.coeffs()
    ends_in_minus_one = last == -1 and not any(factor.monoms()[-1])
    if ends_in_minus_one and factor.total_degree() == 1 and min(others) > 0:
        return True
    minus_signs = sum(each < 0 for each in factor.coeffs())
    return 2 * minus_signs > len(factor)


def tidy(expression: Expr, state: Collection[Symbol] = ()) -> Expr:
    """Cancelled and factored. Within a factor, terms are gathered around the `state`."""
    return Mul(*_tidy_factors(expression, state))


def _tidy_factors(expression: Expr, state: Collection[Symbol] = ()) -> list[Expr]:
    number, powers = factors_of(expression)
    if list(powers.values()) == [1] and expression.has(*state):  # a sum takes the number in
        return [_gathered(number * next(iter(powers)), state)]
    negatable = [factor for factor, power in powers.items() if power == 1 and _is_gap(factor)]
    if number.is_negative and negatable:
        longest = max(negatable, key=lambda factor: len(factor.args))
        number, powers[-longest] = -number, powers.pop(longest)
    return [number, *(_gathered(factor, state) ** power for factor, power in powers.items())]


def _is_gap(factor: Expr) -> bool:
    """Whether it is a difference that reads as well the other way round, unlike `1 - x`."""
    negative = [term for term in Add.make_args(factor) if term.could_extract_minus_sign()]
    linear = all(term.as_coeff_Mul()[1].is_Symbol for term in negative)
    return bool(negative) and not (linear and factor - Add(*negative) == 1)


def _gathered(factor: Expr, state: Collection[Symbol]) -> Expr:
    """The shorter of `(a + b)*x - a`, by the state, and `b*x - a*(1 - x)`, by the parameters."""
    mixed = factor.has(*state) and factor.free_symbols - set(state)
    if not (factor.is_Add and mixed and len(factor.args) <= _MOST_TERMS_GATHERED):
        return factor
    by_state, by_parameters = defaultdict(list), defaultdict(list)
    for term in factor.args:
        number, rest = term.as_coeff_Mul()
        fixed, moving = rest.as_independent(*state, as_Add=False)
        by_state[moving].append(number * fixed)
        by_parameters[fixed].append(number * moving)
    forms = [
        Add(*(Mul(common, *_tidy_factors(Add(*terms))) for common, terms in groups.items()))
        for groups in (by_state, by_parameters)
    ]
    return min(forms, key=sympy.count_ops)


def square_root(square: Expr) -> Expr:
    """Either of the two, with as little as possible under the root."""
    inside, powers = factors_of(square)
    outside = sympy.S.One
    for factor, power in powers.items():
        whole = int(power / 2)
        outside, inside = outside * factor**whole, inside * factor ** (power - 2 * whole)
    return outside * sympy.sqrt(tidy(inside))


def derivative(expression: Expr, symbol: Symbol) -> Expr:
    """Between its jumps. SymPy would leave the derivative of `floor` open."""
    steps = {step: sympy.Dummy() for step in expression.atoms(sympy.floor)}
    slope = expression.xreplace(steps).diff(symbol)
    return slope.xreplace({dummy: step for step, dummy in steps.items()})
