"""What each lane gains: the engine's time without it, divided by the time with it."""

from contextlib import contextmanager

from benchmarks.timing import print_row, ratio, seconds_per_unit  # isort: skip

import numpy as np

from benchmarks.attributes import SNOWDRIFT
from popsim.population.engine import parts
from popsim.population.engine.changing import new_engine
from popsim.population.engine.setup import Setup
from popsim.population.load import load_scenario

TABLES = [*parts.EARNINGS.values(), *parts.FAMILIES.values(), parts.SCHEDULES]
CYCLE = {"game": {"payoffs": [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]}}
GOODS = {"game": {"kind": "public-goods", "multiplier": 4.5}}
HUNT = {"game": {"kind": "stag-hunt", "multiplier": 4.5, "threshold": 2}}
LATTICE = {"structure": "lattice", "size": 200**2}
FERMI = {"rule": "fermi", "schedule": "asynchronous", "mutation": 0.001}
BEST = {"rule": "imitate-best", "mutation": 0.01}
MORAN = {"rule": "moran", "selection": 0.1, "mutation": 0.01}
CASES = {
    "CountsAlone": ("logistic-growth", {"size": 10**4, "K": 10**4}),
    "CountedEvents": ("ecological-public-goods", {"revision": {"rule": "fermi"}}),
    "PairEvents": ("spirals", {}),
    "AgainstPartnersStrategy": (CYCLE, {"size": 10**5}),
    "TabledPairwise": (CYCLE, {"size": 10**5}),
    "RetabledPairwise": ("oscillating-commons", {"size": 10**5, "dt": 0.02}),
    "MixedEvents": (SNOWDRIFT, {"size": 5_000}),
    "LatticeEvents": (CYCLE, LATTICE | FERMI),
    "CodedPairs": (CYCLE, LATTICE | FERMI),
    "CodedLinearGroups": (GOODS, LATTICE | FERMI),
    "CodedGroups": (HUNT, LATTICE | FERMI),
    "RankedOnLattice": (CYCLE, LATTICE | BEST),
    "RankedOnNetwork": (CYCLE, {"structure": "scale-free", "size": 10**4} | BEST),
    "ParentByRejection": (CYCLE, LATTICE | MORAN),
    "BirthsByStrategy": (CYCLE, {"size": 10**4, "rule": "wright-fisher", "mutation": 0.01}),
}


@contextmanager
def without(lane):
    kept = [list(rows) for rows in TABLES]
    for rows in TABLES:
        rows[:] = [row for row in rows if row.part.__name__ != lane]
    yield
    for rows, whole in zip(TABLES, kept, strict=True):
        rows[:] = whole


def seconds_per_step(scenario):
    engine = new_engine(Setup(scenario), 0)
    return seconds_per_unit(lambda steps: engine.advance(np.array([engine.step + steps])), 0.3)


if __name__ == "__main__":
    print_row("Lane", "Gain", heading=True)
    for lane in dict.fromkeys(row.part.__name__ for rows in TABLES for row in rows if row.lane):
        source, keys = CASES[lane]
        revises = source not in (SNOWDRIFT, "spirals", "logistic-growth")
        never_settles = {"mutation": 0.001} if revises else {}
        scenario = load_scenario(source, {"seed": 1, "dt": 1} | never_settles | keys)
        with without(lane):
            slower = seconds_per_step(scenario)
        print_row(f"`{lane}`", ratio(slower, seconds_per_step(scenario), 1.5))
