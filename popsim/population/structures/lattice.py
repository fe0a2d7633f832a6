"""Agents in rows and columns."""

import math
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from popsim.agents.adjacency import Adjacency
from popsim.core.compiled import Integers, kernel
from popsim.core.errors import ScenarioError
from popsim.population.structures.network import Network
from popsim.scenario.schema import MOST_AGENTS, Count, Listed, Numeric, key

_DEFAULT_SIDE = 32  # about as many agents as the other structures have by default
_AROUND = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
# Whether a step down and to the right leads to a neighbor, by the number of neighbors.
# `odd` tells the black cells of a chessboard from the white ones.
_LINKED = {
    3: lambda down, right, odd: not down or (not right and down == (-1 if odd else 1)),
    4: lambda down, right, odd: not down or not right,
    6: lambda down, right, odd: down != right,
    8: lambda down, right, odd: True,
}


class Lattice(Network):
    """A grid of cells, numbered row by row."""

    structure = "lattice"
    bytes_per_neighbor = 4

    shape: Annotated[list[Count], Field(min_length=2, max_length=2), Listed] | None = key(
        None, "Shape", "Rows and columns. Default: a square of `size`, or 32 × 32."
    )
    neighbors: Annotated[Literal[3, 4, 6, 8], Numeric] = key(
        4,
        "Neighbors",
        "A cell has 4 beside it, 8 with the diagonals, 6 with one diagonal (a "
        "triangular lattice), or 3 like the joints of a brick wall (a honeycomb).",
    )
    wrap: bool = key(True, "Wrap around", "Whether opposite edges meet.")

    def fit(self, size: int | None, place: str) -> Self:
        side = math.isqrt(size) if size else _DEFAULT_SIDE
        if size and not self.shape and side**2 != size:
            raise ScenarioError(
                f"population.size = {size:,} fills no square lattice. Give {place}.shape, "
                f"or a size such as {side**2:,}."
            )
        height, width = self.shape = self.shape or [side, side]
        if not 2 <= height * width <= MOST_AGENTS:
            raise ScenarioError(f"{place}.shape: use between 2 and {MOST_AGENTS:,} cells.")
        if self.wrap and min(height, width) < 3:
            raise ScenarioError(
                f"{place}.shape: a wrapped side shorter than 3 would count a neighbor twice. "
                "Lengthen it, set wrap = false, or use structure = 'ring'."
            )
        if self.wrap and self.neighbors == 3 and (height % 2 or width % 2):
            raise ScenarioError(
                f"{place}.shape: a honeycomb wraps around only if both sides are even. "
                "Change them, or set wrap = false."
            )
        return super().fit(height * width, place)

    @property
    def grid(self) -> tuple[int, int]:
        assert self.shape
        return self.shape[0], self.shape[1]

    @cached_property
    def steps(self) -> Integers:
        """By chessboard color and neighbor: the rows down and the columns to the right."""
        linked = _LINKED[self.neighbors]
        return np.array([[step for step in _AROUND if linked(*step, odd)] for odd in (0, 1)])

    @property
    def mean_degree(self) -> float:
        return self.neighbors

    @cached_property
    def degree_range(self) -> tuple[int, int]:
        if self.wrap:
            return self.neighbors, self.neighbors
        # A corner of each color and an inside fit into five cells.
        degrees = self._build(*(min(side, 4 + side % 2) for side in self.grid)).degrees
        return int(degrees.min()), int(degrees.max())

    def adjacency(self, seed: int, replicate: int = 0) -> Adjacency:
        return self._build(*self.grid)

    def from_the_center(self, adjacency: Adjacency) -> Integers:
        rows, columns = ((np.arange(side) - (side - 1) / 2) ** 2 for side in self.grid)
        return np.argsort(np.add.outer(rows, columns).ravel(), kind="stable")

    def _build(self, height: int, width: int) -> Adjacency:
        starts = np.zeros(height * width + 1, np.int64)
        neighbors = np.empty(height * width * self.neighbors, np.uint32)
        _fill(height, width, self.steps, self.wrap, starts, neighbors)
        return Adjacency(starts, neighbors[: starts[-1]])


@kernel
def _fill(
    height: int, width: int, steps: Integers, wrap: bool, starts: Integers, neighbors: Integers
) -> None:
    filled = 0
    for row in range(height):
        for column in range(width):
            odd = (row + column) % 2
            for k in range(steps.shape[1]):
                y, x = row + steps[odd, k, 0], column + steps[odd, k, 1]
                inside = 0 <= y < height and 0 <= x < width
                if inside or wrap:
                    neighbors[filled] = y * width + x if inside else y % height * width + x % width
                    filled += 1
            starts[row * width + column + 1] = filled
