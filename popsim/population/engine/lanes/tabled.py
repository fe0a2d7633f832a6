"""The core model's lane: a pairwise rule under `pairing`, with the law of `Pairwise`.

Fitness then has few *levels*: the cells of the matrix or, if those are many, its distinct values.
The rule is looked up in a table of them. An agent's *outcome* is its level and its strategy in one
number. After a shuffle, revisers and role models are drawn as seats, which saves memory reads.
"""

from typing import Self, cast

import numpy as np

from popsim.agents.batch import Batch
from popsim.agents.earnings.matching import AgainstPartnersStrategy
from popsim.agents.setting import Setting
from popsim.agents.world import World
from popsim.core.compiled import Compiled, Floats, Integers, kernel, unsigned
from popsim.core.formulas.program import Code
from popsim.core.stream import Stream, fill_below, fill_uniform
from popsim.families.base.agents import Revising

_BITS = 8  # of a strategy, which stands below the level in an outcome
_STRATEGY = (1 << _BITS) - 1
MOST_STRATEGIES = 1 << _BITS
_MOST_WITH_CEILINGS = 16  # strategies; the work grows as their fourth power
_MOST_LEVELS = 256  # a larger table would not stay in the cache


class RuleTable(Compiled):
    rule: Code
    outcomes: Integers  # flat, by own strategy and the partner's
    levels: Floats
    holders: Integers  # by level: the one strategy that can have it, or -1 for several
    chances: Floats  # flat, by the reviser's level and the role model's; empty if they are too many
    ceilings: Floats  # flat, by their strategies: the greatest of those chances

    @classmethod
    def blank(cls, setting: Setting) -> Self:
        count, levels = setting.strategies, setting.game.matrix.flatten()
        level_of_cell = np.arange(len(levels))
        if len(levels) > _MOST_LEVELS:
            levels, level_of_cell = np.unique(levels, return_inverse=True)
        fits, owners = len(levels) <= _MOST_LEVELS, np.repeat(np.arange(count), count)
        outcomes = np.zeros((count, 1 << _BITS), np.uint16 if fits else np.uint32)
        outcomes[:, :count] = (level_of_cell << _BITS | owners).reshape(count, count)
        holders = np.empty(len(levels), np.int64)
        holders[level_of_cell] = owners
        holders[level_of_cell[holders[level_of_cell] != owners]] = -1
        return cls(
            rule=setting.rule,
            outcomes=outcomes.ravel(),
            levels=levels,
            holders=holders,
            chances=np.zeros(len(levels) << _BITS if fits else 0),
            ceilings=1 - np.eye(count, 1 << _BITS).ravel(),
        )

    def outcome(self, own: int, met: int) -> int:
        return self.outcomes[unsigned(own << _BITS | met)]

    def chance_between(self, own: int, other: int) -> float:
        """That an agent with the outcome `own` copies one with the `other`."""
        return self.chances[unsigned(own & ~_STRATEGY | other >> _BITS)]

    def fill_chances(self, strategies: int) -> None:
        levels, holders = self.levels, self.holders
        for mine in range(len(levels)):
            for theirs in range(len(levels)):
                # Levels that only one and the same strategy can have are never compared.
                if holders[mine] != holders[theirs] or holders[mine] < 0:
                    chance = self.rule.of_fitnesses(0, levels[mine], levels[theirs])
                    self.chances[mine << _BITS | theirs] = chance
        if strategies <= _MOST_WITH_CEILINGS:
            for own in range(strategies):
                for other in range(strategies):
                    if own != other:
                        self.ceilings[own << _BITS | other] = self.ceiling(own, other, strategies)

    def ceiling(self, own: int, other: int, strategies: int) -> float:
        greatest = 0.0
        for mine in range(strategies):
            for theirs in range(strategies):
                chance = self.chance_between(self.outcome(own, mine), self.outcome(other, theirs))
                greatest = max(greatest, chance)
        return greatest


class RuleByLevels(RuleTable):
    """The same with too many levels for a table, so that the rule itself is called."""

    def chance_between(self, own: int, other: int) -> float:
        if (own ^ other) & _STRATEGY == 0:
            return 0.0
        return self.rule.of_fitnesses(0, self.levels[own >> _BITS], self.levels[other >> _BITS])


@kernel
def _fill_chances(table: RuleTable, strategies: int) -> None:
    table.fill_chances(strategies)


def _filled_table(setting: Setting) -> RuleTable:
    table = RuleTable.blank(setting)
    if not len(table.chances):
        return RuleByLevels(*table)
    _fill_chances(table, setting.strategies)
    return table


class TabledPairwise(Revising):
    table: RuleTable
    outcomes: Integers  # by seat after a shuffle, otherwise by agent

    @classmethod
    def new(cls, setting: Setting) -> Self:
        table = setting.shared(_filled_table) if setting.game.fixed else RuleTable.blank(setting)
        return cls(table, np.empty(setting.size, table.outcomes.dtype))

    def agent_at(self, world: World, place: int) -> int:
        matching = cast(AgainstPartnersStrategy, world.earnings)
        return matching.seats[unsigned(place)] if matching.shuffles else place

    def prepare(self, world: World, stream: Stream) -> None:
        self.follow_payoffs_of(world)
        matching, table = cast(AgainstPartnersStrategy, world.earnings), self.table
        if not matching.shuffles:
            return
        seats, odd_one = matching.seats, matching.odd_one
        for pair in range(len(seats) // 2):
            left, right = unsigned(2 * pair), unsigned(2 * pair + 1)
            first, second = world.strategy_of(seats[left]), world.strategy_of(seats[right])
            self.outcomes[left] = table.outcome(first, second)
            self.outcomes[right] = table.outcome(second, first)
        if len(seats) % 2:
            first, second = world.strategy_of(odd_one[0]), world.strategy_of(odd_one[1])
            self.outcomes[-1] = table.outcome(first, second)

    def follow_payoffs_of(self, world: World) -> None:
        pass

    def revise(self, world: World, batch: Batch, count: int, listed: int, stream: Stream) -> int:
        revisers, role_models, outcomes = batch.revisers, batch.role_models, self.outcomes
        fill_below(stream, world.structure.size - 1, 0, role_models[:count])
        fill_uniform(stream, batch.uniforms[:count])
        for k in range(count):
            role_models[k] += role_models[k] >= revisers[k]
        if not cast(AgainstPartnersStrategy, world.earnings).shuffles:
            count = self.keep_hopeful(world, batch, count)
            for k in range(count):
                self.play(world, revisers[k], stream)
                self.play(world, role_models[k], stream)
        # The list of switchers first takes the rows of those who copy.
        first = copying = listed
        for k in range(count):
            chance = self.table.chance_between(outcomes[revisers[k]], outcomes[role_models[k]])
            batch.switchers[unsigned(copying)] = k
            copying += batch.uniforms[k] < chance
        for row in range(first, copying):
            k = batch.switchers[unsigned(row)]
            old, new = outcomes[revisers[k]] & _STRATEGY, outcomes[role_models[k]] & _STRATEGY
            listed = batch.note(listed, self.agent_at(world, revisers[k]), new, new != old)
        return listed

    def keep_hopeful(self, world: World, batch: Batch, count: int) -> int:
        """Drop the revisers whom no partners could make switch, so that none are drawn for them."""
        kept = 0
        for k in range(count):
            agent, role_model, drawn = batch.revisers[k], batch.role_models[k], batch.uniforms[k]
            row = unsigned(kept)
            batch.revisers[row], batch.role_models[row] = agent, role_model
            batch.uniforms[row] = drawn
            pair = world.strategy_of(agent) << _BITS | world.strategy_of(role_model)
            kept += drawn < self.table.ceilings[unsigned(pair)]
        return kept

    def play(self, world: World, agent: int, stream: Stream) -> None:
        met = cast(AgainstPartnersStrategy, world.earnings).mark_met(world, agent, stream)
        self.outcomes[agent] = self.table.outcome(world.strategy_of(agent), met)


class RetabledPairwise(TabledPairwise):
    """The same where payoffs change. Each step builds the table anew."""

    def follow_payoffs_of(self, world: World) -> None:
        payoffs = cast(AgainstPartnersStrategy, world.earnings).table
        for own in range(len(payoffs)):
            for met in range(len(payoffs)):
                self.table.levels[own * len(payoffs) + met] = payoffs[own, met]
        self.table.fill_chances(len(payoffs))
