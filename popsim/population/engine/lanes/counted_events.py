"""Births and deaths in mixed populations, where all agents of one strategy have the same rates.

The total rate of each possible event is then known, so none is turned down (Gillespie 1977). Counts
wander in small steps, and often come back, so the rates at recent ones are kept.
"""

from typing import Self, cast

import numpy as np

from popsim.agents.habitats import Growing
from popsim.agents.setting import Setting
from popsim.agents.world import World
from popsim.core.compiled import Booleans, Floats, Integers, unsigned
from popsim.core.errors import ScenarioError
from popsim.core.formulas.program import ANYONE, Player
from popsim.core.formulas.scope import FITNESS
from popsim.core.intrinsics import select
from popsim.core.stream import Stream, below, exponential, local_stream, private_state, uniform
from popsim.families.base.agents import Revising
from popsim.games.agent_rates import BIRTH, DEATH, KINDS
from popsim.population.engine.competing import REVISE, Competing

_MOST_EVENTS = 1e12  # in a step, which would take hours
_KEPT = 2**12  # states
_SCATTER = 67  # odd, and near the root of that, so that nearby counts get different places
_KIND, _STRATEGY, _POPULATION = range(3)


class CountedEvents(Competing):
    possible: Integers  # by possible event: its kind, and its agent's strategy and population
    constants: Floats  # by possible event: its rate per agent, or NaN if that varies
    reads_fitness: bool
    expires: bool  # whether rates follow the environment, and so hold for one step only
    # By place among the kept states:
    kept_counts: Integers  # and last, the step for which they hold
    kept_chances: Floats  # that the next event is this possible one, or an earlier one
    kept_waits: Floats  # the mean time until it
    outdated: Booleans  # one flag: whether slots and earnings lag behind the counts

    @classmethod
    def new(cls, setting: Setting) -> Self:
        process, shared = setting.process, cls.of(setting)
        assert process.rates
        possible, constants = [], []
        for strategy, population in enumerate(process.population_of):
            rates = {REVISE: shared.alpha}
            for kind in (BIRTH, DEATH):
                formula = process.rates.formulas[KINDS[kind]][strategy]
                rates[kind] = np.nan if formula.reads else float(formula.exactly({}))
            for kind, rate in rates.items():
                if rate:
                    possible.append((kind, strategy, population))
                    constants.append(rate)
        return cls(
            **shared._asdict(),
            possible=np.array(possible, np.int64).reshape(-1, 3),
            constants=np.array(constants, float),
            reads_fitness=bool(process.rates.program.reads & FITNESS),
            expires="environment" in process.reads,
            kept_counts=np.zeros((_KEPT, setting.strategies + 1), np.int64),
            kept_chances=np.empty((_KEPT, len(possible))),
            kept_waits=np.empty(_KEPT),
            outdated=np.zeros(1, np.bool_),
        )

    def compete_until_end(self, family: Revising, world: World, stream: Stream) -> bool:
        habitat, elapsed = cast(Growing, world.structure), world.carried[0]
        step, has_room = world.clock[0] if self.expires else 1, habitat.has_room()
        while has_room:
            place = self.place_of_rates(family, world, step, stream)
            elapsed += exponential(stream) * self.kept_waits[place]
            if not elapsed < self.dt:
                break
            level, event = uniform(stream), 0
            for earlier in range(unsigned(len(self.possible) - 1)):
                event += level >= self.kept_chances[place, earlier]
            has_room = self.carry_out_event(family, world, unsigned(event), stream)
        if self.moves_on:
            self.catch_up(family, world, stream)
        world.carried[0] = elapsed
        return has_room

    def catch_up(self, family: Revising, world: World, stream: Stream) -> None:
        if self.outdated[0]:
            self.follow_agents(family, world, stream)
            self.outdated[0] = False

    def place_of_rates(self, family: Revising, world: World, step: int, stream: Stream) -> int:
        """Where those of the present counts are kept. It works them out if they are not."""
        count, mixed = unsigned(len(world.counts)), 0
        for strategy in range(count):
            mixed = mixed * _SCATTER + world.counts[strategy]
        place = unsigned(mixed & (_KEPT - 1))
        is_kept = self.kept_counts[place, count] == step
        for strategy in range(count):
            is_kept &= self.kept_counts[place, strategy] == world.counts[strategy]
        if not is_kept:
            self.catch_up(family, world, stream)
            self.add_up_rates(world, place)
            for strategy in range(count):
                self.kept_counts[place, strategy] = world.counts[strategy]
            self.kept_counts[place, count] = step
        return place

    def add_up_rates(self, world: World, place: int) -> None:
        total, chances = 0.0, self.kept_chances[place]
        for event in range(unsigned(len(chances))):
            agents = world.counts[unsigned(self.possible[event, _STRATEGY])]
            rate = self.constants[event]
            if agents:
                total += agents * (rate if rate == rate else self.rate_now(world, event))
            chances[event] = total
        if total * self.dt > _MOST_EVENTS:
            raise ScenarioError("rates: a step would take over 1e12 events. Lower the rates.")
        for event in range(unsigned(len(chances))):
            chances[event] /= total
        self.kept_waits[place] = 1.0 / total

    def rate_now(self, world: World, event: int) -> float:
        kind, strategy = self.possible[event, _KIND], self.possible[event, _STRATEGY]
        fitness = 0.0
        if self.reads_fitness:
            fitness = world.earnings.payoff_as(world, strategy, strategy)
        anyone = world.structure.members(self.possible[event, _POPULATION])[0]
        own = Player(fitness, float(strategy), float(world.structure.degree_of(anyone)), 0)
        case = kind * len(world.counts) + strategy
        return max(self.rates.evaluate(case, world.slots, own, ANYONE), 0.0)

    def carry_out_event(self, family: Revising, world: World, event: int, stream: Stream) -> bool:
        """Returns whether there is room for another."""
        habitat, kind = cast(Growing, world.structure), self.possible[event, _KIND]
        strategy = self.possible[event, _STRATEGY]
        first, end = habitat.members(self.possible[event, _POPULATION])
        # A rare strategy takes many draws, but has few of the events. They come from a stream of
        # their own, so that `CountsAlone` can leave them out and still give the same run.
        aside = local_stream(private_state(stream[0], 0))
        agent = first + below(aside, end - first)
        while world.strategy_of(agent) != strategy:
            agent = first + below(aside, end - first)

        if kind == REVISE:
            self.catch_up(family, world, stream)
            world.earnings.new_round(world, stream)
            self.take_turn(family, world, agent, stream)
            return True
        if kind == BIRTH:
            self.give_birth(world, strategy, agent, end, stream)
        else:
            habitat.dismiss(world, agent)
        self.outdated[0] = True
        return habitat.has_room()


class CountsAlone(CountedEvents):
    """Where agents are only their strategies, and nobody revises or asks who is who."""

    def carry_out_event(self, family: Revising, world: World, event: int, stream: Stream) -> bool:
        habitat, strategy = cast(Growing, world.structure), self.possible[event, _STRATEGY]
        is_birth = self.possible[event, _KIND] == BIRTH
        if len(self.offspring) and is_birth:
            strategy = self.strategy_born(strategy, stream)
        change = select(is_birth, 1, -1)
        world.counts[unsigned(strategy)] += change
        world.lost[unsigned(strategy)] = world.clock[0]  # which counts only once nobody is left
        habitat.living[unsigned(self.possible[event, _POPULATION])] += change
        self.outdated[0] = True
        return habitat.has_room()

    def _finish(self, world: World) -> None:
        """Give the rows the strategies that the counts call for."""
        habitat = cast(Growing, world.structure)
        for population in range(habitat.populations()):
            row, end = habitat.layout.members(population)
            for strategy in range(*habitat.choices(row)):
                world.strategy[row : row + world.counts[strategy]] = strategy
                row += world.counts[strategy]
            world.strategy[row:end] = habitat.strategies
