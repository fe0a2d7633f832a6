from typing import Annotated

from typer import Option

import popsim
from popsim.cli import options


@options.shared
def equations_command(
    source: options.Source,
    overrides: options.Overrides,
    output: options.Output,
    seconds: Annotated[
        float, Option(metavar="S", help="How long to seek rest points beside the pure states.")
    ] = 30,
) -> None:
    """Derive the equations, their Jacobian and their rest points, as text and LaTeX."""
    output.save(lambda: popsim.equations(source, overrides, seconds=seconds))
