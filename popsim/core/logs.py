"""Arithmetic on the logarithms of chances, where minus infinity stands for 0."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from popsim.core.compiled import Floats, Integers

NEVER = -np.inf


def log(values: ArrayLike) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(np.maximum(values, 0.0))


def log_sum(logs: Floats, axis: int = -1) -> Floats:
    return np.logaddexp.reduce(logs, axis=axis)


def log_orderings(counts: Integers) -> Floats:
    """In how many orders each row of counts can be drawn."""
    return gammaln(counts.sum(axis=-1) + 1) - gammaln(counts + 1).sum(axis=-1)


def log_multinomial(log_chances: Floats, counts: Integers) -> Floats:
    """The chance of each row of `counts`, for each row of `log_chances`."""
    possible = log_chances > NEVER
    logs = np.where(possible, log_chances, 0.0) @ counts.T + log_orderings(counts)
    return np.where(~possible @ (counts.T > 0), NEVER, logs)
