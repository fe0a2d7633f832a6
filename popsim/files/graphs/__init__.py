"""Users' own networks, from files and from Python objects."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.files.cells import inside
from popsim.files.graphs.columns import from_frame
from popsim.files.graphs.edge_list import read_text_table
from popsim.files.graphs.formats import read_format
from popsim.files.graphs.links import GivenGraph, Links, NetworkKeys, Node, tidy
from popsim.files.graphs.objects import from_list, from_matrix, from_networkx
from popsim.files.sheets import as_csv, is_workbook, text_of

__all__ = ["GivenGraph", "Node", "read_network"]


def read_network(
    source: object, key: str, nodes: Sequence[Node] | None = None, **given: object
) -> GivenGraph:
    """Read a network. Nodes keep the source's order, and links are sorted by their nodes'.

    Args:
        source: A file's path, a networkx graph, a DataFrame or array of links, an adjacency
            matrix, a list of `[a, b]` or `[a, b, weight]`, or a `GivenGraph`.
        key: The scenario's key that gave the source. Each refusal begins with it.
        nodes: Beside a list of links, the first nodes, which need have no link.
        given: Any `NetworkKeys`.
    """
    keys = NetworkKeys.model_validate(given)
    if isinstance(source, Path):
        return _from_file(source, f"{key} ({source.name})", keys)
    with inside(key):
        keys.refuse("sheet", "decimal", "encoding", because="it is no file")
        if isinstance(source, pd.DataFrame | np.ndarray) and source.ndim == 2:
            return tidy(from_frame(pd.DataFrame(source), keys), keys)
        keys.refuse("columns", because="only an edge list or a DataFrame has columns")
        return tidy(_from_object(source, nodes or ()), keys)


def _from_file(path: Path, place: str, keys: NetworkKeys) -> GivenGraph:
    text = None if is_workbook(path) else text_of(path, keys)
    with inside(place):
        content, notes = text or as_csv(path, keys)
        if links := read_format(content):
            keys.refuse("columns", "decimal", because="only an edge list or a matrix needs it")
        else:
            links = read_text_table(content, keys)
        return tidy(links.noting(*notes), keys)


def _from_object(source: object, nodes: Sequence[Node]) -> Links:
    if isinstance(source, GivenGraph):
        return Links(*source)
    if isinstance(source, list | tuple):
        return from_list(source, nodes)
    if hasattr(source, "is_multigraph"):
        return from_networkx(source)
    if hasattr(source, "tocoo"):
        return from_matrix(source)
    raise ScenarioError(
        f"a {type(source).__name__} is no network. Pass a networkx graph, a DataFrame or a SciPy "
        "sparse matrix, or name a file with the key file."
    )
