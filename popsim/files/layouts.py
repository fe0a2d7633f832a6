"""The layouts of a payoff table. Where two fit, the user is asked."""

import re
from dataclasses import replace
from functools import cache, partial
from statistics import median_low
from typing import Literal

from popsim.core.errors import ScenarioError
from popsim.files.cells import SAMPLE_LINES, Row, label
from popsim.files.group_table import by_headings, lists_all_groups
from popsim.files.heading import IsValue, find_table, may_be_title
from popsim.files.payoff_table import PayoffTable
from popsim.files.profile_table import ProfileTable, as_profiles, holds_payoffs
from popsim.files.sheets import NO_VALUE, Sheet
from popsim.games.profiles import MOST_PROFILES

Layout = Literal["named", "named-columns", "named-rows", "bare", "pairs", "profiles", "groups"]
LISTS: tuple[Layout, ...] = ("pairs", "profiles", "groups")  # a row for each case
Reading = PayoffTable | ProfileTable
Matrices = dict[Layout, PayoffTable]

_MEANINGS: dict[Layout, str] = {
    "named": "names above and beside the payoffs",
    "named-columns": "names above the payoffs",
    "named-rows": "names beside the payoffs",
    "bare": "payoffs without names",
    "pairs": "a row for each pair of strategies",
    "profiles": "a row for each profile of three or more roles",
    "groups": "a row for each group",
}
_WIDEST_LIST = 64  # columns: a wider table would list more profiles than a file can hold
_EVERY = 101  # a prime, so that every such row does not have the same strategy
# Words, unlike "?", "#REF!" or arithmetic on an unknown parameter.
_REMARK = re.compile(r"[^\W\d]{2}[^-+*/]*|[^\W\d]{2,}-[^\W\d]{3,}|.*[^\W\d]{2} [^\W\d]{2}.*", re.S)


def choose_layout(
    sheet: Sheet, asked: Layout | None, zero_sum: bool, only_lists: bool
) -> tuple[Layout, Reading]:
    _limit_rows(sheet)
    lists = _profiles(sheet)
    for layout, listed in lists.items():
        if asked == layout or (not asked and listed.is_evident):
            return layout, listed
    # Among pairs of payoffs, a single number is a name.
    pairs = sum(sheet.reader.is_pair(cell) for row in sheet.rows for cell in row.cells) > 1
    is_payoff = sheet.reader.is_pair if pairs else sheet.reader.is_value
    if not (whole := _whole(sheet, is_payoff)):
        raise ScenarioError(
            "there are no payoffs in it. Separate numbers by commas, semicolons or tabs."
        )
    matrices, groups = _matrices(whole, is_payoff), _groups(whole)
    readings: dict[Layout, Reading] = {**matrices, **(groups or lists)}
    if only_lists and not asked:
        asked = next(iter(groups or lists), "groups")
    if asked == "groups":  # the game's own checks say what such a table lacks
        return asked, readings.get(asked, whole)
    if asked:
        if asked not in readings:
            raise ScenarioError(f"it does not have {_MEANINGS[asked]}. Change game.layout.")
        return asked, readings[asked]
    if groups and by_headings(groups["groups"]):
        return "groups", groups["groups"]
    if not (groups or lists) and "named" in matrices and _is_evidently_named(matrices["named"]):
        return "named", matrices["named"]

    possible = [each for each in matrices if _is_possible(matrices[each], whole, is_payoff)]
    fitting = [each for each in possible if zero_sum or pairs or matrices[each].is_square]
    fitting += groups or lists
    if len(fitting) > 1:
        choices = " or ".join(f"{layout!r} ({_MEANINGS[layout]})" for layout in fitting)
        raise ScenarioError(
            f"row {(whole.heading or whole.body[0]).number} could be the start of several layouts. "
            f"Set game.layout to {choices}."
        )
    layout = [*fitting, *possible, *matrices][0]  # if none fits, reading one names the fault
    return layout, readings[layout]


def _whole(sheet: Sheet, is_payoff: IsValue) -> PayoffTable | None:
    """The table without titles, notes and remarks, if it has any payoff."""
    heading, body = find_table(sheet, is_payoff)
    if not any(is_payoff(cell) for row in body for cell in row.cells):
        return None
    while _is_note(sheet, heading, body, is_payoff):
        body.pop()
    return PayoffTable(sheet, body, _columns(heading, body, is_payoff), heading)


def _is_note(sheet: Sheet, heading: Row | None, body: list[Row], is_payoff: IsValue) -> bool:
    """Of the last row. A strategy's row that lacks its payoffs stays, to be refused."""
    if any(map(is_payoff, body[-1].cells)):
        return False
    above, row = body[-2:]
    names = {label(cell) for cell in heading.cells} if heading else set()
    name, name_above = (label(each.cells[each.filled[0]]) for each in (row, above))
    if name in names:
        return False
    if row.number > above.number + 1 or not {*row.filled} <= {*above.filled}:
        return True
    if len(row.filled) > 1:
        return False
    # A name alone could be a strategy where the rows have other names than the columns.
    has_own_names = names and name_above not in names and not is_payoff(name_above)
    has_empty_cells = sheet.separator in sheet.line(row)
    return not (has_own_names and has_empty_cells and len(name.split()) < 3)


def _columns(heading: Row | None, body: list[Row], is_payoff: IsValue) -> list[int]:
    """The columns of payoffs, after any that names the rows. Remarks on the right are left out."""
    columns = sorted({k for row in body for k in row.filled})
    end = columns[-1]
    above = {label(cell) for cell in heading.cells if cell} if heading else set()
    beside = {label(row.at(columns[0])) for row in body} - {""}
    while len(columns) > 2 and not any(is_payoff(row.at(columns[-1])) for row in body):
        words = {label(row.at(columns[-1])) for row in body}
        remarks = any(_REMARK.fullmatch(word) and word.lower() not in NO_VALUE for word in words)
        if words <= above and not beside <= above:
            beside = words
            columns.insert(0, columns.pop())
        elif remarks and not (heading and heading.at(columns[-1]) in beside):
            columns.pop()
        else:
            break
    without_payoffs = [k for k in heading.filled if k > end] if heading else []
    return columns + without_payoffs


def _matrices(whole: PayoffTable, is_payoff: IsValue) -> Matrices:
    """The table with and without its first row and its first column taken for names."""
    top, *below = [whole.heading, *whole.body] if whole.heading else whole.body
    headed = replace(whole, heading=top, body=below)
    bare = replace(whole, heading=None, body=[top, *below])
    if whole.heading and (may_be_title(whole.sheet, top) or not any(map(is_payoff, top.cells))):
        bare.body = below

    def with_side(table: PayoffTable) -> PayoffTable:
        side, *columns = table.columns
        # A player's name may stand left of the strategies' names, in some rows or in all.
        words = {row.at(side) for row in table.body} - {""}
        if len(words) == 1 < min(len(table.body), len(columns)) and not is_payoff(*words):
            side, *columns = columns
        return replace(table, side=side, columns=columns)

    readings: Matrices = {
        "bare": bare,
        "named-rows": with_side(bare),
        "named-columns": headed,
        "named": with_side(headed),
    }
    return {layout: table for layout, table in readings.items() if table.body and table.columns}


def _profiles(sheet: Sheet) -> dict[Layout, ProfileTable]:
    if not sheet.rows or median_low(len(row.filled) for row in sheet.rows) > _WIDEST_LIST:
        return {}
    if not (whole := _whole(sheet, cache(partial(holds_payoffs, sheet)))):
        return {}
    # Where a strategy has a parameter's name, the first row can pass for a heading.
    top = whole.heading
    recurs = top and all(top.at(k) in _filled(whole.body, k) for k in whole.columns[:2])
    if top and recurs and holds_payoffs(sheet, top.at(whole.columns[-1])):
        whole = replace(whole, heading=None, body=[top, *whole.body])
    # Words on the right are remarks, or else the strategies.
    for columns in (whole.columns, sorted({k for row in whole.body for k in row.filled})):
        if listed := as_profiles(_without_index(replace(whole, columns=columns))):
            return {"pairs" if len(listed.strategies) == 2 else "profiles": listed}
    return {}


def _limit_rows(sheet: Sheet) -> None:
    """Some rows show whether a long table lists profiles, and finding all would take seconds."""
    if len(sheet.rows) > MOST_PROFILES + SAMPLE_LINES:  # more than titles and notes can explain
        sample = _profiles(replace(sheet, rows=sheet.rows[::_EVERY]))
        if "profiles" in sample and sample["profiles"].in_words:
            raise ScenarioError(f"it has too many rows. Use at most {MOST_PROFILES:,} profiles.")


def _filled(rows: list[Row], column: int) -> set[str]:
    return {row.at(column) for row in rows} - {""}


def _groups(whole: PayoffTable) -> Matrices:
    table = _without_index(whole)
    return {"groups": table} if by_headings(table) or lists_all_groups(table) else {}


def _without_index(table: PayoffTable) -> PayoffTable:
    """pandas and R number the rows, in a first column without a heading."""
    first, *rest = table.columns
    numbered = _counts([row.at(first) for row in table.body])
    if numbered and rest and table.heading and not table.heading.at(first):
        return replace(table, side=first, columns=rest)
    return table


def _is_evidently_named(table: PayoffTable) -> bool:
    above, beside = table.column_labels, table.row_labels
    alike = sorted(above) == sorted(beside) or (_counts(above) and _counts(beside))
    return table.corner == "" or (alike and not table.sheet.reader.is_value(table.corner or ""))


def _is_possible(table: PayoffTable, whole: PayoffTable, is_payoff: IsValue) -> bool:
    """Words are names. Numbers may be names if they count the strategies, or leave a square."""
    above, beside = table.column_labels, table.row_labels
    first_column = [row.at(table.columns[0]) for row in table.body]
    if is_payoff(table.corner or "") or not any(map(is_payoff, first_column)):
        return False
    passed_over = whole.heading not in (table.heading, table.body[0])
    if whole.heading and passed_over and not may_be_title(table.sheet, whole.heading):
        return False
    if any(map(table.sheet.reader.is_pair, above + beside)):
        return False
    if any(map(is_payoff, above + beside)) and min(len(table.body), len(table.columns)) < 2:
        return False
    if above and all(map(is_payoff, above)) and not _counts(above):
        return False
    if not beside or not all(map(is_payoff, beside)):
        return True
    if above:
        return _counts(beside) or (table.is_square and len(set(beside)) == len(beside))
    return _counts(beside) and len(beside) > 2  # 0, 1 or 1, 2 are common payoffs


def _counts(names: list[str]) -> bool:
    return any(names == [str(start + k) for k in range(len(names))] for start in (0, 1))
