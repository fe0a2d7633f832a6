"""A text table of any length. Its first lines show the layout, and pandas reads the rest."""

import io
import re
import warnings
from collections.abc import Collection
from itertools import islice
from unicodedata import normalize

import pandas as pd
from pandas.api.types import is_string_dtype

from popsim.core.errors import ScenarioError
from popsim.files.cells import SAMPLE_LINES, SHIELD, Row, shielded, split_text, without_markup
from popsim.files.graphs.columns import is_default_heading, named_ends
from popsim.files.graphs.links import NetworkKeys, limit_size
from popsim.files.heading import find_table
from popsim.files.sheets import NO_VALUE, Sheet

_SAMPLE_CHARACTERS = 100_000  # a wide matrix shows its layout in far fewer lines
_MOST_CELLS = 50_000_000  # pandas needs some 30 bytes for each
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", re.IGNORECASE)
_WHOLE_FLOAT = re.compile(r"\d{1,15}\.0+|\d(\.\d+)?[eE]\+(0\d|1[0-4])")
_LEADING_ZERO = re.compile(r"0(?<![\d.-]0)\d")  # the search is fastest with the 0 first


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


class TextTable:
    def __init__(self, text: str, keys: NetworkKeys) -> None:
        text = without_markup(text)
        start = next((k for k, character in enumerate(text) if character != "\n"), 0)
        height = text.count("\n", start, -1) + 1
        limit_size(0, height - 1)
        end = text.find("\n", start + _SAMPLE_CHARACTERS) + 1 or None
        lines = text[:end].split("\n")[: start + SAMPLE_LINES]
        opening = "\n".join(lines)
        if re.fullmatch(r"[-+.e\d\s]*", opening) and re.search(r"\d \d", opening):
            opening = opening.replace("\t", " ")  # KONECT mixes the two
        rows, self.separator = split_text(opening)
        if not rows:
            raise ScenarioError("there are no links in it. A network needs at least 2 nodes.")
        self.text, self.keys = shielded(text, self.separator), keys
        self.heading = _heading(
            Sheet(name="", rows=rows, keys=keys, separator=self.separator, lines=lines), keys
        )
        top = self.heading.number if self.heading else 0
        self.body = [row for row in rows if row.number > top]  # as far as the sample goes
        self.titles = sum(row.number < top for row in rows)
        if not self.body:
            raise ScenarioError("there are no links below its heading. Add them.")
        if self.separator == " ":
            self.width = max(len(row.cells) for row in rows if row.number >= top)
        else:
            self.width = max(line.count(self.separator) for line in lines[max(top - 1, 0) :]) + 1
        if self.width * height > _MOST_CELLS:
            raise ScenarioError(f"the table is too large. Keep to {_MOST_CELLS:,} cells.")

    def read(self, as_text: Collection[int] = ()) -> pd.DataFrame:
        """All below the heading, without empty rows and columns. An empty cell is ""."""
        content = self.text.encode()
        start = self.heading.number if self.heading else 0
        if self.heading:
            *above, content = content.split(b"\n", start)
            # Joined files repeat the heading. A letter is sought much faster than a line.
            if max(above[-1]) in content:
                content = content.replace(b"\n%s\n" % above[-1], b"\n\n")
        try:
            with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # see `loses_spelling`
                frame = pd.read_csv(
                    io.BytesIO(content),
                    sep=r"\s+" if self.separator == " " else self.separator,
                    names=range(self.width),
                    index_col=False,
                    dtype=str if self.keys.decimal else dict.fromkeys(as_text, str) or None,
                    na_filter=False,
                    skipinitialspace=" " in self.text,  # it slows the reading
                )
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            if found := re.search(r"fields in line (\d+)", str(error)):
                raise too_many_cells(start + int(found[1])) from None
            raise ScenarioError("its lines do not split evenly. Check their quotes.") from None
        if frame[0].dtype.kind == "O" and (frame[0] == "").any():
            frame = frame[(frame.astype(object) != "").any(axis=1)].reset_index(drop=True)
        return frame.drop(columns=[k for k in frame if _is_empty(frame[k])])

    def loses_spelling(self, columns: list[pd.Series]) -> bool:
        """Whether names that were read as numbers, such as 007 or 1.10, may have changed."""
        kinds = {cells.dtype.kind for cells in columns if not is_string_dtype(cells)}
        if kinds != {"i"}:
            return bool(kinds)
        return bool(_LEADING_ZERO.search(self.text))

    def line_of(self, row: int) -> int:
        """The line that became this row of `read()`."""
        lines, heading = self.text.split("\n"), self.heading
        start, skipped = (heading.number, lines[heading.number - 1]) if heading else (0, "")
        numbers = (
            number
            for number, line in enumerate(lines[start:], start + 1)
            if line.strip(f"{self.separator} \t") and line != skipped
        )
        return next(islice(numbers, row, None), len(lines))

    def spelled(self, name: object) -> str:
        """A name as it is meant: 2.0, from a column of floats, is 2, and R's 1e+05 is 100000."""
        text = normalize("NFC", str(name).replace(SHIELD, self.separator)).strip()
        if _WHOLE_FLOAT.fullmatch(text) and float(text).is_integer():
            return str(int(float(text)))
        return text


def _heading(sheet: Sheet, keys: NetworkKeys) -> Row | None:
    """A link between names looks like any heading, so a heading has to show that it is none."""
    wanted = {column for column in keys.columns or () if isinstance(column, str)}

    def returns(row: Row) -> bool:
        """Whether other rows have such names, as "agent3" is to "agent1"."""
        names = {_stem(cell) for cell in row.cells[:2] if cell and not is_number(cell)}
        others = {
            _stem(cell) for each in sheet.rows if each.cells != row.cells for cell in each.cells
        }
        return bool((names or {*row.cells[:2]}) & others)

    def is_known(row: Row) -> bool:
        if wanted or not named_ends(row.cells):
            return bool(wanted & {*row.cells})
        return not any(returns(each) for each in sheet.rows if each.number <= row.number)

    heading, body = find_table(sheet, is_number, is_known)
    top, *below = [heading, *body] if heading else body or sheet.rows
    if wanted or not top.cells[0] or is_known(top):
        return top
    if is_default_heading(top.cells) and not all(map(is_number, sheet.rows[-1].cells[:2])):
        return top
    may_be_link = len(top.cells) <= 3 and (returns(top) or any(map(is_number, top.cells)))
    for k in top.filled[2:] if may_be_link else top.filled:
        column = {row.at(k) for row in below if row.cells != top.cells} - NO_VALUE
        if column and all(map(is_number, column)) and not is_number(top.cells[k]):
            return top
    return None


def _stem(name: str) -> str:
    return name.rstrip("0123456789") or name


def _is_empty(cells: pd.Series) -> bool:
    return all(cell == "" for cell in cells[:1]) and bool((cells == "").all())


def too_many_cells(line: int) -> ScenarioError:
    return ScenarioError(
        f"line {line} has more cells than others. Write one link on each line, and put names "
        "with spaces in double quotes."
    )
