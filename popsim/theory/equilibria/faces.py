"""The mixes that make given strategies best replies."""

import numpy as np
from flint import fmpz_mat

from popsim.theory.equilibria.integers import Whole
from popsim.theory.equilibria.polytope import corners


def making_best(payoffs: Whole, rows: list[int]) -> list[Whole]:
    """The extreme mixes of columns to which all these rows are best replies."""
    if len(rows) == payoffs.shape[1]:
        square = fmpz_mat(payoffs[rows].tolist())
        try:
            solution, level = square.solve(fmpz_mat(len(rows), 1, [1] * len(rows))).numer_denom()
        except ZeroDivisionError:
            pass  # a singular system may have a continuum of solutions
        else:
            weights = np.array([int(entry) for entry in solution.entries()], dtype=object)
            return [weights] if weights.min() >= 0 and (payoffs @ weights).max() == level else []
    return list(corners(payoffs, tied=rows).weights)
