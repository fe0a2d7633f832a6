"""The same mean dynamic with other payoffs, for far less than a new `Process` costs."""

from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Floats
from popsim.theory.drift import Drift
from popsim.theory.equations import Equations


class Variant(NamedTuple):
    payoffs: Floats  # like a fixed game's `matrix`
    beta: float | None  # of the replicator equation. No other dynamic that takes variants has one

    def put_into(self, drift: Drift) -> Drift:
        payoffs = np.empty_like(drift.law.fitness.payoffs)  # in the order that the kernel knows
        payoffs[:] = self.payoffs
        law = drift.law._replace(fitness=drift.law.fitness._replace(payoffs=payoffs))
        return drift._replace(law=law if self.beta is None else law._replace(beta=self.beta))


def takes_variants(equations: Equations) -> bool:
    """Whether nothing else in the equations follows from the payoffs, as a rule's bounds do."""
    if equations.process.rates:
        return False
    revision = equations.process.revision
    has_bounds = revision.needs_bounds or revision.rule.uses("beta")
    reads_only_means = revision.rule.smooth and not (equations.by_chance or has_bounds)
    return equations.process.game.fixed and (equations.is_replicator or reads_only_means)
