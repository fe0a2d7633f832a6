"""The map from fitness to `W`, the weight of an agent as a parent."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from popsim.core.compiled import Compiled, Floats, inlined
from popsim.core.errors import ScenarioError
from popsim.core.intrinsics import select
from popsim.core.logs import NEVER, log, log_sum
from popsim.rules.revision import Revision


class Fertility(Compiled):
    selection: float
    linear: bool

    @classmethod
    def of(cls, revision: Revision) -> Self:
        return cls(revision.selection, revision.fitness_map == "linear")

    def relative(self, fitness: float, best: float) -> float:
        """`W` as a fraction of the fittest competitor's, which cannot overflow.

        Competitors that are all barren have equal chances.
        """
        fittest = fitness >= best
        if self.linear:
            base = 1.0 - self.selection
            own, top = base + self.selection * fitness, base + self.selection * best
            return select(fittest, 1.0, own) / select(fittest, 1.0, top)
        return 1.0 if fittest else math.exp(self.selection * (fitness - best))

    def log2(self, fitness: float) -> float:
        if self.linear:
            return math.log2(max(1.0 - self.selection + self.selection * fitness, 1e-300))
        return self.selection * fitness / math.log(2.0)


def log_parenthood(revision: Revision, fitness: ArrayLike, competitors: ArrayLike) -> Floats:
    """Along the last axis: the chance that the parent is one of each kind of `competitors`."""
    weights = np.multiply(revision.selection, fitness)
    if revision.fitness_map == "linear":
        weights = log(1.0 - revision.selection + weights)
    best = np.where(np.greater(competitors, 0), weights, NEVER).max(axis=-1, keepdims=True)
    barren = best == NEVER  # then all have equal chances
    weights = np.where(barren, 0.0, weights - np.where(barren, 0.0, best)) + log(competitors)
    return weights - log_sum(weights)[..., None]


@inlined
def check_bound(fitness: float, highest: float) -> None:
    """Drawing parents by rejection would be biased by a fitness above its bound."""
    if fitness > highest + 1e-9 * (1.0 + abs(highest)):
        raise ScenarioError(
            "game: the payoffs have left the bounds that popsim found for them, on which the "
            "drawing of parents relies. Bound them with min and max, or lengthen run.duration."
        )
