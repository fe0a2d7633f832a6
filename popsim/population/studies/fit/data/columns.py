"""The keys that name a table's columns, and the cells in a column."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError, suggest
from popsim.core.numbers import LARGEST
from popsim.files.sheets import NO_VALUE

Names = str | Sequence[str] | None

SHAPE = (
    "A fit needs a row for each series and time. If times or wells stand side by side, put them "
    "below each other:\n  well,day,A,B\n  1,0,54,69\n  1,1,73,41\n  2,0,61,97\n  2,1,44,34"
)
_UNIT = re.compile(r"\s*[(\[].*")


@dataclass(frozen=True)
class ColumnKeys:
    """What the user said of the table. `popsim.fit` describes each key."""

    time: str | None = None
    series: Names = None
    strategies: Names = None
    values: str | None = None
    total: str | float | None = None
    where: Mapping[str, object] = field(default_factory=dict)


def listed(names: object) -> list[str]:
    if names is None:
        return []
    if isinstance(names, Iterable) and not isinstance(names, str):
        return [str(name) for name in names]
    return [str(names)]


def ask(key: str, meaning: str, columns: Iterable[str]) -> str:
    return f"Set {key} (--{key}) to {meaning}. The columns are: {', '.join(columns)}."


def existing(names: list[str], choices: Collection[str], key: str) -> list[str]:
    for name in names:
        if name not in choices:
            raise ScenarioError(f"{key}: there is no {name!r}. {suggest(name, list(choices))}")
        if names.count(name) > 1:
            raise ScenarioError(f"{key} names {name!r} twice. Remove one.")
    return names


def headed(columns: Iterable[str], words: Sequence[str]) -> list[str]:
    """The columns with one of these headings, in the words' order. A plural or a unit is fine."""
    plain = {name: _UNIT.sub("", name).strip().lower() for name in columns}
    return [name for word in words for name in plain if plain[name] in (word, f"{word}s")]


def gaps(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column.isna()
    return column.isna() | column.astype(str).str.strip().str.lower().isin(NO_VALUE)


def holds_numbers(column: pd.Series) -> bool:
    """Mostly, so that a slip in one cell is refused and does not hide the column."""
    if column.dtype.kind in "bmM":
        return False
    found = pd.to_numeric(column.astype(object), errors="coerce").count()
    return bool(2 * found > (~gaps(column)).sum())


def numbers(column: pd.Series, *, signed: bool = False) -> Floats:
    """With NaN for a gap."""
    if column.dtype.kind in "mM":
        raise ScenarioError(f"{column.name} holds dates or durations. Name a column of numbers.")
    found = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    valid = (np.abs(found) <= LARGEST) & ((found >= 0) | signed)
    if len(wrong := column[~valid & ~gaps(column)]):
        wanted = "a finite number" if signed else "a finite number, 0 or more"
        raise ScenarioError(
            f"row {wrong.index[0]} has '{wrong.iloc[0]}' for {column.name}. Write {wanted}."
        )
    return found


def are_whole(values: Floats | pd.Series | pd.DataFrame) -> bool:
    return not (np.asarray(values, float) % 1 > 0).any()


def labels(column: pd.Series) -> pd.Series:
    """Its cells as names, of which none may be missing. The number 1.0 is the name 1."""
    if len(blank := column[column.isna() | column.eq("")]):
        raise ScenarioError(f"row {blank.index[0]} has no {column.name}. Fill it in.")
    return column.convert_dtypes()


def is_fixed_by(column: pd.Series, keys: list[pd.Series]) -> bool:
    """Whether rows that agree in the keys agree in this column too. A gap agrees with anything."""
    return bool(column.groupby(keys, observed=True).nunique().max() <= 1)
