"""How far a history of play is from equilibrium, and whether it has settled."""

from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.games.matrix import Game
from popsim.learning.theory.simplex import solve_zero_sum

FEWEST_ROUNDS_JUDGED = 100  # before that, a single round moves a frequency by over 0.01
# Moves of a frequency: one that a figure hardly shows, and one that it shows plainly.
_SMALL_SWING, _WIDE_SWING = 0.03, 0.1
# Against the move before it. Shapley's cycle tends to 1, and converging spirals keep about half.
_UNDAMPED = 0.8
_MOST_PAYOFFS_SOLVED = 40_000  # the simplex method then takes under a second
_ROUNDING = 1e-15  # of a mean payoff, as a share of the largest payoff


class Standing(NamedTuple):
    """One player's side of a joint distribution of play. All are per round."""

    frequencies: Floats
    average_payoff: Floats
    payoff_at_frequencies: Floats  # if the two had mixed independently
    regret: Floats  # against the best single action in hindsight
    conditional_regret: Floats  # against the best replacement for each of its actions
    reply_gain: Floats  # of a best reply to the other's frequencies, over its own frequencies


def beyond(error: float, numbers: Floats | float) -> Floats:
    """The numbers, with 0 for those that cannot be told from it."""
    return np.where(np.abs(numbers) > error, numbers, 0.0)


def standings(stage: Game, joint: Floats) -> tuple[Standing, Standing]:
    """`joint` holds shares of rounds, with the row's and the column's action on its last axes."""
    return _standing(stage.matrix, joint), _standing(stage.swapped().matrix, joint.swapaxes(-1, -2))


def _standing(payoffs: Floats, joint: Floats) -> Standing:
    own, other = joint.sum(axis=-1), joint.sum(axis=-2)
    earned, each = (joint * payoffs).sum(axis=-1), other @ payoffs.T
    replaced = (joint @ payoffs.T).max(axis=-1)
    average, independent = earned.sum(axis=-1), (own * each).sum(axis=-1)
    regret = each.max(axis=-1) - average
    conditional = np.maximum(replaced - earned, 0).sum(axis=-1)
    gain = np.maximum(regret + average - independent, 0)
    rounding = _ROUNDING * np.abs(payoffs).max()
    return Standing(
        frequencies=own,
        average_payoff=beyond(rounding, average),
        payoff_at_frequencies=beyond(rounding, independent),
        regret=beyond(rounding, regret),
        conditional_regret=beyond(rounding, conditional),
        reply_gain=beyond(rounding, gain),
    )


def exploitabilities(stage: Game, sides: tuple[Standing, Standing]) -> list[Floats]:
    """By player of a constant-sum game: what its frequencies lose to their best reply.

    The list is empty for other games, and for those too large to solve at once.
    """
    own, other = stage.matrix, stage.swapped().matrix
    total = own + other.T
    rounding = _ROUNDING * np.abs([own, other.T]).max()
    if np.ptp(total) > rounding or total.size > _MOST_PAYOFFS_SOLVED:
        return []
    value, _, _ = solve_zero_sum(own)
    return [
        beyond(rounding, np.maximum(due - (side.frequencies @ payoffs).min(axis=-1), 0))
        for due, side, payoffs in zip(
            (value, total[0, 0] - value), sides, (own, other), strict=True
        )
    ]


def distances(row: Standing, column: Standing) -> dict[str, Floats]:
    """The least epsilon for which play is an epsilon-equilibrium of each kind, in payoff."""
    return {
        "nash_distance": np.maximum(row.reply_gain, column.reply_gain),
        "correlated_distance": np.maximum(row.conditional_regret, column.conditional_regret),
        "coarse_correlated_distance": np.maximum(np.maximum(row.regret, column.regret), 0),
    }


def classify_play(rounds: Integers, frequencies: Floats, unchanged_since: int) -> str:
    """Whether play that is not steady is "converging", "cycling" or "undecided".

    `frequencies` are by round and action. Cycles of fictitious play lengthen geometrically, so the
    last nine tenths of the run are compared with the nine hundredths before them.
    """
    last = rounds[-1]
    if last < FEWEST_ROUNDS_JUDGED:
        return "undecided"
    recent = frequencies[rounds >= last / 100]
    late = frequencies[rounds >= last / 10]
    swings = np.ptp(late, axis=0)
    earlier_swing = np.ptp(recent[: len(recent) - len(late) + 1], axis=0).max()
    if swings.max() < max(_SMALL_SWING, min(earlier_swing / 2, _WIDE_SWING)):
        return "converging" if unchanged_since > last / 2 else "undecided"
    noise = 5 / np.sqrt(last / 10)  # ten standard errors of a frequency, where `late` begins
    wide = np.flatnonzero(swings > max(2 * _WIDE_SWING, noise))
    # A cycle moves share from one action to another, so it shows in at least two.
    cycling = sum(_cycles(frequencies[:, k].tolist(), swings[k]) for k in wide) >= 2
    return "cycling" if cycling else "undecided"


def _cycles(frequency: list[float], swing: float) -> bool:
    """Whether it has gone there and back, and neither that nor its latest `swing` has shrunk."""
    turns = []
    low = high = frequency[0]
    direction = 0
    for share in frequency:
        low, high = min(low, share), max(high, share)
        if direction >= 0 and high - share > _WIDE_SWING:
            turns.append(high)
            direction, low = -1, share
        elif direction <= 0 and share - low > _WIDE_SWING:
            turns.append(low)
            direction, high = 1, share
    moves = np.abs(np.diff(turns))
    # A spiral's first turns can be alike, so a narrow cycle has to come round twice.
    least = _WIDE_SWING * (2 if len(moves) >= 4 else 3)
    return (
        len(moves) >= 2
        and moves[-1] > max(least, _UNDAMPED * moves[-2])
        and swing > _UNDAMPED * moves[-1]
    )
