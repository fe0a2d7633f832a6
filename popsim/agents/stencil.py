"""Lattices, rings, and any other network in which most agents have their neighbors at the same
distances in the numbering. Neighbors are then worked out, where lists would fill the cache."""

import numpy as np

from popsim.agents.adjacency import Adjacency
from popsim.agents.structures import Structure
from popsim.core.compiled import Integers, kernel, signed, unsigned

MOST_KINDS = 32  # a wrapped square lattice has 9: the inside, the edges and the corners
MOST_NEIGHBORS = 8
_FEWEST_AGENTS = 64  # a smaller network fits these limits whether it has a pattern or not
_BLOCK = 4_096  # agents whose values stay in the first cache from one offset to the next


class Stencil(Structure):
    kinds: Integers  # by agent; 0 is the most common
    offsets: Integers  # flat, by kind and neighbor: its distance in the numbering
    degrees: Integers  # by kind
    unusual: Integers  # the agents whose kind is not 0

    def peers(self, agent: int) -> int:
        return self.degrees[self.kinds[unsigned(agent)]]

    def peer(self, agent: int, k: int) -> int:
        return self.peer_by_kind(agent, self.kinds[unsigned(agent)], k)

    def peer_by_kind(self, agent: int, kind: int, k: int) -> int:
        return signed(agent) + self.offsets[unsigned(signed(kind) * MOST_NEIGHBORS + signed(k))]

    def spread(self, values: Integers, out: Integers, greatest: bool) -> None:
        """Add to each entry of `out` the values of its agent's neighbors, or take their greatest.

        `out` must start as 0. Whole stretches are done at once, in loops that are vectorized.
        """
        offsets = self.offsets[: self.degrees[0]]
        first, end = 0, self.size
        for k in range(len(offsets)):
            first, end = max(first, -offsets[k]), min(end, self.size - offsets[k])
        for block in range(first, end, _BLOCK):
            stop = min(block + _BLOCK, end)
            for k in range(len(offsets)):
                own, theirs = out[block:stop], values[block + offsets[k] : stop + offsets[k]]
                if greatest:
                    for row in range(len(own)):
                        own[row] = max(own[row], theirs[row])
                else:
                    for row in range(len(own)):
                        own[row] += theirs[row]
        for row in range(len(self.unusual)):
            agent, result = signed(self.unusual[row]), 0
            kind = self.kinds[unsigned(agent)]
            for k in range(self.degrees[kind]):
                value = signed(values[unsigned(self.peer_by_kind(agent, kind, k))])
                result = max(result, value) if greatest else result + value
            out[unsigned(agent)] = result


def as_stencil(graph: Adjacency, strategies: int) -> Stencil | None:
    """None if the network has no such pattern."""
    size = len(graph.starts) - 1
    if size < _FEWEST_AGENTS:
        return None
    kinds, offsets = np.empty(size, np.uint8), np.zeros((MOST_KINDS, MOST_NEIGHBORS), np.int64)
    degrees, members = np.zeros((2, MOST_KINDS), np.int64)
    if not _sort_into_kinds(graph.starts, graph.neighbors, kinds, offsets, degrees, members):
        return None
    order = np.argsort(-members, kind="stable")[: np.count_nonzero(members)]
    kinds = np.argsort(order).astype(np.uint8).take(kinds)
    return Stencil(
        size=size,
        strategies=strategies,
        kinds=kinds,
        offsets=offsets[order].ravel(),
        degrees=degrees[order],
        unusual=np.flatnonzero(kinds),
    )


@kernel
def _sort_into_kinds(
    starts: Integers,
    neighbors: Integers,
    kinds: Integers,
    offsets: Integers,
    degrees: Integers,
    members: Integers,
) -> bool:
    """Agents of one kind have their neighbors at the same offsets. False if kinds run out."""
    known, kind = 0, 0
    for agent in range(len(kinds)):
        own = neighbors[starts[agent] : starts[agent + 1]]
        if len(own) > MOST_NEIGHBORS:
            return False
        for attempt in range(-1, known + 1):  # the last agent's kind first
            kind = attempt if attempt >= 0 else kind
            if kind == known:
                if known == MOST_KINDS:
                    return False
                degrees[kind], known = len(own), known + 1
                for k in range(len(own)):
                    offsets[kind, k] = signed(own[k]) - agent
            alike = degrees[kind] == len(own)
            for k in range(len(own)):
                alike &= offsets[kind, k] == signed(own[k]) - agent
            if alike:
                break
        kinds[agent] = kind
        members[kind] += 1
    return True
