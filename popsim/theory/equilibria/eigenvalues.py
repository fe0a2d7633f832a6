"""Eigenvalues whose real parts have exactly the right sign, and are 0 only if they truly are."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction

from flint import acb, arb, ctx, fmpq_poly

_GOOD_BITS = 53


def roots(polynomial: fmpq_poly) -> list[complex]:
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


def by_real_part(eigenvalues: Iterable[complex]) -> list[complex]:
    return sorted(eigenvalues, key=lambda value: (-value.real, -value.imag))


def signed_float(number: Fraction | arb) -> float:
    """The nearest float that has the same sign, even where the number is too small for one."""
    if nearest := float(number):
        return nearest
    if number > 0:
        return math.ulp(0)
    return -math.ulp(0) if number < 0 else 0.0


def _refined(polynomial: fmpq_poly, transform: Callable[[acb], acb]) -> list[complex]:
    precision = 64
    while True:
        with ctx.workprec(precision):
            balls = [(transform(root), count) for root, count in polynomial.complex_roots()]
        if all(ball.real.rel_accuracy_bits() >= _GOOD_BITS for ball, _ in balls):
            repeated = [ball for ball, count in balls for _ in range(count)]
            return [complex(signed_float(ball.real), float(ball.imag)) for ball in repeated]
        precision *= 2
