"""The controls of a game: its strategies, its payoffs and its other keys."""

from collections.abc import Callable, Mapping
from functools import partial
from string import ascii_uppercase
from typing import Any

from pydantic.fields import FieldInfo

from popsim.app.draft import Draft
from popsim.app.panel.declared import add_definitions, add_keys, add_parameters
from popsim.app.panel.entries import read_scalar
from popsim.app.panel.form import Form, Part
from popsim.app.panel.names import free_name, is_by_strategy, rename_strategy
from popsim.app.panel.roles import add_payoffs_of_roles, roles_in
from popsim.app.panel.start import add_to_start, remove_from_start
from popsim.core.errors import ScenarioError
from popsim.games.matrix import read_names
from popsim.scenario.game import KEYS_OF_FORM
from popsim.scenario.paths import Data, KeyPath, at, is_matrix, key_of, list_at, table_at, walk
from popsim.scenario.roles import ROLES
from popsim.scenario.schema import GameKeys

_SIDES = ("strategies", "column_strategies")
_NOUNS = ("strategy", "column strategy")
_EFFECTS = ("set", *(role.invaders for role in ROLES))  # without any, an event is refused
_NAMING = ("strategies", "types", "repeated.strategies", "repeated.column_strategies")
_MATRICES = ("payoffs", "column_payoffs")
_PAYOFFS: KeyPath = ("game", "payoffs")


def strategies_in(data: Data) -> list[list[str]]:
    """The names by side, as typed or by default. There is one side if the two share them."""
    game = table_at(data, ("game",))
    payoffs, (rows, columns) = game.get("payoffs"), (list_at(game, (key,)) for key in _SIDES)
    if not is_matrix(payoffs):
        return [list(map(str, rows or table_at(game, ("payoffs",))))]
    sides = []
    for names, count in ((rows, len(payoffs)), (columns, len(payoffs[0]))):
        fitting = list(map(str, names)) if len(names) == count else None
        sides.append(fitting or list(read_names(None, count, "")))
    return sides if columns or len(payoffs) != len(payoffs[0]) else sides[:1]


def add_game(form: Form, more: Mapping[str, FieldInfo], colors: list[str] | None = None) -> None:
    """`more` declares further keys. `colors` are those of the strategies, side after side."""
    form.section("Game")
    game, declared = table_at(form.data, ("game",)), GameKeys.declared() | dict(more)
    sides, payoffs = strategies_in(form.data), game.get("payoffs")
    shape = next((key for key in KEYS_OF_FORM if key in game), "payoffs")
    shape = "payoffs by strategy" if isinstance(payoffs, dict) else shape
    used, drawn = {shape, *KEYS_OF_FORM[shape], *game, *more}, {"parameters"}
    if colors is None or game.keys() & {"types", "repeated"}:  # agents then play other things
        colors = []
    if has_roles := bool(roles_in(form.data)):
        drawn |= {"roles", "payoffs", "table"}
        used = {*game, *more}
        add_payoffs_of_roles(form, colors)
    elif is_matrix(payoffs):
        drawn |= {*_SIDES, *_add_matrices(form, sides, colors, declared)}
    elif isinstance(payoffs, dict):
        drawn |= {"strategies", "payoffs"}
        for head in _headings(form, sides, 0, colors):
            path = "game", "payoffs", head["label"]
            form.row(**head, field=form.entry(path, f"{head['label']} earns", read=read_scalar))
        form.row(buttons=[_adder(form, sides, 0)])
    elif is_matrix(table := game.get("table")) and len(table[0]) == 2 * len(sides[0]):
        drawn |= {"table"}
        columns = [{"label": f"{verb} {name}"} for verb in ("Count", "Pay") for name in sides[0]]
        rows = [{"label": str(number)} for number in range(1, len(table) + 1)]
        form.grid(("game", "table"), "Group", rows, columns)
    elif "rates" in form.data and not game.keys() & KEYS_OF_FORM.keys():
        drawn |= {"strategies", *(used - game.keys())}
        _add_without_payoffs(form, sides, colors)
    add_keys(form, ("game",), declared, main={shape}, skip=drawn | (declared.keys() - used))
    for key in form.handlers.keys() & {f"game.{key}" for key in _NAMING}:
        form.handlers[key] = form.handlers[key]._replace(reshapes=True)
    has_own = has_roles or "column_payoffs" in game or game.get("zero_sum")
    if is_matrix(payoffs) and not has_own:
        label = "Give the column its own payoffs"
        form.row(
            more=True, buttons=[form.button(("game", "column_payoffs"), "add", label, _two_roles)]
        )
    if "rates" in form.data and payoffs is not None:
        form.row(more=True, label="Payoffs", buttons=[form.remover(_PAYOFFS, "the payoffs")])
    add_parameters(form)
    add_definitions(form)


def _add_without_payoffs(form: Form, sides: list[list[str]], colors: list[str]) -> None:
    """Agents with [rates] need no game."""
    for head in _headings(form, sides, 0, colors):
        form.row(**head)
    zeros = [[0] * len(sides[0]) for _ in sides[0]]
    add = form.button(_PAYOFFS, "add", "Add payoffs", lambda draft: draft.set(_PAYOFFS, zeros))
    form.row(buttons=[_adder(form, sides, 0), add])


def _add_matrices(
    form: Form, sides: list[list[str]], colors: list[str], declared: Mapping[str, FieldInfo]
) -> set[str]:
    rows, columns = (_headings(form, sides, side, colors) for side in (0, len(sides) - 1))
    if len(sides) == 1:
        theirs = colors[len(rows) :] or colors
        columns = [_plain(head) | {"color": at(theirs, (k,))} for k, head in enumerate(columns)]
    drawn = {"column_payoffs"} - table_at(form.data, ("game",)).keys()
    for key in _MATRICES:
        matrix, label = at(form.data, ("game", key)), declared[key].title or key
        if is_matrix(matrix) and (len(matrix), len(matrix[0])) == (len(rows), len(columns)):
            form.grid(("game", key), label, rows, columns)
            drawn.add(key)
            rows, columns = list(map(_plain, rows)), list(map(_plain, columns))
    buttons = [_adder(form, sides, side) for side in range(len(sides))]
    form.row(buttons=buttons, note="Or paste a table into any cell.")
    if at(form.data, ("game", "column_payoffs")) is not None:
        path, label = ("game", "column_payoffs"), "Remove the column's own payoffs"
        form.row(
            more=True, label="Column earns", buttons=[form.button(path, "remove", label, _one_role)]
        )
    return drawn


def _plain(head: Part) -> Part:
    return {"label": head["label"], "color": head["color"]}


def _headings(form: Form, sides: list[list[str]], side: int, colors: list[str]) -> list[Part]:
    heads = []
    removable = len(sides[side]) > 1
    for place, name in enumerate(sides[side]):
        path, noun = ("game", _SIDES[side], place), f"{_NOUNS[side]} {name}"
        remove = partial(_remove, sides, side, place)
        heads.append(
            {
                "label": name,
                "color": at(colors, (place + side * len(sides[0]),)),
                "name": form.name(path, f"Name of {noun}", name, partial(_rename, sides, name)),
                "buttons": [form.button(path, "remove", f"Remove {noun}", remove)]
                if removable
                else [],
            }
        )
    form.labels[key_of(("game", _SIDES[side]))] = "Strategies"
    return heads


def _adder(form: Form, sides: list[list[str]], side: int) -> Part:
    label = f"Add {_NOUNS[side]}"
    return form.button(("game", _SIDES[side]), "add", label, partial(_add, sides, side))


def strategies_by_population(data: Data) -> list[list[str]]:
    """Unlike `strategies_in`, it repeats the names if two populations share them."""
    if roles := roles_in(data):
        return list(roles.values())
    game, sides = table_at(data, ("game",)), strategies_in(data)
    if "column_payoffs" in game or game.get("zero_sum") or "column_population" in data:
        return [sides[0], sides[-1]]
    return sides


def _write_names(draft: Draft, sides: list[list[str]]) -> None:
    for key, names in zip(_SIDES, sides, strict=False):
        draft.set(("game", key), list(names))


def _rename(sides: list[list[str]], old: str, draft: Draft, new: str) -> None:
    if any(old in names and new in names for names in sides):
        raise ScenarioError(f"Another strategy is called {new}. Choose another name.")
    _write_names(draft, sides)
    rename_strategy(draft.data, old, new)


def _add(sides: list[list[str]], side: int, draft: Draft) -> None:
    name = free_name(
        [name for names in sides for name in names], ascii_uppercase[len(sides[side]) :]
    )
    _write_names(draft, sides)
    list_at(draft.data, ("game", _SIDES[side])).append(name)
    if isinstance(payoffs := at(draft.data, ("game", "payoffs")), dict):
        payoffs[name] = 0
    _reshape(draft, sides, side, lambda cells, blank: cells.append(blank))
    for section in _populations(draft, sides, side):
        add_to_start(draft, section, name)


def _remove(sides: list[list[str]], side: int, place: int, draft: Draft) -> None:
    _write_names(draft, sides)
    name = list_at(draft.data, ("game", _SIDES[side])).pop(place)
    _reshape(draft, sides, side, lambda cells, _: cells.pop(place))
    for section in _populations(draft, sides, side):
        remove_from_start(draft, section, name, [each for each in sides[side] if each != name])
    if len(sides) == 1 or name not in sides[1 - side]:
        for path, value in walk(draft.data):
            if isinstance(value, dict) and is_by_strategy(path):
                value.pop(name, None)
        events = list_at(draft.data, ("events",))
        events[:] = [e for e in events if any(at(e, (key,)) for key in _EFFECTS)]


def _reshape(
    draft: Draft, sides: list[list[str]], side: int, change: Callable[[list[Any], object], object]
) -> None:
    """Change the rows or columns of every matrix of payoffs, also of those that events set."""
    for path, matrix in list(walk(draft.data)):
        if not (path and str(path[-1]).removeprefix("game.") in _MATRICES and is_matrix(matrix)):
            continue
        if (len(matrix), len(matrix[0])) == (len(sides[0]), len(sides[-1])):
            if side == 0:
                change(matrix, [0] * len(sides[-1]))
            if side == len(sides) - 1:
                for row in matrix:
                    change(row, 0)


def _populations(draft: Draft, sides: list[list[str]], side: int) -> list[KeyPath]:
    if table_at(draft.data, ("game",)).keys() & {"types", "repeated"}:
        return []
    return [role.path for role in (ROLES if len(sides) == 1 else ROLES[side : side + 1])]


def _one_role(draft: Draft) -> None:
    for key in ("column_payoffs", "column_strategies"):
        draft.set(("game", key), None)
    draft.set(ROLES[1].path, None)


def _two_roles(draft: Draft) -> None:
    payoffs = at(draft.data, ("game", "payoffs"))
    mirrored = list(map(list, zip(*payoffs, strict=True)))
    square = len(mirrored) == len(payoffs)
    draft.set(("game", "column_payoffs"), mirrored if square else [[0] * len(r) for r in payoffs])
