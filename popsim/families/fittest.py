"""The rule by which an agent copies the fittest in view, if that one is fitter than itself.

In view are all its neighbors, or in a mixed population some drawn peers. Ties fall at random.
"""

from typing import Self

import numpy as np

from popsim.agents.setting import Setting
from popsim.agents.world import NOBODY, World
from popsim.core.compiled import Floats, inlined, signed
from popsim.core.deferred import power
from popsim.core.intrinsics import select
from popsim.core.logs import log
from popsim.core.stream import Stream, below
from popsim.families.base.agents import Revising
from popsim.families.base.exact import View
from popsim.families.base.mean import MeanLaw, Population
from popsim.families.base.neighborhoods import Neighborhoods, PairLaw
from popsim.process import Process


class Fittest(Revising):
    draws: int  # how many peers are drawn; 0 for all neighbors

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(0 if setting.on_network else setting.revision.candidates)

    def decide(self, world: World, agent: int, role_model: int, stream: Stream) -> tuple[int, int]:
        structure = world.structure
        winner, best = agent, world.earnings.fitness_of(world, agent, stream)
        tied = 0  # how many peers so far have the fitness `best`; none while the agent leads
        for k in range(self.draws or structure.peers(agent)):
            peer = structure.draw_peer(agent, stream) if self.draws else structure.peer(agent, k)
            fitness = world.earnings.fitness_of(world, peer, stream)
            ties = (fitness == best) & (tied > 0)
            tied = select(fitness > best, 1, tied + ties)
            if ties & world.may_differ(peer, winner) and not below(stream, tied):
                winner = signed(peer)
            winner = select(fitness > best, signed(peer), winner)
            best = max(fitness, best)
        return world.strategy_of(winner), select(tied > 0, winner, NOBODY)


class FittestLaw(MeanLaw):
    draws: int

    @classmethod
    def settings(cls, process: Process) -> dict[str, object]:
        if process.degrees:  # the mixed limit of a network draws as many as there are neighbors
            return {"draws": max(round(process.degrees.mean), 1)}
        return {"draws": process.revision.candidates}

    def fill_rates(self, x: Floats, slots: Floats, population: Population) -> None:
        first, end, one_agent = population
        others = 1.0 - one_agent
        self.rates[first:end] = 0.0
        for j in range(first, end):
            for theirs in range(self.fitness.outcomes()):
                fitness = self.fitness.value(j, j, theirs)
                worse = tied = 0.0
                for k in range(first, end):
                    odds_worse, odds_tied = self.standing(k, fitness)
                    worse += x[k] * odds_worse
                    tied += x[k] * odds_tied
                # The reviser is worse, and does not draw itself.
                worse = max(worse - one_agent, 0.0)
                wins = _wins_per_share(worse / others, tied / others, self.draws) / others
                wins *= self.fitness.odds(j, theirs)
                for i in range(first, end):
                    self.rates[i, j] += wins * self.standing(i, fitness)[0]

    def standing(self, strategy: int, fitness: float) -> tuple[float, float]:
        """The odds that an agent of this strategy has less than `fitness`, and just as much."""
        worse = tied = 0.0
        for outcome in range(self.fitness.outcomes()):
            value = self.fitness.value(strategy, strategy, outcome)
            worse += self.fitness.odds(strategy, outcome) * (value < fitness)
            tied += self.fitness.odds(strategy, outcome) * (value == fitness)
        return worse, tied


@inlined
def _wins_per_share(worse: float, tied: float, draws: int) -> float:
    """The chance that the best of those drawn is among the `tied`, divided by their share."""
    if tied < 1e-8:  # the difference below would lose half its digits, so take the derivative
        return draws * power(worse + tied / 2, draws - 1)
    return (power(worse + tied, draws) - power(worse, draws)) / tied


def log_chance(view: View) -> Floats:
    """Of the wanted peers, only the fittest can be the fittest in view, and share any tie."""
    fitness = np.asarray(view.options.fitness)
    peers = view.weights if view.draws else 1.0  # a link's weight does not hide a neighbor
    best = np.where(view.wanted, fitness, -np.inf).max(axis=-1, keepdims=True)
    tied = np.maximum((peers * (fitness == best)).sum(axis=-1), 1e-300)
    wanted = (peers * (fitness == best) * view.wanted).sum(axis=-1)
    beats_own = (best > view.own.fitness)[..., 0]
    if not view.draws:
        return log(beats_own * (fitness <= best).all(axis=-1) * wanted / tied)
    no_better = (peers * (fitness <= best)).sum(axis=-1)
    none_better = view.draws * log(no_better[..., None] / view.total)[..., 0]
    one_tied = log(-np.expm1(view.draws * log(1 - tied / no_better)))
    return none_better + one_tied + log(beats_own * wanted / tied)


def pair_law(tables: Neighborhoods) -> PairLaw:
    """Each neighbor draws a uniform number to break ties, over which the sum is exact."""
    points, weights = np.polynomial.legendre.leggauss(tables.degree // 2 + 1)
    levels, fitness = np.unique(tables.fitness)[:, None], tables.fitness[..., None, None]
    worse, tied = (fitness < levels) * np.ones(len(points)), fitness == levels
    by_mark = (*tables.fitness.shape, -1)  # a mark is a level of fitness and a number drawn
    return tables.race(
        behind=(worse + tied * (points + 1) / 2).reshape(by_mark),
        arrives=(tied * weights / 2).reshape(by_mark),
        agent_behind=worse.reshape(by_mark),
    )
