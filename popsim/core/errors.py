"""The error for bad input, and the phrases that its messages share."""

import re
from collections.abc import Callable, Collection
from difflib import get_close_matches
from typing import Literal

Code = Literal["invalid", "missing", "unknown-key", "unknown-name", "no-effect"]

_MOST_CHOICES_SHOWN = 16
# How messages write a key: `run.dt`, `events[1].time`, or `game.payoffs, row 1, column 2`.
_KEY = re.compile(
    r"\b(?P<key>[a-z_]+\d*(?:\.\w+|\[\d+\])+)(?:, row (?P<row>\d+), column (?P<column>\d+))?"
)


class ScenarioError(ValueError):
    """Bad input. The message names the key at fault and the remedy.

    Attributes:
        key: The dotted key at fault, such as `events[1].time`. Unless it is given, it is the one
            with which the message begins, or else empty.
        code: The kind of fault: `missing`, `unknown-key`, `unknown-name`, `no-effect`, or for
            any other `invalid`.
        remedy: The end of the message, which says what to do. Empty unless it is given apart.
    """

    def __init__(
        self, message: str = "", *, key: str = "", code: Code = "invalid", remedy: str = ""
    ) -> None:
        # Pickle calls the class with the whole message alone, and then restores the attributes.
        super().__init__(f"{message} {remedy}" if remedy else message)
        if not key and (found := _KEY.match(message)):
            key = _dotted(found)
        self.key, self.code, self.remedy = key, code, remedy

    def within(self, place: str) -> "ScenarioError":
        """The same fault, as one of the file or key that was being read."""
        error = ScenarioError(f"{place}: {self}", key=place, code=self.code)
        error.remedy = self.remedy
        return error


def replace_keys(message: str, name_of: Callable[[str], str | None]) -> str:
    """The message with another name for each key in it for which `name_of` has one."""
    return _KEY.sub(lambda found: name_of(_dotted(found)) or found[0], message)


def _dotted(found: re.Match[str]) -> str:
    return f"{found['key']}[{found['row']}][{found['column']}]" if found["row"] else found["key"]


def suggest(typed: str, choices: Collection[str]) -> str:
    """The remedy for a name that is not among `choices`."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(typed.lower(), by_lower_case, n=1)
    guess = f"Did you mean {by_lower_case[close[0]]!r}? " if close else ""
    shown = ", ".join(list(choices)[:_MOST_CHOICES_SHOWN])
    return f"{guess}Choose from: {shown}{', ...' if len(choices) > _MOST_CHOICES_SHOWN else '.'}"


def index_of(name: str, strategies: Collection[str], key: str, what: str = "strategy") -> int:
    """The position of a strategy that the user named under `key`."""
    if name not in strategies:
        raise ScenarioError(
            f"{key}: there is no {what} {name!r}.",
            key=key,
            code="unknown-name",
            remedy=suggest(name, strategies),
        )
    return list(strategies).index(name)
