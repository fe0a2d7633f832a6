"""What a learner is told, and what it provides. Actions and states are numbered from 0."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from popsim.core.compiled import Compiled, Floats
from popsim.core.errors import ScenarioError
from popsim.core.stream import Stream
from popsim.games.matrix import Game
from popsim.games.stochastic import StochasticGame
from popsim.games.ties import in_whole_units
from popsim.scenario.machines import PlayerKeys

_SMALLEST_PAYOFF = 1e-270  # the finest whole unit, 2^-960, still gives it all its digits


@dataclass(frozen=True, eq=False)
class Seat:
    """One player's place in a game."""

    game: StochasticGame
    index: int

    @property
    def name(self) -> str:
        return self.game.players[self.index]

    @cached_property
    def stage(self) -> Game:
        """The stage game of a repeated game, with this player in the rows."""
        assert self.game.stage
        return self.game.stage.swapped() if self.index else self.game.stage

    @cached_property
    def whole_payoffs(self) -> tuple[Floats, float]:
        """By the other's action and one's own, in units whose sums tie where payoffs tie on paper.

        Also how many of these units make 1.
        """
        if 0 < np.abs(self.stage.matrix).max() < _SMALLEST_PAYOFF:
            raise ScenarioError(
                f"game.payoffs: the {self.name}'s are all below {_SMALLEST_PAYOFF}, too small to "
                "tell apart. Count them in smaller units."
            )
        payoffs, units = in_whole_units(self.stage.payoffs, 1)
        return np.ascontiguousarray((payoffs - payoffs.min(axis=0)).T, float), units

    def with_errors(self, policy: Floats, errors: float) -> Floats:
        """By slot: the chances with which a policy's actions come to be played."""
        others = self.game.counts[self.index, self.game.state_of_slot[self.index]] - 1
        slipped = policy * (1 - errors) + (1 - policy) * errors / others.clip(1)
        return np.where(others > 0, slipped, policy)


class Turn(NamedTuple):
    state: int
    played: int  # the rounds so far
    signal: float  # uniform in [0, 1), and the same for all players
    stream: Stream  # the player's own


class Feedback(NamedTuple):
    """One round. The `other` fields are -1 and 0 unless there are exactly two players."""

    state: int
    own: int  # the action as it was played, which after an error is not the one chosen
    other: int
    reward: float
    other_reward: float
    next_state: int


class Learning:
    """What Python asks of any learner, between rounds."""

    def check(self, seat: Seat, played: int) -> None:
        """Raise an error if the learner cannot go on."""

    def notes(self, seat: Seat) -> list[str]:
        """What a reader of its results has to know."""
        return []

    def beliefs(self) -> Floats | None:
        """Weights on what `LearnerKeys.believed` names."""
        return None

    def policy(self, seat: Seat) -> Floats | None:
        """By slot, the chance of each action, leaving exploration and errors aside."""
        return None

    def values(self, seat: Seat) -> Floats | None:
        """By state, the discounted payoff that it expects."""
        return None

    def signals(self) -> Floats | None:
        """By cell, if it acts on `Turn.signal`: the share of the signal's range that names it."""
        return None


class CompiledLearner(Learning, Compiled):
    """A record of arrays and numbers, whose `act` and `learn` Numba compiles."""

    def act(self, turn: Turn) -> int:
        """The action to play, or -1 to stop the run, in which case `check` says why."""
        raise NotImplementedError

    def learn(self, outcome: Feedback) -> None:
        """Take in a round."""


class LearnerKeys(PlayerKeys):
    """The scenario keys of a learner."""

    any_states: ClassVar[bool] = False  # it also plays games other than repeated ones
    any_players: ClassVar[bool] = False
    myopic: ClassVar[bool] = False  # against one repeated action, it comes to play a best reply

    def build(self, seat: Seat) -> Learning:
        """The learner before its first round. Defaults that depend on the game are filled in."""
        raise NotImplementedError

    def believed(self, seat: Seat) -> tuple[str, ...]:
        """What its beliefs are about."""
        return ()
