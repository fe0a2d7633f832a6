"""Loading a scenario that is played in rounds, and telling it from a population's."""

from typing import Any

from pydantic import Field

from popsim.core.errors import ScenarioError
from popsim.core.numbers import with_parameters
from popsim.games.stochastic import StochasticGame
from popsim.learning.catalog import read_player
from popsim.learning.cournot import CournotScenario, read_market
from popsim.learning.entrants import TournamentKeys, check_tournament, read_entrants
from popsim.learning.keys import DiscountKeys, RoundsKeys
from popsim.learning.protocol import Seat
from popsim.learning.scenario import LearningScenario, TournamentScenario
from popsim.learning.states import read_stochastic_game
from popsim.scenario.document import Document, Overrides, Source, read_document
from popsim.scenario.game import build_game, game_settings
from popsim.scenario.kinds import game_kind, has_states, player_sections
from popsim.scenario.scenario import fresh_seed
from popsim.scenario.schema import GameKeys, ScenarioKeys, check_keys

_OF_POPULATIONS = (
    *("population", "column_population", "revision", "events"),
    *("run.duration", "run.dt", "run.record_agents", "run.animation"),
)


class _StageKeys(GameKeys, DiscountKeys):
    """The keys under [game] for a repeated game."""


class _LearningKeys(ScenarioKeys):
    game: Any  # its kind decides which keys it has
    row: object = None  # players' sections are read apart, and stand here to be suggested
    column: object = None
    tournament: TournamentKeys | None = None
    run: RoundsKeys = Field(default_factory=RoundsKeys)


def load_learning(
    source: Source,
    overrides: Overrides | None = None,
    *,
    learners_needed: bool = True,
    tournaments: bool = False,
) -> LearningScenario | CournotScenario:
    """Without `learners_needed`, any scenario loads to be looked at, if it only names a class too.

    A caller that means to play must say whether it can play `tournaments`.
    """
    if isinstance(source, LearningScenario | CournotScenario) and not overrides:
        runnable = all(player.learner is not None for player in getattr(source, "players", ()))
        if runnable and not isinstance(source, TournamentScenario):
            return source
    document = read_document(source, overrides)
    with with_parameters(document.parameters):
        return _checked(document, learners_needed, tournaments)


def _checked(
    document: Document, learners_needed: bool, tournaments: bool
) -> LearningScenario | CournotScenario:
    _leave_populations(document)
    sections = {name: document.data[name] for name in player_sections(document)}
    keys = check_keys(_LearningKeys, {k: v for k, v in document.data.items() if k not in sections})
    seed = fresh_seed() if keys.run.seed is None else keys.run.seed
    if keys.tournament:
        check_tournament(document, playable=tournaments or not learners_needed)
    if game_kind(document) == "cournot":
        if sections:
            raise ScenarioError(
                f"{next(iter(sections))}: Cournot's firms always learn both ways. Remove it."
            )
        title = keys.title or "Cournot competition"
        market = read_market(keys.game, keys.run)
        return CournotScenario(
            document=document, title=title, run=keys.run, seed=seed, market=market
        )

    if has_states(document):
        game, settings, declared = read_stochastic_game(document)
        usual = "minimax-q" if game.zero_sum else "q-learning"
    else:
        game, settings = _read_repeated_game(keys.game, keys.define)
        declared = DiscountKeys
        usual = "fictitious-play"
    for name, section in sections.items():
        if name not in game.players:
            raise ScenarioError(f"{name}: the players are {', '.join(game.players)}. Remove it.")
        if not isinstance(section, dict):
            raise ScenarioError(f"{name} should be a table. Name the learner as {name}.learner.")
        if "policy" in section and (
            "learner" not in section or document.outdated(f"{name}.learner", by=f"{name}.policy")
        ):
            section["learner"] = "stationary"
            document.overridden.add(f"{name}.learner")
    if keys.run.restarts and game.stage:
        raise ScenarioError("run.restarts has no meaning in a game of one state. Remove it.")
    players = tuple(
        read_player(
            {"learner": usual} | sections.get(name, {}),
            Seat(game, index),
            document,
            needed=learners_needed,
        )
        for index, name in enumerate(game.players)
    )
    scenario = LearningScenario(
        document=document,
        title=keys.title or ("Repeated game" if game.stage else "Stochastic game"),
        run=keys.run,
        seed=seed,
        game=game,
        game_settings=settings,
        game_keys=declared,
        players=players,
    )
    if not keys.tournament:
        return scenario
    entrants = read_entrants(keys.tournament, game, document, learners_needed)
    return TournamentScenario(**vars(scenario), entrants=entrants)


def _leave_populations(document: Document) -> None:
    """An override that seats a learner replaces the population that a file was written for."""
    seated = {key.split(".")[0] for key in document.overridden} & {"row", "column", "tournament"}
    if seated and document.data.keys() & {"population", "revision"}:
        for key in {"run.record_every", "run.replicates"} - document.overridden:
            _section(document, "run").pop(key.removeprefix("run."), None)
    for key in _OF_POPULATIONS:
        *parent, name = key.split(".")
        table = _section(document, "run") if parent else document.data
        if name not in table:
            continue
        if not seated or any(f"{typed}.".startswith(f"{key}.") for typed in document.overridden):
            raise ScenarioError(
                f"{key} belongs to a population, but this scenario has learners, who play "
                "run.rounds rounds. Remove it."
            )
        del table[name]


def _section(document: Document, name: str) -> dict[str, object]:
    section = document.data.get(name)
    return section if isinstance(section, dict) else {}


def _read_repeated_game(
    typed: object, definitions: dict[str, object]
) -> tuple[StochasticGame, dict[str, object]]:
    """The game, and its keys in full."""
    keys = check_keys(_StageKeys, typed, "game")
    stage_keys = GameKeys(**{key: getattr(keys, key) for key in keys.given() if key != "discount"})
    stage_keys = stage_keys.with_definitions(definitions)
    played = build_game(stage_keys)
    if not (stage := played.two_player):
        raise ScenarioError(
            "game: learners play in pairs, not in groups or three roles. Give a matrix."
        )
    settings = game_settings(stage_keys, played) | {"discount": keys.discount}
    return StochasticGame.repeating(stage, keys.discount), settings
