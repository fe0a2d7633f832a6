"""Short ways to set learners against each other."""

import numpy as np
from hypothesis import strategies as st

import popsim

DILEMMA = {"strategies": ["C", "D"], "payoffs": [[2, 0], [3, 1]]}
PENNIES = {"strategies": ["H", "T"], "payoffs": [[1, -1], [-1, 1]], "zero_sum": True}
ROCK = {"payoffs": [[0, -1, 1], [1, 0, -1], [-1, 1, 0]], "zero_sum": True}


def scenario(game, row, column, rounds=1_000, **run):
    row, column = ({"learner": p} if not isinstance(p, dict) else p for p in (row, column))
    return {"game": game, "row": row, "column": column, "run": {"rounds": rounds, "seed": 1, **run}}


def play(game, row, column, rounds=1_000, **run):
    return popsim.run(scenario(game, row, column, rounds, **run))


def actions(result, player):
    return result.rounds.query("player == @player and replicate == 0")["action"].tolist()


def script(moves, **keys):
    return {"learner": "sequence", "actions": list(moves), **keys}


@st.composite
def bimatrices(draw, largest=4):
    """Small whole payoffs, so that ties are common."""
    shape = draw(st.tuples(st.integers(1, largest), st.integers(1, largest)))
    cells = st.lists(st.integers(-3, 3), min_size=shape[0] * shape[1], max_size=shape[0] * shape[1])
    return np.reshape(draw(cells), shape), np.reshape(draw(cells), shape)


def bimatrix(own, other):
    return {"payoffs": own, "column_payoffs": other}
