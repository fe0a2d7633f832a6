"""Structures in which agents come, go and move.

Rows stay as they are, and one without an agent holds the number past the last strategy. Earnings
and rules see only the living, so they need know nothing of this.
"""

from popsim.agents.structures import Structure
from popsim.agents.world import NOBODY, State
from popsim.core.compiled import Floats, Integers, signed, unsigned
from popsim.core.stream import Stream, below

_LISTED_FOR, _LISTED = range(2)


class Habitat(Structure):
    """Each replicate has its own. Kernels call its methods, and so does plain Python."""

    layout: Structure  # of all rows, as if each had an agent
    strategy: Integers  # by row: the state's own array
    living: Integers  # by population
    seats: int  # how many others an agent needs for a game
    identity: Integers  # by row: a number that stays with its agent. Empty unless it is kept
    issued: Integers  # one number: the next identity

    def populations(self) -> int:
        return self.layout.populations()

    def population_of(self, agent: int) -> int:
        return self.layout.population_of(agent)

    def choices(self, agent: int) -> tuple[int, int]:
        return self.layout.choices(agent)

    def is_fixed(self) -> bool:
        return False

    def is_alive(self, agent: int) -> bool:
        return self.strategy[unsigned(agent)] != self.strategies

    def all_living(self) -> int:
        total = 0
        for population in range(self.populations()):
            total += self.living[population]
        return total

    def candidates(self) -> int:
        """How many rows `draw_row` draws from. All the living are among them."""
        raise NotImplementedError

    def draw_row(self, stream: Stream) -> int:
        raise NotImplementedError

    def draw_target(self, agent: int, stream: Stream) -> int:
        """The row at which a birth or a move aims. It may be taken, even by the agent itself."""
        raise NotImplementedError

    def filler(self, agent: int) -> int:
        """The row that falls empty if the agent dies. Its own agent takes the dead one's."""
        return agent

    def has_room(self) -> bool:
        """Whether the arrays can hold the outcome of any one event."""
        return True

    def forget_neighbors(self) -> None:
        """Call it after any change of who lives where."""

    def relink(self, state: State, agent: int, other: int, stream: Stream) -> None:
        """Replace the link between the two by a new one of the agent's, if links can change."""

    def admit(self, state: State, row: int, strategy: int) -> None:
        """Put a new agent into an empty row. The caller gives it its attributes."""
        self.strategy[unsigned(row)] = strategy
        state.counts[unsigned(strategy)] += 1
        self.living[self.population_of(row)] += 1
        if len(self.identity):
            self.identity[row] = self.issued[0]
            self.issued[0] += 1
        self.forget_neighbors()

    def dismiss(self, state: State, agent: int) -> None:
        strategy, emptied = unsigned(self.strategy[unsigned(agent)]), self.filler(agent)
        state.counts[strategy] -= 1
        state.lost[strategy] = state.clock[0]  # which counts only once nobody is left
        self.exchange(state, agent, emptied)
        self.strategy[unsigned(emptied)] = self.strategies
        self.living[self.population_of(agent)] -= 1

    def exchange(self, state: State, one: int, other: int) -> None:
        """Two rows swap their agents, with all that these have."""
        a, b = unsigned(one), unsigned(other)
        self.strategy[a], self.strategy[b] = self.strategy[b], self.strategy[a]
        values = state.attributes
        for k in range(values.shape[1]):
            values[a, k], values[b, k] = values[b, k], values[a, k]
        if len(state.committed):
            state.committed[a], state.committed[b] = state.committed[b], state.committed[a]
        if len(self.identity):
            self.identity[a], self.identity[b] = self.identity[b], self.identity[a]
        self.forget_neighbors()


class Growing(Habitat):
    """Mixed populations. Each has a block of rows, and keeps its living at the block's front."""

    most_living: int

    def members(self, population: int) -> tuple[int, int]:
        first = self.layout.members(population)[0]
        return first, first + self.living[population]

    def peers(self, agent: int) -> int:
        return self.living[self.population_of(agent)] - 1

    def peer(self, agent: int, k: int) -> int:
        return self.layout.peer(agent, k)

    def opponents(self, agent: int) -> int:
        if self.populations() == 1:
            return self.peers(agent)
        return self.all_living() - self.living[self.population_of(agent)]

    def opponent(self, agent: int, k: int) -> int:
        """Only a game of one role or two has single opponents."""
        if self.populations() == 1:
            return self.peer(agent, k)
        return self.members(1 - self.population_of(agent))[0] + k

    def games(self, agent: int) -> float:
        if self.populations() == 1:
            return float(self.peers(agent))
        games = 1.0
        for population in range(self.populations()):
            if population != self.population_of(agent):
                games *= self.living[population]
        return games

    def has_company(self, agent: int) -> bool:
        if self.populations() == 1:
            return self.peers(agent) >= self.seats
        return self.games(agent) > 0

    def candidates(self) -> int:
        return self.all_living()

    def draw_row(self, stream: Stream) -> int:
        rank, population = below(stream, self.all_living()), 0
        while rank >= self.living[population]:
            rank -= self.living[population]
            population += 1
        return self.members(population)[0] + rank

    def draw_target(self, agent: int, stream: Stream) -> int:
        return self.members(self.population_of(agent))[1]

    def filler(self, agent: int) -> int:
        return self.members(self.population_of(agent))[1] - 1

    def has_room(self) -> bool:
        has_room = self.all_living() < self.most_living
        for population in range(self.populations()):
            has_room &= self.members(population)[1] < self.layout.members(population)[1]
        return has_room


class Sites(Habitat):
    """A lattice or network with empty sites. An agent's peers and opponents are those on the rest.

    One agent's are listed at a time, since a caller who asks for one goes on to ask for the others.
    """

    occupied: Integers  # scratch: the places of the living in that agent's list of neighbors
    listed: Integers  # the agent, or `NOBODY`, and how many they are
    weight: Floats  # one number: of all their links

    def forget_neighbors(self) -> None:
        self.listed[_LISTED_FOR] = NOBODY

    def peers(self, agent: int) -> int:
        if self.listed[_LISTED_FOR] != agent:
            count, weight = 0, 0.0
            for k in range(self.layout.peers(agent) if self.is_alive(agent) else 0):
                lives = self.is_alive(self.layout.peer(agent, k))
                self.occupied[count] = k
                count += lives
                weight += lives * self.layout.influence(agent, k)
            self.listed[_LISTED_FOR], self.listed[_LISTED], self.weight[0] = agent, count, weight
        return self.listed[_LISTED]

    def place_of(self, agent: int, k: int) -> int:
        """Of living neighbor `k`, among all the agent's neighboring sites."""
        self.peers(agent)
        return signed(self.occupied[unsigned(k)])

    def peer(self, agent: int, k: int) -> int:
        return signed(self.layout.peer(agent, self.place_of(agent, k)))

    def influence(self, agent: int, k: int) -> float:
        return self.layout.influence(agent, self.place_of(agent, k))

    def weighed(self, agent: int, k: int, payoff: float) -> float:
        return self.layout.weighed(agent, self.place_of(agent, k), payoff)

    def games(self, agent: int) -> float:
        self.peers(agent)
        return self.weight[0]

    def draw_peer(self, agent: int, stream: Stream) -> int:
        """An agent that draws an empty site sees only itself."""
        drawn = signed(self.layout.draw_peer(agent, stream))
        return drawn if self.is_alive(drawn) else signed(agent)

    def draw_game(self, agent: int, own_games: int, stream: Stream) -> int:
        if not self.peers(agent):
            return agent if own_games else -1
        while True:
            drawn = signed(self.layout.draw_game(agent, own_games, stream))
            if self.is_alive(drawn):
                return drawn

    def has_company(self, agent: int) -> bool:
        return self.peers(agent) >= self.seats

    def degree_of(self, agent: int) -> int:
        return self.layout.peers(agent)

    def all_sites(self) -> Structure:
        return self.layout

    def candidates(self) -> int:
        return self.size if self.living[0] else 0

    def draw_row(self, stream: Stream) -> int:
        return below(stream, self.size)

    def draw_target(self, agent: int, stream: Stream) -> int:
        return signed(self.layout.draw_follower(agent, stream))
