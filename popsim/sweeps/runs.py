"""What a sweep measures of a population's runs."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Booleans, Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.core.intervals import chance_interval, half_width, interval_of_known, mean_of_known
from popsim.core.numbers import read_number
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.finite import Typed
from popsim.population.studies.run.prediction import Prediction
from popsim.population.studies.run.recording import Recording, workers_for
from popsim.population.studies.run.report import only_traits
from popsim.scenario.document import Document
from popsim.sweeps.measurement import Estimate, Measure, Measurement

SLIGHTEST_TREND = 0.005  # of a share, between the halves of the average: less shows in no figure
_BLOCKS = 8  # of the averaged steps: few, so that each outlasts the memory of the noise


@dataclass(frozen=True)
class PopulationRuns(Measure[PopulationScenario]):
    burn_in: Typed | None = None  # model time that the average leaves out; by default half
    theory: bool = False

    def load(self, document: Document, overrides: Mapping[str, object]) -> PopulationScenario:
        return load_scenario(document, {**overrides, "run.record_agents": False})

    def check(self, scenario: PopulationScenario) -> None:
        first_averaged(scenario, self.burn_in)
        workers_for(scenario)

    def take(self, scenario: PopulationScenario) -> Measurement:
        recording = Recording(scenario, counts_only=True, model=self.model).run()
        window = _Window.of(recording, first_averaged(scenario, self.burn_in))
        counts = recording.counts
        ode = np.full(counts.shape[1:], np.nan)
        variables = np.full(recording.variables.shape[2], np.nan)
        if self.theory and not scenario.network:
            theory = Prediction(recording.as_run)
            ode, variables = theory.ode, theory.variables[-1]
        if not window.ends_alike:
            variables = np.full_like(variables, np.nan)
        has_shares = not only_traits(scenario)
        estimates = _living(recording, window, ode) if scenario.changes_numbers else []
        if _has_choice(scenario) or (has_shares and not estimates):
            estimates += _shares(recording, window, ode)
        estimates += _alike(recording, window) + _state(recording, variables)
        if scenario.phases[0].until:  # the first is drawn, and such a scenario asks "when?"
            estimates = _ends(recording) + estimates
        elif scenario.grows_freely:
            estimates += _ends(recording)
        if has_shares:
            estimates += _extinctions(recording)
        return Measurement(
            estimates,
            beta=scenario.revision.beta,
            settled=_settled(recording, window),
            survivors=_survivors(scenario, counts[:, -1]) if has_shares else None,
            notes=_notes(recording, window),
        )


class _Window(NamedTuple):
    """The records that a time average takes in: after the burn-in, and up to each run's end."""

    averaged: Booleans  # by replicate and record
    first: int
    ends_alike: bool  # whether all runs have one length, so that theory has a value to compare

    @classmethod
    def of(cls, recording: Recording, first: int) -> "_Window":
        clock, steps = recording.scenario.clock, recording.steps
        ends = [clock.steps if end is None else end for end in recording.ended]
        planned = clock.recorded_steps[
            : len(steps)
        ]  # so that an end between two of them is left out
        averaged = planned <= np.array(ends)[:, None]
        averaged[:, :first] = False
        return cls(averaged, first, ends_alike=len(set(ends)) == 1)

    def estimates(
        self,
        measure: str,
        runs: np.ndarray,
        ode: Floats | None = None,
        subjects: Sequence[tuple[str, str | None]] = (("row", None),),
        most: float = math.inf,
    ) -> list[Estimate]:
        """The time averages, and then the last values, of something from 0 to `most`.

        `runs` is by replicate, record and subject. A subject is a role and a strategy.
        """
        averages = mean_of_known(np.where(self.averaged[..., None], runs, np.nan), axis=1)
        theory = np.full((2, len(subjects)), np.nan)
        if ode is not None and self.ends_alike:
            theory[:] = mean_of_known(ode[self.averaged[0]]), ode[-1]
        estimates = []
        for name, samples, expected in (
            (measure, averages, theory[0]),
            (f"final_{measure}", runs[:, -1], theory[1]),
        ):
            columns = np.clip([*interval_of_known(samples), expected], 0, most).T.tolist()
            known = (~np.isnan(samples)).sum(axis=0).tolist()
            estimates += [
                Estimate(name, role, strategy, mean, low, high, samples=count, theory=value)
                for (role, strategy), (mean, low, high, value), count in zip(
                    subjects, columns, known, strict=True
                )
            ]
        return estimates


def first_averaged(scenario: PopulationScenario, burn_in: Typed | None) -> int:
    """The number of the first record after the burn-in."""
    clock = scenario.clock
    time = clock.duration / 2 if burn_in is None else read_number(burn_in, "burn_in")
    if not 0 <= time <= clock.duration:
        raise ScenarioError(f"burn_in: use a time from 0 to run.duration, {clock.duration:g}.")
    return int(clock.recorded_steps.searchsorted(clock.step_at(float(time))))


def _has_choice(scenario: PopulationScenario) -> bool:
    return len(scenario.strategies) > len(scenario.populations)


def _living(recording: Recording, window: _Window, ode: Floats) -> list[Estimate]:
    """All agents, and then those of each strategy."""
    counts, subjects = recording.counts, roles_and_strategies(recording.scenario)
    living, ode_living = counts.sum(axis=2, keepdims=True), ode.sum(axis=1, keepdims=True)
    estimates = window.estimates("living", living, ode_living)
    if len(subjects) > 1:
        estimates += window.estimates("number", counts, ode, subjects)
    return estimates


def _shares(recording: Recording, window: _Window, ode: Floats) -> list[Estimate]:
    scenario = recording.scenario
    shares = scenario.shares_of(recording.counts)
    ode = scenario.shares_of(ode) if scenario.changes_numbers else ode
    return window.estimates("share", shares, ode, roles_and_strategies(scenario), most=1)


def _alike(recording: Recording, window: _Window) -> list[Estimate]:
    if recording.alike is None or len(recording.scenario.strategies) == 1:
        return []
    return window.estimates("alike", recording.alike[..., None], most=1)


def _ends(recording: Recording) -> list[Estimate]:
    """The share of the runs that `run.until` or the limit ended, and when."""
    scenario = recording.scenario
    steps, runs = [step for step in recording.ended if step is not None], scenario.replicates
    low, high = chance_interval(len(steps), len(steps), runs)
    return [
        Estimate.of_samples("end_time", scenario.clock.times(np.array(steps))),
        Estimate("ended", "row", None, len(steps) / runs, low, high, samples=runs),
    ]


def _notes(recording: Recording, window: _Window) -> list[str]:
    """Without numbers of runs, so that the points share them."""
    scenario, notes = recording.scenario, []
    ended = np.array([step is not None for step in recording.ended])
    if scenario.is_full(int(recording.counts[:, -1].sum(axis=1).max())):
        notes.append(
            "Runs stopped at run.most_living, which then limits what is measured. Raise it, or "
            "add deaths that grow with `living`."
        )
    if ended.any():
        notes.append("A run that ended early counts up to its end, where it has its final values.")
    if (ended.any() or scenario.phases[0].until) and not ended.all():
        notes.append("end_time leaves out the runs that lasted the whole duration: see `ended`.")
    if not window.averaged.any(axis=1).all():
        notes.append("Runs that ended during the burn-in have no time average. Lower burn_in.")
    has_mix = _has_choice(scenario) or scenario.attributes
    if scenario.rates and has_mix and np.isnan(scenario.shares_of(recording.counts)).any():
        notes.append(
            "A population died out in some runs. Shares, links and attributes are of the runs "
            "and times with living agents: see the column `samples`."
        )
    return notes


def _settled(recording: Recording, window: _Window) -> bool | None:
    """None if a run ended early, which its own condition then decided."""
    scenario = recording.scenario
    if any(step is not None for step in recording.ended):
        return None
    amounts = recording.counts / scenario.size_of
    if scenario.changes_numbers:
        amounts = recording.counts / recording.counts.sum(axis=2).max()
    paths = [amounts, scaled(recording.variables, scenario.environment.limits)]
    if recording.alike is not None:
        paths.append(recording.alike[..., None])
    if recording.attributes:
        limits = [attribute.limits for attribute in scenario.attributes]
        paths.append(scaled(recording.attributes.means, limits))
    averaged = np.concatenate(paths, axis=2)[:, window.first :]
    return has_settled(averaged[..., np.isfinite(averaged).all(axis=(0, 1))])


def _state(recording: Recording, ode: Floats) -> list[Estimate]:
    """Each attribute's last mean and spread, and each variable's last value."""
    scenario, estimates = recording.scenario, []
    if recording.attributes:
        last = recording.attributes.statistics[:, -1]
        for k, name in enumerate(scenario.attributes.names):
            estimates += [
                _of_known(f"mean.{name}", last[:, k, 0]),
                _of_known(f"sd.{name}", last[:, k, 1]),
            ]
    for k, name in enumerate(scenario.environment.names):
        found = Estimate.of_samples(f"environment.{name}", recording.variables[:, -1, k])
        estimates.append(found._replace(theory=float(ode[k])))
    return estimates


def _of_known(measure: str, samples: Floats) -> Estimate:
    return Estimate.of_samples(measure, samples[~np.isnan(samples)])


def _extinctions(recording: Recording) -> list[Estimate]:
    scenario = recording.scenario
    return [
        Estimate.of_samples("extinction_time", scenario.clock.times(steps[steps >= 0]), *subject)
        for subject, steps in zip(
            roles_and_strategies(scenario), recording.extinction.T, strict=True
        )
    ]


def scaled(paths: Floats, limits: Sequence[tuple[float, float]]) -> Floats:
    """Like shares: in units of their range, or without one of their greatest size, at least 1."""
    spans = np.diff(np.reshape(limits, (-1, 2))).ravel()
    greatest = np.abs(paths).max(axis=(-3, -2), keepdims=True)  # of all replicates and steps
    return paths / np.where(np.isfinite(spans), spans, greatest.clip(1))


def has_settled(shares: Floats) -> bool | None:
    """Whether no share has a trend beyond its noise. They are by replicate, step and strategy.

    The noise is judged by the scatter around a line and, if there are any, between replicates.
    """
    replicates, steps, _ = shares.shape
    if (count := min(steps, _BLOCKS)) < _BLOCKS / 2:
        return None
    ends = np.arange(count + 1) * steps // count
    blocks = np.add.reduceat(shares, ends[:-1], axis=1) / np.diff(ends)[:, None]
    times = (np.arange(count) - (count - 1) / 2) * 2 / count  # in halves of the average
    trends = times @ blocks / (times @ times)
    trend, path = trends.mean(axis=0), blocks.mean(axis=0)
    if np.abs(trend).max() <= SLIGHTEST_TREND:
        return True
    scatter = (path - np.outer(times, trend)).std(axis=0, ddof=2)
    noise = half_width(scatter * math.sqrt((count - 1) / (times @ times)), count - 1)
    if replicates > 1:
        noise = np.minimum(noise, half_width(trends.std(axis=0, ddof=1), replicates))
    # Twice a 95% interval, since blocks are not independent, and a sweep has many points.
    return bool((np.abs(trend) <= np.maximum(2 * noise, SLIGHTEST_TREND)).all())


def _survivors(scenario: PopulationScenario, counts: Integers) -> str:
    """The most frequent end. Runs that end in all C or all D do not make a phase C+D."""
    alive = Counter(map(tuple, (counts > 0).tolist())).most_common(1)[0][0]
    labels = [label for label, lives in zip(scenario.labels, alive, strict=True) if lives]
    return "+".join(labels) or "nobody"


def roles_and_strategies(scenario: PopulationScenario) -> list[tuple[str, str]]:
    return [(side.label, name) for side in scenario.populations for name in side.strategies]
