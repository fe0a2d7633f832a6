"""One replicate of a population run. `model.step()` and `popsim.run` both drive it."""

from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popsim.agents.adjacency import Adjacency
from popsim.agents.census import Until
from popsim.agents.world import State, World
from popsim.core.compiled import Booleans, Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.core.formulas.scope import TIME, VARIABLES
from popsim.core.numba_internals import machine_code_for
from popsim.core.numbers import LARGEST
from popsim.core.stream import Purpose, new_generator, new_stream
from popsim.families.base.agents import Revising
from popsim.population.engine.parts import Parts
from popsim.population.engine.placement import restart_attributes, starting_state
from popsim.population.engine.read_only import ByAgent, read_only
from popsim.population.engine.schedules import Schedule, advance, fitness_of_agents
from popsim.population.engine.setup import Setup

Rows = slice | Integers | Booleans | list[int] | int  # of agents

_EVERYONE = np.empty(0, np.int64)
_COMMITTED = "A committed agent keeps its strategy. Change only the others."
_NUMBERS = (float, int, np.bool_, Real)  # the last alone is ten times slower to test for
# At each call Numba finds its arguments' types, which is half of a small step. Doing that once in
# Python, to call the machine code directly, costs as much as about this many calls.
_REPEATS_WORTH_TYPING = 200


class LastStep(NamedTuple):
    """The games of the last step, by agent."""

    played: Integers  # the strategy with which it earned its fitness
    fitness: Floats
    partner: Integers | None


class Games(NamedTuple):
    """What it takes to play the last step's games again."""

    parts: Parts
    seed: int
    state: State
    draws: list[NDArray] | None  # who met whom, as far as the step drew it; None for a new round


class _Records(NamedTuple):
    """The steps at which a kernel is to note the state, and the rows for that."""

    stops: Integers
    counts: Integers
    variables: Floats


class Running(NamedTuple):
    """What the kernel keeps between steps. It is made afresh after any change from outside."""

    schedule: Schedule
    family: Revising
    world: World
    until: Until | None


class Engine:
    """The seed and the replicate number fix the run. Reading anything leaves it unchanged.

    Its arrays are for reading. `set_strategies` and `set_attribute` change them.
    """

    def __init__(self, setup: Setup, replicate: int) -> None:
        self.setup, self.scenario = setup, setup.scenario
        self.seed, self.replicate = setup.scenario.seed, replicate
        self.step = 0
        self.phase = 0
        sizes = [population.size for population in self.scenario.populations]
        self.living = read_only(np.array(sizes))  # by population
        self.ended: int | None = None  # the step at which `run.until` or a limit ended the run
        self._state = starting_state(self.scenario, setup.graph, replicate)
        self._stream = new_stream(self.seed, replicate, Purpose.STEPS)
        self._invasions = 0
        self._one_step = _Records(
            stops=np.zeros(1, np.int64),
            counts=np.empty((1, len(self._state.counts)), np.int64),
            variables=np.empty((1, 0)),
        )
        self._running: Running | None = None
        self._tallied = False  # whether the kernel has seen that
        self._holds_attributes = False  # whether that keeps anything derived from attributes
        self._repeats = 0  # of a single step with the very same arguments
        self._kernel: Callable[..., int] | None = None  # the machine code for those
        self._before: Games | None = None
        self._last_step: LastStep | None = None
        self._start()

    def _start(self) -> None:
        self._begin_due_phases()
        self.test_until()

    @property
    def strategy(self) -> Integers:
        """By agent."""
        return read_only(self._state.strategy, ByAgent)

    @property
    def counts(self) -> Integers:
        """By strategy."""
        return read_only(self._state.counts)

    @property
    def attributes(self) -> Floats:
        """By agent and attribute."""
        return read_only(self._state.attributes, ByAgent)

    @property
    def committed(self) -> Booleans:
        """By agent; empty if nobody is."""
        return read_only(self._state.committed)

    @property
    def variables(self) -> Floats:
        """Those of the environment."""
        return read_only(self._state.slots[VARIABLES : self.scenario.environment.scope.shares])

    @property
    def parts(self) -> Parts:
        """Those of the present phase."""
        return self.setup.parts(self.phase)

    @property
    def extinction(self) -> Integers:
        """By strategy: the step since which nobody has played it, or -1 if someone does."""
        return np.where(self._state.counts, -1, self._state.lost)

    def living_rows(self) -> Integers:
        """The rows that have an agent."""
        return np.arange(len(self._state.strategy))

    def of_the_living(self, by_row: NDArray) -> NDArray:
        """The part of such an array that belongs to agents."""
        return np.asarray(by_row)

    def alike(self) -> float:
        """With [rates], the share of the links between agents that join equal strategies."""
        return np.nan

    @property
    def links_change(self) -> bool:
        return False

    def links(self) -> Adjacency | None:
        """The network as it stands."""
        return self.setup.graph

    def neighbors_of(self, agent: int) -> list[int]:
        """The rows of the agents whose links reach this one."""
        if not (graph := self.setup.graph):
            return []
        return graph.neighbors[graph.starts.item(agent) : graph.starts.item(agent + 1)].tolist()

    def test_until(self) -> None:
        """End the run if `run.until` holds. Steps do this themselves."""
        if self.ended is None and (until := self._until()) and until.is_reached(self._state):
            self.ended = self.step

    def advance(self, stops: Integers, variables: Floats | None = None) -> Integers:
        """Step on, and return the counts at each of the rising step numbers `stops`.

        The rows of `variables` get the environment at each. Once the run has `ended`, they all
        repeat its last state.
        """
        counts = np.empty((len(stops), len(self._state.counts)), np.int64)
        variables = np.empty((len(stops), 0)) if variables is None else variables
        phases, done = self.setup.phases, 0
        while self.phase + 1 < len(phases) and (event := phases[self.phase + 1].step) <= stops[-1]:
            earlier = int(np.searchsorted(stops, event))
            rows = slice(done, earlier + 1)
            until_event = np.append(stops[done:earlier], event)
            self._run_unless_ended(_Records(until_event, counts[rows], variables[rows]))
            done = earlier
            if self.ended is not None:
                break
            self._begin_due_phases()
        self._run_unless_ended(_Records(stops[done:], counts[done:], variables[done:]))
        return counts

    def step_once(self) -> None:
        """What `advance` does for one step, without making any array. It can go past the end."""
        self._one_step.stops[0] = self.step + 1
        self._run(self._one_step)
        self._begin_due_phases()

    def set_strategies(self, agents: Rows, strategies: ArrayLike) -> None:
        """Between steps, give strategies by their numbers to a slice, a mask or rows of agents."""
        state, population_of = self._state, self.scenario.population_of
        codes = np.asarray(strategies)
        old = np.array(state.strategy[agents])
        if codes.size and (
            codes.dtype.kind not in "iu"
            or not 0 <= codes.min() <= codes.max() < len(population_of)
            or np.any(population_of[codes] != population_of[old])
        ):
            raise ScenarioError(
                "Give each agent a strategy of its population, by its position in "
                f"{list(self.scenario.labels)}."
            )
        if len(state.committed) and np.any(state.committed[agents] & (old != codes)):
            raise ScenarioError(_COMMITTED)
        self._interrupt()
        distinct = agents
        if np.asarray(agents).dtype.kind in "iu":
            distinct = np.unique(np.asarray(agents, np.int64) % len(state.strategy))
            old = state.strategy[distinct]
        state.strategy[agents] = codes
        present = state.counts > 0
        np.subtract.at(state.counts, old, 1)
        np.add.at(state.counts, state.strategy[distinct], 1)
        state.lost[present & (state.counts == 0)] = self.step

    def set_attribute(self, agents: Rows, attribute: int, values: ArrayLike) -> None:
        """Change an attribute between steps. The values are kept in its range."""
        declared = self.setup.phases[self.phase].attributes[attribute]
        if not np.all(np.abs(values) <= LARGEST):
            raise ScenarioError(f"agents.{declared.name}: give it a finite number.")
        if self._holds_attributes:
            self._interrupt()
        self._state.attributes[agents, attribute] = np.clip(values, *declared.limits)

    # The next five handle one number, for which NumPy's views and functions take far too long.

    def count_of(self, strategy: int) -> int:
        return self._state.counts.item(strategy)

    def strategy_of(self, agent: int) -> int:
        return self._state.strategy.item(agent)

    def attribute_of(self, agent: int, attribute: int) -> float:
        return self._state.attributes.item(agent, attribute)

    def set_strategy_of(self, agent: int, new: int) -> None:
        state = self._state
        if new == (old := state.strategy.item(agent)):
            return
        if len(state.committed) and state.committed[agent]:
            raise ScenarioError(_COMMITTED)
        self._interrupt()
        state.strategy[agent] = new
        state.counts[new] += 1
        state.counts[old] -= 1
        if not state.counts[old]:
            state.lost[old] = self.step

    def set_attribute_of(self, agent: int, attribute: int, value: float) -> None:
        declared = self.setup.phases[self.phase].attributes[attribute]
        low, high = declared.limits
        if not (isinstance(value, _NUMBERS) and abs(value) <= LARGEST):
            raise ScenarioError(f"agent.{declared.name} = {value!r}: give it a finite number.")
        if self._holds_attributes:
            self._interrupt()
        if not low <= value <= high:
            value = low if value < low else high
        self._state.attributes[agent, attribute] = value

    def go_on_with(self, setup: Setup) -> None:
        """Go on under other phases for the same agents. Their invaders so far do not come."""
        self._interrupt()
        self.setup, self.scenario = setup, setup.scenario
        self.phase = sum(phase.step <= self.step for phase in setup.phases) - 1

    def reseed(self, seed: int) -> None:
        """From now on, draw what a new run with this seed draws."""
        self._interrupt()
        self.seed = seed
        self._stream = new_stream(seed, self.replicate, Purpose.STEPS)

    def invade(self, invaders: tuple[int, ...]) -> None:
        """Replace drawn agents who are not committed by these numbers of each strategy."""
        scenario, state, number = self.scenario, self._state, self._invasions
        generator = new_generator(self.seed, self.replicate, Purpose.INVASION, number)
        self._invasions += 1
        process, attributes = self.parts.process, self.setup.phases[self.phase].attributes
        for population, strategies in enumerate(process.game.numbers):
            first, end = process.agent_offsets[population : population + 2]
            arriving = np.repeat(strategies, [invaders[strategy] for strategy in strategies])
            if len(state.committed):
                free = np.flatnonzero(~state.committed[first:end])
                agents = first + generator.choice(free, len(arriving), replace=False)
            else:
                agents = first + generator.choice(end - first, len(arriving), replace=False)
            self.set_strategies(agents, arriving)
            if attributes:
                place = number, population
                stream = new_stream(self.seed, self.replicate, Purpose.ATTRIBUTES, *place)
                restart_attributes(scenario, attributes, self.setup.graph, state, agents, stream)

    def last_step(self) -> LastStep | None:
        """Whatever the step left undrawn is finished here, on a copy and from another stream."""
        if self._last_step is None and self.step:
            world, fitness = self._play(self._before or self._last_games(), _EVERYONE)
            self._last_step = LastStep(world.strategy, fitness, world.earnings.partners(world))
        return self._last_step

    def row_played(self, agent: int) -> int | None:
        """The agent's row in `last_step`. None if it has come since."""
        return agent

    def current_fitness(self, agents: Integers = _EVERYONE) -> Floats:
        """What each agent, or each of these, would earn in a new round."""
        kept = self._running.world.earnings.kept_fitness() if self._running else None
        if kept is not None:
            return kept[agents] if len(agents) else kept
        state = self._state._replace(slots=self._state.slots.copy())
        games = Games(self.parts, self.seed, state, draws=None)
        return self._play(games, agents)[1]

    def _play(self, games: Games, agents: Integers) -> tuple[World, Floats]:
        world = games.parts.new_world(games.state)
        if games.draws is not None:
            for blank, drawn in zip(world.earnings.draws(), games.draws, strict=True):
                blank[:] = drawn
        stream = new_stream(games.seed, self.replicate, Purpose.WATCHING, self.step)
        fitness = np.empty(len(agents) or len(world.strategy))
        fitness_of_agents(world, stream, agents, fitness, new_round=games.draws is None)
        return world, fitness

    def _last_games(self) -> Games:
        now = self._state
        state = now._replace(
            strategy=now.strategy.copy(), attributes=now.attributes.copy(), slots=now.slots.copy()
        )
        draws = None
        if self._running and self.scenario.revising and now.clock[0] == self.step:
            self._running.schedule.undo(self._running.world, state)
            draws = self._running.world.earnings.draws()
        counts = np.bincount(state.strategy, minlength=len(now.counts))
        return Games(self.parts, self.seed, state._replace(counts=counts), draws)

    def _interrupt(self) -> None:
        """Keep what watchers need of the last step, and drop what a change would outdate."""
        if self._running:
            self._before = self._last_games()
            if self._state.clock[0] < self.step:
                # Steps that could change nothing were skipped. What follows needs their draws made.
                records = self._one_step._replace(stops=np.array([self.step]))
                self._call_kernel(self._running, records, absorbing=False)
            self._running = None
            # Formulas may come to read the time, which a model without any does not keep.
            self._state.slots[TIME] = self.step * self.scenario.clock.dt

    def _begin_due_phases(self) -> None:
        phases = self.setup.phases
        while self.phase + 1 < len(phases) and phases[self.phase + 1].step == self.step:
            self._interrupt()
            self.phase += 1
            if phases[self.phase].invaders:
                self.invade(phases[self.phase].invaders)
            self.test_until()

    def _run_unless_ended(self, records: _Records) -> None:
        filled = 0
        if self.ended is None and records.stops.item(-1) > self.step:
            filled = self._run(records)
        records.counts[filled:] = self.counts
        records.variables[filled:] = self.variables[: records.variables.shape[1]]

    def _run(self, records: _Records) -> int:
        """Returns how many rows it has filled, which falls short if the run ends."""
        self._before = self._last_step = None
        is_last = self.phase + 1 == len(self.setup.phases)
        absorbing = is_last and self.setup.phases[self.phase].absorbing
        filled, rest = 0, records
        while True:
            running = self._running = self._running or self._start_running()
            filled += self._call_kernel(running, rest, absorbing=absorbing)
            if filled == len(records.stops):
                self.step = records.stops.item(-1)
                return filled
            if not (running.schedule.is_waiting() and self._go_on_after_waiting(running)):
                self.step = self._state.clock.item(0)
                self.ended = self.step if self.ended is None else self.ended
                return filled
            rest = _Records(
                records.stops[filled:], records.counts[filled:], records.variables[filled:]
            )

    def _go_on_after_waiting(self, running: Running) -> bool:
        """Give a schedule what it waits for. Returns False if the run must end."""
        raise NotImplementedError

    def _until(self) -> Until | None:
        phase = self.setup.phases[self.phase]
        if not phase.until:
            return None
        return Until.of(phase.until, phase.game, len(self.variables), self.scenario.clock.dt)

    def _start_running(self) -> Running:
        parts = self.parts
        self._holds_attributes = bool(
            parts.game.personal
            or parts.revision.rule.program
            or any(attribute.inherited for attribute in parts.process.attributes)
            or parts.process.rates
        )
        self._tallied = False
        return Running(
            schedule=parts.schedule.new(parts),
            family=parts.family.new(parts),
            world=parts.new_world(self._state),
            until=self._until(),
        )

    def _call_kernel(self, running: Running, records: _Records, *, absorbing: bool) -> int:
        fresh, self._tallied = not self._tallied, True
        arguments = (*running, self._stream, fresh, absorbing, *records)
        if fresh or records is not self._one_step:
            self._repeats, self._kernel = 0, None
        elif self._repeats < _REPEATS_WORTH_TYPING:
            self._repeats += 1
        elif self._kernel is None:
            self._kernel = machine_code_for(advance, arguments)
        filled = (self._kernel or advance)(*arguments)
        running.schedule._finish(running.world)
        return filled

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_kernel": None}
