"""Setting a scenario's keys from outside it, and how the rest of a population gives way."""

import re
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

from popsim.core.errors import ScenarioError, suggest
from popsim.core.numbers import Number, exact, read_number, read_parameters, with_parameters
from popsim.games.agent_rates import KINDS
from popsim.scenario.objects import spell_out_objects, supplied_rule
from popsim.scenario.paths import key_of, table_at, words_in
from popsim.scenario.roles import OF_ROLES, split_at_population
from popsim.scenario.spelling import copy_tables, holds_users_names

Path = tuple[str, ...]
_Setting = tuple[Path, object]  # the parts of a dotted key, and its new value
_STARTS = ("shares", "counts")
_RATES = [("rates", kind) for kind in KINDS]
_KEY_OF_A_ROLE = re.compile(
    rf"(?i:{OF_ROLES})\.(.+?)\.((?i:size|(?:set_)?(?:shares|counts)|committed|alpha)\b.*)"
)
# Overriding a key on the left discards those on the right, which would contradict it.
_DISPLACES = {
    "shares": ("counts",),
    "counts": ("shares", "size"),
    "size": ("shape",),
    "shape": ("size",),
    "file": ("nodes", "edges", "size"),
    "graph": ("nodes", "edges", "file", "size"),
}


def apply_overrides(data: dict[str, Any], overrides: Mapping[str, object]) -> set[str]:
    """Change `data` by dotted keys, and return the keys that were set."""
    # In whichever order they were given, a table is set before the keys inside it.
    settings = [(_split(key), value) for key, value in overrides.items()]
    settings.sort(key=lambda setting: len(setting[0]))
    overridden = {".".join(path) for path, _ in settings}
    # A population's keys come last, as its counts may be formulas of the game's parameters.
    of_populations: dict[Path, list[_Setting]] = {}
    for path, value in settings:
        section, inside = split_at_population(path)
        if section and inside:
            of_populations.setdefault(section, []).append((inside, value))
        else:
            _set(data, path, value)
        if path == ("population", "structure") and hasattr(value, "is_directed"):
            overridden.add("population.graph")
    for section, own in of_populations.items():
        _set_population(data, section, own)
    return overridden


def check_new_definitions(
    data: Mapping[str, object], earlier: Collection[str], overridden: Collection[str]
) -> None:
    """An override that defines a name which nothing reads has most likely misspelled it."""
    for name in table_at(data, ("define",)).keys() - earlier:
        if f"define.{name}" in overridden and name not in words_in(data):
            raise ScenarioError(
                f"define.{name} has no effect, as no formula reads it.",
                key=f"define.{name}",
                code="no-effect",
                remedy=suggest(name, earlier) if earlier else "Remove it.",
            )


def _set_population(data: dict[str, Any], section: Path, settings: list[_Setting]) -> None:
    """The paths of the settings begin inside the section."""
    given = {path[0]: value for path, value in settings if len(path) == 1}
    table = table_at(data, section)
    keys = {key for key, value in (table | given).items() if value is not None}
    counts_set_size = keys & {"size", *_STARTS} == {"counts"}
    remaining: list[_Setting] = []
    for path, value in settings:
        if len(path) != 2 or path[0] not in _STARTS:
            remaining.append((path, value))
        elif value is None and path[0] not in given:  # now, before counts can turn into shares
            table_at(table, path[:1]).pop(path[1], None)
        elif value is None or (path[0] == "counts" and counts_set_size):
            remaining.append((path, value))
        else:  # one strategy's amount is kept apart, until the others are known and can give way
            remaining.append(((f"set_{path[0]}", path[1]), value))
    with with_parameters(parameters_of(data)):
        _make_room(table, key_of(section), given)
    for path, value in remaining:
        _set(data, section + path, value)


def _make_room(table: dict[str, object], section: str, given: Mapping[str, object]) -> None:
    """Before these of a population's keys are overridden, remove what would contradict them."""
    if given.keys() & _STARTS:
        table.pop("set_shares", None)
        table.pop("set_counts", None)
    replaced = {key for key, value in given.items() if value is not None}
    if replaced & {"size", "shares"} and "counts" not in given:
        _counts_to_shares(table, section)
    for key in replaced:
        for other in _DISPLACES.get(key, ()):
            table.pop(other, None)


def _counts_to_shares(table: dict[str, object], section: str) -> None:
    """So that a new size keeps the proportions, and new shares keep the size."""
    if not isinstance(typed := table.get("counts"), dict):
        return
    del table["counts"]
    counts = {name: exact(read_number(count, f"{section}.counts")) for name, count in typed.items()}
    size = exact(read_number(table.get("size") or sum(counts.values()), f"{section}.size"))
    table.setdefault("size", size)
    table.setdefault("shares", {name: count / (size or 1) for name, count in counts.items()})


def parameters_of(data: Mapping[str, object]) -> dict[str, Number]:
    """The game's parameters, of which any number in the scenario may be a formula."""
    return read_parameters(table_at(data, ("game", "parameters")), table_at(data, ("define",)))


def _split(dotted: str) -> Path:
    """The name of a role or a strategy may have dots of its own."""
    path: Path = ()
    if found := _KEY_OF_A_ROLE.fullmatch(dotted):
        path, dotted = (OF_ROLES, found[1].strip('"')), found[2]
    for part in dotted.split("."):
        path += (part if holds_users_names(path) else part.lower(),)
    section, inside = split_at_population(path)
    if section and len(inside) > 1 and inside[0] in _STARTS:
        return *section, inside[0], ".".join(inside[1:])
    return path


def _set(data: dict[str, Any], path: Path, value: object) -> None:
    """None removes the key, which restores its default."""
    dotted = ".".join(path)
    *parents, key = path
    table = data
    for depth, parent in enumerate(parents, 1):
        if path[:depth] in _RATES and isinstance(table.get(parent), str | Real):
            table[parent] = {"*": table[parent]}  # so that the other strategies keep the rate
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
