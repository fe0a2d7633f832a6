"""How strategies arrive other than by a rule: as invaders, and by mutation."""

import numpy as np

from popsim.core.compiled import Booleans, Floats
from popsim.population.scenario import PopulationScenario
from popsim.rules.rule import Family

_MOST_NAMED = 4


class Arrival:
    """The invaders at the start of a phase. They replace drawn agents who are not committed.

    In a state, the shares may be followed by variables, which invaders leave as they are.
    """

    def __init__(self, scenario: PopulationScenario, phase: int) -> None:
        self._populations, self._sizes = scenario.population_of, scenario.size_of
        self._committed = scenario.process().committed_counts / self._sizes
        self._arriving = np.array(scenario.phases[phase].invaders or 0) / self._sizes
        self._free = (1 - self._by_population(self._committed)).clip(1 / self._sizes)
        self._replaced = self._by_population(self._arriving) / self._free

    def _by_population(self, shares: Floats) -> Floats:
        return np.bincount(self._populations, shares).astype(float)[self._populations]

    def state_after(self, state: Floats) -> Floats:
        shares, variables = np.split(state, [len(self._populations)], axis=-1)
        left = shares * (1 - self._replaced) + self._committed * self._replaced
        return np.concatenate([left + self._arriving, variables], axis=-1)

    def covariance_after(self, state: Floats, covariance: Floats) -> Floats:
        """Who is replaced is a hypergeometric draw."""
        count, replaced = len(self._populations), self._replaced
        odds = (state[:count] - self._committed) / self._free
        drawing = (np.diag(odds) - np.outer(odds, odds)) * np.equal.outer(
            self._populations, self._populations
        )
        others = (self._free * self._sizes - 1).clip(1)
        kept = np.append(1 - replaced, np.ones(len(state) - count))
        after = covariance * np.outer(kept, kept)
        after[:count, :count] += drawing * replaced * (1 - replaced) * self._free**2 / others
        return after


def reached_by_mutation(scenario: PopulationScenario, phase: int) -> Booleans:
    """By strategy: whether another can mutate into it."""
    revision, count = scenario.phases[phase].revision, len(scenario.strategies)
    if not revision.mutation_matrix:
        return np.full(count, bool(revision.mutation))
    matrix = np.array(revision.mutation_matrix)
    return np.resize((matrix * (1 - np.identity(len(matrix)))).any(axis=0), count)


def note_on_absent(scenario: PopulationScenario, present: Booleans) -> str | None:
    """Names the strategies that are not `present` at the start, and that nothing can bring in."""
    rule = scenario.revision.rule
    if not rule.imitative:
        return None
    ever = present.copy()
    for number, phase in enumerate(scenario.phases):
        if phase.step <= scenario.clock.steps:
            ever |= reached_by_mutation(scenario, number) | (np.array(phase.invaders or 0) > 0)
    absent = [name for name, played in zip(scenario.labels, ever, strict=True) if not played]
    if not absent:
        return None
    more = f" and {len(absent) - _MOST_NAMED:,} more" if len(absent) > _MOST_NAMED else ""
    spread = "reproduction" if rule.family is Family.REPRODUCTION else "imitation"
    return (
        f"Nobody plays {', '.join(absent[:_MOST_NAMED])}{more} at the start, and {spread} "
        "cannot bring in an absent strategy. To let it in, give it a share, set "
        "revision.mutation, or add invaders."
    )
