"""A folder's contents.json: what was saved, and the checksums that show whether it still is."""

import json
from collections.abc import Iterable, Mapping
from functools import partial
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel, ValidationError

from popsim.core.errors import ScenarioError
from popsim.files.text import read_text
from popsim.scenario.text import FORMAT, parse_toml

CONTENTS = "contents.json"
STAGING = "incomplete"
_SCENARIO = "scenario.toml"
_TEXT = (".csv", ".json", ".toml")
_REMARKS = ("title", "description")  # no number depends on them, so they may be edited
_BYTES_PER_READ = 2**20  # a table can be larger than memory allows twice

Columns = dict[str, str] | None  # a CSV file's types by column


class Checksum(BaseModel, defer_build=True):
    sha256: str
    lines: int | None = None

    @classmethod
    def of(cls, path: Path) -> "Checksum":
        """Without carriage returns in text, which Git adds and removes on Windows."""
        digest, lines, is_text = sha256(), 0, path.suffix in _TEXT
        with path.open("rb") as file:
            for block in iter(partial(file.read, _BYTES_PER_READ), b""):
                digest.update(block.replace(b"\r", b"") if is_text else block)
                lines += block.count(b"\n")
        return cls(sha256=digest.hexdigest(), lines=lines if is_text else None)


class Contents(BaseModel, defer_build=True):
    format: int
    kind: str
    files: dict[str, Columns]  # the result's parts
    checksums: dict[str, Checksum] = {}  # by file; format 1 has none
    settings: dict[str, str] = {}  # by key of the scenario, to name those that were edited


def write_contents(
    folder: Path, kind: str, parts: dict[str, Columns], scenario_files: Iterable[str]
) -> None:
    """Figures are left out: they are drawn anew from the rest, and users may delete them."""
    contents = Contents(
        format=FORMAT,
        kind=kind,
        files=parts,
        checksums={name: Checksum.of(folder / name) for name in (*scenario_files, *parts)},
        settings=_checksums_by_key(folder / _SCENARIO),
    )
    (folder / CONTENTS).write_text(contents.model_dump_json(indent=2) + "\n", encoding="utf-8")


def read_contents(folder: Path) -> Contents:
    """Refuses a folder that is no longer what was saved."""
    path = folder / CONTENTS
    if not path.is_file() or (folder / STAGING).exists():
        raise ScenarioError(f"{folder} holds no complete popsim result. Check the path, or rerun.")
    record = read_json(path)
    if isinstance(saved := record.get("format"), int) and saved > FORMAT:
        raise ScenarioError(f"{folder} was saved by a newer popsim. Upgrade to read it.")
    try:
        contents = Contents.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
        raise damaged(path, f"{first['loc'][0]}: {first['msg'].lower()}") from None
    if "summary.json" not in contents.files:
        raise damaged(path, "it lists no summary.json")
    names = dict.fromkeys([_SCENARIO, *contents.files, *contents.checksums])
    paths = [folder / Path(name).name for name in names]
    if changes := [f"{path} {how}." for path in paths if (how := _change(path, contents))]:
        remedy = f"Restore what was saved, or compute it anew from {folder / _SCENARIO}."
        raise ScenarioError("\n".join([*changes, remedy]))
    return contents


def read_json(path: Path) -> dict[str, object]:
    try:
        record = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise damaged(path, error) from None
    if not isinstance(record, dict):
        raise damaged(path, "it holds no keys")
    return record


def damaged(path: Path, cause: object) -> ScenarioError:
    return ScenarioError(f"{path} is damaged: {cause}. Restore it, or run again.")


def _change(path: Path, contents: Contents) -> str | None:
    if not path.is_file():
        return "is missing"
    if not (saved := contents.checksums.get(path.name)):
        return "was cut short" if path.suffix == ".csv" and not _ends_a_line(path) else None
    if (now := Checksum.of(path)) == saved:
        return None
    if path.name == _SCENARIO:
        before, after = contents.settings, _checksums_by_key(path)
        edited = [key for key in before | after if before.get(key) != after.get(key)]
        return f"was edited after the run, in {', '.join(edited)}" if edited else None
    if now.lines != saved.lines:
        return f"has changed: it has {now.lines:,} lines, and was saved with {saved.lines:,}"
    return "has changed since it was saved"


def _ends_a_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 1, 0))
        return file.read() == b"\n"


def _checksums_by_key(scenario: Path) -> dict[str, str]:
    settings: dict[str, object] = {}
    for name, part in parse_toml(read_text(scenario), str(scenario)).items():
        if isinstance(part, Mapping):
            settings |= {f"{name}.{key}": value for key, value in part.items()}
        elif name not in _REMARKS:
            settings[name] = part
    # Eight bytes are plenty to tell an edit, and keep the file readable.
    return {key: sha256(repr(value).encode()).hexdigest()[:16] for key, value in settings.items()}
