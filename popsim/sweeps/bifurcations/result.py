"""The result of a sweep with the measure "rest-points"."""

from popsim.results.result import Table
from popsim.sweeps.result import SweepResult, first_rows


class BifurcationResult(SweepResult):
    """What `popsim.sweep` returns for the measure `"rest-points"`."""

    kind = "bifurcations"

    rest_points = Table("A row for each rest point at each point of the sweep.")

    def report(self) -> str:
        return "\n".join([super().report(), "", *first_rows(self.rest_points, {})])
