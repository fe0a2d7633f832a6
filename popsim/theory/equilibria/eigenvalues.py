"""Eigenvalues whose real parts have exactly the right sign, and are 0 only if they truly are."""

from collections.abc import Callable
from typing import Any

from flint import ctx, fmpq, fmpq_poly

_GOOD_BITS = 53


def roots(polynomial: Any) -> list[complex]:
    """The roots of a rational polynomial, repeated by multiplicity.

    A root on the imaginary axis is also one of `p(-x)`. The common factor is `x^k h(x^2)`, whose
    roots are imaginary where those of `h` are real and negative, and FLINT proves which are real.
    No other root has a real part of 0, so more precision always settles its sign.
    """
    mirrored = polynomial.gcd(polynomial(fmpq_poly([0, -1])))
    coefficients = mirrored.coeffs()
    zeros = next(power for power, coefficient in enumerate(coefficients) if coefficient)
    found = [0j] * zeros + _refined(polynomial // mirrored, lambda root: root)
    for root in _refined(fmpq_poly(coefficients[zeros::2]), lambda square: square.sqrt()):
        found += [root, 0 - root]
    return found


def real_roots_within_unit(polynomial: Any) -> list[tuple[Any, int]]:
    """The roots strictly between 0 and 1, in order, each with its multiplicity.

    A rational root is exact. Any other is a rational within 2^-100 of it.
    """
    found = []
    for factor, multiplicity in polynomial.factor()[1]:
        if factor.degree() == 1:
            found.append((-factor[0] / factor[1], multiplicity))
            continue
        with ctx.workprec(128):
            real = [root.real.mid() for root, _ in factor.complex_roots() if root.imag.is_zero()]
        for mantissa, exponent in (root.man_exp() for root in real):
            found.append((mantissa * fmpq(2) ** int(exponent), multiplicity))
    return sorted(pair for pair in found if 0 < pair[0] < 1)


def _refined(polynomial: Any, transform: Callable[[Any], Any]) -> list[complex]:
    precision = 64
    while True:
        with ctx.workprec(precision):
            balls = [(transform(root), count) for root, count in polynomial.complex_roots()]
        if all(ball.real.rel_accuracy_bits() >= _GOOD_BITS for ball, _ in balls):
            return [complex(ball) for ball, count in balls for _ in range(count)]
        precision *= 2
