"""What has been learned in each state: as a table, or as arrows and values on the board."""

import numpy as np

from popsim.app.learning.live import LiveStochastic
from popsim.app.widgets import floats
from popsim.games.boards import MOVES
from popsim.games.stochastic import StochasticGame
from popsim.learning.studies.report import number, shares_text

_MOST_STATES_LISTED = 50  # every frame sends them


def states_table(live: LiveStochastic) -> dict[str, object]:
    game, rows = live.game, []
    for state in game.live[:_MOST_STATES_LISTED]:
        for player, name in enumerate(game.players):
            both = live.values[player], live.evaluator.exact_values(player)
            values = [number(None if each is None else each[state]) for each in both]
            rows.append([game.states[state], name, *values, shares_text(live.mix(player, state))])
    more = len(game.live) - _MOST_STATES_LISTED
    return {
        "tables": [{"columns": ["State", "Player", "Value", "Exact", "Policy"], "rows": rows}],
        "notes": [f"Data has the other {more:,} states."] if more > 0 else [],
    }


def board_options(game: StochasticGame) -> dict[str, tuple[int, int]]:
    """By its words: whose policy is shown, and who then has the ball."""
    balls = np.unique(game.board.ball).tolist() if game.board else []
    options = {}
    for player, name in enumerate(game.players):
        for ball in balls:
            holding = "with the ball" if ball == player else "without the ball"
            options[f"{name} {holding}" if ball >= 0 else name] = player, ball
    return options


def board_frame(
    live: LiveStochastic, player: int, ball: int, square: int | None
) -> dict[str, object]:
    """The player on each square in turn. Any other stands on `square`, or else at its start."""
    game, board = live.game, live.game.board
    assert board
    shown, line = board.ball == ball, "Arrows grow with a move's chance. Numbers are values."
    frame: dict[str, object] = {"player": player}
    if len(game.players) == 2:
        theirs = board.squares[:, 1 - player]
        if square is None or square not in theirs:
            square = int(theirs[game.start.argmax()])
        shown &= theirs == square
        frame["other"] = square
        line = "Arrows and values, with the other player on the dot. Choose a square to move it."
    states, values = np.flatnonzero(shown), live.values[player]
    moves = np.arange(min(game.counts[player].max(), len(MOVES)))
    return frame | {
        "squares": board.squares[states, player].tolist(),
        "moves": list(MOVES.values())[: len(moves)],
        "chances": floats(live.policies[player][game.slot_starts[player, states, None] + moves]),
        "values": floats(np.full(len(states), np.nan) if values is None else values[states]),
        "lines": [line],
    }
