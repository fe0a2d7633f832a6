"""The lists that a synchronous step works through."""

from typing import Self

import numpy as np

from popsim.agents.setting import Setting
from popsim.agents.world import Part, World
from popsim.core.compiled import Floats, Integers, unsigned

# Revisers are taken in batches, whose memory reads overlap and need no unpredictable branch.
BATCH = 512
CACHED_BYTES = 2**20  # about what a core's own cache holds. Reads from more are announced ahead


def strategy_type(strategies: int) -> np.dtype[np.unsignedinteger]:
    """The smallest that holds a strategy's number."""
    return np.min_scalar_type(strategies - 1)


class Batch(Part):
    """Some revisers, and all the switches of the step."""

    revisers: Integers
    role_models: Integers  # scratch: whom each reviser looks at
    uniforms: Floats  # scratch: a random number for each
    switchers: Integers
    strategies: Integers  # what each switcher takes; after the step, what it left
    switches: Integers  # one number: how many the last step made

    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls(
            revisers=np.empty(BATCH, np.uint32),
            role_models=np.empty(BATCH, np.uint32),
            uniforms=np.empty(BATCH),
            switchers=np.empty(setting.size, np.uint32),
            strategies=np.empty(setting.size, strategy_type(setting.strategies)),
            switches=np.zeros(1, np.int64),
        )

    def note(self, listed: int, agent: int, new: int, changes: bool) -> int:
        """List the agent's strategy after `listed` others, and count it only if it is a change."""
        self.switchers[unsigned(listed)] = agent
        self.strategies[unsigned(listed)] = new
        return listed + changes

    def carry_out(self, world: World, listed: int) -> None:
        tallies = world.earnings.tallies_after(listed)
        for k in range(listed):
            agent, new = self.switchers[k], self.strategies[k]
            self.strategies[k] = old = world.assign(agent, new)
            world.agents.commit(world, k, agent)
            if not tallies:
                world.earnings.switched(world, agent, old, new)
        if tallies:
            world.earnings.tally(world)
        self.switches[0] = listed
