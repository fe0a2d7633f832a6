"""Trials of an invasion: mutants among residents, until they take over or die out."""

from typing import Any, NamedTuple

import numpy as np

from popsim.compiled import Floats, Integers, inlined, kernel, with_methods
from popsim.population.engine import Setting
from popsim.population.schedules import Asynchronous, new_schedule
from popsim.population.world import World
from popsim.stream import Purpose, Stream, below, local_stream, new_stream

# The entries of a tally. The last two sum the steps of the trials that fixed, and their squares.
FIXED, LOST, UNFINISHED, STEPS, SQUARED_STEPS = range(5)
_BETWEEN_TRIALS = -1


class Invasion(NamedTuple):
    mutant: int
    resident: int
    mutants: int  # how many at the start
    most_steps: int


@with_methods
class SingleEvents(NamedTuple):
    """The asynchronous schedule with one event to a step, so that a trial ends on the spot."""

    schedule: Asynchronous

    def begin(self, family: Any, world: World, stream: Stream) -> None:
        self.schedule.begin(family, world, stream)

    def step(self, family: Any, world: World, stream: Stream) -> None:
        self.schedule.event(family, world, stream)


class Trials:
    """A batch of trials on one stream. It gives the same tally however its work is divided."""

    def __init__(self, setting: Setting, invasion: Invasion, batch: int, count: int) -> None:
        scenario, (new_earnings, new_family) = setting.scenario, setting.makers(0)
        revision, counts = setting.phases[0].revision, np.zeros_like(scenario.counts)
        counts[invasion.resident] = scenario.size
        code = np.uint8 if len(counts) <= 256 else np.uint16
        strategy = np.full(scenario.size, invasion.resident, code)
        schedule = new_schedule(revision, scenario.clock.dt, strategy, np.zeros(1))
        self._schedule = SingleEvents(schedule) if isinstance(schedule, Asynchronous) else schedule
        self._world = World(strategy, counts, setting.structure, new_earnings())
        self._family, self._invasion, self._count = new_family(), invasion, count
        self._stream = new_stream(scenario.seed, batch, Purpose.STEPS)
        self._age = np.array([_BETWEEN_TRIALS])  # of the current trial, in steps
        self.tally = np.zeros(5)

    @property
    def ended(self) -> int:
        return int(self.tally[:STEPS].sum())

    def advance(self, steps: int) -> None:
        parts = self._schedule, self._family, self._world, self._stream
        _run(*parts, self._invasion, self._count - self.ended, steps, self._age, self.tally)


@inlined
def _introduce(world: World, invasion: Invasion, stream: Stream) -> None:
    size = world.structure.size
    for agent in range(size if world.counts[invasion.resident] < size else 0):
        if world.strategy_of(agent) != invasion.resident:
            world.switch(agent, invasion.resident)
    while world.counts[invasion.mutant] < invasion.mutants:
        agent = below(stream, size)
        if world.strategy_of(agent) == invasion.resident:
            world.switch(agent, invasion.mutant)


@kernel
def _run(
    schedule: Any,
    family: Any,
    world: World,
    state: Integers,
    invasion: Invasion,
    trials: int,
    steps: int,
    saved_age: Integers,
    tally: Floats,
) -> None:
    """Go on until `trials` more have ended, or for `steps` steps."""
    stream, age, size = local_stream(state[0]), saved_age[0], world.structure.size
    if age == _BETWEEN_TRIALS and tally[FIXED] + tally[LOST] + tally[UNFINISHED] == 0:
        world.earnings.tally(world)
    while trials and steps > 0:
        if age == _BETWEEN_TRIALS:
            _introduce(world, invasion, stream)
            schedule.begin(family, world, stream)
            age = 0
        began, pause = age, min(age + steps, invasion.most_steps)
        while age < pause and 0 < world.counts[invasion.mutant] < size:
            schedule.step(family, world, stream)
            age += 1
        steps -= age - began
        if world.counts[invasion.mutant] == size:
            tally[FIXED] += 1
            tally[STEPS] += age
            tally[SQUARED_STEPS] += float(age) ** 2
        elif world.counts[invasion.mutant] == 0:
            tally[LOST] += 1
        elif age == invasion.most_steps:
            tally[UNFINISHED] += 1
        else:
            break
        trials, age = trials - 1, _BETWEEN_TRIALS
    state[0], saved_age[0] = stream[0], age
