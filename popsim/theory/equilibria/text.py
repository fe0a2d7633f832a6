"""Exact numbers and mixes in words."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

EXTINCT = "extinct"
_LONGEST_FRACTION = 11
_MOST_NAMED = 4


def exact_text(number: Fraction | int) -> str:
    """Such as "3/5". Unlike `str`, Decimal writes integers of any length."""
    numerator, denominator = number.as_integer_ratio()
    if denominator == 1:
        return str(Decimal(numerator))
    return f"{Decimal(numerator)!s}/{Decimal(denominator)!s}"


def exact_texts(numbers: Iterable[Fraction]) -> list[str]:
    return [exact_text(number) if number else "0" for number in numbers]


def approximate(number: str | float) -> float:
    """Of a number in a summary, which is all that a loaded result has to draw and report from."""
    numerator, _, denominator = str(number).partition("/")
    return float(Decimal(numerator) / Decimal(denominator or 1))


def readable(number: Fraction | str | float) -> str:
    """An exact number in full, if it is short. A float or a long fraction is rounded, after "~"."""
    if not isinstance(number, float):
        text = number if isinstance(number, str) else exact_text(number)
        if len(text) <= _LONGEST_FRACTION:
            return text
    number = approximate(number) if isinstance(number, str) else float(number)
    digits = 5 if f"{number:.5g}" != "1" else 15  # a rare strategy's rival is not everyone
    return f"~{number:.{digits}g}"


def ess_text(ess: Sequence[Sequence[Fraction | str | float]], strategies: Sequence[str]) -> str:
    named = "; ".join(mix_text(mix, strategies) for mix in ess[:_MOST_NAMED])
    more = f"; and {len(ess) - _MOST_NAMED:,} more" if len(ess) > _MOST_NAMED else ""
    return f"ESS: {named or 'none'}{more}"


def value_text(name: str, value: Fraction | float) -> str:
    return f"{name} = {format(value, '.6g') if isinstance(value, float) else readable(value)}"


def numbers_text(numbers: Sequence[Fraction | float], strategies: Sequence[str]) -> str:
    """Such as "Hawk = 600, Dove = 400"."""
    pairs = zip(strategies, numbers, strict=True)
    return ", ".join(value_text(name, float(number)) for name, number in pairs if number) or EXTINCT


def mix_text(shares: Sequence[Fraction | str | float], strategies: Sequence[str]) -> str:
    """Such as "Hawk" or "3/5 Hawk + 2/5 Dove"."""
    pairs = zip(shares, strategies, strict=True)
    used = [(share, name) for share, name in pairs if share and share != "0"]
    if len(used) == 1:
        return used[0][1]
    return " + ".join(f"{readable(share)} {name}" for share, name in used)
