"""How popsim uses Numba: cached kernels, records with methods, and calls by address.

A kernel takes records whose methods it calls like any object's. Numba compiles and caches one
version for each combination of classes, so a run compiles only what it uses and pays nothing for
the indirection.
"""

import ctypes
import inspect
from collections import namedtuple
from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import (
    Any,
    ClassVar,
    NoReturn,
    Protocol,
    Self,
    SupportsInt,
    TypeVar,
    dataclass_transform,
)

import numba
import numpy as np
from numba import types
from numba.extending import overload, overload_method
from numpy.typing import NDArray

from popsim.core.errors import ScenarioError
from popsim.core.intrinsics import call_c_function
from popsim.core.numba_internals import (
    InlinedCompiler,
    KernelCompiler,
    new_c_function,
    with_disk_cache,
)

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]
Booleans = NDArray[np.bool_]
Function = TypeVar("Function", bound=Callable[..., Any])

# Indexing by `unsigned(k)` spares a kernel Numba's check for negative indices.
unsigned: Callable[[SupportsInt], int] = np.uint64  # type: ignore[assignment]
signed: Callable[[SupportsInt], int] = np.int64  # type: ignore[assignment]

# Reference counting on every array in every call would cost more than the work itself.
# Compiled code therefore never allocates: its caller passes scratch arrays.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INLINED = {
    **_OPTIONS,
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": InlinedCompiler,
}


def _refuse_without_jit() -> NoReturn:
    raise ScenarioError(
        "NUMBA_DISABLE_JIT is set, but popsim's agents and solvers need Numba's compiler: they "
        "work on addresses and on integers that wrap around. Unset NUMBA_DISABLE_JIT."
    )


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, so threads run in parallel."""
    if numba.config.DISABLE_JIT:
        return wraps(function)(lambda *_, **__: _refuse_without_jit())  # type: ignore[return-value]
    options = {"nogil": True, "no_cfunc_wrapper": True, "pipeline_class": KernelCompiler}
    return with_disk_cache(numba.njit(**options, **_OPTIONS)(function))


class CFunction(Protocol):
    """Machine code for `call_address`. The address holds for as long as this object lives."""

    address: int


def c_function(
    function: Callable[..., object],
    arguments: Sequence[types.Type],
    result: types.Type,
    allocates: bool = False,
) -> CFunction:
    """Compile a function for these Numba types, to be called by its address.

    It is kept on disk if it is popsim's own, and so is any function that it captures.
    """
    if numba.config.DISABLE_JIT:
        _refuse_without_jit()
    return new_c_function(function, arguments, result, _OPTIONS | {"_nrt": allocates})


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return numba.extending.register_jitable(**_INLINED)(function)


@dataclass_transform(frozen_default=True)
class Compiled(tuple):
    """A record whose methods kernels can call. It is a named tuple that can be inherited from.

    A subclass has the fields of its base, and then those that it declares. Throughout popsim,
    methods of one name must take the same number of arguments, and name alike any that a kernel
    passes by keyword.
    """

    _fields: ClassVar[tuple[str, ...]] = ()
    # If so, a kernel that takes it is not unrolled or vectorized, and compiles in half the time.
    has_short_loops: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        inherited = [name for name in cls._fields if name != "nothing"]
        fields = list(dict.fromkeys([*inherited, *inspect.get_annotations(cls)]))
        for name, method in vars(cls).items():
            if inspect.isfunction(method) and not name.startswith("_"):
                _register_method(name, method)
        # Numba would take a tuple without fields for a plain one.
        defaults = None if fields else [0]
        record = namedtuple(cls.__name__, fields or ["nothing"], defaults=defaults)  # type: ignore[misc]
        for name, member in vars(record).items():
            if name not in ("__doc__", "__module__", "__slots__"):
                setattr(cls, name, member)

    # Each subclass gets the next two from `namedtuple`.

    def _replace(self, **changes: object) -> Self:
        """A copy with other values in some fields."""
        raise NotImplementedError

    def _asdict(self) -> dict[str, Any]:
        """Its fields by name, as a subclass takes them."""
        raise NotImplementedError


_method_names: set[str] = set()


def _register_method(name: str, example: Callable[..., object]) -> None:
    """Let kernels call the method of this name, of whichever class has one."""
    if name in _method_names:
        return
    _method_names.add(name)

    @overload_method(types.BaseNamedTuple, name, jit_options=_INLINED, strict=False)
    @wraps(example)
    def choose_by_class(self: types.BaseNamedTuple, *_: types.Type, **__: types.Type) -> object:
        return getattr(self.instance_class, name, None)


def call_address(address: int, arguments: tuple[object, ...], result: type = np.float64) -> Any:
    """Call the C function at `address` with a tuple of numbers and pointers.

    One compiled loop then serves every rule, formula and learner. `result` is the NumPy type that
    the function returns. Plain Python can call this too, with floats and 64-bit whole numbers.
    """
    return _callable_at(address, result, *map(type, arguments))(*arguments)


@cache
def _callable_at(address: int, *kinds: type) -> Callable[..., Any]:
    return ctypes.CFUNCTYPE(*map(np.ctypeslib.as_ctypes_type, kinds))(address)


@overload(call_address, jit_options=_INLINED, strict=False)
def _compiled_call_address(
    address: types.Type, arguments: types.Type, result: object = None
) -> object:
    returned = getattr(result, "instance_type", types.float64)
    return lambda address, arguments, result=None: call_c_function(address, arguments, returned)
