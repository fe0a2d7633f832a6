"""Refusing a run that cannot fit, before it starts."""

from collections.abc import Mapping

import psutil

from popsim.errors import ScenarioError
from popsim.scenario.population import PopulationScenario


def replicate_bytes(scenario: PopulationScenario) -> float:
    """A generous estimate of the memory that one running replicate takes."""
    revision, network = scenario.revision, scenario.network
    per_agent = 7.0 + 12 * (revision.fitness == "pairing")
    if network:
        per_link_end = 4 if network.structure in ("lattice", "ring", "regular") else 24
        per_agent += 64 + 32 * revision.rule.parent_first + per_link_end * network.degree
    return per_agent * scenario.size


def check_memory(needs: Mapping[str, float]) -> float:
    """`needs` holds bytes, by the keys that would lower them. Returns the bytes left over."""
    needed, available = sum(needs.values()), psutil.virtual_memory().available
    if needed > available:
        raise ScenarioError(
            f"This run needs about {needed / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB "
            f"are free. Lower {max(needs, key=needs.__getitem__)}."
        )
    return available - needed
