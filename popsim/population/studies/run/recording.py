"""Running the replicates of a population scenario, and keeping what was asked for."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats, Integers
from popsim.core.memory import check_memory
from popsim.core.pace import Pace
from popsim.core.workers import Progress, all_cores, run_task, run_tasks
from popsim.population.engine.changing import new_engine
from popsim.population.engine.engine import Engine
from popsim.population.engine.memory import replicate_bytes
from popsim.population.engine.setup import Setup
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.agent_rows import AgentRows, bytes_per_agent
from popsim.population.studies.run.distributions import Distributions
from popsim.population.studies.run.frames import Frames, frame_bytes
from popsim.population.studies.run.mean_fitness import (
    counts_tell_fitness,
    fitness_sample,
    mean_fitness_now,
)
from popsim.population.studies.run.subclass import ModelClass, SteppedModel
from popsim.results.interruption import largest_part
from popsim.scenario.document import read_document

_BYTES_PER_TABLE_ROW = 160  # with the copy made while saving
_FIRST_CALL = 1e5  # revisions: milliseconds, even for the slowest rule
_STAGE = 1e6  # revisions: enough to outweigh the cost of a call from Python
_EFFORT_OF_A_STEP = 2  # in revisions, even if nobody revises


def workers_for(scenario: PopulationScenario) -> int:
    """As many as were asked for and fit in memory. Refuses a run that cannot fit at all."""
    run, records = scenario.keys.run, scenario.replicates * scenario.clock.records
    each, attributes = replicate_bytes(scenario), len(scenario.attributes)
    rows = len(scenario.strategies) + len(scenario.environment.names) + 2 * attributes
    per_agent = bytes_per_agent(scenario) if run.record_agents else 0
    left = check_memory(
        {
            "population.size": each + frame_bytes(scenario),
            "run.replicates, or raise run.record_every": records * rows * _BYTES_PER_TABLE_ROW,
            "the rows of run.record_agents: use fewer agents, replicates or recorded steps": (
                records * scenario.sites * per_agent
            ),
        }
    )
    return min(run.workers or all_cores(), scenario.replicates, 1 + int(left // each))


class Recording:
    """Arrays by replicate, recorded step, and strategy, variable or agent. `run` fills them.

    With `counts_only`, pictures, quantiles, mean fitness and a model's own data are left out.
    """

    def __init__(
        self,
        scenario: PopulationScenario,
        progress: Progress | None = None,
        *,
        counts_only: bool = False,
        model: "ModelClass | None" = None,
    ) -> None:
        self._workers = workers_for(scenario)
        if model and not scenario.keys.run.workers:
            self._workers = 1  # steps in Python gain nothing from threads, and may share state
        self.scenario, self.steps, self.model = scenario, scenario.clock.recorded_steps, model
        shape = scenario.replicates, len(self.steps)
        self.counts = np.empty((*shape, len(scenario.strategies)), np.int64)
        self.variables = np.empty((*shape, len(scenario.environment.names)))
        self.attributes = (
            Distributions(scenario, moments_only=counts_only) if scenario.attributes else None
        )
        self.mean_fitness: Floats | None = None
        if (
            not counts_only
            and scenario.has_payoffs
            and (model or not counts_tell_fitness(scenario))
        ):
            self.mean_fitness = np.empty((*shape, len(scenario.populations)))
        self.agents = AgentRows(scenario) if scenario.keys.run.record_agents else None
        self.alike = np.empty(shape) if scenario.rates and scenario.network else None
        # By replicate, the step at which `run.until` or a limit ended it. Its later rows repeat.
        self.ended: list[int | None] = [None] * scenario.replicates
        # Of the first replicate's network:
        self.frames: Frames | None = None
        self.degrees: tuple[float, float] | None = None
        self.network: dict[str, Any] | None = None
        # Of a model, by replicate:
        self.stopped: list[int | None] = [None] * scenario.replicates
        self.collected: dict[str, dict[int, pd.DataFrame]] = {}

        self._counts_only = counts_only
        self._progress = progress or Progress(effort(scenario))
        self._effort_per_step = effort(scenario) / scenario.replicates / scenario.clock.steps
        self._shared: Setup | None = None
        self._models: dict[int, SteppedModel] = {}  # those whose data is yet to be taken

        # A stage is some records that are made in one go. A run can be cut short after any stage.
        read = self.mean_fitness, self.attributes, self.agents, self.alike
        pictured = scenario.network and not counts_only
        self._reads_agents = bool(pictured) or any(each is not None for each in read)
        per_record = self._effort_per_step * scenario.clock.record_every
        length = 1 if self._reads_agents else math.ceil(_STAGE / per_record)
        self._stages = [slice(row, row + length) for row in range(0, len(self.steps), length)]
        self._extinctions = np.empty_like(self.counts[:, ::length])  # after each stage
        self._reached = np.zeros(scenario.replicates, np.int64)  # the step of each one's last stage

    @property
    def extinction(self) -> Integers:
        """By replicate and strategy: the step at which it died out, or -1 for a survivor."""
        return self._extinctions[:, -1]

    def run(self) -> Self:
        if not (self.scenario.random_networks or self.model):
            self._shared = run_task(lambda: Setup(self.scenario), self._progress)
        run_tasks(self._record, self.scenario.replicates, self._workers, self._progress)
        self._shared = None
        self._cut_at_last_end()
        return self

    def cut_short(self) -> str | None:
        """After Ctrl-C, become the recording of a smaller scenario, and say what that is."""
        if not self._reached[0]:
            return None
        self._progress.wait_for_tasks()
        for replicate in list(self._models):
            self._take_data(replicate)
        whole = self.scenario
        replicates, step = largest_part(self._reached)
        self.scenario = _shortened(whole, replicates, step)
        self.ended = [None if end is None or end > step else end for end in self.ended[:replicates]]
        self._keep_part(replicates, step)
        self._cut_at_last_end()
        return (
            f"{replicates:,} of {whole.replicates:,} replicates, up to time "
            f"{self.scenario.clock.duration:g} of {whole.clock.duration:g}"
        )

    @property
    def as_run(self) -> PopulationScenario:
        return self.scenario.as_run(self.ended)

    def _cut_at_last_end(self) -> None:
        if None not in self.ended:
            self._keep_part(len(self.ended), self.as_run.clock.steps)

    def _keep_part(self, replicates: int, step: int) -> None:
        self.steps = self.scenario.clock.cut_at(step).recorded_steps
        kept = np.s_[:replicates, : len(self.steps)]
        self.counts, self.variables = self.counts[kept], self.variables[kept]
        stages = sum(stage.start < len(self.steps) for stage in self._stages)
        self._extinctions = self._extinctions[:replicates, :stages]
        if self.alike is not None:
            self.alike = self.alike[kept]
        if self.agents:
            self.agents.cut_short(replicates, step)
        if self.mean_fitness is not None:
            self.mean_fitness = self.mean_fitness[kept]
        if self.attributes:
            self.attributes.cut_short(replicates, self.steps)
        if self.frames:
            self.frames.cut_short(step)
        self.stopped = [
            None if stop is None or stop >= step else stop for stop in self.stopped[:replicates]
        ]
        self.collected = {
            name: {k: tables[k].query(f"step <= {step}") for k in range(replicates)}
            for name, tables in self.collected.items()
        }

    def _record(self, replicate: int) -> None:
        scenario, frames = self.scenario, None
        run = start_run(scenario, replicate, self.model, self._shared)
        if isinstance(run, SteppedModel):
            self._models[replicate] = run
        stride = 1 if self.model else int(_FIRST_CALL / self._effort_per_step) + 1
        pace = Pace(self._progress, stride=stride, effort=self._effort_per_step)
        if scenario.network and not (replicate or self._counts_only):
            frames, setup = Frames(scenario, engine_of(run)), engine_of(run).setup
            assert setup.graph
            self.frames, self.degrees = frames, setup.degree_range
            self.network = scenario.network.describe(setup.graph)
        counts, variables = self.counts[replicate], self.variables[replicate]
        for stage, rows in enumerate(self._stages):
            advance_to_stops(run, pace, self.steps[rows], counts[rows], variables[rows])
            if self._reads_agents:
                self._read_agents(engine_of(run), replicate, rows.start, frames)
            self._extinctions[replicate, stage] = run.extinction
            self.ended[replicate] = engine_of(run).ended
            if self.ended[replicate] is not None:
                self._repeat_last_record(replicate, stage)
                self._reached[replicate] = self.steps[-1]
                break
            self._reached[replicate] = run.step
        if self.model:
            self._take_data(replicate)

    def _repeat_last_record(self, replicate: int, stage: int) -> None:
        """Fill the later stages of a replicate that has ended."""
        last = min(self._stages[stage].stop, len(self.steps)) - 1
        statistics = self.attributes.statistics if self.attributes else None
        for records in (self.counts, self.variables, self.mean_fitness, self.alike, statistics):
            if records is not None:
                records[replicate, last:] = records[replicate, last]
        self._extinctions[replicate, stage:] = self._extinctions[replicate, stage]

    def _take_data(self, replicate: int) -> None:
        model = self._models.pop(replicate)
        self.stopped[replicate] = model.stopped
        if not self._counts_only:
            for name, table in model.collected().items():
                self.collected.setdefault(name, {})[replicate] = table

    def _read_agents(self, engine: Engine, replicate: int, row: int, frames: Frames | None) -> None:
        """Keep what only the agents themselves can tell."""
        if self.mean_fitness is not None:
            self.mean_fitness[replicate, row] = mean_fitness_now(
                engine, fitness_sample(self.scenario)
            )
        if self.attributes:
            self.attributes.note(replicate, row, engine.of_the_living(engine.attributes))
            if engine.ended is not None and not replicate:
                self.attributes.end_at(row, engine.ended)
        if self.alike is not None:
            self.alike[replicate, row] = engine.alike()
        if frames:
            frames.note(row, engine)
        if self.agents:
            step = self.steps[row] if engine.ended is None else engine.ended
            self.agents.note(replicate, int(step), engine)


def _shortened(scenario: PopulationScenario, replicates: int, steps: int) -> PopulationScenario:
    """It is not loaded anew, since defaults can follow the duration."""
    duration = scenario.clock.time_of(steps)
    run = scenario.keys.run.model_copy(update={"duration": duration, "replicates": replicates})
    return replace(
        scenario,
        document=read_document(scenario, {"run.duration": duration, "run.replicates": replicates}),
        keys=scenario.keys.model_copy(update={"run": run}),
        clock=replace(scenario.clock, duration=duration),
    )


def start_run(
    scenario: PopulationScenario,
    replicate: int,
    model: "ModelClass | None",
    shared: Setup | None = None,
) -> Engine | SteppedModel:
    if model:
        return SteppedModel(model, scenario, replicate)
    setup = shared or Setup(scenario, replicate)
    return new_engine(setup, replicate, identities=scenario.keys.run.record_agents)


def engine_of(run: Engine | SteppedModel) -> Engine:
    return run.engine if isinstance(run, SteppedModel) else run


def advance_to_stops(
    run: Engine | SteppedModel, pace: Pace, stops: Integers, counts: Integers, variables: Floats
) -> None:
    """Reach all `stops`, and write the counts and the environment at each."""
    done = 0

    def go_to(end: int) -> None:
        nonlocal done
        reached = int(stops.searchsorted(end, "right"))
        on_the_way = stops[done:reached]
        if end < stops[-1]:
            on_the_way = np.append(on_the_way, end)
        seen = np.empty((len(on_the_way), variables.shape[1]))
        counts[done:reached] = run.advance(on_the_way, seen)[: reached - done]
        variables[done:reached] = seen[: reached - done]
        done = reached

    pace.advance(go_to, run.step, int(stops[-1]))


def effort(scenario: PopulationScenario) -> float:
    """About how many revisions a scenario takes."""
    per_step = scenario.sites * scenario.revision.fastest * scenario.clock.dt + _EFFORT_OF_A_STEP
    return per_step * scenario.clock.steps * scenario.replicates
