"""Running a kernel as plain Python, for as long as that is quicker than compiling it.

Which of the two runs depends on the cache and on the clock, so both must give the same bits.
They do if the kernel keeps to 64-bit numbers that do not wrap around, to arithmetic and `math`, and
to `power` in place of `**`. Give each such kernel a test that compares them.
"""

import math
from collections.abc import Hashable
from time import perf_counter
from typing import Any

import numpy as np

from popsim.core.compiled import inlined
from popsim.core.numba_internals import has_machine_code

# Compiling takes about this long for each number or array in a kernel's first argument. To wait as
# long before compiling costs at most twice as much as the better choice would have.
SECONDS_PER_FIELD = 0.025
_patience: dict[Hashable, float] = {}  # seconds left, by kernel and its first argument's classes


class Deferred:
    """A kernel with its first argument.

    `seconds` estimates a unit of its work in plain Python, until a call has been timed.
    """

    def __init__(self, kernel: Any, subject: tuple[object, ...], seconds: float) -> None:
        self._kernel, self._subject, self._seconds = kernel, subject, seconds
        self._key = kernel, _classes(subject)
        self._compiled = False

    def __call__(self, units: int, *arguments: object) -> Any:
        """Call the kernel, for so many units of work, with the rest of its arguments."""
        if not self._compiled:
            self._compiled = self._worth_compiling(units, (self._subject, *arguments))
        if self._compiled:
            return self._kernel(self._subject, *arguments)
        began = perf_counter()
        with np.errstate(all="ignore"):  # as in compiled code
            result = self._kernel.__wrapped__(self._subject, *arguments)
        taken = perf_counter() - began
        _patience[self._key] -= taken
        if units:
            self._seconds = taken / units
        return result

    def expect(self, units: float) -> None:
        """Tell of work to come, so that no patience is wasted where it will not suffice."""
        if units * self._seconds > _patience.get(self._key, math.inf):
            _patience[self._key] = -math.inf

    def _worth_compiling(self, units: int, arguments: tuple[object, ...]) -> bool:
        if self._key not in _patience:
            at_hand = has_machine_code(self._kernel, arguments)
            seconds = SECONDS_PER_FIELD * _count_fields(self._subject)
            _patience[self._key] = -math.inf if at_hand else seconds
        self.expect(units)
        return _patience[self._key] < 0


def _classes(value: tuple[object, ...]) -> Hashable:
    return type(value), *(_classes(field) for field in value if isinstance(field, tuple))


def _count_fields(value: object) -> int:
    return sum(map(_count_fields, value)) if isinstance(value, tuple) else 1


@inlined
def power(base: float, exponent: int) -> float:
    """`base ** exponent` by repeated squaring, as Numba has it. Python's own rounds otherwise."""
    result = 1.0
    while exponent:
        if exponent & 1:
            result *= base
        base, exponent = base * base, exponent >> 1
    return result
