"""Calling any learner from one compiled loop.

A kernel that took learners as arguments would be compiled for every pair of them. Instead each
class of learner is compiled once, into two C functions, and the loop calls these by address.
"""

from functools import cache
from typing import NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic

from popsim.core.compiled import CFunction, Integers, c_function, kernel
from popsim.core.intrinsics import Generated, Values
from popsim.core.numba_internals import size_in_memory
from popsim.core.stream import Stream
from popsim.learning.protocol import Feedback, Learning, Turn

_WHOLE, _REAL = types.int64, types.float64
_TURN = _WHOLE, _WHOLE, _REAL, types.CPointer(types.uint64)
_FEEDBACK = _WHOLE, _WHOLE, _WHOLE, _REAL, _REAL, _WHOLE


class Binding(NamedTuple):
    """Addresses, which hold for as long as the learner and `keep` live."""

    learner: int
    act: int
    learn: int
    keep: object


def bind(learner: Learning) -> Binding:
    kind = numba.typeof(learner)
    act, learn, size = _compiled(kind)
    memory = np.zeros(size // 8 + 1, np.int64)
    _pack(learner, memory)
    return Binding(learner=memory.ctypes.data, act=act.address, learn=learn.address, keep=memory)


@cache
def _compiled(kind: types.Type) -> tuple[CFunction, CFunction, int]:
    act = c_function(_act, (types.CPointer(kind), *_TURN), _WHOLE)
    learn = c_function(_learn, (types.CPointer(kind), *_FEEDBACK), _WHOLE)
    return act, learn, size_in_memory(kind)


def _act(pointer: object, state: int, played: int, signal: float, stream: Stream) -> int:
    return _load(pointer).act(Turn(state, played, signal, stream))


def _learn(
    pointer: object, state: int, own: int, other: int, reward: float, theirs: float, following: int
) -> int:
    _load(pointer).learn(Feedback(state, own, other, reward, theirs, following))
    return 0


@kernel
def _pack(learner: Learning, memory: Integers) -> None:
    """Write the learner's numbers, and the places of its arrays, as compiled code reads them."""
    _store(learner, memory.ctypes.data)


@intrinsic
def _store(typing: Context, value: types.Type, address: types.Type) -> Generated:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: Values
    ) -> ir.Value:
        place = builder.inttoptr(values[1], context.get_data_type(value).as_pointer())
        context.pack_value(builder, value, values[0], place)
        return context.get_dummy_value()

    return types.none(value, address), generate


@intrinsic
def _load(typing: Context, pointer: types.CPointer) -> Generated:
    """Unlike `pointer[0]`, this also reads booleans."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: Values
    ) -> ir.Value:
        return context.unpack_value(builder, pointer.dtype, values[0])

    return pointer.dtype(pointer), generate
