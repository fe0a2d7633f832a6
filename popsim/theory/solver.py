"""Solving an equation: in a run's steps, smoothly, or else across its jumps.

A smooth path is first tried by Runge-Kutta, in a kernel. LSODA takes the stiff and the long ones.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from popsim.core.compiled import Compiled, Floats, Integers, kernel
from popsim.core.deferred import Deferred
from popsim.core.formulas.program import FormulaError
from popsim.theory.drift import Equation
from popsim.theory.jumps import FINER, follow_jumps, new_follower
from popsim.theory.runge_kutta import EVALUATIONS, new_stepper, take_steps

MOST_STEPS = 10_000_000  # for one curve, unless `run.theory_steps` says otherwise
# These three only say when to compile and how often to listen for Ctrl-C.
_OVERHEAD = 30  # terms of a right-hand side besides its payoffs and rule: shares, sums and mutation
_PLAIN_SECONDS = 1e-6  # for a term in plain Python
_TERMS_PER_CALL = 2e7  # a tenth of a second in a kernel
# Time is in units of 1/alpha: one revision for each agent.
_FIRST_STRETCH = 250  # covers a run of ordinary length in one call of LSODA
_FIRST_STRETCH_WITH_JUMPS = 5  # short, since a state that rests at a jump takes many steps
_PROBES = 16  # in such a stretch, to tell chatter from a slow drift
# A smooth path takes tens of the solver's steps in a unit of time, after some hundreds to start.
# Ten times as many mean that it has stalled at a jump.
_STEPS_TO_START, _STEPS_PER_TIME = 2_000, 500
_REST_IN_TOLERANCES = 300  # even at rest, the solver's state wanders by many times its tolerance
_REST_IN_CHATTERS = 20  # and at a jump, by some of its steps
_FINER_CHATTERS = 0.3, 0.1, 0.03, 0.01, 0.001
_STEPS_TO_SETTLE, _SAMPLES_OF_CHATTER = 1_000, 200
# Runge-Kutta's steps stay short where a path is stiff or rests. After its first steps, their pace
# tells whether it would need more than are worth trying. LSODA then gives the same accuracy.
_STEPS_TO_JUDGE, _MOST_EXPLICIT_STEPS = 200, 20_000
_USUAL_STEPS = 30  # of Runge-Kutta in a run of ordinary length. It only says when to compile
_SUCCESSES = ("Integration successful.", "Nothing was done; the integration time was 0.")


class StalledError(Exception):
    """LSODA cannot get past a place where the equation jumps, or all but jumps."""


class Accuracy(NamedTuple):
    relative: float
    units: Floats  # by entry of the state: a size below which its errors count as absolute
    jumps: bool = False  # whether to follow jumps. The state then chatters by about `relative`


def deferred(function: Callable[..., object], subject: Compiled, terms: float) -> Deferred:
    """A kernel for which a unit of work adds up so many terms."""
    return Deferred(function, subject, (terms + _OVERHEAD) * _PLAIN_SECONDS)


@kernel
def derivatives(equation: Equation, states: Floats, out: Floats) -> None:
    for row in range(len(states)):
        equation.derivative(states[row], out[row])


@kernel
def _iterate(equation: Equation, state: Floats, steps: Integers, rows: Floats) -> None:
    """Take `steps[k]` steps on `state`, then copy it to `rows[k]`, for each `k`."""
    moved = True
    for row in range(len(steps)):
        last = rows[row]
        for i in range(len(state)):
            last[i] = state[i]
        for _ in range(steps[row]):
            if not moved:
                break
            equation.advance(state)
            moved = False
            for i in range(len(state)):
                if abs(state[i]) < 1e-290:  # tinier floats are slow
                    state[i] = 0.0
                moved |= state[i] != last[i]
                last[i] = state[i]


class Solver:
    """An equation, with the number of `terms` in one evaluation, and its agents' rate `alpha`."""

    def __init__(self, equation: Equation, terms: float, alpha: float) -> None:
        self.equation, self._terms, self._alpha = equation, terms, alpha
        self._steps_per_call = int(_TERMS_PER_CALL / (terms + _OVERHEAD)) + 1

    @cached_property
    def _derivatives(self) -> Deferred:
        return deferred(derivatives, self.equation, self._terms)

    def derivatives(self, states: Floats) -> Floats:
        out = np.empty_like(states)
        self._derivatives(len(states), states, out)
        return out

    def iterate(self, start: Floats, steps: Floats, most_steps: int) -> Floats:
        """The state after each of these rising numbers of a run's steps. NaN past the limit."""
        allowed, stride = steps[steps <= most_steps].astype(int), self._steps_per_call
        stops = np.union1d(allowed, np.arange(0, allowed.max(initial=0), stride))
        state, rows = start.astype(float), np.empty((len(stops), len(start)))
        # The first stop after 0 ends a call too, which shows whether the rest is worth compiling.
        calls = np.union1d(np.flatnonzero(stops % stride == 0) + 1, [2])
        between = np.split(np.diff(stops, prepend=0), calls)
        iterate = deferred(_iterate, self.equation, self._terms)
        for some_steps, some_rows in zip(between, np.split(rows, calls), strict=True):
            iterate(int(some_steps.sum()), state, some_steps, some_rows)
        states = np.full((len(steps), len(start)), np.nan)
        states[: len(allowed)] = rows[np.searchsorted(stops, allowed)]
        return states

    def solve_explicitly(
        self, starts: Floats, times: Floats, accuracy: Accuracy, most_steps: int, out: Floats
    ) -> None:
        """By Runge-Kutta, fill in `out` by start and time. Where it gives up, a path is all NaN."""
        stepper = new_stepper(self.equation, accuracy.relative, accuracy.units, self._alpha)
        take = deferred(take_steps, stepper, EVALUATIONS * (self._terms + _OVERHEAD))
        # The limit is one of work, and a step of LSODA takes only an evaluation or two.
        most_steps = min(most_steps // EVALUATIONS, _MOST_EXPLICIT_STEPS)
        stride = min(self._steps_per_call // EVALUATIONS + 1, _STEPS_TO_JUDGE)
        for start, path in zip(starts, out, strict=True):
            now = 0.0
            with suppress(FormulaError):  # a step also tries states off the path
                for first in range(0, most_steps, stride):
                    end = min(first + stride, most_steps)
                    likely = end - first if first else min(end, _USUAL_STEPS)
                    now = take(likely, start, times, path, first, end)
                    too_slow = end >= _STEPS_TO_JUDGE and end * times[-1] > most_steps * now
                    if now == times[-1] or too_slow:
                        break
            if now < times[-1] or now == 0:
                path[:] = np.nan

    def solve(
        self,
        state: Floats,
        times: Floats,
        accuracy: Accuracy,
        safe_step: Callable[[Floats, float], float] | None = None,
        most_steps: int = MOST_STEPS,
    ) -> Floats:
        """The state at these rising `times`, or NaN past the limit. Negative times run backward.

        It works in stretches that double in length, and stops once the state rests. From a state
        and the longest stretch, `safe_step` gives one that passes over nothing.
        """
        direction, times = np.sign(times[-1]), np.abs(times)
        first = (_FIRST_STRETCH_WITH_JUMPS if accuracy.jumps else _FIRST_STRETCH) / self._alpha
        advance = self._across_jumps if accuracy.jumps else self._smoothly
        states = np.where(times[:, None] == 0, state, np.nan)
        now, steps_left = 0.0, most_steps
        while now < times[-1] and steps_left > 0:
            length = safe_step(state, now + first) if safe_step else now + first
            until = min(now + length, times[-1])
            rows = slice(*times.searchsorted([now, until], "right"))
            probes = np.linspace(now, until, _PROBES if accuracy.jumps else 2)
            grid = np.union1d(probes, times[rows])
            found, steps = advance(state, direction * (grid - now), accuracy, steps_left)
            states[rows] = found[grid.searchsorted(times[rows])]
            stretches_left = (times[-1] - until) / (until - now)
            if not safe_step:
                if _rests(found, stretches_left, accuracy):
                    states[rows.stop :] = self._settled(found[-1], direction, accuracy)
                    break
                if now:  # the first stretch holds the approach to rest, and tells little
                    self._derivatives.expect(steps * stretches_left)
            state, now, steps_left = found[-1], until, steps_left - steps
        return states

    def _smoothly(
        self, state: Floats, times: Floats, accuracy: Accuracy, most_steps: int
    ) -> tuple[Floats, int]:
        """The states at `times`, which begin at 0, and how many steps they took."""
        interval = self._alpha * np.abs(np.diff(times)).max()
        if interval < accuracy.relative**0.5 / 10:  # as across a switch, where LSODA would stall
            return state + np.outer(times, self.derivatives(state[None])[0]), 1
        patience = int(_STEPS_TO_START + _STEPS_PER_TIME * interval)
        found, report = lsoda(self._derivative, state, times, accuracy, patience, stop_at_end=True)
        if report["message"] not in _SUCCESSES or not np.isfinite(found).all():
            raise StalledError
        found[1:][report["nst"] > most_steps] = np.nan
        return found, int(report["nst"][-1])

    def _across_jumps(
        self, state: Floats, times: Floats, accuracy: Accuracy, most_steps: int
    ) -> tuple[Floats, int]:
        direction, chatter = np.sign(times[-1]), accuracy.relative
        follower = new_follower(self.equation, accuracy.units, chatter, self._alpha, direction)
        follow = deferred(follow_jumps, follower, 2 * self._terms)
        found, state, steps = np.full((len(times), len(state)), np.nan), state.copy(), 0
        for row, until in enumerate(np.abs(times)):
            while follower.time < until:
                if (allowed := min(most_steps - steps, self._steps_per_call)) <= 0:
                    return found, steps
                likely = (until - follower.time) * self._alpha / chatter
                steps += follow(min(likely, allowed), state, until, allowed)
            found[row] = state
        return found, steps

    def _settled(self, state: Floats, direction: float, accuracy: Accuracy) -> Floats:
        """A state that rests: the middle of any chatter, found with ever shorter steps."""
        for finer in _FINER_CHATTERS if accuracy.jumps else ():
            closer = accuracy._replace(relative=accuracy.relative * finer)
            duration = _STEPS_TO_SETTLE * closer.relative / self._alpha
            times = direction * np.linspace(0, duration, _SAMPLES_OF_CHATTER)
            state = self._across_jumps(state, times, closer, MOST_STEPS)[0].mean(axis=0)
        return state

    def wander(self, state: Floats, duration: float, accuracy: Accuracy, steps: int) -> Floats:
        """Where a smooth orbit has got to after `duration` or so many `steps`, or where it ends."""
        seen = [state]

        def derivative(state: Floats, time: float) -> Floats:
            seen.append(state.copy())
            return self._derivative(state, time)

        with suppress(FormulaError):
            lsoda(derivative, state, np.array([0, duration]), accuracy, steps)
        return next(each for each in reversed(seen) if np.isfinite(each).all())

    def _derivative(self, state: Floats, time: float) -> Floats:
        out = np.empty((1, len(state)))
        self._derivatives(1, state[None], out)
        return out[0]


def lsoda(
    derivative: Callable[[Floats, float], Floats],
    state: Floats,
    times: Floats,
    accuracy: Accuracy,
    most_steps: int,
    stop_at_end: bool = False,
) -> tuple[Floats, dict[str, Any]]:
    """SciPy's states and report. It takes up to `most_steps` from one of `times` to the next."""
    from scipy.integrate import ODEintWarning, odeint

    # The report tells of a failure. The warning that repeats it is muted for this module only.
    warnings.filterwarnings("ignore", category=ODEintWarning, module=__name__)
    return odeint(
        derivative,
        state,
        times,
        full_output=True,
        rtol=accuracy.relative,
        atol=accuracy.relative * accuracy.units,
        tcrit=times[-1:] if stop_at_end else None,
        mxstep=min(most_steps, 2**31 - 1),
    )


def _rests(found: Floats, stretches_left: float, accuracy: Accuracy) -> bool:
    """Whether nothing more will come of a path, judging by these states of its last stretch."""
    moved = np.ptp(found, axis=0)
    tolerance = accuracy.relative * (np.abs(found[0]) + accuracy.units)
    if not accuracy.jumps:
        return bool((moved * stretches_left < _REST_IN_TOLERANCES * tolerance).all())
    changes = np.diff(found, axis=0)
    chatters = (changes > 0).any(axis=0) & (changes < 0).any(axis=0)
    stays_near = moved < _REST_IN_CHATTERS * tolerance
    creeps_little = moved * stretches_left < FINER * tolerance
    return bool(np.where(chatters, stays_near, creeps_little).all())


def by_rows(function: Callable[[Floats], Floats], rows: Floats, width: int) -> Floats:
    """A function's rows of this `width`, with NaN in those for which a formula has no value."""
    try:
        return function(rows)
    except FormulaError:
        if len(rows) == 1:
            return np.full((1, width), np.nan)
    return np.vstack([by_rows(function, half, width) for half in np.array_split(rows, 2)])
