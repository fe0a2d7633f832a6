"""The summary and tables of a run in a game with states, beside the exact solution."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from popsim.learning.engine.match import Look
from popsim.learning.scenario import LearningScenario
from popsim.learning.studies import tables
from popsim.learning.studies.history import History
from popsim.learning.theory.evaluation import PolicyEvaluator, joint_chances


def measure(
    evaluator: PolicyEvaluator,
    scenario: LearningScenario,
    shown: Look,
    *,
    in_full: bool = False,
) -> list[dict[str, float]]:
    """`PolicyEvaluator.measure` of what `Match.look` has shown."""
    players = dict(enumerate(scenario.players))
    policies = [player.as_played(shown["policy", k]) for k, player in players.items()]
    signals = [shown["signals", k] for k in players if ("signals", k) in shown]
    errors = [player.keys.errors for player in scenario.players]
    joint = joint_chances(scenario.game, signals, errors) if len(signals) == 2 else None
    values = [shown.get(("values", k)) for k in players]
    return evaluator.measure(policies, values, joint, in_full=in_full)


class StochasticPlay:
    def __init__(self, history: History) -> None:
        self.history, self.scenario = history, history.scenario
        self.game = self.scenario.game
        self.evaluator = PolicyEvaluator(self.scenario.game)
        self._replicates = np.arange(self.scenario.replicates)

    def parts(self) -> dict[str, Callable[[], object]]:
        return tables.parts(self.history, self.summary, [self.values, self.policies, self.curves])

    def _measure(self, replicate: int, checkpoint: int) -> list[dict[str, float]]:
        shown = {name: array[replicate, checkpoint] for name, array in self.history.seen.items()}
        return measure(self.evaluator, self.scenario, shown, in_full=checkpoint == -1)

    def summary(self) -> dict[str, object]:
        summary = tables.common_summary(self.history)
        solution = self.evaluator.solution
        measured = [self._measure(replicate, -1) for replicate in range(self.scenario.replicates)]
        for name, own in zip(self.game.players, zip(*measured, strict=True), strict=True):
            summary[name] |= {key: float(np.mean([run[key] for run in own])) for key in own[0]}
        summary["episodes"] = float(self.history.final["episodes"].mean())
        if solution:
            summary["game_value"] = self.evaluator.game_value
            summary["error_bound"] = float(solution.error_bound)
        if self.game.zero_sum:
            summary["exploitability"] = sum(summary[p]["exploitability"] for p in self.game.players)
        return summary

    def curves(self) -> pd.DataFrame:
        return self._table(range(len(self.history.checkpoints)))

    def ends(self) -> pd.DataFrame:
        """The last rows of `curves`, with every measure."""
        return self._table([-1])

    def _table(self, checkpoints: Sequence[int]) -> pd.DataFrame:
        rounds, players = self.history.checkpoints, self.game.players
        return pd.DataFrame(
            {"replicate": replicate, "round": rounds[checkpoint], "player": name, **own}
            for replicate in range(self.scenario.replicates)
            for checkpoint in checkpoints
            for name, own in zip(players, self._measure(replicate, checkpoint), strict=True)
        )

    def values(self) -> pd.DataFrame:
        learned = np.full((len(self._replicates), *self.game.counts.shape), np.nan)
        for player, values in self.history.shown("values").items():
            learned[:, player] = values[:, -1]
        exact = None
        if self.evaluator.solution:
            players = range(len(self.game.players))
            exact = np.array([self.evaluator.exact_values(player) for player in players])
        heading = {"replicate": self._replicates[:, None, None]}
        return tables.values_table(self.game, heading, value=learned, exact=exact)

    def policies(self) -> pd.DataFrame:
        last = {k: policy[:, -1] for k, policy in self.history.shown("policy").items()}
        return tables.policies_table(self.game, {"replicate": self._replicates[:, None]}, last)
