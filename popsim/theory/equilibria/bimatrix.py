"""All Nash equilibria of a two-player game, degenerate or not.

Each corner of one player's best-reply polytope fixes a face of the other's, and the corners of that
face complete it to the extreme equilibria (Avis, Rosenberg, Savani and von Stengel 2010).
"""

from collections import defaultdict
from collections.abc import Iterator
from math import comb
from typing import NamedTuple

import numpy as np

from popsim.games.matrix import Game
from popsim.theory.equilibria.dominance import without_dominated
from popsim.theory.equilibria.integers import Mix, Whole, listing_order, positive_payoffs, spread
from popsim.theory.equilibria.limits import MOST_SUPPORT_PAIRS, TooLargeError
from popsim.theory.equilibria.polytope import check_count, corners, making_best

Profile = tuple[Mix, Mix]


class Piece(NamedTuple):
    """Any blend of these row mixes is in equilibrium with any blend of these column mixes."""

    rows: list[Mix]
    columns: list[Mix]


class Component(NamedTuple):
    """A connected set of equilibria: its extreme ones by position, and its convex pieces."""

    members: list[int]
    pieces: list[Piece]


def extreme_equilibria(game: Game) -> list[Profile]:
    rows, columns = without_dominated(game)
    if comb(len(rows) + len(columns), len(rows)) > MOST_SUPPORT_PAIRS:
        raise TooLargeError(
            "all equilibria are listed for games up to about 14x14, 10x20 or 5x80, and this one "
            f"is {len(rows)}x{len(columns)} without its dominated strategies"
        )
    own = positive_payoffs(game.exact_matrix)[np.ix_(rows, columns)]
    other = positive_payoffs(game.swapped().exact_matrix)[np.ix_(columns, rows)]
    if len(rows) <= len(columns):
        pairs = _pairs(own, other)
    else:  # start from the polytope of fewer dimensions
        pairs = (pair[::-1] for pair in _pairs(other, own))
    height, width = game.matrix.shape
    found = []
    for row, column in pairs:
        found.append((spread(row, rows, height), spread(column, columns, width)))
        check_count(len(found))
    return sorted(found, key=lambda pair: (listing_order(pair[0]), listing_order(pair[1])))


def components(extreme: list[Profile]) -> list[Component]:
    """How the extreme equilibria connect: two touch if they share either player's mix."""
    from networkx.utils import UnionFind

    touching = UnionFind()
    for row, column in extreme:
        touching.union(("row", row), ("column", column))
    members = defaultdict(list)
    for position, (row, _) in enumerate(extreme):
        members[touching["row", row]].append(position)
    return [Component(group, _pieces([extreme[k] for k in group])) for group in members.values()]


def _pieces(extreme: list[Profile]) -> list[Piece]:
    """The column sides of the largest pieces are the intersections of the rows' partners."""
    columns = list(dict.fromkeys(column for _, column in extreme))
    position = {column: k for k, column in enumerate(columns)}
    partners: dict[Mix, set[int]] = defaultdict(set)
    for row, column in extreme:
        partners[row].add(position[column])
    sides: set[frozenset[int]] = set()
    for own in map(frozenset, partners.values()):
        sides |= {own} | {own & side for side in sides}
        check_count(len(sides))
    return [
        Piece(
            [row for row, own in partners.items() if own.issuperset(side)],
            [columns[k] for k in side],
        )
        for side in sorted(sorted(side) for side in sides if side)
    ]


def _pairs(own: Whole, other: Whole) -> Iterator[tuple[Whole, Whole]]:
    for weights, is_best in zip(*corners(other), strict=True):
        for reply in making_best(own[:, is_best], weights.nonzero()[0].tolist()):
            column = np.zeros(len(other), dtype=object)
            column[is_best] = reply
            yield weights, column
