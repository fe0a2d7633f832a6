"""The result of `popsim.sweep`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Self

import pandas as pd

from popsim.core.errors import ScenarioError, suggest
from popsim.results.result import Parts, Result, Table, aligned

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS_SHOWN = 24  # with its heading and notes, a report then fits a screen


class SweepResult(Result):
    """What was measured at each point of a sweep.

    Attributes:
        resumed: How many points an earlier call had finished.
    """

    kind = "sweep"
    resumed = 0

    table = Table(
        """A row for each point, measure and strategy.

        Columns: `point`, the varied keys, `measure`, `role`, `strategy`, `mean`, `low`, `high`,
        `samples`, `theory`; and for the whole point `error`, `beta`, `settled`, `survivors`.
        """
    )

    @classmethod
    def extending(cls, plain: "SweepResult", summary: Mapping[str, object], tables: Parts) -> Self:
        """For a measure's subclass: `plain` with more tables, and more keys in its summary."""
        extended = {**plain.summary, **summary}
        return cls(plain.scenario, {**plain._parts, **tables, "summary": lambda: extended})

    def _by_measure(self) -> dict[str, pd.DataFrame]:
        table = self.table
        return dict(list(table[table["error"].isna()].groupby("measure", sort=False)))

    def _figure(self, measured: pd.DataFrame) -> "Figure":
        """Failed points stay as gaps, which their neighbors would otherwise paint over."""
        from popsim.sweeps.figures import sweep_figure

        varied, failed = self.summary["varied"], self.table["error"].notna()
        if failed.any() and not failed.all():
            subjects = measured[["measure", "role", "strategy"]].drop_duplicates()
            gaps = self.table.loc[failed, ["point", *varied]].merge(subjects, how="cross")
            measured = pd.concat([measured, gaps], ignore_index=True)
            measured = measured.sort_values("point", kind="stable")
        return sweep_figure(self.scenario.title, measured, varied)

    def _phases(self) -> "Figure":
        from popsim.sweeps.figures import phases_figure

        points = self.table.drop_duplicates("point")
        return phases_figure(self.scenario.title, points, self.summary["varied"])

    def figures(self) -> dict[str, Callable[[], "Figure"]]:
        """The first measure is "sweep". Runs of a population over two keys also have "phases"."""
        table = self.table
        first = next(iter(self._by_measure().values()), table)
        figures: dict[str, Callable[[], Figure]] = {"sweep": partial(self._figure, first)}
        keys = table[self.summary["varied"]].select_dtypes("number")
        if (keys.nunique() > 1).sum() > 1 and "survivors" in table and table["survivors"].count():
            figures["phases"] = self._phases
        return figures

    def plot(self, name: str | None = None) -> "Figure":
        """Draw a measure, or the phase diagram.

        Args:
            name: A name in the table's column `measure`, or `"phases"`. By default, the first.

        Example:
            ```python
            result = popsim.sweep("hawk-dove", {"cost": [4, 6]}, {"population.size": 100})
            result.plot("final_share")
            ```
        """
        from popsim.plots.style import shown_by_pyplot

        if name is None or name in self.figures():
            return super().plot(name)
        if name not in (tables := self._by_measure()):
            if name == "phases":
                raise ScenarioError(
                    "A phase diagram shows who survives a run. Sweep a population with the "
                    "measure 'run' over two numeric keys."
                )
            raise ScenarioError(f"There is no measure {name!r}. {suggest(str(name), tables)}")
        with shown_by_pyplot():
            return self._figure(tables[name])

    def report(self) -> str:
        summary = self.summary
        points = "1 point" if summary["points"] == 1 else f"{summary['points']:,} points"
        setting = points if summary["seed"] is None else f"{points}, seed {summary['seed']}"
        for key, value in summary["shared"].items():
            setting += f", {key} = {value:.6g} throughout"
        lines = [self.scenario.title, setting, ""]
        if tables := self._by_measure():
            measure, table = next(iter(tables.items()))
            roles = ["role"] if table["role"].nunique() > 1 else []
            theory = ["theory"] if table["samples"].any() else []
            settled = ["settled"] if summary.get("unsettled") else []
            wanted = [*summary["varied"], *roles, "strategy", "mean", "low", "high"]
            lines += [*first_rows(table[wanted + theory + settled], {"mean": measure}), ""]
        if len(tables) > 1:
            lines.append(f"The table also has: {', '.join(list(tables)[1:])}.")
        if summary["failed"]:
            lines.append(f"Failed points: {summary['failed']:,}. The column `error` says why.")
        return "\n".join([*lines, *summary["notes"]]).rstrip()


def first_rows(table: pd.DataFrame, headings: dict[str, str], digits: int = 4) -> list[str]:
    """The top of a table for a report, without its empty columns."""
    shown = table.head(_MOST_ROWS_SHOWN).dropna(axis=1, how="all")
    rows = [
        ["-" if pd.isna(x) else f"{x:.{digits}g}" if isinstance(x, float) else str(x) for x in row]
        for row in shown.itertuples(index=False)
    ]
    lines = aligned([[headings.get(name, name) for name in shown], *rows])
    if len(table) > len(rows):
        lines.append(f"... and {len(table) - len(rows):,} more rows")
    return lines
