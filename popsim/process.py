"""The one definition of a model, from which both its agents and its theory are built."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.formulas.program import Code
from popsim.core.formulas.scope import SHARED
from popsim.games.agent_rates import AgentRates
from popsim.games.attributes import Attributes
from popsim.games.bounds import Bounds, payoff_bounds
from popsim.games.environment import Environment
from popsim.games.population_game import PopulationGame
from popsim.games.ties import grain_for
from popsim.rules.functions import code_of
from popsim.rules.revision import Range, Revision


class Degrees(NamedTuple):
    """A network, as far as the numbers of neighbors describe it."""

    mean: float  # of an agent's games with others, each counted with its weight
    range: Range
    neighbors: tuple[int, int]  # the least and greatest number, whatever their weights
    peers: float  # the mean number of agents that one can copy
    regular: bool  # whether all degrees are known to be equal
    plain: bool = True  # whether there is one network, without weights and directions
    weighted: bool = False  # whether its games have weights
    cycle: bool = False  # whether it is one ring of nearest neighbors
    idle: bool = False  # whether an agent without games can copy or be copied


@dataclass(frozen=True, eq=False)
class Process:
    """A game, a rule, and a population for each role. All agents are numbered through."""

    game: PopulationGame
    revision: Revision
    sizes: tuple[int, ...]  # by population; with `rates`, those alive at the start
    degrees: Degrees | None = None  # None if the agents are mixed
    environment: Environment | None = None  # None if no formula reads anything but parameters
    committed: tuple[int, ...] = ()  # by strategy; empty if nobody is
    attributes: Attributes = field(default_factory=Attributes)
    rates: AgentRates | None = None  # of births, deaths, moves and new links

    @property
    def strategies(self) -> tuple[str, ...]:
        return self.game.strategies

    @cached_property
    def size(self) -> int:
        return sum(self.sizes)

    @cached_property
    def agent_offsets(self) -> tuple[int, ...]:
        """The number of each population's first agent, and then that of all agents."""
        return tuple(accumulate(self.sizes, initial=0))

    @property
    def population_of(self) -> Integers:
        """By strategy."""
        return self.game.role_of

    @cached_property
    def size_of(self) -> Integers:
        """By strategy: the size of its population."""
        return np.array(self.sizes)[self.population_of]

    @property
    def changes_numbers(self) -> bool:
        """Whether agents are born or die. Theory then follows their numbers, and not shares."""
        return bool(self.rates and self.rates.changes_numbers)

    @cached_property
    def agents_per_unit(self) -> Integers:
        """By strategy: how many agents make a 1 in theory's state."""
        return np.ones_like(self.size_of) if self.changes_numbers else self.size_of

    @cached_property
    def alphas(self) -> Floats:
        """By population: how often an agent revises, per unit of time."""
        own = self.revision.own_alphas or [None] * len(self.sizes)
        return np.array([alpha or self.revision.alpha for alpha in own])

    @cached_property
    def committed_counts(self) -> Integers:
        """By strategy, even if nobody is committed."""
        return np.array(self.committed or [0] * len(self.strategies))

    @cached_property
    def opponents(self) -> list[int]:
        """By population: how many agents one can meet if all are mixed."""
        if len(self.sizes) == 1:
            return [self.size - 1]
        return [self.size - size for size in self.sizes]

    @cached_property
    def reads(self) -> frozenset[str]:
        """The kinds of names in the formulas of the payoffs, the rule and any `rates`."""
        of_rates = self.rates.program.reads if self.rates else frozenset()
        return self.game.program.reads | self.revision.rule.reads | of_rates

    @property
    def reads_slots(self) -> bool:
        """Whether any formula reads time, the shares or a variable."""
        return bool((self.reads | self.attributes.updates.reads) & SHARED)

    @property
    def own_games(self) -> int:
        """An agent's games besides one for each opponent: against itself, or in its own group."""
        return int(bool(self.revision.self_play or self.game.group_size))

    def games_played(self) -> list[float]:
        """By population, the mean number of games in a total."""
        if len(self.sizes) > 1:  # one with each choice of an agent from every other role
            return [float(math.prod(self.sizes) // size) for size in self.sizes]
        return [(self.degrees.mean if self.degrees else self.size - 1) + self.own_games]

    @cached_property
    def mutation_matrix(self) -> Floats:
        """Row `i` is the law of what a reviser ends with, when its rule gave it `i`."""
        return mutation_matrix(self.game, self.revision.mutation_matrix or self.revision.mutation)

    def rule_code(self, checked: bool = True) -> Code:
        """The rule with its constants. Its case is the strategy that a reviser thinks of taking.

        Unless it is `checked`, a built-in rule may give any number.
        """
        constants = list(map(self.revision.constants, self.fitness_ranges()))
        by_strategy = [constants[population] for population in self.population_of]
        return code_of(self.revision.rule, by_strategy, checked and self.may_leave_bounds)

    @property
    def may_leave_bounds(self) -> bool:
        """Whether formulas give the payoffs' bounds. A model can be stepped past that of `time`."""
        return not (self._bounded_game.fixed or self._stated_bounds)

    def fitness_ranges(self, attained: bool = False) -> list[Range]:
        """Bounds on the fitness in each population, or infinity if there are none.

        They are the least and greatest, unless formulas are too intricate for that. The range that
        is known to be `attained` then lies within them.
        """
        games = [(count, count) for count in self.games_played()]
        if self.changes_numbers and not self.degrees:
            games = [(0.0, math.inf)] * len(self.sizes)
        if self.degrees:
            fewest, most = self.degrees.range
            games = [(fewest + self.own_games, most + self.own_games)]
        payoffs = [each.attained if attained else each.proved for each in self._payoff_bounds]
        if self.degrees and self.degrees.idle:
            payoffs = [(min(lowest, 0.0), max(highest, 0.0)) for lowest, highest in payoffs]
        return list(map(self.revision.fitness_range, payoffs, games))

    @cached_property
    def grain(self) -> float | None:
        """Fitnesses that tie on paper are equal again once rounded to a multiple of this.

        Only a rule that jumps cares for ties, and rounding would roughen the others. For those it
        is None, as it is without bounds to give a scale.
        """
        if self.revision.rule.smooth:
            return None
        bounds = np.array(self.fitness_ranges())
        return grain_for(bounds) if np.isfinite(bounds).all() else None

    @cached_property
    def _bounded_game(self) -> PopulationGame:
        """Where degrees differ, so do the sizes of groups, and a table holds only one of those."""
        return self.game.without_table() if self._irregular else self.game

    @property
    def _irregular(self) -> bool:
        return self.degrees is not None and not self.degrees.regular

    @property
    def _stated_bounds(self) -> Range | None:
        return self.game.stated_bounds if self._irregular and self.game.fixed else None

    @cached_property
    def _payoff_bounds(self) -> list[Bounds]:
        if stated := self._stated_bounds:
            return [Bounds(proved=stated, attained=stated)]
        mixed = min(self.opponents), max(self.opponents)
        degrees = self.degrees.neighbors if self.degrees else mixed
        sizes: tuple[int, ...] | None = self.sizes
        if self.rates and self.rates.changes_numbers:
            sizes = None
            degrees = degrees if self.degrees else (0, self.rates.most_living)
        return payoff_bounds(self._bounded_game, sizes, degrees)


def mutation_matrix(game: PopulationGame, mutation: object) -> Floats:
    """For all roles, from one role's matrix or the chance of a uniformly drawn strategy."""
    typed = np.array(mutation, dtype=float)
    if typed.ndim:
        return np.kron(np.identity(len(game.roles)), typed).astype(float)
    alike = np.equal.outer(game.role_of, game.role_of)
    drawn = alike / alike.sum(axis=1, keepdims=True)
    return (1 - typed) * np.identity(len(alike)) + typed * drawn
