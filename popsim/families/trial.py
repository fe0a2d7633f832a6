"""Rules by which an agent draws any strategy, and takes it with the formula's chance."""

from typing import Self

import numpy as np

from popsim.agents.setting import Setting
from popsim.agents.world import NOBODY, World
from popsim.core.compiled import Floats
from popsim.core.formulas.program import Code
from popsim.core.logs import log_sum
from popsim.core.stream import Stream, below, uniform
from popsim.families.base.agents import Revising
from popsim.families.base.exact import View
from popsim.families.base.mean import MeanLaw, Population
from popsim.families.base.neighborhoods import Neighborhoods, PairLaw
from popsim.process import Process


class Trial(Revising):
    rule: Code
    against_mean: bool

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(setting.rule, setting.revision.rule.against_mean)

    def propose(self, world: World, agent: int, stream: Stream) -> tuple[int, bool]:
        """What the agent looks at is a strategy."""
        first, end = world.structure.choices(agent)
        tried = first + below(stream, end - first)
        return tried, (tried != world.strategy_of(agent)) & (world.structure.peers(agent) > 0)

    def decide(self, world: World, agent: int, tried: int, stream: Stream) -> tuple[int, int]:
        if self.against_mean:
            standard = world.earnings.mean_fitness(world, agent)
        else:
            standard = world.earnings.fitness_of(world, agent, stream)
        payoff = world.earnings.payoff(world, agent, tried, stream)
        chance = self.rule.of_fitnesses(tried, standard, payoff)
        return tried if uniform(stream) < chance else world.strategy_of(agent), NOBODY


class TrialLaw(MeanLaw):
    against_mean: bool

    @classmethod
    def settings(cls, process: Process) -> dict[str, object]:
        return {"against_mean": process.revision.rule.against_mean}

    def fill_rates(self, x: Floats, slots: Floats, population: Population) -> None:
        fitness, first, end = self.fitness, population.first, population.end
        mean = fitness.population_mean(x, first, end) if self.against_mean else 0.0
        for i in range(first, end):
            self.rates[i] = 0.0
            for outcome in range(fitness.outcomes()):
                odds = fitness.odds(i, outcome)
                standard = mean if self.against_mean else fitness.value(i, i, outcome)
                for j in range(first, end):
                    if odds > 0.0 and j != i:
                        takes = self.rule.of_fitnesses(j, standard, fitness.value(i, j, outcome))
                        self.rates[i, j] += odds * takes / (end - first)


def log_chance(view: View) -> Floats:
    """For a rule that compares with the mean, the view has that as the reviser's fitness."""
    strategies = np.size(view.options.strategy)
    return log_sum(view.log_rule(view.own, where=view.wanted)) - np.log(strategies)


def pair_law(tables: Neighborhoods) -> PairLaw:
    return tables.among_strategies(log_chance)
