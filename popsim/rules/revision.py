"""A rule with all its settings: how agents earn fitness, and how and when they revise."""

import math
from dataclasses import dataclass

from popsim.core.errors import ScenarioError
from popsim.rules.rule import NO_RULE, Rule

Range = tuple[float, float]


def largest_beta(fitness: list[Range]) -> float:
    """The largest that keeps probabilities within 1 over these ranges."""
    return 1.0 / (_widest(fitness) or 1.0)


def _widest(fitness: list[Range]) -> float:
    return max(highest - lowest for lowest, highest in fitness)


@dataclass(frozen=True)
class Revision:
    rule: Rule
    alpha: float
    fitness: str
    schedule: str
    mutation: float = 0.0  # with a matrix, the greatest chance that mutation changes a strategy
    self_play: bool = False
    beta: float | None = None  # None: unused, or set by each network that is drawn
    selection: float = 1.0
    fitness_map: str = "exponential"
    opponents: int = 1
    candidates: int = 1
    ties: str = "random"
    mutation_matrix: tuple[tuple[float, ...], ...] | None = None
    own_alphas: tuple[float | None, ...] = ()  # by population, where it has one; empty if none has

    @property
    def revises(self) -> bool:
        """Whether anyone does. If not, `alpha` is 1, and only sets the default clock."""
        return self.rule.name != NO_RULE

    @property
    def fastest(self) -> float:
        """The greatest rate at which any agents revise."""
        return max((own or self.alpha for own in self.own_alphas), default=self.alpha)

    @property
    def in_turns(self) -> bool:
        """Whether agents revise one at a time."""
        return self.schedule == "asynchronous"

    @property
    def by_chance(self) -> bool:
        """Whether fitness depends on whom an agent happens to meet."""
        return self.fitness in ("pairing", "sampled")

    @property
    def per_game(self) -> bool:
        """Whether two agents compare totals divided by the larger of their numbers of games."""
        return self.rule.per_game and self.fitness == "total"

    @property
    def compares_means(self) -> bool:
        """Whether agents with equally many games compare their mean payoffs, and not totals."""
        return self.fitness != "total" or self.per_game

    @property
    def needs_bounds(self) -> bool:
        """Whether it cannot do without the least and greatest fitness."""
        rule, linear = self.rule, self.fitness_map == "linear"
        by_default = rule.uses("beta") and self.beta is None
        return by_default or linear or rule.uses("lowest") or rule.uses("highest")

    def fitness_range(self, payoffs: Range, games: Range) -> Range:
        """The least and greatest fitness, from those of one payoff and of the number of games."""
        if self.fitness != "total":
            return payoffs
        if self.per_game:
            return min(payoffs[0], 0.0), max(payoffs[1], 0.0)
        lowest, highest = (
            [payoff * k if k and payoff else 0.0 for k in games] for payoff in payoffs
        )
        return min(lowest), max(highest)

    def check_beta(self, fitness: list[Range]) -> None:
        assert self.beta is not None
        widest = _widest(fitness)
        if self.rule.built_in and 1 + 1e-12 < self.beta * widest < math.inf:
            raise ScenarioError(
                f"revision.beta = {self.beta:.12g} would give probabilities above 1. The largest "
                f"valid value is {1 / widest!r}, as fitness spans {widest:.12g}. "
                "To go faster, raise revision.alpha, which also sets the speed."
            )

    def check_fertility(self, fitness: list[Range]) -> None:
        lowest = min(lowest for lowest, _ in fitness)
        if self.fitness_map == "linear" and 1 - self.selection * (1 - lowest) < -1e-12:
            raise ScenarioError(
                f"revision.selection = {self.selection:g} makes the linear weight negative at "
                f"fitness {lowest:g}. Use at most {1 / (1 - lowest):.12g}, or "
                "fitness_map = 'exponential'."
            )

    def constants(self, fitness: Range) -> list[float]:
        """The further arguments of the rule's function, in a population with this range."""
        supplied = {"selection": self.selection, "beta": self.beta or 0.0}
        supplied["lowest"], supplied["highest"] = fitness
        return [supplied.get(name, default) for name, default in self.rule.arguments.items()]
