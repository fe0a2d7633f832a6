"""What formulas read besides the agents themselves: time, the shares and the variables."""

from typing import Self

import numpy as np

from popsim.agents.census import take_census
from popsim.agents.setting import Setting
from popsim.agents.world import Environment, State, World
from popsim.core.compiled import Floats, Integers
from popsim.core.formulas.scope import TIME
from popsim.games.variables import Rates, new_rates


class Shares(Environment):
    """Keeps time and the shares in the slots."""

    before: Floats  # the slots as the last step began, for those who ask about its games
    sizes: Floats  # by strategy: that of its population
    offsets: Integers  # of the roles' strategies
    dt: float
    payoffs_change: bool
    payoffs_follow_shares: bool

    @classmethod
    def new(cls, setting: Setting) -> Self:
        assert setting.process.environment
        return cls(
            before=setting.process.environment.scope.new_slots(),
            sizes=setting.process.size_of.astype(float),
            offsets=np.array(setting.game.offsets),
            dt=setting.dt,
            payoffs_change=setting.game.changing,
            payoffs_follow_shares=bool(setting.game.program.reads & {"share", "number"}),
        )

    def take_stock(self, world: World) -> None:
        self.count_shares(world)
        if self.payoffs_change:
            world.earnings.retabulate(world)
            world.earnings.tally(world)

    def follow_switch(self, world: World) -> bool:
        if self.payoffs_follow_shares:
            self.take_stock(world)
        else:
            self.count_shares(world)
        return self.payoffs_follow_shares

    def move_on(self, world: World) -> bool:
        for slot in range(len(world.slots)):
            self.before[slot] = world.slots[slot]
        self.follow_rates(world)
        world.slots[TIME] = world.clock[0] * self.dt
        self.take_stock(world)
        return self.payoffs_change

    def follow_rates(self, world: World) -> None:
        """Move any variables on by a step."""

    def count_shares(self, world: World) -> None:
        if not world.structure.is_fixed():
            take_census(world.counts, self.offsets, world.slots)
            return
        first = len(world.slots) - 2 * len(self.sizes)
        for strategy in range(len(self.sizes)):
            world.slots[first + strategy] = world.counts[strategy] / self.sizes[strategy]

    def restore_slots(self, state: State) -> None:
        state.slots[:] = self.before


class Variables(Shares):
    """Also moves the environment's variables by their rates."""

    rates: Rates

    @classmethod
    def new(cls, setting: Setting) -> Self:
        assert setting.process.environment
        return cls(**Shares.new(setting)._asdict(), rates=new_rates(setting.process.environment))

    def follow_rates(self, world: World) -> None:
        self.count_shares(world)
        self.rates.move_variables(world.slots, self.dt)
