"""A mean dynamic's conditions for rest as polynomials, and its rest points from them, exactly.

The unknowns are the shares, and then the environment's variables.
"""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, reduce
from itertools import product
from operator import add

import numpy as np
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from popsim.core.formulas.calculus import number, substituted
from popsim.core.formulas.scope import GROUP_SIZE, VARIABLES, Formula, Read
from popsim.core.formulas.syntax import Tree
from popsim.core.fractions import exact
from popsim.games.population_game import PopulationGame
from popsim.games.repeated import rational
from popsim.theory.dynamic import MeanDynamic
from popsim.theory.equilibria.elimination import Component
from popsim.theory.equilibria.faces import Face, Range
from popsim.theory.equilibria.limits import MOST_EXACT_PAYOFFS, MOST_FACES
from popsim.theory.equilibria.ratios import NotExactError, Point, Ratio, ratio_of
from popsim.theory.equilibria.rest_points import faces_from_largest
from popsim.theory.numbers import finds_a_peer

Ends = dict[int, fmpq | None]  # by variable's unknown: the end at which it is, or None if inside


class PolynomialDynamic:
    """Raises `NotExactError` unless the rule and the formulas allow for such conditions."""

    def __init__(self, dynamic: MeanDynamic) -> None:
        self.dynamic = dynamic
        self.count = dynamic.count
        self.is_replicator = dynamic.revision.rule.replicator and not dynamic.process.committed
        self._check_rule()
        self.context = fmpq_mpoly_ctx.get(("x", self.count + len(dynamic.starts)), "deglex")
        self.populations = [list(role) for role in dynamic.process.game.numbers]
        self.simplices = self.populations  # the unknowns that add up to 1
        self.ranges: list[Range] = [(fmpq(0), fmpq(1))] * self.count
        self.ranges += [(_end(low), _end(high)) for low, high in dynamic.limits.tolist()]
        self.rates = [self._ratio(rate.tree) for rate in dynamic.formulas.rates.cases]

    def _check_rule(self) -> None:
        dynamic, rule = self.dynamic, self.dynamic.revision.rule
        # Under these rules, it takes a difference in fitness to move the shares, and any will do.
        follows_fitness = rule.built_in and (rule.imitative or rule.rests_at_nash)
        disturbed = dynamic.by_chance or dynamic.revision.mutation or dynamic.process.committed
        if not self.is_replicator and (disturbed or not follows_fitness):
            raise NotExactError

    @cached_property
    def fitness(self) -> list[Ratio]:
        """By strategy, as the rule sees it: all are alike if it does not select."""
        revision = self.dynamic.revision
        strength = revision.beta if revision.rule.uses("beta") else revision.selection
        return [
            self._expected_payoff(own) if strength else self._constant(0)
            for own in range(self.count)
        ]

    def has_slopes_at(self, point: Point) -> bool:
        """Whether `velocity` is the dynamic all around this rest point, so that it can class it."""
        return self.is_replicator

    def _constant(self, value: Fraction | float) -> Ratio:
        return Ratio.of(self.context.constant(rational(exact(value))))

    def _share(self, strategy: int) -> Ratio:
        return Ratio.of(self.context.gen(strategy))

    def _product_of_shares(self, powers: Counter[int]) -> Ratio:
        exponents = tuple(powers[k] for k in range(self.context.nvars()))
        return Ratio.of(self.context.from_dict({exponents: 1}))

    def _ratio(self, tree: Tree) -> Ratio:
        return ratio_of(tree, self.context, self._value_of)

    def _value_of(self, name: Read) -> Ratio:
        if name.kind == "environment":
            return Ratio.of(self.context.gen(self.count + name.position - VARIABLES))
        strategy = name.position - VARIABLES - len(self.dynamic.starts)
        if name.source != "slots" or strategy not in range(self.count):
            raise NotExactError
        return self._share(strategy)

    def _expected_payoff(self, own: int) -> Ratio:
        """The sum over all sets of co-players of their chance times the payoff."""
        game = self.dynamic.formulas.game
        if game.field:
            return self._ratio(_played(game, game.formulas[own][0], own, (own,)))
        if (
            sum(len(role) * len(game.columns_of(role)) for role in game.numbers)
            > MOST_EXACT_PAYOFFS
        ):
            raise NotExactError
        terms = []
        for column in game.columns_of(game.numbers[game.role_of[own]]):
            coplayers = tuple(game.coplayers[column].tolist())
            counts, orders = Counter(coplayers), 1
            if game.group_size:  # its members come from one population, in any order
                orders = math.factorial(game.seats) // math.prod(
                    map(math.factorial, counts.values())
                )
            chance = self._constant(orders) * self._product_of_shares(counts)
            if not game.fixed:
                formula = game.formulas[own][0 if game.group_size else column]
                terms.append(chance * self._ratio(_played(game, formula, own, coplayers)))
            else:
                terms.append(chance * self._constant(game.table[own][column]))
        return reduce(add, terms)

    @cached_property
    def _alphas(self) -> list[float]:
        """By population. A reviser who draws only empty sites does nothing."""
        process, drawn = self.dynamic.process, self.dynamic.sites_drawn
        if not (process.rates and drawn) or process.changes_numbers:
            return process.alphas.tolist()
        found = finds_a_peer(process.size / process.rates.most_living, drawn)
        return (found * process.alphas).tolist()

    @cached_property
    def speeds(self) -> list[Fraction]:
        """By population: the factor in front of the replicator equation, `alpha * beta`."""
        process, revision = self.dynamic.process, self.dynamic.revision
        adds_up = revision.fitness == "total" and not revision.per_game
        games = process.games_played() if adds_up else [1] * len(self.populations)
        pairs = zip(self._alphas, games, strict=True)
        return [exact(alpha * (revision.beta or 0.0) * each) for alpha, each in pairs]

    @cached_property
    def velocity(self) -> list[Ratio]:
        """By unknown, for a rule that follows the replicator equation, with any mutation."""
        return self._by_revision() + self.rates

    def _by_revision(self) -> list[Ratio]:
        """The change of each share."""
        process, selected = self.dynamic.process, []
        for strategies, speed in zip(self.populations, self.speeds, strict=True):
            mean = reduce(add, (self._share(i) * self.fitness[i] for i in strategies))
            for i in strategies:
                selected.append(self._constant(speed) * self._share(i) * (self.fitness[i] - mean))
        changes = list(selected)
        mutation = process.mutation_matrix
        for i, j in zip(*np.nonzero(mutation - np.diag(mutation.diagonal())), strict=True):
            alpha = self._alphas[process.population_of[i]]
            outcomes = self._constant(alpha) * self._share(int(i)) + selected[i]
            mutants = outcomes * self._constant(float(mutation[i, j]))
            changes[i], changes[j] = changes[i] - mutants, changes[j] + mutants
        return changes

    def faces(self) -> Iterator[tuple[Component, Face]]:
        """The equations on each face, the larger ones first.

        A face leaves out some strategies, and has some variables at an end of their range.
        """
        supports = math.prod(2 ** len(strategies) - 1 for strategies in self.populations)
        places = self._places_of_variables(supports)
        by_population = [
            [[strategies[k] for k in used] for used in faces_from_largest(len(strategies))]
            for strategies in self.populations
        ]
        for present, ends in product(product(*by_population), places):
            yield self.face(list(present), ends)

    def _places_of_variables(self, supports: int) -> list[Ends]:
        """All that can go with each of so many sets of strategies."""
        places = [
            [None, *(end for end in ends if end is not None)] for ends in self.ranges[self.count :]
        ]
        if supports * math.prod(map(len, places)) > MOST_FACES:
            raise NotExactError
        return [dict(enumerate(ends, self.count)) for ends in product(*places)]

    def face(self, present: list[list[int]], ends: Ends) -> tuple[Component, Face]:
        """Where these strategies of each population are in use, and variables at these ends."""
        revision = self.dynamic.revision
        vanishing: list[Ratio] = []
        not_negative: list[Ratio] = []
        for strategies, used in zip(self.populations, present, strict=True):
            if revision.mutation:
                vanishing += [self.velocity[i] for i in strategies if i != used[-1]]
                continue
            vanishing += [self.fitness[i] - self.fitness[used[-1]] for i in used[:-1]]
            if revision.rule.rests_at_nash:
                absent = (i for i in strategies if i not in used)
                not_negative += [self.fitness[used[-1]] - self.fitness[i] for i in absent]
        mixes = [used for used in present if len(used) > 1]
        fixed = {i: fmpq(0) for i in range(self.count) if not any(i in used for used in present)}
        fixed |= {used[0]: fmpq(1) for used in present if len(used) == 1}
        return self._face(fixed, ends, mixes, vanishing, not_negative)

    def _face(
        self,
        fixed: dict[int, fmpq],
        ends: Ends,
        mixes: list[list[int]],
        vanishing: list[Ratio],
        not_negative: list[Ratio],
    ) -> tuple[Component, Face]:
        """From the conditions under which the agents rest, where some unknowns are `fixed`."""
        unknowns = self.context.gens()
        fixed = fixed | {k: end for k, end in ends.items() if end is not None}
        free = [k for k in range(len(unknowns)) if k not in fixed]
        values = [
            self.context.constant(fixed[k]) if k in fixed else unknown
            for k, unknown in enumerate(unknowns)
        ]
        for (k, end), rate in zip(ends.items(), self.rates, strict=True):
            if end is None:
                vanishing.append(rate)
            else:  # it is held at that end for as long as its rate does not lead back
                not_negative.append(rate if end == self.ranges[k][1] else -rate)
        equations: list[fmpq_mpoly] = [sum(unknowns[i] for i in used) - 1 for used in mixes]
        equations += [each.numerator.compose(*values) for each in vanishing]
        conditions = [each.with_its_sign.compose(*values) for each in not_negative]
        divisors = [each.denominator.compose(*values) for each in vanishing + not_negative]
        ranges = {k: self.ranges[k] for k in free}
        face = Face(ranges=ranges, simplices=mixes, conditions=conditions, divisors=divisors)
        return Component(values=values, free=free, equations=equations), face


def _end(limit: float) -> fmpq | None:
    return rational(exact(limit)) if math.isfinite(limit) else None


def _played(game: PopulationGame, formula: Formula, own: int, coplayers: tuple[int, ...]) -> Tree:
    """A payoff's formula, with the strategies of those who play put in."""
    group = (own, *coplayers)

    def value_of(name: Read) -> Tree:
        if name.source == "strategy":
            return number(group[name.position])
        if name.kind != "count":
            return name
        is_size = name.position == GROUP_SIZE
        return number(len(group) if is_size else group.count(name.position - game.scope.local))

    return substituted(formula.tree, value_of)
