"""Observations as a model sees them: states, and the steps from each to the next."""

import numpy as np
import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.population.studies.fit.data.observations import Observations
from popsim.population.studies.fit.data.totals import ROUNDED
from popsim.population.studies.fit.model import Model


class Series:
    """Arrays are by observation, or by step. A step leads from row `before` to row `after`."""

    def __init__(self, observations: Observations, model: Model) -> None:
        self.times, self.number = observations.times, observations.series
        values = observations.values
        totals = values @ model.together
        if not (totals.all() or model.growth):
            time = self.times[(totals == 0).any(axis=1)][0]
            raise ScenarioError(f"data: a population is empty at time {time:g}. Remove that time.")
        self.unit = model.unit
        # What each value is divided by. For shares of counts, that is the size of the sample.
        self.sizes = np.full_like(totals, self.unit) if model.growth else totals
        self.values = values / self.sizes
        self.counted = bool((values % 1 == 0).all())
        # Sizes may span decades, so what is small is judged beside each row's total.
        self.magnitude = totals[:, :1].clip(totals[totals > 0].min()) / self.sizes[:, :1]
        # What each sample could just have shown, in data that have zeros.
        self.smallest = (0 if values.all() else values[values > 0].min()) / self.sizes

        self.before = np.flatnonzero(np.diff(self.number) == 0)
        self.after = self.before + 1
        self.spans = self.times[self.after] - self.times[self.before]
        self.opening = ~np.isin(self.before, self.after)  # by step: whether its series' first
        self.firsts = self.before[self.opening]
        self.lasts = np.append(self.firsts[1:], len(values)) - 1
        self.returns = 0  # from 0, where the equation cannot bring a strategy back
        if model.absorbing:
            self.returns = int(((values[self.before] == 0) & (values[self.after] > 0)).sum())
        # Counts that miss a strategy are samples, with at least a sample's noise, unless their
        # total is fixed: then they may be rounded percentages.
        uneven = np.ptp(totals) > ROUNDED * totals.max()
        self.sampled = bool(self.counted and self.returns and uneven)
        # The least share of a strategy that is yet to be seen, and so must be there.
        later = pd.DataFrame(values[::-1]).groupby(self.number[::-1]).cumsum().to_numpy()[::-1] > 0
        self.least = np.where(later, self.smallest.min() / 2, 0)
        # What a series never shows, and the equation cannot bring in, is not there at all.
        ever = np.add.reduceat(values, self.firsts) > 0
        present = ever[self.number] | (not model.absorbing)
        self.present = np.pad(present, [(0, 0), (0, len(model.limits))], constant_values=True)
