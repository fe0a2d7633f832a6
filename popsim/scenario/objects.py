"""Python's objects in a scenario: games, graphs and rules given in place of keys."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.games.matrix import Game, read_names
from popsim.games.stochastic import StochasticGame
from popsim.rules.rule import Family, Rule
from popsim.scenario.paths import table_at

Matrix: TypeAlias = list | tuple | np.ndarray | pd.DataFrame
BY_NAME = "python:"  # files hold no code, so they record a user's function by its name


def spell_out_objects(data: dict[str, Any]) -> None:
    """Turn a game, matrix or networkx graph into keys, and the keys of a user's rule into one."""
    population = table_at(data, ("population",))
    if hasattr(population.get("structure"), "is_directed"):
        population["graph"] = population.pop("structure")
    if population.keys() & {"graph", "file", "edges"}:
        population.setdefault("structure", "graph")
    game = data.get("game")
    if isinstance(game, Game):
        data["game"] = {"strategies": game.strategies, "payoffs": game.payoffs}
        if not game.symmetric:
            data["game"]["column_strategies"] = game.column_strategies
            data["game"]["column_payoffs"] = game.column_payoffs
    elif isinstance(game, StochasticGame):
        data["game"] = {"arrays": game}
    elif isinstance(game, Matrix):
        data["game"] = {"payoffs": game}
    _name_roles(table_at(data, ("game",)))
    if "family" in (revision := table_at(data, ("revision",))):
        family, smooth = revision.pop("family"), revision.pop("smooth", True)
        revision["rule"] = _users_rule(revision.get("rule"), family, smooth)


def _name_roles(game: dict[str, Any]) -> None:
    """An array with an axis for each of three roles or more has default names."""
    payoffs = game.get("payoffs")
    if isinstance(payoffs, np.ndarray) and payoffs.ndim > 3 and "roles" not in game:
        game["roles"] = {
            f"Player {number}": list(read_names(None, count, "game.roles"))
            for number, count in enumerate(payoffs.shape[:-1], 1)
        }


def keys_of_rule(data: Mapping[str, Any]) -> dict[str, Any]:
    """What a file must record beside the name of a user's rule, for its function to replay it."""
    rule = data.get("revision", {}).get("rule")
    if callable(rule):
        rule = Rule.of(rule)
    if not isinstance(rule, Rule) or rule.built_in:
        return {}
    return {"family": rule.family.value, "smooth": rule.smooth}


def supplied_rule(saved: object, given: object) -> object:
    """A bare function in place of a rule that was saved by name is used as that rule was."""
    if not callable(given):
        return given
    name = getattr(given, "__name__", "rule")
    remedy = f"Say how it is used: popsim.Rule.of({name}, 'pairwise'), or 'trial' or 'choice'."
    if isinstance(saved, str) and saved.startswith(BY_NAME):
        raise ScenarioError(
            f"revision.rule: this scenario does not record its rule's family. {remedy}"
        )
    if not isinstance(saved, Rule) or saved.runnable:
        return given
    if saved.name != BY_NAME + name and (saved.family, saved.smooth) != (Family.PAIRWISE, True):
        raise ScenarioError(
            f"revision.rule: this scenario ran {saved.name.removeprefix(BY_NAME)}, of the family "
            f"{saved.family}, and {name} is another function. {remedy}"
        )
    return Rule.of(given, saved.family, saved.smooth)


def _users_rule(rule: object, family: object, smooth: object) -> Rule:
    if not isinstance(family, str) or family not in list(Family) or not isinstance(smooth, bool):
        raise ScenarioError(
            "revision.family is pairwise, trial or choice, and revision.smooth is true or false."
        )
    if callable(rule):
        return Rule.of(rule, family, smooth)
    if isinstance(rule, str) and rule.startswith(BY_NAME):
        return Rule(rule, Family(family), smooth=smooth, built_in=False)
    raise ScenarioError("revision.family describes a rule that is a Python function. Remove it.")
