"""The rest points of a polynomial dynamic, and where it gives slopes their stability."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from itertools import product
from operator import mul
from typing import cast

from flint import fmpq, fmpq_mat, fmpq_mpoly

from popsim.core.formulas.syntax import Name
from popsim.games.repeated import fraction
from popsim.theory.equilibria.eigenvalues import by_real_part, roots
from popsim.theory.equilibria.elimination import ENDLESS, Component, Solution, solutions
from popsim.theory.equilibria.faces import Face
from popsim.theory.equilibria.polynomial import PolynomialDynamic
from popsim.theory.equilibria.ratios import Point, Ratio, is_rational, value_at
from popsim.theory.equilibria.rest_points import (
    BY_SIDES,
    Continuum,
    Kind,
    RestPoint,
    State,
    kind_by_signs,
)

_ASIDE = fmpq(1, 2**64)  # far above the error of a root, and below its distance from the next
_ROUNDING = 1e-15  # of the largest eigenvalue. An irrational point's error moves them by less


class ExactRests:
    """Raises `NotExactError` unless it can find them all, or all on the `faces` given."""

    def __init__(
        self, equations: PolynomialDynamic, faces: Iterable[tuple[Component, Face]] | None = None
    ) -> None:
        self._equations = equations
        self.points: list[Point] = []
        self._continua: list[Solution] = []
        self.corners: list[Point] = []  # of flat continua, also those within a curved one
        for component, face in equations.faces() if faces is None else faces:
            self.add(component, face)

    def add(self, component: Component, face: Face) -> None:
        """Those inside one more face."""
        found = sorted(solutions(component, face), key=lambda each: -len(each.component.free))
        continua = [each for each in found if len(each.states) > 1]
        for solution in continua:
            self.corners += [] if solution.curved else solution.states
            if not any(_within(solution, larger) for larger in self._continua):
                kept = [each for each in self._continua if not _within(each, solution)]
                self._continua = [*kept, solution]
        points: list[Point] = []
        for (point,) in (each.states for each in found if len(each.states) == 1):
            is_new = not any(_same(point, other) for other in points)
            if is_new and not any(each.contains(point) for each in continua):
                points.append(point)
        self.points += points

    def count_continua(self) -> int:
        return len(self._continua)

    def is_on_continuum(self, point: Point) -> bool:
        return any(each.contains(point) for each in self._continua)

    def state(self, point: Point) -> State:
        """A mix or the numbers for each population, and last the values of any variables."""
        equations = self._equations
        numbers = cast(list[Fraction], [_number(value) for value in point])
        parts = [[numbers[i] for i in strategies] for strategies in equations.populations]
        return tuple(map(tuple, filter(None, [*parts, numbers[equations.count :]])))

    @property
    def continua(self) -> list[Continuum]:
        found = []
        for each in self._continua:
            ends = list(filter(each.contains, self.points)) if each.curved else []
            listed = [self.state(point) for point in sorted([*each.states, *ends], reverse=True)]
            texts = [self._as_text(equation, "=") for equation in each.component.definition]
            texts += [self._as_text(condition, ">=") for condition in each.conditions]
            found.append(Continuum.of(listed, " and ".join(texts), curved=each.curved))
        return found

    def _as_text(self, equation: fmpq_mpoly, relation: str) -> str:
        process = self._equations.dynamic.process
        known_as = process.game.naming.known_as
        owner = "number" if process.changes_numbers else "share"
        names = [str(Name(owner, known_as(s)[k], 0)) for k, s in enumerate(process.strategies)]
        names += process.environment.names if process.environment else ()
        constant = equation(*[fmpq(0)] * len(names))
        left = str(equation - constant).replace("^", "**")
        left = re.sub(r"x([0-9]+)", lambda unknown: names[int(unknown[1])], left)
        return f"{left} {relation} {-constant}"

    def classified(self, point: Point) -> RestPoint:
        """For a point at which the equations have slopes."""
        eigenvalues, held = self._eigenvalues(point)
        kind: Kind = "undecided"
        proof = ""
        if eigenvalues is not None:
            kind = kind_by_signs([value.real for value in eigenvalues] + [-math.inf] * held)
        if kind == "undecided" and len(self._free) == 1:
            kind, proof = kind_by_signs(self._outward_on_each_side(point)), BY_SIDES
        turns = eigenvalues and all(value.real == 0 != value.imag for value in eigenvalues)
        if turns and len(self._free) == 2 and self._separates:
            kind, proof = "center", "the variables separate, which gives a conserved quantity"
        state, populations = self.state(point), len(self._equations.populations)
        return RestPoint(
            state=state[:populations],
            kind=kind,
            eigenvalues=eigenvalues or [],
            proof=proof,
            environment=sum(state[populations:], ()),
        )

    @cached_property
    def _free(self) -> list[int]:
        """All unknowns but the last share of each population."""
        last = [strategies[-1] for strategies in self._equations.simplices]
        return [k for k in range(self._equations.context.nvars()) if k not in last]

    @cached_property
    def _velocity(self) -> dict[int, Ratio]:
        """Of the free unknowns, and in terms of them."""
        values = list(self._equations.context.gens())
        for *others, last in self._equations.simplices:
            values[last] = 1 - sum((values[i] for i in others), 0 * values[last])
        return {k: self._equations.velocity[k].composed(values) for k in self._free}

    @cached_property
    def _jacobian(self) -> dict[tuple[int, int], Ratio]:
        return {(i, j): self._velocity[i].derivative(j) for i, j in product(self._free, repeat=2)}

    def _eigenvalues(self, point: Point) -> tuple[list[complex] | None, int]:
        """None where a formula has no value. Also how many variables their ranges hold back."""
        if not all(value_at(each.denominator, point) for each in self._velocity.values()):
            return None, 0
        moving = [k for k in self._free if not value_at(self._velocity[k].numerator, point)]
        slopes = [self._jacobian[i, j] for i in moving for j in moving]
        entries = [value_at(each.numerator, point) / each.denominator(*point) for each in slopes]
        found = roots(fmpq_mat(len(moving), len(moving), entries).charpoly())
        if not is_rational(point):
            least = _ROUNDING * max(map(abs, found), default=0)
            found = [_without_parts_below(least, value) for value in found]
        return by_real_part(found), len(self._free) - len(moving)

    def _outward_on_each_side(self, point: Point) -> list[float]:
        (unknown,), outward = self._free, []
        low, high = self._equations.ranges[unknown]
        for side, end in ((-1, low), (1, high)):
            if end is None or point[unknown] != end:
                beside = list(point)
                beside[unknown] += side * _ASIDE * (abs(point[unknown]) or 1)
                velocity = self._velocity[unknown].with_its_sign(*beside)
                if velocity == 0:
                    outward.append(0.0)
                else:
                    outward.append(side if velocity > 0 else -side)
        return outward

    @cached_property
    def _separates(self) -> bool:
        """Whether each velocity is a product of functions of one unknown each."""
        factors = [f for each in self._velocity.values() for f, _ in each.with_its_sign.factor()[1]]
        return all(sum(degree > 0 for degree in factor.degrees()) == 1 for factor in factors)


def _without_parts_below(least: float, value: complex) -> complex:
    real, imaginary = (part if abs(part) > least else 0.0 for part in (value.real, value.imag))
    return complex(real, imaginary)


def _within(smaller: Solution, larger: Solution) -> bool:
    if not all(map(larger.contains, smaller.states)):
        return False
    # A curved set can hold all the corners of a flat one, and miss an uneven blend of them.
    weights = [fmpq(1, 101 + 37 * k) for k in range(len(smaller.states))]
    blend = [
        sum(map(mul, weights, each)) / sum(weights) for each in zip(*smaller.states, strict=True)
    ]
    return smaller.curved or larger.contains(blend)


def _same(point: Point, other: Point) -> bool:
    return all(a == b or abs(a - b) < _ASIDE * abs(a) for a, b in zip(point, other, strict=True))


def _number(value: fmpq) -> Fraction | float:
    """A float stands in for one that is irrational or infinite."""
    if abs(value) ** 2 > ENDLESS:
        return math.inf if value > 0 else -math.inf
    return fraction(value) if is_rational([value]) else float(fraction(value))
