"""Jumping from one revising agent to the next, so that the others cost nothing."""

from functools import lru_cache

import numpy as np

from popsim.agents.alias import level_heights
from popsim.core.compiled import Compiled, Integers, signed, unsigned
from popsim.core.stream import Stream, bits

_INDEX_BITS = 10
_OUTCOMES = 1 << _INDEX_BITS
_FARTHER = _OUTCOMES - 1


class Gaps(Compiled):
    """The geometric distribution as Walker's alias table, which costs less than a logarithm.

    Outcome `k` passes over `k` agents. The last one means "at least so many", so draw again.
    """

    entries: Integers  # a threshold in the high bits, over the alias; empty if everyone revises

    def fill(self, out: Integers, agent: int, end: int, stream: Stream) -> tuple[int, int]:
        """List revisers from `agent` on. Returns how many, and the agent to go on from."""
        if not len(self.entries):
            count = min(len(out), end - agent)
            for k in range(count):
                out[k] = agent + k
            return count, agent + count
        count, low = 0, np.uint64(_OUTCOMES - 1)
        while count < len(out) and agent < end:
            word = bits(stream)
            entry = self.entries[word & low]
            passed = signed((word if (word | low) < entry else entry) & low)
            agent += passed
            if passed != _FARTHER and agent < end:
                out[unsigned(count)] = agent
                count, agent = count + 1, agent + 1
        return count, agent


@lru_cache(maxsize=64)
def gaps_for(probability: float) -> Gaps:
    if probability >= 1 - 1e-12:
        return Gaps(np.empty(0, np.uint64))
    reached = np.exp(np.arange(_OUTCOMES) * np.log1p(-probability))
    heights = np.append(reached[:-1] * probability, reached[-1]) * _OUTCOMES
    aliases, stack = np.empty((2, _OUTCOMES), np.int64)
    level_heights(heights, aliases, stack)
    heights[aliases == np.arange(_OUTCOMES)] = 0  # such a column is its own alias
    thresholds = (heights * 2.0 ** (64 - _INDEX_BITS)).astype(np.int64)
    return Gaps(thresholds.astype(np.uint64) << np.uint64(_INDEX_BITS) | aliases.astype(np.uint64))
