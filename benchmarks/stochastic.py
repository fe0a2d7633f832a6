"""Learners in games with states, beside HiGHS and OpenSpiel: python -m benchmarks.stochastic"""

import resource
import sys
from functools import partial

from benchmarks.timing import print_row, ratio, seconds_per_unit, timed

# isort: split
import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import popsim
from popsim.games.boards import soccer

CLIFF = {"kind": "grid", "map": ["." * 8] * 3 + ["AXXXXXXG"], "goal": 0, "pit": -99, "step": -1}


def own(game: object, learners: list[str], rounds: int) -> object:
    seats = {
        seat: {"learner": name} for seat, name in zip(("row", "column"), learners, strict=False)
    }
    return popsim.run({"game": game, **seats, "run": {"rounds": rounds, "seed": 1}}).summary


def plain_minimax_q(rounds: int) -> None:
    """One minimax-Q learner against a random player, with a call to HiGHS at each update."""
    game, rng = soccer(4, 5, 0.9), np.random.default_rng(1)
    moves, states = game.transitions, len(game.states)
    q, values, policy = np.zeros((states, 5, 5)), np.zeros(states), np.full((states, 5), 0.2)
    state = rng.choice(states, p=game.start)
    for _ in range(rounds):
        action = rng.integers(5) if rng.random() < 0.2 else rng.choice(5, p=policy[state])
        other = rng.integers(5)
        cell = 25 * state + 5 * action + other
        following = moves.indices[rng.integers(*moves.indptr[cell : cell + 2])]
        target = game.rewards[cell, 0] + 0.9 * values[following]
        q[state, action, other] += 0.5 * (target - q[state, action, other])
        limits, bounds = np.column_stack([-q[state].T, np.ones(5)]), [(0, 1)] * 5 + [(None, None)]
        best = linprog([0] * 5 + [-1], limits, np.zeros(5), [[1] * 5 + [0]], [1], bounds).x
        policy[state], values[state] = best[:5].clip(0) / best[:5].clip(0).sum(), best[5]
        state = following if game.counts[0, following] else rng.choice(states, p=game.start)


def open_spiel(name: str, rounds: int) -> None:
    from open_spiel.python import rl_environment
    from open_spiel.python.algorithms.tabular_qlearner import QLearner
    from open_spiel.python.environments import cliff_walking

    world = (
        rl_environment.Environment("markov_soccer")
        if name == "soccer"
        else cliff_walking.Environment()
    )
    actions = world.action_spec()["num_actions"]
    agents = [QLearner(k, actions, discount_factor=0.9) for k in range(world.num_players)]
    step = world.reset()
    for _ in range(rounds):
        chosen = [agent.step(step) for agent in agents]
        step = world.reset() if step.last() else world.step([each.action for each in chosen])


def peers() -> None:
    pitch = {"kind": "soccer"}
    print_row("Case", "popsim, ns a step", "Peer", "Peer, ns", "Ratio", heading=True)
    for case, game, learners, name, peer, target in (
        (
            "Minimax-Q against random, soccer",
            pitch,
            ["minimax-q", "stationary"],
            "HiGHS loop",
            plain_minimax_q,
            200,
        ),
        (
            "Two Q-learners, soccer",
            pitch,
            ["q-learning"] * 2,
            "OpenSpiel",
            partial(open_spiel, "soccer"),
            100,
        ),
        (
            "One Q-learner, cliff walk",
            CLIFF,
            ["q-learning"],
            "OpenSpiel",
            partial(open_spiel, "cliff"),
            100,
        ),
    ):
        mine, theirs = (
            seconds_per_unit(partial(own, game, learners), 2, 2),
            seconds_per_unit(peer, 1, 2),
        )
        print_row(
            case, f"{mine * 1e9:.0f}", name, f"{theirs * 1e9:,.0f}", ratio(theirs, mine, target)
        )


def others() -> None:
    print_row("Self-play in soccer", "ns a step", heading=True)
    for learner in ("wolf-phc", "minimax-q", "friend-q", "nash-q", "correlated-q"):
        each = seconds_per_unit(partial(own, {"kind": "soccer"}, [learner] * 2), 2, 1)
        print_row(learner, f"{each * 1e9:,.0f}")


def random_game(states: int) -> object:
    """Zero-sum, with 3x3 actions and four next states for each pair."""
    rng, cells = np.random.default_rng(0), 9 * states
    moves = np.full(4 * cells, 0.25), rng.integers(states, size=4 * cells), 4 * np.arange(cells + 1)
    transitions = sparse.csr_array(moves, (cells, states))
    return popsim.stochastic_game(rng.random((states, 3, 3)), transitions, 0.9, zero_sum=True)


def large(name: str) -> None:
    """Run each in a process of its own, since the peak is the process's."""
    game = random_game(100_000) if name == "random" else {"kind": "soccer", "shape": [14, 16]}
    solving = timed(lambda: popsim.analyze({"game": game}).summary)
    learning = timed(own, game, ["minimax-q", "q-learning"], 10**7)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print_row("100,000 states", "Solve, s", "10^7 rounds and summary, s", "Peak, MB", heading=True)
    print_row(name, f"{solving:.1f}", f"{learning:.1f}", f"{peak:.0f}")


if __name__ == "__main__":
    parts = {"peers": peers, "others": others}
    for part in sys.argv[1:] or parts:
        parts.get(part, partial(large, part))()
