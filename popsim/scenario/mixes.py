"""Mixed strategies as users write them."""

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from popsim.core.errors import ScenarioError, index_of
from popsim.core.numbers import Number, exact, read_number


def read_mix(
    typed: object,
    strategies: tuple[str, ...],
    key: str,
    parameters: Mapping[str, Number] | None = None,
) -> list[Fraction]:
    """Exact probabilities from a strategy's name, a list, or a table by name."""
    if isinstance(typed, str):
        typed = {typed: 1}
    if isinstance(typed, list | tuple | np.ndarray) and len(typed) == len(strategies):
        typed = dict(zip(strategies, typed, strict=True))
    if not isinstance(typed, Mapping):
        raise ScenarioError(
            f"{key}: name a strategy, or give a probability for each of {', '.join(strategies)}."
        )
    mix = [Fraction(0)] * len(strategies)
    for name, value in typed.items():
        mix[index_of(str(name), strategies, key)] = exact(read_number(value, key, parameters))
    if min(mix) < 0 or not math.isclose(sum(mix), 1, rel_tol=1e-12):
        raise ScenarioError(
            f"{key}: use probabilities from 0 up that add up to 1. Write thirds as '1/3'."
        )
    return [probability / sum(mix) for probability in mix]
