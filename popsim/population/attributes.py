"""From [agents] to the numbers that each agent has: how they start, update and are passed on."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError, suggest
from popsim.core.formulas.scope import FITNESS, OTHER, OWN, SHARED, Formula, Read, Scope
from popsim.core.numbers import LARGEST, read_number
from popsim.games.attributes import Attribute, Attributes
from popsim.population.declared import limits_of
from popsim.population.keys import AttributeKeys
from popsim.population.start import by_node
from popsim.population.structures.network import Network
from popsim.scenario.scenario import follows_parameters

_AT_START = frozenset({"own.strategy", "own.degree", "random"})
_IN_UPDATES = SHARED | OWN | OTHER | FITNESS | {"nearby", "random"}
_NODE_DATA = re.compile(r"""\s*node(?:\.(\w+)|\[['"](.*)['"]\])\s*""")


def build_attributes(
    keys: Mapping[str, AttributeKeys],
    scope: Scope,
    size: int,
    network: Network | None,
    *,
    pairs: bool,
) -> Attributes:
    """`pairs` says whether each agent has one partner in a step."""
    attributes: list[Attribute] = []
    for name, typed in keys.items():
        place, limits = f"agents.{name}", limits_of(typed, f"agents.{name}")
        key, start = f"{place}.start", typed.start
        listed = _listed(start, key, scope, size, network)
        if listed is not None:
            column = sum(earlier.listed is not None for earlier in attributes)
            read = Read("other.attribute", "other", column, "its start")
            starts = (Formula(key, "the listed value", read),) * len(scope.strategies)
        else:
            starts = tuple(scope.read(*each, _AT_START) for each in _by_strategy(start, key, scope))
        fixed = [float(each.exactly({})) for each in starts if not each.reads]
        given = np.array(fixed) if listed is None else listed
        if len(outside := given[(given < limits[0]) | (given > limits[1])]):
            raise ScenarioError(
                f"{key}: {outside[0]:g} lies outside its range. Change one of them."
            )
        update = None
        if typed.update is not None:
            update = scope.read(typed.update, f"{place}.update", _IN_UPDATES)
            if not pairs and any(kind.startswith("other.") for kind in update.reads):
                raise ScenarioError(
                    f"{place}.update reads `other`, the agent's partner. Only a game of pairs in a "
                    "mixed population has one, with revision.fitness = 'pairing'."
                )
        chance, sd = (typed.mutation.chance, typed.mutation.sd) if typed.mutation else (0.0, 0.0)
        attributes.append(
            Attribute(name, limits, starts, listed, update, typed.inherited, chance, sd)
        )
    return Attributes(attributes)


def attribute_settings(
    keys: Mapping[str, AttributeKeys], attributes: Attributes, parameters: Collection[str]
) -> dict[str, dict[str, object]]:
    """The keys again, with a list in place of a start that needs a network's file."""
    settings = {name: typed.model_dump(exclude_none=True) for name, typed in keys.items()}
    for attribute in attributes:
        start = keys[attribute.name].start
        formulas = not isinstance(start, str) and follows_parameters(start, parameters)
        if attribute.listed is not None and not formulas:
            settings[attribute.name]["start"] = attribute.listed
    return settings


def _by_strategy(start: object, key: str, scope: Scope) -> list[tuple[object, str]]:
    if not isinstance(start, Mapping):
        return [(start, key)] * len(scope.strategies)
    names = scope.names_among(start)
    if missing := [name for name in names if name not in start and "*" not in start]:
        raise ScenarioError(f"{key} has nothing for {missing[0]!r}. Add it, or '*' for the rest.")
    return [(start.get(name, start.get("*")), f"{key}.{name}") for name in names]


def _listed(
    start: object, key: str, scope: Scope, size: int, network: Network | None
) -> Floats | None:
    """Each agent's start, if it is given agent by agent."""
    strategies = scope.strategies + (scope.with_roles if len(scope.populations) > 1 else ())
    if isinstance(start, str) and (found := _NODE_DATA.fullmatch(start)):
        start = _node_data(found[1] or found[2], key, network)
    elif isinstance(start, Mapping) and (others := start.keys() - {*strategies, "*"}):
        if not network or (
            len(others) < len(start.keys() - {"*"})
            and not start.keys() <= {*map(str, network.nodes), "*"}
        ):
            remedy = suggest(min(others), scope.strategies)
            raise ScenarioError(f"{key}: there is no strategy {min(others)!r}. {remedy}")
        start = by_node(start, network, key, "value")
    if not isinstance(start, list | tuple | np.ndarray):
        return None
    values = np.asarray(start, dtype=None if isinstance(start, np.ndarray) else object)
    if values.shape not in ((size,), network and network.grid):
        raise ScenarioError(f"{key}: list one number for each of the {size:,} agents.")
    if values.dtype.kind in "biuf" and (np.abs(values) <= LARGEST).all():
        return values.astype(float).ravel()
    return np.array(
        [read_number(int(v) if isinstance(v, bool) else v, key) for v in values.flat], float
    )


def _node_data(name: str, key: str, network: Network | None) -> list[object]:
    data = network.own.data if network and network.own else {}
    if not (network and data):
        raise ScenarioError(
            f"{key}: the population has no network with data on its nodes. Give one."
        )
    if name not in data:
        raise ScenarioError(f"{key}: the nodes have no data {name!r}. {suggest(name, data)}")
    if None in data[name]:
        node = network.nodes[data[name].index(None)]
        raise ScenarioError(f"{key}: node {node!r} has no {name!r}. Give it a number.")
    for node, value in zip(network.nodes, data[name], strict=True):
        if isinstance(value, str) and not re.fullmatch(r"[-+\d.eE\s]+", value):
            raise ScenarioError(f"{key}: node {node!r} has {name} = {value!r}. Give it a number.")
    return data[name]
