"""The column of times: numbers, or dates that become days since the first."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.population.studies.fit.data.columns import (
    SHAPE,
    are_whole,
    ask,
    existing,
    gaps,
    headed,
    holds_numbers,
    numbers,
)

TIME_HEADINGS = (
    *("time", "t", "timepoint", "second", "minute", "hour", "day", "week", "month", "year"),
    *("generation", "period", "round", "step", "transfer", "passage"),
)
# With "-" for any separator. Dates are read only if all the formats that fit them agree.
_DATE_FORMATS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%b-%d-%Y", "%d-%B-%Y", "%B-%d-%Y")
_SHORT_DATE_FORMATS = ("%y-%m-%d", "%d-%m-%y", "%m-%d-%y", "%d-%b-%y")
# By their digits: numbers that may be dates, weeks or months, though it is unclear which.
_UNCLEAR_FORMATS = {6: ("%y%m%d", "%d%m%y", "%m%d%y", "%Y%W"), 8: ("%d%m%Y", "%m%d%Y")}
_YEARS = 1900, 2100  # outside them, digits are no date
_DAY = pd.Timedelta(days=1)


class Times(NamedTuple):
    values: pd.Series
    unit: str
    source: str  # for the account of what was read


def time_column(frame: pd.DataFrame, typed: str | None) -> str:
    if typed is not None:
        return existing([str(typed)], frame.columns, "time")[0]
    found = headed(frame, ["time"]) or headed(frame, TIME_HEADINGS) or headed(frame, ["date"])
    if len(found) != 1:
        raise ScenarioError(f"the time is unclear. {ask('time', 'its column', frame)} {SHAPE}")
    return found[0]


def read_times(column: pd.Series) -> Times:
    name = str(column.name)
    if len(blank := column[gaps(column)]):
        raise ScenarioError(f"row {blank.index[0]} has no {name}. Fill it in.")
    if column.dtype.kind == "m":
        return Times(column / _DAY, "day", f"{name}, in days")
    if holds_numbers(column):
        values = pd.Series(numbers(column, signed=True), column.index, name=name)
        dates = _compact_dates(values)
        if dates is None:
            return Times(values, name, name)
    else:
        dates = _written_dates(column.astype(str).str.strip())
    first = dates.min()
    return Times((dates - first) / _DAY, "day", f"{name}, as days since {first:%Y-%m-%d}")


def _compact_dates(values: pd.Series) -> pd.Series | None:
    """Such as 20240126. None if they are plain numbers."""
    if not (are_whole(values) and values.between(10**4, 10**8).all()):
        return None
    width = 6 if values.max() < 10**6 else 8
    digits = values.astype(np.int64).astype(str).str.zfill(width)  # a number drops its leading 0

    def are_dates(form: str) -> bool:
        text, form = (digits + "1", form + "%w") if "%W" in form else (digits, form)
        return bool(_dates(text, form).dt.year.between(*_YEARS).all())

    if width == 8 and are_dates("%Y%m%d"):
        return _dates(digits, "%Y%m%d")
    if any(map(are_dates, _UNCLEAR_FORMATS[width])):
        raise ScenarioError(
            f"{values.name} may hold dates, such as {digits.iloc[0]}. If so, write them like "
            "2024-01-26. If they are plain numbers, subtract the first from them all."
        )
    return None


def _written_dates(text: pd.Series) -> pd.Series:
    iso = _dates(text, "ISO8601")
    readings = [iso]
    if iso.isna().any():
        readings.append(_dates(text + "-1", "%G-W%V-%u"))  # a week, by its Monday
        dashed = text.str.replace(r"[-/., ]+", "-", regex=True)
        readings += [_dates(dashed, form) for form in (*_DATE_FORMATS, *_SHORT_DATE_FORMATS)]
    complete = [dates for dates in readings if dates.notna().all()]
    if not complete:
        row = min(readings, key=lambda dates: dates.isna().sum()).isna().idxmax()
        raise ScenarioError(
            f"row {row} has '{text[row]}' for {text.name}. "
            "Write a number, or a date like 2024-01-26."
        )
    for other in complete[1:]:
        if (differs := other != complete[0]).any():
            row = differs.idxmax()
            raise ScenarioError(
                f"'{text[row]}' in row {row} may be {complete[0][row]:%Y-%m-%d} or "
                f"{other[row]:%Y-%m-%d}. Write {text.name} in that form: year, month, day."
            )
    return complete[0]


def _dates(text: pd.Series, form: str) -> pd.Series:
    """With a gap for each cell that has another form."""
    return pd.to_datetime(text, format=form, errors="coerce", utc=True)
