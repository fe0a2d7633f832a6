"""From a scenario to its replicator equation, with the parameters' names in it."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations
from typing import cast

import sympy
from sympy import Add, Expr, Mul, Symbol

from popsim.core.errors import ScenarioError
from popsim.core.numbers import with_parameters
from popsim.games.groups import game_of_rows
from popsim.games.population_game import PopulationGame
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.equations.names import Names
from popsim.scenario.game import build_played_game
from popsim.scenario.paths import at
from popsim.scenario.payoffs import public_good
from popsim.scenario.schema import GameKeys, as_list
from popsim.theory.formulas import MixedFormulas
from popsim.theory.symbolic.algebra import undefined
from popsim.theory.symbolic.system import System
from popsim.theory.symbolic.translate import rational

Payoffs = list[dict[int, Expr]]  # by strategy, and by each column of the game's table that it meets


def read_system(scenario: PopulationScenario, names: Names) -> System:
    data, shares, game = scenario.document.data, names.shares, scenario.game

    def number(path: tuple[str | int, ...], default: float) -> Expr:
        typed = at(data, path)
        return names.number(default if typed is None else typed, ".".join(map(str, path)))

    alpha = number(("revision", "alpha"), scenario.revision.alpha)
    speeds: dict[Symbol, Expr] = {}
    for population, role in zip(scenario.populations, game.numbers, strict=True):
        own = at(data, ("populations", population.label, "alpha"))
        speed = sympy.S.One if own is None else names.number(own, "alpha") / alpha
        speeds |= {shares[strategy]: speed for strategy in role}

    rates, ranges = {}, {}
    for name, variable in scenario.keys.environment.items():
        rates[Symbol(name)] = names.number(variable.rate or 0, f"environment.{name}.rate")
        ranges[Symbol(name)] = -sympy.oo, sympy.oo
        if variable.range:
            low, high = (
                number(("environment", name, "range", k), variable.range[k]) for k in (0, 1)
            )
            ranges[Symbol(name)] = low, high

    return System(
        roles=tuple(tuple(shares[strategy] for strategy in role) for role in game.numbers),
        fitness=dict(zip(shares, _fitness(scenario, names), strict=True)),
        speeds=speeds,
        mutation=_mutation(scenario, names),
        beta=number(("revision", "beta"), scenario.revision.beta or 0),
        rates=rates,
        ranges=ranges,
        values=names.values,
    )


def _mutation(scenario: PopulationScenario, names: Names) -> dict[tuple[Symbol, Symbol], Expr]:
    typed, chances = as_list(at(scenario.document.data, ("revision", "mutation"))), {}
    for role in scenario.game.numbers:
        for old, new in permutations(role, 2):
            if isinstance(typed, list | tuple):
                chance = names.number(
                    typed[old - role.start][new - role.start], "revision.mutation"
                )
            else:
                chance = names.number(typed or 0, "revision.mutation") / len(role)
            if chance != 0:
                chances[names.shares[old], names.shares[new]] = chance
    return chances


def _fitness(scenario: PopulationScenario, names: Names) -> list[Expr]:
    """By strategy: its payoff with each set of co-players, times the chance to meet them."""
    game, process, fitness = scenario.game, scenario.process(), []
    chances = []
    for coplayers in game.coplayers.tolist():
        repeats = Counter(coplayers).values()
        orders = math.factorial(len(coplayers)) // math.prod(map(math.factorial, repeats))
        share_of_each = Mul(*(names.shares[strategy] for strategy in coplayers))
        chances.append((orders if game.group_size else 1) * share_of_each)
    for own, payoffs in enumerate(_payoffs(scenario, names)):
        if len(set(payoffs.values())) == 1:  # as against the field. The chances add up to 1
            mean = next(iter(payoffs.values()))
        else:
            mean = Add(*(payoff * chances[column] for column, payoff in payoffs.items()))
        if not scenario.revision.compares_means:
            mean *= rational(process.games_played()[game.role_of[own]])
        if undefined(mean):
            raise ScenarioError(
                f"game: a payoff of {scenario.labels[own]} has no finite value, whatever the "
                "parameters. Check its divisors, roots and logarithms."
            )
        fitness.append(mean)
    return fitness


def _payoffs(scenario: PopulationScenario, names: Names) -> Payoffs:
    keys = scenario.keys.game
    if keys.repeated:
        return _of_game(scenario.game, names)
    if keys.kind:
        return _of_public_good(scenario, names)
    if keys.table and not keys.roles:
        return _of_rows(keys, names)
    if keys.types:
        return _of_types(scenario, names)
    game = build_played_game(keys, names.scope, two_roles=len(scenario.game.roles) > 1)
    return _of_game(MixedFormulas(replace(scenario.process(), game=game)).game, names)


def _of_game(game: PopulationGame, names: Names) -> Payoffs:
    def payoff(own: int, column: int) -> Expr:
        if game.fixed:
            return rational(game.table[own][column])
        if not game.group_size:
            return names.formula(game.formulas[own][column], own, other=column)
        members = Counter([own, *game.coplayers[column].tolist()])
        counts = [members[strategy] for strategy in range(len(game.strategies))]
        return names.formula(game.formulas[own][0], own, counts=counts)

    return [
        {column: payoff(own, column) for column in game.columns_of(role)}
        for role in game.numbers
        for own in role
    ]


def _of_public_good(scenario: PopulationScenario, names: Names) -> Payoffs:
    """Its payoffs are linear in the multiplier, and proportional to the cost."""
    keys, scope = scenario.keys.game, scenario.environment.scope

    def with_multiplier(multiplier: int) -> Payoffs:
        plain = keys.model_copy(update={"multiplier": multiplier, "cost": 1})
        with with_parameters(scope.parameters):
            return _of_game(public_good(plain, scope, keys.group_size), names)

    multiplier = names.number(keys.multiplier, "game.multiplier")
    cost = names.number(1 if keys.cost is None else keys.cost, "game.cost")
    return [
        {
            column: cost * (paid + multiplier * (at_one[column] - paid))
            for column, paid in at_zero.items()
        }
        for at_zero, at_one in zip(with_multiplier(0), with_multiplier(1), strict=True)
    ]


def _of_rows(keys: GameKeys, names: Names) -> Payoffs:
    """A game of the cells' numbers tells where each cell belongs."""
    assert keys.table
    count = len(keys.table[0]) // 2
    cells = [cell for row in keys.table for cell in row[count:]]
    rows = [[*row[:count], *range(k * count, (k + 1) * count)] for k, row in enumerate(keys.table)]
    with with_parameters(keys.numbers):
        layout = game_of_rows(rows, keys.strategies)
    return [
        {column: names.number(cells[int(cell)], "game.table") for column, cell in enumerate(row)}
        for row in layout.table
    ]


def _of_types(scenario: PopulationScenario, names: Names) -> Payoffs:
    """`P U Pᵀ`, where row `t` of `P` is the mix of type `t`."""
    keys, game = scenario.keys.game, scenario.game
    assert keys.types
    base = build_played_game(keys.model_copy(update={"types": None}), names.scope)
    payoffs = sympy.Matrix([list(row.values()) for row in _of_game(base, names)])

    def mix(typed: object) -> list[Expr]:
        if isinstance(typed, str):
            typed = {typed: 1}
        if isinstance(typed, Mapping):
            by_name = {str(name): chance for name, chance in typed.items()}
            typed = [by_name.get(name, 0) for name in base.strategies]
        return [names.number(chance, "game.types") for chance in cast(list[object], typed)]

    mixes = sympy.Matrix([mix(typed) for typed in keys.types.values()])
    between, count = mixes * payoffs * mixes.T, len(keys.types)
    return [  # two populations have the same types, one after the other
        {other: between[own % count, other % count] for other in game.columns_of(role)}
        for role in game.numbers
        for own in role
    ]
