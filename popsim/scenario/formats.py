"""What a scenario that was saved in an earlier format needs, to mean what it meant."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from popsim.files.text import read_text
from popsim.scenario.paths import at, table_at

# Where a format kept the types' names in their true order: in the scenario, or its summary.
_ORDERS = (("population", "counts"), ("row", "frequencies"), ("strategies",))


def upgrade(data: dict[str, Any], folder: Path | None) -> None:
    """Format 1 moved the types that are lists or tables behind those that are names."""
    if data.get("format") != 1:
        return
    del data["format"]  # so that types which an override gives later keep their order
    if not (types := table_at(data, ("game", "types"))):
        return
    summary = _summary(folder)
    for order in (at(record, path) for record in (data, summary) for path in _ORDERS):
        if isinstance(order, dict | list) and sorted(order) == sorted(types):
            data["game"]["types"] = {name: types[name] for name in order}
            return


def add_subclass(data: dict[str, object], path: Path) -> None:
    """Version 0.2 named the class that ran a scenario only in the summary beside it."""
    if path.name == "scenario.toml" and "popsim" in data:
        name = at(_summary(path.parent), ("model",))
        if name not in (None, "PopulationModel"):
            data.setdefault("subclass", name)


def _summary(folder: Path | None) -> object:
    with suppress(OSError, ValueError):  # a scenario that was copied out of its folder has none
        return json.loads(read_text(folder / "summary.json")) if folder else {}
    return {}
