"""Files and pasted tables from a visitor, and the keys that say how to read them."""

import gzip
import io
import zlib
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from pydantic.fields import FieldInfo

from popsim.app.draft import LONGEST_TEXT, NETWORKS, Draft, as_typed
from popsim.app.panel.roles import roles_in
from popsim.app.panel.start import resize
from popsim.core.errors import ScenarioError
from popsim.core.formulas.scope import ROW_AND_COLUMN
from popsim.core.numbers import names_in
from popsim.files.games import GAME_SUFFIXES, UNREAD_GAME_SUFFIXES, GameFileKeys
from popsim.files.text import read_text
from popsim.population.structures.own import OwnNetwork
from popsim.scenario.document import Document, read_document
from popsim.scenario.paths import Data, KeyPath, at, is_matrix, key_of, list_at, table_at
from popsim.scenario.roles import OF_ROLES
from popsim.scenario.schema import GameKeys, check_keys

LARGEST_UPLOAD = 2_000_000
_NETWORK_SUFFIXES = (".graphml", ".gml", ".gexf", ".net", ".mtx", ".edges", ".edgelist", ".gz")
UPLOAD_SUFFIXES = (".toml", *GAME_SUFFIXES, *_NETWORK_SUFFIXES)
_PARAMETERS = "game", "parameters"
_NETWORK_SOURCES = ("file", "graph", "edges", "nodes")
_PASTED_INTO: tuple[KeyPath, ...] = (
    ("game", "payoffs"),
    ("game", "column_payoffs"),
    ("game", "table"),
)
_TABLE_KEYS = (
    "strategies",
    "payoffs",
    "column_strategies",
    "column_payoffs",
    "zero_sum",
    "table",
    "roles",
)


@dataclass
class Upload:
    """It is kept, so that it can be read again with other `keys`."""

    name: str
    content: bytes
    target: KeyPath  # the network or matrix that it replaces; empty for the whole scenario
    keys: Data = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, content: bytes, target: str) -> "Upload":
        if len(content) > LARGEST_UPLOAD:
            raise ScenarioError(
                f"{name} is over {LARGEST_UPLOAD // 10**6} MB. Open it with 'popsim app FILE'."
            )
        path = {key_of(each): each for each in (*NETWORKS, *_PASTED_INTO)}.get(target, ())
        if not path and name.lower().endswith(_NETWORK_SUFFIXES):
            path = NETWORKS[0]
        if name.lower().endswith(".gz"):
            name, content = name[:-3], _unpacked(name, content)
        return cls(name, content, path)

    @property
    def place(self) -> KeyPath:
        """Where its `keys` would stand in a scenario's file."""
        return self.target if self.target in NETWORKS else ("game",)

    @property
    def declared(self) -> dict[str, FieldInfo]:
        if self.target in NETWORKS:
            return {k: v for k, v in OwnNetwork.declared().items() if k not in _NETWORK_SOURCES}
        if self._suffix not in GAME_SUFFIXES:
            return {}
        return GameFileKeys.model_fields | {"zero_sum": GameKeys.declared()["zero_sum"]}

    @property
    def _suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    def read(self, current: Draft) -> tuple[Draft, str]:
        """The scenario with this file in it, and an account of what was read."""
        is_game = self._suffix in (*GAME_SUFFIXES, *UNREAD_GAME_SUFFIXES)
        with TemporaryDirectory() as folder:
            path = Path(folder, f"upload{self._suffix}" if is_game else "upload")
            path.write_bytes(self.content)
            try:
                if self.target in NETWORKS:
                    return self._with_network(current.copy(), path)
                if not is_game:
                    return Draft.of_text(PurePath(self.name).stem, read_text(path), {}), ""
                draft, account = self._with_game(current.copy(), path)
                return draft, account.replace(path.name, self.name, 1)
            except ScenarioError as error:
                text = str(error).replace(str(path), self.name)
                text = text.replace(f"({path.name})", f"({self.name})")
                raise ScenarioError(text.replace(f"{path.name}:", f"{self.name}:")) from None

    def _with_network(self, draft: Draft, path: Path) -> tuple[Draft, str]:
        place = key_of(self.target)
        graph = check_keys(OwnNetwork, self.keys | {"file": path}, place).fit(None, place).own
        for key in OwnNetwork.declared():
            draft.set((*self.target, key), None)
        draft.set((*self.target, "structure"), OwnNetwork.structure)
        draft.set((*self.target, "graph"), graph)
        if self.target == NETWORKS[0]:
            resize(draft, NETWORKS[0], len(graph.nodes))
        links = "directed" if graph.directed else "undirected"
        if graph.weights is not None:
            links = f"weighted, {links}"
        account = f"{len(graph.nodes):,} nodes and {len(graph.edges):,} {links} links."
        return draft, " ".join([account, "; ".join(graph.notes)])

    def _with_game(self, draft: Draft, path: Path) -> tuple[Draft, str]:
        old = table_at(draft.data, ("game",)) if self.target else {}
        typed = {"table" if self.target == ("game", "table") else "file": path.name, **self.keys}
        typed |= {"parameters": old["parameters"]} if "parameters" in old else {}
        game = as_typed(read_document(Document("", {"game": typed}, path.parent)).data["game"])
        account = game.pop("source")
        if not self.target:
            draft = Draft(PurePath(self.name).stem, {"game": game})
            return draft, account + _ask_for_parameters(draft)
        before, after = at(draft.data, self.target), game.get("payoffs")
        fits = is_matrix(before) and after and len(before) == len(after)
        if fits and game.keys() <= {"payoffs", "parameters"}:  # bare numbers keep the names
            draft.set(self.target, after)
        else:
            draft.data["game"] = game | {k: v for k, v in old.items() if k not in _TABLE_KEYS}
        return draft, account + _set_aside_former_roles(draft) + _ask_for_parameters(draft)


def _ask_for_parameters(draft: Draft) -> str:
    """A paper's table has formulas, but no values. Each name that they need gets an empty field."""
    count = len(roles_in(draft.data))
    rows = list_at(draft.data, ("game", "table")) if count else []
    read = {name for row in rows for cell in row[count:] for name in names_in(cell)}
    known = {"time", "size"}.union(
        *(table_at(draft.data, path) for path in (_PARAMETERS, ("define",), ("environment",)))
    )
    missing = sorted(name for name in read - known if name.isidentifier())
    for name in missing:
        draft.set((*_PARAMETERS, name), "")
    return f". Give these parameters their values: {', '.join(missing)}." if missing else ""


def _set_aside_former_roles(draft: Draft) -> str:
    roles = roles_in(draft.data) or ROW_AND_COLUMN
    former = [role for role in table_at(draft.data, (OF_ROLES,)) if role not in roles]
    for role in former:
        draft.aside[OF_ROLES, role] = draft.data[OF_ROLES].pop(role)
    return f"; set aside the populations of {', '.join(former)}" if former else ""


def _unpacked(name: str, content: bytes) -> bytes:
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(LONGEST_TEXT + 1)
    except (OSError, EOFError, zlib.error):
        raise ScenarioError(f"{name} is no whole gzip file. Download it again.") from None
    if len(content) > LONGEST_TEXT:
        raise ScenarioError(
            f"{name} unpacks to over {LONGEST_TEXT // 10**6} MB. Open it with 'popsim app FILE'."
        )
    return content
