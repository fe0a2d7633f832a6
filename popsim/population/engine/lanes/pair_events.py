"""Events on a lattice or network that a table settles from the states of two sites.

The rate of draws is constant, so a step has a Poisson number of them, and needs no clock.
"""

import math
from functools import lru_cache
from typing import Self, cast

import numpy as np

from popsim.agents.alias import level_heights
from popsim.agents.batch import BATCH
from popsim.agents.habitats import Sites
from popsim.agents.rewiring import RewiredSites
from popsim.agents.setting import Setting
from popsim.agents.world import World
from popsim.core.compiled import Compiled, Floats, Integers, inlined, kernel, signed, unsigned
from popsim.core.intrinsics import select
from popsim.core.stream import Stream, Word, below, bits, local_stream, uniform
from popsim.families.base.agents import Revising
from popsim.population.engine.competing import Competing
from popsim.population.engine.lanes.pair_table import (
    RELINK,
    SWAP,
    PairTable,
    pair_table,
    pair_table_by_links,
)

_REACH = 12  # standard deviations. A Poisson number lies farther from its mean once in 1e30 draws
_MOST_EVENTS = 1e9  # in a step, for which that table still has under a million entries


class Poisson(Compiled):
    """The distribution as Walker's alias table."""

    least: int
    heights: Floats
    aliases: Integers

    def draw_number(self, stream: Stream) -> int:
        column = below(stream, len(self.heights))
        stands = uniform(stream) < self.heights[unsigned(column)]
        return self.least + select(stands, column, self.aliases[unsigned(column)])


@lru_cache(maxsize=16)
def _poisson(mean: float) -> Poisson:
    reach = _REACH * (math.sqrt(mean) + _REACH / 2)
    least = max(int(mean - reach), 0)
    ratios = max(mean, 1e-300) / np.arange(least + 1, mean + reach)  # of each chance to the last
    logs = np.append(0.0, np.log(ratios).cumsum())
    heights = np.exp(logs - logs.max())
    heights /= heights.mean()
    aliases, stack = np.empty((2, len(heights)), np.int64)
    _level(heights, aliases, stack)
    return Poisson(least, heights, aliases)


@kernel
def _level(heights: Floats, aliases: Integers, stack: Integers) -> None:
    level_heights(heights, aliases, stack)


def table_of_pairs(setting: Setting) -> PairTable | None:
    table = setting.shared(pair_table_by_links if _common_degree(setting) else pair_table)
    return table if table and table.rate * setting.size * setting.dt <= _MOST_EVENTS else None


def _common_degree(setting: Setting) -> int:
    """0 if degrees differ, or may come to."""
    if len(setting.degrees) > 1 or isinstance(setting.structure, RewiredSites):
        return 0
    return setting.degrees[0]


class PairEvents(Competing):
    table: PairTable
    per_step: Poisson
    degree: int  # of every site, or 0
    words: Integers  # scratch, by event: random bits
    sites: Integers
    directions: Integers
    kinds: Integers
    hits: Integers  # by entry of the table: its events in this step, where those are not counted

    @classmethod
    def new(cls, setting: Setting) -> Self:
        table = table_of_pairs(setting)
        assert table
        return cls(
            **cls.of(setting)._asdict(),
            table=table,
            per_step=_poisson(table.rate * setting.size * setting.dt),
            degree=_common_degree(setting),
            words=np.empty(BATCH, np.uint64),
            sites=np.empty(BATCH, np.uint32),
            directions=np.empty(BATCH, np.uint32),
            kinds=np.empty(BATCH, np.uint32),
            hits=np.zeros(len(table.actions), np.uint32),
        )

    def compete_until_end(self, family: Revising, world: World, stream: Stream) -> bool:
        """Here `world.carried` is the number of events that the step still has to come."""
        habitat = cast(Sites, world.structure)
        if not habitat.candidates():
            return True
        left = int(world.carried[0]) or self.per_step.draw_number(stream)
        states_only = self.degree and not len(habitat.identity)
        while left:
            count = min(left, BATCH)
            self.draw_pairs(count, habitat.size, stream)
            habitat.layout.announce(self.sites, count)
            if states_only:
                self.change_states(habitat, count)
            else:
                done = self.change_agents(world, count, stream)
                if done < count:
                    world.carried[0] = left - done
                    return False
            left -= count
        if states_only:
            self.count_hits(world)
        return True

    def draw_pairs(self, count: int, size: int, stream: Stream) -> None:
        """The loops are kept apart and free of branches, so that each is vectorized."""
        words, sites, directions, kinds = self.words, self.sites, self.directions, self.kinds
        own, degree = local_stream(stream[0]), max(self.degree, 1)
        for k in range(unsigned(count)):
            sites[k], rest = _split(bits(own), size)
            directions[k], words[k] = _split(rest, degree)
            kinds[k] = 0
        stream[0] = own[0]
        stride = np.uint32(self.table.width**2)
        for kind in range(len(self.table.cuts)):
            cut = self.table.cuts[kind]
            for k in range(unsigned(count)):
                kinds[k] += stride if words[k] >= cut else np.uint32(0)

    def change_states(self, habitat: Sites, count: int) -> None:
        """Without a branch. It does what `change_agents` does, but keeps no account."""
        states, table, width = habitat.strategy, self.table, unsigned(self.table.width)
        for k in range(unsigned(count)):
            site = self.sites[k]
            other = unsigned(habitat.layout.peer(site, self.directions[k]))
            entry = self.kinds[k] + states[site] * width + states[other]
            states[site], states[other] = table.new_own[entry], table.new_other[entry]
            self.hits[entry] += 1

    def count_hits(self, world: World) -> None:
        table, width = self.table, self.table.width
        for kind in range(len(table.cuts) + 1):
            for own in range(width):
                for other in range(width):
                    entry = unsigned((kind * width + own) * width + other)
                    hits = signed(self.hits[entry])
                    if hits:
                        _count_switches(world, own, signed(table.new_own[entry]), hits)
                        _count_switches(world, other, signed(table.new_other[entry]), hits)
                        self.hits[entry] = 0
        cast(Sites, world.structure).forget_neighbors()

    def change_agents(self, world: World, count: int, stream: Stream) -> int:
        """Returns how many events it carried out before the room ran out."""
        habitat, table = cast(Sites, world.structure), self.table
        for k in range(count):
            site = signed(self.sites[k])
            if self.degree:
                other = signed(habitat.layout.peer(site, self.directions[k]))
            else:
                other = signed(habitat.layout.draw_peer(site, stream))
            own = signed(world.strategy_of(site))
            met = select(other == site, table.width - 1, signed(world.strategy_of(other)))
            entry = unsigned(self.kinds[k] + own * table.width + met)
            if table.actions[entry] == RELINK:
                if not habitat.has_room():
                    return k
                habitat.relink(world, site, other, stream)
            elif table.actions[entry] == SWAP:
                habitat.exchange(world, site, other)
            elif table.new_own[entry] != own:
                _change_site(world, site, signed(table.new_own[entry]))
            elif table.new_other[entry] != met:
                _change_site(world, other, signed(table.new_other[entry]))
        return count


@inlined
def _split(word: Word, count: int) -> tuple[Word, Word]:
    """Of a uniform fraction in 64 bits, times `count`: the whole part, and the fraction left."""
    half, bound = np.uint64(32), np.uint64(np.uint32(count))
    whole = ((word >> half) * bound + (np.uint64(np.uint32(word)) * bound >> half)) >> half
    return whole, word * bound


@inlined
def _count_switches(world: World, old: int, new: int, switches: int) -> None:
    living = cast(Sites, world.structure).living
    if old < len(world.counts):
        world.counts[old] -= switches
        living[0] -= switches
        world.lost[old] = world.clock[0]  # which counts only once nobody is left
    if new < len(world.counts):
        world.counts[new] += switches
        living[0] += switches


@inlined
def _change_site(world: World, site: int, new: int) -> None:
    habitat = cast(Sites, world.structure)
    if new == habitat.strategies:
        habitat.dismiss(world, site)
    elif habitat.is_alive(site):
        world.assign(site, new)
    else:
        habitat.admit(world, site, new)
