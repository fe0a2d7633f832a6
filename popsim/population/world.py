"""The state that kernels step: agents as rows in arrays."""

from typing import Any, NamedTuple

from popsim.compiled import Integers, unsigned, with_methods


@with_methods
class World(NamedTuple):
    strategy: Integers  # by agent
    counts: Integers  # by strategy
    structure: Any  # see structures.py
    earnings: Any  # see earnings/protocol.py

    def strategy_of(self, agent: int) -> int:
        return self.strategy[unsigned(agent)]

    def switch(self, agent: int, new: int) -> None:
        old = self.strategy_of(agent)
        self.strategy[unsigned(agent)] = new
        self.counts[unsigned(old)] -= 1
        self.counts[unsigned(new)] += 1
        self.earnings.switched(self, agent, old, new)
