"""The rest points on one face: where they are, and when they exist."""

from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

import sympy
from sympy import And, Expr, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from popsim.theory.symbolic.algebra import TooLongError, factors_of, put, tidy, undefined
from popsim.theory.symbolic.conditions import all_positive, compare, is_empty, with_values
from popsim.theory.symbolic.linearization import Linearization
from popsim.theory.symbolic.solving import Solution, Solver
from popsim.theory.symbolic.system import Bound, Face, System

Verdict = Literal["absent", "stable", "unstable", "undecided"]


class Point(NamedTuple):
    """A rest point, or a continuum of them, in which the `free` coordinates vary."""

    state: dict[Symbol, Expr]
    free: list[Symbol]
    eigenvalues: list[Expr]
    held: list[Symbol]  # variables that push against an end of their range, and have no eigenvalue
    exists_if: Boolean
    stable_if: Boolean
    # The same conditions as a table gives them: `0 < a/b < 1`, and what stability adds to that.
    within: list[Bound]
    provided: Boolean
    then_stable_if: Boolean
    smooth_if: Boolean  # or else eigenvalues tell nothing
    # At the scenario's own values.
    verdict: Verdict
    unstable_where: Boolean  # on a continuum


class Found(NamedTuple):
    points: list[Point]
    obstacle: str = ""  # why some may be missing


def rest_points(system: System, face: Face) -> Found:
    unknowns, coordinates = system.unknowns(face), system.coordinates(face)
    if not unknowns:
        point = _as_point(system, face, Solution({}), sympy.true, divisors=[])
        return Found([point] if point else [])
    equations = system.at_rest(face)
    if any(map(undefined, equations)):
        return Found([], "a formula has no value there")
    margins = [put(each, coordinates) for bound in system.bounds(face) for each in _gaps(bound)]
    ranges = {each: system.ranges.get(each, (sympy.S.Zero, system.greatest)) for each in unknowns}
    points: list[Point] = []
    obstacle = ""
    for piece, condition in _pieces(equations, unknowns):
        try:
            solver = Solver(piece, margins, ranges, system.values)
            solutions = solver.solutions()
        except TooLongError:
            obstacle = "its formulas grow too long"
            continue
        except ZeroDivisionError:
            obstacle = "a formula has no value there"
            continue
        obstacle = obstacle or solver.obstacle
        for solution in sorted(solutions, key=lambda each: len(each.ties)):
            point = _as_point(system, face, solution, condition, solver.divisors)
            # A tie matters only in the scenario, and only if it gives something new there.
            if point and (not solution.ties or _is_new(point, points, system)):
                points.append(point)
    return Found(points, obstacle)


def _pieces(equations: list[Expr], unknowns: list[Symbol]) -> Iterator[tuple[list[Expr], Boolean]]:
    """The equations in each case of their `if`, `min` and `max`, with that case's condition."""
    whole = sympy.Tuple(*equations)
    for part in sympy.postorder_traversal(whole):
        if isinstance(part, Relational) and part.has(*unknowns):
            cases = [(sympy.true, part), (sympy.false, ~part)]
        elif isinstance(part, sympy.Max | sympy.Min) and part.has(*unknowns):
            first, rest = part.args[0], part.func(*part.args[1:])
            wins = first >= rest if isinstance(part, sympy.Max) else first <= rest
            cases = [(first, wins), (rest, ~wins)]
        else:
            continue
        for value, condition in cases:
            for piece, further in _pieces(list(whole.xreplace({part: value})), unknowns):
                yield piece, And(condition, further)
        return
    yield equations, sympy.true


def _gaps(bound: Bound) -> list[Expr]:
    """What must be positive for it to hold."""
    low, value, high = bound
    return [gap for gap in (value - low, high - value) if not undefined(gap)]


def _is_new(point: Point, others: list[Point], system: System) -> bool:
    def place(each: Point) -> list[Expr]:
        return [tidy(put(value, system.values)) for value in each.state.values()]

    existing = [other for other in others if other.verdict != "absent"]
    return point.verdict != "absent" and place(point) not in map(place, existing)


def _as_point(
    system: System, face: Face, solution: Solution, piece: Boolean, divisors: list[Expr]
) -> Point | None:
    """None if it is seen to exist for no parameters. No divisor of the equations may be 0 there."""
    state = {}
    for symbol, coordinate in system.coordinates(face).items():
        value = put(coordinate, solution.values)
        state[symbol] = value if solution.radicands else tidy(value)  # `1 - sqrt(a/b)` reads well
    pushes = system.pushes(face, state)
    if any(map(undefined, [*state.values(), *pushes.values()])):
        return None

    real = And(*map(_not_negative, solution.radicands))
    ties = [compare(tie, sympy.Eq) for tie in solution.ties]
    leeway = [*pushes.values(), *(put(room, state) for room in system.room())]
    provided = And(real, with_values(piece, state), *ties, *map(_not_negative, leeway))
    gaps = {bound: [put(gap, state) for gap in _gaps(bound)] for bound in system.bounds(face)}
    margins = list(chain(*gaps.values()))
    divisors = [put(divisor, state) for divisor in divisors if divisor.has(*state)]
    for value in state.values():
        divisors += [factor for factor, power in factors_of(value)[1].items() if power < 0]
    exists_if = And(provided, all_positive(margins, nonzero=divisors))
    if exists_if == sympy.false:
        return None

    free = [unknown for unknown in system.unknowns(face) if unknown not in solution.values]
    linearization = Linearization(system, face, state, solution.ties)
    # Along a continuum, nothing brings a state back.
    stable_if = sympy.false if free else And(real, linearization.stable_if())
    exists_here, unstable_where = with_values(exists_if, system.values), sympy.false
    verdict: Verdict = "absent"
    if not is_empty(exists_here):
        unstable_where, verdict = linearization.unstable_here(), "undecided"
        if with_values(stable_if, system.values) == sympy.true:
            verdict = "stable"
        elif is_empty(exists_here & ~unstable_where):
            verdict = "unstable"
    return Point(
        state=state,
        free=free,
        eigenvalues=linearization.eigenvalues(),
        held=list(pushes),
        exists_if=exists_if,
        stable_if=stable_if,
        within=[bound for bound in gaps if all_positive(gaps[bound]) != sympy.true],
        provided=And(provided, all_positive([], nonzero=divisors, given=margins)),
        then_stable_if=sympy.false if free else linearization.stable_if(given=margins),
        smooth_if=linearization.smooth_if(),
        verdict=verdict,
        unstable_where=unstable_where,
    )


def _not_negative(expression: Expr) -> Boolean:
    return with_values(sympy.Ge(expression, 0, evaluate=False), {})
