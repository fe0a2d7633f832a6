"""Policies and learned values, measured against what is exactly possible in a game."""

from collections.abc import Sequence
from functools import cached_property
from typing import SupportsFloat

import numpy as np

from popsim.core.compiled import Floats
from popsim.games.stochastic import StochasticGame
from popsim.learning.theory import markov
from popsim.learning.theory.empirical import beyond

_CURVE_TOLERANCE = 1e-6  # finer than a figure shows, in half the sweeps


class PolicyEvaluator:
    """Solves the game at most once, for all the policies that it measures."""

    def __init__(self, game: StochasticGame) -> None:
        self.game = game

    @cached_property
    def solution(self) -> markov.Solution | None:
        return markov.solve(self.game)

    @property
    def game_value(self) -> float | None:
        """At the start. A fair game's is 0, and not a rounding error."""
        if not self.solution:
            return None
        return float(
            beyond(self.solution.error_bound / 100, self.game.start @ self.solution.values)
        )

    def exact_values(self, player: int) -> Floats | None:
        if not self.solution:
            return None
        return 0 - self.solution.values if player else self.solution.values  # 0 - x is never -0.0

    def loss(self, player: int, reply: markov.Solution) -> Floats:
        """By state of a zero-sum game: what `player` loses of the value to the other's `reply`."""
        exact = self.exact_values(player)
        assert self.solution
        assert exact is not None
        loss = np.maximum(exact + reply.values, 0)
        return beyond(self.solution.error_bound + reply.error_bound, loss)

    def measure(
        self,
        policies: Sequence[Floats],
        values: Sequence[Floats | None],
        joint: Floats | None = None,
        *,
        in_full: bool = False,
    ) -> list[dict[str, float]]:
        """By player. Unless `in_full`, only what a learning curve shows, and more roughly.

        `joint` has the chance of each cell, if the players do not draw their actions independently.
        """
        game = self.game
        tolerance = markov.TOLERANCE if in_full else _CURVE_TOLERANCE
        players = range(len(policies))
        replies = [markov.best_reply(game, policies, k, tolerance) for k in players]
        found: list[dict[str, SupportsFloat]] = [{} for _ in players]
        for player, own, learned, reply in zip(players, found, values, replies, strict=True):
            exact = self.exact_values(player)
            if learned is not None:
                own["value"] = game.start @ learned
            if learned is not None and exact is not None:
                errors = np.abs(learned - exact)[game.live]
                own |= {"value_error": errors.max(), "mean_value_error": errors.mean()}
            if in_full or not game.zero_sum:
                earned, _, error = markov.evaluate(game, policies, player, tolerance, joint)
                own["policy_value"] = beyond(error, game.start @ earned)
                gain = max(float(game.start @ (reply.values - earned)), 0.0)
                own["regret"] = beyond(error + reply.error_bound, gain)
            if game.zero_sum:
                theirs = replies[1 - player]
                loss = self.loss(player, theirs)
                own["against_best_reply"] = beyond(theirs.error_bound, -game.start @ theirs.values)
                own |= {"exploitability": game.start @ loss, "worst_exploitability": loss.max()}
        return [{key: float(number) for key, number in own.items()} for own in found]


def joint_chances(
    game: StochasticGame, signals: Sequence[Floats], errors: Sequence[float]
) -> Floats:
    """By cell, for two players who each look the same uniform signal up in a table of their own."""
    state = game.state_of_cell
    unvisited = (np.bincount(state, signals[0]) == 0)[state] / np.diff(game.cell_starts)[state]
    # The states' ranges of the signal are laid end to end, and cut wherever either table changes.
    ends = [np.cumsum(table + unvisited) for table in signals]
    cuts = np.union1d(*ends)
    rows, columns = (end.searchsorted(cuts).clip(max=len(state) - 1) for end in ends)
    slot = game.slot_of_cell[1]
    real = state[rows] == state[columns]  # or a sliver of rounding
    cells = rows - slot[rows] + slot[columns]
    chances = np.bincount(cells[real], np.diff(cuts, prepend=0)[real], len(state))
    for player, error in enumerate(errors):
        others = game.counts[player, state] - 1
        theirs = game.slot_of_cell[1 - player]
        instead = (np.bincount(theirs, chances)[theirs] - chances) / others.clip(1)
        chances = np.where(others > 0, chances + error * (instead - chances), chances)
    return chances / np.bincount(state, chances)[state]
