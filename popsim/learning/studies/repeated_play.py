"""The summary and tables of a run in a repeated game."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from popsim.core.compiled import Booleans, Floats, Integers
from popsim.games.matrix import Game
from popsim.learning.studies import tables
from popsim.learning.studies.history import TEXTBOOK_ROUNDS, History
from popsim.learning.studies.report import weight_text
from popsim.learning.theory.empirical import (
    Standing,
    classify_play,
    distances,
    exploitabilities,
    standings,
)
from popsim.results.tables import tidy

# Shares of a player's range of payoffs: a gap that a figure hides, and one that it shows.
_NEAR_NASH, _FAR_FROM_PAYOFF = 0.02, 0.05
_MEASURES = ("average_payoff", "payoff_at_frequencies", "regret", "conditional_regret")
_MOST_BELIEFS_PRINTED = 6  # what fits in a column


class RepeatedPlay:
    """Arrays are by replicate and checkpoint, from round 1."""

    def __init__(self, history: History) -> None:
        self.history, self.scenario = history, history.scenario
        self.game, self.rounds = self.scenario.game, history.checkpoints[1:]
        assert self.game.stage
        self.stage: Game = self.game.stage
        self._heading = tables.by_checkpoint(self.rounds, self.scenario.replicates)
        # Checkpoints that the user adds must not change a verdict.
        self._spaced = np.isin(self.rounds, history.spaced)

    def parts(self) -> dict[str, Callable[[], object]]:
        own = [self.textbook, self.frequencies, self.joint, self.curves]
        if self.history.shown("policy"):
            own.append(self.policies)
        return tables.parts(self.history, self.summary, own)

    @cached_property
    def _counts(self) -> Integers:
        visits = self.history.visits[:, 1:]
        return visits.reshape(*visits.shape[:2], *self.stage.matrix.shape)

    @cached_property
    def _standings(self) -> tuple[Standing, Standing]:
        return standings(self.stage, self._counts / self.rounds[:, None, None])

    @cached_property
    def _exploitability(self) -> list[Floats]:
        return exploitabilities(self.stage, self._standings)

    def summary(self) -> dict[str, object]:
        def last(array: Floats) -> float:
            return float(array[:, -1].mean())

        summary = tables.common_summary(self.history)
        for index, (name, side) in enumerate(zip(self.game.players, self._standings, strict=True)):
            summary[name] |= {key: last(getattr(side, key)) for key in _MEASURES[1:]}
            if self._exploitability:
                summary[name]["exploitability"] = last(self._exploitability[index])
            if (policy := self.history.seen.get(("policy", index))) is not None:
                summary[name]["policy"] = tables.by_name(self.game.actions[index], policy[:, -1])
            if (values := self.history.seen.get(("values", index))) is not None:
                summary[name]["value"] = last(values)
        summary |= {key: last(gap) for key, gap in distances(*self._standings).items()}
        if self._exploitability:
            summary["exploitability"] = sum(map(last, self._exploitability))
        verdicts = list(map(self._behavior, range(self.scenario.replicates)))
        behaviors = Counter(verdicts).most_common()
        summary |= {"behavior": behaviors[0][0], "behaviors": dict(behaviors)}
        if summary["behavior"] == "steady":
            summary["steady_state"] = self._steady_state(verdicts.index("steady"))
        return summary | {"miscoordinated": bool(self._miscoordinated().mean() > 0.5)}

    def _behavior(self, replicate: int) -> str:
        if self.history.final["steady"][replicate]:
            return "steady"
        shares = np.hstack([side.frequencies[replicate, self._spaced] for side in self._standings])
        since = self.history.final["unchanged_since"][replicate]
        return classify_play(self.rounds[self._spaced], shares, since)

    def _steady_state(self, replicate: int) -> dict[str, object]:
        cell = int(self.history.log[replicate, -1])
        row, column = divmod(cell, self.stage.matrix.shape[1])
        return {
            "actions": [self.game.actions[0][row], self.game.actions[1][column]],
            "since": int(self.history.final["unchanged_since"][replicate]),
            "nash": all(self.scenario.best_replies(cell)),
            "replicate": replicate,
        }

    def _miscoordinated(self) -> Booleans:
        """By replicate: the frequencies are an equilibrium, yet someone's payoff is not its."""
        near, far = [], []
        for side, span in zip(self._standings, np.ptp(self.game.rewards, axis=0), strict=True):
            gap = np.abs(side.average_payoff - side.payoff_at_frequencies)[:, -1]
            noise = 1 / np.sqrt(self.scenario.rounds)  # two standard errors, at most
            near.append(side.reply_gain[:, -1] <= _NEAR_NASH * span)
            far.append((gap > max(_FAR_FROM_PAYOFF, noise) * span) & (span > 0))
        return np.all(near, axis=0) & np.any(far, axis=0)

    def frequencies(self) -> pd.DataFrame:
        shares = np.concatenate([side.frequencies for side in self._standings], axis=-1)
        actions = tables.across_players(self.game, "action", dict(enumerate(self.game.actions)))
        return tidy(self._heading | actions | {"frequency": shares})

    def policies(self) -> pd.DataFrame:
        mixes = self.history.shown("policy")
        names = {player: self.game.actions[player] for player in mixes}
        chances = np.concatenate(list(mixes.values()), axis=-1)[:, 1:]
        actions = tables.across_players(self.game, "action", names)
        return tidy(self._heading | actions | {"probability": chances})

    def joint(self) -> pd.DataFrame:
        rows, columns = self.game.actions
        return tidy(
            {
                "replicate": self._heading["replicate"],
                "row_action": (rows, np.arange(len(rows))[:, None]),
                "column_action": (columns, np.arange(len(columns))),
                "count": self._counts[:, -1],
                "frequency": self._counts[:, -1] / self.scenario.rounds,
            }
        )

    def curves(self) -> pd.DataFrame:
        columns = self._heading | {"player": (self.game.players, np.arange(2))}
        for key in _MEASURES:
            columns[key] = np.stack([getattr(side, key) for side in self._standings], axis=-1)
        if self._exploitability:
            columns["exploitability"] = np.stack(self._exploitability, axis=-1)
        columns |= {key: gap[..., None] for key, gap in distances(*self._standings).items()}
        return tidy(columns)

    def textbook(self) -> pd.DataFrame:
        """The first rounds of the first replicate, with the beliefs after each."""
        count = min(self.scenario.rounds, TEXTBOOK_ROUNDS) + 1
        cells = self.history.cells[0, 1:count]
        columns: dict[str, Sequence[object]] = {"round": range(count)}
        for index, name in enumerate(self.game.players):
            played = self.game.slot_of_cell[index][cells]
            columns[name] = [None, *(self.game.actions[index][slot] for slot in played)]
        for index, name in enumerate(self.game.players):
            columns[f"{name}_payoff"] = [np.nan, *self.game.rewards[cells, index]]
        for index, weights in self.history.shown("beliefs").items():
            if weights.shape[-1] <= _MOST_BELIEFS_PRINTED:
                columns[f"{self.game.players[index]}_beliefs"] = [
                    f"({', '.join(map(weight_text, row))})" for row in weights[0, :count]
                ]
        return pd.DataFrame(columns)
