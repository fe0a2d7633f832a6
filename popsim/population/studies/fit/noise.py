"""The noise in a series, and the Kalman filter that it implies.

Let `y` be the observations, `F` the equation's flow from one to the next, and `Φ` its Jacobian. A
miss `y[k+1] - F(y[k])` is `w[k] + e[k+1] - Φ e[k]`: the population's own noise `w`, and two errors
of measurement. No start appears in it, and only neighboring misses are correlated. So their
covariance is banded, and solving by its Cholesky factor is the Kalman filter, in linear time.
"""

from enum import Enum, auto
from functools import cache

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.linalg.blas import dsbmv
from scipy.linalg.lapack import dtbtrs
from scipy.optimize import nnls

from popsim.core.compiled import Floats, Integers
from popsim.population.studies.fit.model import Model
from popsim.population.studies.fit.series import Series

# Sizes of variances, beside that of a typical miss.
_UNSEEN = 1e5  # of a variable that nobody measured: its stand-in then has no say
_LEAST = 1e-14  # keeps the covariance positive. More would pass for drift in a rare strategy
_NUDGE = 1e-7  # for slopes by differences
_FINEST_MISS = 1e-9  # exact data miss by the solver's error alone
_RIDGE = 1e-6  # few data cannot tell the kinds of noise apart
_SMALL_GAIN = 0.01  # of the log likelihood: not worth a further step


class Measurement(Enum):
    """The form of its errors."""

    ANY = auto()  # a counting error, a fixed one and a proportional one, in a fitted mix
    SAMPLE = auto()  # just those of counting a random sample of the given size
    OVERDISPERSED = auto()  # a proportional one, beside those of any counting
    CENSUS = auto()  # none


class Noise:
    """The covariance of the misses: a known part, and kinds of noise with fitted weights."""

    def __init__(
        self,
        model: Model,
        series: Series,
        measurement: Measurement,
        *,
        starts: Floats,
        ends: Floats,
        jacobians: Floats,
        expected: Floats,
        misses: Floats,
    ) -> None:
        """Each step leads from `starts` to `ends`. `expected` forecasts each observation.

        A variance that followed the observation which it weighs would bias the fit.
        """
        self._model, self._series = model, series
        self._jacobians = jacobians
        self.seen = model.kept < model.count
        by_row = series.magnitude[..., None] ** 2
        by_step = by_row[series.after]
        sizes_after = series.sizes[series.after]
        self._typical = max(
            _mean(misses[:, self.seen] ** 2 / by_step[:, 0], sizes_after), _FINEST_MISS**2
        )
        count, spans = model.count, series.spans[:, None, None]

        # A zero only says that the value is below the smallest that its sample could show.
        known = self._of_state(expected, (series.smallest - expected[:, :count]).clip(0) ** 2 / 4)
        unseen = np.flatnonzero(~self.seen)
        sizes = np.abs(expected[:, count:]).max(axis=0, initial=1.0)
        known[series.after[:, None], unseen, unseen] = _UNSEEN * self._typical * sizes**2
        least = _LEAST * self._typical * by_step * np.identity(len(model.kept))

        counting = self._of_state(expected, expected[:, :count] / series.sizes)
        errors = []
        overdispersed = measurement is Measurement.OVERDISPERSED
        if overdispersed:
            errors = self._proportional(expected)
        if (
            measurement is Measurement.SAMPLE
            or series.sampled
            or (overdispersed and series.counted)
        ):
            known += counting
        if measurement is Measurement.ANY:
            fixed = self._of_state(expected, np.ones_like(series.values))
            errors = [counting, fixed, *self._proportional(expected)]
        drifts = [
            spans * (self._carried(at_start) + at_end)  # the trapezoid rule
            for at_start, at_end in zip(self._own(starts), self._own(ends), strict=True)
        ]

        def per_row(kind: Floats) -> float:
            return _mean(self._variances(kind / by_row), series.sizes) or 1.0

        def per_step(kind: Floats) -> float:
            return _mean(self._variances(kind / by_step), sizes_after) or 1.0

        # So that a weight is the mean variance of its kind.
        errors = [each / per_row(each) for each in errors]
        drifts = [each / per_step(each) for each in drifts]
        # Both arrays list every kind of noise in the same order, with zeros for the other's kinds.
        no_errors = [np.zeros_like(known) for _ in drifts]
        no_drifts = [np.zeros_like(least) for _ in errors]
        self._errors = np.array([known, *errors, *no_errors])
        self._drifts = np.array([least, *no_drifts, *drifts])
        self._bands = np.array(list(map(self._band, self._errors, self._drifts)))
        self.weigh(np.full(len(self._bands) - 1, self._typical / len(self._bands)))

    def weigh(self, weights: Floats) -> None:
        self.weights = weights
        self._factor = _cholesky(self._sum(self._bands))

    def estimate(self, misses: Floats, slopes: Floats, most_steps: int) -> float:
        """Seek the likeliest weights, allowing for the parameters that have these slopes (REML).

        Takes Newton's steps by the average information. Returns minus the log likelihood.
        """
        columns = np.asfortranarray(np.column_stack([slopes, misses.ravel()]))

        def cost(weights: Floats) -> float:
            self.weigh(weights)
            *of_slopes, left = np.abs(np.diag(np.linalg.qr(self.whiten(columns), "r")))
            return np.log(self._factor[0]).sum() + np.log(of_slopes).sum() + left**2 / 2

        for _ in range(most_steps):
            weights = self.weights
            nudges = _NUDGE * (weights + self._typical)
            nudged = np.array([cost(weights + nudge) for nudge in np.diag(nudges)])
            here = cost(weights)
            gradient = (nudged - here) / nudges
            # The step to the lowest point of the parabola at which no weight is negative.
            root = np.linalg.cholesky(self._information(columns)).T
            step = nnls(root, root @ weights - np.linalg.solve(root.T, gradient))[0] - weights
            while -gradient @ step > _SMALL_GAIN:
                if (lower := cost(weights + step)) < here:
                    break
                step /= 2
            else:
                return cost(weights)
        return lower

    def whiten(self, columns: Floats) -> Floats:
        """Turn columns of misses into errors of forecasts: independent, and of variance 1."""
        return dtbtrs(self._factor, columns, uplo="L")[0]

    def freedom(self, directions: Floats, misses: Floats, slopes: Floats) -> Floats:
        """Satterthwaite's degrees of freedom of the variance along each whitened unit vector.

        They are few if it rests on a weight that the data hardly show, and infinite if it is known.
        """
        used = self.weights > 0
        information = self._information(np.column_stack([slopes, misses.ravel()]))[used][:, used]
        effects = np.array([white @ self._by_kind(white)[:, used] for white in directions])
        return 2 / (effects * np.linalg.solve(information, effects.T).T).sum(axis=1)

    def filter(self, misses: Floats) -> tuple[Floats, Floats]:
        """How far each observation lies from its forecast, and from the state given it.

        A series begins at its fitted start, since its first sample may be a small one.
        """
        series, size = self._series, misses.shape[1]
        measured, jacobians = self._sum(self._errors), self._jacobians[series.opening]
        pulls = cho_solve_banded((self._factor, True), misses.ravel()).reshape(-1, size, 1)
        at_start = -measured[series.firsts] @ jacobians.mT @ pulls[series.opening]
        misses = misses.copy()
        misses[series.opening] += (jacobians @ at_start)[..., 0]
        measured[series.firsts] = 0
        factor = _cholesky(self._band(measured, self._sum(self._drifts)))

        white = dtbtrs(factor, misses.ravel(), uplo="L")[0].reshape(-1, size, 1)
        rows, columns = np.tril_indices(size)
        blocks = np.zeros((len(misses), size, size))
        blocks[:, rows, columns] = factor.T.reshape(-1, size, 2 * size)[:, columns, rows - columns]
        surprises, errors = np.empty((2, len(measured), size, 1))
        surprises[series.firsts] = errors[series.firsts] = at_start
        surprises[series.after] = blocks @ white
        errors[series.after] = measured[series.after] @ np.linalg.solve(blocks.mT, white)
        return surprises[..., 0], errors[..., 0]

    def deviations(self) -> tuple[float, float]:
        """The median error of a measurement, and of the population's own noise over one step."""
        series = self._series
        errors = self._variances(self._sum(self._errors)) / series.magnitude**2
        fitted = np.tensordot(self.weights, self._drifts[1:], 1)
        drifts = self._variances(fitted) / series.magnitude[series.after] ** 2
        return float(np.median(errors) ** 0.5), float(np.median(drifts) ** 0.5)

    def _information(self, columns: Floats) -> Floats:
        """About the weights, from the columns of slopes and a last one of misses."""
        white = self.whiten(columns)
        basis, misses = np.linalg.qr(white[:, :-1])[0], white[:, -1]
        effects = self._by_kind(misses - basis @ (basis.T @ misses))
        effects -= basis @ (basis.T @ effects)
        information = effects.T @ effects / 2
        return information + _RIDGE * np.diag(information.diagonal() + self._typical**-2)

    def _by_kind(self, white: Floats) -> Floats:
        """Each kind's covariance times a vector, all whitened."""
        pulls = dtbtrs(self._factor, white, uplo="L", trans="T")[0]
        products = [dsbmv(len(band) - 1, 1, band, pulls, lower=True) for band in self._bands[1:]]
        return self.whiten(np.column_stack(products))

    def _sum(self, kinds: Floats) -> Floats:
        """The first kind is the known part."""
        return (np.append(1, self.weights) @ kinds.reshape(len(kinds), -1)).reshape(kinds.shape[1:])

    def _variances(self, covariances: Floats) -> Floats:
        return covariances.diagonal(axis1=1, axis2=2)[:, self.seen]

    def _proportional(self, states: Floats) -> list[Floats]:
        """By a factor for each strategy, and by one for all, which shares do not show."""
        values = states[:, : self._model.count]
        for_each = self._of_state(states, values**2)
        if not self._model.growth or self._model.count == 1:
            return [for_each]
        sizes = np.pad(values, [(0, 0), (0, len(self._model.limits))])
        return [for_each, sizes[:, :, None] * sizes[:, None]]

    def _own(self, states: Floats) -> list[Floats]:
        """Demographic noise, and for absolute sizes that of the conditions of growth."""
        values = np.maximum(states[:, : self._model.count], self._series.least[self._series.before])
        demographic = self._of_state(states, values)
        return [demographic, *self._proportional(states)] if self._model.growth else [demographic]

    def _of_state(self, states: Floats, variances: Floats) -> Floats:
        """The covariance of a state whose strategies vary independently, before taking shares."""
        model = self._model
        effects = np.identity(states.shape[1]) - states[:, :, None] * model.alike
        effects = effects[:, model.kept, : model.count]
        return effects * variances[:, None] @ effects.mT

    def _carried(self, covariances: Floats) -> Floats:
        return self._jacobians @ covariances @ self._jacobians.mT

    def _band(self, errors: Floats, drifts: Floats) -> Floats:
        """In LAPACK's lower form."""
        series, size = self._series, errors.shape[1]
        own = drifts + errors[series.after] + self._carried(errors[series.before])
        with_last = -self._jacobians @ errors[series.before]
        with_last[series.opening] = 0  # the step before belongs to another series
        blocks = np.hstack([own, np.roll(with_last, -1, axis=0), np.zeros_like(own)])
        rows, columns = _band_cells(size)
        return blocks[:, rows, columns].reshape(-1, 2 * size).T


def _mean(by_row: Floats, sizes: Floats) -> float:
    """A row counts by the size of its sample."""
    return float(np.average(by_row.mean(axis=1), weights=sizes[:, 0]))


def _cholesky(band: Floats) -> Floats:
    band[0] *= 1 + 1e-12  # more than the factorization loses by rounding
    return cholesky_banded(band, lower=True, check_finite=False)


@cache
def _band_cells(size: int) -> tuple[Integers, Integers]:
    """For each column of a block: the rows from its diagonal down."""
    columns = np.arange(size)[:, None]
    return columns + np.arange(2 * size), columns
