"""The replicator equation with mutation and an environment, and the faces of its states."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, product
from typing import NamedTuple

import sympy
from sympy import Add, Expr, Symbol

from popsim.theory.symbolic.algebra import put, tidy


class Face(NamedTuple):
    """The states in which just these strategies are present."""

    present: tuple[tuple[Symbol, ...], ...]  # by role
    ends: dict[Symbol, Expr]  # the variables that are at an end of their range; others are within


@dataclass(frozen=True)
class System:
    """Without mutation, `dx_i/dt = speed * x_i * (f_i - mean of f)`."""

    roles: tuple[tuple[Symbol, ...], ...]  # the shares of each
    fitness: dict[Symbol, Expr]  # by share
    speeds: dict[Symbol, Expr]  # by share: its role's rate of revision, over the scenario's alpha
    mutation: dict[tuple[Symbol, Symbol], Expr]  # the chance that one strategy turns into another
    beta: Expr  # `1/beta` agents revise in a unit of time, and only those can mutate
    rates: dict[Symbol, Expr]  # by variable of the environment
    ranges: dict[Symbol, tuple[Expr, Expr]]  # by variable; infinite if it has none
    values: dict[Symbol, Expr]  # by parameter: the scenario's own

    @cached_property
    def state(self) -> list[Symbol]:
        return [*chain(*self.roles), *self.rates]

    def coordinates(self, face: Face) -> dict[Symbol, Expr]:
        """The whole state on a face, in terms of its `unknowns`."""
        state: dict[Symbol, Expr] = dict.fromkeys(chain(*self.roles), sympy.S.Zero)
        for *free, last in face.present:
            state |= {share: share for share in free} | {last: 1 - Add(*free)}
        return state | {variable: face.ends.get(variable, variable) for variable in self.rates}

    def unknowns(self, face: Face) -> list[Symbol]:
        shares = [share for present in face.present for share in present[:-1]]
        return shares + [variable for variable in self.rates if variable not in face.ends]

    def drift(self, face: Face) -> dict[Symbol, Expr]:
        """The derivative of each of a face's unknowns. No mutation may lead out of the face."""
        drift = dict(self.rates)
        for present in face.present:
            selection = {share: share * self._advantage(share, present) for share in present}
            change = dict(selection)
            for old, new in product(present, present):
                mutants = self.mutation.get((old, new), 0) * (old / self.beta + selection[old])
                change[old] -= mutants
                change[new] += mutants
            drift |= {share: self.speeds[share] * change[share] for share in present}
        coordinates = self.coordinates(face)
        return {unknown: put(drift[unknown], coordinates) for unknown in self.unknowns(face)}

    def _advantage(self, share: Symbol, present: Collection[Symbol]) -> Expr:
        """`f_i - mean of f`, in the form that has the factor `1 - x` if there are two shares."""
        return Add(*(other * (self.fitness[share] - self.fitness[other]) for other in present))

    def at_rest(self, face: Face) -> list[Expr]:
        """What is 0 at a face's rest points. Without mutation, those present earn alike."""
        if self.mutation:
            return list(self.drift(face).values())
        fitness, coordinates = self.fitness, self.coordinates(face)
        gaps = [fitness[x] - fitness[present[-1]] for present in face.present for x in present[:-1]]
        rates = [rate for variable, rate in self.rates.items() if variable not in face.ends]
        return [put(each, coordinates) for each in (*gaps, *rates)]

    def pushes(self, face: Face, state: dict[Symbol, Expr]) -> dict[Symbol, Expr]:
        """How hard each variable at an end of its range presses outward, unless its rate is 0."""
        pushes = {}
        for variable, end in face.ends.items():
            outward = 1 if end == self.ranges[variable][1] else -1
            pushes[variable] = tidy(outward * put(self.rates[variable], state))
        return {variable: push for variable, push in pushes.items() if push != 0}

    def count_faces(self, *, pure: bool = False) -> int:
        """The `pure` ones have no unknown: each is a single state."""
        supports = [len(role) if pure else 2 ** len(role) - 1 for role in self.roles]
        places = [len(self._places(variable, pure)) for variable in self.rates]
        return math.prod(supports + places)

    def faces(self, *, pure: bool = False) -> list[Face]:
        """Those that mutation does not leave at once, with the fewest unknowns first."""
        supports = product(*(self._supports(role, pure) for role in self.roles))
        places = product(*(self._places(variable, pure) for variable in self.rates))
        faces = [
            Face(present, {variable: end for place in ends for variable, end in place.items()})
            for present, ends in product(supports, places)
        ]
        return sorted(faces, key=lambda face: len(self.unknowns(face)))

    def _supports(self, role: tuple[Symbol, ...], pure: bool) -> Iterator[tuple[Symbol, ...]]:
        for count in range(1, 2 if pure else len(role) + 1):
            for present in reversed(list(combinations(role, count))):  # from (0, 0, 0) on
                if not any(old in present and new not in present for old, new in self.mutation):
                    yield present

    def _places(self, variable: Symbol, pure: bool) -> list[dict[Symbol, Expr]]:
        ends = [{variable: end} for end in self.ranges[variable] if not end.is_infinite]
        return ends if pure else [*ends, {}]
