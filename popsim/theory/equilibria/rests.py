"""Where a mean dynamic rests: exactly if its equations allow, and otherwise by a search."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np
from flint import fmpq

from popsim.core.compiled import Floats
from popsim.core.fractions import exact
from popsim.games.matrix import Game
from popsim.games.population_game import PopulationGame
from popsim.games.repeated import fraction
from popsim.process import Process
from popsim.rules.catalog import RULES
from popsim.rules.revision import Revision
from popsim.theory.dynamic import MeanDynamic
from popsim.theory.equilibria.exact import ExactRests
from popsim.theory.equilibria.limits import MOST_SEARCH_TERMS, MOST_SEARCHED, TooLargeError
from popsim.theory.equilibria.linearization import CLOSED_ORBITS, classified, is_center
from popsim.theory.equilibria.numbers import NumberPolynomials
from popsim.theory.equilibria.polynomial import PolynomialDynamic
from popsim.theory.equilibria.ratios import NotExactError
from popsim.theory.equilibria.rest_points import (
    Continuum,
    RestPoint,
    RestSet,
    State,
    check_faces,
    in_listing_order,
    rest_set,
)
from popsim.theory.equilibria.search import search
from popsim.theory.equilibria.space import StateSpace

_REPLICATOR = Revision(
    rule=RULES["imitation"], alpha=1.0, fitness="expected", schedule="synchronous", beta=1.0
)
_MOST_STATES_SHOWN = 100  # of a continuum that was found numerically


def rests_of_game(game: PopulationGame) -> RestSet:
    """Those of its replicator equation, with `alpha * beta = 1`."""
    if game.two_player:
        return rest_set(game.two_player)
    if len(game.roles) > 1:
        check_faces(list(map(len, game.roles)))
    return rests_of(dynamic_of_game(game))


def dynamic_of_game(game: PopulationGame, rule: str = "imitation") -> MeanDynamic:
    """Under a built-in rule and expected fitness, with `alpha * beta = 1`."""
    revision = replace(_REPLICATOR, rule=RULES[rule])
    return MeanDynamic(Process(game, revision, sizes=(game.seats + 1,) * len(game.roles)))


def at_rates(game: PopulationGame, rates: Sequence[Fraction]) -> PopulationGame:
    """The game whose replicator equation has each role change at its own rate."""
    if all(rate == 1 for rate in rates):
        return game
    rows = zip(game.table, game.role_of, strict=True)
    table = tuple(tuple(rates[role] * exact(payoff) for payoff in row) for row, role in rows)
    return replace(game, table=table)


def rates_of(process: Process) -> list[Fraction]:
    """Each population's rate of revision, in units of the scenario's `alpha`."""
    return [exact(alpha) / exact(process.revision.alpha) for alpha in process.alphas]


def rests_of(dynamic: MeanDynamic, start: Floats | None = None) -> RestSet:
    """With eigenvalues on the dynamic's own clock. A search follows the orbit from `start` too."""
    try:
        kind = NumberPolynomials if dynamic.process.changes_numbers else PolynomialDynamic
        return _exactly(kind(dynamic))
    except NotExactError:
        return _by_search(dynamic, start)


def _exactly(equations: PolynomialDynamic) -> RestSet:
    dynamic = equations.dynamic
    if matrix := _as_matrix(equations):
        return rest_set(matrix)
    rests, space = ExactRests(equations), StateSpace(dynamic)
    if rests.continua and not dynamic.revision.rule.smooth and not dynamic.revision.rule.imitative:
        raise NotExactError  # among equal best responses, the way of breaking ties decides
    states = [rests.state(point) for point in rests.points]
    places = [space.points(np.array([sum(state, ())], float))[0] for state in states]
    points = []
    for found, state, place in zip(rests.points, states, places, strict=True):
        if equations.has_slopes_at(found):
            point = rests.classified(found)
            if point.kind == "undecided" and is_center(space, place, point.eigenvalues):
                point = point._replace(kind="center", proof=CLOSED_ORBITS)
        else:
            point = _at(classified(space, place, places), state)
        points.append(point)
    return RestSet(in_listing_order(points), rests.continua)


def _at(point: RestPoint, parts: State) -> RestPoint:
    populations = len(point.state)
    return point._replace(state=parts[:populations], environment=sum(parts[populations:], ()))


def _as_matrix(equations: PolynomialDynamic) -> Game | None:
    """The game that has the same replicator equation, if fitness is linear in the shares.

    More theorems apply to it, and its faces are solved far more quickly.
    """
    if not equations.simplices:
        return None
    dynamic, fitness = equations.dynamic, equations.fitness
    plain = equations.is_replicator and not (dynamic.revision.mutation or dynamic.coupled)
    linear = all(f.denominator.is_one() and f.numerator.total_degree() <= 1 for f in fitness)
    if not (plain and linear and len(equations.populations) == 1):
        return None
    corners = [list(map(fmpq, row)) for row in np.identity(len(fitness), int).tolist()]
    speed: Fraction = equations.speeds[0]
    payoffs = tuple(tuple(speed * fraction(f.numerator(*at)) for at in corners) for f in fitness)
    return Game(dynamic.process.strategies, payoffs, dynamic.process.strategies)


def _ties(dynamic: MeanDynamic) -> Floats:
    """The states where the strategies in use earn alike, if they can be found exactly.

    A rule that responds sharply, or is only a little disturbed, rests close to some of them.
    """
    plain = MeanDynamic(replace(dynamic.process, revision=_REPLICATOR, committed=()))
    try:
        points = ExactRests(PolynomialDynamic(plain)).points
    except NotExactError:
        points = []
    states = [[float(fraction(value)) for value in point] for point in points]
    return np.reshape(states, (-1, dynamic.count + len(dynamic.starts)))


def _by_search(dynamic: MeanDynamic, start: Floats | None) -> RestSet:
    if dynamic.count + len(dynamic.starts) > MOST_SEARCHED or dynamic.terms > MOST_SEARCH_TERMS:
        raise TooLargeError(
            f"they are sought for up to {MOST_SEARCHED} strategies and variables, and for fewer "
            "where a rule averages over many opponents"
        )
    space = StateSpace(dynamic)
    extinction = np.append(np.zeros(dynamic.count), dynamic.starts)
    found = search(space, start, extinction[None] if space.numbers else _ties(dynamic))
    points = [classified(space, point, found.points) for point in found.points]
    continua = []
    for members in found.continua:
        kept = np.linspace(0, len(members) - 1, min(len(members), _MOST_STATES_SHOWN)).astype(int)
        states = sorted(map(space.parts, members), reverse=True)
        continua.append(Continuum.of([states[k] for k in kept], "found numerically", curved=True))
    return RestSet(in_listing_order(points), continua, complete=False)
