"""The core model in plain Python: pair, earn, imitate, and the equation that predicts it.

Start reading here. The engine does the same thousands of times faster, and the tests check that
its steps have this law. Its pairing is in `agents/earnings/matching.py`, its imitation in
`families/pairwise.py`, and the order of a step in `population/engine/schedules.py`.
"""

import numpy as np
from numpy.random import Generator

from popsim.core.compiled import Floats


def step(
    strategies: list[int], payoffs: Floats, alpha: float, beta: float, dt: float, rng: Generator
) -> list[int]:
    """Each agent's strategy after one step. `payoffs[i, j]` is what `i` earns against `j`."""
    partners = pair(len(strategies), rng)
    fitness = earn(strategies, partners, payoffs)
    return imitate(strategies, fitness, alpha * dt, beta, rng)


def pair(size: int, rng: Generator) -> dict[int, int]:
    """Each agent's partner. One who is left over plays a drawn agent, who is not paid for it."""
    order = rng.permutation(size).tolist()
    partners = {}
    while len(order) > 1:
        first, second = order.pop(), order.pop()
        partners[first], partners[second] = second, first
    for left_over in order:
        partners[left_over] = draw_other(left_over, size, rng)
    return partners


def earn(strategies: list[int], partners: dict[int, int], payoffs: Floats) -> list[float]:
    """Each agent's fitness: its payoff from the game with its partner."""
    return [payoffs[own, strategies[partners[agent]]] for agent, own in enumerate(strategies)]


def imitate(
    strategies: list[int], fitness: list[float], revising: float, beta: float, rng: Generator
) -> list[int]:
    """With the chance `revising`, an agent looks at another. It copies one who earned more, with a
    chance of `beta` times the difference. All switches take effect together."""
    after = list(strategies)
    for agent in range(len(strategies)):
        if rng.random() < revising:
            role_model = draw_other(agent, len(strategies), rng)
            if rng.random() < beta * max(fitness[role_model] - fitness[agent], 0):
                after[agent] = strategies[role_model]
    return after


def draw_other(agent: int, size: int, rng: Generator) -> int:
    return (agent + int(rng.integers(1, size))) % size


def replicator(x: Floats, f: Floats) -> Floats:
    """The replicator equation, `dx/dt` for `alpha * beta = 1`: the limit of many agents.

    `x` has the shares, and `f` each strategy's fitness, such as `payoffs @ x`. Both can have
    further axes after that of the strategies.
    """
    phi = np.sum(x * f, axis=0)  # the mean fitness
    return x * (f - phi)
