"""Small linear programs in floating point, quick enough to solve after every round."""

import numpy as np

from popsim.core.compiled import Compiled, Floats, Integers, inlined, kernel, unsigned

# Callers scale their numbers to about 1, so these hold for payoffs of any size.
_LEAST_GAIN = 1e-13
_LEAST_PIVOT = 1e-9


class Tableau(Compiled):
    """Maximize `gains.x` over `x >= 0` with `matrix x <= bounds`, where `bounds >= 0`.

    A problem fills the top left of `table`: the matrix, then the bounds to its right and the
    negated gains below it. Variables are numbered from 0, with the constraints' slacks after `x`.
    """

    table: Floats
    basis: Integers  # by row: its variable
    outside: Integers  # by column: its variable

    @classmethod
    def of_size(cls, height: int, width: int) -> "Tableau":
        return cls(
            table=np.zeros((height + 1, width + 1)),
            basis=np.zeros(height, np.int64),
            outside=np.zeros(width, np.int64),
        )

    def number_variables(self, height: int, width: int) -> None:
        for i in range(height):
            self.basis[i] = width + i
        for j in range(width):
            self.outside[j] = j

    def limiting_row(self, height: int, width: int, column: int) -> int:
        """The row whose bound stops this column's variable first, or -1."""
        row, least = -1, np.inf
        for i in range(height):
            entry = self.table[i, unsigned(column)]
            if entry > _LEAST_PIVOT:
                # The sliver of slack prefers the larger of two pivots that tie.
                ratio = (max(self.table[i, unsigned(width)], 0.0) + 1e-17) / entry
                if ratio < least:
                    row, least = i, ratio
        return row

    def pivot_on(self, height: int, width: int, row: int, column: int) -> None:
        table = self.table
        r, c = unsigned(row), unsigned(column)
        inverse = 1.0 / table[r, c]
        table[r, c] = 1.0
        for j in range(width + 1):
            table[r, j] *= inverse
        for i in range(height + 1):
            if i != row:
                factor, table[i, c] = table[i, c], 0.0
                for j in range(width + 1):
                    table[i, j] -= factor * table[r, j]
        self.basis[r], self.outside[c] = self.outside[c], self.basis[r]

    def maximize(self, height: int, width: int) -> None:
        self.number_variables(height, width)
        for _ in range(50 * (height + width)):  # a cycle is possible in theory
            column, steepest = -1, -_LEAST_GAIN
            for j in range(width):
                if self.table[unsigned(height), j] < steepest:
                    column, steepest = j, self.table[unsigned(height), j]
            row = self.limiting_row(height, width, column) if column >= 0 else -1
            if row < 0:
                return
            self.pivot_on(height, width, row, column)

    def read_solution(self, height: int, width: int, mix: Floats) -> None:
        """Write `x` into `mix`, scaled to add up to 1."""
        mix[:] = 0.0
        for i in range(height):
            if self.basis[i] < width:
                mix[self.basis[i]] = max(self.table[i, width], 0.0)
        normalize(mix)


@inlined
def normalize(weights: Floats) -> None:
    total = 0.0
    for weight in weights:
        total += weight
    for k in range(len(weights)):
        weights[k] = weights[k] / total if total > 0.0 else 1.0 / len(weights)


@inlined
def extremes(numbers: Floats) -> tuple[float, float]:
    least = greatest = numbers[0]
    for number in numbers:
        least, greatest = min(least, number), max(greatest, number)
    return least, greatest


@inlined
def maximin(tableau: Tableau, payoffs: Floats, row_mix: Floats, column_mix: Floats) -> float:
    """The value of a zero-sum game, whose row's payoffs are flat. Writes both optimal mixes."""
    height, width = len(row_mix), len(column_mix)
    table = tableau.table
    least, greatest = extremes(payoffs)
    if least == greatest:
        row_mix[:] = 1.0 / height
        column_mix[:] = 1.0 / width
        return least
    span = greatest - least
    for i in range(height):
        for j in range(width):
            table[i, j] = 1.0 + (payoffs[unsigned(i * width + j)] - least) / span
        table[i, width] = 1.0
    table[height, :width] = -1.0
    table[height, width] = 0.0
    tableau.maximize(height, width)
    tableau.read_solution(height, width, column_mix)
    row_mix[:] = 0.0
    for j in range(width):
        if tableau.outside[j] >= width:
            row_mix[tableau.outside[j] - width] = max(table[height, j], 0.0)
    normalize(row_mix)
    return least + (1.0 / table[height, width] - 1.0) * span


@kernel
def solve_stages(
    tableau: Tableau,
    payoffs: Floats,
    cell_starts: Integers,
    slot_starts: Integers,
    rows: Floats,
    columns: Floats,
    values: Floats,
) -> None:
    """`maximin` in every state of a stochastic game. Mixes are by slot."""
    for state in range(len(values)):
        if cell_starts[state + 1] > cell_starts[state]:
            values[state] = maximin(
                tableau,
                payoffs[cell_starts[state] : cell_starts[state + 1]],
                rows[slot_starts[0, state] : slot_starts[0, state + 1]],
                columns[slot_starts[1, state] : slot_starts[1, state + 1]],
            )


def solve_zero_sum(payoffs: Floats) -> tuple[float, Floats, Floats]:
    """The value, and the row's and the column's optimal mix."""
    height, width = payoffs.shape
    row, column = np.empty(height), np.empty(width)
    value = np.empty(1)
    cells = np.array([0, payoffs.size])
    slots = np.array([[0, height], [0, width]])
    flat = np.array(payoffs, float).ravel()
    solve_stages(Tableau.of_size(height, width), flat, cells, slots, row, column, value)
    return value.item(), row, column
