"""The options that commands share, and what they do with a result."""

import json
import os
import signal
import sys
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from inspect import Parameter, Signature, signature
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from popsim.core.errors import ScenarioError
from popsim.core.paths import user_path

if TYPE_CHECKING:
    from popsim.results.result import Result

INTERRUPTED = 130  # the exit code by which shells know of Ctrl-C

Source = Annotated[
    str, Argument(metavar="SCENARIO", help="A scenario or game file, or a name from 'popsim list'.")
]
Settings = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Override a key or parameter, such as population.size=1e5 or cost=4. Repeatable.",
    ),
]
Overrides = dict[str, object]
Out = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        parser=user_path,
        help="A new or empty folder, or a sweep's to resume. Default: under outputs/.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print only the summary, as JSON.")]
Figures = Annotated[str, Option(metavar="FORMATS", help="png, svg, pdf, or several: png,pdf.")]
Tables = Annotated[str, Option(metavar="FORMAT", help="csv or parquet.")]


def read_value(text: str) -> object:
    """A TOML value, or else the text itself. An empty value restores the key's default."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return {"": None, "true": True, "false": False}.get(text.strip().lower(), text.strip())


def read_settings(settings: list[str] | None) -> Overrides:
    overrides = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals or not key.strip():
            raise ScenarioError(f"--set {setting}: write KEY=VALUE, as in population.size=500.")
        overrides[key.strip()] = read_value(value)
    return overrides


@dataclass(frozen=True)
class Output:
    """Where a result goes, and in what form. Each field is an option."""

    out: Out = None
    as_json: Json = False
    figures: Figures = "png"
    tables: Tables = "csv"

    def save(self, compute: Callable[[], "Result"]) -> None:
        """Check where the result will go, and only then compute, print and save it."""
        from popsim.results.folder import check_formats, check_unused
        from popsim.results.interruption import Interrupted

        check_formats(self.figures, self.tables)
        if self.out:
            check_unused(self.out)
        check_writable(self.out or Path("outputs"))
        try:
            result = compute()
        except Interrupted as stop:
            print("\nInterrupted. Saving the work so far; Ctrl-C drops it.", file=sys.stderr)
            self._write(stop.result)
            raise Exit(INTERRUPTED) from None
        with _asking_before_dropping():
            self._write(result)

    def _write(self, result: "Result") -> None:
        if not self.as_json:
            print(result.report(), flush=True)
        with nullcontext(self.out) if self.out else _new_folder(result.scenario.name) as folder:
            result.save(folder, figures=self.figures, tables=self.tables)
        if self.as_json:
            print(json.dumps(result.summary, indent=2))
        print_saved(folder, self.as_json)


@contextmanager
def _asking_before_dropping() -> Iterator[None]:
    """The work is done, so the first Ctrl-C only asks for a second."""
    usual = signal.getsignal(signal.SIGINT)

    def ask(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        # Unlike `print`, this is safe in the middle of other output.
        os.write(2, b"\nThe work is done, and is being saved. Another Ctrl-C drops it.\n")

    signal.signal(signal.SIGINT, ask)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def shared(command: Callable[..., None]) -> Callable[..., None]:
    """Offer --set in place of the argument `overrides`, and Output's options for `output`."""
    own = dict(signature(command).parameters)
    own["overrides"] = Parameter(
        "overrides", Parameter.KEYWORD_ONLY, default=None, annotation=Settings
    )
    of_output = signature(Output).parameters if own.pop("output", None) else {}
    offered = [each.replace(kind=each.KEYWORD_ONLY) for each in {**own, **of_output}.values()]
    offered.sort(key=lambda each: each.name == "overrides" or each.name in of_output)

    @wraps(command)
    def with_options(**typed: Any) -> None:
        if of_output:
            typed["output"] = Output(**{name: typed.pop(name) for name in of_output})
        try:
            command(**typed | {"overrides": read_settings(typed["overrides"])})
        except KeyboardInterrupt:
            if of_output:
                print("\nInterrupted. Nothing was saved.", file=sys.stderr)
            raise

    with_options.__signature__ = Signature(offered)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in offered}
    return with_options


def print_saved(folder: Path, as_json: bool) -> None:
    names = ", ".join(sorted(path.name for path in folder.iterdir() if path.suffix != ".json"))
    print(f"\nSaved in {folder}\n  {names}", file=sys.stderr if as_json else sys.stdout)


def check_writable(folder: Path) -> None:
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise ScenarioError(f"--out: cannot create files in {nearest}. Choose another folder.")


@contextmanager
def _new_folder(name: str) -> Iterator[Path]:
    """Created here, so that two commands started in the same second get a folder each."""
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for attempt in count(1):
        folder = Path("outputs", stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    try:
        yield folder
    finally:
        with suppress(OSError):
            os.removedirs(folder)  # it and outputs/ only go if they are empty
