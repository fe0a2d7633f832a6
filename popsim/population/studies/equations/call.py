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

    Args:
        source: A scenario or game, as for `popsim.run`. Its rule must have the replicator equation
            as its mean dynamic.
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
    if any(each.has(names.time) for each in (*system.fitness.values(), *system.rates.values())):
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
    remarks = {"unsolved": unsolved, "complete": complete and not unsolved, "notes": notes}
    return EquationsResult.of(scenario, Derivation.of(system, symbols, points), remarks)


def _check_dynamic(scenario: PopulationScenario) -> None:
    rule = scenario.revision.rule
    if not rule.replicator:
        others = ", ".join(name for name, each in RULES.items() if each.replicator)
        raise ScenarioError(
            f"revision.rule: the mean dynamic of {rule.name} is not the replicator equation.",
            remedy=f"Set rule to one of {others}. {_IN_NUMBERS}",
        )
    if scenario.network:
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
    if reason := MixedFormulas(scenario.process()).why_no_dynamic:
        raise ScenarioError(
            f"game: there is no equation for the shares, because {reason}.",
            remedy="Use popsim run.",
        )
    if not scenario.revision.beta:
        raise ScenarioError(
            "revision.beta is 0, so payoffs have no effect and alpha*beta cannot be 1.",
            remedy="Remove it.",
        )


def _check_size(scenario: PopulationScenario) -> None:
    game, variables = scenario.game, scenario.keys.environment.values()
    payoffs = sum(len(role) * len(game.columns_of(role)) for role in game.numbers)
    corners = math.prod(map(len, game.roles)) * 2 ** sum(bool(each.range) for each in variables)
    for count, most, what in (
        (len(game.strategies) - len(game.roles) + len(variables), MOST_EQUATIONS, "equations"),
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
    assert revision.beta
    if names.held:
        numbers = scenario.environment.scope.parameters
        notes.append(
            "The form of the equations depends on these parameters, so they keep their values: "
            f"{', '.join(f'{name} = {numbers[name]}' for name in names.held)}."
        )
    if system.mutation and system.beta.is_number:
        notes.append(
            f"Agents mutate as they revise, at the rate 1/beta. Here beta stays {system.beta}, "
            "whatever the parameters. To have it by name, set revision.beta to a parameter."
        )
    if not revision.compares_means:
        notes.append("Fitness is a total, so the number of an agent's games is a factor in it.")
    speed = revision.alpha * revision.beta
    if scenario.phases[0].has_own_pace and not math.isclose(speed, 1):
        notes.append(
            f"The scenario has alpha*beta = {speed:.6g}, so its shares move that many times as "
            "fast as here, beside the same environment and time. That can change what is stable."
        )
    if len(scenario.phases) > 1:
        notes.append("The events are left out: this is for the game and rule before any event.")
    return notes


def _describe(face: Face, name_of: dict[Symbol, str]) -> str:
    parts = [" + ".join(name_of[share] for share in present) for present in face.present]
    parts += [f"{variable} = {end}" for variable, end in face.ends.items()]
    return ", ".join(parts)
