"""The tables of rest points: by point of the sweep, and by branch."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np
import pandas as pd

from popsim.sweeps.bifurcations.kinds import NEAR
from popsim.sweeps.bifurcations.rests import Rests

COLUMNS = ("number", "branch", "kind", "growth", "complete")


def rest_points_table(found: Mapping[int, Rests], keys: pd.DataFrame) -> pd.DataFrame:
    """`keys` has the varied keys, and is indexed by the sweep's points, as `found` is."""
    rows = [
        {"point": point, "number": number} | row
        for point, rests in found.items()
        for number, row in _rows(rests)
    ]
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=["point", "number", "kind"])
    for place, key in enumerate(keys, 1):
        table.insert(place, str(key), keys[key].loc[table["point"]].to_numpy())
    return table


def branches_table(key: str, values: Sequence[object], found: Sequence[Rests]) -> pd.DataFrame:
    """A point continues the branch of one that is like it at the value before."""
    rows, fresh = [], count()
    branches: list[int] = []
    for place, (value, rests) in enumerate(zip(values, found, strict=True)):
        earlier = _predecessors(found[place - 1], rests) if place else {}
        branches = [
            branches[earlier[k]] if k in earlier else next(fresh)
            for k in range(len(rests.points) + len(rests.continua))
        ]
        rows += [{key: value, "branch": branches[number]} | row for number, row in _rows(rests)]
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=[key, "branch", "kind"])


def _rows(rests: Rests) -> Iterator[tuple[int, dict[str, object]]]:
    """Each with the number of its point or continuum. A continuum has a row for each state."""
    entries = [(p.kind, max(p.growths, default=np.nan), [p.state]) for p in rests.points]
    entries += [("continuum", np.nan, states) for states in rests.continua]
    for number, (kind, growth, states) in enumerate(entries):
        for state in states:
            entry = dict(zip(rests.names, state, strict=True))
            yield number, {"kind": kind, **entry, "growth": growth, "complete": rests.complete}


def _predecessors(before: Rests, now: Rests) -> dict[int, int]:
    """By point now, the one before that it continues."""
    if before.names != now.names:
        return {}
    same_pattern = before.pattern == now.pattern
    if same_pattern and len(set(now.signatures)) == len(now.points):
        return {k: before.signatures.index(each) for k, each in enumerate(now.signatures)}
    distances = now.distances(before)
    found: dict[int, int] = {}
    for flat in distances.argsort(axis=None).tolist():
        k, earlier = divmod(flat, len(before.points))
        if not same_pattern and distances[k, earlier] > NEAR:
            break
        free = k not in found and earlier not in found.values()
        if free and now.signatures[k] == before.signatures[earlier]:
            found[k] = earlier
    return found
