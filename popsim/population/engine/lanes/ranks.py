"""`imitate-best` on a network, with the law of `Fittest`, where most agents revise at once.

Each agent gets a *rank*: its fitness, with its strategy in the lowest bits. It gets a second with
those bits inverted. The greatest of each kind in view name the same strategy, unless two tie.
"""

from typing import Self, cast

import numpy as np

from popsim.agents.batch import Batch
from popsim.agents.setting import Setting
from popsim.agents.stencil import Stencil
from popsim.agents.world import NOBODY, World
from popsim.core.compiled import Floats, Integers, inlined, signed, unsigned
from popsim.core.intrinsics import scalar_item, select
from popsim.core.stream import Stream
from popsim.families.fittest import Fittest
from popsim.games.matrix import MOST_STRATEGIES
from popsim.population.engine.lanes.lattice_codes import CODE_MASK, Codes, fitness_by_cell, span_of

_STRATEGY_BITS = MOST_STRATEGIES - 1
_FEW_STRATEGY_BITS = 15  # a lattice's codes have room for 9 strategies at most
_TIED = MOST_STRATEGIES  # in place of a strategy


class Ranked(Fittest):
    def winner(self, world: World, agent: int) -> int:
        """The strategy of the fittest in the agent's view, or `_TIED`."""
        raise NotImplementedError

    def revise(self, world: World, batch: Batch, count: int, listed: int, stream: Stream) -> int:
        for row in range(count):
            agent = signed(batch.revisers[row])
            new = self.winner(world, agent)
            if new == _TIED:
                new = self.decide(world, agent, agent, stream)[0]
            new, changes = world.agents.stage(world, listed, agent, new, NOBODY, stream)
            listed = batch.note(listed, agent, new, changes)
        return listed


class RankedOnNetwork(Ranked):
    ranks: Floats  # by agent: the plain one and the inverted one

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(draws=0, ranks=np.empty((setting.size, 2)))

    def prepare(self, world: World, stream: Stream) -> None:
        for agent in range(len(self.ranks)):
            rank = _bits_of(world.earnings.fitness_of(world, agent, stream)) & ~_STRATEGY_BITS
            rank |= world.strategy_of(agent)
            self.ranks[agent, 0] = np.int64(rank).view(np.float64)
            self.ranks[agent, 1] = np.int64(rank ^ _STRATEGY_BITS).view(np.float64)

    def winner(self, world: World, agent: int) -> int:
        ranks = self.ranks
        plain, inverted = ranks[unsigned(agent), 0], ranks[unsigned(agent), 1]
        for k in range(world.structure.peers(agent)):
            peer = world.structure.peer(agent, k)
            plain = select(plain > ranks[peer, 0], plain, ranks[peer, 0])
            inverted = select(inverted > ranks[peer, 1], inverted, ranks[peer, 1])
        strategy = _bits_of(plain) & _STRATEGY_BITS
        return strategy if strategy == ~_bits_of(inverted) & _STRATEGY_BITS else _TIED


@inlined
def _bits_of(number: float) -> int:
    return signed(np.float64(number).view(np.int64))  # type: ignore[arg-type]


class RankedOnLattice(Ranked):
    """Ranks are small whole numbers here, whose greatest are taken for all agents at once."""

    by_cell: Integers  # the place of its fitness in their order, over its strategy
    can_tie: bool  # whether two strategies can have the same fitness
    winners: Integers  # by agent. It first holds the agent's own rank
    plain: Integers  # by agent: the greatest rank in its view
    inverted: Integers

    @classmethod
    def new(cls, setting: Setting) -> Self:
        fitness = setting.shared(fitness_by_cell)
        cells = np.flatnonzero(~np.isnan(fitness))
        levels, places = np.unique(fitness[cells], return_inverse=True)
        ranks = np.zeros(len(fitness), np.uint16)
        ranks[cells] = places * (_FEW_STRATEGY_BITS + 1) + (cells & CODE_MASK) // span_of(setting)
        return cls(
            draws=0,
            by_cell=ranks,
            can_tie=len(np.unique(ranks[cells])) > len(levels),
            winners=np.zeros(setting.size, np.uint16),
            plain=np.zeros(setting.size, np.uint16),
            inverted=np.zeros(setting.size, np.uint16),
        )

    def prepare(self, world: World, stream: Stream) -> None:
        cells, own = cast(Codes, world.earnings).cells, self.winners
        plain, inverted = self.plain, self.inverted
        for agent in range(len(cells)):
            own[agent] = scalar_item(self.by_cell, cells[agent])
        _greatest_in_view(world, own, plain)
        if self.can_tie:
            for agent in range(len(cells)):
                own[agent] ^= _FEW_STRATEGY_BITS
            _greatest_in_view(world, own, inverted)
        for agent in range(len(cells)):
            tied = self.can_tie & (plain[agent] ^ inverted[agent] != _FEW_STRATEGY_BITS)
            own[agent] = _TIED if tied else plain[agent] & _FEW_STRATEGY_BITS

    def winner(self, world: World, agent: int) -> int:
        return signed(self.winners[unsigned(agent)])


@inlined
def _greatest_in_view(world: World, own: Integers, greatest: Integers) -> None:
    for agent in range(len(own)):
        greatest[agent] = 0
    cast(Stencil, world.structure).spread(own, greatest, greatest=True)
    for agent in range(len(own)):
        greatest[agent] = max(own[agent], greatest[agent])
