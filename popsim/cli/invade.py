from typing import Annotated

from typer import Option

import popsim
from popsim.cli import options


def invade_command(
    source: options.Source,
    resident: Annotated[
        str, Option(metavar="MIX", help="What the residents play: Dove, or Hawk=3/5,Dove=2/5.")
    ],
    mutant: Annotated[str, Option(metavar="MIX", help="What the mutants play.")],
    level: Annotated[str, Option(metavar="SHARE", help="The mutants' first share.")] = "0.01",
    settings: options.Settings = None,
    out: options.Out = None,
    as_json: options.Json = False,
    figures: options.Figures = "png",
    tables: options.Tables = "csv",
) -> None:
    """Predict whether a mutant invades a resident, and run that invasion with agents."""
    overrides = options.read_settings(settings)
    options.compute_and_save(
        lambda: popsim.invade(source, overrides, resident=resident, mutant=mutant, level=level),
        out,
        figures,
        tables,
        as_json,
    )
