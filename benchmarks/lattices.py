"""Monte Carlo on lattices, beside hand-written C. Name parts to run only those."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import print_row, ratio, timed  # isort: skip

import popsim

EVENTS = 3e8
# The game, its parameter, the noise K, and where that lies.
CASES = [
    ("pd", 1.01, 0.4, "far from a threshold"),
    ("pd", 1.073, 0.4, "cooperators nearly extinct"),
    ("pgg", 4.5, 0.5, "far from a threshold"),
    ("pgg", 3.76, 0.5, "cooperators nearly extinct"),
    ("pgg", 5.4, 0.5, "defectors nearly extinct"),
]
POT = "3*count.C/(count.C + count.D)"
LONERS = {name: f"{POT} - {cost} if count.L < 4 else 1" for name, cost in (("C", 1), ("D", 0))}
DILEMMA = {"payoffs": [[1, 0], [1.01, 0]]}
CYCLE = [[0, -1, 0, 1], [1, 0, -1, 0], [0, 1, 0, -1], [-1, 0, 1, 0]]
VARIANTS = {
    "The dilemma under `fermi`": (DILEMMA, {}),
    "The same rule as a formula": (
        DILEMMA,
        {"rule": {"copy": "1/(1 + exp((own.fitness - other.fitness)/0.4))"}},
    ),
    "`imitation`": (DILEMMA, {"rule": "imitation"}),
    "Mutation 0.001": (DILEMMA, {"mutation": 0.001}),
    "3 neighbors": (DILEMMA, {"neighbors": 3}),
    "6 neighbors": (DILEMMA, {"neighbors": 6}),
    "8 neighbors": (DILEMMA, {"neighbors": 8}),
    "Three strategies in a cycle": ({"payoffs": [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]}, {}),
    "Four strategies in a cycle": ({"payoffs": CYCLE}, {}),
    "Public goods with loners": ({"payoffs": LONERS | {"L": "1"}}, {}),
}


def nanoseconds(game, side, sweeps, noise, **overrides):
    """For each event of the whole `popsim.run` with its summary, and the first strategy's share."""
    scenario = {
        "game": game,
        "population": {"structure": "lattice", "shape": [side, side]},
        "revision": {
            "rule": "fermi",
            "selection": 1 / noise,
            "fitness": "total",
            "schedule": "asynchronous",
        },
        "run": {"dt": 1, "duration": sweeps, "seed": 1},
    }
    # As long as the timed run, so that it compiles all the theory that that one needs.
    popsim.run(scenario, overrides | {"shape": [20, 20]}).report()
    results = []
    seconds = timed(lambda: results.append(popsim.run(scenario, overrides)) or results[0].summary)
    table = results[0].comparison
    later = table[(table["time"] > sweeps / 2) & (table["strategy"] == table["strategy"][0])]
    return seconds / side**2 / sweeps * 1e9, later["mean"].mean()


def against_c(cases=CASES, sides=(100, 400, 2_000), mean_target=3):
    processor = os.environ.get("NUMBA_CPU_NAME", "native")  # both compile for the same one
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "lattice"), Path(__file__).with_name("lattice.c")
        subprocess.run(
            ["gcc", "-O3", f"-march={processor}", source, "-o", program, "-lm"], check=True
        )
        print_row("Game", "Side", "C, ns", "popsim, ns", "Ratio", "Cooperators", heading=True)
        ratios = []
        for kind, gain, noise, where in cases:
            pairs, groups = (
                {"payoffs": [[1, 0], [gain, 0]]},
                {"kind": "public-goods", "multiplier": gain},
            )
            for side in sides:
                sweeps = round(EVENTS / side**2)
                command = map(str, (program, kind, side, sweeps, gain, noise))
                theirs, their_share = map(float, subprocess.check_output(list(command)).split())
                own, share = nanoseconds(pairs if kind == "pd" else groups, side, sweeps, noise)
                ratios.append(theirs / own)
                costs = f"{theirs:.2f}", f"{own:.2f}", ratio(theirs, own, 2)
                print_row(
                    f"{kind} {gain}, {where}", side, *costs, f"{their_share:.3f}, {share:.3f}"
                )
    print(f"\nGeometric mean: {ratio(statistics.geometric_mean(ratios), 1, mean_target)}")


def middle_sides():
    against_c([case for case in CASES if case[0] == "pd"], (250, 500, 1_000), mean_target=2)


def variants():
    print_row("On 200 × 200", "ns per event", heading=True)
    for name, (game, overrides) in VARIANTS.items():
        print_row(name, f"{nanoseconds(game, 200, 2_500, 0.4, **overrides)[0]:.1f}")


if __name__ == "__main__":
    for part in (against_c, middle_sides, variants):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
