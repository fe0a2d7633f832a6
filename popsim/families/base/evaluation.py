"""Formulas over whole arrays, with the machine code that agents call."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from popsim.core.compiled import Floats, kernel
from popsim.core.deferred import Deferred
from popsim.core.formulas.program import Code, Player
from popsim.core.formulas.scope import GROUP_SIZE, ONE_AGENT
from popsim.process import Process

_SECONDS = 1e-5  # for one call of a formula from plain Python


class Players(NamedTuple):
    """Agents without attributes as formulas see them, in arrays that broadcast together."""

    fitness: Floats | float = 0.0
    strategy: ArrayLike = 0
    degree: ArrayLike = 0


def slots_for(process: Process, counts: ArrayLike, local: ArrayLike = 0.0) -> Floats:
    """What formulas read at these counts, with a group's counts or the shares nearby as `local`.

    Both have the strategies on their last axis, and broadcast together.
    """
    if not process.environment:
        return np.zeros(1)  # nothing reads them
    scope = process.environment.scope
    shares, around = np.broadcast_arrays(np.divide(counts, process.size_of), local)
    slots = np.tile(scope.new_slots(), (*shares.shape[:-1], 1))
    slots[..., scope.shares : scope.local] = shares
    slots[..., scope.local :] = around
    slots[..., ONE_AGENT] = 1 / process.size
    slots[..., GROUP_SIZE] = around.sum(axis=-1)
    return slots


def values_of(
    code: Code, case: ArrayLike, slots: Floats, own: Players, other: Players, where: ArrayLike
) -> Floats:
    """All arguments broadcast together, but for the last axis of `slots`.

    Outside `where` the value is 0, since a formula need not have one where it is never asked.
    """
    rows = np.arange(slots[..., 0].size).reshape(slots.shape[:-1])
    arguments = [case, rows, *own, *other]
    shape = np.broadcast_shapes(np.shape(where), *map(np.shape, arguments))
    asked = np.broadcast_to(where, shape)
    calls = np.empty((len(arguments), np.count_nonzero(asked)))
    for row, argument in zip(calls, arguments, strict=True):
        row[:] = np.broadcast_to(argument, shape)[asked] if np.ndim(argument) else argument
    found = np.empty(calls.shape[1])
    listed = np.array(slots.reshape(rows.size, -1), order="C")
    Deferred(_evaluate, code, _SECONDS)(len(found), calls, listed, found)
    values = np.zeros(shape)
    values[asked] = found
    return values


@kernel
def _evaluate(code: Code, calls: Floats, slots: Floats, values: Floats) -> None:
    for k in range(len(values)):
        own = Player(calls[2, k], calls[3, k], calls[4, k], 0)
        other = Player(calls[5, k], calls[6, k], calls[7, k], 0)
        values[k] = code.evaluate(int(calls[0, k]), slots[int(calls[1, k])], own, other)
