"""Following an equation whose right-hand side jumps, as that of `best-response` does.

Between jumps this is Heun's method, whose steps shrink to find each jump. Where jumps come in quick
succession, the path slides along one or spirals into one. A step then takes the slope at its far
end. Switching early damps the chatter, whereas Euler's late switches would keep up a false cycle.
"""

import math

import numpy as np

from popsim.core.compiled import Compiled, Floats, kernel
from popsim.theory.drift import Equation

FINER = 0.01  # the error allowed to a step between jumps, as a part of the chatter
_QUICK_SUCCESSION = 5  # in steps of the chatter's length
_LARGEST_JUMP = 3  # of a share's rate, in units of alpha, with room to spare
_LONGEST_STEP = 0.05  # in units of 1/alpha
_SHORTEST_STEP = 1e-8  # of the chatter's, so that even a pole cannot stop the clock
_TIME, _NEXT_STEP, _LAST_JUMP = range(3)


class Follower(Compiled):
    equation: Equation
    units: Floats  # by entry of the state: a size below which its errors count as absolute
    chatter: float  # about how far the state may stray from a jump along which it slides
    alpha: float
    direction: float  # of time
    clock: Floats
    scratch: Floats  # three rows

    @property
    def time(self) -> float:
        return float(self.clock[_TIME])

    def look_ahead(self, state: Floats, step: float) -> float:
        """Find the slopes at both ends of an Euler step. Returns how much they differ."""
        here, there, ahead = self.scratch[0], self.scratch[1], self.scratch[2]
        self.equation.derivative(state, here)
        for i in range(len(state)):
            ahead[i] = state[i] + self.direction * step * here[i]
        self.equation.derivative(ahead, there)
        bend = 0.0
        for i in range(len(state)):
            bend = max(bend, abs(there[i] - here[i]) / max(abs(state[i]), self.units[i]))
        return bend

    def try_step(self, state: Floats, until: float) -> None:
        clock, brief = self.clock, self.chatter / self.alpha
        chatters = clock[_TIME] - clock[_LAST_JUMP] < _QUICK_SUCCESSION * brief
        allowed = self.chatter * (_LARGEST_JUMP if chatters else FINER)
        longest = brief if chatters else _LONGEST_STEP / self.alpha
        clock[_NEXT_STEP] = min(clock[_NEXT_STEP], longest)
        step = min(clock[_NEXT_STEP], until - clock[_TIME])
        bend = self.look_ahead(state, step)
        if bend * step > allowed and step > _SHORTEST_STEP * brief:
            clock[_NEXT_STEP] = step / 2
            return
        here, there = self.scratch[0], self.scratch[1]
        for i in range(len(state)):
            slope = there[i] if chatters else (here[i] + there[i]) / 2
            state[i] += self.direction * step * slope
        clock[_TIME] = until if step == until - clock[_TIME] else clock[_TIME] + step
        if bend > FINER * self.alpha:
            clock[_LAST_JUMP] = clock[_TIME]
        if bend * step < allowed / 4:
            clock[_NEXT_STEP] *= 2

    def follow_for(self, state: Floats, duration: float, most_steps: int) -> bool:
        """Move `state` on by this time. Returns whether it got there."""
        until, steps = self.clock[_TIME] + duration, 0
        while self.clock[_TIME] < until and steps < most_steps:
            self.try_step(state, until)
            steps += 1
        return bool(self.clock[_TIME] >= until)


def new_follower(
    equation: Equation, units: Floats, chatter: float, alpha: float, direction: float
) -> Follower:
    return Follower(
        equation=equation,
        units=units,
        chatter=chatter,
        alpha=alpha,
        direction=direction,
        clock=np.array([0.0, chatter / alpha, -math.inf]),
        scratch=np.zeros((3, len(units))),
    )


@kernel
def follow_jumps(follower: Follower, state: Floats, until: float, most_steps: int) -> int:
    """Move `state` on to the time `until`, or as far as the steps reach. Returns their number."""
    steps = 0
    while follower.clock[_TIME] < until and steps < most_steps:
        follower.try_step(state, until)
        steps += 1
    return steps
