"""`pairing` in one population: a uniformly random perfect matching, drawn as far as needed."""

from typing import NamedTuple

import numpy as np

from popsim.compiled import Floats, Integers, implements, unsigned
from popsim.population.batch import BATCH
from popsim.population.earnings.protocol import Earnings
from popsim.population.structures import draw_peer
from popsim.population.world import World
from popsim.stream import Stream, below, fill_below

# Once this fraction of the agents revises, one shuffle is cheaper than searching for free agents.
_SHUFFLE_FROM = 0.2


class Pairs(NamedTuple):
    met: Integers  # by agent: 1 + its opponent's strategy, or 0 while it has none
    seats: Integers  # seats 2k and 2k + 1 hold a pair
    filled: Integers  # one number: how many seats
    odd_one: Integers  # with odd N: the agent left over, and the one it plays


@implements(Earnings)
class Matching(NamedTuple):
    """Giving an agent a partner from those still free, whenever its payoff is first needed, has
    exactly the law of a full matching, provided that the agent left over is drawn first."""

    payoffs: Floats
    shuffles: bool
    picks: Integers  # scratch for the shuffle
    drawn: Pairs

    def new_round(self, world: World, stream: Stream) -> None:
        met, seats, filled, odd_one = self.drawn
        size = len(met)
        if self.shuffles:
            self.shuffle(world, stream)
        else:
            for seat in range(filled[0]):
                met[unsigned(seats[seat])] = 0
            filled[0] = 0
            if size % 2:
                met[odd_one[0]] = 0
                odd_one[0] = below(stream, size)
        if size % 2:
            odd_one[1] = draw_peer(world.structure, odd_one[0], stream)
            met[odd_one[0]] = world.strategy_of(odd_one[1]) + 1

    def shuffle(self, world: World, stream: Stream) -> None:
        """Pair everyone, by Fisher-Yates on every other seat."""
        met, seats, filled, odd_one = self.drawn
        free = len(met)
        if free % 2:
            seat = below(stream, free)
            free -= 1
            odd_one[0] = seats[seat]
            seats[seat], seats[free] = seats[free], seats[seat]
        filled[0] = free
        while free:
            picks = self.picks[: free // 2]
            fill_below(stream, free - 1, 2, picks)
            for k in range(len(picks)):
                free -= 2
                partner = seats[picks[k]]
                seats[picks[k]] = seats[unsigned(free)]
                seats[unsigned(free)] = partner
                self.introduce(world, seats[unsigned(free + 1)], partner)

    def introduce(self, world: World, agent: int, partner: int) -> None:
        self.drawn.met[unsigned(agent)] = world.strategy_of(partner) + 1
        self.drawn.met[unsigned(partner)] = world.strategy_of(agent) + 1

    def find_partner(self, world: World, agent: int, stream: Stream) -> None:
        met, seats, filled, _ = self.drawn
        if not met[unsigned(agent)]:
            partner = below(stream, len(met))
            while met[unsigned(partner)] or partner == agent:
                partner = below(stream, len(met))
            self.introduce(world, agent, partner)
            seat = filled[0]
            seats[unsigned(seat)], seats[unsigned(seat + 1)] = agent, partner
            filled[0] = seat + 2

    def payoff(self, world: World, agent: int, strategy: int, stream: Stream) -> float:
        self.find_partner(world, agent, stream)
        return self.payoffs[unsigned(strategy), unsigned(self.drawn.met[unsigned(agent)] - 1)]

    def partners(self) -> Integers:
        met, seats, filled, odd_one = self.drawn
        pairs = seats[: filled[0]].reshape(-1, 2)
        partners = np.full(len(met), odd_one[1])
        partners[pairs] = pairs[:, ::-1]
        return partners


def new_matching(payoffs: Floats, size: int, revising: float) -> Matching:
    """`revising` is the fraction of the agents that revises in a round."""
    shuffles = revising >= _SHUFFLE_FROM
    seats = np.arange(size, dtype=np.uint32) if shuffles else np.empty(size, np.uint32)
    met = np.zeros(size, np.min_scalar_type(len(payoffs)))
    pairs = Pairs(met, seats, np.zeros(1, np.int64), np.zeros(2, np.int64))
    return Matching(payoffs, shuffles, np.empty(BATCH, np.uint32), pairs)
