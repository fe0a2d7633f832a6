"""A scenario for its equation alone, whose starting shares are not rounded to whole agents."""

import math
from dataclasses import dataclass, replace

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.population.clock import Clock
from popsim.population.keys import ColumnPopulationKeys
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.start import (
    ROUNDING,
    Population,
    keys_of_role,
    round_to_agents,
    starting_shares,
)
from popsim.scenario.document import Overrides, Source
from popsim.scenario.paths import Data, table_at
from popsim.theory.dynamic import MeanDynamic

_WIDEST_GAP = 4  # in events for each agent, of which a cycle takes at least 2 pi
_MOST_RECORDS = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class UnroundedScenario(PopulationScenario):
    shares: Floats  # at the start, by strategy

    @property
    def start(self) -> Floats:
        """The state at time 0: the shares or numbers, and then the environment's variables."""
        agents = self.shares
        if self.changes_numbers:
            numbers = self.shares * self.size_of
            agents = np.where(
                np.isclose(numbers, self.counts, rtol=1e-14, atol=0), self.counts, numbers
            )
        return np.append(agents, self.environment.starts)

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
        by_role = [
            unrounded_shares(side, keys_of_role(scenario.keys, scenario.game, number))
            for number, side in enumerate(scenario.populations)
        ]
    populations = tuple(
        replace(side, counts=tuple(round_to_agents(shares * side.size, side.size).tolist()))
        for side, shares in zip(scenario.populations, by_role, strict=True)
    )
    fields = {name: getattr(scenario, name) for name in PopulationScenario.__dataclass_fields__}
    fields |= {"populations": populations, "shares": np.concatenate(by_role)}
    fields["clock"] = _with_close_records(scenario, UnroundedScenario(**fields).start)
    return UnroundedScenario(**fields)


def _with_close_records(scenario: PopulationScenario, start: Floats) -> Clock:
    """Records that lie a whole cycle apart would show a path at rest, and give a wrong average."""
    clock = scenario.clock
    if scenario.keys.run.record_every:
        return clock
    pace = scenario.revision.fastest
    if scenario.changes_numbers and (dynamic := MeanDynamic(scenario.process())).available:
        pace = dynamic.pace(start)
    close = int(_WIDEST_GAP / (pace * clock.dt) + ROUNDING)
    every = max(close, math.ceil(clock.steps / _MOST_RECORDS))
    return replace(clock, record_every=min(every, clock.record_every))


def unrounded_shares(population: Population, keys: ColumnPopulationKeys) -> Floats:
    section = population.role.section
    shares = starting_shares(keys, section, population.strategies, population.size)
    check_committed(population, shares[None], f"{section}.{'counts' if keys.counts else 'shares'}")
    return shares


def check_committed(population: Population, shares: Floats, key: str) -> None:
    """`shares` has a row for each start."""
    for k, count in enumerate(population.committed):
        if (least := shares[:, k].min()) < count / population.size - ROUNDING:
            raise ScenarioError(
                f"{key}: {population.strategies[k]} starts at {least:.6g}, but its committed "
                f"agents alone are a share of {count / population.size:.6g}. Raise its share, or "
                f"lower {population.role.section}.committed."
            )
