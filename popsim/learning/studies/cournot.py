"""A run of Cournot competition, and its result."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats
from popsim.core.memory import check_memory
from popsim.core.pace import Pace
from popsim.core.workers import Progress, run_task
from popsim.learning.cournot import RULES, Competition, CournotScenario
from popsim.learning.studies.report import number
from popsim.results.interruption import Interrupted
from popsim.results.result import Result, Table, aligned
from popsim.results.tables import tidy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SETTLED = 0.01  # as a share of the largest equilibrium quantity
_MOST_FIRMS_LISTED = 8  # keeps the report on one screen
_BYTES_PER_ROW = 100  # of the table, with the copy made while saving


def run_cournot(scenario: CournotScenario) -> "CournotResult":
    firms = len(scenario.market.costs)
    rows = scenario.rounds // scenario.record_every * firms * len(RULES)
    check_memory({"game.firms, or raise run.record_every": rows * _BYTES_PER_ROW})
    competition = Competition(scenario.market)
    recorded = scenario.recorded_rounds
    quantities = np.empty((len(recorded), len(RULES), firms))
    progress = Progress(scenario.rounds)

    def step(until: int) -> None:
        first, end = recorded.searchsorted([competition.played, until], "right")
        quantities[first:end] = competition.advance(np.append(recorded[first:end], until))[:-1]

    try:
        run_task(lambda: Pace(progress).advance(step, 0, scenario.rounds), progress)
    except KeyboardInterrupt:
        if not competition.played:
            raise
        progress.wait_for_tasks()
        made = recorded <= competition.played
        rounds = int(recorded[made][-1])
        part = _result(scenario.shortened(1, rounds), quantities[made])
        kept = f"{rounds:,} of {scenario.rounds:,} rounds"
        raise Interrupted(part.as_interrupted(kept)) from None
    return _result(scenario, quantities)


def _result(scenario: CournotScenario, quantities: Floats) -> "CournotResult":
    summary = _summary(scenario, quantities[-1])
    table = partial(_rounds_table, scenario, quantities)
    return CournotResult(scenario, {"summary": lambda: summary, "rounds": table})


def _summary(scenario: CournotScenario, last: Floats) -> dict[str, object]:
    market = scenario.market
    summary: dict[str, object] = {
        "rounds": scenario.rounds,
        "equilibrium": market.equilibrium.tolist(),
    }
    for rule, quantities in zip(RULES, last, strict=True):
        distance = float(np.abs(quantities - market.equilibrium).max())
        summary[rule] = {
            "quantities": quantities.tolist(),
            "profits": market.profits(quantities).tolist(),
            "distance": distance,
            "settled": bool(distance <= _SETTLED * market.equilibrium.max()),
        }
    return summary


def _rounds_table(scenario: CournotScenario, quantities: Floats) -> pd.DataFrame:
    firms = np.arange(quantities.shape[-1])
    return tidy(
        {
            "replicate": 0,
            "round": scenario.recorded_rounds[:, None, None],
            "learner": (RULES, np.arange(len(RULES))[:, None]),
            "player": ([f"firm{k + 1}" for k in firms], firms),
            "action": quantities,
            "payoff": scenario.market.profits(quantities),
        }
    )


class CournotResult(Result):
    """One market, played by fictitious play and by best response.

    `summary` has the `equilibrium`. Under `fictitious-play` and `best-response` it has the last
    `quantities`, their `profits`, their `distance` from it, and whether they `settled` within 1%.
    """

    kind = "cournot"
    scenario: CournotScenario

    rounds = Table("`replicate, round, learner, player, action, payoff`. The action is a quantity.")

    def figures(self) -> dict[str, Callable[[], "Figure"]]:
        from popsim.learning.studies.figures import cournot_figure

        title, equilibrium = self.scenario.title, self.summary["equilibrium"]
        return {"quantities": lambda: cournot_figure(title, self.rounds, equilibrium)}

    def report(self) -> str:
        summary = self.summary
        columns = [summary["equilibrium"], *(summary[rule]["quantities"] for rule in RULES)]
        rows = [["Last quantity", "equilibrium", *RULES]]
        for firm, quantities in enumerate(list(zip(*columns, strict=True))[:_MOST_FIRMS_LISTED], 1):
            rows.append([f"firm{firm}", *map(number, quantities)])
        rows.append(["Within 1%", "", *("yes" if summary[r]["settled"] else "no" for r in RULES)])
        heading = [self.scenario.title, self.scenario.describe(), ""]
        return "\n".join([*heading, *aligned(rows), *summary.get("notes", [])])
