"""Game files, read into the keys of a scenario's [game], and written from a game."""

import csv
import io
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from popsim.core.errors import ScenarioError
from popsim.files.cells import as_text, inside
from popsim.files.group_table import by_headings, group_rows
from popsim.files.layouts import Layout, choose_layout
from popsim.files.nfg import nfg_text, read_nfg
from popsim.files.pair_table import pair_payoffs
from popsim.files.payoff_table import limit_strategies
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


def read_game_file(path: Path, given: MutableMapping[str, object], groups: bool = False) -> Keys:
    """The keys that give the file's game, and under "source" an account of what was read.

    `given` is the [game] table, which loses its `GameFileKeys`. `groups` asks for a heuristic
    payoff table.
    """
    suffix = path.suffix.lower()
    if suffix not in GAME_SUFFIXES:
        raise ScenarioError(f"{path.name}: this kind is not read. Save it as .xlsx, .csv or .nfg.")
    keys = _take_keys(given)
    if suffix in _GAMBIT_SUFFIXES:
        text, notes = text_of(path, keys)
        with inside(path.name):
            keys.refuse("decimal", "layout", "totals", because="a Gambit game has one reading")
            (rows, columns), matrices = read_nfg(text)
            source = f"{path.name}: a Gambit game of {len(rows)} by {len(columns)} strategies"
            found = _two_player_keys(rows, columns, matrices, given)
        return found | {"source": "; ".join([source, *notes])}
    parameters = given.get("parameters")
    names = parameters if isinstance(parameters, Mapping) else ()
    sheet = replace(read_sheet(path, keys), parameters=names, may_pair=True)
    with inside(path.name):
        return _from_sheet(sheet, keys, given, groups)


def _take_keys(given: MutableMapping[str, object]) -> GameFileKeys:
    taken = {key: given.pop(key, None) for key in GameFileKeys.model_fields}
    try:
        return GameFileKeys.model_validate(taken)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ScenarioError(f"game.{problem['loc'][0]}: {problem['msg']}.") from None


def _from_sheet(sheet: Sheet, keys: GameFileKeys, given: Mapping[str, Any], groups: bool) -> Keys:
    if groups and keys.layout not in (None, "groups"):
        raise ScenarioError("game.table names a table of groups. Remove game.layout.")
    zero_sum = bool(given.get("zero_sum"))
    layout, table = choose_layout(sheet, "groups" if groups else keys.layout, zero_sum)
    if keys.totals and layout in ("groups", "pairs"):
        raise ScenarioError(f"game.totals has no effect on a table of {layout}. Remove it.")
    if layout == "groups":
        names = table.column_labels[: len(table.columns) // 2] or None
        if names and (headed := by_headings(table)):
            table, names = headed
            order = _wanted_order(names, given.get("strategies") or names, "strategies")
            table.columns = [table.columns[half + k] for half in (0, len(names)) for k in order]
            names = [names[k] for k in order]
        else:
            names = given.get("strategies") or names
        found: Keys = {"strategies": names, "table": group_rows(table)}
    elif layout == "pairs":
        found = _two_player_keys(*pair_payoffs(table), given)
    else:
        table = without_totals(table, keys.totals)
        limit_strategies(max(len(table.body), len(table.columns)))
        rows, columns = table.row_labels or None, table.column_labels or None
        found = _two_player_keys(rows, columns, table.payoffs(), given)
    return found | {"source": table.source(layout)}


def game_file_text(played: PopulationGame, suffix: str, title: str) -> str:
    game = played.two_player
    if suffix == ".nfg" and game:
        return nfg_text(game, title)
    if suffix != ".csv":
        raise ScenarioError("Name a file that ends in .csv or, for a two-player game, in .nfg.")
    rows: list[list[object]]
    if not game:
        rows = [[f"{kind} {name}" for kind in ("count", "payoff") for name in played.strategies]]
        rows += _group_rows(played)
    else:
        cells = game.to_frame().map(str if game.symmetric else "({})".format)
        rows = [["", *map(as_text, game.column_strategies)]]
        rows += [[as_text(name), *row] for name, *row in cells.itertuples()]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()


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


def _order(found: Sequence[str], wanted: Sequence[str]) -> list[int] | None:
    """Where each wanted name is found, if the names are the same but for order and letter case."""
    for same in (str, lambda name: str(name).casefold()):
        position = {same(name): k for k, name in enumerate(found)}
        if len(position) == len(found) and sorted(position) == sorted(map(same, wanted)):
            return [position[same(name)] for name in wanted]
    return None


def _wanted_order(found: Sequence[str], wanted: object, key: str) -> list[int]:
    order = _order(found, wanted) if isinstance(wanted, list | tuple) else None
    if order is None:
        raise ScenarioError(
            f"its labels are {', '.join(found)}. Make game.{key} match, or remove it."
        )
    return order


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
        row_order = _wanted_order(rows, given["strategies"], "strategies")
    rows = given.get("strategies") or rows
    shared = _order(columns, rows) if columns and rows else None
    if shared:
        column_order, columns = shared, rows
    elif columns and given.get("column_strategies") is not None:
        column_order = _wanted_order(columns, given["column_strategies"], "column_strategies")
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
