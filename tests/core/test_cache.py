"""The cache of machine code, tried by fresh processes on a small copy of the package."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from popsim.core import cache
from popsim.core.startup import NOTICE
from popsim.rules import catalog
from popsim.rules.functions import code_of
from popsim.rules.rule import Rule

KERNEL = """
from popsim.core.compiled import kernel
from popsim.protocol import amount

@kernel
def add(number):
    return number + amount()

def scaling(factor):
    return lambda x: factor * x
"""
# Numba takes the helper in without any mark in its own file.
HELPER = "from popsim.core.compiled import inlined\namount = inlined(lambda: {})\n"
SCRIPT = """
import numba
from popsim.core.compiled import c_function, call_address
from popsim.core.startup import as_command
from popsim.adding import add, scaling

def scaled(factor):
    function = c_function(scaling(factor), [numba.float64], numba.float64)
    return call_address(function.address, (3.0,))

with as_command():
    print({})
"""


@pytest.fixture
def checkout(tmp_path):
    package = tmp_path / "checkout" / "popsim"
    shutil.copytree(Path(cache.__file__).parent, package / "core")
    (package / "__init__.py").touch()
    (package / "adding.py").write_text(KERNEL)
    (package / "protocol.py").write_text(HELPER.format(1))
    return package.parent


def start(checkout, expression, **variables):
    variables = {"NUMBA_CACHE_DIR": str(checkout.parent / "cache")} | variables
    command = [sys.executable, "-B", "-c", SCRIPT.format(expression)]
    return subprocess.Popen(
        command, cwd=checkout, env=os.environ | variables, stdout=-1, stderr=-1, text=True
    )


def finish(process):
    """What it printed, and whether it said that it compiled."""
    printed, remarks = process.communicate()
    assert (process.returncode, remarks.replace(NOTICE + "\n", "", 1)) == (0, "")
    return printed.strip(), bool(remarks)


def test_code_is_kept_wherever_the_source_lies_until_what_it_imports_changes(checkout):
    assert finish(start(checkout, "add(1)")) == ("2", True)
    moved = checkout.rename(checkout.with_name("moved"))
    assert finish(start(moved, "add(1)")) == ("2", False)
    (moved / "popsim" / "unrelated.py").write_text("# a comment")
    assert finish(start(moved, "add(1)")) == ("2", False)
    (moved / "popsim" / "protocol.py").write_text(HELPER.format(5))
    assert finish(start(moved, "add(1)")) == ("6", True)


def test_processes_fill_a_cold_cache_together_and_closures_stay_apart(checkout):
    # In each process the closure is the first function of that name, and Numba numbers them alike.
    together = [
        start(checkout, "scaled(2), add(1)"),
        start(checkout, "scaled(3), add(0.5)"),
    ]
    assert [finish(process) for process in together] == [("6.0 2", True), ("9.0 1.5", True)]
    everything = "scaled(2), scaled(3), add(1), add(0.5)"
    assert finish(start(checkout, everything)) == ("6.0 9.0 2 1.5", False)


def test_emptied_and_garbled_entries_are_rebuilt(checkout):
    finish(start(checkout, "add(1), add(0.5)"))
    emptied, garbled = (checkout.parent / "cache").glob("popsim/*")
    emptied.write_bytes(b"")
    garbled.write_bytes(garbled.read_bytes().replace(b"add", b"sub"))
    assert finish(start(checkout, "add(1), add(0.5)")) == ("2 1.5", True)
    assert finish(start(checkout, "add(1), add(0.5)")) == ("2 1.5", False)


def test_code_is_not_kept_if_the_source_changes_under_the_process(checkout):
    edit = "open('popsim/protocol.py', 'a').write('#') and add(1)"
    assert finish(start(checkout, edit)) == ("2", True)
    assert not (checkout.parent / "cache").exists()


def test_kept_code_is_not_used_for_a_module_that_was_edited_and_reloaded(checkout):
    finish(start(checkout, "add(1)"))
    edit = f"open('popsim/protocol.py', 'w').write({HELPER.format(5)!r})"
    reload = "__import__('importlib').reload(__import__('sys').modules['popsim.{}'])"
    steps = [edit, reload.format("protocol"), reload.format("adding") + ".add(1)"]
    assert finish(start(checkout, " and ".join(steps))) == ("6", True)


def test_python_rules_do_not_get_each_others_code(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    for function in (catalog.imitation, catalog.fermi):
        code = code_of(Rule.of(function), [[0.25]], checked=True)
        assert code.of_fitnesses(0, 1.0, 3.0) == pytest.approx(function(1.0, 3.0, 0.25))


def test_without_the_compiler_a_kernel_says_why_it_cannot_run(checkout):
    _, remarks = start(checkout, "add(1)", NUMBA_DISABLE_JIT="1").communicate()
    assert "ScenarioError: NUMBA_DISABLE_JIT is set" in remarks


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    cache.write_entry("key", b"code")
    assert cache.read_entry("key") is None


def test_only_entries_that_were_lately_used_are_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    cache.write_entry("unused", b"old")
    cache.write_entry("used", b"old")
    (cache.folder() / "notes").touch()
    for path in cache.folder().iterdir():
        os.utime(path, (0, time.time() - (cache.KEPT_DAYS + 1) * 24 * 3_600))
    cache.read_entry("used")
    cache.write_entry("new", b"new")
    assert [cache.read_entry(key) for key in ("unused", "used", "new")] == [None, b"old", b"new"]
    assert (cache.folder() / "notes").exists()
