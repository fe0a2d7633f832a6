"""The value of a zero-sum game, by the simplex method in whole numbers."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from popsim.games.matrix import Game
from popsim.theory.equilibria.integers import ExactPayoffs, Mix, Whole, as_mix, whole
from popsim.theory.equilibria.polytope import making_best

_MOST_UNGUIDED = 16  # strategies; beyond it, exact pivots get long


class Minimax(NamedTuple):
    """What the row player can guarantee, and one optimal mix for each player."""

    value: Fraction
    row: Mix
    column: Mix


def is_constant_sum(game: Game) -> bool:
    rows, columns = game.exact_matrix, game.swapped().exact_matrix
    total = rows[0][0] + columns[0][0]
    return all(
        payoff + columns[j][i] == total
        for i, row in enumerate(rows)
        for j, payoff in enumerate(row)
    )


def minimax(payoffs: ExactPayoffs) -> Minimax:
    """Solve the zero-sum game with these exact payoffs for the row player."""
    matrix = whole(payoffs)
    height, width = matrix.shape
    positive = whole(matrix - matrix.min()) + 1
    guessed = _from_floats(positive) if min(height, width) > _MOST_UNGUIDED else None
    column, row = guessed or maximize([1] * width, positive, [1] * height)
    row_mix, column_mix = as_mix(row), as_mix(column)
    value = np.array(payoffs, dtype=object)[row.argmax()] @ column_mix
    return Minimax(value, row_mix, column_mix)


def _from_floats(payoffs: Whole) -> tuple[Whole, Whole] | None:
    """Let a floating-point solver propose the supports, then solve and check them exactly.

    None if it fails or proposes wrong ones, which leaves the work to exact pivots.
    """
    from scipy.optimize import linprog  # slow to import, and small games do not need it

    height, width = payoffs.shape
    solved = linprog(-np.ones(width), (payoffs / payoffs.max()).astype(float) + 1, np.ones(height))
    if not solved.success:
        return None
    rows, columns = np.flatnonzero(solved.ineqlin.marginals), np.flatnonzero(solved.x)
    if len(rows) != len(columns):
        return None
    losses = payoffs.max() + 1 - payoffs.T
    against_rows = making_best(payoffs[:, columns], rows.tolist())
    against_columns = making_best(losses[:, rows], columns.tolist())
    if not (against_rows and against_columns):
        return None
    column, row = np.zeros(width, dtype=object), np.zeros(height, dtype=object)
    column[columns], row[rows] = against_rows[0], against_columns[0]
    return column, row


def maximize(
    gains: Sequence[int] | Whole, matrix: Whole, bounds: Sequence[int] | Whole
) -> tuple[Whole, Whole]:
    """Maximize `gains.x` over `x >= 0` with `matrix x <= bounds`, where `bounds >= 0`.

    The optimum must be finite. Returns a positive multiple of it and of the dual solution.
    """
    height, width = matrix.shape
    table = np.zeros((height + 1, width + 1), dtype=object)
    table[:-1, :-1] = matrix
    table[:-1, -1] = bounds
    table[-1, :-1] = [-gain for gain in gains]
    outside, basis = list(range(width)), list(range(width, width + height))
    last_pivot, stalled = 1, False
    while improving := np.flatnonzero(table[-1, :-1] < 0).tolist():
        # The steepest column is quick, and Bland's rule keeps a stalled search from cycling.
        j = min(improving, key=(outside if stalled else table[-1]).__getitem__)
        limiting = np.flatnonzero(table[:-1, j] > 0).tolist()
        *_, i = min((Fraction(table[k, -1], table[k, j]), basis[k], k) for k in limiting)
        row, column, pivot = table[i].copy(), table[:, j].copy(), table[i, j]
        for k, factor in enumerate(column):
            table[k] = (pivot * table[k] - factor * row) // last_pivot
        table[i] = row
        table[:, j] = -column
        table[i, j] = last_pivot
        outside[j], basis[i] = basis[i], outside[j]
        last_pivot = pivot
        stalled = row[-1] == 0
    primal, dual = np.zeros((2, width + height), dtype=object)
    primal[basis], dual[outside] = table[:-1, -1], table[-1, :-1]
    return primal[:width], dual[width:]
