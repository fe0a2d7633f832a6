"""A scenario for its equation alone, whose starting shares are not rounded to whole agents."""

from dataclasses import dataclass, replace

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError, index_of
from popsim.population.keys import ColumnPopulationKeys
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.start import Population, _keys_of, _round_to_agents, _with_overridden
from popsim.scenario.document import Overrides, Source
from popsim.scenario.paths import Data, table_at

ROUNDING = 1e-9  # by which typed shares may miss their sum


@dataclass(frozen=True, eq=False, repr=False)
class UnroundedScenario(PopulationScenario):
    shares: Floats  # at the start, by strategy

    @property
    def start(self) -> Floats:
        """The state at time 0: the shares, and then the environment's variables."""
        return np.append(self.shares, self.environment.starts)

    def settings(self) -> Data:
        """With shares, where a run writes out its counts."""
        settings = super().settings()
        for side, own in zip(self.populations, self.game.numbers, strict=True):
            section = table_at(settings, side.role.path)
            counts = dict(zip(side.strategies, side.counts, strict=True))
            if "size" in section and section.get("counts") == counts:
                del section["counts"]
                section["shares"] = dict(zip(counts, self.shares[own].tolist(), strict=True))
        return settings


def load_unrounded(
    source: Source, overrides: Overrides | None = None, *, rule_needed: bool = True
) -> UnroundedScenario:
    scenario = load_scenario(source, overrides, rule_needed=rule_needed, start_needed=False)
    if not isinstance(scenario.keys.population.placement, str):  # it lists whole agents
        scenario = load_scenario(scenario.document, rule_needed=rule_needed)
        by_role = [scenario.counts / scenario.size]
    else:
        sides = enumerate(scenario.populations)
        by_role = [starting_shares(side, keys_of_role(scenario, k)) for k, side in sides]
    populations = tuple(
        replace(side, counts=tuple(_round_to_agents(shares * side.size, side.size).tolist()))
        for side, shares in zip(scenario.populations, by_role, strict=True)
    )
    fields = {name: getattr(scenario, name) for name in PopulationScenario.__dataclass_fields__}
    fields |= {"populations": populations, "shares": np.concatenate(by_role)}
    return UnroundedScenario(**fields)


def keys_of_role(scenario: PopulationScenario, number: int) -> ColumnPopulationKeys:
    return _keys_of(scenario.keys, scenario.game, number)


def starting_shares(population: Population, keys: ColumnPopulationKeys) -> Floats:
    section, names, size = population.role.section, population.strategies, population.size
    if keys.counts is not None and keys.shares is not None:
        raise ScenarioError(f"{section}: give shares or counts, not both.")
    key, whole = (f"{section}.counts", size) if keys.counts else (f"{section}.shares", 1)
    typed = np.full((1, len(names)), np.nan)
    for name, amount in (keys.counts or keys.shares or {}).items():
        typed[0, index_of(name, names, key)] = amount / whole
    shares = _with_overridden(completed(typed, key)[0], keys, section, names, size)
    check_committed(population, shares[None], key)
    return shares


def completed(shares: Floats, key: str) -> Floats:
    """Rows of one population's shares, in which those that are NaN divide the rest equally."""
    left_out = np.isnan(shares)
    rest, count = 1 - np.nansum(shares, axis=1), left_out.sum(axis=1)
    rest[np.abs(rest) < ROUNDING] = 0.0
    if (wrong := (rest < 0) | ((rest > 0) & (count == 0))).any():
        raise ScenarioError(
            f"{key} add up to {100 * (1 - rest[wrong][0]):.10g}% of the population. Make it 100%. "
            "Write thirds as '1/3'."
        )
    shares = np.where(left_out, (rest / count.clip(1))[:, None], shares)
    return shares / shares.sum(axis=1, keepdims=True)


def check_committed(population: Population, shares: Floats, key: str) -> None:
    """`shares` has a row for each start."""
    for k, count in enumerate(population.committed):
        if (least := shares[:, k].min()) < count / population.size - ROUNDING:
            raise ScenarioError(
                f"{key}: {population.strategies[k]} starts at {least:.6g}, but its committed "
                f"agents alone are a share of {count / population.size:.6g}. Raise its share, or "
                f"lower {population.role.section}.committed."
            )
