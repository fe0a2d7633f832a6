"""Finished points, kept as they come, so that a sweep can be killed and resumed."""

import io
import json
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from popsim import __version__
from popsim.core.errors import ScenarioError
from popsim.results.folder import CONTENTS, check_formats, check_unused
from popsim.results.result import Result
from popsim.sweeps.measurement import Estimate, Measurement
from popsim.sweeps.plan import Plan

_PROGRESS = "progress"
_FORMAT = 2  # of the progress. In the first, which had no number, all points shared one beta


class Journal:
    """A line of JSON for each point. Failed points count as not done, and so are tried again."""

    def __init__(self, file: BinaryIO, folder: Path | None = None) -> None:
        self._file, self._folder = file, folder
        self._lock = threading.Lock()
        self._places: dict[int, int] = {}  # where the last line of each point begins
        self.done: set[int] = set()
        end = file.seek(0)
        for line in file:
            try:
                number, measurement = _parse(line)
            except (ValueError, TypeError):  # cut short or damaged: the rest is measured again
                break
            self._note(number, measurement, end)
            end += len(line)
        file.truncate(end)
        self.resumed = len(self.done)
        self._saved = folder / CONTENTS if folder and (folder / CONTENTS).exists() else None

    def _note(self, number: int, measurement: Measurement, place: int) -> None:
        self._places[number] = place
        if measurement.error is None:
            self.done.add(number)

    def keep(self, measured: Mapping[int, Measurement]) -> None:
        """Write these points, by number, in one go."""
        lines = [json.dumps([number, *each]).encode() + b"\n" for number, each in measured.items()]
        with self._lock:
            if self._saved and any(each.error is None for each in measured.values()):
                self._saved.unlink()  # the saved table has a failure there
                self._saved = None
            place = self._file.seek(0, io.SEEK_END)
            for (number, measurement), line in zip(measured.items(), lines, strict=True):
                self._note(number, measurement, place)
                place += len(line)
            self._file.writelines(lines)
            self._file.flush()

    def __getitem__(self, number: int) -> Measurement:
        self._file.seek(self._places[number])
        return _parse(self._file.readline())[1]

    def publish(self, result: Result, figures: str, tables: str) -> None:
        """Put the result in the folder. If it is there already, add only the files it lacks."""
        if not self._folder:
            return
        formats = check_formats(figures, tables)
        wanted = [f"{name}.{suffix}" for name in result.figures() for suffix in formats]
        wanted += [f"{name}.{tables.lower()}" for name in result._parts if name != "summary"]
        wanted += ["summary.json", "scenario.toml"]
        if self._saved and all((self._folder / name).exists() for name in wanted):
            return
        staging = self._folder / _PROGRESS / "result"
        shutil.rmtree(staging, ignore_errors=True)
        result.save(staging, figures=figures, tables=tables)
        for path in sorted(staging.iterdir(), key=lambda path: path.name == CONTENTS):
            if not (self._saved and (self._folder / path.name).exists()):
                path.replace(self._folder / path.name)
        shutil.rmtree(staging)


def _parse(line: bytes) -> tuple[int, Measurement]:
    if not line.endswith(b"\n"):
        raise ValueError(line)
    number, estimates, *rest = json.loads(line)
    return number, Measurement([Estimate(*each) for each in estimates], *rest)


@contextmanager
def open_journal(plan: Plan, folder: Path | None) -> Iterator[Journal]:
    """Hold the plan's folder. A resumed plan gets the seed that it began with."""
    if folder is None:
        yield Journal(io.BytesIO())
        return
    progress = folder / _PROGRESS
    begun, points = progress / "plan.json", progress / "points.jsonl"
    if not (begun.exists() or (progress / "lock").exists()):
        # A sweep that was killed as it began leaves just an empty folder for its progress.
        only_progress = folder.is_dir() and list(folder.iterdir()) == [progress]
        check_unused(progress if only_progress else folder)
    progress.mkdir(parents=True, exist_ok=True)
    with _locked(progress):
        if begun.exists() or points.exists():
            plan.seed = _seed_to_resume_with(plan, begun)
        else:
            record = {"popsim": __version__, "format": _FORMAT, "seed": plan.seed}
            text = json.dumps(record | {"identity": plan.identity}, indent=2)
            (progress / "plan.new").write_text(text, encoding="utf-8")
            (progress / "plan.new").replace(begun)
        with points.open("a+b") as file:
            yield Journal(file, folder)


@contextmanager
def _locked(progress: Path) -> Iterator[None]:
    """The operating system releases the lock, however the process ends."""
    try:
        held = FileLock(progress / "lock").acquire(blocking=False)
    except Timeout:
        raise ScenarioError(
            f"Another sweep is running in {progress.parent}. Wait for it, or name another folder."
        ) from None
    with held:
        yield


def _seed_to_resume_with(plan: Plan, path: Path) -> int:
    """Refuses unless the points in the folder are shown to be those of `plan`."""
    folder, now = path.parent.parent, plan.identity
    try:
        record = json.loads(path.read_bytes())
        version = record["popsim"]
        began = dict(record["identity"])
        seed = int(record["seed"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise ScenarioError(
            f"{path} is missing or damaged, so it is unknown which sweep the folder holds. "
            "Restore it, or name a new folder."
        ) from None
    if (version, record.get("format")) != (__version__, _FORMAT):
        finished = (folder / CONTENTS).exists()
        remedy = "Read it with popsim.load" if finished else "Finish it with that version"
        raise ScenarioError(
            f"{folder} holds a sweep of another version of popsim, {version}, whose points may "
            f"differ from this one's. {remedy}, or name a new folder."
        )
    if changed := [key for key in began | now if began.get(key, "") != now.get(key, "")]:
        raise ScenarioError(
            f"{folder} holds a different sweep. It differs in: {', '.join(changed)}. "
            "Undo the change to resume it, or name a new folder."
        )
    if unknown := [key for key in now if now[key] is None]:
        raise ScenarioError(
            f"{folder} may hold a different sweep: your code in {', '.join(unknown)} reads files "
            "or uses objects that cannot be compared. Name a new folder. To make a sweep "
            "resumable, give that code its data as plain values or arrays."
        )
    return seed
