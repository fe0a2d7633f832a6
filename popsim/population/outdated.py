"""Dropping the keys that were written for a choice which an override has replaced.

A file may set `beta` for its own rule, and still be run with another. The checks that follow know
nothing of overrides: they refuse any key without effect that is left.
"""

from collections.abc import Iterable
from typing import TypeVar

from popsim.population.keys import PopulationKeys, PopulationScenarioKeys, StructureKeys
from popsim.population.revision import plain_revision, used_keys
from popsim.population.start import stated_size
from popsim.population.structures.catalog import MIXED, keys_of_structure
from popsim.rules.rule import Rule
from popsim.scenario.document import Document
from popsim.scenario.schema import Keys

_Structure = TypeVar("_Structure", bound=StructureKeys)


def resolve_population(keys: PopulationKeys, document: Document) -> PopulationKeys:
    """After an override of a structure, or of the placement."""
    keys = _resolve_structure(keys, "population", document)
    if keys.imitation:
        imitation = _resolve_structure(keys.imitation, "population.imitation", document)
        keys = keys.model_copy(update={"imitation": imitation})
    if keys.structure == MIXED:
        of_networks = "placement", "imitation", "empty"
        return _without(
            keys, _outdated(document, "population", of_networks, "population.structure")
        )
    if isinstance(keys.placement, str):
        return keys
    starts = _outdated(
        document, "population", ("shares", "counts", "empty"), "population.placement"
    )
    if "counts" in starts:  # they still say how large the network is
        keys = keys.model_copy(update={"size": stated_size(keys)})
    return _without(keys, starts)


def _resolve_structure(keys: _Structure, place: str, document: Document) -> _Structure:
    own = keys_of_structure(keys.structure)
    dropped = _outdated(document, place, keys.of_structure.keys() - own, f"{place}.structure")
    kept = {key: value for key, value in keys.of_structure.items() if key not in dropped}
    return keys.model_copy(update={"of_structure": kept})


def resolve_revision(
    keys: PopulationScenarioKeys, rule: Rule, document: Document, default_schedule: str | None
) -> PopulationScenarioKeys:
    """After an override that decides which keys of [revision] count, or how long a step is."""
    typed, run = keys.revision, keys.run
    on_network = keys.population.structure != MIXED
    if default_schedule and not (typed.schedule or rule.fixed_schedule):
        typed = typed.model_copy(update={"schedule": default_schedule})
    keys = keys.model_copy(update={"revision": typed})
    revision = plain_revision(keys, rule, on_network=on_network)
    unused = {*typed.given()} - {"rule", *used_keys(revision, on_network=on_network)}
    choices = "revision.rule", "revision.fitness", "population.structure"
    typed = _without(typed, _outdated(document, "revision", unused, *choices))
    choices = "revision.rule", "revision.schedule", "revision.alpha"
    if revision.schedule == "generations" and (
        default_schedule or _outdated(document, "run", ["dt"], *choices)
    ):
        run = _without(run, {"dt"})
    return keys.model_copy(update={"revision": typed, "run": run})


def _outdated(document: Document, place: str, names: Iterable[str], *choices: str) -> set[str]:
    """Those of a section's keys that were written before any of these choices was overridden."""
    return {name for name in names for by in choices if document.outdated(f"{place}.{name}", by=by)}


def _without(keys: Keys, names: set[str]) -> Keys:
    if not names:
        return keys
    kept = {name: getattr(keys, name) for name in keys.model_fields_set - names}
    return keys.model_construct(**kept)
