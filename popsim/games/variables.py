"""The environment's variables over one step of a run, for kernels and theory alike."""

import numpy as np

from popsim.core.compiled import Compiled, Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.core.formulas.horizon import Horizon
from popsim.core.formulas.program import ANYONE, Code
from popsim.core.formulas.scope import TIME, VARIABLES
from popsim.games.environment import Environment

# Bogacki and Shampine's (1989) pair. A row has a stage's weights for the earlier slopes; the last
# stage is the step itself.
_STAGES = np.array([[0, 0, 0], [1 / 2, 0, 0], [0, 3 / 4, 0], [2 / 9, 1 / 3, 4 / 9]])
_ERROR = np.array([-5 / 72, 1 / 12, 1 / 9, -1 / 8])
_TOLERANCE = 1e-7  # relative; the step itself is an order better than this estimate
_FINEST = 1e-4  # of a safe step, so that a rate which jumps back and forth cannot stall the run
_WILD = 0.01  # an error of this much of a variable's value, in a part that can be no finer
_MOST_WILD_PARTS = 3  # of a step. A rate that switches on at a value of 0 causes one or two


class Rates(Compiled):
    code: Code
    horizon: Horizon
    updates: Code
    updated: Integers  # the variable of each case of `updates`
    limits: Floats  # by variable: its least and greatest value
    slopes: Floats  # scratch: a row for each stage, and one for the values at the start

    def move_variables(self, slots: Floats, dt: float) -> None:
        """Over one step with the agents held."""
        end = slots[TIME] + dt
        if len(self.updated) < len(self.limits):
            self.integrate(slots, dt)
        slots[TIME] = end
        new = self.slopes[0]  # so that every update reads the old values
        for case in range(len(self.updated)):
            new[case] = self.updates.evaluate(case, slots, ANYONE, ANYONE)
        for case in range(len(self.updated)):
            low, high = self.limits[self.updated[case], 0], self.limits[self.updated[case], 1]
            slots[VARIABLES + self.updated[case]] = min(max(new[case], low), high)

    def integrate(self, slots: Floats, dt: float) -> None:
        """Follow the rates, in as many parts of the step as they need."""
        starts = self.slopes[len(_STAGES)]
        began, done, part = slots[TIME], 0.0, dt
        wild_parts = 0
        while done < dt * (1 - 1e-12):
            slots[TIME] = began + done
            safe = self.horizon.safe_step(slots, dt)
            length, finest = min(part, safe, dt - done), _FINEST * max(safe, _FINEST**2 * dt)
            for variable in range(len(starts)):
                starts[variable] = slots[VARIABLES + variable]
            error, wild = self.try_moving(slots, max(safe, _FINEST * dt), began + done, length)
            if error <= 1.0 or length <= finest:
                if wild and error > 1.0:
                    wild_parts += 1
                if wild_parts > _MOST_WILD_PARTS:
                    raise ScenarioError(
                        "environment: a variable changes too fast to follow, or grows without "
                        "bound. Lower run.dt or its rate, or give it a range."
                    )
                done += length
                if error < 0.1:
                    part = min(2.0 * part, dt)
            else:
                for variable in range(len(starts)):
                    slots[VARIABLES + variable] = starts[variable]
                part = max(length / 4.0, finest)

    def try_moving(
        self, slots: Floats, step: float, time: float, part: float
    ) -> tuple[float, bool]:
        """Move the variables on. Returns the error in tolerances, and whether it is `_WILD`."""
        slopes, starts = self.slopes, self.slopes[len(_STAGES)]
        for stage in range(len(_STAGES)):
            slots[TIME] = time + part * (_STAGES[stage, 0] + _STAGES[stage, 1] + _STAGES[stage, 2])
            for variable in range(len(starts)):
                value = starts[variable]
                for earlier in range(stage):
                    value += part * _STAGES[stage, earlier] * slopes[earlier, variable]
                low, high = self.limits[variable, 0], self.limits[variable, 1]
                slots[VARIABLES + variable] = min(max(value, low), high)
            for variable in range(len(starts)):
                slopes[stage, variable] = self.code.evaluate(variable, slots, ANYONE, ANYONE)
        worst, wild = 0.0, False
        for variable in range(len(starts)):
            error = steepest = 0.0
            for stage in range(len(_STAGES)):
                error += part * _ERROR[stage] * slopes[stage, variable]
                steepest = max(steepest, abs(slopes[stage, variable]))
            # A variable that hovers at 0 is judged by how far its rate would carry it in a step.
            size = abs(starts[variable]) + abs(slots[VARIABLES + variable])
            wild |= abs(error) > _WILD * size
            size += step * steepest + 1e-300
            worst = max(worst, abs(error) / (_TOLERANCE * size))
        return worst, wild


def new_rates(environment: Environment) -> Rates:
    return Rates(
        code=environment.rates.code,
        horizon=environment.horizon,
        updates=environment.updates.code,
        updated=np.array(environment.updated, np.int64),
        limits=np.reshape(environment.limits, (-1, 2)).astype(float),
        slopes=np.zeros((len(_STAGES) + 1, len(environment.limits))),
    )
