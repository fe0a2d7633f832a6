"""All that popsim needs of Numba beyond its public interface.

A mistake here can kill the process, so pyproject.toml allows only the versions that CI tests.
"""

import pickle
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import ir
from llvmlite.binding import ModuleRef
from numba import types
from numba.core import serialize, sigutils
from numba.core.base import BaseContext
from numba.core.ccallback import CFunc
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.typing import Signature
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, models, register_model

from popsim.core import cache
from popsim.core.startup import compilations


class _Fragment(JITCodeLibrary):
    """LLVM code that only ever becomes part of its callers."""

    def _optimize_functions(self, module: ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class InlinedCompiler(Compiler):
    """Gives a function no optimization or machine code of its own.

    Numba would otherwise optimize and assemble a helper once more for each level of calls above it.
    """

    def compile_extra(self, function: Callable[..., object]) -> CompileResult:
        state = self.state
        state.library = _Fragment(state.targetctx.codegen(), function.__qualname__)
        state.flags.no_compile = True
        result = super().compile_extra(function)
        # Callers find a function by its entry point, which must be a built-in of its own.
        entry_point = object().__sizeof__
        result.target_context.insert_user_function(entry_point, result.fndesc, [result.library])
        return result._replace(entry_point=entry_point)


class _Kernel(JITCodeLibrary):
    """Optimized once. Numba's first round is for counting references, which kernels do not."""

    compact = False

    def add_ir_module(self, module: ir.Module) -> None:
        if self.compact or module.name == "wrapper":  # which only unpacks the arguments
            for function in module.functions:
                if not function.is_declaration:
                    function.attributes.add("optsize")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        passes = self._codegen._module_pass_manager()
        manager, *builder = passes if isinstance(passes, tuple) else [passes]  # from Numba 0.62 on
        manager.run(self._final_module, *builder)


class KernelCompiler(Compiler):
    def compile_extra(self, function: Callable[..., object]) -> CompileResult:
        state = self.state
        state.library = _Kernel(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        classes = _classes_in(state.args)
        state.library.compact = any(getattr(each, "has_short_loops", False) for each in classes)
        return super().compile_extra(function)


class _DiskCache:
    """Stands in for Numba's cache, which misses edits to a callee, and whose index can break."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        self.cache_path = cache.folder()

    def key(self, arguments: Sequence[types.Type]) -> str | None:
        """None for code whose edits the digest of the source cannot show, such as a user's."""
        captured = [cell.cell_contents for cell in self._function.__closure__ or ()]
        parts: list[Any] = [self._function, *filter(callable, captured), *_classes_in(arguments)]
        if not (source := cache.source_digest([part.__module__ for part in parts])):
            return None
        names = [f"{part.__module__}.{part.__qualname__}" for part in parts]
        constants = [value for value in captured if not callable(value)]
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        settings = int(numba.config.OPT), numba.config.BOUNDSCHECK
        processor = cpu_target.target_context.codegen().magic_tuple()
        kinds = list(map(str, arguments))
        return repr((source, names, constants, kinds, versions, settings, processor))

    def load_overload(self, signature: Signature, context: BaseContext) -> CompileResult | None:
        key = self.key(sigutils.normalize_signature(signature)[0])
        if not key or not (content := cache.read_entry(key)):
            compilations.info("Compiling %s", self._function.__qualname__)
            return None
        # Numba would import all its compiler here. Loading needs only the runtime's symbols.
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Signature, result: CompileResult) -> None:
        key = self.key(sigutils.normalize_signature(signature)[0])
        if key and not result.library.has_dynamic_globals:  # addresses hold for one process
            cache.write_entry(key, serialize.dumps(result._reduce()))


def _classes_in(kinds: Sequence[types.Type]) -> Iterator[type]:
    for kind in kinds:
        if isinstance(kind, types.BaseNamedTuple):
            yield kind.instance_class
        if isinstance(kind, types.BaseTuple):
            yield from _classes_in(kind.types)
        elif isinstance(kind, types.CPointer):
            yield from _classes_in([kind.dtype])


def with_disk_cache(compilable: Any) -> Any:
    """Keep the machine code of a jitted or C function between processes."""
    compilable._cache = _DiskCache(compilable.__wrapped__)
    return compilable


def has_machine_code(kernel: Any, arguments: Sequence[object]) -> bool:
    """Whether a call with these arguments would need no compilation."""
    if numba.config.DISABLE_JIT:
        return False
    kinds = tuple(map(kernel.typeof_pyval, arguments))
    key = kernel._cache.key(kinds)
    return kinds in kernel.overloads or bool(key and cache.read_entry(key))


def machine_code_for(kernel: Any, arguments: Sequence[object]) -> Callable[..., Any]:
    """The kernel for arguments of just these types, which it then no longer checks."""
    return kernel.compile(tuple(map(kernel.typeof_pyval, arguments)))


def new_c_function(
    function: Callable[..., object],
    arguments: Sequence[types.Type],
    result: types.Type,
    options: Mapping[str, object],
) -> Any:
    """As `numba.cfunc`, which cannot be given a cache before it compiles."""
    compiled = with_disk_cache(CFunc(function, (tuple(arguments), result), {}, dict(options)))
    compiled.compile()
    return compiled


def size_in_memory(kind: types.Type) -> int:
    """The bytes that compiled code takes to store a value of this Numba type."""
    context = cpu_target.target_context
    return context.get_abi_sizeof(context.get_data_type(kind))


for _kind in (types.NamedTuple, types.NamedUniTuple):

    @infer_getattr
    class _FieldsFirst(AttributeTemplate):
        """Otherwise one class's method would hide every other class's field of that name."""

        key = _kind

        def generic_resolve(self, owner: types.BaseNamedTuple, name: str) -> types.Type | None:
            return owner[owner.fields.index(name)] if name in owner.fields else None


@register_model(types.NamedTuple)
class _PassedWhole(models.TupleModel):
    """popsim's named tuples are one argument each.

    Numba would take one apart into hundreds at every call, which is most of the time to compile.
    """

    def _is_ours(self) -> bool:
        return self.fe_type.instance_class.__module__.startswith("popsim.")

    def get_argument_type(self) -> ir.Type:
        return self.get_value_type() if self._is_ours() else super().get_argument_type()

    def as_argument(self, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        return value if self._is_ours() else super().as_argument(builder, value)

    def from_argument(self, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        return value if self._is_ours() else super().from_argument(builder, value)
