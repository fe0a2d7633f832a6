"""Exact values in stochastic games, by value iteration. Policies are chances by slot."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from popsim.core.compiled import Floats, Integers
from popsim.games.stochastic import StochasticGame, sums_by
from popsim.learning.theory.simplex import Tableau, solve_stages

TOLERANCE = 1e-12  # of values, as a share of the largest
_ROUNDING = 4e-15  # of one sweep, likewise
_MOST_STATES_FACTORED = 3_000  # past it, a factorization that fills in costs more than the sweeps
_MOST_JUMPS = 100  # policy iteration needs a handful; more would be rounding that flips a tie
_SWEEPS_OF_NOISE = 20  # every exact sweep shrinks the change, so these are rounding alone


class Solution(NamedTuple):
    values: Floats  # by state
    policies: tuple[Floats, ...]  # of those who chose
    error_bound: float  # no value is further than this from the true one


def _fixed_point(
    game: StochasticGame,
    sweep: Callable[[Floats], Floats],
    jump: Callable[[Floats], Floats],
    tolerance: float = TOLERANCE,
) -> tuple[Floats, float]:
    """Values, and the bound on their error that the last sweep's change gives.

    Near discount 1 sweeps crawl, so a game small enough to factor now and then jumps to the exact
    value of its present policy.
    """
    discount, states = game.discount, len(game.states)
    values = np.zeros(states)
    least_change = np.inf
    stalled = jumps = 0
    between = min(states, 300)  # sweeps that cost about as much as a factorization
    for sweeps in count(1):
        before, values = values, sweep(values)
        change, size = np.abs(values - before).max(), np.abs(values).max()
        if change < least_change:
            least_change, stalled = change, 0
        else:
            stalled += 1
        settled = change <= max(tolerance * (1 - discount), _ROUNDING) * size
        if settled or stalled > _SWEEPS_OF_NOISE:
            break
        if states <= _MOST_STATES_FACTORED and jumps < _MOST_JUMPS and not sweeps % between:
            values = jump(values)
            least_change = np.inf
            jumps += 1
    return values, float((discount * change + _ROUNDING * size) / (1 - discount))


def _averaging(rows: Integers, weights: Floats, height: int) -> sparse.csr_array:
    """The matrix that sums the items that belong to each row, with these weights."""
    used = np.flatnonzero(weights).astype(np.int32)  # or products would copy all to 64 bits
    places = rows[used].astype(np.int32, copy=False), used
    return sparse.csr_array((weights[used], places), (height, len(rows)))


def _cell_chances(
    game: StochasticGame, policies: Sequence[Floats], without: int | None = None
) -> Floats:
    """By cell: the chance that all players but the one left out, if any, play their part."""
    chances = np.ones(len(game.rewards))
    for player, policy in enumerate(policies):
        if player != without:
            chances *= policy[game.slot_of_cell[player]]
    return chances


def _solve_chain(game: StochasticGame, rewards: Floats, moves: sparse.csr_array) -> Floats:
    identity = sparse.eye_array(len(game.states))
    return np.atleast_1d(spsolve((identity - game.discount * moves).tocsc(), rewards))


def evaluate(
    game: StochasticGame,
    policies: Sequence[Floats],
    player: int,
    tolerance: float = TOLERANCE,
    joint: Floats | None = None,
) -> Solution:
    """What `player` earns if all keep to these policies, or to the `joint` chances by cell."""
    chances = _cell_chances(game, policies) if joint is None else joint
    mean = _averaging(game.state_of_cell, chances, len(game.states))
    rewards = mean @ game.rewards[:, player]
    moves = mean @ game.transitions
    values, bound = _fixed_point(
        game,
        lambda values: rewards + game.discount * (moves @ values),
        lambda _: _solve_chain(game, rewards, moves),
        tolerance,
    )
    return Solution(values, policies=(), error_bound=bound)


def best_reply(
    game: StochasticGame, policies: Sequence[Floats], player: int, tolerance: float = TOLERANCE
) -> Solution:
    """The most that `player` can earn against the others' policies, and how."""
    state_of_slot = game.state_of_slot[player]
    others = _cell_chances(game, policies, player)
    mean = _averaging(game.slot_of_cell[player], others, len(state_of_slot))
    rewards = mean @ game.rewards[:, player]
    moves = mean @ game.transitions

    def worth(values: Floats) -> Floats:
        return rewards + game.discount * (moves @ values)

    def jump(values: Floats) -> Floats:
        chosen = _averaging(state_of_slot, game.greedy(worth(values), player), len(game.states))
        return _solve_chain(game, chosen @ rewards, chosen @ moves)

    values, bound = _fixed_point(game, lambda v: game.greatest(worth(v), player), jump, tolerance)
    return Solution(values, (game.greedy(worth(values), player),), bound)


def shapley(game: StochasticGame) -> Solution:
    """The row's values in a zero-sum game, and both optimal policies (Shapley 1953)."""
    tableau = Tableau.of_size(*game.counts.max(axis=1))
    policies = np.empty(game.slot_starts[0, -1]), np.empty(game.slot_starts[1, -1])
    payoffs = np.empty(len(game.rewards))

    def sweep(values: Floats) -> Floats:
        np.add(game.rewards[:, 0], game.discount * (game.transitions @ values), out=payoffs)
        solved = np.zeros(len(values))
        solve_stages(tableau, payoffs, game.cell_starts, game.slot_starts, *policies, solved)
        return solved

    # The jumps are to what the row's policy guarantees, which only rises (Hoffman and Karp 1966).
    values, bound = _fixed_point(game, sweep, lambda _: -best_reply(game, policies, 1).values)
    # The two mixes bracket each stage's value, so the bound does not rest on the simplex method.
    gap = np.zeros(len(values))
    for player, sign in enumerate((1, -1)):
        earned = sign * payoffs * _cell_chances(game, policies, player)
        best = game.greatest(sums_by(game.slot_of_cell[player], earned), player)
        gap = np.maximum(gap, np.abs(best - sign * values))
    return Solution(values, policies, bound + gap.max() / (1 - game.discount))


def solve(game: StochasticGame) -> Solution | None:
    """The first player's values in an MDP or a zero-sum game. Other games have none."""
    if len(game.players) == 1:
        return best_reply(game, (), 0)
    return shapley(game) if game.zero_sum else None
