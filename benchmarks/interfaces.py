"""Models with formulas, attributes and networks through every interface, at two sizes."""

import subprocess
import sys
import tempfile

from benchmarks.timing import print_row, seconds_per_unit, timed  # isort: skip

from playwright.sync_api import sync_playwright

import popsim
from benchmarks.app import COUNT_FRAMES, playing
from tests.app.driving import find_chromium

SIZES = 10_000, 102_400  # squares, for the lattices
SCENARIOS = (
    "loners",
    "oscillating-commons",
    "stern-judging",
    "evolutionary-branching",
    "q-learning-lattice",
    "logistic-growth",
    "spirals",
    "rewiring-voters",
)
ON_LATTICE = ("q-learning-lattice", "spirals")


def measure(window, name, size):
    side = round(size**0.5)
    keys = {"shape": [side, side]} if name in ON_LATTICE else {"size": size}
    keys |= {"K": size} if name == "logistic-growth" else {}
    keys |= {"duration": 40, "replicates": 1}
    model = popsim.PopulationModel(name, **keys)
    step = seconds_per_unit(lambda steps: [model.step() for _ in range(steps)], 0.2)
    python = min(timed(lambda: popsim.run(name, keys).summary) for _ in range(2))
    command = [sys.executable, "-m", "popsim", "run", name]
    command += [f"--set={key}={value}" for key, value in keys.items()]
    with tempfile.TemporaryDirectory() as folder:
        saved = timed(lambda: subprocess.check_output(command, cwd=folder))
    with playing(window, keys | {"duration": 5_000}, name) as (tab, _):
        frames = tab.page.evaluate(COUNT_FRAMES, 2)
    costs = f"{python:.2f}", f"{saved:.1f}", f"{step * 1e6:,.0f}", f"{frames:.0f}"
    print_row(f"`{name}`", f"{size:,}", *costs)


if __name__ == "__main__":
    costs = "Python, s", "Command, s", "`model.step()`, µs", "App, frames a second"
    print_row("Scenario", "Agents", *costs, heading=True)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=find_chromium(playwright))
        window = chromium.new_context(viewport={"width": 1280, "height": 720})
        for name in sys.argv[1:] or SCENARIOS:
            for size in SIZES:
                measure(window, name, size)
