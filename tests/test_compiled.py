"""Numba's traps, which fail far from their cause."""

import importlib
import inspect
import pkgutil

import popsim
from popsim import compiled


def test_no_field_has_the_name_of_a_compiled_method():
    """Such a method would hide the field, in whichever process had imported both."""
    clashes = set()
    packages = ("games", "rules", "population", "theory")
    modules = [
        importlib.import_module(found.name)
        for found in pkgutil.walk_packages(popsim.__path__, "popsim.")
        if found.name.split(".")[1] in packages
    ]
    for module in (each for each in modules if "popsim.compiled" in inspect.getsource(each)):
        for name, cls in inspect.getmembers(module, inspect.isclass):
            if issubclass(cls, tuple) and cls.__module__ == module.__name__:
                clashes |= {
                    (name, field) for field in cls._fields if field in compiled._method_names
                }
    assert not clashes
