import os
import re
import subprocess
import sys
import threading
from types import ModuleType

import pytest

import popsim
from popsim.sweeps.fingerprint import fingerprint

PREAMBLE = """
import dataclasses, enum, functools, math, numba, numpy as np, popsim
from popsim import Learner
"""
# Each defines `it`, and acts differently if @ is 1 or 2.
PROGRAMS = {
    "class attribute": "class it(Learner): eager = @",
    "global of a method": "K = @\nclass it(Learner):\n def act(self, state): return K",
    "default of a method": "class it(Learner):\n def act(self, state, k=@): return k",
    "base class": "class A(Learner): k = @\nclass it(A):\n def f(self): return super().k",
    "instance": "class A(Learner): pass\nit = A()\nit.k = {'a', 'b', @}",
    "property": "class it:\n @property\n def k(self): return @",
    "static method": "class it:\n @staticmethod\n def k(): return @",
    "dataclass": "@dataclasses.dataclass\nclass A(Learner):\n k: int = @\nit = A()",
    "enum": "class A(enum.Enum): K = @\nit = lambda: A.K.value",
    "nested function": "K = @\ndef it(a, b):\n def inner(): return K\n return inner()",
    "argument's name": "it = popsim.Rule.of([lambda a, b, beta: beta, "
    "lambda a, b, lowest: lowest][@ - 1])",
    "keyword": "it = lambda own, other, *, k=@: k",
    "closure": "it = (lambda k: lambda: k)(@)",
    "helper's helper": "K = np.array([@])\nf = lambda: K\ng = lambda: f()\nit = lambda: g()",
    "compiled helper": "K = @\nf = numba.njit(lambda: K)\nit = lambda: f()",
    "cached helper": "K = @\nf = functools.cache(lambda: K)\nit = lambda: f()",
    "partial": "it = functools.partial(math.pow, @)",
    "recursion": "def it(n): return it(n - 1) if n else @",
    "module": "import helpers\nhelpers.K = @\nit = lambda: helpers.K",
    "late import": "import helpers\nhelpers.K = @\ndef it():\n from helpers import K\n return K",
    "library function": "f = [np.mean, np.median][@ - 1]\nit = lambda x: f(x)",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_any_change_of_users_code_shows_and_nothing_else_does(name, monkeypatch):
    def of_program(number, above=""):
        module = ModuleType("mine")
        monkeypatch.setitem(sys.modules, "mine", module)
        monkeypatch.setitem(sys.modules, "helpers", ModuleType("helpers"))
        exec(above + PREAMBLE + re.sub(r"@(?!\w)", number, PROGRAMS[name]), vars(module))
        return fingerprint(module.it)

    first = of_program("1")
    assert first == of_program("1", above="unrelated = 3\n")
    assert None not in (first, second := of_program("2"))
    assert first != second


def test_what_cannot_be_followed_has_no_fingerprint():
    lock = threading.Lock()
    assert fingerprint(lambda: lock) is None
    assert fingerprint(lambda: globals()["K"]) is None
    assert fingerprint(lambda: popsim.load("earlier")) is None


def test_a_fresh_process_gives_the_same_fingerprint():
    program = (
        "from popsim.sweeps.fingerprint import fingerprint\n"
        "NAMES = {'a', 'b', 'c', 'd'}\n"
        "class Mine:\n def act(self): return len(NAMES)\n"
        "print(fingerprint([Mine, Mine()]))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        ).strip()
        for seed in ("1", "2")
    )
    assert first == second != "None"
