"""The Nash equilibria of a fixed game of any number of roles.

Pure ones are read from the table. A mixed one is a rest point at which no unused strategy would
earn more. Those are solved face by face, from the smallest faces up to a limit.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Integers
from popsim.core.fractions import exact
from popsim.games.population_game import PopulationGame
from popsim.games.repeated import rational
from popsim.theory.equilibria.eigenvalues import by_real_part, signed_float
from popsim.theory.equilibria.exact import ExactRests
from popsim.theory.equilibria.fitness import scaled_fitness
from popsim.theory.equilibria.integers import Whole, listing_order, pure, support
from popsim.theory.equilibria.limits import (
    MOST_CONTINUA,
    MOST_SUPPORT_WORK,
    MOST_SUPPORTS,
    MOST_UNSOLVED,
)
from popsim.theory.equilibria.polynomial import PolynomialDynamic
from popsim.theory.equilibria.ratios import NotExactError
from popsim.theory.equilibria.rest_points import Continuum, RestPoint, State, kind_by_signs
from popsim.theory.equilibria.rests import dynamic_of_game
from popsim.theory.equilibria.search import search_faces
from popsim.theory.equilibria.space import StateSpace

Support = tuple[tuple[int, ...], ...]  # for each role, which of its own strategies are in use

_ROUNDING = 1e-9  # of the payoffs' range: a gain at a point that was found numerically


class Equilibrium(NamedTuple):
    state: State
    payoffs: list[Fraction | float]  # by role
    kind: str  # "strict", "pure", "mixed", "on a continuum" or "found numerically"


class RoleNash(NamedTuple):
    """`equilibria` has the isolated ones, and the corners of the flat parts of the `continua`."""

    equilibria: list[Equilibrium]
    continua: list[Continuum]
    unsolved: list[Support]  # whose equations were too hard, and were only searched
    stopped_at: int | None  # the number of strategies in the first support that was left out

    @property
    def complete(self) -> bool:
        return not self.unsolved and self.stopped_at is None


class RoleGame:
    """The payoffs of each role, in an array with an axis for each role."""

    def __init__(self, game: PopulationGame) -> None:
        self._game, self._sizes = game, [len(names) for names in game.roles]
        self._payoffs: list[Whole] = []
        self._ranks: list[Integers] = []  # in the payoffs' order, and far quicker to compare
        for k, role in enumerate(game.numbers):
            cells = [exact(game.table[own][c]) for own in role for c in game.columns_of(role)]
            rank_of = {payoff: rank for rank, payoff in enumerate(sorted(set(cells)))}
            shape = [len(role), *self._sizes[:k], *self._sizes[k + 1 :]]
            self._payoffs.append(np.moveaxis(np.array(cells, object).reshape(shape), 0, k))
            self._ranks.append(np.moveaxis(np.reshape([rank_of[u] for u in cells], shape), 0, k))

    def pure_equilibria(self) -> list[RestPoint]:
        """As rest points of the replicator equation. The strict ones are its only attractors."""
        is_best = [rank == rank.max(axis=k, keepdims=True) for k, rank in enumerate(self._ranks)]
        return [self._corner(tuple(at)) for at in np.argwhere(np.all(is_best, axis=0)).tolist()]

    def _corner(self, profile: tuple[int, ...]) -> RestPoint:
        gains = [
            signed_float(payoffs[*profile[:k], other, *profile[k + 1 :]] - payoffs[profile])
            for k, payoffs in enumerate(self._payoffs)
            for other in range(self._sizes[k])
            if other != profile[k]
        ]
        state = tuple(map(pure, profile, self._sizes))
        return RestPoint(state, kind_by_signs(gains), by_real_part(map(complex, gains)))

    def nash(self) -> RoleNash:
        corners = self.pure_equilibria()
        kinds = {p.state: "strict" if p.kind == "attractor" else "pure" for p in corners}
        supports, stopped_at = self._mixed_supports()
        unsolved: list[Support] = []
        try:
            # The Smith dynamic rests just at the Nash equilibria.
            equations = PolynomialDynamic(dynamic_of_game(self._game, rule="smith"))
        except NotExactError:
            stopped_at = _size(supports[0]) if supports else stopped_at
            return RoleNash(self._listed(kinds), [], unsolved, stopped_at)
        rests = ExactRests(equations, faces=[])
        rests.points += [list(map(rational, sum(state, ()))) for state in kinds]
        for used in supports:
            if len(unsolved) == MOST_UNSOLVED or rests.count_continua() > MOST_CONTINUA:
                stopped_at = _size(used)
                break
            try:
                rests.add(*equations.face(self._numbered(used), ends={}))
            except NotExactError:
                unsolved.append(used)
        for point in rests.points:
            state = rests.state(point)
            on_continuum = rests.is_on_continuum(point)
            kinds[state] = "on a continuum" if on_continuum else kinds.get(state, "mixed")
        kinds |= dict.fromkeys(map(rests.state, rests.corners), "on a continuum")
        kinds |= dict.fromkeys(self._searched(unsolved), "found numerically")
        return RoleNash(self._listed(kinds), rests.continua, unsolved, stopped_at)

    def _listed(self, kinds: dict[State, str]) -> list[Equilibrium]:
        states = sorted(kinds, key=lambda s: (_size(list(map(support, s))), *map(listing_order, s)))
        return [Equilibrium(state, self._earned(state), kinds[state]) for state in states]

    def _earned(self, state: State) -> list[Fraction | float]:
        used, earned = list(map(support, state)), []
        for payoffs in self._payoffs:
            block = payoffs[np.ix_(*used)]
            for mix in reversed(state):
                block = np.asarray(block @ np.array([share for share in mix if share], object))
            earned.append(block.item())
        return earned

    def _numbered(self, used: Support) -> list[list[int]]:
        return [[role[k] for k in own] for role, own in zip(self._game.numbers, used, strict=True)]

    def _mixed_supports(self) -> tuple[list[Support], int | None]:
        """Those that dominance does not rule out, and the size of the first that is left out."""
        kept: list[Support] = []
        left, work = self._survivors(), 0
        sizes = range(len(left) + 1, _size(left) + 1)
        for tried, used in enumerate(used for size in sizes for used in _supports(left, size)):
            if tried == MOST_SUPPORTS or work > MOST_SUPPORT_WORK:
                return kept, _size(used)
            if not any(self._beaten(k, used, strictly=False) for k in range(len(used))):
                kept.append(used)
                work += 3 ** (_size(used) - len(used))
        return kept, None

    def _survivors(self) -> Support:
        """Of repeatedly removing what another pure strategy strictly dominates."""
        left = tuple(tuple(range(size)) for size in self._sizes)
        while True:
            beaten = [self._beaten(k, left, strictly=True) for k in range(len(left))]
            if not any(beaten):
                return left
            left = tuple(tuple(sorted({*own} - out)) for own, out in zip(left, beaten, strict=True))

    def _beaten(self, role: int, used: Support, *, strictly: bool) -> set[int]:
        """Those of the role's strategies in use that are dominated, against the others' in use."""
        ranks = self._ranks[role]
        for other, theirs in enumerate(used):
            if other != role:
                ranks = ranks.take(theirs, axis=other)
        ranks = ranks.swapaxes(0, role).reshape(self._sizes[role], -1)
        gains = ranks[:, None] - ranks.take(used[role], axis=0)
        # Where all of a support is played, a gain against some of it is a gain on average.
        better = gains.min(axis=2) > 0 if strictly else (gains.min(axis=2) >= 0) & gains.any(axis=2)
        return {own for own, out in zip(used[role], better.any(axis=0), strict=True) if out}

    def _searched(self, supports: Sequence[Support]) -> Iterator[State]:
        """The isolated equilibria that Newton's method finds with these supports."""
        if not supports:
            return
        space, (fitness, _) = StateSpace(dynamic_of_game(self._game)), scaled_fitness(self._game)
        numbers = np.arange(len(self._game.strategies))
        faces = np.array([np.isin(numbers, np.hstack(self._numbered(used))) for used in supports])
        for point in search_faces(space, faces):
            earned = fitness(point[:, None])[:, 0]
            gains = (earned[role].max() - earned[role] @ point[role] for role in self._game.numbers)
            if max(gains) < _ROUNDING:
                yield space.parts(point)


def _size(used: Sequence[Sequence[int]]) -> int:
    return sum(map(len, used))


def _supports(among: Support, size: int) -> Iterator[Support]:
    """All with this many strategies."""
    if not among:
        yield ()
        return
    first, others = among[0], among[1:]
    for count in range(max(1, size - _size(others)), min(len(first), size - len(others)) + 1):
        for own in combinations(first, count):
            yield from ((own, *rest) for rest in _supports(others, size - count))
