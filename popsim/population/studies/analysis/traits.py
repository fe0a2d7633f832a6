"""The adaptive dynamics of a scenario's one inherited trait, for summaries and figures."""

from collections.abc import Iterator
from typing import Any

from popsim.games.attributes import Attribute
from popsim.population.scenario import PopulationScenario
from popsim.theory.adaptive import FARTHEST, NoAdaptiveDynamicsError, TraitGame

_TRAIT = ("own.attribute", "other.attribute")
_VERBS = {1: "raises it", -1: "lowers it", 0: "has no gradient"}
_MEANINGS = {
    "stable": "the trait moves here and stays",
    "branching": "the trait moves here, and can then split in two",
    "garden-of-eden": "no nearby mutant invades, but the trait moves away",
    "repeller": "the trait moves away, and nearby mutants invade",
    "degenerate": "second derivatives do not decide its kind",
}


def singular_traits(scenario: PopulationScenario) -> list[dict[str, Any]]:
    """The singular points that bear on a run, for the game at its start.

    Each has `attribute`, `trait`, `kind`, `attracts` and `uninvadable`. There are none on a
    network, or if agents do not pass the trait on by their fitness.
    """
    if scenario.network or _why_agents_differ(scenario):
        return []
    try:
        return _points(*trait_game(scenario))
    except NoAdaptiveDynamicsError:
        return []


def describe_traits(scenario: PopulationScenario, notes: list[str]) -> dict[str, Any]:
    """The summary's `singular_points`, if payoffs read an attribute. Words go to `notes`."""
    if not _read_by_payoffs(scenario):
        return {}
    try:
        trait, game = trait_game(scenario)
        points = _points(trait, game)
    except NoAdaptiveDynamicsError as reason:
        notes.append(f"There are no adaptive dynamics, since {reason}.")
        return {"singular_points": None}
    lines = [f"The trait {trait.name} has no singular point."] * (not points)
    lines.append(f"In a large population with rare, small mutations of {trait.name}, selection")
    lines += [
        f"  {_VERBS[way]} from {low:.6g} to {high:.6g}" for low, high, way in game.stretches()
    ]
    if game.searched != game.limits:
        lines.append(f"The search ends {FARTHEST:g} out, since agents.{trait.name}.range does not.")
    if game.payoff.jumps():
        lines.append("The payoff may have jumps, which the selection gradient does not see.")
    if cause := _why_agents_differ(scenario):
        lines.append(f"This scenario's agents can differ, since {cause}.")
    notes.append("\n".join(lines))
    return {"singular_points": points}


def singular_rows(summary: dict[str, Any]) -> Iterator[list[Any]]:
    for point in summary["singular_points"]:
        yield [float(f"{point['trait']:.7g}"), point["kind"], _MEANINGS[point["kind"]]]


def trait_game(scenario: PopulationScenario) -> tuple[Attribute, TraitGame]:
    game, read = scenario.game, _read_by_payoffs(scenario)
    if len(read) != 1:
        raise NoAdaptiveDynamicsError(f"the payoffs read {len(read)} attributes, and not one")
    trait, payoff = read[0], game.formulas[0][0]
    obstacles = {
        f"agents.{trait.name} is not inherited": not trait.inherited,
        f"agents.{trait.name} also changes by its update": trait.update,
        "the game has strategies besides the trait": len(scenario.strategies) > 1,
        "the payoff reads time or the environment": payoff.reads & {"time", "environment"},
        "the payoff reads the degree on a network": scenario.network
        and payoff.reads & {"own.degree", "other.degree"},
    }
    if reason := next((words for words, holds in obstacles.items() if holds), None):
        raise NoAdaptiveDynamicsError(reason)
    fixed = {"share": 1.0, "count": game.group_size or 2, "own.strategy": 0, "other.strategy": 0}
    fixed |= dict.fromkeys(("own.degree", "other.degree"), scenario.size - 1)
    return trait, TraitGame(payoff, trait.limits, fixed)


def _read_by_payoffs(scenario: PopulationScenario) -> list[Attribute]:
    cases = scenario.game.program.cases
    read = {name.position for case in cases for name in case.names if name.kind in _TRAIT}
    return [scenario.attributes[number] for number in sorted(read)]


def _points(trait: Attribute, game: TraitGame) -> list[dict[str, Any]]:
    return [{"attribute": trait.name, **point._asdict()} for point in game.singular_points()]


def _why_agents_differ(scenario: PopulationScenario) -> str | None:
    rule = scenario.revision.rule
    if not rule.imitative:
        return "under its rule nobody copies the trait"
    if rule.program and (
        rule.reads & {*_TRAIT} or not rule.reads & {"own.fitness", "other.fitness"}
    ):
        return "its rule does not go by fitness alone"
    return None
