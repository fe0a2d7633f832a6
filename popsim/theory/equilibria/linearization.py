"""The stability of a rest point of any mean dynamic, numerically.

A point is undecided unless the evidence is far above rounding error.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.theory.equilibria.eigenvalues import by_real_part
from popsim.theory.equilibria.extinction import newcomers_without_slopes
from popsim.theory.equilibria.rest_points import BY_SIDES, Kind, RestPoint, kind_by_signs
from popsim.theory.equilibria.space import AT_REST, NUDGE, StateSpace

CLOSED_ORBITS = "orbits around it close, numerically"

_CLEAR = 1e-7  # the least part of an eigenvalue that counts, beside the largest
_ROUNDING = 1e-8  # of a slope by differences, in units of the pace
_KINK = 0.01  # of the slopes: a smooth dynamic follows them far more closely
_PROBES = 12
_FEW = 1e-7  # the share of those who are brought in, to see whether they spread
_RING, _ORBITS = 0.02, 6  # around a point that has no slopes

# For the turn around a possible center.
# The radii are in logarithms. Orbits that reach further need not turn steadily around the point.
_RADII = np.array([0.1, 0.2])
_TOLERANCE = 1e-11
# Relative to the radius. A focus that attracts only by its cubic terms misses by about the square
# of the radius, which is far more.
_CLOSED = 1e-8
_MOST_EVALUATIONS = 3_000  # a smooth turn takes some hundreds


def classified(space: StateSpace, point: Floats, others: Sequence[Floats]) -> RestPoint:
    """`others` holds all the known rest points, so that none is taken for a part of this one."""
    gaps = (np.abs(other - point).max() for other in others)
    radius = min([_RING, *(gap / 5 for gap in gaps if gap > 0)])
    absent, signs = np.flatnonzero(point == 0), []
    if newcomers := newcomers_without_slopes(space, point, _FEW):
        absent = np.setdiff1d(absent, space.of_extinct_roles(point))
        signs.append(newcomers.sign)
    within, across = _within_face(space, point), _across_faces(space, point, absent, radius)
    eigenvalues: list[complex] = []
    kind: Kind = "undecided"
    if within is not None and across is not None:
        found = list(map(complex, [*within, *across]))
        kind = kind_by_signs([_growth(space, value) for value in found] + signs)
        eigenvalues = by_real_part(value for value in found if value.real > -math.inf)
    proof = ""
    if kind == "undecided" and space.dimension == 1:
        kind, proof = _by_sides(space, point, radius), BY_SIDES
    elif within is None or across is None:
        kind, proof = _by_orbits(space, point, radius), "orbits around it, numerically"
    elif is_center(space, point, eigenvalues):
        kind, proof = "center", CLOSED_ORBITS
    parts, populations = space.parts(point), len(space.dynamic.process.sizes)
    proof = "" if kind == "undecided" else proof
    if newcomers and not proof:
        proof = newcomers.reason
    return RestPoint(
        state=parts[:populations],
        kind=kind,
        eigenvalues=eigenvalues,
        proof=proof,
        environment=sum(parts[populations:], ()),
    )


def is_center(space: StateSpace, point: Floats, eigenvalues: list[complex]) -> bool:
    turns = len(eigenvalues) == 2 and all(value.real == 0 != value.imag for value in eigenvalues)
    if not (turns and space.dimension == 2 and point.all()) or space.dynamic.revision.rule.is_map:
        return False
    (free,) = space.free_entries(point[None])

    def velocity(offsets: Floats) -> Floats:
        steps = offsets @ np.identity(len(point))[free]
        return space.gains(np.tile(point, (len(steps), 1)), steps)[:, free]

    return _orbits_close(velocity, space.jacobians(point[None])[0][np.ix_(free, free)])


def _orbits_close(velocity: Callable[[Floats], Floats], jacobian: Floats) -> bool:
    """Whether two orbits around a point with imaginary eigenvalues return to their starts.

    `velocity` takes rows of offsets from the point.
    """
    from scipy.integrate import solve_ivp

    vector = np.linalg.eig(jacobian)[1][:, 0]
    axes = np.array([vector.real, vector.imag])  # in which the linear flow runs in circles
    axes /= np.linalg.norm(axes, 2)
    inverse, evaluations = np.linalg.inv(axes), 0

    def widening(angle: float, radii: Floats) -> Floats:
        nonlocal evaluations
        evaluations += 1
        outward = np.array([np.cos(angle), np.sin(angle)])
        moves = velocity(np.outer(radii, outward) @ axes) @ inverse
        turning = moves @ [-outward[1], outward[0]]
        if evaluations > _MOST_EVALUATIONS or not turning[0] * turning[1] > 0 or radii.max() > 1:
            raise ArithmeticError
        return radii * (moves @ outward) / turning

    try:
        turn = solve_ivp(widening, (0, 2 * np.pi), _RADII, "DOP853", rtol=_TOLERANCE, atol=0)
    except ArithmeticError:
        return False
    return bool(turn.success and np.abs(turn.y[:, -1] / _RADII - 1).max() < _CLOSED)


def _within_face(space: StateSpace, point: Floats) -> Floats | None:
    """The eigenvalues of moves among the entries that are above 0. None at a kink or a jump."""
    (slopes,), (free,) = space.jacobians(point[None]), space.free_entries(point[None])
    steps = NUDGE * np.random.default_rng(0).uniform(-1, 1, (_PROBES, len(point))) * free
    ahead, behind = (
        space.gains(np.tile(point, (_PROBES, 1)), each) - each @ slopes.T
        for each in (steps, -steps)
    )
    sizes = np.abs(slopes).max(axis=1) + _KINK * space.pace
    if not (np.abs([ahead, behind]) <= _KINK * NUDGE * sizes).all():
        return None
    # A bend is alike on both sides, and does not change the slopes. What is left is their error.
    error = np.abs(ahead - behind).max() / NUDGE
    # Rounding misplaces a multiple root, to where its bend has already become a slope.
    bend = np.abs(ahead + behind).max() / NUDGE**2
    noise = 5 * error + 3 * math.sqrt(bend * AT_REST * space.pace) + _ROUNDING * space.pace
    return _without_noise(np.linalg.eigvals(slopes[np.ix_(free, free)]), noise)


def _across_faces(
    space: StateSpace, point: Floats, absent: Integers, radius: float
) -> Floats | None:
    """Those of bringing in what is absent. Minus infinity for a variable that is held at an end."""
    if not len(absent):
        return np.empty(0)
    few = np.minimum(_FEW * space.typical_entries()[absent, None], radius / 1_000)
    steps = few * np.identity(len(point))[absent]
    near, far = (
        space.velocity(space.normalized(point + k * steps))[:, absent] / (k * few) for k in (1, 2)
    )
    # A velocity that does not fall to 0 with the step belongs to a jump.
    jumps = (np.abs(near) > 1.2 * np.abs(far)) & (np.abs(near) > space.pace)
    held = jumps.diagonal() & (near.diagonal() < 0)
    slopes = (2 * near - far)[np.ix_(~held, ~held)]
    if jumps[np.ix_(~held, ~held)].any() or not np.isfinite(slopes).all():
        return None
    # A slope that falls with the step belongs to a higher power, and is 0 at the point itself.
    slopes[np.abs(slopes) < np.abs(near - far)[np.ix_(~held, ~held)]] = 0.0
    found = _without_noise(np.linalg.eigvals(slopes), _ROUNDING * space.pace)
    return np.append(found, np.full(held.sum(), -np.inf))


def _without_noise(eigenvalues: Floats, noise: float) -> Floats:
    parts = np.array([eigenvalues.real, eigenvalues.imag])
    largest = np.abs(eigenvalues).max(initial=0)
    real, imaginary = np.where(np.abs(parts) > max(noise, _CLEAR * largest), parts, 0.0)
    return real + 1j * imaginary


def _growth(space: StateSpace, eigenvalue: complex) -> float:
    """Of a deviation along it. Where whole generations are replaced, that is its multiplier's."""
    revision = space.dynamic.revision
    if revision.rule.is_map and not space.dynamic.coupled:
        return abs(1 + eigenvalue / revision.alpha) - 1
    return eigenvalue.real


def _by_sides(space: StateSpace, point: Floats, radius: float) -> Kind:
    (line,) = (group for group in space.groups if len(group) == 2)
    outward = []
    for toward, away in (line, line[::-1]):
        if point[away] > 0:
            beside = point.copy()
            beside[line] += min(radius, point[away]) / 2 * np.where(line == toward, 1, -1)
            outward.append(space.velocity(beside[None])[0, toward] / space.pace)
    return kind_by_signs([speed if abs(speed) > AT_REST else 0.0 for speed in outward])


def _by_orbits(space: StateSpace, point: Floats, radius: float) -> Kind:
    """By where the orbits from a ring around it end, forward in time and backward."""
    starts, gaps = space.states(space.around(point, radius, _ORBITS)), []
    for direction in (1, -1):
        ends = [space.dynamic.limit(start, direction, radius / 20) for start in starts]
        gaps.append(np.abs(space.points(np.array(ends)) - point).max(axis=1).max())
        if gaps[-1] < radius / 10:
            return "attractor" if direction == 1 else "repeller"
    return "saddle" if min(gaps) > 4 * radius else "undecided"
