"""Two-player games, given by payoff matrices."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from string import ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from popsim.core.errors import ScenarioError
from popsim.core.numbers import Number, exact, read_number

Table = tuple[tuple[Number, ...], ...]
ExactMatrix = list[list[Fraction]]

MOST_STRATEGIES = 1_024


@dataclass(frozen=True)
class Game:
    """A game of two players, given by its payoffs. Make one with `Game.of`.

    `payoffs[i][j]` is what strategy `i` earns against `j`. In an asymmetric game
    `column_payoffs[i][j]` is what the column player earns meanwhile.
    """

    strategies: tuple[str, ...]
    payoffs: Table
    column_strategies: tuple[str, ...]
    column_payoffs: Table | None = None

    @classmethod
    def of(
        cls,
        payoffs: object,
        column_payoffs: object = None,
        *,
        strategies: Sequence[object] | None = None,
        column_strategies: Sequence[object] | None = None,
        zero_sum: bool = False,
        parameters: Mapping[str, Number] | None = None,
        read: Callable[[Any, str], Number] | None = None,
    ) -> "Game":
        """Make a game from lists, NumPy arrays or labeled DataFrames of numbers or formulas.

        Args:
            payoffs: Row `i`, column `j` is what `i` earns against `j`.
            column_payoffs: For an asymmetric game, what the column earns in the same cell.
            strategies: The row's names. By default a DataFrame's labels, or else A, B, C, ...
            column_strategies: The column's names in an asymmetric game.
            zero_sum: Whether the column earns the negative of `payoffs`.
            parameters: The numbers that formulas in the cells name.
            read: Takes a cell and its key, where cells are not to be read as numbers.

        Example:
            ```python
            game = popsim.Game.of([[-2, 6], [0, 3]], strategies=["Hawk", "Dove"])
            print(popsim.analyze(game).summary["ess"])
            ```
        """
        read = read or partial(read_number, parameters=parameters)
        if zero_sum and column_payoffs is not None:
            raise ScenarioError("game.zero_sum sets the column's payoffs. Remove column_payoffs.")
        asymmetric = zero_sum or column_payoffs is not None
        if column_strategies is not None and not asymmetric:
            raise ScenarioError(
                "game.column_strategies belongs to an asymmetric game. "
                "Add column_payoffs or zero_sum = true, or remove it."
            )
        if strategies is None:
            strategies = _labels(payoffs, "index")
        if column_strategies is None:
            column_strategies = _labels(payoffs, "columns") if asymmetric else strategies

        table = _read_table(payoffs, "game.payoffs", strategies, column_strategies, read)
        height, width = len(table), len(table[0])
        if height != width and not asymmetric:
            raise ScenarioError(
                f"game.payoffs is {height}x{width}, but a symmetric game is square. "
                "Complete it, or add column_payoffs for an asymmetric game."
            )
        rows = read_names(strategies, height, "game.strategies")
        if column_strategies is None and width == height:
            column_strategies = rows
        columns = read_names(column_strategies, width, "game.column_strategies")
        if not asymmetric:
            return cls(rows, table, columns)
        if zero_sum:
            return cls(rows, table, columns, tuple(tuple(-cell for cell in row) for row in table))
        other = _read_table(column_payoffs, "game.column_payoffs", rows, columns, read)
        if (len(other), len(other[0])) != (height, width):
            raise ScenarioError(
                f"game.column_payoffs is {len(other)}x{len(other[0])}. Make it {height}x{width} "
                "like game.payoffs, with a row for each of the row player's strategies."
            )
        return cls(rows, table, columns, other)

    @property
    def symmetric(self) -> bool:
        """Whether the game has a single role, so that one population plays it."""
        return self.column_payoffs is None

    @cached_property
    def matrix(self) -> NDArray[np.float64]:
        return np.array(self.payoffs, dtype=float)

    @cached_property
    def exact_matrix(self) -> ExactMatrix:
        return [[exact(cell) for cell in row] for row in self.payoffs]

    def swapped(self) -> "Game":
        """The game as the column player sees it."""
        return self if self.symmetric else self._swapped

    @cached_property
    def _swapped(self) -> "Game":
        assert self.column_payoffs is not None
        own, other = _transposed(self.column_payoffs), _transposed(self.payoffs)
        return Game(self.column_strategies, own, self.strategies, other)

    def with_two_roles(self) -> "Game":
        """The same game, with the column player's payoffs spelled out."""
        if not self.symmetric:
            return self
        return Game(self.strategies, self.payoffs, self.strategies, _transposed(self.payoffs))

    def between_types(self, mixes: Mapping[str, Sequence[Fraction]]) -> "Game":
        """The game `P U Pᵀ` between types that each play a fixed mix of these strategies."""
        weights = np.array(list(mixes.values()), dtype=object)
        payoffs = weights @ np.array(self.exact_matrix, dtype=object) @ weights.T
        return Game(tuple(mixes), tuple(map(tuple, payoffs)), tuple(mixes))

    def to_frame(self) -> pd.DataFrame:
        """The payoffs as text, with "row, column" in each cell of an asymmetric game."""
        tables = [table for table in (self.payoffs, self.column_payoffs) if table is not None]
        cells = [
            [", ".join(map(str, cell)) for cell in zip(*rows, strict=True)]
            for rows in zip(*tables, strict=True)
        ]
        return pd.DataFrame(cells, list(self.strategies), list(self.column_strategies))

    def __repr__(self) -> str:
        return repr(self.to_frame())

    def _repr_html_(self) -> str | None:
        return self.to_frame()._repr_html_()


def read_names(typed: Sequence[object] | None, count: int, key: str) -> tuple[str, ...]:
    """`count` distinct strategy names: the user's, or else A, B, C, ..."""
    if typed is None:
        if count <= len(ascii_uppercase):
            return tuple(ascii_uppercase[:count])
        return tuple(f"S{number}" for number in range(1, count + 1))
    names = tuple(str(name) for name in typed)
    if len(names) != count:
        raise ScenarioError(
            f"{key} has {len(names)} names, but the payoffs are for {count} strategies. "
            "Give one name for each."
        )
    for name, uses in Counter(names).items():
        if uses > 1:
            raise ScenarioError(f"{key} has {name!r} {uses} times. Make the names distinct.")
        if not name.strip() or any(character < " " for character in name):
            raise ScenarioError(f"{key}: {name!r} is blank or has control characters. Rename it.")
    return names


def _transposed(table: Table) -> Table:
    return tuple(zip(*table, strict=True))


def _labels(payoffs: object, axis: str) -> list[object] | None:
    """A DataFrame's labels, unless they are only pandas' own numbering."""
    if not isinstance(payoffs, pd.DataFrame):
        return None
    labels = getattr(payoffs, axis)
    if axis == "index" and isinstance(labels, pd.RangeIndex) and len(labels) == payoffs.shape[1]:
        labels = payoffs.columns
    return None if isinstance(labels, pd.RangeIndex) else list(labels)


def _in_order(
    frame: pd.DataFrame, axis: str, names: Sequence[object] | None, key: str
) -> pd.DataFrame:
    """A DataFrame is read by its labels, never by position."""
    labels = getattr(frame, axis)
    if names is None or isinstance(labels, pd.RangeIndex):
        return frame
    found, wanted = [str(label) for label in labels], [str(name) for name in names]
    if sorted(found) != sorted(wanted):
        raise ScenarioError(
            f"{key}: the DataFrame's {axis} labels are {found}, but the strategies are {wanted}. "
            "Use the same names, in any order."
        )
    return frame.take([found.index(name) for name in wanted], axis=axis)


def _read_table(
    typed: Any,
    key: str,
    row_names: Sequence[object] | None,
    column_names: Sequence[object] | None,
    read: Callable[[Any, str], Number],
) -> Table:
    if isinstance(typed, pd.DataFrame):
        ordered = _in_order(_in_order(typed, "index", row_names, key), "columns", column_names, key)
        typed = list(zip(*(column.to_numpy() for _, column in ordered.items()), strict=True))
    if not _is_filled_list(typed) or not all(_is_filled_list(row) for row in typed):
        raise ScenarioError(f"{key}: write a list of rows, such as [[3, 0], [5, 1]].")
    if max(len(typed), len(typed[0])) > MOST_STRATEGIES:
        raise ScenarioError(f"{key}: use at most {MOST_STRATEGIES:,} strategies.")
    for number, row in enumerate(typed, 1):
        if len(row) != len(typed[0]):
            raise ScenarioError(
                f"{key}: row {number} has {len(row)} entries, but row 1 has {len(typed[0])}. "
                "Give every row one payoff for each opposing strategy."
            )
    return tuple(
        tuple(read(cell, f"{key}, row {i}, column {j}") for j, cell in enumerate(row, 1))
        for i, row in enumerate(typed, 1)
    )


def _is_filled_list(typed: object) -> bool:
    if isinstance(typed, np.ndarray):
        return typed.ndim > 0 and len(typed) > 0
    return isinstance(typed, list | tuple) and len(typed) > 0
