"""Counts or shares over time, from a file or a DataFrame."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.core.paths import user_path
from popsim.files.cells import inside
from popsim.files.sheets import TableKeys
from popsim.files.tables import read_records
from popsim.population.studies.fit.data import treatments
from popsim.population.studies.fit.data.columns import (
    ColumnKeys,
    ask,
    existing,
    is_fixed_by,
    listed,
    numbers,
)
from popsim.population.studies.fit.data.tidy import naming_column, read_tidy
from popsim.population.studies.fit.data.times import read_times, time_column
from popsim.population.studies.fit.data.totals import as_shares, with_rest
from popsim.population.studies.fit.data.treatments import Places
from popsim.population.studies.fit.data.wide import strategy_columns


@dataclass(frozen=True)
class Observations:
    """Complete rows, sorted by series and time. Every series has at least two."""

    name: str
    strategies: tuple[str, ...]
    labels: list[Hashable]  # of the series
    series: Integers  # by row: a position in `labels`
    times: Floats
    values: Floats  # by row and strategy
    time_name: str
    notes: list[str]  # what was read, and what was left out

    @property
    def duration(self) -> float:
        """Of the longest series."""
        by_series = pd.Series(self.times).groupby(self.series)
        return float((by_series.max() - by_series.min()).max())

    @property
    def typical_total(self) -> float:
        totals = self.values.sum(axis=1)
        return float(np.median(totals[totals > 0]))


def read_observations(
    data: str | PathLike[str] | pd.DataFrame,
    keys: ColumnKeys,
    file_keys: TableKeys | None = None,
    expected: Sequence[str] = (),
    *,
    absolute: bool = False,
) -> Observations:
    """`expected` names strategies whose columns need no key.

    If the values are `absolute`, a lone column is no share, and a time without anyone is data.
    """
    if isinstance(data, pd.DataFrame):
        if file_keys and (given := file_keys.model_dump(exclude_none=True)):
            raise ScenarioError(f"Remove {' and '.join(given)}: a DataFrame is not a file to read.")
        frame = _with_plain_columns(data)
        name = place = "data"
        notes = []
    elif isinstance(data, str | PathLike):
        path = user_path(data)
        frame, source = read_records(path, file_keys)
        name, place = path.stem, path.name
        notes = [] if source.endswith("passed over nothing") else [f"{source}."]
    else:
        raise ScenarioError(f"data: give a file's path or a DataFrame, not {type(data).__name__}.")
    with inside(place):
        if frame.empty:
            raise ScenarioError("there are no rows. Check how they were selected.")
        table = _Table(treatments.chosen_rows(frame, keys.where), keys, expected, absolute)
        notes += table.notes
        values = _complete(table.values, notes, absolute)
    codes, labels = pd.factorize(values.index.get_level_values(0))
    times = values.index.get_level_values(1).to_numpy(float)
    order = np.lexsort((times, codes))
    return Observations(
        name=name,
        strategies=tuple(values.columns),
        labels=labels.tolist(),
        series=codes[order],
        times=times[order],
        values=values.to_numpy(float)[order],
        time_name=table.time_unit,
        notes=notes,
    )


class _Table:
    """Gives each column its role. `values` has a column for each strategy, by series and time."""

    def __init__(
        self, frame: pd.DataFrame, keys: ColumnKeys, expected: Sequence[str], absolute: bool
    ) -> None:
        self._frame, self._keys = frame, keys
        self._expected = expected
        self._roles: dict[str, str] = {}
        self.notes: list[str] = []
        total_column = self._total_column()
        time = time_column(self._unclaimed(), keys.time)
        times = read_times(frame[time])
        self._roles[time] = "the time"
        self.time_unit = times.unit
        series = self._series_columns()
        self._roles |= dict.fromkeys(series, "series")
        self._places = Places(treatments.series_labels(frame, series), times.values)

        self.values = self._by_strategy()
        if keys.total is not None:
            self.values = with_rest(self.values, self._totals(total_column), expected)
        elif self.values.shape[1] == 1 and not absolute:
            self.values = with_rest(self.values, as_shares(self.values), expected)
        unused = self._unused().drop(columns=listed(keys.where), errors="ignore")
        treatments.refuse_treatments(unused, self._places)
        self.notes.insert(0, self._account(time, times.source))
        if len(unused.columns):
            self.notes.append(f"Columns not used: {', '.join(unused)}.")

    def _unused(self) -> pd.DataFrame:
        return self._frame.drop(columns=[*self._roles])

    def _unclaimed(self) -> pd.DataFrame:
        """The unused columns that are not named as strategies or their values."""
        claimed = [*(listed(self._keys.strategies) or self._expected), *listed(self._keys.values)]
        return self._unused().drop(columns=claimed, errors="ignore")

    def _total_column(self) -> str | None:
        """None if the total is one number, or is not given."""
        total = self._keys.total
        if total is None:
            return None
        if str(total) not in self._frame and 0 < pd.to_numeric(total, errors="coerce") < np.inf:
            return None
        (name,) = existing([str(total)], self._frame.columns, "total")
        if name in listed(self._keys.strategies):
            raise ScenarioError(f"total and strategies both name {name}. Remove it from one.")
        self._roles[name] = "the total"
        return name

    def _totals(self, column: str | None) -> pd.Series:
        if column is None:
            return pd.Series(pd.to_numeric(self._keys.total), self.values.index, float)
        by_row = pd.Series(numbers(self._frame[column]), self._frame.index)
        if not is_fixed_by(by_row, [*self._places]):
            raise ScenarioError(f"{column} differs between rows of one time. Give them one total.")
        return by_row.groupby([*self._places], observed=True).first().reindex(self.values.index)

    def _series_columns(self) -> list[str]:
        free = self._unclaimed()
        if self._keys.series is not None:
            return existing(listed(self._keys.series), free.columns, "series")
        # Subjects may be put into new groups every period, so such groups are no series.
        names_subjects = len(listed(self._keys.strategies)) == 1 and self._keys.values is None
        groups = [] if names_subjects else treatments.numbered_groups(free)
        return treatments.replicate_columns(free) or groups

    def _by_strategy(self) -> pd.DataFrame:
        keys, places = self._keys, self._places
        unused = self._unused()
        named = listed(keys.strategies)
        naming = naming_column(unused, places, keys)
        if naming is None:
            return self._from_columns(named)
        # A column that `where` names has been decided on, unless it gives the strategies.
        chosen = [name for name in listed(keys.where) if name not in (naming, keys.values)]
        unused = unused.drop(columns=[n for n in chosen if n != "population"], errors="ignore")
        values, roles = read_tidy(unused, places, naming, keys.values, self._expected)
        self._roles |= roles
        if named and named != [naming]:
            return values[existing(named, values.columns, "strategies")]
        return values

    def _from_columns(self, named: list[str]) -> pd.DataFrame:
        keys, unused = self._keys, self._unused()
        if keys.values is not None:
            question = ask("strategies", "the column that names them", unused)
            raise ScenarioError(f"values is for rows that name their strategy. {question}")
        if not named and self._expected and {*self._expected} <= {*unused}:
            named = list(self._expected)
        existing(named, unused.columns, "strategies")
        others = unused.drop(columns=named)
        treatments.refuse_repeats(others, self._places)
        if not named:
            others = others.drop(columns=listed(keys.where), errors="ignore")
            named = strategy_columns(
                others, self._places.series, self.notes, has_total=keys.total is not None
            )
        self._roles |= dict.fromkeys(named, "strategies")
        index = pd.MultiIndex.from_arrays([*self._places])
        return pd.DataFrame({name: numbers(unused[name]) for name in named}, index)

    def _account(self, time: str, time_source: str) -> str:
        by_role: dict[str, list[str]] = {}
        for name, role in self._roles.items():
            by_role.setdefault(role, []).append(time_source if name == time else name)
        parts = [f"{role} from {', '.join(names)}" for role, names in by_role.items()]
        for name, wanted in self._keys.where.items():
            parts.append(f"only rows whose {name} is {' or '.join(listed(wanted))}")
        return f"Read: {'; '.join(parts)}."


def _with_plain_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index counts as columns, and rows are numbered from 1."""
    if frame.index.name is None and isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.rename_axis("date")
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = (frame.reset_index(named) if named else frame).rename(columns=str)
    if frame.columns.nlevels > 1 or frame.columns.has_duplicates:
        raise ScenarioError("data: give each column one heading of its own.")
    return frame.set_axis(range(1, len(frame) + 1)).infer_objects()


def _complete(values: pd.DataFrame, notes: list[str], absolute: bool) -> pd.DataFrame:
    """Without the rows that give no shares, and the series that show no change."""
    usable, why = values.notna().all(axis=1), "a value is missing"
    if not absolute:
        usable, why = usable & (values.sum(axis=1) > 0), f"{why} or all are 0"
    if gaps := int((~usable).sum()):
        notes.append(f"Times left out, as {why}: {gaps:,}.")
    values = values[usable]
    followed = values.index.get_level_values(0).duplicated(keep=False)
    if not followed.any():
        raise ScenarioError("no series has values at two times. Check time and series.")
    if alone := int((~followed).sum()):
        notes.append(f"Series left out, as they have only one time: {alone:,}.")
    if not values[followed].to_numpy().any():
        raise ScenarioError("all values are 0. Check strategies and values.")
    return values[followed]
