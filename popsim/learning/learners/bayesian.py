"""Bayesian learning over the other's repeated-game strategies."""

import math

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.core.numbers import read_number
from popsim.games.arrays import is_list
from popsim.learning.learners.planning import MOST_PATIENT, Hypotheses, plan_against
from popsim.learning.protocol import CompiledLearner, Feedback, LearnerKeys, Seat, Turn
from popsim.scenario.machines import Entry, read_entries, read_machine
from popsim.scenario.schema import Probability, key

_TIE = 1e-14  # rounding, in plans' values that are scaled to [0, 1]


class Bayesian(CompiledLearner):
    log_chances: Floats  # by hidden state and the other's action
    following: Integers  # by hidden state, own action and the other's
    plans: Floats  # by plan and hidden state: its value
    openings: Integers  # by plan: its first action, in rising order
    hidden: Integers  # by hypothesis: its present state
    log_weights: Floats  # by hypothesis; logarithms, so that only the impossible is ruled out
    weights: Floats
    exact: bool  # the plans cover every belief that can arise

    def act(self, turn: Turn) -> int:
        if math.isnan(self.weights[0]):  # every hypothesis is ruled out
            return -1
        chosen, best = 0, -1.0
        for plan in range(len(self.plans)):
            value = 0.0
            for k in range(len(self.hidden)):
                value += self.weights[k] * self.plans[plan, self.hidden[k]]
            if value > best + _TIE:
                chosen, best = self.openings[plan], value
        return chosen

    def learn(self, outcome: Feedback) -> None:
        greatest = -math.inf
        for k in range(len(self.hidden)):
            self.log_weights[k] += self.log_chances[self.hidden[k], outcome.other]
            self.hidden[k] = self.following[self.hidden[k], outcome.own, outcome.other]
            greatest = max(greatest, self.log_weights[k])
        for k in range(len(self.hidden)):
            self.log_weights[k] -= greatest  # NaN if nothing is left
            self.weights[k] = math.exp(self.log_weights[k])

    def check(self, seat: Seat, played: int) -> None:
        if np.isnan(self.weights[0]):
            raise ScenarioError(
                f"{seat.name}.hypotheses: every hypothesis rules out what the opponent played in "
                f"round {played:,}, so Bayes' rule has no answer. Add one that allows it, or set "
                f"{seat.name}.assumed_errors above 0."
            )

    def notes(self, seat: Seat) -> list[str]:
        if self.exact:
            return []
        return [
            f"The {seat.name}'s hypotheses allow more beliefs than can be listed, so it plans "
            "for the likeliest, and its best response is approximate."
        ]

    def beliefs(self) -> Floats:
        return self.weights / self.weights.sum()


def _with_lists(entry: object) -> object:
    """A saved scenario cannot hold a family that was given as a range."""
    if not isinstance(entry, dict):
        return entry
    return {key: list(value) if is_list(value) else value for key, value in entry.items()}


class BayesianKeys(LearnerKeys):
    """Rational learning (Kalai and Lehrer 1993): a discounted best response to a posterior.

    After the other plays `b`, each hypothesis `h` gets `P(h) <- P(h) P(b | h, history) / P(b)`.
    """

    hypotheses: object = key(
        None, "Hypotheses", 'What the opponent may be, such as ["tit-for-tat", "grim-trigger"].'
    )
    assumed_errors: Probability = key(
        0.0, "Assumed errors", "The chance of an error that every hypothesis allows."
    )

    def believed(self, seat: Seat) -> tuple[str, ...]:
        return tuple(entry.name for entry in self._entries(seat))

    def _entries(self, seat: Seat) -> list[Entry]:
        other_side = seat.stage.swapped()
        if self.hypotheses is None:  # the uniform mix keeps every observation possible
            usual = [*other_side.strategies, {"learner": "stationary", "name": "uniform"}]
            if len(other_side.strategies) == 2:
                usual += ["tit-for-tat", "grim-trigger"]
            self.hypotheses = usual
        typed = self.hypotheses
        if isinstance(typed, dict):
            typed = [{"learner": name, "weight": weight} for name, weight in typed.items()]
        return read_entries(typed, other_side, f"{seat.name}.hypotheses")

    def build(self, seat: Seat) -> Bayesian:
        key = f"{seat.name}.hypotheses"
        entries = self._entries(seat)
        if is_list(self.hypotheses):
            self.hypotheses = list(map(_with_lists, self.hypotheses))
        prior = np.array([read_number(e.keys.pop("weight", 1), key) for e in entries], float)
        if prior.min() < 0 or not prior.any():
            raise ScenarioError(
                f"{key}: weights that are negative or all zero are no prior. "
                "Use weights from 0 up, at least one of them positive."
            )
        if seat.game.discount > MOST_PATIENT:
            raise ScenarioError(f"game.discount: a Bayesian plans for at most {MOST_PATIENT}.")
        other_side = seat.stage.swapped()
        errors = {"errors": self.assumed_errors}
        machines = [read_machine(errors | entry.keys, other_side, key) for entry in entries]
        hypotheses = Hypotheses.of(machines, seat.stage.matrix.shape, key)
        prior /= prior.max()
        meant = np.eye(len(seat.stage.strategies))
        slips = np.array([seat.with_errors(mix, self.errors) for mix in meant])
        plans, openings, exact = plan_against(
            hypotheses, prior, seat.stage.matrix, seat.game.discount, slips
        )
        with np.errstate(divide="ignore"):
            log_chances, log_prior = np.log(hypotheses.chances), np.log(prior)
        return Bayesian(
            log_chances=log_chances,
            following=hypotheses.following,
            plans=plans,
            openings=openings,
            hidden=hypotheses.starts,
            log_weights=log_prior,
            weights=prior,
            exact=exact,
        )
