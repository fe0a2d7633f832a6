"""A bifurcation diagram against as many analyses: python -m benchmarks.bifurcations [MODEL ...]"""

from benchmarks.timing import print_row, ratio  # isort: skip

import logging
import sys
import time

import popsim
from popsim.core import deferred
from popsim.sweeps.grid import read_range

VALUES = 200
CYCLIC = [[0, -2, 1], [1, 0, -2], [-2, 1, 0]]
# By name: the scenario, the key, its range, and other settings.
MODELS = {
    "hawk-dove": ("hawk-dove", "cost", "1:8", {}),
    "groups": ("n-player-stag-hunt", "multiplier", "5:15", {}),
    "mutation": (CYCLIC, "mutation", "0.001:0.2", {}),
    "environment": ("oscillating-commons", "theta", "-0.5:3", {}),
    "roles": ("regulator", "fine", "0.5:6", {}),
    "logit": ([[2, 0], [0, 1]], "selection", "1:8", {"rule": "logit"}),
}


class Compilations(logging.Handler):
    count = 0

    def emit(self, record):
        self.count += 1


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(name, compilations):
    source, key, ends, settings = MODELS[name]

    def diagram(count=VALUES):
        vary = {key: f"{ends}:{count}"}
        result = popsim.sweep(source, vary, settings, measure="rest-points", workers=1)
        return result.summary, result.rest_points, result.branches

    def analyses():
        for value in read_range(key, f"{ends}:{VALUES}"):
            _ = popsim.analyze(source, settings | {key: value}).summary

    found = diagram(2)[0]  # whatever must be compiled is compiled here
    compilations.count = 0
    times = [(seconds(diagram), seconds(analyses))]
    compiled = compilations.count
    if sum(times[0]) < 10:
        times += [(seconds(diagram), seconds(analyses)) for _ in range(2)]
    own, peer = map(min, zip(*times, strict=True))
    kinds = ", ".join(each["kind"] for each in found["bifurcations"])
    print_row(name, kinds, f"{own:.2f} s", f"{peer:.2f} s", ratio(peer, own, 1), compiled)


if __name__ == "__main__":
    deferred.SECONDS_PER_FIELD = 0  # compile at once, and not in the midst of a timing
    counter = Compilations()
    logging.getLogger("popsim.compilations").addHandler(counter)
    logging.getLogger("popsim.compilations").setLevel(logging.INFO)
    headings = "Finds", f"Diagram of {VALUES} values", f"{VALUES} analyses", "Ratio"
    print_row("Model", *headings, "Compiled again", heading=True)
    for model in sys.argv[1:] or MODELS:
        compare(model, counter)
