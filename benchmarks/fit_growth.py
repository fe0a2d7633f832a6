"""How often the intervals of a fit to numbers hold: python -m benchmarks.fit_growth [TRIALS]"""

import sys

from benchmarks.timing import print_row  # isort: skip

import numpy as np
import pandas as pd

import popsim

TRUTH = {"r": 0.5, "K": 1_000}
SCENARIO = {
    "game": {"strategies": ["Beetle"], "parameters": {"r": 0.3, "K": 500}},
    "rates": {"birth": "r", "death": "r*living/K"},
}
DAILY, EVERY_THIRD_DAY = np.arange(21.0), np.arange(0, 22.0, 3)
MOST_EVENTS = 40_000  # twice as many as 20 days take


def curve(start=20, times=DAILY):
    return TRUTH["K"] / (1 + (TRUTH["K"] / start - 1) * np.exp(-TRUTH["r"] * times))


def agents(generator, living=20):
    """By Gillespie's method, without popsim."""
    waits, levels = generator.exponential(size=MOST_EVENTS), generator.random(MOST_EVENTS)
    seen, now = [], 0.0
    for wait, level in zip(waits.tolist(), levels.tolist(), strict=True):
        births, deaths = TRUTH["r"] * living, TRUTH["r"] * living**2 / TRUTH["K"]
        now += wait / (births + deaths)
        while DAILY[len(seen)] < now:
            seen.append(living)
            if len(seen) == len(DAILY):
                return np.array(seen)
        living += 1 if level * (births + deaths) < births else -1


def overdispersed(generator, means):
    return generator.negative_binomial(20, 20 / (20 + means))


# Each gives the series of one trial.
DATA = {
    "The equation, Poisson counts": lambda g: [g.poisson(curve())],
    "The equation, negative binomial counts": lambda g: [overdispersed(g, curve())],
    "The same, in 12 series of 8 times": lambda g: [
        overdispersed(g, curve(start, EVERY_THIRD_DAY)) for start in np.geomspace(10, 300, 12)
    ],
    "The equation, errors of 5%": lambda g: [curve() * g.lognormal(-0.00125, 0.05, len(DAILY))],
    "Agents from a start of 20, all counted": lambda g: [agents(g)],
    "The same, Poisson counts": lambda g: [g.poisson(agents(g))],
}


def holds(series):
    """By parameter."""
    days = DAILY if len(series) == 1 else EVERY_THIRD_DAY
    wells = (pd.DataFrame({"well": k, "day": days, "Beetle": x}) for k, x in enumerate(series))
    intervals = popsim.fit(pd.concat(wells), SCENARIO, list(TRUTH)).summary["intervals"]
    return [intervals[name][0] <= value <= intervals[name][1] for name, value in TRUTH.items()]


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 200
    print_row("Data", *(f"`{name}`" for name in TRUTH), heading=True)
    for name, draw in DATA.items():
        held = [holds(draw(np.random.default_rng(seed))) for seed in range(trials)]
        print_row(name, *(f"{share:g}" for share in 100 * np.mean(held, axis=0)))
