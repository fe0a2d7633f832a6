"""Letter case: it counts in users' own names, and not in popsim's keys."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from popsim.core.errors import ScenarioError

# Under these keys the keys are users' own names.
_USERS_NAMES = {
    *("payoffs", "choose", "committed", "roles", "define"),
    *("parameters", "types", "states", "start"),
    *("shares", "counts", "set_shares", "set_counts", "placement"),
    *("invaders", "column_invaders", "set"),
    *("birth", "death", "move", "rewire"),
    *("prior", "mix", "hypotheses", "policy"),
}


# Tables of popsim's keys, each under a user's name.
_DECLARATIONS = ("environment", "agents", "populations")


def holds_users_names(path: Sequence[str]) -> bool:
    """Whether the keys of the table at this path are the user's own."""
    if path and path[0] in _DECLARATIONS:
        return len(path) == 1 or not _USERS_NAMES.isdisjoint(path[2:])
    return not _USERS_NAMES.isdisjoint(path)


def copy_tables(tables: Mapping[Any, Any], path: Sequence[str] = ()) -> dict[str, Any]:
    """A copy that overrides may change, with popsim's own keys in lower case."""
    copy: dict[str, object] = {}
    users_names = holds_users_names(path)
    for typed, value in tables.items():
        key = str(typed) if users_names else str(typed).lower()
        if key in copy:
            raise ScenarioError(f"{typed} is given twice. Remove one.")
        if isinstance(value, pd.Series):
            value = value.to_dict()
        if isinstance(value, Mapping):
            value = copy_tables(value, (*path, key))
        elif key == "events" and isinstance(value, list):
            value = [copy_tables(item) if isinstance(item, Mapping) else item for item in value]
        copy[key] = value
    return copy
