"""All that is derived from a system, as it is printed and saved."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from sympy import Expr, Symbol

from popsim.theory.symbolic.algebra import derivative, tidy
from popsim.theory.symbolic.points import Point
from popsim.theory.symbolic.system import Face, System


class Derivation(NamedTuple):
    symbols: dict[str, Symbol]
    values: dict[Symbol, Expr]  # by parameter: the scenario's own
    roles: list[list[Symbol]]  # the shares of each, or its numbers
    drift: dict[Symbol, Expr]
    jacobian: list[list[Expr]]
    points: list[Point]
    state_is: str = "shares"  # or "numbers"

    @classmethod
    def of(cls, system: System, symbols: dict[str, Symbol], points: list[Point]) -> Self:
        whole = system.drift(Face(system.roles, ends={}))
        drift = {symbol: tidy(rate, system.state) for symbol, rate in whole.items()}
        return cls(
            symbols=symbols,
            values=system.values,
            roles=[list(role) for role in system.roles],
            drift=drift,
            jacobian=[
                [tidy(derivative(rate, by), system.state) for by in drift]
                for rate in drift.values()
            ],
            points=points,
            state_is=system.state_is,
        )

    def name_of(self, symbol: Symbol) -> str:
        return next(name for name, each in self.symbols.items() if each == symbol)

    def by_name(self, by_symbol: Mapping[Symbol, Expr]) -> dict[str, Expr]:
        return {self.name_of(symbol): value for symbol, value in by_symbol.items()}
