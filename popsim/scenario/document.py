"""A scenario as the user wrote it: found, parsed and overridden, but not yet checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

from popsim.core.errors import ScenarioError, suggest
from popsim.core.numbers import Number
from popsim.core.paths import user_path
from popsim.files.games import GAME_SUFFIXES, UNREAD_GAME_SUFFIXES, read_game_file
from popsim.files.text import read_text
from popsim.games.matrix import Game
from popsim.games.stochastic import StochasticGame
from popsim.scenario.builtin import builtin_files
from popsim.scenario.formats import add_subclass, upgrade
from popsim.scenario.names import dotted_keys
from popsim.scenario.objects import Matrix, spell_out_objects
from popsim.scenario.overrides import apply_overrides, check_new_definitions, parameters_of
from popsim.scenario.paths import table_at
from popsim.scenario.spelling import copy_tables
from popsim.scenario.text import parse_toml


@dataclass
class Document:
    name: str
    data: dict[str, Any]
    folder: Path | None = Path()  # what its paths are relative to; None if it may read no file
    overridden: set[str] = field(default_factory=set)

    @property
    def parameters(self) -> dict[str, Number]:
        return parameters_of(self.data)

    def outdated(self, key: str, by: str) -> bool:
        """Whether `key` was written for a choice, such as the rule, that an override replaced."""
        return by in self.overridden and key not in self.overridden

    def path_of(self, key: str, typed: str | PathLike[str]) -> Path:
        """A path in a file is relative to that file; in an override, to the working folder.

        Every key that names a file goes through here, so that an upload can reach none.
        """
        if self.folder is None:
            raise ScenarioError(
                f"{key}: an uploaded scenario cannot read other files. Start the app with "
                "'popsim app FILE', or upload the scenario.toml that 'popsim run' saves."
            )
        return (Path() if key in self.overridden else self.folder) / user_path(typed)


@runtime_checkable
class Checked(Protocol):
    """A checked scenario, which keeps its document so that it can be overridden again."""

    @property
    def document(self) -> Document: ...


Source: TypeAlias = (
    str | PathLike[str] | Mapping[str, object] | Game | StochasticGame | Matrix | Document | Checked
)
Overrides = Mapping[str, object]


def read_document(
    source: Source, overrides: Overrides | None = None, *, subclass_needed: bool = True
) -> Document:
    """A document that the caller may change. One that was read before reads no file again.

    A scenario that a subclass ran is refused, unless the caller brings a class or runs nothing.
    """
    document = _as_written(source)
    upgrade(document.data, document.folder)
    spell_out_objects(document.data)
    if not isinstance(overrides, Mapping | None):
        raise ScenarioError("Give overrides as a dict, such as {'population.size': 500}.")
    defined = set(table_at(document.data, ("define",)))
    document.overridden |= apply_overrides(document.data, dotted_keys(document, overrides or {}))
    if (name := document.data.pop("subclass", None)) and subclass_needed:
        raise ScenarioError(
            f"subclass: this scenario was run by the class {name}, and holds none of its code. "
            f"In Python, pass model={name} to run, sweep or threshold. For the scenario's part "
            "alone, remove the key: --set subclass=, or the override {'subclass': None}."
        )
    _read_game_file(document)
    check_new_definitions(document.data, defined, document.overridden)
    return document


def _as_written(source: Source) -> Document:
    if isinstance(source, Mapping):
        return Document("scenario", copy_tables(source))
    if isinstance(source, Game | StochasticGame | Matrix):
        return Document("game", {"game": source})
    if isinstance(source, Checked):
        source = source.document
    if isinstance(source, Document):
        return Document(source.name, copy_tables(source.data), source.folder, {*source.overridden})
    if not isinstance(source, str | PathLike):
        raise ScenarioError(
            f"A scenario is a name, a path, a dict or a payoff matrix, not {type(source).__name__}."
        )
    path = _find_file(source)
    if path.suffix.lower() in (*GAME_SUFFIXES, *UNREAD_GAME_SUFFIXES):
        return Document(path.stem, {"game": {"file": path.name}}, path.parent)
    data = parse_toml(read_text(path), str(path))
    add_subclass(data, path)
    return Document(path.stem, data, path.parent)


def _find_file(source: str | PathLike[str]) -> Path:
    """A built-in name comes before a file of that name. A saved folder stands for its scenario."""
    builtins = builtin_files()
    if isinstance(source, str) and source.lower() in builtins:
        return builtins[source.lower()]
    path = user_path(source)
    if (path / "scenario.toml").is_file():
        return path / "scenario.toml"
    if not path.is_file():
        remedy = suggest(path.stem, builtins)
        raise ScenarioError(f"{source} is neither a file nor a built-in scenario. {remedy}")
    return path


def _read_game_file(document: Document) -> None:
    """Replace the name of a file by the game in it, so that the scenario stands on its own."""
    game = table_at(document.data, ("game",))
    key = "table" if isinstance(game.get("table"), str | PathLike) else "file"
    if (typed := game.pop(key, None)) is None:
        return
    if not isinstance(typed, str | PathLike):
        raise ScenarioError("game.file: write the file's path in quotes.")
    if f"game.{key}" in document.overridden:
        of_matrices = "strategies", "payoffs", "column_strategies", "column_payoffs"
        for other in (*of_matrices, "roles", "table"):
            if document.outdated(f"game.{other}", by=f"game.{key}"):
                game.pop(other, None)
    if "payoffs" in game:
        raise ScenarioError(f"game.{key} and game.payoffs both give the game. Remove one.")
    path = document.path_of(f"game.{key}", typed)
    defined = [*table_at(document.data, ("define",)), *table_at(document.data, ("environment",))]
    found = read_game_file(path, game, listed=key == "table", defined=defined)
    game |= {name: value for name, value in found.items() if value is not None}
