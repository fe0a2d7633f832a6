"""Learners that users write as Python classes. The compiled loop calls back into them."""

import ctypes
from copy import deepcopy
from inspect import signature
from numbers import Integral

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError, index_of
from popsim.games.stochastic import StochasticGame
from popsim.learning.engine.binding import Binding
from popsim.learning.protocol import Feedback, LearnerKeys, Learning, Seat

_WHOLE, _REAL = ctypes.c_int64, ctypes.c_double
_ACT = ctypes.CFUNCTYPE(_WHOLE, _WHOLE, _WHOLE, _WHOLE, _REAL, _WHOLE)
_LEARN = ctypes.CFUNCTYPE(_WHOLE, _WHOLE, _WHOLE, _WHOLE, _WHOLE, _REAL, _REAL, _WHOLE)


class Learner:
    """The base of a learner written in Python. Pass the class, or an instance, as a `learner`.

    Only `act` is required. Actions and states are numbered from 0. Each replicate gets a copy of
    its own, whose attributes are set before `start` is called.

    Attributes:
        game: The whole game.
        player: Its number in the game; the row is 0.
        actions: Its actions in the first state. Others have `game.actions_in(state, player)`.
        payoffs: In a repeated game, what it earns by its own action and the other's.
        rng: The generator to draw from, so that the seed fixes the run.

    Example:
        ```python
        class Copycat(popsim.Learner):
            seen = 0

            def act(self, state):
                return self.seen

            def learn(self, outcome):
                self.seen = outcome.other


        print(popsim.run("matching-pennies", {"row.learner": Copycat, "run.rounds": 100}))
        ```
    """

    game: StochasticGame
    player: int
    actions: tuple[str, ...]
    payoffs: Floats | None
    rng: np.random.Generator

    def start(self) -> None:
        """Get ready for the first round."""

    def act(self, state: int) -> int | str:
        """The number or name of the action to play."""
        raise NotImplementedError

    def learn(self, outcome: Feedback) -> None:
        """Take in a round's `state`, `own`, `other`, `reward`, `other_reward` and `next_state`."""


class PythonKeys(LearnerKeys):
    any_states = True
    any_players = True

    def build(self, seat: Seat) -> "PythonPrototype":
        kind = self.learner if isinstance(self.learner, type) else type(self.learner)
        if not issubclass(kind, Learner) or kind.act is Learner.act:
            raise ScenarioError(
                f"{seat.name}.learner: give a learner's name, or a subclass of popsim.Learner "
                "that has the method act(self, state)."
            )
        try:
            if kind is self.learner:
                signature(kind).bind()
        except TypeError as error:
            raise ScenarioError(
                f"{seat.name}.learner: {kind.__name__} is {error}. Pass an instance of it."
            ) from None
        return PythonPrototype(self.learner, seat)


class PythonPrototype(Learning):
    """The user's class or instance, from which each replicate makes a learner of its own."""

    def __init__(self, given: Learner | type[Learner], seat: Seat) -> None:
        self._given, self._seat = given, seat

    def started(self, rng: np.random.Generator) -> "PythonLearner":
        game, index = self._seat.game, self._seat.index
        learner = self._given() if isinstance(self._given, type) else deepcopy(self._given)
        learner.game = game
        learner.player = index
        learner.actions = game.actions_in(game.live[0], index)
        learner.payoffs = self._seat.stage.matrix.copy() if game.stage else None
        learner.rng = rng
        learner.start()
        return PythonLearner(learner, self._seat)


class PythonLearner(Learning):
    def __init__(self, learner: Learner, seat: Seat) -> None:
        self.learner, self._seat = learner, seat
        self._counts = seat.game.counts[seat.index].tolist()
        self._error: BaseException | None = None

    def bind(self) -> Binding:
        callbacks = _ACT(self._act), _LEARN(self._learn)
        act, learn = (ctypes.cast(each, ctypes.c_void_p).value or 0 for each in callbacks)
        return Binding(learner=0, act=act, learn=learn, keep=callbacks)

    def check(self, seat: Seat, played: int) -> None:
        if self._error:
            raise self._error

    # An exception cannot cross the compiled loop, so these keep it for `check`.
    def _act(self, _: int, state: int, played: int, signal: float, stream: int) -> int:
        try:
            return -1 if self._error else self._number(self.learner.act(state), state)
        except BaseException as error:
            self._error = error
            return -1

    def _learn(
        self, _: int, state: int, own: int, other: int, reward: float, theirs: float, following: int
    ) -> int:
        try:
            self.learner.learn(Feedback(state, own, other, reward, theirs, following))
        except BaseException as error:
            self._error = error
        return 0

    def _number(self, action: object, state: int) -> int:
        if isinstance(action, int | Integral) and 0 <= int(action) < self._counts[state]:
            return int(action)
        key = f"{self._seat.name}.learner"
        if isinstance(action, str):
            return index_of(action, self._seat.game.actions_in(state, self._seat.index), key)
        raise ScenarioError(
            f"{key}: act returned {action!r}. Return an action's name, or its number from 0 to "
            f"{self._counts[state] - 1}."
        )
