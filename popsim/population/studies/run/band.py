"""The 95% band of the linear noise approximation, and where it stops meaning anything.

The approximation takes the spread of runs to be normal, and the dynamic to be linear across it.
Each check here finds the recorded rows at which one of these fails.
"""

from collections.abc import Mapping

import numpy as np

from popsim.core.compiled import Booleans, Floats, Integers
from popsim.games.agent_rates import DEATH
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
    """Of the 95% band. Shares move by whole agents, so it is never narrower than one.

    `size` is how many agents make a 1: for numbers of agents, that is 1.
    """
    return np.maximum(_NORMAL_95 * sd, 1 / size)


def sd_of_entries(covariance: Floats) -> Floats:
    """By row and entry of the state."""
    return np.sqrt(covariance.diagonal(axis1=1, axis2=2).clip(0))


def sd_of_sums(covariance: Floats, weights: Floats) -> Floats:
    """By row and sum. `weights` are by sum and strategy, and may be by row before that."""
    count = weights.shape[-1]
    return sd_of_entries(weights @ covariance[:, :count, :count] @ weights.swapaxes(-1, -2))


def sd_of_shares(scenario: PopulationScenario, numbers: Floats, covariance: Floats) -> Floats:
    """To first order in the numbers. NaN where some runs have too few agents left for that."""
    together = np.equal.outer(scenario.population_of, scenario.population_of).astype(float)
    living = numbers @ together
    enough = living > np.maximum(_NEAR_BOUNDARY * sd_of_sums(covariance, together), 1)
    living = np.where(enough, living, 1.0)
    slopes = np.identity(len(together)) - (numbers / living)[:, :, None] * together
    return np.where(enough, sd_of_sums(covariance, slopes) / living, np.nan)


def end_of_band(
    scenario: PopulationScenario,
    path: Floats,
    covariance: Floats,
    founders: Floats,
    turnovers: Floats,
    nonlinear: Mapping[str, Booleans],
) -> tuple[int, str | None]:
    """The first recorded row without a band, and why it has none.

    `founders` holds, for each row, the path at the start of its phase, and `turnovers` what
    `turnover` gives. `nonlinear` has the rows that `nonlinearities` found, by cause.
    """
    times = scenario.clock.times(scenario.clock.recorded_steps)
    intervals = np.diff(times, prepend=0)
    causes = dict(nonlinear)
    for name, members in _mortal_groups(scenario).items():
        weights = members * scenario.agents_per_unit.astype(float)
        agents, sd = path @ weights, sd_of_sums(covariance, weights[None])[:, 0]
        excursions = intervals * turnovers[:, members].max(axis=1) * _EXCURSION_RATE
        kept = _kept_by_path(agents, scenario.changes_numbers) & (excursions.cumsum() > 0)
        dying = _may_die_out(agents, sd**2, founders @ weights, excursions, kept)
        causes[f"{name} may die out by chance, which the equation never allows"] = dying
    splitting = _may_split(scenario, path, covariance)
    causes["runs spread too widely, and may split between different outcomes"] = splitting
    firsts = {cause: int(rows.argmax()) for cause, rows in causes.items() if rows.any()}
    if not firsts:
        return len(path), None
    cause, row = min(firsts.items(), key=lambda first: first[1])
    return row, f"There is no noise band from time {times[row]:g} on: {cause}."


def turnover(dynamic: MeanDynamic, path: Floats, times: Floats) -> Floats:
    """By row and strategy: how often an agent revises or dies, and another is born in its place."""
    revision = dynamic.revision
    events = np.full((len(path), dynamic.count), revision.fastest if revision.revises else 0.0)
    if dynamic.process.changes_numbers:
        events += 2 * dynamic.births_and_deaths(path, times)[:, DEATH]
    return events


def nonlinearities(
    dynamic: MeanDynamic, path: Floats, times: Floats, covariance: Floats, dt: float
) -> dict[str, Booleans]:
    """By cause, the rows of states at which the dynamic is far from linear across the band.

    `dt` is the length of a step that the covariance treats as infinitely short, or else 0.
    """
    count, sizes = dynamic.count, dynamic.process.agents_per_unit
    sd = sd_of_entries(covariance)
    # A tie in a finite population lies up to an agent away, as nobody meets itself.
    reach = np.hstack([half_width(sd[:, :count], sizes) + 1 / sizes, _NORMAL_95 * sd[:, count:]])
    agents_bend, rate_bends = _bends(dynamic, path, times, covariance, dt)
    at_kink = rests_at_kink(dynamic, path, times, reach)
    bending = "the rule responds so sharply that its mean dynamic all but jumps"
    if dynamic.process.changes_numbers:
        bending = "the numbers' equation is far from linear across the runs' spread"
    return {
        bending: agents_bend,
        "the environment's rate is far from linear across the runs' spread": rate_bends,
        "the strategies earn about the same, and there the rule has a kink": at_kink,
    }


def within_range(variables: Floats, sd: Floats, limits: Floats) -> Booleans:
    """Whether the band of each variable stays clear of the ends of its range."""
    return np.minimum(variables - limits[:, 0], limits[:, 1] - variables) >= _NORMAL_95 * sd


def _may_split(scenario: PopulationScenario, path: Floats, covariance: Floats) -> Booleans:
    sizes, sd = scenario.agents_per_unit, sd_of_entries(covariance)[:, : path.shape[1]]
    free = path - scenario.process().committed_counts / sizes
    clumped = (sd * sizes) ** 2 > _CLUMPED * np.maximum(free * sizes, 1)
    if scenario.changes_numbers:  # the shares of a few agents scatter widely in any case
        wide = clumped & (sd_of_shares(scenario, path, covariance) > _WIDEST_SD)
    else:
        wide = sd > _WIDEST_SD
    return np.asarray((wide | (clumped & (free < _NEAR_BOUNDARY * sd))).any(axis=1))


def _mortal_groups(scenario: PopulationScenario) -> dict[str, Booleans]:
    """By name, the strategies of each group that nothing in the equation would bring back."""
    groups, strategies = {}, np.arange(len(scenario.strategies))
    if scenario.revision.rule.imitative:
        mutants = [reached_by_mutation(scenario, phase) for phase in range(len(scenario.phases))]
        safe = np.all(mutants, axis=0) | (scenario.process().committed_counts > 0)
        groups = {scenario.labels[k]: strategies == k for k in strategies[~safe]}
    if scenario.changes_numbers:
        for number, side in enumerate(scenario.populations):
            name = (
                f"the population {side.label}"
                if len(scenario.populations) > 1
                else "the population"
            )
            groups[name] = scenario.population_of == number
    return groups


def _kept_by_path(agents: Floats, changes_numbers: bool) -> Booleans:
    """By row. The loss of a group that the path itself drives out changes nothing."""
    ahead = np.fmax.accumulate(agents[::-1])[::-1]
    last = agents[np.isfinite(agents).sum() - 1]  # a path can end early
    # It halves, and never recovers. Numbers often fall from far above a level at which they stay.
    before = agents if changes_numbers else np.fmax.accumulate(agents)
    doomed = (ahead <= agents) & (last < before / 2)
    return ~doomed & (ahead >= 1)


def _may_die_out(
    agents: Floats, variance: Floats, founders: Floats, excursions: Floats, kept: Booleans
) -> Booleans:
    """By row: whether a group that the path keeps may be lost for good."""
    while_rare = _chance_of_loss(agents, variance, founders)
    fatal = np.exp(-(agents**2) / (2 * variance + 1e-9)) * (agents > 0) * kept
    return kept & ((while_rare > _RISK) | ((excursions * fatal).cumsum() > _RISK))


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
    count, limits = dynamic.count, dynamic.limits
    # Shares are judged together. Numbers can be of very different sizes, and are judged one by one.
    together = 1 if dynamic.process.changes_numbers else count
    rows, sd = np.arange(len(path)), sd_of_entries(covariance).clip(_TINY**0.5)
    widths = 2 * _merged(sd, together)
    of_agents = widths.shape[1] - len(limits)  # the columns before those of the variables
    narrowest = 1.0 if dynamic.process.changes_numbers else _NARROWEST
    wide = widths > np.append(np.full(of_agents, narrowest), _NARROWEST * dynamic.scales)
    here, bent = dynamic.velocity(path, times), np.zeros(widths.shape, bool)
    # The edges at which the widest share, and each other entry, is furthest from the path.
    for leading in (sd[:, :together].argmax(axis=1), *range(together, path.shape[1])):
        reach = 2 * covariance[rows, leading] / sd[rows, leading, None]
        for offset in (reach, -reach):
            edge = path + offset
            linear = (dynamic.velocity(path + _PROBE * offset, times) - here) / _PROBE
            response = _merged(linear, together)
            missed = _merged(dynamic.velocity(edge, times) - here - linear, together)
            usual = _usual_slope(dynamic, np.where(wide, response / widths, 0.0), times)
            curved = missed > np.maximum(response, usual * widths) / 2
            inside = (edge[:, :count] >= dynamic.committed).all(axis=1)
            inside &= ((edge[:, count:] >= limits[:, 0]) & (edge[:, count:] <= limits[:, 1])).all(1)
            bent |= inside[:, None] & wide & (curved | (response * dt > widths / 2))
    return np.asarray(bent[:, :of_agents].any(axis=1)), np.asarray(bent[:, of_agents:].any(axis=1))


def _usual_slope(dynamic: MeanDynamic, slopes: Floats, times: Floats) -> float:
    """A bend is judged by this where the drift happens to be flat.

    Births and deaths can cancel to any degree, so only the path tells how fast numbers respond.
    """
    if not dynamic.process.changes_numbers:
        return float(dynamic.process.alphas.min())
    too_slow_to_matter = 1 / max(times.max(initial=0.0), _TINY**0.5)
    return float(np.fmax.reduce(slopes, axis=None, initial=too_slow_to_matter))


def _merged(states: Floats, count: int) -> Floats:
    """The size of the largest of the first entries, and then of each other, in its own units."""
    return np.column_stack([np.abs(states[:, :count]).max(axis=1), np.abs(states[:, count:])])
