"""The equation alone, against a loop of solve_ivp: python -m benchmarks.equation [PART ...]"""

from benchmarks.timing import print_row, ratio  # isort: skip

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
from scipy.integrate import solve_ivp

import popsim

FOUR_ROLES = {
    "game": {
        "parameters": {"fine": 4, "cost": 2, "upkeep": 2, "reward": 3, "effort": 1, "trust": 4},
        "roles": {
            "Regulator": ["Audit", "Wait"],
            "Firm": ["Comply", "Cheat"],
            "Public": ["Report", "Ignore"],
            "Press": ["Probe", "Pass"],
        },
        "payoffs": {
            "Audit": "(fine + trust*count.Report)*count.Cheat - cost + count.Probe",
            "Wait": 0,
            "Comply": "count.Probe - upkeep",
            "Cheat": "-fine*count.Audit - fine/2*count.Wait*count.Report",
            "Report": "reward*count.Cheat - effort + count.Probe/2",
            "Ignore": 0,
            "Probe": "2*count.Report*count.Cheat - 1/2",
            "Pass": 0,
        },
    }
}
# By default the equation runs at 1 / (the payoffs' range). Papers have alpha*beta = 1.
CLOCKS = {
    "default clock": {"run.duration": 40},
    "alpha*beta = 1": {"revision.alpha": 20, "revision.beta": 0.05, "run.duration": 40},
}
TIMES = np.linspace(0, 40, 201)
SAMPLE = 40  # of the solves, on which the loop is timed and both are checked


def by_hand(time, state, fine, cost, speed):
    x, y, z, w = state.tolist()
    return [
        speed * x * (1 - x) * ((fine + 4 * z) * (1 - y) - cost + w),
        speed * y * (1 - y) * (w - 2 + fine * x + fine / 2 * (1 - x) * z),
        speed * z * (1 - z) * (3 * (1 - y) - 1 + w / 2),
        speed * w * (1 - w) * (2 * z * (1 - y) - 1 / 2),
    ]


def in_logits(time, logits, *numbers):
    """For the reference, which must stay accurate near the boundary."""
    shares = 1 / (1 + np.exp(-logits))
    fine, cost, speed = numbers
    x, y, z, w = shares
    gains = (
        (fine + 4 * z) * (1 - y) - cost + w,
        w - 2 + fine * x + fine / 2 * (1 - x) * z,
        3 * (1 - y) - 1 + w / 2,
        2 * z * (1 - y) - 1 / 2,
    )
    return speed * np.array(gains)


def reference(start, numbers):
    logits = np.log(start / (1 - start))
    path = solve_ivp(in_logits, (0, 40), logits, "DOP853", args=numbers, rtol=3e-14, atol=1e-15)
    return 1 / (1 + np.exp(-path.y[:, -1]))


def loop(cases, method, tolerance, times):
    options = {"t_eval": times, "rtol": tolerance, "atol": tolerance}
    return [
        solve_ivp(by_hand, (0, 40), start, method, args=numbers, **options).y[:, -1]
        for start, numbers in cases
    ]


def cpu_seconds(work, repeats=3):
    """The least of some calls, and what the last one gave."""
    taken = []
    for _ in range(repeats):
        began = time.process_time()
        found = work()
        taken.append(time.process_time() - began)
    return min(taken), found


def compare(name, count, seconds, ends, cases, times, target):
    """The peer is SciPy's quickest method and tolerance that errs by no more than popsim does.

    If none is as accurate, the quickest of those within ten times the least error stands in.
    """
    truth = np.array([reference(*case) for case in cases])

    def error_of(found):
        return float(np.median(np.abs(found - truth).max(axis=1)))

    tried = []
    for method in ("RK45", "DOP853", "LSODA"):
        for tolerance in (1e-8, 1e-10, 1e-11, 1e-12, 1e-13):
            taken, found = cpu_seconds(partial(loop, cases, method, tolerance, times), repeats=2)
            tried.append((taken / len(cases) * count, error_of(found), f"{method}, {tolerance:g}"))
    error, least = error_of(ends), min(each[1] for each in tried)
    peer, its_error, how = min(
        x for x in tried if x[1] <= (error if least <= error else 10 * least)
    )
    cells = f"{seconds:.3g} s", f"{error:.0e}", how, f"{peer:.3g} s", f"{its_error:.0e}"
    print_row(name, *cells, ratio(peer, seconds, target))


def print_heading(first):
    print_row(first, "popsim", "Median error", "solve_ivp", "Its time", "Its error", "Ratio",
              heading=True)  # fmt: skip


def heat_map():
    """The loop gives only the last shares."""
    print_heading("Heat map of 100 × 100")
    vary = {"fine": "1:6:100", "cost": "0.5:4:100"}
    for name, clock in CLOCKS.items():
        sweep = partial(popsim.sweep, FOUR_ROLES, vary, clock, measure="equation", workers=1)
        seconds, result = cpu_seconds(sweep)
        rows = result.table.query("measure == 'final_share'")
        sample = np.linspace(0, 9_999, SAMPLE).astype(int)
        ends = rows["mean"].to_numpy().reshape(-1, 8)[sample, ::2]
        points = rows.drop_duplicates("point").iloc[sample]
        speeds = points["beta"] * clock.get("revision.alpha", 1)
        numbers = zip(points["fine"], points["cost"], speeds, strict=True)
        cases = [(np.full(4, 0.5), each) for each in numbers]
        compare(name, 10_000, seconds, ends, cases, times=None, target=5)


def starts():
    """Both give each path at 201 times."""
    print_heading("1,000 starts")
    listed = np.random.default_rng(0).uniform(0.05, 0.95, (1_000, 4))
    for name, clock in CLOCKS.items():
        seconds, result = cpu_seconds(partial(popsim.solve, FOUR_ROLES, clock, listed))
        table_seconds, table = cpu_seconds(partial(getattr, result, "paths"), repeats=1)
        ends = table["share"].to_numpy().reshape(1_000, -1, 8)[:SAMPLE, -1, ::2]
        speed = result.summary["alpha"] * result.summary["beta"]
        cases = [(start, (4, 2, speed)) for start in listed[:SAMPLE]]
        compare(name, 1_000, seconds, ends, cases, TIMES, target=20)
        print_row("  and then the table `paths`", f"{table_seconds:.3g} s", *[""] * 5)


def small():
    calls = {
        "One start, two strategies": lambda: popsim.solve("hawk-dove").summary,
        "One start, four roles": lambda: popsim.solve(FOUR_ROLES).summary,
        "A sweep of five values, four roles": lambda: popsim.sweep(
            FOUR_ROLES, {"fine": "1:5:5"}, measure="equation", workers=1
        ),
    }
    print_row("Small call", "Time", heading=True)
    for name, call in calls.items():
        print_row(name, f"{1e3 * cpu_seconds(call, repeats=20)[0]:.1f} ms")


def first_call():
    print_row("A new process, with its imports", "Empty cache", "Warm cache", heading=True)
    for count in (1, 1_000):
        script = f"import popsim; popsim.solve('regulator', starts={count})"
        with tempfile.TemporaryDirectory() as cache:
            cells = []
            for _ in range(2):
                began = os.times()
                environment = os.environ | {"NUMBA_CACHE_DIR": cache}
                subprocess.run([sys.executable, "-c", script], env=environment, check=True)
                cells.append(f"{sum(os.times()[2:4]) - sum(began[2:4]):.1f} s")
        print_row(f"`regulator`, starts = {count:,}", *cells)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (heat_map, starts, small, first_call)}
    for name in sys.argv[1:] or parts:
        parts[name]()
