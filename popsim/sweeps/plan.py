"""A scenario with the keys that vary: its points checked, and a job for each."""

import hashlib
import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from popsim.core.errors import ScenarioError
from popsim.core.workers import Progress, run_task
from popsim.population.load import with_files_read
from popsim.population.studies.finite import read_count
from popsim.population.studies.run.report import input_lines
from popsim.population.studies.run.subclass import model_note
from popsim.rules.rule import Rule
from popsim.scenario.document import Document, read_document
from popsim.scenario.names import dotted_keys
from popsim.scenario.roles import as_for_one_population
from popsim.scenario.scenario import Scenario, fresh_seed
from popsim.sweeps.fingerprint import fingerprint
from popsim.sweeps.grid import Grid, Point, describe
from popsim.sweeps.measurement import Batch, Job, Measure

_MOST_PROBLEMS_SHOWN = 5
_MOST_PROBLEMS_SOUGHT = 50  # beyond them, the exact number helps nobody
_OF_NETWORK_FILES = (".file", ".columns", ".weighted", ".directed", ".imitation")
_DESCRIBED = (".structure", ".graph", ".edges", ".table", ".alpha", ".beta")  # in a report
_OF_OTHER_FILES = ("game.file", "game.table", ".policy", ".arrays")


class Plan:
    """Making one checks every point of `grid`. A key is the scenario's, or a measure's option.

    `columns` are those that the result's table has besides the keys.
    """

    def __init__(
        self, document: Document, grid: Grid, measure: Measure[Any], columns: Collection[str]
    ) -> None:
        self.document, self.grid, self.measure = document, grid, measure
        self.dotted = {key: self._dotted(key) for key in grid.keys}
        self._check_keys(columns)
        run = document.data.setdefault("run", {})
        if not isinstance(run, dict):
            raise ScenarioError("run should be a table of keys and values, such as { seed = 1 }.")
        self.workers = run.pop("workers", None)
        typed = run.get("seed")
        self.seed = fresh_seed() if typed is None else read_count(typed, "run.seed", 0, 2**63 - 1)
        self._rules: dict[object, Rule] = {}
        revision = document.data.get("revision")
        if isinstance(revision, dict) and "rule" in revision:
            revision["rule"] = self._compiled_once(revision["rule"])
        self._documents: dict[str, Document] = {}  # with networks read, by the keys that name them
        self._files = {path: _digest(path) for path in self._other_files()}
        self.batch_of: dict[int, Batch] = {}  # by number, for the points that have one
        progress = Progress(len(grid))
        run_task(lambda: self._check_points(progress), progress)

    def _dotted(self, key: str) -> str:
        """An option comes before a key of the same name, but after a parameter of the game."""
        game = self.document.data.get("game")
        parameters = game.get("parameters", ()) if isinstance(game, dict) else ()
        if key in self.measure.options and key not in parameters:
            return key
        return next(iter(dotted_keys(self.document, {key: None})))

    def _check_keys(self, columns: Collection[str]) -> None:
        dotted = [self.dotted[key] for key in self.grid.keys]
        if key := next((key for key in self.grid.keys if key in columns), None):
            raise ScenarioError(f"{key} is a column of the table. Write {self.dotted[key]}.")
        if twice := [key for key in dotted if dotted.count(key) > 1]:
            raise ScenarioError(f"{twice[0]} is varied twice. Give its values once.")
        if "run.workers" in dotted:
            raise ScenarioError("run.workers changes no result. Vary another key.")
        for key in dotted:
            if remedy := self.measure.ignored.get(".".join(as_for_one_population(key)[:2])):
                raise ScenarioError(f"{key} has no effect on what is measured. {remedy}")

    def _check_points(self, progress: Progress) -> None:
        invalid: dict[int, str] = {}
        batches = self.measure.batches(self)
        for number in _spread_out(len(self.grid)):
            point = self.grid[number]
            try:
                if batches and (batch := batches.batch_for(point)):
                    self.batch_of[number] = batch
                else:
                    measure, scenario = self.job(point)
                    measure.check(scenario)
            except ScenarioError as error:
                invalid[number] = str(error)
            progress.add(1)
            if len(invalid) > _MOST_PROBLEMS_SOUGHT:
                break
        if invalid:
            first = {message: k for k, message in sorted(invalid.items(), reverse=True)}
            shown = sorted(first.values())[:_MOST_PROBLEMS_SHOWN]
            all_checked = progress.done == len(self.grid)
            count = len(invalid) if all_checked else f"at least {len(invalid)}"
            lines = [f"At {describe(self.grid[k])}: {invalid[k]}" for k in shown]
            heading = f"Invalid points: {count} of {len(self.grid):,}. Nothing was run."
            raise ScenarioError("\n".join([heading, *lines]))

    def job(self, point: Point, threads: int | None = None) -> Job:
        given = {self.dotted[key]: value for key, value in point.items() if value is not None}
        options: dict[str, Any] = {k: given.pop(k) for k in self.measure.options if k in given}
        if "revision.rule" in given:
            given["revision.rule"] = self._compiled_once(given["revision.rule"])
        of_network = {
            key: given.pop(key)
            for key in list(given)
            if key.lower().startswith("population.") and key.lower().endswith(_OF_NETWORK_FILES)
        }
        if (name := repr(of_network)) not in self._documents:
            self._documents[name] = _with_networks(read_document(self.document, of_network))
        overrides = {"run.seed": self.seed, "run.workers": threads} | given
        scenario = self.measure.load(self._documents[name], overrides)
        for path in self._files.keys() & set(self._files_of(given)):
            if _digest(path) != self._files[path]:
                raise ScenarioError(f"{path} changed during the sweep. Restore it, or start anew.")
        return Job(replace(self.measure, **options), scenario)

    @property
    def unvaried(self) -> Scenario:
        """The scenario that the points vary; or the first point, if that alone is invalid."""
        try:
            scenario = self.job({}).scenario
        except ScenarioError:
            scenario = self.job(self.grid[0]).scenario
        model = self.measure.model
        return scenario.run_by(model.__name__) if model else scenario

    def remarks(self, notes: list[str]) -> dict[str, object]:
        """For a summary: these `notes`, after those on what was read, and any `model`."""
        varied = [key.lower() for key in self.dotted.values()]
        alike = not any(
            key.endswith(_OF_NETWORK_FILES + _DESCRIBED) or ".committed" in key for key in varied
        )
        notes = (input_lines(self.unvaried) if alike else []) + notes
        if model := self.measure.model:
            return {"model": model.__name__, "notes": [*notes, model_note(model)]}
        return {"notes": notes}

    @cached_property
    def identity(self) -> dict[str, str | None]:
        """A fingerprint of each part, as it was read. It must be taken before any point runs."""
        read = [document.data for document in self._documents.values()]
        varied = [(self.dotted[key], values) for key, values in self.grid.values.items()]
        parts = {key: [data.get(key) for data in read] for data in read for key in data} | {
            "the varied values": [varied, self.grid.shape],
            "the files that it reads": list(self._files.values()),
            "the measure and its options": [self.measure],
        }
        return {name: fingerprint(part) for name, part in parts.items()}

    def _compiled_once(self, rule: object) -> object:
        return self._rules.setdefault(rule, Rule.of(rule)) if callable(rule) else rule

    def _other_files(self) -> Iterator[Path]:
        """Those that are read at each point, and so must stay as they are."""
        yield from self._files_of({})
        for key, values in self.grid.values.items():
            if self.dotted[key].endswith(_OF_OTHER_FILES):
                for value in values:
                    yield from self._files_of({self.dotted[key]: value})

    def _files_of(self, given: Mapping[str, object]) -> Iterator[Path]:
        document = replace(self.document, overridden=self.document.overridden | set(given))
        written = {
            f"{section}.{key}": value
            for section, table in document.data.items()
            for key, value in (table.items() if isinstance(table, dict) else ())
        }
        for key, value in (written | dict(given)).items():
            if key.endswith(_OF_OTHER_FILES) and isinstance(value, str | PathLike):
                yield document.path_of(key, value)


def _with_networks(document: Document) -> Document:
    """The rest may become valid only at a point, and a point reports any fault of the network."""
    if population := document.data.get("population"):
        with suppress(ScenarioError):
            alone = with_files_read(replace(document, data={"game": {}, "population": population}))
            document.data["population"] = alone.data["population"]
    return document


def _digest(path: Path) -> list[str]:
    """Of a file, or of the policies in a result's folder."""
    files = sorted(path.glob("policy-*.toml")) if path.is_dir() else [path]
    return [hashlib.sha256(file.read_bytes()).hexdigest() for file in files if file.is_file()]


def _spread_out(count: int) -> Iterator[int]:
    """Every number below `count`, in steps of the golden ratio, which soon visit all parts."""
    step = next(k for k in range(round(0.618 * count), count + 1) if math.gcd(k, count) == 1)
    return (k * step % count for k in range(count))
