"""Games whose payoffs were computed in floats, so that rounding may have broken their ties.

`exact` mends one payoff at a time, as in `0.7 * U`. In `math.pi * U + math.e` no payoff is near a
simple fraction, and only the table as a whole shows what was meant.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import TypeVar

from popsim.core.fractions import meant_fraction, simple_fraction
from popsim.core.numbers import Number, exact
from popsim.games.matrix import Game, Table
from popsim.games.population_game import PopulationGame

Played = TypeVar("Played", bound=Game | PopulationGame)

# Both are parts of the largest payoff.
_ROUNDING = 1e-14  # of a difference between two numbers with a spreadsheet's 15 digits
_NUDGE = 1e-12  # enough to carry a verdict across a tie that rounding missed
_EXACT_WHOLES = 2**53  # floats hold every whole number up to this


def as_meant(game: Played) -> Played:
    """The game with its ties restored, if it is a simple one that was rescaled or shifted."""
    if isinstance(game, PopulationGame) and game.two_player:
        meant = as_meant(game.two_player)
        return game if meant is game.two_player else game.of_matrix(meant)
    tables = _tables(game)
    # One fit for both players keeps a constant sum. Failing that, each has a scale of their own.
    shared = _fit({cell for table in tables.values() for cell in _cells(table)})
    fits = {name: shared or _fit(_cells(table)) for name, table in tables.items()}
    return _changed(game, fits) if any(fits.values()) else game


def has_rounded_payoffs(game: Game | PopulationGame) -> bool:
    """Whether a payoff is a float that stands for no simple fraction."""
    return any(_is_rounded(cell) for table in _tables(game).values() for cell in _cells(table))


def rests_on_rounding(game: Played, verdict: Callable[[Played], object]) -> bool:
    """Whether the verdict changes when the last digits of such payoffs do.

    Equal payoffs stay equal, and opposite ones opposite: no rounding made them so.
    """
    tables = _tables(game)
    cells = {cell for table in tables.values() for cell in _cells(table)}
    rounded = [cell for cell in cells if _is_rounded(cell)]
    if not rounded:
        return False
    reach, found = _NUDGE * max(abs(float(cell)) for cell in cells), verdict(game)
    nudges = {c: Fraction(Random(abs(float(c))).uniform(-reach, reach)) for c in rounded}
    for sign in (1, -1):
        moved = {c: exact(c) + (sign if c > 0 else -sign) * by for c, by in nudges.items()}
        if verdict(_changed(game, dict.fromkeys(tables, moved))) != found:
            return True
    return False


def _fit(cells: set[Number]) -> dict[Number, Fraction]:
    """Each payoff as `origin + unit * a simple fraction`. Empty if that is needless or fails."""
    if not any(map(_is_rounded, cells)):
        return {}
    lowest, highest = min(cells), max(cells)
    largest = max(abs(exact(lowest)), abs(exact(highest)))
    for origin, unit in ((Fraction(0), largest), (exact(lowest), exact(highest) - exact(lowest))):
        fitted: dict[Number, Fraction] = {}
        for cell in cells if unit else ():
            place = float((exact(cell) - origin) / unit)
            simple = simple_fraction(place, _ROUNDING * float(largest / unit))
            if simple is None:
                break
            fitted[cell] = origin + unit * simple
        else:
            # Payoffs that were typed as different, however slightly, stay so.
            typed = [cell for cell in fitted if not _is_rounded(cell)]
            if len({fitted[cell] for cell in typed}) == len(set(map(exact, typed))):
                return fitted
    return {}


def _is_rounded(cell: Number) -> bool:
    if not isinstance(cell, float) or (cell.is_integer() and abs(cell) <= _EXACT_WHOLES):
        return False
    return meant_fraction(cell) is None


def _tables(game: Game | PopulationGame) -> dict[str, Table]:
    if isinstance(game, PopulationGame):
        return {"table": game.table}
    if game.column_payoffs:
        return {"payoffs": game.payoffs, "column_payoffs": game.column_payoffs}
    return {"payoffs": game.payoffs}


def _cells(table: Table) -> set[Number]:
    return {cell for row in table for cell in row}


def _changed(game: Played, changes: Mapping[str, Mapping[Number, Fraction]]) -> Played:
    tables = {
        name: tuple(tuple(changes[name].get(cell, cell) for cell in row) for row in table)
        for name, table in _tables(game).items()
    }
    return replace(game, **tables)  # type: ignore[arg-type]
