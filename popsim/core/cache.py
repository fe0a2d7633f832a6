"""Files of machine code, kept between processes for as long as their source is unchanged.

Each entry is one file, named after its key and put in place whole. There is no index, so processes
that fill the cache at the same time need no lock. A damaged entry counts as missing.
"""

import hashlib
import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

KEPT_DAYS = 30  # after an entry was last used
_NAME_LENGTH = 32  # tells keys apart, and keeps paths short for Windows
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"from (popsim[\w.]*) import (\([^)]*\)|.*)")


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:  # such as the broken link that an editor keeps beside an open file
        return None


def _module_at(path: Path) -> str:
    parts = path.relative_to(_PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


_PATHS = {_module_at(path): path for path in _PACKAGE.rglob("*.py")}
# Read before any kernel is defined, so that this is the source of the code in memory.
_SOURCES = {module: _read(path) or b"" for module, path in _PATHS.items()}


@cache
def _imported_by(module: str) -> list[str]:
    found = []
    for package, names in _IMPORT.findall(_SOURCES[module]):
        found.append(package.decode())
        found += [f"{package.decode()}.{name}" for name in re.findall(r"\w+", names.decode())]
    return [name for name in found if name in _SOURCES]


def source_digest(modules: Collection[str]) -> str | None:
    """Of these modules and all that they import, from which a kernel can take code.

    None if it would not vouch for that code: for a module that is not among popsim's source files,
    or one that was edited under this process, which may then hold either version.
    """
    if not all(module in _SOURCES for module in modules):
        return None
    reached, waiting = set(), list(modules)
    while waiting:
        module = waiting.pop()
        if module not in reached:
            reached.add(module)
            waiting += _imported_by(module)
    if any(_read(_PATHS[module]) != _SOURCES[module] for module in reached):
        return None
    return hashlib.sha256(b"".join(_SOURCES[module] for module in sorted(reached))).hexdigest()


def folder() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen) / "popsim" if chosen else user_cache_path("popsim")


def _path_of(key: str) -> Path:
    return folder() / hashlib.sha256(key.encode()).hexdigest()[:_NAME_LENGTH]


def read_entry(key: str) -> bytes | None:
    path = _path_of(key)
    if not (saved := _read(path)):
        return None
    with suppress(OSError):
        path.touch()  # marks it as in use
    checksum, content = saved[:_CHECKSUM_BYTES], saved[_CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == checksum else None


def write_entry(key: str, content: bytes) -> None:
    """Without a folder to write in, the next process compiles again."""
    draft = folder() / uuid4().hex
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(_path_of(key))
        finally:
            draft.unlink(missing_ok=True)
        _forget_unused_entries()


def _forget_unused_entries() -> None:
    for path in folder().glob("[0-9a-f]" * _NAME_LENGTH):
        if path.stat().st_mtime < time.time() - KEPT_DAYS * 24 * 3_600:
            path.unlink()
