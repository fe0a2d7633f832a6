"""How the agents start: their strategies, their attributes, and who is committed."""

import numpy as np

from popsim.agents.adjacency import Adjacency
from popsim.agents.attribute_formulas import Declared, start_attributes
from popsim.agents.batch import strategy_type
from popsim.agents.census import take_census
from popsim.agents.world import State
from popsim.core.compiled import Integers
from popsim.core.formulas.scope import ONE_AGENT
from popsim.core.stream import Purpose, Stream, new_generator, new_stream
from popsim.games.attributes import Attributes
from popsim.population.scenario import PopulationScenario


def starting_state(
    scenario: PopulationScenario,
    graph: Adjacency | None,
    replicate: int,
    strategy: Integers | None = None,
) -> State:
    """`strategy` replaces the scenario's own start."""
    counts, shape = scenario.counts.copy(), (scenario.sites, len(scenario.attributes))
    if strategy is None:
        strategy = _starting_strategies(scenario, graph, replicate)
    else:
        counts = np.bincount(strategy, minlength=len(counts))
    slots = scenario.environment.slots_at_start(counts / scenario.size_of)
    slots[ONE_AGENT] = 1 / scenario.size
    if scenario.rates:
        take_census(counts, np.array(scenario.game.offsets), slots)
    committed = np.zeros(scenario.sites if scenario.committed else 0, bool)
    for code, count in enumerate(scenario.committed):
        generator = new_generator(scenario.seed, replicate, Purpose.COMMITTED, code)
        committed[generator.choice(np.flatnonzero(strategy == code), count, replace=False)] = True
    state = State(
        strategy=strategy,
        counts=counts,
        attributes=np.zeros(shape),
        committed=committed,
        slots=slots,
        clock=np.zeros(1, np.int64),
        carried=np.zeros(1),
        lost=np.zeros_like(counts),
    )
    if scenario.attributes:
        stream = new_stream(scenario.seed, replicate, Purpose.ATTRIBUTES)
        agents = np.flatnonzero(strategy < len(counts))
        restart_attributes(scenario, scenario.attributes, graph, state, agents, stream)
    return state


def restart_attributes(
    scenario: PopulationScenario,
    attributes: Attributes,
    graph: Adjacency | None,
    state: State,
    agents: Integers,
    stream: Stream,
) -> None:
    if graph:
        degrees = graph.degrees[agents].astype(float)
    else:
        opponents = np.array(scenario.process().opponents, float)
        degrees = opponents[scenario.population_of][state.strategy[agents]]
    start_attributes(Declared.of(attributes), state, agents, degrees, stream)


def _starting_strategies(
    scenario: PopulationScenario, graph: Adjacency | None, replicate: int
) -> Integers:
    """In a mixed population, where order has no effect, agents are sorted by strategy."""
    counts, placement = scenario.counts, scenario.placement
    if scenario.rates:  # the last number is that of an empty site
        counts = np.append(counts, scenario.sites - scenario.size)
    codes = np.arange(len(counts), dtype=strategy_type(len(counts)))
    if not isinstance(placement, str):
        return codes[placement]
    strategy = np.repeat(codes, counts)
    if graph and placement == "random":
        new_generator(scenario.seed, replicate, Purpose.PLACEMENT).shuffle(strategy)
    elif graph and scenario.network:
        empty = codes[len(scenario.strategies) :]  # which lie farthest out
        rarest_first = np.append(np.argsort(scenario.counts, kind="stable"), empty)
        strategy[scenario.network.from_the_center(graph)] = np.repeat(
            codes[rarest_first], counts[rarest_first]
        )
    return strategy
