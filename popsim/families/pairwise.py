"""Rules by which an agent looks at one drawn peer, and copies it with the formula's chance.

With the formula `beta * max(other - own, 0)`, this is the α·β rule of `popsim/specification.py`.
"""

from typing import Self

import numpy as np

from popsim.agents.setting import Setting
from popsim.agents.world import NOBODY, World
from popsim.core.compiled import Floats
from popsim.core.formulas.program import Code, FormulaError, Player
from popsim.core.intrinsics import select
from popsim.core.logs import log, log_sum
from popsim.core.stream import Stream, uniform
from popsim.families.base.agents import Revising
from popsim.families.base.evaluation import Players, values_of
from popsim.families.base.exact import View
from popsim.families.base.mean import MeanLaw, Population
from popsim.families.base.neighborhoods import Neighborhoods, PairLaw, or_own
from popsim.process import Process


class Pairwise(Revising):
    rule: Code
    reads_own_fitness: bool
    reads_other_fitness: bool
    reads_nearby: bool
    per_game: bool  # whether totals are divided by the larger of the two numbers of games
    own_games: int  # games besides one with each opponent

    @classmethod
    def new(cls, setting: Setting) -> Self:
        reads = setting.revision.rule.reads
        return cls(
            rule=setting.rule,
            reads_own_fitness="own.fitness" in reads,
            reads_other_fitness="other.fitness" in reads,
            reads_nearby="nearby" in reads,
            per_game=setting.revision.per_game,
            own_games=setting.process.own_games,
        )

    def propose(self, world: World, agent: int, stream: Stream) -> tuple[int, bool]:
        role_model = world.structure.draw_peer(agent, stream)
        return role_model, world.may_differ(agent, role_model) & (role_model != agent)

    def decide(self, world: World, agent: int, role_model: int, stream: Stream) -> tuple[int, int]:
        chance = self.copying_chance(world, agent, role_model, stream)
        copies = uniform(stream) < chance
        new = world.strategy_of(select(copies, role_model, agent))
        return new, select(copies, role_model, NOBODY)

    def copying_chance(self, world: World, agent: int, role_model: int, stream: Stream) -> float:
        own = other = 0.0
        if self.reads_own_fitness:
            own = world.earnings.fitness_of(world, agent, stream)
        if self.reads_other_fitness:
            other = world.earnings.fitness_of(world, role_model, stream)
        if self.per_game:
            games = max(world.structure.games(agent), world.structure.games(role_model))
            games += self.own_games
            if games:
                own, other = own / games, other / games
        if self.reads_nearby:
            world.look_nearby(agent)
        reviser, peer = world.as_reviser(agent, own), world.as_reviser(role_model, other)
        return self.rule.evaluate(world.strategy_of(role_model), world.slots, reviser, peer)


class PairwiseLaw(MeanLaw):
    def fill_rates(self, x: Floats, slots: Floats, population: Population) -> None:
        reach = 1.0 / (1.0 - population.one_agent)  # nobody draws itself
        for i in range(population.first, population.end):
            for j in range(population.first, population.end):
                self.rates[i, j] = reach * self.mean_chance(x, slots, i, j) if i != j else 0.0

    def mean_chance(self, x: Floats, slots: Floats, i: int, j: int) -> float:
        """That an agent of strategy `i` copies one of `j`, over all that the two can earn."""
        fitness, mean = self.fitness, 0.0
        for mine in range(fitness.outcomes()):
            if not fitness.odds(i, mine):
                continue
            own = Player(fitness.value(i, i, mine), float(i), 0.0, 0)
            for theirs in range(fitness.outcomes()):
                odds = fitness.odds(i, mine) * fitness.odds(j, theirs)
                if odds > 0.0:
                    other = Player(fitness.value(j, j, theirs), float(j), 0.0, 0)
                    chance = self.rule.attempt(j, slots, own, other)
                    if chance == chance:
                        mean += odds * chance
                    elif x[i] > 0.0 and x[j] > 0.0:  # it need not hold for agents who do not exist
                        raise FormulaError
        return mean


class ReplicatorLaw(MeanLaw):
    """What `PairwiseLaw.growth` comes to under proportional imitation and its kin:

    dx_i/dt = alpha * beta * x_i * (f_i - mean fitness)
    """

    beta: float

    @classmethod
    def settings(cls, process: Process) -> dict[str, object]:
        return {"beta": process.revision.beta or 0.0}

    def growth(self, x: Floats, slots: Floats, population: Population, out: Floats) -> None:
        speed = self.beta / (1.0 - population.one_agent)
        mean = self.fitness.population_mean(x, population.first, population.end)
        for i in range(population.first, population.end):
            out[i] = speed * (self.fitness.value(i, i, 0) - mean)


def log_chance(view: View) -> Floats:
    return log_sum(log(view.weights / view.total) + view.log_rule(view.own, where=view.wanted))


def pair_law(tables: Neighborhoods) -> PairLaw:
    # The axes are the agent's kind, a neighbor's, the agent's neighborhood, and the others.
    seen = (tables.around.T / tables.degree)[None, :, :, None]
    mine, theirs = tables.kinds[:, None, None, None], tables.kinds[:, None, None]
    own = Players(tables.fitness[:, None, :, None], mine, tables.degree)
    other = Players(tables.of_neighbors(tables.fitness)[:, :, None], theirs, tables.degree)
    arises = np.logical_and(seen > 0, mine != theirs)
    copies = seen * values_of(tables.process.rule_code(), 0, tables.slots(), own, other, arises)
    return lambda others, _: or_own((copies @ others[:, :, None])[..., 0].swapaxes(1, 2))
