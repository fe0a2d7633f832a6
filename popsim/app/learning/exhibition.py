"""A few moves between the present policies, for the browser to play back at its own pace."""

import numpy as np

from popsim.app.learning.live import LiveStochastic
from popsim.core.compiled import Floats
from popsim.core.stream import Purpose, new_generator
from popsim.games.stochastic import StochasticGame
from popsim.learning.studies.report import number
from popsim.plots.style import strategy_colors

_MOVES = 60
_LONGEST_GAME = 20  # policies that block each other would otherwise never finish


def exhibition_scene(game: StochasticGame) -> dict[str, object]:
    colors = strategy_colors(len(game.players))
    key = [
        {"label": name, "color": color, "mark": "line"}
        for name, color in zip(game.players, colors, strict=True)
    ]
    return {"key": key, "colors": colors, "rows": game.board and list(game.board.rows)}


def exhibition_frame(live: LiveStochastic) -> dict[str, object]:
    """The draws are from a stream of their own, so that watching never changes the run."""
    rng = new_generator(live.scenario.seed, 0, Purpose.WATCHING, live.played)
    games: list[list[dict[str, object]]] = []
    while sum(map(len, games)) < _MOVES:
        games.append(_one_game(live, rng))
    return {"games": games, "round": live.played}


def _one_game(live: LiveStochastic, rng: np.random.Generator) -> list[dict[str, object]]:
    game, moves = live.game, live.game.transitions

    def draw(chances: Floats) -> int:
        sums = chances.cumsum()
        return int(sums.searchsorted(rng.random() * sums[-1], "right"))

    state, earned = draw(game.start), np.zeros(len(game.players))
    shots = [_shot(game, state, [], "")]
    while len(shots) <= _LONGEST_GAME and game.counts[0, state]:
        chosen = [
            draw(policy[slice(*game.slot_starts[player, state : state + 2])])
            for player, policy in enumerate(live.policies)
        ]
        names = [game.actions_in(state, player)[action] for player, action in enumerate(chosen)]
        cell = game.cell_starts[state] + np.ravel_multi_index(chosen, game.counts[:, state])
        first, end = moves.indptr[cell : cell + 2]
        state = moves.indices[first + draw(moves.data[first:end])]
        earned = earned + game.rewards[cell]
        shot = _shot(game, state, names, f"Earned {', '.join(map(number, earned))}")
        shots.append({key: shots[-1][key] for key in ("squares", "ball") if game.board} | shot)
    return shots


def _shot(game: StochasticGame, state: int, actions: list[str], score: str) -> dict[str, object]:
    shot = {"state": game.states[state], "actions": actions, "score": score}
    if game.board and game.counts[0, state]:
        return shot | {
            "squares": game.board.squares[state].tolist(),
            "ball": int(game.board.ball[state]),
        }
    return shot | {"ended": not game.counts[0, state]}
