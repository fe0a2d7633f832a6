"""A chain's stationary distribution, by the elimination of Grassmann, Taksar and Heyman.

The method never subtracts, so the least likely state is as accurate as the most likely. Each
number is kept as `mass * 2**level`, which cannot underflow and costs far less than adding logs.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from popsim.core.compiled import Booleans, Floats, Integers, inlined, kernel, unsigned
from popsim.core.logs import NEVER, log_sum
from popsim.theory.chains.refusals import NoExactChainError

_MOST_ENTRIES = 1e8  # of 16 bytes
_MOST_WORK = 3e10  # in additions: about half a minute
_WORK_PER_CALL = 5e7  # bounds the wait for Ctrl-C
_LEVEL_OF_ZERO = -1e300  # below all others, yet finite, so that differences are not NaN


class SeveralEndsError(Exception):
    """The chain has more than one closed class of states, so its long run depends on its start."""


class Band(NamedTuple):
    """The transition matrix, as far from the diagonal as elimination can fill it."""

    lowest: Integers  # by state: the first state linked to it, or to any later one
    offset: Integers  # by state: entry `(i, j)` is at `offset[i] + j`
    mass: Floats
    level: Floats


def check_cost(size: int, sources: Integers, targets: Integers) -> None:
    widths = (np.arange(size) - _lowest_links(size, sources, targets)).astype(float)
    if 2 * widths.sum() > _MOST_ENTRIES or (widths**2).sum() > _MOST_WORK:
        raise NoExactChainError(f"a chain of {size:,} states is too large to solve")


def log_stationary(
    size: int,
    sources: Integers,
    targets: Integers,
    log_rates: Floats,
    report: Callable[[float], None] = lambda fraction: None,
) -> Floats:
    """The log chance of each state. Transitions are distinct; staying put may be left out."""
    real = (log_rates > NEVER) & (sources != targets)
    recurrent = _closed_class(size, sources[real], targets[real])
    real &= recurrent[sources]
    number, count = recurrent.cumsum() - 1, int(recurrent.sum())
    band = _band(count, number[sources[real]], number[targets[real]], log_rates[real])

    work = ((np.arange(count) - band.lowest + 10.0) ** 2).cumsum()
    stops = np.unique([1, count, *(np.flatnonzero(np.diff(work // _WORK_PER_CALL)) + 1)])
    spans = list(zip(stops[:-1].tolist(), stops[1:].tolist(), strict=True))
    for first, end in reversed(spans):
        _eliminate(band, first, end)
        report((work[end - 1] - work[first - 1]) / work[-1])
    mass, level = np.ones(count), np.zeros(count)
    for first, end in spans:
        _substitute(band, first, end, mass, level)
    logs = np.full(size, NEVER)
    logs[recurrent] = np.log(mass) + (level - level.max()) * math.log(2)
    return logs - log_sum(logs)


def _closed_class(size: int, sources: Integers, targets: Integers) -> Booleans:
    links = coo_array(
        (np.ones(len(sources), bool), (sources.astype(np.int32), targets.astype(np.int32))),
        shape=(size, size),
    )
    classes, class_of = connected_components(links, connection="strong")
    leaking = class_of[sources][class_of[sources] != class_of[targets]]
    closed = np.setdiff1d(np.arange(classes), leaking)
    if len(closed) > 1:
        raise SeveralEndsError
    return class_of == closed[0]


def _lowest_links(size: int, sources: Integers, targets: Integers) -> Integers:
    lowest = np.arange(size)
    np.minimum.at(lowest, np.maximum(sources, targets), np.minimum(sources, targets))
    return np.minimum.accumulate(lowest[::-1])[::-1].copy()


def _band(size: int, sources: Integers, targets: Integers, log_rates: Floats) -> Band:
    lowest = _lowest_links(size, sources, targets)
    beyond = np.searchsorted(lowest, np.arange(size), "right")
    ends = (beyond - lowest).cumsum()
    band = Band(lowest, ends - beyond, np.zeros(ends[-1]), np.full(ends[-1], _LEVEL_OF_ZERO))
    entries = band.offset[sources] + targets
    band.level[entries], fractions = np.divmod(log_rates / math.log(2), 1.0)
    band.mass[entries] = np.exp2(fractions)
    return band


@inlined
def _power_of_two(exponent: float) -> float:
    """For a whole exponent up to 0. Built from bits, so that loops over it use vector registers."""
    biased = np.float64(max(exponent, -1023.0) + (2.0**52 + 1023.0))
    return np.int64(biased.view(np.int64) << 52).view(np.float64)  # type: ignore[return-value]


@inlined
def _add(mass: float, level: float, more: float, its_level: float) -> tuple[float, float]:
    top = max(level, its_level)
    return mass * _power_of_two(level - top) + more * _power_of_two(its_level - top), top


@inlined
def _normalized(mass: float, level: float) -> tuple[float, float]:
    fraction, exponent = math.frexp(mass)
    return fraction, level + exponent if mass else _LEVEL_OF_ZERO


@kernel
def _eliminate(band: Band, first: int, end: int) -> None:
    """Remove states from the last down, sending each one's arrivals on to where it leads."""
    lowest, offset, mass, level = band
    for state in range(end - 1, first - 1, -1):
        row, width = offset[state] + lowest[state], state - lowest[state]
        exits, exit_levels = mass[row : row + width], level[row : row + width]
        total, total_level = 0.0, _LEVEL_OF_ZERO
        for k in range(width):
            total, total_level = _add(total, total_level, exits[k], exit_levels[k])
        mass[row + width], level[row + width] = total, total_level  # on the diagonal
        for k in range(width):
            exits[k], exit_levels[k] = _normalized(exits[k] / total, exit_levels[k] - total_level)
        for source in range(lowest[state], state):
            entry = offset[source] + state
            rate, rate_level = _normalized(mass[entry], level[entry])
            if not rate:
                continue
            masses, levels = mass[entry - width : entry], level[entry - width : entry]
            for k in range(unsigned(width)):
                masses[k], levels[k] = _add(
                    masses[k], levels[k], rate * exits[k], rate_level + exit_levels[k]
                )


@kernel
def _substitute(band: Band, first: int, end: int, mass: Floats, level: Floats) -> None:
    """A state's weight balances its inflow from earlier states against its outflow to them."""
    for state in range(first, end):
        total, total_level = 0.0, _LEVEL_OF_ZERO
        for source in range(band.lowest[state], state):
            entry = band.offset[source] + state
            inflow = mass[source] * band.mass[entry]
            total, total_level = _add(total, total_level, inflow, level[source] + band.level[entry])
        diagonal = band.offset[state] + state
        mass[state], level[state] = _normalized(
            total / band.mass[diagonal], total_level - band.level[diagonal]
        )
