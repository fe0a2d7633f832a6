"""The greatest value of some formulas, by branch and bound with interval arithmetic.

A box of states is cut in two until no box can hold more than a value that is known to be attained.
"""

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

from popsim.core.formulas.calculus import ONE, ZERO, derivative, switches
from popsim.core.formulas.intervals import (
    EVERYTHING,
    Interval,
    NoValueError,
    enclosure,
    holds_zero,
    multiply,
)
from popsim.core.formulas.scope import Read, names_of
from popsim.core.formulas.syntax import Tree

Box = dict[Read, Interval]

_MOST_CUTS = 1_500  # some tenths of a second. The bound then still holds, but is not the least
_TIGHT = 1e-13  # of the values' size: less than the rounding that a probability is allowed
_THINNEST = 1e-13  # of a name's range
# `x*log(x)` and `x/(x + y)` have no interval bound at 0, however thin the box. They differ from a
# pole in that they stop growing: by less than `_GROWTH`, once the boxes are thinner than `_THIN`.
_THIN, _GROWTH = 1e-6, 0.01


class Pool(NamedTuple):
    """Numbers with a fixed total, such as the counts in a group."""

    names: tuple[Read, ...]
    total: int


@dataclass(frozen=True, eq=False)
class Objective:
    """A formula, with the states at which it is to be bounded."""

    tree: Tree
    box: Box
    whole: frozenset[Read]  # the names that are whole numbers
    pools: tuple[Pool, ...]

    @cached_property
    def _slopes(self) -> dict[Read, Tree]:
        def along(name: Read) -> Tree:
            return derivative(self.tree, lambda other: ONE if other == name else ZERO)

        return {name: along(name) for name in names_of(self.tree)}

    @cached_property
    def _jumps(self) -> list[tuple[Tree, bool]]:
        return [(each.argument, each.repeats) for each in switches(self.tree) if each.jumps]

    def slopes(self, box: Box) -> dict[Read, Interval]:
        """Along each name that can still vary. Across a jump, any slope is possible."""
        found = {name: (0.0, 0.0) for name, (low, high) in box.items() if low < high}
        for name in found.keys() & self._slopes.keys():
            found[name] = _enclosure_if_any(self._slopes[name], box)
        for argument, repeats in self._jumps:
            low, high = _enclosure_if_any(argument, box)
            if repeats and math.isfinite(low):
                low, high = low - math.ceil(low), high - math.ceil(low)
            if holds_zero((low, high)):
                found |= dict.fromkeys(found.keys() & names_of(argument), EVERYTHING)
        return found

    def narrowed(self, box: Box) -> Box | None:
        """Without the values that the pools' totals rule out. None if no state is left."""
        box = dict(box)
        for names, total in self.pools:
            spare = total - sum(box[name][0] for name in names)
            excess = sum(box[name][1] for name in names) - total
            if spare < 0 or excess < 0:
                return None
            for name in names:
                low, high = box[name]
                box[name] = max(low, high - excess), min(high, low + spare)
        return box

    def mean_value_bound(self, box: Box, slopes: dict[Read, Interval]) -> tuple[float, float]:
        """The value at the state to which the slopes point, and a bound that follows from it."""
        leanings = {name: _leaning(slopes.get(name, (0.0, 0.0))) for name in box}
        best = {name: self._uphill(name, box[name], slopes.get(name, (0.0, 0.0))) for name in box}
        # What one name of a pool gains, the others lose, so only its slope beyond theirs counts.
        levels = dict.fromkeys(box, 0.0)
        for names, total in self.pools:
            spare, level = total - sum(box[name][0] for name in names), 0.0
            for name in sorted(names, key=lambda name: -leanings[name]):
                low, high = box[name]
                best[name] = min(low + spare, high)
                if best[name] > low:
                    spare, level = spare - (best[name] - low), leanings[name]
            levels |= dict.fromkeys(names, level)
        try:
            value = enclosure(self.tree, {name: (x, x) for name, x in best.items()})[1]
        except NoValueError:
            return -math.inf, math.inf
        gain = 0.0
        for name, (least, most) in slopes.items():
            if not math.isfinite(most - least):  # what falls can end higher, across a pole
                return value, math.inf
            (low, high), level = box[name], levels[name]
            moves = low - best[name], high - best[name]
            gain += multiply((least - level, most - level), moves)[1]
        return value, value + gain if math.isfinite(value) else math.inf

    def _uphill(self, name: Read, span: Interval, slope: Interval) -> float:
        if slope[0] >= 0 or slope[1] <= 0:
            return span[1] if slope[0] >= 0 else span[0]
        return self.halves(name, span)[0][1]

    def halves(self, name: Read, span: Interval) -> tuple[Interval, Interval]:
        (low, high), middle = span, (span[0] + span[1]) / 2
        if name in self.whole:
            return (low, math.floor(middle)), (math.floor(middle) + 1, high)
        return (low, middle), (middle, high)

    def width(self, name: Read, box: Box) -> float:
        """As a part of the name's range."""
        return (box[name][1] - box[name][0]) / self._range(name)

    def _range(self, name: Read) -> float:
        return self.box[name][1] - self.box[name][0]

    def upper_faces(self, box: Box, slopes: dict[Read, Interval]) -> Box:
        """The box with each name at its better end, where the formula only rises or only falls."""
        pooled = {name for pool in self.pools for name in pool.names}
        faces = dict(box)
        for name, (least, most) in slopes.items():
            if name not in pooled and math.isfinite(most - least) and (least >= 0 or most <= 0):
                faces[name] = (self._uphill(name, box[name], slopes[name]),) * 2
        return faces

    def name_to_cut(self, box: Box, slopes: dict[Read, Interval], bounded: bool) -> Read | None:
        """The one along which the formula can vary most. None if the box can be no thinner."""
        spreads = {name: max(map(abs, slopes[name])) * self.width(name, box) for name in slopes}
        steep = [name for name in slopes if spreads[name] == math.inf]
        names = [
            name
            for name in (slopes if bounded or not steep else steep)
            if name in self.whole or self.width(name, box) > _THINNEST
        ]
        if steep:
            return max(names, key=lambda name: self.width(name, box), default=None)
        return max(names, key=lambda name: spreads[name] * self._range(name), default=None)

    def is_thin(self, box: Box) -> bool:
        real = (name for name in box.keys() - self.whole if box[name][0] < box[name][1])
        return any(self.width(name, box) < _THIN for name in real)


class Maximum(NamedTuple):
    attained: float
    bound: float  # which no value exceeds. Infinite if the formula has none


def maximum(objectives: Iterable[Objective]) -> Maximum:
    search = _Search()
    for objective in objectives:
        search.examine(objective, objective.box)
    for _ in range(_MOST_CUTS):
        if search.bound - search.attained <= _TIGHT * search.size or not search.boxes:
            break
        for objective, half in search.cut():
            search.examine(objective, half)
    has_pole = search.singular and search.attained - search.when_wide > _GROWTH * search.size
    if has_pole or not math.isfinite(search.attained):
        return Maximum(search.attained, math.inf)
    is_tight = search.bound - search.attained <= _TIGHT * search.size
    return Maximum(search.attained, search.attained if is_tight else search.bound)


class _Search:
    def __init__(self) -> None:
        self.boxes: list[tuple[float, int, Objective, Box, Read]] = []  # a heap: highest, newest
        self.attained = -math.inf
        self.when_wide = -math.inf  # what was attained in boxes that were not `_THIN`
        self.size = 0.0  # of the values in those
        self.singular = False  # whether a box without a bound became too thin to cut
        # The greatest bounds of the other such boxes: those that hold a jump, and smooth ones.
        self._at_jumps = self._uncut = -math.inf
        self._order = count(step=-1)

    @property
    def bound(self) -> float:
        uncut = -math.inf if self.singular else self._uncut  # those lie beside the singular ones
        waiting = -self.boxes[0][0] if self.boxes else -math.inf
        return max(self.attained, self._at_jumps, uncut, waiting)

    def cut(self) -> Iterator[tuple[Objective, Box]]:
        _, _, objective, box, name = heapq.heappop(self.boxes)
        for half in objective.halves(name, box[name]):
            yield objective, box | {name: half}

    def examine(self, objective: Objective, whole_box: Box, thin: bool = False) -> None:
        if (box := objective.narrowed(whole_box)) is None:
            return
        try:
            bound = enclosure(objective.tree, box)[1]
        except NoValueError:
            return
        thin = thin or objective.is_thin(box)
        if bound <= self.attained and thin:
            return
        slopes = objective.slopes(box)
        if (faces := objective.upper_faces(box, slopes)) != box:
            self.examine(objective, faces, thin)
            return
        value, by_slopes = objective.mean_value_bound(box, slopes)
        bound, self.attained = min(bound, by_slopes), max(self.attained, value)
        if math.isfinite(value) and not thin:
            self.when_wide, self.size = max(self.when_wide, value), max(self.size, abs(value))
        if bound <= self.attained:
            return
        if name := objective.name_to_cut(box, slopes, bounded=bound < math.inf):
            heapq.heappush(self.boxes, (-bound, next(self._order), objective, box, name))
        elif bound == math.inf:
            self.singular = True
        elif EVERYTHING in slopes.values():
            self._at_jumps = max(self._at_jumps, bound)
        else:
            self._uncut = max(self._uncut, bound)


def _enclosure_if_any(tree: Tree, box: Box) -> Interval:
    try:
        return enclosure(tree, box)
    except NoValueError:
        return EVERYTHING


def _leaning(slope: Interval) -> float:
    middle = (slope[0] + slope[1]) / 2
    return middle if math.isfinite(middle) else 0.0
