"""The models of a fit without a scenario: a whole matrix, or constant selection."""

from abc import abstractmethod

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.fit.data.observations import Observations
from popsim.population.studies.fit.model import (
    Intervals,
    Model,
    Values,
    Velocity,
    rounded,
    whole_agents,
)
from popsim.scenario.document import Document
from popsim.specification import replicator

MOST_STRATEGIES = 12  # 144 payoffs: more than series of shares can tell, and minutes of work
_AGENTS = 10_000  # in the fitted scenario: enough to follow the curve, and to hold a rare start
_RAREST = 1.5 / _AGENTS  # a rarer strategy could be rounded to no agent, and never invade
_SWEEP = 10  # an advantage, times its duration, that takes a share from 1% to 99%
_CONSTANT = 1e-3  # the totals of rounded shares vary by this much


class Replicator(Model):
    """The replicator equation of a matrix that is linear in the parameters."""

    bounded = False

    def __init__(self, observations: Observations, names: list[str]) -> None:
        self._observations, self.names = observations, names
        self.population_of = np.zeros(len(observations.strategies), np.int64)
        self.guess = np.zeros(len(names))
        self.scale = np.full(len(names), _SWEEP / observations.duration)

    @abstractmethod
    def payoffs(self, parameters: Floats) -> Floats: ...

    def velocity(self, parameters: Floats) -> Velocity:
        payoffs = self.payoffs(parameters)

        def velocity(states: Floats, _: Floats) -> Floats:
            # Dividing by the total also keeps rounding errors in a sum of shares from growing.
            shares = (states / (states @ self.together)).T.copy()
            fitness = payoffs @ shares
            return states * fitness.T if self.growth else replicator(shares, fitness).T

        return velocity

    def scenario(self, parameters: Floats, start: Floats, duration: float) -> PopulationScenario:
        strategies, payoffs = self._observations.strategies, rounded(self.payoffs(parameters))
        # With alpha*beta = 1 the clock is the data's. A power of 2 keeps that product exact.
        alpha = 2.0 ** np.ceil(np.log2(max(np.ptp(payoffs), 1 / duration)))
        start = start / start.sum()
        start = np.where(start > 0, start.clip(_RAREST), 0)
        data = {
            "title": f"Fit to {self._observations.name}",
            "game": {"strategies": list(strategies), "payoffs": payoffs.tolist()},
            "population": {"counts": whole_agents(strategies, start, _AGENTS)},
            "revision": {"alpha": float(alpha), "beta": float(1 / alpha)},
            "run": {"duration": duration},
        }
        return load_scenario(Document("fit", data))


class ConstantSelection(Replicator):
    """Each strategy has one advantage over the first, whatever the shares."""

    def __init__(self, observations: Observations) -> None:
        super().__init__(observations, list(observations.strategies[1:]))

    def payoffs(self, parameters: Floats) -> Floats:
        return np.outer([0, *parameters], np.ones(self.count))

    def findings(self, values: Values, intervals: Intervals) -> dict[str, object]:
        first = self._observations.strategies[0]
        return {"advantage": {first: 0.0} | values, "intervals": {first: [0.0, 0.0]} | intervals}


class Matrix(Replicator):
    """Every payoff is free. Shares leave the diagonal open, so without `growth` it is 0."""

    def __init__(self, observations: Observations, *, growth: bool) -> None:
        strategies = observations.strategies
        if len(strategies) > MOST_STRATEGIES:
            raise ScenarioError(
                f"The data have {len(strategies):,} strategies, and a matrix is fitted for up to "
                f"{MOST_STRATEGIES}. Choose some with strategies, or set constant (--constant)."
            )
        totals = observations.values.sum(axis=1)
        if growth and np.ptp(totals) <= _CONSTANT * totals.max():
            raise ScenarioError(
                "growth needs absolute sizes, but these values always have the same total. "
                "Remove growth."
            )
        self.growth, self.unit = growth, observations.typical_total if growth else 1.0
        self.cells = np.ones((len(strategies), len(strategies)), bool)  # those that are free
        if not growth:
            np.fill_diagonal(self.cells, False)
        names = [f"{strategies[i]} against {strategies[j]}" for i, j in np.argwhere(self.cells)]
        super().__init__(observations, names)

    def payoffs(self, parameters: Floats) -> Floats:
        matrix = np.zeros(self.cells.shape)
        matrix[self.cells] = parameters
        return matrix

    def constant_selection(self) -> Floats:
        """Columns that span the parameters under which no advantage depends on the shares."""
        of_row, of_column = np.identity(self.count)[np.argwhere(self.cells).T]
        return np.hstack([of_row, of_column]) if self.growth else of_row - of_column

    def findings(self, values: Values, intervals: Intervals) -> dict[str, object]:
        def by_cell(by_name: Values | Intervals, diagonal: object) -> list[list[object]]:
            found = iter(by_name.values())
            return [[next(found) if free else diagonal for free in row] for row in self.cells]

        return {"payoffs": by_cell(values, 0.0), "intervals": by_cell(intervals, [0.0, 0.0])}
