"""The rest points at one point of a sweep, as plain numbers that JSON can hold."""

from typing import NamedTuple

from popsim.core.errors import ScenarioError
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.analysis.dynamics import own_rests
from popsim.theory.equilibria.flow import is_replicator
from popsim.theory.equilibria.rest_points import RestSet
from popsim.theory.equilibria.rests import rests_of_game
from popsim.theory.equilibria.rounding import as_meant


class Rest(NamedTuple):
    state: list[float]  # all the shares, and then any variables
    kind: str


def rests_at(scenario: PopulationScenario) -> list[Rest]:
    return [
        Rest([float(x) for x in sum(point.state, ()) + point.environment], point.kind)
        for point in _as_analyze_finds_them(scenario).points
    ]


def _as_analyze_finds_them(scenario: PopulationScenario) -> RestSet:
    if is_replicator(scenario.process()):
        return rests_of_game(as_meant(scenario.game))
    notes: list[str] = []
    if (found := own_rests(scenario, notes).rests) is None:
        raise ScenarioError(notes[-1])
    return found
