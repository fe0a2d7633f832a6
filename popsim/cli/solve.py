from typing import Annotated

from typer import Option

import popsim
from popsim.cli import options
from popsim.core.errors import ScenarioError


@options.shared
def solve_command(
    source: options.Source,
    overrides: options.Overrides,
    output: options.Output,
    start: Annotated[
        list[str] | None,
        Option(
            metavar="SHARES",
            help="A start: all shares, 0.2,0.8; or some by name, Hawk=0.2. With births or deaths, "
            "numbers of agents. Repeatable.",
            show_default=False,
        ),
    ] = None,
    starts: Annotated[
        str | None,
        Option(metavar="N", help="A number of starts: the scenario's, and others spread out."),
    ] = None,
) -> None:
    """Solve the equation alone, from one start or many."""
    if start and starts:
        raise ScenarioError("--start lists the starts, and --starts spreads them out. Give one.")
    listed = [_read_start(text) for text in start or ()]
    output.save(lambda: popsim.solve(source, overrides, listed or starts))


def _read_start(text: str) -> list[str] | dict[str, str]:
    items = [item.rpartition("=") for item in text.split(",")]
    if not any(equals for _, equals, _ in items):
        return [value for _, _, value in items]
    named = {name.strip(): value for name, equals, value in items if equals}
    if len(named) < len(items):
        raise ScenarioError(f"--start {text}: name every share once, or none of them.")
    return named
