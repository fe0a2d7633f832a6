"""Networks with weights or directions, or with other links for copying than for playing."""

import numpy as np

from popsim.agents.adjacency import Adjacency
from popsim.agents.alias import level_heights
from popsim.agents.structures import Structure
from popsim.core.compiled import Compiled, Floats, Integers, kernel, signed, unsigned
from popsim.core.intrinsics import scalar_item, select
from popsim.core.stream import Stream, below, uniform


class Links(Compiled):
    """A list of weighted links for each agent, with an alias table to draw one by weight."""

    starts: Integers
    ends: Integers
    weights: Floats
    strengths: Floats  # by agent: the sum of its weights
    heights: Floats  # the chance that a drawn link stands for itself, and not for its alias
    aliases: Integers

    def length(self, agent: int) -> int:
        return self.starts[unsigned(agent + 1)] - self.starts[unsigned(agent)]

    def far_end(self, agent: int, k: int) -> int:
        return signed(scalar_item(self.ends, self.starts[unsigned(agent)] + k))

    def link_weight(self, agent: int, k: int) -> float:
        return scalar_item(self.weights, self.starts[unsigned(agent)] + k)

    def draw_end(self, agent: int, stream: Stream) -> int:
        count = self.length(agent)
        if not count:
            return agent
        place = unsigned(self.starts[unsigned(agent)] + below(stream, count))
        stands = uniform(stream) < self.heights[place]
        return signed(select(stands, self.ends[place], self.aliases[place]))


class ToEveryone(Compiled):
    """Links of weight 1 to all other agents."""

    size: int

    def length(self, agent: int) -> int:
        return self.size - 1

    def far_end(self, agent: int, k: int) -> int:
        return k + (k >= agent)

    def link_weight(self, agent: int, k: int) -> float:
        return 1.0

    def draw_end(self, agent: int, stream: Stream) -> int:
        return self.far_end(agent, below(stream, self.size - 1))


class Digraph(Structure):
    plays: Links
    played_by: Links
    copies: Links | ToEveryone
    copied_by: Links | ToEveryone

    def peers(self, agent: int) -> int:
        return self.copies.length(agent)

    def peer(self, agent: int, k: int) -> int:
        return self.copies.far_end(agent, k)

    def influence(self, agent: int, k: int) -> float:
        return self.copies.link_weight(agent, k)

    def draw_peer(self, agent: int, stream: Stream) -> int:
        return self.copies.draw_end(agent, stream)

    def followers(self, agent: int) -> int:
        return self.copied_by.length(agent)

    def draw_follower(self, agent: int, stream: Stream) -> int:
        return self.copied_by.draw_end(agent, stream)

    def opponents(self, agent: int) -> int:
        return self.plays.length(agent)

    def opponent(self, agent: int, k: int) -> int:
        return self.plays.far_end(agent, k)

    def games(self, agent: int) -> float:
        return self.plays.strengths[unsigned(agent)]

    def weighed(self, agent: int, k: int, payoff: float) -> float:
        return payoff * self.plays.link_weight(agent, k)

    def draw_game(self, agent: int, own_games: int, stream: Stream) -> int:
        if own_games and uniform(stream) * (self.games(agent) + 1.0) < 1.0:
            return agent
        return self.plays.draw_end(agent, stream) if self.opponents(agent) else -1

    def dependents(self, agent: int) -> int:
        return self.played_by.length(agent)

    def dependent(self, agent: int, k: int) -> int:
        return self.played_by.far_end(agent, k)

    def weighed_for(self, agent: int, k: int, payoff: float) -> float:
        return payoff * self.played_by.link_weight(agent, k)


def both_ways(adjacency: Adjacency, directed: bool) -> tuple[Links, Links]:
    """The links that reach each agent, and those by which it reaches others."""
    inward = _links(adjacency)
    return inward, _links(adjacency.reversed()) if directed else inward


def _links(adjacency: Adjacency) -> Links:
    starts, ends, weights = adjacency
    weights = np.ones(len(ends)) if weights is None else weights
    strengths, owners = adjacency.strengths, adjacency.owners
    heights = weights * adjacency.degrees[owners] / strengths[owners]
    aliases, stack = np.empty((2, len(ends)), np.int64)
    _level_each(starts.astype(np.int64), heights, aliases, stack)
    return Links(
        starts=starts.astype(np.int64),
        ends=ends,
        weights=weights,
        strengths=strengths,
        heights=heights,
        aliases=ends[starts[owners] + aliases],
    )


@kernel
def _level_each(starts: Integers, heights: Floats, aliases: Integers, stack: Integers) -> None:
    for agent in range(len(starts) - 1):
        first, end = starts[agent], starts[agent + 1]
        level_heights(heights[first:end], aliases[first:end], stack[first:end])
