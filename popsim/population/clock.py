"""From the keys under [run] to steps in model time."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.population.keys import PopulationScenarioKeys, RunKeys
from popsim.rules.revision import Revision

MOST_STEPS = 10**12
_DEFAULT_DURATION = 40
_DEFAULT_RECORDS = 200


@dataclass(frozen=True)
class Clock:
    duration: float
    dt: float
    record_every: int

    @cached_property
    def steps(self) -> int:
        return max(self.step_at(self.duration), 1)

    @property
    def records(self) -> int:
        return len(range(0, self.steps, self.record_every)) + 1

    @cached_property
    def recorded_steps(self) -> Integers:
        return np.append(np.arange(0, self.steps, self.record_every), self.steps)

    def step_at(self, time: float) -> int:
        """The first step that ends at or after `time`, allowing for rounding in the division."""
        return math.ceil(time / self.dt * (1 - 1e-14))

    def cut_at(self, step: int) -> "Clock":
        """The clock of a run that ended there, or after one step if that is sooner."""
        return replace(self, duration=self.time_of(max(step, 1)))

    def time_of(self, step: int) -> float:
        """A time for which `step_at` gives this step, with few digits where that is possible."""
        short = float(f"{step * self.dt:.13g}")
        return short if self.step_at(short) == step else step * self.dt

    def times(self, steps: Integers) -> Floats:
        """Model time, rounded so that 30 steps of 0.01 end at exactly 0.3."""
        return np.round(steps * self.dt, 12 - math.ceil(math.log10(self.dt * self.steps)))


def duration_of(keys: PopulationScenarioKeys) -> float:
    return keys.run.duration or _DEFAULT_DURATION / (keys.revision.alpha or 1.0)


def build_clock(keys: RunKeys, duration: float, revision: Revision) -> Clock:
    alpha = revision.fastest
    dt = keys.dt or 0.01 / alpha
    if revision.schedule == "generations":
        if keys.dt and not math.isclose(alpha * dt, 1):
            raise ScenarioError(
                f"run.dt: a generation lasts 1/alpha = {1 / alpha:.12g}. Remove run.dt."
            )
        dt = 1 / alpha
    if revision.schedule == "synchronous" and alpha * dt > 1 + 1e-12:
        raise ScenarioError(
            f"run.dt = {dt:.12g} would have agents revise with probability alpha*dt = "
            f"{alpha * dt:.12g}. The largest valid value is {1 / alpha!r}; "
            "revision.alpha also sets the speed."
        )
    if not duration / dt <= MOST_STEPS or alpha * dt > 1e6:
        raise ScenarioError(
            f"run.duration and run.dt: keep to {MOST_STEPS:.0e} steps, with alpha*dt at most 1e6."
        )
    steps = Clock(duration, dt, record_every=1).steps
    record_every = keys.record_every or max(round(steps / _DEFAULT_RECORDS), 1)
    return Clock(duration, dt, record_every=min(record_every, steps))
