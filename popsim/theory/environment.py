"""What the formulas of a mean dynamic read: the agents, the environment's variables and time.

A state is the shares or numbers, then the variables, and last the time, if anything reads it.
"""

import numpy as np

from popsim.core.compiled import Compiled, Floats
from popsim.core.formulas.program import ANYONE
from popsim.core.formulas.scope import ONE_AGENT, TIME, VARIABLES
from popsim.families.base.fitness import FitnessDistribution
from popsim.games.tabulator import Tabulator
from popsim.games.variables import Rates, new_rates
from popsim.process import Process
from popsim.theory.census import Census


class MeanEnvironment(Compiled):
    """This class is for models in which no formula reads anything that changes."""

    slots: Floats

    def observe(self, state: Floats) -> None:
        """Bring the slots up to date with the state."""

    def update_payoffs(self, fitness: FitnessDistribution) -> None:
        """Bring the payoffs up to date with the slots."""

    def rates_at(self, state: Floats, out: Floats) -> None:
        """Fill in the derivatives of the variables and time, once the state has been observed."""

    def move(self, state: Floats) -> None:
        """Move the variables and time on by a step of the run, while the shares are held."""


class Observed(MeanEnvironment):
    has_short_loops = True

    strategies: int
    limits: Floats  # by variable: its least and greatest value
    dt: float  # if above 0, time is a whole number of such steps, to the last bit as in a run
    tabulator: Tabulator
    census: Census

    def observe(self, state: Floats) -> None:
        count, variables = self.strategies, len(self.limits)
        for k in range(variables):
            low, high = self.limits[k, 0], self.limits[k, 1]
            self.slots[VARIABLES + k] = min(max(state[count + k], low), high)
        self.census.take_census(state, self.slots, VARIABLES + variables)
        if len(state) > count + variables:
            time = state[count + variables]
            self.slots[TIME] = np.rint(time / self.dt) * self.dt if self.dt else time

    def update_payoffs(self, fitness: FitnessDistribution) -> None:
        if self.tabulator.code.address:
            self.tabulator.fill_table(self.slots, fitness.payoffs)
            fitness.follow_payoffs()

    def rates_at(self, state: Floats, out: Floats) -> None:
        for i in range(self.strategies, len(state)):
            out[i] = 1.0

    def move(self, state: Floats) -> None:
        for i in range(self.strategies, len(state)):
            state[i] += self.dt


class WithVariables(Observed):
    rates: Rates

    def rates_at(self, state: Floats, out: Floats) -> None:
        """At an end of its range, a variable stays until its rate turns back."""
        count, limits = self.strategies, self.limits
        for k in range(len(limits)):
            value, rate = state[count + k], self.rates.code.evaluate(k, self.slots, ANYONE, ANYONE)
            held = value >= limits[k, 1] if rate > 0.0 else value <= limits[k, 0]
            out[count + k] = 0.0 if held else rate
        for i in range(count + len(limits), len(state)):
            out[i] = 1.0

    def move(self, state: Floats) -> None:
        self.observe(state)
        self.rates.move_variables(self.slots, self.dt)
        for k in range(len(self.limits)):
            state[self.strategies + k] = self.slots[VARIABLES + k]
        for i in range(self.strategies + len(self.limits), len(state)):
            state[i] += self.dt


def mean_environment(
    process: Process, census: Census, oneself: float, dt: float
) -> MeanEnvironment:
    if not (environment := process.environment):
        return MeanEnvironment(np.zeros(1))
    slots, rates = environment.scope.new_slots(), new_rates(environment)
    slots[ONE_AGENT] = oneself
    observed = Observed(
        slots=slots,
        strategies=len(process.strategies),
        limits=rates.limits,
        dt=dt,
        tabulator=process.game.tabulator(),
        census=census,
    )
    return WithVariables(**observed._asdict(), rates=rates) if environment.names else observed
