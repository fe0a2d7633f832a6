"""Where the search begins: the first states, and parameters of the right order of magnitude."""

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.population.studies.fit.model import Model
from popsim.population.studies.fit.series import Series

_STEPS = 8  # of the solver between two observations: enough for a rough course
_FACTORS = 10.0 ** np.arange(-9, 10)
_WORTH_A_MOVE = 0.9  # of the miss


def first_states(model: Model, series: Series, parameters: Floats) -> Floats:
    """The observations, and the course that unseen variables would take beside them."""
    unseen = np.tile(model.unseen_start(parameters), (len(series.values), 1))
    states, rows = np.hstack([series.values, unseen]), series.firsts
    while unseen.size and len(rows := np.setdiff1d(rows, series.lasts)):
        times, spans = series.times[rows], series.times[rows + 1] - series.times[rows]
        ends = model.flow(parameters, states[rows], times, spans, _STEPS)
        rows = rows + 1
        states[rows, model.count :] = ends[:, model.count :]
    return states


def rescaled_guess(model: Model, series: Series) -> Floats:
    """The model's guess, with one parameter moved by powers of 10 if that helps a useless one.

    A capacity may be 1,000 in the scenario and millions in the data. A search from there would
    turn all rates off, and never find it.
    """
    least = series.values[series.values > 0].min()

    def distance(forecasts: Floats) -> float:
        ratios = (forecasts + least) / (series.values[series.after] + least)
        return float(np.nan_to_num(np.mean(np.log(ratios) ** 2), nan=np.inf))

    def miss(parameters: Floats) -> float:
        try:
            starts = first_states(model, series, parameters)[series.before]
            ends = model.flow(parameters, starts, series.times[series.before], series.spans, _STEPS)
        except ScenarioError:
            return np.inf
        return distance(ends[:, : model.count])

    to_beat = _WORTH_A_MOVE * distance(series.values[series.before])  # a forecast of no change
    if miss(model.guess) < to_beat:
        return model.guess
    each_alone = np.identity(len(model.guess))
    best = min((model.guess * factor**one for one in each_alone for factor in _FACTORS), key=miss)
    return np.asarray(best if miss(best) < to_beat else model.guess)
