"""Games whose payoffs were computed in floats, so that rounding may have broken their ties.

`exact` mends one payoff at a time, as in `0.7 * U`. In `math.pi * U + math.e` no payoff is near a
simple fraction, and only the table as a whole shows what was meant.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from popsim.core.fractions import Number, exact, meant_fraction, simple_fraction
from popsim.games.matrix import Game
from popsim.games.population_game import PopulationGame
from popsim.theory.equilibria.dominance import best_responses
from popsim.theory.equilibria.integers import Mix, support

# Both are parts of the largest payoff.
_ROUNDING = 1e-14  # of a difference between two numbers with a spreadsheet's 15 digits
_NEAR_TIE = 1e-12  # solving for an equilibrium can magnify that rounding
_CANCELED = 1e-9  # what floats leave of weights that add up to 0
_EXACT_WHOLES = 2**53  # floats hold every whole number up to this


def as_meant(game: PopulationGame) -> PopulationGame:
    """The game with its ties restored, if it is a simple one that was rescaled or shifted."""
    by_role = _payoffs_by_role(game)
    # One fit for all roles keeps a constant sum. Failing that, each has a scale of its own.
    shared = _fit(set().union(*by_role))
    fits = [shared or _fit(payoffs) for payoffs in by_role]
    if not any(fits):
        return game
    table = [list(row) for row in game.table]
    for role, fit in zip(game.numbers, fits, strict=True):
        for column in game.columns_of(role):
            for own in role:
                table[own][column] = fit.get(table[own][column], table[own][column])
    return replace(game, table=tuple(map(tuple, table)))


def has_rounded_payoffs(game: PopulationGame) -> bool:
    """Whether a payoff is a float that stands for no simple fraction."""
    return any(_is_rounded(cell) for payoffs in _payoffs_by_role(game) for cell in payoffs)


class NearTies:
    """Tells whether the solution of a game with rounded payoffs is within rounding of another.

    Every verdict goes by the sign of some numbers: differences of payoffs, shares, or the real
    parts of eigenvalues. One that just misses 0 may have been 0 before the payoffs were rounded.
    """

    def __init__(self, game: PopulationGame) -> None:
        payoffs = [float(cell) for cells in _payoffs_by_role(game) for cell in cells]
        self._least_difference = _NEAR_TIE * max(map(abs, payoffs))
        # A share is a ratio of differences of payoffs.
        self._least_share = self._least_difference / (max(payoffs) - min(payoffs) or 1)

    def in_differences(self, differences: Iterable[Fraction | float]) -> bool:
        """Of payoffs. Eigenvalues for `alpha * beta = 1` have the same unit."""
        return any(each and abs(float(each)) <= self._least_difference for each in differences)

    def in_shares(self, mix: Mix) -> bool:
        return any(0 < share <= self._least_share for share in mix)

    def in_replies(self, game: Game, opponent: Mix) -> bool:
        """Whether a strategy of the row just fails to be a best reply."""
        earned = np.array(game.exact_matrix) @ opponent
        return self.in_differences(earned.max() - earned)

    def in_dominance(self, game: Game, strategy: int, rival: Mix) -> bool:
        """Whether the rival only just dominates the strategy, or the reverse, or just fails to."""
        payoffs = np.array(game.exact_matrix)
        gains = rival @ payoffs - payoffs[strategy]
        return self.in_differences([gains.min(), gains.max()])

    def in_stability(self, game: Game, resident: Mix) -> bool:
        """Whether the ESS test of a symmetric game is all but tied, as `stability.py` has it."""
        if self.in_replies(game, resident):
            return True
        best = best_responses(game.exact_matrix, resident)
        if len(best) == 1 or not set(support(resident)) <= set(best):
            return False
        # The columns of `moves` span the ways to move share among the best replies.
        moves = np.linalg.qr(np.diff(np.identity(len(best))))[0]
        payoffs = game.matrix[np.ix_(best, best)]
        gains, directions = np.linalg.eigh(moves.T @ (payoffs + payoffs.T) @ moves / 2)
        if abs(gains[-1]) > self._least_difference:
            return False
        # The best mutant gains next to nothing. That is no accident of rounding if equal or
        # opposite payoffs cancel in its gain, as they do in a zero-sum game.
        direction = moves @ directions[:, -1]
        weights: dict[float, float] = defaultdict(float)
        for (i, j), weight in np.ndenumerate(np.outer(direction, direction)):
            payoff = game.payoffs[best[i]][best[j]]
            if _is_rounded(payoff):
                weights[abs(float(payoff))] += weight if payoff > 0 else -weight
        return any(abs(weight) > _CANCELED for weight in weights.values())


def _fit(cells: set[Number]) -> dict[Number, Fraction]:
    """Each payoff as `origin + unit * a simple fraction`. Empty if that is needless or fails."""
    if not any(map(_is_rounded, cells)):
        return {}
    lowest, highest = min(cells), max(cells)
    largest = max(abs(exact(lowest)), abs(exact(highest)))
    for origin, unit in ((Fraction(0), largest), (exact(lowest), exact(highest) - exact(lowest))):
        fitted: dict[Number, Fraction] = {}
        for cell in cells if unit else ():
            place = float((exact(cell) - origin) / unit)
            simple = simple_fraction(place, _ROUNDING * float(largest / unit))
            if simple is None:
                break
            fitted[cell] = origin + unit * simple
        else:
            # Payoffs that were typed as different, however slightly, stay so.
            typed = [cell for cell in fitted if not _is_rounded(cell)]
            if len({fitted[cell] for cell in typed}) == len(set(map(exact, typed))):
                return fitted
    return {}


def _is_rounded(cell: Number) -> bool:
    if not isinstance(cell, float) or (cell.is_integer() and abs(cell) <= _EXACT_WHOLES):
        return False
    return meant_fraction(cell) is None


def _payoffs_by_role(game: PopulationGame) -> list[set[Number]]:
    by_role = []
    for role in game.numbers:
        columns = game.columns_of(role)
        by_role.append({game.table[own][column] for own in role for column in columns})
    return by_role
