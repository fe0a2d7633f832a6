"""From the keys under [game] to the game that is played."""

from collections.abc import Mapping
from fractions import Fraction

import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.core.formulas.scope import Scope
from popsim.core.numbers import Number, with_parameters
from popsim.games.groups import game_of_rows
from popsim.games.matrix import Game, read_names
from popsim.games.population_game import PopulationGame
from popsim.scenario.mixes import read_mix
from popsim.scenario.payoffs import (
    by_strategy,
    from_matrix,
    public_good,
    reads_more_than_parameters,
)
from popsim.scenario.profiles import game_of_roles
from popsim.scenario.repeated import between_machines
from popsim.scenario.schema import GameKeys

KEYS_OF_FORM = {
    "payoffs": {"column_strategies", "column_payoffs", "zero_sum", "types", "repeated"},
    "payoffs by strategy": {"payoffs", "group_size"},
    "payoff": {"group_size"},
    "table": set(),
    "kind": {"group_size", "multiplier", "cost", "threshold"},
}


def build_game(keys: GameKeys) -> PopulationGame:
    """A game with a fixed table of payoffs."""
    game = build_played_game(keys, Scope(keys.numbers, definitions=keys.definitions))
    if not game.fixed:
        raise ScenarioError(
            "game: this needs a fixed table of payoffs. Use formulas of the parameters alone."
        )
    return game


def build_played_game(
    keys: GameKeys, scope: Scope, neighborhood: int | None = None, *, two_roles: bool = False
) -> PopulationGame:
    """On a network, `neighborhood` is the size of a group. With `two_roles`, a symmetric matrix is
    played between two populations."""
    if scope.counted and not KEYS_OF_FORM.keys() & keys.given():
        keys = _without_payoffs(keys)
    forms = [form for form in KEYS_OF_FORM if form in keys.given()]
    if len(forms) != 1:
        raise ScenarioError(
            "game: give exactly one of payoffs (a matrix, or a formula for each strategy), payoff "
            "(one formula), table or kind (games in groups)."
        )
    form = "payoffs by strategy" if isinstance(keys.payoffs, Mapping) else forms[0]
    allowed = {"strategies", form, *KEYS_OF_FORM[form]}
    if keys.roles is not None:
        form, allowed = "roles", {"roles", "payoffs", "table"}
    for key in keys.given():
        if key not in {"parameters", "source", *allowed}:
            raise ScenarioError(
                f"game.{key} has no meaning beside game.{form}.", remedy="Remove it."
            )
    parameters = scope.parameters
    if keys.roles is not None:
        return game_of_roles(keys, scope)
    if keys.table:
        return game_of_rows(keys.table, keys.strategies, parameters)
    if keys.kind:
        with with_parameters(parameters):
            return public_good(keys, scope, keys.group_size or neighborhood)
    if form != "payoffs":
        return by_strategy(keys, scope, neighborhood)
    if keys.repeated and keys.types:
        raise ScenarioError("game has both types and repeated. Remove one.")
    if keys.repeated:
        game = between_machines(base_game(keys), keys.repeated)
    elif keys.types:
        game = base_game(keys)
        game = game.between_types(_read_types(game, keys.types, parameters))
    elif reads_more_than_parameters([keys.payoffs, keys.column_payoffs], parameters):
        return from_matrix(keys, scope, two_roles=two_roles)
    else:
        game = base_game(keys)
    return PopulationGame.of_matrix(game.with_two_roles() if two_roles else game)


def _without_payoffs(keys: GameKeys) -> GameKeys:
    """Agents with [rates] need no game. Everyone then earns 0."""
    if keys.roles is None:
        return keys.model_copy(update={"payoff": 0})
    names = (f"{name} ({role})" for role, own in keys.roles.items() for name in own)
    return keys.model_copy(update={"payoffs": dict.fromkeys(names, 0)})


def base_game(keys: GameKeys) -> Game:
    """The payoff matrix as written, before any mixed types."""
    return Game.of(
        keys.payoffs,
        keys.column_payoffs,
        strategies=keys.strategies,
        column_strategies=keys.column_strategies,
        zero_sum=keys.zero_sum,
        parameters=keys.numbers,
    )


def game_settings(keys: GameKeys, game: PopulationGame) -> dict[str, object]:
    """The keys again, complete and in plain lists, with formulas kept as they were typed."""
    settings = {key: getattr(keys, key) for key in keys.given()}
    if keys.roles:
        return settings
    if keys.payoffs is None or isinstance(keys.payoffs, Mapping):
        defaults = {"group_size": game.group_size, "cost": 1} if keys.kind else {}
        return {"strategies": game.strategies, **defaults, **settings}
    if keys.repeated:
        settings["repeated"] = dict(keys.repeated)
    base = _cells_as_typed(keys)
    settings = {"strategies": None, **settings} | {"strategies": base.strategies}
    if not base.symmetric:
        settings["column_strategies"] = base.column_strategies
    for key in ("payoffs", "column_payoffs"):
        if isinstance(settings.get(key), pd.DataFrame):
            settings[key] = getattr(base, key)
    return settings


def _cells_as_typed(keys: GameKeys) -> Game:
    """The matrices with their names and in their order, for writing them out."""
    column = keys.payoffs if keys.zero_sum else keys.column_payoffs
    return Game.of(
        keys.payoffs,
        column,
        strategies=keys.strategies,
        column_strategies=keys.column_strategies,
        read=lambda cell, _: cell,
    )


def _read_types(
    game: Game, types: Mapping[str, object], parameters: Mapping[str, Number]
) -> dict[str, list[Fraction]]:
    if not game.symmetric:
        raise ScenarioError(
            "game.types needs a symmetric game. Remove it, or the column's payoffs."
        )
    return {
        name: read_mix(types[name], game.strategies, f"game.types.{name}", parameters)
        for name in read_names(list(types), len(types), "game.types")
    }
