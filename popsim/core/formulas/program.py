"""Formulas as kernels call them. One compiled loop serves every formula, by its address."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from popsim.core.compiled import Compiled, Floats, call_address, signed
from popsim.core.errors import ScenarioError
from popsim.core.formulas import native
from popsim.core.formulas.scope import Formula
from popsim.core.numbers import LARGEST

FINITE = -LARGEST, LARGEST
PROBABILITY = -1e-12, 1 + 1e-12  # with room for rounding
WEIGHT = 0.0, 1e300  # a thousand of these can still be added up
RATE = -1e-12, LARGEST  # with room for rounding

# By address: a function that makes the code from its source and its constants, and that source.
SOURCES: dict[int, tuple[Callable[..., "Code"], object]] = {}


class FormulaError(ScenarioError):
    """A formula failed in a kernel, which cannot write a message. The formula has left one."""

    def __init__(self, message: str | None = None) -> None:
        super().__init__(message or native.last_failure.message)


class Player(NamedTuple):
    """An agent, as a formula sees it under `own` or `other`."""

    fitness: float
    strategy: float
    degree: float
    attributes: int  # the address of its row


ANYONE = Player(0.0, 0.0, 0.0, 0)


class Code(Compiled):
    """The machine code of a program, or of a rule's function. All are called in one way."""

    address: int
    constants: Floats

    def attempt(self, case: int, slots: Floats, own: Player, other: Player) -> float:
        """The formula's value, or NaN if that is outside the program's limits."""
        arguments = (
            own.fitness,
            other.fitness,
            own.strategy,
            other.strategy,
            own.degree,
            other.degree,
            signed(self.constants.ctypes.data),
            signed(case),
            signed(slots.ctypes.data),
            own.attributes,
            other.attributes,
        )
        return call_address(self.address, arguments)

    def evaluate(self, case: int, slots: Floats, own: Player, other: Player) -> float:
        value = self.attempt(case, slots, own, other)
        if value != value:
            raise FormulaError
        return value

    def of_fitnesses(self, case: int, own: float, other: float) -> float:
        """`evaluate`, for code that reads nothing but the two fitnesses."""
        no_slots = self.constants
        return self.evaluate(case, no_slots, Player(own, 0.0, 0.0, 0), Player(other, 0.0, 0.0, 0))

    def __reduce__(self) -> tuple[object, ...]:
        if not self.address:
            return Code, tuple(self)
        make, source = SOURCES[self.address]  # an address is for one process
        return make, (source, self.constants)


NO_CODE = Code(0, np.empty(0))  # where a kernel has a place for formulas, and none to call


def _compile(source: str, constants: Floats) -> Code:
    address = native.address_of(source)
    SOURCES[address] = _compile, source
    return Code(address, constants)


@dataclass(frozen=True)
class Program:
    """Formulas that are compiled together, and called by their number: their case."""

    cases: tuple[Formula, ...] = ()
    limits: tuple[float, float] = FINITE

    def __bool__(self) -> bool:
        return bool(self.cases)

    @cached_property
    def reads(self) -> frozenset[str]:
        return reads_of(self.cases)

    def jumps(self, held: Collection[str] = ()) -> bool:
        return any(case.jumps(held) for case in set(self.cases))

    @cached_property
    def code(self) -> Code:
        if not self.cases:
            return NO_CODE
        source, constants = native.translate(self.cases, self.limits)
        return _compile(source, np.array(constants, dtype=float))


def reads_of(formulas: Iterable[Formula]) -> frozenset[str]:
    return frozenset().union(*(formula.reads for formula in formulas))
