from typing import Annotated

from typer import Option

from popsim.cli import options, sweep


@options.shared
def threshold_command(
    source: options.Source,
    overrides: options.Overrides,
    output: options.Output,
    vary: Annotated[
        list[str],
        Option(metavar="KEY=LOW:HIGH", help="The range to search. Over decades: LOW:HIGH:log."),
    ],
    survives: Annotated[
        str | None,
        Option(
            metavar="STRATEGY",
            help="The strategy to watch, or 'living' for the whole population. "
            "Needed if there are several strategies.",
        ),
    ] = None,
    along: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUES", help="Trace the boundary over a list or range, as in a sweep."
        ),
    ] = None,
    runs: Annotated[
        str | None, Option(metavar="N", help="The most runs for one threshold. Default: 200.")
    ] = None,
    workers: sweep.Workers = None,
    scheduler: sweep.Scheduler = None,
) -> None:
    """Find the value of a key at which a strategy or a population begins or ceases to survive."""
    from popsim.sweeps.thresholds.call import DEFAULT_RUNS, Threshold

    second = sweep.read_vary(along, "--along") if along else None
    request = Threshold(
        source, sweep.read_vary(vary), overrides, survives, second, runs or DEFAULT_RUNS
    )
    sweep.run_resumably(request, "threshold", workers, scheduler, output)
