"""A game as a list: in each row a strategy of every role, and what they earn."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from popsim.core.errors import ScenarioError
from popsim.core.formulas.syntax import Name, parse
from popsim.files.cells import Row, label
from popsim.files.normal_form import NormalForm, order_of, roles_named_by
from popsim.files.payoff_table import PayoffTable, limit_strategies
from popsim.files.sheets import DATE, NO_VALUE, Sheet
from popsim.files.values import Value, parts_of, plain
from popsim.games.profiles import check_each_once, limit_profiles

PAYOFF_OF = "payoff of "  # before a role's name, in the headings that popsim writes


@dataclass
class ProfileTable:
    """A single column may hold all the strategies, or all the payoffs, as in "(2, 0, 1)"."""

    table: PayoffTable
    strategy_columns: list[int]
    payoff_columns: list[int]

    @cached_property
    def profiles(self) -> list[tuple[str, ...]]:
        """By row. An empty cell repeats the one above it, as merged cells do."""
        profiles: list[tuple[str, ...]] = []
        for row in self.table.body:
            names = list(map(label, _cells(row, self.strategy_columns)))
            if profiles and len(self.strategy_columns) > 1:
                names = [name or above for name, above in zip(names, profiles[-1], strict=True)]
            profiles.append(tuple(names))
        return _in_one_case(profiles)

    @cached_property
    def strategies(self) -> list[list[str]]:
        """By role, in the order in which they first appear."""
        return [list(dict.fromkeys(names)) for names in zip(*self.profiles, strict=False)]

    @property
    def in_words(self) -> bool:
        """Whether some strategy of each role can be nothing but a name."""
        sheet = self.table.sheet
        return all(any(_is_word(sheet, name) for name in names) for names in self.strategies)

    @property
    def names_roles_twice(self) -> bool:
        """Whether the headings do, once above the strategies and once above the payoffs."""
        roles, paid = self._headings(self.strategy_columns), self._headings(self.payoff_columns)
        return bool(roles and paid and _named_exactly(roles, paid))

    @property
    def is_evident(self) -> bool:
        return self.in_words or (len(self.strategies) > 2 and self.names_roles_twice)

    def has_a_payoff_for_each_role(self) -> bool:
        """Two players of a symmetric game need only one."""
        top = self.table.body[0]
        roles, paid = (len(_cells(top, k)) for k in (self.strategy_columns, self.payoff_columns))
        return roles == paid > 1 or (roles, paid) == (2, 1)

    def is_plausible(self) -> bool:
        """Strategies recur, and are words or else fill the table, as no payoffs would."""
        sizes, rows = list(map(len, self.strategies)), len(self.profiles)
        if len(sizes) == 2:
            complete = len(set(self.profiles)) == rows == math.prod(sizes)
            recur = all(1 < size < rows for size in sizes)
            apart = len(self.strategy_columns) == 2  # or else they could be a pair of payoffs
            return recur and ((complete and apart) or self.in_words)
        if self.names_roles_twice:
            return True
        if any(self.table.sheet.reader.is_pair(name) for name in self.profiles[0]):
            return False
        nearly_complete = 2 * len(set(self.profiles)) > math.prod(sizes) and rows > 2 * len(sizes)
        recur = len(sizes) > 2 and all(1 < size < rows for size in sizes)
        return recur and (nearly_complete or self.in_words)

    def read(self, layout: str) -> tuple[NormalForm, str]:
        """The game, and an account of what was read."""
        count = len(self.strategies)
        if count > 2 and len(self.payoff_columns) not in (1, count):
            raise ScenarioError(
                f"it has {count} columns of strategies, and {len(self.payoff_columns)} others. "
                "Give each role one column of payoffs, and delete the rest."
            )
        order = self._rows_in_order()
        roles, paid = self._headings(self.strategy_columns), self._headings(self.payoff_columns)
        seats = _seats(roles, paid) if roles and paid else list(range(count))
        by_row = self._payoffs()
        payoffs = np.array([by_row[k] for k in order], dtype=object)
        if payoffs.shape[1] == count:
            payoffs = payoffs[:, seats]
        payoffs = payoffs.reshape(*map(len, self.strategies), -1)
        game = NormalForm(roles or paid, self.strategies, payoffs)
        source = self.table.source(layout, self._upper_heading)
        if count > 2:
            places = [f"payoff {seat + 1}" for seat in seats]
            if len(self.payoff_columns) > 1:
                places = [f"column {self.payoff_columns[seat] + 1}" for seat in seats]
            if paid:
                places = [
                    f"{place} ({paid[seat]})" for place, seat in zip(places, seats, strict=True)
                ]
            pairs = zip(game.role_names, places, strict=True)
            source += "; " + ", ".join(f"{role} earns {place}" for role, place in pairs)
        return game, source

    def _rows_in_order(self) -> list[int]:
        """The position of each profile's row, with the last role's strategy changing fastest."""
        numbers, sizes = [row.number for row in self.table.body], list(map(len, self.strategies))
        for number, profile in zip(numbers, self.profiles, strict=True):
            if len(profile) != len(self.profiles[0]) or not all(profile):
                raise ScenarioError(f"row {number} needs a strategy for each role.")
        limit_strategies(max(sizes))
        if len(sizes) > 2:
            limit_profiles(sizes, "the table")
        try:
            check_each_once(self.strategies, self.profiles, numbers, "the table")
        except ScenarioError as error:
            raise ScenarioError(f"{error}{self._slip()}") from None
        row_of = {profile: k for k, profile in enumerate(self.profiles)}
        return [row_of[profile] for profile in product(*self.strategies)]

    def _slip(self) -> str:
        """A name that only one row has is likely mistyped."""
        for names in zip(*self.profiles, strict=True):
            name, uses = Counter(names).most_common()[-1]
            if uses == 1:
                return f" Only row {self.table.body[names.index(name)].number} has {name!r}."
        return ""

    @cached_property
    def _upper_heading(self) -> Row | None:
        """A cell that is merged over two rows of headings has its text in the upper one."""
        heading = self.table.heading
        if not heading or all(map(heading.at, self.table.columns)):
            return None
        above = (row for row in self.table.sheet.rows if row.number == heading.number - 1)
        return next((row for row in above if len(row.filled) > 1), None)

    def _headings(self, columns: list[int]) -> list[str] | None:
        """One for each role, if they all differ."""
        heading = self.table.heading
        if not heading:
            return None
        upper = self._upper_heading or heading
        texts = [heading.at(k) or upper.at(k) for k in columns]
        if len(texts) == 1:  # such as "Payoffs (Firm, Regulator, Public)"
            texts = parts_of(re.sub(r"^[^(,;]+(?=\(.*[,;].*\)$)", "", texts[0]))
        names = list(map(label, texts))
        distinct = len(set(names) - {""}) == len(names) == len(self.strategies)
        return names if distinct else None

    def _payoffs(self) -> list[list[Value]]:
        """By row, in the order of the columns."""
        count, columns, sheet = len(self.strategies), self.payoff_columns, self.table.sheet
        cells = (row.at(column) for row in self.table.body for column in columns)
        if count == 2 and (len(columns) == 1 or all(map(sheet.reader.is_value, cells))):
            matrices = replace(self.table, columns=columns).payoffs()
            if len(matrices) * len(columns) > 2:
                raise ScenarioError("a row has more than two payoffs. Write one for each player.")
            return [[cell for row in rows for cell in row] for rows in zip(*matrices, strict=True)]
        by_row = []
        for row in self.table.body:
            if len(cells_of_row := _cells(row, columns)) != count:
                raise ScenarioError(f"{row.place(columns[0])} needs a payoff for each role.")
            places = columns * count if len(columns) == 1 else columns
            pairs = zip(cells_of_row, places, strict=True)
            by_row.append([_payoff(sheet, cell, row, column) for cell, column in pairs])
        return by_row


def _in_one_case(profiles: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """If "audit" is taken for "Audit", and that alone makes the table whole, then it was meant."""
    by_role = list(zip(*profiles, strict=False))
    spellings = [
        {name.casefold(): name for name, _ in reversed(Counter(names).most_common())}
        for names in by_role
    ]
    if math.prod(map(len, spellings)) != len(profiles) or {*map(len, profiles)} != {len(by_role)}:
        return profiles
    return [
        tuple(usual[name.casefold()] for usual, name in zip(spellings, profile, strict=True))
        for profile in profiles
    ]


def as_profiles(table: PayoffTable) -> ProfileTable | None:
    """The table with its strategies told from its payoffs, if it lists profiles."""
    first, *rest = table.columns
    worded = [k for k in table.columns if _has_only_words(table, k)]
    # A first column that numbers the rows, as 1, 2, 3 or E1, E2, E3, is no role's.
    numbered = len({row.at(first) for row in table.body}) == len(table.body)
    before_names = len(worded) > 2 and worded[:3] == rest[:3]
    found = _split(table, worded)
    if found and (found.names_roles_twice or not (numbered and before_names)):
        return found
    found = _split(replace(table, side=first, columns=rest), worded) if numbered else None
    return found if found and (found.in_words or len(found.strategies) > 2) else None


def _split(table: PayoffTable, worded: list[int]) -> ProfileTable | None:
    """The strategies are in the columns of words, or else on the left."""
    columns = table.columns

    def with_strategies_in(chosen: list[int]) -> ProfileTable:
        return ProfileTable(table, chosen, [k for k in columns if k not in chosen])

    by_words = with_strategies_in([k for k in columns if k in worded])
    half = (len(columns) + 1) // 2
    # One cell may list all the payoffs, or all the strategies.
    by_place = [with_strategies_in(columns[:count]) for count in (half, -1, 1)]
    fitting = [each for each in (by_words, *by_place) if each.has_a_payoff_for_each_role()]
    # Three columns of names show what was meant, and reading them names the fault.
    if len(by_words.strategy_columns) > 2 and by_words.payoff_columns:
        fitting = [*(each for each in fitting if len(each.strategies) > 2), by_words]
    return next((each for each in fitting if each.is_plausible()), None)


def holds_payoffs(sheet: Sheet, cell: str) -> bool:
    """Numbers or formulas. A name alone is a formula only if it is a parameter's."""
    return all(_is_payoff(sheet, part) for part in parts_of(cell))


def _is_payoff(sheet: Sheet, cell: str) -> bool:
    if sheet.reader.is_value(cell) and not sheet.reader.names_parameter(cell):
        return True
    try:
        tree = parse(plain(label(cell)), "")
    except ScenarioError:
        return False
    if isinstance(tree, Name) and not tree.owner:
        return tree.name in sheet.parameters
    return sheet.reader.names_parameter(cell) or not re.fullmatch(r"[^\W\d]{2,}(-[^\W\d]+)+", cell)


def _is_word(sheet: Sheet, cell: str) -> bool:
    return cell != "" and not holds_payoffs(sheet, cell)


def _has_only_words(table: PayoffTable, column: int) -> bool:
    cells = {row.at(column) for row in table.body} - {""}
    return bool(cells) and all(_is_word(table.sheet, cell) for cell in cells)


def _cells(row: Row, columns: list[int]) -> list[str]:
    return parts_of(row.at(columns[0])) if len(columns) == 1 else list(map(row.at, columns))


def _payoff(sheet: Sheet, cell: str, row: Row, column: int) -> Value:
    """A number, or else a formula, whose names the scenario checks."""
    is_number = sheet.reader.is_value(cell) and not sheet.reader.names_parameter(cell)
    if is_number or cell.lower() in NO_VALUE or DATE.fullmatch(cell):
        first, *others = sheet.value(Row(row.number, [""] * column + [cell]), column)
        if others:
            raise ScenarioError(f"{row.place(column)} is a pair. Write one payoff.")
        return first
    formula = plain(label(cell))
    parse(formula, row.place(column))
    return formula


def _named_exactly(roles: list[str], headings: list[str]) -> list[int] | None:
    return order_of([heading.removeprefix(PAYOFF_OF) for heading in headings], roles)


def _seats(roles: list[str], headings: list[str]) -> list[int]:
    """Where each role's payoff stands. Headings that name no role leave them in order."""
    if exact := _named_exactly(roles, headings):
        return exact
    named = roles_named_by(headings, roles)
    if set(named) == set(range(len(roles))):
        return [named.index(role) for role in range(len(roles))]
    if any(role not in (None, seat) for seat, role in enumerate(named)):
        raise ScenarioError(
            f"the headings {', '.join(headings)} do not show whose payoff is whose. "
            f"Put one of {', '.join(roles)} in each."
        )
    return list(range(len(roles)))
