"""Working out a table of payoffs from their formulas, in a kernel."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from popsim.core.compiled import Compiled, Floats, Integers, kernel
from popsim.core.formulas.program import Code, Player, Program
from popsim.core.formulas.scope import GROUP_SIZE
from popsim.games.compositions import counts_of


class Tabulator(Compiled):
    code: Code
    coplayers: Floats  # by column and strategy, in a game in groups; otherwise empty
    columns: Integers  # by strategy: the first column that it meets, and the one past the last

    @classmethod
    def of(cls, program: Program, columns: Sequence[range], group_size: int | None) -> Self:
        coplayers = np.empty((0, len(columns)))
        if program and group_size:
            coplayers = counts_of(len(columns), group_size - 1).astype(float)
        ends = [(met.start, met.stop) if program else (0, 0) for met in columns]
        return cls(program.code, coplayers, np.array(ends))

    def fill_table(self, slots: Floats, cells: Floats) -> None:
        """Give each cell its value for the slots as they stand."""
        count = len(cells)
        members = len(slots) - count  # the first slot of a group's counts
        for own in range(count):
            player = Player(0.0, float(own), 0.0, 0)
            for column in range(self.columns[own, 0], self.columns[own, 1]):
                case = own * cells.shape[1] + column
                if len(self.coplayers):
                    case = own
                    slots[GROUP_SIZE] = 1.0
                    for strategy in range(count):
                        slots[members + strategy] = self.coplayers[column, strategy]
                        slots[GROUP_SIZE] += self.coplayers[column, strategy]
                    slots[members + own] += 1.0
                opponent = Player(0.0, float(column), 0.0, 0)
                cells[own, column] = self.code.evaluate(case, slots, player, opponent)


@kernel
def fill_table(tabulator: Tabulator, slots: Floats, cells: Floats) -> None:
    tabulator.fill_table(slots, cells)
