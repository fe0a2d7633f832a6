"""A sweep's hand-picked points, from the table that --rows names."""

import sys
from fractions import Fraction
from pathlib import Path

from popsim.cli.options import read_value
from popsim.core.errors import ScenarioError
from popsim.files.cells import Row, inside
from popsim.files.sheets import Sheet, TableKeys, read_sheet
from popsim.files.tables import find_columns

_SEPARATORS = "\t;,"  # a lone column of names or formulas may well have spaces and bars


class _RowsKeys(TableKeys):
    prefix = "--"


def read_rows(path: Path | None, **given: str | None) -> list[dict[str, object]] | None:
    """`given` are the options that say how to read the table."""
    keys = _RowsKeys.of(**given)
    if path is None:
        keys.refuse(*given, because="there is no --rows to read")
        return None
    with inside("--rows"):
        sheet = read_sheet(path, keys, separators=_SEPARATORS)
        with inside(path.name):
            positions, rows, source = find_columns(sheet)
            points = [{key: _value(sheet, row, k) for key, k in positions.items()} for row in rows]
    if not source.endswith("passed over nothing"):
        print(f"{source}.", file=sys.stderr)
    return points


def _value(sheet: Sheet, row: Row, column: int) -> object:
    """As --set reads it, except that a number may be written as in any table."""
    cell = row.at(column)
    typed = read_value(cell)
    if isinstance(typed, list) or "/" in cell or not sheet.reader.is_value(cell):
        return typed
    number, *rest = sheet.value(row, column, "value")
    if rest:
        raise ScenarioError(f"{row.place(column)} is a pair. Write a list as [1, 2].")
    if isinstance(number, Fraction):  # too many digits for a float
        number = float(number)
    return typed if typed == number else number
