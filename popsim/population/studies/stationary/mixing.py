"""A stationary distribution from agents: long runs from different starts, which must agree."""

import math
from typing import TypedDict

import numpy as np

from popsim.core.compiled import Integers
from popsim.core.errors import ScenarioError
from popsim.core.intervals import mean_interval
from popsim.core.memory import check_memory
from popsim.core.pace import Pace
from popsim.core.workers import Progress, all_cores, run_task, run_tasks
from popsim.population.clock import MOST_STEPS
from popsim.population.engine.engine import Engine
from popsim.population.engine.memory import replicate_bytes
from popsim.population.engine.setup import Setup
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.finite import Typed, read_positive, revision_cost
from popsim.population.studies.run.recording import advance_to_stops
from popsim.results.tables import finite_or_none

LARGEST_R_HAT = 1.05  # the customary bound
_FEWEST_RUNS, _MOST_RUNS = 8, 32  # enough for an interval; at most half a minute
_FEWEST_STEPS = 20  # so that each half of a run has a variance
_SAMPLES = 10_000  # in a run, of which the first fifth is discarded
_DEFAULT_REVISIONS = 2e7  # in a run: about a second
_FEWEST_DEFAULT_TURNS = 200  # revisions of each agent


class Estimates(TypedDict):
    """The summary's entries from agents."""

    seed: int
    runs: int
    duration: float
    estimate: dict[str, float]
    interval: dict[str, list[float]]
    r_hat: float | None
    mixed: bool


class LongRuns:
    """Each run starts with all but the committed playing one strategy, or from equal shares."""

    def __init__(self, scenario: PopulationScenario, duration: Typed | None) -> None:
        self.scenario = scenario
        clock, alpha = scenario.clock, scenario.process().alphas.min()
        cost = scenario.size * revision_cost(scenario)  # of one revision for each agent
        turns = max(_DEFAULT_REVISIONS / cost, _FEWEST_DEFAULT_TURNS)
        time = turns / alpha if duration is None else read_positive(duration, "duration")
        steps = max(clock.step_at(time), _FEWEST_STEPS if duration is None else 0)
        if not _FEWEST_STEPS <= steps <= MOST_STEPS:
            raise ScenarioError(
                f"duration: use from {_FEWEST_STEPS * clock.dt:g} to {MOST_STEPS * clock.dt:g}, "
                "or change run.dt."
            )
        self._stops = np.unique(np.linspace(0, steps, _SAMPLES + 1).round().astype(np.int64))[1:]
        self._starts = math.prod(len(side.strategies) for side in scenario.populations) + 1
        self._runs = min(max(self._starts, _FEWEST_RUNS), _MOST_RUNS)
        each = replicate_bytes(scenario)
        kept = 32 * self._runs * _SAMPLES * len(scenario.counts)
        left = check_memory({"population.size": each, "the number of strategies": kept})
        wanted = scenario.keys.run.workers or all_cores()
        self._workers = min(wanted, self._runs, 1 + int(left // each))

    def run(self) -> tuple[Estimates, Integers]:
        """Also returns the counts by run, sample and strategy after the burn-in."""
        scenario, stops = self.scenario, self._stops
        progress = Progress(self._runs * int(stops[-1]))
        setup = run_task(lambda: Setup(scenario), progress)
        counts = np.empty((self._runs, len(stops), len(scenario.counts)), np.int64)

        def sample(run: int) -> None:
            pace, no_variables = Pace(progress, stride=1), np.empty((len(stops), 0))
            advance_to_stops(self._engine(setup, run), pace, stops, counts[run], no_variables)

        run_tasks(sample, self._runs, self._workers, progress)
        kept = counts[:, len(stops) // 5 :]
        shares = kept / scenario.size_of
        mean, low, high = mean_interval(shares.mean(axis=1))
        r_hat = _split_r_hat(kept)
        ends = np.column_stack([low, high]).clip(0, 1)
        return {
            "seed": scenario.seed,
            "runs": self._runs,
            "duration": float(stops[-1] * scenario.clock.dt),
            "estimate": dict(zip(scenario.labels, mean.tolist(), strict=True)),
            "interval": dict(zip(scenario.labels, ends.tolist(), strict=True)),
            "r_hat": finite_or_none(r_hat),
            "mixed": r_hat <= LARGEST_R_HAT,
        }, kept

    def _engine(self, setup: Setup, run: int) -> Engine:
        engine, start = Engine(setup, run), run % self._starts - 1
        if start >= 0:
            invaders: list[int] = []
            for side in self.scenario.populations:
                start, strategy = divmod(start, len(side.strategies))
                free = side.size - sum(side.committed)
                invaders += [free if k == strategy else 0 for k in range(len(side.strategies))]
            engine.invade(tuple(invaders))  # which also gives them their attributes' starts
        return engine


def _split_r_hat(samples: Integers) -> float:
    """Gelman and Rubin's ratio of the spread over half runs to that within one: the worst."""
    half = samples.shape[1] // 2
    halves = np.concatenate([samples[:, :half], samples[:, half : 2 * half]])
    within, between = halves.var(axis=1).mean(axis=0), halves.mean(axis=1).var(axis=0, ddof=1)
    ratios = np.divide(between, within, out=np.where(between > 0, np.inf, 0.0), where=within > 0)
    return math.sqrt(1 + ratios.max())
