"""How often each agent gives birth, dies, moves and rewires a link."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from popsim.core.compiled import Floats
from popsim.core.formulas.program import RATE, Program, reads_of
from popsim.core.formulas.scope import Formula

KINDS = ("birth", "death", "move", "rewire")
BIRTH, DEATH, MOVE, REWIRE = range(len(KINDS))
NEW_PARTNERS = ("anyone", "alike", "neighbor-of-other")


@dataclass(frozen=True, eq=False)
class AgentRates:
    """The section [rates]. Each rate is per agent and unit of time."""

    formulas: Mapping[str, tuple[Formula, ...]]  # by kind and strategy; 0 where none is given
    given: frozenset[str]  # the kinds that the scenario names
    offspring: Floats  # row `i` is the law of the strategy of an offspring of `i`
    mutates: bool  # whether that can differ from its parent's
    rewire_to: str
    most_living: int  # the sites of a network, or the limit at which a mixed population stops

    @cached_property
    def program(self) -> Program:
        """Case `kind * strategies + strategy`."""
        return Program(tuple(rate for kind in KINDS for rate in self.formulas[kind]), RATE)

    def reads(self, kind: str) -> frozenset[str]:
        """The kinds of names that the rate of this kind of event reads."""
        return reads_of(self.formulas[kind])

    @property
    def changes_numbers(self) -> bool:
        """Whether agents are born or die."""
        return bool(self.given & {"birth", "death"})
