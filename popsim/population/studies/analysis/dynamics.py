"""The dynamic part of an analysis, as plain data: rest points and basins."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from popsim.games.matrix import Game
from popsim.games.population_game import PopulationGame
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.analysis.equilibria import Summary
from popsim.theory.dynamic import MeanDynamic
from popsim.theory.equilibria.basins import Fitness, Share, matrix_fitness, sample_basins
from popsim.theory.equilibria.groups import group_fitness
from popsim.theory.equilibria.integers import centroid
from popsim.theory.equilibria.limits import MOST_FACES, TooLargeError
from popsim.theory.equilibria.rest_points import (
    Continuum,
    Region,
    Replicator,
    RestPoint,
    RestSet,
    State,
    rest_set,
)
from popsim.theory.equilibria.rests import rests_of, rests_of_game
from popsim.theory.equilibria.stability import StabilityTest
from popsim.theory.equilibria.text import exact_text


class Sampling(NamedTuple):
    starts: int
    seed: int


def describe_dynamics(
    game: Game, nash: Sequence[Region], sampling: Sampling, notes: list[str]
) -> Summary:
    """`nash` holds the convex pieces of equilibria, single points included."""
    replicator = Replicator(game)
    pieces = [region for region in nash if any(len(corners) > 1 for corners in region)]
    isolated = [tuple(c[0] for c in region) for region in nash if max(map(len, region)) == 1]
    try:
        rests = rest_set(game)
    except TooLargeError as error:
        if len(nash) > MOST_FACES:
            raise TooLargeError(f"there are more than {MOST_FACES:,} equilibria") from None
        points = [replicator.classify(state) for state in isolated]
        rests = RestSet(points, list(map(Continuum, pieces)), complete=False)
        notes.append(f"Only Nash equilibria, which alone can attract, are classed: {error}.")

    ends = _attractors(rests) + [piece for piece in pieces if _attracts(game, replicator, piece)]
    summary = _describe_rests(rests)
    if game.symmetric and len(nash) == 1 and _is_interior_ess(game, isolated):
        everything = Share(1.0, 1.0, 1.0)  # by theorem, however slow the approach
        return summary | _describe_basins(ends, [everything, Share(0.0, 0.0, 0.0)], 0)
    landmarks = [point.state for point in rests.points]
    return summary | _sampled_basins(matrix_fitness(game)[0], ends, landmarks, sampling)


def describe_groups(game: PopulationGame, sampling: Sampling, notes: list[str]) -> Summary:
    rests = rests_of_game(game)
    summary, points = _describe_rests(rests), rests.points
    flat = [continuum.parts for continuum in rests.continua if not continuum.conditions]
    if len(game.strategies) == 2:
        # On a line, a state is an ESS just if it attracts, and Nash unless a rare rival grows.
        nash = [p.state[0] for p in points if all(p.state[0]) or p.eigenvalues[0].real <= 0]
        summary["symmetric_nash"] = _plain(nash)
        summary["nash_pieces"] = _plain([corners for (corners,) in flat])
        summary["ess"] = _plain([p.state[0] for p in points if p.kind == "attractor"])
    else:
        notes.append("A game in groups has an ESS test only if it has two strategies.")
    ends, landmarks = _attractors(rests) + flat, [point.state for point in points]
    return summary | _sampled_basins(group_fitness(game)[0], ends, landmarks, sampling)


def describe_rule(scenario: PopulationScenario, notes: list[str]) -> Summary:
    """The rest points of a mean dynamic that is not the replicator equation of a fixed game.

    Where payoffs change or an environment moves, they are the model's only rest points, and so go
    by that name. Otherwise they stand beside those of the game.
    """
    dynamic = MeanDynamic(scenario.process())
    alone = not scenario.game.fixed or bool(scenario.environment.names)
    prefix = "" if alone else "rule_"
    summary: Summary = {f"{prefix}{key}": None for key in _describe_rests(RestSet([], []))}
    if alone:
        summary["own_rest_points"] = True
    if reason := dynamic.why_unavailable:
        notes.append(f"{reason} It therefore has no rest points.")
        return summary
    if dynamic.timed:
        notes.append(
            "This scenario's mean dynamic changes with time, so it has no rest points or portrait. "
            "Run it to follow its path, or analyze it with a parameter in place of time."
        )
        return summary
    if dynamic.coupled and (dynamic.count, len(dynamic.starts)) != (2, 1):
        notes.append("With an environment, only two strategies and one variable have a portrait.")
    try:
        rests = rests_of(dynamic, np.append(scenario.counts / scenario.size_of, dynamic.starts))
    except TooLargeError as error:
        notes.append(f"The rest points of this scenario's own dynamic are left out: {error}.")
        return summary
    described = _describe_rests(rests)
    for entry, point in zip(described["rest_points"], rests.points, strict=True):
        values = dict(zip(scenario.environment.names, point.environment, strict=True))
        entry["exact"] = {"state": entry["state"], "environment": _plain(values)}
        entry["state"] = [list(map(float, mix)) for mix in point.state]
        if values:
            entry["environment"] = {name: float(value) for name, value in values.items()}
    if scenario.environment.names:
        summary["variables"] = list(scenario.environment.names)
    return summary | {f"{prefix}{key}": value for key, value in described.items()}


def _is_interior_ess(game: Game, states: list[State]) -> bool:
    test = StabilityTest(game.exact_matrix)
    return any(all(mix) and test(mix).ess for (mix,) in states)


def _attractors(rests: RestSet) -> list[Region]:
    attracting = (point for point in rests.points if point.kind == "attractor")
    return [tuple([mix] for mix in point.state) for point in attracting]


def _attracts(game: Game, replicator: Replicator, piece: Region) -> bool:
    """Whether every direction out of a continuum's middle leads back to it."""
    middle = tuple(map(centroid, piece))
    along = sum(np.linalg.matrix_rank(np.array(corners, dtype=float)) - 1 for corners in piece)
    eigenvalues = replicator.eigenvalues(middle)
    if sum(value.real < 0 for value in eigenvalues) == len(eigenvalues) - along:
        return True
    circles = any(value.real == 0 != value.imag for value in eigenvalues)
    if circles or not game.symmetric:
        return False
    return StabilityTest(game.exact_matrix)(middle[0]).neutrally_stable


def _sampled_basins(
    fitness: Fitness, ends: list[Region], landmarks: list[State], sampling: Sampling
) -> Summary:
    if not sampling.starts:
        return {}
    if not ends:
        return _describe_basins([], [Share(1.0, 1.0, 1.0)], 0)
    return _describe_basins(
        ends, sample_basins(fitness, ends, landmarks, *sampling), sampling.starts
    )


def _describe_basins(ends: list[Region], shares: list[Share], starts: int) -> Summary:
    *reached, unsettled = ({"share": s.share, "interval": [s.low, s.high]} for s in shares)
    basins = [{"end": _plain(end)} | share for end, share in zip(ends, reached, strict=True)]
    return {"basins": basins, "unsettled": unsettled, "starts": starts}


def _describe_rests(rests: RestSet) -> Summary:
    return {
        "rest_points": list(map(_describe_point, rests.points)),
        "rest_points_complete": rests.complete,
        "rest_continua": _plain([continuum.parts for continuum in rests.continua]),
        "rest_conditions": [continuum.conditions for continuum in rests.continua],
    }


def _describe_point(point: RestPoint) -> Summary:
    return {
        "state": _plain(point.state),
        "kind": point.kind,
        "eigenvalues": [[value.real, value.imag] for value in point.eigenvalues],
        "proof": point.proof,
    }


def _plain(nested: Any) -> Any:
    """Exact shares become text. A share that is only known numerically stays a float."""
    if isinstance(nested, Fraction):
        return exact_text(nested)
    if isinstance(nested, float):
        return nested if math.isfinite(nested) else str(nested)
    if isinstance(nested, dict):
        return {name: _plain(item) for name, item in nested.items()}
    return [_plain(item) for item in nested]
