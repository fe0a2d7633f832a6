"""The colors of the agents in a frame, and one of them in words."""

from typing import NamedTuple

import numpy as np

from popsim.agents.world import NOBODY
from popsim.core.compiled import Integers
from popsim.population.engine.changing import ChangingEngine
from popsim.population.model import PopulationModel

_MOST_NEIGHBORS_MARKED = 200  # more would cover the picture
_MOST_ATTRIBUTES_TOLD = 6
SHADES = 255  # of an attribute, so that one byte holds an agent's, or says that there is none


class Followed(NamedTuple):
    """What is under inspection: an agent wherever it goes, or a site that was empty."""

    row: int  # when it was chosen
    identity: int | None  # None for a site

    @classmethod
    def at(cls, model: PopulationModel, row: int) -> "Followed":
        return cls(row, _identity(model, row) if _has_agent(model, row) else None)

    def row_now(self, model: PopulationModel) -> int | None:
        """None once the agent is gone."""
        if self.identity is None or not isinstance(model.engine, ChangingEngine):
            return self.row
        rows = np.flatnonzero(model.engine.identity == self.identity).tolist()
        return next((row for row in rows if _has_agent(model, row)), None)


def _has_agent(model: PopulationModel, row: int) -> bool:
    return model.engine.strategy_of(row) < len(model.spec.strategies)


def _identity(model: PopulationModel, row: int) -> int:
    engine = model.engine
    return int(engine.identity[row]) if isinstance(engine, ChangingEngine) else row


def agents_frame(
    model: PopulationModel, drawn: Integers, followed: Followed | None, attribute: int | None = None
) -> dict[str, object]:
    """Colors show strategies, or else an `attribute`. The color after those is for no agent."""
    engine, nobody = model.engine, len(model.spec.strategies)
    frame: dict[str, object] = {}
    codes: Integers = engine.strategy
    if attribute is not None:
        alive, nobody = engine.living_rows(), SHADES
        values = engine.attributes[alive, attribute]
        low, high = model.spec.attributes[attribute].limits
        if not np.isfinite(high - low):
            low, high = (values.min(), values.max()) if len(values) else (0, 0)
        codes = np.full(len(codes), nobody)
        codes[alive] = (values - low) * ((SHADES - 1) / (high - low or 1))
        frame["scale"] = [f"{low:.3g}", f"{high:.3g}"]
    frame["codes"] = np.where(drawn == NOBODY, nobody, codes[drawn]).astype(np.uint8).tobytes()
    if followed is None:
        return frame | {"marked": [], "lines": ["Choose an agent, by a click or the arrow keys."]}
    if (agent := followed.row_now(model)) is None:
        invaded = model.invasions or any(phase.invaders for phase in model.spec.phases)
        fate = "died, or an invader took its place" if invaded else "died"
        return frame | {"marked": [], "lines": [f"Agent {followed.identity} has {fate}."]}
    met = np.append(agent, _met_by(model, agent)[:_MOST_NEIGHBORS_MARKED]).astype(np.int64)
    found = np.flatnonzero(np.isin(drawn, met))
    places = dict(zip(drawn[found].tolist(), found.tolist(), strict=True))
    # The painter sets those who have no place in the picture around the agent.
    marked = [[places.get(each), int(codes[each])] for each in met.tolist()]
    lines = describe_agent(model, agent)
    return frame | {"marked": marked if agent in places else [], "lines": lines}


def _met_by(model: PopulationModel, agent: int) -> Integers:
    """Its living neighbors, or its partner in the last step."""
    if model.spec.network:
        return np.array(model.engine.neighbors_of(agent), np.int64)
    last = model.engine.last_step()
    return last.partner[[agent]] if last and last.partner is not None else np.empty(0, np.int64)


def describe_agent(model: PopulationModel, agent: int) -> list[str]:
    """`agent` is a row of the engine, and may be an empty site."""
    engine, scenario, network = model.engine, model.spec, model.spec.network
    name = network.own.nodes[agent] if network and network.own else agent
    if not _has_agent(model, agent):
        return [f"Site {name} is empty.", f"It has {_neighbors(model, agent)}."]
    if not model.spec.keeps_places:
        name = f"{_identity(model, agent)} at site {name}" if network else _identity(model, agent)
    strategy = scenario.strategies[code := engine.strategy[agent]]
    if roles := scenario.game.role_names:
        name = f"{name} ({roles[scenario.population_of[code]]})"
    told = enumerate(scenario.attributes.names[:_MOST_ATTRIBUTES_TOLD])
    own = "".join(f", {each} {engine.attributes[agent, k]:.3g}" for k, each in told)
    switch = _last_switch(model, agent) if model.spec.keeps_places else ""
    return [f"Agent {name}: {strategy}{switch}{own}.", _last_game(model, agent)]


def _last_switch(model: PopulationModel, agent: int) -> str:
    names, time_of = model.spec.strategies, model.spec.clock.time_of
    switches = model.track_switches()
    if (step := int(switches.step[agent])) >= 0:
        return f" since time {time_of(step):g}, before that {names[switches.former[agent]]}"
    if model.spec.committed and model.engine.committed[agent]:
        return ", committed"
    return f" with no switch since time {time_of(switches.since):g}" if len(names) > 1 else ""


def _neighbors(model: PopulationModel, agent: int) -> str:
    met = len(_met_by(model, agent))
    around = "1 neighbor" if met == 1 else f"{met:,} neighbors"
    if met > _MOST_NEIGHBORS_MARKED:
        around += f" ({_MOST_NEIGHBORS_MARKED} marked)"
    return around


def _last_game(model: PopulationModel, agent: int) -> str:
    names, network, around = model.spec.strategies, model.spec.network, _neighbors(model, agent)
    if not model.spec.has_payoffs:
        return f"It has {around}." if network else ""
    if model.spec.rates:  # events take turns, so there was no last round
        fitness = model.engine.current_fitness(np.array([agent]))[0]
        return f"Its fitness is {fitness:.4g}" + (f", with {around}." if network else ".")
    if not (last := model.engine.last_step()):
        return f"It has {around}." if network else "It has not played yet."
    if last.partner is not None:
        others = f"agent {last.partner[agent]} ({names[last.played[last.partner[agent]]]})"
    elif model.spec.revision.by_chance:
        others = f"some of its {around}" if network else "drawn opponents"
    else:
        others = around if network else "the population"
    return f"Earned {last.fitness[agent]:.4g} as {names[last.played[agent]]} against {others}."
