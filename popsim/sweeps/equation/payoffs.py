"""A fixed game for other values of some parameters, without reading its scenario again."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import Self

import numpy as np

from popsim.core.errors import ScenarioError
from popsim.core.formulas.scope import VARIABLES, Formula
from popsim.core.numbers import exact, names_in, read_number
from popsim.games.population_game import PopulationGame
from popsim.population.scenario import PopulationScenario
from popsim.rules.revision import Range, largest_beta
from popsim.scenario.game import build_played_game
from popsim.scenario.paths import walk
from popsim.sweeps.grid import Point
from popsim.theory.dynamic import Variant

_OF_THE_GAME = ("game", "define", "title", "description")
_REMEMBERED = 2**16  # values of a group of formulas
# Payoffs that are this many times their differences may have their common part taken out first.
_LARGE_OFFSET = 50


def only_payoffs_follow(scenario: PopulationScenario, parameter: str) -> bool:
    """Whether the parameter changes nothing but the table of payoffs, and through it `beta`."""
    if scenario.network or scenario.revision.fitness == "total":
        return False  # the range of fitness is not that of the table
    if scenario.phases[0].has_formulas or any(event.set for event in scenario.keys.events):
        return False
    rest = {name: part for name, part in scenario.document.data.items() if name not in _OF_THE_GAME}
    texts = (str(value) for _, value in walk(rest) if not isinstance(value, dict | list))
    words = {word for text in texts for word in re.findall(r"\w+", text)}
    return words.isdisjoint([parameter, *_followers(scenario, [parameter])])


def _followers(scenario: PopulationScenario, parameters: Collection[str]) -> dict[str, object]:
    """The other parameters and the definitions that read these, as they were typed."""
    typed = {**scenario.keys.game.parameters, **scenario.keys.define}
    named = {name: each for name, each in typed.items() if name not in parameters}
    return {
        name: each
        for name, each in named.items()
        if not names_in(each, name, named).isdisjoint(parameters)
    }


class VariedPayoffs:
    """The game is read once with the varied parameters as variables of its formulas.

    Each formula is then worked out in fractions, as it is when a scenario is loaded.
    """

    def __init__(
        self,
        scenario: PopulationScenario,
        game: PopulationGame,
        keys: list[str],
        others: list[Formula],
    ) -> None:
        """`keys` give the variables their values. The `others` only need to have one."""
        self._revision, self._given_beta = scenario.revision, scenario.keys.revision.beta
        by_reads: dict[tuple[int, ...], list[Formula]] = {}
        for formula in dict.fromkeys([*game.program.cases, *others]):
            slots = tuple(sorted(name.position for name in formula.names))
            by_reads.setdefault(slots, []).append(formula)
        # On a grid, formulas that read only some of the keys come to the same values many times.
        self._groups = [
            (
                [keys[slot - VARIABLES] for slot in slots],
                lru_cache(_REMEMBERED)(partial(_values_of, formulas, slots)),
            )
            for slots, formulas in by_reads.items()
        ]
        listed = [formula for formulas in by_reads.values() for formula in formulas]
        place_of = {formula: place for place, formula in enumerate(listed)}
        self._places = np.array([[place_of[cell] for cell in row] for row in game.formulas])
        self._places_by_role = [
            np.unique(self._places[np.ix_(role, game.columns_of(role))]).tolist()
            for role in game.numbers
        ]

    @classmethod
    def of(cls, scenario: PopulationScenario, parameters: Mapping[str, str]) -> Self | None:
        """`parameters` has their names by key. None for a game that cannot be read so."""
        if not parameters:
            return None
        names, scope = tuple(parameters.values()), scenario.environment.scope
        followers = _followers(scenario, names)
        numbers = [name for name in (*names, *followers) if name in scope.parameters]
        scope = replace(
            scope,
            parameters={name: x for name, x in scope.parameters.items() if name not in numbers},
            variables=names,
            definitions={**scope.definitions, **followers},
        )
        try:
            two_roles = bool(scenario.keys.column_population)
            game = build_played_game(scenario.keys.game, scope, two_roles=two_roles)
            others = [scope.read(name, name, {"environment"}) for name in numbers]
        except ScenarioError:
            return None
        if game.group_size or game.program.reads != {"environment"}:
            return None
        return cls(scenario, game, list(parameters), others)

    def admits(self, point: Point) -> bool:
        """Raises ScenarioError where a formula has no value, or `beta` is too large."""
        ranges = self._ranges(self._values(point))
        self._beta(ranges)
        return all(abs(low) <= _LARGE_OFFSET * (high - low) for low, high in ranges)

    def variant_at(self, point: Point) -> Variant:
        values = self._values(point)
        return Variant(np.array(values)[self._places], self._beta(self._ranges(values)))

    def _values(self, point: Point) -> list[float]:
        values = []
        for keys, values_of in self._groups:
            values += values_of(*[point[key] for key in keys])
        return values

    def _ranges(self, values: list[float]) -> list[Range]:
        by_role = ([values[place] for place in places] for places in self._places_by_role)
        return [(min(payoffs), max(payoffs)) for payoffs in by_role]

    def _beta(self, ranges: list[Range]) -> float:
        if self._given_beta is None:
            return largest_beta(ranges)
        self._revision.check_beta(ranges)
        return self._given_beta


def _values_of(formulas: list[Formula], slots: tuple[int, ...], *typed: float) -> list[float]:
    given = {("slots", slot): _as_fraction(x) for slot, x in zip(slots, typed, strict=True)}
    return [float(read_number(formula.exactly(given), formula.key)) for formula in formulas]


@lru_cache(_REMEMBERED)
def _as_fraction(typed: float) -> Fraction:
    return exact(read_number(typed, "game.parameters"))
