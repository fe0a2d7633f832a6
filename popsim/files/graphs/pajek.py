"""Pajek's format.

networkx's reader is not used: it takes *Edges after *Arcs for arcs, skips *Edgeslist, and merges
vertices with the same label.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from popsim.core.errors import ScenarioError
from popsim.files.graphs.links import Links, limit_size, with_directions
from popsim.files.graphs.objects import named_by_labels

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_RELATION = re.compile(r"^[ \t]*(?:\*\w+[ \t]*:[ \t]*(\d+)|(\d+):)", re.MULTILINE)


@dataclass
class _Network:
    labels: list[str]
    first_mode: int  # how many vertices are of the first kind, if there are two; otherwise 0
    links: list[tuple[int, int, float, bool]] = field(default_factory=list)  # and if one-way
    matrix: list[float] = field(default_factory=list)

    def position(self, word: str) -> int:
        return range(1, len(self.labels) + 1).index(int(word))

    def read(self, section: str, words: list[str]) -> None:
        if section == "*vertices":
            self.labels[self.position(words[0])] = words[1] if words[1:] else words[0]
        elif section == "*matrix":
            self.matrix += map(float, words)
        else:
            for source, target, weight in _links(section, words):
                ends = self.position(source), self.position(target)
                self.links.append((*ends, float(weight), "arcs" in section))

    def add_matrix(self) -> None:
        """With two modes, the rows are the first and the columns the second."""
        shape = (self.first_mode or len(self.labels), len(self.labels) - self.first_mode)
        if len(self.matrix) != shape[0] * shape[1]:
            raise ValueError(f"the matrix should have {shape[0]} rows of {shape[1]} numbers")
        for k in np.flatnonzero(self.matrix):
            row, column = divmod(int(k), shape[1])
            self.links.append((row, self.first_mode + column, self.matrix[k], not self.first_mode))


def read_pajek(text: str) -> Links:
    limit_size(0, text.count("\n") // 2)
    if len({header or prefix for header, prefix in _RELATION.findall(text)}) > 1:
        raise ScenarioError("it has several relations. Extract one in Pajek, or delete the others.")
    network, section = _Network([], 0), ""
    for number, line in enumerate(text.split("\n"), 1):
        words = [quoted or bare for quoted, bare in _WORD.findall(line)]
        if not words or words[0].startswith("%"):
            continue
        if words[0].lower() == "*vertices":
            network = _vertices(words, network)
        if words[0].startswith("*"):
            section = words[0].lower().partition(":")[0]
            continue
        try:
            network.read(section, words[1:] if words[0].endswith(":") else words)
        except (ValueError, IndexError):
            raise ValueError(f"line {number} ({line[:40]!r}) does not fit {section}") from None
    if network.matrix:
        network.add_matrix()
    table = np.array(network.links).reshape(-1, 4)
    links = Links(
        nodes=tuple(range(1, len(network.labels) + 1)),
        edges=table[:, :2].astype(np.int64),
        weights=table[:, 2] if any(table[:, 2] != 1) else None,
        data={"label": list(network.labels)},
    )
    return named_by_labels(with_directions(links, table[:, 3] == 1))


def _vertices(words: list[str], earlier: _Network) -> _Network:
    if earlier.labels:
        raise ScenarioError("it is a Pajek project with several parts. Save the network alone.")
    limit_size(int(words[1]), 0)
    first_mode = int(words[2]) if words[2:] and words[2].isdigit() else 0
    return _Network([str(k + 1) for k in range(int(words[1]))], first_mode)


def _links(section: str, words: list[str]) -> Iterator[tuple[str, str, str]]:
    if section in ("*edges", "*arcs"):
        has_weight = len(words) > 2 and not words[2].isalpha()  # or else it is a drawing option
        yield words[0], words[1], words[2] if has_weight else "1"
    elif section in ("*edgeslist", "*arcslist"):
        yield from ((words[0], other, "1") for other in words[1:])
    else:
        raise ValueError(section)
