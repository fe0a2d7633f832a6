"""`expected` and `total` on a network. Each agent's fitness is kept, and follows every switch."""

from typing import Self

import numpy as np

from popsim.agents.earnings.company import Neighborhoods
from popsim.agents.earnings.payoffs import FromTable, table_of
from popsim.agents.setting import Setting
from popsim.agents.world import Earnings, World
from popsim.core.compiled import Floats, Integers, unsigned
from popsim.core.stream import Stream


class Ledger(Earnings):
    payoffs: FromTable  # in whole units, so that totals never drift
    totals: Integers  # by agent
    fitness: Floats  # by agent
    averages: bool  # whether fitness is the mean over an agent's games, or their sum
    own_games: int  # games besides one for each neighbor
    keeps_mean: bool
    sum: Floats  # of `fitness` over the agents who have neighbors, and their number once counted

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(
            payoffs=setting.shared(table_of),
            totals=np.zeros(setting.size, np.int64),
            fitness=np.zeros(setting.size),
            averages=setting.revision.fitness == "expected",
            own_games=setting.process.own_games,
            keeps_mean=setting.revision.rule.against_mean,
            sum=np.zeros(2),
        )

    def total_with(self, world: World, agent: int, strategy: int) -> float:
        """The agent's payoffs in all its games, if it played `strategy`."""
        raise NotImplementedError

    def fitness_from(self, world: World, agent: int, total: float) -> float:
        games = world.structure.games(agent) + self.own_games if self.averages else 1
        return self.payoffs.as_fitness(total, games if games else 1)

    def enter(self, world: World, agent: int, total: float) -> None:
        row, fitness = unsigned(agent), self.fitness_from(world, agent, total)
        if self.keeps_mean and world.structure.opponents(agent):
            self.sum[0] += fitness - self.fitness[row]
        self.totals[row], self.fitness[row] = total, fitness

    def credit(self, world: World, agent: int, amount: int) -> None:
        self.enter(world, agent, self.totals[unsigned(agent)] + amount)

    def payoff(self, world: World, agent: int, strategy: int, stream: Stream) -> float:
        return self.fitness_from(world, agent, self.total_with(world, agent, strategy))

    def fitness_of(self, world: World, agent: int, stream: Stream) -> float:
        return self.fitness[unsigned(agent)]

    def mean_fitness(self, world: World, agent: int) -> float:
        if not self.sum[1]:
            for other in range(world.structure.size):
                self.sum[1] += world.structure.opponents(other) > 0
        return self.sum[0] / self.sum[1]

    def tallies_after(self, switches: int) -> bool:
        return switches > len(self.totals) // 8

    def kept_fitness(self) -> Floats:
        return self.fitness


class AgainstNeighbors(Ledger):
    def total_with(self, world: World, agent: int, strategy: int) -> int:
        earned = self.payoffs.cells[unsigned(strategy)]
        total = self.own_games * earned[unsigned(strategy)]
        for k in range(world.structure.opponents(agent)):
            payoff = earned[world.strategy_of(world.structure.opponent(agent, k))]
            total += int(world.structure.weighed(agent, k, payoff))
        return total

    def switched(self, world: World, agent: int, old: int, new: int) -> None:
        structure = world.structure
        for k in range(structure.dependents(agent)):
            neighbor = structure.dependent(agent, k)
            earned = self.payoffs.cells[world.strategy_of(neighbor)]
            # Each is rounded by itself, so that what is taken back is exactly what was paid.
            gained = int(structure.weighed_for(agent, k, earned[unsigned(new)]))
            lost = int(structure.weighed_for(agent, k, earned[unsigned(old)]))
            self.credit(world, neighbor, gained - lost)
        self.enter(world, agent, self.total_with(world, agent, new))

    def tally(self, world: World) -> None:
        for agent in range(world.structure.size):
            self.enter(world, agent, self.total_with(world, agent, world.strategy_of(agent)))


class InNeighborhoods(Ledger):
    groups: Neighborhoods
    amounts: Integers  # scratch, by strategy: what each member of a group is to be paid

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(
            **Ledger.new(setting)._asdict(),
            groups=Neighborhoods.new(setting),
            amounts=np.zeros(setting.strategies, np.int64),
        )

    def total_with(self, world: World, agent: int, strategy: int) -> float:
        return self.groups.total_in(world, self.payoffs, agent, strategy)

    def add_amounts(self, world: World, seats: int, sign: int) -> None:
        """Add or subtract the payoffs in the group last counted."""
        members = self.groups.counts
        for strategy in range(len(members)):
            if members[strategy]:
                payoff = self.payoffs.in_group(world, 0, strategy, members, strategy, seats)
                self.amounts[strategy] += sign * payoff

    def pay_group(self, world: World, host: int) -> None:
        for k in range(world.structure.opponents(host) + 1):
            member = world.structure.group_member(host, k)
            self.credit(world, member, self.amounts[world.strategy_of(member)])

    def switched(self, world: World, agent: int, old: int, new: int) -> None:
        members, own_total = self.groups.counts, 0
        for k in range(world.structure.opponents(agent) + 1):
            host = world.structure.group_member(agent, k)
            seats = self.groups.count_group(world, host)
            self.amounts[:] = 0
            self.add_amounts(world, seats, 1)
            own_total += self.amounts[unsigned(new)]
            members[new] -= 1
            members[old] += 1
            self.add_amounts(world, seats, -1)
            self.pay_group(world, host)
        self.enter(world, agent, own_total)

    def tally(self, world: World) -> None:
        self.totals[:] = 0
        for host in range(world.structure.size):
            self.amounts[:] = 0
            self.add_amounts(world, self.groups.count_group(world, host), 1)
            self.pay_group(world, host)
