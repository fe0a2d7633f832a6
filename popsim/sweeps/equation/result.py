"""The result of a sweep with the measure "equation"."""

from typing import TYPE_CHECKING

import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.results.result import Figures, Table
from popsim.sweeps.result import SweepResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PATHS = 250  # more curves could not be told apart


class EquationSweepResult(SweepResult):
    """What `popsim.sweep` returns for the measure `"equation"`.

    Its table has the measures `final_share`, `share` and `environment.NAME`. Where agents are born
    or die, it also has `final_living`, `living`, `final_number` and `number`; and where a path can
    end early, `end_time`. Up to 250 points, `plot("paths")` lays all curves over each other.
    """

    kind = "equation sweep"

    paths = Table(
        """A row for each point, recorded time and strategy. Only up to 250 points.

        Columns: `point`, the varied keys, `time`, `population`, `strategy` and `share`. Where
        agents are born or die, also their `count`.
        """
    )
    environment = Table(
        """As `paths`, for each variable. Only with `[environment]`.

        Columns: `point`, the varied keys, `time`, `variable` and `value`.
        """
    )

    def figures(self) -> Figures:
        return super().figures() | ({"paths": self._curves} if "paths" in self._parts else {})

    def _figure(self, measured: pd.DataFrame) -> "Figure":
        """A last value is exact whether or not the path has settled, and so gets no mark."""
        is_average = measured["measure"].isin(["share", "living", "number"]).all()
        return super()._figure(measured if is_average else measured.drop(columns="settled"))

    def _curves(self) -> "Figure":
        from popsim.sweeps.equation.figures import curves_figure

        variables = self.environment if "environment" in self._parts else None
        return curves_figure(self.scenario.title, self.summary["varied"], self.paths, variables)

    def plot(self, name: str | None = None) -> "Figure":
        """Draw a measure, the phase diagram, or the curves of all points.

        Args:
            name: A name in the table's column `measure`, `"phases"` or `"paths"`.

        Example:
            ```python
            popsim.sweep("hawk-dove", {"cost": [4, 6, 8]}, measure="equation").plot("paths")
            ```
        """
        if name == "paths" and self.summary["points"] > MOST_PATHS:
            raise ScenarioError(
                f"The curves of {self.summary['points']:,} points could not be told apart. "
                f"For their paths, sweep at most {MOST_PATHS}."
            )
        return super().plot(name)
