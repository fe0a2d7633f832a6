"""The core model's fast lane: a pairwise rule under `pairing`, in a game with few strategies.

Fitness then takes so few values that the rule can be looked up in a table, which is built from
its formula. The law is that of `Pairwise`.
"""

from typing import NamedTuple

import numpy as np

from popsim.compiled import Floats, implements, kernel, unsigned
from popsim.population.batch import Batch
from popsim.population.families.protocol import Revising
from popsim.population.world import World
from popsim.rules.rule import Formula
from popsim.stream import Stream, fill_below, fill_uniform

MOST_TABLED_STRATEGIES = 16
_BITS = 4  # for one strategy, in an index into the table


@implements(Revising)
class TabledPairwise(NamedTuple):
    chances: Floats  # flat, by own strategy, the model's, own opponent's and the model's opponent's
    ceilings: Floats  # flat, by own strategy and the model's: the greatest of those chances

    def revise(self, world: World, batch: Batch, count: int, listed: int, stream: Stream) -> int:
        revisers, models, luck = batch.revisers, batch.models, batch.luck
        matching, met = world.earnings, world.earnings.drawn.met
        fill_below(stream, world.structure.size - 1, 0, models[:count])
        fill_uniform(stream, luck[:count])
        for k in range(count):
            models[k] += models[k] >= revisers[k]
        if not matching.shuffles:
            count = self.keep_hopeful(world, batch, count)
            for k in range(count):
                matching.find_partner(world, revisers[k], stream)
                matching.find_partner(world, models[k], stream)
        for k in range(count):
            agent, model = revisers[k], models[k]
            theirs = world.strategy_of(model)
            pair = world.strategy_of(agent) << _BITS | theirs
            cell = (pair << 2 * _BITS) + (met[agent] - 1 << _BITS) + met[model] - 1
            batch.switchers[unsigned(listed)], batch.strategies[unsigned(listed)] = agent, theirs
            listed += luck[k] < self.chances[unsigned(cell)]
        return listed

    def keep_hopeful(self, world: World, batch: Batch, count: int) -> int:
        """Drop the revisers whom no partners could make switch, so that none are drawn for them."""
        kept = 0
        for k in range(count):
            agent, model, luck = batch.revisers[k], batch.models[k], batch.luck[k]
            row = unsigned(kept)
            batch.revisers[row], batch.models[row], batch.luck[row] = agent, model, luck
            pair = world.strategy_of(agent) << _BITS | world.strategy_of(model)
            kept += luck < self.ceilings[unsigned(pair)]
        return kept


def tabulate(formula: Formula, payoffs: Floats) -> TabledPairwise:
    chances = np.zeros((len(payoffs), *(MOST_TABLED_STRATEGIES,) * 3))
    _fill_table(formula, payoffs, chances)
    return TabledPairwise(chances.ravel(), chances.max(axis=(2, 3)).ravel())


@kernel
def _fill_table(formula: Formula, payoffs: Floats, chances: Floats) -> None:
    count = len(payoffs)
    for own, theirs, my_opponent, their_opponent in np.ndindex(count, count, count, count):
        if own != theirs:
            chances[own, theirs, my_opponent, their_opponent] = formula.probability(
                payoffs[own, my_opponent], payoffs[theirs, their_opponent]
            )
