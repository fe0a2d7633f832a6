"""The adaptive dynamics of a scenario's one inherited trait, for summaries and figures."""

from typing import TypedDict

from popsim.games.attributes import Attribute
from popsim.population.scenario import PopulationScenario
from popsim.theory.adaptive import FARTHEST, NoAdaptiveDynamicsError, TraitGame

_TRAIT = ("own.attribute", "other.attribute")
_VERBS = {1: "raises it", -1: "lowers it", 0: "has no gradient"}


class SingularTrait(TypedDict):
    """A singular point as summaries hold it."""

    attribute: str
    trait: float
    kind: str
    attracts: bool | None
    uninvadable: bool | None


def singular_traits(scenario: PopulationScenario) -> list[SingularTrait]:
    """The singular points that bear on a run, for the game at its start.

    There are none on a network, or if agents do not pass the trait on by their fitness.
    """
    if scenario.network or _why_agents_differ(scenario):
        return []
    try:
        return _points(*trait_game(scenario))
    except NoAdaptiveDynamicsError:
        return []


def adaptive_dynamics(scenario: PopulationScenario, notes: list[str]) -> list[SingularTrait] | None:
    """The singular points of a game whose payoffs read a trait. Words go to `notes`."""
    try:
        trait, game = trait_game(scenario)
        points = _points(trait, game)
    except NoAdaptiveDynamicsError as reason:
        notes.append(f"There are no adaptive dynamics, since {reason}.")
        return None
    lines = [] if points else [f"The trait {trait.name} has no singular point."]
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
    return points


def trait_game(scenario: PopulationScenario) -> tuple[Attribute, TraitGame]:
    game, read = scenario.game, read_by_payoffs(scenario)
    if len(read) != 1:
        raise NoAdaptiveDynamicsError(f"the payoffs read {len(read)} attributes, and not one")
    trait, payoff = read[0], game.formulas[0][0]
    if not trait.inherited:
        raise NoAdaptiveDynamicsError(f"agents.{trait.name} is not inherited")
    if trait.update:
        raise NoAdaptiveDynamicsError(f"agents.{trait.name} also changes by its update")
    if len(scenario.strategies) > 1:
        raise NoAdaptiveDynamicsError("the game has strategies besides the trait")
    if payoff.reads & {"time", "environment"}:
        raise NoAdaptiveDynamicsError("the payoff reads time or the environment")
    if scenario.changes_numbers:
        raise NoAdaptiveDynamicsError("the trait spreads by [rates], and not by its payoff alone")
    if "number" in payoff.reads:
        raise NoAdaptiveDynamicsError("the payoff reads the number of agents")
    if scenario.network and payoff.reads & {"own.degree", "other.degree"}:
        raise NoAdaptiveDynamicsError("the payoff reads the degree on a network")
    fixed = {"share": 1.0, "count": game.group_size or 2, "own.strategy": 0, "other.strategy": 0}
    fixed |= dict.fromkeys(("own.degree", "other.degree"), scenario.size - 1)
    return trait, TraitGame(payoff, trait.limits, fixed)


def read_by_payoffs(scenario: PopulationScenario) -> list[Attribute]:
    cases = scenario.game.program.cases
    read = {name.position for case in cases for name in case.names if name.kind in _TRAIT}
    return [scenario.attributes[number] for number in sorted(read)]


def _points(trait: Attribute, game: TraitGame) -> list[SingularTrait]:
    return [
        SingularTrait(
            attribute=trait.name,
            trait=point.trait,
            kind=point.kind,
            attracts=point.attracts,
            uninvadable=point.uninvadable,
        )
        for point in game.singular_points()
    ]


def _why_agents_differ(scenario: PopulationScenario) -> str | None:
    rule = scenario.revision.rule
    if not (rule.imitative and scenario.revision.revises):
        return "under its rule nobody copies the trait"
    if rule.program and (
        rule.reads & {*_TRAIT} or not rule.reads & {"own.fitness", "other.fitness"}
    ):
        return "its rule does not go by fitness alone"
    return None
