"""A network whose links are cut and made during a run."""

from typing import Self

import numpy as np

from popsim.agents.adjacency import Adjacency
from popsim.agents.habitats import Sites
from popsim.agents.structures import Structure
from popsim.agents.world import NOBODY, State
from popsim.core.compiled import Integers, signed, unsigned
from popsim.core.intrinsics import prefetch, scalar_item
from popsim.core.stream import Stream, below
from popsim.games.agent_rates import NEW_PARTNERS

_START, _DEGREE, _ROOM = range(3)
_USED, _WIDEST = range(2)
_SPARE = 4  # places in a list beyond its length, or beyond twice that once it has moved
_ALIKE, _NEIGHBOR_OF_OTHER = NEW_PARTNERS.index("alike"), NEW_PARTNERS.index("neighbor-of-other")


class PaddedGraph(Structure):
    """Each list of neighbors has room to spare. One that is full moves to the end of the pool."""

    lists: Integers  # by agent: where its list starts in the pool, its length and its room
    pool: Integers
    extent: Integers  # how much of the pool is used, and the greatest degree so far

    @classmethod
    def of(cls, graph: Adjacency, strategies: int) -> Self:
        degrees = graph.degrees.astype(np.int64)
        rooms, widest = degrees + _SPARE, int(degrees.max())
        starts, used = rooms.cumsum() - rooms, int(rooms.sum())
        pool = np.zeros(2 * used + 2 * (2 * widest + _SPARE), np.uint32)
        pool[_places(starts, degrees)] = graph.neighbors
        lists = np.column_stack([starts, degrees, rooms])
        return cls(len(degrees), strategies, lists, pool, extent=np.array([used, widest]))

    @property
    def adjacency(self) -> Adjacency:
        starts, degrees = self.lists[:, _START], self.lists[:, _DEGREE]
        return Adjacency(np.append(0, degrees.cumsum()), self.pool[_places(starts, degrees)])

    def list_of(self, agent: int) -> list[int]:
        """For Python."""
        start, degree, _ = self.lists[agent].tolist()
        return self.pool[start : start + degree].tolist()

    def peers(self, agent: int) -> int:
        return self.lists[unsigned(agent), _DEGREE]

    def peer(self, agent: int, k: int) -> int:
        return signed(scalar_item(self.pool, self.lists[unsigned(agent), _START] + k))

    def announce(self, agents: Integers, count: int) -> None:
        for k in range(count):
            self.load_list(agents[k])

    def load_list(self, agent: int) -> None:
        prefetch(self.pool, self.lists[unsigned(agent), _START])

    def widest(self) -> int:
        return self.extent[_WIDEST]

    def has_room(self) -> bool:
        """For both ends of one link to move their lists."""
        return self.extent[_USED] + 2 * (2 * self.widest() + _SPARE) <= len(self.pool)

    def find_link(self, agent: int, other: int) -> int:
        """Where the other stands in the agent's stretch of the pool, or -1."""
        start, found = self.lists[unsigned(agent), _START], -1
        for place in range(start, start + self.peers(agent)):
            if self.pool[unsigned(place)] == other:
                found = place
        return found

    def add_end(self, agent: int, other: int) -> None:
        own, degree = self.lists[unsigned(agent)], self.peers(agent)
        if degree == own[_ROOM]:
            for k in range(degree):
                self.pool[self.extent[_USED] + k] = self.pool[own[_START] + k]
            own[_START], own[_ROOM] = self.extent[_USED], 2 * degree + _SPARE
            self.extent[_USED] += own[_ROOM]
        self.pool[unsigned(own[_START] + degree)] = other
        own[_DEGREE] = degree + 1
        self.extent[_WIDEST] = max(self.extent[_WIDEST], degree + 1)

    def remove_end(self, agent: int, other: int) -> None:
        own, place = self.lists[unsigned(agent)], self.find_link(agent, other)
        own[_DEGREE] -= 1
        self.pool[unsigned(place)] = self.pool[unsigned(own[_START] + own[_DEGREE])]

    def link(self, agent: int, other: int) -> None:
        self.add_end(agent, other)
        self.add_end(other, agent)

    def unlink(self, agent: int, other: int) -> None:
        self.remove_end(agent, other)
        self.remove_end(other, agent)


def _places(starts: Integers, degrees: Integers) -> Integers:
    """In the pool, of the entries of all lists in turn."""
    return np.repeat(starts - (degrees.cumsum() - degrees), degrees) + np.arange(degrees.sum())


class RewiredSites(Sites):
    layout: PaddedGraph
    new_partners: int  # a position in `NEW_PARTNERS`

    def has_room(self) -> bool:
        return self.layout.has_room()

    def widest(self) -> int:
        return self.layout.widest()

    def relink(self, state: State, agent: int, other: int, stream: Stream) -> None:
        if self.new_partners == _NEIGHBOR_OF_OTHER:
            partner = self.draw_among_neighbors(agent, other, stream)
        else:
            partner = self.draw_among_all(state, agent, stream)
        if partner != NOBODY:
            self.layout.load_list(other)  # both at once, or each would be waited for in turn
            self.layout.load_list(partner)
            self.layout.unlink(agent, other)
            self.layout.link(agent, partner)
            self.forget_neighbors()

    def suits(self, agent: int, partner: int) -> bool:
        """Whether the partner is of the kind that the agent looks for."""
        if self.new_partners == _ALIKE:
            return self.strategy[unsigned(partner)] == self.strategy[unsigned(agent)]
        return self.is_alive(partner)

    def is_stranger(self, agent: int, partner: int) -> bool:
        return partner != agent and self.layout.find_link(agent, partner) < 0

    def draw_among_all(self, state: State, agent: int, stream: Stream) -> int:
        degree = self.layout.peers(agent)
        alike = state.counts[self.strategy[unsigned(agent)]]
        strangers = (alike if self.new_partners == _ALIKE else self.living[0]) - 1
        if strangers <= degree:  # only then can all who suit be neighbors already
            for k in range(degree):
                strangers -= self.suits(agent, self.layout.peer(agent, k))
        while strangers:
            partner = below(stream, self.size)
            if self.suits(agent, partner) and self.is_stranger(agent, partner):
                return partner
        return NOBODY

    def draw_among_neighbors(self, agent: int, other: int, stream: Stream) -> int:
        """Draws without replacement from the other's living neighbors, until one is a stranger."""
        left, partner = self.peers(other), NOBODY
        while left and partner == NOBODY:
            k = below(stream, left)
            if self.is_stranger(agent, self.peer(other, k)):
                partner = self.peer(other, k)
            left -= 1
            self.occupied[k] = self.occupied[left]
        self.forget_neighbors()
        return partner
