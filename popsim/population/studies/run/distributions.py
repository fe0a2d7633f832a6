"""What a run keeps of its agents' attributes: their statistics, and their distribution."""

import math
from functools import lru_cache

import numpy as np

from popsim.core.compiled import Floats, Integers, kernel
from popsim.core.stream import Purpose, new_generator
from popsim.population.scenario import PopulationScenario

STATISTICS = ("mean", "sd", "min", "q05", "q25", "median", "q75", "q95", "max")
_LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
_OF_EVERYONE, _QUANTILES = [0, 1, 2, 8], slice(3, 8)
MOST_SORTED = 20_000  # agents. A sample of that size misses a quantile's rank by about 0.3%
_MOST_RANKS = 2_000  # some dozens for each bin of a histogram
_MOST_COLUMNS = 401  # of the histogram over time: about two pixels each


class Sample:
    """The agents whose attributes are sorted: all, or the same random rows at every record."""

    def __init__(self, scenario: PopulationScenario, most: int = MOST_SORTED) -> None:
        self.size = min(scenario.size, most)  # at the start
        self._seed, self._most = scenario.seed, most

    def sorted(self, attributes: Floats) -> Floats:
        """A rising row for each attribute. `attributes` has a row for each living agent."""
        if len(attributes) > self._most:
            attributes = attributes[_drawn_agents(self._seed, len(attributes), self._most)]
        rising = attributes.T.copy()
        rising.sort()
        return rising

    def ranks(self, count: int, among: int | None = None) -> Integers:
        """The middles of `count` equal parts of a sorted row, if that is of another length."""
        return ((np.arange(count) + 0.5) * (among or self.size) / count).astype(int)


@lru_cache(maxsize=2)
def _drawn_agents(seed: int, agents: int, count: int) -> Integers:
    return np.sort(new_generator(seed, 0, Purpose.WATCHING).choice(agents, count, replace=False))


class Distributions:
    """`statistics` is by replicate, recorded step, attribute and statistic.

    `arrays` describes the first replicate. With `moments_only`, nothing is sorted.
    """

    def __init__(self, scenario: PopulationScenario, *, moments_only: bool) -> None:
        records, count = scenario.clock.records, len(scenario.attributes)
        self.statistics = np.full((scenario.replicates, records, count, len(STATISTICS)), np.nan)
        self._sample = None if moments_only else Sample(scenario)
        most = scenario.rates.most_living if scenario.rates else scenario.size
        self._ranks = 0 if moments_only else min(most, _MOST_RANKS)
        rows = np.linspace(0, records - 1, min(records, _MOST_COLUMNS)).round().astype(int)
        self._column_of = {row: column for column, row in enumerate(rows.tolist())}
        self.arrays: dict[str, np.ndarray] = {
            "step": scenario.clock.recorded_steps[rows],
            "values": np.full((len(rows), count, self._ranks), np.nan),
        }

    @property
    def means(self) -> Floats:
        return self.statistics[..., 0]

    def cut_short(self, replicates: int, steps: Integers) -> None:
        """Keep only the first replicates, and these first recorded steps."""
        self.statistics = self.statistics[:replicates, : len(steps)]
        taken = self.arrays["step"] <= steps[-1]
        self.arrays = {name: array[taken] for name, array in self.arrays.items()}

    def end_at(self, row: int, step: int) -> None:
        """The first replicate has ended at this step, and was noted in this row."""
        taken = self.arrays["step"] < step
        if row in self._column_of:
            taken[self._column_of[row]] = True
        self.arrays = {name: array[taken] for name, array in self.arrays.items()}
        self.arrays["step"] = self.arrays["step"].clip(max=step)

    def note(self, replicate: int, row: int, attributes: Floats) -> None:
        """Of the living. Without any, the statistics stay NaN."""
        if not len(attributes):
            return
        found, moments = self.statistics[replicate, row], np.empty((attributes.shape[1], 4))
        _moments(attributes, moments)
        found[:, _OF_EVERYONE] = moments
        if not self._sample:
            return
        rising = self._sample.sorted(attributes)
        # As np.quantile does, which would take longer than the sorting.
        places = _LEVELS * (rising.shape[1] - 1)
        low, high = rising[:, np.floor(places).astype(int)], rising[:, np.ceil(places).astype(int)]
        found[:, _QUANTILES] = low + places % 1 * (high - low)
        if not replicate and row in self._column_of:
            ranks = self._sample.ranks(self._ranks, among=rising.shape[1])
            self.arrays["values"][self._column_of[row]] = rising[:, ranks]


@kernel
def _moments(values: Floats, found: Floats) -> None:
    """Each column's mean, standard deviation, least and greatest value, without any copy."""
    count = len(values)
    for column in range(values.shape[1]):
        first = least = greatest = values[0, column]
        total = squares = 0.0
        for row in range(count):
            value = values[row, column]
            away = value - first  # or a large mean would swamp the variance
            total, squares = total + away, squares + away * away
            least, greatest = min(least, value), max(greatest, value)
        found[column, 0] = first + total / count
        found[column, 1] = math.sqrt(max(squares / count - (total / count) ** 2, 0.0))
        found[column, 2], found[column, 3] = least, greatest
