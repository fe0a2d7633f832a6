"""What a family's law in the pair approximation is given, on a network of equal degrees.

An agent's *kind* is its strategy, and whether it is committed. A neighbor of kind `j` has the agent
among its own neighbors; its *others* are the rest of them, which are known only by their chances.
"""

from collections.abc import Callable

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.logs import log_orderings
from popsim.families.base.evaluation import Players, slots_for
from popsim.families.base.exact import View
from popsim.games.compositions import coplayer_column, counts_of
from popsim.games.ties import fitness, in_whole_units
from popsim.process import Process

TINY = 1e-300

# From the chances of the others by kind, and the shares of linked pairs, to the rates at which
# the rule gives each kind: by the agent's kind, its neighborhood, and the kind given.
PairLaw = Callable[[Floats, Floats], Floats]


def kinds_of(process: Process) -> Integers:
    """Each kind's strategy: first the agents who revise, then the committed."""
    return np.append(np.arange(len(process.strategies)), np.flatnonzero(process.committed))


class Neighborhoods:
    """The tables that do not depend on the state."""

    def __init__(self, process: Process) -> None:
        assert process.degrees
        self.process, self.revision = process, process.revision
        self.kinds, self.degree = kinds_of(process), process.degrees.neighbors[0]
        self.around = counts_of(len(self.kinds), self.degree)  # by neighborhood and kind
        self.others = counts_of(len(self.kinds), self.degree - 1)
        self._orderings = np.exp(log_orderings(self.others))
        # By a neighbor's kind and the others: the number of the neighborhood that they make up.
        one = np.eye(len(self.kinds), dtype=np.int64)
        self.joined = np.array([[coplayer_column(row, -1) for row in self.others + k] for k in one])

        games = self.degree + process.own_games
        whole, units = in_whole_units(process.game.table, games)
        whole = whole[np.ix_(self.kinds, self.kinds)]
        totals = whole @ self.around.T + process.own_games * whole.diagonal()[:, None]
        # By kind and neighborhood.
        self.fitness = fitness(totals, games if self.revision.compares_means else 1, units, None)

    def chances_of_others(self, nearby: Floats) -> Floats:
        """By kind and others. A neighbor of an `i` is a `j` with chance `nearby[i, j]`."""
        return self._orderings * (nearby[:, None] ** self.others).prod(axis=2)

    def of_neighbors(self, values: Floats) -> Floats:
        """From by kind and neighborhood to by the agent's kind, a neighbor's, and its others."""
        return values[:, self.joined].swapaxes(0, 1)

    def slots(self) -> Floats:
        """By neighborhood, with an axis after that for a view's options."""
        playing = self.kinds[:, None] == np.arange(len(self.process.strategies))
        return slots_for(self.process, 0, (self.around @ playing / self.degree)[:, None])

    def race(self, behind: Floats, arrives: Floats, agent_behind: Floats | float) -> PairLaw:
        """Neighbors compete independently. The one wins who reaches a mark that the rest miss.

        The arguments are chances by a competitor's kind, its neighborhood and the mark.
        """
        behind, arrives = self.of_neighbors(behind), self.of_neighbors(arrives)
        around = self.around.astype(float)

        def law(others: Floats, _: Floats) -> Floats:
            misses = np.maximum((others[:, None] @ behind)[:, :, 0], TINY)
            reaches = (others[:, None] @ arrives)[:, :, 0]
            all_miss = np.exp(around @ np.log(misses)) * agent_behind
            return or_own(around * (all_miss @ (reaches / misses).swapaxes(1, 2)))

        return law

    def among_strategies(self, log_chance: Callable[[View], Floats]) -> PairLaw:
        """From the exact law of a rule that asks no neighbor's fitness, for any state."""
        strategies = np.arange(len(self.process.strategies))
        rates = np.zeros((*self.fitness.shape, len(self.kinds)))
        for strategy in strategies:
            view = View(
                revision=self.revision,
                rule=self.process.rule_code(),
                slots=self.slots(),
                own=Players(self.fitness[:, :, None], self.kinds[:, None, None], self.degree),
                options=Players(self.fitness[strategies].T, strategies),
                wanted=strategies == strategy,
            )
            rates[:, :, strategy] = np.exp(log_chance(view))
        rates = or_own(rates)
        return lambda *_: rates


def or_own(takes: Floats) -> Floats:
    """An agent whose rule gives it nothing else keeps what it has."""
    kinds = np.arange(len(takes))
    takes[kinds, :, kinds] += 1 - takes.sum(axis=2)
    return takes
