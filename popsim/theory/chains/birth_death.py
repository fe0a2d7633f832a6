"""Fixation where the number of mutants moves by one at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Floats, Integers, kernel
from popsim.core.formulas.program import Code
from popsim.core.logs import NEVER, log_sum
from popsim.process import Process
from popsim.theory.chains.refusals import NoExactChainError, check_one_at_a_time
from popsim.theory.chains.ring import log_growth, stays_one_arc
from popsim.theory.chains.switching import Switching

MOST_AGENTS = 10_000_000  # each takes some 100 bytes and a microsecond
_STATES_AT_ONCE = 100_000  # bounds memory, and the wait for Ctrl-C
# The columns of a climb: the log chances of its three endings, and two log mean numbers of events.
_RISES, _DIES, _TRAPPED, _EVENTS_TO_RISE, _EVENTS = range(5)


class Fate(NamedTuple):
    """Natural logs of chances, and of mean numbers of events."""

    fixation: float
    trapped: float  # neither fixation nor extinction, ever
    events_to_fix: float  # given fixation
    events_to_end: float  # until fixation or extinction; means nothing if it can be trapped


class BirthDeath:
    """`up[k - 1]` and `down[k - 1]` are the log chances that one event changes `k` mutants."""

    def __init__(self, up: Floats, down: Floats) -> None:
        self.up, self.down = up, down
        # Row k tells of the time from k mutants until there are k + 1, or none.
        self._climbs = np.full((len(up) + 1, 5), NEVER)
        self._climbs[0, _DIES] = 0.0
        for first in range(0, len(up), _STATES_AT_ONCE):
            end = first + _STATES_AT_ONCE
            _climb(up[first:end], down[first:end], self._climbs[first : end + 1])

    def reversed(self) -> "BirthDeath":
        """The same chain, counting the residents."""
        return BirthDeath(self.down[::-1].copy(), self.up[::-1].copy())

    def log_fixation(self) -> Floats:
        """From each number of mutants, 0 to N."""
        return np.append(self._climbs[::-1, _RISES].cumsum()[::-1], 0.0)

    def fate(self, mutants: int = 1) -> Fate:
        rises, _, trapped, events_to_rise, events = self._climbs[mutants:].T
        reached = np.append(0.0, rises[:-1].cumsum())
        sums = (log_sum(logs) for logs in (reached + trapped, events_to_rise, reached + events))
        return Fate(float(rises.sum()), *map(float, sums))


@kernel
def _climb(up: Floats, down: Floats, climbs: Floats) -> None:
    """First-step analysis with no subtraction, which therefore loses no digits.

    A step down either climbs back or ends the attempt, so `k` is visited `1 / leaves` times.
    """
    for k in range(len(up)):
        rises, dies, trapped, events_to_rise, events = climbs[k]
        leaves = np.logaddexp(up[k], down[k] + np.logaddexp(dies, trapped))
        if leaves == NEVER:
            climbs[k + 1, _TRAPPED] = 0.0
            continue
        climbs[k + 1, _RISES] = up[k] - leaves
        climbs[k + 1, _DIES] = down[k] + dies - leaves
        climbs[k + 1, _TRAPPED] = down[k] + trapped - leaves
        climbs[k + 1, _EVENTS_TO_RISE] = (
            np.logaddexp(0.0, down[k] + rises + events_to_rise) - leaves
        )
        climbs[k + 1, _EVENTS] = np.logaddexp(0.0, down[k] + events) - leaves


class Invasions:
    """The birth-death chains between a process's strategies, without mutation."""

    def __init__(self, process: Process, pairs: int = 1) -> None:
        """`pairs` is how many chains will be asked for. On a ring, mutants are side by side."""
        self.process, revision = process, process.revision
        check_one_at_a_time(revision)
        if len(process.sizes) > 1:
            raise NoExactChainError("there are several populations")
        if not revision.rule.imitative and len(process.strategies) > 2:
            raise NoExactChainError("this rule can bring in a third strategy")
        if pairs * process.size > MOST_AGENTS:
            each = f" for each of {pairs:,} pairs of strategies" if pairs > 1 else ""
            raise NoExactChainError(f"{process.size:,} states{each} are over {MOST_AGENTS:,}")
        if not stays_one_arc(process):
            self._between(0, 1)[0].check_work(2 * pairs * process.size)

    def chain(self, mutant: int, resident: int) -> BirthDeath:
        if stays_one_arc(self.process):
            up = self._by_number(partial(log_growth, self.process, mutant, resident))
            down = self._by_number(partial(log_growth, self.process, resident, mutant))
            return BirthDeath(up, down[::-1].copy())
        switching, (invading, invaded) = self._between(mutant, resident)

        def log_event(own: int, new: int, mutants: Integers) -> Floats:
            counts = np.zeros((len(mutants), len(switching.process.strategies)), np.int64)
            counts[:, invading], counts[:, invaded] = mutants, self.process.size - mutants
            return switching.log_event(counts, own, new)

        up = self._by_number(partial(log_event, invaded, invading))
        return BirthDeath(up, self._by_number(partial(log_event, invading, invaded)))

    def _between(self, mutant: int, resident: int) -> tuple[Switching, tuple[int, int]]:
        """The law of the smallest game that holds the two strategies, and their numbers in it."""
        process, game = self.process, self.process.game
        if not game.fixed or process.revision.rule.program or process.committed:
            return Switching(process), (mutant, resident)
        # In the game's own order, on which a rule's ties can depend.
        part = game.between((min(mutant, resident), max(mutant, resident)), game.seats)
        numbers = (0, 1) if mutant < resident else (1, 0)
        return Switching(replace(process, game=part), self._rule), numbers

    @cached_property
    def _rule(self) -> Code:
        """With the least and greatest fitness of the whole game."""
        return self.process.rule_code()

    def _by_number(self, law: Callable[[Integers], Floats]) -> Floats:
        size = self.process.size
        firsts = range(1, size, _STATES_AT_ONCE)
        return np.concatenate([law(np.arange(k, min(k + _STATES_AT_ONCE, size))) for k in firsts])
