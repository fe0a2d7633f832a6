"""Which scenarios have a portrait. Every run asks, so this imports none of the exact solvers."""

from popsim.scenario.population import PopulationScenario
from popsim.theory.dynamic import MeanDynamic

_MOST_WORK = 50_000  # for one velocity, of which a portrait takes some thousands


def can_draw(scenario: PopulationScenario) -> bool:
    """Whether the mean dynamic of the scenario's rule is at hand, and quick enough."""
    has_choice = all(len(population.strategies) > 1 for population in scenario.populations)
    if not has_choice or not scenario.revision.rule.runnable:
        return False
    return MeanDynamic(scenario).work <= _MOST_WORK
