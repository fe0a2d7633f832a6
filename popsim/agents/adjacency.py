"""A network as lists of neighbors."""

from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Floats, Integers, kernel


class Adjacency(NamedTuple):
    """For each agent, those who reach it: the ones that it plays and may copy."""

    starts: Integers  # where each agent's list begins, and where the last one ends
    neighbors: Integers
    weights: Floats | None = None

    @classmethod
    def of_edges(
        cls, size: int, edges: Integers, weights: Floats | None = None, directed: bool = False
    ) -> "Adjacency":
        ends = np.ascontiguousarray(edges, dtype=np.uint32).ravel()
        reached = ends[1::2] if directed else ends
        starts = np.append(0, np.bincount(reached, minlength=size).cumsum())
        places = np.empty(starts[-1], np.uint32 if len(ends) < 2**32 else np.int64)
        _sort_by_node(ends, directed, starts[:-1].copy(), places)
        return cls(starts, ends[places], None if weights is None else weights[places // 2])

    @property
    def degrees(self) -> Integers:
        return np.diff(self.starts)

    @property
    def owners(self) -> Integers:
        """For each entry of `neighbors`, the agent in whose list it stands."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.uint32), self.degrees)

    @property
    def strengths(self) -> Floats:
        """The summed weights of each agent's list."""
        if self.weights is None:
            return self.degrees.astype(float)
        return np.bincount(self.owners, self.weights, len(self.starts) - 1).astype(float)

    def reversed(self) -> "Adjacency":
        """For each agent, those whom it reaches."""
        edges = np.column_stack([self.owners, self.neighbors])
        return Adjacency.of_edges(len(self.starts) - 1, edges, self.weights, directed=True)

    def edges(self, directed: bool = False) -> tuple[Integers, Floats | None]:
        """Each link once, as its source and target, and the weights if there are any."""
        owners = self.owners
        ends = (self.neighbors, owners) if directed else (owners, self.neighbors)
        once = slice(None) if directed else owners < self.neighbors
        return np.column_stack(ends)[once], None if self.weights is None else self.weights[once]


@kernel
def _sort_by_node(ends: Integers, directed: bool, next_free: Integers, places: Integers) -> None:
    """List under each node where the far ends of its links stand in `ends`."""
    first, stride = (1, 2) if directed else (0, 1)
    for end in range(first, len(ends), stride):
        places[next_free[ends[end]]] = end ^ 1
        next_free[ends[end]] += 1
