"""The game that agents play: its roles, its seats, and its payoffs as a table or as formulas."""

import dataclasses
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Self

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.core.formulas.program import Program
from popsim.core.formulas.scope import GROUP_SIZE, PERSONAL, SHARED, Formula, Scope
from popsim.core.fractions import Number, exact
from popsim.games.compositions import coplayer_column, count_compositions, counts_of
from popsim.games.matrix import Game, Table
from popsim.games.tabulator import Tabulator, fill_table

MOST_TABLED_CELLS = 2_000_000  # beyond it, agents work out each payoff when they need it
# Fractions take some microseconds for each operator, so larger tables are computed in floats.
_MOST_EXACT_CELLS = 5_000


@dataclass(frozen=True)
class PopulationGame:
    """Each role is played by a population. The strategies of all roles are numbered through.

    `table[i][c]` is what strategy `i` earns with the co-players `c`. In a pair, `c` is the
    opponent's strategy. In a group, it is the number of the others' composition.

    Payoffs that change, or that differ between agents of one strategy, have no table.
    `formulas[i][j]` is then what `i` earns against `j`; in groups, a row has a single formula.
    A game in groups keeps its formulas beside its table, for groups of other sizes.
    """

    roles: tuple[tuple[str, ...], ...]  # the strategies of each
    group_size: int | None = None  # None for pairs. On a network, a group is a neighborhood
    table: Table = ()
    formulas: tuple[tuple[Formula, ...], ...] = ()
    scope: Scope = dataclasses.field(default_factory=Scope)  # of the formulas
    field: bool = False  # whether agents play the field, so that an opponent makes no difference
    stated_bounds: tuple[float, float] | None = None  # of a built-in game, for any group size

    @classmethod
    def of_matrix(cls, game: Game) -> Self:
        if game.symmetric:
            return cls(roles=(game.strategies,), table=game.payoffs)
        rows, columns = len(game.strategies), len(game.column_strategies)
        table = [(0,) * rows + payoffs for payoffs in game.payoffs]
        table += [payoffs + (0,) * columns for payoffs in game.swapped().payoffs]
        return cls(roles=(game.strategies, game.column_strategies), table=tuple(table))

    @cached_property
    def two_player(self) -> Game | None:
        """The game as the solvers of matrices take it, if it is one."""
        if self.group_size or not self.fixed:
            return None
        if len(self.roles) == 1:
            return Game(self.strategies, self.table, self.strategies)
        rows = len(self.roles[0])
        payoffs = tuple(row[rows:] for row in self.table[:rows])
        column_payoffs = tuple(zip(*(row[:rows] for row in self.table[rows:]), strict=True))
        return Game(self.roles[0], payoffs, self.roles[1], column_payoffs)

    @cached_property
    def strategies(self) -> tuple[str, ...]:
        return tuple(chain(*self.roles))

    @cached_property
    def offsets(self) -> tuple[int, ...]:
        """The number of each role's first strategy, and then that of all strategies."""
        return tuple(accumulate(map(len, self.roles), initial=0))

    @cached_property
    def numbers(self) -> list[range]:
        """By role, the numbers of its strategies."""
        return [range(first, end) for first, end in pairwise(self.offsets)]

    @cached_property
    def role_of(self) -> Integers:
        """By strategy."""
        return np.repeat(np.arange(len(self.roles)), np.diff(self.offsets))

    @property
    def seats(self) -> int:
        """How many others take part in an agent's game."""
        return (self.group_size or 2) - 1

    @property
    def has_opponent(self) -> bool:
        """Whether a payoff comes from one other agent, and not from a group or the field."""
        return not (self.group_size or self.field)

    def columns_of(self, role: range) -> list[int]:
        """The columns of the table that these strategies can meet."""
        columns = range(self.cells() // len(self.strategies))
        return [column for column in columns if len(self.roles) == 1 or column not in role]

    def cells(self, group_size: int | None = None) -> int:
        """The size of its table."""
        count = len(self.strategies)
        return count * count_compositions(count, group_size - 1 if group_size else self.seats)

    @property
    def fixed(self) -> bool:
        """Whether a table holds the payoffs."""
        return bool(self.table)

    @cached_property
    def matrix(self) -> Floats:
        """The table in floats. It is blank if the payoffs are not `fixed`."""
        if self.fixed:
            return np.array(self.table, dtype=float)
        return np.zeros(self.cells()).reshape(len(self.strategies), -1)

    @cached_property
    def program(self) -> Program:
        """The formulas that agents must work out as they play: none if the payoffs are `fixed`."""
        return Program(() if self.fixed else tuple(chain(*self.formulas)))

    @property
    def personal(self) -> bool:
        """Whether a payoff depends on attributes or degrees."""
        return bool(self.program.reads & PERSONAL)

    @property
    def changing(self) -> bool:
        """Whether payoffs depend on time, the shares or the environment."""
        return bool(self.program.reads & SHARED)

    def tabulator(self) -> Tabulator:
        return Tabulator.of(self.program, len(self.strategies), self.group_size)

    def without_table(self) -> Self:
        """The same game, played by its formulas if it has any."""
        return replace(self, table=()) if self.formulas and self.fixed else self

    def with_table(self) -> Self:
        """A game of formulas with its table, wherever one can hold it."""
        if self.personal or self.changing or self.cells() > MOST_TABLED_CELLS:
            return self
        if self.group_size:
            return replace(self, table=self._tabulate(self.group_size))
        return type(self)(roles=self.roles, table=self._tabulate(None))

    def table_for(self, seats: int) -> Table:
        """The fixed table for this number of co-players."""
        return self.table if seats == self.seats else self._tabulate(seats + 1)

    def between(self, pair: tuple[int, int], seats: int) -> Self:
        """The fixed game of two strategies of one role, with this number of co-players.

        Column `k` is for co-players of whom `k` play the second.
        """
        whole, columns = self.table_for(seats), []
        for seconds in range(seats + 1):
            coplayers = np.zeros(len(self.strategies), np.int64)
            coplayers[list(pair)] = seats - seconds, seconds
            columns.append(coplayer_column(coplayers, -1) if self.group_size else pair[seconds])
        return type(self)(
            roles=(tuple(self.strategies[own] for own in pair),),
            group_size=self.group_size and seats + 1,
            table=tuple(tuple(whole[own][column] for column in columns) for own in pair),
        )

    def payoffs_of(self, role: range) -> Floats:
        """All that these strategies can earn in a fixed game."""
        return self.matrix[np.ix_(role, self.columns_of(role))]

    def check_resolution(self) -> None:
        """Agents compute in floats, in which a huge common part would swallow the differences."""
        centered = self.without_offset()
        for role in self.numbers if centered is not self else ():
            if 0 < np.ptp(centered.payoffs_of(role)) < 1e-12 * np.abs(self.payoffs_of(role)).max():
                raise ScenarioError(
                    "game: the payoffs agree in their first 12 digits, which agents cannot tell "
                    "apart. Subtract a constant from them."
                )

    def without_offset(self) -> Self:
        """The game less any constant that dwarfs a role's differences, subtracted exactly."""
        table = list(self.table)
        for role in self.numbers if self.fixed else ():
            columns, payoffs = self.columns_of(role), self.payoffs_of(role)
            if abs(payoffs.min()) > 100 * np.ptp(payoffs):
                lowest = min(exact(table[own][column]) for own in role for column in columns)
                met = set(columns)
                for own in role:
                    cells = enumerate(table[own])
                    table[own] = tuple(exact(cell) - lowest if k in met else 0 for k, cell in cells)
        return self if table == list(self.table) else replace(self, table=tuple(table))

    def _tabulate(self, group_size: int | None) -> Table:
        if self.cells(group_size) <= _MOST_EXACT_CELLS:
            with suppress(ScenarioError):  # floats say the same, unless only `exp` overflowed
                return self._tabulate_exactly(group_size)
        count = len(self.strategies)
        cells = np.empty(self.cells(group_size)).reshape(count, -1)
        tabulator = Tabulator.of(self.without_table().program, count, group_size)
        fill_table(tabulator, self.scope.new_slots(), cells)
        return tuple(map(tuple, cells.tolist()))

    def _tabulate_exactly(self, group_size: int | None) -> Table:
        strategies = range(len(self.strategies))

        def in_pair(own: int, other: int) -> Number:
            return self.formulas[own][other].exactly({("strategy", 0): own, ("strategy", 1): other})

        def in_group(own: int, coplayers: list[int]) -> Number:
            values = {("slots", GROUP_SIZE): sum(coplayers) + 1, ("strategy", 0): own}
            for strategy, count in enumerate(coplayers):
                values["slots", self.scope.local + strategy] = count + (strategy == own)
            return self.formulas[own][0].exactly(values)

        if not group_size:
            return tuple(tuple(in_pair(own, other) for other in strategies) for own in strategies)
        columns = counts_of(len(strategies), group_size - 1).tolist()
        return tuple(tuple(in_group(own, column) for column in columns) for own in strategies)
