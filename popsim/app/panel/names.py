"""Renaming something wherever a scenario names it."""

import keyword
import re
from collections.abc import Callable, Collection, Iterable
from itertools import chain, count

from popsim.games.agent_rates import KINDS
from popsim.scenario.paths import Data, KeyPath, put, rename_key, table_at, walk

# Tables by strategy, and keys whose text is the name of one.
BY_STRATEGY = {"shares", "counts", "committed", "invaders", "column_invaders", "payoffs", "choose"}
BY_STRATEGY |= {"start", "prior", "mix", *KINDS}
_NAMING = {"strategies", "column_strategies", "placement", "actions", "mix", "types", "learner"}
_NAMING |= {"cooperate", "defect", "roles"}
_NO_FORMULAS = _NAMING | {"title", "description", "source", "structure", "kind", "name", "map"}
_NO_FORMULAS |= {"next", "fitness", "fitness_map", "schedule", "ties", "rewire_to"}
_QUOTED = r"""'[^']*'|"[^"]*\""""


def free_name(taken: Collection[str], letters: Iterable[str]) -> str:
    names = chain(letters, (f"n{number}" for number in count(1)))
    return next(name for name in names if name not in taken)


def rename_in_formulas(data: Data, old: str, new: str, *, of_agents: bool) -> None:
    """A parameter or a variable, or else an attribute."""
    before = r"\b(?:own|other)\." if of_agents else r"(?<![\w.])"
    pattern = re.compile(rf"{_QUOTED}|({before}){re.escape(old)}\b(?!\s*[.(\[])")
    _rewrite(data, pattern, lambda found: found[0] if found[1] is None else found[1] + new)
    if not of_agents:
        _rename_in_events(data, "game.parameters", old, new)


def rename_strategy(data: Data, old: str, new: str) -> None:
    plain = new.isidentifier() and not keyword.iskeyword(new)
    name = re.escape(old)
    pattern = re.compile(rf"""\b(share|count|nearby|number)\.{name}\b|'{name}'|"{name}\"""")

    def renamed(found: re.Match[str]) -> str:
        if not found[1]:
            return repr(new)
        return f"{found[1]}.{new}" if plain else f"{found[1]}[{new!r}]"

    _rewrite(data, pattern, renamed)
    for table in ("game.payoffs", *(f"rates.{kind}" for kind in KINDS)):
        _rename_in_events(data, table, old, new)
    for path, value in walk(data):
        if isinstance(value, dict) and is_by_strategy(path):
            rename_key(value, old, new)
        elif isinstance(value, str) and value == old and _under(path, _NAMING):
            put(data, path, new)


def is_by_strategy(path: KeyPath) -> bool:
    return len(path) > 1 and (path[-1] in BY_STRATEGY or path[-2] == "types")


def _under(path: KeyPath, keys: set[str]) -> bool:
    own = path[2:] if path[0] in ("agents", "environment") else path
    return "parameters" not in path and path[0] != "define" and not keys.isdisjoint(own)


def _rewrite(data: Data, pattern: re.Pattern[str], change: Callable[[re.Match[str]], str]) -> None:
    roles = len(table_at(data, ("game", "roles")))
    for path, value in walk(data):
        # A row of a table of profiles begins with its strategies.
        in_profile = path[-3:-2] in (("table",), ("game.table",)) and path[-1] in range(roles)
        is_name = path == ("revision", "rule") or in_profile
        if isinstance(value, str) and not is_name and not _under(path, _NO_FORMULAS):
            put(data, path, pattern.sub(change, value))


def _rename_in_events(data: Data, table: str, old: str, new: str) -> None:
    for path, value in walk(data.get("events")):
        if isinstance(value, dict):
            rename_key(value, f"{table}.{old}", f"{table}.{new}")
            if path[-1:] in ((table,), (table.partition(".")[2],)):
                rename_key(value, old, new)
