"""The wait for a first result, with figures saved, starting from an empty cache of machine code.

Times are given in units of importing Mesa, Numba and pyplot, so that machines can be compared.
With `--cpu` they are processor time, which is less disturbed by other programs.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.timing import print_row
from popsim.rules.catalog import RULES
from popsim.scenario.builtin import list_scenarios
from popsim.scenario.kinds import route

FIRST, SECOND, OTHER_RULE, OTHER_SCENARIO = 5, 2, 4, 8  # the targets


def clock():
    if "--cpu" in sys.argv:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return time.perf_counter()


def seconds(arguments, cache):
    """Bytecode is written and kept, as it is in an installation."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": ""}
    with tempfile.TemporaryDirectory() as folder:
        start = clock()
        command = [sys.executable, *arguments]
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        return clock() - start


def main(scratch):
    run, cache = ["-m", "popsim", "run"], scratch / "cache"
    seconds([*run, "hawk-dove"], scratch / "warm-up")
    unit = min(seconds(["-c", "import mesa, numba, matplotlib.pyplot"], cache) for _ in range(3))
    print(f"The unit is {unit:.2f} s.")

    def measure(arguments, target, cache):
        taken = seconds([*run, *arguments], cache)
        verdict = f"{target}{'' if taken / unit <= target else ', missed'}"
        print_row(f"`{' '.join(arguments)}`", f"{taken:.1f}", f"{taken / unit:.1f}", verdict)

    print_row("`popsim run ...`", "Seconds", "Units", "Target", heading=True)
    measure(["hawk-dove"], FIRST, cache)
    measure(["hawk-dove"], SECOND, cache)
    others = [(["hawk-dove", "--set", f"revision.rule={rule}"], OTHER_RULE) for rule in RULES]
    others += [([name], OTHER_SCENARIO) for name in list_scenarios() if not route(name, None)[1]]
    for number, (arguments, target) in enumerate(others):
        # Each finds only what Hawk-Dove left, and gains nothing from those before it.
        measure(arguments, target, shutil.copytree(cache, scratch / str(number)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
