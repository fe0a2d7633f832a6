"""Rules by which an agent takes each strategy in proportion to a weight.

The weight is either one formula of the strategy's payoff and the best payoff, or a formula for
each strategy. If all weights are 0, the agent keeps its own.
"""

from typing import Self

import numpy as np

from popsim.agents.setting import Setting
from popsim.agents.world import NOBODY, World
from popsim.core.compiled import Booleans, Floats, inlined, signed
from popsim.core.formulas.program import ANYONE, Code, FormulaError, Player
from popsim.core.logs import NEVER, log_sum
from popsim.core.stream import Stream, weighted
from popsim.families.base.agents import Revising
from popsim.families.base.exact import View
from popsim.families.base.mean import MeanLaw, Population
from popsim.families.base.neighborhoods import Neighborhoods, PairLaw
from popsim.process import Process

_TIES = ("random", "first", "keep")
_RANDOM, _FIRST, _KEEP = range(3)


@inlined
def _weigh_payoffs(rule: Code, ties: int, weights: Floats, first: int, own: int) -> float:
    """Replace the payoffs of the strategies from `first` on by weights. Returns their sum."""
    favorite = signed(own) - first if ties == _KEEP else 0
    best = weights[favorite]
    for k in range(len(weights)):
        if weights[k] > best:
            favorite, best = k, weights[k]
    total = 0.0
    for k in range(len(weights)):
        payoff, weights[k] = weights[k], 0.0
        if ties == _RANDOM or k == favorite or payoff < best:
            weights[k] = rule.of_fitnesses(first + k, best, payoff)
        total += weights[k]
    return total


class Choice(Revising):
    rule: Code
    ties: int
    weights: Floats  # scratch, by strategy

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(setting.rule, _TIES.index(setting.revision.ties), np.zeros(setting.strategies))

    def propose(self, world: World, agent: int, stream: Stream) -> tuple[int, bool]:
        return agent, world.structure.peers(agent) > 0

    def decide(self, world: World, agent: int, role_model: int, stream: Stream) -> tuple[int, int]:
        first, end = world.structure.choices(agent)
        total = self.weigh(world, agent, first, end, stream)
        if not total:
            return signed(world.strategy_of(agent)), NOBODY
        return first + weighted(stream, self.weights[first:end], total), NOBODY

    def weigh(self, world: World, agent: int, first: int, end: int, stream: Stream) -> float:
        """Fill in the `weights` of the agent's strategies, and return their sum."""
        for strategy in range(first, end):
            self.weights[strategy] = world.earnings.payoff(world, agent, strategy, stream)
        own = world.strategy_of(agent)
        return _weigh_payoffs(self.rule, self.ties, self.weights[first:end], first, own)


class ChoiceByFormulas(Choice):
    reads_fitness: bool
    reads_nearby: bool

    @classmethod
    def new(cls, setting: Setting) -> Self:
        reads = setting.revision.rule.reads
        return cls(
            **Choice.new(setting)._asdict(),
            reads_fitness="own.fitness" in reads,
            reads_nearby="nearby" in reads,
        )

    def weigh(self, world: World, agent: int, first: int, end: int, stream: Stream) -> float:
        fitness = world.earnings.fitness_of(world, agent, stream) if self.reads_fitness else 0.0
        if self.reads_nearby:
            world.look_nearby(agent)
        own, total = world.as_reviser(agent, fitness), 0.0
        for strategy in range(first, end):
            self.weights[strategy] = self.rule.evaluate(strategy, world.slots, own, ANYONE)
            total += self.weights[strategy]
        return total


class ChoiceLaw(MeanLaw):
    ties: int
    weights: Floats  # scratch, by strategy

    @classmethod
    def settings(cls, process: Process) -> dict[str, object]:
        ties = _TIES.index(process.revision.ties)
        return {"ties": ties, "weights": np.zeros(len(process.strategies))}

    def fill_rates(self, x: Floats, slots: Floats, population: Population) -> None:
        for i in range(population.first, population.end):
            self.rates[i] = 0.0
            for outcome in range(self.fitness.outcomes()):
                total = self.weigh_at(x, slots, population, i, outcome)
                if total:
                    for j in range(population.first, population.end):
                        self.rates[i, j] += self.fitness.odds(i, outcome) * self.weights[j] / total

    def weigh_at(
        self, x: Floats, slots: Floats, population: Population, i: int, outcome: int
    ) -> float:
        """Fill in the `weights` for a reviser of strategy `i`, and return their sum."""
        first, end = population.first, population.end
        for j in range(first, end):
            self.weights[j] = self.fitness.value(i, j, outcome)
        return _weigh_payoffs(self.rule, self.ties, self.weights[first:end], first, i)


class ChoiceByFormulasLaw(ChoiceLaw):
    def weigh_at(
        self, x: Floats, slots: Floats, population: Population, i: int, outcome: int
    ) -> float:
        own, total = Player(self.fitness.value(i, i, outcome), float(i), 0.0, 0), 0.0
        exists = x[i] > 0.0 and self.fitness.odds(i, outcome) > 0.0
        for j in range(population.first, population.end):
            weight = self.rule.attempt(j, slots, own, ANYONE)
            if weight != weight and exists:  # a formula need not hold for agents who do not exist
                raise FormulaError
            self.weights[j] = weight if weight == weight else 0.0
            total += self.weights[j]
        return total


def log_chance(view: View) -> Floats:
    is_own = np.equal(view.options.strategy, view.own.strategy)
    weights = view.log_rule(view.own) if view.revision.rule.program else _log_weights(view, is_own)
    all_refused = (log_sum(weights) == NEVER)[..., None]
    weights = np.where(all_refused & is_own, 0.0, weights)
    return log_sum(np.where(view.wanted, weights, NEVER)) - log_sum(weights)


def _log_weights(view: View, is_own: Booleans) -> Floats:
    payoffs = np.asarray(view.options.fitness)
    best = payoffs.max(axis=-1, keepdims=True)
    is_best = payoffs == best
    passed_over = np.zeros_like(is_best)
    if view.revision.ties != "random":
        passed_over = is_best & (is_best.cumsum(axis=-1) > 1)
    if view.revision.ties == "keep":
        keeps = (is_best & is_own).any(axis=-1, keepdims=True)
        passed_over = np.where(keeps, is_best & ~is_own, passed_over)
    return view.log_rule(view.own._replace(fitness=best), where=~passed_over)


def pair_law(tables: Neighborhoods) -> PairLaw:
    return tables.among_strategies(log_chance)
