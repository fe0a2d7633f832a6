"""From a heuristic payoff table, which has a row for each make-up of a group, to its game."""

from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement

from popsim.core.errors import ScenarioError
from popsim.core.numbers import Number, read_number
from popsim.games.compositions import compositions, count_compositions
from popsim.games.matrix import read_names
from popsim.games.population_game import PopulationGame

LARGEST_GROUP = 500


def game_of_rows(
    rows: Sequence[Sequence[object]],
    strategies: Sequence[object] | None = None,
    parameters: Mapping[str, Number] | None = None,
) -> PopulationGame:
    """Each row has a group's counts, and then each strategy's payoff in that group."""
    first = next(iter(rows[0]), None)
    if isinstance(first, str) and first.isidentifier() and first not in (parameters or ()):
        raise ScenarioError(
            f"game.table begins with {first!r}, which is no count. For a table of profiles, list "
            "each role's strategies under [game.roles]."
        )
    count = len(strategies) if strategies else len(rows[0]) // 2
    names = read_names(strategies, count, "game.strategies")
    by_group = _read_rows(rows, count, parameters)
    size = len(next(iter(by_group)))
    if not 2 <= size <= LARGEST_GROUP:
        raise ScenarioError(f"game: a group has {size} members. Use 2 to {LARGEST_GROUP}.")
    if len(by_group) < count_compositions(count, size):
        groups = combinations_with_replacement(range(count), size)
        missing = next(group for group in groups if group not in by_group)
        counts = [missing.count(strategy) for strategy in range(count)]
        raise ScenarioError(f"game.table has no row for the counts {counts}. Add one.")
    table = tuple(
        tuple(by_group[tuple(sorted((own, *rest)))][own] for rest in compositions(count, size - 1))
        for own in range(count)
    )
    return PopulationGame(roles=(names,), group_size=size, table=table)


def _read_rows(
    rows: Sequence[Sequence[object]], count: int, parameters: Mapping[str, Number] | None
) -> dict[tuple[int, ...], dict[int, Number]]:
    """For each group, as its members' sorted strategies, the payoffs of those present."""
    by_group: dict[tuple[int, ...], dict[int, Number]] = {}
    for number, row in enumerate(rows, 1):
        key = f"game.table, row {number}"
        if len(row) != 2 * count or not row:
            raise ScenarioError(
                f"{key} has {len(row)} entries. Write {count} counts, then {count} payoffs."
            )
        counts = [read_number(cell, key) for cell in row[:count]]
        if any(value not in range(LARGEST_GROUP + 1) for value in counts):
            raise ScenarioError(f"{key}: write counts as whole numbers, 0 to {LARGEST_GROUP}.")
        group = tuple(own for own in range(count) for _ in range(int(counts[own])))
        size = len(next(iter(by_group), group))
        if len(group) != size:
            raise ScenarioError(f"{key} counts {len(group)} members. Make it {size}, as in row 1.")
        if group in by_group:
            raise ScenarioError(f"{key} repeats the counts of an earlier row. Remove one.")
        by_group[group] = {
            own: read_number(row[count + own], key, parameters) for own in set(group)
        }
    return by_group
