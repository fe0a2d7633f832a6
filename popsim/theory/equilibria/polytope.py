"""Corners of the best-reply polytope `{z >= 0 : M z <= 1}`, by double description.

Scaled to sum to 1, a point `z` is a mix, and the rows where `M z = 1` are the best replies to it.
The method (Motzkin et al. 1953) cuts a cone with one row after another and works on corners, not
on bases, so ties in the payoffs need no special care.
"""

from collections.abc import Collection, Iterator
from math import gcd
from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Booleans, Integers
from popsim.theory.equilibria.integers import Whole
from popsim.theory.equilibria.limits import MOST_CORNERS, TooLargeError

_PAIRS_AT_ONCE = 2**20


class Corners(NamedTuple):
    """One row for each corner."""

    weights: Whole
    best_replies: Booleans


def corners(payoffs: Whole, *, tied: Collection[int] = (), own_best_reply: bool = False) -> Corners:
    """The corners, other than 0, for positive payoffs.

    The rows in `tied` must be best replies. With `own_best_reply`, so must every strategy in use.
    Both conditions select faces, so a corner that fails can be dropped as soon as its row is cut.
    """
    height, width = payoffs.shape
    # A ray is (z, t) with M z <= t. `binding` has a column for each coordinate, then each row.
    rays = np.identity(width + 1, dtype=object)
    binding = np.zeros((width + 1, width + 1 + height), dtype=bool)
    binding[:, : width + 1] = rays == 0
    for row in sorted(range(height), key=lambda row: row not in tied):
        slack = rays[:, -1] - rays[:, :-1] @ payoffs[row]
        inside, on = slack > 0, slack == 0
        paired = row if own_best_reply else 0
        edges = _edges(binding, inside, ~(inside | on), width, paired)
        near, far = np.array(list(edges), dtype=int).reshape(-1, 2).T
        cuts = _between(rays, slack, near, far)
        cut_binding = binding[near] & binding[far]
        cut_binding[:, width + 1 + row] = True
        binding[:, width + 1 + row] = on
        if own_best_reply:
            inside &= binding[:, row]
        kept = on if row in tied else on | inside
        rays, binding = np.vstack([rays[kept], cuts]), np.vstack([binding[kept], cut_binding])
        check_count(len(rays))
    mixes = ~binding[:, :width].all(axis=1)
    return Corners(rays[mixes, :-1], binding[mixes, width + 1 :])


def making_best(payoffs: Whole, rows: list[int]) -> list[Whole]:
    """The extreme mixes of columns to which all these rows are best replies."""
    import flint  # slow to import, and a run's ESS test does not come here

    if len(rows) == payoffs.shape[1]:
        square = flint.fmpz_mat(payoffs[rows].tolist())
        ones = flint.fmpz_mat(len(rows), 1, [1] * len(rows))
        try:
            solution, level = square.solve(ones).numer_denom()
        except ZeroDivisionError:
            pass  # a singular system may have a continuum of solutions
        else:
            weights = np.array([int(entry) for entry in solution.entries()], dtype=object)
            return [weights] if weights.min() >= 0 and (payoffs @ weights).max() == level else []
    return list(corners(payoffs, tied=rows).weights)


def check_count(count: int) -> None:
    if count > MOST_CORNERS:
        raise TooLargeError(f"the search for equilibria passed {MOST_CORNERS:,} candidates")


def _between(rays: Whole, slack: Whole, near: Integers, far: Integers) -> Whole:
    """Where each edge meets the new constraint."""
    cuts = np.empty((len(near), rays.shape[1]), dtype=object)
    for k, (i, j) in enumerate(zip(near, far, strict=True)):
        cut = slack[i] * rays[j] - slack[j] * rays[i]
        cuts[k] = cut // gcd(*cut)
    return cuts


def _edges(
    binding: Booleans, inside: Booleans, outside: Booleans, width: int, paired: int
) -> Iterator[tuple[int, int]]:
    """The edges from a ray inside to one outside.

    Along them, each of the first `paired` strategies is unused or a best reply.
    """
    near, far = np.flatnonzero(inside), np.flatnonzero(outside)
    if not len(far):
        return
    counted = binding.astype(np.float32)
    far_counted = counted[far].T
    simple = binding.sum(axis=1) == width
    rays_on = [] if simple.all() else [_bits(column) for column in binding.T]
    found = 0
    step = max(1, _PAIRS_AT_ONCE // len(far))
    for start in range(0, len(near), step):
        some = near[start : start + step]
        rows, columns = np.nonzero(counted[some] @ far_counted >= width - 1)
        first, second = some[rows], far[columns]
        shared = binding[first] & binding[second]
        allowed = (shared[:, :paired] | shared[:, width + 1 : width + 1 + paired]).all(axis=1)
        for i, j, constraints in zip(first[allowed], second[allowed], shared[allowed], strict=True):
            # A simple ray's constraints are independent, so counting them is proof enough.
            if simple[i] or simple[j] or _only_two_rays(constraints, rays_on):
                found += 1
                check_count(found)
                yield i, j


def _bits(flags: Booleans) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _only_two_rays(constraints: Booleans, rays_on: list[int]) -> bool:
    rays = -1
    for constraint in constraints.nonzero()[0].tolist():
        rays &= rays_on[constraint]
    return rays.bit_count() == 2
