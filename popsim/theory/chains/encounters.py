"""The exact law of an agent's fitness in a finite mixed population, and of two agents' together.

`counts` has a row for each state. Fitness is worked out in whole units, as agents do, so that
payoffs that tie on paper tie here.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from popsim.core.compiled import Floats, Integers
from popsim.core.logs import NEVER, log, log_multinomial, log_orderings, log_sum
from popsim.families.base.evaluation import Players, slots_for, values_of
from popsim.games.compositions import count_compositions, counts_of
from popsim.games.ties import fitness, grain_for, in_whole_units
from popsim.process import Process
from popsim.theory.chains.refusals import NoExactChainError

_MOST_OUTCOMES = 2_000  # a pairwise rule weighs their square in every state
_MOST_CELLS = 200_000  # of a table that is worked out anew in every state
_TERMS_OF_A_FORMULA = 30  # its slots and arguments


def _log_sequence(pool: Integers, drawn: Integers) -> Floats:
    """By state: the chance to draw each of `drawn` in one given order, without replacement."""
    taken = np.arange(drawn.sum(axis=-1).max())
    falling = np.zeros((*pool.shape, len(taken) + 1))
    falling[..., 1:] = log(pool[..., None] - taken).cumsum(axis=-1)
    ways = sum(falling[:, kind, drawn[..., kind]] for kind in range(pool.shape[1]))
    return ways - np.log(pool[0].sum() - taken).sum()


def _with_ties(means: Floats, payoffs: Floats) -> Floats:
    """Means of the payoffs, rounded in each state so that those that tie on paper are equal."""
    levels = np.frexp(np.abs(payoffs).max(axis=(1, 2)))[1]
    grains = np.ldexp(grain_for(np.array(0.5)), levels).reshape(-1, *[1] * (means.ndim - 1))
    return np.rint(means / grains) * grains


class Encounters:
    """An outcome is whom an agent meets. Under `expected` and `total` there is just one."""

    def __init__(self, process: Process) -> None:
        self.process, self.revision = process, process.revision
        self._game = game = process.game
        count = len(process.strategies)
        if not game.fixed and game.cells() > _MOST_CELLS:
            raise NoExactChainError("a group can be filled in too many ways")
        self._one = np.eye(count, dtype=np.int64)
        self._several = len(game.roles) > 1
        # By column of payoffs: how many co-players have each strategy.
        self._companies: Integers
        if self._several:
            self._companies = self._one[game.coplayers].sum(axis=1)
        else:
            self._companies = counts_of(count, game.seats)
        self.outcomes = len(self._companies) if self.revision.by_chance else 1
        if self.revision.fitness == "sampled":
            kinds = len(self._companies) + self.revision.self_play
            self.outcomes = count_compositions(kinds, self.revision.opponents)
            if self.outcomes > _MOST_OUTCOMES:
                raise NoExactChainError("an agent can sample too many different sets of opponents")
            self._samples = counts_of(kinds, self.revision.opponents)
        # In the law of one agent, in one state.
        self.terms = count * self.outcomes
        if not game.two_player:
            self.terms += game.cells() * (1 if game.fixed else _TERMS_OF_A_FORMULA)
        # By strategy: the agents whom one can meet.
        self.degrees = np.array(process.opponents)[process.population_of]

    @cached_property
    def _whole_payoffs(self) -> tuple[NDArray, float]:
        most_games = self.revision.opponents if self.revision.by_chance else self.process.size + 1
        return in_whole_units(self._game.table, most_games)

    def _payoffs_in(self, counts: Integers) -> Floats:
        """By state, co-players and strategy. A fixed table has one row for all states."""
        if self._game.fixed:
            return self._game.matrix.T[None]
        process, sets, one = self.process, self._companies[:, None], self._one
        states, own, met = counts[:, None, None], np.arange(len(one)), sets.argmax(axis=2)
        # Where nobody weighs a strategy other than its own, an absent one is never played.
        played = one if self.revision.rule.imitative else np.zeros_like(one)
        arises = (sets + played <= states).all(axis=3)
        if self._several:  # nobody meets its own role
            in_role = np.equal.outer(process.population_of, process.population_of)
            arises &= self._companies @ in_role == 0
        if self.revision.self_play:
            arises = arises | (met == own) & (played <= states).all(axis=3)
        if self._game.group_size:
            cases, slots = own, slots_for(process, states, sets + one)
        else:
            cases, slots = (
                own * len(sets) + np.arange(len(sets))[:, None],
                slots_for(process, states),
            )
        player, opponent = Players(0.0, own, self.degrees), Players(0.0, met, self.degrees[met])
        payoffs = values_of(self._game.program.code, cases, slots, player, opponent, arises)
        # A game that cannot take place has no chance, but a rule must be able to read its payoff.
        greatest = np.where(arises, payoffs, -np.inf).max(axis=(1, 2), keepdims=True)
        return np.where(arises, payoffs, greatest)

    def _sampled(self, counts: Integers) -> Floats:
        """By state, sample and strategy."""
        payoffs, units = self._payoffs_in(counts), 1.0
        if self._game.fixed:
            whole, units = self._whole_payoffs
            payoffs = whole.T[None]
        if self.revision.self_play:
            payoffs = np.hstack([payoffs, payoffs.diagonal(0, 1, 2)[:, None]])
        means = fitness(self._samples @ payoffs, self.revision.opponents, units, None)
        return means if self._game.fixed else _with_ties(means, payoffs)

    def means(self, counts: Integers, own: int, playing: int) -> Floats:
        """By state: the fitness that an agent of strategy `own` would have by `playing`."""
        games = self.process.games_played()[self.process.population_of[own]]
        divisor = games if self.revision.compares_means else 1
        pool = self._opponents(counts, own)
        met = pool + self.revision.self_play * self._one[playing]
        if self._game.two_player:
            whole, units = self._whole_payoffs
            return fitness(met @ whole[playing], divisor, units, None)
        payoffs = self._payoffs_in(counts)
        in_pairs = self._game.seats == 1 and not self._game.group_size
        odds = met / games if in_pairs else np.exp(self._log_company(pool))
        means = _with_ties((odds * payoffs[..., playing]).sum(axis=1), payoffs)
        return means * (games / divisor)

    def of_one(self, counts: Integers, own: int) -> tuple[Floats, Floats]:
        """Log odds by state and outcome; and what each strategy would earn, on a third axis."""
        if not self.revision.by_chance:
            means = [self.means(counts, own, playing) for playing in range(len(self._one))]
            return np.zeros((len(counts), 1)), np.column_stack(means)[:, None]
        odds = self._log_company(self._opponents(counts, own))
        if self.revision.fitness == "pairing":
            return odds, self._payoffs_in(counts)
        if self.revision.self_play:
            size = self.process.size
            odds = np.column_stack([odds + math.log(size - 1), np.zeros(len(odds))]) - np.log(size)
        return log_multinomial(odds, self._samples), self._sampled(counts)

    def of_two(self, counts: Integers, own: int, other: int) -> tuple[Floats, Floats, Floats]:
        """Log odds and the two agents' fitness, which broadcast by state and the two outcomes."""
        if not self.revision.by_chance:
            first, second = (self.means(counts, k, k)[:, None, None] for k in (own, other))
            return np.zeros(first.shape), first, second
        (mine, earned), (theirs, _) = self.of_one(counts, own), self.of_one(counts, other)
        odds = mine[:, :, None] + theirs[:, None, :]
        if self.revision.fitness == "pairing":
            together = self._across if self._several else self._within
            odds = together(counts, own, other, odds)
        return odds, earned[:, :, None, own], earned[:, None, :, other]

    def _opponents(self, counts: Integers, own: int) -> Integers:
        if not self._several:
            return counts - self._one[own]
        return counts * (self.process.population_of != self.process.population_of[own])

    def _log_company(self, pool: Integers) -> Floats:
        if self._several:
            return log(pool / self.process.size_of)[:, self._game.coplayers].sum(axis=2)
        return _log_sequence(pool, self._companies) + log_orderings(self._companies)

    def _log_disjoint_companies(self, pool: Integers) -> Floats:
        orderings = log_orderings(self._companies)
        both = self._companies[:, None] + self._companies
        return _log_sequence(pool, both) + orderings[:, None] + orderings

    def _across(self, counts: Integers, own: int, other: int, independent: Floats) -> Floats:
        """Two agents of one population have distinct co-players, unless one is left over."""
        pool, sizes = self._opponents(counts, own), self.process.size_of
        size, matched = int(sizes[own]), min(self.process.sizes)
        both = matched * (matched - 1) / (size * (size - 1))
        disjoint = self._log_company(pool)[:, :, None]
        for seat in self._game.coplayers.T:
            left = pool[:, None, seat] - np.equal.outer(seat, seat)
            disjoint = disjoint + log(left.clip(0) / (sizes[seat] - 1))
        return np.logaddexp(log(both) + disjoint, log(1 - both) + independent)

    def _within(self, counts: Integers, own: int, other: int, independent: Floats) -> Floats:
        """Two agents share a group, sit in different ones, or are left over and draw their own."""
        size, sets = self.process.size, self._companies
        spare = size % (self._game.seats + 1)
        seated, third_parties = size - spare, counts - self._one[own] - self._one[other]

        rest = np.maximum(sets - self._one[other], 0) * (sets[:, [other]] > 0)
        same_group = (sets[:, None] - self._one[other] == sets - self._one[own]).all(-1)
        together = _log_sequence(third_parties, rest) + log_orderings(rest)
        cases = [(seated * self._game.seats, np.where(same_group, together[:, :, None], NEVER))]
        if apart := seated - self._game.seats - 1:
            cases.append((seated * apart, self._log_disjoint_companies(third_parties)))
        if spare:
            in_group = self._log_company(third_parties)
            mine, theirs = (self._log_company(self._opponents(counts, k)) for k in (own, other))
            cases.append((spare * seated, mine[:, :, None] + in_group[:, None, :]))
            cases.append((spare * seated, in_group[:, :, None] + theirs[:, None, :]))
            cases.append((spare * (spare - 1), independent))
        pairs = size * (size - 1)
        return log_sum(np.array([log(ways / pairs) + odds for ways, odds in cases]), axis=0)
