"""From [game.roles] and its payoffs to a game: by strategy, by rows of a table, or by arrays."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
from numpy.typing import NDArray

from popsim.core.errors import ScenarioError, index_of
from popsim.core.formulas.scope import GROUP_SIZE, OTHER, OWN, SHARED, Formula, Scope
from popsim.core.formulas.syntax import Constant
from popsim.games.matrix import read_names
from popsim.games.population_game import PopulationGame
from popsim.games.profiles import check_each_once, limit_profiles
from popsim.scenario.schema import GameKeys, as_list

MOST_PROFILES_WITH_FORMULAS = 2_048  # every payoff of such a game is compiled
_NOTHING = Formula("", "0", Constant(Fraction(0)))  # with co-players whom one cannot meet

Names = tuple[str, ...]
Profile = tuple[int, ...]  # a strategy of each role, numbered through all roles
Payoffs = Callable[[int, Profile], Formula]  # of the role with this number


def game_of_roles(keys: GameKeys, scope: Scope) -> PopulationGame:
    names, roles = _read_roles(keys.roles or {})
    scope = replace(scope, populations=roles, roles=names)
    game = PopulationGame(roles, role_names=names)
    if keys.table:
        payoffs = _by_rows(keys.table, game, scope)
    elif isinstance(keys.payoffs, Mapping) and not any(map(_is_array, keys.payoffs.values())):
        payoffs = _by_strategy(keys.payoffs, game, scope)
    else:
        payoffs = _by_arrays(keys.payoffs, game, scope)

    rows = [[_NOTHING] * len(game.coplayers) for _ in game.strategies]
    for role, strategies in enumerate(game.numbers):
        for column in game.columns_of(strategies):
            others = game.coplayers[column].tolist()
            for own in strategies:
                profile = (*others[:role], own, *others[role:])
                rows[own][column] = formula = _in_profile(payoffs(role, profile), profile, scope)
                if formula.reads:
                    _limit_formulas(game, formula)
    game = replace(game, formulas=tuple(map(tuple, rows)), scope=scope)
    return game.with_table()


def _read_roles(typed: Mapping[str, list[object]]) -> tuple[Names, tuple[Names, ...]]:
    if len(typed) < 2:
        raise ScenarioError(
            "game.roles needs two roles or more. For a single population, use game.strategies."
        )
    limit_profiles([len(listed) for listed in typed.values()], "game.roles")
    for name, listed in typed.items():
        if not listed:
            raise ScenarioError(f"game.roles.{name} is empty. List the role's strategies.")
    roles = (read_names(own, len(own), f"game.roles.{name}") for name, own in typed.items())
    return read_names(list(typed), len(typed), "game.roles"), tuple(roles)


def _readable(game: PopulationGame) -> frozenset[str]:
    """Only with two roles is there one `other`."""
    return SHARED | OWN | {"count"} | (OTHER if len(game.roles) == 2 else frozenset())


def _by_strategy(typed: Mapping[str, object], game: PopulationGame, scope: Scope) -> Payoffs:
    formulas: dict[int, Formula] = {}
    for name, text in typed.items():
        strategy = scope.number_of(name, "game.payoffs")
        if strategy in formulas:
            raise ScenarioError(f"game.payoffs has {game.labels[strategy]!r} twice. Remove one.")
        formulas[strategy] = scope.read(text, f"game.payoffs.{name}", _readable(game))
    for strategy, label in enumerate(game.labels):
        if strategy not in formulas:
            raise ScenarioError(f"game.payoffs has no formula for {label!r}. Add one.")
    return lambda role, profile: formulas[profile[role]]


def _by_rows(rows: Sequence[Sequence[object]], game: PopulationGame, scope: Scope) -> Payoffs:
    count, listed = len(game.roles), []
    formulas: dict[Profile, list[Formula]] = {}
    for number, row in enumerate(rows, 1):
        key = f"game.table, row {number}"
        if len(row) != 2 * count:
            raise ScenarioError(
                f"{key} has {len(row)} cells. Give {2 * count}: the strategy of each of "
                f"{', '.join(game.role_names)}, and then each one's payoff."
            )
        names = tuple(map(str, row[:count]))
        profile = tuple(
            strategies[index_of(name, own, key, f"{role}'s strategy")]
            for name, own, role, strategies in zip(
                names, game.roles, game.role_names, game.numbers, strict=True
            )
        )
        listed.append(names)
        formulas[profile] = [
            scope.read(cell, f"{key}, column {column}", _readable(game))
            for column, cell in enumerate(row[count:], count + 1)
        ]
    check_each_once(game.roles, listed, range(1, len(rows) + 1), "game.table")
    return lambda role, profile: formulas[profile][role]


def _by_arrays(typed: object, game: PopulationGame, scope: Scope) -> Payoffs:
    """One array whose last axis has each role's payoff, or an array by role."""
    shape, names = tuple(map(len, game.roles)), game.role_names
    if isinstance(typed, Mapping):
        for name in typed:
            index_of(name, names, "game.payoffs", "role")
        if missing := [name for name in names if name not in typed]:
            raise ScenarioError(f"game.payoffs has no array for {missing[0]!r}. Add one.")
        meaning = "an axis for each role"
        by_role = [_array(typed[name], shape, f"game.payoffs.{name}", meaning) for name in names]
        cells = np.stack(by_role, axis=-1)
    else:
        meaning = (
            "an axis for each role, and a last one with each role's payoff. Or give a table with "
            "an array by role"
        )
        cells = _array(typed, (*shape, len(shape)), "game.payoffs", meaning)
    rows = zip(product(*game.numbers), cells.reshape(-1, len(shape)).tolist(), strict=True)
    formulas = {
        profile: [scope.read(cell, _key_of(profile, game), _readable(game)) for cell in row]
        for profile, row in rows
    }
    return lambda role, profile: formulas[profile][role]


def _key_of(profile: Profile, game: PopulationGame) -> str:
    return f"game.payoffs, at ({', '.join(game.strategies[each] for each in profile)})"


def _is_array(typed: object) -> bool:
    return isinstance(as_list(typed), list | tuple)


def _array(typed: object, shape: tuple[int, ...], key: str, meaning: str) -> NDArray[np.object_]:
    cells = np.array(typed, dtype=object)
    if cells.shape != shape:
        raise ScenarioError(f"{key} has the shape {cells.shape}. Make it {shape}: {meaning}.")
    return cells


def _in_profile(formula: Formula, profile: Profile, scope: Scope) -> Formula:
    """The formula with its counts put in."""
    counts = {}
    for name in formula.names:
        if name.kind == "count" and name.position == GROUP_SIZE:
            counts[name] = len(profile)
        elif name.kind == "count":
            counts[name] = int(name.position - scope.local in profile)
    return formula.given(counts) if counts else formula


def _limit_formulas(game: PopulationGame, formula: Formula) -> None:
    if math.prod(map(len, game.roles)) > MOST_PROFILES_WITH_FORMULAS:
        raise ScenarioError(
            f"{formula.key} reads {formula.names[0].label}. With formulas of more than the "
            f"parameters and counts, use at most {MOST_PROFILES_WITH_FORMULAS:,} profiles."
        )
