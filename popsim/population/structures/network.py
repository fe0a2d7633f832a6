"""What every structure provides. A structure is one class: its keys, checks, links and drawing."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import PrivateAttr

from popsim.agents.adjacency import Adjacency
from popsim.core.compiled import Integers
from popsim.files.graphs import GivenGraph, Node
from popsim.scenario.schema import Section

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DEFAULT_SIZE = 1_000


class Network(Section):
    """The fields of a subclass are its keys under [population], and its docstring their manual."""

    structure: ClassVar[str]  # the value of `population.structure`
    random: ClassVar[bool] = False  # whether each replicate draws a network of its own
    on_circle: ClassVar[bool] = False  # whether it is drawn in order around a circle
    bytes_per_neighbor: ClassVar[int] = 24  # at the peak of building it from a list of links

    _size: int = PrivateAttr(0)

    def fit(self, size: int | None, place: str) -> Self:
        """Check the keys. `size` is the number of agents, if other keys fix it."""
        self._size = size or DEFAULT_SIZE
        return self

    def adjacency(self, seed: int, replicate: int = 0) -> Adjacency:
        raise NotImplementedError

    @property
    def mean_degree(self) -> float:
        """On a lattice, that of a cell away from the edges."""
        raise NotImplementedError

    @property
    def degree_range(self) -> tuple[int, int] | None:
        """The least and greatest degree, where they are known before the network is drawn."""
        return None

    @property
    def usual_degree(self) -> int:
        """One near the mean that some agent has, as far as that is known."""
        fewest, most = self.degree_range or (0, self.size)
        return min(max(round(self.mean_degree), fewest), most)

    @property
    def mean_strength(self) -> float:
        """An agent's strength is the summed weight of the links that reach it."""
        return self.mean_degree

    @property
    def strength_range(self) -> tuple[float, float] | None:
        return self.degree_range

    @cached_property
    def size(self) -> int:
        return self._size

    @property
    def grid(self) -> tuple[int, int] | None:
        """The rows and columns, if agents are drawn as the cells of a picture."""
        return None

    @property
    def is_cycle(self) -> bool:
        """Whether it is one ring of nearest neighbors."""
        return False

    @property
    def own(self) -> GivenGraph | None:
        """The user's own network, if this is one."""
        return None

    @property
    def nodes(self) -> "tuple[Node, ...] | range":
        return self.own.nodes if self.own else range(self.size)

    @cached_property
    def labels(self) -> list[int] | list[str]:
        """The nodes as tables and files name them: all whole numbers, or all text."""
        nodes: list[Any] = list(self.nodes)
        return nodes if all(type(node) is int for node in nodes) else list(map(str, nodes))

    @property
    def weighted(self) -> bool:
        return self.own is not None and self.own.weights is not None

    @property
    def directed(self) -> bool:
        return self.own is not None and self.own.directed

    def matrix(self, seed: int, replicate: int = 0) -> "csr_array":
        """Entry `i, j` is how strongly `i` reaches `j`."""
        from scipy.sparse import csc_array

        starts, neighbors, weights = self.adjacency(seed, replicate)
        weights = np.ones(len(neighbors)) if weights is None else weights
        return csc_array((weights, neighbors, starts), shape=(self.size,) * 2).tocsr()

    def from_the_center(self, adjacency: Adjacency) -> Integers:
        """All agents by their distance from the best-connected one."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra

        starts, neighbors = adjacency.starts.astype(np.int32), adjacency.neighbors.astype(np.int32)
        links = csr_array((np.ones(len(neighbors)), neighbors, starts), shape=(self.size,) * 2)
        distances = dijkstra(links, directed=False, indices=adjacency.degrees.argmax())
        return np.argsort(distances, kind="stable")

    def describe(self, adjacency: Adjacency) -> dict[str, Any]:
        """What a report says of the network as it was built."""
        return {
            "nodes": self.size,
            "links": len(adjacency.neighbors) // (1 if self.directed else 2),
            "weighted": self.weighted,
            "directed": self.directed,
            "notes": list(self.own.notes) if self.own else [],
        }

    def settings(self) -> dict[str, Any]:
        """The keys that give the same network again, without any file."""
        return {"structure": self.structure, **self.model_dump()}


class Complete(Network):
    """Everyone reaches everyone: agents who play on a network, and copy anyone."""

    structure = "mixed"
    bytes_per_neighbor = 0  # kernels need no lists for it

    @property
    def mean_degree(self) -> float:
        return self.size - 1

    def adjacency(self, seed: int, replicate: int = 0) -> Adjacency:
        return Adjacency.of_edges(self.size, np.column_stack(np.triu_indices(self.size, 1)))
