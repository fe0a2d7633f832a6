from typing import Annotated

from typer import Option

import popsim
from popsim.cli import options


def converge_command(
    source: options.Source,
    sizes: Annotated[
        str | None,
        Option(metavar="N,N,...", help="Population sizes. Default: five, from 1e3 to 1e5."),
    ] = None,
    settings: options.Settings = None,
    out: options.Out = None,
    as_json: options.Json = False,
    figures: options.Figures = "png",
    tables: options.Tables = "csv",
) -> None:
    """Measure how the noise shrinks as the population grows."""
    overrides = options.read_settings(settings)
    listed = sizes.replace(",", " ").split() if sizes else None
    options.compute_and_save(
        lambda: popsim.converge(source, overrides, sizes=listed), out, figures, tables, as_json
    )
