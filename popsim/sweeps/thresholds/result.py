"""The result of `popsim.threshold`."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from popsim.population.scenario import PopulationScenario
from popsim.results.result import Result, Table
from popsim.sweeps.result import first_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WITHOUT_BOUNDARY = {
    "always": "No boundary found: {strategy} survives in most runs, at the values tried in "
    "{range}. Try another range.",
    "never": "No boundary found: {strategy} dies out in most runs, at the values tried in "
    "{range}. Try another range.",
    "several": "The survival of {strategy} changes more than once in {range}. "
    "Narrow the range to one boundary.",
    "unclear": "{most_runs:,} runs neither show a boundary in {range} nor rule one out. "
    "Widen the range, or raise runs.",
}


class ThresholdResult(Result):
    """Where a strategy or a population begins or ceases to survive.

    The summary has `value` and its 95% `interval`. Both are None if no boundary was found, and
    with `along`, whose thresholds are in `table`. `strategy` is None for a whole population.

    Attributes:
        resumed: How many runs an earlier call had finished.
    """

    kind = "threshold"
    resumed = 0

    table = Table(
        """The boundary: a row for each value of `along`, or a single one.

        Columns: the key of `along`; `value`, with its interval `low` and `high`; `survives`, which
        is "above" or "below" the value, or else "always", "never", "several" or "unclear"; `runs`.
        """
    )
    runs = Table(
        "A row for each run. Columns: the key of `along`, `value`, `replicate`, `survived`."
    )

    def figures(self) -> dict[str, Callable[[], "Figure"]]:
        from popsim.sweeps.thresholds.figures import boundary_figure, survival_figure

        title = f"{self.scenario.title}\n{self._conditions()}"
        if self.summary["along"]:
            return {"threshold": lambda: boundary_figure(self, title)}
        return {"threshold": lambda: survival_figure(self, title)}

    @property
    def subject(self) -> str:
        """Who survives, in words."""
        return str(self.summary["strategy"] or "the population")

    def _conditions(self) -> str:
        size, duration = self.summary["size"], self.summary["duration"]
        units = "agents"
        if isinstance(self.scenario, PopulationScenario) and self.scenario.rates:
            units = "sites" if self.scenario.network else "agents at the start"
        agents = f"{size:,} {units}" if size else "each size"
        time = f"a duration of {duration:,.12g}" if duration else "each duration"
        return f"{agents} and {time}"

    def report(self) -> str:
        summary, table = self.summary, self.table
        key, strategy = summary["key"], self.subject
        first, last = summary["range"]
        lines = [self.scenario.title, f"{summary['runs']:,} runs, seed {summary['seed']}", ""]
        found = table.dropna(subset="value")
        digits = _digits(found)
        if summary["along"]:
            headings = {"value": key, "survives": f"{strategy} survives"}
            lines += [*first_rows(table, headings, digits), ""]
        elif summary["interval"]:
            value, low, high = (f"{x:.{digits}g}" for x in (summary["value"], *summary["interval"]))
            who = summary["strategy"] or "The population"
            lines.append(
                f"{who} survives {summary['survives']} {key} = {value} "
                f"(95% interval: {low} to {high})."
            )
        words = summary | {"strategy": strategy, "range": f"{key} = {first:.12g} to {last:.12g}"}
        for finding in table["survives"].unique():
            if text := _WITHOUT_BOUNDARY.get(finding):
                text = text.format_map(words)
                lines.append(f"{finding}: {text}" if summary["along"] else text)
        if len(found):
            who = "the strategy" if summary["strategy"] else strategy
            lines.append(f"At a threshold, {who} is alive at the end of half the runs.")
        lines.append(f"This holds for {self._conditions()}; others may give another answer.")
        if (found["runs"] == summary["most_runs"]).any():
            lines.append("For a narrower interval, raise runs.")
        return "\n".join([*lines, *summary["notes"]])


def _digits(found: pd.DataFrame) -> int:
    """As many as show two of the narrowest interval's width."""
    sizes = found[["low", "high"]].abs().max(axis=1) / (found["high"] - found["low"])
    return max(math.ceil(math.log10(sizes.max())) + 2, 4) if len(found) else 4
