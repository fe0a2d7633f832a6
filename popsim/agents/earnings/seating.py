"""`pairing` between roles and in groups: a random seating, drawn as far as needed."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from popsim.agents.earnings.company import DrawnGroup, OneOfEachRole
from popsim.agents.earnings.payoffs import Payoffs, payoffs_of
from popsim.agents.setting import Setting
from popsim.agents.structures import Structure
from popsim.agents.world import Earnings, World
from popsim.core.compiled import Integers, signed, unsigned
from popsim.core.stream import Stream, below, bits, local_stream, private_state

_SEATED, _SPARE = range(2)  # in `settled`. Each further population has its own spare seats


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
            settled=np.zeros(1 + len(setting.process.sizes), np.int64),
        )

    def swap(self, one: int, other: int) -> None:
        """The agents in these two seats change places."""
        agent, displaced = self.agent_in[unsigned(one)], self.agent_in[unsigned(other)]
        self.agent_in[unsigned(one)], self.seat_of[displaced] = displaced, one
        self.agent_in[unsigned(other)], self.seat_of[agent] = agent, other

    def seat(self, agent: int, seat: int) -> None:
        self.swap(self.seat_of[unsigned(agent)], seat)

    def fill_seat(self, seat: int, first: int, end: int, stream: Stream) -> None:
        """Give `seat` to an agent drawn from the seats `first` to `end`."""
        self.swap(first + below(stream, end - first), seat)


class CrossMatching(Seating):
    """Everyone in the smallest population meets different agents of the others.

    Agents play together whose seats are equally far from their populations' first. Each agent
    left over plays drawn agents, who are not paid for it.
    """

    company: OneOfEachRole
    games: int  # in a round: the size of the smallest population
    drawn: Integers  # by agent left over: its co-players

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(
            **cls.unseated(setting)._asdict(),
            company=OneOfEachRole.new(setting),
            games=min(setting.process.sizes),
            drawn=np.empty((setting.size, setting.game.seats), np.int32),
        )

    def new_round(self, world: World, stream: Stream) -> None:
        for count in range(world.structure.populations() + 1):
            self.settled[count] = 0

    def open_seats(self, roles: Structure, population: int) -> tuple[int, int]:
        """The population's first seat that is not yet settled, and the one past the last."""
        first, end = roles.members(population)
        return first + self.settled[_SEATED], end - self.settled[unsigned(_SPARE + population)]

    def settle(self, roles: Structure, agent: int, own: int, stream: Stream) -> None:
        """Draw the agent's co-players, unless it has them already. `own` is its population."""
        first, end = self.open_seats(roles, own)
        if not first <= self.seat_of[unsigned(agent)] < end:
            return
        if below(stream, end - first) < self.games - self.settled[_SEATED]:
            self.seat(agent, first)
            for k in range(roles.populations() - 1):
                first, end = self.open_seats(roles, k + (k >= own))
                self.fill_seat(first, first, end, stream)
            self.settled[_SEATED] += 1
        else:
            self.seat(agent, end - 1)
            for k in range(roles.populations() - 1):
                first, end = roles.members(k + (k >= own))
                self.drawn[unsigned(agent), k] = first + below(stream, end - first)
            self.settled[_SPARE + own] += 1

    def coplayer(self, roles: Structure, agent: int, own: int, k: int) -> int:
        """The settled agent's co-player from the `k`th of the other populations."""
        game = self.seat_of[unsigned(agent)] - roles.members(own)[0]
        if game >= self.games:
            return signed(self.drawn[unsigned(agent), k])
        return signed(self.agent_in[unsigned(roles.members(k + (k >= own))[0] + game)])

    def partner_of(self, world: World, agent: int, stream: Stream) -> int:
        own = world.structure.population_of(agent)
        self.settle(world.structure, agent, own, stream)
        return self.coplayer(world.structure, agent, own, 0)

    def payoff(self, world: World, agent: int, strategy: int, stream: Stream) -> float:
        roles = world.structure
        own, column, coplayer = roles.population_of(agent), 0, 0
        self.settle(roles, agent, own, stream)
        for k in range(roles.populations() - 1):
            coplayer = self.coplayer(roles, agent, own, k)
            column += self.company.term(world, own, coplayer)
        payoff = self.payoffs.in_column(world, agent, strategy, column, coplayer)
        return self.payoffs.as_fitness(payoff, 1)

    def draws(self) -> list[NDArray]:
        return [self.agent_in, self.seat_of, self.settled, self.drawn]

    def partners(self, world: World) -> Integers | None:
        if world.structure.populations() > 2:
            return None
        firsts = (world.structure.members(population)[0] for population in range(2))
        rows, columns = (self.agent_in[first : first + self.games] for first in firsts)
        partners = self.drawn[:, 0].copy()
        partners[rows], partners[columns] = columns, rows
        return partners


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
