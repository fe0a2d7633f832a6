"""The pair approximation of a whole run on a network of equal degrees, through all its events."""

import numpy as np

from popsim.core.compiled import Floats
from popsim.families.base.neighborhoods import kinds_of
from popsim.population.engine.placement import starting_state
from popsim.population.scenario import PopulationScenario
from popsim.theory.networks.pairs import PairApproximation, has_pair_approximation


def pair_path(scenario: PopulationScenario) -> Floats | None:
    """The shares by recorded step and strategy, or None where there is no pair approximation.

    It ends in NaN once it has taken `run.theory_steps`.
    """
    clock, recorded = scenario.clock, scenario.clock.recorded_steps
    phases = [phase for phase in scenario.phases if phase.step <= clock.steps]
    if scenario.rates or not scenario.network or not scenario.revision.rule.runnable:
        return None
    processes = [scenario.process(number) for number in range(len(phases))]
    if not all(map(has_pair_approximation, processes)):
        return None
    playing = kinds_of(processes[0])[:, None] == np.arange(len(scenario.strategies))
    path, pairs = np.full((len(recorded), playing.shape[1]), np.nan), _starting_pairs(scenario)
    ends = [*(phase.step for phase in phases[1:]), clock.steps + 1]
    for phase, process, end in zip(phases, processes, ends, strict=True):
        if phase.invaders:
            pairs = _invaded(scenario, pairs, np.array(phase.invaders))
        rows = (phase.step <= recorded) & (recorded < end)
        steps = np.append(recorded[rows], min(end, clock.steps)) - phase.step
        states = PairApproximation(process).path(
            pairs, clock.dt, steps, scenario.keys.run.theory_steps
        )
        path[rows], pairs = states[:-1].sum(axis=2) @ playing, states[-1]
        if np.isnan(pairs).any():
            break
    return path


def _starting_pairs(scenario: PopulationScenario) -> Floats:
    """Independent under random placement, and otherwise counted on the first replicate's links."""
    assert scenario.network
    committed = scenario.process().committed_counts
    shares = np.append(scenario.counts - committed, committed[committed > 0]) / scenario.size
    if isinstance(scenario.placement, str) and scenario.placement == "random":
        return np.outer(shares, shares)
    graph, count = scenario.network.adjacency(scenario.seed), len(shares)
    state = starting_state(scenario, graph, 0)
    kind = state.strategy.astype(np.int64)
    if scenario.committed:
        kind = np.where(state.committed, len(committed) - 1 + (committed > 0).cumsum()[kind], kind)
    links = np.bincount(kind[graph.owners] * count + kind[graph.neighbors], minlength=count**2)
    return links.reshape(count, count) / links.sum()


def _invaded(scenario: PopulationScenario, pairs: Floats, invaders: Floats) -> Floats:
    """Invaders replace agents who are not committed, at random."""
    arriving, count = invaders / (scenario.size - sum(scenario.committed)), len(invaders)
    becomes = np.identity(len(pairs))
    becomes[:count, :count] = (1 - arriving.sum()) * np.identity(count) + arriving
    return becomes.T @ pairs @ becomes
