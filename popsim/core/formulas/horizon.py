"""How far a solver may step without passing over something that a formula does in time.

A solver judges a step by the values that it happens to see, so it loses a season or a pulse that
falls between two of them. The formula itself tells when it next switches, and how fast it varies.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction

from popsim.core.compiled import Compiled, Floats
from popsim.core.formulas.calculus import ONE, ZERO, apply, derivative, number, operations, switches
from popsim.core.formulas.program import ANYONE, Code, Program
from popsim.core.formulas.scope import TIME, Formula, Read
from popsim.core.formulas.syntax import Constant, Tree

_MARGIN = 1e-12  # of the time: a hundred times what counts as a tie
_HALF = number(Fraction(1, 2))
_RADIANS = number(Fraction(3, 2))  # less than a quarter of a period
_HIGHEST_PLAIN_POWER = 16  # a higher one makes a narrow peak of any maximum
_LEAVING = number(10_000)  # how fast steps grow past a switch, where a tie may still hide it
_NEVER = number(10**90)


class Horizon(Compiled):
    code: Code
    cases: int  # each gives the time to one thing that must not be passed over

    def safe_step(self, slots: Floats, longest: float) -> float:
        """From the state in `slots`. A step stops just short of a switch, and the next crosses."""
        now, nearest = slots[TIME], math.inf
        margin = _MARGIN * (now + longest)
        slots[TIME] = now + margin / 4  # exactly at a switch, the slopes may be of the wrong side
        for case in range(self.cases):
            time_left = self.code.attempt(case, slots, ANYONE, ANYONE)
            if time_left < nearest:  # never if it is NaN, as in a branch that is not taken
                nearest = time_left
        slots[TIME] = now
        return min(nearest - margin if nearest > 2 * margin else 4 * margin, longest)


def horizon_of(formulas: Iterable[Formula], clocks: Mapping[int, Tree]) -> Horizon:
    """`clocks` has, by slot, the rate of each variable that moves as steadily as `time`."""

    def rate_of(name: Read) -> Tree:
        if name.kind == "environment":
            return clocks.get(name.position, ZERO)
        return ONE if name.kind == "time" else ZERO

    found = {}
    for formula in dict.fromkeys(formulas):
        for switch in switches(formula.tree):
            if (speed := derivative(switch.argument, rate_of)) is not ZERO:
                until = _until_whole if switch.repeats else _until_zero
                found[until(switch.argument, speed)] = formula
        for argument, reach in _scales(formula.tree):
            if (speed := derivative(argument, rate_of)) is not ZERO:
                found[_to_cover(reach, speed)] = formula
    cases = tuple(Formula(formula.key, formula.text, tree) for tree, formula in found.items())
    return Horizon(Program(cases, limits=(0.0, math.inf)).code, len(cases))


def _scales(tree: Tree) -> Iterator[tuple[Tree, Tree]]:
    """The argument of each function, and how far it may move before the value is quite another."""
    for operator, operands in operations(tree):
        if operator in ("sin", "cos"):
            yield operands[0], _RADIANS
        elif operator == "/":
            yield operands[1], _half_of(operands[1])
        elif operator == "exp":
            yield operands[0], apply("max", ONE, _half_of(operands[0]))
        elif operator == "**" and not _is_plain_power(operands[1]):
            logarithm = apply("log", apply("+", apply("abs", operands[0]), apply("/", ONE, _NEVER)))
            exponent = apply("*", operands[1], logarithm)
            yield exponent, apply("max", ONE, _half_of(exponent))


def _is_plain_power(exponent: Tree) -> bool:
    return isinstance(exponent, Constant) and 0 <= (exponent.value or 0) <= _HIGHEST_PLAIN_POWER


def _half_of(value: Tree) -> Tree:
    return apply("*", _HALF, apply("abs", value))


def _to_cover(distance: Tree, speed: Tree) -> Tree:
    return apply("if", speed, apply("/", distance, apply("abs", speed)), _NEVER)


def _until_zero(value: Tree, speed: Tree) -> Tree:
    approaches = apply("<", apply("*", value, speed), ZERO)
    time = _to_cover(apply("abs", value), speed)
    return apply("if", approaches, time, apply("*", _LEAVING, time))


def _until_whole(value: Tree, speed: Tree) -> Tree:
    passed = apply("%", value, ONE)
    return _to_cover(apply("if", apply(">", speed, ZERO), apply("-", ONE, passed), passed), speed)
