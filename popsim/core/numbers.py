"""Numbers as users type them: 0.65, "1/3", or a formula of named parameters."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational, Real
from types import MappingProxyType
from typing import Any

from popsim.core.errors import ScenarioError, suggest
from popsim.core.formulas.definitions import in_order, is_constant, limit_sizes
from popsim.core.formulas.definitions import names_in as names_in
from popsim.core.formulas.exact import evaluate_or_refuse
from popsim.core.formulas.syntax import Name, Text, fault, leaves, parse
from popsim.core.fractions import ROUNDING, SINGLE_ROUNDING, simple_fraction
from popsim.core.fractions import Number as Number
from popsim.core.fractions import exact as exact

LARGEST = 1e100  # leaves room to square a payoff and sum it over a population


_PARAMETERS: ContextVar[Mapping[str, Number]] = ContextVar(
    "parameters", default=MappingProxyType({})
)


@contextmanager
def with_parameters(parameters: Mapping[str, Number]) -> Iterator[None]:
    """Every number that is read meanwhile may be a formula of these."""
    token = _PARAMETERS.set(parameters)
    try:
        yield
    finally:
        _PARAMETERS.reset(token)


def read_parameters(
    typed: Mapping[str, object], definitions: Mapping[str, object] = {}
) -> dict[str, Number]:
    """The values of named numbers, which may be formulas of each other.

    A definition that reads nothing but such numbers is one of them.
    """
    if both := typed.keys() & definitions.keys():
        raise ScenarioError(f"define.{min(both)} is in game.parameters too. Remove one.")
    limit_sizes(definitions)
    keys = {name: f"game.parameters.{name}" for name in typed}
    keys |= {name: f"define.{name}" for name in definitions}
    named = {**typed, **definitions}
    values: dict[str, Number] = dict.fromkeys(typed, 0)
    for name in in_order(named, keys):
        if name in typed or is_constant(named[name], keys[name], values):
            values[name] = read_number(named[name], keys[name], values)
    return values


def read_number(typed: Any, key: str, parameters: Mapping[str, Number] | None = None) -> Number:
    """The finite value of what the user wrote under `key`."""
    number: Number
    if type(typed) in (int, float):
        number = typed
    elif isinstance(typed, str):
        number = _evaluate(typed, key, _PARAMETERS.get() if parameters is None else parameters)
    elif isinstance(typed, bool) or not isinstance(typed, Real | Decimal):
        raise ScenarioError(f"{key}: {typed!r} is not a number. Write one, such as 2.5 or '1/3'.")
    elif isinstance(typed, Integral):
        number = int(typed)
    elif isinstance(typed, Rational):
        number = Fraction(typed)
    else:
        number = float(str(typed))  # by its digits, so that a float32 0.65 stays 0.65
        if getattr(typed, "itemsize", None) == 4 and math.isfinite(number):
            number = float(simple_fraction(number, SINGLE_ROUNDING * abs(number)) or number)
    if not abs(number) <= LARGEST:
        raise ScenarioError(f"{key}: write a finite number between -{LARGEST} and {LARGEST}.")
    if isinstance(number, float) and 0 < abs(number - round(number)) <= ROUNDING * abs(number):
        return float(exact(number))  # so that int() does not turn 2.9999999999999996 into 2
    return number


def _evaluate(text: str, key: str, parameters: Mapping[str, Number]) -> Fraction:
    tree = parse(text, key)
    for leaf in leaves(tree):
        if isinstance(leaf, Text) or (isinstance(leaf, Name) and leaf.owner):
            raise fault(key, text, leaf.place, "this key takes only numbers and parameters.")
        if isinstance(leaf, Name) and leaf.name not in parameters:
            remedy = "Write a number, such as 2.5, or add it to game.parameters."
            remedy = suggest(leaf.name, parameters) if parameters else remedy
            what = "is not a number, and " if text.strip() == leaf.name else ""
            raise fault(key, text, leaf.place, f"{leaf.name!r} {what}is no parameter. {remedy}")
    return evaluate_or_refuse(tree, lambda leaf: exact(parameters[leaf.name]), key, text)
