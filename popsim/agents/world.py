"""The state that kernels step, and what they ask of the parts that act on it.

Each part has a class method `new`, which makes it for one replicate. The table in
`population/engine/parts.py` says which class a scenario gets.
"""

from typing import Self

from numpy.typing import NDArray

from popsim.agents.setting import Setting
from popsim.agents.structures import Structure
from popsim.core.compiled import Booleans, Compiled, Floats, Integers, unsigned
from popsim.core.formulas.program import Player
from popsim.core.formulas.scope import EMPTY_NEARBY
from popsim.core.stream import Stream

NOBODY = -1  # in place of an agent


class State(Compiled):
    """All that lasts from one phase of a run to the next."""

    strategy: Integers  # by agent
    counts: Integers  # by strategy
    attributes: Floats  # by agent and attribute
    committed: Booleans  # by agent; empty if nobody is
    slots: Floats  # what formulas read besides the agents
    clock: Integers  # one number: the steps begun
    carried: Floats  # one number: what a schedule carries over, such as a fraction of an event
    lost: Integers  # by strategy: the step in which its count last fell to 0

    def strategy_of(self, agent: int) -> int:
        return self.strategy[unsigned(agent)]

    def assign(self, agent: int, new: int) -> int:
        """Change a strategy without telling the earnings. Returns the old one."""
        old = self.strategy_of(agent)
        self.strategy[unsigned(agent)] = new
        self.counts[unsigned(new)] += 1
        self.counts[unsigned(old)] -= 1
        if not self.counts[unsigned(old)]:
            self.lost[unsigned(old)] = self.clock[0]
        return old


class Part(Compiled):
    @classmethod
    def new(cls, setting: Setting) -> Self:
        return cls()


class Earnings(Part):
    """How agents earn fitness.

    Within a round, asking twice gives the same answer. Chance is drawn only when asked about.
    """

    def new_round(self, world: "World", stream: Stream) -> None:
        """Forget who met whom."""

    def payoff(self, world: "World", agent: int, strategy: int, stream: Stream) -> float:
        """The fitness that the agent would have in this round, if it played `strategy`."""
        raise NotImplementedError

    def fitness_of(self, world: "World", agent: int, stream: Stream) -> float:
        return self.payoff(world, agent, world.strategy_of(agent), stream)

    def fitness_against(self, world: "World", agent: int, opponent: int, stream: Stream) -> float:
        """`fitness_of`, where the caller has drawn the opponent for a single sampled game."""
        return self.fitness_of(world, agent, stream)

    def payoff_as(self, world: "World", own: int, strategy: int) -> float:
        """`payoff` for any agent of strategy `own`. Only for classes in which these are alike."""
        return 0.0

    def mean_fitness(self, world: "World", agent: int) -> float:
        """That of the agent's population. Only for classes that do not depend on chance."""
        return 0.0

    def partner_of(self, world: "World", agent: int, stream: Stream) -> int:
        """The agent's one opponent in this round. Only for classes that keep it."""
        return agent

    def switched(self, world: "World", agent: int, old: int, new: int) -> None:
        """Follow a switch that `world` has just made."""

    def tally(self, world: "World") -> None:
        """Work out from scratch whatever follows the switches."""

    def tallies_after(self, switches: int) -> bool:
        """Whether a tally costs less than following so many switches."""
        return False

    def retabulate(self, world: "World") -> None:
        """Work out the table of payoffs anew, if the class holds one that can change."""

    # Only Python calls the next three.

    def draws(self) -> list[NDArray]:
        """The arrays that hold who has met whom in this round."""
        return []

    def kept_fitness(self) -> Floats | None:
        """Every agent's fitness, if the class keeps it."""
        return None

    def partners(self, world: "World") -> Integers | None:
        """Each agent's one opponent, if it has one, once all have been asked about."""
        return None


class Agents(Part):
    """Agents who are their strategies and nothing else. `Individuals` have more."""

    def pass_on_more(self) -> bool:
        """Whether more than the strategy comes with copying, or with a birth."""
        return False

    def may_mutate(self) -> bool:
        """Whether `stage` can change a reviser whose rule changes nothing."""
        return False

    def attributes_now(self, world: "World", agent: int) -> int:
        """The address of the agent's attributes."""
        return 0

    def attributes_in_play(self, world: "World", agent: int) -> int:
        """The address of those with which it earns its fitness."""
        return self.attributes_now(world, agent)

    def update_all(self, world: "World", stream: Stream) -> None:
        """The stage after play. Payoffs go on reading the old values until `end_play`."""

    def end_play(self, world: "World") -> bool:
        """Returns whether everyone's fitness may have changed."""
        return False

    def play_and_update(self, world: "World", stream: Stream) -> bool:
        """Both in a round of their own, where agents revise one at a time."""
        return False

    def stage(
        self, world: "World", row: int, agent: int, new: int, source: int, stream: Stream
    ) -> tuple[int, bool]:
        """Finish the revision of an agent whose rule gave it `new`, from `source` or `NOBODY`.

        Its attributes wait in `row`. Returns its strategy, and whether anything about it changes.
        """
        return new, new != world.strategy_of(agent)

    def commit(self, world: "World", row: int, agent: int) -> None:
        """Swap the agent's attributes with those that wait in `row`."""

    def inherit(self, world: "World", agent: int, source: int, stream: Stream) -> None:
        """`stage` and `commit` at once, where nobody is committed or mutates in strategy.

        `source` is the agent itself if it copies nobody.
        """

    def pass_on(self, world: "World", child: int, parent: int, stream: Stream) -> None:
        """Give its attributes to an agent who has just been added by a birth."""

    def restart(self, world: "World", stream: Stream) -> None:
        """Give everyone their attributes' starts."""

    def restore(self, state: State, switchers: Integers) -> None:
        """For Python: give `state` the attributes with which the last synchronous step began."""


class Environment(Part):
    """Keeps the slots up to date. This class is for models in which no formula reads them."""

    def take_stock(self, world: "World") -> None:
        """Bring the slots up to date with the counts, and the payoffs with the slots."""

    def follow_switch(self, world: "World") -> bool:
        """Returns whether everyone's fitness may have changed."""
        return False

    def move_on(self, world: "World") -> bool:
        """End a step. Returns whether everyone's fitness may have changed."""
        return False

    def restore_slots(self, state: State) -> None:
        """For Python: give `state` the slots with which the last step began."""


class World(State):
    structure: Structure
    earnings: Earnings
    agents: Agents
    environment: Environment

    def may_differ(self, agent: int, other: int) -> bool:
        """Whether copying the other, or being replaced by its offspring, could change the agent."""
        return (self.strategy_of(agent) != self.strategy_of(other)) | self.agents.pass_on_more()

    def switch(self, agent: int, new: int) -> None:
        self.earnings.switched(self, agent, self.assign(agent, new), new)

    def as_player(self, agent: int, strategy: int) -> Player:
        """The agent as payoffs see it, if it plays `strategy`."""
        degree = float(self.structure.degree_of(agent))
        return Player(0.0, float(strategy), degree, self.agents.attributes_in_play(self, agent))

    def as_reviser(self, agent: int, fitness: float) -> Player:
        """The agent as rules see it."""
        strategy, degree = float(self.strategy_of(agent)), float(self.structure.degree_of(agent))
        return Player(fitness, strategy, degree, self.agents.attributes_now(self, agent))

    def look_nearby(self, agent: int) -> None:
        """Put the shares among the agent's neighboring sites into the last slots."""
        sites, nearby = self.structure.all_sites(), self.slots[len(self.slots) - len(self.counts) :]
        total = empty = 0.0
        for strategy in range(len(nearby)):
            nearby[strategy] = 0.0
        for k in range(sites.peers(agent)):
            site, weight = sites.peer(agent, k), sites.influence(agent, k)
            if self.structure.is_alive(site):
                nearby[self.strategy_of(site)] += weight
            else:
                empty += weight
            total += weight
        self.slots[EMPTY_NEARBY] = empty / total if empty else 0.0
        if total:
            for strategy in range(len(nearby)):
                nearby[strategy] /= total
