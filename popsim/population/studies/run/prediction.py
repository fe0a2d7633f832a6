"""What theory predicts for a whole run: its paths, the band around them, and their limits."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from popsim.core.compiled import Booleans, Floats
from popsim.population.studies.run.arrivals import Arrival, note_on_absent
from popsim.population.studies.run.band import end_of_band, nonlinearities, within_range
from popsim.population.studies.run.paths import Paths
from popsim.theory.dynamic import Status
from popsim.theory.terms import MOST_STRATEGIES_WITH_BAND

# Up to this alpha*dt, revisions within a step are few enough to count as independent.
_LARGEST_SMALL_STEP = 0.1 + 1e-12


class Prediction(Paths):
    """An array holds NaN where theory gives nothing, and `notes` then says why."""

    @property
    def sd(self) -> Floats:
        """The standard deviation of one run's share."""
        return self._band[0][:, : self._count]

    @property
    def share_sd(self) -> Floats:
        return self.sd

    @property
    def living_sd(self) -> Floats:
        return self.sd[:, 0]

    @property
    def variables_sd(self) -> Floats:
        """The standard deviation of one run's environment, except near an end of its range."""
        sd = self._band[0][:, self._count :]
        return np.where(
            within_range(self.variables_expected, sd, self.dynamic().limits), sd, np.nan
        )

    @property
    def notes(self) -> list[str]:
        """Why a curve is missing or ends, and what could mislead about it."""
        unsolved = self.why_unsolved(self.ode, self.expected)
        notes = self._band[1], unsolved, note_on_absent(self.scenario, self.scenario.counts > 0)
        return [note for note in notes if note]

    def _why_no_band(self) -> str | None:
        scenario, each = self.scenario, self._each
        if self.why_no_dynamic:
            return self.why_no_dynamic
        if scenario.changes_numbers:
            return "There is no noise band for numbers of agents."
        if scenario.network:
            return "The curve is the limit of a mixed population: a reference, not a prediction."
        if not all(dynamic.smooth for dynamic in each):
            return "There is no noise band, because this rule's mean dynamic jumps."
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
        if coupled and not scenario.revising and revisions > _LARGEST_SMALL_STEP:
            return (
                "There is no noise band: with alpha*dt above 0.1, agents who take turns change too "
                "much while the environment and time stand still. Use a smaller run.dt."
            )
        return None

    @property
    def _long_steps(self) -> bool:
        return self.scenario.revising > _LARGEST_SMALL_STEP

    @cached_property
    def _band(self) -> tuple[Floats, str | None]:
        if reason := self._why_no_band():
            return self._nothing, reason
        scenario, sd, founders = self.scenario, self._nothing, self._nothing
        state, covariance = self._start, np.zeros((sd.shape[1],) * 2)
        nonlinear: dict[str, Booleans] = defaultdict(lambda: np.zeros(len(sd), bool))
        for phase, rows, steps in self._stretches():
            dynamic, arrival = self.dynamic(phase), Arrival(scenario, phase)
            in_steps = self._long_steps or dynamic.coupled
            covariance = arrival.covariance_after(state, covariance)
            state = arrival.state_after(state)
            found = self._solve(phase, state, steps, in_steps=in_steps, covariance=covariance)
            if found.status is Status.STALLED:
                return self._nothing, "There is no noise band: the mean dynamic all but jumps."
            if found.status is Status.FORMULA_FAILED:
                why = f"There is no noise band, as a formula fails near the path: {found.failure}"
                return self._nothing, why
            # Either curve may have reached the limit of steps.
            solved = np.isfinite(found.states[:-1, 0] + self.expected[rows, 0])
            known, spread = rows.start + np.flatnonzero(solved), found.covariances[:-1][solved]
            sd[known], founders[known] = np.sqrt(spread.diagonal(0, 1, 2).clip(0)), state
            unmodeled_step = self.clock.dt if scenario.revising and not in_steps else 0.0
            path, times = self._expected[known], self._times[known]
            causes = nonlinearities(dynamic, path, times, spread, unmodeled_step)
            for cause, flags in causes.items():
                nonlinear[cause][known] = flags
            if found.status is not Status.COMPLETE or not solved.all():
                break
            state, covariance = found.states[-1], found.covariances[-1]
        shares = slice(self._count)
        end, note = end_of_band(
            scenario, self.expected, sd[:, shares], founders[:, shares], nonlinear
        )
        sd[end:] = np.nan
        return sd, note
