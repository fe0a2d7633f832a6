"""The agents as the browser draws them, and one of them in words."""

import math

import numpy as np
import pandas as pd

from popsim.agents.adjacency import Adjacency
from popsim.app.widgets import floats
from popsim.core.compiled import Floats, Integers
from popsim.plots.layout import MOST_LINKS_DRAWN, lay_out
from popsim.plots.style import strategy_colors
from popsim.population.model import PopulationModel
from popsim.population.structures.network import Complete, Network

_LARGEST_CROWD = 100_000
_MOST_CELLS_ALONG_A_SIDE = 1_000
_MOST_NEIGHBORS_MARKED = 200  # more would cover the picture
_MOST_ATTRIBUTES_TOLD = 6
SHADES = 256  # of an attribute, so that one byte holds an agent's


def agents_scene(model: PopulationModel) -> tuple[Integers, dict[str, object]]:
    """The agents that are drawn, and where."""
    scenario, network, graph = model.spec, model.spec.network, model.engine.setup.graph
    scene: dict[str, object] = {"colors": strategy_colors(len(scenario.strategies))}
    if not (network and graph):
        sizes = [population.size for population in scenario.populations]
        every = math.ceil(scenario.size / _LARGEST_CROWD)
        sides = np.split(np.arange(scenario.size), np.cumsum(sizes[:-1]))
        # They start sorted by strategy, which would suggest a structure that is not there.
        shuffled = np.random.default_rng(0).permutation
        drawn = np.concatenate([shuffled(crowd[::every]) for crowd in sides])
        scene["crowds"] = [len(crowd[::every]) for crowd in sides]
        scene["roles"] = scenario.game.role_names
    elif network.grid:
        every = math.ceil(max(network.grid) / _MOST_CELLS_ALONG_A_SIDE)
        cells = np.arange(scenario.size).reshape(network.grid)[::every, ::every]
        drawn, scene["shape"] = cells.ravel(), cells.shape
    else:
        drawn = _add_network(scene, model, network, graph)
    some = f"{len(drawn):,} of " if len(drawn) < scenario.size else ""
    words = [f"{some}{scenario.size:,}", network.structure if network else "mixed"]
    if network and network.weighted:
        words.append("weighted")
    if network and network.directed:
        words.append("directed")
    if second := scenario.imitation:
        words.append(f"copying on {second.structure}")
    return drawn, scene | {"note": ", ".join(words)}


def _add_network(
    scene: dict[str, object], model: PopulationModel, network: Network, graph: Adjacency
) -> Integers:
    scenario = model.spec
    edges, weights = graph.edges(network.directed)
    layout = lay_out(network.on_circle, scenario.size, edges)
    sizes = (layout.degrees + 1) / (layout.degrees.mean() + 1)
    scene |= {"positions": floats(layout.positions), "sizes": floats(sizes)}

    def among_drawn(edges: Integers, weights: Floats | None, directed: bool) -> dict[str, object]:
        places = pd.Index(layout.agents).get_indexer(edges.ravel()).reshape(-1, 2)
        rows = np.flatnonzero((places >= 0).all(axis=1))
        rows = rows[:: len(rows) // MOST_LINKS_DRAWN + 1]
        widths = np.ones(len(rows)) if weights is None else weights[rows] / weights.max()
        look = {"weighted": weights is not None, "directed": directed}
        return {"ends": floats(places[rows]), "widths": floats(widths), **look}

    scene["links"] = links = [among_drawn(edges, weights, network.directed)]
    if (second := scenario.imitation) and not isinstance(second, Complete):
        copied = second.adjacency(scenario.imitation_seed, model.replicate).edges(second.directed)
        links.append(among_drawn(*copied, second.directed))
        scene["key"] = [{"label": "copies along", "mark": "dashes"}]
    return layout.agents


def agents_frame(
    model: PopulationModel, drawn: Integers, agent: int | None, attribute: int | None = None
) -> dict[str, object]:
    """`agent` is the one under inspection. Colors show strategies, or else an `attribute`."""
    engine = model.engine
    frame: dict[str, object] = {}
    codes: Integers | Floats = engine.strategy
    if attribute is not None:
        values, limits = engine.attributes[:, attribute], model.spec.attributes[attribute].limits
        low, high = limits if np.isfinite(limits).all() else (values.min(), values.max())
        codes = (values - low) * ((SHADES - 1) / (high - low or 1))
        frame["scale"] = [f"{low:.3g}", f"{high:.3g}"]
    frame["codes"] = codes[drawn].astype(np.uint8).tobytes()
    if agent is None:
        return frame | {"marked": [], "lines": ["Choose an agent, by a click or the arrow keys."]}
    met = np.append(agent, _met_by(model, agent)[:_MOST_NEIGHBORS_MARKED]).astype(np.int64)
    found = np.flatnonzero(np.isin(drawn, met))
    places = dict(zip(drawn[found].tolist(), found.tolist(), strict=True))
    # The painter sets those who have no place in the picture around the agent.
    marked = [[places.get(each), int(codes[each])] for each in met.tolist()]
    return frame | {"marked": marked, "lines": describe_agent(model, agent)}


def _met_by(model: PopulationModel, agent: int) -> Integers:
    """Its neighbors, or its partner in the last step."""
    if graph := model.engine.setup.graph:
        return graph.neighbors[slice(*graph.starts[agent : agent + 2])]
    last = model.engine.last_step()
    return last.partner[[agent]] if last and last.partner is not None else np.empty(0, np.int64)


def describe_agent(model: PopulationModel, agent: int) -> list[str]:
    engine, scenario, network = model.engine, model.spec, model.spec.network
    name = network.own.nodes[agent] if network and network.own else agent
    strategy = scenario.strategies[code := engine.strategy[agent]]
    if roles := scenario.game.role_names:
        name = f"{name} ({roles[scenario.population_of[code]]})"
    told = enumerate(scenario.attributes.names[:_MOST_ATTRIBUTES_TOLD])
    own = "".join(f", {each} {engine.attributes[agent, k]:.3g}" for k, each in told)
    return [f"Agent {name}: {strategy}{_last_switch(model, agent)}{own}.", _last_game(model, agent)]


def _last_switch(model: PopulationModel, agent: int) -> str:
    names, time_of = model.spec.strategies, model.spec.clock.time_of
    switches = model.track_switches()
    if (step := int(switches.step[agent])) >= 0:
        return f" since time {time_of(step):g}, before that {names[switches.former[agent]]}"
    if model.spec.committed and model.engine.committed[agent]:
        return ", committed"
    return f" with no switch since time {time_of(switches.since):g}" if len(names) > 1 else ""


def _last_game(model: PopulationModel, agent: int) -> str:
    names, network = model.spec.strategies, model.spec.network
    met = len(_met_by(model, agent))
    around = "1 neighbor" if met == 1 else f"{met:,} neighbors"
    if met > _MOST_NEIGHBORS_MARKED:
        around += f" ({_MOST_NEIGHBORS_MARKED} marked)"
    if not (last := model.engine.last_step()):
        return f"It has {around}." if network else "It has not played yet."
    if last.partner is not None:
        others = f"agent {last.partner[agent]} ({names[last.played[last.partner[agent]]]})"
    elif model.spec.revision.by_chance:
        others = f"some of its {around}" if network else "drawn opponents"
    else:
        others = around if network else "the population"
    return f"Earned {last.fitness[agent]:.4g} as {names[last.played[agent]]} against {others}."
