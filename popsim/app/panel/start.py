"""The size of a population and its starting shares, which give way to each other."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

from popsim.app.draft import Draft
from popsim.core.errors import ScenarioError
from popsim.core.numbers import read_number
from popsim.scenario.paths import KeyPath, at, put, table_at

_DIGITS = 9  # of a share that gives way: enough for one agent among the most


def number_in(draft: Draft, typed: object) -> float | None:
    """None leaves a bad entry for the scenario to refuse."""
    with suppress(ScenarioError):
        return float(read_number(typed, "", draft.document.parameters))
    return None


def start_key(draft: Draft, section: KeyPath) -> str:
    return "counts" if table_at(draft.data, (*section, "counts")) else "shares"


def set_start(
    draft: Draft, section: KeyPath, name: str, typed: object, now: Mapping[str, float], whole: float
) -> None:
    """Strategies that were not typed give way, in proportion; then those typed longest ago."""
    path = *section, start_key(draft, section)
    draft.aside.pop(path, None)
    put(draft.data, (*path, name), typed)
    draft.typed = (*(each for each in draft.typed if each != (*path, name)), (*path, name))
    given = table_at(draft.data, path)
    amounts = dict(now) | {each: number_in(draft, value) for each, value in given.items()}
    known = {each: amount for each, amount in amounts.items() if amount is not None}
    if typed is None or known.keys() != now.keys() or not 0 <= known[name] <= whole:
        return
    kept = [str(each[-1]) for each in draft.typed if each[:-1] == path and each[-1] in now]
    while len(kept) > 1 and not _leaves_room(kept, known, whole):
        del kept[0]
    others = {each: known[each] for each in now if each not in kept}
    rest = max(whole - sum(known[each] for each in kept), 0)
    given |= _divided(rest, others, counted=path[-1] == "counts")


def _leaves_room(kept: Sequence[str], amounts: Mapping[str, float], whole: float) -> bool:
    rest = round(whole - sum(amounts[name] for name in kept), _DIGITS)
    return rest == 0 or (rest > 0 and len(kept) < len(amounts))


def _divided(whole: float, weights: Mapping[str, float], *, counted: bool) -> dict[str, float]:
    """A strategy that had agents keeps at least one."""
    if not any(weights.values()):
        weights = dict.fromkeys(weights, 1)
    total = sum(weights.values())
    parts = {name: whole * weight / total for name, weight in weights.items()}
    parts = {
        name: max(round(part), 1 if part > 0 else 0) if counted else round(part, _DIGITS)
        for name, part in parts.items()
    }
    if parts:
        largest = max(parts, key=lambda name: parts[name])
        rest = parts[largest] + whole - sum(parts.values())
        parts[largest] = round(rest) if counted else round(rest, _DIGITS + 3)
    return parts


def resize(draft: Draft, section: KeyPath, size: int, *, undoable: bool = False) -> None:
    """Counts keep their proportions. If `undoable`, the former size returns once it fits."""
    counts = table_at(draft.data, (*section, "counts"))
    amounts = {name: number_in(draft, count) or 0 for name, count in counts.items()}
    stated = number_in(draft, at(draft.data, (*section, "size"))) or 0
    left_out = max(stated - sum(amounts.values()), 0)
    changes: dict[str, object] = {"size": size}
    if sum(amounts.values()) and sum(amounts.values()) + left_out != size:
        parts = _divided(size, amounts | {"": left_out}, counted=True)
        changes["counts"] = {name: parts[name] for name in counts}
    for key, value in changes.items():
        former = draft.aside.get((*section, key), at(draft.data, (*section, key)))
        draft.set((*section, key), value)
        if undoable and former not in (None, value):
            draft.aside[*section, key] = former


def fit_square(draft: Draft, size: float, *, undoable: bool = False) -> str:
    side = max(round(math.sqrt(size)), 3)  # the least that wraps around
    resize(draft, ("population",), side**2, undoable=undoable)
    return f"Rounded to {side} × {side}." if side**2 != size else ""


def add_to_start(draft: Draft, section: KeyPath, name: str) -> None:
    """A new strategy gets an average part, and the others give way in proportion."""
    key = start_key(draft, section)
    table = table_at(draft.data, (*section, key))
    amounts = {each: number_in(draft, amount) or 0 for each, amount in table.items()}
    if amounts:
        whole = sum(amounts.values())
        table |= _divided(whole, amounts | {name: whole / len(amounts)}, counted=key == "counts")


def remove_from_start(draft: Draft, section: KeyPath, name: str, others: Sequence[str]) -> None:
    """The `others` take its part, in proportion."""
    key = start_key(draft, section)
    table = table_at(draft.data, (*section, key))
    amounts = {each: number_in(draft, amount) or 0 for each, amount in table.items()}
    whole = sum(amounts.values())
    if name in table:
        del table[name]
        if not amounts.pop(name):
            return
    elif table.keys() >= set(others):  # it alone had what the table left over
        size = number_in(draft, at(draft.data, (*section, "size")))
        whole = (size or whole) if key == "counts" else 1
    else:
        return
    table |= _divided(whole, amounts, counted=key == "counts")
