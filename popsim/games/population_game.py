"""The game that agents play: its roles, its seats, and its payoffs as a table or as formulas."""

import dataclasses
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise, product
from typing import Self

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.core.formulas.program import Program
from popsim.core.formulas.scope import GROUP_SIZE, PERSONAL, ROW_AND_COLUMN, SHARED, Formula, Scope
from popsim.core.fractions import Number, exact
from popsim.games.compositions import compositions, coplayer_column, count_compositions, counts_of
from popsim.games.matrix import Game, Table
from popsim.games.profiles import Profiles
from popsim.games.tabulator import Tabulator, fill_table

MOST_TABLED_CELLS = 2_000_000  # beyond it, agents work out each payoff when they need it
# Fractions take some microseconds for each operator, so larger groups are tabled in floats.
_MOST_EXACT_CELLS = 5_000


@dataclass(frozen=True)
class PopulationGame:
    """Each role is played by a population. The strategies of all roles are numbered through.

    `table[i][c]` is what strategy `i` earns with the `coplayers[c]`. In a pair, `c` is the
    opponent's strategy. With several roles, a strategy meets only the `columns_of` its role, and
    has 0 in the others.

    Payoffs that change, or that differ between agents of one strategy, have no table.
    `formulas[i][j]` is then what `i` earns in column `j`; in groups, a row has a single formula.
    A game in groups keeps its formulas beside its table, for groups of other sizes.
    """

    roles: tuple[tuple[str, ...], ...]  # the strategies of each
    group_size: int | None = None  # None for pairs. On a network, a group is a neighborhood
    table: Table = ()
    formulas: tuple[tuple[Formula, ...], ...] = ()
    scope: Scope = dataclasses.field(default_factory=Scope)  # of the formulas
    field: bool = False  # whether agents play the field, so that an opponent makes no difference
    stated_bounds: tuple[float, float] | None = None  # of a built-in game, for any group size
    role_names: tuple[str, ...] = ()  # empty unless the scenario names them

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
        if self.group_size or self.seats > 1 or not self.fixed:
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
    def naming(self) -> Scope:
        """A scope that knows nothing but the names of the roles and strategies."""
        return Scope(populations=self.roles, roles=self.role_names or ROW_AND_COLUMN)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """`strategies`, with their roles where a name is shared, and for a row and a column."""
        if len(self.roles) > 1 and not self.role_names:
            return self.naming.with_roles
        return tuple(self.naming.known_as(name)[k] for k, name in enumerate(self.strategies))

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
        return (self.group_size or max(len(self.roles), 2)) - 1

    @property
    def has_opponent(self) -> bool:
        """Whether a payoff comes from one other agent, and not from several or the field."""
        return self.seats == 1 and not (self.group_size or self.field)

    @cached_property
    def coplayers(self) -> Integers:
        """By column and seat: their strategies, rising."""
        if len(self.roles) == 1:
            return np.array(compositions(len(self.strategies), self.seats))
        # The last role's columns come first, so that in a pair a column is the opponent's strategy.
        others = ([other for other in self.numbers if other != own] for own in self.numbers[::-1])
        return np.array([profile for roles in others for profile in product(*roles)])

    def columns_of(self, role: range) -> range:
        """The columns of the table that the strategies of this role can meet."""
        if len(self.roles) == 1:
            return range(count_compositions(len(role), self.seats))
        profiles = math.prod(map(len, self.roles))
        first = sum(profiles // len(later) for later in self.numbers if later.start > role.start)
        return range(first, first + profiles // len(role))

    @cached_property
    def profiles(self) -> Profiles:
        """For kernels, in a game of several roles."""
        return Profiles.of(self.coplayers, self._columns(None))

    def cells(self, group_size: int | None = None) -> int:
        """The size of its table."""
        count = len(self.strategies)
        if len(self.roles) > 1:
            return count * self.columns_of(self.numbers[0]).stop
        return count * count_compositions(count, group_size - 1 if group_size else self.seats)

    @property
    def fixed(self) -> bool:
        """Whether a table holds the payoffs."""
        return bool(self.table)

    @property
    def has_payoffs(self) -> bool:
        """False if all are 0, as they are where a model with [rates] leaves them out."""
        return not self.fixed or any(map(any, self.table))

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
        return Tabulator.of(self.program, self._columns(self.group_size), self.group_size)

    def _columns(self, group_size: int | None) -> list[range]:
        """By strategy."""
        if group_size:
            return [range(self.cells(group_size) // len(self.strategies))] * len(self.strategies)
        by_role = [self.columns_of(role) for role in self.numbers]
        return [by_role[role] for role in self.role_of]

    def without_table(self) -> Self:
        """The same game, played by its formulas if it has any."""
        return replace(self, table=()) if self.formulas and self.fixed else self

    def with_table(self) -> Self:
        """A game of formulas with its table, wherever one can hold it."""
        if self.personal or self.changing:
            return self
        if not self.group_size:
            return type(self)(self.roles, table=self._tabulate(None), role_names=self.role_names)
        if self.cells() > MOST_TABLED_CELLS:
            return self
        return replace(self, table=self._tabulate(self.group_size))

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
                for own in role:
                    cells = enumerate(table[own])
                    table[own] = tuple(exact(u) - lowest if k in columns else 0 for k, u in cells)
        return self if table == list(self.table) else replace(self, table=tuple(table))

    def _tabulate(self, group_size: int | None) -> Table:
        if self.cells(group_size) <= _MOST_EXACT_CELLS or not group_size:
            with suppress(ScenarioError):  # floats say the same, unless only `exp` overflowed
                return self._tabulate_exactly(group_size)
        cells = np.zeros(self.cells(group_size)).reshape(len(self.strategies), -1)
        program = self.without_table().program
        tabulator = Tabulator.of(program, self._columns(group_size), group_size)
        fill_table(tabulator, self.scope.new_slots(), cells)
        return tuple(map(tuple, cells.tolist()))

    def _tabulate_exactly(self, group_size: int | None) -> Table:
        strategies = range(len(self.strategies))

        def in_column(own: int, column: int) -> Number:
            formula = self.formulas[own][column]
            return formula.exactly({("strategy", 0): own, ("strategy", 1): column})

        def in_group(own: int, coplayers: list[int]) -> Number:
            values = {("slots", GROUP_SIZE): sum(coplayers) + 1, ("strategy", 0): own}
            for strategy, count in enumerate(coplayers):
                values["slots", self.scope.local + strategy] = count + (strategy == own)
            return self.formulas[own][0].exactly(values)

        if not group_size:
            every = range(len(self.formulas[0]))
            return tuple(tuple(in_column(own, column) for column in every) for own in strategies)
        columns = counts_of(len(strategies), group_size - 1).tolist()
        return tuple(tuple(in_group(own, column) for column in columns) for own in strategies)
