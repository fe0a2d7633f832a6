"""The user's own network."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr

from popsim.agents.adjacency import Adjacency
from popsim.core.errors import ScenarioError
from popsim.files.graphs import GivenGraph, Node, read_network
from popsim.population.structures.network import Network
from popsim.scenario.schema import Listed, key

# These name a file and say how to read it, so they go once it is read.
FILE_KEYS = ("file", "columns", "sheet", "decimal", "encoding")
# Earnings are summed in 61 bits, of which the weakest agent must keep enough.
_WIDEST_SPAN_OF_STRENGTHS = 1e12


class OwnNetwork(Network):
    """Your own network, with its node names: from a file, a Python object or a list of links."""

    structure = "graph"

    file: Any = key(None, "File", "An edge list, matrix or graph file.")
    graph: Any = key(
        None,
        "Graph",
        "In Python: a networkx graph, a DataFrame of links or a SciPy sparse matrix.",
    )
    edges: Annotated[list[Any], Listed] | None = key(
        None, "Links", "Links as `[a, b]`, or `[a, b, weight]`."
    )
    names: Annotated[list[Any], Listed] | None = Field(
        None,
        alias="nodes",
        title="Nodes",
        description="Beside `edges`: the nodes in order, with any that have no link.",
    )
    use_weights: bool | None = Field(
        None,
        alias="weighted",
        title="Weighted",
        description="Whether the links' weights count. Default: if it has any.",
    )
    use_directions: bool | None = Field(
        None,
        alias="directed",
        title="Directed",
        description="Whether a link only leads from its first node to its second. Default: as "
        "the file or graph says, and otherwise not.",
    )
    columns: Annotated[list[Any], Field(min_length=2, max_length=3), Listed] | None = key(
        None,
        "Columns",
        "An edge list's two ends and optional weight, by heading or by position from 1.",
    )
    sheet: Annotated[str, Field(coerce_numbers_to_str=True)] | None = key(
        None, "Sheet", "The workbook's sheet to read, if several hold tables."
    )
    decimal: Literal[".", ","] | None = key(
        None, "Decimal mark", "Whether the file writes a half as 0.5 or 0,5."
    )
    encoding: str | None = key(None, "Encoding", "The file's encoding, such as `cp1251`.")

    _own: GivenGraph = PrivateAttr()

    def fit(self, size: int | None, place: str) -> Self:
        sources = [name for name in ("file", "graph", "edges") if getattr(self, name) is not None]
        if len(sources) != 1:
            raise ScenarioError(
                f"{place}.structure = 'graph' needs exactly one of file (a network file), "
                "graph (a networkx graph) and edges (pairs of names)."
            )
        if self.names is not None and self.edges is None:
            raise ScenarioError(f"{place}.nodes belongs beside {place}.edges. Remove it.")
        if not isinstance(self.file, PathLike | None):
            raise ScenarioError(f"{place}.file: write the file's path in quotes.")
        self._own = read_network(
            Path(self.file) if self.file else getattr(self, sources[0]),
            f"{place}.{sources[0]}",
            weighted=self.use_weights,
            directed=self.use_directions,
            columns=self.columns,
            nodes=self.names,
            sheet=self.sheet,
            decimal=self.decimal,
            encoding=self.encoding,
        )
        super().fit(len(self._own.nodes), place)
        strengths = self._strengths[self._strengths > 0]
        span = max(strengths.max(initial=0), 1) / strengths.min(initial=1)
        if self.weighted and span > _WIDEST_SPAN_OF_STRENGTHS:
            raise ScenarioError(
                f"{place}: the nodes' summed weights run from {strengths.min():.3g} to "
                f"{strengths.max():.3g}. Bring them within a factor of "
                f"{_WIDEST_SPAN_OF_STRENGTHS:.0e} "
                f"of each other and of 1, or set {place}.weighted = false."
            )
        return self

    def in_order_of(self, nodes: "tuple[Node, ...] | range", place: str) -> "OwnNetwork":
        """The same links among these agents, of whom some may have none."""
        position = {str(node): k for k, node in enumerate(nodes)}
        if strangers := [node for node in self.own.nodes if str(node) not in position]:
            raise ScenarioError(
                f"{place} has the node {strangers[0]!r}, which the population lacks. "
                "Use the same names in both networks."
            )
        places = np.array([position[str(node)] for node in self.own.nodes])
        edges = places[self.own.edges] if self.directed else np.sort(places[self.own.edges])
        order = np.lexsort(edges.T[::-1])
        weights = None if self.own.weights is None else self.own.weights[order]
        graph = self.own._replace(nodes=tuple(nodes), edges=edges[order], weights=weights, data={})
        return OwnNetwork.model_validate({"graph": graph}).fit(None, place)

    @property
    def own(self) -> GivenGraph:
        return self._own

    @property
    def mean_degree(self) -> float:
        return len(self.own.edges) * (1 if self.directed else 2) / self.size

    @cached_property
    def degree_range(self) -> tuple[int, int]:
        degrees = self._summed(None)
        return int(degrees.min()), int(degrees.max())

    @cached_property
    def usual_degree(self) -> int:
        degrees = self._summed(None)
        return int(degrees[np.abs(np.where(degrees, degrees - self.mean_degree, np.inf)).argmin()])

    @property
    def mean_strength(self) -> float:
        return float(self._strengths.mean())

    @cached_property
    def strength_range(self) -> tuple[float, float]:
        return self._strengths.min().item(), self._strengths.max().item()

    def adjacency(self, seed: int, replicate: int = 0) -> Adjacency:
        return Adjacency.of_edges(self.size, self.own.edges, self.own.weights, self.directed)

    def settings(self) -> dict[str, Any]:
        names = np.array(self.labels, dtype=object)
        edges = names[self.own.edges]
        if self.own.weights is not None:
            edges = np.column_stack([edges, self.own.weights.astype(object)])
        settings = {"structure": self.structure, "directed": self.directed or None}
        return settings | {"nodes": names.tolist(), "edges": edges.tolist()}

    @cached_property
    def _strengths(self) -> np.ndarray:
        return self._summed(self.own.weights)

    def _summed(self, weights: np.ndarray | None) -> np.ndarray:
        """By node: the weights of the links that reach it, or without weights their number."""
        ends = self.own.edges.T[1:] if self.directed else self.own.edges.T
        return np.sum([np.bincount(end, weights, self.size) for end in ends], axis=0)
