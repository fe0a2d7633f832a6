"""What the Jacobian at a rest point says about its stability."""

from collections.abc import Sequence
from itertools import chain, combinations

import sympy
from sympy import Expr, Matrix, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from popsim.theory.symbolic.algebra import derivative, factors_of, put, roots_in, tidy, undefined
from popsim.theory.symbolic.conditions import all_positive, with_values
from popsim.theory.symbolic.spectrum import (
    Monic,
    characteristic_factors,
    grows,
    hurwitz,
    roots_of,
)
from popsim.theory.symbolic.system import Face, System

_NO_DERIVATIVE = sympy.S.One, sympy.nan


class Linearization:
    """At a `state` on a face. The `ties` are expressions that are known to be 0."""

    def __init__(
        self, system: System, face: Face, state: dict[Symbol, Expr], ties: Sequence[Expr]
    ) -> None:
        self._system, self._state = system, state
        self._pushes = system.pushes(face, state)
        # Only mutation lets an absent strategy give rise to another. Without it, the Jacobian need
        # only be worked out within the face.
        present = face.present
        if system.mutates:
            roles = zip(system.roles, present, strict=True)
            present = tuple(role if alive else () for role, alive in roles)
        self._face = Face(present, {each: state[each] for each in self._pushes})
        self._drift = system.drift(self._face)
        self._jumps = system.jumps_at_extinction(self._face)
        if self._jumps:
            self._factors = [_NO_DERIVATIVE] * (len(state) - len(self._pushes))
            self._switches = [sympy.S.Zero]
        else:
            self._factors = [*self._of_invaders(ties), *self._within_face(ties)]
            self._switches = self._distances_from_switches()
        self._conditions = list(chain(*map(hurwitz, self._factors)))

    def eigenvalues(self) -> list[Expr]:
        """NaN where there is no derivative."""
        return list(chain(*map(roots_of, self._factors)))

    def stable_if(self, given: Sequence[Expr] = ()) -> Boolean:
        """That every eigenvalue has a negative real part, where each of `given` is positive."""
        positive = [*self._conditions, *self._pushes.values()]
        return all_positive(positive, nonzero=self._switches, given=given)

    def smooth_if(self) -> Boolean:
        """That it lies on no jump or kink."""
        return all_positive([], nonzero=self._switches)

    def unstable_here(self) -> Boolean:
        """Whether some real part is positive at the scenario's values. On a continuum, where."""
        values = self._system.values
        if self._jumps:  # it is still unstable if one strategy alone grows away from it
            rates = [put(rate, self._state) for rate in self._system.lone_growth(self._face)]
            growing = [sympy.Gt(rate, 0, evaluate=False) for rate in rates if not undefined(rate)]
            return sympy.Or(*(with_values(each, values) for each in growing))
        smooth = with_values(self.smooth_if(), values)
        numbers = [put(coefficient, values) for coefficient in chain(*self._factors)]
        if not any(number.free_symbols for number in numbers):
            return smooth & sympy.S(any(grows(factor, values) for factor in self._factors))
        negative = [
            sympy.Lt(each, 0, evaluate=False) for each in self._conditions if not undefined(each)
        ]
        return smooth & sympy.Or(*(with_values(each, values) for each in negative))

    def _of_invaders(self, ties: Sequence[Expr]) -> list[Monic]:
        factors: list[Monic] = []
        for block in self._system.invasions(self._face):
            if len(block) == 1:
                factors.append((sympy.S.One, _tidy_under(ties, put(-block[0], self._state))))
            else:
                factors += self._factors_of(list(block), block.rows, ties)
        return factors

    def _within_face(self, ties: Sequence[Expr]) -> list[Monic]:
        slopes = [derivative(rate, by) for rate in self._drift.values() for by in self._drift]
        return self._factors_of(slopes, len(self._drift), ties)

    def _factors_of(self, slopes: list[Expr], size: int, ties: Sequence[Expr]) -> list[Monic]:
        """Those of the characteristic polynomial of a matrix with these entries, at the state."""
        # Formulas swell if their roots are multiplied out. So meanwhile each root is a symbol `s`,
        # with a tie such as `s**2 - a`.
        names = {root: sympy.Dummy() for root in roots_in(sympy.Tuple(*self._state.values()))}
        meanings = {name: root for root, name in names.items()}
        ties = [*ties, *(s**root.exp.q - root.base**root.exp.p for root, s in names.items())]
        state = {symbol: value.xreplace(names) for symbol, value in self._state.items()}

        slopes = [_tidy_under(ties, put(slope, state)) for slope in slopes]
        if any(map(undefined, slopes)):
            return [_NO_DERIVATIVE] * size
        return [
            tuple(tidy(put(_tidy_under(ties, each), meanings)) for each in factor)
            for factor in characteristic_factors(Matrix(size, size, slopes))
        ]

    def _distances_from_switches(self) -> list[Expr]:
        """If one of these is 0, the state lies on a jump or kink, where no linearization holds."""
        formulas = sympy.Tuple(*self._system.formulas)
        gaps = [each.lhs - each.rhs for each in formulas.atoms(Relational)]
        gaps += [step.args[0] - step for step in formulas.atoms(sympy.floor)]
        # A kink matters only where a derivative is taken.
        for kink in sympy.Tuple(*self._drift.values()).atoms(sympy.Max, sympy.Min):
            gaps += [first - second for first, second in combinations(kink.args, 2)]
        moving = [gap for gap in gaps if gap.free_symbols - self._system.values.keys()]
        return [put(self._system.on(self._face, gap), self._state) for gap in moving]


def _tidy_under(ties: Sequence[Expr], expression: Expr) -> Expr:
    """0 if it has a tie as a factor."""
    for tie in ties:
        zeros = [factor for factor, power in factors_of(tie)[1].items() if power > 0]
        powers = factors_of(expression)[1]
        if zeros and all(powers.get(zero, 0) > 0 for zero in zeros):
            return sympy.S.Zero
    return tidy(expression)
