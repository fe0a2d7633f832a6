"""Sums of payoffs that tie on paper must tie in floats too, as some rules jump at a tie.

A table's payoffs are added as whole numbers. Those of formulas are added as floats, and rounded.
"""

import math
from typing import overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from popsim.core.compiled import Floats, Integers, inlined
from popsim.core.numbers import exact
from popsim.games.matrix import Table


def in_whole_units(table: Table, most_games: int) -> tuple[Integers, float]:
    """Payoffs as whole numbers, and how many of these units make 1.

    Sums of whole numbers are exact, so totals can be updated forever without drift, and payoffs
    that tie on paper tie in the kernel. Payoffs with no common denominator small enough for a sum
    over `most_games` games are rounded to the finest power of two that fits 62 bits.
    """
    floats = np.array(table, dtype=float)
    greatest_sum = float(np.abs(floats).max()) * max(most_games, 1)
    units = 1
    for cell in {cell for row in table for cell in row}:
        units = math.lcm(units, exact(cell).denominator)
        if units > 2**1000 or units * greatest_sum > 2**51:
            break
    else:
        return np.rint(floats * float(units)).astype(np.int64), float(units)
    return in_binary_units(floats, max(most_games, 1))


def in_binary_units(payoffs: Floats, most_games: float) -> tuple[Integers, float]:
    """`in_whole_units` with the finest power of two for which any sum fits 62 bits."""
    units = 2.0 ** min(61 - math.frexp(np.abs(payoffs).max() * most_games)[1], 960)
    return np.rint(payoffs * units).astype(np.int64), units


def grain_for(payoffs: Floats) -> float:
    """Means in floats that tie on paper are equal again once rounded to a multiple of this."""
    return 2.0 ** (math.frexp(np.abs(payoffs).max())[1] - 42)


@overload
def fitness(total: float, games: float, units: float, grain: float | None) -> float: ...
@overload
def fitness(total: NDArray, games: ArrayLike, units: float, grain: float | None) -> Floats: ...
@inlined
def fitness(total, games, units, grain):  # type: ignore[no-untyped-def]
    """The one definition: a total of payoffs, divided by the number of games that it averages.

    The total is in units of which `units` make 1. Any `grain` is what the result is rounded to.
    """
    mean = total / (games * units)
    if grain is None:
        return mean
    return np.rint(mean / grain) * grain
