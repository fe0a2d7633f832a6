"""The right-hand side of the mean dynamic where agents are born and die.

    dn_i/dt = n_i * (birth_i - death_i) + mutation at birth + living * (revision's dx_i/dt)

Small problems run this code as plain Python: see `core/deferred.py`.
"""

import math

from popsim.core.compiled import Compiled, Floats, inlined, kernel
from popsim.core.formulas.program import ANYONE, Code, FormulaError, Player
from popsim.families.base.fitness import FitnessDistribution
from popsim.games.agent_rates import BIRTH, DEATH
from popsim.theory.census import CensusOfNumbers
from popsim.theory.drift import Drift

ABSENT = -1e300  # stands for log(0), which a solver cannot carry
_LEAST_LOG, _GREATEST_LOG = -200.0, 200.0  # of a number of agents that formulas can still read


class VitalRates(Compiled):
    """The rates of birth and death of one agent."""

    code: Code
    fitness: FitnessDistribution
    mutation: Floats  # the law of an offspring's strategy less the identity; empty if none mutates
    per_agent: Floats  # by `BIRTH` or `DEATH`, and strategy

    def update_rates(self, shares: Floats, slots: Floats) -> None:
        """Each is averaged over all that an agent can earn."""
        fitness, count = self.fitness, len(shares)
        fitness.update(shares)
        for i in range(count):
            for kind in (BIRTH, DEATH):
                mean = 0.0
                for outcome in range(fitness.outcomes()):
                    odds = fitness.odds(i, outcome)
                    if odds > 0.0:
                        own = Player(fitness.value(i, i, outcome), float(i), 0.0, 0)
                        rate = self.code.attempt(kind * count + i, slots, own, ANYONE)
                        if rate == rate:
                            mean += odds * rate
                        elif shares[i] > 0.0:  # it need not hold for agents who do not exist
                            raise FormulaError
                self.per_agent[kind, i] = mean


class NumbersDrift(Drift):
    """A state begins with the numbers by strategy or, with `in_logs`, their logarithms."""

    census: CensusOfNumbers  # that of the `environment`
    vital: VitalRates
    revises: bool  # whether anyone does
    sites_drawn: int  # on a network: a reviser needs an agent on one of so many. Otherwise 0
    # From this many agents on, time slows down, and at twice as many it stands still. A solver
    # then reaches the end of a path that grows without bound.
    ceiling: float

    def derivative(self, state: Floats, out: Floats) -> None:
        self.read_agents(state)
        speed = min(2.0 - self.sum_of_numbers(self.x) / self.ceiling, 1.0)
        if speed > 0.0:
            self.velocity(self.x, out, per_share=self.in_logs)
            self.environment.rates_at(state, out)
        for i in range(len(self.x)):
            out[i] = speed * out[i] if speed > 0.0 else 0.0

    def sum_of_numbers(self, x: Floats) -> float:
        living = 0.0
        for i in range(self.census.strategies):
            living += x[i]
        return living

    def read_agents(self, state: Floats) -> None:
        """Put the state into `x`, with numbers."""
        x, offsets = self.x, self.revisers.offsets
        for i in range(len(x)):
            x[i] = max(state[i], 0.0) if i < offsets[-1] else state[i]
        if not self.in_logs:
            return
        for population in range(len(offsets) - 1):
            top = ABSENT
            for i in range(offsets[population], offsets[population + 1]):
                top = max(top, state[i])
            # A population that dwindles for ever keeps its shares.
            shift = min(max(top, _LEAST_LOG), _GREATEST_LOG) - top if top > ABSENT else 0.0
            for i in range(offsets[population], offsets[population + 1]):
                x[i] = math.exp(state[i] + shift)

    def normalize(self, x: Floats) -> None:
        """Numbers have no fixed sum."""

    def velocity(self, x: Floats, out: Floats, per_share: bool) -> None:
        """Fill in each number's rate of change, or with `per_share` that divided by the number."""
        self.observe_rates(x)
        self.revision_of_numbers(out, per_share)
        rates, mutation = self.vital.per_agent, self.vital.mutation
        for i in range(self.census.strategies):
            growth = rates[BIRTH, i] - rates[DEATH, i]
            out[i] += growth if per_share else x[i] * growth
        for i in range(len(mutation)):
            for j in range(len(mutation)):
                out[j] += x[i] * rates[BIRTH, i] * mutation[i, j]

    def observe_rates(self, x: Floats) -> None:
        self.environment.observe(x)
        if self.vital.fitness.payoffs.size:
            self.environment.update_payoffs(self.vital.fitness)
        self.vital.update_rates(self.census.shares, self.environment.slots)

    def revision_of_numbers(self, out: Floats, per_share: bool) -> None:
        """Fill in what revision adds to `velocity`, once the state has been observed."""
        census, revisers = self.census, self.revisers
        for i in range(census.strategies):
            out[i] = 0.0
        if not self.revises:
            return
        self.environment.update_payoffs(self.law.fitness)
        self.law.fitness.update(census.shares)
        for number in range(len(census.living)):
            if census.living[number]:
                self.follow_rule(census.shares, revisers.population(number), out)
        self.finish_revision(census.shares, out, per_share)
        for number in range(len(census.living)):
            factor = 1.0 if per_share else census.living[number]
            if self.sites_drawn:
                factor *= finds_a_peer(census.living[number] / census.sites, self.sites_drawn)
            for i in range(revisers.offsets[number], revisers.offsets[number + 1]):
                out[i] *= factor


@inlined
def finds_a_peer(occupied: float, sites_drawn: int) -> float:
    """The chance that not all are empty, if this share of all sites is occupied."""
    chance = 0.0
    for _ in range(sites_drawn):
        chance += (1.0 - chance) * occupied
    return chance


@kernel
def vital_rates(drift: NumbersDrift, states: Floats, out: Floats) -> None:
    """By row of `states`: the births of each strategy, and then its deaths."""
    count = drift.census.strategies
    for row in range(len(states)):
        drift.observe_rates(states[row])
        for i in range(count):
            out[row, i] = drift.vital.per_agent[BIRTH, i]
            out[row, count + i] = drift.vital.per_agent[DEATH, i]
