"""Variables that change by rates or updates of their own, and that other formulas can read."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from popsim.core.compiled import Floats
from popsim.core.formulas.horizon import Horizon, horizon_of
from popsim.core.formulas.program import Program
from popsim.core.formulas.scope import VARIABLES, Scope
from popsim.core.formulas.syntax import Tree


@dataclass(frozen=True)
class Environment:
    """All that formulas read besides the agents: time, the shares, and any variables."""

    scope: Scope
    starts: tuple[float, ...] = ()
    limits: tuple[tuple[float, float], ...] = ()  # by variable; infinite without a range
    rates: Program = field(default_factory=Program)  # by variable, its derivative in model time
    # The new values after each step of those with an `update`, whose rates are 0.
    updates: Program = field(default_factory=Program)
    updated: tuple[int, ...] = ()  # the variable of each

    @property
    def names(self) -> tuple[str, ...]:
        return self.scope.variables

    def slots_at_start(self, shares: Floats) -> Floats:
        slots = self.scope.new_slots()
        slots[VARIABLES : self.scope.numbers] = *self.starts, *shares
        return slots

    @cached_property
    def horizon(self) -> Horizon:
        """That of the rates within a step of a run, while the shares are held."""
        return horizon_of(self.rates.cases, self.clocks(held={"share", "number"}))

    def clocks(self, held: Collection[str]) -> dict[int, Tree]:
        """By slot, the rate of each variable that follows only `time` and the `held` kinds."""
        cases = enumerate(self.rates.cases, VARIABLES)
        return {slot: rate.tree for slot, rate in cases if rate.reads <= {"time", *held}}
