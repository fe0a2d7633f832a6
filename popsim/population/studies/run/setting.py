"""What a report says about how its input was understood: networks, files and committed agents."""

from collections.abc import Iterator, Mapping
from typing import Any

from popsim.population.scenario import PopulationScenario
from popsim.population.structures.network import Complete
from popsim.scenario.scenario import Scenario


def imitation_network(scenario: PopulationScenario) -> dict[str, Any] | None:
    """As the first replicate has it."""
    if isinstance(second := scenario.imitation, Complete):  # whose links are too many to list
        links = second.size * (second.size - 1) // 2
        plain = {"weighted": False, "directed": False, "notes": []}
        return {"nodes": second.size, "links": links, **plain}
    return second.describe(second.adjacency(scenario.imitation_seed)) if second else None


def setting_lines(scenario: PopulationScenario, summary: Mapping[str, Any]) -> Iterator[str]:
    """`summary` may describe the `network`, and that for `imitation`."""
    if source := scenario.keys.game.source:
        yield f"Game: {source}"
    for key, heading in (("network", "Network"), ("imitation", "Imitation network")):
        if found := summary.get(key):
            drawn = getattr(scenario, key).random and scenario.replicates > 1
            yield (
                f"{heading}: {found['nodes']:,} nodes, {found['links']:,} links, "
                f"{'un' * (not found['weighted'])}weighted, "
                f"{'un' * (not found['directed'])}directed"
                + " (in the first replicate; each draws its own)"
                * drawn
            )
            yield from (f"  {note}" for note in found["notes"])
    if scenario.network and scenario.game.group_size and scenario.keys.game.group_size:
        yield "Groups: each agent with its neighbors. On a network, game.group_size gives way."
    if clock := scenario.describe_clock():
        yield clock
    if scenario.committed:
        counts = zip(scenario.committed, scenario.labels, strict=True)
        listed = ", ".join(f"{count:,} {label}" for count, label in counts if count)
        yield f"Committed, and counted in the shares: {listed}"


def input_lines(scenario: Scenario) -> list[str]:
    """The same without a run, and so only of networks that the user gave."""
    if not isinstance(scenario, PopulationScenario):
        return []
    networks = {"network": scenario.network, "imitation": scenario.imitation}
    own = {key: x.describe(x.adjacency(0)) for key, x in networks.items() if x and x.own}
    return list(setting_lines(scenario, own))
