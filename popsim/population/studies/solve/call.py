"""`popsim.solve`, and its result."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from popsim.core.compiled import Booleans, Floats
from popsim.core.errors import ScenarioError
from popsim.core.workers import Progress, run_task
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.arrivals import note_on_absent
from popsim.population.studies.run.report import input_lines
from popsim.population.studies.solve.following import (
    Course,
    Solved,
    can_end_early,
    joined,
    tests_every_step,
)
from popsim.population.studies.solve.starts import Starts, read_starts
from popsim.population.studies.solve.unrounded import UnroundedScenario, load_unrounded
from popsim.results.result import Figures, Result, Table, aligned
from popsim.results.tables import Column, finite_or_none, tidy
from popsim.scenario.document import Document, Overrides, Source
from popsim.theory.equilibria.drawable import can_draw

if TYPE_CHECKING:
    from matplotlib.figure import Figure

OF_AGENTS: tuple[str, ...] = ("run.seed", "run.replicates", "run.record_agents", "run.animation")
_VALUES_AT_ONCE = 100_000  # of paths: enough to hide Python's share, and few enough for the cache
_MOST_LISTED = 16  # of strategies and variables


def solve(
    source: Source, overrides: Overrides | None = None, starts: Starts | None = None
) -> "SolutionResult":
    """Solve a population's mean dynamic, with no agents.

    Args:
        source: A scenario or game, as for `popsim.run`.
        overrides: New values by key, as for `popsim.run`.
        starts: A list of starts, each a list of all shares or a dict of some by strategy. Or a
            number of starts: the scenario's own, and others that spread out. By default, its own.
            Where agents are born or die, a start has their numbers in place of shares.

    Raises:
        ScenarioError: The scenario or a start is invalid, or there is no mean dynamic.

    Example:
        ```python
        result = popsim.solve("rock-paper-scissors", starts=[[0.6, 0.2, 0.2], {"Rock": 0.9}])
        print(result.summary["final"])
        print(result.paths.tail())
        ```
    """
    scenario = load_unrounded(source, overrides)
    course, states = Course(scenario), read_starts(scenario, starts)
    progress, at_once = Progress(len(states)), paths_at_once(scenario)
    batches: list[Solved] = []

    def follow() -> None:
        for some in np.split(states, range(at_once, len(states), at_once)):
            batches.append(course.follow(some))
            progress.add(len(some))

    run_task(follow, progress)
    solved, agents = joined(batches), states[:, : len(scenario.strategies)]
    notes = notes_on(scenario, agents.max(axis=0) > 0) + notes_on_ends(solved)
    if scenario.changes_numbers and starts is not None and _look_like_shares(agents):
        notes.append("Here a start gives numbers of agents, not shares. Some are below 1.")
    if unsolved := int(np.isnan(solved.last[:, 0]).sum()):
        why = course.failure or ""
        if unsolved == len(states) and np.isnan(solved.states[:, 1, 0]).all():
            raise ScenarioError(why)
        notes.append(why if len(states) == 1 else f"For {unsolved:,} of the starts: {why}")
    summary = _summary(solved, course.theory.name, notes)
    parts = {"summary": lambda: summary}
    for name in table_names(scenario):
        parts[name] = partial(paths_table, name, solved, start=np.arange(len(states)))
    return SolutionResult(scenario, parts)


def _look_like_shares(numbers: Floats) -> bool:
    return bool(((numbers.max(axis=1) > 0) & (numbers.max(axis=1) < 1)).any())


def paths_at_once(scenario: UnroundedScenario) -> int:
    return _VALUES_AT_ONCE // (scenario.clock.records * len(scenario.start)) + 1


def notes_on(scenario: PopulationScenario, present: Booleans) -> list[str]:
    """What the equation leaves out, and who is not `present` at any start and so never plays."""
    notes = []
    if scenario.network:
        notes.append("The equation is that of a mixed population: the network is left out.")
    if scenario.rates and (spatial := sorted(scenario.rates.given & {"move", "rewire"})):
        notes.append(f"So is the rate of {' and of '.join(spatial)}, which only changes neighbors.")
    if scenario.attributes:
        notes.append("The agents' attributes are left out: nothing in the equation reads them.")
    return notes + list(filter(None, [note_on_absent(scenario, present)]))


def left_out(document: Document) -> list[str]:
    """Notes on the overrides that only agents can use."""
    overridden = filter(document.overridden.__contains__, OF_AGENTS)
    return [f"{key} is left out: it belongs to popsim run." for key in overridden]


def notes_on_ends(solved: Solved) -> list[str]:
    """Without numbers of paths, so that the points of a sweep share them."""
    scenario, notes = solved.scenario, []
    if solved.outgrown:
        notes.append(
            f"A path ends before it passes the limit of {scenario.keys.run.most_living:,} agents. "
            "To go on, raise run.most_living, or add deaths that grow with `living`."
        )
    if scenario.phases[0].until:
        where = "step" if tests_every_step(scenario) else "record"
        notes.append(f"A path ends at the first {where} with run.until: {scenario.keys.run.until}.")
    return notes


def _summary(solved: Solved, name: str, notes: list[str]) -> dict[str, object]:
    scenario, revision = solved.scenario, solved.scenario.process().revision
    agents, variables = np.split(solved.last[0], [len(scenario.strategies)])
    summary: dict[str, object] = {}
    summary |= scenario.by_strategy("final", map(finite_or_none, scenario.shares_in(agents)))
    if scenario.changes_numbers:
        summary |= scenario.by_strategy("final_count", map(finite_or_none, agents))
        summary["living"] = finite_or_none(agents.sum())
    if can_end_early(scenario):
        summary["end_times"] = solved.end_times
    names = scenario.environment.names
    return summary | {
        "environment": dict(zip(names, map(finite_or_none, variables), strict=True)),
        "time": float(solved.times[0, -1]),
        "starts": len(solved.states),
        "theory": name,
        "alpha": revision.alpha if revision.revises else None,
        "beta": revision.beta,
        "notes": notes + left_out(scenario.document),
    }


def table_names(scenario: PopulationScenario) -> list[str]:
    return ["paths", "environment"] if scenario.environment.names else ["paths"]


def paths_table(name: str, solved: Solved, **labels: np.ndarray) -> pd.DataFrame:
    """`labels` have one for each path. A path has no rows after it has ended."""
    scenario = solved.scenario
    agents, variables = np.split(solved.states, [len(scenario.strategies)], axis=-1)
    columns: dict[str, Column] = {key: each[:, None, None] for key, each in labels.items()}
    columns["time"] = solved.times[..., None]
    if name == "environment":
        columns["variable"] = scenario.environment.names, np.arange(variables.shape[-1])
        columns["value"] = variables
    else:
        columns["population"] = (
            [side.label for side in scenario.populations],
            scenario.population_of,
        )
        columns["strategy"] = scenario.strategies, np.arange(agents.shape[-1])
        columns["share"] = scenario.shares_in(agents)
        if scenario.changes_numbers:
            columns["count"] = agents
    table = tidy(columns)
    if (solved.ends < 0).all():
        return table
    reached = np.arange(scenario.clock.records) <= solved.last_rows[:, None]
    return table[reached.repeat(len(table) // reached.size)].reset_index(drop=True)


class SolutionResult(Result):
    """What `popsim.solve` returns.

    `plot` draws "paths" and, where the state has one, "portrait". `summary` has:

    - `final`, `environment`: the shares and variables at the last `time`, from the first start.
      A matrix's column has its shares under `column_final`. None where the path fails.
    - `final_count`, `living`: where agents are born or die, their last numbers and the sum.
    - `end_times`: by start, the time at which `run.until` or `run.most_living` ended its path, or
      None. Only where one of them could.
    - `starts` (their number), `theory` (the equation's name), `alpha`, `beta` and `notes`.
    """

    kind = "solution"
    scenario: PopulationScenario

    paths = Table(
        """A row for each start, recorded time and strategy.

        Columns: `start` (from 0), `time`, `population`, `strategy` and `share`, which is empty
        after a path has failed. Where agents are born or die, also their `count`. A path that
        ends early has its last rows at that time.
        """
    )
    environment = Table(
        """A row for each start, recorded time and variable. Only with `[environment]`.

        Columns: `start`, `time`, `variable` and `value`.
        """
    )

    def figures(self) -> Figures:
        figures: Figures = {"paths": self._curves}
        if can_draw(self.scenario.process(), with_variable=True):
            figures["portrait"] = self._portrait
        return figures

    def _solved(self) -> Solved:
        """From the tables, which a saved result has too."""
        scenario, clock = self.scenario, self.scenario.clock
        end_times = self.summary.get("end_times") or [None] * self.summary["starts"]
        ends = np.array([-1 if time is None else round(time / clock.dt) for time in end_times])
        count, variables = len(scenario.strategies), len(scenario.environment.names)
        solved = Solved(
            scenario, np.full((len(ends), clock.records, count + variables), np.nan), ends
        )
        reached = np.arange(clock.records) <= solved.last_rows[:, None]
        columns = [self.paths["count" if scenario.changes_numbers else "share"]]
        if variables:
            columns.append(self.environment["value"])
        rows = [each.to_numpy(float).reshape(reached.sum(), -1) for each in columns]
        solved.states[reached] = np.hstack(rows)
        return solved

    def _curves(self) -> "Figure":
        from popsim.population.studies.solve.figures import paths_figure

        return paths_figure(self._solved(), self._describe())

    def _portrait(self) -> "Figure":
        from popsim.plots.portrait import portrait_figure
        from popsim.theory.equilibria.flow import Flow

        scenario, states = self.scenario, self._solved().states
        seen = states if scenario.changes_numbers else states[..., len(scenario.strategies) :]
        flow = Flow.of_process(scenario.process(), scenario.remark, seen)
        return portrait_figure(scenario.title, flow, list(states), label="paths")

    def _describe(self) -> str:
        summary, text = self.summary, self.summary["theory"]
        if summary["alpha"] is not None:
            text += f", {self.scenario.revision.rule.name} rule, alpha = {summary['alpha']:.6g}"
        if summary["beta"] is not None:
            text += f", beta = {summary['beta']:.6g}"
        return text if summary["starts"] == 1 else f"{text}, {summary['starts']:,} starts"

    def report(self) -> str:
        scenario, summary, solved = self.scenario, self.summary, self._solved()
        names, ends = [*scenario.labels, *scenario.environment.names], solved.last
        columns = {"time 0": solved.states[0, 0], f"time {summary['time']:g}": ends[0]}
        if len(ends) > 1:
            columns |= {"least": np.fmin.reduce(ends), "greatest": np.fmax.reduce(ends)}
        listed = np.sort(np.argsort(-np.abs(ends[0]), kind="stable")[:_MOST_LISTED])
        heading = "Agents" if scenario.changes_numbers else ""
        rows = [["From the first start" if len(ends) > 1 else heading, *columns]]
        rows += [[names[k], *(_text(each[k]) for each in columns.values())] for k in listed]
        lines = aligned(rows)
        if len(names) > len(listed):
            lines.append(f"... and {len(names) - len(listed):,} smaller")
        early = np.count_nonzero(solved.ends >= 0)
        if len(ends) > 1:
            when = "at their ends" if early else f"at time {summary['time']:g}"
            lines.append(f"The least and greatest are of all starts, {when}.")
        if early:
            which = "The path" if len(ends) == 1 else f"Of the paths, {early:,}"
            lines.append(f"{which} ended before run.duration = {scenario.clock.duration:g}.")
        blocks = [[scenario.title, self._describe(), *input_lines(scenario)], lines]
        return "\n\n".join("\n".join(block) for block in [*blocks, summary["notes"]] if block)


def _text(number: float) -> str:
    return "-" if np.isnan(number) else f"{number:.6g}"
