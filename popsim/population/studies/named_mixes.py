"""A strategy, pure or mixed, that the user names for a test or an invasion."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import pandas as pd

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.core.numbers import Number
from popsim.population.scenario import PopulationScenario
from popsim.scenario.mixes import read_mix
from popsim.theory.equilibria.integers import Mix

NamedMix: TypeAlias = str | Sequence[Number | str] | Mapping[str, Number | str] | Floats | pd.Series


def read_named_mix(scenario: PopulationScenario, typed: NamedMix, key: str) -> Mix:
    """A name, a list, a dict, or text such as "3/5,2/5" or "Hawk=3/5,Dove=2/5"."""
    game = scenario.game.two_player
    if not scenario.game.fixed:
        raise ScenarioError(
            f"{key} needs a fixed table of payoffs, and this game's change or differ between "
            "agents. Add invaders under [[events]] and run it."
        )
    if not game or not game.symmetric:
        raise ScenarioError(
            f"{key} needs a symmetric two-player game in one population. For this game, see which "
            "rest points attract, or add invaders under [[events]] and run it."
        )
    mix: object = typed.to_dict() if isinstance(typed, pd.Series) else typed
    if isinstance(typed, str) and typed not in game.strategies:
        items = [item.rpartition("=") for item in typed.strip("[]{}() ").split(",")]
        if all(equals for _, equals, _ in items):
            mix = {name.strip(): value for name, _, value in items}
        elif len(items) > 1:
            mix = [value for _, _, value in items]
    return tuple(read_mix(mix, game.strategies, key, scenario.document.parameters))
