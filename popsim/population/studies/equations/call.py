"""`popsim.equations`: which scenarios it takes, and what it tells about their limits."""

import math

from sympy import Symbol

from popsim.core.errors import ScenarioError
from popsim.core.numbers import Number, read_number
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.equations.names import Names
from popsim.population.studies.equations.reading import read_system
from popsim.population.studies.equations.result import EquationsResult
from popsim.rules.catalog import RULES
from popsim.scenario.document import Overrides, Source
from popsim.theory.formulas import MixedFormulas
from popsim.theory.symbolic.derivation import Derivation
from popsim.theory.symbolic.search import search
from popsim.theory.symbolic.system import Face, System

MOST_EQUATIONS = 12
MOST_PAYOFFS = 1_000
MOST_PURE_STATES = 256
MOST_FACES = 5_000  # beyond it, only the pure states are given
MOST_SECONDS = 86_400
_IN_NUMBERS = "For numbers in place of formulas, use popsim solve or popsim analyze."


def equations(
    source: Source, overrides: Overrides | None = None, *, seconds: Number | str = 30
) -> EquationsResult:
    """Derive the replicator equation, its Jacobian and its rest points, in the parameters' names.

    With births or deaths, the equations are those of each strategy's number.

    Args:
        source: A scenario or game, as for `popsim.run`. Its rule, if any, must have the replicator
            equation as its mean dynamic.
        overrides: New values by key, as for `popsim.run`.
        seconds: How long to seek rest points other than the pure states. With 0, none is sought.

    Returns:
        The equations as SymPy expressions, text and LaTeX, and each rest point with its
        eigenvalues and conditions. No file is written until you call its `save`.

    Raises:
        ScenarioError: The scenario is invalid, too large, or has another mean dynamic.

    Example:
        ```python
        result = popsim.equations("hawk-dove")
        print(result.drift["Hawk"])
        print(result.points[0].stable_if)
        ```
    """
    limit = float(read_number(seconds, "seconds"))
    if not 0 <= limit <= MOST_SECONDS:
        raise ScenarioError(f"seconds: use a number from 0 to {MOST_SECONDS:,}.")
    scenario = load_scenario(source, overrides)
    _check_dynamic(scenario)
    _check_size(scenario)
    names = Names(scenario)
    system = read_system(scenario, names)
    notes = _notes(scenario, names, system)
    symbols, faces, complete = dict(names.symbols), [], False
    if any(each.has(names.time) for each in system.formulas):
        symbols[names.time.name] = names.time
        notes.append("The equations change with time, so rest points are not sought.")
    elif (count := system.count_faces()) > MOST_FACES:
        faces = system.faces(pure=True)
        notes.append(
            f"Only pure states are listed: there are {count:,} faces, and the limit is "
            f"{MOST_FACES:,}."
        )
    else:
        faces, complete = system.faces(), True
    found = search(system, faces, limit)
    name_of = {symbol: name for name, symbol in symbols.items()}
    unsolved = [
        {"face": _describe(face, name_of), "reason": each.obstacle}
        for face, each in zip(faces, found, strict=True)
        if each.obstacle
    ]
    points = [point for each in found for point in each.points]
    with_points = [face for face, each in zip(faces, found, strict=True) if each.points]
    if any(map(system.jumps_at_extinction, with_points)):
        notes.append(
            "The rates have no single limit as a population dies out, as happens if they read its "
            "shares. So there are no eigenvalues where it is extinct. Such a point is called not "
            "stable only if some strategy, alone and rare, grows."
        )
    remarks = {"unsolved": unsolved, "complete": complete and not unsolved, "notes": notes}
    return EquationsResult.of(scenario, Derivation.of(system, symbols, points), remarks)


def _check_dynamic(scenario: PopulationScenario) -> None:
    rule = scenario.revision.rule
    if not (scenario.revision.revises or scenario.changes_numbers):
        raise ScenarioError(
            "revision.rule: nobody revises, is born or dies, so the shares never change.",
            remedy="Set a rule, rates.birth or rates.death.",
        )
    if scenario.revision.revises and not rule.replicator:
        others = ", ".join(name for name, each in RULES.items() if each.replicator)
        raise ScenarioError(
            f"revision.rule: the mean dynamic of {rule.name} is not the replicator equation.",
            remedy=f"Set rule to one of {others}. {_IN_NUMBERS}",
        )
    if scenario.network and not scenario.rates:
        raise ScenarioError(
            "population.structure: the replicator equation is for a mixed population.",
            remedy="Set structure = 'mixed'.",
        )
    if scenario.committed:
        section = next(each.role.section for each in scenario.populations if each.committed)
        raise ScenarioError(
            f"{section}.committed: with agents who never revise, the mean dynamic is not the "
            "replicator equation.",
            remedy=f"Remove it. {_IN_NUMBERS}",
        )
    if updated := scenario.environment.updated:
        raise ScenarioError(
            f"environment.{scenario.environment.names[updated[0]]}.update makes it jump after each "
            "step, so there is no differential equation.",
            remedy="Give it a rate, make it a parameter, or use popsim solve.",
        )
    if reason := MixedFormulas(scenario.process()).why_no_dynamic:
        raise ScenarioError(
            f"game: there is no equation, because {reason}.",
            remedy="Use popsim run.",
        )
    if scenario.revision.beta == 0:
        raise ScenarioError(
            "revision.beta is 0, so payoffs have no effect on revision.",
            remedy="Remove it.",
        )


def _check_size(scenario: PopulationScenario) -> None:
    game, variables = scenario.game, scenario.keys.environment.values()
    payoffs = sum(len(role) * len(game.columns_of(role)) for role in game.numbers)
    corners = 2 ** sum(bool(each.range) for each in variables)
    coordinates = len(game.strategies) + len(variables)
    if not scenario.changes_numbers:  # with numbers, only extinction needs no solving
        corners *= math.prod(map(len, game.roles))
        coordinates -= len(game.roles)
    for count, most, what in (
        (coordinates, MOST_EQUATIONS, "equations"),
        (payoffs, MOST_PAYOFFS, "payoffs in its table"),
        (corners, MOST_PURE_STATES, "pure states"),
    ):
        if count > most:
            raise ScenarioError(
                f"game: this has {count:,} {what}, and popsim equations takes at most {most:,}.",
                remedy=f"Make it smaller. {_IN_NUMBERS}",
            )


def _notes(scenario: PopulationScenario, names: Names, system: System) -> list[str]:
    revision, notes = scenario.revision, []
    if names.held:
        numbers = scenario.environment.scope.parameters
        notes.append(
            "The form of the equations depends on these parameters, so they keep their values: "
            f"{', '.join(f'{name} = {numbers[name]}' for name in names.held)}."
        )
    at_unit_speed = scenario.payoffs_are_rates or not scenario.changes_numbers
    if system.mutation and system.beta.is_number and at_unit_speed:
        notes.append(
            f"Agents mutate as they revise, at the rate 1/beta. Here beta stays {system.beta}, "
            "whatever the parameters. To have it by name, set revision.beta to a parameter."
        )
    if not revision.compares_means:
        notes.append("Fitness is a total, so the number of an agent's games is a factor in it.")
    if revision.revises:
        notes += _about_speed(scenario, system)
    if scenario.network:
        notes.append(
            f"These equations are for agents who are well mixed over the {scenario.sites:,} sites. "
            "Who neighbors whom is left out, as are moves and new links, so a run can differ."
        )
    if scenario.phases[0].until:
        notes.append("run.until is left out: the equations go on where a run would end.")
    if len(scenario.phases) > 1:
        notes.append("The events are left out: this is for the game and rule before any event.")
    return notes


def _about_speed(scenario: PopulationScenario, system: System) -> list[str]:
    revision = scenario.process().revision
    assert revision.beta is not None
    speed = revision.alpha * revision.beta
    if scenario.changes_numbers:
        note = f"Revision enters at the scenario's own speed, alpha*beta = {speed:.6g}."
        if not scenario.payoffs_are_rates and scenario.keys.revision.beta is None:
            note += (
                f" Here beta stays {system.beta}, whatever the parameters. To have it by name, set "
                "revision.beta to a parameter."
            )
        return [note]
    if scenario.phases[0].has_own_pace and not math.isclose(speed, 1):
        return [
            f"The scenario has alpha*beta = {speed:.6g}, so its shares move that many times as "
            "fast as here. Beside an environment or time, that can change what is stable."
        ]
    return []


def _describe(face: Face, name_of: dict[Symbol, str]) -> str:
    parts = [" + ".join(name_of[each] for each in present) or "nobody" for present in face.present]
    parts += [f"{variable} = {end}" for variable, end in face.ends.items()]
    return ", ".join(parts)
