"""The arguments that Mesa gives every model: `rng`, and from Mesa 3.5 `scenario`."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from popsim.core.errors import ScenarioError
from popsim.scenario.document import Source, read_document
from popsim.scenario.names import dotted_keys

SEEDS = 2**63  # `run.seed` stays below it


def seed_from(rng: Any) -> Any:
    """A seed as it is, to be checked. From whatever else NumPy takes, one is drawn."""
    if isinstance(rng, str | Real) and not (isinstance(rng, Integral) and int(rng) >= SEEDS):
        return rng
    try:
        return int(np.random.default_rng(rng).integers(10**12))  # as short as a fresh seed
    except (TypeError, ValueError):
        raise ScenarioError(
            f"rng = {rng!r}: use a whole number from 0, a list of them, or a NumPy generator."
        ) from None


def read_experiment(
    experiment: Any, source: Source, keywords: Mapping[str, Any], *, subclassed: bool
) -> dict[str, Any]:
    """The keywords in Mesa's `Scenario`. A subclass reads any of its own from `self.scenario`."""
    if not any(kind.__module__.startswith("mesa.") for kind in type(experiment).__mro__):
        raise ScenarioError(
            "scenario= is for Mesa's own Scenario. Give popsim's as the first argument, source."
        )
    given = {name: value for name, value in experiment if value is not None}
    for name, value in keywords.items():
        if value is not None and name in given and not np.array_equal(given[name], value):
            raise ScenarioError(f"{name} and scenario.{name} differ. Remove one.")
    if subclassed and (names := given.keys() - {"source", "rng", "replicate"}):
        document = read_document(given.get("source", source), subclass_needed=False)
        for name in names:
            try:
                dotted_keys(document, {name: given[name]})
            except ScenarioError:
                del given[name]
    return given
