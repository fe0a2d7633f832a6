"""Places in a scenario's data. As typed, any part of it may be missing or of the wrong kind."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeGuard

Data = dict[str, Any]
KeyPath = tuple[str | int, ...]


def key_of(path: KeyPath) -> str:
    """As messages name it, such as `events[1].time`."""
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path)[1:]


def enclosing_keys(key: str) -> list[str]:
    """The key, and then those that hold it: `events[1].time`, `events[1]` and `events`."""
    return [key, *(key[:end] for end in range(len(key) - 1, 0, -1) if key[end] in ".[")]


def at(data: Any, path: KeyPath) -> Any:
    for part in path:
        if isinstance(data, list) and isinstance(part, int) and part < len(data):
            data = data[part]
        else:
            data = data.get(part) if isinstance(data, dict) else None
    return data


def table_at(data: object, path: KeyPath) -> Data:
    return found if isinstance(found := at(data, path), dict) else {}


def list_at(data: Any, path: KeyPath) -> list[Any]:
    return found if isinstance(found := at(data, path), list) else []


def put(data: Data, path: KeyPath, value: object) -> None:
    """None removes the key, which restores its default."""
    parent = at(data, path[:-1])
    if value is None and at(data, path) is None:
        return
    if not isinstance(parent, list if isinstance(path[-1], int) else dict):
        parent = {}
        put(data, path[:-1], parent)
    if value is None:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value


def rename_key(table: Data, old: str, new: str) -> None:
    """In place, and in the same order."""
    renamed = {new if name == old else name: value for name, value in table.items()}
    table.clear()
    table.update(renamed)


def walk(data: object, path: KeyPath = ()) -> Iterator[tuple[KeyPath, object]]:
    """Every value, after those inside it. The links of a network count as one."""
    if isinstance(data, dict | list) and path[-1:] not in (("edges",), ("nodes",)):
        for part, value in list(data.items() if isinstance(data, dict) else enumerate(data)):
            yield from walk(value, (*path, part))
    yield path, data


def copied(data: Any) -> Any:
    """Tables and lists are copied. Python's objects, such as a network, are shared."""
    if isinstance(data, dict):
        return {key: copied(value) for key, value in data.items()}
    return list(map(copied, data)) if isinstance(data, list) else data


def is_matrix(value: Any) -> TypeGuard[list[list[Any]]]:
    rows = value if isinstance(value, list) else []
    return bool(rows) and all(
        isinstance(row, list) and len(row) == len(rows[0]) > 0 for row in rows
    )


def words_in(data: Mapping[str, object]) -> set[str]:
    """Those in its values. Every name that any of its formulas reads is among them."""
    texts = (str(value) for _, value in walk(data) if not isinstance(value, dict | list))
    return {word for text in texts for word in re.findall(r"\w+", text)}
