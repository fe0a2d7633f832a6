"""A text file or a workbook's sheet: its rows of cells, and how its numbers are written."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, Self
from zipfile import is_zipfile

from pydantic import BaseModel, ConfigDict, Field

from popsim.core.errors import ScenarioError, suggest
from popsim.files.cells import SEPARATORS, Row, inside, label, split_text
from popsim.files.text import Text, read_any_text
from popsim.files.values import AmbiguousError, Value, ValueReader
from popsim.files.workbook import Formula, read_workbook

MOST_CELLS = 1_200_000  # the largest game has 1,024 by 1,024
NO_VALUE = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "none", "null"}
DATE = re.compile(r"\d+([-./])\d+\1\d+([T ][\d:.]+)?|\d+[-. ]+[^\W\d]{3}|[^\W\d]{3}[-. ]+\d+")
_MOST_LISTED = 4  # keeps an account of what was passed over to a line or two


class TableKeys(BaseModel):
    """How to read a table, where the file does not show it."""

    model_config = ConfigDict(extra="forbid", defer_build=True, coerce_numbers_to_str=True)
    prefix: ClassVar[str] = ""  # what the user types before these keys' names

    sheet: str | None = Field(
        default=None, title="Sheet", description="The sheet to read, if several hold tables."
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, title="Decimal mark", description="Whether a half is written 0.5 or 0,5."
    )
    encoding: str | None = Field(
        default=None, title="Encoding", description="A text file's encoding, such as `cp1251`."
    )

    @classmethod
    def of(
        cls, *, sheet: str | None = None, decimal: str | None = None, encoding: str | None = None
    ) -> Self:
        """From the arguments of a call, or the options of a command."""
        if decimal not in (".", ",", None):
            raise ScenarioError(f"{cls.prefix}decimal: write '.' or ',', not {decimal!r}.")
        return cls.model_validate({"sheet": sheet, "decimal": decimal, "encoding": encoding})

    def refuse(self, *names: str, because: str) -> None:
        """These keys would have no effect."""
        for name in names:
            if getattr(self, name) is not None:
                raise ScenarioError(f"{because}. Remove {self.prefix}{name}.")


@dataclass
class Sheet:
    name: str  # of the file, and of the sheet in a workbook
    rows: list[Row]  # without the empty ones
    keys: TableKeys
    separator: str = ""
    lines: Sequence[str] = ()  # of a text file
    notes: tuple[str, ...] = ()
    parameters: Collection[str] = ()  # arithmetic on these counts as a number
    may_pair: bool = False  # whether "3,5" could be two payoffs

    def __post_init__(self) -> None:
        _limit(sum(len(row.cells) for row in self.rows))

    @cached_property
    def reader(self) -> ValueReader:
        cells = (cell for row in self.rows for cell in row.cells)
        return ValueReader(
            cells,
            self.separator,
            parameters=self.parameters,
            decimal=self.keys.decimal,
            may_pair=self.may_pair,
        )

    def line(self, row: Row) -> str:
        return self.lines[row.number - 1] if self.lines else "\t".join(row.cells)

    def value(self, row: Row, column: int, meaning: str = "payoff") -> tuple[Value, ...]:
        """The number or pair in a cell. Anything else is refused, with its place."""
        cell = row.at(column)
        try:
            if value := self.reader.read(cell):
                return value
        except AmbiguousError as error:
            doubt = str(error).format(decimal=f"{self.keys.prefix}decimal")
            raise ScenarioError(f"{row.place(column)} {doubt}") from None
        if cell == "":
            raise ScenarioError(f"{row.place(column)} is empty. Fill in the {meaning}.")
        if DATE.fullmatch(cell):
            raise ScenarioError(
                f"{row.place(column)} is a date: a spreadsheet turns 1/3 into one. "
                f"Format the cell as text, and type the {meaning} again."
            )
        raise ScenarioError(
            f"{row.place(column)} is no {meaning}. Write a number, such as 2.5 or 1/3."
        )

    def account(self, read: str, used: Iterable[Row], unused_columns: Iterable[int]) -> str:
        """What was `read`, and what was passed over."""
        numbers = {row.number for row in used}
        passed = [f"column {k + 1}" for k in sorted(unused_columns)]
        for row in self.rows:
            if row.number not in numbers:
                passed.append(f"row {row.number} ({' '.join(row.cells).strip()[:30]!r})")
        if len(passed) > _MOST_LISTED:
            passed[_MOST_LISTED - 1 : -1] = [f"{len(passed) - _MOST_LISTED:,} more"]
        parts = [read, f"passed over {', '.join(passed) or 'nothing'}", *self.notes]
        return f"{self.name}: {'; '.join(parts)}"


def read_sheet(path: Path, keys: TableKeys, separators: str = SEPARATORS) -> Sheet:
    """Text or a workbook, whatever its name."""
    if is_workbook(path):
        with inside(path.name):
            title, rows = _workbook_sheet(path, keys)
            return Sheet(f"{path.name}, sheet {title!r}", rows, keys)
    text, notes = text_of(path, keys)
    with inside(path.name):
        # A quick bound, before any parsing. A pair and its separator have up to three marks.
        _limit(sum(map(text.count, ",;\t|\n")) // 3)
        rows, separator = split_text(text, separators)
        return Sheet(
            path.name, rows, keys, separator=separator, lines=text.split("\n"), notes=notes
        )


def is_workbook(path: Path) -> bool:
    return path.is_file() and is_zipfile(path)


def text_of(path: Path, keys: TableKeys) -> Text:
    text = read_any_text(path, keys.encoding, f"{keys.prefix}encoding")
    keys.refuse("sheet", because=f"{path.name}: a text file has no sheets")
    return text


def as_csv(path: Path, keys: TableKeys) -> Text:
    """A workbook's table as text, with a line for each of its rows."""
    title, rows = _workbook_sheet(path, keys)
    lines = [""] * rows[-1].number
    left = min(row.filled[0] for row in rows)
    for row in rows:
        if row.cells[0].startswith("# "):
            lines[row.number - 1] = label(row.cells[0])
            continue
        cells = (label(cell).replace('"', '""') for cell in row.cells[left:])
        lines[row.number - 1] = ",".join(f'"{cell}"' for cell in cells)
    return Text("\n".join(lines), (f"sheet {title!r}",))


def _workbook_sheet(path: Path, keys: TableKeys) -> tuple[str, list[Row]]:
    """The title and the rows of the sheet that holds the table."""
    keys.refuse("encoding", because="a workbook needs no encoding")
    if not (sheets := read_workbook(path)):
        raise ScenarioError("the workbook is empty. Save it again with its table.")
    if keys.sheet is not None and keys.sheet not in sheets:
        raise ScenarioError(f"there is no sheet {keys.sheet!r}. {suggest(keys.sheet, sheets)}")
    tables = [title for title, rows in sheets.items() if _has_table(rows)]
    title, *others = [keys.sheet] if keys.sheet else tables or sheets
    if others:
        choices = ", ".join([title, *others])
        raise ScenarioError(f"it has several sheets. Set {keys.prefix}sheet to one of: {choices}.")
    for row in sheets[title]:
        for column in row.filled:
            if isinstance(row.cells[column], Formula):
                raise ScenarioError(
                    f"{row.place(column)} is a formula with no saved value. "
                    "Open the workbook in a spreadsheet, and save it."
                )
    return title, sheets[title]


def _has_table(rows: list[Row]) -> bool:
    """A sheet of notes has no row with two numbers, nor one with three cells."""
    is_value = ValueReader((), "").is_value
    return any(len(row.filled) > 2 or sum(map(is_value, row.cells)) > 1 for row in rows)


def _limit(cells: int) -> None:
    if cells > MOST_CELLS:
        raise ScenarioError(f"the table is too large. Keep to {MOST_CELLS:,} cells.")
