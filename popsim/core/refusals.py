"""Why pydantic refused a value, in words that name the key and the remedy."""

import reprlib

from pydantic_core import ErrorDetails

from popsim.core.errors import ScenarioError

_NOT_A_TABLE = "{key} should be a table of keys and values, such as {{ name = 1 }}."
_NOT_A_SWITCH = "{key} = {value} should be true or false."
_TOO_SMALL = "{key} = {value} is too small."
_TOO_LARGE = "{key} = {value} is too large."

# By pydantic's type of error: the fault and its remedy. The other names in braces are those of
# the error's context.
_REFUSALS = {
    "value_error": ("{key}{error}", ""),
    "greater_than": (_TOO_SMALL, "Use more than {gt:,}."),
    "greater_than_equal": (_TOO_SMALL, "Use at least {ge:,}."),
    "less_than": (_TOO_LARGE, "Use less than {lt:,}."),
    "less_than_equal": (_TOO_LARGE, "Use at most {le:,}."),
    "too_short": ("{key} has too few entries.", "Give at least {min_length:,}."),
    "too_long": ("{key} has too many entries.", "Give at most {max_length:,}."),
    "literal_error": ("{key} = {value} should be {expected}.", ""),
    "int_from_float": ("{key} = {value} should be a whole number.", ""),
    "string_type": ("{key} = {value} should be text, in quotes.", ""),
    "list_type": ("{key} = {value} should be a list, in square brackets.", ""),
    "bool_type": (_NOT_A_SWITCH, ""),
    "bool_parsing": (_NOT_A_SWITCH, ""),
    "dict_type": (_NOT_A_TABLE, ""),
    "model_type": (_NOT_A_TABLE, ""),
}


def refusal_of(key: str, problem: ErrorDetails) -> ScenarioError:
    """`problem` is one of a `ValidationError`'s `errors()`."""
    if problem["type"] == "missing":
        return ScenarioError(f"{key} is missing.", key=key, code="missing", remedy="Add it.")
    value = reprlib.repr(problem["input"])
    if problem["type"] not in _REFUSALS:
        return ScenarioError(f"{key} = {value} {problem['msg'].removeprefix('Input ')}.", key=key)
    fault, remedy = _REFUSALS[problem["type"]]
    words = {"key": key, "value": value, **problem.get("ctx", {})}
    return ScenarioError(fault.format(**words), key=key, remedy=remedy.format(**words))
