"""Rates that fall with experience."""

import math
from typing import Annotated

from pydantic import Field

from popsim.core.compiled import Compiled
from popsim.scenario.schema import Positive, Probability, Real, Section, check_keys, key


class DecayKeys(Section):
    """A schedule: `start / (1 + visits / scale) ** power`."""

    start: Probability = key(..., "Start", "Its value before the first visit.")
    scale: Positive = key(..., "Scale", "The visits that it takes to fall.")
    power: Annotated[Real, Field(ge=0, le=10)] = key(..., "Power", "How steeply it falls.")


class Decay(Compiled):
    start: float
    scale: float
    power: float

    def after_visits(self, visits: int) -> float:
        if self.power == 0.0:
            return self.start
        left = self.scale / (self.scale + visits)
        if self.power == 1.0:
            return self.start * left
        return self.start * (math.sqrt(left) if self.power == 0.5 else left**self.power)


def read_decay(keys: Section, key: str, player: str, default: Decay) -> Decay:
    """A number is a constant, and a table changes parts of `default`. Completes `keys`."""
    typed = getattr(keys, key)
    if not isinstance(typed, dict | None):
        typed = {"start": typed, "power": 0}
    checked = check_keys(DecayKeys, default._asdict() | (typed or {}), f"{player}.{key}")
    setattr(keys, key, checked.model_dump())
    return Decay(start=float(checked.start), scale=float(checked.scale), power=float(checked.power))
