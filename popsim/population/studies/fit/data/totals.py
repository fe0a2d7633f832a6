"""Values beside their total. What they leave of it is one more strategy."""

from collections.abc import Sequence

import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.population.studies.fit.data.columns import are_whole

OTHER = "Other"
ROUNDED = 0.02  # shares that were rounded to two digits add up to 1 within this
PERCENT = 100


def with_rest(values: pd.DataFrame, totals: pd.Series, expected: Sequence[str]) -> pd.DataFrame:
    """Both are by series and time. The rest is `OTHER`, or the one `expected` name that is left."""
    names = ", ".join(values)
    if are_whole(totals) and not are_whole(values):
        if values.max(axis=None) <= 1:
            values = values.mul(totals, axis=0)  # shares, beside the sizes of their samples
        elif values.max(axis=None) <= PERCENT and not totals.dropna().eq(PERCENT).all():
            raise ScenarioError(
                f"{names} may be percentages or counts. Beside a total, write shares from 0 to 1, "
                "or whole counts."
            )
    rest = totals - values.sum(axis=1, skipna=False)
    rounding = 0 if are_whole(values) else ROUNDED * totals
    if len(over := rest[rest < -rounding]):
        place = over.index[0]
        raise ScenarioError(
            f"at time {place[1]:g} the total is {totals[place]:g}, which is less than {names}. "
            "Check total (--total) and strategies (--strategies)."
        )
    if values.shape[1] > 1 and not (rest > rounding).any():
        return values
    present = {name.casefold() for name in values}
    left = [name for name in expected if name.casefold() not in present]
    name = left[0] if len(left) == 1 else OTHER
    if name in values:
        raise ScenarioError(
            f"the total leaves a rest, but {name} is already a strategy. "
            f"Leave {name} out of strategies (--strategies), or remove total."
        )
    return values.assign(**{name: rest.clip(lower=0)})


def as_shares(values: pd.DataFrame) -> pd.Series:
    """The totals of a lone strategy for which none were given."""
    if values.max(axis=None) > 1:
        raise ScenarioError(
            f"a game needs two strategies, and {values.columns[0]} holds no shares from 0 to 1. "
            "Set total (--total) to the column of totals, or to 100 for percentages. Or set "
            "strategies (--strategies) to several columns, or to one of names."
        )
    return pd.Series(1.0, values.index)
