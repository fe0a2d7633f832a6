"""How attributes get their values: at the start, by an update, and by a mutation."""

from typing import Self

import numpy as np

from popsim.agents.world import State
from popsim.core.compiled import (
    Booleans,
    Compiled,
    Floats,
    Integers,
    inlined,
    kernel,
    signed,
    unsigned,
)
from popsim.core.formulas.program import Code, Player, Program
from popsim.core.formulas.scope import NORMALS, UNIFORMS
from popsim.core.stream import Stream, normal, uniform
from popsim.games.attributes import Attributes


@inlined
def row_address(rows: Floats, row: int) -> int:
    return signed(rows.ctypes.data) + signed(row) * rows.strides[0]


class RandomFormulas(Compiled):
    """Formulas that are called with fresh values for each `random()` and `normal()` in them."""

    code: Code
    draws: Integers  # by case: how many of each

    @classmethod
    def of(cls, program: Program) -> Self:
        labels = [[name.label for name in case.names] for case in program.cases]
        draws = [(each.count("random()"), each.count("normal()")) for each in labels]
        return cls(program.code, np.array(draws, np.int64).reshape(-1, 2))

    def drawn_value(
        self, case: int, slots: Floats, own: Player, other: Player, stream: Stream
    ) -> float:
        for k in range(self.draws[unsigned(case), 0]):
            slots[UNIFORMS + k] = uniform(stream)
        for k in range(self.draws[unsigned(case), 1]):
            slots[NORMALS + k] = normal(stream)
        return self.code.evaluate(case, slots, own, other)


class Declared(Compiled):
    """What a scenario declares for each attribute."""

    starts: RandomFormulas
    listed: Floats  # by agent: the starts that were given one by one
    limits: Floats  # by attribute: the least and the greatest value
    inherited: Booleans
    mutation: Floats  # by attribute: the chance of a step, and its standard deviation

    @classmethod
    def of(cls, attributes: Attributes) -> Self:
        return cls(
            starts=RandomFormulas.of(attributes.starts),
            listed=attributes.listed,
            limits=np.array([each.limits for each in attributes], float).reshape(-1, 2),
            inherited=np.array([each.inherited for each in attributes], bool),
            mutation=np.array([(each.chance, each.sd) for each in attributes]).reshape(-1, 2),
        )

    def within_limits(self, attribute: int, value: float) -> float:
        return min(max(value, self.limits[attribute, 0]), self.limits[attribute, 1])

    def start_of(
        self, state: State, attribute: int, agent: int, own: Player, stream: Stream
    ) -> float:
        listed = Player(0.0, 0.0, 0.0, row_address(self.listed, agent))
        case = attribute * len(state.counts) + int(own.strategy)
        start = self.starts.drawn_value(case, state.slots, own, listed, stream)
        return self.within_limits(attribute, start)


@kernel
def start_attributes(
    declared: Declared, state: State, agents: Integers, degrees: Floats, stream: Stream
) -> None:
    """Give these agents, who have these degrees, their attributes' starts."""
    for k in range(len(agents)):
        agent = agents[k]
        own = Player(0.0, float(state.strategy[agent]), degrees[k], 0)
        for attribute in range(len(declared.limits)):
            start = declared.start_of(state, attribute, agent, own, stream)
            state.attributes[agent, attribute] = start
