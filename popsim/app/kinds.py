"""What the app can open: the kinds of scenario, and new ones to start from."""

from os import PathLike

from popsim.app.draft import NETWORKS, Draft, as_typed
from popsim.app.learning import limits as learning_limits
from popsim.app.learning.session import LearningSession
from popsim.app.population import limits as population_limits
from popsim.app.population.session import PopulationSession
from popsim.app.session import Session
from popsim.learning.scenario import LearningScenario
from popsim.population.scenario import PopulationScenario
from popsim.population.structures.own import FILE_KEYS
from popsim.scenario.document import Document
from popsim.scenario.kinds import has_learners
from popsim.scenario.paths import Data, at, copied, put, table_at
from popsim.scenario.roles import OF_ROLES
from popsim.scenario.scenario import Scenario

_OVERRIDDEN = {"set_shares", "set_counts"}
_PAIRS = {"strategies": ["A", "B"], "payoffs": [[0, 3], [1, 2]]}
_NEW: dict[str, Data] = {
    "New game of pairs": {"game": _PAIRS},
    "New game in groups": {
        "game": {
            "payoffs": {"A": "r*count.A/size - 1", "B": "r*count.A/size"},
            "group_size": 5,
            "parameters": {"r": 3},
        }
    },
    "New game of traits": {
        "game": {"payoff": "sqrt(own.x + other.x) - own.x"},
        "agents": {
            "x": {
                "start": 0.8,
                "range": [0, 1],
                "inherited": True,
                "mutation": {"chance": 0.2, "sd": 0.05},
            }
        },
        "run": {"duration": 400, "dt": 0.1},
    },
    "New game of learners": {"game": _PAIRS, "run": {"rounds": 1000}},
}
NEW_GAMES = tuple(_NEW)


def open_session(document: Document) -> Session:
    """Another kind of scenario gets its own `Session`, chosen here."""
    return LearningSession(document) if has_learners(document) else PopulationSession(document)


def new_draft(kind: str) -> Draft:
    return Draft("my-game", {"title": "My game", **copied(_NEW[kind])})


def draft_of(document: Document) -> Draft:
    """Any files that it names are read now, since a draft may read none."""
    limits = learning_limits if has_learners(document) else population_limits
    scenario: Scenario = limits.load_within_limits(document)
    data = as_typed(scenario.document.data)
    if any(hasattr(value, "columns") for value in data["game"].values()):  # a DataFrame
        data["game"] = as_typed(scenario.settings()["game"])
    if isinstance(scenario, PopulationScenario):
        _take_from_population(data, scenario)
    if isinstance(scenario, LearningScenario):
        _take_from_learners(data, scenario)
    return Draft(document.name, data)


def _take_from_population(data: Data, scenario: PopulationScenario) -> None:
    for path, network in zip(NETWORKS, (scenario.network, scenario.imitation), strict=True):
        table = table_at(data, path)
        if network and network.own and "edges" not in table:
            table |= {"structure": network.structure, "graph": network.own}
            for key in (*FILE_KEYS, "directed"):
                table.pop(key, None)
    _write_out_starts(data, scenario)


def _write_out_starts(data: Data, scenario: PopulationScenario) -> None:
    """A file cannot override one strategy's amount, so the whole start is written."""
    shared = table_at(data, ("population",)) if scenario.game.role_names else {}
    for population in scenario.populations:
        tables = table_at(data, population.role.path), table_at(data, (OF_ROLES, population.label))
        if not any(table.keys() & _OVERRIDDEN for table in (shared, *tables)):
            continue
        counts = dict(zip(population.strategies, population.counts, strict=True))
        has_counts = "counts" in tables[0]
        for table in tables:
            for key in ("shares", "counts", *_OVERRIDDEN):
                table.pop(key, None)
        if scenario.game.role_names and not has_counts:  # counts would fix the role's size
            shares = {name: count / population.size for name, count in counts.items()}
            put(data, (*population.role.path, "shares"), shares)
        else:
            put(data, (*population.role.path, "counts"), counts)
    for key in ("shares", *_OVERRIDDEN) if shared.keys() & _OVERRIDDEN else ():
        shared.pop(key, None)


def _take_from_learners(data: Data, scenario: LearningScenario) -> None:
    if "arrays" in data["game"]:
        data["game"]["arrays"] = scenario.game
    for player in scenario.players:
        path = player.seat.name, "policy"
        if isinstance(at(data, path), str | PathLike):
            put(data, path, as_typed(dict(player.keys)["policy"]))
