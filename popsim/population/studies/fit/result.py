"""The result of a fit."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from popsim.population.scenario import PopulationScenario
from popsim.population.studies.fit.report import report_fit
from popsim.results.result import Result, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FitResult(Result):
    """What `popsim.fit` returns. `scenario` holds the fitted game, and `plot` draws "fit".

    `summary` has `payoffs` and their 95% `intervals` by cell; or with `constant`, `advantage` and
    `intervals` by strategy; or with a scenario, `parameters` and `intervals` by name, and `beta`.
    Whatever is listed as `inseparable` is None in both. For a matrix, `constant_rejected` says
    whether the data reject constant selection, by `constant_p`. For two strategies, `seen` has the
    first one's lowest and highest `shares`, and its `advantage` there with `intervals`. `kinds`
    has the chance of each kind of game that those shares show, and `kind` names one that reaches
    95%. A poor fit has None for these five. `poor_fit` and `why_poor` follow from `explained` and
    `pattern_p`. `noise` has the standard deviations `measurement`, and `demographic` over one
    interval. There are also `strategies`, `growth`, `data`, `time`, `series`, `observations` and
    `notes`.
    """

    kind = "fit"
    scenario: PopulationScenario

    table = Table(
        """The data beside the model, as shares, or with `growth` as sizes.

        Columns: `series`, `time`, `strategy`, `observed`, `fitted` (the curve from the series'
        fitted start), `residual` (observed minus fitted) and `forecast` (from the observations
        before this one).
        """
    )
    curves = Table(
        "The fitted curves, finely spaced. Columns: `series`, `time`, `strategy` and `fitted`."
    )

    def figures(self) -> dict[str, Callable[[], "Figure"]]:
        from popsim.population.studies.fit.figures import draw_fit

        return {"fit": lambda: draw_fit(self.summary, self.table, self.curves)}

    def report(self) -> str:
        return report_fit(self.summary)
