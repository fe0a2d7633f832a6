"""Fictitious play, exact and smooth: respond to how often the other has played each action."""

import math
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import Field

from popsim.core.compiled import Compiled, Floats, Integers, unsigned
from popsim.core.errors import ScenarioError, index_of
from popsim.core.numbers import read_number
from popsim.core.stream import below, weighted
from popsim.games.ties import in_whole_units
from popsim.learning.protocol import CompiledLearner, Feedback, LearnerKeys, Seat, Turn
from popsim.scenario.schema import AnyCase, Listed, Positive, Real, key

Ties = Literal["first", "last", "random", "keep"]
_FIRST, _LAST, _RANDOM, _KEEP = range(4)


class EmpiricalBelief(Compiled):
    """Weights on the other's actions, and what each own action earns against them."""

    prior: Floats
    seen: Integers
    gains: Floats  # by the other's action and one's own
    scores: Floats  # by own action

    def count_in(self, other: int) -> None:
        self.seen[unsigned(other)] += 1
        for action in range(len(self.scores)):
            self.scores[action] += self.gains[unsigned(other), action]


class FictitiousPlay(CompiledLearner):
    belief: EmpiricalBelief
    ties: int
    last: Integers  # its one item is the last action

    def act(self, turn: Turn) -> int:
        scores = self.belief.scores
        chosen, best = 0, scores[0]
        equals = 1  # the actions so far that tie for the best
        for action in range(1, len(scores)):
            if scores[action] > best:
                chosen, best = action, scores[action]
                equals = 1
            elif self.ties != _FIRST and scores[action] == best:
                equals += 1
                if (
                    self.ties == _LAST
                    or (self.ties == _KEEP and action == self.last[0])
                    or (self.ties == _RANDOM and below(turn.stream, equals) == 0)
                ):
                    chosen = action
        return chosen

    def learn(self, outcome: Feedback) -> None:
        self.belief.count_in(outcome.other)
        self.last[0] = outcome.own

    def beliefs(self) -> Floats:
        return self.belief.prior + self.belief.seen


class SmoothPlay(CompiledLearner):
    belief: EmpiricalBelief
    prior_weight: float
    temperature: float  # in the units of the scores
    cooling: float
    weights: Floats  # scratch, by action

    def act(self, turn: Turn) -> int:
        return weighted(turn.stream, self.weights, self.weigh_actions(turn.played))

    def weigh_actions(self, played: int) -> float:
        """Fill in `weights` for the next round, and return their sum."""
        scores, total = self.belief.scores, 0.0
        heat = self.temperature * (self.prior_weight + played)
        if self.cooling > 0.0:
            heat *= (1.0 + played) ** -self.cooling
        best = scores[0]
        for score in scores:
            best = max(best, score)
        for action in range(len(scores)):
            behind = scores[action] - best
            self.weights[action] = math.exp(behind / heat) if behind < 0.0 else 1.0
            total += self.weights[action]
        return total

    def learn(self, outcome: Feedback) -> None:
        self.belief.count_in(outcome.other)

    def beliefs(self) -> Floats:
        return self.belief.prior + self.belief.seen

    def policy(self, seat: Seat) -> Floats:
        with np.errstate(divide="ignore", over="ignore"):  # a temperature can cool to 0
            total = self.weigh_actions(int(self.belief.seen.sum()))
        return self.weights / total


class _CountingKeys(LearnerKeys):
    myopic = True

    prior: Annotated[object, Listed] = key(
        None, "Prior", "Weights on the opponent's actions, such as [1, 2]. Default: 1 for each."
    )

    def believed(self, seat: Seat) -> tuple[str, ...]:
        return seat.stage.column_strategies

    def _belief(self, seat: Seat) -> tuple[EmpiricalBelief, float]:
        """Also how many units of score make a payoff of 1."""
        names, key = self.believed(seat), f"{seat.name}.prior"
        if self.prior is None:
            self.prior = [1] * len(names)
        typed = self.prior
        if isinstance(typed, dict):
            by_place = {index_of(name, names, key): weight for name, weight in typed.items()}
            typed = [by_place.get(place, 0) for place in range(len(names))]
        if not isinstance(typed, list | tuple) or len(typed) != len(names):
            raise ScenarioError(
                f"{key}: give a weight for each of the opponent's actions: {', '.join(names)}."
            )
        prior = tuple(read_number(weight, key) for weight in typed)
        if min(prior) < 0 or not any(prior):
            raise ScenarioError(
                f"{key}: weights that are negative or all zero are no belief to respond to. "
                "Use weights from 0 up, at least one of them positive."
            )
        gains, units = seat.whole_payoffs
        (weights,), per_round = in_whole_units((prior,), 1)
        shrink = 2.0 ** -math.frexp(per_round)[1]  # exact, and keeps the scores from overflowing
        per_round *= shrink
        belief = EmpiricalBelief(
            prior=np.array(prior, float),
            seen=np.zeros(len(names), np.int64),
            gains=gains * per_round,
            scores=(weights * shrink) @ gains,
        )
        return belief, units * per_round


class FictitiousPlayKeys(_CountingKeys):
    """Fictitious play (Brown 1951): a best response to the other's past actions.

    It plays `argmax_a sum_b w(b) u(a, b)`, where `w(b)` is `prior(b)` plus the count of `b`.
    """

    ties: Annotated[Ties, AnyCase] = key(
        "first",
        "Ties",
        "Which of equally good actions it plays. `keep` repeats its last, if that is one.",
    )

    def build(self, seat: Seat) -> FictitiousPlay:
        belief, _ = self._belief(seat)
        ties = get_args(Ties).index(self.ties)
        return FictitiousPlay(belief=belief, ties=ties, last=np.zeros(1, np.int64))


class SmoothPlayKeys(_CountingKeys):
    """Smooth fictitious play (Fudenberg and Levine 1995): a logit response to the same beliefs.

    In round `t`, `P(a)` is proportional to `exp(sum_b w(b) u(a, b) / sum_b w(b) / T)`, where
    `T = temperature / t^cooling`.
    """

    temperature: Positive | None = key(
        None,
        "Temperature",
        "The higher, the more random the reply. Default: 1/20 of its range of payoffs.",
    )
    cooling: Annotated[Real, Field(ge=0, le=10)] = key(
        0.0, "Cooling", "The power of the round by which the temperature falls."
    )

    def build(self, seat: Seat) -> SmoothPlay:
        belief, units = self._belief(seat)
        self.temperature = self.temperature or float(np.ptp(seat.stage.matrix)) / 20 or 1.0
        return SmoothPlay(
            belief=belief,
            prior_weight=belief.prior.sum(),
            temperature=self.temperature * units,
            cooling=self.cooling,
            weights=np.ones(len(belief.scores)),
        )
