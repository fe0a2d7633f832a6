"""Agents against theory: how large the gap is, where it comes from, and whether it is in order."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from popsim.core.compiled import Booleans, Floats, Integers
from popsim.core.intervals import mean_of_known
from popsim.population.scenario import PopulationScenario
from popsim.population.structures.network import Complete
from popsim.population.studies.run.band import half_width
from popsim.population.studies.run.mean_fitness import fitness_sample
from popsim.population.studies.run.prediction import Prediction
from popsim.population.studies.run.recording import Recording
from popsim.population.studies.run.report import MOSTLY, only_traits
from popsim.population.studies.run.subclass import model_note
from popsim.results.tables import finite_or_none
from popsim.theory.equilibria.symmetric import cheap_ess
from popsim.theory.equilibria.text import exact_texts

_ON_PAIRS = (
    "The pair approximation allows for the network. It is close on random ones, only a rough "
    "guide on lattices and rings, and has no band."
)
# Chance alone goes past this many standard errors, at one of a few hundred points, in fewer than
# one run in a thousand.
_MOST_STANDARD_ERRORS = 4.5
_LEAST_COVERAGE = 0.90  # of a band meant for 95%, as runs are only roughly normal
_SLACK = 1e-6  # in agents: keeps a count at the band's very edge inside it


class Comparison:
    """A recording beside its prediction."""

    def __init__(self, recording: Recording) -> None:
        self.recording, self.scenario = recording, recording.as_run
        self.theory = Prediction(self.scenario, recording.degrees)

    @cached_property
    def mean(self) -> Floats:
        """In theory's units: shares, or numbers where those change. NaN once any run has ended."""
        mean = self.recording.counts.mean(axis=0) / self.scenario.agents_per_unit
        return np.where(self._all_going[:, None], mean, np.nan)

    @cached_property
    def mean_shares(self) -> Floats:
        """Over the runs in which the strategy's role is alive."""
        if not self.scenario.rates:
            return self.mean
        mean = mean_of_known(self.scenario.shares_of(self.recording.counts))
        return np.where(self._all_going[:, None], mean, np.nan)

    @cached_property
    def _all_going(self) -> Booleans:
        """By recorded step: whether every run has reached it."""
        ends = [step for step in self.recording.ended if step is not None]
        return self.recording.steps <= min(ends, default=self.recording.steps[-1])

    @cached_property
    def _squared_errors(self) -> Floats:
        """Of single runs against the expected path, averaged over the replicates."""
        spread = self.recording.counts.var(axis=0) / self.scenario.agents_per_unit**2
        return (spread + (self.mean - self.theory.expected) ** 2)[self._all_going]

    @cached_property
    def pair(self) -> Floats | None:
        """The pair approximation, where a network has one."""
        if not self.scenario.network:
            return None
        from popsim.population.studies.run.pair import pair_path

        return pair_path(self.scenario)

    def summary(self) -> dict[str, Any]:
        scenario, theory, recording = self.scenario, self.theory, self.recording
        summary: dict[str, object] = {"seed": scenario.seed, "replicates": scenario.replicates}
        summary |= self._by_strategy() | self._state()
        summary |= {"network": recording.network, "imitation": _imitation_network(scenario)}
        summary |= self._of_the_living()
        solved = max(int(np.isfinite(theory.ode[self._all_going, 0]).sum()), 1)
        gap = (self.mean - theory.ode)[:solved]
        figures = {
            "max_gap": np.abs(gap).max(),
            "rms_gap": np.sqrt(np.mean(gap**2)),
            "noise": _root_of_mean(self._squared_errors[1:]),
            "predicted_noise": _root_of_mean(theory.sd[self._all_going][1:] ** 2),
            "step_bias": np.abs(theory.stepped - theory.ode)[:solved].max(),
            "size_shift": np.abs(theory.expected - theory.stepped)[:solved].max(),
        }
        if self.pair is not None:
            figures["pair_gap"] = np.nanmax(np.abs(self.mean - self.pair))
        summary |= {key: finite_or_none(value) for key, value in figures.items()}
        summary["ess"] = self._ess()
        summary |= _judge(self.recording.counts, theory, self._all_going)
        if recording.mean_fitness is not None:
            summary["fitness_sample"] = fitness_sample(scenario)
        if recording.model:
            summary |= {"model": recording.model.__name__, "stopped": recording.stopped}
        return summary | {"theory": theory.name, "notes": self._notes()}

    def _by_strategy(self) -> dict[str, object]:
        times, runs = _mean_extinction(self.recording)
        scenario, last = self.scenario, self.recording.counts[:, -1]
        final = last.mean(axis=0) / scenario.size_of
        if scenario.rates:
            final = mean_of_known(scenario.shares_of(last))
        ode = scenario.shares_in(self.theory.ode[-1])
        columns = {"final": final, "ode_final": ode, "extinction": times}
        if scenario.changes_numbers:
            columns |= {"final_count": last.mean(axis=0), "ode_final_count": self.theory.ode[-1]}
        if self.pair is not None:
            columns["pair_final"] = self.pair[-1]
        summary: dict[str, object] = {}
        for key, values in columns.items():
            summary |= self.scenario.by_strategy(key, map(finite_or_none, values))
        return summary | self.scenario.by_strategy("extinct_in", runs.tolist())

    @property
    def ode_living(self) -> Floats:
        if self.scenario.changes_numbers:
            return self.theory.ode.sum(axis=1)
        return np.full(len(self.recording.steps), float(self.scenario.size))

    def _of_the_living(self) -> dict[str, object]:
        scenario, recording = self.scenario, self.recording
        summary: dict[str, object] = {}
        if scenario.phases[0].until or scenario.grows_freely:
            summary["ended"] = recording.ended
        if scenario.rates:
            living = recording.counts[:, -1].sum(axis=1)
            alike = np.nan if recording.alike is None else mean_of_known(recording.alike[:, -1:])[0]
            summary["living"] = float(living.mean())
            summary["ode_living"] = finite_or_none(self.ode_living[-1])
            summary["alike"] = finite_or_none(alike)
            summary["all_dead_in"] = int(np.count_nonzero(living == 0))
        return summary

    def _state(self) -> dict[str, object]:
        """The environment and the attributes at the end, as means over the replicates."""
        variables, attributes = self.scenario.environment.names, self.scenario.attributes.names
        kept = self.recording.attributes
        means, sds = mean_of_known(kept.statistics[:, -1, :, :2]).T if kept else ((), ())
        return {
            "environment": _named(variables, self.recording.variables[:, -1].mean(axis=0)),
            "ode_environment": _named(variables, self.theory.variables[-1]),
            "attributes": _named(attributes, means),
            "attributes_sd": _named(attributes, sds),
            "singular_points": self._singular_points(),
        }

    def _singular_points(self) -> Sequence[Mapping[str, object]]:
        if not self.scenario.attributes or self.scenario.rates:
            return []
        from popsim.population.studies.analysis.traits import singular_traits

        return singular_traits(self.scenario)

    def _notes(self) -> list[str]:
        scenario, recording = self.scenario, self.recording
        # With one strategy, why a share has no curve or band is beside the point.
        has_curves = scenario.environment.names or not only_traits(scenario)
        notes = list(self.theory.notes) if has_curves else []
        if self.pair is not None:
            notes.append(_ON_PAIRS)
        if recording.model:
            notes.append(model_note(recording.model))
        if stops := [step for step in recording.stopped if step is not None]:
            notes.append(
                f"It stopped running in {len(stops):,} of {scenario.replicates:,} runs, first at "
                f"time {scenario.clock.time_of(min(stops)):g}. Later records repeat the last state."
            )
        return notes + self._notes_on_ends()

    def _notes_on_ends(self) -> list[str]:
        scenario, recording = self.scenario, self.recording
        limit = scenario.keys.run.most_living
        ends: dict[bool, list[int]] = {True: [], False: []}  # by whether it was at that limit
        for step, counts in zip(recording.ended, recording.counts[:, -1], strict=True):
            if step is not None:
                ends[scenario.is_full(int(counts.sum()))].append(step)

        def when(steps: list[int]) -> str:
            first, last = scenario.clock.time_of(min(steps)), scenario.clock.time_of(max(steps))
            times = (
                f"at time {first:g}" if first == last else f"between times {first:g} and {last:g}"
            )
            if scenario.replicates == 1:
                return f"The run ended {times}"
            return f"Of {scenario.replicates:,} runs, {len(steps):,} ended {times}"

        notes = []
        if ends[False]:
            notes.append(f"{when(ends[False])}, when run.until held: {scenario.keys.run.until}.")
        if ends[True]:
            notes.append(
                f"{when(ends[True])}, at the limit of {limit:,} agents. To go on, raise "
                "run.most_living, or add deaths that grow with `living`."
            )
        return notes

    def _ess(self) -> list[list[str]] | None:
        """Of the game that is played last. None where there is no such notion, or no quick list."""
        game = self.scenario.last_game.two_player
        if self.scenario.changes_numbers or not self.scenario.has_payoffs:
            return None
        found = cheap_ess(game) if game else None
        return None if found is None else list(map(exact_texts, found))


def _mean_extinction(recording: Recording) -> tuple[Floats, Integers]:
    """By strategy: the mean time in the replicates in which it died out, and their number."""
    extinct = recording.extinction >= 0
    times = np.where(extinct, recording.scenario.clock.times(recording.extinction), 0.0)
    runs = extinct.sum(axis=0)
    return np.where(runs, times.sum(axis=0) / runs.clip(1), np.nan), runs


def _root_of_mean(squares: Floats) -> float:
    return math.sqrt(squares.mean()) if squares.size else math.nan


def _named(names: Sequence[str], numbers: Iterable[float]) -> dict[str, float | None]:
    return dict(zip(names, map(finite_or_none, numbers), strict=True))


def _judge(counts: Integers, theory: Prediction, rows: Booleans) -> dict[str, float | bool | None]:
    """`counts` is by replicate, recorded step and strategy. Only these `rows` of steps count.

    `as_expected` is False if a test rejects theory. It is None if none does although most of the
    data lies outside the band, as it can for a few runs that each stay on one side.
    """
    sd, expected = np.where(rows[:, None], theory.sd, np.nan), theory.expected
    clock, size = theory.clock, theory.scenario.agents_per_unit
    rest = 1.0 if theory.scenario.changes_numbers else 1 - expected  # numbers have no ceiling
    judged = sd > 0  # leaves out the start and absent strategies, which cannot miss
    if not judged.any():
        return {"in_band": None, "band_until": None, "as_expected": None}
    reach = half_width(sd, size) * size + _SLACK
    lowest, highest = np.ceil(expected * size - reach), np.floor(expected * size + reach)
    in_band = float(((counts >= lowest) & (counts <= highest)).mean(axis=0)[judged].mean())

    errors = _MOST_STANDARD_ERRORS / math.sqrt(len(counts))
    away = np.abs(counts.mean(axis=0) / size - expected)
    centered = (away <= errors * sd + _curvature(expected * rest, sd, size))[judged].all()
    # At worst a run is outside the band all the time or never, as if each were one draw.
    covered = in_band >= _LEAST_COVERAGE - errors * math.sqrt(0.05 * 0.95)
    as_expected = None
    if not (centered and covered):
        as_expected = False
    elif in_band >= MOSTLY:
        as_expected = True
    steps = clock.recorded_steps[np.isfinite(sd).all(axis=1)]
    until = float(clock.times(steps)[-1])
    return {"in_band": in_band, "band_until": until, "as_expected": as_expected}


def _curvature(logistic: Floats, sd: Floats, size: Integers) -> Floats:
    """How far the mean of curved paths may lie from the path of the mean, however many they are.

    For logistic growth that bias is at most the variance over `x(1 - x)`, which is `logistic`. It
    passes from one strategy to another, and around a center it never fades, so the greatest so far
    is taken. One agent is added for rounding, and all is doubled for other curves.
    """
    bias = np.nan_to_num(sd**2 / np.maximum(logistic, 1 / size))
    return 2 * (np.maximum.accumulate(bias.max(axis=1))[:, None] + 1 / size)


def _imitation_network(scenario: PopulationScenario) -> Mapping[str, object] | None:
    """As the first replicate has it."""
    if isinstance(second := scenario.imitation, Complete):  # whose links are too many to list
        links = second.size * (second.size - 1) // 2
        plain = {"weighted": False, "directed": False, "notes": []}
        return {"nodes": second.size, "links": links, **plain}
    return second.describe(second.adjacency(scenario.imitation_seed)) if second else None
