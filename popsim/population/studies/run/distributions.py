"""What a run keeps of its agents' attributes: their statistics, and their distribution."""

import math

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
    """The agents whose attributes are sorted: all, or the same random ones at every record."""

    def __init__(self, scenario: PopulationScenario, most: int = MOST_SORTED) -> None:
        self.size = min(scenario.size, most)
        self._agents: slice | Integers = slice(None)
        if scenario.size > most:
            generator = new_generator(scenario.seed, 0, Purpose.WATCHING)
            self._agents = np.sort(generator.choice(scenario.size, most, replace=False))

    def sorted(self, attributes: Floats) -> Floats:
        """A rising row for each attribute."""
        rising = attributes[self._agents].T.copy()
        rising.sort()
        return rising

    def ranks(self, count: int) -> Integers:
        """The middles of `count` equal parts of a sorted row."""
        return ((np.arange(count) + 0.5) * self.size / count).astype(int)


class Distributions:
    """`statistics` is by replicate, recorded step, attribute and statistic.

    `arrays` describes the first replicate. With `moments_only`, nothing is sorted.
    """

    def __init__(self, scenario: PopulationScenario, *, moments_only: bool) -> None:
        records, count = scenario.clock.records, len(scenario.attributes)
        self.statistics = np.full((scenario.replicates, records, count, len(STATISTICS)), np.nan)
        self._sample = None if moments_only else Sample(scenario)
        self._ranks: Integers = np.empty(0, np.int64)
        if self._sample:
            self._ranks = self._sample.ranks(min(scenario.size, _MOST_RANKS))
            places = _LEVELS * (self._sample.size - 1)
            self._below, self._beyond = places.astype(int), places % 1
        rows = np.linspace(0, records - 1, min(records, _MOST_COLUMNS)).round().astype(int)
        self._column_of = {row: column for column, row in enumerate(rows.tolist())}
        self.arrays: dict[str, np.ndarray] = {
            "step": scenario.clock.recorded_steps[rows],
            "values": np.empty((len(rows), count, len(self._ranks))),
        }

    @property
    def means(self) -> Floats:
        return self.statistics[..., 0]

    def cut_short(self, replicates: int, steps: Integers) -> None:
        """Keep only the first replicates, and these first recorded steps."""
        self.statistics = self.statistics[:replicates, : len(steps)]
        taken = self.arrays["step"] <= steps[-1]
        self.arrays = {name: array[taken] for name, array in self.arrays.items()}

    def note(self, replicate: int, row: int, attributes: Floats) -> None:
        found, moments = self.statistics[replicate, row], np.empty((attributes.shape[1], 4))
        _moments(attributes, moments)
        found[:, _OF_EVERYONE] = moments
        if not self._sample:
            return
        rising = self._sample.sorted(attributes)
        # As np.quantile does, which would take longer than the sorting.
        low, high = rising[:, self._below], rising[:, self._below + 1]
        found[:, _QUANTILES] = low + self._beyond * (high - low)
        if not replicate and row in self._column_of:
            self.arrays["values"][self._column_of[row]] = rising[:, self._ranks]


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
