"""`popsim.tournament`: every learner against every other, as a game that can then evolve."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import rtoml

from popsim.core.compiled import Floats
from popsim.core.pace import Pace
from popsim.core.workers import Progress, run_tasks
from popsim.games.matrix import Game
from popsim.learning.engine.match import Match
from popsim.learning.load import load_learning
from popsim.learning.scenario import LearningScenario, TournamentScenario
from popsim.learning.studies.report import number
from popsim.results.interruption import Interrupted
from popsim.results.result import Result, Table, aligned
from popsim.results.tables import tidy
from popsim.scenario.document import Overrides, Source, read_document
from popsim.scenario.kinds import player_sections

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def tournament(
    source: Source,
    overrides: Overrides | None = None,
    *,
    learners: Sequence[object] | None = None,
) -> "TournamentResult":
    """Play every pair of learners in a scenario's matrix game. Writes no files.

    Args:
        source: A scenario, as for `popsim.run`. Its game and [run] are used, and not its players.
        overrides: Values by dotted key, such as `{"run.rounds": 200}`.
        learners: The entrants. Each is a learner's name, an action to play always, a
            `popsim.Learner`, or a dict of keys as under [row], with a `name` if it needs one. The
            default is the scenario's `tournament.learners`, or else five well-known learners.

    Returns:
        Each match's payoffs, and their means as a game that can be analyzed or evolved.

    Example:
        ```python
        league = popsim.tournament("prisoners-dilemma", learners=["tit-for-tat", "Defect"])
        print(league.table, popsim.analyze(league.game))
        ```
    """
    document = read_document(source, overrides)
    overridden = {str(key).lower().split(".")[0] for key in overrides or {}}
    for name in set(player_sections(document)) - overridden:
        del document.data[name]
    if learners is not None or "tournament" not in document.data:
        document.data["tournament"] = {} if learners is None else {"learners": learners}
        document.overridden.add("tournament")
    scenario = load_learning(document, tournaments=True)
    assert isinstance(scenario, TournamentScenario)
    return play_tournament(scenario)


def play_tournament(scenario: TournamentScenario) -> "TournamentResult":
    rows, columns = scenario.entrants
    pairs = [replace(scenario, players=pair) for pair in product(rows.values(), columns.values())]
    earned: Floats = np.full((len(pairs), scenario.replicates, 2), np.nan)
    progress = Progress(earned.size / 2 * scenario.rounds)
    flat_game = scenario.flat_game()

    def play(task: int) -> None:
        replicate, pair = divmod(task, len(pairs))
        match = Match(pairs[pair], replicate, flat_game=flat_game)
        Pace(progress).advance(match.advance, 0, scenario.rounds)
        earned[pair, replicate] = match.visits @ match.game.rewards / scenario.rounds

    try:
        run_tasks(play, earned.size // 2, min(pair.workers for pair in pairs), progress)
    except KeyboardInterrupt:
        # Those before the first in which some pair has yet to finish.
        replicates = int(np.argmax(np.isnan(earned).any(axis=(0, 2))))
        if not replicates:
            raise
        part = _result(scenario.shortened(replicates, scenario.rounds), earned[:, :replicates])
        kept = f"{replicates:,} of {scenario.replicates:,} replicates"
        raise Interrupted(part.as_interrupted(kept)) from None
    return _result(scenario, earned)


def _result(scenario: TournamentScenario, earned: Floats) -> "TournamentResult":
    """`earned` is by pair, replicate and seat."""
    rows, columns = scenario.entrants
    earned = earned.reshape(len(rows), len(columns), -1, 2)
    own, other = np.moveaxis(earned.mean(axis=2), -1, 0)
    summary: dict[str, object] = {"seed": scenario.seed, "learners": list(rows)}
    if scenario.players[0].seat.stage.symmetric:  # each pair has met in both seats
        summary["payoffs"] = ((own + other.T) / 2).tolist()
    else:
        summary |= {"payoffs": own.tolist(), "column_payoffs": other.tolist()}
    if notes := [
        f"{name}: {note}"
        for seat in (rows, columns)
        for name in seat
        for note in seat[name].notes()
    ]:
        summary["notes"] = notes
    table = tidy(
        {
            "row": (list(rows), np.arange(len(rows))[:, None, None]),
            "column": (list(columns), np.arange(len(columns))[:, None]),
            "replicate": np.arange(scenario.replicates),
            "row_payoff": earned[..., 0],
            "column_payoff": earned[..., 1],
        }
    )
    return TournamentResult(scenario, {"summary": lambda: summary, "table": lambda: table})


class TournamentResult(Result):
    """What each learner earned against each."""

    kind = "tournament"
    scenario: LearningScenario

    table = Table("Each match, per round: `row, column, replicate, row_payoff, column_payoff`.")

    @property
    def game(self) -> Game:
        """The mean payoffs, with learners as strategies, for `popsim.run` or `popsim.analyze`."""
        return Game.of(**self._game_keys())

    def _game_keys(self) -> dict[str, Any]:
        payoffs = {key: rows for key, rows in self.summary.items() if key.endswith("payoffs")}
        return {"strategies": self.summary["learners"], **payoffs}

    def figures(self) -> dict[str, Callable[[], "Figure"]]:
        from popsim.learning.studies.figures import tournament_figure

        return {"tournament": lambda: tournament_figure(self.scenario.title, self.game)}

    def _extra_files(self) -> dict[str, Callable[[Path], object]]:
        text = rtoml.dumps({"game": self._game_keys()})
        return {"game.toml": lambda path: path.write_text(text, "utf-8")}

    def report(self) -> str:
        summary, scenario = self.summary, self.scenario
        tables = [np.array(rows) for key, rows in summary.items() if key.endswith("payoffs")]
        numbered = [f"{k}" for k in range(1, len(summary["learners"]) + 1)]
        rows = [["Payoff per round against", *numbered]]
        for k, name, cells in zip(numbered, summary["learners"], np.dstack(tables), strict=True):
            rows.append([f"{k} {name}", *(", ".join(map(number, cell)) for cell in cells)])
        runs = f"{scenario.replicates:,} x {scenario.rounds:,} rounds a pair, seed {scenario.seed}"
        return "\n".join([scenario.title, runs, "", *aligned(rows), *summary.get("notes", [])])
