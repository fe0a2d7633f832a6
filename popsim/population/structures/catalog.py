"""Every structure by name, and reading one from its keys."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from pydantic.fields import FieldInfo

from popsim.core.errors import ScenarioError, suggest
from popsim.population.structures import generated, lattice, own
from popsim.population.structures.network import Complete, Network
from popsim.scenario.document import Document
from popsim.scenario.schema import check_keys

MIXED = "mixed"
# Defining a class in one of these modules is all that a new structure takes.
STRUCTURES: dict[str, type[Network]] = {
    each.structure: each
    for module in (lattice, generated, own)
    for each in vars(module).values()
    if isinstance(each, type) and issubclass(each, Network) and "structure" in vars(each)
}


def keys_of_structure(name: str) -> dict[str, FieldInfo]:
    return STRUCTURES[name].declared() if name in STRUCTURES else {}


def read_structure(
    name: str, keys: Mapping[str, Any], size: int | None, document: Document, place: str
) -> Network | None:
    """None stands for a mixed population. `size` is the number of agents, if other keys fix it."""
    if name != MIXED and name not in STRUCTURES:
        remedy = suggest(name, [MIXED, *STRUCTURES])
        raise ScenarioError(f"{place}.structure: there is no structure {name!r}. {remedy}")
    for key in keys:
        users = [each for each in STRUCTURES if key in keys_of_structure(each)]
        if name not in users:
            raise ScenarioError(
                f"{place}.{key} has no effect on structure = {name!r}.",
                code="no-effect",
                remedy=f"Remove it, or set {place}.structure to {' or '.join(users)}.",
            )
    if name == MIXED:
        return None
    if isinstance(keys.get("file"), str | PathLike):
        keys = {**keys, "file": document.path_of(f"{place}.file", keys["file"])}
    return check_keys(STRUCTURES[name], keys, place).fit(size, place)


def read_imitation(
    name: str, keys: Mapping[str, Any], played: Network | None, document: Document
) -> Network:
    """The network along which agents copy, on the same agents as the one on which they play."""
    place = "population.imitation"
    if played is None:
        raise ScenarioError(
            f"{place} is a second network, and a mixed population has no first. "
            "Set population.structure, or remove it."
        )
    network = read_structure(name, keys, played.size, document, place)
    if isinstance(network, own.OwnNetwork):
        return network.in_order_of(played.nodes, place)
    if network and network.size != played.size:
        raise ScenarioError(
            f"{place} has {network.size:,} nodes. Give it the population's {played.size:,}."
        )
    return network or Complete().fit(played.size, place)
