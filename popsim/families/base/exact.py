"""What a family's exact law is given. The chains of mixed populations, rings and networks differ
only in how they fill it in."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import ArrayLike

from popsim.core.compiled import Booleans, Floats
from popsim.core.formulas.program import Code
from popsim.core.logs import NEVER, log
from popsim.families.base.evaluation import Players, values_of
from popsim.rules.revision import Revision


class Sight(Enum):
    """What a reviser weighs."""

    ONE_PEER = auto()
    ALL_PEERS = auto()
    STRATEGIES = auto()


@dataclass(frozen=True, kw_only=True)
class View:
    """What a reviser has before it, in many states at once.

    The last axis of each array lists its options: peers, or the strategies with what each would
    earn it. A law gives the log of the chance that the reviser takes one of the `wanted` options.
    """

    revision: Revision
    rule: Code
    slots: Floats
    own: Players
    options: Players
    wanted: Booleans
    weights: Floats | float = 1.0  # of peers: how many an option stands for, or its link's weight
    total: Floats | float = 1.0  # the weight of all peers, of whom `ONE_PEER` may list only some
    draws: int = 0  # how many peers `imitate-best` draws; 0 if it sees them all
    possible: ArrayLike = True  # False in states that never arise, where a formula may fail

    def log_rule(self, own: Players, where: ArrayLike = True) -> Floats:
        """The log of the rule's formula for each option, or `NEVER` where it is not asked for."""
        options, asked = self.options, np.logical_and(where, self.possible)
        values = values_of(self.rule, options.strategy, self.slots, own, options, asked)
        if not self.revision.rule.exponential_tail:
            return log(values)
        tail = np.where(asked, self.revision.selection * (options.fitness - own.fitness), NEVER)
        return np.where(values < 1e-300, tail, log(values))
