"""The conditions for rest as polynomials, where agents are born or die.

The unknowns are the numbers by strategy, and then the environment's variables.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from operator import add, mul

import numpy as np
from flint import fmpq

from popsim.core.formulas.calculus import number, substituted
from popsim.core.formulas.scope import FITNESS, LIVING, Formula, Read
from popsim.theory.dynamic import MeanDynamic
from popsim.theory.equilibria.elimination import Component
from popsim.theory.equilibria.faces import Face
from popsim.theory.equilibria.polynomial import Ends, PolynomialDynamic
from popsim.theory.equilibria.ratios import NotExactError, Point, Ratio, ratio_of, value_at
from popsim.theory.equilibria.rest_points import faces_from_largest


class NumberPolynomials(PolynomialDynamic):
    """The shares of `extinct` roles are 0, so each set of such roles has its own formulas."""

    def __init__(self, dynamic: MeanDynamic, extinct: frozenset[int] = frozenset()) -> None:
        assert dynamic.process.rates
        self._agent_rates, self._extinct = dynamic.process.rates, extinct
        self._by_extinct = {extinct: self}
        super().__init__(dynamic)
        self.simplices = []
        self.ranges[: self.count] = [(fmpq(0), None)] * self.count

    def _check_rule(self) -> None:
        revision = self.dynamic.revision
        if revision.revises and not self.is_replicator:
            raise NotExactError
        if revision.fitness != "expected" and self.dynamic.process.reads & FITNESS:
            raise NotExactError

    def _total(self, strategies: Iterable[int]) -> Ratio:
        return Ratio.of(sum(map(self.context.gen, strategies), self.context.constant(0)))

    def _share(self, strategy: int) -> Ratio:
        role = self.dynamic.process.population_of[strategy]
        if role in self._extinct:
            return self._constant(0)
        return self._total([strategy]) / self._total(self.populations[role])

    def _product_of_shares(self, powers: Counter[int]) -> Ratio:
        return reduce(mul, map(self._share, powers.elements()), self._constant(1))

    def _value_of(self, name: Read) -> Ratio:
        if name.kind != "number":
            return super()._value_of(name)
        if name.position == LIVING:
            return self._total(range(self.count))
        assert self.dynamic.process.environment
        return self._total([name.position - self.dynamic.process.environment.scope.numbers])

    def _rate(self, formula: Formula, own: int) -> Ratio:
        """For an agent who plays `own`."""

        def value_of(name: Read) -> Ratio:
            return self._expected_payoff(own) if name.source == "fitness" else self._value_of(name)

        tree = substituted(formula.tree, lambda n: number(own) if n.source == "strategy" else n)
        return ratio_of(tree, self.context, value_of)

    @cached_property
    def _births(self) -> list[Ratio]:
        return [self._rate(each, own) for own, each in enumerate(self.dynamic.formulas.births)]

    @cached_property
    def _deaths(self) -> list[Ratio]:
        return [self._rate(each, own) for own, each in enumerate(self.dynamic.formulas.deaths)]

    @cached_property
    def _room(self) -> Ratio:
        """The share of a network's sites that are empty. A mixed population always has room."""
        if not self.dynamic.process.degrees:
            return self._constant(1)
        sites = self._constant(self._agent_rates.most_living)
        return self._constant(1) - self._total(range(self.count)) / sites

    @cached_property
    def _switches(self) -> list[Ratio]:
        """By strategy, the change of its number by revision."""
        process = self.dynamic.process
        if not process.revision.revises:
            return [self._constant(0)] * self.count
        # On a network, a reviser who draws only empty sites does nothing.
        finds_peer = self._constant(1)
        if drawn := self.dynamic.sites_drawn:
            finds_peer -= reduce(mul, [self._room] * drawn)
        return [
            finds_peer * self._total(self.populations[role]) * change
            for role, change in zip(process.population_of, self._by_revision(), strict=True)
        ]

    def _changes(self, present: Sequence[int]) -> list[Ratio]:
        """Of each number, where only these strategies have agents."""
        changes = list(self._switches)
        for i in present:
            changes[i] -= self._total([i]) * self._deaths[i]
            born = self._total([i]) * self._births[i]
            for j, chance in self._offspring(i).items():
                changes[j] += born * chance
        return changes

    def _offspring(self, parent: int) -> dict[int, Ratio]:
        """The chance of each strategy. The parent's own is what the others leave, exactly."""
        row = self._agent_rates.offspring[parent]
        chances = {j: self._constant(row[j]) for j in np.flatnonzero(row).tolist() if j != parent}
        mutates = reduce(add, chances.values(), self._constant(0))
        return chances | {parent: self._constant(1) - mutates}

    @cached_property
    def velocity(self) -> list[Ratio]:
        """By unknown, where all strategies have agents."""
        return self._changes(range(self.count)) + self.rates

    def _supports(self) -> list[list[int]]:
        return [*faces_from_largest(self.count), []]

    def _on(self, present: Sequence[int]) -> "NumberPolynomials":
        """The formulas that hold where only these strategies have agents."""
        roles = enumerate(self.populations)
        extinct = frozenset(role for role, own in roles if set(own).isdisjoint(present))
        if extinct not in self._by_extinct:
            self._by_extinct[extinct] = NumberPolynomials(self.dynamic, extinct)
        return self._by_extinct[extinct]

    def faces(self) -> Iterator[tuple[Component, Face]]:
        places = self._places_of_variables(2**self.count)
        for present in self._supports():
            for ends in places:
                yield self._on(present)._face_of(present, ends)

    def _face_of(self, present: list[int], ends: Ends) -> tuple[Component, Face]:
        # No run gets to where a rate is negative, or where there are more agents than sites.
        not_negative = [rates[i] for rates in (self._births, self._deaths) for i in present]
        absent = {i: fmpq(0) for i in range(self.count) if i not in present}
        vanishing = self._changes(present)
        if not (self._agent_rates.mutates or self.dynamic.revision.mutation):
            # Strategies that live together grow alike. Their differences are free of all that they
            # have in common, such as crowding, and so are of a far lower degree.
            growths = {i: vanishing[i] / self._total([i]) for i in present}
            for strategies in self.populations:
                used = [i for i in strategies if i in growths]
                for i in used[:-1]:
                    vanishing[i] = growths[i] - growths[used[-1]]
        return self._face(absent, ends, [], vanishing, [*not_negative, self._room])

    def has_slopes_at(self, point: Point) -> bool:
        """Not where shares are 0/0, or beside a face on which other formulas hold."""
        present = {i for i in range(self.count) if point[i]}
        has_value = all(value_at(each.denominator, point) for each in self.velocity)
        return has_value and not any(present.issubset(face) for face in self._faces_with_jumps)

    @cached_property
    def _faces_with_jumps(self) -> list[list[int]]:
        """Those where the dynamic is not its limit from inside, as when the last predator dies."""
        found = []
        for present in self._supports():
            there = self._on(present)
            values = self.context.gens()
            values = [x if k in present or k >= self.count else 0 * x for k, x in enumerate(values)]
            for inside, on in zip(
                self.velocity, there._changes(present) + there.rates, strict=True
            ):
                gap = inside.numerator * on.denominator - on.numerator * inside.denominator
                if gap.compose(*values):
                    found.append(present)
                    break
        return found
