"""`expected` and `total` in mixed populations, where fitness depends on the strategy alone."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from popsim.agents.earnings.payoffs import table_of
from popsim.agents.setting import Setting
from popsim.agents.world import Earnings, World
from popsim.core.compiled import Booleans, Floats, unsigned
from popsim.core.errors import ScenarioError
from popsim.core.intrinsics import select
from popsim.core.stream import Stream
from popsim.games.compositions import Samples
from popsim.games.population_game import MOST_TABLED_CELLS
from popsim.games.profiles import Profiles
from popsim.games.tabulator import Tabulator
from popsim.games.ties import fitness, grain_for


class ByStrategy(Earnings):
    tabulator: Tabulator
    grain: float | None
    averages: bool  # whether fitness is the mean over an agent's games, or their sum

    def payoff(self, world: World, agent: int, strategy: int, stream: Stream) -> float:
        return self.payoff_as(world, world.strategy_of(agent), strategy)

    def mean_fitness(self, world: World, agent: int) -> float:
        first, end = world.structure.choices(agent)
        total = 0.0
        for strategy in range(first, end):
            if world.counts[strategy]:
                total += world.counts[strategy] * self.payoff_as(world, strategy, strategy)
        return total / (world.structure.peers(agent) + 1)

    def count_games(self, world: World, games: Floats, own_games: int) -> None:
        """By strategy, where births and deaths change what a total is divided by."""
        if self.averages and not world.structure.is_fixed():
            for population in range(world.structure.populations()):
                anyone = world.structure.members(population)[0]
                first, end = world.structure.choices(anyone)
                for strategy in range(first, end):
                    games[strategy] = max(world.structure.games(anyone) + own_games, 1.0)


def _divisors(setting: Setting) -> Floats:
    """By strategy: how many games a fitness averages, or 1 if it is their total."""
    if setting.revision.fitness == "total":
        return np.ones(setting.strategies)
    return np.array(setting.process.games_played(), float)[setting.process.population_of]


class AgainstEveryone(ByStrategy):
    against: NDArray  # `against[j, i]` is what `i` earns against `j`, in `units`: whole if fixed
    units: float
    totals: NDArray  # by strategy: its earnings against all agents
    games: Floats  # by strategy: what its total is divided by
    self_play: bool

    @classmethod
    def new(cls, setting: Setting) -> Self:
        process, fixed = setting.process, setting.game.fixed
        against = setting.shared(_by_opponent) if fixed else setting.own_table()
        return cls(
            tabulator=setting.tabulator,
            grain=None if fixed else process.grain,
            averages=setting.revision.fitness != "total",
            against=against,
            units=setting.shared(table_of).units if fixed else 1.0,
            totals=np.zeros_like(against[0]),
            games=_divisors(setting),
            self_play=setting.revision.self_play,
        )

    def payoff_as(self, world: World, own: int, strategy: int) -> float:
        played = unsigned(strategy)
        total = self.totals[played] - self.against[unsigned(own), played]
        if self.self_play:
            total += self.against[played, played]
        return fitness(total, self.games[played], self.units, self.grain)

    def switched(self, world: World, agent: int, old: int, new: int) -> None:
        gained, lost = self.against[unsigned(new)], self.against[unsigned(old)]
        for strategy in range(len(self.totals)):
            self.totals[strategy] += gained[strategy] - lost[strategy]

    def tally(self, world: World) -> None:
        self.count_games(world, self.games, self.self_play)
        self.totals[:] = 0
        for opponent in range(len(self.totals)):
            for strategy in range(len(self.totals)):
                self.totals[strategy] += world.counts[opponent] * self.against[opponent, strategy]

    def tallies_after(self, switches: int) -> bool:
        return switches > len(self.totals)

    def retabulate(self, world: World) -> None:
        self.tabulator.fill_table(world.slots, self.against.T)


def _by_opponent(setting: Setting) -> NDArray:
    return np.ascontiguousarray(setting.shared(table_of).cells.T)


class InEveryProfile(ByStrategy):
    """With three roles or more: over every choice of an agent from each other role."""

    payoffs: Floats
    profiles: Profiles
    games: Floats  # by strategy: what its total is divided by
    known: Floats  # by strategy: its fitness, or NaN if that is out of date

    @classmethod
    def new(cls, setting: Setting) -> Self:
        game = setting.game
        bounds = np.array(setting.process.fitness_ranges())
        bounded = game.fixed and np.isfinite(bounds).all()
        return cls(
            tabulator=setting.tabulator,
            grain=grain_for(bounds) if bounded else setting.process.grain,
            averages=setting.revision.fitness != "total",
            payoffs=setting.own_table(),
            profiles=game.profiles,
            games=_divisors(setting),
            known=np.full(setting.strategies, np.nan),
        )

    def payoff_as(self, world: World, own: int, strategy: int) -> float:
        played = unsigned(strategy)
        if np.isnan(self.known[played]):
            total = self.profiles.total(self.payoffs, strategy, world.counts)
            self.known[played] = fitness(total, self.games[played], 1.0, self.grain)
        return self.known[played]

    def switched(self, world: World, agent: int, old: int, new: int) -> None:
        first, end = world.structure.choices(agent)  # whose fitness stays as it is
        for strategy in range(world.structure.strategies):
            known = self.known[unsigned(strategy)]
            self.known[unsigned(strategy)] = select(first <= strategy < end, known, np.nan)

    def tally(self, world: World) -> None:
        self.count_games(world, self.games, 0)
        for strategy in range(len(self.known)):
            self.known[strategy] = np.nan

    def tallies_after(self, switches: int) -> bool:
        return True

    def retabulate(self, world: World) -> None:
        self.tabulator.fill_table(world.slots, self.payoffs)


class InEveryGroup(ByStrategy):
    """The mean over all groups that the agent could join."""

    payoffs: Floats
    groups: Samples
    means: Floats  # by own strategy and strategy played
    current: Booleans  # by own strategy: whether its row of `means` is up to date
    others: Floats  # scratch, by strategy

    @classmethod
    def new(cls, setting: Setting) -> Self:
        groups, game, count = setting.shared(every_group), setting.game, setting.strategies
        return cls(
            tabulator=setting.tabulator,
            grain=grain_for(game.matrix) if game.fixed else setting.process.grain,
            averages=True,
            payoffs=setting.own_table(),
            groups=groups,
            means=np.zeros((count, count)),
            current=np.zeros(count, bool),
            others=np.zeros(count),
        )

    def payoff_as(self, world: World, own: int, strategy: int) -> float:
        if not world.structure.has_company(0):
            return 0.0
        if not self.current[own]:
            self.current[own] = True
            for other in range(len(self.others)):
                self.others[other] = world.counts[other] - (other == own)
                self.means[own, other] = 0.0
            for group in range(self.payoffs.shape[1]):
                chance = self.groups.chance(
                    group, self.others, float(world.structure.peers(0)), 1.0
                )
                for played in range(len(self.others)):
                    self.means[own, played] += chance * self.payoffs[played, group]
        return fitness(self.means[own, strategy], 1.0, 1.0, self.grain)

    def switched(self, world: World, agent: int, old: int, new: int) -> None:
        self.current[:] = False

    def tally(self, world: World) -> None:
        self.current[:] = False

    def retabulate(self, world: World) -> None:
        self.tabulator.fill_table(world.slots, self.payoffs)


def every_group(setting: Setting) -> Samples:
    """The sets of co-players that an agent can have in a mixed population."""
    if not setting.game.fixed and setting.game.cells() > MOST_TABLED_CELLS:
        raise ScenarioError(
            "revision.fitness: 'expected' averages over every way to fill a group, and there are "
            "too many. Use 'pairing' or 'sampled', or lower game.group_size."
        )
    return Samples.of(setting.strategies, setting.game.seats)
