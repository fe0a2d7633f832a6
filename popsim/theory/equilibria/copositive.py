"""The least sign of a quadratic form on a cone, with a direction that attains it."""

import numpy as np

from popsim.theory.equilibria.integers import Whole, positive_payoffs
from popsim.theory.equilibria.limits import MOST_LISTED_STRATEGIES, TooLargeError
from popsim.theory.equilibria.polytope import corners


def least_direction(form: Whole, free: int) -> tuple[int, Whole]:
    """The least sign of `y.form y` over `y != 0` whose entries after the first `free` are >= 0.

    Returns it with such a `y`, which means nothing if the sign is 1.
    """
    rest = _Remainder(form)
    least = 1, np.zeros(len(form), dtype=object)
    while len(rest.form):
        is_free = len(form) - len(rest.form) < free
        k = 0 if is_free else rest.easy_variable()
        if k is None:
            sign, amounts = _least_on_orthant(rest.form)
            return (sign, amounts @ rest.directions) if sign < least[0] else least
        row = rest.form[k]
        if row[k] < 0:
            return -1, rest.directions[k]
        helps = row != 0 if is_free else row < 0
        helps[k] = False
        if row[k] == 0 and helps.any():
            return -1, rest.outweigh(k, helps.argmax())
        if row[k] == 0:
            least = 0, rest.directions[k]
        if helps.any():
            rest.minimize_over(k)
        else:
            rest.drop(k)
    return least


class _Remainder:
    """The form on the variables that are left, and the direction that each now stands for."""

    def __init__(self, form: Whole) -> None:
        self.form = form
        self.directions = np.identity(len(form), dtype=object)
        self._last_pivot = 1

    def easy_variable(self) -> int | None:
        """A variable whose best value is plain: 0, or an unconstrained optimum that is >= 0."""
        crossed = self.form.copy()
        np.fill_diagonal(crossed, 0)
        one_signed = (crossed >= 0).all(axis=1) | (crossed <= 0).all(axis=1)
        for easy in (self.form.diagonal() <= 0, one_signed):
            if easy.any():
                return int(easy.argmax())
        return None

    def outweigh(self, k: int, other: int) -> Whole:
        """With no square term, enough of variable `k` makes the form negative."""
        cross, square = self.form[k, other], self.form[other, other]
        amount = max(square, 0) // (2 * abs(cross)) + 1
        return self.directions[other] + (amount if cross < 0 else -amount) * self.directions[k]

    def minimize_over(self, k: int) -> None:
        """Take the Schur complement, in Bareiss's whole-number way."""
        row, pivot = self.form[k], self.form[k, k]
        self.form, self.directions = (
            (pivot * table - np.outer(row, table[k])) // self._last_pivot
            for table in (self.form, self.directions)
        )
        self._last_pivot = pivot
        self.drop(k)

    def drop(self, k: int) -> None:
        self.form = np.delete(np.delete(self.form, k, axis=0), k, axis=1)
        self.directions = np.delete(self.directions, k, axis=0)


def _least_on_orthant(form: Whole) -> tuple[int, Whole]:
    """The general test. It takes exponential time, so quick proofs are tried first."""
    for lower_bound in (form, np.minimum(form, np.diag(form.diagonal()))):
        sign, amounts = least_direction(lower_bound, free=len(form))
        if sign > 0:
            return sign, amounts
    squares = form.diagonal()
    for i, j in np.argwhere((form < 0) & (form * form > np.outer(squares, squares))):
        amounts = np.zeros(len(form), dtype=object)
        amounts[i], amounts[j] = squares[j], -form[i, j]
        return -1, amounts
    if len(form) > MOST_LISTED_STRATEGIES:
        raise TooLargeError(
            f"the ESS test can weigh {MOST_LISTED_STRATEGIES} unused best replies against each "
            f"other, and this strategy has {len(form):,}"
        )
    # The least value on the simplex is at a symmetric equilibrium of the game -form.
    candidates = corners(positive_payoffs(-form), own_best_reply=True).weights
    signs = np.sign(((candidates @ form) * candidates).sum(axis=1))
    return signs.min(), candidates[signs.argmin()]
