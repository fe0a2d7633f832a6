"""What weak selection favors on the scenario's network, and what that means for its game."""

from collections.abc import Iterator
from itertools import combinations

from popsim.core.numbers import exact
from popsim.population.scenario import PopulationScenario
from popsim.population.structures.network import Network
from popsim.population.studies.analysis.dynamics import game_matters
from popsim.rules.rule import Family
from popsim.theory.networks.coalescence import (
    NoThresholdError,
    Threshold,
    check_size,
    regular_threshold,
    threshold,
)

_MOST_PAIRS_COMPARED = 6  # a report has no room for more
_TIED = 1e-9  # relative to the payoffs' differences: sigma is not known any better


def describe_network(scenario: PopulationScenario, notes: list[str]) -> dict[str, float | None]:
    """The summary's `critical_ratio` and `sigma`. What they mean is added to `notes`."""
    if not (network := scenario.network) or not game_matters(scenario):
        return {}
    try:
        found = _threshold(scenario, network)
    except NoThresholdError as reason:
        notes.append(f"There is no critical benefit-to-cost ratio or sigma, since {reason}.")
        return {"critical_ratio": None, "sigma": None}
    which = f"the first network of seed {scenario.seed}" if network.random else "this network"
    lines = [
        f"On {which}, under death-birth with expected fitness and weak selection:",
        *(f"  {line}" for line in (*_in_general(found), *_in_game(scenario, found.sigma))),
    ]
    if differences := _differences(scenario, network):
        lines.append(f"This scenario has {' and '.join(differences)}, so its agents can differ.")
    notes.append("\n".join(lines))
    return {"critical_ratio": found.critical_ratio, "sigma": found.sigma}


def _threshold(scenario: PopulationScenario, network: Network) -> Threshold:
    if scenario.rates:
        raise NoThresholdError("they are for agents who keep their number, places and links")
    if network.directed:
        raise NoThresholdError("the network is directed")
    if scenario.imitation:
        raise NoThresholdError("agents copy on another network than they play on")
    if not _has_equal_degrees(network):
        check_size(network.size)
    elif not (network.own or network.random):  # built to be connected, at whatever size
        return regular_threshold(network.size, max(network.degree_range or ()))
    return threshold(network.matrix(scenario.seed))


def _has_equal_degrees(network: Network) -> bool:
    return len(set(network.degree_range or ())) == 1


def _in_general(found: Threshold) -> Iterator[str]:
    ratio = found.critical_ratio
    if ratio is None:
        yield "No benefit-to-cost ratio favors helping: the critical ratio is infinite."
    elif ratio > 0:
        yield f"The critical benefit-to-cost ratio is {ratio:.6g}. Above it, helping is favored."
    else:
        yield (
            f"The critical benefit-to-cost ratio is {ratio:.6g}. Helping is never favored, and "
            f"spite is if it does over {-ratio:.6g} times the harm that it costs."
        )
    yield (
        f"Sigma is {found.sigma:.6g}. In a game [[a, b], [c, d]], the first strategy is favored "
        "if sigma*a + b > c + sigma*d."
    )


def _in_game(scenario: PopulationScenario, sigma: float) -> Iterator[str]:
    game = scenario.game
    if game.group_size:
        yield "Both are for games of two players, and say nothing of this game."
        return
    if not game.fixed:
        yield "Both are for a fixed table of payoffs, and say nothing of this game."
        return
    pairs = combinations(range(len(game.strategies)), 2)
    for number, pair in enumerate(pairs):
        if number == _MOST_PAIRS_COMPARED:
            yield "The same test decides the other pairs."
            return
        a, b, c, d = (exact(game.table[own][other]) for own in pair for other in pair)
        lead = sigma * float(a - d) + float(b - c)
        first, second = (game.strategies[k] for k in (pair if lead >= 0 else pair[::-1]))
        if abs(lead) <= _TIED * abs(float(b - c)):
            yield f"Here neither of {first} and {second} is favored over the other."
        else:
            yield (
                f"Here {first} is favored over {second}: one {first} takes over from {second} "
                "more often than the reverse."
            )


def _differences(scenario: PopulationScenario, network: Network) -> list[str]:
    """Between the scenario's revision and that for which the theory holds."""
    revision, rule = scenario.revision, scenario.revision.rule
    death_birth = rule.family is Family.REPRODUCTION and not rule.own_offspring
    # Where all play equally often, totals are averages on another scale.
    alike = revision.fitness == "total" and len(set(network.strength_range or ())) == 1
    differs = {
        f"the rule {rule.name.removeprefix('python:')}": not death_birth,
        f"{revision.fitness} fitness": revision.fitness != "expected" and not alike,
        "self-play": revision.self_play,
        "committed agents": scenario.committed,
    }
    return [words for words, does in differs.items() if does]
