"""Setting a scenario's keys from outside it."""

from collections.abc import Mapping
from typing import Any

from popsim.core.errors import ScenarioError, suggest
from popsim.core.numbers import Number, read_parameters, with_parameters
from popsim.scenario.adjustments import POPULATIONS, make_room, where_to_set
from popsim.scenario.objects import spell_out_objects, supplied_rule
from popsim.scenario.spelling import copy_tables, holds_users_names

_Setting = tuple[list[str], object]  # the parts of a dotted key, and its new value


def apply_overrides(data: dict[str, Any], overrides: Mapping[str, object]) -> set[str]:
    """Change `data` by dotted keys, and return the keys that were set."""
    # In whichever order they were given, a table is set before the keys inside it.
    settings = [(_split(key), value) for key, value in overrides.items()]
    settings.sort(key=lambda setting: len(setting[0]))
    overridden = {".".join(path) for path, _ in settings}
    # A population's keys come last, as its counts may be formulas of the game's parameters.
    of_populations: dict[str, list[_Setting]] = {}
    for path, value in settings:
        if path[0] in POPULATIONS and len(path) > 1:
            of_populations.setdefault(path[0], []).append((path, value))
        else:
            _set(data, path, value)
        if path == ["population", "structure"] and hasattr(value, "is_directed"):
            overridden.add("population.graph")
    for section, own in of_populations.items():
        _set_population(data, section, own)
    return overridden


def _set_population(data: dict[str, Any], section: str, settings: list[_Setting]) -> None:
    given = {path[1]: value for path, value in settings if len(path) == 2}
    table = data[section] if isinstance(data.get(section), dict) else {}
    keys = [key for key, value in (table | given).items() if value is not None]
    with with_parameters(parameters_of(data)):
        make_room(table, section, given)
    for path, value in settings:
        _set(data, path if value is None else where_to_set(path, keys), value)


def parameters_of(data: Mapping[str, object]) -> dict[str, Number]:
    """The game's parameters, of which any number in the scenario may be a formula."""
    game = data.get("game")
    typed = game.get("parameters") if isinstance(game, dict) else None
    return read_parameters(typed) if isinstance(typed, dict) else {}


def _split(dotted: str) -> list[str]:
    path: list[str] = []
    for part in dotted.split("."):
        path.append(part if holds_users_names(path) else part.lower())
    if len(path) > 2 and path[0] in POPULATIONS and path[1] in ("shares", "counts"):
        return [*path[:2], ".".join(path[2:])]
    return path


def _set(data: dict[str, Any], path: list[str], value: object) -> None:
    """None removes the key, which restores its default."""
    dotted = ".".join(path)
    *parents, key = path
    table = data
    for depth, parent in enumerate(parents, 1):
        table = table.setdefault(parent, {})
        if not isinstance(table, dict):
            raise ScenarioError(f"{dotted}: {'.'.join(path[:depth])} has no keys. Set it whole.")
    if parents == ["game", "parameters"] and key not in table:
        remedy = suggest(key, table) if table else "This game has none."
        raise ScenarioError(
            f"{dotted}: there is no parameter {key!r}.",
            key=dotted,
            code="unknown-name",
            remedy=remedy,
        )
    if value is None:
        table.pop(key, None)
    elif dotted == "revision.rule":
        table[key] = supplied_rule(table.get(key), value)
    else:
        table[key] = copy_tables({key: value}, parents)[key]
    spell_out_objects(data)
