from typing import Annotated

from typer import Option

import popsim
from popsim.cli import options


def tournament_command(
    source: options.Source,
    learners: Annotated[
        str | None,
        Option(metavar="NAME,NAME,...", help="Learners, fixed strategies or actions to enter."),
    ] = None,
    settings: options.Settings = None,
    out: options.Out = None,
    as_json: options.Json = False,
    figures: options.Figures = "png",
    tables: options.Tables = "csv",
) -> None:
    """Play every learner against every other, and save the table as a game."""
    overrides = options.read_settings(settings)
    listed = [name.strip() for name in learners.split(",")] if learners else None
    options.compute_and_save(
        lambda: popsim.tournament(source, overrides, learners=listed), out, figures, tables, as_json
    )
