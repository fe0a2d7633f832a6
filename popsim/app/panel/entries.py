"""Values as a field shows them, and as people type them."""

import json
import re
from contextlib import suppress

from popsim.core.errors import ScenarioError
from popsim.scenario.text import parse_toml, toml_text

_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


def read_scalar(typed: str) -> float | str | None:
    """A number if it is one. Other text is left for the scenario to read, and nothing is None."""
    for read in (int, float):
        with suppress(ValueError):
            if abs(number := read(typed)) < 2**63 or (read is float and abs(number) < 1e308):
                return number
    return typed.strip() or None


def read_needed(typed: str) -> float | str:
    """An empty entry stays in the scenario, to be refused there."""
    return "" if (value := read_scalar(typed)) is None else value


def read_amount(typed: str) -> float | str | None:
    """For a key that takes one number, where a comma can only mark thousands."""
    return read_scalar(typed.replace(",", "") if _THOUSANDS.fullmatch(typed.strip()) else typed)


def read_value(typed: str) -> object:
    """Also a list, with or without its brackets, or a table."""
    if not typed.lstrip().startswith(("[", "{")):
        items = [read_scalar(item) for item in _split_at_commas(typed)]
        return items[0] if len(items) == 1 else [item for item in items if item is not None]
    with suppress(ScenarioError):
        return parse_toml(f"payoffs = {typed}", "")["payoffs"]  # under which names keep their case
    with suppress(ValueError, RecursionError):
        return json.loads(typed.replace("null", '"null"'))
    raise ScenarioError("Write a list like 1, 1/3, or a table like { start = 1 }.")


def _split_at_commas(typed: str) -> list[str]:
    """Not at those inside a formula's brackets, as in `max(0, min(x, 1))`."""
    items, depth = [""], 0
    for letter in typed:
        if letter in "([":
            depth += 1
        elif letter in ")]":
            depth -= 1
        if letter == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += letter
    return items


def shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if not isinstance(value, list | tuple | dict):
        return "" if value is None else str(value)
    if not any(isinstance(item, list | dict) for item in value):
        bare = ", ".join(map(shown, value))
        with suppress(ScenarioError):
            if read_value(bare) == list(value) and not isinstance(value, dict):
                return bare
    try:
        return toml_text({"x": [0, value]}).strip().removeprefix("x = [0, ").removesuffix("]")
    except ScenarioError:  # it holds one of Python's objects
        return str(value)
