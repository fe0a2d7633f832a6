"""Single instructions of the processor that kernels need, and that Numba does not offer.

Each is written in LLVM's own terms. A `generate` function takes Numba's context, LLVM's builder,
the call's signature and the values of its arguments.
"""

from collections.abc import Sequence
from typing import TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic, lower_builtin, type_callable

Value = TypeVar("Value")
Values = Sequence[ir.Value]
Generated = tuple[Signature, object]


def select(condition: object, if_true: Value, if_false: Value) -> Value:
    """A conditional expression without a branch, for conditions that a processor cannot guess."""
    return if_true if condition else if_false


@type_callable(select)
def _type_of_select(typing: Context) -> object:
    def signature(condition: types.Type, if_true: types.Type, if_false: types.Type) -> Signature:
        kind = typing.unify_types(if_true, if_false)
        return kind(types.boolean, kind, kind)

    return signature


@lower_builtin(select, types.boolean, types.Any, types.Any)
def _select(_: BaseContext, builder: ir.IRBuilder, __: Signature, values: Values) -> ir.Value:
    chosen = builder.select(*values)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


# In a kernel as in Python, `typing.cast` returns its value as it is.
@type_callable(cast)
def _type_of_cast(typing: Context) -> object:
    return lambda kind, value: value


@lower_builtin(cast, types.Any, types.Any)
def _cast(_: BaseContext, builder: ir.IRBuilder, __: Signature, values: Values) -> ir.Value:
    return values[1]


@intrinsic
def call_c_function(
    typing: Context, address: types.Type, arguments: types.Type, result: types.Type
) -> Generated:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Values
    ) -> ir.Value:
        given = [builder.extract_value(values[1], k) for k in range(len(arguments))]
        returned = context.get_value_type(signature.return_type)
        prototype = ir.FunctionType(returned, [value.type for value in given])
        return builder.call(builder.inttoptr(values[0], prototype.as_pointer()), given)

    return result.instance_type(address, arguments, result), generate


@intrinsic
def scalar_item(typing: Context, array: types.Array, index: types.Type) -> Generated:
    """`array[index]` of a contiguous array, in a way that keeps LLVM from vectorizing the loop.

    Over an agent's few neighbors, gather instructions take twice as long as plain loads.
    """

    def generate(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: Values
    ) -> ir.Value:
        data = context.make_array(array)(context, builder, values[0]).data
        alignment = array.dtype.bitwidth // 8
        return builder.load_atomic(builder.gep(data, values[1:]), "unordered", alignment)

    return array.dtype(array, types.int64), generate


@intrinsic
def prefetch(typing: Context, array: types.Array, index: types.Type) -> Generated:
    """Start to load `array[index]` into the cache. An index outside the array does no harm."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: Values
    ) -> ir.Value:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, values[1:]), ir.IntType(8).as_pointer())
        whole = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, whole, whole, whole])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, whole(0), whole(3), whole(1)])  # read, keep, data
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


@intrinsic
def ones_in(typing: Context, word: types.Type) -> Generated:
    """The number of bits that are set."""
    return types.int64(types.uint64), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def on_the_stack(typing: Context, word: types.Type) -> Generated:
    """A pointer to a copy of the word on the caller's stack, which LLVM can keep in a register."""

    def generate(_: BaseContext, builder: ir.IRBuilder, __: Signature, values: Values) -> ir.Value:
        return cgutils.alloca_once_value(builder, values[0])

    return types.CPointer(types.uint64)(types.uint64), generate


@intrinsic
def high_half_of_product(typing: Context, left: types.Type, right: types.Type) -> Generated:
    def generate(_: BaseContext, builder: ir.IRBuilder, __: Signature, values: Values) -> ir.Value:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(values[0], wide), builder.zext(values[1], wide))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), generate
