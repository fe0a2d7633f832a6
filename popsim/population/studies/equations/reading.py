"""From a scenario to its equations, with the parameters' names in it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any, cast

import sympy
from sympy import Add, Expr, Mul, Symbol

from popsim.core.errors import ScenarioError
from popsim.core.formulas.scope import Formula
from popsim.core.numbers import with_parameters
from popsim.games.environment import Environment
from popsim.games.groups import game_of_rows
from popsim.games.population_game import PopulationGame
from popsim.population.rates import build_rates
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.equations.names import Names
from popsim.scenario.game import build_played_game
from popsim.scenario.paths import at
from popsim.scenario.payoffs import public_good
from popsim.scenario.schema import GameKeys, as_list
from popsim.theory.formulas import MixedFormulas
from popsim.theory.symbolic.algebra import put, undefined
from popsim.theory.symbolic.number_system import NumberSystem
from popsim.theory.symbolic.system import System
from popsim.theory.symbolic.translate import rational

Payoffs = list[dict[int, Expr]]  # by strategy, and by each column of the game's table that it meets


def read_system(scenario: PopulationScenario, names: Names) -> System:
    coordinates, roles = names.coordinates, scenario.game.numbers
    rates, ranges = {}, {}
    for name, variable in scenario.keys.environment.items():
        rates[Symbol(name)] = names.number(variable.rate or 0, f"environment.{name}.rate")
        ranges[Symbol(name)] = -sympy.oo, sympy.oo
        if variable.range:
            low, high = (
                _number(scenario, names, ("environment", name, "range", k), variable.range[k])
                for k in (0, 1)
            )
            ranges[Symbol(name)] = low, high

    payoffs = _mean_payoffs(scenario, names)
    totals = [payoff * _games(scenario, names, own) for own, payoff in enumerate(payoffs)]
    compared = payoffs if scenario.revision.compares_means else totals
    given = scenario.process().revision.beta
    beta = _number(scenario, names, ("revision", "beta"), 1 if given is None else given)
    system = System(
        roles=tuple(tuple(coordinates[strategy] for strategy in role) for role in roles),
        fitness=dict(zip(coordinates, compared, strict=True)),
        speeds=_speeds(scenario, names, beta),
        mutation=_mutation(scenario, names, "revision"),
        beta=beta,
        rates=rates,
        ranges=ranges,
        values=names.values,
    )
    if not scenario.changes_numbers:
        return system
    fitness = totals if scenario.revision.fitness == "total" else payoffs
    of_agents = build_rates(scenario.keys, scenario.game, names.scope, scenario.network)
    formulas = _mixed_formulas(scenario, names, rates=of_agents)
    return NumberSystem(
        **vars(system),
        shares=dict(zip(coordinates, names.shares, strict=True)),
        births=_by_number(scenario, names, formulas.births, fitness),
        deaths=_by_number(scenario, names, formulas.deaths, fitness),
        offspring=_mutation(scenario, names, "rates"),
        sites=names.sites,
    )


def _number(
    scenario: PopulationScenario, names: Names, path: tuple[str | int, ...], default: float
) -> Expr:
    typed = at(scenario.document.data, path)
    return names.number(default if typed is None else typed, ".".join(map(str, path)))


def _speeds(scenario: PopulationScenario, names: Names, beta: Expr) -> dict[Symbol, Expr]:
    """Shares are written for `alpha*beta = 1`. Beside births and deaths, its value matters."""
    if not scenario.revision.revises:
        return dict.fromkeys(names.coordinates, sympy.S.Zero)
    alpha = _number(scenario, names, ("revision", "alpha"), scenario.revision.alpha)
    speed = names.occupied  # a reviser that draws an empty site does nothing
    if scenario.changes_numbers and not scenario.payoffs_are_rates:
        speed *= alpha * beta
    speeds: dict[Symbol, Expr] = {}
    for population, role in zip(scenario.populations, scenario.game.numbers, strict=True):
        own = at(scenario.document.data, ("populations", population.label, "alpha"))
        of_role = speed if own is None else speed * names.number(own, "alpha") / alpha
        speeds |= {names.coordinates[strategy]: of_role for strategy in role}
    return speeds


def _mutation(
    scenario: PopulationScenario, names: Names, section: str
) -> dict[tuple[Symbol, Symbol], Expr]:
    key, chances = f"{section}.mutation", {}
    typed = as_list(at(scenario.document.data, (section, "mutation")))
    for role in scenario.game.numbers:
        for old, new in permutations(role, 2):
            if isinstance(typed, list | tuple):
                chance = names.number(typed[old - role.start][new - role.start], key)
            else:
                chance = names.number(typed or 0, key) / len(role)
            if chance != 0:
                chances[names.coordinates[old], names.coordinates[new]] = chance
    return chances


def _mixed_formulas(scenario: PopulationScenario, names: Names, **changes: Any) -> MixedFormulas:
    """For a process with these changes, whose formulas were read in the scope of the `names`."""
    process = replace(scenario.process(), environment=Environment(names.scope), **changes)
    return MixedFormulas(process)


def _by_number(
    scenario: PopulationScenario, names: Names, formulas: Sequence[Formula], fitness: list[Expr]
) -> dict[Symbol, Expr]:
    """The rates of birth, or those of death."""
    by_chance = scenario.revision.by_chance and not scenario.game.field
    # The reader keeps `nearby` from 0 to 1, which among many agents is the share itself.
    plain = {sympy.Min(1, sympy.Max(0, share)): share for share in names.shares}
    rates, earned = {}, sympy.Dummy()
    for own, formula in enumerate(formulas):
        rate = put(names.formula(formula, own, fitness=earned), plain)
        if by_chance and not (rate.is_polynomial(earned) and rate.diff(earned, 2) == 0):
            raise ScenarioError(
                f"{formula.key} is not linear in own.fitness, so its mean over sampled games is "
                "not its value at the mean payoff.",
                remedy="Set revision.fitness = 'expected', or use popsim solve.",
            )
        rates[names.coordinates[own]] = put(rate, {earned: fitness[own]})
    return rates


def _games(scenario: PopulationScenario, names: Names, own: int) -> Expr:
    """How many an agent of this strategy adds up in a total."""
    process, roles = scenario.process(), scenario.game.numbers
    if not scenario.rates:
        return rational(process.games_played()[scenario.game.role_of[own]])
    if len(roles) > 1:  # one with each choice of an agent from every other role
        others = [role for role in roles if own not in role]
        return Mul(*(Add(*(names.numbers[k] for k in role)) for role in others))
    if process.degrees:
        return rational(process.degrees.mean) * names.occupied + process.own_games
    return sympy.Max(names.living - 1, 0) + process.own_games


def _mean_payoffs(scenario: PopulationScenario, names: Names) -> list[Expr]:
    """By strategy: its payoff with each set of co-players, times the chance to meet them."""
    game, means, chances = scenario.game, [], []
    can_be_alone = scenario.changes_numbers and len(game.roles) > 1 and not game.field
    for coplayers in game.coplayers.tolist():
        repeats = Counter(coplayers).values()
        orders = math.factorial(len(coplayers)) // math.prod(map(math.factorial, repeats))
        share_of_each = Mul(*(names.shares[strategy] for strategy in coplayers))
        chances.append((orders if game.group_size else 1) * share_of_each)
    for own, payoffs in enumerate(_payoffs(scenario, names)):
        # As against the field. The chances add up to 1, unless another role is extinct.
        if len(set(payoffs.values())) == 1 and not can_be_alone:
            mean = next(iter(payoffs.values()))
        else:
            mean = Add(*(payoff * chances[column] for column, payoff in payoffs.items()))
        if undefined(mean):
            raise ScenarioError(
                f"game: a payoff of {scenario.labels[own]} has no finite value, whatever the "
                "parameters. Check its divisors, roots and logarithms."
            )
        means.append(mean)
    return means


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
    neighborhood = scenario.game.group_size if scenario.network else None
    game = build_played_game(
        keys, names.scope, neighborhood, two_roles=len(scenario.game.roles) > 1
    )
    return _of_game(_mixed_formulas(scenario, names, game=game).game, names)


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
            return _of_game(public_good(plain, scope, scenario.game.group_size), names)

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
