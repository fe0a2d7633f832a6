"""Asynchronous events of a pairwise rule in one mixed population, with the law of `Asynchronous`.

Their random numbers are drawn ahead in vectorized batches. An agent copies if its uniform number is
below the rule's chance. Where that chance rises with the gap in fitness, a table by the number's
first digits says which gap it takes, and settles nearly every event without the rule or a branch.
"""

from typing import Self, cast

import numpy as np

from popsim.agents.batch import BATCH, CACHED_BYTES
from popsim.agents.setting import Setting
from popsim.agents.world import World
from popsim.core.compiled import Floats, Integers, kernel, signed, unsigned
from popsim.core.formulas.program import Code
from popsim.core.intrinsics import prefetch, select
from popsim.core.stream import Stream, fill_below, fill_uniform, wait_for
from popsim.families.base.agents import Revising
from popsim.families.pairwise import Pairwise
from popsim.population.engine.schedules import Asynchronous, mutant_strategy

_AHEAD = unsigned(8)  # events, in which a read from memory arrives
_STRETCHES = 1_024  # of equal length, into which the uniform numbers are divided
_WIDEST_GAP = 1e300
_BISECTIONS = 24


class MixedEvents(Asynchronous):
    drawn: Integers  # by event: the reviser, its role model, and any opponent of each
    uniforms: Floats
    used: Integers  # one number: of the drawn events. Steps that are short share a batch
    thresholds: Floats  # by stretch: up to the first gap nobody copies, and from the second all do

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(
            **Asynchronous.new(setting)._asdict(),
            drawn=np.zeros((4 if setting.revision.by_chance else 2, BATCH), np.uint32),
            uniforms=np.empty(BATCH),
            used=np.array([BATCH]),
            thresholds=setting.shared(_thresholds),
        )

    def run_events(self, family: Revising, world: World, events: int, stream: Stream) -> None:
        while events:
            if self.used[0] == BATCH:
                self.draw_events(world.structure.size, stream)
            first = self.used[0]
            last = min(first + events, BATCH)
            end = min(first + wait_for(stream, self.mutation), last)
            self.imitate(cast(Pairwise, family), world, first, end, stream)
            if end < last:
                agent = signed(self.drawn[0, end])
                self.take(world, agent, mutant_strategy(world, agent, stream))
                end += 1
            events -= end - first
            self.used[0] = end

    def draw_events(self, size: int, stream: Stream) -> None:
        self.used[0] = 0
        fill_below(stream, size, 0, self.drawn[0])
        fill_uniform(stream, self.uniforms)
        for row in range(1, len(self.drawn)):
            # The last of four rows holds the role model's opponent, and the rest the reviser's.
            others, owners = self.drawn[row], self.drawn[1 if row == 3 else 0]
            fill_below(stream, size - 1, 0, others)
            for k in range(BATCH):
                others[k] += others[k] >= owners[k]

    def imitate(self, family: Pairwise, world: World, first: int, end: int, stream: Stream) -> None:
        revisers, role_models = self.drawn[0], self.drawn[1]
        own_opponents, their_opponents = self.drawn[-2], self.drawn[-1]
        uncached = world.strategy.nbytes + world.attributes.nbytes > CACHED_BYTES
        for k in range(unsigned(first), unsigned(end)):
            if uncached:
                self.fetch_agents(world, min(k + _AHEAD, unsigned(BATCH - 1)))
            agent, role_model, drawn = signed(revisers[k]), signed(role_models[k]), self.uniforms[k]
            own = world.earnings.fitness_against(world, agent, own_opponents[k], stream)
            other = world.earnings.fitness_against(world, role_model, their_opponents[k], stream)
            stretch = unsigned(signed(drawn * _STRETCHES))
            copies = other - own >= self.thresholds[stretch, 1]
            unsettled = (other - own > self.thresholds[stretch, 0]) != copies
            if unsettled & world.may_differ(agent, role_model):
                copies = drawn < family.rule.of_fitnesses(0, own, other)
            world.agents.inherit(world, agent, select(copies, role_model, agent), stream)
            new = signed(world.strategy_of(role_model))
            if copies & (new != world.strategy_of(agent)):
                self.take(world, agent, new)

    def fetch_agents(self, world: World, event: int) -> None:
        for row in (0, 1, -2, -1):
            agent = signed(self.drawn[row, event])
            prefetch(world.strategy, agent)
            prefetch(world.attributes, agent * world.attributes.shape[1])

    def take(self, world: World, agent: int, new: int) -> None:
        world.switch(agent, new)
        world.environment.follow_switch(world)


def _thresholds(setting: Setting) -> Floats:
    """Infinite, so that they settle nothing, unless the rule rises and needs no check."""
    rule, gaps = setting.revision.rule, np.tile([-np.inf, np.inf], (_STRETCHES + 1, 1))
    if rule.rises_with_gap and not (rule.uses("beta") and setting.process.may_leave_bounds):
        _bracket_chances(setting.process.rule_code(checked=False), gaps)
    return np.column_stack([gaps[:-1, 0], gaps[1:, 1]])


@kernel
def _bracket_chances(rule: Code, gaps: Floats) -> None:
    """For each end of a stretch, find a gap whose chance is no greater, and one whose chance is."""
    for end in range(len(gaps)):
        chance, low, high = end / _STRETCHES, -1.0, 1.0
        while low > -_WIDEST_GAP and rule.of_fitnesses(0, 0.0, low) > chance:
            low *= 4
        while high < _WIDEST_GAP and rule.of_fitnesses(0, 0.0, high) <= chance:
            high *= 4
        if low > -_WIDEST_GAP and high < _WIDEST_GAP:
            for _ in range(_BISECTIONS):
                middle = (low + high) / 2
                if rule.of_fitnesses(0, 0.0, middle) > chance:
                    high = middle
                else:
                    low = middle
            gaps[end, 0], gaps[end, 1] = low, high
