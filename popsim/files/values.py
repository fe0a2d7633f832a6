"""What a cell of a table means: a number, a pair of numbers, or neither."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from fractions import Fraction
from functools import lru_cache

from popsim.core.errors import ScenarioError
from popsim.core.numbers import exact
from popsim.files.cells import WorkbookNumber

Value = int | float | Fraction | str  # text is arithmetic on the scenario's parameters

_LONGEST_CELL = 200  # longer ones are prose, on which the patterns below would be slow
_PLAIN = str.maketrans(
    dict.fromkeys("−–—\N{HYPHEN}", "-")
    | dict.fromkeys("×·\N{DOT OPERATOR}\N{ASTERISK OPERATOR}", "*")
    | dict.fromkeys("$€£¥", "")
    | {"\N{FRACTION SLASH}": "/", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)
_LAST_MARK = re.compile(r"[-+]? ?[\d ,.']*([.,])\d+(?:e[-+]?\d+)?%?", re.IGNORECASE)
_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.IGNORECASE)
_FRACTION = re.compile(r"([-+]?)(?:(\d+) +)?(\d+) ?/ ?(\d*[1-9]\d*)")
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([ .,'])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_BRACKETS = re.compile(r"[(\[](.*)[)\]]")
_DIGITS_COMMA_DIGITS = re.compile(r"[-+]?(0|[1-9]\d*),(0|[1-9]\d*)")


class AmbiguousError(ScenarioError):
    """A cell has two readings. The message continues a sentence that names the cell.

    In it, {decimal} stands for the key that gives the decimal mark.
    """


class ValueReader:
    """Reads a cell in the light of the others: their decimal mark, and whether they are pairs."""

    def __init__(
        self,
        cells: Iterable[str],
        separator: str,
        parameters: Collection[str] = (),
        decimal: str | None = None,
        may_pair: bool = True,
    ) -> None:
        self._parameters = set(parameters)
        texts = {_plain(cell) for cell in cells if not isinstance(cell, WorkbookNumber)}
        parts = [part for text in texts for part in _halves(text) or [text]]
        marks = {
            found[1]
            for found in map(_LAST_MARK.fullmatch, parts)
            if found
            and found[0].count(found[1]) == 1
            and not _COULD_BE_THOUSANDS.fullmatch(found[0])
        }
        self._decimal = decimal
        self._mark = decimal or (marks.pop() if len(marks) == 1 else None)
        self._commas_separate = separator == ","  # then a point is surely a decimal point
        # "3,5" is a pair only beside cells that can be nothing else, such as "3,-5".
        self._bare_pairs = (may_pair and decimal != ",") and any(
            _halves(text) and self._number(_halves(text)[0], guess=True) is not None
            for text in texts
        )
        self.read = lru_cache(maxsize=None, typed=True)(self._read)

    def is_value(self, cell: str) -> bool:
        try:
            return bool(self.read(cell))
        except AmbiguousError:
            return True

    def names_parameter(self, cell: str) -> bool:
        return not self._parameters.isdisjoint(re.findall(r"\w+", plain(cell)))

    def is_pair(self, cell: str) -> bool:
        try:
            return len(self.read(cell)) == 2
        except AmbiguousError:
            return False

    def reads_two_ways(self, cells: Collection[str]) -> bool:
        """Whether these payoffs could all be decimals, and could all be pairs."""
        return not (self._decimal or self._bare_pairs) and all(
            _DIGITS_COMMA_DIGITS.fullmatch(_plain(cell)) for cell in cells
        )

    def _read(self, cell: str) -> tuple[Value, ...]:
        """One number, two, or none if the cell holds something else."""
        if isinstance(cell, WorkbookNumber):
            return (int(cell) if cell.lstrip("-").isdigit() else float(cell),)
        text = _plain(cell)
        halves = _halves(text)
        only_a_pair = self._decimal == "." and not _THOUSANDS.fullmatch(text)
        if (self._bare_pairs or only_a_pair) and _DIGITS_COMMA_DIGITS.fullmatch(text):
            halves = text.split(",")
        if not halves and (inside := _BRACKETS.fullmatch(text)) and _DECIMAL.fullmatch(inside[1]):
            raise AmbiguousError("could be negative, as in accounts. Write a sign, not brackets.")
        values = [self._number(part) for part in halves or [text]]
        return () if None in values else tuple(value for value in values if value is not None)

    def _number(self, text: str, guess: bool = False) -> Value | None:
        if self.names_parameter(text):
            return text
        scale = Fraction(1, 100) if text.endswith("%") else 1
        text = re.sub(r"^([-+]) ", r"\1", text.removesuffix("%").strip())
        if fraction := _FRACTION.fullmatch(text):
            sign, whole, top, bottom = fraction.groups()
            size = int(whole or 0) + Fraction(int(top), int(bottom))
            return _simplest((-size if sign == "-" else size) * scale)
        unclear = _COULD_BE_THOUSANDS.fullmatch(text)
        if (
            unclear
            and not (self._mark or guess)
            and (unclear[1] == "," or not self._commas_separate)
        ):
            raise AmbiguousError(
                f"could be {text.replace(unclear[1], '')} or have three decimals. "
                "Set {decimal} to ',' or '.', or drop the thousands mark."
            )
        grouped = _THOUSANDS.fullmatch(text)
        if grouped and not (unclear and unclear[1] == (self._mark or ".")):
            text = text.replace(grouped[1], "")
        if self._decimal and {".": ",", ",": "."}[self._decimal] in text:
            return None
        text = text.replace(",", ".")
        return _simplest(Fraction(text) * scale) if _DECIMAL.fullmatch(text) else None


def _plain(cell: str) -> str:
    return plain(cell) if len(cell) <= _LONGEST_CELL else ""


def plain(cell: str) -> str:
    """With the keyboard's signs in place of a typesetter's."""
    if not cell.isascii():
        cell = "".join(map(_unfolded, cell))
    return cell.translate(_PLAIN).strip()


def _unfolded(character: str) -> str:
    """Unicode's plain form, except that 4² must not become 42, nor 1½ 11/2."""
    kind = unicodedata.decomposition(character)
    plain = character if "<super>" in kind else unicodedata.normalize("NFKC", character)
    return f" {plain}" if "<fraction>" in kind else plain


def parts_of(cell: str) -> list[str]:
    """What a cell such as "(2, 0, 1)" lists. Any other cell is its own only part."""
    inside = _BRACKETS.fullmatch(cell.replace("{", "(").replace("}", ")"))
    for content, marks in ((inside[1] if inside else "", (";", ", ", ",")), (cell, (";", ", "))):
        for mark in marks:
            if len(parts := _split_outside_brackets(content, mark)) > 1:
                return parts
    return [cell]


def _split_outside_brackets(text: str, mark: str) -> list[str]:
    """The comma of `max(a, b)` parts nothing."""
    parts: list[str] = []
    depth = 0
    for piece in text.split(mark):
        if depth:
            parts[-1] += mark + piece
        else:
            parts.append(piece)
        depth += piece.count("(") - piece.count(")")
    return [part.strip() for part in parts]


def _halves(text: str) -> list[str]:
    """The two parts of a cell that can only be a pair."""
    inside = _BRACKETS.fullmatch(text)
    content = inside[1] if inside else text
    decimal_comma = _LAST_MARK.fullmatch(content) and "." not in content and ", " not in content
    if not inside and (decimal_comma or _THOUSANDS.fullmatch(content)):  # one number
        return []
    for mark in (";", "|", ", ", ","):
        if mark in content and len(parts := _split_outside_brackets(content, mark)) == 2:
            return parts
    return []


def _simplest(number: Fraction) -> Value:
    if number.denominator == 1:
        return number.numerator
    return float(number) if abs(number) < 1e300 and exact(float(number)) == number else number
