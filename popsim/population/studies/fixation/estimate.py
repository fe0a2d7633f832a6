"""The chance of fixation as agents estimate it, from many invasions."""

import math
from functools import partial

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.intervals import chance_interval, half_width
from popsim.core.memory import check_memory
from popsim.core.workers import Progress, all_cores, run_task, run_tasks
from popsim.population.engine.memory import replicate_bytes
from popsim.population.engine.setup import Setup
from popsim.population.engine.trials import (
    FIXED,
    Introduction,
    Trials,
    event_by_event,
)
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.finite import revision_cost

MOST_NODES_LISTED = 2_000  # as many as a figure shows
_BATCHES = 32  # fixed, so that the number of workers changes nothing
_MOST_NETWORKS = 1_000  # drawing more would cost time, and narrow the interval little
_MOST_DEFAULT_REVISIONS = 1e9  # in one trial: about half a minute
_REVISIONS_PER_CALL = 1_000_000  # bounds the wait for Ctrl-C
_BYTES_OF_ODDS = 16  # for each number of mutants
_ENDINGS = 3  # fixed, lost and unfinished: the entries with which a tally begins


class Estimate:
    """Making one checks that the trials fit in memory; `run` does them."""

    def __init__(self, scenario: PopulationScenario, invasion: Introduction, trials: int) -> None:
        self.scenario, self._invasion = scenario, invasion
        self.trials = trials
        self._random = scenario.random_networks
        self._step_time = step_time(scenario)
        self._batches = min(trials, _MOST_NETWORKS if self._random else _BATCHES)
        each = replicate_bytes(scenario) + _BYTES_OF_ODDS * scenario.size
        room = 1 + int(check_memory({"population.size": each}) // each)
        self._workers = min(scenario.keys.run.workers or all_cores(), self._batches, room)

    def run(self) -> tuple[dict[str, object], dict[str, Floats | Integers]]:
        """The summary's entries, and columns by node if one mutant starts on a network.

        After Ctrl-C they are those of fewer `trials`, by which the caller knows of it.
        """
        scenario, progress = self.scenario, Progress(self.trials)
        by_place = scenario.network and not self._random and scenario.size <= MOST_NODES_LISTED
        nodes = scenario.size if by_place and self._invasion.mutants == 1 else 0
        tallies = np.zeros((self._batches, 5))
        by_node = np.zeros((self._batches, nodes, _ENDINGS), np.int64)
        shared = None if self._random else run_task(partial(Setup, scenario), progress)
        revisions = self._step_time * scenario.revision.alpha * scenario.size
        cost = revisions * max(scenario.revision.opponents, scenario.revision.candidates)
        cost *= revision_cost(scenario)
        steps_per_call = math.ceil(_REVISIONS_PER_CALL / max(cost, 1))

        def run_batch(batch: int) -> None:
            count = len(range(batch, self.trials, self._batches))
            setup = shared or Setup(scenario, batch)
            trials = Trials(setup, self._invasion, batch, count, by_node[batch])
            while (before := trials.ended) < count:
                trials.advance(steps_per_call)
                progress.add(trials.ended - before)
            tallies[batch] = trials.tally

        try:
            run_tasks(run_batch, self._batches, self._workers, progress)
        except KeyboardInterrupt:
            # Keeping every trial that has ended would favor the brief ones, which seldom fix.
            whole = int(np.argmin(tallies.any(axis=1)))  # the batches before the first unfinished
            if not whole:
                raise
            tallies, by_node = tallies[:whole], by_node[:whole]
            self.trials = int(tallies[:, :_ENDINGS].sum())
        return self._estimates(tallies), _by_node(by_node.sum(axis=0)) if nodes else {}

    def _estimates(self, tallies: Floats) -> dict[str, object]:
        fixed, lost, unfinished, steps, squares = tallies.sum(axis=0).tolist()
        # Trials on one drawn network are alike, and so worth less than independent ones.
        worth = 1 / _design_effect(tallies) if self._random else 1.0
        known = _decided(fixed, lost, unfinished)
        estimates: dict[str, object] = {
            "seed": self.scenario.seed,
            "trials": self.trials,
            "fixed": int(fixed),
            "lost": int(lost),
            "unfinished": int(unfinished),
            "max_time": self._invasion.most_steps * self._step_time,
            "estimate": fixed / (fixed + lost) if known else None,
            "interval": chance_interval(
                fixed * worth, (fixed + unfinished) * worth, self.trials * worth
            ),
            "time_estimate": None,
            "time_interval": None,
        }
        if fixed and known:
            estimates["time_estimate"] = time = steps / fixed * self._step_time
        if fixed > 1 and known:
            deviation = math.sqrt(max(squares - steps**2 / fixed, 0) / (fixed - 1))
            reach = float(half_width(deviation * self._step_time, int(fixed)))
            estimates["time_interval"] = [max(time - reach, 0.0), time + reach]
        return estimates


def _decided(fixed: float, lost: float, unfinished: float) -> bool:
    """Unfinished trials could go either way. There is no estimate if they outweigh the noise."""
    return fixed + lost > 0 and unfinished <= math.sqrt(fixed)


def _by_node(endings: Integers) -> dict[str, Floats | Integers]:
    fixed, lost, unfinished = endings.T
    trials = endings.sum(axis=1)
    low, high = np.array(list(map(chance_interval, fixed, fixed + unfinished, trials))).T
    decided = list(map(_decided, fixed, lost, unfinished))
    estimate = fixed / np.where(decided, fixed + lost, np.nan)
    counts = {"trials": trials, "fixed": fixed, "unfinished": unfinished}
    return counts | {"estimate": estimate, "low": low, "high": high}


def _design_effect(tallies: Floats) -> float:
    """The variance between batches, as a multiple of what independent trials would give."""
    trials, fixed = tallies[:, :_ENDINGS].sum(axis=1), tallies[:, FIXED]
    chance = fixed.sum() / trials.sum()
    independent = trials.sum() * chance * (1 - chance)
    return max(((fixed - chance * trials) ** 2).sum() / independent, 1.0) if independent else 1.0


def step_time(scenario: PopulationScenario) -> float:
    """The model time of one step of a trial."""
    one_event = 1 / (scenario.revision.alpha * scenario.size)
    return one_event if event_by_event(scenario) else scenario.clock.dt


def default_max_time(scenario: PopulationScenario) -> float:
    """Far longer than a neutral mutant takes: about N, or N²/6 along a line, or N² on a star."""
    size, network = scenario.size, scenario.network
    turns = 100 * size
    if network and network.on_circle:
        turns += 10 * size**2
    elif network and network.degree_range and network.degree_range[1] > size / 2:
        turns += 100 * size**2
    affordable = _MOST_DEFAULT_REVISIONS / (size * revision_cost(scenario))
    return max(min(turns, affordable), 10_000) / scenario.revision.alpha
