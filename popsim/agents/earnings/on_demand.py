"""`expected` and `total` from formulas that no table holds. A fitness is summed when asked for."""

from typing import Self

import numpy as np

from popsim.agents.earnings.company import Neighborhoods
from popsim.agents.earnings.everyone import every_group
from popsim.agents.earnings.payoffs import Payoffs, payoffs_of
from popsim.agents.setting import Setting
from popsim.agents.world import Earnings, World
from popsim.core.compiled import Floats, Integers, signed
from popsim.core.stream import Stream
from popsim.games.compositions import Samples, counts_of
from popsim.games.profiles import Profiles


class OnDemand(Earnings):
    payoffs: Payoffs
    averages: bool  # whether fitness is the mean over an agent's games, or their sum
    self_play: bool
    sums: Floats  # by population: its summed fitness and its agents, or 0 while out of date

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(
            payoffs=payoffs_of(setting),
            averages=setting.revision.fitness == "expected",
            self_play=setting.revision.self_play,
            sums=np.zeros((len(setting.process.sizes), 2)),
        )

    def earned_with(self, world: World, agent: int, strategy: int) -> float:
        """The agent's fitness if it played `strategy`, before any rounding."""
        raise NotImplementedError

    def payoff(self, world: World, agent: int, strategy: int, stream: Stream) -> float:
        if not world.structure.has_company(agent):
            return 0.0
        return self.payoffs.as_fitness(self.earned_with(world, agent, strategy), 1)

    def mean_fitness(self, world: World, agent: int) -> float:
        population = world.structure.population_of(agent)
        sums = self.sums[population]
        if not sums[1]:
            first, end = world.structure.members(population)
            for member in range(first, end):
                if world.structure.opponents(member):
                    if world.structure.has_company(member):
                        sums[0] += self.earned_with(world, member, world.strategy_of(member))
                    sums[1] += 1.0
        return sums[0] / sums[1]

    def switched(self, world: World, agent: int, old: int, new: int) -> None:
        self.sums[:] = 0.0

    def tally(self, world: World) -> None:
        self.sums[:] = 0.0


class AgainstTheField(OnDemand):
    def earned_with(self, world: World, agent: int, strategy: int) -> float:
        return self.payoffs.in_pair(world, agent, strategy, agent)


class AgainstEachOpponent(OnDemand):
    def earned_with(self, world: World, agent: int, strategy: int) -> float:
        structure = world.structure
        total = self.payoffs.in_pair(world, agent, strategy, agent) if self.self_play else 0.0
        for k in range(structure.opponents(agent)):
            opponent = signed(structure.opponent(agent, k))
            payoff = self.payoffs.in_pair(world, agent, strategy, opponent)
            total += structure.weighed(agent, k, payoff)
        games = structure.games(agent) + self.self_play
        return total / games if self.averages and games else total


class InEachProfile(OnDemand):
    """With three roles or more: over every choice of an agent from each other role."""

    profiles: Profiles

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(**OnDemand.new(setting)._asdict(), profiles=setting.game.profiles)

    def earned_with(self, world: World, agent: int, strategy: int) -> float:
        total = 0.0
        for column in self.profiles.met_by(strategy):
            ways = self.profiles.ways(column, world.counts)
            if ways:
                total += ways * self.payoffs.in_column(world, agent, strategy, column, agent)
        return total / world.structure.games(agent) if self.averages else total


class InEachNeighborhood(OnDemand):
    groups: Neighborhoods

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(**OnDemand.new(setting)._asdict(), groups=Neighborhoods.new(setting))

    def earned_with(self, world: World, agent: int, strategy: int) -> float:
        total = self.groups.total_in(world, self.payoffs, agent, strategy)
        return total / (world.structure.opponents(agent) + 1) if self.averages else total


class InEachGroup(OnDemand):
    """The mean over all groups that the agent could join in a mixed population."""

    groups: Samples
    coplayers: Integers  # by group and strategy
    others: Floats  # scratch, by strategy

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(
            **OnDemand.new(setting)._asdict(),
            groups=setting.shared(every_group),
            coplayers=counts_of(setting.strategies, setting.game.seats),
            others=np.zeros(setting.strategies),
        )

    def earned_with(self, world: World, agent: int, strategy: int) -> float:
        for other in range(len(self.others)):
            self.others[other] = world.counts[other] - (other == world.strategy_of(agent))
        mean, seats = 0.0, self.groups.members.shape[1]
        for group in range(len(self.coplayers)):
            chance = self.groups.chance(
                group, self.others, float(world.structure.peers(agent)), 1.0
            )
            if chance:
                members = self.coplayers[group]
                mean += chance * self.payoffs.in_group(world, agent, strategy, members, -1, seats)
        return mean
