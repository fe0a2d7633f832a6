"""The loop that plays rounds, for any learners in any game."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popsim.core.compiled import Floats, Integers, call_address, inlined, kernel, unsigned
from popsim.core.stream import Stream, below, local_stream, uniform
from popsim.games.stochastic import StochasticGame

SEAT = np.dtype(
    [(name, np.int64) for name in ("learner", "act", "learn", "stream", "action")]
    + [(name, np.float64) for name in ("errors", "discounted")]
)
CLOCK = np.dtype(
    [(name, np.int64) for name in ("played", "state", "cell", "changed", "episodes", "logged")]
    + [("next_log", np.int64), ("weight", np.float64), ("stream", np.uint64)]
)
_NEGLIGIBLE = 1e-200  # below it a discount weight would soon be a slow subnormal number


class FlatGame(NamedTuple):
    """A game as the loop reads it. The last row of moves is that to a starting state."""

    counts: Integers
    cell_starts: Integers
    rewards: Floats
    move_starts: Integers  # by cell
    targets: Integers  # by move
    cumulative: Floats  # by move: the chances of all earlier moves, summed
    live: Integers
    discount: float
    restarts: float

    @classmethod
    def of(cls, game: StochasticGame, restarts: float) -> "FlatGame":
        moves, first = game.transitions, np.flatnonzero(game.start)
        return cls(
            counts=np.ascontiguousarray(game.counts),
            cell_starts=game.cell_starts,
            rewards=np.ascontiguousarray(game.rewards),
            move_starts=np.append(moves.indptr, moves.nnz + len(first)).astype(np.int64),
            targets=np.append(moves.indices, first).astype(np.int64),
            cumulative=np.concatenate([[0.0], moves.data, game.start[first]]).cumsum(),
            live=game.live,
            discount=float(game.discount),
            restarts=float(restarts),
        )


@inlined
def _move(game: FlatGame, cell: int, stream: Stream) -> int:
    low, end = game.move_starts[unsigned(cell)], game.move_starts[unsigned(cell + 1)]
    if end - low > 1:
        floor = game.cumulative[low]
        target = floor + uniform(stream) * (game.cumulative[end] - floor)
        while end - low > 1:
            middle = (low + end) >> 1
            if game.cumulative[unsigned(middle)] <= target:
                low = middle
            else:
                end = middle
    return game.targets[unsigned(low)]


@kernel
def play(
    game: FlatGame,
    seats: NDArray[np.void],
    clocks: NDArray[np.void],
    visits: Integers,
    log: Integers,
    log_every: int,
    until: int,
) -> None:
    """Play up to round `until`, counting each cell's `visits`, and logging cells while room lasts.

    The first round is logged, and then every multiple of `log_every`.
    """
    clock, players = clocks[0], len(seats)
    stream = local_stream(clock.stream)
    if clock.state < 0:
        clock.state = _move(game, len(visits), stream)
    state = clock.state
    for played in range(clock.played, until):
        signal, cell = uniform(stream), 0
        for player in range(players):
            seat, count = seats[player], game.counts[player, unsigned(state)]
            turn = seat.learner, state, played, signal, seat.stream
            action = call_address(seat.act, turn, np.int64)
            if action < 0:
                return
            if seat.errors > 0.0 and count > 1 and uniform(stream) < seat.errors:
                action = (action + 1 + below(stream, count - 1)) % count
            seat.action = action
            cell = cell * count + action
        cell += game.cell_starts[unsigned(state)]
        following = _move(game, cell, stream)
        rewards = game.rewards[unsigned(cell)]
        for player in range(players):
            seat = seats[player]
            other, theirs = -1, 0.0
            if players == 2:
                other, theirs = seats[unsigned(1 - player)].action, rewards[unsigned(1 - player)]
            outcome = seat.learner, state, seat.action, other, rewards[player], theirs, following
            call_address(seat.learn, outcome, np.int64)

        visits[unsigned(cell)] += 1
        clock.played = played + 1
        clock.changed = played + 1 if cell != clock.cell else clock.changed
        clock.cell = cell
        if clock.weight > _NEGLIGIBLE:
            for player in range(players):
                seats[player].discounted += clock.weight * rewards[player]
            clock.weight *= game.discount
        if played + 1 == clock.next_log and clock.logged < len(log):
            log[clock.logged] = cell
            clock.logged += 1
            from_first_round = played == 0 and log_every > 1  # which is 1 past a multiple
            clock.next_log += log_every - 1 if from_first_round else log_every

        state = following
        if game.counts[0, unsigned(state)] == 0:
            state, clock.weight = _move(game, len(visits), stream), 0.0
            clock.episodes += 1
        if game.restarts > 0.0 and uniform(stream) < game.restarts:
            state, clock.weight = game.live[below(stream, len(game.live))], 0.0
    clock.state, clock.stream = state, stream[0]
