"""Everything that an analysis finds, as plain data. A part that is past its limit is None."""

from popsim.games.matrix import Game
from popsim.games.population_game import PopulationGame
from popsim.population.studies.analysis.dynamics import Sampling, describe_dynamics, describe_groups
from popsim.population.studies.analysis.equilibria import (
    Summary,
    describe_dominance,
    describe_symmetric,
    describe_tested,
    describe_two_roles,
    describe_value,
    unless_too_large,
)
from popsim.theory.equilibria.bimatrix import components, extreme_equilibria
from popsim.theory.equilibria.integers import Mix
from popsim.theory.equilibria.limits import TooLargeError
from popsim.theory.equilibria.rest_points import Region
from popsim.theory.equilibria.rounding import as_meant, has_rounded_payoffs, rests_on_rounding
from popsim.theory.equilibria.symmetric import symmetric_nash

_ALWAYS_PRESENT = (
    *("symmetric_nash", "nash_pieces", "ess", "nash", "value"),
    *("rest_points", "rest_points_complete", "basins"),
)
_MOST_RECHECKED = 6  # strategies of a player: the check for rounding solves the game twice more
_EXACTLY = "Give exact payoffs, such as '1/3', or round them."


def summarize(game: PopulationGame, tested: Mix | None, sampling: Sampling | None) -> Summary:
    """Without `sampling`, a two-player game's dynamics are left out."""
    if not game.fixed:
        return _blank(game) | {"fixed_payoffs": False}
    meant = as_meant(game)
    summary = _summarize(meant, tested, sampling)

    def verdicts(nudged: PopulationGame) -> object:
        unsampled = sampling and Sampling(0, 0)
        return _verdicts(summary if nudged is meant else _summarize(nudged, tested, unsampled))

    if meant is not game:
        summary["notes"].append(
            "Up to rounding, the payoffs are simple fractions that were rescaled or shifted. "
            "The verdicts are for those."
        )
    if max(map(len, game.roles)) > _MOST_RECHECKED:
        if has_rounded_payoffs(meant):
            summary["notes"].append(
                "Some payoffs are floats that stand for no simple fraction. They count by their "
                f"last digit, so a tie that rounding broke is no tie. {_EXACTLY}"
            )
    elif rests_on_rounding(meant, verdicts):
        summary["notes"].append(
            "Some verdicts rest on the last digits of the payoffs, and change if those do. "
            f"Rounding may have broken a tie. {_EXACTLY}"
        )
    return summary


def _verdicts(summary: Summary) -> object:
    """What an analysis claims, without the numbers."""
    stabilities = [*summary.get("equilibria", []), *filter(None, [summary.get("tested")])]
    return (
        sorted(entry["stability"] for entry in stabilities),
        sorted([share != "0" for share in row + column] for row, column in summary["nash"] or []),
        sorted(point["kind"] for point in summary["rest_points"] or []),
        [
            [(d["strategy"], d["strictly"]) for d in side]
            for side in summary.get("dominated", {}).values()
        ],
    )


def _blank(game: PopulationGame) -> Summary:
    names = zip(("strategies", "column_strategies"), game.roles, strict=False)
    return {key: list(each) for key, each in names} | dict.fromkeys(_ALWAYS_PRESENT) | {"notes": []}


def _summarize(played: PopulationGame, tested: Mix | None, sampling: Sampling | None) -> Summary:
    summary, game = _blank(played), played.two_player
    if not game:
        try:
            return summary | describe_groups(played, sampling or Sampling(0, 0), summary["notes"])
        except TooLargeError as error:
            raise TooLargeError(f"game: {error}. Remove some strategies.") from None

    if tested:
        try:
            summary["tested"] = describe_tested(game, tested)
        except TooLargeError as error:
            raise TooLargeError(f"strategy: {error}. Try single mutants with `invade`.") from None
    try:
        nash = _add_equilibria(summary, game)
    except TooLargeError as error:
        nash = None
        summary["notes"].append(f"Equilibria left out: {error}.")
        if not tested and not _add_value(summary, game):
            remedy = " To test one strategy in a game of any size, name it with --strategy."
            raise TooLargeError(
                f"game: {error}.{remedy if game.symmetric else ' Remove some strategies.'}"
            ) from None
    if nash is not None:
        _add_value(summary, game)
        with unless_too_large(summary, "Dominance"):
            summary |= describe_dominance(game)
    if nash is not None and sampling:
        with unless_too_large(summary, "Rest points"):
            summary |= describe_dynamics(game, nash, sampling, summary["notes"])
    return summary


def _add_equilibria(summary: Summary, game: Game) -> list[Region]:
    """Returns the convex pieces of the equilibria at which the game's populations can rest."""
    if not game.symmetric:
        extreme = extreme_equilibria(game)
        connected = components(extreme)
        summary |= describe_two_roles(game, extreme, connected)
        return [piece for component in connected for piece in component.pieces]
    nash = symmetric_nash(game)
    summary |= describe_symmetric(game, nash)
    with unless_too_large(summary, "Asymmetric equilibria"):
        extreme = extreme_equilibria(game)
        summary |= describe_two_roles(game, extreme, components(extreme))
    return [(piece,) for piece in [[mix] for mix in nash.isolated] + nash.pieces]


def _add_value(summary: Summary, game: Game) -> bool:
    with unless_too_large(summary, "The game's value"):
        summary |= describe_value(game)
    return summary["value"] is not None
