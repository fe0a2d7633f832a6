from typing import Annotated

from typer import Option

import popsim
from popsim.cli import options

Mutant = Annotated[
    str | None, Option(metavar="STRATEGY", help="The invading strategy. Default: the first.")
]
Resident = Annotated[
    str | None, Option(metavar="STRATEGY", help="The strategy it invades. Default: the next.")
]
Trials = Annotated[
    str | None,
    Option(metavar="N", help="Estimate from this many trials. Default: 1e4 if nothing is exact."),
]
Mutants = Annotated[str | None, Option(metavar="N", help="How many invade. Default: 1.")]
MaxTime = Annotated[
    str | None, Option(metavar="TIME", help="When a trial is stopped and counted as unfinished.")
]
Method = Annotated[
    str | None,
    Option(metavar="NAME", help="auto (default), exact, rare-mutation, agents, or both."),
]
Duration = Annotated[
    str | None, Option(metavar="TIME", help="The length of each long run of the agents.")
]


def fixation_command(
    source: options.Source,
    mutant: Mutant = None,
    resident: Resident = None,
    trials: Trials = None,
    mutants: Mutants = None,
    max_time: MaxTime = None,
    settings: options.Settings = None,
    out: options.Out = None,
    as_json: options.Json = False,
    figures: options.Figures = "png",
    tables: options.Tables = "csv",
) -> None:
    """Find the chance that a mutant takes over, exactly and from agents."""
    overrides = options.read_settings(settings)
    request = {"mutant": mutant, "resident": resident, "trials": trials, "max_time": max_time}
    options.compute_and_save(
        lambda: popsim.fixation(source, overrides, mutants=mutants or 1, **request),
        out,
        figures,
        tables,
        as_json,
    )


def stationary_command(
    source: options.Source,
    method: Method = None,
    duration: Duration = None,
    settings: options.Settings = None,
    out: options.Out = None,
    as_json: options.Json = False,
    figures: options.Figures = "png",
    tables: options.Tables = "csv",
) -> None:
    """Find where a finite population spends its time in the long run."""
    overrides = options.read_settings(settings)
    options.compute_and_save(
        lambda: popsim.stationary(source, overrides, method=method or "auto", duration=duration),
        out,
        figures,
        tables,
        as_json,
    )
