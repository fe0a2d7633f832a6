"""From the agents at the start back to keys: for a saved scenario, and for overrides."""

from collections.abc import Mapping, Sequence

from popsim.population.keys import PopulationScenarioKeys
from popsim.population.start import Population, stated_size
from popsim.scenario.paths import Data, at, copied
from popsim.scenario.roles import OF_ROLES, POPULATIONS
from popsim.scenario.scenario import follows_parameters

_START_KEYS = ("size", "shares", "counts", "set_shares", "set_counts")


def start_settings(
    populations: Sequence[Population], keys: PopulationScenarioKeys, data: Data, sites: int
) -> dict[str, Data]:
    """By section. Each population has its counts, unless they follow the parameters."""
    if keys.populations or keys.game.roles:
        return _as_typed(populations, keys, data)
    sections: dict[str, Data] = {}
    for population in populations:
        section = population.role.section
        counts = dict(zip(population.strategies, population.counts, strict=True))
        sections[section] = {"size": population.size, "counts": counts}
        typed = data.get(section, {})
        start = {key: typed[key] for key in ("shape", "empty", *_START_KEYS) if key in typed}
        if follows_parameters(start, keys.game.numbers):
            sections[section] = start
        elif len(populations) == 1 and population.size < sites:  # some are empty
            sections[section] = start | {"size": sites}
        if population.committed:
            sections[section]["committed"] = getattr(keys, section).committed
    return sections


def _as_typed(
    populations: Sequence[Population], keys: PopulationScenarioKeys, data: Data
) -> dict[str, Data]:
    """So that `population.size` still sets that of each role which has none of its own."""
    sections = {name: copied(data[name]) for name in (*POPULATIONS, OF_ROLES) if name in data}
    shared = sections.setdefault("population", {})
    for population in populations if keys.game.roles else ():
        own = keys.populations.get(population.label)
        if not (own and stated_size(own)):
            shared.setdefault("size", population.size)
    return sections


def start_overrides(
    populations: Sequence[Population], data: Data, starts: Sequence[Mapping[str, object]]
) -> dict[str, object]:
    """Overrides that give each population these keys, in place of its size and start."""
    overrides: dict[str, object] = {}
    sections = [(name,) for name in POPULATIONS] + [(OF_ROLES, side.label) for side in populations]
    for section in sections:
        for key in (*_START_KEYS, "committed"):
            if at(data, (*section, key)) is not None:
                overrides[".".join((*section, key))] = None
    for population, start in zip(populations, starts, strict=True):
        committed = dict(zip(population.strategies, population.committed, strict=False))
        for key, value in {"committed": committed, **start}.items():
            overrides[f"{population.role.section}.{key}"] = value
    return overrides
