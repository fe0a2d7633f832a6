"""Loading a population scenario: every check that can be made before the work starts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from popsim.core.compiled import Integers
from popsim.core.errors import ScenarioError
from popsim.core.formulas.scope import Scope
from popsim.core.numbers import read_number, with_parameters
from popsim.games.population_game import PopulationGame
from popsim.population.attributes import build_attributes
from popsim.population.clock import Clock, build_clock, duration_of
from popsim.population.declared import build_environment, declare, with_strategies
from popsim.population.events import build_phases, check_fixed_keys
from popsim.population.keys import (
    ColumnPopulationKeys,
    PopulationKeys,
    PopulationScenarioKeys,
)
from popsim.population.revision import build_revision, read_rule
from popsim.population.scenario import Phase, PopulationScenario
from popsim.population.start import (
    Population,
    read_committed,
    read_placement,
    starting_counts,
    stated_size,
)
from popsim.population.structures.catalog import MIXED, STRUCTURES, read_imitation, read_structure
from popsim.population.structures.network import Network
from popsim.population.structures.own import FILE_KEYS
from popsim.rules.revision import Revision
from popsim.scenario.document import Document, read_document
from popsim.scenario.game import build_played_game
from popsim.scenario.kinds import has_learners
from popsim.scenario.scenario import fresh_seed
from popsim.scenario.schema import MOST_AGENTS, check_keys


def load_scenario(
    source: Any,
    overrides: Mapping[str, Any] | None = None,
    *,
    rule_needed: bool = True,
    default_schedule: str | None = None,
    start_needed: bool = True,
) -> PopulationScenario:
    """Without `rule_needed`, a scenario that only names a user's rule loads, to be looked at.

    `default_schedule` replaces that of a rule which allows others. Without `start_needed`, the
    first strategy fills the population, whatever its shares and placement are.
    """
    as_loaded = not (overrides or default_schedule) and start_needed
    if isinstance(source, PopulationScenario) and as_loaded and source.revision.rule.runnable:
        return source
    document = read_document(source, overrides)
    if has_learners(document):
        raise ScenarioError(
            f"{document.name} is a scenario of learners, and this needs a population. "
            "Use popsim run or popsim.LearningModel, or give [game] alone."
        )
    with with_parameters(document.parameters):
        return _checked(document, rule_needed, default_schedule, start_needed)


def _checked(
    document: Document, rule_needed: bool, default_schedule: str | None, start_needed: bool
) -> PopulationScenario:
    keys = check_keys(PopulationScenarioKeys, document.data)
    network, imitation = _networks(keys.population, document)
    duration = duration_of(keys)
    without_events = replace(document, data=document.data | {"events": []})

    def play(keys: PopulationScenarioKeys, document: Document) -> Phase:
        scope = declare(keys, document.parameters, duration, mixed=not network)
        game = _game_as_played(keys, scope, network)
        scope, typed = with_strategies(scope, game), keys.revision
        rule = read_rule(typed, scope, rule_needed)
        if default_schedule and not (typed.schedule or rule.fixed_schedule):
            typed = typed.model_copy(update={"schedule": default_schedule})
        revision = build_revision(typed, rule, game, bool(network), document)
        return Phase(0, game, revision, build_environment(keys.environment, scope))

    def with_attributes(phase: Phase, keys: PopulationScenarioKeys) -> Phase:
        pairs = phase.revision.fitness == "pairing" and not phase.game.group_size
        size, scope = sum(each.size for each in populations), phase.environment.scope
        return replace(phase, attributes=build_attributes(keys.agents, scope, size, network, pairs))

    def play_with(changes: Mapping[str, Any]) -> Phase:
        changed = read_document(without_events, changes)
        check_fixed_keys(document, changed.parameters)
        with with_parameters(changed.parameters):
            changed_keys = check_keys(PopulationScenarioKeys, changed.data)
            phase = with_attributes(play(changed_keys, changed), changed_keys)
        if revision.rule.function:  # a Python function is compiled only once
            phase = replace(phase, revision=replace(phase.revision, rule=revision.rule))
        return phase

    first = play(keys, document)
    game, revision = first.game, first.revision
    started = keys if start_needed else _all_alike(keys, game)
    populations, placement = _start(started, game, network, document)
    sections = {"population": keys.population, "column_population": keys.column_population}
    populations = tuple(
        read_committed(section, name, population, start_needed) if section else population
        for (name, section), population in zip(sections.items(), populations, strict=False)
    )
    phases = build_phases(with_attributes(first, keys), keys.events, populations, play_with)
    _check_effects(keys, phases[0], imitation)
    if keys.run.animation and not network:
        raise ScenarioError(
            "run.animation shows agents on a lattice or network. Set population.structure."
        )
    seed = fresh_seed() if keys.run.seed is None else keys.run.seed
    title = keys.title or " vs ".join(game.roles[0][:4]) + " ..." * (len(game.roles[0]) > 4)
    # The steps follow from alpha, which can follow from the payoffs in every phase.
    one_step = Clock(duration, dt=duration, record_every=1)
    scenario = PopulationScenario(
        document, title, keys, populations, network, imitation, placement, phases, one_step, seed
    )
    phases = _with_speed(scenario)
    schedule_keys = ("revision.rule", "revision.schedule", "revision.alpha")
    dt_outdated = any(document.outdated("run.dt", by=key) for key in schedule_keys)
    dt_outdated |= bool(default_schedule)
    clock = build_clock(keys.run, duration, phases[0].revision, dt_outdated)
    times = 0.0, *sorted(event.time for event in keys.events)
    phases = tuple(
        replace(phase, step=clock.step_at(time)) for phase, time in zip(phases, times, strict=True)
    )
    return replace(scenario, phases=phases, clock=clock)


def _with_speed(scenario: PopulationScenario) -> tuple[Phase, ...]:
    """The phases with their `alpha` and `beta`."""
    network, revision = scenario.network, scenario.revision
    degrees = network.strength_range if network else None
    if network and not degrees and _bounds_follow_degrees(scenario.game, revision):
        if scenario.payoffs_are_rates:
            raise ScenarioError(
                "revision.alpha is missing. With an environment or time it defaults to 1 / beta, "
                "but here beta differs with the network that each replicate draws. Set "
                "revision.beta, and revision.alpha = 1 / beta for payoffs that are rates."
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


def _check_effects(keys: PopulationScenarioKeys, phase: Phase, imitation: Network | None) -> None:
    """Refuse what the rule or the game leaves without any effect."""
    rule, updates = phase.revision.rule, phase.attributes.updates
    copies_nobody = f"has no effect, as the rule {rule.name} copies nobody. Remove it."
    for attribute in phase.attributes:
        if attribute.inherited and not rule.imitative:
            raise ScenarioError(f"agents.{attribute.name}.inherited {copies_nobody}")
    looks = "nearby" in rule.reads or (updates and "nearby" in updates.reads)
    if imitation and not (rule.imitative or looks):
        raise ScenarioError(f"population.imitation {copies_nobody}")
    if (
        phase.attributes
        and phase.revision.mutation
        and len(phase.environment.scope.strategies) == 1
    ):
        raise ScenarioError(
            "revision.mutation changes strategies, and this game has only one. For a trait to "
            f"mutate, set agents.{phase.attributes.names[0]}.mutation = "
            f"{{ chance = ..., sd = ... }}."
        )


def with_files_read(document: Document) -> Document:
    """The document with its networks in place of their files, for loading it many times."""
    with with_parameters(document.parameters):
        keys = check_keys(PopulationScenarioKeys, document.data).population
        network, imitation = _networks(keys, document)

    def with_graph(table: dict[str, Any], read: Network | None) -> dict[str, Any]:
        if not (read and read.own and "file" in table):
            return table
        kept = {key: value for key, value in table.items() if key not in FILE_KEYS}
        return kept | {"graph": read.own}

    population = with_graph(document.data.get("population", {}), network)
    if imitation:
        population = population | {"imitation": with_graph(population["imitation"], imitation)}
    return replace(document, data=document.data | {"population": population})


def _networks(keys: PopulationKeys, document: Document) -> tuple[Network | None, Network | None]:
    """The one on which agents play, and any other along which they copy."""
    size, second = stated_size(keys), keys.imitation
    network = read_structure(keys.structure, keys.of_structure, size, document, "population")
    if not network:
        if "placement" in keys.given() and not document.outdated(
            "population.placement", by="population.structure"
        ):
            raise ScenarioError(
                "population.placement has no effect on structure = 'mixed'. "
                f"Remove it, or set population.structure to {' or '.join(STRUCTURES)}."
            )
        if document.outdated("population.imitation", by="population.structure"):
            second = None
    if not second:
        return network, None
    return network, read_imitation(second.structure, second.of_structure, network, document)


def _all_alike(keys: PopulationScenarioKeys, game: PopulationGame) -> PopulationScenarioKeys:
    def filled(section: ColumnPopulationKeys, strategy: str, **more: Any) -> Any:
        start = {"shares": {strategy: 1}, "counts": None, "set_shares": {}, "set_counts": {}}
        size = None if more else stated_size(section)
        return section.model_copy(update=start | {"size": size or section.size} | more)

    on_network = {"placement": "random"} if keys.population.structure != MIXED else {}
    update = {"population": filled(keys.population, game.strategies[0], **on_network)}
    for strategies in game.roles[1:]:
        column = keys.column_population or ColumnPopulationKeys()
        update["column_population"] = filled(column, strategies[0])
    return keys.model_copy(update=update)


def _game_as_played(
    keys: PopulationScenarioKeys, scope: Scope, network: Network | None
) -> PopulationGame:
    neighborhood = None
    if network:
        # A user's formula need only hold for the sizes that occur.
        degree = round(network.mean_degree) if keys.game.kind else network.usual_degree
        neighborhood = max(degree + 1, 2)
    game = build_played_game(keys.game, scope, neighborhood, bool(keys.column_population))
    two, members = len(game.roles) == 2, game.seats + 1
    if network and two:
        raise ScenarioError(
            "population.structure: a network holds one population, but this game has two. "
            "Use 'mixed', or a symmetric game."
        )
    if keys.column_population and not two:
        raise ScenarioError("column_population: only a matrix has two roles. Remove it.")
    if not network and keys.game.threshold and read_number(keys.game.threshold, "") > members:
        raise ScenarioError(f"game.threshold: a group has only {members} members. Lower it.")
    if not (network and game.group_size):
        return game
    if network.weighted or network.directed:
        which = "weighted" if network.weighted else "directed"
        raise ScenarioError(
            f"population.{which}: a group is an agent with its neighbors, all on equal terms, so a "
            f"game in groups has no meaning on a {which} network. Set population.{which} = false."
        )
    if keys.game.kind and members != neighborhood:
        raise ScenarioError(
            "game.group_size: on a network a group is an agent with its neighbors. Remove the key."
        )
    if keys.game.table and network.degree_range != (members - 1,) * 2:
        raise ScenarioError(
            f"game.table is for groups of {members}, and on a network a group is an agent "
            f"with its neighbors. Use a network where everyone has {members - 1}."
        )
    return game


def _start(
    keys: PopulationScenarioKeys, game: PopulationGame, network: Network | None, document: Document
) -> tuple[tuple[Population, ...], str | Integers]:
    placement = read_placement(keys.population, network, game.roles[0]) if network else "random"
    nodes = network.size if network else None
    if isinstance(placement, str):
        counts = starting_counts(keys.population, "population", game.roles[0], nodes)
    else:
        counts = tuple(np.bincount(placement, minlength=len(game.roles[0])).tolist())
        for key in {"shares", "counts"}.intersection(keys.population.given()):
            if not document.outdated(f"population.{key}", by="population.placement") and (
                counts != starting_counts(keys.population, "population", game.roles[0], nodes)
            ):
                raise ScenarioError(f"population.{key} contradicts the placement. Remove one.")
    row = Population("row", game.roles[0], counts)
    if not network and (members := game.seats + 1) > row.size:
        raise ScenarioError(f"population.size: one group needs {members} agents. Raise it.")
    if len(game.roles) == 1:
        return (row,), placement

    column_keys = keys.column_population or ColumnPopulationKeys()
    if not stated_size(column_keys):
        column_keys = column_keys.model_copy(update={"size": row.size})
    counts = starting_counts(column_keys, "column_population", game.roles[1])
    if row.size + sum(counts) > MOST_AGENTS:
        raise ScenarioError(f"population.size: keep both populations under {MOST_AGENTS:,} in all.")
    return (row, Population("column", game.roles[1], counts)), placement
