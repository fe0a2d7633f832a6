"""Tables with a name above each column, and a record in each row."""

import math
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.files.cells import Row, inside, label
from popsim.files.heading import find_table, is_gap
from popsim.files.sheets import DATE, NO_VALUE, Sheet, TableKeys, read_sheet

_ADD_HEADING = "Add one above it, or put numbers with a decimal comma in double quotes."


class Columns(NamedTuple):
    positions: dict[str, int]  # by name
    rows: list[Row]
    source: str  # what was read, and what was passed over


class Records(NamedTuple):
    frame: pd.DataFrame  # indexed by the rows' numbers in the file
    source: str


def read_records(path: Path, keys: TableKeys | None = None) -> Records:
    """A column that is mostly numbers becomes floats, with NaN for "" and "NA".

    Others stay text, as dates do.
    """
    sheet = read_sheet(path, keys or TableKeys())
    with inside(path.name):
        positions, rows, source = find_columns(sheet, words_end_it=True)
        columns = {name: _column(sheet, rows, k) for name, k in positions.items()}
    return Records(pd.DataFrame(columns, [row.number for row in rows]), source)


def find_columns(sheet: Sheet, *, words_end_it: bool = False) -> Columns:
    """With `words_end_it`, the rows below the last value are notes."""

    def is_value(cell: str) -> bool:
        return sheet.reader.is_value(cell) or bool(DATE.fullmatch(cell))

    heading, body = find_table(sheet, is_value)
    if not (heading or body):
        raise ScenarioError("it is empty. Write the columns' names, above their values.")
    if heading is None:
        heading, *body = body
        if any(map(is_value, heading.cells)):
            raise ScenarioError(_lacks_heading(sheet, heading))
    body = [row for row in body if row.cells != heading.cells]  # joined files repeat it
    if words_end_it:
        with_values = [row for row in body if any(is_value(c) or is_gap(c) for c in row.cells)]
        body = body[: body.index(with_values[-1]) + 1] if with_values else body
    if not body:
        raise ScenarioError(f"row {heading.number} should name the columns, above their values.")
    positions: dict[str, int] = {}
    for k in heading.filled:
        if positions.setdefault(label(heading.cells[k]), k) != k:
            raise ScenarioError(f"two columns are headed {heading.cells[k]!r}. Rename one.")
    # pandas and R number the rows in a column without a name, on the left.
    unnamed = {k: row for row in reversed(body) for k in row.filled if not heading.at(k)}
    for k, row in unnamed.items():
        if k > heading.filled[0]:
            raise ScenarioError(f"{row.place(k)} has no heading. {_ADD_HEADING}")
    read = f"rows {body[0].number} to {body[-1].number}, headed by row {heading.number}"
    return Columns(positions, body, sheet.account(read, [heading, *body], unnamed))


def _lacks_heading(sheet: Sheet, first: Row) -> str:
    above = [row for row in sheet.rows if row.number < first.number]
    for k in first.filled:
        if above and not above[-1].at(k):
            return f"{first.place(k)} has no heading. {_ADD_HEADING}"
    return f"row {first.number} should name the columns, above their values."


def _column(sheet: Sheet, rows: list[Row], column: int) -> list[float] | list[str]:
    given = {row.number for row in rows if row.at(column).lower() not in NO_VALUE}
    if 2 * sum(sheet.reader.is_value(row.at(column)) for row in rows) <= len(given):
        return [label(row.at(column)) for row in rows]
    numbers = []
    for row in rows:
        first, *rest = sheet.value(row, column, "value") if row.number in given else (math.nan,)
        if rest or (isinstance(first, int) and first.bit_length() > 1_000):  # beyond a float
            raise ScenarioError(f"{row.place(column)} is no value. Write one finite number.")
        numbers.append(float(first))
    return numbers
