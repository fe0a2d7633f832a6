"""A run's steps where events take turns at rates of any size.

Through each step the agents follow their differential equation, with the environment's variables
held. Then those move.
"""

import math

import numpy as np

from popsim.core.compiled import Floats
from popsim.theory.drift import Equation
from popsim.theory.jumps import Follower, new_follower
from popsim.theory.runge_kutta import Stepper, new_stepper
from popsim.theory.solver import Accuracy

_MOST_PARTS = 1_000_000  # of one step. The state is NaN after a step that needs more


class Held(Equation):
    """An equation in which the entries from `first` to before `end` stand still."""

    equation: Equation
    first: int
    end: int

    def derivative(self, state: Floats, out: Floats) -> None:
        self.equation.derivative(state, out)
        for i in range(self.first, self.end):
            out[i] = 0.0


class InSteps(Equation):
    agents: Stepper | Follower  # of a `Held` equation
    environment: Equation  # the same equation, made for the run's `dt`
    dt: float
    time: int  # its entry in a state, or -1 if nothing reads it

    def advance(self, state: Floats) -> None:
        if math.isnan(state[0]):
            return
        began = state[self.time]
        if not self.agents.follow_for(state, self.dt, _MOST_PARTS):
            state[:] = np.nan
            return
        if self.time >= 0:
            state[self.time] = began  # the variables pass through the same stretch of time
        self.environment.move_environment(state)


def within_steps(held: Held, accuracy: Accuracy, pace: float) -> Stepper | Follower:
    if accuracy.jumps:
        return new_follower(held, accuracy.units, accuracy.relative, pace, direction=1.0)
    return new_stepper(held, accuracy.relative, accuracy.units, pace)
