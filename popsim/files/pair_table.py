"""A game as a list: in each row two strategies, and what one player or both get."""

import re
from dataclasses import replace
from itertools import product

from popsim.core.errors import ScenarioError
from popsim.files.cells import label
from popsim.files.payoff_table import Matrix, PayoffTable, limit_strategies


def as_pairs(table: PayoffTable) -> PayoffTable | None:
    """The table with its two columns of strategies first, if it lists pairs of them."""
    if len(table.columns) not in (3, 4):
        return None
    worded = [k for k in table.columns if _has_words(table, k)]
    ends = worded if len(worded) == 2 else table.columns[:2]
    table = replace(table, columns=ends + [k for k in table.columns if k not in ends])
    pairs = _pairs(table)
    rows, columns = (set(names) for names in zip(*pairs, strict=True))
    if not 1 < len(rows) < len(pairs) or not 1 < len(columns) < len(pairs):
        return None
    complete = len(set(pairs)) == len(pairs) == len(rows) * len(columns)
    return table if complete or names_in_words(table) else None


def names_in_words(table: PayoffTable) -> bool:
    return all(_has_words(table, k) for k in table.columns[:2])


def pair_payoffs(table: PayoffTable) -> tuple[list[str], list[str], list[Matrix]]:
    """Both players' strategies, and one payoff matrix or two."""
    row_of: dict[tuple[str, str], int] = {}
    for k, pair in enumerate(_pairs(table)):
        if row_of.setdefault(pair, k) != k:
            raise ScenarioError(
                f"row {table.body[k].number} repeats {pair[0]!r} against {pair[1]!r}. Keep one."
            )
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*row_of, strict=True))
    limit_strategies(max(len(rows), len(columns)))
    for a, b in product(rows, columns):
        if (a, b) not in row_of:
            raise ScenarioError(f"no row gives the payoff of {a!r} against {b!r}. Add one.")
    matrices = replace(table, columns=_in_players_order(table)).payoffs()
    by_player = [by_row for matrix in matrices for by_row in zip(*matrix, strict=True)]
    if len(by_player) > 2:
        raise ScenarioError("a row has more than two payoffs. Write one for each player.")
    matrices = [[[own[row_of[a, b]] for b in columns] for a in rows] for own in by_player]
    return rows, columns, matrices


def _has_words(table: PayoffTable, column: int) -> bool:
    cells = [row.at(column) for row in table.body]
    return all(cell != "" and not table.sheet.reader.is_value(cell) for cell in cells)


def _pairs(table: PayoffTable) -> list[tuple[str, str]]:
    first, second = table.columns[:2]
    return [(label(row.at(first)), label(row.at(second))) for row in table.body]


def _in_players_order(table: PayoffTable) -> list[int]:
    """Headings such as "A", "B", "payoff B" and "payoff A" say whose payoff is whose."""
    if not table.column_labels or len(table.columns) < 4:
        return table.columns[2:]
    a, b, first, second = (
        set(re.findall(r"[^\W\d_]+|\d+", name.lower())) for name in table.column_labels
    )
    swapped = first & (b - a) and second & (a - b)
    return table.columns[:1:-1] if swapped else table.columns[2:]
