"""Fitness in an infinite population, in floats, for a fixed game's basins and its portrait."""

import math
from collections.abc import Callable

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.fractions import exact
from popsim.games.compositions import Samples
from popsim.games.population_game import PopulationGame

Fitness = Callable[[Floats], Floats]  # a row for each strategy, a column for each state

_LOG_OF_ZERO = -1e6  # finite, so that an absent strategy to the power 0 is 1


def scaled_fitness(game: PopulationGame) -> tuple[Fitness, float]:
    """Fitness of order 1, and the payoff that is its unit.

    A constant in a role's column changes no orbit. It is removed exactly, before rounding can lose
    the rest.
    """
    payoffs = np.zeros(game.matrix.shape, dtype=object)
    for role in game.numbers:
        columns = game.columns_of(role)
        block = np.array([[exact(game.table[own][k]) for k in columns] for own in role])
        payoffs[np.ix_(role, columns)] = block - block.max(axis=0)
    unit = -payoffs.min() or 1
    scaled = (payoffs / unit).astype(float)
    if len(game.roles) > 2:

        def among_roles(shares: Floats) -> Floats:
            """Co-players are drawn from their populations independently."""
            return scaled @ math.prod(shares[seat] for seat in game.coplayers.T)

        return among_roles, float(unit)
    if not game.group_size:
        return lambda shares: scaled @ shares, float(unit)

    members, orderings = Samples.of(len(game.strategies), game.seats)
    counts = np.array([(members == own).sum(axis=1) for own in range(len(payoffs))], float).T
    log_orderings = np.log(orderings)[:, None]

    def in_groups(shares: Floats) -> Floats:
        """Each set of co-players has its multinomial chance."""
        logs = np.log(shares, out=np.full_like(shares, _LOG_OF_ZERO), where=shares > 0)
        return scaled @ np.exp(log_orderings + counts @ logs)

    return in_groups, float(unit)
