"""What replicates share: a structure as it was built, and the parts of each phase on it."""

import numpy as np

from popsim.agents.adjacency import Adjacency
from popsim.agents.digraph import Digraph, Links, ToEveryone, both_ways
from popsim.agents.stencil import as_stencil
from popsim.agents.structures import Graph, Roles, Structure, WellMixed
from popsim.population.engine.parts import Parts
from popsim.population.scenario import PopulationScenario
from popsim.population.structures.network import Complete, Network
from popsim.rules.revision import Range


class Setup:
    """If a network is random, each replicate has a setup of its own."""

    def __init__(self, scenario: PopulationScenario, replicate: int = 0) -> None:
        self.scenario = scenario
        self.graph: Adjacency | None = None  # whom each agent plays
        self.degree_range: Range | None = None  # of the summed weights of an agent's links
        self.structure: Structure = WellMixed(scenario.size, len(scenario.strategies))
        self._degrees: tuple[int, ...] = ()
        self._peers: tuple[int, ...] = ()
        if scenario.network:
            self._build_networks(scenario.network, replicate)
        elif len(scenario.populations) > 1:
            self.structure = Roles.of(scenario.process())
        self.phases = scenario.phases_with_beta(self.degree_range)
        for phase in self.phases:
            phase.game.check_resolution()
        self._parts: dict[int, Parts] = {}

    def parts(self, phase: int) -> Parts:
        if phase not in self._parts:
            self._parts[phase] = Parts(
                process=self.scenario.process(phase, self.degree_range),
                structure=self.structure,
                dt=self.scenario.clock.dt,
                degrees=self._degrees,
                peers=self._peers,
            )
        return self._parts[phase]

    def _build_networks(self, network: Network, replicate: int) -> None:
        scenario, second = self.scenario, self.scenario.imitation
        size, count = scenario.sites, len(scenario.strategies)
        graph = network.adjacency(scenario.seed, replicate)
        if len(graph.neighbors) < 2**31:
            graph = graph._replace(starts=graph.starts.astype(np.int32))
        self.graph = graph
        self._degrees = tuple(np.flatnonzero(np.bincount(graph.degrees)).tolist())
        self._peers = self._degrees[0], self._degrees[-1]
        self.degree_range = network.strength_range or (self._degrees[0], self._degrees[-1])
        if not (network.weighted or network.directed or second):
            stencil = as_stencil(graph, count)
            self.structure = stencil or Graph(size, count, graph.starts, graph.neighbors)
            return
        plays, played_by = both_ways(graph, network.directed)
        copies: Links | ToEveryone = plays
        copied_by: Links | ToEveryone = played_by
        if isinstance(second, Complete):
            copies = copied_by = ToEveryone(size)
            self._peers = size - 1, size - 1
        elif second:
            copied = second.adjacency(scenario.imitation_seed, replicate)
            copies, copied_by = both_ways(copied, second.directed)
            self._peers = int(copied.degrees.min()), int(copied.degrees.max())
        self.structure = Digraph(size, count, plays, played_by, copies, copied_by)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_parts": {}}
