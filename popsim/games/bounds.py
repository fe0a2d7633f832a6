"""The least and greatest payoff of a game, over all states that a run can reach."""

import math
from fractions import Fraction
from functools import lru_cache, reduce
from typing import NamedTuple

from popsim.core.formulas.calculus import apply, number, substituted
from popsim.core.formulas.intervals import Interval
from popsim.core.formulas.maximum import Objective, Pool, maximum
from popsim.core.formulas.scope import GROUP_SIZE, Formula, Read, names_of
from popsim.core.formulas.syntax import Tree
from popsim.games.population_game import PopulationGame

Sizes = tuple[int, ...] | None  # by population; None if they change, so that any share can occur


class Bounds(NamedTuple):
    """The two are equal, unless a formula is too intricate for its bound to be made tight."""

    proved: Interval  # no payoff lies outside. Infinite if the payoffs have no bound
    attained: Interval


def without_range(game: PopulationGame) -> str | None:
    """The key of a variable that the payoffs read, and that has no range."""
    for formula in game.program.cases:
        for key in filter(None, map(_key_of_range, formula.names)):
            if key not in game.scope.ranges:
                return key
    return None


def payoff_bounds(game: PopulationGame, sizes: Sizes, degrees: Interval) -> list[Bounds]:
    """By population, given their sizes and the range of degrees."""
    if game.fixed:
        payoffs = map(game.payoffs_of, game.numbers)
        spans = [(float(each.min()), float(each.max())) for each in payoffs]
        return [Bounds(proved=span, attained=span) for span in spans]
    if without_range(game):
        return [Bounds(proved=(-math.inf, math.inf), attained=(0.0, 0.0))] * len(game.roles)
    return _bounds(game, tuple(game.scope.ranges.items()), sizes, degrees)


@lru_cache(maxsize=64)  # a run asks again for every use of its rule. Games do not compare `ranges`
def _bounds(game: PopulationGame, ranges: object, sizes: Sizes, degrees: Interval) -> list[Bounds]:
    states, found = _States(game, sizes, degrees), []
    for role in game.numbers:
        opponents = [0] if game.group_size or game.field else game.columns_of(role)
        # Cells are often alike, and only in a group does one's own strategy change the states.
        payoffs = dict.fromkeys(
            (states.payoff(game.formulas[own][other], own, other), own if game.group_size else 0)
            for own in role
            for other in opponents
        )
        highest = maximum(states.objective(tree, own) for tree, own in payoffs)
        lowest = maximum(states.objective(apply("negative", tree), own) for tree, own in payoffs)
        found.append(Bounds((-lowest.bound, highest.bound), (-lowest.attained, highest.attained)))
    return found


def _key_of_range(name: Read) -> str | None:
    if name.kind.endswith("attribute"):
        return f"agents.{name.label.partition('.')[2]}"
    keys = {"time": "time", "environment": f"environment.{name.label}", "number": "living"}
    return keys.get(name.kind)


class _States(NamedTuple):
    """Shares and a group's counts are whole numbers of agents, with a known total."""

    game: PopulationGame
    sizes: Sizes
    degrees: Interval

    def payoff(self, formula: Formula, own: int, other: int) -> Tree:
        """With these two strategies put in, and with numbers of agents in place of shares."""
        scope = self.game.scope

        def value_of(name: Read) -> Tree:
            if name.source == "strategy":
                return number(other if name.position else own)
            if name.kind == "share":
                strategy = name.position - scope.shares
                size = self._pools[self.game.role_of[strategy]]
                return apply("/", _agents("share", strategy), number(Fraction(size)))
            if name.kind != "count":
                return name
            if name.position != GROUP_SIZE:
                return _agents("count", name.position - scope.local)
            if (sizes := self._group_sizes)[0] == sizes[1]:
                return number(sizes[0])
            members: list[Tree] = [_agents("count", k) for k in range(len(scope.strategies))]
            return reduce(lambda total, count: apply("+", total, count), members)

        return substituted(formula.tree, value_of)

    def objective(self, payoff: Tree, own: int) -> Objective:
        scope, names = self.game.scope, names_of(payoff)
        box = {name: scope.ranges[key] for name in names if (key := _key_of_range(name))}
        real = set(box)
        box |= {name: self.degrees for name in names if name.source == "degree"}
        pools = []
        for role, size in zip(self.game.numbers, self._pools, strict=True):
            agents = tuple(_agents("share", strategy) for strategy in role)
            if set(agents) & set(names):
                box |= dict.fromkeys(agents, (0, size))
                pools.append(Pool(agents, size))
                real |= set() if self.sizes else set(agents)
        if any(name.kind == "count" for name in names):
            smallest, largest = self._group_sizes
            *members, empty_seats = (_agents("count", k) for k in range(len(scope.strategies) + 1))
            box |= dict.fromkeys(members, (0, largest))
            box |= {members[own]: (1, largest), empty_seats: (0, largest - smallest)}
            pools.append(Pool((*members, empty_seats), largest))
        return Objective(payoff, box, frozenset(box.keys() - real), tuple(pools))

    @property
    def _pools(self) -> tuple[int, ...]:
        """By population, the whole that its shares are parts of."""
        return self.sizes or (1,) * len(self.game.roles)

    @property
    def _group_sizes(self) -> tuple[int, int]:
        if self.game.scope.mixed:
            return (self.game.group_size or 2,) * 2
        return int(self.degrees[0]) + 1, int(self.degrees[1]) + 1


def _agents(kind: str, strategy: int) -> Read:
    """The name for how many play a strategy: in the population, or in the group."""
    return Read(kind, "agents", strategy, "")
