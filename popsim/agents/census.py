"""Counting agents whose numbers change, and the condition that ends a run."""

from typing import Self

import numpy as np

from popsim.agents.world import State
from popsim.core.compiled import Compiled, Floats, Integers, inlined
from popsim.core.formulas.program import ANYONE, Code, Program
from popsim.core.formulas.scope import LIVING, ONE_AGENT, TIME, VARIABLES
from popsim.games.population_game import PopulationGame


@inlined
def take_census(counts: Integers, offsets: Integers, slots: Floats) -> None:
    """Fill in the slots of a scope that is `counted`. `offsets` are those of the game's roles."""
    numbers = len(slots) - 2 * len(counts)
    shares, everyone = numbers - len(counts), 0
    for role in range(len(offsets) - 1):
        living = 0
        for strategy in range(offsets[role], offsets[role + 1]):
            living += counts[strategy]
        for strategy in range(offsets[role], offsets[role + 1]):
            slots[numbers + strategy] = counts[strategy]
            slots[shares + strategy] = counts[strategy] / max(living, 1)
        everyone += living
    slots[LIVING], slots[ONE_AGENT] = everyone, 1 / max(everyone, 1)


class Until(Compiled):
    """`run.until`. It has slots of its own, since it can read numbers where nothing else can."""

    code: Code
    slots: Floats
    offsets: Integers
    dt: float

    @classmethod
    def of(cls, condition: Program, game: PopulationGame, variables: int, dt: float) -> Self:
        slots = np.zeros(VARIABLES + variables + 3 * len(game.strategies))
        return cls(code=condition.code, slots=slots, offsets=np.array(game.offsets), dt=dt)

    def is_reached(self, state: State) -> bool:
        for slot in range(VARIABLES, len(self.slots) - 3 * len(state.counts)):
            self.slots[slot] = state.slots[slot]
        self.slots[TIME] = state.clock[0] * self.dt
        take_census(state.counts, self.offsets, self.slots)
        return self.code.evaluate(0, self.slots, ANYONE, ANYONE) != 0.0
