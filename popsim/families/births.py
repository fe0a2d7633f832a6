"""Rules by which an agent is replaced by the offspring of a parent, drawn by fertility.

Where the parent is drawn first, as under `moran` on a network, the agents are in `parents.py`.
"""

from typing import Self

import numpy as np

from popsim.agents.alias import level_heights
from popsim.agents.setting import Setting
from popsim.agents.world import NOBODY, World
from popsim.core.compiled import Floats, Integers, signed, unsigned
from popsim.core.intrinsics import select
from popsim.core.logs import NEVER, log_sum
from popsim.core.stream import Stream, below, uniform, weighted
from popsim.families.base.agents import Revising
from popsim.families.base.exact import View
from popsim.families.base.mean import MeanLaw, Population
from popsim.families.base.neighborhoods import TINY, Neighborhoods, PairLaw
from popsim.families.fertility import Fertility, check_bound, log_parenthood
from popsim.process import Process

_OUT_OF_DATE = -2
# A race is integrated over the log of time. These ends and this step each err by about 1e-9.
_EARLIEST, _LATEST, RACE_STEP = -21.0, 3.5, 0.45
HOPELESS = 21.0  # a lead in log fertility beyond which the other's chance is below that error


class Births(Revising):
    """The agent's peers compete for its place."""

    fertility: Fertility
    own_offspring: bool  # whether the agent competes too
    weights: Floats  # scratch, by competitor

    @classmethod
    def among(cls, setting: Setting, competitors: int) -> "Births":
        revision = setting.revision
        return Births(Fertility.of(revision), revision.rule.own_offspring, np.empty(competitors))

    def propose(self, world: World, agent: int, stream: Stream) -> tuple[int, bool]:
        return agent, world.structure.peers(agent) > 0

    def decide(self, world: World, agent: int, role_model: int, stream: Stream) -> tuple[int, int]:
        parent = self.compete(world, agent, stream)
        return world.strategy_of(parent), parent

    def compete(self, world: World, agent: int, stream: Stream) -> int:
        structure = world.structure
        weights = self.weights[: structure.peers(agent) + self.own_offspring]
        best, total = -np.inf, 0.0
        for k in range(len(weights)):
            weights[k] = world.earnings.fitness_of(world, structure.peer_or_self(agent, k), stream)
            best = max(best, weights[k])
        for k in range(len(weights)):
            weights[k] = self.fertility.relative(weights[k], best)
            if k < structure.peers(agent):
                weights[k] *= structure.influence(agent, k)
            total += weights[k]
        return signed(structure.peer_or_self(agent, weighted(stream, weights, total)))


class BirthsOnNetwork(Births):
    """Nothing can change for an agent whose peers are all like itself."""

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(**cls.among(setting, setting.peers[-1] + 1)._asdict())

    def propose(self, world: World, agent: int, stream: Stream) -> tuple[int, bool]:
        may_switch = False
        for k in range(world.structure.peers(agent)):
            may_switch |= world.may_differ(agent, world.structure.peer(agent, k))
        return agent, may_switch


class BirthsByStrategy(Births):
    """In a mixed population where all agents of one strategy are alike, strategies compete."""

    left_out: Integers  # by population: the strategy of which `weights` lacks one agent, or -1

    @classmethod
    def new(cls, setting: Setting) -> Self:
        left_out = np.full(len(setting.process.sizes), _OUT_OF_DATE)
        return cls(**cls.among(setting, setting.strategies)._asdict(), left_out=left_out)

    def prepare(self, world: World, stream: Stream) -> None:
        self.left_out[:] = _OUT_OF_DATE

    def follow(self, world: World, agent: int, stream: Stream) -> None:
        self.left_out[:] = _OUT_OF_DATE

    def decide(self, world: World, agent: int, role_model: int, stream: Stream) -> tuple[int, int]:
        earnings, weights = world.earnings, self.weights
        population = world.structure.population_of(agent)
        first, end = world.structure.choices(agent)
        left_out = -1 if self.own_offspring else world.strategy_of(agent)
        if self.left_out[population] != left_out:
            self.left_out[population] = left_out
            best = -np.inf
            for strategy in range(first, end):
                if world.counts[strategy] > (strategy == left_out):
                    weights[strategy] = earnings.payoff_as(world, strategy, strategy)
                    best = max(best, weights[strategy])
            for strategy in range(first, end):
                parents = world.counts[strategy] - (strategy == left_out)
                each = self.fertility.relative(weights[strategy], best) if parents else 0.0
                weights[strategy] = parents * each
        total = 0.0
        for strategy in range(first, end):
            total += weights[strategy]
        return first + weighted(stream, weights[first:end], total), NOBODY


class BirthsByRejection(Births):
    """One at a time in a mixed population, where it matters which agent is the parent.

    A parent is sought by rejection first. If that fails, all compete, which has the same law.
    """

    highest: Floats  # by population: no fitness exceeds it; infinite if unknown

    @classmethod
    def new(cls, setting: Setting) -> Self:
        highest = np.array([highest for _, highest in setting.process.fitness_ranges()], float)
        return cls(**cls.among(setting, setting.size)._asdict(), highest=highest)

    def decide(self, world: World, agent: int, role_model: int, stream: Stream) -> tuple[int, int]:
        competitors = world.structure.peers(agent) + self.own_offspring
        highest = self.highest[world.structure.population_of(agent)]
        if highest < np.inf:
            for _ in range(competitors):
                parent = signed(world.structure.peer_or_self(agent, below(stream, competitors)))
                fitness = world.earnings.fitness_of(world, parent, stream)
                check_bound(fitness, highest)
                if uniform(stream) < self.fertility.relative(fitness, highest):
                    return world.strategy_of(parent), parent
        parent = self.compete(world, agent, stream)
        return world.strategy_of(parent), parent


class Generation(Revising):
    """The same for a whole generation, whose parents are drawn from one alias table."""

    fertility: Fertility
    heights: Floats  # by agent
    aliases: Integers
    stack: Integers

    @classmethod
    def new(cls, setting: Setting) -> Self:
        aliases, stack = np.empty((2, setting.size), np.int32)
        return cls(Fertility.of(setting.revision), np.empty(setting.size), aliases, stack)

    def prepare(self, world: World, stream: Stream) -> None:
        for population in range(world.structure.populations()):
            first, end = world.structure.members(population)
            heights, best, total = self.heights[first:end], -np.inf, 0.0
            for k in range(len(heights)):
                heights[k] = world.earnings.fitness_of(world, first + k, stream)
                best = max(best, heights[k])
            for k in range(len(heights)):
                heights[k] = self.fertility.relative(heights[k], best)
                total += heights[k]
            for k in range(len(heights)):
                heights[k] *= len(heights) / total
            level_heights(heights, self.aliases[first:end], self.stack[first:end])

    def decide(self, world: World, agent: int, role_model: int, stream: Stream) -> tuple[int, int]:
        first, end = world.structure.members(world.structure.population_of(agent))
        drawn = first + below(stream, end - first)
        stands = uniform(stream) < self.heights[unsigned(drawn)]
        parent = select(stands, drawn, first + self.aliases[unsigned(drawn)])
        return world.strategy_of(parent), parent


class BirthsLaw(MeanLaw):
    fertility: Fertility
    own_offspring: bool

    @classmethod
    def settings(cls, process: Process) -> dict[str, object]:
        revision = process.revision
        return {"fertility": Fertility.of(revision), "own_offspring": revision.rule.own_offspring}

    def fill_rates(self, x: Floats, slots: Floats, population: Population) -> None:
        fitness, first, end = self.fitness, population.first, population.end
        # A hair more than one agent, so that rounding leaves no trace of a lone reviser.
        left_out = 0.0 if self.own_offspring else population.one_agent * (1 + 1e-12)
        for i in range(first, end):
            best, total = -np.inf, 0.0
            for j in range(first, end):
                for outcome in range(fitness.outcomes()):
                    if x[j] > left_out * (j == i) and fitness.odds(j, outcome) > 0.0:
                        best = max(best, fitness.value(j, j, outcome))
            for j in range(first, end):
                weight = 0.0
                for outcome in range(fitness.outcomes()):
                    relative = self.fertility.relative(fitness.value(j, j, outcome), best)
                    weight += fitness.odds(j, outcome) * relative
                self.rates[i, j] = weight
                total += weight * max(x[j] - left_out * (j == i), 0.0)
            for j in range(first, end):
                self.rates[i, j] /= max(total, TINY)


def log_chance(view: View) -> Floats:
    """The view's options are all who compete, and so may include the agent itself."""
    parents = log_parenthood(view.revision, view.options.fitness, view.weights)
    return log_sum(np.where(view.wanted, parents, NEVER))


def pair_law(tables: Neighborhoods) -> PairLaw:
    log_fertility = np.vectorize(Fertility.of(tables.revision).log2)(tables.fitness) * np.log(2)
    if tables.revision.rule.parent_first:
        return _parent_first(tables, log_fertility)
    # To win in proportion to `W` is to be the first of clocks that ring at the rates `W`.
    levels, level = np.unique(log_fertility, return_inverse=True)
    levels = np.append(0.0, np.minimum(np.diff(levels), HOPELESS).cumsum())
    times = np.arange(_EARLIEST - levels[-1] - np.log(tables.degree + 1), _LATEST, RACE_STEP)
    due = np.exp(np.minimum(levels[level.reshape(log_fertility.shape), None] + times, HOPELESS))
    silent = np.exp(-due)
    agent_behind = silent if tables.revision.rule.own_offspring else 1.0
    return tables.race(behind=silent, arrives=due * silent * RACE_STEP, agent_behind=agent_behind)


def _parent_first(tables: Neighborhoods, log_fertility: Floats) -> PairLaw:
    """Each parent sends its offspring along one of its links."""
    logs, seen = tables.of_neighbors(log_fertility), tables.around / tables.degree

    def law(others: Floats, pairs: Floats) -> Floats:
        present = (pairs[:, :, None] > 0) & (others > 0)
        relative = np.exp(np.minimum(logs - logs[present].max(), 0.0))
        fertility = (relative * others).sum(axis=2)
        return seen * fertility[:, None] / max((pairs * fertility).sum(), TINY)

    return law
