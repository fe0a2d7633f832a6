"""The model of a fit with a scenario whose agents are born and die. The data are their numbers."""

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.formulas.program import RATE
from popsim.games.agent_rates import KINDS
from popsim.population.scenario import PopulationScenario
from popsim.population.start_settings import start_overrides
from popsim.population.studies.fit.data.columns import are_whole
from popsim.population.studies.fit.data.observations import Observations
from popsim.population.studies.fit.model import Velocity, whole_agents
from popsim.population.studies.fit.parameters import Parameters
from popsim.scenario.schema import MOST_AGENTS

_MOST_LIVING = MOST_AGENTS // 2
_HEADROOM = 2  # a run may reach this many times the most that were seen


class Growth(Parameters):
    growth = by_density = True

    def __init__(
        self, scenario: PopulationScenario, names: list[str], observations: Observations
    ) -> None:
        super().__init__(scenario, names)
        self.population_of = np.zeros_like(self.population_of)  # no role has a fixed sum
        self.unit = observations.typical_total
        self._units = np.append(np.full(self.count, self.unit), np.ones(len(self.limits)))
        self._most = float(observations.values.sum(axis=1).max())
        self._whole = are_whole(observations.values)
        assert scenario.rates
        self.absorbing = self.absorbing and not scenario.rates.mutates

    def velocity(self, parameters: Floats) -> Velocity:
        of_numbers = super().velocity(parameters)
        return lambda states, times: of_numbers(states * self._units, times) / self._units

    def payoffs(self, parameters: Floats) -> None:
        """They do not tell the kind of game, since the rates can use them in any way."""

    def remarks(self, parameters: Floats, states: Floats, times: Floats) -> list[str]:
        scenario, notes = self._scenario, super().remarks(parameters, states, times)
        rates = self._dynamic(*parameters).births_and_deaths(states * self._units, times)
        negative = ((rates < RATE[0]) & (states[:, None, : self.count] > 0)).any(axis=(0, 2))
        for kind in np.flatnonzero(negative):
            notes.append(
                f"The fitted rates.{KINDS[kind]} is negative at some of these numbers, where a run "
                "would stop. Write what lowers one rate as a rise of the other."
            )
        if scenario.network:
            notes.append(
                f"The equation is that of agents who are well mixed over the {scenario.sites:,} "
                "sites. Where neighbors matter, it gives other rates than theirs."
            )
        if not self._whole:
            notes.append(
                "The values are not whole, so the formulas read living and number in the data's "
                "unit. The saved scenario has one agent for each unit, and rounds its start. To "
                "run it with more agents, multiply the data before the fit."
            )
        if _HEADROOM * self._most > _MOST_LIVING:
            notes.append(
                f"A run has at most {_MOST_LIVING:,} agents, so the saved scenario starts with "
                "under half as many, and stops there."
            )
        return notes

    def _start(self, start: Floats) -> dict[str, object]:
        scenario = self._scenario
        room = scenario.sites if scenario.network else _MOST_LIVING // _HEADROOM
        numbers = start * self.unit
        numbers *= room / max(numbers.sum(), room)
        starts = []
        for population, role in zip(scenario.populations, scenario.game.numbers, strict=True):
            own = numbers[role] if numbers[role].any() else np.ones(len(role))
            size = max(round(numbers[role].sum()), 1)
            starts.append({"counts": whole_agents(population.strategies, own, size)})
        changes = start_overrides(scenario.populations, scenario.document.data, starts)
        if scenario.network:
            changes["population.size"] = scenario.sites
            changes |= {"population.empty": None, "population.placement": None}
        elif scenario.grows_freely:
            needed = round(_HEADROOM * max(self._most, numbers.sum(), len(starts)))
            most = max(needed, scenario.keys.run.most_living)
            changes["run.most_living"] = min(most, _MOST_LIVING)
        return changes
