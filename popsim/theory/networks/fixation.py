"""Exact fixation on a small network, from the chain on all placements of two strategies.

An invasion that has ended is begun again, which makes the chain recurrent. Its stationary weights
are then the mean numbers of events that one invasion spends in each placement.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from popsim.core.compiled import Booleans, Floats, Integers
from popsim.core.logs import NEVER, log_sum
from popsim.theory.chains.birth_death import Fate
from popsim.theory.chains.multilevel import log_weights


class Transitions(NamedTuple):
    sources: Integers
    targets: Integers
    log_rates: Floats


class NetworkFixation(NamedTuple):
    fate: Fate  # from the start that was asked for
    log_by_node: Floats  # the log chance that one mutant at each node takes over


def fixation_on_network(
    log_switches: Floats, mutants: int | Sequence[int], pulse: Callable[[], None] = lambda: None
) -> NetworkFixation:
    """`log_switches` is from `Placements`. `mutants` is their nodes, or how many to scatter.

    `pulse` is called often, so that the caller can stop the work.
    """
    count, size = log_switches.shape
    if isinstance(mutants, int):
        starts = np.flatnonzero(np.bitwise_count(np.arange(count)) == mutants)
    else:
        starts = np.array([sum(1 << node for node in mutants)])
    singles, chain = 1 << np.arange(size), _Restarted(log_switches, pulse)
    every_start = np.union1d(starts, singles)
    visits = chain.log_visits(every_start)
    chances = chain.log_fixation(every_start, visits)
    if len(every_start) > len(starts):
        visits = chain.log_visits(starts)
    fixation, ongoing = log_sum(chances[starts]) - np.log(len(starts)), ~chain.ended
    fate = Fate(
        fixation=min(float(fixation), 0.0),
        trapped=min(float(log_sum(visits[1:-1][chain.ended[1:-1]])), 0.0),
        events_to_fix=float(log_sum((visits + chances)[ongoing])) - float(fixation),
        events_to_end=float(log_sum(visits[ongoing])),
    )
    return NetworkFixation(fate, chances[singles])


class _Restarted:
    """The placements, and after them one more state that lies between invasions."""

    def __init__(self, log_switches: Floats, pulse: Callable[[], None]) -> None:
        self._between, self._pulse = len(log_switches), pulse
        sources, nodes = np.nonzero(log_switches > NEVER)
        targets = sources ^ (1 << nodes)
        # An invasion has also ended where neither strategy can take over any more.
        self.ended = ~self._reached(targets, sources, [0, self._between - 1])[:-1]
        self.ended[[0, -1]] = True
        ongoing, ends = ~self.ended[sources], np.flatnonzero(self.ended)
        self._inner = Transitions(
            np.append(sources[ongoing], ends),
            np.append(targets[ongoing], np.full(len(ends), self._between)),
            np.append(log_switches[sources, nodes][ongoing], np.zeros(len(ends))),
        )

    def log_visits(self, starts: Integers) -> Floats:
        """By placement: the mean number of events spent there; at an end, the chance of it."""
        return self._solve(self._begun_at(starts))[:-1]

    def log_fixation(self, starts: Integers, visits: Floats) -> Floats:
        """By placement that `starts` lead to: the chance that the mutants take over from there.

        Run backward from fixation, the chain visits a placement as often as the invasions that
        succeed do. That is the chance of success from there, times the visits of all invasions.
        """
        weights, fixed = np.append(visits, 0.0), self._between - 1
        sources, targets, log_rates = self._begun_at(starts)
        kept = (weights[sources] > NEVER) & ((targets != self._between) | (sources == fixed))
        sources, targets, log_rates = sources[kept], targets[kept], log_rates[kept]
        backward = Transitions(targets, sources, weights[sources] + log_rates - weights[targets])
        successful = self._solve(backward)[:-1]
        return np.minimum(successful - np.where(successful > NEVER, visits, 0.0), 0.0)

    def _begun_at(self, starts: Integers) -> Transitions:
        each = np.full(len(starts), -np.log(len(starts)))
        return Transitions(
            sources=np.append(self._inner.sources, np.full(len(starts), self._between)),
            targets=np.append(self._inner.targets, starts),
            log_rates=np.append(self._inner.log_rates, each),
        )

    def _reached(self, sources: Integers, targets: Integers, origins: list[int]) -> Booleans:
        ends, states = (sources.astype(np.int32), targets.astype(np.int32)), self._between + 1
        links = csr_array((np.ones(len(sources)), ends), shape=(states, states))
        return np.isfinite(dijkstra(links, indices=origins, unweighted=True, min_only=True))

    def _solve(self, chain: Transitions) -> Floats:
        """Stationary weights relative to that of the state between invasions."""
        reached = self._reached(chain.sources, chain.targets, [self._between])
        # Counted from the last state, which the solver then takes as its reference.
        number, kept = reached[::-1].cumsum()[::-1] - 1, reached[chain.sources]
        sources, targets = number[chain.sources[kept]], number[chain.targets[kept]]
        logs = log_weights(number[0] + 1, sources, targets, chain.log_rates[kept], self._pulse)
        return np.where(reached, logs[number], NEVER)
