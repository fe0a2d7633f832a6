"""Links as a source lists them, and the network that they make."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.files.sheets import TableKeys

Node = Hashable

# Either takes a few gigabytes to read, and a saved scenario lists every node and link.
MOST_NODES = MOST_LINKS = 10_000_000


class NetworkKeys(TableKeys):
    """What the user says about a network's source. None leaves it to the source."""

    weighted: bool | None = None
    directed: bool | None = None
    columns: list[object] | None = None  # two ends and any weight, by heading or position from 1


class GivenGraph(NamedTuple):
    """A network without loops or repeats, in which an undirected link is listed once."""

    nodes: tuple[Node, ...]
    edges: Integers  # source and target, as positions in `nodes`; sorted
    weights: Floats | None = None  # by edge, all above 0; None if all are 1
    directed: bool = False
    data: dict[str, list[object]] = {}
    notes: tuple[str, ...] = ()  # what was read, merged or dropped


class Links(NamedTuple):
    """What a reader found, with any loops and repeats."""

    nodes: tuple[Node, ...]
    edges: Integers
    weights: Floats | None = None  # NaN for what is no number
    directed: bool | None = None  # None if the source does not say
    data: dict[str, list[object]] | None = None
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str) -> "Links":
        return self._replace(notes=(*self.notes, *notes))


def limit_size(nodes: int, links: int | np.integer) -> None:
    if nodes > MOST_NODES or links > MOST_LINKS:
        raise ScenarioError(
            f"the network is too large. Keep to {MOST_NODES:,} nodes and {MOST_LINKS:,} links."
        )


def counted(count: int | np.integer, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def with_directions(links: Links, one_way: ArrayLike) -> Links:
    """By link, whether it leads one way. If any does, the others lead back too."""
    if not np.any(one_way):
        return links._replace(directed=False)
    return _both_ways(links, np.flatnonzero(np.logical_not(one_way)))


def _both_ways(links: Links, back: Integers) -> Links:
    edges, weights = links.edges, links.weights
    back = back[edges[back, 0] != edges[back, 1]]
    return links._replace(
        edges=np.concatenate([edges, edges[back, ::-1]]),
        weights=None if weights is None else np.concatenate([weights, weights[back]]),
        directed=True,
    )


def tidy(links: Links, keys: NetworkKeys) -> GivenGraph:
    """Apply the user's `weighted` and `directed`, drop loops, and merge repeats."""
    notes = list(links.notes)
    weighted, directed = keys.weighted, keys.directed
    limit_size(len(links.nodes), len(links.edges))
    if len(links.nodes) < 2:
        raise ScenarioError(
            f"the network has {counted(len(links.nodes), 'node')}. It needs at least 2."
        )
    if weighted and links.weights is None:
        raise ScenarioError(
            "weighted is true, but no link has a weight. Remove that key, or name the column of "
            "weights with columns."
        )
    if weighted is False and links.weights is not None:
        links = links._replace(weights=None)
        notes.append("weights ignored")
    if directed and links.directed is False:
        links = _both_ways(links, np.arange(len(links.edges)))
        notes.append("each undirected link leads both ways")
    if directed is False and links.directed:
        notes.append("directions ignored")
    directed = bool(links.directed if directed is None else directed)

    (source, target), weights = links.edges.T, links.weights
    keep = source != target
    if loops := len(keep) - np.count_nonzero(keep):
        notes.append(f"{counted(loops, 'loop')} dropped")
    if weights is not None:
        _check_weights(links, weights)
        if zeros := np.count_nonzero(keep & (weights == 0)):
            notes.append(f"{counted(zeros, 'link')} of weight 0 dropped")
            keep &= weights > 0
        weights = weights[keep]
    edges, weights, merged = _merge(source[keep], target[keep], weights, directed)
    if weights is not None and (weights == 1).all():
        weights = None
    return GivenGraph(
        nodes=links.nodes,
        edges=edges,
        weights=weights,
        directed=directed,
        data=links.data or {},
        notes=(*notes, *merged),
    )


def _check_weights(links: Links, weights: Floats) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        if weights.min(initial=0) >= 0 and np.isfinite(weights.sum()):
            return
    k = np.argmax(np.where(weights >= 0, weights, np.inf))
    a, b = (links.nodes[end] for end in links.edges[k])
    found = "no number as its weight" if np.isnan(weights[k]) else f"the weight {weights[k]:g}"
    raise ScenarioError(
        f"the link from {a!r} to {b!r} has {found}. Give each link a finite weight of 0 or more, "
        "or set weighted = false."
    )


def _merge(
    source: Integers, target: Integers, weights: Floats | None, directed: bool
) -> tuple[Integers, Floats | None, list[str]]:
    """Repeats add their weights, unless the list just gives every link from both its ends."""
    if directed:
        codes = source << 32 | target
    else:
        codes = np.minimum(source, target) << 32 | np.maximum(source, target)
    if weights is None:
        codes.sort()
    else:
        order = np.argsort(codes)
        codes, weights = codes[order], weights[order]
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    notes = []
    if repeats := len(codes) - len(starts):
        codes, note = codes[starts], "merged"
        if weights is not None:
            forward = (source < target)[order]
            there, back = (np.add.reduceat(weights * way, starts) for way in (forward, ~forward))
            mirrored = not directed and np.allclose(there, back, rtol=1e-12, atol=0)
            weights, note = (there, note) if mirrored else (there + back, "merged, adding weights")
        notes.append(f"{counted(repeats, 'repeated link')} {note}")
    return np.column_stack([codes >> 32, codes & 0xFFFF_FFFF]), weights, notes
