"""What theory predicts for a whole run: its paths, the band around them, and their limits."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Booleans, Floats
from popsim.population.studies.run.arrivals import Arrival, note_on_absent
from popsim.population.studies.run.band import (
    end_of_band,
    nonlinearities,
    sd_of_entries,
    sd_of_shares,
    sd_of_sums,
    turnover,
    within_range,
)
from popsim.population.studies.run.paths import Paths
from popsim.theory.dynamic import MeanDynamic, Status
from popsim.theory.terms import MOST_STRATEGIES_WITH_BAND

# Up to this alpha*dt, revisions within a step are few enough to count as independent.
_LARGEST_SMALL_STEP = 0.1 + 1e-12


class _Band(NamedTuple):
    covariance: Floats  # of the state, by recorded step
    note: str | None  # why it is missing or ends


class Prediction(Paths):
    """An array holds NaN where theory gives nothing, and `notes` then says why."""

    @property
    def sd(self) -> Floats:
        """The standard deviation of one run's share or, where numbers change, of its number."""
        return sd_of_entries(self._band.covariance)[:, : self._count]

    @cached_property
    def share_sd(self) -> Floats:
        """That of its share, in any case."""
        if not self.scenario.changes_numbers or self._why_no_band():
            return self.sd
        return sd_of_shares(self.scenario, self.expected, self._band.covariance)

    @property
    def living_sd(self) -> Floats:
        """By record: that of the number of all its agents."""
        everyone = np.full((1, self._count), float(self.scenario.changes_numbers))
        return sd_of_sums(self._band.covariance, everyone)[:, 0]

    @property
    def variables_sd(self) -> Floats:
        """The standard deviation of one run's environment, except near an end of its range."""
        sd = sd_of_entries(self._band.covariance)[:, self._count :]
        return np.where(
            within_range(self.variables_expected, sd, self.dynamic().limits), sd, np.nan
        )

    @property
    def notes(self) -> list[str]:
        """Why a curve is missing or ends, and what could mislead about it."""
        unsolved = self.why_unsolved(self.ode, self.expected)
        absent = note_on_absent(self.scenario, self.scenario.counts > 0)
        notes = self._band.note, self._why_no_band_of_shares(), unsolved, absent
        return [note for note in notes if note]

    def _why_no_band_of_shares(self) -> str | None:
        """Where the numbers have one."""
        scenario = self.scenario
        if not scenario.changes_numbers:
            return None
        has_choice = np.diff(scenario.game.offsets)[scenario.population_of] > 1
        missing = (np.isnan(self.share_sd) & np.isfinite(self.sd) & has_choice).any(axis=1)
        if not missing.any():
            return None
        return (
            "The shares have no noise band while some runs may have no agents left, first at time "
            f"{self._times[missing.argmax()]:g}."
        )

    def _why_no_band(self) -> str | None:
        scenario, each = self.scenario, self._each
        if self.why_no_dynamic:
            return self.why_no_dynamic
        if scenario.network:
            return "The curve is the limit of a mixed population: a reference, not a prediction."
        for dynamic in each:
            if not dynamic.smooth:
                return _why_it_jumps(dynamic)
        if not all(dynamic.noise_available for dynamic in each):
            return (
                f"There is no noise band: it needs at most {MOST_STRATEGIES_WITH_BAND} strategies "
                "and variables, and fewer for some rules."
            )
        if self._long_steps and any(dynamic.by_chance for dynamic in each):
            return (
                "There is no noise band: with alpha*dt above 0.1, agents who share a game switch "
                "together. Use a smaller run.dt, or fitness = 'expected'."
            )
        revisions = scenario.revision.fastest * self.clock.dt
        coupled = any(dynamic.coupled for dynamic in each)
        in_turns = not scenario.revising and not scenario.rates  # with rates, any step is followed
        if coupled and in_turns and revisions > _LARGEST_SMALL_STEP:
            return (
                "There is no noise band: with alpha*dt above 0.1, agents who take turns change too "
                "much while the environment and time stand still. Use a smaller run.dt."
            )
        return None

    @property
    def _long_steps(self) -> bool:
        return self.scenario.revising > _LARGEST_SMALL_STEP

    @cached_property
    def _band(self) -> _Band:
        scenario, size = self.scenario, len(self._start)
        nothing = np.broadcast_to(np.nan, (self.clock.records, size, size))
        if reason := self._why_no_band():
            return _Band(nothing, reason)
        covariances, founders = nothing.copy(), self._nothing
        turnovers = np.zeros((len(nothing), self._count))
        state, covariance = self._start, np.zeros((size, size))
        nonlinear: dict[str, Booleans] = defaultdict(lambda: np.zeros(len(nothing), bool))
        for phase, rows, steps in self._stretches():
            dynamic, arrival = self.dynamic(phase), Arrival(scenario, phase)
            in_steps = self._long_steps or dynamic.held_in_steps
            covariance = arrival.covariance_after(state, covariance)
            state = arrival.state_after(state)
            found = self._solve(phase, state, steps, in_steps=in_steps, covariance=covariance)
            if found.status is Status.STALLED:
                return _Band(nothing, "There is no noise band: the mean dynamic all but jumps.")
            if found.status is Status.FORMULA_FAILED:
                why = f"There is no noise band, as a formula fails near the path: {found.failure}"
                return _Band(nothing, why)
            # Either curve may have ended early.
            solved = np.isfinite(found.states[:-1, 0] + self.expected[rows, 0])
            known, spread = rows.start + np.flatnonzero(solved), found.covariances[:-1][solved]
            path, times = self._expected[known], self._times[known]
            covariances[known], founders[known] = spread, state
            turnovers[known] = turnover(dynamic, path, times)
            unmodeled_step = self.clock.dt if scenario.revising and not in_steps else 0.0
            causes = nonlinearities(dynamic, path, times, spread, unmodeled_step)
            for cause, flags in causes.items():
                nonlinear[cause][known] = flags
            if found.status is not Status.COMPLETE or not solved.all():
                break
            state, covariance = found.states[-1], found.covariances[-1]
        founders = founders[:, : self._count]
        end, note = end_of_band(
            scenario, self.expected, covariances, founders, turnovers, nonlinear
        )
        covariances[end:] = np.nan
        return _Band(covariances, note)


def _why_it_jumps(dynamic: MeanDynamic) -> str:
    for update in dynamic.formulas.updates.cases:
        if update.jumps({"time"}):
            return (
                f"There is no noise band, because {update.key} is a switch, which each run throws "
                "at times of its own."
            )
    if dynamic.process.changes_numbers:
        return "There is no noise band, because the equation of the numbers jumps."
    return "There is no noise band, because this rule's mean dynamic jumps."
