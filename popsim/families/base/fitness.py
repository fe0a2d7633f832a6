"""The distribution of an agent's fitness in a mixed population with the shares `x`.

An agent of strategy `own` meets outcome `o` with the chance `odds(own, o)`. It then has
`value(own, strategy, o)` as its fitness if it plays `strategy`.
"""

from typing import Self

import numpy as np

from popsim.core.compiled import Compiled, Floats
from popsim.games.compositions import Samples, count_compositions
from popsim.games.profiles import Profiles
from popsim.games.ties import fitness, in_whole_units
from popsim.process import Process


class Headcount(Compiled):
    """What the number of agents decides. These are arrays, since births and deaths change it."""

    # In the limit of many agents, the first two are 0.
    one_agent: Floats  # by population: as a share of it
    oneself: Floats  # one cell: an agent's own share of those whom it could meet
    games: Floats  # by strategy: how many games a total adds up

    @classmethod
    def of(cls, process: Process, finite: bool) -> Self:
        one_agent = np.array([1 / size if finite else 0.0 for size in process.sizes])
        # With several populations, nobody is among its own opponents.
        oneself = one_agent.copy() if len(process.sizes) == 1 else np.zeros(1)
        games = np.array(process.games_played(), dtype=float)[process.population_of]
        return cls(one_agent=one_agent, oneself=oneself, games=games)


class FitnessDistribution(Compiled):
    payoffs: Floats  # by strategy and co-players
    grain: float | None

    def update(self, x: Floats) -> None:
        raise NotImplementedError

    def follow_payoffs(self) -> None:
        """Take in a change of `payoffs`."""

    def outcomes(self) -> int:
        return 1

    def odds(self, own: int, outcome: int) -> float:
        return 1.0

    def value(self, own: int, strategy: int, outcome: int) -> float:
        raise NotImplementedError

    def population_mean(self, x: Floats, first: int, end: int) -> float:
        """Of the population with these strategies, where there is a single outcome."""
        mean = 0.0
        for strategy in range(first, end):
            mean += x[strategy] * self.value(strategy, strategy, 0)
        return mean


class NoFitness(FitnessDistribution):
    """For formulas that do not read it. Its `payoffs` are empty."""

    def update(self, x: Floats) -> None:
        pass

    def value(self, own: int, strategy: int, outcome: int) -> float:
        return 0.0


class MeanAgainstOpponents(FitnessDistribution):
    games: Floats  # by strategy: how many games its fitness adds up
    oneself: Floats
    self_play: bool
    means: Floats  # by strategy, against the whole population

    def update(self, x: Floats) -> None:
        self.means[:] = 0.0
        for opponent in range(len(self.means)):
            share = x[opponent]
            for strategy in range(len(self.means)):
                self.means[strategy] += share * self.payoffs[strategy, opponent]

    def value(self, own: int, strategy: int, outcome: int) -> float:
        oneself = self.oneself[0]
        mean = self.means[strategy] - oneself * self.payoffs[strategy, own]
        if self.self_play:
            mean += oneself * self.payoffs[strategy, strategy]
        else:
            mean /= 1.0 - oneself
        return fitness(self.games[strategy] * mean, 1.0, 1.0, self.grain)


class MeanOverProfiles(FitnessDistribution):
    has_short_loops = True

    games: Floats  # by strategy: how many games its fitness adds up
    profiles: Profiles
    means: Floats  # by strategy

    def update(self, x: Floats) -> None:
        for strategy in range(len(self.means)):
            self.means[strategy] = self.profiles.total(self.payoffs, strategy, x)

    def value(self, own: int, strategy: int, outcome: int) -> float:
        return fitness(self.games[strategy] * self.means[strategy], 1.0, 1.0, self.grain)


class CoplayerOdds(Compiled):
    has_short_loops = True

    coplayers: Samples
    meets: Floats  # by own strategy and another: 1 if they can play each other, else 0
    oneself: Floats
    others: Floats  # scratch, by strategy
    table: Floats  # by own strategy and co-players

    @classmethod
    def of(cls, process: Process, oneself: Floats) -> Self:
        count, populations = len(process.strategies), process.population_of
        game = process.game
        if len(game.roles) > 1:  # each seat is filled from a population of its own
            coplayers = Samples(game.coplayers, orderings=np.ones(len(game.coplayers)))
        else:
            coplayers = Samples.of(count, game.seats)
        meets = np.not_equal.outer(populations, populations) | (len(process.sizes) == 1)
        return cls(
            coplayers=coplayers,
            meets=meets.astype(float),
            oneself=oneself,
            others=np.zeros(count),
            table=np.zeros((count, len(coplayers.members))),
        )

    def update(self, x: Floats) -> None:
        oneself = self.oneself[0]
        for own in range(len(self.others)):
            for strategy in range(len(self.others)):
                share = x[strategy] - oneself * (strategy == own)
                self.others[strategy] = share * self.meets[own, strategy]
            for sample in range(self.table.shape[1]):
                self.table[own, sample] = self.coplayers.chance(
                    sample, self.others, 1.0 - oneself, oneself
                )


class MeanInGroups(FitnessDistribution):
    games: Floats
    groups: CoplayerOdds

    def update(self, x: Floats) -> None:
        self.groups.update(x)

    def value(self, own: int, strategy: int, outcome: int) -> float:
        mean = 0.0
        for group in range(self.payoffs.shape[1]):
            mean += self.groups.table[own, group] * self.payoffs[strategy, group]
        return fitness(self.games[strategy] * mean, 1.0, 1.0, self.grain)


def mean_fitness(process: Process, headcount: Headcount, totals: bool) -> FitnessDistribution:
    """What an agent earns on average. With `totals`, that is summed over all its games."""
    games = headcount.games if totals else np.ones(len(process.strategies))
    if process.game.group_size:
        groups = CoplayerOdds.of(process, headcount.oneself)
        return MeanInGroups(process.game.matrix.copy(), process.grain, games, groups)
    if len(process.sizes) > 2:
        return MeanOverProfiles(
            payoffs=process.game.matrix.copy(),
            grain=process.grain,
            games=games,
            profiles=process.game.profiles,
            means=np.zeros(len(games)),
        )
    return MeanAgainstOpponents(
        payoffs=process.game.matrix.copy(order="F"),  # so that `update` runs down its columns
        grain=process.grain,
        games=games,
        oneself=headcount.oneself,
        self_play=process.revision.self_play,
        means=np.zeros(len(games)),
    )


class Lottery(FitnessDistribution):
    """Fitness by chance. An outcome is the sample of co-players that an agent meets."""

    one_game: CoplayerOdds
    samples: Samples
    values: Floats  # by strategy and outcome
    chances: Floats  # by own strategy and outcome

    @staticmethod
    def count_outcomes(process: Process) -> int:
        in_one_game = process.game.cells() // len(process.strategies)
        return count_compositions(in_one_game, process.revision.opponents)

    @classmethod
    def of(cls, process: Process, oneself: Floats) -> Self:
        game, games = process.game, process.revision.opponents
        samples = Samples.of(game.matrix.shape[1], games)
        whole, units = in_whole_units(game.table or game.matrix.tolist(), games)
        values = fitness(whole[:, samples.members].sum(axis=2), games, units, None)
        return cls(
            payoffs=game.matrix.copy(),
            grain=process.grain,
            one_game=CoplayerOdds.of(
                process, np.zeros(1) if process.revision.self_play else oneself
            ),
            samples=samples,
            values=np.ascontiguousarray(values),
            chances=np.zeros(values.shape),
        )

    def update(self, x: Floats) -> None:
        self.one_game.update(x)
        for own in range(len(self.chances)):
            met = self.one_game.table[own]
            for outcome in range(self.outcomes()):
                self.chances[own, outcome] = self.samples.chance(outcome, met, 1.0, 0.0)

    def follow_payoffs(self) -> None:
        members = self.samples.members
        for strategy in range(len(self.payoffs)):
            for outcome in range(len(members)):
                total = 0.0
                for game in range(members.shape[1]):
                    total += self.payoffs[strategy, members[outcome, game]]
                self.values[strategy, outcome] = fitness(total, members.shape[1], 1.0, self.grain)

    def outcomes(self) -> int:
        return self.chances.shape[1]

    def odds(self, own: int, outcome: int) -> float:
        return self.chances[own, outcome]

    def value(self, own: int, strategy: int, outcome: int) -> float:
        return self.values[strategy, outcome]
