"""Fitness in a game played in groups, for its basins and its portrait."""

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.numbers import exact
from popsim.games.compositions import Samples
from popsim.games.population_game import PopulationGame
from popsim.theory.equilibria.basins import Fitness


def group_fitness(game: PopulationGame) -> tuple[Fitness, float]:
    """Fitness of order 1 in an infinite population, and the payoff that is its unit."""
    payoffs = np.array([[exact(cell) for cell in row] for row in game.table], dtype=object)
    payoffs -= payoffs.max(axis=0)
    unit = -payoffs.min() or 1
    members, orderings = Samples.of(len(game.strategies), game.seats)
    counts = np.array([(members == own).sum(axis=1) for own in range(len(payoffs))], float).T
    scaled, log_orderings = (payoffs / unit).astype(float), np.log(orderings)[:, None]

    def fitness(shares: Floats) -> Floats:
        logs = np.log(shares, out=np.full_like(shares, -1e6), where=shares > 0)
        return scaled @ np.exp(log_orderings + counts @ logs)

    return fitness, float(unit)
