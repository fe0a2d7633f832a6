"""Ways to value one state of a game from both players' payoffs, inside kernels."""

from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Compiled, Floats, inlined
from popsim.learning.theory.simplex import Tableau, extremes, maximin

_GOLDEN = 0.6180339887498949
_NUDGE = 1e-8  # uneven bounds keep the simplex method from circling at a degenerate corner


class Stage(NamedTuple):
    """One state's game, and room for its solution."""

    row_payoffs: Floats  # by cell
    column_payoffs: Floats
    row_mix: Floats
    column_mix: Floats
    joint: Floats  # by cell; only a solver that correlates the players writes it


class StageSolver(Compiled):
    def solve_stage(self, stage: Stage) -> tuple[float, float]:
        """Read the payoffs, write the mixes, and return both players' values."""
        raise NotImplementedError


@inlined
def _nudge(constraint: int) -> float:
    return _NUDGE * (1.0 + (constraint * _GOLDEN) % 1.0)


@inlined
def _floor_and_span(payoffs: Floats) -> tuple[float, float]:
    least, greatest = extremes(payoffs)
    return least, greatest - least if greatest > least else 1.0


@inlined
def _play_cell(stage: Stage, cell: int) -> tuple[float, float]:
    stage.row_mix[:] = 0.0
    stage.column_mix[:] = 0.0
    stage.row_mix[cell // len(stage.column_mix)] = 1.0
    stage.column_mix[cell % len(stage.column_mix)] = 1.0
    return stage.row_payoffs[cell], stage.column_payoffs[cell]


@inlined
def _is_equilibrium(stage: Stage, cell: int) -> bool:
    width = len(stage.column_mix)
    column = cell % width
    for rival in range(column, len(stage.row_payoffs), width):
        if stage.row_payoffs[rival] > stage.row_payoffs[cell]:
            return False
    for rival in range(cell - column, cell - column + width):
        if stage.column_payoffs[rival] > stage.column_payoffs[cell]:
            return False
    return True


class Foe(StageSolver):
    """The column is out to hurt the row."""

    tableau: Tableau

    def solve_stage(self, stage: Stage) -> tuple[float, float]:
        value = maximin(self.tableau, stage.row_payoffs, stage.row_mix, stage.column_mix)
        return value, -value


class Friend(StageSolver):
    """The other player is out to help `side`."""

    side: int

    def solve_stage(self, stage: Stage) -> tuple[float, float]:
        payoffs = stage.column_payoffs if self.side else stage.row_payoffs
        best = 0
        for cell in range(len(payoffs)):
            best = cell if payoffs[cell] > payoffs[best] else best
        return _play_cell(stage, best)


class Nash(StageSolver):
    """The pure equilibrium with the greatest total, or else the end of a Lemke-Howson path."""

    rows: Tableau  # the row's weights, bounded by the column's replies
    columns: Tableau

    def solve_stage(self, stage: Stage) -> tuple[float, float]:
        height, width = len(stage.row_mix), len(stage.column_mix)
        own, other = stage.row_payoffs, stage.column_payoffs
        best, greatest = -1, -np.inf
        for cell in range(height * width):
            if own[cell] + other[cell] > greatest and _is_equilibrium(stage, cell):
                best, greatest = cell, own[cell] + other[cell]
        if best >= 0:
            return _play_cell(stage, best)

        self.follow_path(stage)
        row_value = column_value = 0.0
        for cell in range(height * width):
            chance = stage.row_mix[cell // width] * stage.column_mix[cell % width]
            row_value += chance * own[cell]
            column_value += chance * other[cell]
        return row_value, column_value

    def follow_path(self, stage: Stage) -> None:
        """Labels number the row's actions and then the column's."""
        height, width = len(stage.row_mix), len(stage.column_mix)
        _fill_polytope(self.rows, stage.column_payoffs, width, height, down=1, across=width)
        _fill_polytope(self.columns, stage.row_payoffs, height, width, down=width, across=1)
        label, labels = 0, height + width
        for turn in range(1_000 * labels):
            tableau = self.columns if turn % 2 else self.rows
            tall, wide = (height, width) if turn % 2 else (width, height)
            shift = height if turn % 2 else 0
            column = 0
            for j in range(wide):
                column = j if (tableau.outside[j] + shift) % labels == label else column
            row = tableau.limiting_row(tall, wide, column)
            if row < 0:
                break
            tableau.pivot_on(tall, wide, row, column)
            label = (tableau.outside[column] + shift) % labels
            if label == 0:
                break
        self.rows.read_solution(width, height, stage.row_mix)
        self.columns.read_solution(height, width, stage.column_mix)


@inlined
def _fill_polytope(
    tableau: Tableau, payoffs: Floats, height: int, width: int, down: int, across: int
) -> None:
    """`down` and `across` are the strides of `payoffs` along the table's axes."""
    least, span = _floor_and_span(payoffs)
    for i in range(height):
        for j in range(width):
            tableau.table[i, j] = 1.0 + (payoffs[i * down + j * across] - least) / span
        tableau.table[i, width] = 1.0 + _nudge(i)
    tableau.table[height, :] = 0.0
    tableau.number_variables(height, width)


class Correlated(StageSolver):
    """The correlated equilibrium with the greatest total payoff."""

    tableau: Tableau

    @classmethod
    def of_size(cls, height: int, width: int) -> "Correlated":
        limits = height * (height - 1) + width * (width - 1) + 1
        return cls(tableau=Tableau.of_size(limits, height * width))

    def solve_stage(self, stage: Stage) -> tuple[float, float]:
        height, width = len(stage.row_mix), len(stage.column_mix)
        own, other = stage.row_payoffs, stage.column_payoffs
        table, cells = self.tableau.table, height * width
        limits = _add_obedience(table, 0, own, height, width, down=width, across=1)
        limits = _add_obedience(table, limits, other, width, height, down=1, across=width)
        own_least, own_span = _floor_and_span(own)
        least, span = _floor_and_span(other)
        # Gains are positive, so the chances add up to their bound of 1.
        table[limits, : cells + 1] = 1.0
        for cell in range(cells):
            total = own[cell] - own_least + (other[cell] - least)
            table[limits + 1, cell] = -1.0 - total / (own_span + span)
        table[limits + 1, cells] = 0.0
        self.tableau.maximize(limits + 1, cells)
        self.tableau.read_solution(limits + 1, cells, stage.joint)

        stage.row_mix[:] = 0.0
        stage.column_mix[:] = 0.0
        row_value = column_value = 0.0
        for cell in range(cells):
            stage.row_mix[cell // width] += stage.joint[cell]
            stage.column_mix[cell % width] += stage.joint[cell]
            row_value += stage.joint[cell] * own[cell]
            column_value += stage.joint[cell] * other[cell]
        return row_value, column_value


@inlined
def _add_obedience(
    table: Floats, row: int, payoffs: Floats, own: int, others: int, down: int, across: int
) -> int:
    """A constraint for each action that a player is told, and each that it could play instead."""
    _, span = _floor_and_span(payoffs)
    for told in range(own):
        for instead in range(own):
            if instead != told:
                table[row, : own * others] = 0.0
                for reply in range(others):
                    cell = told * down + reply * across
                    table[row, cell] = (
                        payoffs[instead * down + reply * across] - payoffs[cell]
                    ) / span
                table[row, own * others] = _nudge(row)
                row += 1
    return row
