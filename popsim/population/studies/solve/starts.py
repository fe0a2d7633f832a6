"""The states from which `popsim.solve` starts: those that are listed, or some that spread out."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError, index_of
from popsim.core.numbers import read_number, with_parameters
from popsim.population.start import completed
from popsim.population.studies.finite import Typed, read_count
from popsim.population.studies.solve.following import Course
from popsim.population.studies.solve.unrounded import UnroundedScenario, check_committed

Starts: TypeAlias = Typed | Mapping[str, object] | Iterable[object] | pd.DataFrame

MOST_VALUES = 50_000_000  # in all paths together
_SHRINKING, _MOST_SHRINKINGS = 0.7, 10  # of a start that spreads out too far


def read_starts(scenario: UnroundedScenario, typed: Starts | None) -> Floats:
    """A row for each state: its shares or, where agents are born or die, their numbers."""
    if isinstance(typed, pd.DataFrame):
        typed = typed.to_dict("records")
    if typed is None or isinstance(typed, str) or not isinstance(typed, Iterable):
        count = 1 if typed is None else read_count(typed, "starts", 1, MOST_VALUES)
        _limit(scenario, count)
        return np.vstack([scenario.start, _spread_out(scenario, count - 1)])
    listed: list[object] = [typed] if isinstance(typed, Mapping | pd.Series) else list(typed)
    if not listed:
        raise ScenarioError("starts is empty. List at least one, or give their number.")
    if not any(map(_is_compound, listed)):  # a single start, unless each number is one
        is_whole_start = scenario.changes_numbers and len(scenario.strategies) == 1
        listed = listed if is_whole_start else [listed]
    _limit(scenario, len(listed))
    with with_parameters(scenario.document.parameters):
        return _checked(scenario, np.array([_as_row(scenario, start) for start in listed]))


def _limit(scenario: UnroundedScenario, count: int) -> None:
    if (values := count * scenario.clock.records * len(scenario.start)) > MOST_VALUES:
        raise ScenarioError(
            f"starts: the paths would hold {values:,} numbers, and the limit is {MOST_VALUES:,}. "
            "Use fewer starts, or raise run.record_every."
        )


def _is_compound(typed: object) -> bool:
    return isinstance(typed, Iterable) and not isinstance(typed, str)


def _as_row(scenario: UnroundedScenario, typed: object) -> Floats:
    """The state, with NaN for whatever is left out."""
    game, row = scenario.game, np.full(len(scenario.start), np.nan)
    if isinstance(typed, Mapping | pd.Series):
        for name, value in _by_name(scenario, typed).items():
            row[_place_of(scenario, name)] = read_number(value, f"starts: {name}")
        return row
    numbers, amount = _numbers_in(typed), _amount(scenario)
    first_tells_all = not scenario.changes_numbers and all(len(own) == 2 for own in game.roles)
    if len(numbers) == len(game.strategies):
        row[: len(numbers)] = numbers
    elif len(numbers) == len(game.roles) and first_tells_all:
        row[list(game.offsets[:-1])] = numbers
    else:
        raise ScenarioError(
            f"starts: {typed!r:.60} is no start. Give each start as a list with a {amount} for "
            f"each of {', '.join(scenario.labels):.200}, or as a table of them by strategy."
        )
    return row


def _amount(scenario: UnroundedScenario) -> str:
    return "number of agents" if scenario.changes_numbers else "share"


def _by_name(
    scenario: UnroundedScenario, typed: Mapping[str, object] | pd.Series
) -> dict[str, object]:
    """A role's name may stand before a table of its strategies."""
    entries: dict[str, object] = {}
    for name, value in typed.items():
        if isinstance(value, Mapping) and len(scenario.populations) > 1:
            index_of(str(name), scenario.game.naming.roles, "starts", "role")
            entries |= {f"{strategy} ({name})": share for strategy, share in value.items()}
        else:
            entries[str(name)] = value
    return entries


def _place_of(scenario: UnroundedScenario, name: str) -> int:
    naming, variables = scenario.game.naming, scenario.environment.names
    known = naming.known_as(name) if "(" in name or name in naming.strategies else scenario.labels
    return index_of(name, [*known, *variables], "starts")


def _numbers_in(typed: object) -> list[float]:
    """A list's numbers, which may be in a list for each role."""
    if isinstance(typed, np.ndarray):
        typed = typed.tolist()
    if not isinstance(typed, list | tuple):
        return [float(read_number(typed, "starts"))]
    return [number for each in typed for number in _numbers_in(each)]


def _checked(scenario: UnroundedScenario, states: Floats) -> Floats:
    """A population, number or variable that a start does not name begins as in the scenario."""
    if not scenario.changes_numbers:
        _complete_shares(scenario, states)
    states = np.where(np.isnan(states), scenario.start, states)
    if scenario.changes_numbers:
        _check_numbers(scenario, states[:, : len(scenario.strategies)])
    variables, environment = states[:, len(scenario.shares) :].T, scenario.environment
    for name, values, limits in zip(environment.names, variables, environment.limits, strict=True):
        if values.min() < limits[0] or values.max() > limits[1]:
            raise ScenarioError(f"starts: keep {name} within its range, {list(limits)}.")
    return states


def _complete_shares(scenario: UnroundedScenario, states: Floats) -> None:
    for population, own in zip(scenario.populations, scenario.game.numbers, strict=True):
        shares = states[:, own]
        if (shares < 0).any():
            raise ScenarioError(f"starts: {shares[shares < 0][0]:g} is no share. Use 0 to 1.")
        shares[np.isnan(shares).all(axis=1)] = scenario.shares[own]
        states[:, own] = completed(shares, f"starts: {', '.join(population.names):.200}")
        check_committed(population, states[:, own], "starts")


def _check_numbers(scenario: UnroundedScenario, numbers: Floats) -> None:
    assert scenario.rates
    if (numbers < 0).any():
        raise ScenarioError(f"starts: {numbers.min():g} is no number of agents. Use 0 or more.")
    living, most = numbers.sum(axis=1).max(), scenario.rates.most_living
    if living > most and scenario.network:
        raise ScenarioError(
            f"starts: {living:,.10g} agents do not fit on {most:,} sites. Use fewer."
        )
    if living > most:
        raise ScenarioError(
            f"starts: {living:,.10g} agents are more than a path can have. Keep to {most:,}"
            + (", or raise run.most_living." if scenario.grows_freely else ".")
        )


def _spread_out(scenario: UnroundedScenario, count: int) -> Floats:
    """The same states every time, which cover the interior more evenly than drawn ones would."""
    states = np.tile(scenario.start, (count, 1))
    # Numbers leave a rest unused, like one more strategy in each population.
    unused = 1 if scenario.changes_numbers else 0
    dimensions = len(scenario.strategies) + (unused - 1) * len(scenario.populations)
    fractions = iter(_even_fractions(count, dimensions).T)
    committed = scenario.process().committed_counts / scenario.size_of
    for own in scenario.game.numbers:
        rest = np.full(count, 1 - committed[own].sum())
        for k in own:
            later = own.stop - 1 - k + unused
            # So each strategy leaves as much to the later ones as in a uniform draw.
            left = rest * next(fractions) ** (1 / later) if later else 0 * rest
            states[:, k], rest = committed[k] + rest - left, left
    if scenario.changes_numbers and count:
        _scale_to_numbers(scenario, states)
    return states


def _scale_to_numbers(scenario: UnroundedScenario, states: Floats) -> None:
    """From fractions. A start has fewer agents where a rate such as `1 - living/K` needs that."""
    course, numbers = Course(scenario), states[:, : len(scenario.strategies)]
    numbers *= _greatest_numbers(scenario, course)
    for _ in range(_MOST_SHRINKINGS):
        valid = (course.theory.dynamic().births_and_deaths(states) >= 0).all(axis=(1, 2))
        if valid.all():
            return
        numbers[~valid] *= _SHRINKING


def _greatest_numbers(scenario: UnroundedScenario, course: Course) -> Floats:
    """By strategy, for starts that spread out. The scenario's own path gives the scale."""
    assert scenario.rates
    count, most = len(scenario.strategies), scenario.rates.most_living
    if scenario.network:
        return np.full(count, float(most))
    own = course.follow(scenario.start[None])
    reached = scenario.start if own.outgrown else np.fmax.reduce([scenario.start, *own.states[0]])
    reached = np.where(reached[:count] > 0, reached[:count], scenario.size_of)
    # So there are starts with more of all strategies at once than the path ever has.
    beyond = 1 + np.diff(scenario.game.offsets)[scenario.population_of]
    return np.asarray(np.minimum(beyond * reached, most / len(scenario.populations)))


def _even_fractions(count: int, dimensions: int) -> Floats:
    """Points in the unit cube, in steps of the golden ratio and its kin in more dimensions."""
    ratio = 2.0
    for _ in range(50):  # toward the root of `ratio ** (dimensions + 1) == ratio + 1`
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    steps = np.array([ratio**-power for power in range(1, dimensions + 1)])
    return (0.5 + np.outer(np.arange(1, count + 1), steps)) % 1
