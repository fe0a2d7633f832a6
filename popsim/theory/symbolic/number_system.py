"""The equations of agents who are born and die. A state has their numbers in place of shares."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, combinations

import sympy
from sympy import Add, Expr, Matrix, Symbol

from popsim.theory.symbolic.algebra import put, tidy, undefined
from popsim.theory.symbolic.system import Bound, Face, System


@dataclass(frozen=True)
class NumberSystem(System):
    """`dn_i/dt = n_i * (birth_i - death_i)`, plus mutation and revision.

    The formulas keep a symbol for each share, which is no quotient once its role is extinct.
    """

    shares: dict[Symbol, Symbol]  # by number, like the next two
    births: dict[Symbol, Expr]
    deaths: dict[Symbol, Expr]
    offspring: dict[tuple[Symbol, Symbol], Expr]  # the chance that a parent has such a mutant
    sites: Expr | None  # of a network

    state_is = "numbers"
    greatest = sympy.oo

    @property
    def formulas(self) -> list[Expr]:
        compared = [self.fitness[each] for each in self.shares if self.speeds[each] != 0]
        return [*compared, *self.births.values(), *self.deaths.values(), *self.rates.values()]

    @property
    def mutates(self) -> bool:
        return bool(self.mutation or self.offspring)

    def coordinates(self, face: Face) -> dict[Symbol, Expr]:
        state: dict[Symbol, Expr] = dict.fromkeys(self.shares, sympy.S.Zero)
        state |= {number: number for number in chain(*face.present)}
        return state | {variable: face.ends.get(variable, variable) for variable in self.rates}

    def unknowns(self, face: Face) -> list[Symbol]:
        return [*chain(*face.present), *self._within_range(face)]

    def bounds(self, face: Face) -> list[Bound]:
        positive = [(sympy.S.Zero, number, sympy.oo) for number in chain(*face.present)]
        return positive + self._bounds_of_variables(face)

    def room(self) -> list[Expr]:
        return [] if self.sites is None else [self.sites - Add(*self.shares)]

    def on(self, face: Face, formula: Expr) -> Expr:
        """The shares of an extinct role are 0."""
        extinct = dict.fromkeys(self.shares.values(), sympy.S.Zero)
        return put(formula, extinct | self._beside(face))

    def _beside(self, face: Face) -> dict[Symbol, Expr]:
        """The state on a face, and the shares of those roles which are alive there."""
        values = self.coordinates(face)
        for role, present in zip(self.roles, face.present, strict=True):
            if present:
                values |= {self.shares[each]: values[each] / Add(*present) for each in role}
        return values

    def _share(self, strategy: Symbol) -> Symbol:
        return self.shares[strategy]

    def _per_agent(self, own: Symbol, present: Collection[Symbol]) -> dict[Symbol, Expr]:
        change = super()._per_agent(own, present)
        change[own] += self.births[own] - self.deaths[own]
        for (parent, mutant), chance in self.offspring.items():
            if parent == own:
                change[own] -= chance * self.births[own]
                change[mutant] += chance * self.births[own]
        return change

    def at_rest(self, face: Face) -> list[Expr]:
        """The absent count too, as they stay absent only where no mutants arise."""
        return [self.on(face, change) for change in self._changes(face).values()]

    def _supports(self, role: tuple[Symbol, ...], pure: bool) -> Iterator[tuple[Symbol, ...]]:
        """Mutation rules none out, since a birth rate can be 0."""
        for count in range(1 if pure else len(role) + 1):
            yield from combinations(role, count)

    def _count_supports(self, role: tuple[Symbol, ...], pure: bool) -> int:
        return 1 if pure else 2 ** len(role)

    def invasions(self, face: Face) -> list[Matrix]:
        blocks = []
        for role, present in zip(self.roles, face.present, strict=True):
            absent = [each for each in role if each not in present]
            groups = [absent] if self.mutates and absent else [[each] for each in absent]
            values = self._beside(face)
            if not present:  # the first newcomers can come in any mix
                *others, last = (self.shares[each] for each in role)
                values[last] = 1 - Add(*others)
            for group in groups:
                rows = [self._per_agent(own, present or role) for own in group]
                blocks.append(Matrix([[put(row[x], values) for x in group] for row in rows]))
        return blocks

    def jumps_at_extinction(self, face: Face) -> bool:
        if all(face.present):
            return False
        changes = [*self._changes(face).values(), *self.rates.values()]
        formulas = [put(change, self._beside(face)) for change in changes]
        formulas += chain(*self.invasions(face))
        tidied = map(tidy, formulas)
        return any(undefined(each) or each.has(*self.shares.values()) for each in tidied)

    def lone_growth(self, face: Face) -> list[Expr]:
        growth = []
        for role, present in zip(self.roles, face.present, strict=True):
            for own in () if present or self.mutates else role:
                rate = self.births[own] - self.deaths[own]
                if not rate.has(sympy.Piecewise, sympy.floor):
                    growth.append(self.on(face, put(rate, {self.shares[own]: sympy.S.One})))
        return growth
