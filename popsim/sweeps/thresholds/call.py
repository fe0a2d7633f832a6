"""`popsim.threshold`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.core.numbers import read_number
from popsim.core.workers import Progress, run_task
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.finite import read_count
from popsim.population.studies.run.subclass import ModelClass, check_model
from popsim.results.tables import finite_or_none
from popsim.scenario.document import Overrides, Source, read_document
from popsim.scenario.kinds import has_learners
from popsim.sweeps.cluster import Scheduler
from popsim.sweeps.grid import Axes, Grid, describe, read_range
from popsim.sweeps.measurement import Job
from popsim.sweeps.plan import Plan
from popsim.sweeps.runner import Execution, Runner
from popsim.sweeps.thresholds.result import ThresholdResult
from popsim.sweeps.thresholds.search import Search
from popsim.sweeps.thresholds.survival import Survival, last_arrival

Range = Sequence[float | str] | str

DEFAULT_RUNS = 200
_FEWEST_RUNS = 40  # to look over the range, and rule out both of its ends
_MOST_RUNS = 1_000_000
_MOST_SEARCHES = 200  # each holds a megabyte, and a figure could show no more
_PLACES = 1_001  # so that the values tried are short decimals, ten to the narrowest interval
_COLUMNS = {"value", "low", "high", "survives", "runs", "replicate", "survived"}


def threshold(
    source: Source,
    vary: Mapping[str, Range],
    overrides: Overrides | None = None,
    *,
    survives: str | None = None,
    along: Axes | None = None,
    runs: int | str = DEFAULT_RUNS,
    workers: int | str | None = None,
    scheduler: "Scheduler | None" = None,
    out: str | PathLike[str] | None = None,
    model: "ModelClass | None" = None,
) -> ThresholdResult:
    """Find the value of a key at which a strategy or a population begins or ceases to survive.

    There it is alive at the end of half the runs, at the scenario's size and duration. A run that
    `run.until` or `run.most_living` ends early counts as it stands then.

    Args:
        source: A population's scenario or game, as for `popsim.run`.
        vary: One key with the ends of the range to search, such as `{"b": (1.5, 1.8)}`. For a
            range over decades, write `"1e-4:1:log"`.
        overrides: New values by key for all runs, as for `popsim.run`.
        survives: The strategy's name. Where agents die, `"living"` stands for the population as a
            whole, and is the default if there is only one strategy.
        along: A second key with a list or range of values, as for `popsim.sweep`. The threshold
            is then found at each.
        runs: The most runs for one threshold. The search ends sooner, once its interval is 1% of
            the range.
        workers: The number of local cores to use. By default, all.
        scheduler: A Dask address, client or cluster, to run on in place of local cores.
        out: A folder in which runs are saved as they finish, so that the same call resumes.
            Without it nothing is written.
        model: A subclass of `PopulationModel` that makes the runs, as for `popsim.run`.

    Raises:
        ScenarioError: The request is invalid, `out` holds something else, or a run failed.

    Example:
        ```python
        small = {"size": 400, "duration": 100}
        result = popsim.threshold("szabo-toke", {"b": (1.4, 2)}, small, survives="C")
        print(result.summary["value"], result.summary["interval"])
        ```
    """
    request = Threshold(source, vary, overrides, survives, along, runs, model)
    return request.run(Execution(workers=workers, scheduler=scheduler, out=out))


class _Run(NamedTuple):
    search: int
    place: int
    replicate: int


class Threshold:
    """Making one checks the request. The arguments are those of `threshold`.

    The plan's grid has both ends of the range, for each search in turn.
    """

    def __init__(
        self,
        source: Source,
        vary: Mapping[str, object],
        overrides: Overrides | None,
        survives: str | None,
        along: Axes | None,
        runs: int | str,
        model: "ModelClass | None" = None,
    ) -> None:
        key, values = _read_range(vary)
        if along is not None and (not isinstance(along, Mapping) or len(along) != 1):
            raise ScenarioError("along: give one key with its values, such as {'K': [0.1, 0.5]}.")
        if key in (along or {}):
            raise ScenarioError(f"{key} is varied twice. Name another key for along.")
        grid = Grid({**(along or {}), key: [values[0], values[-1]]})
        if len(grid) > 2 * _MOST_SEARCHES:
            raise ScenarioError(f"along: use at most {_MOST_SEARCHES} values.")
        document = read_document(source, overrides, subclass_needed=model is None)
        if has_learners(document):
            raise ScenarioError(
                f"{document.name} is a scenario of learners, among whom nothing dies out. "
                "Use popsim sweep."
            )
        if "run.replicates" in document.overridden:
            raise ScenarioError("run.replicates has no effect on a threshold. Set runs instead.")
        check_model(document, model)
        self.survival = Survival(None if survives is None else str(survives), model=model)
        self._ended_by: Counter[str | None] = Counter()  # of the runs with survivors
        self.runs = read_count(runs, "runs", _FEWEST_RUNS, _MOST_RUNS)
        self.values = values  # that may be tried, rising
        self.plan = Plan(document, grid, self.survival, _COLUMNS)
        self.plan.identity["runs, or the spacing of the range"] = repr([values[1], self.runs])
        self._key = grid.keys[-1]

    def run(self, execution: Execution) -> ThresholdResult:
        searches = [Search(len(self.values), self.runs) for _ in range(len(self.plan.grid) // 2)]
        with execution.opened(self.plan) as runner:
            progress = Progress(len(searches) * self.runs)
            made = run_task(lambda: self._search(searches, runner, progress), progress)
            table, runs = self._table(searches), self._runs_table(made)
            summary = self._summary(table)
            parts = {"summary": lambda: summary, "table": lambda: table, "runs": lambda: runs}
            result = ThresholdResult(self.plan.unvaried, parts)
            result.resumed = runner.journal.resumed
            runner.journal.publish(result, execution.figures, execution.tables)
        return result

    def _search(
        self, searches: list[Search], runner: Runner, progress: Progress
    ) -> dict[_Run, bool]:
        """All searches take their rounds together, which keeps many workers busy."""
        made: dict[_Run, bool] = {}
        shape = len(searches), len(self.values), self.runs
        going = dict(enumerate(searches))
        while going:
            planned: dict[int, _Run] = {}
            for index, search in list(going.items()):
                tried, places = int(search.trials.sum()), search.next_places()
                for replicate, place in enumerate(places, tried):
                    run = _Run(index, place, replicate)
                    planned[int(np.ravel_multi_index(run, shape))] = run
                if not places:
                    progress.add(self.runs - tried)
                    del going[index]
            progress.add(len(planned.keys() & runner.journal.done))
            runner.run(planned, lambda k, _: self._job(planned[k]), progress)  # noqa: B023
            for number, run in planned.items():
                measurement = runner.journal[number]
                if measurement.error:
                    raise ScenarioError(f"At {describe(self._point(run))}: {measurement.error}")
                made[run] = bool(measurement.estimates[0].mean)
                self._ended_by[measurement.details] += 1
                searches[run.search].note(run.place, made[run])
        return made

    def _point(self, run: _Run) -> dict[str, object]:
        return self.plan.grid[2 * run.search] | {self._key: self.values[run.place]}

    def _job(self, run: _Run) -> Job:
        scenario = self.plan.job(self._point(run)).scenario
        return Job(replace(self.survival, replicate=run.replicate), scenario)

    def _along(self, searches: Sequence[int]) -> dict[str, object]:
        columns = self.plan.grid.columns(2 * np.array(searches))
        return {key: column for key, column in columns.items() if key != self._key}

    def _table(self, searches: list[Search]) -> pd.DataFrame:
        rows = []
        for search in searches:
            found, survives = [np.nan] * 3, str(search.finding)
            if search.finding == "boundary":
                places = [search.place, *search.interval]
                found = np.interp(places, range(len(self.values)), self.values).tolist()
                survives = "above" if search.rising else "below"
            rows.append([*found, survives, search.trials.sum()])
        table = pd.DataFrame(rows, columns=["value", "low", "high", "survives", "runs"])
        return pd.DataFrame(self._along(range(len(searches))) | dict(table.items()))

    def _runs_table(self, made: Mapping[_Run, bool]) -> pd.DataFrame:
        order = sorted(made)
        searches, places, replicates = map(list, zip(*order, strict=True))
        columns = {"value": np.array(self.values)[places], "replicate": replicates}
        return pd.DataFrame(
            self._along(searches) | columns | {"survived": list(map(made.get, order))}
        )

    def _summary(self, table: pd.DataFrame) -> dict[str, object]:
        grid, notes = self.plan.grid, []
        scenarios = (self.plan.job(grid[k]).scenario for k in range(len(grid)))
        ends = [cast(PopulationScenario, scenario) for scenario in scenarios]
        watched = [(end, self.survival.watched(end)) for end in ends]
        if any(end.committed and end.committed[codes[0]] for end, codes in watched):
            notes.append("Committed agents never change, so a strategy that has any survives.")
        if any(last_arrival(end, codes) == end.clock.steps for end, codes in watched):
            notes.append(
                "Mutation or the rule can bring back a strategy that died out, so this only says "
                "whether it is present in the last step."
            )
        for key in ("run.until", "run.most_living"):
            if count := self._ended_by[key]:
                notes.append(f"{key} ended {count:,} of the runs early, which count as survival.")
        name = self.survival.strategy
        along = grid.keys[0] if len(grid.keys) > 1 else None
        first = table.iloc[0]
        value = None if along else finite_or_none(first["value"])
        return {
            "key": self._key,
            "range": [self.values[0], self.values[-1]],
            "strategy": name if name in ends[0].labels else None,
            "along": along,
            "value": value,
            "interval": None if value is None else [float(first["low"]), float(first["high"])],
            "survives": None if along else first["survives"],
            "size": _if_common({scenario.sites for scenario in ends}),
            "duration": _if_common({scenario.clock.duration for scenario in ends}),
            "runs": int(table["runs"].sum()),
            "most_runs": self.runs,
            "seed": self.plan.seed,
            **self.plan.remarks(notes),
        }


def _if_common(values: set[float]) -> float | None:
    return values.pop() if len(values) == 1 else None


def _read_range(vary: Mapping[str, object]) -> tuple[str, list[float]]:
    """The key, and the values that a search may try."""
    if not isinstance(vary, Mapping) or len(vary) != 1:
        raise ScenarioError(
            "vary: give one key with its range, as in --vary b=1.5:1.8 or {'b': (1.5, 1.8)}. "
            "A second key goes in along."
        )
    ((key, typed),) = vary.items()
    parts: list[object] = []
    if isinstance(typed, str):
        parts += typed.split(":")
    elif np.iterable(typed):
        parts += list(typed)
    if len(parts) < 2 or parts[2:] not in ([], ["log"]):
        raise ScenarioError(f"{key}: give the two ends of the range to search, such as 1.5:1.8.")
    low, high = sorted(read_number(end, key) for end in parts[:2])
    spaced = ":".join(map(str, [low, high, _PLACES, *parts[2:]]))
    if len(values := sorted(set(read_range(str(key), spaced)))) < 2:
        raise ScenarioError(f"{key}: the range has one value. Give two different ends.")
    return key, values
