"""A derivation as JSON. SymPy's own ways to read an expression back, and pickle, can run code."""

import json

import sympy
from sympy.functions.elementary.piecewise import ExprCondPair

from popsim.theory.symbolic.derivation import Derivation
from popsim.theory.symbolic.points import Point
from popsim.theory.symbolic.spectrum import Root

_NUMBERS = (sympy.I, sympy.E, sympy.pi, sympy.nan, sympy.zoo, sympy.oo, -sympy.oo)
_CONSTANTS = {type(each).__name__: each for each in (*_NUMBERS, sympy.true, sympy.false)}
_ARITHMETIC = {each.__name__: each for each in (sympy.Add, sympy.Mul, sympy.Pow)}
_FUNCTIONS = {
    each.__name__: each
    for each in (
        *(sympy.exp, sympy.log, sympy.sin, sympy.cos, sympy.floor, sympy.Min, sympy.Max),
        *(sympy.sinh, sympy.cosh, sympy.Piecewise, ExprCondPair, sympy.Heaviside, Root),
        *(sympy.Eq, sympy.Ne, sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge),
        *(sympy.And, sympy.Or, sympy.Not, sympy.ITE),
    )
}
_RECORDS = {each.__name__: each for each in (Derivation, Point)}

Nested = str | int | float | list["Nested"]


def to_json(derivation: Derivation) -> bytes:
    return json.dumps(_to_lists(derivation)).encode()


def from_json(text: bytes) -> Derivation:
    """Raises KeyError, TypeError or ValueError for what `to_json` does not write."""
    derivation = _from_lists(json.loads(text))
    if not isinstance(derivation, Derivation):
        raise TypeError("it holds no equations")
    return derivation


def _to_lists(value: object) -> Nested:
    """Its kind, and then its parts: `a + 1/2` is `["Add", ["Rational", 1, 2], ["Symbol", "a"]]`."""
    match value:
        case str():
            return value
        case sympy.Symbol():
            return ["Symbol", value.name]
        case sympy.Rational():
            return ["Rational", int(value.p), int(value.q)]
        case sympy.Float():
            return float(value)
        case sympy.Basic():
            parts = value.args
        case dict():
            parts = value.items()
        case list() | tuple():
            parts = value
        case _:
            raise TypeError(f"{value!r} cannot be saved")
    return [type(value).__name__, *map(_to_lists, parts)]


def _from_lists(nested: Nested) -> object:
    match nested:
        case str():
            return nested
        case float():
            return sympy.Float(nested)
        case ["Symbol", str(name)]:
            return sympy.Symbol(name)
        case ["Rational", int(numerator), int(denominator)]:
            return sympy.Rational(numerator, denominator)
        case [str(kind), *parts]:
            return _built(kind, [_from_lists(part) for part in parts])
    raise ValueError(f"{nested!r:.40} is no expression")


def _built(kind: str, parts: list[sympy.Basic]) -> object:
    if kind in ("list", "tuple", "dict"):
        return {"list": list, "tuple": tuple, "dict": dict}[kind](parts)
    if kind in _RECORDS:
        return _RECORDS[kind](*parts)
    if not all(isinstance(part, sympy.Basic) for part in parts):  # SymPy would run text as code
        raise TypeError(f"{kind} takes expressions")
    if kind in _ARITHMETIC:  # it was worked out before it was saved
        return _ARITHMETIC[kind](*parts, evaluate=False)
    return _CONSTANTS[kind] if kind in _CONSTANTS else _FUNCTIONS[kind](*parts)
