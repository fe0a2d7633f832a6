"""Game files, read into the keys of a scenario's [game], and written from a game."""

import csv
import io
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, ValidationError

from popsim.core.errors import ScenarioError
from popsim.files.cells import as_text, inside
from popsim.files.group_table import by_headings, group_rows
from popsim.files.layouts import LISTS, Layout, choose_layout
from popsim.files.nfg import nfg_text, read_nfg
from popsim.files.normal_form import NormalForm, order_of, wanted_order
from popsim.files.payoff_table import limit_strategies
from popsim.files.profile_table import PAYOFF_OF, ProfileTable
from popsim.files.sheets import Sheet, TableKeys, read_sheet, text_of
from popsim.files.totals import without_totals
from popsim.games.compositions import compositions
from popsim.games.population_game import PopulationGame

_GAMBIT_SUFFIXES = (".nfg", ".game")  # the second is GAMUT's
GAME_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", *_GAMBIT_SUFFIXES)
UNREAD_GAME_SUFFIXES = (".xlsb", ".ods", ".numbers", ".efg")

Keys = dict[str, object]


class GameFileKeys(TableKeys):
    """`file` names a game file in place of the payoffs, relative to the scenario.

    These keys decide where the file has two readings.
    """

    prefix = "game."

    layout: Layout | None = Field(
        None, title="Layout", description="Where the table has its names and its payoffs."
    )
    totals: bool | None = Field(
        None,
        title="Totals",
        description="Whether the last row and column hold sums or means, and are to be left out.",
    )


def read_game_file(
    path: Path,
    given: MutableMapping[str, object],
    listed: bool = False,
    defined: Iterable[str] = (),
) -> Keys:
    """The keys that give the file's game, and under "source" an account of what was read.

    `given` is the [game] table, which loses its `GameFileKeys`. If `listed`, the file must have
    a row for each group or profile, as `game.table` does. A payoff may use the game's parameters,
    and the names that are `defined` elsewhere in the scenario.
    """
    suffix = path.suffix.lower()
    if suffix not in GAME_SUFFIXES:
        raise ScenarioError(f"{path.name}: this kind is not read. Save it as .xlsx, .csv or .nfg.")
    keys = _take_keys(given)
    if suffix in _GAMBIT_SUFFIXES:
        text, notes = text_of(path, keys)
        with inside(path.name):
            keys.refuse("decimal", "layout", "totals", because="a Gambit game has one reading")
            game = read_nfg(text)
            found = _keys_of(game, given)
        shape = " by ".join(str(len(names)) for names in game.strategies)
        source = f"{path.name}: a Gambit game of {shape} strategies"
        return found | {"source": "; ".join([source, *notes])}
    parameters = given.get("parameters")
    names = [*(parameters if isinstance(parameters, Mapping) else ()), *defined]
    sheet = replace(read_sheet(path, keys), parameters=names, may_pair=True)
    with inside(path.name):
        return _from_sheet(sheet, keys, given, listed)


def _take_keys(given: MutableMapping[str, object]) -> GameFileKeys:
    taken = {key: given.pop(key, None) for key in GameFileKeys.model_fields}
    try:
        return GameFileKeys.model_validate(taken)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ScenarioError(f"game.{problem['loc'][0]}: {problem['msg']}.") from None


def _from_sheet(sheet: Sheet, keys: GameFileKeys, given: Mapping[str, Any], listed: bool) -> Keys:
    if listed and keys.layout not in (None, *LISTS):
        raise ScenarioError("game.table names a table of groups or profiles. Remove game.layout.")
    layout, table = choose_layout(sheet, keys.layout, bool(given.get("zero_sum")), listed)
    if keys.totals and layout in LISTS:
        raise ScenarioError(f"game.totals has no effect on a table of {layout}. Remove it.")
    if isinstance(table, ProfileTable):
        game, source = table.read(layout)
        return _keys_of(game, given, as_roles=listed) | {"source": source}
    if layout == "groups":
        names = table.column_labels[: len(table.columns) // 2] or None
        if names and (headed := by_headings(table)):
            table, names = headed
            order = wanted_order(names, given.get("strategies") or names, "strategies")
            table.columns = [table.columns[half + k] for half in (0, len(names)) for k in order]
            names = [names[k] for k in order]
        else:
            names = given.get("strategies") or names
        found: Keys = {"strategies": names, "table": group_rows(table)}
    else:
        table = without_totals(table, keys.totals)
        limit_strategies(max(len(table.body), len(table.columns)))
        rows, columns = table.row_labels or None, table.column_labels or None
        if given.get("roles") is None:
            found = _two_player_keys(rows, columns, table.payoffs(), given)
        elif rows and columns:
            payoffs = np.moveaxis(np.array(table.payoffs(), dtype=object), 0, -1)
            found = _keys_of(NormalForm(None, [rows, columns], payoffs), given)
        else:
            raise ScenarioError("name the strategies above and beside it, or remove game.roles.")
    return found | {"source": table.source(layout)}


def _keys_of(game: NormalForm, given: Mapping[str, Any], as_roles: bool = False) -> Keys:
    """Two players get matrices, unless the scenario asks for roles."""
    if given.get("roles") is not None:
        game = game.ordered_as(given["roles"])
    elif len(game.strategies) == 2 and not (as_roles and game.pays_all):
        rows, columns = game.strategies
        return _two_player_keys(rows, columns, game.matrices, given)
    return {"roles": dict(zip(game.role_names, game.strategies, strict=True)), "table": game.rows()}


def game_file_text(played: PopulationGame, suffix: str, title: str) -> str:
    if suffix == ".nfg" and not played.group_size:
        return nfg_text(_normal_form(played), title)
    if suffix != ".csv":
        raise ScenarioError("Name a file that ends in .csv or, unless groups play, in .nfg.")
    rows: list[list[object]]
    if played.group_size:
        rows = [[f"{kind} {name}" for kind in ("count", "payoff") for name in played.strategies]]
        rows += _group_rows(played)
    elif (game := played.two_player) and not played.role_names:
        cells = game.to_frame().map(str if game.symmetric else "({})".format)
        rows = [["", *map(as_text, game.column_strategies)]]
        rows += [[as_text(name), *row] for name, *row in cells.itertuples()]
    else:
        rows = [[*played.role_names, *(PAYOFF_OF + role for role in played.role_names)]]
        rows += _normal_form(played).rows()
        rows = [[as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()


def _normal_form(game: PopulationGame) -> NormalForm:
    if game.two_player and len(game.roles) == 1:
        game = PopulationGame.of_matrix(game.two_player.with_two_roles())
    table, sizes = np.array(game.table, dtype=object), list(map(len, game.roles))
    by_role = []
    for role, numbers in enumerate(game.numbers):
        # A role's columns run through the others' profiles, with the last one's changing fastest.
        own_first = table[np.ix_(numbers, game.columns_of(numbers))]
        own_first = own_first.reshape(sizes[role], *sizes[:role], *sizes[role + 1 :])
        by_role.append(np.moveaxis(own_first, 0, role))
    roles = list(game.role_names or ("Row", "Column"))
    return NormalForm(roles, list(map(list, game.roles)), np.stack(by_role, axis=-1))


def _group_rows(game: PopulationGame) -> list[list[object]]:
    strategies = range(len(game.strategies))
    column_of = {rest: k for k, rest in enumerate(compositions(len(strategies), game.seats))}

    def payoff(own: int, group: tuple[int, ...]) -> object:
        seat = group.index(own)
        return game.table[own][column_of[group[:seat] + group[seat + 1 :]]]

    return [
        [
            *map(group.count, strategies),
            *(payoff(k, group) if k in group else "" for k in strategies),
        ]
        for group in combinations_with_replacement(strategies, game.seats + 1)
    ]


def _two_player_keys(
    rows: list[str] | None,
    columns: list[str] | None,
    matrices: Sequence[Sequence[Sequence[object]]],
    given: Mapping[str, Any],
) -> Keys:
    height, width = len(matrices[0]), len(matrices[0][0])
    two_roles = len(matrices) == 2 or given.get("zero_sum") or "column_payoffs" in given
    if len(matrices) == 2 and given.get("zero_sum"):
        raise ScenarioError("it gives both players' payoffs. Remove game.zero_sum.")
    if height == width:
        rows, columns = rows or columns, columns or rows
    row_order, column_order = list(range(height)), list(range(width))
    if rows and given.get("strategies") is not None:
        row_order = wanted_order(rows, given["strategies"], "strategies")
    rows = given.get("strategies") or rows
    shared = order_of(columns, rows) if columns and rows else None
    if shared:
        column_order, columns = shared, rows
    elif columns and given.get("column_strategies") is not None:
        column_order = wanted_order(columns, given["column_strategies"], "column_strategies")
    own, *other = ([[matrix[i][j] for j in column_order] for i in row_order] for matrix in matrices)

    alike = height == width and (shared or not columns)
    if not two_roles and not alike:
        raise ScenarioError(
            f"its {height} rows{_listed(rows)} and {width} columns{_listed(columns)} are not the "
            "same strategies. Make them match, write a pair of payoffs in each cell, or set "
            "game.zero_sum = true."
        )
    keys: Keys = {"strategies": rows, "payoffs": own}
    if not two_roles or (alike and other and other[0] == list(map(list, zip(*own, strict=True)))):
        return keys
    keys["column_strategies"] = columns if shared else given.get("column_strategies") or columns
    return keys | {"column_payoffs": other[0]} if other else keys


def _listed(labels: list[str] | None) -> str:
    return f" ({', '.join(map(str, labels))[:80]})" if labels else ""
