"""The search for the parameters whose forecasts, one observation ahead, miss the least.

Each round linearizes the equation around the filtered states, estimates the noise, and lets
`least_squares` move the parameters. All steps of all series are integrated at once. A state is
filtered from its series' fitted start and its past, so later noise does not bias its slopes.
"""

import math
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.population.studies.fit.guess import first_states
from popsim.population.studies.fit.model import Model
from popsim.population.studies.fit.noise import Measurement, Noise
from popsim.population.studies.fit.series import Series

_NUDGE = 1e-7  # for slopes by differences: about the square root of a float's precision
_WIDE_NUDGE = 0.02  # where the equation jumps, a slope shows only over a stretch
_ROUNDING = 1e-14  # a smaller effect on a state is none
_INSEPARABLE = 1e-5  # slopes that differ by less are the same, but for the error of differences
_EDGE = 1e-4  # of a parameter's scale: this near to invalid values, it is held
_SETTLED = 0.05  # standard errors: a smaller move ends the search
_WAVERING = 0.5  # if it never ends, smaller moves still leave the intervals as they are
_MOST_ROUNDS = 40  # most fits take under ten
_UNDAMPED_ROUNDS = 8  # later ones go half way, lest states and weights chase each other
_TRIES_PER_ROUND = 6  # more would polish a fit whose weights are about to change
_NOISE_STEPS = 2  # in a round, for the same reason
_MOST_NOISE_STEPS = 30
_SOLVER_ERROR = 1e-3  # of a typical miss: unseen in an average over a million of them
_FINEST_ERROR = 1e-9
_EXACT = 1e-7  # smaller misses are those of the solver
_MOST_STEPS = 128  # between two observations: any faster change is over before it is seen
# Data are mostly noise if they are plentiful, in all and by series, and yet forecasts explain
# almost nothing and miss shares widely.
_MANY_CHANGES, _LONG_SERIES = 100, 10
_LEAST_EXPLAINED, _WIDE_MISS = 0.03, 0.1
_ENOUGH_CHANGES = 300  # to tell all kinds of noise apart
# What each form of measurement must gain in log likelihood. With less for its three further
# weights, the intervals of a single series are too narrow: see benchmarks/fit.py.
_PENALTIES = {
    Measurement.CENSUS: 0,
    Measurement.SAMPLE: 0,
    Measurement.OVERDISPERSED: 1,
    Measurement.ANY: 4,
}


class Estimate:
    """Parameters that are fitted on creation, with the linear model around them."""

    def __init__(self, model: Model, series: Series) -> None:
        self.model, self.series = model, series
        self.parameters = model.guess
        self._nudge = _NUDGE if model.smooth else _WIDE_NUDGE
        self.steps = 1 if model.smooth else _MOST_STEPS  # of the solver, between two observations
        # By row: the state given the observations so far, and its forecast from the earlier ones.
        self.states = first_states(model, series, model.guess)
        self.expected = self.states.copy()
        self.expected[series.after] = model.confined(self._refine())
        self.measurement = Measurement.ANY
        self._linearize()
        self._move(1.0)  # the first misses are those of the guess, and tell nothing of the noise
        self.settled = self._search(weights=None)
        if self.informative.sum() < _ENOUGH_CHANGES and not (self.exact or self.mostly_noise()):
            best, weights = self._best_measurement()
            if best is not self.measurement:
                self.measurement = best
                self.settled = self._search(weights)

    def starts(self) -> Floats:
        """The fitted first state of each series."""
        return self.states[self.series.firsts]

    def paths(self, starts: Floats, number: Integers, times: Floats) -> Floats:
        """The solution from each series' start, for rows that are sorted like the data."""
        model, longest = self.model, np.diff(times)[np.diff(number) == 0].max()
        steps = math.ceil(self.steps * longest / self.series.spans.max())
        return model.paths(self.parameters, starts, number, times, steps)[:, : model.count]

    @property
    def informative(self) -> NDArray[np.bool_]:
        """Which of the misses, in one row, belong to a strategy that could have changed."""
        shares = self.expected[self.series.after, : self.model.count]
        moving = (shares > _ROUNDING) & ((shares < 1 - _ROUNDING) | self.model.growth)
        return np.pad(moving, [(0, 0), (0, len(self.model.limits))])[:, self.model.kept].ravel()

    @property
    def exact(self) -> bool:
        """Whether the data follow the equation as closely as it is solved."""
        return self._mean_size(self.misses[:, self.noise.seen]) < _EXACT

    def explained(self) -> float | None:
        """The part of the variation within series that the forecasts foresee."""
        series, values, sizes = self.series, self.series.values, self.series.sizes
        if not np.diff(values, axis=0)[series.before].any():
            return None
        totals = np.add.reduceat(sizes, series.firsts)
        means = np.add.reduceat(sizes * values, series.firsts) / totals
        variation = np.average((values - means[series.number]) ** 2, weights=sizes)
        return float(1 - self._mean_square_miss() / variation)

    def mostly_noise(self) -> bool:
        """Whether shares jump about, and the forecasts are hardly better than a flat line."""
        explained = self.explained()
        are_long = len(self.series.spans) >= _LONG_SERIES * len(self.series.firsts)
        if explained is None or not are_long or self.informative.sum() < _MANY_CHANGES:
            return False
        return explained < _LEAST_EXPLAINED and self._mean_square_miss() > _WIDE_MISS**2

    def _mean_square_miss(self) -> float:
        misses = self.series.values - self.expected[:, : self.model.count]
        return float(np.average(misses**2, weights=self.series.sizes))

    def _mean_size(self, by_step: Floats) -> float:
        return float(np.abs(by_step / self.series.magnitude[self.series.after]).mean())

    def _search(self, weights: Floats | None) -> bool:
        """Fit the noise and the parameters in turn. Returns whether they settle."""
        last_gain = np.inf
        for done in range(1, _MOST_ROUNDS + 1):
            self._linearize(weights)
            self.noise.estimate(self.misses, self.slopes @ self.open, _NOISE_STEPS)
            weights = self.noise.weights
            reachable = np.linalg.qr(self.noise.whiten(self.slopes) @ self.open)[0]
            gain = float(np.linalg.norm(self.noise.whiten(self.misses.ravel()) @ reachable))
            if done > 1 and (gain < _SETTLED or self.exact):
                return True
            # In mere noise the search creeps on without end, and the fit is poor wherever it stops.
            if done == _MOST_ROUNDS or (gain > last_gain / 2 and self.mostly_noise()):
                break
            self._move(1.0 if done < _UNDAMPED_ROUNDS else 0.5)
            last_gain = gain
        return gain < _WAVERING

    def _best_measurement(self) -> tuple[Measurement, Floats]:
        """The simplest form that the data allow, and its weights.

        A short series cannot tell several kinds of noise apart. Had it to fit them all, it would
        often take the population's own noise for errors of measurement, and claim too much.
        """
        forms = [Measurement.ANY]
        if not self.series.returns:
            forms.append(Measurement.CENSUS)
        if self.series.counted:
            forms.append(Measurement.SAMPLE)
        if self.model.by_density:
            forms.append(Measurement.OVERDISPERSED)
        noises = {form: self._noise(form) for form in forms if form is not self.measurement}
        noises[self.measurement] = self.noise

        def cost(form: Measurement) -> float:
            found = noises[form].estimate(self.misses, self.slopes @ self.open, _MOST_NOISE_STEPS)
            return found + _PENALTIES[form]

        best = min(noises, key=cost)
        return best, noises[best].weights

    def _ends(self, parameters: Floats, nudge: Floats | None = None) -> Floats:
        """Where each step leads from its filtered state."""
        model, series = self.model, self.series
        starts = self.states[series.before]
        starts[series.opening, model.count :] = model.unseen_start(parameters)
        if nudge is not None:
            starts = model.confined(starts + nudge)
        return model.flow(parameters, starts, series.times[series.before], series.spans, self.steps)

    def _ends_if_valid(self, parameters: Floats) -> Floats:
        try:
            return self._ends(parameters)
        except ScenarioError:
            return np.full_like(self._here, np.nan)

    def _refine(self) -> Floats:
        """Take as many steps as the noise calls for. Returns the ends."""
        count, ends = self.model.count, self._ends(self.parameters)
        while self.steps < _MOST_STEPS:
            self.steps *= 2
            finer = self._ends(self.parameters)
            miss = self._mean_size(finer[:, :count] - self.series.values[self.series.after])
            if self._mean_size(finer - ends) <= max(_SOLVER_ERROR * miss, _FINEST_ERROR):
                self.steps //= 2
                break
            ends = finer
        if not np.isfinite(ends).all():
            raise ScenarioError(
                "The equation has no finite solution between two observations. "
                "Start from other parameters, or observe more often."
            )
        return ends

    def _linearize(self, weights: Floats | None = None) -> None:
        model, series = self.model, self.series
        self.states[series.firsts, model.count :] = model.unseen_start(self.parameters)
        starts, self._here = self.states[series.before], self._refine()
        nudges = np.full_like(starts, self._nudge)
        nudges[:, : model.count] *= series.magnitude[series.before]
        at_top = (starts + nudges)[:, model.count :] > model.limits[:, 1]
        nudges[:, model.count :] *= np.where(at_top, -1, 1)
        by_entry = [
            (self._ends(self.parameters, nudges * entry) - self._here) / (nudges @ entry)[:, None]
            for entry in np.identity(starts.shape[1])
        ]
        jacobians = np.stack(by_entry, axis=2)[:, model.kept] @ model.spread.T

        # An unseen variable stands in for its own observation.
        self._observed = np.hstack([series.values, self.states[:, model.count :]])
        errors = (self._observed - self.states)[series.before][:, model.kept, None]
        self._targets = self._observed[series.after][:, model.kept] - (jacobians @ errors)[..., 0]
        self.misses = self._targets - self._here[:, model.kept]
        self.slopes = self._slopes(self.parameters, self._here)
        self._noise = partial(
            Noise,
            model,
            series,
            starts=starts,
            ends=model.confined(self._here),
            jacobians=jacobians,
            expected=self.expected,
            misses=self.misses,
        )
        self.noise = self._noise(self.measurement)
        if weights is not None:
            self.noise.weigh(weights)
        self._find_directions()

    def _slopes(self, parameters: Floats, ends: Floats) -> Floats:
        """Of the ends, in a column for each parameter, by its scale."""
        columns = []
        for change in np.diag(self.model.scale):
            for nudge in (self._nudge, -self._nudge):
                effect = self._ends_if_valid(parameters + nudge * change) - ends
                if np.isfinite(effect).all():
                    break
            if not (np.abs(effect) > _ROUNDING * np.maximum(np.abs(ends), 1)).any():
                effect = np.zeros_like(effect)
            columns.append((np.nan_to_num(effect) / nudge)[:, self.model.kept].ravel())
        return np.column_stack(columns)

    def _find_directions(self) -> None:
        """Set `directions`, the changes of parameters that the data can show, and `open`.

        The latter leaves out the parameters that are `blocked` at an edge of their valid values.
        """
        slopes, misses = self.noise.whiten(self.slopes), self.noise.whiten(self.misses.ravel())
        self.directions = self.open = _separable(slopes)
        # By parameter: 1 or -1 if it would rise or fall further, were that valid.
        self.blocked = np.zeros(len(self.parameters))
        if not self.model.bounded:
            return
        wanted = np.sign(self.directions @ np.linalg.lstsq(slopes @ self.directions, misses)[0])
        probes = self.parameters + np.diag(_EDGE * wanted * self.model.scale)
        valid = [np.isfinite(self._ends_if_valid(probe)).all() for probe in probes]
        self.blocked = np.where(valid, 0.0, wanted)
        self.open = _separable(np.where(self.blocked, 0.0, slopes))

    def _move(self, part: float) -> None:
        model, series = self.model, self.series
        whiten, directions = self.noise.whiten, self.open

        def at(position: Floats) -> Floats:
            return self.parameters + model.scale * (directions @ position)

        @lru_cache(2)
        def ends(*position: float) -> Floats:
            return self._ends_if_valid(at(np.array(position))) if any(position) else self._here

        def misses(position: Floats) -> Floats:
            return self._targets - ends(*position)[:, model.kept]

        def slopes(position: Floats) -> Floats:
            found = self._slopes(at(position), ends(*position)) if position.any() else self.slopes
            return -whiten(found) @ directions

        position = np.zeros(directions.shape[1])
        # A first step that leaves the valid values is cut short again and again.
        for tries in (_TRIES_PER_ROUND, 3 * _TRIES_PER_ROUND):
            if position.any() or not position.size:  # it has moved, or has nowhere to go
                break
            limits = {"max_nfev": tries, "ftol": 1e-3}
            found = least_squares(lambda p: whiten(misses(p).ravel()), position, slopes, **limits)
            position = part * found.x
        surprises, errors = self.noise.filter(misses(position))
        self.parameters = at(position)
        for states, offsets in ((self.expected, surprises), (self.states, errors)):
            filtered = model.confined((self._observed - offsets @ model.spread) * series.present)
            states += part * (filtered - states)


def _separable(slopes: Floats) -> Floats:
    """Orthonormal columns that span the changes of parameters which the data can show."""
    lengths = np.linalg.norm(slopes, axis=0)
    _, sizes, directions = np.linalg.svd(slopes / np.where(lengths, lengths, 1), False)
    return np.linalg.qr((directions[sizes > _INSEPARABLE] * lengths).T)[0]
