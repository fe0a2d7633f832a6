"""From the keys under [revision] to a rule with its settings, refusing what has no meaning."""

import math
from collections.abc import Mapping
from dataclasses import replace

from popsim.core.errors import ScenarioError, suggest
from popsim.core.formulas.program import PROBABILITY, WEIGHT, Program
from popsim.core.formulas.scope import FITNESS, OTHER, OWN, SHARED, Scope
from popsim.games.population_game import PopulationGame
from popsim.population.keys import PopulationScenarioKeys, RevisionKeys
from popsim.rules.catalog import RULES
from popsim.rules.revision import Revision
from popsim.rules.rule import NO_RULE, Family, Rule
from popsim.scenario.objects import BY_NAME

_OF_SOME_RULES = ("beta", "selection", "candidates", "fitness_map", "ties")
_OF_FITNESS = ("fitness", "opponents", "self_play")  # these count even if nobody revises


def read_rule(keys: RevisionKeys, scope: Scope, *, needed: bool) -> Rule:
    typed = keys.rule
    if isinstance(typed, Mapping):
        return _rule_of_formulas(typed, scope)
    if isinstance(typed, str) and typed.startswith(BY_NAME):  # its family was not recorded
        typed = Rule(typed, Family.PAIRWISE, built_in=False)
    if isinstance(typed, Rule) and not typed.runnable:
        if needed:
            raise ScenarioError(
                f"revision.rule: this scenario ran the function {typed.name.removeprefix(BY_NAME)}"
                ", and files never hold code. Supply it again: "
                "popsim.run(path, {'revision.rule': rule})."
            )
        return replace(typed, options=tuple(keys.given()))
    if isinstance(typed, Rule):
        return typed
    if not isinstance(typed, str):
        return Rule.of(typed)
    typed = typed.strip().lower()
    if typed == NO_RULE and scope.counted:
        never = Program((scope.read(0, "revision.rule", ()),), PROBABILITY)
        return Rule.of_formulas(NO_RULE, Family.PAIRWISE, never)
    if typed not in RULES:
        raise ScenarioError(
            f"revision.rule: there is no rule {typed!r}.",
            code="unknown-name",
            remedy=suggest(typed, RULES),
        )
    return RULES[typed]


def _rule_of_formulas(typed: Mapping[str, object], scope: Scope) -> Rule:
    allowed, key = SHARED | OWN | {"own.fitness", "nearby"}, "revision.rule"
    if typed.keys() == {"copy"}:
        chance = scope.read(typed["copy"], f"{key}.copy", allowed | OTHER | FITNESS)
        return Rule.of_formulas("copy", Family.PAIRWISE, Program((chance,), PROBABILITY))
    by_name = typed.get("choose")
    if len(typed) != 1 or not (isinstance(by_name, Mapping) and by_name):
        raise ScenarioError(
            f"{key}: write {{ copy = FORMULA }} for the chance to copy a drawn peer, or "
            "{ choose = { STRATEGY = FORMULA, ... } } for the weights to draw a strategy by."
        )
    for name in by_name.keys() - scope.strategies:
        scope.number_of(name, f"{key}.choose")
    weights = tuple(
        scope.read(by_name.get(name, 0), f"{key}.choose.{name}", allowed)
        for name in scope.names_among(by_name)
    )
    return Rule.of_formulas("choose", Family.WEIGHTED, Program(weights, WEIGHT))


def greatest_mutation(
    matrix: tuple[tuple[float, ...], ...], game: PopulationGame, key: str
) -> float:
    """Check a matrix of mutations, and find the greatest chance that it changes a strategy."""
    names = game.roles
    count = len(names[0])
    if len(set(names)) > 1:
        raise ScenarioError(
            f"{key}: one matrix cannot serve populations with different strategies. Give a number."
        )
    if len(matrix) != count or any(len(row) != count for row in matrix):
        raise ScenarioError(
            f"{key}: give a number, or a {count}x{count} matrix: a row for each strategy."
        )
    for name, row in zip(names[0], matrix, strict=True):
        if not math.isclose(sum(row), 1, rel_tol=1e-9):
            raise ScenarioError(
                f"{key}: the row of {name} adds up to {sum(row):.10g}. Make it 1, with "
                "the chance to keep the strategy on the diagonal."
            )
    return max(math.fsum(row[:own] + row[own + 1 :]) for own, row in enumerate(matrix))


def plain_revision(scenario: PopulationScenarioKeys, rule: Rule, *, on_network: bool) -> Revision:
    """With only the settings that decide which others have an effect."""
    keys, has_rates = scenario.revision, scenario.rates is not None
    pairs = rule.by_pairs and not (on_network or has_rates)
    return Revision(
        rule=rule,
        alpha=keys.alpha or 1.0,
        fitness=keys.fitness or ("pairing" if pairs else "expected"),
        schedule=keys.schedule or ("asynchronous" if has_rates else rule.schedule),
    )


def build_revision(
    scenario: PopulationScenarioKeys, rule: Rule, game: PopulationGame, *, on_network: bool
) -> Revision:
    keys = scenario.revision
    revision = plain_revision(scenario, rule, on_network=on_network)
    if scenario.rates and (reason := _why_not_with_rates(revision, on_network)):
        raise ScenarioError(reason)
    for key in keys.given():
        if refusal := _if_without_effect(key, revision, on_network):
            raise refusal
    used = used_keys(revision, on_network=on_network)
    typed = {key: getattr(keys, key) for key in used if getattr(keys, key) is not None}
    for key in {"beta", "selection"} - {*keys.given()}:
        if isinstance(default := rule.arguments.get(key), int | float):
            typed[key] = float(default)
    if isinstance(keys.mutation, tuple):
        typed["mutation"] = greatest_mutation(keys.mutation, game, "revision.mutation")
        typed["mutation_matrix"] = keys.mutation
    if alphas := {name: own.alpha for name, own in scenario.populations.items() if own.alpha}:
        if not revision.revises:
            raise ScenarioError(f"populations.{min(alphas)}.alpha: nobody revises. Remove it.")
        if revision.schedule == "generations":
            raise ScenarioError(
                f"populations.{min(alphas)}.alpha: all roles share their generations. Remove it."
            )
        typed["own_alphas"] = tuple(map(alphas.get, game.naming.roles))
    revision = replace(revision, **typed)
    if reason := _why_meaningless(revision, game, on_network):
        raise ScenarioError(reason)
    return revision


def used_keys(revision: Revision, *, on_network: bool) -> list[str]:
    """The keys that have an effect, besides the rule."""
    return [
        key
        for key in RevisionKeys.declared()
        if key != "rule" and not _if_without_effect(key, revision, on_network)
    ]


def _if_without_effect(key: str, revision: Revision, on_network: bool) -> ScenarioError | None:
    """The refusal of a key that would have no effect here."""
    rule, remedy = revision.rule, "Remove it."
    if not revision.revises and key not in ("rule", *_OF_FITNESS):
        fault, remedy = "has no effect, as nobody revises.", "Set revision.rule, or remove it."
        if key == "mutation":
            remedy += " Mutation at birth is rates.mutation."
    elif key in _OF_SOME_RULES and not rule.uses(key):
        fault = f"has no effect on the rule {rule.name}."
        if key == "beta" and rule.uses("selection"):
            remedy = "Its intensity of selection, often written β, is revision.selection."
        elif key == "selection" and rule.uses("beta"):
            remedy = "Its strength is revision.beta."
        elif rule.program:
            remedy = "Remove it, and name what the formula needs in game.parameters."
    elif key == "opponents" and revision.fitness != "sampled":
        fault, remedy = "needs revision.fitness = 'sampled'.", "Set that, or remove it."
    elif key == "candidates" and on_network:
        fault = "has no effect on a network, where an agent sees all its neighbors."
    else:
        return None
    return ScenarioError(f"revision.{key} {fault}", code="no-effect", remedy=remedy)


def _why_not_with_rates(revision: Revision, on_network: bool) -> str | None:
    """With [rates] all events take turns, and each belongs to one agent."""
    rule = revision.rule
    if rule.fixed_schedule and rule.schedule != "asynchronous":
        return (
            f"revision.rule: {rule.name} replaces all agents at once, and with [rates] events take "
            "turns. Use moran or death-birth."
        )
    if not revision.in_turns:
        return "revision.schedule: with [rates], events take turns. Remove the key."
    if revision.fitness == "pairing":
        return (
            "revision.fitness: with [rates] there are no rounds in which all agents pair. "
            "Use 'sampled' for one game with a drawn opponent."
        )
    if rule.parent_first and on_network:
        return (
            f"revision.rule: {rule.name} draws a parent from the whole network, and with [rates] "
            "each agent has its own rate. Use death-birth, or a rates.birth that reads own.fitness."
        )
    return None


def _why_meaningless(revision: Revision, game: PopulationGame, on_network: bool) -> str | None:
    rule, fitness = revision.rule, revision.fitness
    groups = game.group_size
    if rule.fixed_schedule and revision.schedule != rule.schedule:
        how_many = "one agent" if rule.schedule == "asynchronous" else "all agents"
        return (
            f"revision.schedule: {rule.name} replaces {how_many} at a time. "
            f"Use {rule.schedule!r}, or remove the key."
        )
    if fitness == "pairing" and on_network:
        return (
            "revision.fitness: a network need not have a perfect matching, so there is no "
            "'pairing' on it. Use 'sampled' for one game with a drawn neighbor."
        )
    everyone_competes = (
        rule.family is Family.REPRODUCTION
        and revision.schedule == "asynchronous"
        and (rule.parent_first or not on_network)
    )
    if revision.by_chance and (everyone_competes or rule.against_mean):
        return (
            f"revision.fitness: {rule.name} needs everyone's fitness at every revision, which "
            f"{fitness!r} would have to draw afresh each time. Use 'expected'."
        )
    if not game.fixed and game.field and (fitness == "total" or revision.self_play):
        key = "self_play" if revision.self_play else "fitness"
        return f"revision.{key}: an agent plays the field once, with no opponent. Remove the key."
    if groups and fitness == "total" and not on_network:
        return "revision.fitness: a mixed population has no fixed groups to total. Use 'expected'."
    if revision.self_play and fitness == "pairing":
        return (
            "revision.self_play: under 'pairing' an agent plays only its partner. "
            "Set revision.fitness = 'expected', or remove self_play."
        )
    if revision.self_play and (groups or len(game.roles) > 1):
        return "revision.self_play needs a symmetric two-player game in one population. Remove it."
    return None
