"""A scenario as it was typed: the one source of the panel, the text, undo, reloads and links."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from popsim.core.errors import ScenarioError
from popsim.files.graphs import GivenGraph
from popsim.population.structures.own import OwnNetwork
from popsim.scenario.document import Document, read_document
from popsim.scenario.paths import Data, KeyPath, at, copied, put, table_at, walk
from popsim.scenario.text import parse_toml, plain, toml_text

LONGEST_TEXT = 10_000_000  # holds the largest network that is written out
_LARGEST_WRITTEN_NETWORK = 300_000  # nodes and links; more than fit in an upload
_LONGEST_NAME = 200  # it becomes that of a downloaded file
_ATTACHED = "attached: "
NETWORKS: tuple[KeyPath, ...] = (("population",), ("population", "imitation"))


@dataclass
class Draft:
    """It need not be valid. Only a fresh `copy` may be changed."""

    name: str
    data: Data
    written: str | None = None  # the text, if that is how it was last edited
    # Keys that an edit elsewhere made invalid. They return once they fit again.
    aside: dict[KeyPath, object] = field(default_factory=dict)
    shelf: Data = field(default_factory=dict)  # what was typed for options that are not chosen now
    typed: tuple[KeyPath, ...] = ()  # the starting shares that were typed, the latest last

    @classmethod
    def of_text(cls, name: str, text: str, attached: Mapping[str, object]) -> "Draft":
        """`attached` has the objects that the text may stand for."""
        if len(text) > LONGEST_TEXT:
            raise ScenarioError("This text is too long. Open it with 'popsim app FILE'.")
        data = parse_toml(text, name)
        for path, value in walk(data):
            if isinstance(value, str) and value.startswith(_ATTACHED) and len(path) > 1:
                if value not in attached:
                    raise ScenarioError(
                        f"This scenario needs {value.removeprefix(_ATTACHED)}, which a text or a "
                        "link cannot carry. Start the app with the scenario's own file."
                    )
                put(data, path, attached[value])
        return cls(name, read_document(Document(name, data, folder=None)).data, text)

    @classmethod
    def of_link(cls, link: str, attached: Mapping[str, object]) -> "Draft":
        try:
            unpacker = zlib.decompressobj()
            content = unpacker.decompress(base64.urlsafe_b64decode(link + "=="), LONGEST_TEXT)
            name, text = content.decode().split("\n", 1)
            if unpacker.eof:
                return cls.of_text(name[:_LONGEST_NAME], text, attached)
        except ScenarioError:
            raise
        except (ValueError, zlib.error):
            pass
        raise ScenarioError("This link is cut off, or too large. Ask for the scenario's file.")

    @property
    def document(self) -> Document:
        """It has no folder, which bars it from the server's files."""
        return Document(self.name, self.data, folder=None)

    def copy(self) -> "Draft":
        data, aside, shelf = copied(self.data), dict(self.aside), dict(self.shelf)
        return replace(self, data=data, written=None, aside=aside, shelf=shelf)

    def set(self, path: KeyPath, value: object) -> None:
        self.aside.pop(path, None)
        put(self.data, path, value)

    @property
    def attached(self) -> dict[str, object]:
        """Python's objects in it, by the words that stand for them in its text."""
        return {_stand_in(value): value for _, value in walk(self.data) if _is_object(value)}

    @cached_property
    def text(self) -> str:
        if self.written is not None:
            return self.written
        data = copied(self.data)
        for path in NETWORKS:
            _write_out_network(data, path)
        for path, value in walk(data):
            if _is_object(value):
                put(data, path, _stand_in(value))
        return toml_text(data)

    @cached_property
    def link(self) -> str:
        packed = zlib.compress(f"{' '.join(self.name.split())}\n{self.text}".encode())
        return base64.urlsafe_b64encode(packed).decode().rstrip("=")


def as_typed(value: Any) -> Any:
    """With lists and text in place of Python's arrays and fractions."""
    if isinstance(value, Mapping):
        return {key: as_typed(each) for key, each in value.items() if each is not None}
    if type(value) in (list, tuple) or isinstance(value, np.ndarray):
        return list(map(as_typed, value))
    if isinstance(value, np.str_ | np.bool_):
        return value.item()
    return plain(value) if isinstance(value, Fraction | np.number) else value


def _is_object(value: object) -> bool:
    finite = isinstance(value, float) and np.isfinite(value)
    return not (finite or isinstance(value, str | int | list | dict))


def _stand_in(value: object) -> str:
    if isinstance(value, GivenGraph):
        mark = zlib.crc32(value.edges.tobytes())
        return f"{_ATTACHED}a network of {len(value.nodes):,} nodes ({mark:x})"
    if isinstance(value, float):
        return str(value)
    name = getattr(value, "__name__", None) or getattr(value, "name", None)
    return f"{_ATTACHED}Python's {name if isinstance(name, str) else type(value).__name__}"


def _write_out_network(data: Data, path: KeyPath) -> None:
    graph = at(data, (*path, "graph"))
    if not isinstance(graph, GivenGraph):
        return
    if len(graph.nodes) + len(graph.edges) > _LARGEST_WRITTEN_NETWORK:
        return
    table = table_at(data, path)
    del table["graph"]
    table |= OwnNetwork.model_validate({"graph": graph}).fit(None, "population").settings() | table
    table |= {"directed": table["directed"] or False}
    if path != NETWORKS[0]:
        return
    for name in table_at(data, ("agents",)):
        start = str(at(data, ("agents", name, "start"))).strip()
        for column, values in graph.data.items():
            named = start in (f"node.{column}", f"node['{column}']", f'node["{column}"]')
            if named and None not in values:
                put(data, ("agents", name, "start"), as_typed(values))
