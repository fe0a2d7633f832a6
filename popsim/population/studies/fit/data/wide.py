"""Tables with a column for each strategy."""

import numpy as np
import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.population.studies.fit.data.columns import (
    SHAPE,
    are_whole,
    ask,
    headed,
    holds_numbers,
    numbers,
)
from popsim.population.studies.fit.data.times import TIME_HEADINGS
from popsim.population.studies.fit.data.totals import OTHER, PERCENT, ROUNDED

_TOTAL_HEADINGS = ("total", "sum", "all", "n", "size", "sample", "sample size")
_FEW = 0.1  # if counts stay below this part of another, it hardly matters whether that holds them


def strategy_columns(
    frame: pd.DataFrame, series: pd.Series, notes: list[str], *, has_total: bool
) -> list[str]:
    """All columns of numbers, if the numbers leave no other reading."""
    names = [name for name in frame if holds_numbers(frame[name])]
    if not names:
        meaning = "the columns of counts or shares, or to the one that names each row's strategy"
        raise ScenarioError(f"no column has counts. {ask('strategies', meaning, frame)}")
    table = pd.DataFrame({name: numbers(frame[name], signed=True) for name in names}, frame.index)
    table = table.dropna()
    if len(names) == 1 or table.empty:
        return names
    question = ask("strategies", "the columns of counts or shares alone", frame)
    if doubt := _other_meaning(table, series):
        raise ScenarioError(f"{doubt}. {question}")
    if add_up(table):
        return names
    if not has_total and (largest := _possible_total(table)):
        rest = table.drop(columns=largest).sum(axis=1)
        is_plain = not headed([largest], _TOTAL_HEADINGS) and are_whole(table)
        if not (is_plain and (rest <= _FEW * table[largest]).all()):
            raise ScenarioError(
                f"{largest} may be a total. If so, set total (--total) to it: any rest is then "
                f"{OTHER}. Or is it no total? {question}"
            )
        notes.append(f"{largest} is read as a strategy. If it is the total, set total (--total).")
    whole = [are_whole(table[name]) for name in names]
    if any(whole) and not all(whole):
        raise ScenarioError(
            f"{names[whole.index(False)]} may be a share or a ratio, and "
            f"{names[whole.index(True)]} a count or a sample's size. {question}"
        )
    if len(names) > 2 or (not any(whole) and table.max(axis=None) <= PERCENT):
        raise ScenarioError(
            "the columns of numbers have no fixed sum, so not all need be strategies. "
            f"{question} {SHAPE}"
        )
    return names


def _other_meaning(table: pd.DataFrame, series: pd.Series) -> str | None:
    changes = table.groupby(series, observed=True).nunique().max() > 1
    for name, column in table.items():
        if headed([name], TIME_HEADINGS):
            return f"{name} may be a time"
        if not changes[name] and (changes.any() or len(changes) > 2):
            return f"{name} never changes within a series"
        if (column.diff().iloc[1:] == 1).all() and not add_up(table):
            return f"{name} may number the rows"
    return None


def add_up(table: pd.DataFrame) -> bool:
    """Whether all rows have one sum, which shows that the columns are parts of a whole."""
    sums = table.sum(axis=1)
    sums = sums[sums != 0]
    if any(np.allclose(sums, whole, ROUNDED, 0) for whole in (1, PERCENT)):
        return True
    return np.allclose(sums, sums.max(), atol=0)


def _possible_total(table: pd.DataFrame) -> str | None:
    """A column that has room for the others in every row."""
    for name, column in table.items():
        rest = table.drop(columns=name).sum(axis=1)
        rounding = 0 if are_whole(table) else ROUNDED
        if name.casefold() != OTHER.casefold() and (rest <= column * (1 + rounding)).all():
            return name
    return None
