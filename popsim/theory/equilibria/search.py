"""Rest points of any mean dynamic, by following its orbits and by Newton's method on each face.

The orbits lead to what attracts or repels, and Newton's method adds saddles and the last digits.
Neither proves that there is nothing else.
"""

from collections.abc import Callable
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Booleans, Floats
from popsim.theory.equilibria.limits import MOST_FACES
from popsim.theory.equilibria.space import AT_REST, StateSpace, are_possible

_SEEDS = 600  # of Newton's method
_FEWEST_ON_A_FACE = 4
_ORBITS = 32
_ORBITS_WITH_JUMPS = 16
_NEWTON_STEPS = 50  # enough to cross 20 powers of ten, and then to close in on a double root
_LONGEST_STEP = 2.0  # in a logarithm
_RARE = 1e-4  # an entry below it may be on its way to 0
_BESIDE = 1e-2, 1e-3, 1e-4, 1e-6  # how far from the face of a hint to start
_RESOLUTION = 1e-10  # in a logarithm: how far a root may still be
_FLAT = 1e-5  # a slope so small, beside the pace or the greatest, may belong to a continuum
_ALONG = 0.05  # a step on which a continuum still rests, and a multiple root does not
_CHATTER = 1e-3  # of an orbit that meets jumps


class Found(NamedTuple):
    points: list[Floats]
    continua: list[Floats]  # some points on each


def search(space: StateSpace, start: Floats | None, hints: Floats) -> Found:
    """It follows the orbit from the state `start` too, and looks closely around the `hints`."""
    most_faces = MOST_FACES // 4 if space.numbers else MOST_FACES  # a number takes two entries
    seeds = _seeds(space, np.array(list(islice(space.faces(), most_faces))))
    inside = seeds[(seeds > 0).all(axis=1)]
    count = _ORBITS if space.dynamic.smooth else _ORBITS_WITH_JUMPS
    starts = space.states(np.vstack([inside[:count], seeds[:: 2 * len(seeds) // count + 1]]))
    starts = starts if start is None else np.vstack([start, starts])
    limits = [space.dynamic.limit(each, way, _CHATTER) for each in starts for way in (1, -1)]
    ends = space.points(np.array(limits))
    hinted = [_off_faces(space, space.points(hints), distance) for distance in _BESIDE]
    roots = _newton(space, np.vstack([ends, _without_rare(space, ends), *hinted, seeds]))
    roots = roots[~np.isnan(roots[:, 0])]
    found = _sorted_out(space, roots[are_possible(space.dynamic, space.states(roots))])
    return found if space.dynamic.smooth else _with_rests_at_jumps(space, found, ends)


def search_faces(space: StateSpace, faces: Booleans) -> list[Floats]:
    """The isolated rest points that Newton's method finds inside these faces."""
    roots = _newton(space, _seeds(space, faces))
    return _sorted_out(space, roots[~np.isnan(roots[:, 0])]).points


def _seeds(space: StateSpace, faces: Booleans) -> Floats:
    """Evenly over each face, and by powers of ten toward its boundary."""
    generator = np.random.default_rng(0)
    counts = np.full(len(faces), max(_SEEDS // len(faces), _FEWEST_ON_A_FACE))
    counts[0] = max(counts[0], 2 * _ORBITS)
    present = np.repeat(faces, np.where(faces.sum(axis=1) > len(space.sizes), counts, 1), axis=0)
    weights = generator.exponential(size=present.shape)
    weights[2::3] = np.exp(5 * generator.normal(size=weights[2::3].shape))
    return _off_faces(space, space.normalized(weights * present), 10 * _RARE)


def _off_faces(space: StateSpace, points: Floats, distance: float) -> Floats:
    """Where the dynamic leaves a face, as by mutation, a rest point can lie just beside it."""
    leaves = (points == 0) & (space.velocity(points) > 0)
    return space.normalized(np.where(leaves, distance, points))


def _without_rare(space: StateSpace, points: Floats) -> Floats:
    return space.normalized(np.where(points < _RARE, 0.0, points))


def _newton(space: StateSpace, points: Floats) -> Floats:
    """The rest point that each point leads to within its face, or else NaN."""
    roots = np.full(points.shape, np.nan)
    of_agents = np.arange(points.shape[1]) < space.dynamic.count + space.numbers
    rounding = np.where(of_agents, AT_REST * space.pace, 0.0)
    rows = np.arange(len(points))
    for step in range(_NEWTON_STEPS):
        gains, slopes = space.gains(points, 0 * points), space.jacobians(points)
        sizes = np.abs(slopes).max(axis=2)
        known = np.isfinite(sizes).all(axis=1)
        done = known & (np.abs(gains) <= _RESOLUTION * sizes + rounding).all(axis=1)
        roots[rows[done]] = points[done]
        if not (going := known & ~done).any():
            break
        # Each equation is scaled to its own slopes, and one that is all rounding drops out.
        sizes = sizes[going] + rounding / _FLAT + 1e-300
        inverses = np.linalg.pinv(slopes[going] / sizes[..., None], rcond=1e-8)
        steps = -(inverses @ (gains[going] / sizes).clip(-1e30, 1e30)[..., None])[..., 0]
        # The limit shrinks, so that steps across a sharp turn cannot go to and fro for ever.
        longest = _LONGEST_STEP * min(1.0, 0.85 ** (step - _NEWTON_STEPS // 2))
        steps /= np.maximum(np.abs(steps).max(axis=1, keepdims=True) / longest, 1)
        rows, points = rows[going], space.moved(points[going], steps)
    found = np.flatnonzero(~np.isnan(roots[:, 0]))
    leaving = np.where(roots[found] == 0, space.velocity(roots[found]), 0.0)
    roots[found[~(leaving <= 0).all(axis=1)]] = np.nan
    return roots


def _sorted_out(space: StateSpace, roots: Floats) -> Found:
    """Each rest point once, and those that are not isolated gathered into continua."""
    roots = roots[np.argsort((roots > 0).sum(axis=1), kind="stable")]
    roots = _distinct(roots, lambda rest, point: np.abs(rest - point) <= 1e-6 * point)
    if not len(roots):
        return Found([], [])
    is_flat, along = _flat_directions(space, roots)
    # Rounding makes a point rest that is close to one on the boundary with a zero eigenvalue.
    edges = _without_rare(space, roots)
    is_shadow = is_flat & ((edges == 0) != (roots == 0)).any(axis=1)
    edges = edges[is_shadow]
    is_shadow[is_shadow] = np.abs(_newton(space, edges) - edges).max(axis=1) < _RARE
    flat = np.flatnonzero(is_flat & ~is_shadow)
    further = _newton(space, space.moved(roots[flat], _ALONG * along[flat]))
    with np.errstate(all="ignore"):
        gaps = np.abs(np.log(np.where(roots[flat] > 0, further / roots[flat], 1))).max(axis=1)
    goes_on = (gaps > _ALONG / 10) & (gaps < _ALONG * 4)
    multiple = _distinct(
        roots[flat[~goes_on]], lambda rest, point: np.abs(rest - point) < _ALONG / 10
    )
    points = [*roots[~is_flat], *multiple]
    return Found(points, _continua(space, roots[flat[goes_on]], points))


def _distinct(points: Floats, alike: Callable[[Floats, Floats], Booleans]) -> Floats:
    kept = []
    while len(points):
        kept.append(points[0])
        points = points[~alike(points, points[0]).all(axis=1)]
    return np.reshape(kept, (-1, points.shape[1]))


def _flat_directions(space: StateSpace, roots: Floats) -> tuple[Booleans, Floats]:
    """Whether the velocity barely changes along some direction in the face, and that direction."""
    slopes, free = space.jacobians(roots), space.free_entries(roots)
    greatest = np.maximum(np.abs(slopes).max(axis=(1, 2)), space.pace)
    fixed = np.identity(roots.shape[1]) * ~free[:, None]
    _, gains, directions = np.linalg.svd(slopes / greatest[:, None, None] + fixed)
    return gains[:, -1] < _FLAT, directions[:, -1]


def _continua(space: StateSpace, members: Floats, points: list[Floats]) -> list[Floats]:
    """One for each face, together with those members and points that lie on its boundary."""

    def touching(others: Floats, face: Booleans) -> Booleans:
        nudged = space.normalized(np.where(face & (others == 0), _RARE, others))
        beside = np.abs(_newton(space, nudged) - others).max(axis=1) < 100 * _RARE
        return beside & ~others[:, ~face].any(axis=1) & ~others[:, face].all(axis=1)

    found, ends = [], np.reshape(points, (-1, members.shape[1]))
    while len(members):
        face = members[-1] > 0
        belongs = ((members > 0) == face).all(axis=1) | touching(members, face)
        found.append(np.vstack([members[belongs], ends[touching(ends, face)]]))
        members = members[~belongs]
    return found


def _with_rests_at_jumps(space: StateSpace, found: Found, ends: Floats) -> Found:
    """At a jump the velocity is never 0, so only orbits find such a rest point."""
    known = np.vstack([np.empty((0, ends.shape[1])), *found.points, *found.continua])
    near = 10 * _CHATTER
    rests = []
    for end in _distinct(_without_rare(space, ends), lambda rest, end: np.abs(rest - end) < near):
        is_new = not (np.abs(known - end).max(axis=1) < near).any()
        if is_new and _rests_at_jump(space, end):
            rests.append(_placed_closely(space, end))
    linked: set[int] = set()
    for (i, one), (j, other) in combinations(enumerate(rests), 2):
        # Off the middle, where a symmetric model could have a rest point of its own.
        if _rests_at_jump(space, 0.618 * one + 0.382 * other):
            linked |= {i, j}
    points = [rest for k, rest in enumerate(rests) if k not in linked]
    continua = [np.array([rests[k] for k in sorted(linked)])] if linked else []
    return Found(found.points + points, found.continua + continua)


def _placed_closely(space: StateSpace, point: Floats) -> Floats:
    """Where an orbit with finer steps stays, forward or backward."""
    state = space.states(point[None])[0]
    ends = space.points(np.array([space.dynamic.limit(state, way) for way in (1, -1)]))
    gaps = np.abs(ends - point).max(axis=1)
    return _without_rare(space, ends[gaps.argmin()]) if gaps.min() < 10 * _CHATTER else point


def _rests_at_jump(space: StateSpace, point: Floats) -> bool:
    """Whether the velocities around it can cancel, which is Filippov's condition."""
    from scipy.optimize import nnls

    velocities = np.nan_to_num(space.velocity(space.around(point, 3 * _CHATTER, 200)))
    if not (velocities := velocities[velocities.any(axis=1)]).size:
        return False
    headings = velocities / np.linalg.norm(velocities, axis=1, keepdims=True)
    blend = np.vstack([headings.T, np.ones(len(headings))])
    return bool(nnls(blend, np.identity(len(blend))[-1])[1] < 1e-6)
