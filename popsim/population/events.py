"""From the [[events]] of a scenario to the phases of its run."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from popsim.core.errors import ScenarioError, index_of
from popsim.core.numbers import Number, names_in, with_parameters
from popsim.games.agent_rates import KINDS
from popsim.games.population_game import PopulationGame
from popsim.population.clock import build_clock
from popsim.population.keys import EventKeys, PopulationScenarioKeys
from popsim.population.phase import build_phase, read_game
from popsim.population.revision import read_rule
from popsim.population.scenario import Phase, PopulationScenario
from popsim.population.start import part_of_role
from popsim.population.structures.own import FILE_KEYS
from popsim.rules.revision import Revision
from popsim.scenario.document import Document, read_document
from popsim.scenario.roles import OF_ROLES, POPULATIONS
from popsim.scenario.schema import check_keys

# The sections that an event can reach.
_READ_AGAIN = ("game", "define", "revision", "environment", "agents", "rates")
_NAMES_AND_FILES = ("structure", "placement", "graph", "nodes", "edges", *FILE_KEYS)
_GAME_KEYS = ("payoffs", "payoff", "column_payoffs", "table", "multiplier", "cost", "threshold")
CHANGEABLE = (
    *("revision.mutation", "revision.selection"),
    *(f"game.{key}" for key in _GAME_KEYS),
    *(f"rates.{key}" for key in (*KINDS, "mutation")),
)
_CHANGEABLE_TABLES = ("game.parameters.", "game.payoffs.", *(f"rates.{kind}." for kind in KINDS))


def with_events(scenario: PopulationScenario, *, numbered: bool = True) -> PopulationScenario:
    """Add the later phases to a scenario's first, and then its speed and clock.

    With `numbered`, a refusal says which event is at fault.
    """
    keys, phases = scenario.keys, [scenario.phases[0]]
    events = sorted(enumerate(keys.events, 1), key=lambda entry: entry[1].time)
    changes: dict[str, object] = {}
    for number, event in events:
        try:
            invaders = read_invaders(scenario, event)
            if not (event.set or event.invaders or event.column_invaders):
                raise ScenarioError("nothing happens. Add invaders or set.")
            changes.update(dotted_changes(event.set))
            phase = _phase_after(scenario, changes) if event.set else phases[-1]
        except ScenarioError as error:
            raise (error.within(f"events[{number}]") if numbered else error) from None
        phases.append(replace(phase, invaders=invaders))
    first, *later = _with_speed(replace(scenario, phases=tuple(phases)))
    clock = build_clock(keys.run, scenario.clock.duration, first.revision)
    timed = [
        replace(phase, step=clock.step_at(event.time))
        for phase, (_, event) in zip(later, events, strict=True)
    ]
    return replace(scenario, phases=(first, *timed), clock=clock)


def _phase_after(scenario: PopulationScenario, changes: Mapping[str, object]) -> Phase:
    """Any number may follow a parameter, so some sections are read again as they were typed."""
    document, network = scenario.document, scenario.network
    typed = {name: document.data[name] for name in _READ_AGAIN if name in document.data}
    typed["revision"] = _revision_as_typed(scenario)
    changed = read_document(replace(document, data=typed), changes)
    parameters = changed.parameters
    _check_fixed_keys(document, parameters)
    with with_parameters(parameters):
        read = check_keys(PopulationScenarioKeys, changed.data)
        keys = scenario.keys.model_copy(update={name: getattr(read, name) for name in _READ_AGAIN})
        game, scope = read_game(keys, parameters, network)
        rule = scenario.revision.rule
        if not rule.function:  # a Python function is compiled only once
            rule = read_rule(keys.revision, scope, needed=False)
        phase = build_phase(keys, game, scope, rule, network, scenario.sites)
    _check_change(scenario.phases[0], phase)
    return phase


def _revision_as_typed(scenario: PopulationScenario) -> dict[str, object]:
    """The keys that hold, without the outdated ones, and with formulas where those were typed."""
    keys, typed = scenario.keys.revision, scenario.document.data.get("revision", {})
    return {
        key: getattr(keys, key) if typed.get(key) is None else typed[key] for key in keys.given()
    }


def _with_speed(scenario: PopulationScenario) -> tuple[Phase, ...]:
    """The phases with their `alpha` and `beta`."""
    network, revision = scenario.network, scenario.revision
    degrees = network.strength_range if network else None
    if network and not degrees and _bounds_follow_degrees(scenario.game, revision):
        if scenario.payoffs_are_rates:
            raise ScenarioError(
                "revision.alpha is missing. With an environment, time or [rates] it defaults to "
                "1 / beta, but here beta differs with the network that each replicate draws. Set "
                "revision.beta, and revision.alpha = 1 / beta for payoffs that are rates.",
                code="missing",
            )
        return scenario.phases  # beta waits for the degrees of each replicate's network
    phases = scenario.phases_with_beta(degrees)
    if not scenario.payoffs_are_rates:
        return phases
    alpha = 1 / (phases[0].revision.beta or 1.0)
    return tuple(replace(phase, revision=replace(phase.revision, alpha=alpha)) for phase in phases)


def _bounds_follow_degrees(game: PopulationGame, revision: Revision) -> bool:
    if revision.fitness == "total" and not revision.per_game:
        return True
    if not game.formulas or game.stated_bounds:
        return False
    return bool(game.group_size or game.program.reads & {"own.degree", "other.degree"})


def read_invaders(scenario: PopulationScenario, event: EventKeys) -> tuple[int, ...]:
    """By strategy, over all populations. Empty if nobody arrives."""
    game, populations = scenario.game, scenario.populations
    if event.column_invaders and not populations[-1].role.prefix:
        raise ScenarioError("column_invaders needs the column of a matrix. Use invaders.")
    invaders: list[int] = []
    for number, population in enumerate(populations):
        key, counts = population.role.invaders, [0] * len(population.strategies)
        typed = getattr(event, key)
        if game.role_names:
            typed = part_of_role(typed, game, number, key)
        for name, count in typed.items():
            counts[index_of(name, population.strategies, key)] = count
        places = scenario.rates.most_living if scenario.rates else population.size
        if sum(counts) > (room := places - sum(population.committed)):
            raise ScenarioError(f"{key} replace agents, so send at most {room:,}.")
        invaders += counts
    return tuple(invaders) if any(invaders) else ()


def _check_fixed_keys(document: Document, parameters: Mapping[str, Number]) -> None:
    """Refuse new values of parameters that a key follows which is read only once."""
    changed = {name for name, value in document.parameters.items() if parameters.get(name) != value}
    if not changed:
        return
    fixed = {name: document.data.get(name) for name in (*POPULATIONS, OF_ROLES, "run")}
    fixed["run"] = {key: value for key, value in (fixed["run"] or {}).items() if key != "until"}
    for number, event in enumerate(document.data.get("events", ()), 1):
        fixed[f"events[{number}]"] = {key: value for key, value in event.items() if key != "set"}
    for key, text in _texts(fixed, ""):
        if followed := names_in(text, key) & changed:
            raise ScenarioError(
                f"{key} is read only once, and this sets {min(followed)}, which it follows. "
                "Give it a number."
            )


def _texts(typed: object, key: str) -> Iterator[tuple[str, str]]:
    """The formulas in a table, with their keys."""
    if isinstance(typed, str):
        yield key, typed
    elif isinstance(typed, list):
        yield from (each for value in typed for each in _texts(value, key))
    elif isinstance(typed, dict):
        for name, value in typed.items():
            if name not in _NAMES_AND_FILES:
                yield from _texts(value, f"{key}.{name}".lstrip("."))


def _check_change(first: Phase, later: Phase) -> None:
    games = first.game, later.game
    if len({(game.roles, game.role_names, game.seats, game.group_size) for game in games}) > 1:
        raise ScenarioError("keep the game's strategies, roles and group size.")
    if later.rates and (new := later.rates.given - (first.rates.given if first.rates else set())):
        raise ScenarioError(f"rates.{min(new)} is not in the scenario. Give it there, even as 0.")
    for key in ("alpha", "beta", "opponents", "candidates"):
        if getattr(first.revision, key) != getattr(later.revision, key):
            raise ScenarioError(
                f"revision.{key} cannot change during a run, and this sets a parameter that it "
                "follows. Give it a number."
            )


def dotted_changes(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Dotted keys and their values. TOML turns unquoted dotted keys into nested tables."""
    for name, value in table.items():
        key = prefix + name
        if isinstance(value, Mapping):
            yield from dotted_changes(value, f"{key}.")
        elif hasattr(value, "columns"):
            raise ScenarioError(f"{key}: give lists, in the order of the game's strategies.")
        elif key in CHANGEABLE or key.startswith(_CHANGEABLE_TABLES):
            yield key, value
        else:
            raise ScenarioError(
                f"{key} cannot change during a run. Set game.parameters.NAME or one of "
                f"{', '.join(CHANGEABLE)}."
            )
