from typing import Annotated

from typer import Option

import popsim
from popsim.cli import options


def analyze_command(
    source: options.Source,
    strategy: Annotated[
        str | None,
        Option(metavar="MIX", help="Also test this strategy: Hawk, or Hawk=3/5,Dove=2/5."),
    ] = None,
    dynamics: Annotated[
        bool | None,
        Option(help="Find rest points and basins. Default: yes, but for large asymmetric games."),
    ] = None,
    starts: Annotated[int, Option(metavar="N", help="Random starts for the basins.")] = 1_000,
    agents: Annotated[
        bool, Option("--agents", help="Also run the agents, and draw them on the portrait.")
    ] = False,
    settings: options.Settings = None,
    out: options.Out = None,
    as_json: options.Json = False,
    figures: options.Figures = "png",
    tables: options.Tables = "csv",
) -> None:
    """Find a game's Nash equilibria, ESS, rest points and basins, and draw its portrait."""
    overrides = options.read_settings(settings)
    options.compute_and_save(
        lambda: popsim.analyze(
            source, overrides, strategy=strategy, dynamics=dynamics, starts=starts, agents=agents
        ),
        out,
        figures,
        tables,
        as_json,
    )
