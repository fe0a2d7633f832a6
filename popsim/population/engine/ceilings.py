"""Bounds on the rates, by interval arithmetic over a box of states around the present one.

Once a run leaves its box, Python derives new bounds. The box decides only how many proposed events
are turned down, and never the law of a run.
"""

import math
from itertools import product
from typing import Self, cast

import numpy as np

from popsim.agents.habitats import Habitat
from popsim.agents.setting import Setting
from popsim.agents.world import Part, World
from popsim.core.compiled import Booleans, Floats, Integers, unsigned
from popsim.core.errors import ScenarioError
from popsim.core.formulas.intervals import Interval, NoValueError, enclosure, multiply
from popsim.core.formulas.scope import GROUP_SIZE, LIVING, ONE_AGENT, VARIABLES, Formula, Read
from popsim.games.agent_rates import KINDS

# Each box is half as wide as the last. The final one holds only the present state.
_WIDTHS = (*(0.5**k for k in range(1, 13)), 0.0)
_PADDED_FROM = 0.1  # a box this wide also reaches a fixed way out, which spares small values a trip
_FEW_AGENTS = 16
_LOOSEST = 2.0  # times the bounds in the narrowest box
_HARMLESS = 0.01  # proposals to an agent in a step, which cost about as much as a usual run
_MOST_PROPOSALS = 1e6  # likewise
_ROUNDING = 1e-9
_MOST_SPLIT_NAMES = 6
_LAST_STEP, _WIDEST = range(2)


class Ceilings(Part):
    by_kind: Floats  # of event: no agent's rate is greater, within the box
    slots: Integers  # those that the box confines
    slot_limits: Floats  # for each of those: its least and greatest value
    attribute_limits: Floats  # likewise, by attribute
    limits: Integers  # the last step, and the greatest degree
    left: Booleans  # one flag: whether an agent's attributes have left the box

    @classmethod
    def new(cls, setting: Setting) -> Self:
        """It holds nowhere until it is derived."""
        slots = {name.position for name in _names(setting) if _is_confined(name)}
        if not setting.on_network:
            slots.add(LIVING)  # which bounds the degrees
        return cls(
            by_kind=np.zeros(len(KINDS)),
            slots=np.array(sorted(slots), np.int64),
            slot_limits=np.zeros((len(slots), 2)),
            attribute_limits=np.zeros((len(setting.process.attributes), 2)),
            limits=np.zeros(2, np.int64),
            left=np.ones(1, np.bool_),
        )

    def hold(self, world: World) -> bool:
        holds = not self.left[0] and world.clock[0] <= self.limits[_LAST_STEP]
        for k in range(len(self.slots)):
            value = world.slots[unsigned(self.slots[k])]
            holds &= (self.slot_limits[k, 0] <= value) & (value <= self.slot_limits[k, 1])
        return holds and world.structure.widest() <= self.limits[_WIDEST]

    def check_agent(self, world: World, agent: int) -> None:
        if world.structure.is_alive(agent):
            for k in range(len(self.attribute_limits)):
                low, high = self.attribute_limits[k, 0], self.attribute_limits[k, 1]
                self.left[0] |= not low <= world.attributes[unsigned(agent), k] <= high

    def check_rate(self, kind: int, rate: float) -> None:
        if rate > self.by_kind[unsigned(kind)] + _ROUNDING:
            raise ScenarioError(
                "rates: a rate exceeds the bound that follows from its formula, as rounding can "
                "make it do right at a jump. Move that jump a little."
            )

    def _derive(self, setting: Setting, world: World) -> None:
        """Take the widest box whose bounds are nearly as tight as those of the narrowest."""
        present = _Present(setting, world)
        narrowest = _Box(present, width=0.0)
        tightest = narrowest.bounds()
        _refuse_wild_rates(narrowest, tightest)
        allowed = _LOOSEST * sum(tightest) + _HARMLESS / setting.dt
        for width in _WIDTHS:
            box = _Box(present, width)
            if sum(bounds := box.bounds()) <= allowed:
                break
        self.by_kind[:] = np.multiply(bounds, 1 + _ROUNDING)
        for limits, slot in zip(self.slot_limits, self.slots.tolist(), strict=True):
            limits[:] = box.of_slot(slot)
        for column, limits in enumerate(self.attribute_limits):
            limits[:] = box.of_attribute(column)
        self.limits[:] = box.last_step, box.widest
        self.left[0] = False


def _payoffs(setting: Setting) -> tuple[Formula, ...]:
    """The formulas that the rates read through a fitness."""
    assert setting.process.rates
    reads_fitness = any(kind.endswith("fitness") for kind in setting.process.rates.program.reads)
    return setting.game.program.cases if reads_fitness else ()


def _names(setting: Setting) -> set[Read]:
    assert setting.process.rates
    formulas = (*setting.process.rates.program.cases, *_payoffs(setting))
    return {name for formula in formulas for name in formula.names}


def _is_confined(name: Read) -> bool:
    return name.kind in ("environment", "number", "share") and name.position != ONE_AGENT


class _Present:
    """What all boxes around one state share."""

    def __init__(self, setting: Setting, world: World) -> None:
        self.setting, self.world, self.names = setting, world, _names(setting)
        read = {name.position for name in self.names if name.kind.endswith("attribute")}
        alive = world.strategy < setting.strategies if read else None
        self.attributes: dict[int, Interval] = {}
        for column in read:
            values = world.attributes[alive, column]
            self.attributes[column] = float(values.min()), float(values.max())


class _Box:
    """The states in which all that changes slowly is within `width` of its size."""

    def __init__(self, present: _Present, width: float) -> None:
        self.setting, self.world, self._present = present.setting, present.world, present
        self._width = width
        step = int(self.world.clock[0])
        self.last_step = 2**62
        if any(name.kind == "time" for name in present.names):
            self.last_step = step + 1 + int(width * (step + 1 / _HARMLESS))
        self._time = step * self.setting.dt, self.last_step * self.setting.dt
        self.widest = int(self._around((0, self.world.structure.widest()), _FEW_AGENTS)[1])

    def _around(self, values: Interval, padding: float) -> Interval:
        reach = self._width * max(map(abs, values))
        if self._width >= _PADDED_FROM:
            reach += self._width * padding
        return values[0] - reach, values[1] + reach

    def _within(self, values: Interval, limits: Interval) -> Interval:
        span = limits[1] - limits[0]
        low, high = self._around(values, span if math.isfinite(span) else 1.0)
        return max(low, limits[0]), min(high, limits[1])

    def of_slot(self, slot: int) -> Interval:
        environment, value = self.setting.process.environment, self.world.slots.item(slot)
        assert environment
        if slot == LIVING or slot >= environment.scope.numbers:
            low, high = self._around((value, value), _FEW_AGENTS)
            return max(math.ceil(low), 1 if slot == LIVING else 0), math.floor(high)
        if slot >= environment.scope.shares:
            return self._within((value, value), (0.0, 1.0))
        return self._within((value, value), environment.limits[slot - VARIABLES])

    def of_attribute(self, column: int) -> Interval:
        if column not in self._present.attributes:
            return -math.inf, math.inf
        limits = self.setting.process.attributes[column].limits
        return self._within(self._present.attributes[column], limits)

    @property
    def _degrees(self) -> Interval:
        if not self.setting.on_network:
            return 0, self.of_slot(LIVING)[1]
        if cast(Habitat, self.world.structure).widest():  # only links that change have one
            return 0, self.widest
        return self.setting.degrees[0], self.setting.degrees[-1]

    def _of_name(self, name: Read) -> Interval:
        if _is_confined(name):
            return self.of_slot(name.position)
        if name.kind == "time":
            return self._time
        if name.kind.endswith("attribute"):
            return self.of_attribute(name.position)
        if name.source == "fitness":
            return self._fitness()
        if name.source == "degree":
            return self._degrees
        if name.source == "strategy":
            return 0, self.setting.strategies - 1
        if name.kind == "count":
            on_network, game = self.setting.on_network, self.setting.game
            size = self._degrees[1] + 1 if on_network else game.seats + 1
            return (2 if on_network else size, size) if name.position == GROUP_SIZE else (0, size)
        return 0.0, 1.0  # a share nearby, or that of one agent

    def _fitness(self) -> Interval:
        """It includes 0, which is the fitness of an agent who has nobody to play."""
        setting, game = self.setting, self.setting.game
        payoffs = [0.0, game.matrix.min(), game.matrix.max()] if game.fixed else [0.0]
        for own, row in enumerate(() if game.fixed else game.formulas):
            for formula in set(row):
                payoffs += self.values_of(formula, own)
        games = 1.0
        if setting.revision.fitness == "total":
            degrees = setting.process.degrees
            others = degrees.range[1] if degrees and degrees.weighted else self._degrees[1]
            games = others ** max(len(game.roles) - 1, 1) + setting.process.own_games
        return multiply((min(payoffs), max(payoffs)), (games, games))

    def values_of(self, formula: Formula, strategy: int) -> list[float]:
        """Bounds on it for agents of one strategy. Empty if it has no value in the box."""
        box = {name: self._of_name(name) for name in formula.names}
        box |= {name: (strategy, strategy) for name in box if name.kind == "own.strategy"}
        values = _enclosure_if_any(formula, box)
        if all(map(math.isfinite, values)):
            return values
        # A pole such as that of `1/own.degree` may lie at an end that is a case of its own.
        pieces = [self._pieces(name, interval) for name, interval in box.items()]
        if sum(len(each) > 1 for each in pieces) > _MOST_SPLIT_NAMES:
            return values
        boxes = (dict(zip(box, intervals, strict=True)) for intervals in product(*pieces))
        return [value for each in boxes for value in _enclosure_if_any(formula, each)]

    def _pieces(self, name: Read, interval: Interval) -> list[Interval]:
        """For a name that moves in whole agents: its two ends, and what lies between them."""
        (low, high), degrees = interval, self.setting.process.degrees
        if name.source == "degree" or name.kind in ("count", "number"):
            gap = 1.0
        elif name.kind == "nearby" and degrees and not degrees.weighted:
            gap = 1 / max(self._degrees[1], 1)
        else:
            return [interval]
        between = [(low + gap, high - gap)] if low + gap <= high - gap else []
        return [(low, low), *between, (high, high)]

    def bounds(self) -> list[float]:
        """By kind of event."""
        assert self.setting.process.rates
        bounds = []
        for kind in KINDS:
            by_strategy = enumerate(self.setting.process.rates.formulas[kind])
            values = [value for own, rate in by_strategy for value in self.values_of(rate, own)]
            bounds.append(max([0.0, *values]))
        return bounds


def _enclosure_if_any(formula: Formula, box: dict[Read, Interval]) -> list[float]:
    try:
        return list(enclosure(formula.tree, box))
    except NoValueError:
        return []


def _refuse_wild_rates(box: _Box, bounds: list[float]) -> None:
    for kind, bound in zip(KINDS, bounds, strict=True):
        if not bound * box.setting.dt <= _MOST_PROPOSALS:
            size = f"may reach {bound:.3g}" if math.isfinite(bound) else "has no bound"
            raise ScenarioError(
                f"rates.{kind} {size}, as far as its formula tells, and each agent can have at "
                f"most {_MOST_PROPOSALS:.0e} events in a step. Bound it, as in min(..., 100)."
            )
