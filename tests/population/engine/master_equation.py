"""The exact law of a tiny population with rates, from events that are listed in plain Python.

Nothing here comes from popsim. `events(state)` yields each next state with its rate.
"""

from collections import defaultdict

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.linalg import expm_multiply

EMPTY = None


def law_at(time, start, events):
    """The chance of each state, over all that can be reached."""
    numbers, waiting, entries = {start: 0}, [start], defaultdict(float)
    while waiting:
        state = waiting.pop()
        for new, rate in events(state):
            if rate and new != state:
                if new not in numbers:
                    numbers[new] = len(numbers)
                    waiting.append(new)
                entries[numbers[new], numbers[state]] += rate
                entries[numbers[state], numbers[state]] -= rate
    places = tuple(np.array(list(entries)).T)
    generator = coo_array((list(entries.values()), places), shape=(len(numbers),) * 2).tocsc()
    chances = expm_multiply(time * generator, np.eye(1, len(numbers))[0])
    return dict(zip(numbers, chances, strict=True))


def replaced(state, changes):
    return tuple(changes.get(place, value) for place, value in enumerate(state))


def plus(counts, *changes):
    """With each of these pairs of a strategy and an amount added."""
    counts = list(counts)
    for strategy, amount in changes:
        counts[strategy] += amount
    return tuple(counts)


def on_sites(neighbors, *, birth, death, move, offspring, copy, mutate=0):
    """A state has each site's strategy. Rates take it and a site; `copy` also the role model.

    Unless it has drawn an empty site, a reviser takes the other strategy at the rate `mutate`.
    """

    def events(state):
        for site, own in enumerate(state):
            if own is EMPTY:
                continue
            yield replaced(state, {site: EMPTY}), death(state, site)
            seen = [state[other] is not EMPTY for other in neighbors[site]] or [True]
            yield replaced(state, {site: 1 - own}), mutate * np.mean(seen)
            for other in neighbors[site]:
                drawn, theirs = 1 / len(neighbors[site]), state[other]
                yield replaced(state, {site: theirs, other: own}), drawn * move(state, site)
                if theirs is not EMPTY:
                    yield replaced(state, {site: theirs}), drawn * copy(state, site, other)
                    continue
                for born, chance in enumerate(offspring[own]):
                    yield replaced(state, {other: born}), drawn * chance * birth(state, site)

    return events


def rewiring(to, *, rewire, copy):
    """A state is each agent's strategy, and the set of links. Rates take two strategies."""

    def events(state):
        strategies, links = state
        agents = range(len(strategies))
        neighbors = [{b for b in agents if frozenset((a, b)) in links} for a in agents]
        for agent, own in enumerate(strategies):
            for other in neighbors[agent]:
                drawn, theirs = 1 / len(neighbors[agent]), strategies[other]
                yield (replaced(strategies, {agent: theirs}), links), drawn * copy
                among = {
                    "anyone": set(agents),
                    "alike": {each for each in agents if strategies[each] == own},
                    "neighbor-of-other": neighbors[other],
                }[to] - {agent, *neighbors[agent]}
                for partner in among:
                    new = links - {frozenset((agent, other))} | {frozenset((agent, partner))}
                    yield (strategies, new), drawn * rewire(own, theirs) / len(among)

    return events
