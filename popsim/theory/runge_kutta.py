"""Dormand and Prince's method of order 8, with its whole loop in a kernel.

It is SciPy's DOP853, whose coefficients it takes: see Hairer, Nørsett and Wanner, "Solving Ordinary
Differential Equations I". Small problems run this code as plain Python: see `core/deferred.py`.
"""

import math
from functools import cache

import numpy as np

from popsim.core.compiled import Compiled, Floats, kernel
from popsim.theory.drift import Equation

_END = 12  # the stage at the end of a step. Those before it make the step
_STAGES = 16  # the last three serve only to interpolate
_TERMS = 7  # of the interpolating polynomial
EVALUATIONS = _STAGES - 1  # in a step, whose first stage is the end of the step before
_SAFETY, _MOST_SHRINKING, _MOST_GROWTH = 0.9, 0.2, 10.0  # of a step's length, from one to the next
_FIRST_STEP = 0.1  # in units of 1/alpha
_TIME, _NEXT_STEP, _STEPS, _RECORDED = range(4)


class Stepper(Compiled):
    """One path, as far as it has been followed."""

    equation: Equation
    tolerance: float
    units: Floats  # by entry of the state: a size below which its errors count as absolute
    first_step: float
    weights: Floats  # by stage: those of the earlier stages' slopes
    error_weights: Floats  # for two estimates of a step's error, of orders 5 and 3
    term_weights: Floats  # for each term of the interpolating polynomial
    state: Floats
    ahead: Floats  # the state after the step that is being tried
    probe: Floats
    slopes: Floats  # by stage
    terms: Floats
    clock: Floats

    def begin_path(self, start: Floats) -> None:
        for i in range(len(start)):
            self.state[i] = start[i]
        self.clock[_TIME] = self.clock[_STEPS] = self.clock[_RECORDED] = 0.0
        self.clock[_NEXT_STEP] = self.first_step

    def mix_slopes(self, weights: Floats, stages: int, entry: int) -> float:
        total = 0.0
        for stage in range(stages):
            total += weights[stage] * self.slopes[stage, entry]
        return total

    def find_slopes(self, first: int, end: int, step: float) -> None:
        for stage in range(first, end):
            point = self.ahead if stage == _END else self.probe
            for i in range(len(point)):
                point[i] = self.state[i] + step * self.mix_slopes(self.weights[stage], stage, i)
            self.equation.derivative(point, self.slopes[stage])

    def step_error(self, step: float) -> float:
        """In units of the tolerance. NaN if the step has left the finite numbers."""
        fifth = third = 0.0
        for i in range(len(self.state)):
            size = max(abs(self.state[i]), abs(self.ahead[i])) + self.units[i]
            high = self.mix_slopes(self.error_weights[0], _END + 1, i) / (self.tolerance * size)
            low = self.mix_slopes(self.error_weights[1], _END + 1, i) / (self.tolerance * size)
            fifth, third = fifth + high * high, third + low * low
        if fifth == 0.0:
            return 0.0
        return step * fifth / math.sqrt((fifth + 0.01 * third) * len(self.state))

    def interpolate(self, step: float, until: float, times: Floats, out: Floats) -> None:
        """Interpolate the states at those of `times` that the step passes."""
        row, terms = int(self.clock[_RECORDED]), self.terms
        if times[row] > until:
            return
        self.find_slopes(_END + 1, _STAGES, step)
        for k in range(_TERMS):
            for i in range(len(self.state)):
                terms[k, i] = step * self.mix_slopes(self.term_weights[k], _STAGES, i)
        while row < len(times) and times[row] <= until:
            gone = (times[row] - self.clock[_TIME]) / step
            for i in range(len(self.state)):
                change = 0.0
                for k in range(_TERMS - 1, -1, -1):
                    change = (change + terms[k, i]) * (1.0 - gone if k % 2 else gone)
                out[row, i] = self.state[i] + change
            row += 1
        self.clock[_RECORDED] = row

    def take_step(self, times: Floats, out: Floats) -> None:
        step, until = self.try_until(times[-1])
        error = self.step_error(step)
        if error <= 1.0 and step > 0.0:
            self.interpolate(step, until, times, out)
        self.finish_step(step, until, error)

    def try_until(self, last: float) -> tuple[float, float]:
        """Work out the planned step, but not past this time. Returns its length and its end."""
        clock = self.clock
        until = min(clock[_TIME] + clock[_NEXT_STEP], last)
        step = until - clock[_TIME]
        self.find_slopes(1 if clock[_STEPS] else 0, _END + 1, step)
        clock[_STEPS] += 1
        return step, until

    def finish_step(self, step: float, until: float, error: float) -> None:
        """If it errs by too much, only a shorter step is planned."""
        clock = self.clock
        if error <= 1.0 and step > 0.0:
            clock[_TIME] = until
            for i in range(len(self.state)):
                self.state[i], self.slopes[0, i] = self.ahead[i], self.slopes[_END, i]
        factor = _MOST_GROWTH if error == 0.0 else _MOST_SHRINKING
        if error > 0.0:
            eighth_root = math.sqrt(math.sqrt(math.sqrt(error)))
            factor = min(max(_SAFETY / eighth_root, _MOST_SHRINKING), _MOST_GROWTH)
        clock[_NEXT_STEP] = step * factor

    def follow_for(self, state: Floats, duration: float, most_steps: int) -> bool:
        """Move `state` on by this time, as a path of its own. Returns whether it got there."""
        self.begin_path(state)
        while self.clock[_TIME] < duration and self.clock[_STEPS] < most_steps:
            step, until = self.try_until(duration)
            self.finish_step(step, until, self.step_error(step))
        for i in range(len(state)):
            state[i] = self.state[i]
        return bool(self.clock[_TIME] == duration)


@kernel
def take_steps(
    stepper: Stepper, start: Floats, times: Floats, out: Floats, first: int, end: int
) -> float:
    """Take a path's steps of these numbers, filling in `out`. Returns the time that it reached."""
    if first == 0:
        stepper.begin_path(start)
    while stepper.clock[_STEPS] < end and stepper.clock[_TIME] < times[-1]:
        stepper.take_step(times, out)
    return stepper.clock[_TIME]


def new_stepper(equation: Equation, tolerance: float, units: Floats, alpha: float) -> Stepper:
    weights, error_weights, term_weights = _coefficients()
    return Stepper(
        equation=equation,
        tolerance=tolerance,
        units=units,
        first_step=_FIRST_STEP / alpha,
        weights=weights,
        error_weights=error_weights,
        term_weights=term_weights,
        state=np.zeros(len(units)),
        ahead=np.zeros(len(units)),
        probe=np.zeros(len(units)),
        slopes=np.zeros((_STAGES, len(units))),
        terms=np.zeros((_TERMS, len(units))),
        clock=np.zeros(4),
    )


@cache
def _coefficients() -> tuple[Floats, Floats, Floats]:
    from scipy.integrate import DOP853

    weights = np.zeros((_STAGES, _STAGES))
    weights[:_END, :_END], weights[_END, :_END] = DOP853.A, DOP853.B
    weights[_END + 1 :] = DOP853.A_EXTRA
    # The first three terms give the polynomial its values and slopes at both ends of the step.
    whole, (first, last) = weights[_END], np.identity(_STAGES)[[0, _END]]
    term_weights = np.vstack([whole, first - whole, 2 * whole - first - last, DOP853.D])
    return weights, np.vstack([DOP853.E5, DOP853.E3]), term_weights
