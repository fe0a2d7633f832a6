"""From a formula's tree to a SymPy expression. No text is involved, as `sympify` runs `eval`."""

import operator
from collections.abc import Callable

import sympy
from sympy import Expr, Piecewise
from sympy.logic.boolalg import Boolean

from popsim.core.errors import ScenarioError
from popsim.core.formulas.scope import Formula, Read
from popsim.core.formulas.syntax import Apply, Constant, Tree
from popsim.core.fractions import Number, exact

LARGEST_POWER = 1_000  # SymPy works out every digit of a number's power

ValueOf = Callable[[Read], Expr]

_COMPARISONS = {
    "==": sympy.Eq,
    "!=": sympy.Ne,
    "<": sympy.Lt,
    "<=": sympy.Le,
    ">": sympy.Gt,
    ">=": sympy.Ge,
}
_OPERATIONS: dict[str, Callable[..., Expr]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "negative": operator.neg,
    "min": sympy.Min,
    "max": sympy.Max,
    # SymPy's own Abs and Mod have no derivative for a symbol that might be complex.
    "abs": lambda number: sympy.Max(number, -number),
    "%": lambda number, divisor: number - divisor * sympy.floor(number / divisor),
    **{name: getattr(sympy, name) for name in ("exp", "log", "sqrt", "sin", "cos", "floor")},
}


def rational(number: Number) -> Expr:
    return sympy.Rational(*exact(number).as_integer_ratio())


def translate(formula: Formula, value_of: ValueOf) -> Expr:
    """`value_of` gives what each name stands for."""
    try:
        return _value(formula.tree, value_of)
    except OverflowError:
        raise ScenarioError(
            f"{formula.key}: equations takes powers up to {LARGEST_POWER:,}. Use a smaller one."
        ) from None
    except (TypeError, ValueError):  # SymPy refuses to compare what is no real number
        return sympy.nan


def _value(tree: Tree, value_of: ValueOf) -> Expr:
    if isinstance(tree, Constant):
        return sympy.nan if tree.value is None else rational(tree.value)
    if not isinstance(tree, Apply):
        return value_of(tree)
    name, operands = tree
    if name == "if":
        condition, if_true, if_false = operands
        return _either(condition, if_true, if_false, value_of)
    if name in ("and", "or"):  # as in Python, the value is that of the operand which decides
        first, *others = operands
        rest = Apply(name, tuple(others)) if len(others) > 1 else others[0]
        if name == "and":
            return _either(first, rest, first, value_of)
        return _either(first, first, rest, value_of)
    if name in _COMPARISONS or name == "not":
        return Piecewise((1, _truth(tree, value_of)), (0, True))
    values = [_value(operand, value_of) for operand in operands]
    if name == "**" and values[1].is_Rational and abs(values[1]) > LARGEST_POWER:
        raise OverflowError
    return _OPERATIONS[name](*values)


def _either(condition: Tree, if_true: Tree, if_false: Tree, value_of: ValueOf) -> Expr:
    """A branch that is never taken is left alone, since it may divide by zero."""
    holds = _truth(condition, value_of)
    if holds in (sympy.true, sympy.false):
        return _value(if_true if holds else if_false, value_of)
    return Piecewise((_value(if_true, value_of), holds), (_value(if_false, value_of), True))


def _truth(tree: Tree, value_of: ValueOf) -> Boolean:
    name, operands = tree if isinstance(tree, Apply) else ("", ())
    if name in _COMPARISONS:
        return _COMPARISONS[name](*(_value(operand, value_of) for operand in operands))
    if name == "not":
        return ~_truth(operands[0], value_of)
    if name not in ("and", "or"):
        return sympy.Ne(_value(tree, value_of), 0)
    join = sympy.And if name == "and" else sympy.Or
    holds = join()
    for operand in operands:
        holds = join(holds, _truth(operand, value_of))
        if holds == join.zero:  # decided, so the other operands are left alone
            break
    return holds
