"""Networks in Python: lists of links, networkx graphs and matrices."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.files.graphs.links import Links, Node, counted, limit_size, with_directions

if TYPE_CHECKING:
    import networkx
    from scipy.sparse import sparray

Data = dict[str, object]  # of a node or a link


def from_list(links: Sequence[Any], nodes: Sequence[Node]) -> Links:
    """Nodes that `nodes` lacks follow as they appear. Names are all integers, or all text."""
    if not all(isinstance(link, list | tuple) and len(link) in (2, 3) for link in links):
        raise ScenarioError("write each link as a pair of node names, with or without a weight.")
    ends = [end for link in links for end in link[:2]]
    numbered = all(issubclass(kind, Integral) for kind in set(map(type, chain(nodes, ends))))
    spell: Callable[[Any], Node] = int if numbered else str
    if not numbered:
        check_names({repr(node): node for node in nodes}.values())
    ends = list(map(spell, ends))
    names = tuple(dict.fromkeys(chain(map(spell, nodes), ends)))
    weights, notes = _weights([link[2] if len(link) == 3 else None for link in links])
    return Links(names, _positions(names, ends), weights, notes=notes)


def from_networkx(graph: "networkx.Graph") -> Links:
    # networkx's GraphML reader keeps the file's defaults apart.
    usual_node, usual_link = (graph.graph.get(f"{kind}_default", {}) for kind in ("node", "edge"))
    nodes = {
        int(node) if isinstance(node, np.integer) else node: usual_node | data
        for node, data in graph.nodes.items()
    }
    links = [(a, b, usual_link | data) for a, b, data in graph.edges(data=True)]
    return from_items(nodes, links, one_way=[])._replace(directed=graph.is_directed())


def from_items(
    nodes: Mapping[Node, Data],
    links: Sequence[tuple[Node, Node, Data]],
    one_way: list[bool],
    weight_names: Sequence[str] = ("weight",),
) -> Links:
    """The weight is the first of `weight_names` that links have, in any letter case."""
    check_names(nodes)
    fields = dict.fromkeys(field for *_, data in links for field in data)
    weight = next((f for name in weight_names for f in fields if str(f).lower() == name), "weight")
    weights, notes = _weights([data.get(weight) for *_, data in links])
    if unused := [str(field) for field in fields if field not in (weight, "id")]:
        notes += (f"link data not used: {', '.join(unused)}",)
    fields = dict.fromkeys(chain.from_iterable(nodes.values()))
    by_field = {str(field): [data.get(field) for data in nodes.values()] for field in fields}
    edges = _positions(tuple(nodes), (end for link in links for end in link[:2]))
    return with_directions(Links(tuple(nodes), edges, weights, data=by_field, notes=notes), one_way)


def named_by_labels(links: Links) -> Links:
    """The labels are the names that users know, if each node has one of its own."""
    data = dict(links.data or {})
    labels = [str(label) for label in data.get("label", ()) if label not in (None, "")]
    if len(set(labels)) < len(links.nodes):
        return links._replace(nodes=tuple(map(str, links.nodes)))
    data.pop("label", None)
    return links._replace(nodes=tuple(labels), data=data)


def from_matrix(matrix: "Floats | sparray", nodes: Sequence[Node] | None = None) -> Links:
    """A dense or sparse adjacency matrix, whose row `i` says whom `i` reaches."""
    from scipy import sparse

    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        shape = " by ".join(map(str, matrix.shape))
        raise ScenarioError(f"the matrix is {shape}. Give a square adjacency matrix.")
    if matrix.dtype.kind not in "biuf":
        raise ScenarioError(f"the matrix holds {matrix.dtype}. Give real numbers.")
    links = np.count_nonzero(matrix) if isinstance(matrix, np.ndarray) else matrix.nnz
    limit_size(matrix.shape[0], links)
    matrix = sparse.csr_array(matrix, dtype=float, copy=True)
    matrix.eliminate_zeros()
    directed = bool((matrix != matrix.T).nnz)
    found = (matrix if directed else sparse.triu(matrix)).tocoo()
    edges = np.column_stack([found.row, found.col]).astype(np.int64)
    names = tuple(range(matrix.shape[0]) if nodes is None else nodes)
    weights = None if (found.data == 1).all() else found.data
    return Links(names, edges, weights, directed, notes=("adjacency matrix",))


def check_names(nodes: Iterable[Node]) -> None:
    """Saved results and the command line know a node by its printed name."""
    seen = set()
    for name in map(str, nodes):
        if name in seen:
            raise ScenarioError(f"two nodes have names that print alike, as {name!r}. Rename one.")
        seen.add(name)


def _positions(nodes: Sequence[Node], ends: Iterable[Node]) -> Integers:
    position = {node: k for k, node in enumerate(nodes)}
    return np.fromiter(map(position.__getitem__, ends), np.int64).reshape(-1, 2)


def _weights(given: Sequence[object]) -> tuple[Floats | None, tuple[str, ...]]:
    """As in networkx, a link without a weight weighs 1."""
    missing = sum(weight is None for weight in given)
    if missing == len(given):
        return None, ()
    notes = (f"weight 1 given to {counted(missing, 'link')} without one",) if missing else ()
    return np.fromiter(map(_weight, given), float), notes


def _weight(given: Any) -> float:
    try:
        return 1.0 if given is None else float(given)
    except (TypeError, ValueError, OverflowError):
        return np.nan
