"""The schedule of a model with [rates]: births, deaths, moves, new links and revisions compete.

Each kind of event is proposed at a bound on its rate, to a uniformly drawn agent, and takes place
with the chance of that agent's rate over the bound (Lewis and Shedler 1979). This is exact for any
length of a step, and however the rates depend on the agents, on each other and on time.
"""

from typing import Self, cast

import numpy as np

from popsim.agents.habitats import Habitat
from popsim.agents.setting import Setting
from popsim.agents.world import World
from popsim.core.compiled import Booleans, Floats, signed, unsigned
from popsim.core.formulas.program import ANYONE, Code
from popsim.core.formulas.scope import FITNESS, TIME
from popsim.core.stream import Stream, exponential, uniform, weighted
from popsim.families.base.agents import Revising
from popsim.games.agent_rates import BIRTH, DEATH, KINDS, MOVE, REWIRE
from popsim.population.engine.ceilings import Ceilings
from popsim.population.engine.schedules import Asynchronous
from popsim.rules.rule import Family

REVISE = len(KINDS)  # one more kind of event
_OWN_FITNESS, _OTHERS_FITNESS, _NEARBY = range(3)


class Competing(Asynchronous):
    """What the schedules of such a model share. A subclass draws the events of a step."""

    rates: Code
    reads: Booleans  # by kind of event: whether its rate reads each of the three above
    offspring: Floats  # by the parent's strategy: the chances of each; empty if none mutates
    alpha: float  # 0 if nobody revises
    copies_from_sites: bool  # whether a reviser looks for someone to copy where sites can be empty
    draws_one_site: bool  # whether it draws one of those, or sees them all
    dt: float
    tallies: bool  # whether anything asks for a fitness that `take_stock` would leave out of date
    moves_on: bool  # whether variables, attributes or the time that is read change between steps
    waiting: Booleans  # one flag

    @classmethod
    def of(cls, setting: Setting) -> "Competing":
        process, rates, revision = setting.process, setting.process.rates, setting.revision
        assert rates
        assert process.environment
        updates = process.attributes.updates
        wanted = "own.fitness", "other.fitness", "nearby"
        reads = [[name in rates.reads(kind) for name in wanted] for kind in KINDS]
        plays = FITNESS & (process.reads | updates.reads)
        return Competing(
            **Asynchronous.new(setting)._asdict(),
            rates=rates.program.code,
            reads=np.array(reads),
            offspring=rates.offspring if rates.mutates else np.zeros((0, 0)),
            alpha=revision.fastest if revision.revises else 0.0,
            copies_from_sites=setting.on_network and revision.rule.imitative,
            draws_one_site=revision.rule.family is Family.PAIRWISE,
            dt=setting.dt,
            tallies=bool(plays) and not setting.game.changing,
            moves_on=bool(process.environment.names or updates or "time" in process.reads),
            waiting=np.zeros(1, np.bool_),
        )

    def is_waiting(self) -> bool:
        return self.waiting[0]

    def step(self, family: Revising, world: World, stream: Stream) -> None:
        world.clock[0] += 1
        self.waiting[0] = not self.compete_until_end(family, world, stream)
        if self.waiting[0]:
            world.clock[0] -= 1
            return
        world.carried[0] = 0.0
        if self.moves_on:
            world.slots[TIME] = (world.clock[0] - 1) * self.dt  # from where the variables move
            world.environment.move_on(world)
            world.agents.play_and_update(world, stream)
            family.prepare(world, stream)

    def compete_until_end(self, family: Revising, world: World, stream: Stream) -> bool:
        """Carry out the rest of a step's events. `world.carried` says how far it has got.

        Returns False where it must wait for Python to make room, or to `renew` it.
        """
        raise NotImplementedError

    def give_birth(
        self, world: World, strategy: int, parent: int, site: int, stream: Stream
    ) -> None:
        cast(Habitat, world.structure).admit(world, site, self.strategy_born(strategy, stream))
        world.agents.pass_on(world, site, parent, stream)

    def strategy_born(self, parents: int, stream: Stream) -> int:
        if len(self.offspring):
            return weighted(stream, self.offspring[unsigned(parents)], 1.0)
        return signed(parents)

    def take_turn(self, family: Revising, world: World, agent: int, stream: Stream) -> None:
        role_model, may_switch = family.propose(world, agent, stream)
        if self.copies_from_sites and world.structure.degree_of(agent):
            finds_peer = (
                role_model != agent if self.draws_one_site else world.structure.peers(agent) > 0
            )
            if not finds_peer:  # so it does not even mutate
                return
        self.revise_one(family, world, agent, role_model, may_switch, stream)

    def follow_agents(self, family: Revising, world: World, stream: Stream) -> None:
        """Bring all that depends on them up to date, once some have come, gone or moved."""
        world.environment.take_stock(world)
        if self.tallies:
            world.earnings.tally(world)
        family.prepare(world, stream)


class Thinning(Competing):
    """For any model."""

    ceilings: Ceilings
    timed: bool  # whether any formula reads the time
    updates: bool  # whether attributes change between two steps

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(
            **cls.of(setting)._asdict(),
            ceilings=Ceilings.new(setting),
            timed="time" in setting.process.reads,
            updates=bool(setting.process.attributes.updates),
        )

    def _renew(self, setting: Setting, world: World) -> None:
        self.ceilings._derive(setting, world)

    def compete_until_end(self, family: Revising, world: World, stream: Stream) -> bool:
        habitat, ceilings = cast(Habitat, world.structure), self.ceilings
        began, elapsed, total = (world.clock[0] - 1) * self.dt, world.carried[0], self.alpha
        for kind in range(REVISE):
            total += ceilings.by_kind[kind]
        if self.updates and not elapsed:
            for agent in range(habitat.size):
                ceilings.check_agent(world, agent)

        while habitat.candidates():
            if not (habitat.has_room() and ceilings.hold(world)):
                world.carried[0] = elapsed
                return False
            elapsed += exponential(stream) / (total * habitat.candidates())
            if not elapsed < self.dt:
                break
            agent, level = habitat.draw_row(stream), uniform(stream) * total
            if habitat.is_alive(agent):
                if self.timed:
                    world.slots[TIME] = began + elapsed
                    self.follow_agents(family, world, stream)
                self.propose_event(family, world, agent, level, stream)
        return True

    def propose_event(
        self, family: Revising, world: World, agent: int, level: float, stream: Stream
    ) -> None:
        """`level` is uniform below the sum of all bounds. It picks a kind, and then tests it."""
        habitat, ceilings = cast(Habitat, world.structure), self.ceilings
        kind = 0
        while kind < REVISE and level >= ceilings.by_kind[kind]:
            level -= ceilings.by_kind[kind]
            kind += 1
        world.earnings.new_round(world, stream)
        if kind == REVISE:
            self.take_turn(family, world, agent, stream)
            ceilings.check_agent(world, agent)
            return

        target = agent if kind == DEATH else habitat.draw_target(agent, stream)
        if kind == BIRTH and habitat.is_alive(target):
            return
        if kind == REWIRE and (target == agent or not habitat.is_alive(target)):
            return
        rate = self.rate_of(world, kind, agent, target, stream)
        ceilings.check_rate(kind, rate)
        if level >= rate:
            return

        if kind == BIRTH:
            self.give_birth(world, world.strategy_of(agent), agent, target, stream)
            ceilings.check_agent(world, target)
        elif kind == DEATH:
            habitat.dismiss(world, agent)
        elif kind == MOVE:
            habitat.exchange(world, agent, target)
        else:
            habitat.relink(world, agent, target, stream)
        self.follow_agents(family, world, stream)

    def rate_of(self, world: World, kind: int, agent: int, other: int, stream: Stream) -> float:
        reads, fitness, neighbor = self.reads[unsigned(kind)], 0.0, ANYONE
        if kind == REWIRE:
            if reads[_OTHERS_FITNESS]:
                fitness = world.earnings.fitness_of(world, other, stream)
            neighbor = world.as_reviser(other, fitness)
        if reads[_OWN_FITNESS]:
            fitness = world.earnings.fitness_of(world, agent, stream)
        if reads[_NEARBY]:
            world.look_nearby(agent)
        case = kind * len(world.counts) + signed(world.strategy_of(agent))
        return self.rates.evaluate(case, world.slots, world.as_reviser(agent, fitness), neighbor)
