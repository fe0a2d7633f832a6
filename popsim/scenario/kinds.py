"""Telling a scenario of learners from one of a population, before either is checked."""

from popsim.scenario.document import Checked, Document, Overrides, Source, read_document
from popsim.scenario.names import PLAYER
from popsim.scenario.paths import table_at


def player_sections(document: Document) -> list[str]:
    return [name for name in document.data if PLAYER.fullmatch(name)]


def game_kind(document: Document) -> str:
    return str(table_at(document.data, ("game",)).get("kind", "")).strip().lower()


def has_states(document: Document) -> bool:
    listed = table_at(document.data, ("game",)).keys() & {"states", "arrays"}
    return bool(listed) or game_kind(document) in ("soccer", "grid")


def has_learners(document: Document) -> bool:
    data = document.data
    if "tournament" in data:
        return True
    if player_sections(document) or has_states(document) or game_kind(document) == "cournot":
        return True
    if data.keys() & {"population", "revision", "rates"}:
        return False
    return "discount" in table_at(data, ("game",)) or "rounds" in table_at(data, ("run",))


def route(
    source: Source, overrides: Overrides | None, *, subclass_needed: bool = True
) -> tuple[Document | Checked, bool]:
    """A source that needs no overrides and no second reading, and whether it has learners."""
    if not overrides and isinstance(source, Checked) and "subclass" not in source.document.data:
        return source, has_learners(source.document)
    document = read_document(source, overrides, subclass_needed=subclass_needed)
    return document, has_learners(document)
