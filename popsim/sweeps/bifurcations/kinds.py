"""What kind of bifurcation lies between two values that are very close."""

from collections.abc import Callable, Iterator
from itertools import product
from math import isclose
from typing import Literal, NamedTuple

import numpy as np

from popsim.core.compiled import Floats
from popsim.sweeps.bifurcations.rests import Rest, Rests

Kind = Literal["transcritical", "fold", "hopf", "degenerate"]
IsCenter = Callable[[float, Floats], bool]  # whether orbits close, at a value and around a state

SAME = 1e-7  # of a value: changes that are closer are one
NEAR = 0.02  # points that meet are far closer. At a fold, their gap is the root of the values'
_APART = 10  # a point that takes no part moves so much less than its distance from any other
_JUMP = (
    0.01  # of the greatest growth: no eigenvalue moves so far between close values, but at a jump
)
_TURNING = 100  # a pair that crosses the imaginary axis turns so much faster than it grows


class Side(NamedTuple):
    value: float
    rests: Rests


class Bifurcation(NamedTuple):
    value: float
    kind: Kind
    states: list[Floats]  # of the rest points at which it happens


def bifurcations_between(
    below: Side, above: Side, is_center: IsCenter, greatest_growth: float
) -> list[Bifurcation]:
    """Where rest points meet, or change their stability. The growth is that along the whole key."""
    sites = list(_sites(below.rests, above.rests))
    # Where fitness is flat, a point nears the boundary so slowly that it still seems to lie apart.
    everywhere = (
        [p for before, _ in sites for p in before],
        [p for _, after in sites for p in after],
    )
    if sum(map(len, everywhere)) == 3 and _kind(*everywhere) == "transcritical":
        sites = [everywhere]
    searched = not (below.rests.complete and above.rests.complete)
    found: list[Bifurcation] = []
    # Those with a crossing come first, since their values are the best.
    for before, after in sorted(sites, key=lambda site: _crossing(*site) is None):
        if searched and _may_be_the_search(before, after):
            continue
        kind = _kind(before, after)
        value = below.value / 2 + above.value / 2
        state = np.mean([point.state for point in max(before, after, key=len)], axis=0)
        if crossing := _crossing(before, after):
            first, last, earlier, later = crossing
            if abs(later - earlier) > _JUMP * greatest_growth:
                kind = "degenerate"
            part = earlier / (earlier - later)
            value = below.value + part * (above.value - below.value)
            state = (1 - part) * np.array(first.state) + part * np.array(last.state)
        if kind == "hopf" and is_center(value, state):
            kind = "degenerate"  # all orbits close at once, and no limit cycle is born
        found.append(Bifurcation(value, kind, [state]))
    return _one_for_each_value(found)


def _one_for_each_value(found: list[Bifurcation]) -> list[Bifurcation]:
    """Several at one value are one, which is degenerate unless they are all of a kind."""
    merged: list[Bifurcation] = []
    for new in found:
        for k, old in enumerate(merged):
            if "degenerate" in (old.kind, new.kind) or isclose(old.value, new.value, rel_tol=SAME):
                kind = old.kind if old.kind == new.kind else "degenerate"
                merged[k] = Bifurcation(old.value, kind, old.states + new.states)
                break
        else:
            merged.append(new)
    return sorted(merged, key=lambda each: each.value)


def _sites(below: Rests, above: Rests) -> Iterator[tuple[list[Rest], list[Rest]]]:
    """The points that take part, below the value and above it, in groups that lie together."""
    from scipy.sparse.csgraph import connected_components

    across = below.distances(above)
    within = [
        side.distances(side) + np.diag([np.inf] * len(side.points)) for side in (below, above)
    ]
    taking_part = np.ones(sum(across.shape), bool)
    for i, j in np.argwhere(across < NEAR):
        alone = _APART * across[i, j] < min(within[0][i].min(), within[1][j].min())
        if alone and below.signatures[i] == above.signatures[j]:
            taking_part[[i, len(below.points) + j]] = False
    near = np.block([[within[0], across], [across.T, within[1]]]) < NEAR
    _, groups = connected_components(near & np.outer(taking_part, taking_part))
    for group in np.unique(groups[taking_part]):
        before, after = np.split(groups == group, [len(below.points)])
        yield (
            [below.points[k] for k in np.flatnonzero(before)],
            [above.points[k] for k in np.flatnonzero(after)],
        )


def _kind(before: list[Rest], after: list[Rest]) -> Kind:
    """By how many points there are on each side, and how many unstable directions each has."""
    fewer, more = sorted(
        (sorted(point.signature.unstable for point in side) for side in (before, after)), key=len
    )
    if len(more) == 2 and more[1] - more[0] == 1:
        if not fewer:
            return "fold"
        # On the boundary, one of the two points comes from outside the state space.
        if fewer in (more, more[:1], more[1:]):
            return "transcritical"
    if len(fewer) == len(more) == 1 and abs(more[0] - fewer[0]) == 2:
        less_stable = max(before + after, key=lambda point: point.signature.unstable)
        newest = less_stable.signature.unstable - 1
        if abs(less_stable.turns[newest]) > _TURNING * less_stable.growths[newest]:
            return "hopf"
    return "degenerate"


def _may_be_the_search(before: list[Rest], after: list[Rest]) -> bool:
    """A search can lose a point, or take its tiny share for 0, though nothing has happened."""
    if len(before) == len(after) == 1:
        return np.array_equal(np.sign(before[0].growths), np.sign(after[0].growths))
    return len(before) + len(after) == 1


def _crossing(before: list[Rest], after: list[Rest]) -> tuple[Rest, Rest, float, float] | None:
    """A point that goes on while an eigenvalue changes sign: the point and that real part on each
    side. Where rounding blurs the signs, the zero between them still has all digits."""
    for first, last in product(before, after):
        if first.face == last.face and len(first.growths) == len(last.growths):
            for earlier, later in zip(first.growths, last.growths, strict=True):
                if earlier < 0 < later or later < 0 < earlier:
                    return first, last, earlier, later
    return None
