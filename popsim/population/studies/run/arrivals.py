"""How strategies arrive other than by a rule: as invaders, and by mutation."""

import numpy as np

from popsim.core.compiled import Booleans, Floats
from popsim.population.scenario import PopulationScenario
from popsim.rules.rule import Family

_MOST_NAMED = 4
_TINY = 1e-300  # keeps 0/0 from a population without agents at 0


class Arrival:
    """The invaders at the start of a phase. They replace drawn agents who are not committed.

    If too few are alive, all of those are replaced and the rest are added. In a state, the shares
    or numbers may be followed by variables, which invaders leave as they are.
    """

    def __init__(self, scenario: PopulationScenario, phase: int) -> None:
        self._units, self._count = scenario.agents_per_unit, len(scenario.strategies)
        self._together = np.equal.outer(scenario.population_of, scenario.population_of)
        self._committed = scenario.process().committed_counts / self._units
        self._arriving = np.array(scenario.phases[phase].invaders or 0) / self._units
        self._game = scenario.game

    def _by_population(self, agents: Floats) -> Floats:
        """For each strategy, the sum over its population."""
        return np.add.reduceat(agents, self._game.offsets[:-1], axis=-1)[..., self._game.role_of]

    def _free_and_replaced(self, agents: Floats) -> tuple[Floats, Floats]:
        """By strategy: those in its population who can be replaced, and the part that is."""
        free = self._by_population(agents - self._committed).clip(_TINY)
        return free, np.minimum(self._by_population(self._arriving), free) / free

    def state_after(self, state: Floats) -> Floats:
        agents, variables = np.split(state, [self._count], axis=-1)
        _, replaced = self._free_and_replaced(agents)
        left = agents * (1 - replaced) + self._committed * replaced
        return np.concatenate([left + self._arriving, variables], axis=-1)

    def covariance_after(self, state: Floats, covariance: Floats) -> Floats:
        """Who is replaced is a hypergeometric draw."""
        count = self._count
        free, replaced = self._free_and_replaced(state[:count])
        odds = (state[:count] - self._committed) / free
        # With more agents, a smaller part of them is replaced, unless that is still all.
        spared = np.where(replaced < 1, replaced * odds, 0.0)[:, None] * self._together
        jacobian = np.identity(len(state))
        jacobian[:count, :count] = np.diag(1 - replaced) + spared
        after = jacobian @ covariance @ jacobian.T
        drawing = (np.diag(odds) - np.outer(odds, odds)) * self._together
        others = (free * self._units - 1).clip(1)
        after[:count, :count] += drawing * replaced * (1 - replaced) * free**2 / others
        return after


def reached_by_mutation(scenario: PopulationScenario, phase: int) -> Booleans:
    """By strategy: whether another can mutate into it, as it revises or at birth."""
    process, reached = scenario.process(phase), np.zeros(len(scenario.strategies), bool)
    matrices = [process.mutation_matrix] if process.revision.mutation else []
    if process.rates and process.rates.mutates:
        matrices.append(process.rates.offspring)
    for matrix in matrices:
        reached |= (matrix - np.diag(matrix.diagonal())).any(axis=0)
    return reached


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
    mutation = "revision.mutation"
    if not scenario.revision.revises:
        spread, mutation = "reproduction", "rates.mutation"
    return (
        f"Nobody plays {', '.join(absent[:_MOST_NAMED])}{more} at the start, and {spread} "
        "cannot bring in an absent strategy. To let it in, give it a share, set "
        f"{mutation}, or add invaders."
    )
