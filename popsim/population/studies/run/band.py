"""The 95% band of the linear noise approximation, and where it stops meaning anything.

The approximation takes the spread of runs to be normal, and the rule to be linear across it. Each
check here finds the recorded rows at which one of these fails.
"""

from collections.abc import Mapping

import numpy as np

from popsim.core.compiled import Booleans, Floats, Integers
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.arrivals import reached_by_mutation
from popsim.population.studies.run.kinks import rests_at_kink
from popsim.theory.dynamic import MeanDynamic

_NORMAL_95 = 1.959964
_RISK = 0.025  # the chance that a 95% band leaves out on one side: it can ignore a rarer fate
_WIDEST_SD = 0.15  # the band then covers more than half of all possible shares
_NEAR_BOUNDARY = 2.5  # in sd: any nearer, and the band all but touches a share of 0
_CLUMPED = 10  # variance over mean of a count, which is 1 if agents arrive independently
# Rice's rate of excursions from a stable state, 1/(2π) of its eigenvalue. That is about
# 0.15 alpha at the default beta, as in Hawk-Dove.
_EXCURSION_RATE = 0.025
_NARROWEST = 1e-7  # across a narrower band, differences of the drift are rounding error
_PROBE = 0.01  # the part of the band over which the drift's slope is measured
_TINY = 1e-300  # keeps 0/0 from an absent strategy at 0


def half_width(sd: Floats, size: Integers) -> Floats:
    """Of the 95% band. Shares move by whole agents, so it is never narrower than one."""
    return np.maximum(_NORMAL_95 * sd, 1 / size)


def end_of_band(
    scenario: PopulationScenario,
    path: Floats,
    sd: Floats,
    founders: Floats,
    nonlinear: Mapping[str, Booleans],
) -> tuple[int, str | None]:
    """The first recorded row without a band, and why it has none.

    `founders` holds, for each row, the shares at the start of its phase. `nonlinear` has the rows
    that `nonlinearities` found, by cause.
    """
    times = scenario.clock.times(scenario.clock.recorded_steps)
    dying = _may_die_out(scenario, path, sd, founders, times)
    causes = dict(nonlinear)
    for name, rows in zip(scenario.labels, dying.T, strict=True):
        causes[f"{name} may die out by chance, which the equation never allows"] = rows
    free = path - scenario.process().committed_counts / scenario.size_of
    splitting = _may_split(free, sd, scenario.size_of)
    causes["runs spread too widely, and may split between different outcomes"] = splitting
    firsts = {cause: int(rows.argmax()) for cause, rows in causes.items() if rows.any()}
    if not firsts:
        return len(path), None
    cause, row = min(firsts.items(), key=lambda first: first[1])
    return row, f"There is no noise band from time {times[row]:g} on: {cause}."


def nonlinearities(
    dynamic: MeanDynamic, path: Floats, times: Floats, covariance: Floats, dt: float
) -> dict[str, Booleans]:
    """By cause, the rows of states at which the dynamic is far from linear across the band.

    `dt` is the length of a step that the covariance treats as infinitely short, or else 0.
    """
    count, sizes = dynamic.count, dynamic.process.size_of
    sd = np.sqrt(covariance.diagonal(axis1=1, axis2=2).clip(0))
    # A tie in a finite population lies up to an agent away, as nobody meets itself.
    reach = np.hstack([half_width(sd[:, :count], sizes) + 1 / sizes, _NORMAL_95 * sd[:, count:]])
    rule_bends, rate_bends = _bends(dynamic, path, times, covariance, dt)
    at_kink = rests_at_kink(dynamic, path, times, reach)
    return {
        "the rule responds so sharply that its mean dynamic all but jumps": rule_bends,
        "the environment's rate is far from linear across the runs' spread": rate_bends,
        "the strategies earn about the same, and there the rule has a kink": at_kink,
    }


def within_range(variables: Floats, sd: Floats, limits: Floats) -> Booleans:
    """Whether the band of each variable stays clear of the ends of its range."""
    return np.minimum(variables - limits[:, 0], limits[:, 1] - variables) >= _NORMAL_95 * sd


def _may_split(path: Floats, sd: Floats, sizes: Integers) -> Booleans:
    clumped = (sd * sizes) ** 2 > _CLUMPED * np.maximum(path * sizes, 1)
    splits = (sd > _WIDEST_SD) | (clumped & (path < _NEAR_BOUNDARY * sd))
    return np.asarray(splits.any(axis=1))


def _may_die_out(
    scenario: PopulationScenario, path: Floats, sd: Floats, founders: Floats, times: Floats
) -> Booleans:
    """By row and strategy: whether one that the path keeps may be lost for good."""
    mutants = [reached_by_mutation(scenario, phase) for phase in range(len(scenario.phases))]
    safe = np.all(mutants, axis=0) | (scenario.process().committed_counts > 0)
    if not scenario.revision.rule.imitative or safe.all():
        return np.zeros(path.shape, bool)
    sizes = scenario.size_of
    agents, variance = path * sizes, (sd * sizes) ** 2
    # The loss of a strategy that the path itself drives out (it has halved, and never recovers)
    # changes nothing.
    ahead = np.maximum.accumulate(path[::-1])[::-1]
    doomed = (ahead <= path) & (path[-1] < np.maximum.accumulate(path) / 2)
    kept = ~doomed & ~safe & (ahead * sizes >= 1)
    while_rare = _chance_of_loss(agents, variance, founders * sizes)
    excursions = np.diff(times, prepend=0)[:, None] * scenario.revision.fastest * _EXCURSION_RATE
    fatal = np.exp(-(agents**2) / (2 * variance + 1e-9)) * (agents > 0) * kept
    return kept & ((while_rare > _RISK) | ((excursions * fatal).cumsum(axis=0) > _RISK))


def _chance_of_loss(agents: Floats, variance: Floats, founders: Floats) -> Floats:
    """Exact for independent lines of birth and death with this mean and variance (Kendall 1948)."""
    founders = np.maximum(founders, 1)
    mean, spread = agents / founders, variance / founders
    survives = 2 * mean**2 / np.maximum(spread + mean + mean**2, _TINY)
    return np.where(agents > 0, (1 - survives.clip(0, 1)) ** founders, 0.0)


def _bends(
    dynamic: MeanDynamic, path: Floats, times: Floats, covariance: Floats, dt: float
) -> tuple[Booleans, Booleans]:
    """Whether a straight line misses half of the drift's change from the path to the band's edge,
    or a single step crosses half that distance. For the shares, and then for the variables.

    No formula tells this: a smooth rule, such as a steep logit, is straight across the narrow band
    of a large population, and bends across that of a small one.
    """
    count, alpha, limits = dynamic.count, dynamic.process.alphas.min(), dynamic.limits
    rows, sd = np.arange(len(path)), np.sqrt(covariance.diagonal(axis1=1, axis2=2).clip(_TINY))
    widths = 2 * _merged(sd, count)
    here, bent = dynamic.velocity(path, times), np.zeros(widths.shape, bool)
    # The edges at which the widest share, and each variable, is furthest from the path.
    for leading in (sd[:, :count].argmax(axis=1), *range(count, path.shape[1])):
        reach = 2 * covariance[rows, leading] / sd[rows, leading, None]
        for offset in (reach, -reach):
            edge = path + offset
            linear = (dynamic.velocity(path + _PROBE * offset, times) - here) / _PROBE
            response = _merged(linear, count)
            missed = _merged(dynamic.velocity(edge, times) - here - linear, count)
            curved = missed > np.maximum(response, alpha * widths) / 2
            inside = (edge[:, :count] >= dynamic.committed).all(axis=1)
            inside &= ((edge[:, count:] >= limits[:, 0]) & (edge[:, count:] <= limits[:, 1])).all(1)
            wide = widths > _NARROWEST * np.append(1, dynamic.scales)
            bent |= inside[:, None] & wide & (curved | (response * dt > widths / 2))
    return bent[:, 0], np.asarray(bent[:, 1:].any(axis=1))


def _merged(states: Floats, count: int) -> Floats:
    """The size of the largest share's entry, and then of each variable's, in its own units."""
    return np.column_stack([np.abs(states[:, :count]).max(axis=1), np.abs(states[:, count:])])
