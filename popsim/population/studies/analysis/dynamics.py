"""The dynamic part of an analysis: rest points and basins."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from popsim.core.formulas.scope import FITNESS
from popsim.games.matrix import Game
from popsim.games.population_game import PopulationGame
from popsim.population.scenario import PopulationScenario
from popsim.theory.dynamic import MeanDynamic
from popsim.theory.equilibria.basins import Share, sample_basins
from popsim.theory.equilibria.integers import Mix, centroid
from popsim.theory.equilibria.limits import MOST_FACES, TooLargeError
from popsim.theory.equilibria.rest_points import (
    Continuum,
    Region,
    Replicator,
    RestSet,
    State,
    rest_set,
)
from popsim.theory.equilibria.rests import at_rates, rests_of, rests_of_game
from popsim.theory.equilibria.roles import RoleGame, RoleNash
from popsim.theory.equilibria.stability import StabilityTest

_ALL = Share(share=1.0, low=1.0, high=1.0)
_NONE = Share(share=0.0, low=0.0, high=0.0)


class Sampling(NamedTuple):
    starts: int
    seed: int
    rates: Sequence[Fraction] = ()  # by role; empty if all change at the rate 1


NO_BASINS = Sampling(starts=0, seed=0)


class Basins(NamedTuple):
    reached: list[tuple[Region, Share]]  # each attractor or attracting continuum, with its share
    unsettled: Share
    starts: int  # 0 if the shares are known without drawing any


class OwnRests(NamedTuple):
    """Of a mean dynamic that is not the replicator equation of a fixed game."""

    rests: RestSet | None  # None if a note says why there are none to list
    variables: tuple[str, ...]  # of the environment
    # Where payoffs change, an environment moves, or agents are born or die, these are the model's
    # only rest points, and so go by that name. Otherwise they stand beside those of the game.
    alone: bool
    of_numbers: bool  # whether their states hold numbers of agents, and not shares


def shares_of(numbers: Mix) -> Mix:
    """Of one population. Empty if it is extinct."""
    total = sum(numbers)
    return tuple(number / total for number in numbers) if total else ()


def game_matters(scenario: PopulationScenario) -> bool:
    """With [rates], payoffs can be left out, or nothing may read the fitness that they give."""
    if not scenario.rates:
        return True
    game, reads = scenario.game, scenario.process().reads | scenario.attributes.updates.reads
    return bool(reads & FITNESS) and game.has_payoffs


def follows_game(scenario: PopulationScenario) -> bool:
    """Whether shares change by revision alone, so that the replicator equation bears on them."""
    return game_matters(scenario) and scenario.revision.revises and not scenario.changes_numbers


def caveats(scenario: PopulationScenario) -> list[str]:
    """What the scenario has, and its rest points and equilibria leave out."""
    notes = []
    if scenario.network and scenario.rates:
        notes.append(
            "All this is for agents who are mixed over the sites. It is a reference, and not a "
            "prediction: it leaves out who is whose neighbor, and any moves and new links."
        )
    elif scenario.network:
        notes.append("All this is for a mixed population. A network can differ from it.")
    if scenario.phases[0].until:
        notes.append("run.until only ends runs. It plays no part in the rest points.")
    return notes


def two_player_dynamics(
    played: PopulationGame, nash: Sequence[Region], sampling: Sampling, notes: list[str]
) -> tuple[RestSet, Basins | None]:
    """`nash` holds the convex pieces of equilibria, single points included."""
    played = at_rates(played, sampling.rates)
    game = played.two_player
    assert game
    replicator = Replicator(game)
    pieces = [region for region in nash if any(len(corners) > 1 for corners in region)]
    isolated = [
        tuple(corners[0] for corners in region) for region in nash if max(map(len, region)) == 1
    ]
    try:
        rests = rest_set(game)
    except TooLargeError as error:
        if len(nash) > MOST_FACES:
            raise TooLargeError(f"there are more than {MOST_FACES:,} equilibria") from None
        points = [replicator.classify(state) for state in isolated]
        rests = RestSet(points, list(map(Continuum, pieces)), complete=False)
        notes.append(f"Only Nash equilibria, which alone can attract, are classed: {error}.")

    ends = _attractors(rests) + [piece for piece in pieces if _attracts(game, replicator, piece)]
    if game.symmetric and len(nash) == 1 and _is_interior_ess(game, isolated):
        # By theorem it attracts every start, however slow the approach.
        return rests, Basins(reached=[(ends[0], _ALL)], unsettled=_NONE, starts=0)
    return rests, _sampled_basins(played, ends, rests, sampling)


def group_dynamics(game: PopulationGame, sampling: Sampling) -> tuple[RestSet, Basins | None]:
    rests = rests_of_game(game)
    flat = [continuum.parts for continuum in rests.continua if not continuum.conditions]
    return rests, _sampled_basins(game, _attractors(rests) + flat, rests, sampling)


def role_dynamics(
    game: PopulationGame, nash: RoleNash, sampling: Sampling, notes: list[str]
) -> tuple[RestSet, Basins | None]:
    game = at_rates(game, sampling.rates)
    try:
        rests = rests_of_game(game)
    except TooLargeError as error:
        rests = RestSet(RoleGame(game).pure_equilibria(), continua=[], complete=False)
        notes.append(f"Only pure equilibria, among which are all attractors, are classed: {error}.")
    attractors = _attractors(rests)
    flat = [continuum.parts for continuum in nash.continua if not continuum.conditions]
    basins = _sampled_basins(game, attractors + flat, rests, sampling)
    if basins:  # a continuum attracts only as far as the starts show it
        reached = [(end, part) for end, part in basins.reached if part.share or end in attractors]
        basins = basins._replace(reached=reached)
    return rests, basins


def own_rests(scenario: PopulationScenario, notes: list[str]) -> OwnRests:
    variables = tuple(scenario.environment.names)
    return OwnRests(
        rests=_rests_of_rule(scenario, notes),
        variables=variables,
        alone=bool(variables) or not (scenario.game.fixed and follows_game(scenario)),
        of_numbers=scenario.changes_numbers,
    )


def _rests_of_rule(scenario: PopulationScenario, notes: list[str]) -> RestSet | None:
    if not (scenario.revision.revises or scenario.changes_numbers):
        notes.append(
            "Nobody revises, is born or dies, so the shares stay as they are at the start."
        )
        return None
    dynamic = MeanDynamic(scenario.process())
    if reason := dynamic.why_unavailable:
        notes.append(f"{reason} It therefore has no rest points.")
        return None
    if reason := dynamic.why_in_steps:
        notes.append(
            f"This scenario has no rest points or portrait of its own: {reason}. Run it, or "
            "analyze it with a parameter in place of that variable."
        )
        return None
    if dynamic.timed:
        notes.append(
            "This scenario's mean dynamic changes with time, so it has no rest points or portrait. "
            "Run it to follow its path, or analyze it with a parameter in place of time."
        )
        return None
    if scenario.changes_numbers:
        if dynamic.size > 2:
            notes.append("Only up to two numbers, or one and a variable, have a portrait.")
    elif dynamic.coupled and (dynamic.count, len(dynamic.starts)) != (2, 1):
        notes.append("With an environment, only two strategies and one variable have a portrait.")
    start = np.append(scenario.counts / scenario.agents_per_unit, dynamic.starts)
    try:
        return rests_of(dynamic, start)
    except TooLargeError as error:
        notes.append(f"The rest points of this scenario's own dynamic are left out: {error}.")
        return None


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
    game: PopulationGame, ends: list[Region], rests: RestSet, sampling: Sampling
) -> Basins | None:
    if not sampling.starts:
        return None
    if not ends:
        return Basins(reached=[], unsettled=_ALL, starts=0)
    landmarks = [point.state for point in rests.points]
    *shares, unsettled = sample_basins(game, ends, landmarks, sampling.starts, sampling.seed)
    return Basins(list(zip(ends, shares, strict=True)), unsettled, sampling.starts)
