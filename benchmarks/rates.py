"""Births, deaths, moves and new links, beside C, rebop and networkx. Name parts to run only those.

Each time of popsim is for the whole `popsim.run` with its summary, on one core.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import print_row, ratio, seconds_per_unit, timed  # isort: skip

import networkx as nx

import popsim

ONE_RUN = {"replicates": 1, "workers": 1}
C_EVENTS = 2e8  # a second or two
LATTICE = {"structure": "lattice", "shape": [200, 200], "empty": 0.25}
DILEMMA = {"strategies": ["C", "D"], "payoffs": [[1, 0], [1.1, 0]]}
OTHER_MODELS = {
    "The contact process": {
        "game": {"strategies": ["Infected"]},
        "population": LATTICE,
        "rates": {"birth": 2, "death": 1},
    },
    "Two species that compete, with mutation": {
        "game": {"strategies": ["A", "B"]},
        "population": LATTICE,
        "rates": {"birth": {"A": 3, "B": 2.5}, "death": "1 + nearby.A/2", "mutation": 0.01},
    },
    "Births that follow a game on a lattice": {
        "game": DILEMMA,
        "population": LATTICE,
        "rates": {"birth": "2 + own.fitness", "death": 1},
    },
    "A trait that sets births, in a mixed population": {
        "game": {"strategies": ["Cell"]},
        "population": {"size": 40_000},
        "agents": {
            "x": {
                "start": 1,
                "range": [0, 2],
                "inherited": True,
                "mutation": {"chance": 0.01, "sd": 0.02},
            }
        },
        "rates": {"birth": "own.x", "death": "own.x**2*living/40_000"},
    },
}


def whole_call(source, overrides):
    """The best of three, and the result."""
    results = []

    def run():
        results.append(popsim.run(source, ONE_RUN | overrides))
        return results[-1].summary

    return min(timed(run) for _ in range(3)), results[-1]


def cyclic():
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "cyclic"), Path(__file__).with_name("cyclic.c")
        subprocess.run(["gcc", "-O3", "-march=native", source, "-o", program, "-lm"], check=True)
        print_row("Side", "`move`", "C, ns", "popsim, ns", "Ratio", "Empty sites", heading=True)
        for side in (100, 300, 1_000):
            for move in (0, 1, 3, 10):
                duration = round(C_EVENTS / side**2 / (move + 2))
                command = [program, *map(str, (side, duration, move))]
                runs = [subprocess.check_output(command, text=True).split() for _ in range(3)]
                theirs, their_empty = min((float(time), float(empty)) for time, empty in runs)
                keys = {"shape": [side, side], "move": move, "duration": duration}
                seconds, result = whole_call("spirals", keys)
                own = seconds * 1e9 / side**2 / duration
                later = result.census.query(f"time > {duration / 2}")["living"]
                empty = f"{their_empty:.3f}, {1 - later.mean() / side**2:.3f}"
                print_row(side, move, f"{theirs:.1f}", f"{own:.1f}", ratio(theirs, own, 2), empty)


def logistic():
    import rebop

    print_row("`K`", "rebop, ns", "popsim, ns", "Ratio", heading=True)
    for capacity in (300, 10**4, 10**6):
        duration = 5e7 / (2 * capacity)  # each agent has two events in a unit of time
        peer = rebop.Gillespie()  # by mass action, which is its fastest way
        peer.add_reaction(1, ["A"], ["A", "A"])
        peer.add_reaction(0.5 + 0.5 / capacity, ["A"], [])
        peer.add_reaction(0.5 / capacity, ["A", "A"], ["A"])
        theirs = min(timed(peer.run, {"A": capacity}, duration, 200) for _ in range(3))
        keys = {"K": capacity, "size": capacity, "duration": duration}
        own, result = whole_call("logistic-growth", keys)
        assert result.summary["living"]
        print_row(f"{capacity:,}", f"{theirs * 20:.1f}", f"{own * 20:.1f}", ratio(theirs, own, 1))


def networkx_voters(graph, opinions, p, events):
    size = len(graph)
    for _ in range(events):
        voter = random.randrange(size)
        if not graph[voter]:
            continue
        other = random.choice(list(graph[voter]))
        if opinions[voter] == opinions[other]:
            continue
        if random.random() >= p:
            opinions[voter] = opinions[other]
            continue
        while (partner := random.randrange(size)) == voter or graph.has_edge(voter, partner):
            pass
        graph.remove_edge(voter, other)
        graph.add_edge(voter, partner)


def networkx_alike(graph, opinions):
    return sum(opinions[one] == opinions[other] for one, other in graph.edges) / len(graph.edges)


def networkx_whole_job(size, p, duration, records):
    """Drawing the network, the events and the records. The last two are timed on a sample."""
    drawing = timed(nx.random_regular_graph, 4, size)
    graph, opinions = nx.random_regular_graph(4, size), [k % 2 for k in range(size)]
    networkx_voters(graph, opinions, p, 5 * size)  # past the busier start
    event = seconds_per_unit(lambda events: networkx_voters(graph, opinions, p, events))
    record = min(timed(networkx_alike, graph, opinions) for _ in range(3))
    return drawing + event * size * duration + record * records


def rewiring():
    print_row("Voters", "`p`", "networkx, ns", "popsim, ns", "Ratio", heading=True)
    for size, duration in ((2_000, 50), (20_000, 200), (200_000, 200)):
        for p in (0.2, 0.5):
            keys = {"size": size, "p": p, "duration": duration}
            own, result = whole_call("rewiring-voters", keys)
            assert result.summary["alike"] < 0.99, "Voters who all agree have nothing to do."
            theirs = networkx_whole_job(size, p, duration, len(result.census))
            per_event = 1e9 / size / duration
            times = f"{theirs * per_event:,.0f}", f"{own * per_event:.1f}"
            print_row(f"{size:,}", p, *times, ratio(theirs, own, 100))


def others():
    print_row("Model, with 40,000 sites or agents", "ns for each, per unit of time", heading=True)
    for name, scenario in OTHER_MODELS.items():
        seconds, _ = whole_call(scenario, {"duration": 200, "seed": 1})
        print_row(name, f"{seconds * 1e9 / 40_000 / 200:.1f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["cyclic", "logistic", "rewiring", "others"]:
        globals()[part]()
