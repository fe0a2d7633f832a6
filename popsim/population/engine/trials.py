"""Trials of an invasion: mutants among residents, until they take over or die out."""

import math
from typing import NamedTuple, cast

import numpy as np

from popsim.agents.batch import strategy_type
from popsim.agents.world import World
from popsim.core.compiled import Compiled, Floats, Integers, kernel, unsigned
from popsim.core.stream import Purpose, Stream, below, local_stream, new_stream, uniform
from popsim.families.base.agents import Revising
from popsim.families.pairwise import Pairwise
from popsim.population.engine.placement import starting_state
from popsim.population.engine.schedules import Asynchronous, Schedule, Synchronous
from popsim.population.engine.setup import Setup
from popsim.population.scenario import PopulationScenario

# The entries of a tally. The last two sum the steps of the trials that fixed, and their squares.
FIXED, LOST, UNFINISHED, STEPS, SQUARED_STEPS = range(5)
LONGEST_TRIAL = 2**61  # in steps: two of them add up within 64 bits
_BETWEEN_TRIALS = -1  # in place of the node of a trial's last mutant


class Introduction(NamedTuple):
    mutant: int
    resident: int
    mutants: int  # how many at the start
    most_steps: int
    places: Integers  # the mutants' nodes; empty if they are drawn


class SingleEvents(Asynchronous):
    """An event counts as a step, so that a trial ends on the spot."""

    def step(self, family: Revising, world: World, stream: Stream) -> None:
        world.clock[0] += 1
        self.event(family, world, stream)


class SwitchToSwitch(Schedule):
    """Single events of a pairwise rule in a mixed population, skipping all that change nothing.

    Agents of one strategy are alike, so the mutants can be the first agents. The last of them and
    the first resident then stand for every pair that could switch.
    """

    invasion: Introduction
    known: Floats  # by number of mutants, once visited: the chance of a gain, and the wait's scale

    def step(self, family: Revising, world: World, stream: Stream) -> None:
        mutants, size = world.counts[unsigned(self.invasion.mutant)], world.structure.size
        row = unsigned(mutants)
        if self.known[row, 1] == 0.0:
            gain = cast(Pairwise, family).copying_chance(world, mutants, mutants - 1, stream)
            loss = cast(Pairwise, family).copying_chance(world, mutants - 1, mutants, stream)
            switches = (gain + loss) * mutants * (size - mutants) / (size * (size - 1.0))
            self.known[row, 0] = gain / (gain + loss)
            self.known[row, 1] = -1.0 / abs(math.log1p(-min(switches, 1.0 - 2.0**-53)))
        gains = uniform(stream) < self.known[row, 0]
        # The first resident switches, or else the last mutant. A branch would be mispredicted.
        new = self.invasion.mutant if gains else self.invasion.resident
        world.switch(mutants - 1 + gains, new)
        wait = math.log(1.0 - uniform(stream)) * self.known[row, 1]
        world.clock[0] += int(wait) + 1 if wait < LONGEST_TRIAL else LONGEST_TRIAL + 1


def event_by_event(scenario: PopulationScenario) -> bool:
    """Whether a trial can do without whole steps, in which time, variables and attributes move."""
    reads = scenario.process().reads
    updated = scenario.attributes.updates and reads & {"own.attribute", "other.attribute"}
    moving = updated or reads & {"time", "environment"}
    return scenario.revision.in_turns and not moving


def _schedule(setup: Setup, invasion: Introduction) -> Schedule:
    scenario, parts = setup.scenario, setup.parts(0)
    if not event_by_event(scenario):
        return (Asynchronous if parts.revision.in_turns else Synchronous).new(parts)
    by_strategy = not (scenario.network or scenario.committed or parts.revision.by_chance)
    if parts.family is Pairwise and by_strategy and not setup.phases[0].has_formulas:
        return SwitchToSwitch(mutation=0.0, invasion=invasion, known=np.zeros((scenario.size, 2)))
    return SingleEvents.new(parts)


class Start(Compiled):
    """How each trial begins."""

    invasion: Introduction
    scattered: bool  # whether it matters which agents are the mutants
    committed: int  # the first so many mutants are
    slots: Floats

    def introduce_mutants(self, world: World, stream: Stream) -> int:
        """Take the world back to time 0. Returns the last mutant's node."""
        mutant, resident, mutants, _, places = self.invasion
        size, agent = world.structure.size, 0
        if world.counts[resident] < size:
            for other in range(size):
                if world.strategy_of(other) != resident:
                    world.switch(other, resident)
        world.committed[:] = False
        while world.counts[mutant] < mutants:
            agent = placed = world.counts[mutant]
            if len(places):
                agent = places[placed]
            elif self.scattered:
                agent = below(stream, size)
            if world.strategy_of(agent) == resident:
                if placed < self.committed:
                    world.committed[agent] = True
                world.switch(agent, mutant)
        world.clock[0], world.carried[0] = 0, 0.0
        for slot in range(len(self.slots)):
            world.slots[slot] = self.slots[slot]
        world.agents.restart(world, stream)
        world.environment.take_stock(world)
        return agent


class Trials:
    """A batch of trials on one stream. It gives the same tally however its work is divided."""

    def __init__(
        self, setup: Setup, invasion: Introduction, batch: int, count: int, by_node: Integers
    ) -> None:
        """Unless it has no rows, `by_node` counts the trials by their mutant's node and ending."""
        scenario, parts = setup.scenario, setup.parts(0)
        strategy = np.full(scenario.size, invasion.resident, strategy_type(parts.strategies))
        committed = sum(scenario.committed)
        strategy[:committed] = invasion.mutant
        state = starting_state(scenario, setup.graph, batch, strategy)
        self._world = parts.new_world(state)
        self._start = Start(
            invasion=invasion,
            scattered=bool(scenario.network or scenario.attributes),
            committed=committed,
            slots=state.slots.copy(),
        )
        self._schedule, self._family = _schedule(setup, invasion), parts.family.new(parts)
        self._stream = new_stream(scenario.seed, batch, Purpose.STEPS)
        self._node = np.array([_BETWEEN_TRIALS])
        self._count, self._by_node = count, by_node
        self.tally = np.zeros(5)

    @property
    def ended(self) -> int:
        return int(self.tally[:STEPS].sum())

    def advance(self, steps: int) -> None:
        """Go on until all trials have ended, or for so many steps of the schedule."""
        _run(
            schedule=self._schedule,
            family=self._family,
            world=self._world,
            saved_stream=self._stream,
            start=self._start,
            trials=self._count - self.ended,
            steps=steps,
            node=self._node,
            tally=self.tally,
            by_node=self._by_node,
        )


@kernel
def _run(
    schedule: Schedule,
    family: Revising,
    world: World,
    saved_stream: Stream,
    start: Start,
    trials: int,
    steps: int,
    node: Integers,
    tally: Floats,
    by_node: Integers,
) -> None:
    stream, size = local_stream(saved_stream[0]), world.structure.size
    mutant, most_steps = unsigned(start.invasion.mutant), start.invasion.most_steps
    if node[0] == _BETWEEN_TRIALS and tally[FIXED] + tally[LOST] + tally[UNFINISHED] == 0:
        world.earnings.tally(world)
    while trials and steps:
        if node[0] == _BETWEEN_TRIALS:
            node[0] = start.introduce_mutants(world, stream)
            schedule.begin(family, world, stream)
        while steps and world.clock[0] < most_steps and 0 < world.counts[mutant] < size:
            schedule.step(family, world, stream)
            steps -= 1
        age, undecided = world.clock[0], 0 < world.counts[mutant] < size
        if undecided and age < most_steps:
            break
        ending = LOST
        if undecided or age > most_steps:  # a switch after the limit does not count
            ending = UNFINISHED
        elif world.counts[mutant]:
            ending = FIXED
            tally[STEPS] += age
            tally[SQUARED_STEPS] += float(age) ** 2
        tally[ending] += 1
        if len(by_node):
            by_node[node[0], ending] += 1
        node[0] = _BETWEEN_TRIALS
        trials -= 1
    saved_stream[0] = stream[0]
