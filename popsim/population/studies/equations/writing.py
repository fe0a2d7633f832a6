"""Formulas, conditions and rows of the table of rest points, as plain text or as LaTeX."""

from collections.abc import Iterable
from typing import NamedTuple

import sympy
from sympy import Basic, Expr
from sympy.logic.boolalg import Boolean
from sympy.printing.str import StrPrinter

from popsim.theory.symbolic.algebra import longer_than, undefined
from popsim.theory.symbolic.points import Point
from popsim.theory.symbolic.spectrum import Root

_LONGEST = 1_000  # names, numbers and operators of a formula that is printed
_LONGEST_REPEATED = 20  # a longer coordinate goes by its symbol in a condition
_LONGEST_POLYNOMIAL = 100  # whose roots are eigenvalues. Its conditions say more than it does
_SHORT_SUM = 6  # terms
_LAMBDA = sympy.Symbol("λ")
ON_A_JUMP = "not known, at a jump or kink"


class PlusFirst:
    """For SymPy's printers: `1 - x - y` in place of `-x - y + 1`. Long sums go by degree."""

    def _as_ordered_terms(self, expression: Expr, order: str | None = None) -> list[Expr]:
        terms = expression.as_ordered_terms()
        if len(terms) <= _SHORT_SUM:
            terms.sort(key=lambda term: term.could_extract_minus_sign())
        return terms


class _Printer(PlusFirst, StrPrinter):
    def _print_Relational(self, condition: Boolean) -> str:  # noqa: N802
        operator = "=" if condition.rel_op == "==" else condition.rel_op
        return f"{self._print(condition.lhs)} {operator} {self._print(condition.rhs)}"

    # SymPy would write these two as I and E, which are also common names for parameters.
    def _print_ImaginaryUnit(self, number: Expr) -> str:  # noqa: N802
        return "sqrt(-1)"

    def _print_Exp1(self, number: Expr) -> str:  # noqa: N802
        return "exp(1)"


class Row(NamedTuple):
    state: list[str]  # in the order of the drift
    eigenvalues: list[str]
    exists_if: list[str]  # all must hold
    stable_if: list[str]


class Writer:
    """It writes plain text. The subclass for LaTeX replaces `formula`, `inline` and `words`."""

    def formula(self, expression: Basic) -> str:
        return _Printer({"full_prec": False}).doprint(expression)

    def inline(self, formula: str) -> str:
        return formula

    def words(self, text: str) -> str:
        return text

    def short(self, expression: Basic) -> str:
        """The formula among words, or a remark in its place."""
        if longer_than(expression, _LONGEST):
            return "(too long to print)"
        if undefined(expression):
            return "undefined"
        rounded = {number: number.evalf(6) for number in expression.atoms(sympy.Float)}
        for power in expression.atoms(sympy.Pow):  # 0.88, as it was typed, and not 22/25
            if power.exp.is_Rational and power.exp.q > 4 and 1_000 % power.exp.q == 0:
                rounded[power] = sympy.Pow(power.base, power.exp.evalf(6), evaluate=False)
        return self.inline(self.formula(expression.xreplace(rounded)))

    def condition(self, condition: Boolean) -> list[str]:
        """Its parts, which must all hold."""
        if condition in (sympy.true, sympy.false):
            return [] if condition else ["never"]
        parts = sorted(sympy.And.make_args(condition), key=sympy.default_sort_key)
        return [self.either(part) for part in parts]

    def either(self, condition: Boolean) -> str:
        if not isinstance(condition, sympy.Or):
            return self.short(condition)
        return " or ".join(map(self.short, sorted(condition.args, key=sympy.default_sort_key)))

    def row(self, point: Point, coordinates: Iterable[sympy.Symbol]) -> Row:
        within = [self._between(point, *bound) for bound in point.within]
        stable_if = self.condition(point.then_stable_if) or ["always"]
        return Row(
            state=[self.short(point.state[symbol]) for symbol in coordinates],
            eigenvalues=self._eigenvalues(point),
            exists_if=[*self.condition(point.provided), *within] or ["always"],
            stable_if=[ON_A_JUMP] if point.smooth_if == sympy.false else stable_if,
        )

    def _between(self, point: Point, low: Expr, symbol: sympy.Symbol, high: Expr) -> str:
        value = point.state[symbol]
        shown = symbol if longer_than(value, _LONGEST_REPEATED) else value
        if high.is_infinite:
            return self.inline(f"{self.formula(shown)} > {self.formula(low)}")
        return self.inline(" < ".join(map(self.formula, (low, shown, high))))

    def _eigenvalues(self, point: Point) -> list[str]:
        texts = []
        for value in point.eigenvalues:
            if not isinstance(value, Root):
                texts.append(self.short(value))
            elif value.args[0] == 0:
                texts.append(f"the roots of {self._polynomial(value.args[1:])}")
        return texts + [
            f"none for {self.short(variable)}, which is held" for variable in point.held
        ]

    def _polynomial(self, coefficients: tuple[Expr, ...]) -> str:
        degree = len(coefficients) - 1
        if longer_than(sympy.Tuple(*coefficients), _LONGEST_POLYNOMIAL):
            return f"a polynomial of degree {degree}"
        terms = [each * _LAMBDA ** (degree - k) for k, each in enumerate(coefficients) if each != 0]
        return self.inline(" + ".join(map(self.formula, terms)).replace("+ -", "- "))

    def verdict(self, point: Point) -> str:
        """At the scenario's own values."""
        if point.verdict == "undecided" and point.unstable_where != sympy.false:
            where = " and ".join(self.condition(point.unstable_where))
            return f"not stable where {where}; elsewhere linearization does not decide"
        return {
            "absent": "does not exist",
            "stable": "stable",
            "unstable": "not stable",
            "undecided": "linearization does not decide",
        }[point.verdict]
