"""How large a scenario the app takes. Visitors share one server, which none may fill or stall."""

import math
from collections.abc import Sized

from popsim.core.errors import ScenarioError
from popsim.core.formulas.program import Program
from popsim.core.numbers import read_number, with_parameters
from popsim.population.keys import PopulationScenarioKeys
from popsim.population.load import load_scenario
from popsim.population.scenario import Phase, PopulationScenario
from popsim.population.start import stated_size
from popsim.population.structures.network import Complete
from popsim.scenario.document import Document
from popsim.scenario.game import base_game
from popsim.scenario.machines import read_entries
from popsim.scenario.paths import at, list_at, table_at, walk
from popsim.scenario.roles import OF_ROLES, POPULATIONS
from popsim.scenario.schema import check_keys

MOST_AGENTS = 2_000_000
MOST_LINKS = 8_000_000
MOST_STRATEGIES = 32
MOST_ROLES = 8
MOST_PROFILES = MOST_STRATEGIES**2  # as many as two roles can have
MOST_EVENTS = 200
MOST_STEPS = 10_000_000
MOST_REVISIONS_EACH = 100_000  # alpha * duration, with which the cost of the equation grows
MOST_GAMES_A_STEP = 100_000_000
LONGEST_NAME = 200
LONGEST_GAME = 500_000  # letters, counted again for each event that builds the game anew
MOST_PARAMETERS = 200
MOST_DECLARED = 16  # variables of the environment, and attributes
MOST_ATTRIBUTE_VALUES = 8_000_000  # each frame copies them
LONGEST_COMPILED = 20_000  # letters of formulas, over all events: a few seconds of compiling
MOST_LETTERS_A_STEP = 5_000_000_000  # of formulas that are worked out: about a second


def load_within_limits(document: Document) -> PopulationScenario:
    """Sizes are checked as typed, since loading already takes memory in proportion to them."""
    check_parameters(document)
    with with_parameters(document.parameters):
        _check_as_typed(check_keys(PopulationScenarioKeys, document.data), document)
    scenario = load_scenario(document)
    revision, clock = scenario.revision, scenario.clock
    for population in scenario.populations:
        check_limit("population.size", population.size, MOST_AGENTS, "agents")
        check_limit("game", len(population.strategies), MOST_STRATEGIES, "strategies")
    longest = max(map(len, (*scenario.strategies, *scenario.game.role_names)))
    check_limit("game.strategies", longest, LONGEST_NAME, "letters a name")
    networks = {"population": scenario.network, "population.imitation": scenario.imitation}
    for place, network in networks.items():
        if network and not isinstance(network, Complete):
            links = network.size * network.mean_degree / 2
            check_limit(f"{place}.degree", links, MOST_LINKS, "links")
    if scenario.grows_freely:
        key = "run.most_living" if "most_living" in scenario.keys.run.given() else "population.size"
        check_limit(key, most_living(scenario), _room_to_grow(scenario), "agents of this model")
    values = scenario.sites * len(scenario.attributes)
    check_limit("population.size", values, MOST_ATTRIBUTE_VALUES, "values of attributes")
    check_limit("run.duration / run.dt", clock.steps, MOST_STEPS, "steps")
    each = revision.fastest * clock.dt * clock.steps * (1 - 1e-12) if revision.revises else 0
    check_limit("run.duration * revision.alpha", each, MOST_REVISIONS_EACH, "revisions an agent")
    builds = [phase for phase in scenario.phases if phase.has_formulas]
    compiled = sum(_letters(phase) for phase in {id(p.environment): p for p in builds}.values())
    check_limit("game", compiled, LONGEST_COMPILED, "letters of formulas over all events")
    for phase in scenario.phases:
        _check_a_step(scenario, phase)
    return scenario


def most_living(scenario: PopulationScenario) -> int:
    """The number at which a growing population stops in the app."""
    run = scenario.keys.run
    if "most_living" in run.given():
        return run.most_living
    return max(_room_to_grow(scenario), scenario.size + 1)


def _room_to_grow(scenario: PopulationScenario) -> int:
    """As many agents as keep to the limits on agents, on attributes and on games."""
    room = min(MOST_AGENTS, MOST_ATTRIBUTE_VALUES // max(len(scenario.attributes), 1))
    while any(_games_a_step(scenario, each, room) > MOST_GAMES_A_STEP for each in scenario.phases):
        if room <= scenario.size:
            break
        room //= 2
    return room


def check_parameters(document: Document) -> None:
    parameters = at(document.data, ("game", "parameters"))
    check_limit("game.parameters", _length(parameters), MOST_PARAMETERS, "parameters")
    check_limit("define", _length(document.data.get("define")), MOST_PARAMETERS, "named formulas")
    for name, value in table_at(document.data, ("game", "parameters")).items():
        if isinstance(value, str) and not value:
            raise ScenarioError(f"game.parameters.{name} has no value. Type one.")


def _check_as_typed(keys: PopulationScenarioKeys, document: Document) -> None:
    sections = {section: getattr(keys, section) for section in POPULATIONS}
    sections |= {f"{OF_ROLES}.{role}": own for role, own in keys.populations.items()}
    for section, population in sections.items():
        if population:
            check_limit(f"{section}.size", stated_size(population) or 0, MOST_AGENTS, "agents")
    for place in (("population",), ("population", "imitation")):
        key, shape = ".".join((*place, "shape")), list_at(document.data, (*place, "shape"))
        cells = math.prod(float(read_number(side, key)) for side in shape[:2])
        check_limit(key, cells, MOST_AGENTS, "agents")
    check_limit("events", len(keys.events), MOST_EVENTS, "events and invasions")
    check_limit("environment", len(keys.environment), MOST_DECLARED, "variables")
    check_limit("agents", len(keys.agents), MOST_DECLARED, "attributes")
    lists = {key: getattr(keys.game, key) for key in ("strategies", "column_strategies", "types")}
    if roles := keys.game.roles:
        lists |= {f"roles.{role}": strategies for role, strategies in roles.items()}
        check_limit("game.roles", len(roles), MOST_ROLES, "roles")
        check_limit("game.roles", math.prod(map(len, roles.values())), MOST_PROFILES, "profiles")
    else:
        lists["payoffs"] = keys.game.payoffs
    for key, listed in lists.items():
        check_limit(f"game.{key}", _length(listed), MOST_STRATEGIES, "strategies")
    if repeated := keys.game.repeated:
        for listed in filter(None, (repeated.strategies, repeated.column_strategies)):
            plans = read_entries(listed, base_game(keys.game), "game.repeated")
            check_limit("game.repeated", len(plans), MOST_STRATEGIES, "strategies")
    builds = 1 + sum(bool(event.set) for event in keys.events)
    letters = len(repr([keys.game, *(event.set for event in keys.events)]))
    others = {
        key: document.data.get(key)
        for key in ("revision", "environment", "agents", "define", "rates", "run")
    }
    letters += sum(len(value) for _, value in walk(others) if isinstance(value, str))
    check_limit("game", letters * builds, LONGEST_GAME, "letters of payoffs over all events")


def _rates(phase: Phase) -> Program:
    return phase.rates.program if phase.rates else Program()


def _letters(phase: Phase) -> int:
    programs = [phase.game.program, phase.revision.rule.program]
    programs += [phase.environment.rates, phase.environment.updates, phase.attributes.updates]
    programs += [phase.until, _rates(phase)]
    texts = {case.key: case.text for program in programs if program for case in program.cases}
    return sum(map(len, texts.values()))


def _looks_a_step(scenario: PopulationScenario, phase: Phase) -> float:
    """A frame shows what everyone earned, so it plays all games, however few agents revise."""
    pace = phase.revision.fastest * phase.revision.candidates
    if phase.rates:  # what a formula will give is not known yet
        for rates in phase.rates.formulas.values():
            pace += max(0 if rate.reads else float(rate.exactly({})) for rate in rates)
    return max(pace * scenario.clock.dt, 1)


def _games_a_step(scenario: PopulationScenario, phase: Phase, agents: int) -> float:
    revision, game, network = phase.revision, phase.game, scenario.network
    opponents: float = revision.opponents
    if not game.fixed and not revision.by_chance and not game.field:
        if network:  # each neighbor's group has its own members
            opponents = (network.mean_degree + 1) ** (2 if game.group_size else 1)
        elif game.personal:
            opponents = game.cells() if game.group_size else agents
    return agents * _looks_a_step(scenario, phase) * opponents


def _check_a_step(scenario: PopulationScenario, phase: Phase) -> None:
    revision, game = phase.revision, phase.game
    games = _games_a_step(scenario, phase, scenario.sites)
    keys = f"population.size, run.dt or {'rates' if phase.rates else 'revision.fitness'}"
    check_limit(keys, games, MOST_GAMES_A_STEP, "games a step")
    if phase.has_formulas:
        payoff = max((len(case.text) for case in game.without_table().program.cases), default=0)
        programs = (
            revision.rule.program,
            phase.attributes.updates,
            _rates(phase),
        )
        own = sum(len(case.text) for program in programs if program for case in program.cases)
        letters = games * payoff + scenario.sites * _looks_a_step(scenario, phase) * own
        check_limit(keys, letters, MOST_LETTERS_A_STEP, "letters of formulas a step")


def _length(typed: object) -> int:
    return len(typed) if isinstance(typed, Sized) and not isinstance(typed, str) else 0


def check_limit(key: str, amount: float, most: int, what: str) -> None:
    if amount > most:
        raise ScenarioError(
            f"{key}: the app takes up to {most:,} {what}, and this is {amount:,.0f}.",
            remedy="Lower it, or use 'popsim run'.",
        )
