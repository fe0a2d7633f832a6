"""How much memory a population takes."""

from popsim.population.scenario import PopulationScenario


def replicate_bytes(scenario: PopulationScenario) -> float:
    """A generous estimate of the memory that one running replicate takes."""
    revision, network = scenario.revision, scenario.network
    per_agent = 19.0 if revision.fitness == "pairing" else 7.0
    # An attribute has its value, the one before an update, and the one that a revision gives it.
    per_agent += 24 * len(scenario.attributes)
    if scenario.attributes or scenario.committed:
        per_agent += 32
    if network:
        per_agent += 96 if revision.rule.parent_first else 64
        # A weighted link is listed with its weight and alias, and sorted twice if it is directed.
        tables = 80 if network.weighted or network.directed or scenario.imitation else 0
        for each in (network, scenario.imitation):
            if each and each.bytes_per_neighbor:
                per_agent += (each.bytes_per_neighbor + tables) * each.mean_degree
    if scenario.rates and "rewire" in scenario.rates.given and network:
        per_agent += 56 + 40 * network.mean_degree  # lists with room, and laying them out anew
    if scenario.rates:  # spare rows, identities, and a copy for watchers
        per_agent = (per_agent + 16) * (1 if network else 3)
    return per_agent * scenario.sites
