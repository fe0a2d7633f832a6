"""The points of a sweep, from lists, ranges and rows. They are numbered, and made on demand."""

import json
import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from popsim.core.compiled import Integers
from popsim.core.errors import ScenarioError
from popsim.core.numbers import exact, read_number
from popsim.population.studies.finite import read_count
from popsim.scenario.roles import as_for_one_population

Point: TypeAlias = Mapping[str, object]  # a value for each key; None keeps the scenario's
Rows: TypeAlias = pd.DataFrame | Iterable[Point]
Axes: TypeAlias = Mapping[str, str | Iterable[object]]  # for each key, a range or its values

MOST_POINTS = 1_000_000
# A range over one of these keys is rounded to whole numbers.
_COUNTS = {
    *("size", "group_size", "opponents", "candidates"),
    *("replicates", "rounds", "seed", "mutants", "trials"),
}


class Grid:
    """Every combination of one row from each factor. The last factor changes fastest."""

    def __init__(self, vary: Axes | Rows | None, rows: Rows | None = None) -> None:
        if rows is None and not isinstance(vary, Mapping | None):
            vary, rows = None, vary
        if not isinstance(vary, Mapping | None):
            raise ScenarioError("vary: give a dict, such as {'population.size': [100, 1000]}.")
        self._factors = [] if rows is None else [_read_rows(rows)]
        for key, typed in (vary or {}).items():
            self._factors.append({str(key): _read_values(str(key), typed)})
        self.keys = [key for factor in self._factors for key in factor]
        if not self.keys:
            raise ScenarioError(
                "vary: name a key and its values, as in --vary population.size=100,1000."
            )
        self.values = {key: each for factor in self._factors for key, each in factor.items()}
        self.shape = tuple(max(map(len, factor.values()), default=1) for factor in self._factors)
        if math.prod(self.shape) > MOST_POINTS:
            raise ScenarioError(
                f"vary: that makes {math.prod(self.shape):,} points. Use at most {MOST_POINTS:,}."
            )

    def __len__(self) -> int:
        return math.prod(self.shape)

    def __getitem__(self, number: int) -> dict[str, object]:
        point: dict[str, object] = {}
        for factor, length in zip(self._factors[::-1], self.shape[::-1], strict=True):
            number, place = divmod(number, length)
            point = {key: values[place] for key, values in factor.items()} | point
        return point

    def columns(self, numbers: Integers) -> dict[str, NDArray[np.generic]]:
        """For a table: the value of each key at these points."""
        places = np.unravel_index(numbers, self.shape)
        return {
            key: _column(values)[place]
            for factor, place in zip(self._factors, places, strict=True)
            for key, values in factor.items()
        }


def describe(point: Point) -> str:
    return ", ".join(f"{key} = {_text(value)}" for key, value in point.items())


def _read_values(key: str, typed: object) -> list[object]:
    if isinstance(typed, str) and ":" in typed:
        return list(read_range(key, typed))
    if isinstance(typed, str | Mapping) or not isinstance(typed, Iterable):
        raise ScenarioError(f"{key}: give a list of values, or a range such as '0:1:11'.")
    if isinstance(typed, range) and len(typed) > MOST_POINTS:
        raise ScenarioError(f"{key}: use at most {MOST_POINTS:,} values.")
    values = [
        _plain(value) for value in (sorted(typed, key=str) if isinstance(typed, set) else typed)
    ]
    if not values:
        raise ScenarioError(f"{key} has no values. Give at least one.")
    return values


def read_range(key: str, text: str) -> list[float]:
    """FIRST:LAST:COUNT, with both ends included; and :log after it for equal ratios."""
    parts = [part.strip() for part in text.split(":")]
    if len(parts) < 3 or parts[3:] not in ([], ["log"]):
        raise ScenarioError(
            f"{key}: write a range as FIRST:LAST:COUNT or FIRST:LAST:COUNT:log, such as 0:1:11."
        )
    first, last = (exact(read_number(part, key)) for part in parts[:2])
    count = read_count(parts[2], f"{key}: in FIRST:LAST:COUNT, the count", 2, MOST_POINTS)
    if parts[3:] and min(first, last) <= 0:
        raise ScenarioError(f"{key}: a log range cannot reach 0. Use positive ends.")
    if parts[3:]:
        values = [float(f"{x:.12g}") for x in np.geomspace(float(first), float(last), count)]
    else:
        # Whole numbers divide with one rounding, as fractions do, and 20 times faster.
        step = (last - first) / (count - 1)
        unit = math.lcm(first.denominator, step.denominator)
        start, stride = int(first * unit), int(step * unit)
        values = [(start + stride * k) / unit for k in range(count)]
    if is_a_count(key) or all(x % 1 == 0 and abs(x) < 2**53 for x in values):
        return list(dict.fromkeys(map(round, values)))
    return values


def is_a_count(key: str) -> bool:
    """Below a section's own keys stand the user's names, of strategies and parameters."""
    path = as_for_one_population(key)
    if len(path) > 2:
        return path[0] == "population" and path[1] in ("counts", "committed")
    return path[-1] in _COUNTS


def _read_rows(rows: Rows) -> dict[str, list[object]]:
    """A key that a row leaves out keeps the scenario's value there."""
    if isinstance(rows, pd.DataFrame):
        rows = rows.astype(object).where(rows.notna(), None).to_dict("records")
    rows = list(rows) if isinstance(rows, Iterable) else []
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        raise ScenarioError("rows: give a DataFrame, or a list of dicts of keys and values.")
    keys = dict.fromkeys(key for row in rows for key in row)
    return {str(key): [_plain(row.get(key)) for row in rows] for key in keys}


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _column(values: list[object]) -> NDArray[np.generic]:
    """Numbers if all values are, and else text."""
    if all(isinstance(value, int) and abs(value) < 2**63 for value in values):
        return np.array(values)
    if all(isinstance(value, Real | str) and not isinstance(value, bool) for value in values):
        try:
            return np.array([float(read_number(value, "")) for value in values])
        except ScenarioError:
            pass
    return np.array([_text(value) for value in values], dtype=object)


def _text(value: object) -> str:
    if value is None:
        return "as in the scenario"
    if isinstance(value, list | tuple | dict | bool):
        return json.dumps(value, default=str, ensure_ascii=False)
    return str(getattr(value, "name", None) or getattr(value, "__name__", value))
