"""Whom an agent meets in one game: an opponent, the other roles, a group, or a neighborhood."""

from typing import Self

import numpy as np

from popsim.agents.earnings.payoffs import Payoffs
from popsim.agents.setting import Setting
from popsim.agents.world import Part, World
from popsim.core.compiled import Integers, signed, unsigned
from popsim.core.stream import Stream, below


class Company(Part):
    def draw_payoff(
        self, world: World, payoffs: Payoffs, agent: int, strategy: int, stream: Stream
    ) -> float:
        """What the agent earns by playing `strategy` in one drawn game."""
        raise NotImplementedError


class DrawnOpponent(Company):
    self_play: bool

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(setting.revision.self_play)

    def draw_payoff(
        self, world: World, payoffs: Payoffs, agent: int, strategy: int, stream: Stream
    ) -> float:
        opponent = world.structure.draw_game(agent, self.self_play, stream)
        return payoffs.in_pair(world, agent, strategy, opponent) if opponent >= 0 else 0


class OneOfEachRole(Company):
    """The column of payoffs is a sum, with a term for each co-player."""

    terms: Integers  # by the agent's population, and a co-player's strategy

    @classmethod
    def new(cls, setting: Setting) -> Self:
        game = setting.game
        terms = np.zeros((len(game.roles), setting.strategies), np.int64)
        for row, own in zip(terms, game.numbers, strict=True):
            stride = 1  # the last role's strategy changes from each column to the next
            for role in (other for other in reversed(game.numbers) if other != own):
                row[role] = stride * np.arange(len(role))
                stride *= len(role)
            row[role] += game.columns_of(own).start
        return cls(terms)

    def term(self, world: World, population: int, coplayer: int) -> int:
        return self.terms[unsigned(population), unsigned(world.strategy_of(coplayer))]

    def draw_payoff(
        self, world: World, payoffs: Payoffs, agent: int, strategy: int, stream: Stream
    ) -> float:
        roles = world.structure
        own, column, coplayer = roles.population_of(agent), 0, 0
        for seat in range(roles.populations() - 1):
            first, end = roles.members(seat + (seat >= own))
            coplayer = first + below(stream, end - first)
            column += self.term(world, own, coplayer)
        return payoffs.in_column(world, agent, strategy, column, coplayer)


class DrawnGroup(Company):
    """Distinct others from a mixed population."""

    seats: int
    coplayers: Integers  # scratch, by strategy

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(setting.game.seats, np.zeros(setting.strategies, np.int64))

    def draw_payoff(
        self, world: World, payoffs: Payoffs, agent: int, strategy: int, stream: Stream
    ) -> float:
        own, coplayers = world.strategy_of(agent), self.coplayers
        coplayers[:] = 0
        for seat in range(self.seats):
            # The drawn agent's rank among those left, sorted by strategy, tells its strategy.
            rank = below(stream, world.structure.peers(agent) - seat)
            chosen = 0
            for other in range(len(coplayers) - 1):
                rank -= world.counts[other] - coplayers[other] - (other == own)
                chosen += rank >= 0
            coplayers[chosen] += 1
        return payoffs.in_group(world, agent, strategy, coplayers, -1, self.seats)


class Neighborhoods(Company):
    """Each agent hosts a group of itself and its neighbors."""

    counts: Integers  # by strategy, in the group last counted

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(np.zeros(setting.strategies, np.int64))

    def count_group(self, world: World, host: int) -> int:
        """Count the host's group, and return how many co-players a member has."""
        self.counts[:] = 0
        degree = world.structure.opponents(host)
        for k in range(degree + 1):
            self.counts[world.strategy_of(world.structure.group_member(host, k))] += 1
        return degree

    def payoff_in(self, world: World, payoffs: Payoffs, agent: int, strategy: int, k: int) -> float:
        """The agent's payoff in the `k`th of its groups."""
        seats = self.count_group(world, world.structure.group_member(agent, k))
        own = signed(world.strategy_of(agent))
        return payoffs.in_group(world, agent, strategy, self.counts, own, seats)

    def total_in(self, world: World, payoffs: Payoffs, agent: int, strategy: int) -> float:
        total: float = 0  # stays whole with a table in whole units
        for k in range(world.structure.opponents(agent) + 1):
            total += self.payoff_in(world, payoffs, agent, strategy, k)
        return total

    def draw_payoff(
        self, world: World, payoffs: Payoffs, agent: int, strategy: int, stream: Stream
    ) -> float:
        k = below(stream, world.structure.opponents(agent) + 1)
        return self.payoff_in(world, payoffs, agent, strategy, k)
