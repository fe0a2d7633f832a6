"""All symmetric Nash equilibria of a symmetric game."""

from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from popsim.games.matrix import Game
from popsim.games.population_game import PopulationGame
from popsim.theory.equilibria.dominance import without_dominated
from popsim.theory.equilibria.integers import Mix, listing_order, positive_payoffs, spread, support
from popsim.theory.equilibria.limits import MOST_CORNERS, MOST_LISTED_STRATEGIES, TooLargeError
from popsim.theory.equilibria.polytope import Corners, check_count, corners
from popsim.theory.equilibria.rounding import as_meant, rests_on_rounding
from popsim.theory.equilibria.stability import StabilityTest

_MOST_CHEAP_STRATEGIES = 6


class SymmetricNash(NamedTuple):
    """The equilibria are the `corners`, and the convex hull of each of the `pieces`."""

    corners: list[Mix]
    pieces: list[list[Mix]]

    @property
    def is_isolated(self) -> list[bool]:
        """By corner, whether it belongs to no piece."""
        joined = {corner for piece in self.pieces for corner in piece}
        # Hashing fractions is slow, and most games have no pieces.
        return [not joined or corner not in joined for corner in self.corners]

    @property
    def isolated(self) -> list[Mix]:
        return list(compress(self.corners, self.is_isolated))


def symmetric_nash(game: Game) -> SymmetricNash:
    found, mixes = _corners(game)
    pieces = [sorted((mixes[k] for k in clique), key=listing_order) for clique in _pieces(found)]
    pieces.sort(key=lambda piece: [listing_order(corner) for corner in piece])
    return SymmetricNash(sorted(mixes, key=listing_order), pieces)


def cheap_ess(game: Game) -> list[Mix] | None:
    """Every ESS, or None if listing them might take more than milliseconds, or rounding decides."""
    if not game.symmetric or len(game.strategies) > _MOST_CHEAP_STRATEGIES:
        return None
    meant = as_meant(PopulationGame.of_matrix(game))
    found = _every_ess(meant)
    supports = list(map(support, found))
    if rests_on_rounding(meant, supports, lambda nudged: list(map(support, _every_ess(nudged)))):
        return None
    return found


def _every_ess(played: PopulationGame) -> list[Mix]:
    game = played.two_player
    assert game
    _, equilibria = _corners(game)
    test = StabilityTest(game.exact_matrix)
    return sorted((mix for mix in equilibria if test(mix).ess), key=listing_order)


def _corners(game: Game) -> tuple[Corners, list[Mix]]:
    kept, _ = without_dominated(game)
    if len(kept) > MOST_LISTED_STRATEGIES:
        raise TooLargeError(
            f"all equilibria are listed for up to {MOST_LISTED_STRATEGIES} undominated "
            f"strategies, and this game has {len(kept):,}"
        )
    payoffs = positive_payoffs([[game.exact_matrix[i][j] for j in kept] for i in kept])
    found = corners(payoffs, own_best_reply=True)
    return found, [spread(weights, kept, len(game.strategies)) for weights in found.weights]


def _pieces(found: Corners) -> list[list[int]]:
    """The largest sets of corners that are all best replies to each other."""
    bits = 1 << np.arange(found.weights.shape[1])
    used, worse = (found.weights != 0) @ bits, ~found.best_replies @ bits
    neighbors = {}
    # Of two such corners, one has a best reply that it does not use.
    for corner in np.flatnonzero((used | worse) != bits.sum()).tolist():
        mutual = np.flatnonzero((used & worse[corner] == 0) & (worse & used[corner] == 0))
        if len(mutual) > 1:
            neighbors[corner] = [other for other in mutual.tolist() if other != corner]
    if not neighbors:
        return []
    import networkx as nx  # slow to import, and most games have no continuum

    cliques = list(islice(nx.find_cliques(nx.Graph(neighbors)), MOST_CORNERS + 1))
    check_count(len(cliques))
    return cliques
