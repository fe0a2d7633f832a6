"""A scenario as TOML text: reading it, and writing it with every table in its order."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import rtoml

from popsim.core.errors import ScenarioError
from popsim.core.numbers import read_number
from popsim.scenario.spelling import copy_tables

FORMAT = 3  # of saved scenarios and folders. Every earlier one stays readable


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    try:
        data = rtoml.loads(text)
    except rtoml.TomlParsingError as error:
        raise ScenarioError(
            f"{origin} is not valid TOML: {error}. Put text and fractions in straight quotes, "
            "and write decimals like 0.5."
        ) from None
    if isinstance(saved := data.get("format"), int) and saved > FORMAT:
        raise ScenarioError(f"format: {origin} was saved by a newer popsim. Upgrade to read it.")
    return copy_tables(data)


def toml_text(sections: Mapping[str, object]) -> str:
    """TOML libraries move nested tables to the end, which would reorder strategies and states."""
    top, blocks = [], []
    for name, part in _plain_table(sections).items():
        if isinstance(part, dict):
            blocks.append([f"[{_key(name)}]", *_lines(part)])
        elif isinstance(part, list) and part and all(isinstance(item, dict) for item in part):
            blocks += [[f"[[{_key(name)}]]", *_lines(item)] for item in part]
        else:
            top.append(f"{_key(name)} = {_value(part)}")
    return "\n\n".join("\n".join(lines) for lines in (top, *blocks) if lines) + "\n"


def plain(value: object) -> object:
    """The same value in the types that TOML has. Fractions become exact text."""
    if type(value) in (str, bool, float):
        return value
    if isinstance(value, Mapping):
        return _plain_table(value)
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, str):
        return str(value)
    number = read_number(value, "")
    if isinstance(number, float):
        return number
    fits = number.denominator == 1 and abs(number.numerator) < 2**63
    return int(number) if fits else str(number)


def _plain_table(table: Mapping[str, object]) -> dict[str, object]:
    return {str(key): plain(item) for key, item in table.items() if item is not None}


def _lines(table: dict[str, object], prefix: str = "") -> Iterator[str]:
    """A table of tables gets a line for each, under a dotted key."""
    for key, value in table.items():
        if isinstance(value, dict) and _has_table(list(value.values())):
            yield from _lines(value, f"{prefix}{_key(key)}.")
        else:
            yield f"{prefix}{_key(key)} = {_value(value)}"


def _has_table(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_has_table, value)))


def _key(key: str) -> str:
    return rtoml.dumps({key: 0}).removesuffix(" = 0\n")


def _value(value: object) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{_key(key)} = {_value(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list) and _has_table(value):
        return f"[{', '.join(map(_value, value))}]"
    return rtoml.dumps({"x": value}).removeprefix("x = ").removesuffix("\n")
