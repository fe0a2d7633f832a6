"""All real solutions of polynomial equations inside a face of the state space, exactly.

The equations are split by their factors, and solved for any unknown in which they are linear. What
is left is reduced to one polynomial for each unknown, whose roots can be isolated.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import combinations, product
from math import comb, prod
from typing import NamedTuple

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_poly

from popsim.theory.equilibria.faces import (
    Face,
    Range,
    has_no_solution,
    plainest_with_sign,
    sign_inside,
)
from popsim.theory.equilibria.groebner import eliminants
from popsim.theory.equilibria.ratios import NotExactError, Point, value_at
from popsim.theory.equilibria.real_roots import roots_within_unit

ENDLESS = fmpq(10**60)  # where a corner stands for one at infinity

# A resultant's degree is the product of two. By the number of unknowns left in it, these take
# a fraction of a second.
_HIGHEST_DEGREE = {1: 200, 2: 36, 3: 8}
_MOST_CORNER_TRIALS = 20_000
_SLICES = 41  # through a curve, to find states on it; fewer through a surface


class Component(NamedTuple):
    """Each unknown as a polynomial in the `free` ones, which still have to meet `equations`."""

    values: list[fmpq_mpoly]
    free: list[int]
    equations: list[fmpq_mpoly]

    def with_value(self, unknown: int, value: fmpq_mpoly) -> "Component":
        replaced = list(value.context().gens())
        replaced[unknown] = value
        return Component(
            [each.compose(*replaced) for each in self.values],
            [other for other in self.free if other != unknown],
            [each.compose(*replaced) for each in self.equations],
        )

    def contains(self, point: Point) -> bool:
        if any(at and value.is_zero() for at, value in zip(point, self.values, strict=True)):
            return False  # the quick answer, for a point of another face
        return not any(value_at(equation, point) for equation in self.definition)

    @property
    def is_multilinear(self) -> bool:
        """As in a game of roles. For other equations, the further methods seldom pay."""
        return all(max(equation.degrees()) <= 1 for equation in self.equations)

    @property
    def definition(self) -> list[fmpq_mpoly]:
        """The polynomials that vanish on it."""
        unknowns = self.values[0].context().gens()
        solved = [unknown - value for unknown, value in zip(unknowns, self.values, strict=True)]
        return [each for each in solved if not each.is_zero()] + self.equations


class Solution(NamedTuple):
    component: Component
    states: list[Point]  # one point; the corners of a flat continuum; or some on a curved one
    curved: bool = False
    conditions: Sequence[fmpq_mpoly] = ()  # a continuum ends where one of these turns negative

    def contains(self, point: Point) -> bool:
        """Its boundary counts too."""
        values = (value_at(each, point) for each in self.conditions)
        return self.component.contains(point) and all(value >= 0 for value in values)


def solutions(component: Component, face: Face) -> Iterator[Solution]:
    """Raises `NotExactError` where they cannot all be found."""
    for part in _split(component, face):
        shares = [part.values[k] for simplex in face.simplices for k in simplex]
        if any(share.is_constant() and share.leading_coefficient() <= 0 for share in shares):
            continue
        try:
            yield from _solutions_of_part(part, face)
        except NotExactError:
            signs = shares + [each.compose(*part.values) for each in face.conditions]
            if not (part.is_multilinear and has_no_solution(part.equations, signs, face)):
                raise


def _solutions_of_part(part: Component, face: Face) -> list[Solution]:
    if not part.free or part.equations:
        with suppress(_UnderdeterminedError):
            return [Solution(part, [point]) for point in _isolated(part, face)]
    plain = (plainest_with_sign(each.compose(*part.values), face) for each in face.conditions)
    conditions = [each for each in plain if sign_inside(each, face) <= 0 and not each.is_zero()]
    if any(sign_inside(each, face) for each in conditions):
        return []
    if (corners := _corners(part, face, conditions)) is not None:
        return [Solution(part, corners, conditions=conditions)] if corners else []
    states = list(map(list, dict.fromkeys(map(tuple, _sliced(part, face, _SLICES)))))
    if len(states) < 2:
        raise NotExactError
    return [Solution(part, states, curved=True, conditions=conditions)]


class _UnderdeterminedError(Exception):
    """The equations leave an unknown free."""


def _split(component: Component, face: Face) -> Iterator[Component]:
    """Into parts whose equations have no factors, and cannot be solved for an unknown."""
    equations = sorted(filter(None, component.equations), key=fmpq_mpoly.total_degree)
    choices = []
    for equation in equations:
        factors = [equation] if equation.total_degree() == 1 else _factors(equation, face)
        if not factors:
            return
        for unknown in component.free[::-1] if len(factors) == 1 else ():
            slope = factors[0].derivative(unknown)
            if slope.is_constant() and not slope.is_zero():
                value = slope.context().gen(unknown) - factors[0] / slope
                yield from _split(component.with_value(unknown, value), face)
                return
        choices.append(factors)
    if branching := min((each for each in choices if len(each) > 1), key=len, default=None):
        for factor in branching:
            others = [prod(each) for each in choices if factor not in each]
            yield from _split(component._replace(equations=[factor, *others]), face)
    else:
        distinct = {str(factor): factor for (factor,) in choices}
        yield component._replace(equations=list(distinct.values()))


def _factors(polynomial: fmpq_mpoly, face: Face) -> list[fmpq_mpoly]:
    """Those that can vanish in the face, each once."""
    return [factor for factor, _ in polynomial.factor()[1] if not sign_inside(factor, face)]


def _isolated(component: Component, face: Face) -> list[Point]:
    polynomials = zip(_eliminants(component, face), component.free, strict=True)
    candidates = [_roots(polynomial, face.ranges[k]) for polynomial, k in polynomials]
    found = []
    for chosen in product(*candidates):
        free = dict(zip(component.free, chosen, strict=True))
        at = [free.get(k, fmpq(0)) for k in range(len(component.values))]
        if not any(value_at(equation, at) for equation in component.equations):
            found.append([value_at(value, at) for value in component.values])
    return list(filter(face.holds, found))


def _eliminants(component: Component, face: Face) -> list[fmpq_poly]:
    """For each free unknown, a polynomial in it that vanishes at every solution."""
    equations, free = component.equations, component.free
    if component.is_multilinear and len(equations) >= len(free) > 2:
        with suppress(NotExactError):  # resultants can pass over solutions outside the face
            return eliminants(equations, free)
    try:
        return [_by_resultants(component, k, face) for k in free]
    except (NotExactError, _UnderdeterminedError) as error:
        if len(equations) < len(free):
            raise _UnderdeterminedError from error
        raise NotExactError from error  # there may be isolated points beside a curve


def _by_resultants(component: Component, kept: int, face: Face) -> fmpq_poly:
    equations, others = component.equations, [k for k in component.free if k != kept]
    while others:
        unknown = others.pop()
        with_it = [each for each in equations if each.degrees()[unknown] > 0]
        equations = [each for each in equations if each.degrees()[unknown] <= 0]
        with_it.sort(key=lambda each: each.degrees()[unknown])
        for other in with_it[1:]:
            degree = with_it[0].total_degree() * other.total_degree()
            if degree > _HIGHEST_DEGREE.get(len(others) + 1, 4):
                raise NotExactError
            if resultant := with_it[0].resultant(other, unknown):
                if others:  # fewer factors keep the next resultant small
                    one = resultant.context().constant(1)
                    resultant = prod(_factors(resultant, face), start=one)
                equations.append(resultant)
    if not equations:
        raise _UnderdeterminedError
    common = reduce(fmpq_mpoly.gcd, equations)
    coefficients = {powers[kept]: coefficient for powers, coefficient in common.terms()}
    return fmpq_poly([coefficients.get(power, 0) for power in range(max(coefficients) + 1)])


def _roots(polynomial: fmpq_poly, within: Range) -> list[fmpq]:
    found = []
    for factor, _ in polynomial.factor()[1]:
        *lower, leading = factor.coeffs()
        if len(lower) == 1:
            found.append(-lower[0] / leading)
            continue
        reach = 1 + max(abs(each / leading) for each in lower)  # Cauchy's bound on the roots
        low = -reach if within[0] is None else within[0]
        high = reach if within[1] is None else within[1]
        # A root is found to so many digits of its distance from an end, so 0 should be an end.
        for start, end in ((low, min(high, 0)), (max(low, 0), high)):
            if start < end:
                stretched = factor(fmpq_poly([start, end - start]))
                found += [start + (end - start) * root for root, _ in roots_within_unit(stretched)]
    return found


def _corners(component: Component, face: Face, conditions: list[fmpq_mpoly]) -> list[Point] | None:
    """Those of a flat component, if it reaches inside the face. None if it is not flat."""
    if component.equations or any(value.total_degree() > 1 for value in component.values):
        return None
    sides = list(conditions)
    for k, (low, high) in face.ranges.items():
        sides.append(component.values[k] - (-ENDLESS if low is None else low))
        if not any(k in shares for shares in face.simplices):
            sides.append((ENDLESS if high is None else high) - component.values[k])
    free, zeros = component.free, [fmpq(0)] * len(component.values)
    if any(side.total_degree() > 1 for side in sides):
        return None
    if comb(len(sides), len(free)) > _MOST_CORNER_TRIALS:
        raise NotExactError
    corners: list[Point] = []
    for meeting in combinations(sides, len(free)):
        slopes = fmpq_mat([[side.derivative(k)(*zeros) for k in free] for side in meeting])
        if slopes.det():
            solved = slopes.solve(fmpq_mat([[-side(*zeros)] for side in meeting])).entries()
            at = [solved[free.index(k)] if k in free else fmpq(0) for k in range(len(zeros))]
            corner = [value(*at) for value in component.values]
            if corner not in corners and all(side(*at) >= 0 for side in sides):
                corners.append(corner)
    middle = [sum(values) / len(corners) for values in zip(*corners, strict=True)]
    return corners if corners and face.holds(middle) else []


def _sliced(component: Component, face: Face, slices: int) -> Iterator[Point]:
    """States on a continuum, from fixing each free unknown in turn at a number of values."""
    if len(component.free) - len(component.equations) > 1:
        slices = max(slices // 8, 2)
    for unknown in component.free if len(component.free) < 3 else component.free[:1]:
        for value in _spread(face.ranges[unknown], slices):
            fixed = component.with_value(unknown, component.values[0].context().constant(value))
            for part in _split(fixed, face):
                try:
                    yield from _isolated(part, face)
                except _UnderdeterminedError:
                    yield from _sliced(part, face, slices)


def _spread(within: Range, count: int) -> Sequence[fmpq]:
    low, high = within
    parts = [fmpq(2 * k + 1, 2 * count) for k in range(count)]
    if low is not None and high is not None:
        return [low + (high - low) * part for part in parts]
    distances = [part / (1 - part) for part in parts]
    if low is not None:
        return [low + distance for distance in distances]
    if high is not None:
        return [high - distance for distance in distances]
    return [distance - 1 / distance for distance in distances]
