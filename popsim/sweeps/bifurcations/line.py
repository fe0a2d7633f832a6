"""The rest points along one key, with values added wherever they change."""

import math
from bisect import bisect_left, insort
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import pairwise

from popsim.sweeps.bifurcations.rests import Rests

_RESOLUTION = 3e-8  # of a value: six digits, and one to spare
_ZERO = 1e-9  # of the smallest value of the grid: what is nearer to 0 counts as 0
_FEWEST_VALUES = 33  # a coarser grid is filled in, so that it misses less and draws curves
_MOST_ADDED = 5_000  # values, of which a bifurcation takes about 20
_BESIDE = 0.1  # of a step: where to look, if the change seems to lie at the step's very end


class Line:
    """`rests_at` gives None for a value that fails. With `whole`, only whole numbers are added."""

    def __init__(
        self, rests: Mapping[float, Rests], rests_at: Callable[[float], Rests | None], whole: bool
    ) -> None:
        self.rests, self.whole, self.rests_at = dict(rests), whole, rests_at
        self.values = sorted(rests)
        self._zero = _ZERO * min(filter(None, map(abs, rests)), default=1.0)
        self._most_values = len(rests) + _MOST_ADDED

    @cached_property
    def greatest_growth(self) -> float:
        """The size of the largest real part of an eigenvalue, at any value."""
        points = (point for rests in self.rests.values() for point in rests.points)
        return max((abs(growth) for point in points for growth in point.growths), default=0.0)

    def refine(self) -> None:
        """Halve each step in which something happens, until it is narrow."""
        steps = deque(pairwise(self.values))
        while steps and len(self.values) < _FEWEST_VALUES:
            steps += self._split(*steps.popleft(), part=0.5)
        steps = deque(pairwise(self.values))
        while steps and len(self.values) < self._most_values:
            low, high = steps.popleft()
            if self.is_eventful(low, high):
                steps += self._split(low, high, self._likeliest_part(low, high))
        # An end that was meant to hit a bifurcation can miss it by rounding.
        for end, direction in () if self.whole else ((self.values[0], -1), (self.values[-1], 1)):
            value = end + direction * abs(end) * _RESOLUTION / 2
            if (found := self.rests_at(value)) and found.pattern != self.rests[end].pattern:
                self._add(value, found)

    def _add(self, value: float, rests: Rests) -> None:
        self.rests[value] = rests
        insort(self.values, value)

    def is_narrow(self, low: float, high: float) -> bool:
        if low <= 0 <= high:
            return high - low <= self._zero
        return high - low <= _RESOLUTION * max(abs(low), abs(high))

    def is_eventful(self, low: float, high: float) -> bool:
        """Of two neighboring values."""
        if self.rests[low].pattern != self.rests[high].pattern:
            return True
        # Two branches can cross and swap their stability, or a change can be undone within the
        # step. The pattern is then the same at both ends, but an eigenvalue heads for 0 from both.
        sides = [
            self._heading_for_zero(outer, end, high - low)
            for end, outer in ((low, self._beyond(low, -1)), (high, self._beyond(high, 1)))
            if outer is not None
        ]
        return bool(sides and not self.whole and set.intersection(*sides))

    def _beyond(self, value: float, direction: int) -> float | None:
        place = bisect_left(self.values, value) + direction
        return self.values[place] if 0 <= place < len(self.values) else None

    def _heading_for_zero(self, outer: float, end: float, width: float) -> set[int]:
        """The margins that would reach 0 within twice the `width`, which allows for a bend."""
        before, now = self.rests[outer], self.rests[end]
        if before.pattern != now.pattern:
            return set()
        reach = 2 * width / abs(end - outer)
        margins = enumerate(zip(before.margins, now.margins, strict=True))
        return {k for k, (earlier, margin) in margins if (earlier - margin) * reach > margin}

    def _likeliest_part(self, low: float, high: float) -> float:
        """A value that is unlike both its neighbors may be the very one at which they change."""
        for end, other, direction in ((low, high, -1), (high, low, 1)):
            here, outer = self.rests[end], self._beyond(end, direction)
            alone = outer is None or self.rests[outer].pattern != here.pattern
            if alone and (end == 0 or here.neutral > self.rests[other].neutral):
                return _BESIDE if end == low else 1 - _BESIDE
        return 0.5

    def _split(self, low: float, high: float, part: float) -> list[tuple[float, float]]:
        """Add a value at about this `part` of the step, if possible, and return the new steps."""
        for value in () if self.is_narrow(low, high) else self._candidates(low, high, part):
            if low < value < high and (found := self.rests_at(value)):
                self._add(value, found)
                return [(low, value), (value, high)]
        return []

    def _candidates(self, low: float, high: float, part: float) -> Iterator[float]:
        """There are several, since a formula may have no value at one."""
        if low < 0 < high:
            yield 0
        for each in (part, 0.382):
            aim = low + each * (high - low)
            if low > 0 and high > 10 * low:
                aim = low * (high / low) ** each
            slack = min(aim - low, high - aim) / 4
            yield round(aim) if self.whole else shortest(aim - slack, aim + slack)


def shortest(low: float, high: float) -> float:
    """The decimal with the fewest digits between them. It is quick in exact arithmetic, and hits a
    bifurcation at a round value exactly."""
    if low <= 0 <= high:
        return 0.0
    middle = math.fsum([low, high]) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(value for value in rounded if low <= value <= high)
