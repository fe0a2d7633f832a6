"""Where one game's payoff comes from, a table or formulas, and how payoffs become a fitness."""

from itertools import chain

import numpy as np

from popsim.agents.setting import Setting
from popsim.agents.world import World
from popsim.core.compiled import Compiled, Floats, Integers, unsigned
from popsim.core.formulas.program import ANYONE, Code
from popsim.core.formulas.scope import GROUP_SIZE
from popsim.core.intrinsics import select
from popsim.games.compositions import coplayer_column
from popsim.games.ties import fitness, grain_for, in_binary_units, in_whole_units


class Payoffs(Compiled):
    units: float  # how many of them make a payoff of 1
    grain: float | None

    def in_pair(self, world: World, agent: int, strategy: int, opponent: int) -> float:
        """What the agent earns by playing `strategy`. In self-play it is its own opponent."""
        met = select(opponent == agent, strategy, world.strategy_of(opponent))
        return self.in_column(world, agent, strategy, met, opponent)

    def in_column(self, world: World, agent: int, strategy: int, column: int, other: int) -> float:
        """The same with the co-players of this column. If there is just one, it is `other`."""
        raise NotImplementedError

    def in_group(
        self, world: World, agent: int, strategy: int, members: Integers, without: int, seats: int
    ) -> float:
        """The same among `seats` co-players: the `members`, less one of strategy `without`."""
        raise NotImplementedError

    def as_fitness(self, total: float, games: float) -> float:
        return fitness(total, games, self.units, self.grain)


class FromTable(Payoffs):
    cells: Floats | Integers  # for groups of several sizes, their tables side by side
    first_column: Integers  # by the number of co-players: where that table begins

    def in_column(self, world: World, agent: int, strategy: int, column: int, other: int) -> float:
        return self.cells[unsigned(strategy), unsigned(column)]

    def in_group(
        self, world: World, agent: int, strategy: int, members: Integers, without: int, seats: int
    ) -> float:
        column = self.first_column[unsigned(seats)] + coplayer_column(members, without)
        return self.cells[unsigned(strategy), unsigned(column)]


class FromFormulas(Payoffs):
    code: Code
    columns: int

    def in_column(self, world: World, agent: int, strategy: int, column: int, other: int) -> float:
        own, opponent = world.as_player(agent, strategy), world.as_player(other, column)
        return self.code.evaluate(strategy * self.columns + column, world.slots, own, opponent)

    def in_group(
        self, world: World, agent: int, strategy: int, members: Integers, without: int, seats: int
    ) -> float:
        first = len(world.slots) - len(members)
        world.slots[GROUP_SIZE] = seats + 1
        for each in range(len(members)):
            world.slots[first + each] = members[each] - (each == without) + (each == strategy)
        return self.code.evaluate(strategy, world.slots, world.as_player(agent, strategy), ANYONE)


def payoffs_of(setting: Setting) -> Payoffs:
    game = setting.game
    if game.fixed:
        return setting.shared(table_of)
    return FromFormulas(
        units=1.0,
        grain=setting.process.grain,
        code=game.program.code,
        columns=len(game.formulas[0]),
    )


def table_of(setting: Setting) -> FromTable:
    """In whole units if a fitness is a sum of payoffs, so that it is exact."""
    process, revision = setting.process, setting.revision
    tables = [setting.game.table_for(seats) for seats in setting.seats]
    table = tuple(tuple(chain(*rows)) for rows in zip(*tables, strict=True))
    first_column = np.zeros(setting.seats[-1] + 1, np.int64)
    first_column[list(setting.seats[1:])] = np.cumsum([len(each[0]) for each in tables[:-1]])

    cells: Floats | Integers
    grain = None
    if revision.fitness == "pairing":
        cells, units = setting.game.matrix, 1.0
    elif revision.fitness == "sampled":
        cells, units = in_whole_units(table, revision.opponents)
    elif process.degrees and process.degrees.weighted:
        # Weighted payoffs are no whole numbers, so their sums need rounding too.
        strongest = process.degrees.range[1] + process.own_games
        cells, units = in_binary_units(setting.game.matrix, max(strongest, 1))
        grain = grain_for(setting.game.matrix * (strongest if revision.fitness == "total" else 1))
    else:
        most_opponents = setting.degrees[-1] if setting.on_network else setting.size
        if process.rates:
            most_opponents = process.rates.most_living
        cells, units = in_whole_units(table, most_opponents + 1)
    return FromTable(units=units, grain=grain, cells=cells, first_column=first_column)
