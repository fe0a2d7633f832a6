"""Cournot competition: firms choose quantities, and the price is `intercept - slope * total`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from popsim.core.compiled import Floats, Integers, kernel
from popsim.core.errors import ScenarioError
from popsim.core.numbers import read_number
from popsim.learning.keys import RoundsKeys
from popsim.learning.scenario import RoundsScenario
from popsim.scenario.schema import Listed, Positive, Section, Whole, check_keys, key

RULES = ("fictitious-play", "best-response")
_LARGEST_AMOUNT = 1e300  # a float holds it, summed over the most firms
_MOST_ROWS_RECORDED = 200_000  # by default, under each rule


class MarketKeys(Section):
    """Firms choose quantities, and the price is `intercept - slope * total`."""

    kind: str = key(..., "Kind", 'It is "cournot".')
    firms: Annotated[Whole, Field(ge=1, le=100_000)] = key(2, "Firms", "How many firms compete.")
    intercept: Positive = key(100.0, "Intercept", "The price if nothing is made.")
    slope: Positive = key(1.0, "Slope", "How fast the price falls with output.")
    cost: Annotated[object, Listed] = key(
        0, "Cost", "The cost of a unit: a number, or a list by firm."
    )
    start: Annotated[object, Listed] = key(
        0, "Start", "The first quantity: a number, or a list by firm."
    )


@dataclass(frozen=True, eq=False)
class Market:
    keys: MarketKeys
    costs: Floats
    start: Floats  # the quantities of the first round

    @cached_property
    def break_even(self) -> Floats:
        """By firm: the total output at which the price falls to its cost."""
        return (self.keys.intercept - self.costs) / self.keys.slope

    @cached_property
    def equilibrium(self) -> Floats:
        """The total is the greatest that any number of the cheapest firms would make alone."""
        cheapest = np.sort(self.break_even)[::-1]
        total = max((cheapest.cumsum() / np.arange(2, len(cheapest) + 2)).max(), 0)
        return np.maximum(self.break_even - total, 0)

    def profits(self, quantities: Floats) -> Floats:
        """Firms are on the last axis. The price never falls below 0."""
        price = self.keys.intercept - self.keys.slope * quantities.sum(axis=-1, keepdims=True)
        return quantities * (np.maximum(price, 0) - self.costs)


@dataclass(frozen=True, eq=False, repr=False)
class CournotScenario(RoundsScenario):
    market: Market

    @cached_property
    def record_every(self) -> int:
        """Odd by default, so that a swing between two outputs stays visible."""
        rows = self.rounds * len(self.market.costs)
        every = rows // _MOST_ROWS_RECORDED
        odd = every if every % 2 else every + 1
        return min(self.run.record_every or odd, self.rounds)

    def describe(self) -> str:
        return f"{len(self.market.costs):,} firms, {self.rounds:,} rounds"

    def settings(self) -> dict[str, object]:
        return {"game": dict(self.market.keys), "run": self._run_settings()}


def read_market(typed: object, run: RoundsKeys) -> Market:
    keys = check_keys(MarketKeys, typed, "game")
    if run.replicates > 1 or run.restarts or run.checkpoint_every:
        raise ScenarioError(
            "run: Cournot competition has no chance in it, and takes only rounds and record_every. "
            "Remove replicates, restarts and checkpoint_every."
        )

    def by_firm(key: str) -> Floats:
        typed = getattr(keys, key)
        listed = typed if isinstance(typed, list | tuple) else [typed]
        numbers = np.array([read_number(number, f"game.{key}") for number in listed], float)
        if len(numbers) not in (1, keys.firms) or numbers.min() < 0:
            raise ScenarioError(
                f"game.{key}: give one number from 0 up, or one for each of {keys.firms} firms."
            )
        return np.resize(numbers, keys.firms)

    costs = by_firm("cost")
    dearest = max(keys.intercept, costs.max().item())
    if dearest / keys.slope * max(dearest, 1) > _LARGEST_AMOUNT:
        raise ScenarioError(
            f"game.slope = {keys.slope:.3g} makes quantities or profits too large to compute. "
            "Raise it, by counting output in larger units."
        )
    return Market(keys, costs, by_firm("start"))


class Competition:
    """The same market under each of `RULES`. Arrays are by rule and firm."""

    def __init__(self, market: Market) -> None:
        self.market, self.played = market, 0
        self.quantities = np.tile(market.start, (len(RULES), 1))  # of the last round
        self.expected = self.quantities.copy()  # the mean of all rounds, or the last round

    def advance(self, stops: Integers) -> Floats:
        """Play up to each of these rounds, and return their quantities."""
        seen = np.empty((len(stops), *self.quantities.shape))
        _compete(self.market.break_even, self.quantities, self.expected, self.played, stops, seen)
        self.played = int(stops[-1])
        return seen


@kernel
def _compete(
    break_even: Floats,
    quantities: Floats,
    expected: Floats,
    played: int,
    stops: Integers,
    seen: Floats,
) -> None:
    for row in range(len(stops)):
        for number in range(max(played + 1, 2), stops[row] + 1):
            for rule in range(2):
                # Fictitious play expects the mean of all rounds, and best response the last one.
                weight = 1.0 / number if rule == 0 else 1.0
                total = 0.0
                for output in expected[rule]:
                    total += output
                for firm in range(len(break_even)):
                    others = total - expected[rule, firm]
                    quantities[rule, firm] = max((break_even[firm] - others) / 2, 0.0)
                    surprise = quantities[rule, firm] - expected[rule, firm]
                    expected[rule, firm] += weight * surprise
        played = stops[row]
        for rule in range(2):
            for firm in range(len(break_even)):
                seen[row, rule, firm] = quantities[rule, firm]
