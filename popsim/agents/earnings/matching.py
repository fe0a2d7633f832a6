"""`pairing` in one population: a uniformly random perfect matching, drawn as far as needed.

Giving an agent a partner from those still free, whenever its payoff is first needed, has exactly
the law of a full matching, provided that the agent left over is drawn first.
"""

from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from popsim.agents.batch import BATCH
from popsim.agents.earnings.payoffs import Payoffs, payoffs_of
from popsim.agents.setting import Setting
from popsim.agents.world import Earnings, World
from popsim.core.compiled import Floats, Integers, signed, unsigned
from popsim.core.stream import Stream, below, fill_below
from popsim.games.tabulator import Tabulator

# Once this fraction of the agents plays, one shuffle is cheaper than searching for free agents.
_SHUFFLE_FROM = 0.16


class Matching(Earnings):
    shuffles: bool
    met: Integers  # by agent: 1 + the `mark` of its partner, or 0 while it has none
    seats: Integers  # seats 2k and 2k + 1 hold a pair
    listed: Integers  # one number: how many seats `met` reflects
    odd_one: Integers  # with odd N: the agent left over, and the one it plays
    picks: Integers  # scratch for the shuffle

    @classmethod
    def unmatched(cls, setting: Setting, marks: DTypeLike) -> "Matching":
        everyone_plays = setting.process.attributes.updates and not setting.revision.in_turns
        shuffles = bool(everyone_plays or setting.revising >= _SHUFFLE_FROM)
        return Matching(
            shuffles=shuffles,
            met=np.zeros(setting.size, marks),
            seats=(np.arange if shuffles else np.empty)(setting.size, dtype=np.uint32),
            listed=np.zeros(1, np.int64),
            odd_one=np.zeros(2, np.int64),
            picks=np.empty(BATCH, np.uint32),
        )

    def mark(self, world: World, agent: int) -> int:
        """What its partner keeps of an agent."""
        raise NotImplementedError

    def new_round(self, world: World, stream: Stream) -> None:
        size, odd_one = len(self.met), self.odd_one
        if self.shuffles:
            self.shuffle(stream)
        else:
            for seat in range(self.listed[0]):
                self.met[self.seats[seat]] = 0
            if size % 2:
                self.met[odd_one[0]] = 0
                odd_one[0] = below(stream, size)
        self.listed[0] = 0
        if size % 2:
            odd_one[1] = world.structure.draw_peer(odd_one[0], stream)
            self.met[odd_one[0]] = self.mark(world, odd_one[1]) + 1

    def shuffle(self, stream: Stream) -> None:
        """Pair everyone, by Fisher-Yates on every other seat."""
        seats, free = self.seats, len(self.seats)
        if free % 2:
            seat = below(stream, free)
            free -= 1
            self.odd_one[0] = seats[seat]
            seats[seat], seats[free] = seats[free], seats[seat]
        while free:
            picks = self.picks[: free // 2]
            fill_below(stream, free - 1, 2, picks)
            for k in range(len(picks)):
                free -= 2
                pick, seat = picks[k], unsigned(free)
                seats[pick], seats[seat] = seats[seat], seats[pick]

    def introduce(self, world: World, agent: int, partner: int) -> None:
        self.met[unsigned(agent)] = self.mark(world, partner) + 1
        self.met[unsigned(partner)] = self.mark(world, agent) + 1

    def mark_met(self, world: World, agent: int, stream: Stream) -> int:
        """The `mark` of the agent's partner, who is drawn now if need be."""
        met, seats, listed = self.met, self.seats, self.listed
        if self.shuffles and not listed[0]:
            listed[0] = len(seats) // 2 * 2
            for seat in range(0, listed[0], 2):
                self.introduce(world, seats[unsigned(seat)], seats[unsigned(seat + 1)])
        if not met[unsigned(agent)]:
            partner = below(stream, len(met))
            while met[unsigned(partner)] or partner == agent:
                partner = below(stream, len(met))
            self.introduce(world, agent, partner)
            seat = listed[0]
            seats[unsigned(seat)], seats[unsigned(seat + 1)] = agent, partner
            listed[0] = seat + 2
        return met[unsigned(agent)] - 1

    def draws(self) -> list[NDArray]:
        return [self.met, self.seats, self.listed, self.odd_one]

    def partners(self, world: World) -> Integers:
        pairs = self.seats[: self.listed[0]].reshape(-1, 2)
        partners = np.full(len(self.met), self.odd_one[1])
        partners[pairs] = pairs[:, ::-1]
        return partners


class AgainstPartner(Matching):
    """Each agent earns the payoff of its one game."""

    payoffs: Payoffs

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(**cls.unmatched(setting, np.uint32)._asdict(), payoffs=payoffs_of(setting))

    def mark(self, world: World, agent: int) -> int:
        return agent

    def partner_of(self, world: World, agent: int, stream: Stream) -> int:
        return signed(self.mark_met(world, agent, stream))

    def payoff(self, world: World, agent: int, strategy: int, stream: Stream) -> float:
        partner = self.partner_of(world, agent, stream)
        return self.payoffs.as_fitness(self.payoffs.in_pair(world, agent, strategy, partner), 1)


class AgainstPartnersStrategy(Matching):
    """The same where only the partner's strategy matters, which takes less memory to keep."""

    table: Floats
    tabulator: Tabulator

    @classmethod
    def new(cls, setting: Setting) -> Self:
        matching = cls.unmatched(setting, np.min_scalar_type(setting.strategies))
        return cls(**matching._asdict(), table=setting.own_table(), tabulator=setting.tabulator)

    def mark(self, world: World, agent: int) -> int:
        return world.strategy_of(agent)

    def payoff(self, world: World, agent: int, strategy: int, stream: Stream) -> float:
        return self.table[unsigned(strategy), unsigned(self.mark_met(world, agent, stream))]

    def retabulate(self, world: World) -> None:
        self.tabulator.fill_table(world.slots, self.table)
