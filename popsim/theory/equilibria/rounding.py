"""Games whose payoffs were computed in floats, so that rounding may have broken their ties.

`exact` mends one payoff at a time, as in `0.7 * U`. In `math.pi * U + math.e` no payoff is near a
simple fraction, and only the table as a whole shows what was meant.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from random import Random

from popsim.core.fractions import Number, exact, meant_fraction, simple_fraction
from popsim.games.population_game import PopulationGame

# Both are parts of the largest payoff.
_ROUNDING = 1e-14  # of a difference between two numbers with a spreadsheet's 15 digits
_NUDGE = 1e-12  # enough to carry a verdict across a tie that rounding missed
_EXACT_WHOLES = 2**53  # floats hold every whole number up to this


def as_meant(game: PopulationGame) -> PopulationGame:
    """The game with its ties restored, if it is a simple one that was rescaled or shifted."""
    by_role = _payoffs_by_role(game)
    # One fit for all roles keeps a constant sum. Failing that, each has a scale of its own.
    shared = _fit(set().union(*by_role))
    fits = [shared or _fit(payoffs) for payoffs in by_role]
    return _changed(game, fits) if any(fits) else game


def has_rounded_payoffs(game: PopulationGame) -> bool:
    """Whether a payoff is a float that stands for no simple fraction."""
    return any(_is_rounded(cell) for payoffs in _payoffs_by_role(game) for cell in payoffs)


def rests_on_rounding(
    game: PopulationGame, verdict: object, verdict_of: Callable[[PopulationGame], object]
) -> bool:
    """Whether the game's `verdict` changes when its rounded payoffs are nudged, one way or back.

    The game's own solution cannot tell: rounding may have removed a double rest point, or a line of
    equilibria, and left nothing near a tie.
    """
    cells: set[Number] = set().union(*_payoffs_by_role(game))
    reach = _NUDGE * max(abs(float(cell)) for cell in cells)
    nudges = {}
    for cell in filter(_is_rounded, cells):
        # Equal payoffs stay equal, and opposite ones opposite: no rounding made them so.
        nudge = Fraction(Random(abs(float(cell))).uniform(-reach, reach))
        nudges[cell] = nudge if cell > 0 else -nudge
    if not nudges:
        return False
    for way in (1, -1):
        nudged = {cell: exact(cell) + way * nudge for cell, nudge in nudges.items()}
        if verdict_of(_changed(game, [nudged] * len(game.roles))) != verdict:
            return True
    return False


def _changed(game: PopulationGame, by_role: Sequence[Mapping[Number, Fraction]]) -> PopulationGame:
    """With each role's payoffs replaced by what they map to."""
    table = [list(row) for row in game.table]
    for role, changes in zip(game.numbers, by_role, strict=True):
        for column in game.columns_of(role):
            for own in role:
                table[own][column] = changes.get(table[own][column], table[own][column])
    return replace(game, table=tuple(map(tuple, table)))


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


def _payoffs_by_role(game: PopulationGame) -> list[set[Number]]:
    by_role = []
    for role in game.numbers:
        columns = game.columns_of(role)
        by_role.append({game.table[own][column] for own in role for column in columns})
    return by_role
