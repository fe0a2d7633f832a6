"""From [environment] and [agents] to what a scenario's formulas can read."""

import keyword
import math
from collections.abc import Collection, Mapping

from popsim.core.errors import ScenarioError
from popsim.core.formulas.program import Program
from popsim.core.formulas.scope import SHARED, TRAITS, Scope
from popsim.core.fractions import Number
from popsim.games.environment import Environment
from popsim.population.clock import duration_of
from popsim.population.keys import AttributeKeys, PopulationScenarioKeys, VariableKeys

_WORDS = ("time", "size", "share", "count", "nearby", "own", "other")
# The columns of the table of agents, and what a Mesa agent has already.
_OF_AN_AGENT = (
    *TRAITS,
    *("replicate", "step", "time", "population", "agent", "played", "partner", "committed"),
    *("index", "node", "neighbors", "cell", "pos", "model", "unique_id", "random", "rng"),
    *("remove", "advance", "scenario"),
)


def declare(
    keys: PopulationScenarioKeys, parameters: Mapping[str, Number], sites: int | None
) -> Scope:
    """The scope of a scenario, still without its strategies. `sites` is a network's size."""
    ranges = {"time": (0.0, duration_of(keys))}
    if sites:
        ranges["living"] = 0.0, sites
    for name in keys.define:
        _check_name(name, f"define.{name}", taken=_WORDS)
    sections = {"environment": (*_WORDS, *parameters, *keys.define), "agents": _OF_AN_AGENT}
    for section, taken in sections.items():
        for name, declared in getattr(keys, section).items():
            place = f"{section}.{name}"
            _check_name(name, place, taken)
            if declared.range:
                ranges[place] = limits_of(declared, place)
    return Scope(
        parameters=parameters,
        variables=tuple(keys.environment),
        attributes=tuple(keys.agents),
        ranges=ranges,
        mixed=not sites,
        counted=keys.rates is not None,
        definitions=keys.define,
    )


def _check_name(name: str, place: str, taken: Collection[str]) -> None:
    if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_"):
        raise ScenarioError(f"{place}: name it with letters, digits and _, from a letter.")
    if name in taken:
        raise ScenarioError(f"{place}: {name!r} has a meaning already. Rename it.")


def limits_of(keys: VariableKeys | AttributeKeys, place: str) -> tuple[float, float]:
    low, high = keys.range or (-math.inf, math.inf)
    if low >= high:
        raise ScenarioError(f"{place}.range: give the least value first, then a greater one.")
    return low, high


def build_environment(keys: Mapping[str, VariableKeys], scope: Scope) -> Environment:
    limits, rates, updates = [], [], {}
    for number, (name, variable) in enumerate(keys.items()):
        place = f"environment.{name}"
        limits.append(limits_of(variable, place))
        if not limits[-1][0] <= variable.start <= limits[-1][1]:
            raise ScenarioError(f"{place}.start lies outside its range. Change one of them.")
        if variable.update is not None and variable.rate is not None:
            raise ScenarioError(f"{place}.update and {place}.rate both change it. Remove one.")
        if variable.update is not None:
            updates[number] = scope.read(variable.update, f"{place}.update", SHARED)
        elif variable.rate is None:
            raise ScenarioError(
                f"{place}.rate is missing.", code="missing", remedy="Add it, or an update."
            )
        rates.append(scope.read(variable.rate or 0, f"{place}.rate", SHARED))
    starts = tuple(variable.start for variable in keys.values())
    return Environment(
        scope=scope,
        starts=starts,
        limits=tuple(limits),
        rates=Program(tuple(rates)),
        updates=Program(tuple(updates.values())),
        updated=tuple(updates),
    )
