"""Rest points of the replicator equation, in one population or two, and their stability."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, product
from math import lcm, prod
from typing import Literal, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_poly, fmpz_mat

from popsim.games.matrix import Game
from popsim.theory.equilibria.eigenvalues import by_real_part, roots, signed_float
from popsim.theory.equilibria.integers import (
    Mix,
    Whole,
    listing_order,
    positive_payoffs,
    spread,
    support,
    whole,
)
from popsim.theory.equilibria.limits import MOST_FACES, TooLargeError
from popsim.theory.equilibria.polytope import making_best
from popsim.theory.equilibria.stability import StabilityTest

State = tuple[Mix, ...]  # a mix for each population or, if agents are born or die, its numbers
Region = tuple[list[Mix], ...]  # for each population, the corners of a convex set
Kind = Literal["attractor", "repeller", "saddle", "center", "undecided"]
BY_SIDES = "the flow's direction on each side"


class RestPoint(NamedTuple):
    """A number in it is a fraction if it is known exactly, and otherwise a float."""

    state: State
    kind: Kind
    eigenvalues: list[complex]  # without those of directions in which the dynamic is not smooth
    proof: str = ""  # what decided a borderline case
    environment: Mix = ()


class Continuum(NamedTuple):
    """`parts` has a list of corners for each population, and last for any environment.

    The continuum holds every blend of one part's corners with every blend of another's. One that
    is not of this form has `conditions`. The k-th entries of its parts then make up its k-th state.
    """

    parts: Region
    conditions: str = ""
    curved: bool = False  # whether those states are some that lie on it, and not its corners

    @classmethod
    def of(cls, states: Sequence[State], conditions: str, *, curved: bool) -> "Continuum":
        parts = [list(part) for part in zip(*states, strict=True)]
        corners = [list(dict.fromkeys(part)) for part in parts]
        if not curved and prod(map(len, corners)) == len(states):
            return cls(tuple(corners))
        return cls(tuple(parts), conditions=conditions, curved=curved)

    @property
    def states(self) -> list[State]:
        return list(zip(*self.parts, strict=True) if self.conditions else product(*self.parts))


class RestSet(NamedTuple):
    points: list[RestPoint]
    continua: list[Continuum]
    complete: bool = True  # whether it is proved that nothing else rests


def in_listing_order(points: Iterable[RestPoint]) -> list[RestPoint]:
    return sorted(points, key=lambda p: ([listing_order(mix) for mix in p.state], p.environment))


def kind_by_signs(real_parts: Sequence[float]) -> Kind:
    """What linearization proves."""
    if all(part < 0 for part in real_parts):
        return "attractor"
    if all(part > 0 for part in real_parts):
        return "repeller"
    return "saddle" if min(real_parts) < 0 < max(real_parts) else "undecided"


def rest_set(game: Game) -> RestSet:
    """Every rest point: on each face, the states where all strategies in use earn the same.

    Eigenvalues are for `alpha * beta = 1`.
    """
    replicator = Replicator(game)
    check_faces(replicator.sizes)
    states: list[State] = []
    continua: list[tuple[list[set[int]], Region]] = []
    for face in product(*map(faces_from_largest, replicator.sizes)):
        region = replicator.at_rest_inside(face)
        if region is None:
            continue
        if all(len(corners) == 1 for corners in region):
            states.append(tuple(corners[0] for corners in region))
        elif not any(_within(face, region, *larger) for larger in continua):
            continua.append(([set(used) for used in face], region))
    points = in_listing_order(map(replicator.classify, states))
    return RestSet(points, [Continuum(region) for _, region in continua])


def check_faces(sizes: Sequence[int]) -> None:
    """`sizes` has each population's number of strategies."""
    if prod(2**size - 1 for size in sizes) > MOST_FACES:
        raise TooLargeError(
            f"all rest points are listed for up to {MOST_FACES.bit_length() - 1} strategies in all"
        )


def faces_from_largest(size: int) -> Iterator[list[int]]:
    for count in range(size, 0, -1):
        yield from map(list, combinations(range(size), count))


def _within(
    face: Sequence[list[int]], region: Region, larger_face: list[set[int]], larger: Region
) -> bool:
    return all(map(set.issuperset, larger_face, face)) and all(
        corner in theirs for own, theirs in zip(region, larger, strict=True) for corner in own
    )


class Replicator:
    """The replicator equation of a game. Population `p` plays population `-1 - p`."""

    def __init__(self, game: Game) -> None:
        sides = [game] if game.symmetric else [game, game.swapped()]
        self.sizes = [len(side.strategies) for side in sides]
        exact = [np.array(side.exact_matrix, dtype=object) for side in sides]
        self._unit = lcm(*{payoff.denominator for matrix in exact for payoff in matrix.flat})
        self._payoffs: list[Whole] = [np.vectorize(int, "O")(m * self._unit) for m in exact]
        self._positive = [positive_payoffs(matrix) for matrix in self._payoffs]

    def at_rest_inside(self, face: Sequence[list[int]]) -> Region | None:
        """The rest points that use exactly these strategies, with their boundary."""
        region: list[list[Mix]] = [[] for _ in face]
        # The population with fewer strategies meets more conditions, so it fails sooner.
        for p in sorted(range(len(face)), key=lambda p: len(face[p])):
            tied = self._positive[-1 - p][np.ix_(face[-1 - p], face[p])]
            found = making_best(tied, list(range(len(tied))))
            if not found or not np.all(sum(found)):
                return None
            mixes = (spread(weights, face[p], self.sizes[p]) for weights in found)
            region[p] = sorted(mixes, key=listing_order)
        return tuple(region)

    def classify(self, state: State) -> RestPoint:
        eigenvalues = self.eigenvalues(state)
        kind = kind_by_signs([value.real for value in eigenvalues])
        proof = ""
        if kind == "undecided":
            kind, proof = self._borderline(state, eigenvalues)
        return RestPoint(state=state, kind=kind, eigenvalues=eigenvalues, proof=proof)

    def eigenvalues(self, state: State) -> list[complex]:
        """Those within the state's face, and the growth rate of each absent strategy."""
        used = [support(mix) for mix in state]
        weights = [whole(mix) for mix in state]
        totals = [part.sum() for part in weights]
        starts = np.cumsum([0, *map(len, used)])
        jacobian = np.zeros((starts[-1], starts[-1]), dtype=object)
        scale = prod(totals) ** 2
        found = []
        for p, payoffs in enumerate(self._payoffs):
            q = len(state) - 1 - p
            earned = payoffs @ weights[q]
            for absent in np.flatnonzero(weights[p] == 0):
                rate = Fraction(earned[absent] - earned[used[p][0]], totals[q] * self._unit)
                found.append(complex(signed_float(rate)))
            # d(dx_i/dt)/dy_j = x_i (U_ij - sum_k x_k U_kj), along the face
            own, block = weights[p][used[p]], payoffs[np.ix_(used[p], used[q])]
            block = own[:, None] * (block * totals[p] - own @ block) * (scale // totals[p] ** 2)
            jacobian[starts[p] : starts[p + 1], starts[q] : starts[q + 1]] = block
        exact = fmpq_mat(fmpz_mat(jacobian.tolist())) * fmpq(1, scale * self._unit)
        off_simplex = fmpq_poly([0, 1]) ** len(state)
        found += roots(exact.charpoly() // off_simplex)
        return by_real_part(found)

    def _borderline(self, state: State, eigenvalues: list[complex]) -> tuple[Kind, str]:
        """Theorems from Hofbauer and Sigmund (1998) that need no linearization."""
        if all(value.real == 0 != value.imag for value in eigenvalues):
            if len(eigenvalues) == 2:
                return "center", "in the plane, imaginary eigenvalues imply closed orbits"
            if self._is_zero_sum_at_heart():
                return "center", "the relative entropy to it is conserved"
        elif len(state) == 1:
            if StabilityTest(self._payoffs[0])(state[0]).ess:
                return "attractor", "every ESS attracts"
            if StabilityTest(-self._payoffs[0])(state[0]).ess:
                return "repeller", "it is an ESS of the reversed game"
        return "undecided", ""

    def _is_zero_sum_at_heart(self) -> bool:
        """Whether the game is zero-sum, up to a rescaling and terms that depend on one player."""
        own, other = (m - m[:1] - m[:, :1] + m[0, 0] for m in (self._payoffs[0], self._payoffs[-1]))
        return bool((whole(own) == -whole(other).T).all())
