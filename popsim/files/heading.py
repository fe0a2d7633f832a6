"""Where a table stands in its sheet: its heading and its body, among titles and notes.

One typical record shows which columns hold values. Other rows are judged by how they compare.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from statistics import median_low
from typing import NamedTuple

from popsim.files.cells import Row
from popsim.files.sheets import NO_VALUE, Sheet

IsValue = Callable[[str], bool]

_UNIT = re.compile(r"[-%]?|\(\D*\)|\[\D*\]")


class Table(NamedTuple):
    heading: Row | None  # None if nothing tells the first row from the others
    body: list[Row]


def find_table(
    sheet: Sheet, is_value: IsValue, is_heading: Callable[[Row], bool] | None = None
) -> Table:
    """Without titles, units, sentences below it, and comments, which begin with "# ".

    A heading has a word above a value, or an empty corner, or names that `is_heading` knows.
    """
    rows = [row for row in sheet.rows if not re.match(r"#( |$)", row.cells[0])]
    if not rows:
        return Table(None, [])
    shape = _Shape(sheet, rows, is_value)
    while rows[-1] is not shape.record and shape.is_note(rows[-1]):
        rows.pop()
    known = next(filter(is_heading, rows), None) if is_heading else None
    start = rows.index(known) if known else shape.first_row(rows)
    top, *body = rows[start:]
    if body and all(_UNIT.fullmatch(cell) and not is_value(cell) for cell in body[0].cells):
        del body[0]
    if shape.lacks_corner(top, body):
        return Table(Row(top.number, ["", *top.cells]), body)
    if known or shape.is_headed_by(top):
        return Table(top, body)
    return Table(None, [top, *body])


def may_be_title(sheet: Sheet, row: Row) -> bool:
    """Whether it is a sentence, or stands further from the next rows than they from each other."""
    start = bisect_right(sheet.rows, row.number, key=lambda each: each.number)
    if not (below := sheet.rows[start : start + 2]):
        return False
    spacing = max(below[-1].number - below[0].number, 1)
    return below[0].number - row.number > spacing or _is_prose(sheet, row, below[-1])


class _Shape:
    def __init__(self, sheet: Sheet, rows: list[Row], is_value: IsValue) -> None:
        self.sheet, self.is_value = sheet, is_value
        self.record = self._typical_record(rows)
        self.value_columns = self._columns_with_values(self.record)

    def _typical_record(self, rows: list[Row]) -> Row:
        """The first of the rows that have values in the same columns, and most values in all."""
        width = median_low(len(row.filled) for row in rows)
        middle = rows[len(rows) // 2]
        wide = [row for row in rows if len(row.filled) >= width]
        wide = [row for row in wide if not _is_prose(self.sheet, row, middle)] or wide
        patterns = [self._columns_with_values(row) for row in wide]
        uses = Counter(patterns)
        typical = max(uses, key=lambda columns: (uses[columns] * len(columns), len(columns)))
        return wide[patterns.index(typical)]

    def first_row(self, rows: list[Row]) -> int:
        """The first that spans the columns, unless it is a title above a row of names."""
        first, *later = (k for k in range(rows.index(self.record) + 1) if self._spans(rows[k]))
        for k in later:
            if self._is_title(rows[first], below=rows[k]):
                first = k
        # A row with a gap still belongs to the table, to be refused there. So does R's heading.
        while first and not self.is_headed_by(rows[first]):
            above = rows[first - 1]
            is_record = self._values_in(above) and not self.is_headed_by(above)
            has_gap = is_record or (not above.cells[0] and len(above.filled) > 1)
            belongs = has_gap or self.lacks_corner(above, rows[first:])
            if not belongs or may_be_title(self.sheet, above):
                break
            first -= 1
        return first

    def is_headed_by(self, row: Row) -> bool:
        if self.value_columns and not row.at(self.record.filled[0]):
            return True
        return any(row.at(k) and not self.is_value(row.at(k)) for k in self.value_columns)

    def is_note(self, row: Row) -> bool:
        """A sentence, which may hold a year. Mere words could be a record with gaps."""
        values = self._values_in(row)
        is_full = all(map(row.at, self.record.filled))
        is_complete = is_full and values == len(self.value_columns)
        if values > 1 or is_complete or any(map(is_gap, row.cells)):
            return False
        return _is_prose(self.sheet, row, self.record)

    def lacks_corner(self, top: Row, body: list[Row]) -> bool:
        """R writes a name or a number before each row, and nothing above them."""
        if not body or len(top.cells) < 2 or not top.cells[0]:
            return False
        names = {row.cells[0] for row in body}
        if len(names) < len(body) or any(len(row.cells) != len(top.cells) + 1 for row in body):
            return False
        if names == {*top.cells}:
            return True
        if not any(map(self.is_value, names)):
            return all(map(self.is_value, body[0].cells[1:]))
        # R quotes its numbers of rows. Without quotes, "1,5" could have a decimal comma.
        if self.sheet.separator == "," and not self.sheet.line(body[0]).startswith('"'):
            return False
        numbered = all(name.isdigit() and name != "0" for name in names)
        return numbered and not any(map(self.is_value, top.cells))

    def _is_title(self, row: Row, below: Row) -> bool:
        if any(self.is_value(cell) or is_gap(cell) for cell in below.cells):
            return False
        if _count_names(row) != _count_names(below):
            return _count_names(row) < _count_names(below)
        is_no_record = self.is_headed_by(row) and self._values_in(row) > 0  # such as "Version;3"
        return is_no_record or may_be_title(self.sheet, row)

    def _columns_with_values(self, row: Row) -> tuple[int, ...]:
        return tuple(k for k, cell in enumerate(row.cells) if self.is_value(cell))

    def _values_in(self, row: Row) -> int:
        return sum(self.is_value(row.at(k)) for k in self.value_columns)

    def _spans(self, row: Row) -> bool:
        if self.sheet.separator == " " and _is_prose(self.sheet, row, self.record):
            return len(row.cells) == len(self.record.cells)
        columns = self.value_columns or self.record.filled
        beyond_corner = columns[1:] or columns
        return all(map(row.at, beyond_corner)) and len(row.filled) >= min(len(columns), 2)


def is_gap(cell: str) -> bool:
    return cell != "" and cell.lower() in NO_VALUE


def _count_names(row: Row) -> int:
    return len({*row.cells[1:]} - {""})


def _is_prose(sheet: Sheet, row: Row, other: Row) -> bool:
    """Whether it is punctuated like a sentence, and the `other` row is not."""
    if sheet.separator == ",":
        sentence = r", \w|^[^,]*:[, ]"  # "Smith, 1982"
    elif sheet.separator == " ":
        sentence = r"^\S*: | = |^[A-Z]\S* ((.* )?[a-z]|\d+$)"  # "Payoff matrix", "Lecture 3"
    else:
        sentence = r"^[^;|\t]*:\W"  # "Source: us"

    def is_sentence(each: Row) -> bool:
        outside_cells = re.sub(r'"[^"]*"|\([^()]*\)', "0", sheet.line(each))
        return bool(re.search(sentence, outside_cells))

    return is_sentence(row) and not is_sentence(other)
