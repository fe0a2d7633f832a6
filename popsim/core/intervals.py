"""Confidence intervals, all at 95%."""

import numpy as np
from scipy.special import betaincinv, stdtrit

from popsim.core.compiled import Floats

_TAIL = 0.025


def half_width(deviation: Floats | float, samples: int) -> Floats:
    """Of Student's interval for a mean. NaN from a single sample."""
    return stdtrit(samples - 1, 1 - _TAIL) * np.asarray(deviation) / np.sqrt(samples)


def mean_of_known(samples: Floats, axis: int = 0) -> Floats:
    """NaN is left out. Unlike `np.nanmean`, it gives no warning where nothing else is there."""
    with np.errstate(invalid="ignore"):
        return np.nansum(samples, axis=axis) / (~np.isnan(samples)).sum(axis=axis)


def mean_interval(samples: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean over the first axis, and the two ends of its interval."""
    mean = samples.mean(axis=0)
    deviation = samples.std(axis=0, ddof=1) if len(samples) > 1 else np.nan
    reach = half_width(deviation, len(samples))
    return mean, mean - reach, mean + reach


def interval_of_known(samples: Floats) -> tuple[Floats, Floats, Floats]:
    """`mean_interval` for each column, without its NaN."""
    if not np.isnan(samples).any():
        return mean_interval(samples)
    found = np.full((3, samples.shape[1]), np.nan)
    for k, column in enumerate(samples.T):
        if len(known := column[~np.isnan(column)]):
            found[:, k] = mean_interval(known)
    return found[0], found[1], found[2]


def chance_interval(fewest: float, most: float, trials: float) -> list[float]:
    """Clopper and Pearson's, for a number of successes that is only known to lie in a range."""
    low = betaincinv(fewest, trials - fewest + 1, _TAIL) if fewest > 0 else 0.0
    high = betaincinv(most + 1, trials - most, 1 - _TAIL) if most < trials else 1.0
    return [float(low), float(high)]
