"""The linear noise approximation: how runs of finitely many agents scatter around the drift.

The covariance `S` of the state follows `dS/dt = J S + S Jᵀ + Q`. Here `J` is the drift's Jacobian,
and `Q` the noise of agents who switch, are born or die by chance.
"""

from popsim.core.compiled import Floats
from popsim.core.deferred import power
from popsim.families.base.mean import MeanLaw, Population
from popsim.games.agent_rates import BIRTH, DEATH
from popsim.theory.drift import Drift, Equation
from popsim.theory.numbers import NumbersDrift

_NUDGE = 1e-7  # for the Jacobian by differences: about the square root of a float's precision
_SMALL_SHARE = 1e-3  # a rarer strategy's number is nudged as if it had this share


class Noise(Equation):
    """A state is the drift's, followed by `S` row by row."""

    has_short_loops = True

    drift: Drift
    flows: MeanLaw  # the gross ones, which the drift's own law may have netted out
    one_agent: Floats  # by population: in the state's units
    extents: Floats  # by variable: its typical size, and its greatest value
    vectors: Floats  # scratch: three rows of the length of the drift's state
    jacobian: Floats
    product: Floats  # scratch: J S
    change: Floats  # scratch: dS/dt, row by row

    def derivative(self, state: Floats, out: Floats) -> None:
        first = len(self.drift.x)
        self.drift.derivative(state[:first], out[:first])
        self.covariance_change(self.drift.x, state[first:], out[first:], revising=True)

    def advance(self, state: Floats) -> None:
        """This is exact for agents who revise together and independently."""
        for revising in (True, False):  # a loop, so that what it calls is compiled only once
            self.half_step(state, revising)

    def move_environment(self, state: Floats) -> None:
        self.half_step(state, revising=False)

    def half_step(self, state: Floats, revising: bool) -> None:
        first, drift = len(self.drift.x), self.drift
        mean, covariance = state[:first], state[first:]
        if revising or len(self.extents):
            drift.read_agents(mean)
            self.covariance_change(drift.x, covariance, self.change, revising)
            for entry in range(len(covariance)):
                covariance[entry] += drift.dt * self.change[entry]
        if revising:
            drift.revise_shares(mean)
        else:
            drift.environment.move(mean)

    def covariance_change(self, x: Floats, covariance: Floats, out: Floats, revising: bool) -> None:
        """Per unit of time, while agents are `revising`, or else while the environment moves."""
        self.linearize(x, revising)
        jacobian, product, size = self.jacobian, self.product, len(self.jacobian)
        for i in range(size):
            for j in range(size):
                product[i, j] = 0.0
                for k in range(size):
                    product[i, j] += jacobian[i, k] * covariance[k * size + j]
        for i in range(size):
            for j in range(size):
                out[i * size + j] = product[i, j] + product[j, i]
                for k in range(size):
                    out[i * size + j] += self.drift.dt * product[i, k] * jacobian[j, k]
        if revising:
            self.add_noise(x, out)
        # A variance of this size is far past any band. The high power leaves small ones as they
        # are, and keeps large ones from overflowing.
        spread = 0.0
        for i in range(size - len(self.extents)):
            spread += covariance[i * size + i]
        damping = 1.0 + power(spread / self.huge_variance(x), 8)
        for entry in range(len(out)):
            out[entry] /= damping

    def huge_variance(self, x: Floats) -> float:
        return 1.0

    def scale_of(self, x: Floats, strategy: int) -> float:
        """A size that is typical of its entry of the state."""
        return 1.0

    def linearize(self, x: Floats, revising: bool) -> None:
        nudged, here, there = self.vectors[0], self.vectors[1], self.vectors[2]
        size = len(self.jacobian)
        for j in range(-1, size):  # first the state itself, and then a nudge along each entry
            nudge, variable = _NUDGE, j - (size - len(self.extents))
            if variable >= 0:
                nudge *= max(abs(x[j]), self.extents[variable, 0])
                if x[j] + nudge > self.extents[variable, 1]:
                    nudge = -nudge
            elif j >= 0:
                nudge *= self.scale_of(x, j)
            for i in range(len(x)):
                nudged[i] = x[i] + nudge if i == j else x[i]
            self.drift.normalize(nudged)
            self.stage_velocity(nudged, revising, here if j < 0 else there)
            if j >= 0:
                for i in range(size):
                    self.jacobian[i, j] = (there[i] - here[i]) / nudge

    def stage_velocity(self, x: Floats, revising: bool, out: Floats) -> None:
        if revising:
            out[:] = 0.0
            self.drift.velocity(x, out, per_share=False)
            return
        for i in range(len(x)):
            out[i] = x[i]
        self.drift.environment.move(out)
        for i in range(len(x)):
            out[i] = (out[i] - x[i]) / self.drift.dt

    def add_noise(self, x: Floats, out: Floats) -> None:
        self.drift.environment.observe(x)
        self.add_revisions(x, x, out)

    def add_revisions(self, x: Floats, shares: Floats, out: Floats) -> None:
        """Once the state `x`, which has these shares, has been observed."""
        environment = self.drift.environment
        environment.update_payoffs(self.flows.fitness)
        self.flows.fitness.update(shares)
        for number in range(len(self.one_agent)):
            population = self.drift.revisers.population(number)
            self.flows.fill_rates(shares, environment.slots, population)
            for i in range(population.first, population.end):
                agents = x[i] - self.drift.revisers.committed[i]
                if agents > 0.0:
                    self.add_switches(shares, population, i, agents * self.one_agent[number], out)

    def add_switches(
        self, x: Floats, population: Population, i: int, weight: float, out: Floats
    ) -> None:
        """Add the covariance of the switches of strategy `i`, whose agents have this weight."""
        revisers, size = self.drift.revisers, len(self.jacobian)
        first, end = population.first, population.end
        chances, moves = self.vectors[0], self.vectors[1]
        chances[:], moves[:] = 0.0, 0.0
        chances[i] = 1.0
        for j in range(first, end):
            if j != i:
                moves[j] = chances[j] = revisers.takes(self.flows.rates, x, i, j)
                chances[i] -= chances[j]
        revisers.add_mutants(chances, moves)
        moves[i] = 0.0  # `moves` becomes the mean change that one such agent causes in unit time
        for j in range(first, end):
            if j != i:
                moves[j] *= revisers.alphas[i]
                moves[i] -= moves[j]
                out[i * size + i] += weight * moves[j]
                out[j * size + j] += weight * moves[j]
                out[i * size + j] -= weight * moves[j]
                out[j * size + i] -= weight * moves[j]
        for j in range(first, end):
            for k in range(first, end):
                out[j * size + k] -= self.drift.dt * weight * moves[j] * moves[k]


class NumbersNoise(Noise):
    drift: NumbersDrift

    def huge_variance(self, x: Floats) -> float:
        return power(100.0 * (1.0 + self.drift.sum_of_numbers(x)), 2)

    def scale_of(self, x: Floats, strategy: int) -> float:
        return max(x[strategy], _SMALL_SHARE * self.drift.sum_of_numbers(x), 1e-100)

    def add_noise(self, x: Floats, out: Floats) -> None:
        """A birth or a death changes one number by 1, and so adds its rate to that variance."""
        drift, size = self.drift, len(self.jacobian)
        drift.observe_rates(x)
        rates, mutation = drift.vital.per_agent, drift.vital.mutation
        for i in range(drift.census.strategies):
            out[i * size + i] += x[i] * (rates[BIRTH, i] + rates[DEATH, i])
        for i in range(len(mutation)):
            for j in range(len(mutation)):
                out[j * size + j] += x[i] * rates[BIRTH, i] * mutation[i, j]
        if drift.revises:
            self.add_revisions(x, drift.census.shares, out)
