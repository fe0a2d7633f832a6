"""The order of events within a step, and the kernels that Python calls."""

from typing import Self

import numpy as np

from popsim.agents.batch import Batch
from popsim.agents.census import Until
from popsim.agents.setting import Setting
from popsim.agents.world import NOBODY, Part, State, World
from popsim.core.compiled import Floats, Integers, inlined, kernel, signed, unsigned
from popsim.core.formulas.scope import VARIABLES
from popsim.core.stream import Stream, below, local_stream, uniform
from popsim.families.base.agents import Revising
from popsim.population.engine.gaps import Gaps, gaps_for


def uniform_mutation(setting: Setting) -> float:
    """The chance with which a schedule mutates a reviser. `Individuals` see to that themselves."""
    return 0.0 if setting.has_individuals else setting.revision.mutation


def events_per_step(setting: Setting) -> float:
    return setting.revision.fastest * setting.dt * setting.size


@inlined
def mutant_strategy(world: World, agent: int, stream: Stream) -> int:
    first, end = world.structure.choices(agent)
    return first + below(stream, end - first)


class Schedule(Part):
    mutation: float

    def begin(self, family: Revising, world: World, stream: Stream) -> None:
        """Get ready for a first step, or for one after the world was changed from outside."""

    def step(self, family: Revising, world: World, stream: Stream) -> None:
        raise NotImplementedError

    def is_waiting(self) -> bool:
        """Whether the last call of `step` broke off. It goes on once Python has seen to it."""
        return False

    def _renew(self, setting: Setting, world: World) -> None:
        """For Python: let a schedule go on that is waiting although there is room."""

    def _finish(self, world: World) -> None:
        """For Python, after each call of the kernel: do what the steps have put off."""

    def undo(self, world: World, state: State) -> None:
        """For Python: take a copy of the state back to when the last step's games were played.

        Events that take turns have no such moment, so watchers see the current state.
        """


class Synchronous(Schedule):
    """Each agent revises with the chance `alpha * dt`. All switches take effect together."""

    gaps: Gaps
    batch: Batch

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(uniform_mutation(setting), gaps_for(setting.revising), Batch.new(setting))

    def step(self, family: Revising, world: World, stream: Stream) -> None:
        world.clock[0] += 1
        world.earnings.new_round(world, stream)  # pair; agents earn when their fitness is asked for
        world.agents.update_all(world, stream)
        family.prepare(world, stream)
        batch, size = self.batch, world.structure.size
        agent = listed = 0
        while agent < size:
            count, agent = self.gaps.fill(batch.revisers, agent, size, stream)
            if self.mutation:
                count, listed = self.take_out_mutants(family, world, count, listed, stream)
            listed = family.revise(world, batch, count, listed, stream)  # imitate
        batch.carry_out(world, listed)
        world.agents.end_play(world)
        world.environment.move_on(world)

    def take_out_mutants(
        self, family: Revising, world: World, count: int, listed: int, stream: Stream
    ) -> tuple[int, int]:
        """Returns how many revisers are left, and how many switches are listed."""
        kept = 0
        for k in range(count):
            if uniform(stream) < self.mutation:
                agent = signed(family.agent_at(world, self.batch.revisers[k]))
                new = mutant_strategy(world, agent, stream)
                listed = self.batch.note(listed, agent, new, new != world.strategy_of(agent))
            else:
                self.batch.revisers[unsigned(kept)] = self.batch.revisers[k]
                kept += 1
        return kept, listed

    def undo(self, world: World, state: State) -> None:
        count = self.batch.switches[0]
        switchers = self.batch.switchers[:count]
        state.strategy[switchers] = self.batch.strategies[:count]
        world.agents.restore(state, switchers)
        world.environment.restore_slots(state)


class Asynchronous(Schedule):
    """One agent revises at a time, and sees the current state."""

    events: float  # in a step
    keeps_sums: bool  # whether the rule adds up everyone's fitness, which any attribute outdates

    @classmethod
    def new(cls, setting: Setting) -> Self:
        rule = setting.revision.rule
        return cls(
            mutation=uniform_mutation(setting),
            events=events_per_step(setting),
            keeps_sums=setting.has_individuals and (rule.parent_first or rule.against_mean),
        )

    def begin(self, family: Revising, world: World, stream: Stream) -> None:
        family.prepare(world, stream)

    def step(self, family: Revising, world: World, stream: Stream) -> None:
        world.clock[0] += 1
        if world.agents.play_and_update(world, stream):
            family.prepare(world, stream)
        # The fraction of an event that is left over is carried to the next step.
        due = world.carried[0] + self.events
        events = int(due + 1e-9)
        world.carried[0] = due - events
        self.run_events(family, world, events, stream)
        if world.environment.move_on(world):
            family.prepare(world, stream)

    def run_events(self, family: Revising, world: World, events: int, stream: Stream) -> None:
        for _ in range(events):
            self.event(family, world, stream)

    def event(self, family: Revising, world: World, stream: Stream) -> None:
        world.earnings.new_round(world, stream)
        agent, role_model, may_switch = family.pick(world, stream)
        self.revise_one(family, world, agent, role_model, may_switch, stream)

    def revise_one(
        self,
        family: Revising,
        world: World,
        agent: int,
        role_model: int,
        may_switch: bool,
        stream: Stream,
    ) -> None:
        if self.mutation and agent != NOBODY and uniform(stream) < self.mutation:
            chosen, source = mutant_strategy(world, agent, stream), NOBODY
        elif may_switch:
            chosen, source = family.decide(world, agent, role_model, stream)
        elif world.agents.may_mutate() and agent != NOBODY:
            chosen, source = world.strategy_of(agent), NOBODY
        else:
            return
        new, changes = world.agents.stage(world, 0, agent, chosen, source, stream)
        # Attributes change too often for a processor to guess, so they take no branch if they can.
        world.agents.commit(world, 0, agent)
        if changes if self.keeps_sums else new != world.strategy_of(agent):
            world.switch(agent, new)
            if world.environment.follow_switch(world):
                family.prepare(world, stream)
            else:
                family.follow(world, agent, stream)


@kernel
def advance(
    schedule: Schedule,
    family: Revising,
    world: World,
    until: Until | None,
    saved_stream: Stream,
    fresh: bool,
    absorbing: bool,
    stops: Integers,
    counts: Integers,
    variables: Floats,
) -> int:
    """Step on, and note the counts and the environment's variables at each of `stops`.

    If one strategy in each population is `absorbing`, the clock stops there. Returns how many
    rows it has filled, which falls short if the schedule is waiting or `until` is reached.
    """
    stream = local_stream(saved_stream[0])
    if fresh:
        world.environment.take_stock(world)
        world.earnings.tally(world)
        schedule.begin(family, world, stream)
    for row in range(len(stops)):
        while world.clock[0] < stops[row] and not (absorbing and _all_alike(world)):
            schedule.step(family, world, stream)
            if schedule.is_waiting() or (until is not None and until.is_reached(world)):
                saved_stream[0] = stream[0]
                return row
        for strategy in range(len(world.counts)):
            counts[row, strategy] = world.counts[strategy]
        for variable in range(variables.shape[1]):
            variables[row, variable] = world.slots[VARIABLES + variable]
    saved_stream[0] = stream[0]
    return len(stops)


@inlined
def _all_alike(world: World) -> bool:
    """Whether everyone plays what the first agent of its population plays."""
    alike = 0
    for population in range(world.structure.populations()):
        alike += world.counts[world.strategy_of(world.structure.members(population)[0])]
    return alike == world.structure.size


@kernel
def fitness_of_agents(
    world: World, stream: Stream, agents: Integers, fitness: Floats, new_round: bool
) -> None:
    """Of these agents, or of all if there are none. It is NaN for a row without an agent."""
    world.environment.take_stock(world)
    world.earnings.tally(world)
    if new_round:
        world.earnings.new_round(world, stream)
    for k in range(len(fitness)):
        agent, fitness[k] = agents[k] if len(agents) else k, np.nan
        if world.structure.is_alive(agent):
            fitness[k] = world.earnings.fitness_of(world, agent, stream)
