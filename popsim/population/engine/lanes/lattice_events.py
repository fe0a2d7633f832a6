"""Asynchronous events of a pairwise rule on a lattice, with the law of `Asynchronous`.

Events are drawn in vectorized batches, each with a short random number: its *ticket*. A table by
the two agents' codes has the first ticket that fails, and settles nearly all events without the
rule. Where few agents have a neighbor of another strategy, those are listed, and only the events
that fall on the list are drawn at all.
"""

import math
from contextlib import suppress
from typing import Self, cast

import numpy as np

from popsim.agents.batch import BATCH, CACHED_BYTES
from popsim.agents.setting import Setting
from popsim.agents.stencil import Stencil
from popsim.agents.world import World
from popsim.core.compiled import Compiled, Floats, Integers, inlined, kernel, signed, unsigned
from popsim.core.formulas.program import Code, FormulaError
from popsim.core.intrinsics import ones_in, prefetch
from popsim.core.stream import Stream, below, bits, local_stream, uniform, wait_for
from popsim.families.base.agents import Revising
from popsim.families.pairwise import Pairwise
from popsim.population.engine.lanes.lattice_codes import (
    CODE_BITS,
    CODE_MASK,
    Codes,
    fitness_by_cell,
    has_linear_groups,
    span_of,
)
from popsim.population.engine.schedules import Asynchronous, mutant_strategy

_TICKETS = 1 << 15  # a ticket is a whole number below this, refined only where that is too coarse
# At level k, the listed agents fit into one in 2**k places, and that share of the events is drawn.
_HIGHEST_LEVEL = 7  # beyond it, drawing which events those are costs more than they do
_ROOM = 1.4  # for the list to grow in, before it must be reviewed
_SWEEPS_PER_REVIEW = 16  # a review costs about as much as one
_LISTED, _LEVEL, _UNTIL_REVIEW, _UNTIL_MUTATION = range(4)


class Ceilings(Compiled):
    table: Integers  # flat, by the reviser's code and its neighbor's: the first ticket that fails
    width: int
    tight: bool  # whether every lower ticket succeeds, but perhaps for the last


class LatticeEvents(Asynchronous):
    ceilings: Ceilings
    words: Integers  # scratch: random bits
    places: Integers  # scratch, by event: an agent, or a place in `listed`
    directions: Integers
    tickets: Integers
    hits: Integers  # scratch: a bit for each event, set if it falls on a place of the list
    listed: Integers  # every agent with a neighbor of another strategy, and some who had one
    is_listed: Integers
    counters: Integers

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(
            **Asynchronous.new(setting)._asdict(),
            ceilings=setting.shared(_ceilings),
            words=np.empty(BATCH, np.uint64),
            places=np.empty(BATCH, np.uint32),
            directions=np.empty(BATCH, np.uint8),
            tickets=np.empty(BATCH, np.uint16),
            hits=np.empty(BATCH, np.uint64),
            listed=np.zeros(setting.size // 2 + setting.degrees[0] + 3, np.uint32),
            is_listed=np.zeros(setting.size, np.uint8),
            counters=np.zeros(4, np.int64),
        )

    def begin(self, family: Revising, world: World, stream: Stream) -> None:
        self.counters[_UNTIL_MUTATION] = wait_for(stream, self.mutation)

    def run_events(self, family: Revising, world: World, events: int, stream: Stream) -> None:
        counters = self.counters
        while events:
            if counters[_UNTIL_REVIEW] <= 0:
                self.review(world)
            if counters[_UNTIL_MUTATION]:
                most = min(events, counters[_UNTIL_MUTATION])
                done = self.run_batch(cast(Pairwise, family), world, most, stream)
                counters[_UNTIL_MUTATION] -= done
            else:
                agent, done = below(stream, world.structure.size), 1
                self.change(world, agent, mutant_strategy(world, agent, stream))
                counters[_UNTIL_MUTATION] = wait_for(stream, self.mutation)
            events -= done
            counters[_UNTIL_REVIEW] -= done

    def run_batch(self, family: Pairwise, world: World, most: int, stream: Stream) -> int:
        """Carry out up to `most` events, and return how many."""
        stencil, cells = cast(Stencil, world.structure), cast(Codes, world.earnings).cells
        level = self.counters[_LEVEL]
        count = done = min(most, BATCH)
        if level:
            count, done = self.draw_hits(most, level, stream)
        self.draw_tickets(count, stencil.size, stencil.degrees[0], stream)
        if cells.nbytes > CACHED_BYTES and not level:
            for k in range(count):
                agent = signed(self.places[k])
                prefetch(cells, agent)
                prefetch(cells, stencil.peer_by_kind(agent, 0, self.directions[k]))
        k = 0
        while True:
            if level:
                k, agent, neighbor, ceiling = self.scan(world, k, count, level)
            else:  # a call of its own, which is compiled without the list
                k, agent, neighbor, ceiling = self.scan(world, k, count, 0)
            if k == count:
                return done
            ticket, place = signed(self.tickets[unsigned(k)]), signed(self.places[unsigned(k)])
            k += 1
            if level and place >> level >= self.counters[_LISTED]:
                continue
            if not (self.ceilings.tight and ticket + 1 < ceiling):
                chance = family.copying_chance(world, agent, neighbor, stream)
                if ticket + uniform(stream) >= chance * _TICKETS:
                    continue
            if self.change(world, agent, world.strategy_of(neighbor)):
                return self.events_until(k)

    def scan(self, world: World, first: int, count: int, level: int) -> tuple[int, int, int, int]:
        """The next event whose ticket is below its ceiling, with its agents and that ceiling."""
        stencil, cells = cast(Stencil, world.structure), cast(Codes, world.earnings).cells
        for k in range(unsigned(first), unsigned(count)):
            place = self.places[k]
            agent = signed(self.listed[place >> unsigned(level)] if level else place)
            own = signed(cells[unsigned(agent)])
            neighbor = stencil.peer_by_kind(agent, own >> CODE_BITS, self.directions[k])
            pair = (own & CODE_MASK) * self.ceilings.width + (cells[unsigned(neighbor)] & CODE_MASK)
            ceiling = self.ceilings.table[unsigned(pair)]
            if self.tickets[k] < ceiling:
                return signed(k), agent, neighbor, signed(ceiling)
        return count, 0, 0, 0

    def draw_tickets(self, count: int, size: int, degree: int, stream: Stream) -> None:
        """Each event takes its place, direction and ticket from 64 bits, by Lemire's method.

        The loops are kept apart and free of branches, so that each is vectorized at its own width.
        """
        words, own = self.words[:count], local_stream(stream[0])
        for k in range(count):
            words[k] = bits(own)
        stream[0] = own[0]
        halves, quarters = words.view(np.uint32), words.view(np.uint16)
        for_directions, for_tickets = quarters[2 * count :], quarters[3 * count :]
        places, directions, tickets = self.places, self.directions, self.tickets
        agents, ways = unsigned(np.uint32(size)), np.uint32(np.uint16(degree))
        least_agent, least_way = np.uint32(2**32 % size), np.uint16(2**16 % degree)
        biased = np.uint32(0)
        for k in range(count):
            places[k] = unsigned(halves[k]) * agents >> unsigned(32)
            biased |= np.uint32(np.uint32(halves[k] * agents) < least_agent)
        for k in range(count):
            directions[k] = np.uint32(for_directions[k] * ways) >> np.uint32(16)
            tickets[k] = for_tickets[k] & np.uint16(_TICKETS - 1)
        if least_way:
            for k in range(count):
                biased |= np.uint32(np.uint16(for_directions[k] * ways) < least_way)
        if biased:
            for k in range(count):
                if np.uint32(halves[k] * agents) < least_agent:
                    places[k] = below(stream, size)
                if np.uint16(for_directions[k] * ways) < least_way:
                    directions[k] = below(stream, degree)

    def draw_hits(self, most: int, level: int, stream: Stream) -> tuple[int, int]:
        """How many of how many events fall on the list, each with a chance of one in `2**level`."""
        count = done = word = 0
        while done < most and count <= BATCH - 64 and word < len(self.hits):
            events = min(most - done, 64)
            hits = ~unsigned(0) >> unsigned(64 - events)
            for _ in range(level):
                hits &= unsigned(bits(stream))
            self.hits[unsigned(word)] = hits
            count += ones_in(hits)
            done += events
            word += 1
        return count, done

    def events_until(self, hits: int) -> int:
        """Those of the last draw, up to and with this many hits."""
        done, left = 0, hits
        while left:
            left -= signed(self.hits[done // 64] >> unsigned(done % 64)) & 1
            done += 1
        return done

    def change(self, world: World, agent: int, new: int) -> bool:
        """Switch the agent. Returns whether the list has outgrown its level."""
        world.switch(agent, new)
        counters, stencil = self.counters, cast(Stencil, world.structure)
        if not counters[_LEVEL]:
            return False
        self.enlist(agent)
        for k in range(stencil.degrees[0]):
            self.enlist(stencil.peer(agent, k))
        if counters[_LISTED] <= stencil.size >> counters[_LEVEL]:
            return False
        counters[_UNTIL_REVIEW] = 0
        return True

    def enlist(self, agent: int) -> None:
        self.listed[unsigned(self.counters[_LISTED])] = agent
        self.counters[_LISTED] += 1 - self.is_listed[unsigned(agent)]
        self.is_listed[unsigned(agent)] = 1

    def review(self, world: World) -> None:
        """List just the agents who can switch, and choose the level that fits them."""
        counters, size = self.counters, world.structure.size
        count, most = 0, int(size // 2 / _ROOM)
        from_list = counters[_LEVEL] > 0
        if not from_list:
            self.is_listed[:] = 0
        for k in range(counters[_LISTED] if from_list else size):
            agent = signed(self.listed[k]) if from_list else k
            differs = _differs_from_a_neighbor(world, agent)
            self.listed[unsigned(count)], self.is_listed[unsigned(agent)] = agent, differs
            count += differs
            if count > most:
                break
        level = 0 if count > most else 1
        while 0 < level < _HIGHEST_LEVEL and count * _ROOM < size >> (level + 1):
            level += 1
        counters[_LISTED], counters[_LEVEL] = count, level
        counters[_UNTIL_REVIEW] = _SWEEPS_PER_REVIEW * size


@inlined
def _differs_from_a_neighbor(world: World, agent: int) -> bool:
    stencil, differs = cast(Stencil, world.structure), False
    for k in range(stencil.degrees[0]):
        differs |= world.strategy_of(stencil.peer(agent, k)) != world.strategy_of(agent)
    return differs


def _ceilings(setting: Setting) -> Ceilings:
    """Where codes do not tell the chance, every ticket passes between different strategies."""
    span = span_of(setting)
    width = span * setting.strategies
    strategies = np.arange(width) // span
    if not setting.game.group_size or has_linear_groups(setting):
        games = setting.degrees[0] + setting.process.own_games if setting.revision.per_game else 1
        fitness = setting.shared(fitness_by_cell)[:width] / games
        table = np.zeros((width, width), np.uint16)
        with suppress(FormulaError):  # perhaps only for two codes that can never be neighbors
            _fill_ceilings(setting.rule, fitness, strategies, table)
            return Ceilings(table.ravel(), width, tight=True)
    table = np.not_equal.outer(strategies, strategies) * np.uint16(_TICKETS)
    return Ceilings(table.ravel(), width, tight=False)


@kernel
def _fill_ceilings(rule: Code, fitness: Floats, strategies: Integers, table: Integers) -> None:
    for own in range(len(fitness)):
        for other in range(len(fitness)):
            occur = not math.isnan(fitness[own] + fitness[other])
            if occur and strategies[own] != strategies[other]:
                chance = rule.of_fitnesses(0, fitness[own], fitness[other])
                table[own, other] = min(max(math.ceil(chance * _TICKETS), 0), _TICKETS)
