"""Learners in a 3x3 game, beside QuantEcon, Nashpy and OpenSpiel: python -m benchmarks.learning"""

import sys
from functools import partial

from benchmarks.timing import print_row, ratio, seconds_per_unit

# isort: split
import numpy as np
import psutil

import popsim

ROW = np.array([[0, -1, 2], [3, 0, -1], [-1, 1, 0]], float)


def own(learner: object, rounds: int, payoffs: np.ndarray = ROW) -> object:
    scenario = {
        "game": {"payoffs": payoffs, "zero_sum": True},
        "row": {"learner": learner},
        "column": {"learner": learner},
        "run": {"rounds": rounds, "seed": 1, "workers": 1},
    }
    return popsim.run(scenario).summary


def quantecon(rounds: int) -> object:
    from quantecon.game_theory import FictitiousPlay, NormalFormGame, Player

    return FictitiousPlay(NormalFormGame([Player(ROW), Player(-ROW.T)])).play(num_reps=rounds)


def nashpy(rounds: int) -> None:
    from nashpy import Game

    for _ in Game(ROW).stochastic_fictitious_play(rounds):
        pass


def open_spiel(rounds: int) -> None:
    import pyspiel

    game = pyspiel.convert_to_turn_based(pyspiel.create_matrix_game(ROW.tolist(), (-ROW).tolist()))
    solver = pyspiel.CFRSolver(game)
    for _ in range(rounds):
        solver.evaluate_and_update_policy()


class Copycat(popsim.Learner):
    last = 0

    def act(self, state: int) -> int:
        return self.last

    def learn(self, outcome) -> None:
        self.last = outcome.other


def peers() -> None:
    print_row("Learner", "popsim, ns a round", "Peer", "Peer, ns", "Ratio", heading=True)
    for learner, name, peer, target in (
        ("fictitious-play", "QuantEcon", quantecon, 200),
        ("smooth-fictitious-play", "Nashpy", nashpy, 200),
        ("regret-matching", "OpenSpiel CFR (C++)", open_spiel, 50),
    ):
        mine, theirs = seconds_per_unit(partial(own, learner)), seconds_per_unit(peer, 0.6)
        print_row(
            learner, f"{mine * 1e9:.0f}", name, f"{theirs * 1e9:,.0f}", ratio(theirs, mine, target)
        )


def others() -> None:
    large = np.random.default_rng(0).random((50, 40))
    print_row("Learner", "3x3, ns a round", "50x40", heading=True)
    for learner in (
        "fictitious-play",
        "conditional-regret-matching",
        "bayesian",
        "wolf-phc",
        Copycat,
    ):
        times = [
            seconds_per_unit(partial(own, learner, payoffs=payoffs), 0.6, 1)
            for payoffs in (ROW, large)
        ]
        print_row(getattr(learner, "__name__", learner), *(f"{t * 1e9:,.0f}" for t in times))


def memory() -> None:
    print_row("Rounds", "Resident memory, MB", heading=True)
    for rounds in (10**6, 10**8):
        result = popsim.run("shapley", {"run.rounds": rounds})
        len(result.rounds)
        print_row(f"{rounds:,}", f"{psutil.Process().memory_info().rss / 1e6:.0f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("memory", "peers", "others"):
        {"memory": memory, "peers": peers, "others": others}[part]()
