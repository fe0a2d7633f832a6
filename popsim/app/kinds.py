"""What the app can open: the kinds of scenario, and the files that a visitor may upload."""

from pathlib import PurePath

from popsim.app.population.session import PopulationSession
from popsim.app.session import Session
from popsim.errors import ScenarioError
from popsim.scenario.document import Document, parse_toml, read_document

UPLOAD_SUFFIXES = (".toml",)
LARGEST_UPLOAD = 2_000_000


def open_session(document: Document) -> Session:
    """Another kind of scenario gets its own `Session`, chosen here."""
    return PopulationSession(document)


def read_upload(name: str, content: bytes) -> Document:
    """The document has no folder, which bars it from the server's files."""
    if len(content) > LARGEST_UPLOAD:
        raise ScenarioError(
            f"{name} is over {LARGEST_UPLOAD // 10**6} MB. Open it with 'popsim app FILE'."
        )
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ScenarioError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    return read_document(Document(PurePath(name).stem, parse_toml(text, name), folder=None))
