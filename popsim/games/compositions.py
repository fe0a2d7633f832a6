"""The ways to fill a group's seats with strategies, in the order of payoff columns."""

import math
from collections import Counter
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from popsim.core.compiled import Compiled, Floats, Integers, inlined


def compositions(strategies: int, members: int) -> list[tuple[int, ...]]:
    """Each as its members' sorted strategies."""
    return list(combinations_with_replacement(range(strategies), members))


def counts_of(strategies: int, members: int) -> Integers:
    """Each as a row of counts by strategy."""
    counts, left = np.empty((1, 0), np.int64), np.array([members])
    for _ in range(strategies - 1):
        rows = np.repeat(np.arange(len(left)), left + 1)
        kept = np.arange(len(rows)) - (np.cumsum(left + 1) - left - 1)[rows]
        counts, left = np.column_stack([counts[rows], left[rows] - kept]), kept
    return np.column_stack([counts, left])


def count_compositions(strategies: int, members: int) -> int:
    return math.comb(members + strategies - 1, strategies - 1)


@inlined
def coplayer_column(counts: Integers, without: int) -> int:
    """The payoff column for a group with these `counts`, less one agent of strategy `without`.

    This is the composition's rank in the combinatorial number system.
    """
    column = 0
    later = 0
    for rank in range(1, len(counts)):
        strategy = len(counts) - rank
        later += counts[strategy] - (strategy == without)
        binomial = later
        for k in range(1, rank):
            binomial = binomial * (later + k) // (k + 1)
        column += binomial
    return column


class Samples(Compiled):
    """All samples of one size from some kinds, such as the sets of co-players that one can meet."""

    members: Integers  # by sample and seat: kinds, sorted
    orderings: Floats  # by sample: in how many orders its members can be drawn

    @classmethod
    def of(cls, kinds: int, seats: int) -> Self:
        members = compositions(kinds, seats)
        orderings = [
            math.factorial(seats) // math.prod(map(math.factorial, Counter(sample).values()))
            for sample in members
        ]
        return cls(np.array(members, dtype=np.int64), np.array(orderings, dtype=float))

    def chance(self, sample: int, pool: Floats, total: float, removed: float) -> float:
        """The chance to draw it from these amounts of each kind, which add up to `total`.

        Each draw takes `removed` from the pool: the amount of one member, or 0 if it is put back.
        """
        chance = self.orderings[sample]
        repeats = 0
        for seat in range(self.members.shape[1]):
            kind = self.members[sample, seat]
            repeats = repeats + 1 if seat and kind == self.members[sample, seat - 1] else 0
            chance *= max(pool[kind] - repeats * removed, 0.0) / (total - seat * removed)
        return chance
