"""The replicator equation with mutation and an environment, and the faces of its states."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, product
from typing import ClassVar, NamedTuple

import sympy
from sympy import Add, Expr, Matrix, Symbol

from popsim.theory.symbolic.algebra import put, tidy

Bound = tuple[Expr, Symbol, Expr]  # a coordinate between its limits, which may be infinite


class Face(NamedTuple):
    """The states in which just these strategies are present."""

    present: tuple[tuple[Symbol, ...], ...]  # by role
    ends: dict[Symbol, Expr]  # the variables that are at an end of their range; others are within


@dataclass(frozen=True)
class System:
    """Without mutation, `dx_i/dt = speed * x_i * (f_i - mean of f)`."""

    roles: tuple[tuple[Symbol, ...], ...]  # the shares of each
    fitness: dict[Symbol, Expr]  # by share
    speeds: dict[Symbol, Expr]  # by share: its role's `alpha*beta`, in the equations' time
    mutation: dict[tuple[Symbol, Symbol], Expr]  # the chance that one strategy turns into another
    beta: Expr  # an agent revises at the rate `speed/beta`, and only then can it mutate
    rates: dict[Symbol, Expr]  # by variable of the environment
    ranges: dict[Symbol, tuple[Expr, Expr]]  # by variable; infinite if it has none
    values: dict[Symbol, Expr]  # by parameter: the scenario's own

    state_is: ClassVar[str] = "shares"
    greatest: ClassVar[Expr] = sympy.S.One  # of a strategy's coordinate

    @cached_property
    def state(self) -> list[Symbol]:
        return [*chain(*self.roles), *self.rates]

    @property
    def formulas(self) -> list[Expr]:
        """All that the drift is made of."""
        return [*self.fitness.values(), *self.rates.values()]

    @property
    def mutates(self) -> bool:
        return bool(self.mutation)

    def coordinates(self, face: Face) -> dict[Symbol, Expr]:
        """The whole state on a face, in terms of its `unknowns`."""
        state: dict[Symbol, Expr] = dict.fromkeys(chain(*self.roles), sympy.S.Zero)
        for *free, last in face.present:
            state |= {share: share for share in free} | {last: 1 - Add(*free)}
        return state | {variable: face.ends.get(variable, variable) for variable in self.rates}

    def on(self, face: Face, formula: Expr) -> Expr:
        """In terms of the face's `unknowns`."""
        return put(formula, self.coordinates(face))

    def unknowns(self, face: Face) -> list[Symbol]:
        shares = [share for present in face.present for share in present[:-1]]
        return shares + self._within_range(face)

    def _within_range(self, face: Face) -> list[Symbol]:
        return [variable for variable in self.rates if variable not in face.ends]

    def bounds(self, face: Face) -> list[Bound]:
        """What keeps a state within the face."""
        zero, one = sympy.S.Zero, sympy.S.One
        bounds = []
        for present in face.present:
            if len(present) == 2:
                bounds.append((zero, present[0], one))
            elif len(present) > 2:
                bounds += [(zero, share, sympy.oo) for share in present]
        return bounds + self._bounds_of_variables(face)

    def _bounds_of_variables(self, face: Face) -> list[Bound]:
        ranges = self.ranges
        return [(ranges[each][0], each, ranges[each][1]) for each in self._within_range(face)]

    def room(self) -> list[Expr]:
        """What else no state can make negative."""
        return []

    def drift(self, face: Face) -> dict[Symbol, Expr]:
        """The derivative of each of a face's unknowns. No mutation may lead out of the face."""
        changes = self._changes(face)
        return {unknown: self.on(face, changes[unknown]) for unknown in self.unknowns(face)}

    def _changes(self, face: Face) -> dict[Symbol, Expr]:
        """What those present add to each strategy, and the rates of the variables that can move."""
        changes: dict[Symbol, Expr] = dict.fromkeys(chain(*self.roles), sympy.S.Zero)
        for present in face.present:
            for own in present:
                for strategy, change in self._per_agent(own, present).items():
                    changes[strategy] += own * change
        return changes | {variable: self.rates[variable] for variable in self._within_range(face)}

    def _per_agent(self, own: Symbol, present: Collection[Symbol]) -> dict[Symbol, Expr]:
        """What one agent adds to each strategy in a unit of time."""
        # This is `f_i - mean of f`, in the form that has the factor `1 - x` for two shares.
        gaps = (self._share(x) * (self.fitness[own] - self.fitness[x]) for x in present)
        advantage, speed = Add(*gaps), self.speeds[own]
        change: dict[Symbol, Expr] = defaultdict(lambda: sympy.S.Zero)
        change[own] = speed * advantage
        for (old, new), chance in self.mutation.items():
            if old == own:
                mutants = speed * chance * (1 / self.beta + advantage)
                change[own] -= mutants
                change[new] += mutants
        return change

    def _share(self, strategy: Symbol) -> Symbol:
        return strategy

    def at_rest(self, face: Face) -> list[Expr]:
        """What is 0 at a face's rest points. Without mutation, those present earn alike."""
        if self.mutation:
            return list(self.drift(face).values())
        fitness = self.fitness
        gaps = [fitness[x] - fitness[present[-1]] for present in face.present for x in present[:-1]]
        rates = [self.rates[variable] for variable in self._within_range(face)]
        return [self.on(face, each) for each in (*gaps, *rates)]

    def pushes(self, face: Face, state: dict[Symbol, Expr]) -> dict[Symbol, Expr]:
        """How hard each variable at an end of its range presses outward, unless its rate is 0."""
        pushes = {}
        for variable, end in face.ends.items():
            outward = 1 if end == self.ranges[variable][1] else -1
            pushes[variable] = tidy(outward * put(self.on(face, self.rates[variable]), state))
        return {variable: push for variable, push in pushes.items() if push != 0}

    def invasions(self, face: Face) -> list[Matrix]:
        """The Jacobian's blocks for the absent, at a rest point: how fast they grow while rare."""
        return [
            Matrix([self.speeds[share] * (self.fitness[share] - self.fitness[present[0]])])
            for role, present in zip(self.roles, face.present, strict=True)
            for share in role
            if share not in present
        ]

    def jumps_at_extinction(self, face: Face) -> bool:
        """Whether the rates have no single limit as the roles that are extinct here die out."""
        return False

    def lone_growth(self, face: Face) -> list[Expr]:
        """The rates at which strategies of the extinct roles would each grow, alone and rare."""
        return []

    def count_faces(self, *, pure: bool = False) -> int:
        """The `pure` ones have no unknown: each is a single state."""
        supports = [self._count_supports(role, pure) for role in self.roles]
        places = [len(self._places(variable, pure)) for variable in self.rates]
        return math.prod(supports + places)

    def _count_supports(self, role: tuple[Symbol, ...], pure: bool) -> int:
        return len(role) if pure else 2 ** len(role) - 1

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
