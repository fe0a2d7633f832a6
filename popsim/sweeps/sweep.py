"""`popsim.sweep`."""

from array import array
from collections import Counter
from collections.abc import Mapping
from os import PathLike

import numpy as np
import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.core.workers import Progress, run_task
from popsim.population.studies.run.subclass import ModelClass
from popsim.scenario.document import Overrides, Source, read_document
from popsim.sweeps.cluster import Scheduler
from popsim.sweeps.grid import Axes, Grid, Rows, describe
from popsim.sweeps.journal import Journal
from popsim.sweeps.measurement import Estimate, Job
from popsim.sweeps.measures import WITHOUT_RUNS, MeasureFunction, OwnMeasure, choose_measure
from popsim.sweeps.plan import Plan
from popsim.sweeps.result import SweepResult
from popsim.sweeps.runner import Execution

# The table's columns: those of numbers, and the others with their types.
_NUMBERS = ("mean", "low", "high", "samples", "theory")
_WORDS = dict.fromkeys(["measure", "role", "strategy", "error", "survivors"], "string")
_WORDS["settled"] = "boolean"
_MOST_LISTED = 5  # of failures, and of points' notes


def sweep(
    source: Source,
    vary: Axes | Rows | None = None,
    overrides: Overrides | None = None,
    *,
    rows: Rows | None = None,
    measure: str | MeasureFunction = "run",
    replicates: int | str | None = None,
    workers: int | str | None = None,
    scheduler: "Scheduler | None" = None,
    out: str | PathLike[str] | None = None,
    model: "ModelClass | None" = None,
    **options: object,
) -> SweepResult:
    """Measure a scenario at every combination of some keys' values.

    Each point is what `popsim.run`, `fixation` or `stationary` gives with the same settings,
    or for the measure `"equation"` what `popsim.solve` gives.
    The measure `"rest-points"` gives a bifurcation diagram, or over two keys a map of regimes.

    Args:
        source: A scenario or game, as for `popsim.run`.
        vary: For each key, a list of values or a range such as `"0:1:11"` or `"1e-3:1:7:log"`.
            A key is the scenario's, or one of `options`.
        overrides: New values by key for all points, as for `popsim.run`.
        rows: Hand-picked points, as a DataFrame or a list of dicts. They combine with `vary`.
        measure: `"run"`, `"fixation"`, `"stationary"`, `"equation"` or `"rest-points"`. Or a
            function that takes the result of a run, and returns a number or a dict of numbers.
        replicates: The number of runs at each point. By default, the scenario's.
        workers: The number of local cores to use. By default, all.
        scheduler: A Dask address, client or cluster, to run on in place of local cores.
        out: A folder in which points are saved as they finish, so that the same call resumes.
            Without it nothing is written.
        model: A subclass of `PopulationModel` that makes the runs, as for `popsim.run`.
        **options: For `"run"`: `burn_in`, the time that the average leaves out, and `theory`,
            which adds the ODE. For `"equation"`: `burn_in`. For `"fixation"` and `"stationary"`,
            those of that call.

    Raises:
        ScenarioError: A point is invalid, or `out` holds something else. Nothing has run.

    Example:
        ```python
        result = popsim.sweep("hawk-dove", {"cost": "4:8:5"}, {"population.size": 500})
        print(result.table.query("measure == 'final_share'"))
        ```
    """
    request = Sweep(source, Grid(vary, rows), overrides, measure, replicates, options, model)
    return request.run(Execution(workers=workers, scheduler=scheduler, out=out))


class Sweep:
    """Making one checks the request. The arguments are those of `sweep`."""

    def __init__(
        self,
        source: Source,
        grid: Grid,
        overrides: Overrides | None,
        measure: str | MeasureFunction,
        replicates: int | str | None,
        options: Mapping[str, object],
        model: "ModelClass | None" = None,
    ) -> None:
        if replicates is not None:
            if measure in WITHOUT_RUNS:
                raise ScenarioError(
                    f"replicates has no effect on the measure {measure!r}. Remove it."
                )
            overrides = {**(overrides or {}), "run.replicates": replicates}
        document = read_document(source, overrides, subclass_needed=model is None)
        for player in {"row", "column"}.intersection(key.split(".")[0] for key in grid.keys):
            document.data.setdefault(player, {})  # a varied learner makes it a scenario of learners
        chosen = choose_measure(document, measure, options, model)
        columns = {"point", *_WORDS, *_NUMBERS, *chosen.columns}
        self.plan = Plan(document, grid, chosen, columns)
        self.measure = chosen.name if isinstance(chosen, OwnMeasure) else str(measure)

    def run(self, execution: Execution) -> SweepResult:
        plan, grid = self.plan, self.plan.grid
        with execution.opened(plan) as runner:
            journal = runner.journal
            progress = Progress(len(grid) - journal.resumed)
            run_task(lambda: runner.run(range(len(grid)), self._job, progress), progress)
            table, remarks = _read(grid, journal)
            summary = self._summary(table, remarks)
            result = SweepResult(
                plan.unvaried, {"summary": lambda: summary, "table": lambda: table}
            )
            result = plan.measure.conclude(result, plan, journal)
            result.resumed = journal.resumed
            journal.publish(result, execution.figures, execution.tables)
        return result

    def _job(self, number: int, threads: int) -> Job:
        return self.plan.job(self.plan.grid[number], threads)

    def _summary(self, table: pd.DataFrame, remarks: Counter[str]) -> dict[str, object]:
        plan, points = self.plan, table.drop_duplicates("point")
        failures = points[points["error"].notna()]
        notes = [
            f"At {describe(plan.grid[number])}: {error}"
            for number, error in failures[["point", "error"]].values[:_MOST_LISTED]
        ]
        for note, count in remarks.most_common(_MOST_LISTED):
            notes.append(f"At {count:,} of the points: {note}" if count < len(points) else note)
        asked = [
            key for key in ("record_agents", "animation") if plan.document.data["run"].get(key)
        ]
        if self.measure == "run":
            notes += [f"run.{key} is left out: a sweep keeps no single run." for key in asked]
        if unsettled := int((~points["settled"]).sum()):
            notes.append(
                f"Not settled: {unsettled:,} of the points, whose averages depend on the start. "
                "Raise the duration, or see the column `settled`."
            )
        unfinished = table.loc[table["measure"] == "unfinished", "mean"] > 0
        if self.measure == "fixation" and unfinished.any():
            notes.append(
                f"At {unfinished.sum():,} of the points some trials were unfinished. "
                "Raise max_time, or see the measure 'unfinished'."
            )
        betas = points[_beta_column(plan.grid)].dropna().unique().tolist()
        one_speed = getattr(plan.unvaried, "payoffs_are_rates", False)
        if len(betas) > 1 and not one_speed and "revision.beta" not in plan.dotted.values():
            notes.append(
                f"Each point has its own largest valid beta, from {min(betas):.4g} to "
                f"{max(betas):.4g}. For one speed throughout, set revision.beta = {min(betas)!r}."
            )
        return {
            "measure": self.measure,
            "options": {
                key: x if isinstance(x, int | float | None) else str(x)
                for key, x in plan.measure.options.items()
                if key not in plan.dotted.values()
            },
            "varied": plan.grid.keys,
            "points": len(plan.grid),
            "failed": len(failures),
            "unsettled": unsettled,
            "seed": plan.seed,
            "shared": {"revision.beta": betas[0]} if len(betas) == 1 else {},
            **plan.remarks(notes),
        }


def _beta_column(grid: Grid) -> str:
    """A varied `beta` may be a parameter of the game."""
    return "revision.beta" if "beta" in grid.keys else "beta"


def _read(grid: Grid, journal: Journal) -> tuple[pd.DataFrame, Counter[str]]:
    """The table, and the points' notes. Flat arrays take a tenth of the memory of objects."""
    points = array("q")
    values = array("d")  # each row's `_NUMBERS`, and its beta
    codes = array("q")  # each row's `_WORDS`, as a place in `distinct`
    distinct: dict[tuple[object, ...], int] = {}
    remarks: Counter[str] = Counter()
    for number in range(len(grid)):
        found = journal[number]
        remarks.update(found.notes)
        for row in found.estimates:
            points.append(number)
            figures = row.mean, row.low, row.high, row.samples, row.theory, found.beta
            values.extend(np.nan if x is None else x for x in figures)
            texts = row.measure, row.role, row.strategy, found.error, found.survivors, found.settled
            codes.append(distinct.setdefault(texts, len(distinct)))
    numbers, beta_column = np.array(points), _beta_column(grid)
    words = pd.DataFrame(list(distinct), columns=list(_WORDS)).astype(_WORDS).iloc[np.array(codes)]
    columns = {"point": numbers} | grid.columns(numbers)
    order = [*columns, *Estimate._fields, "error", beta_column, "settled", "survivors"]
    columns |= {name: column.array for name, column in words.items()}
    columns |= zip([*_NUMBERS, beta_column], np.reshape(values, (len(numbers), -1)).T, strict=True)
    table = pd.DataFrame({name: columns[name] for name in order})
    return table.astype({"samples": np.int64}), remarks
