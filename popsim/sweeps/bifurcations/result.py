"""The result of a sweep with the measure "rest-points"."""

from typing import TYPE_CHECKING

import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.population.scenario import PopulationScenario
from popsim.results.result import Figures, Table
from popsim.sweeps.result import SweepResult, first_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KEYS_NEEDED = {"bifurcation": "one key", "regimes": "two keys or more"}


class BifurcationResult(SweepResult):
    """What `popsim.sweep` returns for the measure `"rest-points"`.

    Over one key, `summary["bifurcations"]` lists each `value` and its `kind`, and `plot` draws
    "bifurcation". Over more keys it draws "regimes". In `table`, the measure is the number of
    `attractors`, and `survivors` names them.
    """

    kind = "bifurcations"
    scenario: PopulationScenario

    rest_points = Table(
        """A row for each rest point at each point of the sweep. A continuum has several.

        Columns: `point`, the varied keys, `number`, `kind`, each `share.NAME` (or, if agents are
        born or die, `number.NAME`) and `environment.NAME`, `growth` (the greatest real part of an
        eigenvalue), and `complete`.
        """
    )
    branches = Table(
        """Over one key: the rest points at all values that were examined, as they are drawn.

        Columns: the key, `branch`, and those of `rest_points` from `kind` on.
        """
    )

    def figures(self) -> Figures:
        """Over one key "bifurcation", and over more "regimes"."""
        if "branches" in self._parts and len(self.branches):
            return {"bifurcation": self._bifurcation}
        if len(self._changing) > 1 and self.summary["regimes"]:
            return {"regimes": self._regimes}
        return {}

    def plot(self, name: str | None = None) -> "Figure":
        """Draw the bifurcation diagram, or the map of regimes.

        Args:
            name: `"bifurcation"` over one key, or `"regimes"` over more. By default, that one.

        Example:
            ```python
            popsim.sweep("hawk-dove", {"cost": "1:8:8"}, measure="rest-points").plot("bifurcation")
            ```
        """
        if name in _KEYS_NEEDED and self.figures() and name not in self.figures():
            raise ScenarioError(
                f"The figure {name!r} needs a sweep over {_KEYS_NEEDED[name]}. "
                f"This one has {next(iter(self.figures()))!r}."
            )
        return super().plot(name if self.figures() else None)

    @property
    def _changing(self) -> list[str]:
        return [key for key in self.summary["varied"] if self.table[key].nunique() > 1]

    def _bifurcation(self) -> "Figure":
        from popsim.sweeps.bifurcations.figures import bifurcation_figure

        # Of two strategies, the first tells all.
        labels, roles = self.scenario.labels, self.scenario.game.numbers
        implied = {f"share.{labels[role[1]]}" for role in roles if len(role) == 2}
        states = self.branches.loc[:, "kind":].drop(columns=["kind", "growth", "complete"])
        names = [name for name in states if name not in implied]
        grid = self.table[self.summary["key"]]
        return bifurcation_figure(self.scenario.title, self.branches, names, grid, self.summary)

    def _regimes(self) -> "Figure":
        from popsim.sweeps.bifurcations.figures import regimes_figure

        searched = not self.rest_points["complete"].all()
        return regimes_figure(self.scenario.title, self.table, self._changing, searched)

    def report(self) -> str:
        summary = self.summary
        points = "1 point" if summary["points"] == 1 else f"{summary['points']:,} points"
        lines = [self.scenario.title, f"Rest points over {', '.join(summary['varied'])}: {points}"]
        if summary["bifurcations"] is not None:
            lines += self._changes()
        elif summary["regimes"]:
            counts = self.table["survivors"].value_counts().reset_index()
            lines += ["", *first_rows(counts, {"survivors": "attractors", "count": "points"})]
        lines.append("")
        if summary["failed"]:
            lines.append(f"Failed points: {summary['failed']:,}. The column `error` says why.")
        return "\n".join([*lines, *summary["notes"]]).rstrip()

    def _changes(self) -> list[str]:
        summary, lines = self.summary, []
        headings = {
            "value": summary["key"],
            "between": summary["key"],
            "before": "attractors before",
        }
        if summary["bifurcations"]:
            table = pd.DataFrame(summary["bifurcations"]).drop(columns="states")
            lines += ["", *first_rows(table, headings, digits=7)]
        if summary["changes"]:
            table = pd.DataFrame(summary["changes"])
            table["between"] = [f"from {low} to {high}" for low, high in table["between"]]
            lines += ["", *first_rows(table, headings)]
        regimes = "; then ".join(summary["regimes"])
        return lines or ["", f"No bifurcation was found. Attractors: {regimes}."]
