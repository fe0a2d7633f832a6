import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from popsim.theory.drift import Equation
from popsim.theory.solver import Accuracy, Solver, StalledError


class Decay(Equation):
    """Toward 0 at the rate 1, and with a `jump` there that stalls a solver."""

    jump: float

    def derivative(self, state, out):
        out[0] = -state[0] - (self.jump if state[0] > 0 else -self.jump)


def solve(jump):
    solver = Solver(Decay(jump), 1, 1.0)
    try:
        return solver.solve(np.ones(1), np.arange(4.0), Accuracy(1e-12, np.ones(1)))
    except StalledError:
        return None


@pytest.mark.parametrize("action", ["ignore", "error"])
def test_a_failure_is_noticed_in_its_own_thread_whatever_becomes_of_warnings(action):
    with warnings.catch_warnings(action=action), ThreadPoolExecutor(4) as pool:
        found = list(pool.map(solve, [0.0, 1.0] * 4))
    assert [states is None for states in found] == [False, True] * 4
    for states in found[::2]:
        assert states[:, 0] == pytest.approx(np.exp(-np.arange(4)), abs=1e-10)
