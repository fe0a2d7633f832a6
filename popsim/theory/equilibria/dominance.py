"""Best responses, and strategies that a pure or mixed strategy dominates."""

from typing import NamedTuple

import numpy as np

from popsim.games.matrix import ExactMatrix, Game
from popsim.theory.equilibria.integers import (
    Mix,
    Whole,
    positive_payoffs,
    pure,
    spread,
    support,
    whole,
)
from popsim.theory.equilibria.limits import MOST_REDUCED_STRATEGIES, TooLargeError
from popsim.theory.equilibria.minimax import maximize, minimax


class Domination(NamedTuple):
    strategy: int
    by: Mix
    strictly: bool


def best_responses(payoffs: ExactMatrix, opponent: Mix) -> list[int]:
    met = support(opponent)
    columns = whole([[row[j] for j in met] for row in payoffs])
    earned = columns @ whole([opponent[j] for j in met])
    return np.flatnonzero(earned == earned.max()).tolist()


def dominated(payoffs: ExactMatrix) -> list[Domination]:
    """The row player's dominated strategies, each with a mix that dominates it."""
    matrix = positive_payoffs(payoffs)
    found = []
    for strategy in range(len(matrix)):
        if weakly := _weakly_better(matrix, strategy):
            strictly = _strictly_better(matrix, strategy)
            found.append(Domination(strategy, by=strictly or weakly, strictly=bool(strictly)))
    return found


def survivors(game: Game) -> tuple[list[int], list[int]]:
    """The rows and columns left by repeatedly removing what any mix strictly dominates."""
    kept = list(without_dominated(game))
    matrices = [positive_payoffs(side.exact_matrix) for side in (game, game.swapped())]
    while True:
        before = list(kept)
        for player, matrix in enumerate(matrices):
            left = matrix[np.ix_(kept[player], kept[1 - player])]
            kept[player] = [s for k, s in enumerate(kept[player]) if not _strictly_better(left, k)]
        if kept == before:
            return kept[0], kept[1]


def without_dominated(game: Game) -> tuple[list[int], list[int]]:
    """The rows and columns left by a quick removal of what pure strategies strictly dominate.

    Floats are safe here: rounding can hide a strict inequality, but cannot make one.
    """
    size = max(len(game.strategies), len(game.column_strategies))
    if size > MOST_REDUCED_STRATEGIES:
        raise TooLargeError(
            f"games of more than {MOST_REDUCED_STRATEGIES} strategies are not searched, "
            f"and this one has {size:,}"
        )
    matrices = [np.array(side.exact_matrix, dtype=float) for side in (game, game.swapped())]
    kept = [np.arange(len(matrix)) for matrix in matrices]
    while True:
        before = sum(map(len, kept))
        for player, matrix in enumerate(matrices):
            left = matrix[np.ix_(kept[player], kept[1 - player])]
            kept[player] = kept[player][~(left[:, None] > left).all(axis=2).any(axis=0)]
        if sum(map(len, kept)) == before:
            return kept[0].tolist(), kept[1].tolist()


def _strictly_better(matrix: Whole, strategy: int) -> Mix | None:
    gains = matrix - matrix[strategy]
    if (gains <= 0).all(axis=0).any():  # a best reply to some pure strategy
        return None
    for better in np.flatnonzero((gains > 0).all(axis=1)).tolist():
        return pure(better, len(matrix))
    solution = minimax(gains)
    return solution.row if solution.value > 0 else None


def _weakly_better(matrix: Whole, strategy: int) -> Mix | None:
    """The mix that gains most in total while it loses against nothing, if it gains at all."""
    others = [other for other in range(len(matrix)) if other != strategy]
    gains = matrix[others] - matrix[strategy]
    if (gains < 0).all(axis=0).any():  # the only best reply to some pure strategy
        return None
    totals = gains.sum(axis=1)
    for better in np.flatnonzero((gains >= 0).all(axis=1) & (totals > 0)):
        return pure(others[better], len(matrix))
    constraints = np.vstack([-gains.T, np.ones(len(others), dtype=object)])
    weights, _ = maximize(totals, constraints, [0] * gains.shape[1] + [1])
    return spread(weights, others, len(matrix)) if totals @ weights > 0 else None
