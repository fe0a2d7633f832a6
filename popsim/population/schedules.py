"""The order of events within a step, and the kernels that Python calls."""

from typing import Any, NamedTuple

import numpy as np

from popsim.compiled import Floats, Integers, inlined, kernel, unsigned, with_methods
from popsim.population.gaps import gaps_for
from popsim.population.world import World
from popsim.rules.revision import Revision
from popsim.stream import Stream, below, local_stream, uniform

# Revisers are taken in batches, whose memory reads overlap and need no unpredictable branch.
_BATCH = 1_024


@inlined
def _mutant(world: World, agent: int, stream: Stream) -> int:
    first, end = world.structure.choices(agent)
    return first + below(stream, end - first)


@with_methods
class Synchronous(NamedTuple):
    """Each agent revises with some probability. All switches take effect together."""

    gaps: Any
    mutation: float
    batch: Integers  # scratch: revisers, and those they look at
    switchers: Integers  # who switched in the last step ...
    strategies: Integers  # ... and from what
    switches: Integers  # one number: how many

    def step(self, family: Any, world: World, stream: Stream) -> None:
        world.earnings.new_round(world, stream)
        family.prepare(world, stream)
        size, switches = world.structure.size, 0
        agent = self.gaps.next_after(-1, size, stream)
        while agent < size:
            waiting = 0
            while agent < size and waiting < _BATCH:
                if self.mutation and uniform(stream) < self.mutation:
                    switches = self.note(world, switches, agent, _mutant(world, agent, stream))
                else:
                    model, may_switch = family.glance(world, agent, stream)
                    self.batch[unsigned(2 * waiting)] = agent
                    self.batch[unsigned(2 * waiting + 1)] = model
                    waiting += may_switch
                agent = self.gaps.next_after(agent, size, stream)
            for k in range(waiting):
                reviser, model = self.batch[unsigned(2 * k)], self.batch[unsigned(2 * k + 1)]
                new = family.decide(world, reviser, model, stream)
                switches = self.note(world, switches, reviser, new)
        for k in range(switches):
            new, self.strategies[k] = self.strategies[k], world.strategy_of(self.switchers[k])
            world.switch(self.switchers[k], new)
        self.switches[0] = switches

    def note(self, world: World, switches: int, agent: int, new: int) -> int:
        """List the agent's choice, and keep it on the list only if it is a switch."""
        self.switchers[unsigned(switches)], self.strategies[unsigned(switches)] = agent, new
        return switches + (new != world.strategy_of(agent))

    def begin(self, family: Any, world: World, stream: Stream) -> None:
        pass

    def undo(self, strategy: Integers) -> None:
        """For Python: take the last step's switches back in a copy of the strategies."""
        count = self.switches[0]
        strategy[self.switchers[:count]] = self.strategies[:count]


@with_methods
class Asynchronous(NamedTuple):
    """One agent revises at a time, and sees the current state."""

    events: float  # in a step
    mutation: float
    carried: Floats  # one number: the fraction of an event left from earlier steps

    def step(self, family: Any, world: World, stream: Stream) -> None:
        due = self.carried[0] + self.events
        events = int(due + 1e-9)
        self.carried[0] = due - events
        for _ in range(events):
            self.event(family, world, stream)

    def event(self, family: Any, world: World, stream: Stream) -> None:
        world.earnings.new_round(world, stream)
        agent, model, may_switch = family.pick(world, stream)
        if self.mutation and uniform(stream) < self.mutation:
            new = _mutant(world, agent, stream)
        elif may_switch:
            new = family.decide(world, agent, model, stream)
        else:
            return
        if new != world.strategy_of(agent):
            world.switch(agent, new)
            family.follow(world, agent, stream)

    def begin(self, family: Any, world: World, stream: Stream) -> None:
        family.prepare(world, stream)

    def undo(self, strategy: Integers) -> None:
        """Events have no common moment before their switches, so watchers see the current state."""


def new_schedule(revision: Revision, dt: float, strategy: Integers, carried: Floats) -> Any:
    size = len(strategy)
    if revision.schedule == "asynchronous":
        return Asynchronous(revision.alpha * dt * size, revision.mutation, carried)
    return Synchronous(
        gaps_for(revision.alpha * dt),
        revision.mutation,
        np.empty(2 * _BATCH, np.uint32),
        np.empty(size, np.uint32),
        np.empty_like(strategy),
        np.zeros(1, np.int64),
    )


@kernel
def advance(
    schedule: Any,
    family: Any,
    world: World,
    state: Integers,
    fresh: bool,
    step: int,
    stops: Integers,
    counts: Integers,
) -> None:
    """Step on from `step`, and note the counts at each of `stops`."""
    stream = local_stream(state[0])
    if fresh:
        world.earnings.tally(world)
        schedule.begin(family, world, stream)
    for row in range(len(stops)):
        while step < stops[row]:
            schedule.step(family, world, stream)
            step += 1
        for strategy in range(len(world.counts)):
            counts[row, strategy] = world.counts[strategy]
    state[0] = stream[0]


@kernel
def everyones_fitness(world: World, stream: Integers, new_round: bool, fitness: Floats) -> None:
    world.earnings.tally(world)
    if new_round:
        world.earnings.new_round(world, stream)
    for agent in range(len(fitness)):
        fitness[agent] = world.earnings.fitness_of(world, agent, stream)
