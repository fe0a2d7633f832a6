"""The engine of a model with [rates], whose agents can also be added, removed and moved by hand."""

from copy import deepcopy
from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popsim.agents.adjacency import Adjacency
from popsim.agents.attribute_formulas import Declared, start_attributes
from popsim.agents.habitats import Growing, Habitat
from popsim.agents.rewiring import PaddedGraph, RewiredSites
from popsim.core.compiled import Integers
from popsim.core.errors import ScenarioError
from popsim.core.stream import Purpose, new_generator, new_stream
from popsim.population.engine.engine import Engine, Games, Rows, Running
from popsim.population.engine.likeness import share_alike
from popsim.population.engine.parts import Parts
from popsim.population.engine.read_only import read_only
from popsim.population.engine.room import new_habitat, with_padded_links, with_room
from popsim.population.engine.setup import Setup


def new_engine(setup: Setup, replicate: int, *, identities: bool = False) -> Engine:
    """With `identities`, it keeps track of who is who as agents move. The run is the same."""
    if setup.scenario.rates:
        return ChangingEngine(setup, replicate, identities=identities)
    return Engine(setup, replicate)


class ChangingEngine(Engine):
    """A row without an agent has the strategy `len(scenario.strategies)`."""

    def __init__(self, setup: Setup, replicate: int, *, identities: bool) -> None:
        self._identities = identities
        self._arrivals = 0  # how often agents were added by hand
        self._parts: tuple[Parts, Parts] | None = None  # the setup's, and those on the habitat
        self._rows_played: tuple[Games | None, dict[int, int]] = None, {}  # by identity
        super().__init__(setup, replicate)

    def _start(self) -> None:
        self._state, self._habitat = new_habitat(self.setup, self._state, self._identities)
        self.living = read_only(self._habitat.living)
        super()._start()

    @property
    def parts(self) -> Parts:
        shared, habitat = super().parts, self._habitat
        if not (self._parts and self._parts[0] is shared and self._parts[1].structure is habitat):
            peers = (0, habitat.size - 1) if isinstance(habitat, RewiredSites) else shared.peers
            self._parts = shared, replace(shared, structure=habitat, peers=peers)
        return self._parts[1]

    @property
    def identity(self) -> Integers:
        """By row with an agent: a number that no other ever has. At the start it is the row."""
        return read_only(self._habitat.identity)

    def living_rows(self) -> Integers:
        return np.flatnonzero(self._state.strategy < self._habitat.strategies)

    def of_the_living(self, by_row: NDArray) -> NDArray:
        return np.asarray(by_row)[self._state.strategy < self._habitat.strategies]

    def links(self) -> Adjacency | None:
        layout = self._habitat.layout
        return layout.adjacency if isinstance(layout, PaddedGraph) else self.setup.graph

    @property
    def links_change(self) -> bool:
        return isinstance(self._habitat, RewiredSites)

    def neighbors_of(self, agent: int) -> list[int]:
        return [row for row in self._neighboring_sites(agent) if self._habitat.is_alive(row)]

    def alike(self) -> float:
        return share_alike(self._habitat) if self.setup.graph else np.nan

    def row_played(self, agent: int) -> int | None:
        if self._before is None:
            return agent
        if self._rows_played[0] is not self._before:
            habitat = cast(Habitat, self._before.parts.structure)
            rows = np.flatnonzero(habitat.strategy < habitat.strategies)
            by_identity = dict(zip(habitat.identity[rows].tolist(), rows.tolist(), strict=True))
            self._rows_played = self._before, by_identity
        return self._rows_played[1].get(self._habitat.identity.item(agent))

    def set_strategies(self, agents: Rows, strategies: ArrayLike) -> None:
        if np.any(self._state.strategy[agents] == self._habitat.strategies):
            raise ScenarioError("Some of these rows have no agent. Use engine.living_rows().")
        super().set_strategies(agents, strategies)

    def add(self, strategies: Integers, sites: Integers | None = None) -> Integers:
        """New agents, on these empty sites of a network or on drawn ones. Returns their rows."""
        self._interrupt()
        self._arrivals += 1
        place = self.seed, self.replicate, Purpose.ARRIVAL, self._arrivals
        attributes = self.setup.phases[self.phase].attributes
        if isinstance(self._habitat, Growing):
            if any(attribute.listed is not None for attribute in attributes):
                raise ScenarioError(
                    "agents: a start that is listed by agent has no value for a newcomer. Give a "
                    "number or a formula."
                )
            rows = self._append(strategies)
        else:
            rows = (
                self._draw_empty(len(strategies), new_generator(*place)) if sites is None else sites
            )
            for row, strategy in zip(rows.tolist(), strategies.tolist(), strict=True):
                self._habitat.admit(self._state, row, strategy)
        if attributes:
            degrees = np.array([self._degree(row) for row in rows.tolist()], float)
            stream = new_stream(*place, 0)
            start_attributes(Declared.of(attributes), self._state, rows, degrees, stream)
        return rows

    def remove(self, agent: int) -> int:
        """Returns the row that falls empty. If that is another, its agent has moved up."""
        self._interrupt()
        emptied = int(self._habitat.filler(agent))
        self._habitat.dismiss(self._state, agent)
        return emptied

    def swap(self, one: int, other: int) -> None:
        """Two sites of a network swap their agents."""
        self._interrupt()
        self._habitat.exchange(self._state, one, other)

    def set_link(self, one: int, other: int, *, linked: bool) -> bool:
        """Make or cut the link between two sites. Returns whether that changed anything."""
        self._interrupt()
        if not (self.links_change and self._habitat.has_room()):
            self._check_links_can_change()
            self._habitat = with_padded_links(self._habitat, self.links(), self.scenario)
        graph = self._habitat.layout
        assert isinstance(graph, PaddedGraph)
        if linked == (graph.find_link(one, other) >= 0):
            return False
        (graph.link if linked else graph.unlink)(one, other)
        self._habitat.forget_neighbors()
        return True

    def invade(self, invaders: tuple[int, ...]) -> None:
        """Replace drawn agents who are not committed. If they are too few, the rest are added."""
        generator = new_generator(self.seed, self.replicate, Purpose.INVASION, self._invasions)
        self._invasions += 1
        for strategies in self.scenario.game.numbers:
            arriving = np.repeat(strategies, [invaders[strategy] for strategy in strategies])
            free = np.isin(self._state.strategy, strategies)
            if len(self._state.committed):
                free &= ~self._state.committed
            rows = np.flatnonzero(free)
            # By strategy, so that the counts do not depend on how a lane has ordered the rows.
            rows = rows[np.argsort(self._state.strategy[rows], kind="stable")]
            replaced = generator.choice(rows, min(len(rows), len(arriving)), replace=False)
            for row in np.sort(replaced)[::-1].tolist():  # from the back, as agents move up
                self.remove(row)
            if self.setup.graph:
                more = self._draw_empty(len(arriving) - len(replaced), generator, but=replaced)
                self.add(arriving, generator.permutation(np.append(replaced, more)))
            elif len(arriving):
                self.add(arriving)

    def _append(self, strategies: Integers) -> Integers:
        populations = self.scenario.population_of[strategies]
        wanted = self.living + np.bincount(populations, minlength=len(self.living))
        self._state, self._habitat = with_room(self._state, self._habitat, wanted)
        rows = []
        for strategy, population in zip(strategies.tolist(), populations.tolist(), strict=True):
            rows.append(int(self._habitat.members(population)[1]))
            self._habitat.admit(self._state, rows[-1], strategy)
        return np.array(rows, np.int64)

    def _draw_empty(
        self, count: int, generator: np.random.Generator, but: ArrayLike = ()
    ) -> Integers:
        empty = self._state.strategy == self._habitat.strategies
        empty[np.asarray(but, np.int64)] = False
        if count > np.count_nonzero(empty):
            raise ScenarioError("There is no empty site for a new agent. Remove one first.")
        return generator.choice(np.flatnonzero(empty), count, replace=False)

    def _degree(self, row: int) -> int:
        if isinstance(self._habitat, Growing):
            return self._habitat.opponents(row)
        return len(self._neighboring_sites(row))

    def _neighboring_sites(self, row: int) -> list[int]:
        if isinstance(layout := self._habitat.layout, PaddedGraph):
            return layout.list_of(row)
        return super().neighbors_of(row)

    def _check_links_can_change(self) -> None:
        network, revision, rates = self.scenario.network, self.parts.revision, self.scenario.rates
        assert rates
        if not network or network.weighted or network.directed:
            raise ScenarioError(
                "population.structure: links can change only on a lattice or network without "
                "weights and directions. Use one."
            )
        if revision.fitness == "total" and revision.revises and "rewire" not in rates.given:
            raise ScenarioError(
                "rates.rewire is missing: new links widen the range of total fitness, which the "
                "rule must allow for from the start. Add rewire = 0."
            )

    def _go_on_after_waiting(self, running: Running) -> bool:
        habitat: Habitat = self._habitat
        if habitat.has_room():
            running.schedule._renew(self.parts, running.world)
            return True
        self._running = None
        if isinstance(habitat, RewiredSites):
            self._habitat = with_padded_links(habitat, self.links(), self.scenario)
            return True
        assert isinstance(habitat, Growing)
        if habitat.all_living() < habitat.most_living:
            self._state, self._habitat = with_room(self._state, habitat, habitat.living)
            return True
        if self.ended is not None:
            raise ScenarioError(
                f"run.most_living: the population has reached {habitat.most_living:,} agents. "
                "Raise that limit, or add deaths that grow with `living`."
            )
        self._state.clock[0] += 1  # the step that it had begun counts as its last
        self._state.carried[0] = 0.0
        return False

    def _last_games(self) -> Games:
        """Events that take turns have no moment of play, so watchers see the present state."""
        layout = self._habitat.layout
        unchanging = {} if self.links_change else {id(layout): layout}
        state, habitat = deepcopy((self._state, self._habitat), unchanging)
        return Games(replace(self.parts, structure=habitat), self.seed, state, draws=None)

    def __getstate__(self) -> dict[str, object]:
        return super().__getstate__() | {"_parts": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self.living = read_only(self._habitat.living)  # a view is pickled as a copy
