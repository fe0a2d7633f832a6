"""Players that do not learn: finite-state strategies, and the teacher."""

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.stream import weighted
from popsim.games.machines import Machine, always
from popsim.games.matrix import Game
from popsim.learning.protocol import CompiledLearner, Feedback, Seat, Turn
from popsim.learning.theory.commitment import pure_commitment
from popsim.scenario.machines import Fixed


class RunningMachine(CompiledLearner):
    mixes: Floats
    following: Integers
    state: Integers  # its one item is the machine's state

    @classmethod
    def of(cls, machine: Machine) -> "RunningMachine":
        return cls(
            mixes=np.array(machine.mixes, float),
            following=np.ascontiguousarray(machine.following, np.int64),
            state=np.zeros(1, np.int64),
        )

    def act(self, turn: Turn) -> int:
        return weighted(turn.stream, self.mixes[self.state[0]], 1.0)

    def learn(self, outcome: Feedback) -> None:
        states, owns, others = self.following.shape
        self.state[0] = self.following[
            min(self.state[0], states - 1),
            min(outcome.own, owns - 1),
            min(outcome.other, others - 1),
        ]

    def policy(self, seat: Seat) -> Floats | None:
        return self.mixes[0] if len(self.mixes) == 1 else None


class Teacher(Fixed):
    """The pure Stackelberg action (von Stackelberg 1934), always: `argmax_a u(a, reply(a))`."""

    def intended(self, stage: Game, key: str) -> Machine:
        action = pure_commitment(stage).mix.index(1)
        return Machine.stationary(always(action, len(stage.strategies)))
