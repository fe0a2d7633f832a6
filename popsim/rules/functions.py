"""From a rule that is a Python function to machine code that is called like that of a formula."""

import ctypes
import math
from collections.abc import Callable, Sequence

import numba
import numpy as np
from numba.core.errors import NumbaError

from popsim.core.compiled import CFunction, Floats, c_function, call_address, inlined
from popsim.core.errors import ScenarioError
from popsim.core.formulas.native import last_failure
from popsim.core.formulas.program import PROBABILITY, SOURCES, Code
from popsim.rules.rule import MOST_CONSTANTS, Rule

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


def code_of(rule: Rule, constants: Sequence[Sequence[float]], checked: bool) -> Code:
    """`constants` has a function's further arguments for each strategy.

    Users' rules are always checked to give a probability, and built-in ones only on request.
    """
    assert rule.runnable
    if not rule.function:
        return rule.program.code
    by_case = np.zeros((len(constants), MOST_CONSTANTS))
    by_case[:, : len(rule.arguments)] = constants
    return _code(rule, np.append(checked or not rule.built_in, by_case))


def _code(rule: Rule, constants: Floats) -> Code:
    """The first constant says whether values are checked, and becomes the reporter's address."""
    if rule.token not in _COMPILED:
        _COMPILED.setdefault(rule.token, _compile(rule))
    if constants[0]:
        reporter = _BEYOND_BOUNDS if rule.built_in else _OF_A_USER
        constants[0] = ctypes.cast(reporter, ctypes.c_void_p).value
    address = _COMPILED[rule.token].address
    SOURCES[address] = _code, rule
    return Code(address, constants)


def _compile(rule: Rule) -> CFunction:
    assert rule.function
    function = inlined(rule.function) if rule.built_in else _nan_on_error(rule.function)
    count = 2 + len(rule.arguments)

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
        value = function(*given[:count])
        if report and not PROBABILITY[0] <= value <= PROBABILITY[1]:
            return call_address(report, (own, other, float(value)))
        return value

    try:
        return c_function(as_formula, _ARGUMENTS, numba.float64, allocates=not rule.built_in)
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

    # Its name is the same for every rule, so it must not pass for popsim's and be kept on disk.
    guarded.__module__ = "__main__"
    return numba.njit(guarded)
