"""Whether a mix is strict, evolutionarily stable or neutrally stable, and which mutant denies it.

For a Nash equilibrium `s` and another best reply `t = s + y`, the resident earns `-y.U y` more than
the mutant against the mutant. So `s` is an ESS if this form is positive for every direction `y`
that stays among the best replies, and neutrally stable if it is never negative (Bomze 1992).
"""

from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from popsim.theory.equilibria.copositive import least_direction
from popsim.theory.equilibria.integers import (
    ExactPayoffs,
    Mix,
    Whole,
    as_mix,
    positive_payoffs,
    pure,
    support,
    whole,
)

Verdict = Literal["strict", "ESS", "neutrally stable", "invadable", "not Nash"]


class Stability(NamedTuple):
    """The strongest property that holds and, short of an ESS, a mutant that denies the next.

    Against a neutrally stable resident the mutant does exactly as well at every level. Against an
    invadable one it ties with the resident and then does better against itself.
    """

    verdict: Verdict
    mutant: Mix | None = None

    @property
    def ess(self) -> bool:
        return self.mutant is None

    @property
    def neutrally_stable(self) -> bool:
        return self.ess or self.verdict == "neutrally stable"


class StabilityTest:
    """Tests any number of residents in one symmetric game."""

    def __init__(self, payoffs: ExactPayoffs) -> None:
        self._payoffs = positive_payoffs(payoffs)

    def __call__(self, resident: Mix) -> Stability:
        count, used, weights = len(resident), support(resident), whole(resident)
        earned = self._payoffs[:, used] @ weights[used]
        best = np.flatnonzero(earned == earned.max()).tolist()
        if not set(used) <= set(best):
            return Stability("not Nash", pure(best[0], count))
        if len(best) == 1:
            return Stability("strict")

        # A pure mutant is the plainest evidence, so look for one first.
        against_mutant = weights[used] @ self._payoffs[np.ix_(used, best)]
        margins = against_mutant - self._payoffs[best, best] * weights.sum()
        if margins.min() < 0:
            return Stability("invadable", pure(best[margins.argmin()], count))
        sign, direction = self._worst_direction(used, [k for k in best if k not in used])
        if sign > 0:
            return Stability("ESS")
        tied = [k for k, margin in zip(best, margins, strict=True) if not margin and [k] != used]
        if sign == 0 and tied:
            return Stability("neutrally stable", pure(tied[0], count))
        mutant = _farthest(resident, direction)
        return Stability("invadable" if sign else "neutrally stable", mutant)

    def _worst_direction(self, used: list[int], unused: list[int]) -> tuple[int, Whole]:
        """Directions move share from the first strategy in use to the other best replies."""
        base, others = used[0], used[1:] + unused
        gains = self._payoffs[others] - self._payoffs[base]
        form = gains[:, [base]] - gains[:, others]
        sign, amounts = least_direction(form + form.T, free=len(used) - 1)
        direction = np.zeros(len(self._payoffs), dtype=object)
        direction[others], direction[base] = amounts, -amounts.sum()
        return sign, direction


def _farthest(resident: Mix, direction: Whole) -> Mix:
    """The mix where the direction leaves the simplex. It uses the fewest strategies."""
    moves = list(zip(resident, direction, strict=True))
    length = min(share / -move for share, move in moves if move < 0)
    return as_mix(Fraction(share + length * move) for share, move in moves)
