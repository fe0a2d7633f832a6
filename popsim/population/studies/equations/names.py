"""The symbols of a scenario, and its numbers and formulas in terms of them."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from sympy import Add, Dummy, Expr, Integer, Symbol

from popsim.core.formulas.definitions import limit_sizes, names_in
from popsim.core.formulas.scope import (
    GROUP_SIZE,
    LIVING,
    ONE_AGENT,
    SHARED,
    TIME,
    VARIABLES,
    Formula,
)
from popsim.population.scenario import PopulationScenario
from popsim.scenario.paths import at
from popsim.scenario.schema import as_list
from popsim.theory.symbolic.translate import rational, translate

_LETTERS = "xyzwuv"  # for the shares of each role


class Names:
    """The scenario's reader folds parameters into numbers, but keeps the names of variables.

    So in `scope`, each parameter is a variable, or a definition if it is a formula of others.
    """

    def __init__(self, scenario: PopulationScenario) -> None:
        game, usual = scenario.keys.game, scenario.environment.scope
        derived = {name: typed for name, typed in game.parameters.items() if names_in(typed)}
        definitions = {**usual.definitions, **derived}
        limit_sizes(definitions)
        # These keep their values, as they decide the very form of the equations.
        self.held = [name for name in game.parameters if name in _shaping(scenario, definitions)]
        free = [name for name in game.parameters if name not in (*derived, *self.held)]
        self.values = {Symbol(name): rational(usual.parameters[name]) for name in free}
        self.scope = replace(
            usual,
            parameters={name: usual.parameters[name] for name in self.held},
            variables=(*usual.variables, *free),
            definitions=definitions,
        )

        named = {name: Symbol(name) for name in (*game.parameters, *usual.variables)}
        self.time = Symbol(_unused("time", named))
        labels = [usual.known_as(name)[k] for k, name in enumerate(usual.strategies)]
        # By strategy. The `coordinates` are those of the two in which the equations are written.
        if scenario.changes_numbers:
            self.coordinates = self.numbers = _numbers(labels, taken=named)
            self.shares = [Dummy() for _ in labels]
        else:
            self.coordinates = self.shares = _shares(labels, scenario.game.numbers, taken=named)
            self.numbers = [int(n) * x for n, x in zip(scenario.size_of, self.shares, strict=True)]
        owner = "number" if scenario.changes_numbers else "share"
        keys = [f"{owner}.{label}" if label in named else label for label in labels]
        self.symbols = named | dict(zip(keys, self.coordinates, strict=True))

        self.living = Add(*self.numbers) if scenario.changes_numbers else Integer(scenario.size)
        self.sites = Integer(scenario.sites) if scenario.network else None
        # The chance that a neighboring site has an agent.
        self.occupied = self.living / self.sites if self.sites else Integer(1)

    def number(self, typed: object, key: str) -> Expr:
        """What the user wrote under a key."""
        return self.formula(self.scope.read(typed, key, SHARED))

    def formula(
        self,
        formula: Formula,
        own: int = 0,
        other: int = 0,
        counts: Collection[int] = (),
        fitness: Expr | None = None,
    ) -> Expr:
        """For an agent of strategy `own`, who meets `other` or is in a group with these counts."""
        slots = {TIME: self.time, GROUP_SIZE: Integer(sum(counts))}
        slots |= {ONE_AGENT: Integer(0), LIVING: self.living}
        slots |= enumerate(map(Symbol, self.scope.variables), VARIABLES)
        slots |= enumerate([*self.shares, *self.numbers], self.scope.shares)
        slots |= enumerate(map(Integer, counts), self.scope.local)
        sources: Mapping[str, Mapping[int, Expr]] = {
            "slots": slots,
            "strategy": {0: Integer(own), 1: Integer(other)},
            "fitness": {0: fitness},
        }
        return translate(formula, lambda name: sources[name.source][name.position])


def _shaping(scenario: PopulationScenario, definitions: Mapping[str, object]) -> set[str]:
    """Those in a group's size or threshold or in a network's keys, and all in a repeated game."""
    game = scenario.keys.game
    if game.repeated:
        return set(game.parameters)
    typed = [at(scenario.document.data, ("game", key)) for key in ("group_size", "threshold")]
    if game.table and not game.roles:
        typed += [count for row in game.table for count in row[: len(row) // 2]]
    if scenario.network:
        for key in ("size", "shape", "degree", "empty"):
            value = as_list(at(scenario.document.data, ("population", key)))
            typed += value if isinstance(value, list | tuple) else [value]
    typed.append("size")  # as a variable, it would be taken for the size of a group
    return {name for each in typed for name in names_in(each, definitions=definitions)}


def _shares(labels: list[str], roles: list[range], taken: Collection[str]) -> list[Symbol]:
    """As in papers: `x`, `y` and `z` for the first of two strategies, and otherwise `x_Rock`."""
    letters = [letter for letter in _LETTERS if letter not in taken]
    enough = len(letters) >= len(roles)
    names: list[str] = []
    for number, role in enumerate(roles):
        letter = letters[number] if enough else "x"
        for strategy in role:
            name = "_".join([letter, *re.findall(r"\w+", labels[strategy])])
            if enough and len(role) == 2 and strategy == role.start:
                name = letter
            names.append(_unused(name, [*taken, *names]))
    return [Symbol(name) for name in names]


def _numbers(labels: list[str], taken: Collection[str]) -> list[Symbol]:
    """`n_Rock`, or just `n` for a single strategy."""
    names: list[str] = []
    for label in labels:
        name = "_".join(["n", *re.findall(r"\w+", label)])
        if len(labels) == 1 and "n" not in taken:
            name = "n"
        names.append(_unused(name, [*taken, *names]))
    return [Symbol(name) for name in names]


def _unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name
