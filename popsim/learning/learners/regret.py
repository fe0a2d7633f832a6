"""Regret matching, unconditional and conditional."""

import numpy as np

from popsim.core.compiled import Floats, unsigned
from popsim.core.stream import below, uniform, weighted
from popsim.learning.protocol import CompiledLearner, Feedback, LearnerKeys, Seat, Turn

_LEAK = 1e-12  # as a share of the greatest regret; it gives the chain one stationary distribution


class RegretMatching(CompiledLearner):
    gains: Floats  # by the other's action and one's own
    regrets: Floats  # summed over rounds

    def act(self, turn: Turn) -> int:
        total = 0.0
        for action in range(len(self.regrets)):
            total += max(self.regrets[action], 0.0)
        if total == 0.0:
            return below(turn.stream, len(self.regrets))
        # Counting, unlike stopping at the drawn action, has no branch to mispredict.
        target = uniform(turn.stream) * total
        reached = 0.0
        chosen = 0
        for action in range(len(self.regrets) - 1):
            reached += max(self.regrets[action], 0.0)
            chosen += reached <= target
        return chosen

    def learn(self, outcome: Feedback) -> None:
        gains = self.gains[unsigned(outcome.other)]
        earned = gains[unsigned(outcome.own)]
        for action in range(len(gains)):
            self.regrets[action] += gains[action] - earned

    def policy(self, seat: Seat) -> Floats:
        return seat.game.normalized(np.maximum(self.regrets, 0), seat.index)


class ConditionalRegretMatching(CompiledLearner):
    gains: Floats
    regrets: Floats  # by the action played and its alternative
    rates: Floats  # scratch
    weights: Floats  # by action, for the next round

    def act(self, turn: Turn) -> int:
        total = 0.0
        for weight in self.weights:
            total += weight
        return weighted(turn.stream, self.weights, total)

    def settle_weights(self) -> None:
        count = len(self.weights)
        rates = self.rates
        weights = self.weights
        greatest = 1.0  # regrets are in whole units
        for regret in self.regrets.flat:
            greatest = max(greatest, regret)
        for j in range(count):
            for k in range(count):
                rates[j, k] = max(self.regrets[j, k], 0.0) + _LEAK * greatest
        # Grassmann, Taksar and Heyman's elimination never subtracts, so tiny rates are safe.
        for last in range(count - 1, 0, -1):
            leaving = 0.0
            for k in range(last):
                leaving += rates[last, k]
            for j in range(last):
                rates[j, last] /= leaving
                for k in range(last):
                    rates[j, k] += rates[j, last] * rates[last, k]
        weights[0] = 1.0
        for k in range(1, count):
            weights[k] = 0.0
            for j in range(k):
                weights[k] += weights[j] * rates[j, k]

    def learn(self, outcome: Feedback) -> None:
        gains = self.gains[outcome.other]
        for action in range(len(gains)):
            self.regrets[outcome.own, action] += gains[action] - gains[outcome.own]
        self.settle_weights()

    def policy(self, seat: Seat) -> Floats:
        return self.weights / self.weights.sum()


class RegretMatchingKeys(LearnerKeys):
    """Regret matching (Hart and Mas-Colell 2000): `P(a)` is proportional to `max(R(a), 0)`.

    The regret `R(a)` is `sum_t u(a, b_t) - u(a_t, b_t)`. If none is positive, it plays uniformly.
    """

    myopic = True

    def build(self, seat: Seat) -> RegretMatching:
        gains, _ = seat.whole_payoffs
        return RegretMatching(gains=gains, regrets=np.zeros(gains.shape[1]))


class ConditionalRegretKeys(LearnerKeys):
    """Conditional regret matching (Foster and Vohra 1997; Hart and Mas-Colell 2000).

    `R(j, k)` sums `u(k, b_t) - u(j, b_t)` over the rounds in which it played `j`, and is cut off at
    0. It plays the mix `p` with `sum_j p(j) R(j, k) = p(k) sum_j R(k, j)` for every `k`.
    """

    myopic = True

    def build(self, seat: Seat) -> ConditionalRegretMatching:
        gains, _ = seat.whole_payoffs
        actions = gains.shape[1]
        return ConditionalRegretMatching(
            gains=gains,
            regrets=np.zeros((actions, actions)),
            rates=np.zeros((actions, actions)),
            weights=np.ones(actions),
        )
