"""A lattice or network as Mesa's own discrete space, which follows the engine."""

import inspect
from itertools import permutations
from random import Random
from typing import NoReturn

import mesa
import networkx as nx
import numpy as np
from mesa import discrete_space as spaces

from popsim.agents.adjacency import Adjacency
from popsim.core.errors import ScenarioError
from popsim.population.structures.lattice import Lattice
from popsim.population.structures.network import Network
from popsim.scenario.agent import AgentView

NO_MOVING = "Agents keep their places, unless the scenario has [rates]. Then set agent.cell."


def _refuse_rewiring(*args: object, **kwargs: object) -> NoReturn:
    raise ScenarioError(
        "The cells and links of model.grid are fixed. Give your own network as graph=. With "
        "[rates], call model.link and model.unlink."
    )


class FixedCell(spaces.Cell):
    """Holds at most one agent of the population. Agents of other kinds may come and go."""

    connect = disconnect = _refuse_rewiring

    def add_agent(self, agent: mesa.Agent) -> None:
        super().add_agent(_visitor(agent))

    def remove_agent(self, agent: mesa.Agent) -> None:
        super().remove_agent(_visitor(agent))


def _visitor(agent: mesa.Agent) -> mesa.Agent:
    if isinstance(agent, AgentView):
        raise ScenarioError(NO_MOVING)
    return agent


class _Lattice(spaces.Grid):
    add_cell = remove_cell = _refuse_rewiring

    def __init__(self, lattice: Lattice, random: Random) -> None:
        self._offsets = lattice.steps.tolist()
        super().__init__(lattice.grid, lattice.wrap, random=random, cell_klass=FixedCell)

    def _connect_cells(self) -> None:
        rows, columns = self.dimensions
        for cell in self:
            row, column = cell.coordinate
            for down, right in self._offsets[(row + column) % 2]:
                y, x = row + down, column + right
                if self.torus or (0 <= y < rows and 0 <= x < columns):
                    spaces.Cell.connect(cell, self[y % rows, x % columns], (down, right))


class VonNeumannLattice(_Lattice, spaces.OrthogonalVonNeumannGrid):
    """With 4 neighbors, or 3 of them."""


class MooreLattice(_Lattice, spaces.OrthogonalMooreGrid):
    """With 8 neighbors, or 6 of them."""


class FixedNetwork(spaces.Network):
    """`links` is the network, with any directions and weights.

    Mesa draws `G`, and fails unless that is undirected and its nodes are the agents' indices.
    """

    add_cell = remove_cell = _refuse_rewiring

    def __init__(self, network: Network, adjacency: Adjacency, random: Random) -> None:
        graph = nx.DiGraph() if network.directed else nx.Graph()
        graph.add_nodes_from((index, {"node": node}) for index, node in enumerate(network.nodes))
        edges, weights = adjacency.edges(network.directed)
        if weights is None:
            graph.add_edges_from(edges.tolist())
        else:
            graph.add_weighted_edges_from(zip(*edges.T.tolist(), weights.tolist(), strict=True))
        self.links = nx.freeze(graph)
        if network.directed:
            graph = nx.create_empty_copy(graph).to_undirected()
            graph.add_edges_from(self.links.edges)
        # Mesa 3.5 would first lay the nodes out, which takes minutes for many and is never drawn.
        lays_out = "layout" in inspect.signature(spaces.Network).parameters
        options = {"layout": None} if lays_out else {}
        super().__init__(nx.freeze(graph), random=random, cell_klass=FixedCell, **options)

    def _connect_cells(self) -> None:
        reaching = self.links.pred if self.links.is_directed() else self.links.adj
        for cell in self:
            for node in reaching[cell.coordinate]:
                spaces.Cell.connect(cell, self[node], node)


class Cells:
    """A model's `space`, with its cells by row. Only this class changes what they hold."""

    def __init__(self, network: Network, adjacency: Adjacency, random: Random) -> None:
        if isinstance(network, Lattice):
            diagonals = network.steps.all(axis=2).any()
            self.space = (MooreLattice if diagonals else VonNeumannLattice)(network, random)
        else:
            self.space = FixedNetwork(network, adjacency, random)
        self.by_row: list[spaces.Cell] = list(self.space)
        self._columns = network.grid[1] if network.grid else None
        self._adjacency: Adjacency | None = adjacency  # None once single links have been changed

    def row_of(self, cell: object, key: str) -> int:
        if isinstance(cell, FixedCell):
            place = cell.coordinate
            row = place[0] * self._columns + place[1] if self._columns else place
            if row < len(self.by_row) and self.by_row[row] is cell:
                return int(row)
        raise ScenarioError(f"{key}: give a cell of this model's grid, not {cell!r:.60}.")

    def put_in(self, row: int, agent: AgentView) -> None:
        spaces.Cell.add_agent(self.by_row[row], agent)

    def take_out(self, row: int, agent: AgentView) -> None:
        spaces.Cell.remove_agent(self.by_row[row], agent)

    def follow_links(self, adjacency: Adjacency | None) -> None:
        """Make the cells' connections those of this undirected network."""
        assert adjacency
        size, new = len(self.by_row), adjacency.edges()[0].astype(np.int64)
        if self._adjacency:
            old = self._adjacency.edges()[0].astype(np.int64)
        else:
            old = np.array(self._links(), np.int64).reshape(-1, 2)
        before, after = old @ [size, 1], new @ [size, 1]
        for one, other in old[~np.isin(before, after, assume_unique=True)].tolist():
            self.set_link(one, other, linked=False)
        for one, other in new[~np.isin(after, before, assume_unique=True)].tolist():
            self.set_link(one, other, linked=True)
        self._adjacency = adjacency

    def set_link(self, one: int, other: int, *, linked: bool) -> None:
        self._adjacency = None
        for cell, neighbor in permutations((self.by_row[one], self.by_row[other])):
            if linked:  # on a lattice, the other keys are steps down and to the right
                key = ("to", *neighbor.coordinate) if self._columns else neighbor.coordinate
                spaces.Cell.connect(cell, neighbor, key)
            else:
                spaces.Cell.disconnect(cell, neighbor)
        if isinstance(self.space, FixedNetwork):  # whose graph is frozen for everyone else
            change = nx.Graph.add_edge if linked else nx.Graph.remove_edge
            change(self.space.links, one, other)

    def _links(self) -> list[tuple[int, int]]:
        ends = (
            (row, self.row_of(neighbor, "cell"))
            for row, cell in enumerate(self.by_row)
            for neighbor in cell.connections.values()
        )
        return [(one, other) for one, other in ends if one < other]
