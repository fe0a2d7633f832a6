"""`popsim.analyze` and its result."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.core.numbers import read_number
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.analysis import report
from popsim.population.studies.analysis.dynamics import (
    Sampling,
    caveats,
    follows_game,
    game_matters,
    own_rests,
)
from popsim.population.studies.analysis.findings import Findings
from popsim.population.studies.analysis.network import describe_network
from popsim.population.studies.analysis.summary import summary_of
from popsim.population.studies.analysis.tables import (
    TABLES,
    AnalysisTables,
    Rows,
    columns_of,
    rows_by_table,
)
from popsim.population.studies.analysis.traits import adaptive_dynamics, read_by_payoffs
from popsim.population.studies.named_mixes import NamedMix, read_named_mix
from popsim.population.studies.run.call import run_population
from popsim.population.studies.run.report import input_lines
from popsim.results.result import Figures
from popsim.scenario.document import Source
from popsim.theory.equilibria.drawable import can_draw
from popsim.theory.equilibria.flow import Flow, is_replicator
from popsim.theory.equilibria.integers import Mix
from popsim.theory.equilibria.limits import MOST_STARTS
from popsim.theory.equilibria.rests import rates_of
from popsim.theory.equilibria.text import approximate, readable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Several larger populations have hundreds of rest points, which would bury the equilibria.
_MOST_WITH_DYNAMICS = 8


def analyze_game(
    source: Source, *, strategy: NamedMix | None, dynamics: bool | None, starts: int, agents: bool
) -> tuple["Analysis", Findings]:
    """`popsim.analyze` for a population's scenario, or a bare game.

    The result holds its numbers as text. The findings have them exactly, for further work.
    """
    scenario = load_scenario(source)
    if scenario.keys.run.seed is None and not agents:  # a game's analysis should never vary
        scenario = replace(scenario, seed=0)
    count = read_number(starts, "starts")
    if count not in range(MOST_STARTS + 1):
        raise ScenarioError(f"starts: use a whole number from 0 to {MOST_STARTS:,}.")
    tested = None if strategy is None else read_named_mix(scenario, strategy, "strategy")
    usual = len(scenario.populations) == 1 or len(scenario.strategies) <= _MOST_WITH_DYNAMICS
    sampling, rates = None, rates_of(scenario.process())
    if dynamics or (dynamics is None and usual):
        sampling = Sampling(starts=int(count), seed=scenario.seed, rates=rates)
    findings = _of_the_game(scenario, tested, sampling)
    notes, changing = findings.notes, not scenario.game.fixed
    only_own = changing or not follows_game(scenario)
    if read_by_payoffs(scenario):
        findings.of_trait = True
        findings.singular_points = adaptive_dynamics(scenario, notes)
    else:
        if changing and game_matters(scenario):
            notes.append(
                "Nash equilibria and ESS need a fixed table of payoffs, which this game does not "
                "have."
            )
        if sampling:
            if not (is_replicator(scenario.process()) and game_matters(scenario)):
                findings.own = own_rests(scenario, notes)
        elif only_own or (dynamics is None and (findings.nash or findings.role_nash)):
            wanted = "rest points" if only_own else "rest points and basins too"
            notes.append(f"For {wanted}, add --dynamics (dynamics=True).")
    if findings.rests and any(rate != 1 for rate in rates):
        named = zip(scenario.game.naming.roles, map(readable, rates), strict=True)
        notes.append(
            "The eigenvalues and basins are for each role's own rate, as a multiple of alpha: "
            f"{', '.join(map(' '.join, named))}."
        )
    notes += caveats(scenario)
    of_network = describe_network(scenario, notes)
    if scenario.last_game != scenario.game:
        notes.append("This is the game at the start. An event changes it later.")
    elif any(event.set for event in scenario.keys.events) and (changing or findings.own):
        notes.append("This is the mean dynamic at the start, before any event.")
    notes[:0] = input_lines(scenario)

    parts: dict[str, Callable[[], object]] = {"summary": lambda: summary_of(findings) | of_network}
    for name, rows in rows_by_table(findings).items():
        parts[name] = partial(_frame, columns_of(name, findings), rows)
    if agents:
        run = run_population(scenario)
        parts["trajectory"] = lambda: run.trajectory
        if scenario.environment.names:
            parts["environment"] = lambda: run.environment
    return Analysis(scenario, parts), findings


def _of_the_game(
    scenario: PopulationScenario, tested: Mix | None, sampling: Sampling | None
) -> Findings:
    """As much of the game's own analysis as bears on the model."""
    game = scenario.game
    if follows_game(scenario):
        return Findings.of(game, tested, sampling)
    if game_matters(scenario) or (tested and game.has_payoffs):
        return replace(Findings.of(game, tested, None), rests=None)
    if tested:
        raise ScenarioError("strategy: this game has no payoffs to test it by. Give game.payoffs.")
    unread = "No rate or rule reads fitness, so the payoffs and their equilibria play no part."
    return Findings(game, notes=[unread] if game.has_payoffs else [])


def _frame(columns: list[str], rows: Callable[[], Rows]) -> pd.DataFrame:
    return pd.DataFrame(list(rows()), columns=columns)


def _paths(table: pd.DataFrame, column: str, width: int) -> list[Floats]:
    """For each run, a row by recorded time. Runs that `run.until` ended are shorter."""
    return [
        rows.to_numpy(float).reshape(-1, width) for _, rows in table.groupby("replicate")[column]
    ]


class Analysis(AnalysisTables):
    """What `popsim.analyze` returns for a game that is played once.

    `summary` holds exact values, such as "3/5", and the tables show them for reading. A table that
    does not apply to the game, or is past its limit, raises AttributeError. `plot` draws
    "portrait"; for another rule also "replicator"; and for 4 or 5 strategies "faces". A game
    of one trait has "invasibility" instead.
    """

    kind = "analysis"
    scenario: PopulationScenario

    def report(self) -> str:
        return report.as_text(self.scenario.title, self.summary, self._tables())

    def _repr_html_(self) -> str:
        return report.as_html(self.scenario.title, self.summary, self._tables())

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {name: self._part(name) for name in TABLES if name in self._parts}

    def figures(self) -> Figures:
        from popsim.plots.portrait import faces_figure, portrait_figure
        from popsim.population.studies.analysis.invasibility import invasibility_figure

        scenario, title = self.scenario, self.scenario.title
        if "singular_points" in self.summary:
            points = self.summary["singular_points"]
            if points is None:
                return {}
            return {"invasibility": partial(invasibility_figure, scenario, points)}
        process, game = scenario.process(), scenario.game
        runs, ode = [], None
        if "trajectory" in self._parts:
            column = "count" if scenario.changes_numbers else "share"
            runs = _paths(self.trajectory, column, len(scenario.strategies))
            if not scenario.network:
                ode = max(_paths(self.trajectory, "ode", len(scenario.strategies)), key=len)

        def own_portrait() -> "Figure":
            paths, values = runs, []
            if "environment" in self._parts:
                values = _paths(self.environment, "value", width=1)
                paths = list(map(np.hstack, zip(runs, values, strict=True)))
            seen = [row for path in (paths if process.changes_numbers else values) for row in path]
            flow = Flow.of_process(process, scenario.remark, seen)
            return portrait_figure(title, flow, paths, equation=ode)

        figures: Figures = {}
        is_own = not (is_replicator(process) and follows_game(scenario))
        if is_own and can_draw(process, with_variable=True):
            figures["portrait"] = own_portrait
        if not (game.fixed and follows_game(scenario)):
            return figures

        def replicator() -> Flow:
            flow = Flow.of_game(game, rates_of(process))
            return flow if flow.marks else replace(flow, marks=self._listed_marks())

        if figures:
            figures["replicator"] = lambda: portrait_figure(title, replicator())
        else:
            figures["portrait"] = lambda: portrait_figure(title, replicator(), runs, equation=ode)
        if len(scenario.populations) == 1 and len(scenario.strategies) in (4, 5):
            figures["faces"] = lambda: faces_figure(title, replicator())
        return figures

    def _listed_marks(self) -> dict[str, list[Floats]]:
        """For a game too large for all its rest points, those among its equilibria."""
        marks: dict[str, list[Floats]] = {}
        for point in self.summary["rest_points"] or []:
            shares = np.array([approximate(share) for mix in point["state"] for share in mix])
            marks.setdefault(point["kind"], []).append(shares)
            if point["state"][0] in (self.summary["ess"] or []):
                marks.setdefault("ESS", []).append(shares)
        return marks
