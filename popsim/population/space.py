"""A lattice or network as Mesa's own discrete space, in which nobody moves."""

import inspect
from collections.abc import Sequence
from random import Random
from typing import NoReturn

import mesa
import networkx as nx
from mesa import discrete_space as spaces

from popsim.agents.adjacency import Adjacency
from popsim.core.errors import ScenarioError
from popsim.population.structures.lattice import Lattice
from popsim.population.structures.network import Network
from popsim.scenario.agent import AgentView

NO_MOVING = "Agents keep their places. To move one in effect, swap strategies and attributes."


def _refuse_rewiring(*args: object, **kwargs: object) -> NoReturn:
    raise ScenarioError(
        "The cells and links of model.grid are fixed. Give your own network as graph=."
    )


class FixedCell(spaces.Cell):
    """Holds one agent of the population for good. Agents of other kinds may come and go."""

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


def build_space(
    network: Network, adjacency: Adjacency, agents: Sequence[AgentView], random: Random
) -> spaces.DiscreteSpace:
    """Its cells are in the order of the agents."""
    if isinstance(network, Lattice):
        diagonals = network.steps.all(axis=2).any()
        space = (MooreLattice if diagonals else VonNeumannLattice)(network, random)
    else:
        space = FixedNetwork(network, adjacency, random)
    for cell, agent in zip(space, agents, strict=True):
        spaces.Cell.add_agent(cell, agent)
    return space
