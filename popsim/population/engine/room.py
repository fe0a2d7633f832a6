"""Making the habitat of a replicate, and a larger one when a kernel has run out of room."""

from itertools import accumulate

import numpy as np

from popsim.agents.adjacency import Adjacency
from popsim.agents.habitats import Growing, Habitat, Sites
from popsim.agents.rewiring import PaddedGraph, RewiredSites
from popsim.agents.structures import Roles
from popsim.agents.world import NOBODY, State
from popsim.core.compiled import Integers
from popsim.games.agent_rates import NEW_PARTNERS
from popsim.population.engine.setup import Setup
from popsim.population.scenario import PopulationScenario

_FEWEST_SPARE_ROWS = 4_096  # which spare a small population any growing


def new_habitat(setup: Setup, state: State, identities: bool) -> tuple[State, Habitat]:
    """For the state at the start, in which a mixed population has no spare rows yet."""
    scenario, game, rates = setup.scenario, setup.scenario.game, setup.scenario.rates
    assert rates
    rows = len(state.strategy)
    seats = 1 if setup.graph else game.seats
    habitat = Habitat(
        size=rows,
        strategies=len(scenario.strategies),
        layout=setup.structure if setup.graph else Roles.of(scenario.process()),
        strategy=state.strategy,
        living=np.array([population.size for population in scenario.populations]),
        seats=0 if game.field or scenario.revision.self_play else seats,
        identity=np.arange(rows if identities else 0),
        issued=np.array([rows]),
    )
    if not setup.graph:
        growing = Growing(**habitat._asdict(), most_living=rates.most_living)
        return with_room(state, growing, habitat.living)
    sites = Sites(
        **habitat._asdict(),
        occupied=np.empty(setup.graph.degrees.max() + 1, np.uint32),
        listed=np.array([NOBODY, 0]),
        weight=np.zeros(1),
    )
    if "rewire" in rates.given:
        return state, with_padded_links(sites, setup.graph, scenario)
    return state, sites


def with_room(state: State, habitat: Habitat, wanted: Integers) -> tuple[State, Habitat]:
    """With more rows in each mixed population's block than are `wanted`."""
    old = habitat.layout
    assert isinstance(old, Roles)
    rows = np.diff(old.agent_offsets)
    if (wanted < rows).all():
        return state, habitat
    rows = np.where(wanted < rows, rows, 2 * wanted + _FEWEST_SPARE_ROWS)
    offsets = tuple(accumulate(rows.tolist(), initial=0))

    def spread(values: np.ndarray, blank: int) -> np.ndarray:
        longer = np.full((offsets[-1], *values.shape[1:]), blank, values.dtype)
        for start, first, living in zip(offsets, old.agent_offsets, habitat.living, strict=False):
            longer[start : start + living] = values[first : first + living]
        return longer

    state = state._replace(
        strategy=spread(state.strategy, habitat.strategies), attributes=spread(state.attributes, 0)
    )
    return state, habitat._replace(
        size=offsets[-1],
        layout=old._replace(size=offsets[-1], agent_offsets=offsets),
        strategy=state.strategy,
        identity=spread(habitat.identity, 0) if len(habitat.identity) else habitat.identity,
    )


def with_padded_links(
    sites: Habitat, graph: Adjacency | None, scenario: PopulationScenario
) -> RewiredSites:
    assert graph
    assert scenario.rates
    sites.forget_neighbors()
    fields = sites._asdict()
    fields["layout"] = PaddedGraph.of(graph, sites.strategies)
    fields["occupied"] = np.empty(sites.size, np.uint32)
    fields["new_partners"] = NEW_PARTNERS.index(scenario.rates.rewire_to)
    return RewiredSites(**fields)
