"""From the keys under [tournament] to the learners in each seat."""

from pathlib import Path

from popsim.core.errors import ScenarioError
from popsim.games.stochastic import StochasticGame
from popsim.learning.catalog import Participant, read_player
from popsim.learning.protocol import Seat
from popsim.scenario.document import Document
from popsim.scenario.kinds import game_kind, player_sections
from popsim.scenario.machines import read_entries
from popsim.scenario.schema import Section, key

_NEEDS_A_MATRIX = "game: a tournament repeats one matrix game. Give game.payoffs."


class TournamentKeys(Section):
    """The entrants of a tournament, in place of [row] and [column]."""

    learners: object = key(
        ("fictitious-play", "regret-matching", "q-learning", "wolf-phc", "teacher"),
        "Learners",
        "The entrants: learners' names, actions to play always, or tables of keys with a `name`.",
    )
    column_learners: object = key(
        None, "Column learners", "The same entrants with their keys as the column, if those differ."
    )


def check_tournament(document: Document, playable: bool) -> None:
    if not playable:
        raise ScenarioError("tournament: this is a tournament. Play it with 'popsim tournament'.")
    if game_kind(document) == "cournot":
        raise ScenarioError(_NEEDS_A_MATRIX)
    if seated := player_sections(document):
        raise ScenarioError(
            f"{seated[0]}: a tournament seats its own players. Give the keys with each of them, "
            "as in learners=[{'learner': 'tit-for-tat', 'errors': 0.01}]."
        )
    if idle := document.overridden & {"run.record_every", "run.checkpoint_every"}:
        raise ScenarioError(
            f"{min(idle)}: a tournament keeps only each match's payoffs. Remove it."
        )


def read_entrants(
    keys: TournamentKeys, game: StochasticGame, document: Document, needed: bool
) -> tuple[dict[str, Participant], ...]:
    if not game.stage:
        raise ScenarioError(_NEEDS_A_MATRIX)
    given = document.overridden & {"tournament", "tournament.learners"}
    origin = Document("", {}, Path() if given else document.folder)  # of a policy's file
    outdated = document.outdated("tournament.column_learners", by="tournament.learners")

    def read(seat: Seat, typed: object) -> dict[str, Participant]:
        entries = read_entries(typed, seat.stage, "tournament.learners")
        found = {name: read_player(own, seat, origin, needed=False) for name, own in entries}
        for name in found:
            if needed and found[name].learner is None:
                raise ScenarioError(
                    f"tournament.learners: {name} is a class, and files never hold code. "
                    "Supply the entrants again: popsim.tournament(path, learners=[...])."
                )
        return found

    rows = read(Seat(game, 0), keys.learners)
    columns = read(Seat(game, 1), (None if outdated else keys.column_learners) or keys.learners)
    if list(rows) != list(columns):
        raise ScenarioError(f"tournament.column_learners: name, in order, {', '.join(rows)}.")
    return rows, columns
