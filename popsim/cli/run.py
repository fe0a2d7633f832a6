from typing import Annotated

from typer import Option

import popsim
from popsim.cli import options


def run_command(
    source: options.Source,
    settings: options.Settings = None,
    out: options.Out = None,
    as_json: options.Json = False,
    figures: options.Figures = "png",
    tables: options.Tables = "csv",
    agents: Annotated[
        bool, Option("--agents", help="Also save every agent's strategy, partner and fitness.")
    ] = False,
    animation: Annotated[
        bool, Option("--animation", help="Also save a GIF of the lattice or network.")
    ] = False,
) -> None:
    """Run a population beside the equation that predicts it, or let learners play."""
    flags = {"run.record_agents": agents, "run.animation": animation}
    overrides = options.read_settings(settings) | {key: True for key, on in flags.items() if on}
    options.compute_and_save(lambda: popsim.run(source, overrides), out, figures, tables, as_json)
