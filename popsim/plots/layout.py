"""Where to draw the nodes of a network."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order

from popsim.core.compiled import Floats, Integers, kernel

# Beyond these a picture is a blur, and the springs take seconds.
MOST_NODES_DRAWN = 2_000
MOST_LINKS_DRAWN = 20_000
_ROUNDS = 120  # by then the nodes have come to rest
_FIRST_STRIDE = 0.15  # the farthest that a node moves in a round; the picture is about 2 wide
_GENTLE_ROUNDS, _GENTLE_STRIDE = 12, 0.04
_PAIRS_A_FRAME = 2 * MOST_NODES_DRAWN**2  # of nodes that push each other: some milliseconds


class Layout(NamedTuple):
    agents: Integers  # those drawn
    positions: Floats
    links: Integers  # pairs of rows in `positions`
    degrees: Integers


def lay_out(on_circle: bool, size: int, edges: Integers) -> Layout:
    """A large network is shown by the agents nearest to its best-connected one."""
    degrees, agents = np.bincount(edges.ravel(), minlength=size), np.arange(size)
    if size > MOST_NODES_DRAWN and not on_circle:
        links = coo_array((np.ones(len(edges)), edges.T.astype(np.int32)), shape=(size, size))
        agents = breadth_first_order(links, degrees.argmax(), False, return_predecessors=False)
    agents = agents[:MOST_NODES_DRAWN]
    links = _links_among(agents, size, edges)
    if on_circle:
        angles = 2 * np.pi * np.arange(len(agents)) / len(agents)
        positions = np.column_stack([np.sin(angles), np.cos(angles)])
    else:
        positions = np.random.default_rng(0).uniform(-1, 1, (len(agents), 2))
        _relax(positions, links, np.empty_like(positions), _ROUNDS, _FIRST_STRIDE)
    return Layout(agents, positions, links, degrees[agents])


def follow_links(former: Layout, size: int, edges: Integers, *, gently: bool = False) -> Layout:
    """The same agents with new links. They start where they were, so that the eye can follow.

    `gently` is for a moving picture, in which each frame goes a part of the way.
    """
    agents, positions = former.agents, former.positions.copy()
    links = _links_among(agents, size, edges)
    rounds, stride = _ROUNDS, _FIRST_STRIDE
    if gently:
        rounds, stride = min(_PAIRS_A_FRAME // len(agents) ** 2, _GENTLE_ROUNDS), _GENTLE_STRIDE
    _relax(positions, links, np.empty_like(positions), rounds, stride)
    return Layout(agents, positions, links, np.bincount(edges.ravel(), minlength=size)[agents])


def _links_among(agents: Integers, size: int, edges: Integers) -> Integers:
    row_of = np.full(size, -1)
    row_of[agents] = np.arange(len(agents))
    links = row_of[edges]
    links = links[(links >= 0).all(axis=1)]
    return np.ascontiguousarray(links[:: len(links) // MOST_LINKS_DRAWN + 1])


@kernel
def _relax(
    positions: Floats, links: Integers, forces: Floats, rounds: int, first_stride: float
) -> None:
    """Fruchterman and Reingold's springs, which take networkx a minute at this size.

    A pull to the middle keeps unconnected parts in view.
    """
    count = len(positions)
    ideal = 1.0 / math.sqrt(count)
    for done in range(rounds):
        for a in range(count):
            x, y = positions[a, 0], positions[a, 1]
            push_x, push_y = -x, -y
            for b in range(count):
                dx, dy = x - positions[b, 0], y - positions[b, 1]
                push = ideal**2 / (dx * dx + dy * dy + 1e-9)
                push_x, push_y = push_x + dx * push, push_y + dy * push
            forces[a, 0], forces[a, 1] = push_x, push_y
        for link in range(len(links)):
            a, b = links[link, 0], links[link, 1]
            length = math.hypot(
                positions[a, 0] - positions[b, 0], positions[a, 1] - positions[b, 1]
            )
            for axis in range(2):
                pull = (positions[a, axis] - positions[b, axis]) * length * math.sqrt(ideal) * 8
                forces[a, axis] -= pull
                forces[b, axis] += pull
        for a in range(count):
            force = math.hypot(forces[a, 0], forces[a, 1]) + 1e-9
            stride = first_stride * (1 - done / rounds) ** 2 / force
            for axis in range(2):
                positions[a, axis] += forces[a, axis] * min(stride, 1.0)
