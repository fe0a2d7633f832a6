"""`popsim.analyze` and its result."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from popsim.errors import ScenarioError
from popsim.experiments.analysis import report
from popsim.experiments.analysis.dynamics import Sampling, describe_rule
from popsim.experiments.analysis.summary import summarize
from popsim.experiments.analysis.tables import TABLES
from popsim.experiments.named_mixes import read_named_mix
from popsim.experiments.result import Result
from popsim.games.numbers import read_number
from popsim.scenario.kinds import route
from popsim.scenario.load import load_scenario
from popsim.scenario.population import PopulationScenario
from popsim.theory.equilibria.drawable import can_draw
from popsim.theory.equilibria.flow import Flow, is_replicator
from popsim.theory.equilibria.limits import MOST_STARTS
from popsim.theory.equilibria.text import approximate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Two larger populations have hundreds of rest points, which would bury the equilibria.
_MOST_WITH_DYNAMICS = 8


def analyze(
    source: Any,
    overrides: Mapping[str, Any] | None = None,
    *,
    strategy: Any = None,
    dynamics: bool | None = None,
    starts: int = 1_000,
    agents: bool = False,
) -> Any:
    """Find a game's equilibria and their stability, exactly. Writes no files.

    `source` and `overrides` are as for `popsim.run`. `strategy` is one more resident to test, in a
    game of any size: a name, a list of probabilities or a dict by name.

    `dynamics` adds rest points, and basins from `starts` random states. It is on by default, but
    for asymmetric games of more than 8 strategies in all. With `agents`, the scenario also runs,
    and the portrait shows its runs.
    """
    source, learners = route(source, overrides)
    if learners:
        from popsim.experiments.learning.analysis import analyze_learners

        return analyze_learners(source, strategy=strategy, starts=starts, agents=agents)
    scenario = load_scenario(source)
    if scenario.keys.run.seed is None and not agents:  # a game's analysis should never vary
        scenario = replace(scenario, seed=0)
    count = read_number(starts, "starts")
    if count not in range(MOST_STARTS + 1):
        raise ScenarioError(f"starts: use a whole number from 0 to {MOST_STARTS:,}.")
    tested = None if strategy is None else read_named_mix(scenario, strategy, "strategy")
    usual = len(scenario.populations) == 1 or len(scenario.strategies) <= _MOST_WITH_DYNAMICS
    sampling = (
        Sampling(int(count), scenario.seed) if dynamics or (dynamics is None and usual) else None
    )
    summary = summarize(scenario.game, tested, sampling)
    if dynamics is None and not usual and summary["nash"]:
        summary["notes"].append("For rest points and basins too, add --dynamics (dynamics=True).")
    if sampling and not is_replicator(scenario):
        summary |= describe_rule(scenario, summary["notes"])
    if scenario.network:
        summary["notes"].append("All this is for a mixed population. A network can differ from it.")
    if scenario.last_game != scenario.game:
        summary["notes"].append("This is the game at the start. An event changes it later.")

    parts: dict[str, Callable[[], Any]] = {"summary": lambda: summary}
    for name, table in TABLES.items():
        if summary.get(table.needs) is not None:
            parts[name] = partial(_frame, name, summary)
    if agents:
        from popsim.experiments.run import run

        parts["trajectory"] = partial(getattr, run(scenario), "trajectory")
    return Analysis(scenario, parts)


def _frame(name: str, summary: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(list(TABLES[name].rows(summary)), columns=list(TABLES[name].columns))


class Analysis(Result):
    """The summary holds exact values. Each table of the report is also a DataFrame.

    As the game allows: `equilibria`, `continua`, `nash`, `nash_continua`, `best_responses`,
    `dominated`, `rest_points`, `rest_continua`, `basins`, `rule_rest_points` and `tested`.
    """

    kind = "analysis"
    scenario: PopulationScenario

    def report(self) -> str:
        return report.as_text(self.scenario.title, self.summary, self._tables())

    def _repr_html_(self) -> str:
        return report.as_html(self.scenario.title, self.summary, self._tables())

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in TABLES if name in self._parts}

    def figures(self) -> dict[str, Callable[[], "Figure"]]:
        from popsim.plots.portrait import faces_figure, portrait_figure, runs_of

        scenario, title = self.scenario, self.scenario.title
        runs = runs_of(scenario, self.trajectory) if "trajectory" in self._parts else []

        def replicator() -> Flow:
            flow = Flow.of_game(scenario.game)
            return flow if flow.marks else replace(flow, marks=self._listed_marks())

        figures = {"portrait": lambda: portrait_figure(title, replicator(), runs)}
        if not is_replicator(scenario) and can_draw(scenario):
            figures = {
                "portrait": lambda: portrait_figure(title, Flow.of_scenario(scenario), runs),
                "replicator": lambda: portrait_figure(title, replicator()),
            }
        if len(scenario.populations) == 1 and len(scenario.strategies) in (4, 5):
            figures["faces"] = lambda: faces_figure(title, replicator())
        return figures

    def _listed_marks(self) -> dict[str, list[Any]]:
        """For a game too large for all its rest points, those among its equilibria."""
        marks: dict[str, list[Any]] = {}
        for point in self.summary["rest_points"] or []:
            shares = np.array([approximate(share) for mix in point["state"] for share in mix])
            marks.setdefault(point["kind"], []).append(shares)
            if point["state"][0] in (self.summary["ess"] or []):
                marks.setdefault("ESS", []).append(shares)
        return marks
