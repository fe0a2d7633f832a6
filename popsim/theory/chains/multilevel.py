"""The stationary distribution of a chain too wide to eliminate, by multilevel aggregation.

The method is Horton and Leutenegger's. Sweeps of Gauss and Seidel balance neighboring states.
Groups of states are then balanced as the states of a smaller chain, and so on, down to one that
can be eliminated. Groups follow the strongest flows, so a set of states that is almost never left
becomes one state. All of it is in logs and never subtracts, so rare states keep their digits.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Floats, Integers, kernel, unsigned
from popsim.core.logs import NEVER, log
from popsim.theory.chains.elimination import log_stationary
from popsim.theory.chains.refusals import NoExactChainError

_MOST_ELIMINATED = 1_100  # states: at this size a dense elimination costs as much as iterating
_COARSEST = 100  # states: eliminated in every cycle, in a millisecond
_MOST_CYCLES = 400  # ten times the usual number
_CYCLES_PER_GROUPING = 30  # groups that have not led to the answer by then are formed anew
_SETTLED = 0.3  # while a log changes by more than this, so does the order of the flows
_REMEMBERED = 12  # cycles that Anderson's extrapolation combines; more gain nothing
_TOLERANCE = 1e-12  # of the change of a log in one cycle
_ROUNDING = 2e-14  # relative to the largest log: what rounding alone changes in one cycle
_NEGLIGIBLE = -40.0  # the log of a term that no longer changes a sum of floats


class Inflows(NamedTuple):
    """A chain's transitions, sorted by target. Those into `k` begin at `starts[k]`."""

    starts: Integers
    sources: Integers
    targets: Integers


class Level(NamedTuple):
    """How a chain maps to the next smaller one."""

    group: Integers  # by state
    crossing: Integers  # the transitions between different groups
    merged: Integers  # for each of those, the transition of the smaller chain
    smaller: Inflows


def log_weights(
    size: int, sources: Integers, targets: Integers, log_rates: Floats, pulse: Callable[[], None]
) -> Floats:
    """The log of each state's stationary chance, relative to that of the first state.

    The chain is irreducible, and its transitions are distinct. `pulse` is called in every cycle.
    """
    if size <= _MOST_ELIMINATED:
        logs = log_stationary(size, sources, targets, log_rates)
        return logs - logs[0]
    order = np.argsort(targets, kind="stable")
    inflows, log_rates = _inflows(size, sources[order], targets[order]), log_rates[order]
    log_exits = _log_totals(log_rates, inflows.sources, size)
    logs, cycles = np.zeros(size), 0
    while cycles < _MOST_CYCLES:
        levels: list[Level] = []
        images, changes = [], []
        for age in range(_CYCLES_PER_GROUPING):
            pulse()
            cycles += 1
            image = _cycle(inflows, log_rates, log_exits, logs.copy(), levels)
            image -= image[0]
            images.append(image)
            changes.append(image - logs)
            change, logs = np.abs(changes[-1]).max(), image
            tolerance = _TOLERANCE + _ROUNDING * np.abs(logs).max()
            # Old groups can hide an imbalance, so only fresh ones confirm the answer.
            if age == 0 and change < 10 * tolerance:
                return logs
            if not tolerance < change < _SETTLED:
                break
            logs = _extrapolate(images[-_REMEMBERED:], changes[-_REMEMBERED:])
    raise NoExactChainError("the iteration that solves the chain did not converge")


def _inflows(size: int, sources: Integers, targets: Integers) -> Inflows:
    starts = np.searchsorted(targets, np.arange(size + 1))
    return Inflows(starts, sources.astype(np.uint32), targets.astype(np.uint32))


def _extrapolate(images: list[Floats], changes: list[Floats]) -> Floats:
    """Anderson's acceleration: the blend of recent cycles whose changes most nearly cancel."""
    steps = np.diff(changes, axis=0)
    lengths = np.linalg.norm(steps, axis=1)[:, None] + np.finfo(float).tiny
    steps /= lengths
    blend = np.linalg.lstsq(steps @ steps.T, steps @ changes[-1], rcond=None)[0]
    return images[-1] - (blend / lengths[:, 0]) @ np.diff(images, axis=0)


def _cycle(
    inflows: Inflows,
    log_rates: Floats,
    log_exits: Floats,
    logs: Floats,
    levels: list[Level],
    depth: int = 0,
) -> Floats:
    """Improve `logs`. Levels that are missing are formed on the way down."""
    if len(logs) <= _COARSEST:
        sources, targets = inflows.sources.astype(int), inflows.targets.astype(int)
        return log_stationary(len(logs), sources, targets, log_rates)
    _sweep(inflows, log_rates, log_exits, logs)
    flows = logs[inflows.sources] + log_rates
    if depth == len(levels):
        levels.append(_level(inflows, flows))
    group, crossing, merged, smaller = levels[depth]
    # With flows for rates, the smaller chain's weights are the factors that the groups lack.
    between = _log_totals(flows[crossing], merged, len(smaller.sources))
    groups = len(smaller.starts) - 1
    leaving = _log_totals(between, smaller.sources, groups)
    logs += _cycle(smaller, between, leaving, np.zeros(groups), levels, depth + 1)[group]
    _sweep(inflows, log_rates, log_exits, logs)
    return logs


def _level(inflows: Inflows, flows: Floats) -> Level:
    """Each state joins the one from which most flows to it, since its weight follows that one's."""
    size = len(inflows.starts) - 1
    greatest = np.maximum.reduceat(flows, inflows.starts[:-1])
    strongest = flows == greatest[inflows.targets]
    feeder = np.empty(size, np.int64)
    feeder[inflows.targets[strongest]] = inflows.sources[strongest]
    group = np.full(size, -1)
    _pair(np.argsort(_log_totals(flows, inflows.targets, size) - greatest), feeder, group)
    group = np.where(group < 0, group[feeder], group)
    leaders, group = np.unique(group, return_inverse=True)
    sources, targets = group[inflows.sources], group[inflows.targets]
    crossing = np.flatnonzero(sources != targets)
    pairs, merged = np.unique((targets * len(leaders) + sources)[crossing], return_inverse=True)
    smaller = _inflows(len(leaders), pairs % len(leaders), pairs // len(leaders))
    return Level(group, crossing, merged.astype(np.uint32), smaller)


def _log_totals(logs: Floats, owners: Integers, count: int) -> Floats:
    """For each of `count` owners, the log of the sum of its terms."""
    tops = np.full(count, NEVER)
    np.maximum.at(tops, owners, logs)
    terms = np.exp(np.maximum(logs - tops[owners], _NEGLIGIBLE))
    return tops + log(np.bincount(owners, terms, count))


@kernel
def _pair(order: Integers, feeder: Integers, group: Integers) -> None:
    for state in order:
        if group[state] < 0 and group[feeder[state]] < 0:
            group[state] = group[feeder[state]] = state


@kernel
def _sweep(inflows: Inflows, log_rates: Floats, log_exits: Floats, logs: Floats) -> None:
    """Give each state the weight that balances its inflow, going up the states and back down."""
    size = len(logs)
    for turn in range(2 * size):
        state = min(turn, 2 * size - 1 - turn)
        first, end = unsigned(inflows.starts[state]), unsigned(inflows.starts[state + 1])
        top, total = NEVER, 0.0
        for k in range(first, end):
            top = max(top, logs[inflows.sources[k]] + log_rates[k])
        for k in range(first, end):
            total += math.exp(max(logs[inflows.sources[k]] + log_rates[k] - top, _NEGLIGIBLE))
        logs[state] = top + math.log(total) - log_exits[state]
