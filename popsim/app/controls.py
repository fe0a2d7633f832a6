"""Controls as plain data, which web/form.vue draws. An entry comes back as its key and text."""

from collections.abc import Iterable, Sequence
from typing import Any

Control = dict[str, Any]
Section = dict[str, Any]


def section(title: str, controls: Iterable[Control]) -> Section:
    return {"title": title, "controls": list(controls)}


def entry(
    key: str, label: str, value: Any, hint: str = "", default: Any = None, color: str = ""
) -> Control:
    """A field to type in. While it is empty it shows the `default`."""
    shown = {"value": as_typed(value), "default": as_typed(default), "color": color}
    return {"kind": "entry", "key": key, "label": label, "hint": hint, **shown}


def choice(key: str, label: str, value: Any, options: Iterable[Any], hint: str = "") -> Control:
    shown = {"value": as_typed(value), "options": list(map(as_typed, options))}
    return {"kind": "choice", "key": key, "label": label, "hint": hint, **shown}


def grid(
    key: str,
    label: str,
    cells: Sequence[Sequence[Any]],
    rows: Sequence[tuple[str, str]],
    columns: Sequence[tuple[str, str]],
) -> Control:
    """`rows` and `columns` hold names and colors. A cell's key is KEY:ROW:COLUMN."""
    values = [list(map(as_typed, row)) for row in cells]
    shown = {"cells": values, "rows": list(rows), "columns": list(columns)}
    return {"kind": "grid", "key": key, "label": label, **shown}


def as_typed(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.12g}"
    return "" if value is None else str(value)


def from_typed(typed: str) -> Any:
    """A number if it is one. Other text is left for the scenario to read, and nothing is None."""
    for read in (int, float):
        try:
            return read(typed)
        except ValueError:
            continue
    return typed.strip() or None
