"""Jumping from one revising agent to the next, so that the others cost nothing."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from popsim.compiled import Integers, with_methods
from popsim.stream import Stream, bits

_INDEX_BITS = 10
_OUTCOMES = 1 << _INDEX_BITS
_FARTHER = _OUTCOMES - 1


@with_methods
class Gaps(NamedTuple):
    """The geometric distribution as Walker's alias table, which costs less than a logarithm.

    Outcome `k` passes over `k` agents. The last one means "at least so many", so draw again.
    """

    entries: Integers  # a threshold in the high bits, over the alias in the low ones

    def next_after(self, agent: int, end: int, stream: Stream) -> int:
        """The next reviser, or a number from `end` up if there is none."""
        low = np.uint64(_OUTCOMES - 1)
        while True:
            word = bits(stream)
            entry = self.entries[word & low]
            passed = np.int64((word if (word | low) < entry else entry) & low)
            agent += passed  # type: ignore[assignment]
            if passed != _FARTHER or agent >= end:
                return agent + 1


@with_methods
class NoGaps(NamedTuple):
    """Everyone revises."""

    stride: int = 1

    def next_after(self, agent: int, end: int, stream: Stream) -> int:
        return agent + 1


@lru_cache(maxsize=64)
def gaps_for(probability: float) -> Gaps | NoGaps:
    if probability >= 1 - 1e-12:
        return NoGaps()
    reached = np.exp(np.arange(_OUTCOMES) * np.log1p(-probability))
    heights = (np.append(reached[:-1] * probability, reached[-1]) * _OUTCOMES).tolist()
    entries = list(range(_OUTCOMES))  # a column that is never topped up is its own alias
    short = [k for k, height in enumerate(heights) if height < 1]
    tall = [k for k, height in enumerate(heights) if height >= 1]
    while short and tall:
        column, donor = short.pop(), tall[-1]
        entries[column] = int(heights[column] * 2 ** (64 - _INDEX_BITS)) << _INDEX_BITS | donor
        heights[donor] -= 1 - heights[column]
        if heights[donor] < 1:
            short.append(tall.pop())
    return Gaps(np.array(entries, dtype=np.uint64))
