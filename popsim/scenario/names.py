"""Bare names of keys and game parameters, such as `size` and `cost`, in place of dotted keys."""

import re
from collections.abc import Mapping
from types import UnionType
from typing import Any, Protocol

from popsim.core.errors import ScenarioError, suggest
from popsim.scenario.paths import table_at
from popsim.scenario.schema import GameKeys, ReplicatesKeys, ScenarioKeys, Section, section_in

PLAYER = re.compile(r"row|column|player\d+")


class Written(Protocol):
    data: dict[str, Any]


def dotted_keys(document: Written, keywords: Mapping[str, object]) -> dict[str, object]:
    """The same values by dotted key."""
    if all("." in str(name) for name in keywords):
        return {str(name): value for name, value in keywords.items()}
    game = table_at(document.data, ("game",))
    homes = _declared() | {key: f"game.{key}" for key in game}
    parameters = table_at(game, ("parameters",))
    homes |= {name: f"game.parameters.{name}" for name in parameters if name != "size"}
    homes |= {name: f"define.{name}" for name in table_at(document.data, ("define",))}
    homes |= {name: name for kind in _kinds() for name in kind.model_fields}
    typed_as: dict[str, str] = {}
    for name, value in keywords.items():
        key = _home(str(name), value, homes)
        if typed_as.setdefault(key, name) != name:
            raise ScenarioError(f"{typed_as[key]} and {name} are the same key. Remove one.")
    return {key: keywords[name] for key, name in typed_as.items()}


def _home(name: str, value: object, homes: Mapping[str, str]) -> str:
    if "." in name:
        return name
    if PLAYER.fullmatch(name.lower()):
        return name if isinstance(value, Mapping) else f"{name}.learner"
    if home := homes.get(name) or homes.get(name.lower()):
        return home
    if isinstance(value, Mapping):
        return name  # a whole section, which its kind of scenario will check
    raise ScenarioError(
        f"{name} is no key or parameter.", key=name, code="unknown-key", remedy=suggest(name, homes)
    )


def _kinds() -> list[type[ScenarioKeys]]:
    return [ScenarioKeys, *ScenarioKeys.__subclasses__()]


def _declared() -> dict[str, str]:
    """Each kind of scenario declares its keys by subclassing, and refuses those of the others."""
    sections: list[tuple[str, object]] = [("game", GameKeys)]
    for kind in _kinds():
        sections += [(name, field.annotation) for name, field in kind.model_fields.items()]
    sections += [("run", keys) for keys in ReplicatesKeys.__subclasses__()]
    homes = {"discount": "game.discount"} | {
        key: f"{name}.{key}"
        for name, keys in sections
        if isinstance(keys, type) and issubclass(keys, Section)
        for key in keys.declared()
    }
    # An optional section, such as a second population, may repeat the names of another.
    for name, keys in sections:
        if isinstance(keys, UnionType) and (section := section_in(keys)):
            for key in section.declared():
                homes.setdefault(key, f"{name}.{key}")
    return homes
