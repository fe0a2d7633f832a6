"""What a sweep measures of a population's runs."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.core.intervals import half_width, mean_interval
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
        counts = recording.counts
        first = first_averaged(scenario, self.burn_in)
        ode = np.full(counts.shape[1:], np.nan)
        variables = np.full(recording.variables.shape[2], np.nan)
        if self.theory and not scenario.network:
            theory = Prediction(scenario)
            ode, variables = theory.ode, theory.variables[-1]
        estimates = _state(recording, variables)
        if not only_traits(scenario):
            estimates = _shares(recording, first, ode) + estimates + _extinctions(recording)
        paths = [
            counts / scenario.size_of,
            scaled(recording.variables, scenario.environment.limits),
        ]
        if recording.attributes:
            limits = [attribute.limits for attribute in scenario.attributes]
            paths.append(scaled(recording.attributes.means, limits))
        return Measurement(
            estimates,
            beta=scenario.revision.beta,
            settled=has_settled(np.concatenate(paths, axis=2)[:, first:]),
            survivors=None if only_traits(scenario) else _survivors(scenario, counts[:, -1]),
        )


def first_averaged(scenario: PopulationScenario, burn_in: Typed | None) -> int:
    """The number of the first record after the burn-in."""
    clock = scenario.clock
    time = clock.duration / 2 if burn_in is None else read_number(burn_in, "burn_in")
    if not 0 <= time <= clock.duration:
        raise ScenarioError(f"burn_in: use a time from 0 to run.duration, {clock.duration:g}.")
    return int(clock.recorded_steps.searchsorted(clock.step_at(float(time))))


def _shares(recording: Recording, first: int, ode: Floats) -> list[Estimate]:
    scenario, estimates = recording.scenario, []
    for name, kept in (("share", slice(first, None)), ("final_share", slice(-1, None))):
        shares = recording.counts[:, kept].mean(axis=1) / scenario.size_of
        columns = np.clip([*mean_interval(shares), ode[kept].mean(axis=0)], 0, 1).T.tolist()
        estimates += [
            Estimate(
                name, role, strategy, mean, low, high, samples=scenario.replicates, theory=theory
            )
            for (role, strategy), (mean, low, high, theory) in zip(
                roles_and_strategies(scenario), columns, strict=True
            )
        ]
    return estimates


def _state(recording: Recording, ode: Floats) -> list[Estimate]:
    """Each attribute's last mean and spread, and each variable's last value."""
    scenario, estimates = recording.scenario, []
    if recording.attributes:
        last = recording.attributes.statistics[:, -1]
        for k, name in enumerate(scenario.attributes.names):
            estimates += [
                Estimate.of_samples(f"mean.{name}", last[:, k, 0]),
                Estimate.of_samples(f"sd.{name}", last[:, k, 1]),
            ]
    for k, name in enumerate(scenario.environment.names):
        found = Estimate.of_samples(f"environment.{name}", recording.variables[:, -1, k])
        estimates.append(found._replace(theory=float(ode[k])))
    return estimates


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
    return "+".join(label for label, lives in zip(scenario.labels, alive, strict=True) if lives)


def roles_and_strategies(scenario: PopulationScenario) -> list[tuple[str, str]]:
    return [(side.label, name) for side in scenario.populations for name in side.strategies]
