"""Building the tables and summaries of results."""

import math
from collections.abc import Mapping, Sequence
from typing import SupportsFloat

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# Numbers, or names with an array of positions in them, where -1 is a blank.
Column = ArrayLike | tuple[Sequence[object], ArrayLike]


def tidy(columns: Mapping[str, Column]) -> pd.DataFrame:
    """One row for each cell of arrays that broadcast together. Text is `(names, codes)`."""
    arrays = [column[1] if isinstance(column, tuple) else column for column in columns.values()]
    table = {}
    for (name, column), array in zip(columns.items(), np.broadcast_arrays(*arrays), strict=True):
        table[name] = array.flatten()
        if isinstance(column, tuple):
            table[name] = pd.Index(column[0]).array.take(table[name], allow_fill=True)
    return pd.DataFrame(table, copy=False)


def finite_or_none(number: SupportsFloat) -> float | None:
    """JSON has no infinity and no NaN."""
    return float(number) if math.isfinite(number) else None
