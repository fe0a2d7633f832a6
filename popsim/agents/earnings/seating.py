"""`pairing` between two populations and in groups: a random seating, drawn as far as needed."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from popsim.agents.earnings.company import DrawnGroup
from popsim.agents.earnings.payoffs import Payoffs, payoffs_of
from popsim.agents.setting import Setting
from popsim.agents.structures import Structure
from popsim.agents.world import Earnings, World
from popsim.core.compiled import Integers, signed, unsigned
from popsim.core.stream import Stream, below, bits, local_stream, private_state

_SEATED, _SPARE = range(2)


class Seating(Earnings):
    """An order of the agents, of which only the seats counted in `settled` are drawn."""

    payoffs: Payoffs
    agent_in: Integers  # by seat
    seat_of: Integers  # by agent
    settled: Integers  # how many seats from the front, and how many of spare agents at the back

    @classmethod
    def unseated(cls, setting: Setting) -> "Seating":
        return Seating(
            payoffs=payoffs_of(setting),
            agent_in=np.arange(setting.size, dtype=np.uint32),
            seat_of=np.arange(setting.size, dtype=np.uint32),
            settled=np.zeros(2, np.int64),
        )

    def seat(self, agent: int, seat: int) -> None:
        former, displaced = self.seat_of[unsigned(agent)], self.agent_in[unsigned(seat)]
        self.agent_in[former], self.seat_of[displaced] = displaced, former
        self.agent_in[unsigned(seat)], self.seat_of[unsigned(agent)] = agent, seat

    def fill_seat(self, seat: int, first: int, end: int, stream: Stream) -> None:
        """Give `seat` to an agent drawn from the seats `first` to `end`."""
        self.seat(self.agent_in[unsigned(first + below(stream, end - first))], seat)


class CrossMatching(Seating):
    """Everyone in the smaller population meets a different agent of the larger.

    Each agent left over plays a drawn agent of the other population, who is not paid for it.
    """

    partner: Integers  # by agent

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(**cls.unseated(setting)._asdict(), partner=np.empty(setting.size, np.int32))

    def new_round(self, world: World, stream: Stream) -> None:
        self.settled[_SEATED] = self.settled[_SPARE] = 0

    def open_seats(self, roles: Structure, agent: int) -> tuple[int, int]:
        """The first seat, and the one past the last, not yet settled in the agent's population."""
        first, end = roles.members(roles.population_of(agent))
        if end - first > roles.opponents(agent):
            end -= self.settled[_SPARE]
        return first + self.settled[_SEATED], end

    def partner_of(self, world: World, agent: int, stream: Stream) -> int:
        roles = world.structure
        first, end = self.open_seats(roles, agent)
        if first <= self.seat_of[unsigned(agent)] < end:
            across, across_end = self.open_seats(roles, roles.opponent(agent, 0))
            if below(stream, end - first) < across_end - across:
                self.seat(agent, first)
                self.fill_seat(across, across, across_end, stream)
                self.partner[agent] = self.agent_in[across]
                self.partner[self.agent_in[across]] = agent
                self.settled[_SEATED] += 1
            else:
                self.seat(agent, end - 1)
                self.partner[agent] = roles.opponent(agent, below(stream, roles.opponents(agent)))
                self.settled[_SPARE] += 1
        return signed(self.partner[unsigned(agent)])

    def payoff(self, world: World, agent: int, strategy: int, stream: Stream) -> float:
        partner = self.partner_of(world, agent, stream)
        return self.payoffs.as_fitness(self.payoffs.in_pair(world, agent, strategy, partner), 1)

    def draws(self) -> list[NDArray]:
        return [self.agent_in, self.seat_of, self.settled, self.partner]

    def partners(self) -> Integers:
        return self.partner


class Grouping(Seating):
    """A uniformly random partition into groups.

    Each agent left over fills a group with drawn others, who are not paid for it.
    """

    drawn_group: DrawnGroup
    key: Stream  # of the round, from which an agent left over draws its group

    @classmethod
    def new(cls, setting: Setting) -> Self:
        key = np.zeros(1, np.uint64)
        return cls(**cls.unseated(setting)._asdict(), drawn_group=DrawnGroup.new(setting), key=key)

    def new_round(self, world: World, stream: Stream) -> None:
        size = world.structure.size
        self.settled[_SEATED] = 0
        self.settled[_SPARE] = size % (self.drawn_group.seats + 1)
        self.key[0] = bits(stream)
        for seat in range(size - 1, size - 1 - self.settled[_SPARE], -1):
            self.fill_seat(seat, 0, seat + 1, stream)

    def payoff(self, world: World, agent: int, strategy: int, stream: Stream) -> float:
        group_size = self.drawn_group.seats + 1
        first, end = self.settled[_SEATED], world.structure.size - self.settled[_SPARE]
        if self.seat_of[agent] >= end:
            private = local_stream(private_state(self.key[0], agent))
            payoff = self.drawn_group.draw_payoff(world, self.payoffs, agent, strategy, private)
            return self.payoffs.as_fitness(payoff, 1)
        if self.seat_of[agent] >= first:
            self.seat(agent, first)
            for seat in range(first + 1, first + group_size):
                self.fill_seat(seat, seat, end, stream)
            self.settled[_SEATED] += group_size
        head = self.seat_of[agent] // group_size * group_size
        members, own = self.drawn_group.coplayers, signed(world.strategy_of(agent))
        members[:] = 0
        for seat in range(head, head + group_size):
            members[world.strategy_of(self.agent_in[unsigned(seat)])] += 1
        payoff = self.payoffs.in_group(world, agent, strategy, members, own, group_size - 1)
        return self.payoffs.as_fitness(payoff, 1)

    def draws(self) -> list[NDArray]:
        return [self.agent_in, self.seat_of, self.settled, self.key]
