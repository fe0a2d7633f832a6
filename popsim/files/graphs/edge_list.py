"""Networks in text tables: an edge list with a line for each link, or an adjacency matrix."""

import re
from unicodedata import normalize

import numpy as np
import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.files.cells import SHIELD, split_text
from popsim.files.graphs.columns import (
    Columns,
    as_numbers,
    from_columns,
    is_adjacency,
    is_default_heading,
    named_ends,
    usual_columns,
    wanted_columns,
)
from popsim.files.graphs.comments import Declared, without_comments
from popsim.files.graphs.links import Links, NetworkKeys, Node, counted
from popsim.files.graphs.objects import from_matrix
from popsim.files.graphs.text_table import TextTable, is_number, too_many_cells


def read_text_table(text: str, keys: NetworkKeys) -> Links:
    text, declared = without_comments(text)
    table = TextTable(_without_attributes(text), keys)
    links = None if keys.columns or declared.konect else _read_adjacency(table)
    links = links or _read_links(table, declared)
    if table.titles:
        links = links.noting(f"{counted(table.titles, 'line')} above the heading passed over")
    if declared.two_kinds:
        links = _with_two_kinds(links)
    return links if links.directed is not None else links._replace(directed=declared.directed)


def _without_attributes(text: str) -> str:
    """networkx writes a link's data as a dict. Only its weight is kept."""
    if "{" not in text:
        return text
    if "'weight':" not in text:
        return re.sub(r"(?m)[ \t,;]\{(?:'.*)?\}$", "", text)
    text = re.sub(r"(?m)\{(?:'.*)?'weight': (?:np\.\w+\()?([^,})\n]+).*$", r"\1", text)
    return re.sub(r"(?m)\{(?:'.*)?\}$", "1", text)


def _read_adjacency(table: TextTable) -> Links | None:
    """A matrix with names above and beside it, above it only, or none. None for another table."""
    if len(table.body) > table.width + 1:
        return None
    above = list(map(table.spelled, table.heading.cells)) if table.heading else []
    beside = [table.spelled(row.cells[0]) for row in table.body]
    if len(set(above[1:])) == len(above[1:]) > 1 and beside[0] in above[1:]:
        frame = table.read(as_text=[0])
        names = list(map(table.spelled, frame[0]))
        if sorted(names) == sorted(above[1:]) and frame.columns[-1] < len(above):
            position = {name: k for k, name in enumerate(above)}
            cells = frame.reindex(columns=[position[name] for name in names], fill_value=0)
            # People leave the cells of unlinked pairs empty, and dash the diagonal.
            return from_matrix(as_numbers(cells, table.keys, zeros=("", "-")), names)
    if named_ends(above):
        return None
    numbers = as_numbers(table.read(), table.keys)
    height, width = numbers.shape
    if not above and height == width + 1 > 4:  # three numbers above three rows are a fourth link
        above, numbers = table.body[0].cells, numbers[1:]
    names = above or [str(k + 1) for k in range(width)]
    is_square = len(numbers) == width == len(set(names))
    return from_matrix(numbers, names) if is_square and is_adjacency(numbers) else None


def _read_links(table: TextTable, declared: Declared) -> Links:
    keys, heading = table.keys, table.heading
    names = heading.cells if heading else _commented_heading(declared, table.width)
    frame = table.read()
    unnamed = [k for k in frame if k >= len(names)]
    if unnamed and (table.separator == " " or not keys.columns):
        _refuse_uneven_lines(table, frame[unnamed[-1]])
    if names and unnamed and not keys.columns and keys.weighted is not False:
        raise ScenarioError(
            "its lines have more cells than its heading. Complete the heading, and put names "
            "with spaces in double quotes."
        )
    if keys.columns:
        columns = wanted_columns(keys.columns, names, table.width)
    elif declared.konect or (declared.weighted and not names and frame.shape[1] == 3):
        columns = Columns(source=0, target=1, weight=2 if 2 in frame else None)
    else:
        columns = usual_columns(frame, names, keys)
    if table.loses_spelling([frame[end] for end in columns[:2] if end in frame]):
        frame = table.read(as_text=columns[:2])
    for empty in {*columns} - {*frame, None}:
        frame[empty] = ""
    links = from_columns(frame, names, columns, keys)
    numbered = {kind.kind for kind in frame.dtypes[list(columns[:2])]} == {"i"}
    del frame  # the checks on names need its memory
    links = links._replace(nodes=tuple(map(str, links.nodes))) if numbered else _named(links, table)
    if not (names or keys.columns or declared.konect):
        _refuse_possible_heading(table, links)
    return links


def _refuse_uneven_lines(table: TextTable, last_column: pd.Series) -> None:
    """They come from a title, an adjacency list, or a name with a space."""
    if last_column.dtype.kind != "O" or (filled := last_column.to_numpy() != "").all():
        return
    if filled.mean() <= 0.5:
        raise too_many_cells(table.line_of(int(np.argmax(filled))))
    raise ScenarioError(
        f"line {table.line_of(int(np.argmin(filled)))} has fewer cells than others. "
        "Complete it, or make it a comment with #."
    )


def _commented_heading(declared: Declared, width: int) -> list[str]:
    """As in SNAP's "# FromNodeId ToNodeId"."""
    cells = [cell for row in split_text(declared.last_line)[0] for cell in row.cells]
    return cells if named_ends(cells) and len(cells) == width else []


def _named(links: Links, table: TextTable) -> Links:
    """With each name spelled in one way."""
    if not _are_plain(links.nodes):
        codes, names = pd.factorize(np.array(list(map(table.spelled, links.nodes)), object))
        links = links._replace(nodes=tuple(names), edges=codes.astype(np.int64)[links.edges])
    # A dash stands for a gap, or for no unit. With `columns`, names are taken as they are written.
    for gap in ("",) if table.keys.columns else ("", "-"):
        if gap not in links.nodes:
            continue
        row = int(np.argmax((links.edges == links.nodes.index(gap)).any(axis=1)))
        raise ScenarioError(
            f"line {table.line_of(row)} does not name two nodes. Complete it, or make it "
            "a comment with #. For nodes without links, use GraphML."
        )
    if not table.keys.columns:
        _refuse_near_namesakes(links.nodes)
    return links


def _are_plain(names: tuple[Node, ...]) -> bool:
    """Whether they are text in which nothing has two spellings."""
    if set(map(type, names)) != {str}:
        return False
    joined = "".join(map(str, names))  # far faster than name by name
    return joined.isascii() and not any(mark in joined for mark in f".+ \t\n{SHIELD}")


def _refuse_near_namesakes(names: tuple[Node, ...]) -> None:
    joined = "\0".join(map(str, names)) + "\0"
    folded = normalize("NFKC", joined).casefold().replace(".\0", "\0").split("\0")[:-1]
    if len(set(folded)) == len(names):
        return
    spellings: dict[str, Node] = {}
    for name, plain in zip(names, folded, strict=True):
        if (other := spellings.setdefault(plain, name)) != name:
            raise ScenarioError(
                f"{other!r} and {name!r} may be one node. Spell them alike, or set the key "
                "columns, such as [1, 2], to take all names as they are written."
            )


def _refuse_possible_heading(table: TextTable, links: Links) -> None:
    """A first line whose names, unlike those of most links, never return or are no numbers."""
    first = table.body[0]
    ends = [first.cells[k] for k in first.filled[:2]]
    by_pandas = table.separator == "," and is_default_heading(first.cells)
    if len(links.edges) == 1 or (all(map(is_number, ends)) and not by_pandas):
        return
    never_return = np.count_nonzero(links.edges < 2) == 2 and len({*links.edges[0]}) == 2
    above_numbers = all(is_number(cell) for row in table.body[1:] for cell in row.cells[:2])
    if never_return or (above_numbers and not by_pandas):
        raise ScenarioError(
            f"line {first.number} could be a heading or a link. Set the key columns to {ends} "
            "if it is a heading, or to [1, 2] if it is a link."
        )


def _with_two_kinds(links: Links) -> Links:
    """The left and the right column each number their own nodes."""
    codes, kept = pd.factorize((2 * links.edges + [0, 1]).ravel())
    sides: list[object] = [("left", "right")[code % 2] for code in kept]
    names = tuple(
        f"{side} {links.nodes[code // 2]}" for side, code in zip(sides, kept, strict=True)
    )
    edges = codes.astype(np.int64).reshape(-1, 2)
    return links._replace(nodes=names, edges=edges, data={"side": sides}).noting(
        "two kinds of node"
    )
