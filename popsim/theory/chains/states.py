"""The states of mixed populations: every way to divide agents among strategies, numbered."""

import math

import numpy as np

from popsim.core.compiled import Integers
from popsim.games.compositions import count_compositions, counts_of
from popsim.process import Process


def _free_sizes(process: Process) -> list[int]:
    """By population: the agents who are not committed."""
    committed = np.bincount(process.population_of, process.committed_counts)
    return [size - int(count) for size, count in zip(process.sizes, committed, strict=True)]


def side_by_side(blocks: list[Integers]) -> Integers:
    """Every way to take one row from each population's block."""
    rows = np.indices([len(block) for block in blocks]).reshape(len(blocks), -1)
    return np.hstack([block[chosen] for block, chosen in zip(blocks, rows, strict=True)])


def count_states(process: Process) -> int:
    return math.prod(map(count_compositions, map(len, process.game.roles), _free_sizes(process)))


def all_states(process: Process) -> Integers:
    """In an order that keeps neighboring states close, on which elimination's cost depends."""
    free = map(counts_of, map(len, process.game.roles), _free_sizes(process))
    return side_by_side(list(free)) + process.committed_counts


def state_numbers(process: Process, counts: Integers) -> Integers:
    """The rows of `all_states` that hold these counts, by the combinatorial number system."""
    numbers = np.zeros(len(counts), np.int64)
    for population, size in enumerate(_free_sizes(process)):
        own = (counts - process.committed_counts)[:, process.population_of == population]
        numbers *= count_compositions(own.shape[1], size)
        binomials = np.arange(size + 1)
        for later in own[:, :0:-1].cumsum(axis=1).T:
            numbers += binomials[later]
            binomials = binomials.cumsum()
    return numbers
