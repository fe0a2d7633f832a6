"""Agents with attributes beside plain Mesa and C. Name parts to run only those."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import print_row, ratio, seconds_per_unit, timed  # isort: skip

import popsim
from tests.plain_mesa import STERN_JUDGING, PlainSternJudging

ONE_RUN = {"run.seed": 1, "run.replicates": 1, "run.workers": 1}
# The model of snowdrift.c. A unit of time is one of its sweeps.
SNOWDRIFT = {
    "game": {
        "payoff": "b2*(own.x + other.x)**2 + b1*(own.x + other.x) - c2*own.x**2 - c1*own.x",
        "parameters": {"b2": -1.4, "b1": 6, "c2": -1.6, "c1": 4.56},
    },
    "agents": {
        "x": {
            "start": 0.2,
            "range": [0, 1],
            "inherited": True,
            "mutation": {"chance": 0.01, "sd": 0.02},
        }
    },
    "revision": {
        "rule": "fermi",
        "selection": 10,
        "fitness": "sampled",
        "schedule": "asynchronous",
    },
}


def stern_judging(size, dt, **more):
    def work(steps):
        keys = {"size": size, "dt": dt, "duration": steps * dt, **more}
        return popsim.run(STERN_JUDGING, ONE_RUN | keys).summary

    return work


def reputation():
    size = 10**4
    print_row("Stern judging, alpha*dt", "ns per agent-step", "Against plain Mesa", heading=True)
    for dt in (0.01, 1):
        model = PlainSternJudging([k % 2 for k in range(size)], dt, rng=1)
        mesa = seconds_per_unit(lambda steps, model=model: [model.step() for _ in range(steps)])
        own = seconds_per_unit(stern_judging(size, dt))
        print_row(dt, f"{own / size * 1e9:.3g}", ratio(mesa, own, 100))


def snowdrift():
    print_row("Continuous snowdrift, agents", "ns per event", "In C", "Against C", heading=True)
    source = Path(__file__).with_name("snowdrift.c")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "snowdrift"
        subprocess.run(["gcc", "-O3", "-march=native", source, "-o", program, "-lm"], check=True)
        for size, sweeps in ((5_000, 3_000), (10**6, 15)):
            command = [program, str(size), str(sweeps)]
            in_c = min(float(subprocess.check_output(command).split()[0]) for _ in range(3))

            def work(duration, size=size):
                return popsim.run(SNOWDRIFT, ONE_RUN | {"size": size, "duration": duration}).summary

            work(1)
            own = min(timed(work, sweeps) for _ in range(3)) / (size * sweeps) * 1e9
            print_row(f"{size:,}", f"{own:.3g}", f"{in_c:.3g}", ratio(in_c, own, 1.5))


def two_attributes(size, dt):
    wealth = {"start": 0, "update": "0.9*own.wealth + own.fitness"}
    stern_judging(size, dt, **{"agents.wealth": wealth})(3)


def memory():
    print_row("10^7 agents with two attributes, alpha*dt", "Peak memory", heading=True)
    two_attributes(10, 1)  # compiles, so that the other process need not
    for dt in (0.01, 1):
        code = (
            "from benchmarks.attributes import *; from benchmarks.timing import *;"
            f"two_attributes(10**7, {dt}); print(peak_gigabytes())"
        )
        peak = float(subprocess.check_output([sys.executable, "-c", code]))
        print_row(dt, f"{peak:.2f} GB (target 1{'' if peak <= 1 else ', missed'})")


if __name__ == "__main__":
    for part in (reputation, snowdrift, memory):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
