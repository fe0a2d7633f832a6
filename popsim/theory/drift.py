"""The right-hand side of the mean dynamic, and its step as a run takes it.

Small problems run this code as plain Python: see `core/deferred.py`.
"""

import math

import numpy as np

from popsim.core.compiled import Compiled, Floats, Integers
from popsim.families.base.mean import MeanLaw, Population
from popsim.theory.environment import MeanEnvironment


class Equation(Compiled):
    """What a solver takes."""

    def derivative(self, state: Floats, out: Floats) -> None:
        raise NotImplementedError

    def advance(self, state: Floats) -> None:
        """Move the state on by one step of a run."""
        raise NotImplementedError

    def move_environment(self, state: Floats) -> None:
        """The second half of a step, in which the agents are held."""
        raise NotImplementedError


class Revisers(Compiled):
    """Who revises how often, and what mutation then makes of the rule's outcome."""

    offsets: Integers  # of each population's strategies
    one_agent: Floats  # by population: as a share of it; 0 in the limit of many agents
    alphas: Floats  # by strategy: how often its agents revise
    imitative: bool
    committed: Floats  # by strategy: the share that never revises
    mutation: Floats  # the mutation matrix less the identity; empty if nobody mutates

    def population(self, number: int) -> Population:
        return Population(self.offsets[number], self.offsets[number + 1], self.one_agent[number])

    def takes(self, rates: Floats, x: Floats, i: int, j: int) -> float:
        """The chance that the rule gives `j` to a reviser of strategy `i`."""
        return rates[i, j] * x[j] if self.imitative else rates[i, j]

    def add_mutants(self, outcomes: Floats, change: Floats) -> None:
        """Add to `change` what mutation does to these amounts of each strategy."""
        for j in range(len(self.mutation)):
            for k in range(len(self.mutation)):
                change[k] += outcomes[j] * self.mutation[j, k]


class Drift(Equation):
    """A state begins with the shares or, with `in_logs`, their logarithms up to a constant."""

    law: MeanLaw
    revisers: Revisers
    environment: MeanEnvironment
    by_growth: bool  # whether each share changes in proportion to itself, before mutation
    in_logs: bool
    dt: float
    parts: int  # in how many the shares are followed through a step; 0 if they move all at once
    x: Floats  # the state last seen, in shares
    scratch: Floats  # three rows of a state's length

    def derivative(self, state: Floats, out: Floats) -> None:
        self.read_agents(state)
        self.velocity(self.x, out, per_share=self.in_logs)
        self.environment.rates_at(state, out)

    def advance(self, state: Floats) -> None:
        self.revise_shares(state)
        self.move_environment(state)

    def move_environment(self, state: Floats) -> None:
        self.environment.move(state)

    def revise_shares(self, state: Floats) -> None:
        """Over a step with the environment held: by Euler's rule, or in parts by the midpoint."""
        probe, slope = self.scratch[0], self.scratch[1]
        length = self.dt / max(self.parts, 1)
        for i in range(len(state)):
            probe[i] = state[i]
        for stage in range(max(2 * self.parts, 1)):
            self.read_agents(probe)
            self.velocity(self.x, slope, per_share=False)
            to_midpoint = self.parts > 0 and stage % 2 == 0
            for i in range(len(self.revisers.committed)):
                if to_midpoint:
                    probe[i] = state[i] + length / 2 * slope[i]
                else:
                    probe[i] = state[i] = state[i] + length * slope[i]

    def read_agents(self, state: Floats) -> None:
        """Put the state into `x`, with shares that add up to 1 in each population."""
        x, offsets = self.x, self.revisers.offsets
        for i in range(len(x)):
            x[i] = max(state[i], 0.0) if i < offsets[-1] else state[i]
        if self.in_logs:
            for number in range(len(offsets) - 1):
                top = -np.inf
                for i in range(offsets[number], offsets[number + 1]):
                    top = max(top, state[i])
                for i in range(offsets[number], offsets[number + 1]):
                    x[i] = math.exp(state[i] - top)
        self.normalize(x)

    def normalize(self, x: Floats) -> None:
        offsets = self.revisers.offsets
        for number in range(len(offsets) - 1):
            total = 0.0
            for i in range(offsets[number], offsets[number + 1]):
                total += x[i]
            for i in range(offsets[number], offsets[number + 1]):
                x[i] /= total

    def velocity(self, x: Floats, out: Floats, per_share: bool) -> None:
        """Fill in each share's rate of change, or with `per_share` that divided by the share."""
        self.environment.observe(x)
        self.environment.update_payoffs(self.law.fitness)
        self.law.fitness.update(x)
        for number in range(len(self.revisers.one_agent)):
            self.follow_rule(x, self.revisers.population(number), out)
        self.finish_revision(x, out, per_share)

    def follow_rule(self, x: Floats, population: Population, out: Floats) -> None:
        """Fill in what one revision by each agent does to the shares: per share, if `by_growth`."""
        if self.by_growth:
            self.law.growth(x, self.environment.slots, population, out)
        else:
            self.law.fill_rates(x, self.environment.slots, population)
            self.net_flows(x, population, out)

    def finish_revision(self, x: Floats, out: Floats, per_share: bool) -> None:
        """Add mutation to what the rule does, and turn that into a rate."""
        revisers = self.revisers
        count, outcomes = len(revisers.committed), self.scratch[2]
        for i in range(count):
            if self.by_growth and not per_share:
                out[i] *= x[i]
            outcomes[i] = x[i] - revisers.committed[i] + out[i]
        revisers.add_mutants(outcomes, out)
        for i in range(count):
            out[i] *= revisers.alphas[i]

    def net_flows(self, x: Floats, population: Population, out: Floats) -> None:
        """For each strategy, the revisers who take it less those who leave it."""
        revisers, rates = self.revisers, self.law.rates
        for i in range(population.first, population.end):
            out[i] = 0.0
            for j in range(population.first, population.end):
                gained = (x[j] - revisers.committed[j]) * revisers.takes(rates, x, j, i)
                lost = (x[i] - revisers.committed[i]) * revisers.takes(rates, x, i, j)
                out[i] += gained - lost
