import importlib
import inspect
import pkgutil
from collections import defaultdict

import numba
import numpy as np

import popsim
from popsim.core.compiled import Compiled, c_function, call_address, kernel
from popsim.core.intrinsics import select
from popsim.theory.drift import Equation
from popsim.theory.solver import derivatives


def test_a_function_is_called_by_address_from_kernels_and_from_python_alike():
    def mixed(real, whole):
        return real / 4 + whole

    def calls(first, second):
        return call_address(first, (1.0, 2)), call_address(second, (8.0, 2**40), np.int64)

    arguments = numba.float64, numba.int64
    real, whole = (c_function(mixed, arguments, result) for result in arguments)
    for caller in (calls, kernel(calls)):
        found = caller(real.address, whole.address)
        assert (found, type(found[1])) == ((2.25, 2**40 + 2), int)


def test_a_kernel_passes_pointers():
    def second(numbers):
        return numbers[1]

    function = c_function(second, [numba.types.CPointer(numba.float64)], numba.float64)
    read = kernel(lambda address, array: call_address(address, (array.ctypes.data,)))
    assert read(function.address, np.array([3.0, 4.0])) == 4


def test_select_is_a_conditional_expression():
    def positive_part(number):
        return select(number > 0, number, 0)

    for function in (positive_part, kernel(positive_part)):
        assert [function(2.5), function(-1.0)] == [2.5, 0]


def test_code_from_outside_popsim_is_never_kept_on_disk(tmp_path, monkeypatch):
    class Constant(Equation):
        rate: float

        def derivative(self, state, out):
            out[0] = self.rate

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    out = np.zeros((1, 1))
    derivatives(Constant(7.0), np.zeros((1, 1)), out)
    assert (out[0, 0], list(tmp_path.iterdir())) == (7, [])


def test_methods_of_one_name_take_equally_many_arguments():
    """Otherwise a kernel fails to compile, but only if the other class was imported first."""
    for module in pkgutil.walk_packages(popsim.__path__, "popsim."):
        if not module.name.startswith(("popsim.app", "popsim.__main__")):
            importlib.import_module(module.name)
    counts, classes = defaultdict(set), [Compiled]
    for record in classes:
        classes += record.__subclasses__()
        for name, method in vars(record).items():
            if inspect.isfunction(method) and not name.startswith("_"):
                counts[name].add(len(inspect.signature(method).parameters))
    assert len(counts) > 100
    assert [name for name, found in counts.items() if len(found) > 1] == []
