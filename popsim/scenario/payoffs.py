"""From payoffs that are written as formulas to a game: a fixed table, wherever one can hold it."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

import numpy as np

from popsim.core.errors import ScenarioError, index_of
from popsim.core.formulas.scope import OTHER, OWN, SHARED, Formula, Scope
from popsim.core.formulas.syntax import Apply
from popsim.core.numbers import exact, names_in, read_number
from popsim.games.matrix import Game, read_names
from popsim.games.population_game import PopulationGame
from popsim.scenario.schema import GameKeys

MOST_STRATEGIES_WITH_FORMULAS = 64  # every cell of such a matrix is compiled
_ALONE = SHARED | OWN
_PAIRS, _GROUPS = _ALONE | OTHER, _ALONE | {"count"}
_POT = "multiplier*cost*count.C/size if count.C >= threshold else 0"


def reads_more_than_parameters(typed: object, parameters: Mapping[str, object]) -> bool:
    """Whether any cell of a matrix does. A malformed one is left for its reader to refuse."""
    if isinstance(typed, str):
        try:
            return not names_in(typed) <= parameters.keys()
        except ScenarioError:
            return False
    if hasattr(typed, "__array__"):
        cells = np.asarray(typed)
        typed = cells.tolist() if cells.dtype.kind in "OU" else None
    rows = typed if isinstance(typed, list | tuple) else ()
    return any(
        reads_more_than_parameters(each, parameters) for each in rows if type(each) is not float
    )


def from_matrix(keys: GameKeys, scope: Scope, *, two_roles: bool) -> PopulationGame:
    cells: list[tuple[object, str]] = [(0, "")]

    def number(typed: object, key: str) -> int:
        cells.append((typed, key))
        return len(cells) - 1

    # A game of the cells' numbers has the right names and shape. A negated cell is the zero-sum's.
    layout = Game.of(
        keys.payoffs,
        keys.column_payoffs,
        strategies=keys.strategies,
        column_strategies=keys.column_strategies,
        zero_sum=keys.zero_sum,
        read=number,
    )
    played = PopulationGame.of_matrix(layout.with_two_roles() if two_roles else layout)
    scope = replace(scope, populations=played.roles)
    _limit(scope)
    formulas = [scope.read(typed, key, _PAIRS) for typed, key in cells]

    def formula(cell: int) -> Formula:
        if cell >= 0:
            return formulas[cell]
        row = formulas[-cell]
        if row.reads & (OWN | OTHER):
            raise ScenarioError(
                f"{row.key} reads an agent, so zero_sum is unclear. Give column_payoffs."
            )
        return Formula(row.key, f"-({row.text})", Apply("negative", (row.tree,)))

    rows = tuple(tuple(formula(int(cell)) for cell in row) for row in played.table)
    return PopulationGame(played.roles, formulas=rows, scope=scope).with_table()


def by_strategy(keys: GameKeys, scope: Scope, neighborhood: int | None) -> PopulationGame:
    """A game in groups, against the field, or of traits: a formula for each strategy or for all."""
    listed = keys.strategies or (["Agent"] if keys.payoff is not None else list(keys.payoffs))
    names = read_names(listed, len(listed), "game.strategies")
    if not names:
        raise ScenarioError("game.payoffs is empty. Give each strategy a formula.")
    scope = replace(scope, populations=(names,))
    typed = {name: (keys.payoff, "game.payoff") for name in names if keys.payoff is not None}
    for name, text in ({} if typed else keys.payoffs).items():
        index_of(name, names, "game.payoffs")
        typed[name] = text, f"game.payoffs.{name}"
    if missing := [name for name in names if name not in typed]:
        raise ScenarioError(f"game.payoffs has no formula for {missing[0]!r}. Add one.")
    read = set().union(*(names_in(*each, scope.definitions) for each in typed.values()))
    counts = any(name.startswith(("count.", "count[")) for name in read)
    grouped = keys.group_size or counts or "size" in read - scope.parameters.keys()
    formulas = [scope.read(*typed[name], _GROUPS if grouped else _PAIRS) for name in names]
    if grouped:
        return _in_groups(scope, formulas, neighborhood or keys.group_size)
    _limit(scope)
    field = not any(formula.reads & OTHER for formula in formulas)
    rows = tuple((each,) * len(names) for each in formulas)
    return PopulationGame((names,), formulas=rows, scope=scope, field=field).with_table()


def public_good(keys: GameKeys, scope: Scope, size: int | None) -> PopulationGame:
    """Cooperators pay `cost` into a pot, which is multiplied and shared by the whole group.

    With fewer than `threshold` cooperators the pot is lost: the N-player stag hunt.
    """

    def read(key: str, default: int | None = None) -> Fraction:
        typed = default if getattr(keys, key) is None else getattr(keys, key)
        if typed is None:
            raise ScenarioError(
                f"game.{key} is missing. A {keys.kind} game needs it.", code="missing"
            )
        number = exact(read_number(typed, f"game.{key}"))
        if number < 0:
            raise ScenarioError(f"game.{key} is negative. Use 0 or more.")
        return number

    if keys.kind == "public-goods" and keys.threshold is not None:
        raise ScenarioError("game.threshold belongs to kind = 'stag-hunt'. Use that, or remove it.")
    threshold = read("threshold") if keys.kind == "stag-hunt" else Fraction(0)
    if threshold.denominator != 1:
        raise ScenarioError("game.threshold counts cooperators. Use a whole number.")
    multiplier, cost = read("multiplier"), read("cost", 1)
    names = read_names(keys.strategies or ("Cooperate", "Defect"), 2, "game.strategies")
    numbers = {"multiplier": multiplier, "cost": cost, "threshold": threshold}
    scope = replace(scope, parameters=numbers, populations=(("C", "D"),))
    formulas = [scope.read(text, "game.kind", _GROUPS) for text in (f"({_POT}) - cost", _POT)]
    bounds = float(-cost), float(multiplier * cost)
    return _in_groups(replace(scope, populations=(names,)), formulas, size, bounds)


def _in_groups(
    scope: Scope,
    formulas: list[Formula],
    size: int | None,
    bounds: tuple[float, float] | None = None,
) -> PopulationGame:
    if size is None:
        raise ScenarioError(
            "game.group_size is missing.",
            code="missing",
            remedy="Say how many agents play together.",
        )
    rows = tuple((formula,) for formula in formulas)
    game = PopulationGame(scope.populations, size, formulas=rows, scope=scope, stated_bounds=bounds)
    return game.with_table()


def _limit(scope: Scope) -> None:
    if len(scope.strategies) > MOST_STRATEGIES_WITH_FORMULAS:
        raise ScenarioError(
            "game.payoffs: with formulas of more than the parameters, use at most "
            f"{MOST_STRATEGIES_WITH_FORMULAS} strategies."
        )
