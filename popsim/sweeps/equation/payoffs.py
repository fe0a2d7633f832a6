"""A fixed game for other values of some parameters, without reading its scenario again."""

import operator
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import Self

import numpy as np
from flint import fmpq

from popsim.core.errors import ScenarioError
from popsim.core.formulas.exact import evaluate
from popsim.core.formulas.scope import VARIABLES, Formula, Read
from popsim.core.formulas.syntax import Apply, Constant, Tree
from popsim.core.numbers import LARGEST, exact, names_in, read_number
from popsim.games.population_game import PopulationGame
from popsim.population.scenario import PopulationScenario
from popsim.rules.revision import Range, largest_beta
from popsim.scenario.game import build_played_game
from popsim.scenario.paths import words_in
from popsim.sweeps.grid import Point
from popsim.theory.variants import Variant

_OF_THE_GAME = ("game", "define", "title", "description")
_REMEMBERED = 2**16  # values of a group of formulas
# Payoffs that are this many times their differences may have their common part taken out first.
_LARGE_OFFSET = 50
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}

_Function = Callable[[Mapping[int, fmpq]], fmpq]  # of the variables, by slot


def only_payoffs_follow(scenario: PopulationScenario, parameter: str) -> bool:
    """Whether the parameter changes nothing but the table of payoffs, and through it `beta`."""
    if scenario.network or scenario.revision.fitness == "total":
        return False  # the range of fitness is not that of the table
    if scenario.phases[0].has_formulas or any(event.set for event in scenario.keys.events):
        return False
    rest = {name: part for name, part in scenario.document.data.items() if name not in _OF_THE_GAME}
    return words_in(rest).isdisjoint([parameter, *_followers(scenario, [parameter])])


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
        self._groups: list[tuple[list[str], Callable[..., list[float]]]] = []
        for slots, formulas in by_reads.items():
            functions = [_as_function(formula.tree) for formula in formulas]
            values_of = lru_cache(_REMEMBERED)(partial(_values_of, functions, slots))
            self._groups.append(([keys[slot - VARIABLES] for slot in slots], values_of))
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
        try:
            ranges = self._ranges(self._values(point))
            self._beta(ranges)
        except (ArithmeticError, ValueError):  # a ScenarioError is one too
            return False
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

    def _beta(self, ranges: list[Range]) -> float | None:
        if not self._revision.rule.uses("beta"):
            return None
        if self._given_beta is None:
            return largest_beta(ranges)
        self._revision.check_beta(ranges)
        return self._given_beta


def _values_of(functions: list[_Function], slots: tuple[int, ...], *typed: float) -> list[float]:
    """Raises ArithmeticError or ValueError."""
    given = dict(zip(slots, map(_as_fraction, typed), strict=True))
    fractions = [function(given) for function in functions]
    values = [int(each.p) / int(each.q) for each in fractions]
    if max(map(abs, values)) >= LARGEST:
        raise OverflowError
    return values


@lru_cache(_REMEMBERED)
def _as_fraction(typed: float) -> fmpq:
    return fmpq(*exact(read_number(typed, "game.parameters")).as_integer_ratio())


def _as_function(tree: Tree) -> _Function:
    """What `evaluate` gives, but with plain arithmetic in FLINT's far quicker fractions."""
    match tree:
        case Read(position=slot):
            return operator.itemgetter(slot)
        case Constant(value=Fraction() as value):
            constant = fmpq(*value.as_integer_ratio())
            return lambda _: constant
        case Apply("negative", (operand,)):
            negated = _as_function(operand)
            return lambda given: -negated(given)
        case Apply(name, (first, second)) if name in _ARITHMETIC:
            combine, left, right = _ARITHMETIC[name], _as_function(first), _as_function(second)
            return lambda given: combine(left(given), right(given))

    def in_general(given: Mapping[int, fmpq]) -> fmpq:
        values = {slot: Fraction(int(each.p), int(each.q)) for slot, each in given.items()}
        return fmpq(*evaluate(tree, lambda name: values[name.position]).as_integer_ratio())

    return in_general
