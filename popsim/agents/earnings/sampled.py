"""`sampled`: the mean payoff from games that an agent draws for itself, with replacement."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from popsim.agents.earnings.company import (
    Company,
    DrawnGroup,
    DrawnOpponent,
    Neighborhoods,
    OneOfEachRole,
)
from popsim.agents.earnings.payoffs import Payoffs, payoffs_of
from popsim.agents.setting import Setting
from popsim.agents.world import Earnings, World
from popsim.core.compiled import signed
from popsim.core.stream import Stream, bits, local_stream, private_state


class Sampled(Earnings):
    """Draws come from a stream keyed by the round and the agent, so none need be stored."""

    payoffs: Payoffs
    games: int
    company: Company
    key: Stream  # of the round

    @classmethod
    def new(cls, setting: Setting) -> Self:
        company: type[Company] = DrawnOpponent
        if setting.game.group_size:
            company = Neighborhoods if setting.on_network else DrawnGroup
        elif len(setting.game.roles) > 1:
            company = OneOfEachRole
        return cls(
            payoffs=payoffs_of(setting),
            games=setting.revision.opponents,
            company=company.new(setting),
            key=np.zeros(1, np.uint64),
        )

    def new_round(self, world: World, stream: Stream) -> None:
        self.key[0] = bits(stream)

    def payoff(self, world: World, agent: int, strategy: int, stream: Stream) -> float:
        if not world.structure.has_company(agent):
            return 0.0
        private = local_stream(private_state(self.key[0], agent))
        total: float = 0  # stays whole with a table in whole units
        for _ in range(self.games):
            total += self.company.draw_payoff(world, self.payoffs, agent, strategy, private)
        return self.payoffs.as_fitness(total, self.games)

    def fitness_against(self, world: World, agent: int, opponent: int, stream: Stream) -> float:
        payoff = self.payoffs.in_pair(world, agent, world.strategy_of(agent), signed(opponent))
        return self.payoffs.as_fitness(payoff, 1)

    def draws(self) -> list[NDArray]:
        return [self.key]
