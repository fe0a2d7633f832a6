"""Who can meet whom. An agent copies its peers and plays its opponents."""

from typing import Self

from popsim.core.compiled import Compiled, Integers, signed, unsigned
from popsim.core.intrinsics import prefetch, scalar_item
from popsim.core.stream import Stream, below
from popsim.process import Process


class Structure(Compiled):
    """The defaults are for one population, with links of weight 1 that lead both ways, along which
    agents both play and copy."""

    size: int
    strategies: int

    def populations(self) -> int:
        return 1

    def population_of(self, agent: int) -> int:
        return 0

    def members(self, population: int) -> tuple[int, int]:
        """Its first agent, and the one past its last."""
        return 0, self.size

    def choices(self, agent: int) -> tuple[int, int]:
        """The first strategy open to the agent, and the one past its last."""
        return 0, self.strategies

    def peers(self, agent: int) -> int:
        """How many agents this one can copy."""
        raise NotImplementedError

    def peer(self, agent: int, k: int) -> int:
        raise NotImplementedError

    def influence(self, agent: int, k: int) -> float:
        """The weight of that peer."""
        return 1.0

    def draw_peer(self, agent: int, stream: Stream) -> int:
        """An agent with no peers sees only itself."""
        count = self.peers(agent)
        return self.peer(agent, below(stream, count)) if count else agent

    def followers(self, agent: int) -> int:
        """How many agents can copy this one."""
        return self.peers(agent)

    def draw_follower(self, agent: int, stream: Stream) -> int:
        return self.draw_peer(agent, stream)

    def opponents(self, agent: int) -> int:
        """How many agents this one plays."""
        return self.peers(agent)

    def opponent(self, agent: int, k: int) -> int:
        return self.peer(agent, k)

    def games(self, agent: int) -> float:
        """The summed weights of its games with them."""
        return self.opponents(agent)

    def weighed(self, agent: int, k: int, payoff: float) -> float:
        """A payoff from the game with that opponent, times the game's weight."""
        return payoff

    def draw_game(self, agent: int, own_games: int, stream: Stream) -> int:
        """The opponent in one drawn game: the agent itself in self-play, and -1 if it has none."""
        others = self.opponents(agent)
        if not others + own_games:
            return -1
        k = below(stream, others + own_games)
        return self.opponent(agent, k) if k < others else agent

    def dependents(self, agent: int) -> int:
        """How many agents play this one, so that their fitness depends on it."""
        return self.opponents(agent)

    def dependent(self, agent: int, k: int) -> int:
        return self.opponent(agent, k)

    def weighed_for(self, agent: int, k: int, payoff: float) -> float:
        """That dependent's payoff from the game with this agent, times the game's weight."""
        return payoff

    def is_fixed(self) -> bool:
        """Whether agents stay as they are placed. This and the next five are for `habitats.py`."""
        return True

    def is_alive(self, agent: int) -> bool:
        """Whether the row has an agent."""
        return True

    def has_company(self, agent: int) -> bool:
        """Whether enough others are alive for a game. If not, its fitness is 0."""
        return True

    def degree_of(self, agent: int) -> int:
        """What formulas read as its degree."""
        return self.opponents(agent)

    def widest(self) -> int:
        """The greatest degree so far, where links change. Otherwise 0."""
        return 0

    def all_sites(self) -> "Structure":
        """The structure in which empty sites count as neighbors too."""
        return self

    def announce(self, agents: Integers, count: int) -> None:
        """The first of these agents will be asked for their peers, so start to load those."""

    def peer_or_self(self, agent: int, k: int) -> int:
        """Member `k` of the agent's peers followed by the agent itself."""
        return self.peer(agent, k) if k < self.peers(agent) else agent

    def group_member(self, host: int, k: int) -> int:
        """Member `k` of the host's group: its opponents, followed by the host."""
        return self.opponent(host, k) if k < self.opponents(host) else host


class WellMixed(Structure):
    """One mixed population."""

    def peers(self, agent: int) -> int:
        return self.size - 1

    def peer(self, agent: int, k: int) -> int:
        return k + (k >= agent)


class Roles(Structure):
    """A mixed population for each role. Agents copy within their own, and play the others."""

    agent_offsets: tuple[int, ...]
    strategy_offsets: tuple[int, ...]

    @classmethod
    def of(cls, process: Process) -> Self:
        return cls(
            size=process.size,
            strategies=len(process.strategies),
            agent_offsets=process.agent_offsets,
            strategy_offsets=process.game.offsets,
        )

    def populations(self) -> int:
        return len(self.agent_offsets) - 1

    def population_of(self, agent: int) -> int:
        population = 0
        for later in range(1, len(self.agent_offsets) - 1):
            population += agent >= self.agent_offsets[later]
        return population

    def members(self, population: int) -> tuple[int, int]:
        return self.agent_offsets[population], self.agent_offsets[population + 1]

    def choices(self, agent: int) -> tuple[int, int]:
        population = self.population_of(agent)
        return self.strategy_offsets[population], self.strategy_offsets[population + 1]

    def peers(self, agent: int) -> int:
        first, end = self.members(self.population_of(agent))
        return end - first - 1

    def peer(self, agent: int, k: int) -> int:
        other = self.members(self.population_of(agent))[0] + k
        return other + (other >= agent)

    def opponents(self, agent: int) -> int:
        return self.size - self.peers(agent) - 1

    def opponent(self, agent: int, k: int) -> int:
        first, end = self.members(self.population_of(agent))
        return k if k < first else k + end - first

    def games(self, agent: int) -> float:
        """One with each choice of an agent from every other role."""
        games = 1.0
        for population in range(self.populations()):
            first, end = self.members(population)
            if not first <= agent < end:
                games *= end - first
        return games


class Graph(Structure):
    """One population on an undirected network without weights."""

    starts: Integers  # where each agent's neighbors begin
    neighbors: Integers

    def peers(self, agent: int) -> int:
        return self.starts[unsigned(agent + 1)] - self.starts[unsigned(agent)]

    def peer(self, agent: int, k: int) -> int:
        return scalar_item(self.neighbors, self.starts[unsigned(agent)] + k)

    def announce(self, agents: Integers, count: int) -> None:
        for k in range(count):
            prefetch(self.neighbors, signed(self.starts[agents[k]]))
