"""Agents who have more than a strategy: attributes, commitment, or rates of their own."""

from typing import Self

import numpy as np

from popsim.agents.attribute_formulas import Declared, RandomFormulas, row_address
from popsim.agents.setting import Setting
from popsim.agents.world import NOBODY, Agents, State, World
from popsim.core.compiled import Booleans, Floats, Integers, inlined, signed, unsigned
from popsim.core.formulas.program import ANYONE, Player
from popsim.core.intrinsics import select
from popsim.core.stream import Stream, normal, uniform, wait_for, weighted
from popsim.rules.rule import Family


class Individuals(Agents):
    declared: Declared
    mutation: float  # the chance that a reviser's strategy is drawn from `mutants`
    mutants: Floats  # by the strategy that its rule gave it: the chances of each
    # By population: the chance to take a turn, as turns come at the fastest one's rate. Or empty.
    turns_taken: Floats
    births: bool  # whether a source is a parent, and not a role model
    passes_on: bool
    mutable: bool  # whether a strategy or an attribute can mutate
    in_payoffs: bool  # whether payoffs read attributes
    waits: Integers  # by attribute: the revisions until it next mutates
    staged: Floats  # the attributes that revisers will have, or had before the last step

    @classmethod
    def new(cls, setting: Setting) -> Self:
        attributes, revision = setting.process.attributes, setting.revision
        births = revision.rule.family is Family.REPRODUCTION
        return cls(
            declared=setting.shared(_declared),
            mutation=revision.mutation,
            mutants=setting.shared(_mutants),
            turns_taken=setting.process.alphas[: len(revision.own_alphas)] / revision.fastest,
            births=births,
            passes_on=any(births or attribute.inherited for attribute in attributes),
            mutable=bool(revision.mutation or any(attribute.chance for attribute in attributes)),
            in_payoffs=setting.game.personal,
            waits=np.zeros(len(attributes), np.int64),
            staged=np.empty((1 if setting.revision.in_turns else setting.size, len(attributes))),
        )

    def pass_on_more(self) -> bool:
        return self.passes_on

    def may_mutate(self) -> bool:
        return self.mutable

    def attributes_now(self, world: World, agent: int) -> int:
        return row_address(world.attributes, agent)

    def end_play(self, world: World) -> bool:
        if self.in_payoffs:
            world.earnings.tally(world)
        return self.in_payoffs

    def stage(
        self, world: World, row: int, agent: int, new: int, source: int, stream: Stream
    ) -> tuple[int, bool]:
        values, own = world.attributes, world.strategy_of(agent)
        if self.sits_out(world, agent, stream):
            for attribute in range(values.shape[1]):
                self.staged[unsigned(row), attribute] = values[unsigned(agent), attribute]
            return signed(own), False
        strategy = signed(new)
        if self.mutation and uniform(stream) < self.mutation:
            strategy = weighted(stream, self.mutants[strategy], 1.0)
        changes = strategy != own
        donor = select(source == NOBODY, agent, source)
        for attribute in range(values.shape[1]):
            value = old = values[unsigned(agent), attribute]
            if self.declared.inherited[attribute]:
                value = values[unsigned(donor), attribute]
            elif self.births and source != NOBODY:
                newborn = world.as_player(agent, strategy)
                value = self.declared.start_of(world, attribute, agent, newborn, stream)
            value = self.mutated(attribute, value, stream)
            self.staged[unsigned(row), attribute] = value
            changes |= value != old
        return strategy, changes

    def sits_out(self, world: World, agent: int, stream: Stream) -> bool:
        if len(world.committed) and world.committed[unsigned(agent)]:
            return True
        if len(self.turns_taken):
            return uniform(stream) >= self.turns_taken[world.structure.population_of(agent)]
        return False

    def commit(self, world: World, row: int, agent: int) -> None:
        for attribute in range(world.attributes.shape[1]):
            old = world.attributes[unsigned(agent), attribute]
            world.attributes[unsigned(agent), attribute] = self.staged[unsigned(row), attribute]
            self.staged[unsigned(row), attribute] = old

    def inherit(self, world: World, agent: int, source: int, stream: Stream) -> None:
        for attribute in range(unsigned(len(self.waits))):
            donor = select(self.declared.inherited[attribute], source, agent)
            value = self.mutated(attribute, world.attributes[unsigned(donor), attribute], stream)
            world.attributes[unsigned(agent), attribute] = value

    def pass_on(self, world: World, child: int, parent: int, stream: Stream) -> None:
        for attribute in range(world.attributes.shape[1]):
            value = world.attributes[unsigned(parent), attribute]
            if not self.declared.inherited[attribute]:
                newborn = world.as_player(child, world.strategy_of(child))
                value = self.declared.start_of(world, attribute, child, newborn, stream)
            world.attributes[unsigned(child), attribute] = self.mutated(attribute, value, stream)

    def mutated(self, attribute: int, value: float, stream: Stream) -> float:
        """Revisions are counted down to each mutation, which spares the others a draw."""
        self.waits[attribute] -= 1
        if self.waits[attribute] > 0:
            return value
        chance, sd = self.declared.mutation[attribute, 0], self.declared.mutation[attribute, 1]
        counted = self.waits[attribute] == 0  # the very first revision has had no count
        mutates = counted or uniform(stream) < chance
        self.waits[attribute] = 1 + wait_for(stream, chance)
        if not mutates:
            return value
        return self.declared.within_limits(attribute, value + sd * normal(stream))

    def restart(self, world: World, stream: Stream) -> None:
        for attribute in range(world.attributes.shape[1]):
            for agent in range(world.structure.size):
                own = world.as_player(agent, world.strategy_of(agent))
                start = self.declared.start_of(world, attribute, agent, own, stream)
                world.attributes[agent, attribute] = start

    def restore(self, state: State, switchers: Integers) -> None:
        state.attributes[switchers] = self.staged[: len(switchers)]


class Updating(Individuals):
    """Individuals with attributes that get a new value in every step, after play."""

    updates: RandomFormulas
    updated: Integers  # the attribute of each case of `updates`
    reads_fitness: bool
    reads_partner: bool
    reads_partners_fitness: bool
    reads_nearby: bool
    earlier: Floats  # the attributes before the last update
    playing: Booleans  # one flag: whether payoffs still read `earlier`

    @classmethod
    def new(cls, setting: Setting) -> Self:
        attributes = setting.process.attributes
        reads = attributes.updates.reads
        return cls(
            **Individuals.new(setting)._asdict(),
            updates=RandomFormulas.of(attributes.updates),
            updated=np.flatnonzero([attribute.update is not None for attribute in attributes]),
            reads_fitness="own.fitness" in reads,
            reads_partner=any(kind.startswith("other.") for kind in reads),
            reads_partners_fitness="other.fitness" in reads,
            reads_nearby="nearby" in reads,
            earlier=np.empty((setting.size, len(attributes))),
            playing=np.zeros(1, bool),
        )

    def attributes_in_play(self, world: World, agent: int) -> int:
        earlier, now = row_address(self.earlier, agent), row_address(world.attributes, agent)
        return select(self.playing[0], earlier, now)

    def update_all(self, world: World, stream: Stream) -> None:
        values, earlier = world.attributes.flat, self.earlier.flat
        for entry in range(self.earlier.size):
            earlier[entry] = values[entry]
        self.playing[0] = True
        for agent in range(world.structure.size):
            if not world.structure.is_alive(agent):
                continue
            own, other = _as_it_played(world, agent, self.reads_fitness, stream), ANYONE
            if self.reads_partner:
                partner = world.earnings.partner_of(world, agent, stream)
                other = _as_it_played(world, partner, self.reads_partners_fitness, stream)
            if self.reads_nearby:
                world.look_nearby(agent)
            for case in range(len(self.updated)):
                value = self.updates.drawn_value(case, world.slots, own, other, stream)
                attribute = unsigned(self.updated[case])
                world.attributes[agent, attribute] = self.declared.within_limits(attribute, value)

    def end_play(self, world: World) -> bool:
        self.playing[0] = False
        if self.in_payoffs:
            world.earnings.tally(world)
        return self.in_payoffs

    def play_and_update(self, world: World, stream: Stream) -> bool:
        world.earnings.new_round(world, stream)
        self.update_all(world, stream)
        return self.end_play(world)

    def restore(self, state: State, switchers: Integers) -> None:
        state.attributes[:] = self.earlier


@inlined
def _as_it_played(world: World, agent: int, with_fitness: bool, stream: Stream) -> Player:
    player = world.as_player(agent, world.strategy_of(agent))
    fitness = world.earnings.fitness_of(world, agent, stream) if with_fitness else 0.0
    return Player(fitness, player.strategy, player.degree, player.attributes)


def _declared(setting: Setting) -> Declared:
    return Declared.of(setting.process.attributes)


def _mutants(setting: Setting) -> Floats:
    """The mutation matrix, less the chance that no draw from it is needed, as for most revisers."""
    spared = (1 - setting.revision.mutation) * np.identity(setting.strategies)
    mutants = (setting.process.mutation_matrix - spared).clip(0)
    return mutants / mutants.sum(axis=1, keepdims=True).clip(1e-300)
