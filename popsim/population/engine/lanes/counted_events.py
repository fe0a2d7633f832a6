"""Births and deaths in mixed populations, where all agents of one strategy have the same rates.

The total rate of each kind of event is then known, so none is turned down (Gillespie 1977).
"""

from typing import Self, cast

import numpy as np

from popsim.agents.habitats import Growing
from popsim.agents.setting import Setting
from popsim.agents.world import World
from popsim.core.compiled import Floats, Integers, unsigned
from popsim.core.errors import ScenarioError
from popsim.core.formulas.program import ANYONE, Player
from popsim.core.formulas.scope import FITNESS
from popsim.core.stream import Stream, below, exponential, uniform
from popsim.families.base.agents import Revising
from popsim.games.agent_rates import BIRTH, DEATH, KINDS
from popsim.population.engine.competing import REVISE, Competing

_MOST_EVENTS = 1e12  # in a step, which would take hours
_KIND, _STRATEGY, _POPULATION = range(3)


class CountedEvents(Competing):
    events_of: Integers  # by possible event: its kind, and its agent's strategy and population
    constants: Floats  # by possible event: its rate per agent, or NaN if that varies
    sums: Floats  # by possible event: the total rate of this one and all before it
    reads_fitness: bool

    @classmethod
    def new(cls, setting: Setting) -> Self:
        process, shared = setting.process, cls.of(setting)
        assert process.rates
        events, constants = [], []
        for strategy, population in enumerate(process.population_of):
            rates = {REVISE: shared.alpha}
            for kind in (BIRTH, DEATH):
                formula = process.rates.formulas[KINDS[kind]][strategy]
                rates[kind] = np.nan if formula.reads else float(formula.exactly({}))
            for kind, rate in rates.items():
                if rate:
                    events.append((kind, strategy, population))
                    constants.append(rate)
        return cls(
            **shared._asdict(),
            events_of=np.array(events, np.int64).reshape(-1, 3),
            constants=np.array(constants, float),
            sums=np.zeros(len(events)),
            reads_fitness=bool(process.rates.program.reads & FITNESS),
        )

    def compete_until_end(self, family: Revising, world: World, stream: Stream) -> bool:
        habitat, elapsed = cast(Growing, world.structure), world.carried[0]
        while habitat.has_room():
            total = self.add_up_rates(world)
            elapsed += exponential(stream) / total
            if not elapsed < self.dt:
                return True
            level, event = uniform(stream) * total, 0
            for earlier in range(len(self.sums) - 1):
                event += level >= self.sums[earlier]
            self.carry_out_event(family, world, event, stream)
        world.carried[0] = elapsed
        return False

    def add_up_rates(self, world: World) -> float:
        total = 0.0
        for event in range(len(self.sums)):
            agents = world.counts[unsigned(self.events_of[event, _STRATEGY])]
            rate = self.constants[event]
            if agents:
                total += agents * (rate if rate == rate else self.rate_now(world, event))
            self.sums[event] = total
        if total * self.dt > _MOST_EVENTS:
            raise ScenarioError("rates: a step would take over 1e12 events. Lower the rates.")
        return total

    def rate_now(self, world: World, event: int) -> float:
        kind, strategy = self.events_of[event, _KIND], self.events_of[event, _STRATEGY]
        fitness = 0.0
        if self.reads_fitness:
            fitness = world.earnings.payoff_as(world, strategy, strategy)
        anyone = world.structure.members(self.events_of[event, _POPULATION])[0]
        own = Player(fitness, float(strategy), float(world.structure.degree_of(anyone)), 0)
        case = kind * len(world.counts) + strategy
        return max(self.rates.evaluate(case, world.slots, own, ANYONE), 0.0)

    def carry_out_event(self, family: Revising, world: World, event: int, stream: Stream) -> None:
        habitat, which = cast(Growing, world.structure), self.events_of[unsigned(event)]
        first, end = habitat.members(which[_POPULATION])
        # A rare strategy takes many draws, but has few of the events.
        agent = first + below(stream, end - first)
        while world.strategy_of(agent) != which[_STRATEGY]:
            agent = first + below(stream, end - first)
        if which[_KIND] == REVISE:
            world.earnings.new_round(world, stream)
            self.take_turn(family, world, agent, stream)
            return
        if which[_KIND] == BIRTH:
            self.give_birth(world, which[_STRATEGY], agent, end, stream)
        else:
            habitat.dismiss(world, agent)
        self.follow_agents(family, world, stream)
