"""The Moran rule on a network: a parent drawn from all agents takes a neighbor's place.

An agent without neighbors has no fitness to compete with. It gets its 1/N of the events, to mutate.
"""

from typing import Self

import numpy as np

from popsim.agents.setting import Setting
from popsim.agents.structures import Structure
from popsim.agents.world import NOBODY, World
from popsim.core.compiled import Floats, inlined, unsigned
from popsim.core.stream import Stream, below, uniform
from popsim.families.base.agents import Revising
from popsim.families.fertility import Fertility, check_bound

_HALVINGS = 0.5 ** np.arange(1_076.0)  # ends in 0
_LEVEL, _MASS = range(2)


@inlined
def _linked(structure: Structure, agent: int) -> bool:
    return structure.peers(agent) + structure.followers(agent) > 0


@inlined
def _place_offspring(world: World, parent: int, stream: Stream) -> tuple[int, int, bool]:
    if not world.structure.followers(parent):
        return NOBODY, parent, False
    agent = world.structure.draw_follower(parent, stream)
    return agent, parent, world.may_differ(agent, parent)


def least_fertility(setting: Setting) -> float:
    """The least that an agent can have, as a fraction of the most."""
    return Fertility.of(setting.revision).relative(*setting.process.fitness_ranges()[0])


class ParentByRejection(Revising):
    fertility: Fertility
    loners: bool  # whether any agent has no neighbors
    highest: float  # no fitness exceeds it
    least: float  # no relative fertility is below it

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(
            fertility=Fertility.of(setting.revision),
            loners=setting.peers[0] == 0,
            highest=float(setting.process.fitness_ranges()[0][1]),
            least=setting.shared(least_fertility),
        )

    def pick(self, world: World, stream: Stream) -> tuple[int, int, bool]:
        graph = world.structure
        parent = below(stream, graph.size)
        if self.loners and not _linked(graph, parent):
            return parent, parent, False
        while True:
            if not self.loners or _linked(graph, parent):
                drawn, fitness = uniform(stream), world.earnings.fitness_of(world, parent, stream)
                check_bound(fitness, self.highest)
                if drawn < self.least or drawn < self.fertility.relative(fitness, self.highest):
                    return _place_offspring(world, parent, stream)
            parent = below(stream, graph.size)


class ParentByTree(Revising):
    """A binary tree of sums: node `k` adds up `2k` and `2k + 1`, and node `N + agent` is a leaf.

    A sum is kept as `mass * 2**level`, so that no strength of selection can overflow it.
    """

    fertility: Fertility
    loners: bool
    nodes: Floats  # by node: its level and its mass
    in_groups: bool  # then a switch changes the fitness of the neighbors' neighbors too

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(
            fertility=Fertility.of(setting.revision),
            loners=setting.peers[0] == 0,
            nodes=np.zeros((2 * setting.size, 2)),
            in_groups=bool(setting.game.group_size),
        )

    def mass_at(self, node: int, level: float) -> float:
        drop = min(level - self.nodes[unsigned(node), _LEVEL], len(_HALVINGS) - 1.0)
        return self.nodes[unsigned(node), _MASS] * _HALVINGS[unsigned(int(drop))]

    def add_up(self, node: int) -> None:
        left, right = unsigned(2 * node), unsigned(2 * node + 1)
        level = max(self.nodes[left, _LEVEL], self.nodes[right, _LEVEL])
        self.nodes[unsigned(node), _LEVEL] = level
        self.nodes[unsigned(node), _MASS] = self.mass_at(left, level) + self.mass_at(right, level)

    def set_leaf(self, world: World, agent: int, stream: Stream) -> int:
        leaf = world.structure.size + agent
        log_weight = self.fertility.log2(world.earnings.fitness_of(world, agent, stream))
        log_weight = log_weight if _linked(world.structure, agent) else -1e300
        level = np.floor(log_weight)
        self.nodes[leaf, _LEVEL], self.nodes[leaf, _MASS] = level, np.exp2(log_weight - level)
        return leaf

    def prepare(self, world: World, stream: Stream) -> None:
        for agent in range(world.structure.size):
            self.set_leaf(world, agent, stream)
        for node in range(world.structure.size - 1, 0, -1):
            self.add_up(node)

    def pick(self, world: World, stream: Stream) -> tuple[int, int, bool]:
        if self.loners:
            agent = below(stream, world.structure.size)
            if not _linked(world.structure, agent):
                return agent, agent, False
        level = self.nodes[1, _LEVEL]
        target, node = uniform(stream) * self.nodes[1, _MASS], 1
        while node < world.structure.size:
            left = self.mass_at(2 * node, level)
            goes_right = target >= left
            target -= left * goes_right
            node = 2 * node + goes_right
        return _place_offspring(world, node - world.structure.size, stream)

    def follow(self, world: World, agent: int, stream: Stream) -> None:
        graph = world.structure
        for k in range(graph.dependents(agent) + 1):
            near = graph.dependent(agent, k) if k < graph.dependents(agent) else agent
            self.reweigh(world, near, stream)
            if self.in_groups:
                for m in range(graph.opponents(near)):
                    self.reweigh(world, graph.opponent(near, m), stream)

    def reweigh(self, world: World, agent: int, stream: Stream) -> None:
        node = self.set_leaf(world, agent, stream) // 2
        while node:
            self.add_up(node)
            node //= 2
