"""Games of several roles. A profile is one strategy for each role."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Self

import numpy as np

from popsim.core.compiled import Compiled, Floats, Integers, unsigned
from popsim.core.errors import ScenarioError

MOST_PROFILES = 50_000
MOST_ROLES = 16


def limit_profiles(sizes: Sequence[int], key: str) -> None:
    """`sizes` has each role's number of strategies."""
    if len(sizes) > MOST_ROLES:
        raise ScenarioError(f"{key}: {len(sizes):,} roles are too many. Use at most {MOST_ROLES}.")
    if math.prod(sizes) > MOST_PROFILES:
        raise ScenarioError(
            f"{key}: these roles have {math.prod(sizes):,} profiles, and the limit is "
            f"{MOST_PROFILES:,}. Use fewer roles or strategies."
        )


def check_each_once(
    roles: Sequence[Sequence[str]], listed: Sequence[tuple[str, ...]], rows: Sequence[int], key: str
) -> None:
    """Refuse a table that repeats or lacks a profile. `rows` numbers them as the user sees them."""
    row_of: dict[tuple[str, ...], int] = {}
    for profile, row in zip(listed, rows, strict=True):
        if profile in row_of:
            raise ScenarioError(
                f"{key}, row {row}: ({', '.join(profile)}) is in row {row_of[profile]} already. "
                "Change or remove one of them."
            )
        row_of[profile] = row
    for profile in product(*roles):
        if profile not in row_of:
            raise ScenarioError(f"{key} has no row for ({', '.join(profile)}). Add one.")


class Profiles(Compiled):
    """The co-players whom a strategy can meet: one of each other role, in a column of payoffs."""

    coplayers: Integers  # by column and seat
    columns: Integers  # by strategy: its first column, and the one past its last

    @classmethod
    def of(cls, coplayers: Integers, columns: Sequence[range]) -> Self:
        return cls(coplayers, np.array([(each.start, each.stop) for each in columns]))

    def met_by(self, strategy: int) -> range:
        return range(self.columns[unsigned(strategy), 0], self.columns[unsigned(strategy), 1])

    def ways(self, column: int, amounts: Floats | Integers) -> float:
        """The product of the co-players' amounts. If these are shares, it is the chance to meet."""
        ways = 1.0
        for seat in range(self.coplayers.shape[1]):
            ways *= amounts[unsigned(self.coplayers[unsigned(column), seat])]
        return ways

    def total(self, payoffs: Floats, strategy: int, amounts: Floats | Integers) -> float:
        """The strategy's payoffs, each weighed by its `ways`."""
        total = 0.0
        for column in self.met_by(strategy):
            total += self.ways(column, amounts) * payoffs[unsigned(strategy), unsigned(column)]
        return total
