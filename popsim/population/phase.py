"""From the keys that an event can change to a phase: its game, revision and declared numbers."""

from collections.abc import Mapping
from dataclasses import replace

from popsim.core.errors import ScenarioError, index_of
from popsim.core.formulas.program import Program
from popsim.core.formulas.scope import SHARED, Scope
from popsim.core.numbers import Number, read_number
from popsim.games.population_game import PopulationGame
from popsim.population.attributes import build_attributes
from popsim.population.declared import build_environment, declare
from popsim.population.keys import PopulationScenarioKeys
from popsim.population.rates import build_rates
from popsim.population.revision import build_revision
from popsim.population.scenario import Phase
from popsim.population.structures.network import Network
from popsim.rules.rule import Rule
from popsim.scenario.game import build_played_game


def read_game(
    keys: PopulationScenarioKeys, parameters: Mapping[str, Number], network: Network | None
) -> tuple[PopulationGame, Scope]:
    """The game as it is played here, and what the scenario's formulas can read."""
    scope = declare(keys, parameters, network.size if network else None)
    game = _game_as_played(keys, scope, network)
    return game, replace(scope, populations=game.roles, roles=game.naming.roles)


def build_phase(
    keys: PopulationScenarioKeys,
    game: PopulationGame,
    scope: Scope,
    rule: Rule,
    network: Network | None,
    size: int,
) -> Phase:
    """Still at step 0, and with `beta` only if it was given. `size` counts all agents."""
    revision = build_revision(keys, rule, game, on_network=bool(network))
    environment = build_environment(keys.environment, scope)
    pairs = revision.fitness == "pairing" and game.seats == 1 and not game.group_size
    attributes = build_attributes(keys.agents, scope, size, network, pairs=pairs)
    return Phase(
        step=0,
        game=game,
        revision=revision,
        environment=environment,
        attributes=attributes,
        rates=build_rates(keys, game, scope, network),
        until=_read_until(keys.run.until, scope),
    )


def _read_until(typed: object, scope: Scope) -> Program:
    """It can read the numbers of agents in any model, and so has slots of its own."""
    if typed is None:
        return Program()
    condition = replace(scope, counted=True).read(typed, "run.until", SHARED)
    if not condition.reads:
        raise ScenarioError(
            "run.until reads nothing that changes. Write a condition, such as 'living > 5000'. "
            "A time goes into run.duration."
        )
    return Program((condition,))


def _game_as_played(
    keys: PopulationScenarioKeys, scope: Scope, network: Network | None
) -> PopulationGame:
    neighborhood = None
    if network:
        # A user's formula need only hold for the sizes that occur.
        degree = round(network.mean_degree) if keys.game.kind else network.usual_degree
        neighborhood = max(degree + 1, 2)
    game = build_played_game(keys.game, scope, neighborhood, two_roles=bool(keys.column_population))
    several, members = len(game.roles) > 1, game.seats + 1
    if network and several:
        raise ScenarioError(
            "population.structure: a network holds one population, but this game has several. "
            "Use 'mixed', or a symmetric game."
        )
    if keys.column_population and game.role_names:
        raise ScenarioError(
            f"column_population is for a matrix. Write [populations.{game.role_names[1]}]."
        )
    if keys.column_population and not several:
        raise ScenarioError("column_population: only a matrix has a column. Remove it.")
    if keys.populations and not several:
        raise ScenarioError("populations is for a game of several roles. Write [population].")
    for name in keys.populations:
        index_of(name, game.naming.roles, "populations", "role")
    if not network and keys.game.threshold and read_number(keys.game.threshold, "") > members:
        raise ScenarioError(f"game.threshold: a group has only {members} members. Lower it.")
    if not (network and game.group_size):
        return game
    if network.weighted or network.directed:
        which = "weighted" if network.weighted else "directed"
        raise ScenarioError(
            f"population.{which}: a group is an agent with its neighbors, all on equal terms, so a "
            f"game in groups has no meaning on a {which} network. Set population.{which} = false."
        )
    if keys.game.kind and members != neighborhood:
        raise ScenarioError(
            "game.group_size: on a network a group is an agent with its neighbors. Remove the key."
        )
    if keys.game.table and keys.rates:
        raise ScenarioError(
            f"game.table is for groups of {members}, and with [rates] the neighborhoods on a "
            "network change. Write game.payoffs as formulas of count and size."
        )
    if keys.game.table and network.degree_range != (members - 1,) * 2:
        raise ScenarioError(
            f"game.table is for groups of {members}, and on a network a group is an agent "
            f"with its neighbors. Use a network where everyone has {members - 1}."
        )
    return game
