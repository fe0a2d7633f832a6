"""From a rule that is a Python function to machine code that is called like that of a formula."""

import ctypes
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numba
import numpy as np
from numba.core.errors import NumbaError

from popsim.core.compiled import CFunction, Floats, c_function, call_address, inlined
from popsim.core.errors import ScenarioError
from popsim.core.formulas.native import last_failure
from popsim.core.formulas.program import PROBABILITY, SOURCES, Code

MOST_CONSTANTS = 4  # of a function, after its two fitnesses
# The first arguments of `Code.attempt`. A C function ignores any beyond those that it declares.
_ARGUMENTS = [*[numba.float64] * 6, numba.types.CPointer(numba.float64), numba.int64]
# By a rule's token, so that a cluster's worker compiles it once, however many copies it is sent.
_COMPILED: dict[str, CFunction] = {}


def _reporter(remedy: str) -> ctypes._CFuncPtr:  # type: ignore[name-defined]
    """A C function that leaves the message for a `FormulaError`, and gives NaN."""

    def report(own: float, other: float, value: float) -> float:
        last_failure.message = (
            f"revision.rule gave a probability outside [0, 1], or failed: {value:.12g} for the "
            f"fitnesses {own:.6g} and {other:.6g}. {remedy}"
        )
        return math.nan

    return ctypes.CFUNCTYPE(*[ctypes.c_double] * 4)(report)


_OF_A_USER = _reporter("Scale or bound your rule's result, for example with the argument `beta`.")
_BEYOND_BOUNDS = _reporter(
    "The payoffs span too much for revision.beta. Set a smaller one, or bound the payoffs with min "
    "and max."
)


class RuleFunction(NamedTuple):
    function: Callable[..., float]
    arguments: int
    built_in: bool
    token: str  # shared by pickled copies

    def code(self, constants: Sequence[Sequence[float]], checked: bool) -> Code:
        """`constants` has the function's further arguments for each case."""
        by_case = np.zeros((len(constants), MOST_CONSTANTS))
        by_case[:, : self.arguments - 2] = constants
        return _code(self, np.append(checked or not self.built_in, by_case))


def _code(rule: RuleFunction, constants: Floats) -> Code:
    """The first constant says whether values are checked, and becomes the reporter's address."""
    if rule.token not in _COMPILED:
        _COMPILED.setdefault(rule.token, _compile(rule.function, rule.arguments, rule.built_in))
    if constants[0]:
        reporter = _BEYOND_BOUNDS if rule.built_in else _OF_A_USER
        constants[0] = ctypes.cast(reporter, ctypes.c_void_p).value
    address = _COMPILED[rule.token].address
    SOURCES[address] = _code, rule
    return Code(address, constants)


def _compile(function: Callable[..., float], count: int, built_in: bool) -> CFunction:
    """`count` is the number of the function's arguments."""
    rule = inlined(function) if built_in else _nan_on_error(function)

    def as_formula(
        own: float,
        other: float,
        own_strategy: float,
        other_strategy: float,
        own_degree: float,
        other_degree: float,
        constants: Floats,
        case: int,
    ) -> float:
        report, k = int(constants[0]), MOST_CONSTANTS * case
        given = own, other, constants[k + 1], constants[k + 2], constants[k + 3], constants[k + 4]
        value = rule(*given[:count])
        if report and not PROBABILITY[0] <= value <= PROBABILITY[1]:
            return call_address(report, (own, other, float(value)))
        return value

    try:
        return c_function(as_formula, _ARGUMENTS, numba.float64, allocates=not built_in)
    except NumbaError as error:
        raise ScenarioError(
            "revision.rule: Numba cannot compile your rule. Return a number on every path, "
            f"using arithmetic, `if` and the `math` module.\n{error}"
        ) from None


def _nan_on_error(function: Callable[..., float]) -> Callable[..., float]:
    """A C function cannot raise, and would go on as if the rule had returned 0."""
    rule = numba.njit(function, error_model="numpy")

    def guarded(*arguments: float) -> float:
        try:
            return rule(*arguments)
        except Exception:
            return math.nan

    guarded.__module__ = function.__module__ or "user"  # so that it is never kept on disk
    return numba.njit(guarded)
