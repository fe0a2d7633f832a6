"""The exact chance that one revision in a mixed population turns one strategy into another."""

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.formulas.program import Code
from popsim.core.logs import NEVER, log, log_sum
from popsim.families.base.evaluation import Players, slots_for
from popsim.families.base.exact import Sight, View
from popsim.families.table import LAWS
from popsim.process import Process
from popsim.rules.rule import Family
from popsim.theory.chains.encounters import Encounters
from popsim.theory.chains.refusals import NoExactChainError, check_finite_state

MOST_TERMS = 2e9  # in all transitions together: about half a minute
_TERMS_AT_ONCE = 500_000  # bounds memory, and the wait for Ctrl-C


class Switching:
    """Shows a family's exact law what a reviser sees. `counts` has a row for each state."""

    def __init__(self, process: Process, rule: Code | None = None) -> None:
        """`rule` is that of the whole game, if the process plays a part of it."""
        self.process, self.revision = process, process.revision
        family, by_chance = self.revision.rule.family, self.revision.by_chance
        check_finite_state(process)
        if process.degrees:
            raise NoExactChainError("counts on a network do not tell what happens next")
        if by_chance and (family is Family.REPRODUCTION or self.revision.candidates > 1):
            raise NoExactChainError("this rule weighs the luck of many agents at once")
        self._encounters = Encounters(process)
        self._rule, self._laws = rule or process.rule_code(), LAWS[family]
        self._sight = self._laws.sight
        if self._sight is Sight.ALL_PEERS and by_chance:  # with a single candidate
            self._sight = Sight.ONE_PEER
        one_peer = self._sight is Sight.ONE_PEER
        breadth = self._encounters.outcomes if one_peer else len(process.strategies)
        self._terms = self._encounters.terms * breadth  # for one switch in one state

    def check_work(self, switches: float) -> None:
        if switches * self._terms > MOST_TERMS:
            raise NoExactChainError("the chain has too many transitions")

    def log_choice(self, counts: Integers, own: int, new: int) -> Floats:
        """The chance that a reviser of `own` takes `new`, mutation aside."""
        possible = counts[:, own] > 0
        if self.revision.rule.imitative:
            possible &= counts[:, new] > 0
        rows, logs = np.flatnonzero(possible), np.full(len(counts), NEVER)
        stride = _TERMS_AT_ONCE // self._terms + 1
        for first in range(0, len(rows), stride):
            some = rows[first : first + stride]
            odds, view = self._view(counts[some], own, new)
            logs[some] = log_sum((odds + self._laws.log_chance(view)).reshape(len(some), -1))
        return logs

    def log_event(self, counts: Integers, own: int, new: int, mutating: bool = False) -> Floats:
        """The chance that the next asynchronous event turns an agent of `own` into `new`."""
        revisers = counts[:, own] - self.process.committed_counts[own]
        law = self._log_outcome if mutating else self.log_choice
        # Events come at the fastest population's rate, and the others let some pass.
        taken = self.process.alphas[self.process.population_of[own]] / self.revision.fastest
        return log(taken * revisers / self.process.size) + law(counts, own, new)

    def _log_outcome(self, counts: Integers, own: int, new: int) -> Floats:
        """The chance that a reviser of `own` ends with `new`, by its rule and then by mutation."""
        choices, mutation = self.choices(own), self.revision.mutation
        if not self.revision.mutation_matrix:
            by_rule = self.log_choice(counts, own, new) + log(1 - mutation)
            return np.logaddexp(by_rule, log(mutation) - log(len(choices)))
        given = np.full(counts.shape, NEVER)
        for strategy in choices:
            if strategy != own:
                given[:, strategy] = self.log_choice(counts, own, strategy)
        if self.revision.rule.family in (Family.PAIRWISE, Family.TRIAL, Family.FITTEST):
            given[:, own] = log(-np.expm1(log_sum(given)))  # these laws tell only of changes
        else:
            given[:, own] = self.log_choice(counts, own, own)
        return log_sum(given + log(self.process.mutation_matrix[:, new]))

    def choices(self, own: int) -> range:
        """The strategies of the same population."""
        return self.process.game.numbers[self.process.population_of[own]]

    def _view(self, counts: Integers, own: int, new: int) -> tuple[Floats, View]:
        """The log odds by state and outcome, and what the reviser sees in each."""
        encounters, revision = self._encounters, self.revision
        choices, degree = np.array(self.choices(own)), encounters.degrees[own]
        peers = counts[:, choices] - ((choices == own) & (not revision.rule.own_offspring))
        if self._sight is Sight.ONE_PEER:
            odds, mine, theirs = encounters.of_two(counts, own, new)
            options = Players(theirs[..., None], new, degree)
            weights = counts[:, new, None, None, None]
        elif self._sight is Sight.ALL_PEERS:
            fitness = self._fitness(counts, own)
            odds, mine = np.zeros(len(counts)), fitness[:, own - choices[0]]
            options, weights = Players(fitness, choices, degree), peers
        else:
            odds, payoffs = encounters.of_one(counts, own)
            mine = payoffs[..., own]
            options, weights = Players(payoffs[..., choices], choices), peers
            if revision.rule.against_mean:
                # Measured from the tried payoff, a mean that equals it does so to the last bit.
                excess = (self._fitness(counts, own) - payoffs[..., new]) * counts[:, choices]
                mine = payoffs[..., new] + excess.sum(axis=1)[:, None] / self.process.size_of[own]
        return odds, View(
            revision=revision,
            rule=self._rule,
            slots=slots_for(self.process, np.expand_dims(counts, tuple(range(1, odds.ndim + 1)))),
            own=Players(mine[..., None], own, degree),
            options=options,
            wanted=np.equal(options.strategy, new),
            weights=weights.astype(float),
            total=self.process.size_of[own] - 1,
            draws=revision.candidates,
            possible=odds[..., None] > NEVER,
        )

    def _fitness(self, counts: Integers, own: int) -> Floats:
        """By state and each of `choices`. That of an absent strategy is 0, and never counts."""
        fitness = np.zeros((len(counts), len(self.choices(own))))
        for column, strategy in enumerate(self.choices(own)):
            if (present := counts[:, strategy] > 0).any():
                means = self._encounters.means(counts[present], strategy, strategy)
                fitness[present, column] = means
        return fitness
