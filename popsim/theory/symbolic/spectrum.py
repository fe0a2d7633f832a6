"""The eigenvalues of a matrix of formulas, and when they all have a negative real part."""

from collections.abc import Mapping, Sequence

import mpmath
import sympy
from sympy import Dummy, Expr, Matrix, Symbol

from popsim.theory.symbolic.algebra import factors_of, put, square_root, tidy
from popsim.theory.symbolic.conditions import sign_of

# A polynomial's coefficients, from the highest power down. The first is 1.
Monic = tuple[Expr, ...]


class Root(sympy.Function):
    """`Root(k, 1, a, b, c)` is root `k` of `λ³ + a λ² + b λ + c`, from the lowest real part up.

    It stands for an eigenvalue without a useful closed form, and becomes a number once its
    coefficients do.
    """

    @classmethod
    def eval(cls, k: Expr, *coefficients: Expr) -> Expr | None:
        if not all(each.is_number for each in coefficients):
            return None
        # Of an exact number with roots in it, SymPy can take minutes to tell whether it is finite.
        floats = [each.evalf(30) for each in coefficients]
        if not all(each.is_finite for each in floats):
            return None
        with mpmath.workdps(30):
            numbers = [mpmath.mpc(*each.as_real_imag()) for each in floats]
            roots = mpmath.polyroots(numbers, maxsteps=2_000, extraprec=100 * len(numbers))
        rounded = sorted(map(complex, roots), key=lambda root: (root.real, root.imag))[int(k)]
        return sympy.Float(rounded.real) + sympy.I * sympy.Float(rounded.imag)


def characteristic_factors(matrix: Matrix) -> list[Monic]:
    """The factors of its characteristic polynomial, each as often as it divides that."""
    unknown, found = Dummy(), []
    for block in matrix.strongly_connected_components():
        # SymPy would multiply the entries out, slowly. So it gets a name for each.
        entries = matrix.extract(block, block)
        names = {entry: Dummy() for entry in entries if not entry.is_Rational}
        named = entries.applyfunc(lambda entry, names=names: names.get(entry, entry))
        meanings = {name: entry for entry, name in names.items()}
        coefficients = [put(each, meanings) for each in named.charpoly().all_coeffs()]
        whole = sum(each * unknown**k for k, each in enumerate(reversed(coefficients)))
        for factor, power in factors_of(whole)[1].items():
            if factor.has(unknown):
                found += [_monic(factor, unknown)] * power
    return found


def _monic(polynomial: Expr, unknown: Symbol) -> Monic:
    by_power = sympy.collect(polynomial, unknown, evaluate=False)
    degree = max(sympy.degree(power, unknown) for power in by_power)
    leading = by_power[unknown**degree]
    return tuple(tidy(by_power.get(unknown**k, 0) / leading) for k in range(degree, -1, -1))


def roots_of(factor: Monic) -> list[Expr]:
    if len(factor) == 2:
        return [tidy(-factor[1])]
    if len(factor) == 3:
        center = tidy(-factor[1] / 2)
        radius = square_root(center**2 - factor[2])
        return [center - radius, center + radius]
    if not any(factor[1::2]) and len(factor) == 5:  # a quadratic in λ², as around many cycles
        return [side * sympy.sqrt(each) for each in roots_of(factor[::2]) for side in (-1, 1)]
    return [Root(k, *factor) for k in range(len(factor) - 1)]


def hurwitz(factor: Sequence[Expr]) -> list[Expr]:
    """All roots have a negative real part just if all these are positive.

    They are the coefficients and every other Hurwitz determinant: the Routh-Hurwitz conditions in
    the short form of Liénard and Chipart. If one is negative, some real part is positive.
    """
    degree = len(factor) - 1
    names = [each if each.is_Rational else Dummy() for each in factor]
    meanings = dict(zip(names, factor, strict=True))

    def entry(row: int, column: int) -> Expr:
        k = 2 * column - row + 1
        return names[k] if 0 <= k <= degree else sympy.S.Zero

    minors = (Matrix(size, size, entry).det("berkowitz") for size in range(degree - 1, 1, -2))
    return [*factor[1:], *(put(minor, meanings) for minor in minors)]


def grows(factor: Monic, values: Mapping[Symbol, Expr]) -> bool:
    """Whether some root has a positive real part, with these values of all symbols.

    If none has, the least shift of all roots to the left makes the polynomial a stable one.
    """
    unknown, shift = Dummy(), Dummy()
    numbers = [put(each, values) for each in factor]
    signs = [sign_of(each) for each in hurwitz(numbers)]
    if -1 in signs or 0 not in signs or len(factor) <= 3:
        return -1 in signs
    shifted = sum(each * (unknown + shift) ** k for k, each in enumerate(reversed(numbers)))
    for condition in hurwitz(sympy.Poly(shifted, unknown).all_coeffs()):
        from_lowest = map(sign_of, reversed(sympy.Poly(condition, shift).all_coeffs()))
        if next(filter(None, from_lowest), 0) != 1:
            return True
    return False
