"""Tables whose rows name their strategy: a row for each count, or for each subject."""

from collections.abc import Collection

import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.core.formulas.scope import ROW_AND_COLUMN
from popsim.population.studies.fit.data.columns import (
    ColumnKeys,
    are_whole,
    ask,
    existing,
    headed,
    holds_numbers,
    is_fixed_by,
    labels,
    listed,
    numbers,
)
from popsim.population.studies.fit.data.treatments import (
    COUNT_ROWS,
    ROWS,
    Places,
    choose_one,
    recurs,
    refuse_repeats,
    repeats,
)

_STRATEGY_HEADINGS = ("strategy", "type", "species", "strain")
_VALUE_HEADINGS = ("count", "share", "frequency", "abundance", "value", "n")


def naming_column(frame: pd.DataFrame, places: Places, keys: ColumnKeys) -> str | None:
    """The column that names each row's strategy, or None if strategies have their own columns."""
    named = listed(keys.strategies)
    if named and {*named} <= {*frame}:
        if len(named) > 1:
            return None
        column = frame[named[0]]
        if keys.values is not None or not holds_numbers(column):
            return named[0]
        # Numbers are codes for strategies if there are fewer of them than rows at one time.
        rows_at_a_time = column.groupby([*places], observed=True).size().median()
        are_codes = are_whole(numbers(column, signed=True)) and column.nunique() < rows_at_a_time
        return named[0] if are_codes and keys.total is None else None
    found = headed(frame, _STRATEGY_HEADINGS)
    if len(found) > 1:
        meaning = "the column that names them"
        raise ScenarioError(f"the strategies are unclear. {ask('strategies', meaning, found)}")
    return found[0] if found else None


def read_tidy(
    frame: pd.DataFrame, places: Places, naming: str, values: str | None, expected: Collection[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """A column for each strategy, by series and time, and what each column that was used gave.

    `expected` has the labels of a scenario's strategies, if there is one.
    """
    names, roles = labels(frame[naming]).astype(str), {naming: "strategies"}
    if "population" in frame:  # a trajectory tells the roles apart by it
        populations = frame["population"].astype(str)
        with_roles = names + " (" + populations + ")"
        if not expected and _are_roles(populations, names):
            raise ScenarioError(
                "the column population tells several roles apart, and a game of roles is fitted "
                "only from a scenario. Give one, and the parameters that are free."
            )
        needs_role = with_roles.isin(expected) | ({*populations} == {*ROW_AND_COLUMN})
        if needs_role.any() or {*populations} < {*ROW_AND_COLUMN}:
            roles["population"] = "populations"
            names = names.mask(needs_role, with_roles)
    unused, keys = frame.drop(columns=[*roles]), [*places, names]
    if values is None and repeats(keys).any() and _are_subjects(unused, places, names):
        values = ROWS
    if values == ROWS and ROWS not in frame:
        counts = names.groupby(keys, observed=True).size().unstack(fill_value=0)
        return counts[names.unique()], roles | {naming: "counts of rows by strategy"}
    column = _value_column(unused, naming, values)
    refuse_repeats(unused.drop(columns=column), places, names)
    long = pd.Series(numbers(frame[column]), pd.MultiIndex.from_arrays(keys))
    return long.unstack()[names.unique()], roles | {column: "values"}


def _are_roles(populations: pd.Series, names: pd.Series) -> bool:
    """Replicates may stand under that heading too, but they have the same strategies."""
    own_strategies = populations.nunique() > 1 and is_fixed_by(populations, [names])
    return own_strategies or {*populations} == {*ROW_AND_COLUMN}


def _are_subjects(unused: pd.DataFrame, places: Places, names: pd.Series) -> bool:
    """Whether the rows are to be counted. Refuses subjects who may be in different treatments."""
    varying = [column for _, column in unused.items() if column.nunique() > 1]
    subject = next((each for each in varying if _follows_subjects(each, places, names)), None)
    if subject is not None:
        subjects = subject.nunique()
        of_subjects = [each for each in varying if is_fixed_by(each, [places.series, subject])]
        dividers = [each for each in of_subjects if each.nunique() < subjects]
    elif any(map(holds_numbers, varying)) or headed(unused, _VALUE_HEADINGS):
        return False
    else:
        dividers = [each for each in varying if recurs(each)]
    for column in dividers:
        if not is_fixed_by(column, [*places]):  # the others are asked about with the series
            raise ScenarioError(
                f"{choose_one(column)} If it tells separate populations of one game apart, name "
                f"it in series. {COUNT_ROWS}"
            )
    return True


def _follows_subjects(column: pd.Series, places: Places, names: pd.Series) -> bool:
    """Whether each of its values has one row at most times, and some change their strategy."""
    times_seen = places.time.groupby([places.series, column], observed=True).size()
    return (
        not repeats([*places, column]).any()
        and times_seen.median() > places.time.nunique() / 2
        and not is_fixed_by(names, [places.series, column])
    )


def _value_column(unused: pd.DataFrame, naming: str, typed: str | None) -> str:
    found = existing(listed(typed), unused.columns, "values") or headed(unused, _VALUE_HEADINGS)[:1]
    found = found or [name for name in unused if holds_numbers(unused[name])]
    if len(found) != 1:
        raise ScenarioError(
            f"{naming} is read as the strategy of each row. "
            f"{ask('values', 'the column of counts or shares', unused)} {COUNT_ROWS} "
            "If each strategy has a column, set strategies to them all."
        )
    return found[0]
