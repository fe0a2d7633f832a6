"""A table as a network: an adjacency matrix, or an edge list and what its columns mean."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError, suggest
from popsim.files.graphs.links import Links, NetworkKeys, Node, counted, with_directions
from popsim.files.graphs.objects import check_names, from_matrix
from popsim.files.values import AmbiguousError, ValueReader

# What networkx, igraph, Gephi, SNAP and sociologists write above a link's two ends.
_END_HEADING = re.compile(
    r"(?:(?P<source>source|from|src|ego|sender)|(?P<target>target|to|dst|alter|receiver)"
    r"|node|vertex|agent|id(?=.)|v(?=[12]$))[ _]?(node)?[ _]?(id)?[ _]?[12ab]?",
    re.IGNORECASE,
)
_WEIGHT_HEADINGS = ("weight", "weights", "w", "value")
_KINDS_OF_LINK = {"directed", "undirected", "mutual"}  # in Gephi's column Type
_FEW = 10  # so few and so small weights may well be listed in rising order
_EARLIEST_TIME = 10**8  # in seconds since 1970; no count or strength is that large in every row


class Columns(NamedTuple):
    """Positions, from 0."""

    source: int
    target: int
    weight: int | None = None


def from_frame(frame: pd.DataFrame, keys: NetworkKeys) -> Links:
    numbered = isinstance(frame.columns, pd.RangeIndex)
    if not keys.columns and len(frame) == frame.shape[1] and set(frame.index) == set(frame.columns):
        numbers = as_numbers(frame, keys)
        if not numbered or is_adjacency(numbers):
            check_names(frame.index)
            order = frame.columns.get_indexer(frame.index)
            return from_matrix(numbers[:, order], frame.index.tolist())
    heading = [] if numbered else [str(name).strip() for name in frame.columns]
    frame = frame.set_axis(range(frame.shape[1]), axis=1)
    if keys.columns:
        columns = wanted_columns(keys.columns, heading, frame.shape[1])
    else:
        columns = usual_columns(frame, heading, keys)
    for end in columns[:2]:
        if frame[end].isna().any():
            row = frame.index[frame[end].isna()][0]
            raise ScenarioError(f"row {row} does not name two nodes. Complete or drop it.")
    links = from_columns(frame, heading, columns, keys)
    # A column with a missing value, or beside weights in one array, holds its integers as floats.
    nodes = [int(n) if isinstance(n, float) and n.is_integer() else n for n in links.nodes]
    check_names(nodes)
    return links._replace(nodes=tuple(nodes))


def is_adjacency(numbers: Floats) -> bool:
    """Whether a square of numbers without names is a matrix, and not a very short edge list."""
    if len(numbers) < 3 or np.isnan(numbers).any():
        return False
    symmetric = len(numbers) > 3 and (numbers == numbers.T).all()
    return bool(symmetric or not numbers.diagonal().any() or np.isin(numbers, (0, 1)).all())


def is_default_heading(cells: list[str]) -> bool:
    """Whether it is empty, or what pandas and R write above columns that have no names."""
    names = [cell for cell in cells if cell]
    return any(
        names == [f"{prefix}{start + k}" for k in range(len(names))]
        for prefix, start in (("", 0), ("V", 1), ("X", 1))
    )


def named_ends(heading: list[str]) -> tuple[int, int] | None:
    """The columns of source and target, if the heading names them."""
    ends = {k: found for k, name in enumerate(heading) if (found := _END_HEADING.fullmatch(name))}
    if len(ends) != 2 or is_default_heading(heading):
        return None
    first, second = ends
    return (second, first) if ends[first]["target"] and ends[second]["source"] else (first, second)


def wanted_columns(wanted: Sequence[object], heading: list[str], width: int) -> Columns:
    positions = []
    for column in wanted:
        if isinstance(column, str) and column in heading:
            positions.append(heading.index(column))
        elif isinstance(column, str):
            remedy = suggest(column, heading) if heading else "Give positions, such as [1, 2]."
            raise ScenarioError(f"columns: no column is headed {column!r}. {remedy}")
        elif isinstance(column, int | np.integer) and 1 <= column <= width:
            positions.append(int(column) - 1)
        else:
            raise ScenarioError(f"columns: there is no column {column!r}. Use 1 to {width}.")
    if len(positions) not in (2, 3) or len(set(positions)) < len(positions):
        raise ScenarioError("columns: name two different columns, and a third for any weights.")
    return Columns(*positions)


def usual_columns(frame: pd.DataFrame, heading: list[str], keys: NetworkKeys) -> Columns:
    """The columns that the heading names, or else two ends and perhaps a weight, in this order."""
    names = [name.lower() for name in heading]
    weight = next((names.index(name) for name in _WEIGHT_HEADINGS if name in names), None)
    if ends := named_ends(heading):
        return Columns(*ends, weight)
    # pandas and R leave the heading empty above their row numbers.
    rest = [k for k in frame if k != weight and (not heading or any(heading[k : k + 1]))]
    if len(rest) == 2:
        return Columns(rest[0], rest[1], weight)
    doubt = "does not show which are a link's two ends"
    if len(rest) == 3 and is_default_heading(heading):
        doubt = _doubt_about_weights(frame[rest], keys)
    if not doubt:
        return Columns(*rest)
    example = list(heading[:3]) if heading else [1, 2, 3]
    examples = f"{example[:2]} or {example}" if len(rest) > 2 else f"{example[:2]}"
    advice = "Put names with spaces in double quotes."
    if len(frame) > 3 and abs(len(frame) - frame.shape[1]) <= 1:
        advice = "If it is a matrix, give its rows the same names as its columns."
    raise ScenarioError(
        f"it has {counted(frame.shape[1], 'column')}, and {doubt}. Name the ends, and any "
        f"weight, with the key columns, as in columns = {examples}. {advice}"
    )


def _doubt_about_weights(frame: pd.DataFrame, keys: NetworkKeys) -> str:
    """Three columns could also be two ends and a time, or a time and two ends."""
    sample = frame.iloc[:: 1 + len(frame) // 10_000]  # shows the columns' nature at little cost
    first, second = (pd.to_numeric(sample[k], "coerce").to_numpy(float) for k in sample.columns[:2])
    third = as_numbers(sample.iloc[:, 2:], keys).ravel()
    if np.isnan(third).mean() > 0.5:
        return "the third holds no weights"
    if keys.weighted:
        return ""
    by_chance = len(set(third)) < 3 or max(len(third), third[-1]) < _FEW
    rises = not by_chance and (third[1:] >= third[:-1]).all()
    if keys.weighted is None and (rises or (third >= _EARLIEST_TIME).all()):
        return "the third could be times"
    if (second == third).any() or np.isnan(second).any() or (third != third.round()).any():
        return ""
    numbers_the_rows = (np.diff(first) == 1).all() and (first == second).any()
    # A link's two ends share many names. Weights share some by chance, hence the margin.
    if numbers_the_rows or 2 * _overlap(first, second) < _overlap(second, third):
        return "the last two could be the ends"
    return ""


def _overlap(some: Floats, others: Floats) -> float:
    return len(np.intersect1d(some, others)) / len(np.union1d(some, others))


def from_columns(
    frame: pd.DataFrame, heading: list[str], columns: Columns, keys: NetworkKeys
) -> Links:
    """Nodes are numbered as they appear, row by row and from the left."""
    edges, nodes = _factorize(*(frame[k] for k in sorted(columns[:2])))
    weights = None if columns.weight is None else as_numbers(frame[[columns.weight]], keys).ravel()
    kind = next((k for k, name in enumerate(heading) if name.lower() == "type"), None)
    kinds = None if kind is None else frame[kind].astype(str).str.strip().str.lower()
    if kinds is None or not kinds.isin(_KINDS_OF_LINK).all():
        kind = kinds = None

    def named(column: int) -> str:
        return repr(heading[column]) if any(heading[column : column + 1]) else str(column + 1)

    notes = [f"edge list from columns {named(columns.source)} and {named(columns.target)}"]
    if columns.weight is not None:
        notes[0] += f", with weights in {named(columns.weight)}"
    if unused := [named(k) for k in frame if k not in (*columns, kind)]:
        notes.append(f"columns not used: {', '.join(unused)}")
    edges = edges if columns.source < columns.target else edges[:, ::-1]
    links = Links(nodes, edges, weights, notes=tuple(notes))
    return links if kinds is None else with_directions(links, kinds == "directed")


def _factorize(left: pd.Series, right: pd.Series) -> tuple[Integers, tuple[Node, ...]]:
    if left.dtype.kind == right.dtype.kind == "i":
        # There are far fewer nodes than ends, and a small hash table is twice as fast.
        ends = np.column_stack([left, right]).ravel()
        codes, nodes = pd.factorize(ends, size_hint=len(ends) // 10)
    else:
        # Text is coded fastest column by column. The codes are then put in the rows' order.
        if left.dtype != right.dtype:
            left, right = left.astype(object), right.astype(object)
        codes, nodes = pd.factorize(pd.concat([left, right], ignore_index=True))
        codes = codes.astype(np.int32).reshape(2, -1).T.ravel()  # half the memory of int64
        codes, order = pd.factorize(codes, size_hint=len(nodes))
        nodes = nodes.to_numpy()[order]
    return codes.astype(np.int64, copy=False).reshape(-1, 2), tuple(nodes.tolist())


def as_numbers(frame: pd.DataFrame, keys: NetworkKeys, zeros: Sequence[str] = ()) -> Floats:
    """With NaN for what is no number. Text is read as in a payoff table."""
    numbers = np.empty(frame.shape)
    worded = np.array([not pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes], bool)
    numbers[:, ~worded] = frame.loc[:, ~worded].to_numpy(float, na_value=np.nan)
    codes, cells = pd.factorize(frame.loc[:, worded].to_numpy(object, na_value="").ravel())
    texts = [str(cell).strip() for cell in cells]
    reader = ValueReader(texts, ",", decimal=keys.decimal, may_pair=False)
    values = np.array([0.0 if text in zeros else _number(text, reader) for text in texts])
    numbers[:, worded] = values[codes].reshape(len(frame), worded.sum())
    return numbers


def _number(text: str, reader: ValueReader) -> float:
    try:
        (value,) = reader.read(text)
        return float(value)
    except AmbiguousError:
        raise ScenarioError(f"{text!r} has two readings. Set decimal to ',' or '.'.") from None
    except (ValueError, OverflowError):
        return np.nan
