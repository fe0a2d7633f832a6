"""A formula over arrays, with its derivatives by the chain rule, exact up to rounding."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popsim.core.formulas.scope import Read
from popsim.core.formulas.syntax import Apply, Constant, Tree
from popsim.core.fractions import TIE

Values = NDArray | float


class Jet(NamedTuple):
    """A function of `y` and `x`. Its derivatives are NaN at a kink or a jump."""

    value: Values
    dy: Values = 0.0
    dx: Values = 0.0
    dyy: Values = 0.0
    dxy: Values = 0.0


def jet_of(tree: Tree, value_of: Callable[[Read], Jet]) -> Jet:
    """`value_of` gives what a name stands for. The value is not finite where there is none."""
    if isinstance(tree, Constant):
        return Jet(np.float64(np.nan if tree.value is None else tree.value))
    if not isinstance(tree, Apply):
        return value_of(tree)
    operands = [jet_of(operand, value_of) for operand in tree.operands]
    with np.errstate(all="ignore"):
        if tree.operator in _OF_SEVERAL:
            return reduce(_OF_SEVERAL[tree.operator], operands)
        return _OPERATIONS[tree.operator](*operands)


def net_sum(*terms: Values) -> Values:
    """Their sum, or 0 if it is only what rounding leaves of them."""
    total = sum(terms)
    return np.where(np.abs(total) < TIE * sum(map(np.abs, terms)), 0.0, total)


def _add(a: Jet, b: Jet) -> Jet:
    return Jet(*map(net_sum, a, b))


def _negative(a: Jet) -> Jet:
    return Jet(*map(np.negative, a))


def _subtract(a: Jet, b: Jet) -> Jet:
    return _add(a, _negative(b))


def _multiply(a: Jet, b: Jet) -> Jet:
    return Jet(
        a.value * b.value,
        net_sum(a.dy * b.value, a.value * b.dy),
        net_sum(a.dx * b.value, a.value * b.dx),
        net_sum(a.dyy * b.value, 2 * a.dy * b.dy, a.value * b.dyy),
        net_sum(a.dxy * b.value, a.dx * b.dy, a.dy * b.dx, a.value * b.dxy),
    )


def _chain(a: Jet, value: Values, slope: Values, bend: Values) -> Jet:
    """A function of `a`, from its value and its first two derivatives there."""
    dyy = net_sum(bend * a.dy * a.dy, slope * a.dyy)
    return Jet(value, slope * a.dy, slope * a.dx, dyy, net_sum(bend * a.dx * a.dy, slope * a.dxy))


def _raised(a: Jet, power: Values) -> Jet:
    factors = enumerate((1, power, power * (power - 1)))
    return _chain(a, *(np.where(f == 0, 0.0, f * np.power(a.value, power - k)) for k, f in factors))


def _exp(a: Jet) -> Jet:
    return _chain(a, *[np.exp(a.value)] * 3)


def _log(a: Jet) -> Jet:
    return _chain(a, np.log(a.value), 1 / a.value, -1 / a.value**2)


def _varies(a: Jet) -> Values:
    return reduce(np.logical_or, (derivative != 0 for derivative in a[1:]))


def _power(a: Jet, b: Jet) -> Jet:
    return _either(_varies(b), _exp(_multiply(b, _log(a))), _raised(a, b.value))


def _either(first: Values, a: Jet, b: Jet) -> Jet:
    return Jet(*(np.where(first, *parts) for parts in zip(a, b, strict=True)))


def _stepped(a: Jet, value: Values, at_step: Values) -> Jet:
    """A function of `a` that is constant between its steps."""
    slope = np.where(np.logical_and(at_step, _varies(a)) | np.isnan(a.dy), np.nan, 0.0)
    return Jet(np.where(np.isnan(a.value), np.nan, value), slope, slope, slope, slope)


def _comparison(holds: Callable[[Values, Values], Values]) -> Callable[[Jet, Jet], Jet]:
    def compare(a: Jet, b: Jet) -> Jet:
        lead = _subtract(a, b)
        return _stepped(lead, holds(lead.value, 0), lead.value == 0)

    return compare


def _if(condition: Jet, a: Jet, b: Jet) -> Jet:
    return _add(_either(condition.value != 0, a, b), _stepped(condition, 0.0, condition.value == 0))


def _floor(a: Jet) -> Jet:
    return _stepped(a, np.floor(a.value), a.value % 1 == 0)


def _divide(a: Jet, b: Jet) -> Jet:
    return _multiply(a, _raised(b, -1.0))._replace(value=a.value / b.value)


_less = _comparison(operator.lt)
_OF_SEVERAL: dict[str, Callable[[Jet, Jet], Jet]] = {
    "min": lambda a, b: _if(_less(b, a), b, a),
    "max": lambda a, b: _if(_less(a, b), b, a),
    "and": lambda a, b: _if(a, b, a),
    "or": lambda a, b: _if(a, a, b),
}
_OPERATIONS: dict[str, Callable[..., Jet]] = {
    **{"+": _add, "-": _subtract, "*": _multiply, "/": _divide, "**": _power, "if": _if},
    **{"negative": _negative, "exp": _exp, "log": _log, "floor": _floor, "<": _less},
    **{"<=": _comparison(operator.le), ">": _comparison(operator.gt)},
    **{">=": _comparison(operator.ge), "==": _comparison(operator.eq)},
    "!=": _comparison(operator.ne),
    "not": lambda a: _if(a, Jet(0.0), Jet(1.0)),
    "%": lambda a, b: _subtract(a, _multiply(b, _floor(_divide(a, b)))),
    "abs": lambda a: _OF_SEVERAL["max"](a, _negative(a)),
    "sqrt": lambda a: _raised(a, 0.5),
    "sin": lambda a: _chain(a, np.sin(a.value), np.cos(a.value), -np.sin(a.value)),
    "cos": lambda a: _chain(a, np.cos(a.value), -np.sin(a.value), -np.cos(a.value)),
}
