"""How large a scenario of learners the app takes."""

import math

from popsim.app.population.limits import (
    LONGEST_GAME,
    LONGEST_NAME,
    MOST_STRATEGIES,
    check_limit,
    check_parameters,
)
from popsim.core.errors import ScenarioError
from popsim.core.numbers import read_number, with_parameters
from popsim.learning.cournot import CournotScenario
from popsim.learning.load import load_learning
from popsim.learning.scenario import LearningScenario
from popsim.scenario.document import Document
from popsim.scenario.paths import table_at

MOST_ROUNDS = 10**10
MOST_FIRMS = 100
MOST_STATES = 5_000  # every step of the app solves for best replies
MOST_SQUARES_FOR_TWO = 50
MOST_PATIENT = 0.99


def load_within_limits(document: Document) -> LearningScenario | CournotScenario:
    """What takes time or memory to load is checked as typed."""
    check_parameters(document)
    with with_parameters(document.parameters):
        _check_as_typed(table_at(document.data, ("game",)))
    scenario = load_learning(document)
    check_limit("run.rounds", scenario.rounds, MOST_ROUNDS, "rounds")
    if isinstance(scenario, CournotScenario):
        check_limit("game.firms", len(scenario.market.costs), MOST_FIRMS, "firms")
        return scenario
    check_limit("game", len(scenario.game.states), MOST_STATES, "states")
    check_limit("game", int(scenario.game.counts.max()), MOST_STRATEGIES, "strategies")
    longest = max(
        len(name) for names in (scenario.game.states, *scenario.game.actions) for name in names
    )
    check_limit("game", longest, LONGEST_NAME, "letters a name")
    return scenario


def _check_as_typed(game: dict[str, object]) -> None:
    check_limit("game", len(repr(game)), LONGEST_GAME, "letters")
    if read_number(game.get("discount", 0), "game.discount") > MOST_PATIENT:
        raise ScenarioError(
            f"game.discount: the app takes up to {MOST_PATIENT}. Lower it, or use 'popsim run'."
        )
    if isinstance(shape := game.get("shape"), list):
        squares = math.prod(float(read_number(side, "game.shape")) for side in shape)
        check_limit("game.shape", squares, MOST_SQUARES_FOR_TWO, "squares")
    if isinstance(rows := game.get("map"), list):
        marks = "".join(map(str, rows))
        most = MOST_SQUARES_FOR_TWO if "B" in marks else MOST_STATES
        check_limit("game.map", len(marks), most, "squares")
