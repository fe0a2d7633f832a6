"""What a family of rules provides to the mean dynamic.

Small problems run this code as plain Python: see `core/deferred.py`.
"""

from typing import NamedTuple, Self

import numpy as np

from popsim.core.compiled import Compiled, Floats
from popsim.core.formulas.program import Code
from popsim.families.base.fitness import FitnessDistribution
from popsim.process import Process


class Population(NamedTuple):
    first: int  # its first strategy
    end: int  # the one past its last
    one_agent: float  # as a share of it; 0 in the limit of many agents


class MeanLaw(Compiled):
    """A reviser of strategy `i` takes `j` with the chance `rates[i, j]`.

    For a rule that copies, that chance is `rates[i, j] * x[j]`, so that growth rates survive at
    vanishing shares.
    """

    fitness: FitnessDistribution
    rule: Code
    rates: Floats

    @classmethod
    def new(cls, process: Process, fitness: FitnessDistribution, rule: Code) -> Self:
        rates = np.zeros((len(process.strategies), len(process.strategies)))
        return cls(fitness=fitness, rule=rule, rates=rates, **cls.settings(process))

    @classmethod
    def settings(cls, process: Process) -> dict[str, object]:
        """The values of a subclass's own fields."""
        return {}

    def fill_rates(self, x: Floats, slots: Floats, population: Population) -> None:
        """Work out the rates within one population, once `fitness` has been given the shares."""
        raise NotImplementedError

    def growth(self, x: Floats, slots: Floats, population: Population, out: Floats) -> None:
        """For a rule that copies: each share's rate of change, divided by the share."""
        self.fill_rates(x, slots, population)
        for i in range(population.first, population.end):
            out[i] = 0.0
            for j in range(population.first, population.end):
                out[i] += x[j] * (self.rates[j, i] - self.rates[i, j])
