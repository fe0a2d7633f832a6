"""Rules by which an agent copies another."""

from typing import Any, NamedTuple

import numpy as np

from popsim.compiled import Integers, implements, select, signed, unsigned
from popsim.games.matrix import MOST_STRATEGIES
from popsim.population.batch import Batch
from popsim.population.families.protocol import Revising
from popsim.population.structures import draw_peer
from popsim.population.world import World
from popsim.rules.rule import Formula
from popsim.stream import Stream, below, uniform

_STRATEGY_BITS = MOST_STRATEGIES - 1
_ALL_BUT_SIGN = 2**63 - 1


@implements(Revising)
class Pairwise(NamedTuple):
    """Look at one drawn peer, and copy it with the formula's probability."""

    formulas: tuple[Formula, Formula]  # by population
    per_game: bool
    own_games: int  # games besides one with each opponent

    def glance(self, world: World, agent: int, stream: Stream) -> tuple[int, bool]:
        model = draw_peer(world.structure, agent, stream)
        return model, world.strategy_of(model) != world.strategy_of(agent)

    def decide(self, world: World, agent: int, model: int, stream: Stream) -> int:
        own = world.earnings.fitness_of(world, agent, stream)
        other = world.earnings.fitness_of(world, model, stream)
        if self.per_game:
            opponents = max(world.structure.opponents(agent), world.structure.opponents(model))
            own, other = own / (opponents + self.own_games), other / (opponents + self.own_games)
        copies = uniform(stream) < self.formulas[world.structure.side(agent)].probability(
            own, other
        )
        return world.strategy_of(select(copies, model, agent))


@implements(Revising)
class Fittest(NamedTuple):
    """Copy the fittest in view. A tie with oneself keeps one's own; other ties fall at random."""

    candidates: int  # how many peers are drawn; 0 for all neighbors

    def decide(self, world: World, agent: int, model: int, stream: Stream) -> int:
        structure = world.structure
        best, tied = world.earnings.fitness_of(world, agent, stream), 0
        winner = world.strategy_of(agent)
        for k in range(self.candidates or structure.peers(agent)):
            peer = (
                draw_peer(structure, agent, stream) if self.candidates else structure.peer(agent, k)
            )
            fitness, theirs = (
                world.earnings.fitness_of(world, peer, stream),
                world.strategy_of(peer),
            )
            ties = (fitness == best) & (tied > 0)
            tied = select(fitness > best, 1, tied + ties)
            if ties & (theirs != winner) and not below(stream, tied):
                winner = theirs
            winner, best = select(fitness > best, theirs, winner), max(fitness, best)
        return winner


@implements(Fittest)
class FittestOfGeneration(NamedTuple):
    """`Fittest` on a network, when so many revise that ranking everyone first pays off."""

    candidates: int
    ranks: Integers  # by agent: the high bits sort like its fitness, the low ones are its strategy

    def prepare(self, world: World, stream: Stream) -> None:
        for agent in range(len(self.ranks)):
            fitness: Any = np.float64(world.earnings.fitness_of(world, agent, stream))
            pattern = fitness.view(np.int64)
            pattern ^= (pattern >> 63) & _ALL_BUT_SIGN  # negative floats sort backward
            self.ranks[agent] = pattern & ~_STRATEGY_BITS | world.strategy_of(agent)

    def revise(self, world: World, batch: Batch, count: int, listed: int, stream: Stream) -> int:
        for row in range(count):
            agent = signed(batch.revisers[row])
            # The fittest with the last strategy, and with the first: they differ only in a tie.
            last = self.ranks[unsigned(agent)]
            first = last ^ _STRATEGY_BITS
            for k in range(world.structure.peers(agent)):
                rank = self.ranks[world.structure.peer(agent, k)]
                last, first = max(last, rank), max(first, rank ^ _STRATEGY_BITS)
            new = last & _STRATEGY_BITS
            if last != first ^ _STRATEGY_BITS:
                new = self.decide(world, agent, agent, stream)  # type: ignore[attr-defined]
            listed = batch.note(world, listed, agent, new)
        return listed
