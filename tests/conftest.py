import gc
import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

os.environ["MPLBACKEND"] = "agg"
gc.set_threshold(200_000)  # compiling makes so many objects that the default costs a tenth more

# The first example may compile a kernel, so there is no deadline.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _close_figures():
    """Or pyplot would warn, in whichever test opens the 21st."""
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `popsim ARGUMENTS` in an empty folder, and gives its exit code and output."""
    from popsim.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["popsim", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return subprocess.CompletedProcess(arguments, stopped.value.code, *capsys.readouterr())

    return run
