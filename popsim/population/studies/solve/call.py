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
from popsim.population.studies.run.paths import Paths
from popsim.population.studies.run.report import input_lines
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
    theory, states = paths_of(scenario), read_starts(scenario, starts)
    paths = np.empty((len(states), scenario.clock.records, states.shape[1]))
    progress, at_once = Progress(len(states)), paths_at_once(scenario)

    def follow() -> None:
        for first in range(0, len(states), at_once):
            some = slice(first, first + at_once)
            paths[some] = theory.ode_from(states[some])
            progress.add(len(states[some]))

    run_task(follow, progress)
    notes = notes_on(scenario, states[:, : len(scenario.shares)].max(axis=0) > 0)
    if unsolved := int(np.isnan(paths[:, -1, 0]).sum()):
        why = theory.why_unsolved(*paths) or ""
        if np.isnan(paths[:, 1, 0]).all():
            raise ScenarioError(why)
        notes.append(why if len(states) == 1 else f"For {unsolved:,} of the starts: {why}")
    summary = _summary(scenario, paths, theory.name, notes)
    parts = {"summary": lambda: summary}
    for name in table_names(scenario):
        parts[name] = partial(paths_table, name, scenario, paths, start=np.arange(len(states)))
    return SolutionResult(scenario, parts)


def paths_of(scenario: PopulationScenario) -> Paths:
    """Refuses a scenario without a mean dynamic."""
    theory = Paths(scenario)
    if theory.why_no_dynamic:
        raise ScenarioError(f"{theory.why_no_dynamic} To follow the agents, use popsim run.")
    if len(scenario.strategies) == len(scenario.populations) and not scenario.environment.names:
        raise ScenarioError(
            "There is no equation to solve, because no population has a choice of strategies. "
            "Use popsim run, or popsim analyze for the adaptive dynamics of a trait."
        )
    return theory


def paths_at_once(scenario: UnroundedScenario) -> int:
    return _VALUES_AT_ONCE // (scenario.clock.records * len(scenario.start)) + 1


def notes_on(scenario: PopulationScenario, present: Booleans) -> list[str]:
    """What the equation leaves out, and who is not `present` at any start and so never plays."""
    notes = []
    if scenario.network:
        notes.append("The equation is that of a mixed population: the network is left out.")
    if scenario.attributes:
        notes.append("The agents' attributes are left out: no payoff or rule reads them.")
    return notes + list(filter(None, [note_on_absent(scenario, present)]))


def left_out(document: Document) -> list[str]:
    """Notes on the overrides that only agents can use."""
    overridden = filter(document.overridden.__contains__, OF_AGENTS)
    return [f"{key} is left out: it belongs to popsim run." for key in overridden]


def _summary(
    scenario: UnroundedScenario, paths: Floats, name: str, notes: list[str]
) -> dict[str, object]:
    count, last = len(scenario.strategies), list(map(finite_or_none, paths[0, -1]))
    return scenario.by_strategy("final", last[:count]) | {
        "environment": dict(zip(scenario.environment.names, last[count:], strict=True)),
        "time": float(scenario.clock.times(scenario.clock.recorded_steps)[-1]),
        "starts": len(paths),
        "theory": name,
        "alpha": scenario.revision.alpha,
        "beta": scenario.process().revision.beta,
        "notes": notes + left_out(scenario.document),
    }


def table_names(scenario: PopulationScenario) -> list[str]:
    return ["paths", "environment"] if scenario.environment.names else ["paths"]


def paths_table(
    name: str, scenario: PopulationScenario, paths: Floats, **labels: np.ndarray
) -> pd.DataFrame:
    """`paths` is by path, recorded step and entry of the state. `labels` have one for each path."""
    count, variables = len(scenario.strategies), scenario.environment.names
    columns: dict[str, Column] = {key: each[:, None, None] for key, each in labels.items()}
    columns["time"] = scenario.clock.times(scenario.clock.recorded_steps)[:, None]
    if name == "environment":
        columns["variable"] = variables, np.arange(len(variables))
        return tidy(columns | {"value": paths[..., count:]})
    columns["population"] = [side.label for side in scenario.populations], scenario.population_of
    columns["strategy"] = scenario.strategies, np.arange(count)
    return tidy(columns | {"share": paths[..., :count]})


class SolutionResult(Result):
    """What `popsim.solve` returns.

    `plot` draws "paths" and, where the shares alone are the state, "portrait". `summary` has:

    - `final`, `environment`: the shares and variables at the last `time`, from the first start.
      A matrix's column has its shares under `column_final`. None where the path ends early.
    - `starts` (their number), `theory` (the equation's name), `alpha`, `beta` and `notes`.
    """

    kind = "solution"
    scenario: PopulationScenario

    paths = Table(
        """A row for each start, recorded time and strategy.

        Columns: `start` (from 0), `time`, `population`, `strategy` and `share`, which is empty
        after a path has ended early.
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

    def _states(self) -> Floats:
        """By start, recorded step and entry of the state."""
        columns = [self.paths["share"]]
        if self.scenario.environment.names:
            columns.append(self.environment["value"])
        shape = self.summary["starts"], self.scenario.clock.records, -1
        return np.concatenate([each.to_numpy(float).reshape(shape) for each in columns], axis=-1)

    def _curves(self) -> "Figure":
        from popsim.population.studies.solve.figures import paths_figure

        return paths_figure(self.scenario, self._states(), self._describe())

    def _portrait(self) -> "Figure":
        from popsim.plots.portrait import portrait_figure
        from popsim.theory.equilibria.flow import Flow

        scenario, states = self.scenario, self._states()
        variables = states[..., len(scenario.strategies) :]
        seen = variables[np.isfinite(variables)].tolist()
        flow = Flow.of_process(scenario.process(), scenario.remark, seen)
        return portrait_figure(scenario.title, flow, list(states), label="paths")

    def _describe(self) -> str:
        summary, rule = self.summary, self.scenario.revision.rule
        text = f"{summary['theory']}, {rule.name} rule, alpha = {summary['alpha']:.6g}"
        if summary["beta"] is not None:
            text += f", beta = {summary['beta']:.6g}"
        return text if summary["starts"] == 1 else f"{text}, {summary['starts']:,} starts"

    def report(self) -> str:
        scenario, summary, states = self.scenario, self.summary, self._states()
        names, ends = [*scenario.labels, *scenario.environment.names], states[:, -1]
        columns = {"time 0": states[0, 0], f"time {summary['time']:g}": ends[0]}
        if len(ends) > 1:
            columns |= {"least": np.fmin.reduce(ends), "greatest": np.fmax.reduce(ends)}
        listed = np.sort(np.argsort(-np.abs(ends[0]), kind="stable")[:_MOST_LISTED])
        rows = [["From the first start" if len(ends) > 1 else "", *columns]]
        rows += [[names[k], *(_text(each[k]) for each in columns.values())] for k in listed]
        lines = aligned(rows)
        if len(names) > len(listed):
            lines.append(f"... and {len(names) - len(listed):,} smaller")
        if len(ends) > 1:
            lines.append(f"The least and greatest are of all starts, at time {summary['time']:g}.")
        blocks = [[scenario.title, self._describe(), *input_lines(scenario)], lines]
        return "\n\n".join("\n".join(block) for block in [*blocks, summary["notes"]] if block)


def _text(number: float) -> str:
    return "-" if np.isnan(number) else f"{number:.6g}"
