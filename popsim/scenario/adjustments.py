"""How the rest of a population gives way when an override changes a part of it."""

from collections.abc import Collection, Mapping

from popsim.core.numbers import exact, read_number
from popsim.scenario.roles import ROLES

POPULATIONS = tuple(role.section for role in ROLES)

# Overriding a key on the left discards those on the right, which would contradict it.
_DISPLACES = {
    "shares": ("counts",),
    "counts": ("shares", "size"),
    "size": ("shape",),
    "shape": ("size",),
    "file": ("nodes", "edges", "size"),
    "graph": ("nodes", "edges", "file", "size"),
}


def make_room(table: dict[str, object], section: str, given: Mapping[str, object]) -> None:
    """Before these of a population's keys are overridden, remove what would contradict them."""
    if given.keys() & {"shares", "counts"}:
        table.pop("set_shares", None)
        table.pop("set_counts", None)
    replaced = {key for key, value in given.items() if value is not None}
    if replaced & {"size", "shares"} and "counts" not in given:
        _counts_to_shares(table, section)
    for key in replaced:
        for other in _DISPLACES.get(key, ()):
            table.pop(other, None)


def where_to_set(path: list[str], keys: Collection[str]) -> list[str]:
    """One strategy's share or count is kept apart, until the others are known and can give way.

    `keys` are those that its population has, or is about to be given.
    """
    counts_set_size = "counts" in keys and "size" not in keys and "shares" not in keys
    if len(path) == 3 and (path[1] == "shares" or (path[1] == "counts" and not counts_set_size)):
        return [path[0], f"set_{path[1]}", path[2]]
    return path


def _counts_to_shares(table: dict[str, object], section: str) -> None:
    """So that a new size keeps the proportions, and new shares keep the size."""
    if not isinstance(typed := table.get("counts"), dict):
        return
    del table["counts"]
    counts = {name: exact(read_number(count, f"{section}.counts")) for name, count in typed.items()}
    size = exact(read_number(table.get("size") or sum(counts.values()), f"{section}.size"))
    table.setdefault("size", size)
    table.setdefault("shares", {name: count / (size or 1) for name, count in counts.items()})
