"""Learners that need only their own reward: Q-learning, and WoLF-PHC on top of it."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from popsim.core.compiled import Compiled, Floats, Integers, unsigned
from popsim.core.errors import ScenarioError
from popsim.core.stream import below, uniform, weighted
from popsim.learning.protocol import CompiledLearner, Feedback, LearnerKeys, Seat, Turn
from popsim.scenario.mixes import read_mix
from popsim.scenario.schema import Positive, Probability, Real, Section, check_keys, key


class DecayKeys(Section):
    """A schedule: `start / (1 + visits / scale) ** power`."""

    start: Probability = key(..., "Start", "Its value before the first visit.")
    scale: Positive = key(..., "Scale", "The visits that it takes to fall.")
    power: Annotated[Real, Field(ge=0, le=10)] = key(..., "Power", "How steeply it falls.")


class Decay(Compiled):
    """A rate that falls with experience."""

    start: float
    scale: float
    power: float

    def after_visits(self, visits: int) -> float:
        if self.power == 0.0:
            return self.start
        left = self.scale / (self.scale + visits)
        if self.power == 1.0:
            return self.start * left
        return self.start * (math.sqrt(left) if self.power == 0.5 else left**self.power)


def read_decay(keys: Section, key: str, player: str, default: Decay) -> Decay:
    """A number is a constant, and a table changes parts of `default`. Completes `keys`."""
    typed = getattr(keys, key)
    if not isinstance(typed, dict | None):
        typed = {"start": typed, "power": 0}
    checked = check_keys(DecayKeys, default._asdict() | (typed or {}), f"{player}.{key}")
    setattr(keys, key, checked.model_dump())
    return Decay(start=float(checked.start), scale=float(checked.scale), power=float(checked.power))


# Both players explore at once with the square of such a chance. Its sum is infinite, so they keep
# trying every pair of actions.
_SHORT_EXPLORATION = Decay(start=1.0, scale=10.0, power=0.5)
_LONG_EXPLORATION = Decay(start=1.0, scale=1_000.0, power=0.5)


class QLearning(CompiledLearner):
    starts: Integers  # by state: its first slot
    q: Floats  # by slot
    tries: Integers  # by slot
    visits: Integers  # by state
    discount: float
    rate: Decay
    exploration: Decay

    def slots_of(self, state: int) -> tuple[int, int]:
        return self.starts[unsigned(state)], self.starts[unsigned(state + 1)]

    def explores(self, turn: Turn) -> bool:
        return uniform(turn.stream) < self.exploration.after_visits(self.visits[turn.state])

    def best_action(self, turn: Turn) -> int:
        """Ties are broken at random."""
        first, end = self.slots_of(turn.state)
        chosen, equals = first, 1
        for slot in range(first + 1, end):
            if self.q[slot] > self.q[chosen]:
                chosen, equals = slot, 1
            elif self.q[slot] == self.q[chosen]:
                equals += 1
                chosen = slot if below(turn.stream, equals) == 0 else chosen
        return chosen - first

    def act(self, turn: Turn) -> int:
        first, end = self.slots_of(turn.state)
        return below(turn.stream, end - first) if self.explores(turn) else self.best_action(turn)

    def learn(self, outcome: Feedback) -> None:
        first, end = self.slots_of(outcome.next_state)
        ahead = self.q[first] if end > first else 0.0
        for slot in range(first + 1, end):
            ahead = max(ahead, self.q[slot])
        slot = self.starts[outcome.state] + outcome.own
        surprise = outcome.reward + self.discount * ahead - self.q[slot]
        self.q[slot] += self.rate.after_visits(self.tries[slot]) * surprise
        self.tries[slot] += 1
        self.visits[outcome.state] += 1

    def policy(self, seat: Seat) -> Floats:
        return seat.game.greedy(self.q, seat.index)

    def values(self, seat: Seat) -> Floats:
        return seat.game.greatest(self.q, seat.index)


class WolfPhc(CompiledLearner):
    critic: QLearning
    mix: Floats  # by slot
    mean_mix: Floats
    winning_step: Decay
    losing_factor: float

    def act(self, turn: Turn) -> int:
        first, end = self.critic.slots_of(turn.state)
        if self.critic.explores(turn):
            return below(turn.stream, end - first)
        return weighted(turn.stream, self.mix[first:end], 1.0)

    def learn(self, outcome: Feedback) -> None:
        self.critic.learn(outcome)
        q, visits = self.critic.q, self.critic.visits[outcome.state]
        first, end = self.critic.slots_of(outcome.state)
        best, lead = first, 0.0
        for slot in range(first, end):
            self.mean_mix[slot] += (self.mix[slot] - self.mean_mix[slot]) / visits
            lead += (self.mix[slot] - self.mean_mix[slot]) * (q[slot] - q[first])
            best = slot if q[slot] > q[best] else best
        step = self.winning_step.after_visits(visits) * (1.0 if lead > 0.0 else self.losing_factor)
        for slot in range(first, end):
            if q[slot] < q[best]:
                moved = min(self.mix[slot], step / (end - first - 1))
                self.mix[slot] -= moved
                self.mix[best] += moved

    def policy(self, seat: Seat) -> Floats:
        return seat.game.normalized(self.mix, seat.index)

    def values(self, seat: Seat) -> Floats:
        return self.critic.values(seat)


class ValueKeys(LearnerKeys):
    """Those of every learner that estimates values."""

    any_states = True

    rate: object = key(
        None, "Rate", "How far a value moves toward what was seen: a number or a schedule."
    )
    exploration: object = key(
        None, "Exploration", "The chance to try any action: a number or a schedule."
    )
    initial_value: Real = key(0.0, "Initial value", "The first guess at every value.")

    def _default_schedules(self, seat: Seat) -> tuple[Decay, Decay]:
        # Under a plain 1/n, the first guess would fade only like `n ** -(1 - discount)`.
        rate = Decay(start=1.0, scale=round(2 / (1 - seat.game.discount), 6), power=1.0)
        return rate, _SHORT_EXPLORATION if seat.game.stage else _LONG_EXPLORATION

    def _schedules(self, seat: Seat) -> tuple[Decay, Decay]:
        rate, exploration = self._default_schedules(seat)
        return (
            read_decay(self, "rate", seat.name, rate),
            read_decay(self, "exploration", seat.name, exploration),
        )


class QLearningKeys(ValueKeys):
    """Q-learning (Watkins 1989): the action with the greatest `Q`, unless it explores.

    `Q(s, a) += rate * (r + discount * max_a' Q(s', a') - Q(s, a))`.
    """

    any_players = True

    def build(self, seat: Seat) -> CompiledLearner:
        return self._q_learning(seat)

    def _q_learning(self, seat: Seat) -> QLearning:
        rate, exploration = self._schedules(seat)
        starts = seat.game.slot_starts[seat.index].copy()
        return QLearning(
            starts=starts,
            q=np.full(starts[-1], float(self.initial_value)),
            tries=np.zeros(starts[-1], np.int64),
            visits=np.zeros(len(seat.game.states), np.int64),
            discount=float(seat.game.discount),
            rate=rate,
            exploration=exploration,
        )


class WolfKeys(QLearningKeys):
    """Win or learn fast, with policy hill climbing (Bowling and Veloso 2002).

    `Q` is that of Q-learning. Each worse one of `n` actions gives up to `d / (n - 1)` of its chance
    to the best. `d` is `step` if the mix earns more by `Q` than its past mixes' mean does, and
    otherwise `step * losing_factor`.
    """

    mix: object = key(
        None, "Mix", "Its first mix in a repeated game, such as [0.3, 0.7]. Default: uniform."
    )
    step: object = key(None, "Step", "How far the mix moves when winning: a number or a schedule.")
    losing_factor: Annotated[Real, Field(ge=1)] = key(
        4.0, "Losing factor", "How much faster the mix moves when losing."
    )

    def _default_schedules(self, seat: Seat) -> tuple[Decay, Decay]:
        """The values must follow a moving opponent, so their rate falls slower than the step."""
        return Decay(start=1.0, scale=10.0, power=0.5), _LONG_EXPLORATION

    def build(self, seat: Seat) -> WolfPhc:
        step = read_decay(self, "step", seat.name, Decay(start=0.001, scale=1_000.0, power=1.0))
        critic = self._q_learning(seat)
        mix = seat.game.normalized(np.zeros(len(critic.q)), seat.index)
        if self.mix is not None:
            if not seat.game.stage:
                raise ScenarioError(f"{seat.name}.mix is for a repeated game. Remove it.")
            mix[:] = read_mix(self.mix, seat.stage.strategies, f"{seat.name}.mix")
        return WolfPhc(
            critic=critic,
            mix=mix,
            mean_mix=mix.copy(),
            winning_step=step,
            losing_factor=float(self.losing_factor),
        )
