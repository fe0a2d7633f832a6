"""Numbers that each agent has besides its strategy, and that payoffs and rules can read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.formulas.program import Program
from popsim.core.formulas.scope import Formula


@dataclass(frozen=True, eq=False)
class Attribute:
    name: str
    limits: tuple[float, float]
    starts: tuple[Formula, ...]  # by strategy
    listed: Floats | None  # by agent, if that is how its start was given
    update: Formula | None
    inherited: bool
    chance: float  # of a mutation
    sd: float


class Attributes(tuple[Attribute, ...]):
    """A scenario's attributes, in the order of their columns in the engine."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(attribute.name for attribute in self)

    @cached_property
    def starts(self) -> Program:
        """Case `attribute * strategies + strategy`. Its `other` is the agent's row of `listed`."""
        return Program(tuple(formula for attribute in self for formula in attribute.starts))

    @cached_property
    def updates(self) -> Program:
        """A case for each attribute that has an update, in order."""
        return Program(tuple(attribute.update for attribute in self if attribute.update))

    @cached_property
    def listed(self) -> Floats:
        """By agent, the starts that were given one by one. One empty row if there are none."""
        columns = [attribute.listed for attribute in self if attribute.listed is not None]
        return np.column_stack(columns) if columns else np.zeros((1, 0))
