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
from popsim.theory.equilibria.ratios import NotExactError, Ratio, ratio_of
from popsim.theory.equilibria.rest_points import faces_from_largest


class PolynomialDynamic:
    """Raises `NotExactError` unless the rule and the formulas allow for such conditions."""

    def __init__(self, dynamic: MeanDynamic) -> None:
        self.dynamic = dynamic
        self.count = dynamic.count
        process, revision = dynamic.process, dynamic.revision
        rule = revision.rule
        # Under these rules, it takes a difference in fitness to move the shares, and any will do.
        follows_fitness = rule.built_in and (rule.imitative or rule.rests_at_nash)
        self.is_replicator = rule.replicator and not process.committed
        if not self.is_replicator and (
            dynamic.by_chance or revision.mutation or process.committed or not follows_fitness
        ):
            raise NotExactError
        self.context = fmpq_mpoly_ctx.get(("x", self.count + len(dynamic.starts)), "deglex")
        self.populations = [list(role) for role in process.game.numbers]
        self.ranges: list[Range] = [(fmpq(0), fmpq(1))] * self.count
        self.ranges += [(_end(low), _end(high)) for low, high in dynamic.limits.tolist()]
        rates = dynamic.formulas.rates
        self.rates = [self._ratio(rate.tree) for rate in rates.cases] if rates else []
        strength = revision.beta if rule.uses("beta") else revision.selection
        self.fitness = [
            self._expected_payoff(own) if strength else self._constant(0)
            for own in range(self.count)
        ]

    def _constant(self, value: Fraction | float) -> Ratio:
        return Ratio.of(self.context.constant(rational(exact(value))))

    def _share(self, strategy: int) -> Ratio:
        return Ratio.of(self.context.gen(strategy))

    def _ratio(self, tree: Tree) -> Ratio:
        def unknown_of(name: Read) -> int:
            # The slots hold the variables, and then the shares.
            slot, variables = name.position - VARIABLES, len(self.dynamic.starts)
            return self.count + slot if slot < variables else slot - variables

        return ratio_of(tree, self.context, unknown_of)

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
            powers = tuple(counts[k] for k in range(self.context.nvars()))
            chance = Ratio.of(self.context.from_dict({powers: orders}))
            if not game.fixed:
                formula = game.formulas[own][0 if game.group_size else column]
                terms.append(chance * self._ratio(_played(game, formula, own, coplayers)))
            else:
                terms.append(chance * self._constant(game.table[own][column]))
        return reduce(add, terms)

    @cached_property
    def speeds(self) -> list[Fraction]:
        """By population: the factor in front of the replicator equation, `alpha * beta`."""
        process, revision = self.dynamic.process, self.dynamic.revision
        adds_up = revision.fitness == "total" and not revision.per_game
        games = process.games_played() if adds_up else [1] * len(self.populations)
        pairs = zip(process.alphas.tolist(), games, strict=True)
        return [exact(alpha * (revision.beta or 0.0) * each) for alpha, each in pairs]

    @cached_property
    def velocity(self) -> list[Ratio]:
        """By unknown, for a rule that follows the replicator equation, with any mutation."""
        process, selected = self.dynamic.process, []
        for strategies, speed in zip(self.populations, self.speeds, strict=True):
            mean = reduce(add, (self._share(i) * self.fitness[i] for i in strategies))
            for i in strategies:
                selected.append(self._constant(speed) * self._share(i) * (self.fitness[i] - mean))
        changes = list(selected)
        mutation = process.mutation_matrix
        for i, j in zip(*np.nonzero(mutation - np.diag(mutation.diagonal())), strict=True):
            alpha = float(process.alphas[process.population_of[i]])
            outcomes = self._constant(alpha) * self._share(int(i)) + selected[i]
            mutants = outcomes * self._constant(float(mutation[i, j]))
            changes[i], changes[j] = changes[i] - mutants, changes[j] + mutants
        return changes + self.rates

    def faces(self) -> Iterator[tuple[Component, Face]]:
        """The equations on each face, the larger ones first.

        A face leaves out some strategies, and has some variables at an end of their range.
        """
        places = [
            [None, *(end for end in ends if end is not None)] for ends in self.ranges[self.count :]
        ]
        supports = math.prod(2 ** len(strategies) - 1 for strategies in self.populations)
        if supports * math.prod(map(len, places)) > MOST_FACES:
            raise NotExactError
        by_population = [
            [[strategies[k] for k in used] for used in faces_from_largest(len(strategies))]
            for strategies in self.populations
        ]
        for present, ends in product(product(*by_population), product(*places)):
            yield self.face(list(present), dict(enumerate(ends, self.count)))

    def face(
        self, present: list[list[int]], ends: dict[int, fmpq | None]
    ) -> tuple[Component, Face]:
        """Where these strategies of each population are in use, and variables at these ends."""
        unknowns, revision = self.context.gens(), self.dynamic.revision
        mixes = [used for used in present if len(used) > 1]
        free = [i for used in mixes for i in used] + [k for k in ends if ends[k] is None]
        fixed = ends | {used[0]: fmpq(1) for used in present}
        values = [
            unknown if k in free else self.context.constant(fixed.get(k) or 0)
            for k, unknown in enumerate(unknowns)
        ]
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
