"""Networks made from a size and a degree: rings, stars, and the classic random graphs."""

from typing import ClassVar, Self

import numpy as np

from popsim.agents.adjacency import Adjacency
from popsim.core.compiled import Integers, inlined, kernel
from popsim.core.errors import ScenarioError
from popsim.core.stream import Purpose, Stream, below, new_generator, new_stream, uniform
from popsim.population.structures.network import Network
from popsim.scenario.schema import Positive, Probability, key

# Each link is offered this many swaps, which leaves no trace of the ring that it started in.
_SWAPS_PER_LINK = 10


class Star(Network):
    """Agent 0 is the hub, and the only neighbor of every other agent."""

    structure = "star"

    @property
    def mean_degree(self) -> float:
        return 2 * (self.size - 1) / self.size

    @property
    def degree_range(self) -> tuple[int, int]:
        return 1, self.size - 1

    @property
    def usual_degree(self) -> int:
        return 1

    def adjacency(self, seed: int, replicate: int = 0) -> Adjacency:
        leaves = np.arange(1, self.size)
        return Adjacency.of_edges(self.size, np.column_stack([np.zeros_like(leaves), leaves]))


class OfDegree(Network):
    """A network with a chosen mean degree."""

    even: ClassVar[bool] = True  # whether each agent makes half of its links

    degree: Positive = key(4, "Degree", "The mean number of neighbors.")

    def fit(self, size: int | None, place: str) -> Self:
        super().fit(size, place)
        if self.degree > self.size - 1:
            raise ScenarioError(
                f"{place}.degree: {self.size:,} agents allow at most {self.size - 1:,}."
            )
        if self.even and self.degree % 2:
            raise ScenarioError(f"{place}.degree: a {self.structure} network needs an even number.")
        self.degree = self.degree if self.degree % 1 else int(self.degree)
        return self

    @property
    def mean_degree(self) -> float:
        return self.degree


class Ring(OfDegree):
    """Each agent is linked to its nearest on a circle."""

    structure = "ring"
    on_circle = True
    bytes_per_neighbor = 4

    degree: Positive = key(2, "Degree", "The number of neighbors.")

    @property
    def degree_range(self) -> tuple[int, int]:
        return int(self.degree), int(self.degree)

    @property
    def is_cycle(self) -> bool:
        return self.degree == 2

    def adjacency(self, seed: int, replicate: int = 0) -> Adjacency:
        return _of_table(_ring(self.size, int(self.degree)))


class Regular(OfDegree):
    """A random network in which all agents have the same number of neighbors."""

    structure = "regular"
    random = True
    even = False
    bytes_per_neighbor = 4

    def fit(self, size: int | None, place: str) -> Self:
        super().fit(size, place)
        if self.degree % 1 or self.degree * self.size % 2:
            raise ScenarioError(
                f"{place}.degree: use a whole number whose product with size is even."
            )
        return self

    @property
    def degree_range(self) -> tuple[int, int]:
        return int(self.degree), int(self.degree)

    def adjacency(self, seed: int, replicate: int = 0) -> Adjacency:
        table = _ring(self.size, int(self.degree))
        _swap_links(table, new_stream(seed, replicate, Purpose.NETWORK))
        return _of_table(table)


class SmallWorld(OfDegree):
    """A ring with some links moved at random (Watts and Strogatz 1998)."""

    structure = "small-world"
    random = True
    on_circle = True

    rewiring: Probability = key(0.1, "Rewiring", "The share of links that are moved at random.")

    def adjacency(self, seed: int, replicate: int = 0) -> Adjacency:
        size, degree = self.size, int(self.degree)
        targets = _ring(size, degree)[:, : degree // 2].copy()
        stream = new_stream(seed, replicate, Purpose.NETWORK)
        _rewire(targets, self.rewiring, np.full(size, degree), stream)
        sources = np.repeat(np.arange(size), degree // 2)
        return Adjacency.of_edges(size, np.column_stack([sources, targets.ravel()]))


class ScaleFree(OfDegree):
    """Each newcomer links to `degree / 2` agents, preferring hubs (Barabási and Albert 1999)."""

    structure = "scale-free"
    random = True

    def adjacency(self, seed: int, replicate: int = 0) -> Adjacency:
        size, links = self.size, int(self.degree) // 2
        core = np.column_stack(np.triu_indices(links + 1, 1))  # the founders are all linked
        edges = np.empty((len(core) + (size - links - 1) * links, 2), np.uint32)
        edges[: len(core)] = core
        stream = new_stream(seed, replicate, Purpose.NETWORK)
        _attach(edges.ravel(), 2 * len(core), links, np.zeros(size, np.uint32), stream)
        return Adjacency.of_edges(size, edges)


class ErdosRenyi(OfDegree):
    """Every pair of agents is linked with the same probability."""

    structure = "erdos-renyi"
    random = True
    even = False

    def adjacency(self, seed: int, replicate: int = 0) -> Adjacency:
        size, generator = self.size, new_generator(seed, replicate, Purpose.NETWORK)
        pairs = size * (size - 1) // 2
        count = generator.binomial(pairs, self.degree / (size - 1))
        # Pair number k links a node to the one that lies 1 + k // size places on, around a circle.
        ahead, node = np.divmod(generator.choice(pairs, count, replace=False, shuffle=False), size)
        return Adjacency.of_edges(size, np.column_stack([node, (node + ahead + 1) % size]))


def _of_table(table: Integers) -> Adjacency:
    return Adjacency(np.arange(len(table) + 1) * table.shape[1], table.ravel())


def _ring(size: int, degree: int) -> Integers:
    """Each agent's neighbors: those after it, those before, and for an odd degree its opposite."""
    reach = np.arange(1, degree // 2 + 1)
    opposite = [size // 2] if degree % 2 else []
    offsets = np.concatenate([reach, size - reach, opposite]).astype(np.uint32)
    return (np.arange(size, dtype=np.uint32)[:, None] + offsets) % np.uint32(size)


@inlined
def _position(row: Integers, node: int) -> int:
    for k in range(len(row)):
        if row[k] == node:
            return k
    return -1


@kernel
def _swap_links(table: Integers, stream: Stream) -> None:
    """Turn a-b and c-d into a-d and c-b, many times. This tends to a uniform regular graph."""
    size, degree = table.shape
    for _ in range(_SWAPS_PER_LINK * size * degree // 2):
        a, c = below(stream, size), below(stream, size)
        from_a, from_c = below(stream, degree), below(stream, degree)
        b, d = table[a, from_a], table[c, from_c]
        if a != d and c != b and _position(table[a], d) < 0 and _position(table[c], b) < 0:
            table[a, from_a], table[c, from_c] = d, b
            table[b, _position(table[b], a)] = c
            table[d, _position(table[d], c)] = a


@kernel
def _rewire(targets: Integers, probability: float, degrees: Integers, stream: Stream) -> None:
    """Watts and Strogatz: move the far end of each link, by chance, to a new neighbor."""
    size, reach = targets.shape
    for k in range(reach):
        for node in range(size):
            if uniform(stream) < probability and degrees[node] < size - 1:
                new = node
                while (
                    new == node
                    or max(_position(targets[node], new), _position(targets[new], node)) >= 0
                ):
                    new = below(stream, size)
                degrees[targets[node, k]] -= 1
                degrees[new] += 1
                targets[node, k] = new


@kernel
def _attach(ends: Integers, filled: int, links: int, chosen_by: Integers, stream: Stream) -> None:
    for newcomer in range(links + 1, len(chosen_by)):
        earlier = filled
        while filled < earlier + 2 * links:
            target = ends[below(stream, earlier)]  # a node is listed once for each of its links
            if chosen_by[target] != newcomer:
                chosen_by[target] = newcomer
                ends[filled], ends[filled + 1] = newcomer, target
                filled += 2
