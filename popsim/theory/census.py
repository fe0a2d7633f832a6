"""The agents' part of a state, as formulas and fitness read it."""

from typing import Self

import numpy as np

from popsim.core.compiled import Compiled, Floats, Integers
from popsim.core.formulas.scope import LIVING, ONE_AGENT
from popsim.families.base.fitness import Headcount
from popsim.process import Process


class Census(Compiled):
    """This class is for models without [rates], whose formulas read only shares."""

    strategies: int

    def take_census(self, state: Floats, slots: Floats, first: int) -> None:
        """`first` is the first slot of the shares."""
        for k in range(self.strategies):
            slots[first + k] = min(max(state[k], 0.0), 1.0)


class CensusOfNumbers(Census):
    offsets: Integers  # of each population's strategies
    agents_per_unit: Floats  # by strategy
    living: Floats  # by population
    shares: Floats  # by strategy: among the living of its population, or 0 if there are none

    # What follows the number of agents. The laws and their fitness hold the same arrays.
    headcount: Headcount
    finite: bool  # whether an agent leaves itself out of those whom it meets
    fewest: float  # the agents of one game. Fewer, or parts of one, have no meaning to it
    sites: int  # of a network; 0 if the agents are mixed
    degree: float  # of a network's sites
    own_games: int

    @classmethod
    def of(cls, process: Process, headcount: Headcount, finite: bool) -> Self:
        count, rates, degrees = len(process.strategies), process.rates, process.degrees
        return cls(
            strategies=count,
            offsets=np.array(process.game.offsets),
            agents_per_unit=process.agents_per_unit.astype(float),
            living=np.zeros(len(process.sizes)),
            shares=np.zeros(count),
            headcount=headcount,
            finite=finite,
            fewest=float(process.game.group_size or 2),
            sites=rates.most_living if rates and degrees else 0,
            degree=float(degrees.mean) if degrees else 0.0,
            own_games=process.own_games,
        )

    def take_census(self, state: Floats, slots: Floats, first: int) -> None:
        numbers = first + self.strategies
        slots[LIVING] = 0.0
        for population in range(len(self.living)):
            living = 0.0
            for k in range(self.offsets[population], self.offsets[population + 1]):
                slots[numbers + k] = max(state[k], 0.0) * self.agents_per_unit[k]
                living += slots[numbers + k]
            for k in range(self.offsets[population], self.offsets[population + 1]):
                slots[first + k] = self.shares[k] = slots[numbers + k] / living if living else 0.0
            self.living[population] = living
            slots[LIVING] += living
        self.update_headcount()
        slots[ONE_AGENT] = self.headcount.oneself[0]

    def update_headcount(self) -> None:
        headcount, populations = self.headcount, len(self.living)
        for population in range(populations):
            if self.finite:
                headcount.one_agent[population] = 1.0 / max(self.living[population], self.fewest)
            for k in range(self.offsets[population], self.offsets[population + 1]):
                headcount.games[k] = self.games_played(population)
        if populations == 1:
            headcount.oneself[0] = headcount.one_agent[0]

    def games_played(self, population: int) -> float:
        """As `Process.games_played` counts them, among those who are now alive."""
        if self.sites:
            return self.degree * self.living[0] / self.sites + self.own_games
        if len(self.living) == 1:
            return max(self.living[0] - 1.0, 0.0) + self.own_games
        games = 1.0
        for other in range(len(self.living)):
            if other != population:
                games *= self.living[other]
        return games
