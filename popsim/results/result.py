"""What every call returns: a summary, tables and figures, each computed on first use."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, overload

import pandas as pd
from numpy.typing import NDArray

from popsim.core.errors import ScenarioError, suggest
from popsim.core.paths import user_path
from popsim.results import folder as folders
from popsim.results.contents import write_contents

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from popsim.scenario.scenario import Scenario


Content = TypeVar("Content")
Parts = Mapping[str, Callable[[], object]]  # how to compute the summary and each table, by name
Figures = dict[str, Callable[[], "Figure"]]  # how to draw each, by name


class _Part(property, Generic[Content]):
    """A read-only attribute that gives the result's part of the same name."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, result: None, owner: type, /) -> Self: ...
    @overload
    def __get__(self, result: "Result", owner: type | None = None, /) -> Content: ...
    def __get__(self, result: "Result | None", owner: type | None = None, /) -> Self | Content:
        return self if result is None else result._part(self._name)


class Table(_Part[pd.DataFrame]):
    """Declares a table in a result's class: `rounds = Table("A row for each round.")`."""


class Arrays(_Part[dict[str, NDArray[Any]]]):
    """Declares arrays by name, which are saved together in one .npz file."""


class Result(ABC):
    """What every call returns: a summary, tables, figures, and the `scenario` that gave them.

    Printing it gives the report. Tables are pandas DataFrames, and are computed on first use.
    Figures and the report use the tables, summary and scenario alone, so a loaded result has them.
    """

    kind: ClassVar[str]  # recorded in the folder, for `popsim.load`

    def __init__(self, scenario: "Scenario", parts: Parts) -> None:
        self.scenario = scenario
        self._parts = parts
        self._computed: dict[str, object] = {}

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The main findings as plain data, which `--json` prints."""
        return self._part("summary")

    def _part(self, name: str) -> Any:
        """Computed on first use. Some results have a part only on request."""
        if name not in self._parts:
            raise AttributeError(f"This result has no {name!r}. It has: {', '.join(self._parts)}.")
        if name not in self._computed:
            self._computed[name] = self._parts[name]()
        return self._computed[name]

    def as_interrupted(self, kept: str) -> Self:
        """The same, with a summary and report which say that Ctrl-C left only `kept`."""

        def summary() -> dict[str, object]:
            notes = [*self.summary.get("notes", []), f"Interrupted: this holds only {kept}."]
            return self.summary | {"interrupted": True, "notes": notes}

        return type(self)(self.scenario, {**self._parts, "summary": summary})

    def __reduce__(self) -> tuple[type[Self], tuple["Scenario", Parts]]:
        values = {name: partial(_ready, self._part(name)) for name in self._parts}
        return type(self), (self.scenario, values)

    @abstractmethod
    def report(self) -> str:
        """The summary in a few lines of plain text."""

    @abstractmethod
    def figures(self) -> Figures:
        """How to draw each figure, by name. The first is the main one."""

    def _saved_figures(self) -> list[str]:
        """The figures that `save` writes. `plot` draws the others on request."""
        return list(self.figures())

    def _extra_files(self) -> dict[str, Callable[[Path], object]]:
        """What else `save` writes: by file name, a function that writes it to the path given."""
        return {}

    def plot(self, name: str | None = None) -> "Figure":
        """Draw a figure, which `plt.show()` or a notebook then displays.

        Args:
            name: One of the names in `figures()`. The default is the main figure.

        Example:
            ```python
            popsim.run("hawk-dove", {"size": 500}).plot("fitness")
            ```
        """
        from popsim.plots.style import shown_by_pyplot

        figures = self.figures()
        if not figures:
            raise ScenarioError("This result has no figure. Its report says why.")
        name = name or next(iter(figures))
        if name not in figures:
            raise ScenarioError(f"There is no figure {name!r}. {suggest(name, figures)}")
        with shown_by_pyplot():
            return figures[name]()

    def save(
        self, folder: str | PathLike[str], *, figures: str = "png", tables: str = "csv"
    ) -> Path:
        """Write the summary, tables, figures and scenario to a folder that `popsim.load` reads.

        Args:
            folder: A new or empty folder. Nothing is ever overwritten.
            figures: "png", "svg", "pdf", or several, as in "png,pdf".
            tables: "csv" or "parquet".

        Returns:
            The folder.

        Example:
            ```python
            popsim.run("hawk-dove", {"size": 500}).save("for-print", figures="pdf")
            ```
        """
        folder, figure_formats = user_path(folder), folders.check_formats(figures, tables)
        with folders.writing(folder) as staging:
            self.scenario.save(staging)
            scenario_files = sorted(path.name for path in staging.iterdir())
            parts = {name: self._part(name) for name in self._parts}
            files = folders.write_parts(staging, parts, tables)
            self._save_figures(staging, figure_formats)
            for name, write in self._extra_files().items():
                write(staging / name)
            write_contents(staging, self.kind, files, scenario_files)
        return folder

    def _save_figures(self, folder: Path, formats: list[str]) -> None:
        from popsim.plots.style import save_figure

        figures = self.figures()
        for name in self._saved_figures():
            save_figure(figures[name](), folder / name, formats)

    def __repr__(self) -> str:
        return self.report()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.report())}</pre>"


def aligned(rows: list[list[str]]) -> list[str]:
    """The lines of a small table for a report: names on the left, values to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "   ".join([name.ljust(widths[0]), *map(str.rjust, values, widths[1:])]).rstrip()
        for name, *values in rows
    ]


def _ready(value: object) -> object:
    """A part that is already computed. Unlike a lambda, a `partial` of this can be pickled."""
    return value
