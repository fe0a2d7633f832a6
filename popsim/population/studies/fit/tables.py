"""The tables of a fit: its curves, and the data beside them."""

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.sparse import csr_array, kron

from popsim.core.compiled import Floats, Integers
from popsim.population.studies.fit.data.observations import Observations
from popsim.population.studies.fit.estimate import Estimate
from popsim.results.tables import Column, tidy

_CURVE_POINTS = 101  # enough to look smooth
_RARE = 0.02  # a start below this share is fitted to the whole series
_MOST_TRIES = 30
_TOLERANCE = 1e-3  # of the squared distance: no figure shows it


def fitted_table(observations: Observations, estimate: Estimate, starts: Floats) -> pd.DataFrame:
    series, count = estimate.series, estimate.model.count
    fitted = estimate.paths(starts, series.number, series.times)
    forecast = estimate.expected[:, :count].copy()
    forecast[series.firsts] = np.nan
    columns = {
        "observed": series.unit * series.values,
        "fitted": series.unit * fitted,
        "residual": series.unit * (series.values - fitted),
        "forecast": series.unit * forecast,
    }
    return _table(observations, series.number, series.times, columns)


def curves_table(observations: Observations, estimate: Estimate, starts: Floats) -> pd.DataFrame:
    series = estimate.series
    number, times = series.number, series.times
    if not estimate.model.step:
        times = np.linspace(times[series.firsts], times[series.lasts], _CURVE_POINTS).T.ravel()
        number = np.arange(len(series.firsts)).repeat(_CURVE_POINTS)
    fitted = series.unit * estimate.paths(starts, number, times)
    return _table(observations, number, times, {"fitted": fitted})


def _table(
    observations: Observations, number: Integers, times: Floats, columns: dict[str, Floats]
) -> pd.DataFrame:
    strategy = observations.strategies, np.arange(len(observations.strategies))
    keys: dict[str, Column] = {
        "series": (observations.labels, number[:, None]),
        "time": times[:, None],
    }
    return tidy({**keys, "strategy": strategy, **columns})


def curve_starts(estimate: Estimate) -> Floats:
    """The first state of each series' curve.

    While a strategy is rare, chance moves it as much as selection does. A curve from its true start
    can then run far from all the data, though the rates are right. So that start is fitted to them.
    """
    model, series = estimate.model, estimate.series
    starts = estimate.starts()
    count, firsts = model.count, series.firsts
    is_rare = starts[:, :count] < _RARE * series.magnitude[firsts]
    chosen = np.flatnonzero((is_rare & series.present[firsts, :count]).any(axis=1))
    _, drift = estimate.noise.deviations()
    if not (chosen.size and drift) or estimate.exact or estimate.mostly_noise():
        return starts
    rows = np.flatnonzero(np.isin(series.number, chosen))
    number = np.searchsorted(chosen, series.number[rows])
    guesses = starts[chosen]
    guesses[:, :count] = np.maximum(guesses[:, :count], series.least[firsts[chosen]])
    weights = np.sqrt(series.sizes / series.sizes.mean() / series.magnitude)[rows]

    def moved(log_factors: Floats) -> Floats:
        states = guesses.copy()
        states[:, :count] *= np.exp(log_factors.reshape(-1, count))
        return model.confined(states)

    def distances(log_factors: Floats) -> Floats:
        """Between square roots, whose errors of counting are alike at all shares."""
        curves = estimate.paths(moved(log_factors), number, series.times[rows]).clip(0)
        return (weights * (np.sqrt(curves) - np.sqrt(series.values[rows]))).ravel()

    own_series = csr_array((np.ones(len(rows)), (np.arange(len(rows)), number)))
    found = least_squares(
        distances,
        np.zeros(len(chosen) * count),
        jac_sparsity=kron(own_series, np.ones((count, count))),
        ftol=_TOLERANCE,
        max_nfev=_MOST_TRIES,
    )
    starts[chosen] = moved(found.x)
    return starts
