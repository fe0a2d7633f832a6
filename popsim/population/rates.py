"""From [rates] to the formulas of births, deaths, moves and new links."""

from collections.abc import Mapping

from popsim.core.errors import ScenarioError
from popsim.core.formulas.scope import FITNESS, OTHER, OWN, SHARED, Formula, Scope
from popsim.games.agent_rates import KINDS, AgentRates
from popsim.games.population_game import PopulationGame
from popsim.population.keys import PopulationScenarioKeys, RatesKeys
from popsim.population.revision import greatest_mutation
from popsim.population.structures.network import Network
from popsim.process import mutation_matrix

_OF_ONE_AGENT = SHARED | OWN | {"own.fitness", "nearby"}
_OF_A_LINK = _OF_ONE_AGENT | OTHER | FITNESS


def build_rates(
    keys: PopulationScenarioKeys, game: PopulationGame, scope: Scope, network: Network | None
) -> AgentRates | None:
    if keys.rates is None:
        return None
    typed = keys.rates
    given = frozenset(KINDS).intersection(typed.given())
    _check_kinds(typed, given, network)
    mutation = typed.mutation
    if isinstance(mutation, tuple):
        mutates = greatest_mutation(mutation, game, "rates.mutation") > 0
    else:
        mutates = bool(mutation)
    return AgentRates(
        formulas={kind: _by_strategy(getattr(typed, kind), kind, scope) for kind in KINDS},
        given=given,
        offspring=mutation_matrix(game, mutation),
        mutates=mutates,
        rewire_to=typed.rewire_to,
        most_living=network.size if network else keys.run.most_living,
    )


def _by_strategy(typed: object, kind: str, scope: Scope) -> tuple[Formula, ...]:
    key, count = f"rates.{kind}", len(scope.strategies)
    allowed = _OF_A_LINK if kind == "rewire" else _OF_ONE_AGENT
    if isinstance(typed, Mapping):
        formulas = [scope.read(typed.get("*", 0), f"{key}.*", allowed)] * count
        for name in typed.keys() - {"*"}:
            formulas[scope.number_of(name, key)] = scope.read(typed[name], f"{key}.{name}", allowed)
    else:
        formulas = [scope.read(0 if typed is None else typed, key, allowed)] * count
    for formula in formulas:
        if not formula.reads and formula.exactly({}) < 0:
            raise ScenarioError(f"{formula.key} = {formula.text} is negative. Use 0 or more.")
    return tuple(formulas)


def _check_kinds(keys: RatesKeys, given: frozenset[str], network: Network | None) -> None:
    if not given:
        raise ScenarioError(
            "rates is empty.", key="rates", code="missing", remedy=f"Give {' or '.join(KINDS)}."
        )
    for key, needed in (("mutation", "birth"), ("rewire_to", "rewire")):
        if key in keys.given() and needed not in given:
            raise ScenarioError(
                f"rates.{key} has no effect without rates.{needed}.",
                code="no-effect",
                remedy="Add that, or remove it.",
            )
    if not network and (spatial := given & {"move", "rewire"}):
        raise ScenarioError(
            f"rates.{min(spatial)} needs a lattice or network, and this population is mixed.",
            code="no-effect",
            remedy="Set population.structure, or remove it.",
        )
    if network and "rewire" in given and (network.weighted or network.directed):
        which = "weighted" if network.weighted else "directed"
        raise ScenarioError(
            f"rates.rewire makes plain links, and this network is {which}. "
            f"Set population.{which} = false."
        )
