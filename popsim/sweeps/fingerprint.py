"""Telling whether a sweep is the one that a folder holds, users' code included.

Pickle walks the values. It would record a function, class or module by its name alone, so those
of users are replaced by all that they consist of and refer to.

No library's hash does this. `joblib.hash` records a function by its name, and so misses a changed
global or helper. cloudpickle, and Dask's `tokenize` which is built on it, miss what a function
imports in its body, and give a user's class a new random number in each process.
"""

import dis
import hashlib
import io
import pickle
import sys
from collections.abc import Iterator
from dataclasses import fields
from functools import cached_property
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType

from popsim.games.arrays import as_arrays
from popsim.games.stochastic import StochasticGame
from popsim.rules.rule import Rule

# Code with one of these names reaches for something that cannot be followed.
_REACHING_OUT = {
    *("eval", "exec", "globals", "__import__", "import_module", "environ", "getenv", "input"),
    *("open", "load", "loadtxt", "genfromtxt", "fromfile", "memmap"),
}
# What Python itself keeps in a class or module.
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__slotnames__", "__annotations__", "__firstlineno__", "__doc__"),
    *("__builtins__", "__spec__", "__loader__", "__file__", "__cached__", "__path__", "_abc_impl"),
}
_PARTS_OF_CODE = (
    *("code", "consts", "names", "varnames", "freevars"),
    *("argcount", "kwonlyargcount", "flags", "exceptiontable"),
)


def fingerprint(value: object) -> str | None:
    """Equal only for values that act alike. None if that cannot be shown."""
    pickler = _Describer(file := io.BytesIO())
    try:
        pickler.dump(value)
    except Exception:  # an object may refuse to be pickled with any error
        return None
    return hashlib.sha256(file.getvalue()).hexdigest()


class _Describer(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=5)
        self.fast = True  # or else equal values would differ by whether they are one object
        self._seen: dict[object, int] = {}

    def persistent_id(self, value: object) -> object:
        """What to pickle in place of `value`; None for the value itself."""
        if type(value) in (str, int, float, list, tuple, dict):
            return None
        if isinstance(value, FunctionType | type | ModuleType):
            if value in self._seen:
                return self._seen[value]
            self._seen[value] = len(self._seen)
            return _definition(value)
        if isinstance(value, CodeType):
            return [getattr(value, f"co_{part}") for part in _PARTS_OF_CODE]
        if type(value) is set or type(value) is frozenset:
            return sorted(value, key=repr)
        if isinstance(value, CellType):
            return [value.cell_contents]
        if isinstance(value, MappingProxyType):
            return dict(value)
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, cached_property):
            return [value.func]
        if hasattr(value, "__wrapped__"):  # a static method, or a cached or compiled function
            return [type(value), value.__wrapped__]
        # These hold a token or caches, which differ between equal objects.
        if isinstance(value, Rule):
            return [getattr(value, field.name) for field in fields(value) if field.name != "token"]
        if isinstance(value, StochasticGame):
            return [as_arrays(value), value.discount]
        if hasattr(value, "nodes") and hasattr(value, "edges") and hasattr(value, "is_directed"):
            return [type(value), list(value.nodes(data=True)), list(value.edges(data=True))]
        return None


def _definition(value: FunctionType | type | ModuleType) -> list[object]:
    if isinstance(value, FunctionType):
        given = [value.__defaults__, value.__kwdefaults__, value.__closure__]
        if library := _library(value.__globals__.get("__name__", "")):
            made_for_a_user = "<locals>" in value.__code__.co_qualname  # as by a decorator
            return [library, value.__code__.co_qualname, given if made_for_a_user else None]
        return [value.__name__, value.__code__, given, vars(value), list(_referred_to(value))]
    if library := _library(value.__module__ if isinstance(value, type) else value.__name__):
        return [library, value.__name__]
    members = {name: member for name, member in vars(value).items() if name not in _BOOKKEEPING}
    return [value.__name__, getattr(value, "__bases__", ()), members]


def _library(module: str) -> str | None:
    """The name and version of installed code, which stand for it. None for a user's own."""
    package = sys.modules.get(name := module.partition(".")[0])
    version = getattr(package, "__version__", None)
    installed = version and "-packages" in str(getattr(package, "__file__", ""))
    known = installed or name == "popsim" or name in sys.stdlib_module_names
    return f"{module} {version}" if known else None


def _referred_to(function: FunctionType) -> Iterator[object]:
    """The globals and imports of a function, and of those nested in it."""
    codes, outside = [function.__code__], function.__globals__
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        if any(name in _REACHING_OUT or name.startswith("read_") for name in code.co_names):
            raise pickle.PicklingError
        steps = list(dis.get_instructions(code))
        for k, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in outside:
                yield outside[step.argval]
            elif step.opname == "IMPORT_NAME":
                level, names = steps[k - 2].argval, steps[k - 1].argval
                yield __import__(step.argval, outside, None, names, level)
