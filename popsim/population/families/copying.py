"""Rules by which an agent copies another."""

from typing import NamedTuple

import numpy as np

from popsim.compiled import implements, larger, select
from popsim.population.families.protocol import Revising
from popsim.population.structures import draw_peer
from popsim.population.world import World
from popsim.rules.rule import Formula
from popsim.stream import Stream, below, uniform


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

    def glance(self, world: World, agent: int, stream: Stream) -> tuple[int, bool]:
        if self.candidates:
            return agent, True
        strategy, own = world.strategy_of(agent), world.earnings.fitness_of(world, agent, stream)
        best_alike, best_unlike = own, -np.inf
        for k in range(world.structure.peers(agent)):
            peer = world.structure.peer(agent, k)
            fitness = world.earnings.fitness_of(world, peer, stream)
            alike = world.strategy_of(peer) == strategy
            best_alike = larger(best_alike, select(alike, fitness, -np.inf))
            best_unlike = larger(best_unlike, select(alike, -np.inf, fitness))
        return agent, (best_unlike > own) & (best_unlike >= best_alike)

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
            winner, best = select(fitness > best, theirs, winner), larger(fitness, best)
        return winner
