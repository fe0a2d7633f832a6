"""From the [[events]] of a scenario to the phases of its run."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from popsim.core.errors import ScenarioError, index_of
from popsim.core.numbers import Number, names_in
from popsim.population.keys import EventKeys
from popsim.population.scenario import Phase
from popsim.population.start import Population
from popsim.population.structures.own import FILE_KEYS
from popsim.scenario.document import Document

_NAMES_AND_FILES = ("structure", "placement", "graph", "nodes", "edges", *FILE_KEYS)
_GAME_KEYS = ("payoffs", "payoff", "column_payoffs", "table", "multiplier", "cost", "threshold")
CHANGEABLE = ("revision.mutation", "revision.selection", *(f"game.{key}" for key in _GAME_KEYS))


def build_phases(
    first: Phase,
    events: list[EventKeys],
    populations: tuple[Population, ...],
    play_with: Callable[[Mapping[str, Any]], Phase],
) -> tuple[Phase, ...]:
    """In the order of time, still without their steps. `play_with` applies some overrides."""
    phases = [first]
    changes: dict[str, Any] = {}
    for number, event in sorted(enumerate(events, 1), key=lambda entry: entry[1].time):
        try:
            if not (event.set or event.invaders or event.column_invaders):
                raise ScenarioError("nothing happens. Add invaders or set.")
            invaders = read_invaders(populations, event.invaders, event.column_invaders)
            phase = replace(phases[-1], invaders=invaders)
            if event.set:
                changes |= dict(dotted_changes(event.set))
                phase = replace(play_with(changes), invaders=invaders)
                _check_change(first, phase)
        except ScenarioError as error:
            raise ScenarioError(f"events[{number}]: {error}") from None
        phases.append(phase)
    return tuple(phases)


def read_invaders(
    populations: tuple[Population, ...], row: Mapping[str, int], column: Mapping[str, int]
) -> tuple[int, ...]:
    if column and len(populations) == 1:
        raise ScenarioError("column_invaders needs a second population. Use invaders.")
    invaders: list[int] = []
    sides = zip(populations, ("invaders", "column_invaders"), (row, column), strict=False)
    for population, key, typed in sides:
        counts = [0] * len(population.strategies)
        for name, count in typed.items():
            counts[index_of(name, population.strategies, key)] = count
        if sum(counts) > (room := population.size - sum(population.committed)):
            raise ScenarioError(f"{key} replace agents, so send at most {room:,}.")
        invaders += counts
    return tuple(invaders) if any(invaders) else ()


def check_fixed_keys(document: Document, parameters: Mapping[str, Number]) -> None:
    """Refuse new values of parameters that a key follows which is read only once."""
    changed = {name for name, value in document.parameters.items() if parameters[name] != value}
    fixed = {name: document.data.get(name) for name in ("population", "column_population", "run")}
    for number, event in enumerate(document.data.get("events", ()), 1):
        fixed[f"events[{number}]"] = {key: value for key, value in event.items() if key != "set"}
    for key, text in _texts(fixed, "") if changed else ():
        if followed := names_in(text, key) & changed:
            raise ScenarioError(
                f"{key} is read only once, and this sets {min(followed)}, which it follows. "
                "Give it a number."
            )


def _texts(typed: Any, key: str) -> Iterator[tuple[str, str]]:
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
    if len({(game.roles, game.seats, game.group_size) for game in games}) > 1:
        raise ScenarioError("keep the game's strategies, roles and group size.")
    for key in ("alpha", "beta", "opponents", "candidates"):
        if getattr(first.revision, key) != getattr(later.revision, key):
            raise ScenarioError(
                f"revision.{key} cannot change during a run, and this sets a parameter that it "
                "follows. Give it a number."
            )


def dotted_changes(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys and their values. TOML turns unquoted dotted keys into nested tables."""
    for name, value in table.items():
        key = prefix + name
        if isinstance(value, Mapping):
            yield from dotted_changes(value, f"{key}.")
        elif hasattr(value, "columns"):
            raise ScenarioError(f"{key}: give lists, in the order of the game's strategies.")
        elif key in CHANGEABLE or key.startswith(("game.parameters.", "game.payoffs.")):
            yield key, value
        else:
            raise ScenarioError(
                f"{key} cannot change during a run. Set game.parameters.NAME or one of "
                f"{', '.join(CHANGEABLE)}."
            )
