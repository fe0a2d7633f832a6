"""A table whose names are told from its payoffs."""

import math
import re
from collections import Counter
from dataclasses import dataclass

from popsim.core.errors import ScenarioError
from popsim.files.cells import Row, label
from popsim.files.sheets import Sheet
from popsim.files.values import Value
from popsim.games.matrix import MOST_STRATEGIES

Matrix = list[list[Value]]


@dataclass
class PayoffTable:
    sheet: Sheet
    body: list[Row]
    columns: list[int]  # the positions of the payoffs within a row
    heading: Row | None = None  # names the columns
    side: int | None = None  # the column that names the rows

    @property
    def row_labels(self) -> list[str]:
        return [] if self.side is None else [label(row.at(self.side)) for row in self.body]

    @property
    def column_labels(self) -> list[str]:
        return [label(self.heading.at(k)) for k in self.columns] if self.heading else []

    @property
    def corner(self) -> str | None:
        return self.heading.at(self.side) if self.heading and self.side is not None else None

    @property
    def is_square(self) -> bool:
        return len(self.body) == len(self.columns)

    def payoffs(self) -> list[Matrix]:
        """One matrix, or two if the cells hold pairs."""
        first = self.body[0].place(self.columns[0])
        cells = [row.at(column) for row in self.body for column in self.columns]
        if self.sheet.reader.reads_two_ways(cells):
            raise ScenarioError(
                f"{first} could be one number or a pair, like all the others. "
                "Set game.decimal to ',' for numbers, or to '.' for pairs."
            )
        if _slashed_pairs(cells):
            raise ScenarioError(
                f"{first} could be one number or a pair, like all the others. "
                "Write a pair as (3, 5), or a fraction in its lowest terms."
            )
        values = [[self.sheet.value(row, column) for column in self.columns] for row in self.body]
        players = Counter(len(value) for row in values for value in row).most_common(1)[0][0]
        for row, found in zip(self.body, values, strict=True):
            for column, value in zip(self.columns, found, strict=True):
                if len(value) != players:
                    raise ScenarioError(
                        f"{row.place(column)} differs from the other cells. "
                        "Write a pair of payoffs in every cell, or in none."
                    )
        if players == 2 and len(self.columns) == 1 and not self.heading:
            raise ScenarioError(
                f"{first} could be a row of payoffs or a pair. Remove the brackets "
                "around rows, or label the column."
            )
        return [[[value[player] for value in row] for row in values] for player in range(players)]

    def source(self, layout: str, upper_heading: Row | None = None) -> str:
        read = (
            f"rows {self.body[0].number} to {self.body[-1].number} and columns "
            f"{min(self.columns) + 1} to {max(self.columns) + 1}"
        )
        headings = [row for row in (upper_heading, self.heading) if row]
        names = [f"row {row.number}" for row in headings]
        names += [] if self.side is None else [f"column {self.side + 1}"]
        read += f", named by {' and '.join(names)}" if names else ""
        unused = {k for row in self.body for k in row.filled} - {*self.columns, self.side}
        return self.sheet.account(f"{read} (layout {layout})", [*headings, *self.body], unused)


def limit_strategies(count: int) -> None:
    if count > MOST_STRATEGIES:
        raise ScenarioError(f"the table is too large. Use at most {MOST_STRATEGIES:,} strategies.")


def _slashed_pairs(cells: list[str]) -> bool:
    """Whether all cells look like "3/5", and some, such as "3/3", like no usual fraction."""
    found = [re.fullmatch(r"(-?\d{1,9}) ?/ ?(-?\d{1,9})", cell) for cell in cells]
    parts = [(int(match[1]), int(match[2])) for match in found if match]
    return len(parts) == len(found) and any(b <= 1 or math.gcd(a, b) > 1 for a, b in parts)
