"""What the row player gains by committing first. A follower's ties go the leader's way."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from popsim.games.matrix import Game
from popsim.theory.equilibria.integers import Mix, as_mix, pure, whole
from popsim.theory.equilibria.minimax import maximize


class Commitment(NamedTuple):
    mix: Mix
    reply: int
    payoff: Fraction
    follower_payoff: Fraction


def _commitment(game: Game, mix: Mix, reply: int) -> Commitment:
    own = [row[reply] for row in game.exact_matrix]
    theirs = game.swapped().exact_matrix[reply]
    payoffs = np.array([own, theirs], dtype=object) @ mix
    return Commitment(mix, reply, *payoffs)


def pure_commitment(game: Game) -> Commitment:
    """Of equally good actions, the one that loses least if the follower's ties go the other way."""
    theirs = game.swapped().matrix.T
    replies = theirs == theirs.max(axis=1, keepdims=True)
    hoped, feared = (np.where(replies, game.matrix, other) for other in (-np.inf, np.inf))
    action = max(range(len(replies)), key=lambda k: (hoped[k].max(), feared[k].min()))
    return _commitment(game, pure(action, len(replies)), int(hoped[action].argmax()))


def mixed_commitment(game: Game) -> Commitment:
    """One linear program for each reply (Conitzer and Sandholm 2006)."""
    own = whole(game.exact_matrix)
    theirs = whole(game.swapped().exact_matrix)
    own, found = own - own.min() + 1, [pure_commitment(game)]
    for reply, earned in enumerate(theirs):
        # Gains are positive, so the weights add up to 1 unless nothing makes this reply best.
        limits = np.vstack([theirs - earned, np.ones(len(own), dtype=object)])
        weights, _ = maximize(own[:, reply], limits, [0] * len(theirs) + [1])
        if weights.any():
            found.append(_commitment(game, as_mix(weights), reply))
    return max(found, key=lambda commitment: commitment.payoff)
