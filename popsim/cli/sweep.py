import hashlib
import json
import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from popsim import __version__
from popsim.cli import finite, options
from popsim.core.errors import ScenarioError
from popsim.core.paths import user_path

if TYPE_CHECKING:
    from popsim.sweeps.sweep import Sweep
    from popsim.sweeps.thresholds.call import Threshold

Workers = Annotated[str | None, Option(metavar="N", help="Local cores. Default: all.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]


@options.shared
def sweep_command(
    source: options.Source,
    overrides: options.Overrides,
    output: options.Output,
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUES",
            help="A list, 1,2,5; a range with its count, 0:1:11; or a log range, 1e-3:1:7:log. "
            "Repeat it for a grid.",
            show_default=False,
        ),
    ] = None,
    rows: Annotated[
        Path | None,
        Option(
            metavar="FILE", parser=user_path, help="Hand-picked points: a table headed by keys."
        ),
    ] = None,
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="The sheet of --rows, if several hold tables.")
    ] = None,
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="Whether --rows writes a half as 0.5 or 0,5.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The encoding of --rows, such as cp1251.")
    ] = None,
    measure: Annotated[
        str, Option(metavar="NAME", help="run, fixation, stationary, equation or rest-points.")
    ] = "run",
    replicates: Annotated[str | None, Option(metavar="N", help="Runs at each point.")] = None,
    burn_in: Annotated[
        str | None,
        Option(metavar="TIME", help="What a run's average leaves out. Default: the first half."),
    ] = None,
    theory: Annotated[bool, Option("--theory", help="Put the ODE beside each run.")] = False,
    mutant: finite.Mutant = None,
    resident: finite.Resident = None,
    at: finite.At = None,
    trials: finite.Trials = None,
    mutants: finite.Mutants = None,
    max_time: finite.MaxTime = None,
    method: finite.Method = None,
    duration: finite.Duration = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure a scenario over a grid of settings. The same command resumes it."""
    from popsim.cli.rows import read_rows
    from popsim.sweeps.grid import Grid
    from popsim.sweeps.sweep import Sweep

    of_measures = {
        "burn_in": burn_in,
        "theory": theory,
        "method": method,
        "duration": duration,
        "mutant": mutant,
        "resident": resident,
        "trials": trials,
        "mutants": mutants,
        "max_time": max_time,
        "at": at,
    }
    chosen = {key: value for key, value in of_measures.items() if value not in (None, False, [])}
    grid = Grid(
        read_vary(vary or []), read_rows(rows, sheet=sheet, decimal=decimal, encoding=encoding)
    )
    request = Sweep(source, grid, overrides, measure, replicates, chosen)
    if run_resumably(request, "sweep", workers, scheduler, output)["failed"]:
        sys.exit(1)


def run_resumably(
    request: "Sweep | Threshold",
    command: str,
    workers: str | None,
    scheduler: str | None,
    output: options.Output,
) -> dict[str, Any]:
    """Print the result, and return its summary."""
    from popsim.sweeps.runner import Execution

    # Named after the request, not the time, so that the same command finds it again.
    digest = hashlib.sha256(json.dumps([__version__, request.plan.identity]).encode()).hexdigest()
    folder = output.out or Path("outputs", f"{request.plan.document.name}-{command}-{digest[:8]}")
    options.check_writable(folder)
    logging.getLogger("distributed.client").disabled = True  # it logs a lost scheduler's traceback
    execution = Execution(
        workers=workers,
        scheduler=scheduler,
        out=folder,
        figures=output.figures,
        tables=output.tables,
    )
    try:
        result = request.run(execution)
    except KeyboardInterrupt:
        print(f"\nStopped. The same command resumes from {folder}.", file=sys.stderr)
        raise Exit(options.INTERRUPTED) from None
    print(json.dumps(result.summary, indent=2) if output.as_json else result.report())
    if result.resumed:
        print(f"\nFound already finished: {result.resumed:,}.", file=sys.stderr)
    options.print_saved(folder, output.as_json)
    return result.summary


def read_vary(typed: list[str], option: str = "--vary") -> dict[str, str | list[object]]:
    vary: dict[str, str | list[object]] = {}
    for each in typed:
        key, _, text = (part.strip() for part in each.partition("="))
        if not key or not text:
            raise ScenarioError(
                f"{option} {each}: write KEY=VALUES, as in population.size=100,1000."
            )
        if key in vary:
            raise ScenarioError(f"{key} is varied twice. Give its values once.")
        if isinstance(listed := options.read_value(f"[{text}]"), list) and ":" not in text:
            vary[key] = listed
        elif ":" in text and "," not in text and not key.endswith("file"):
            vary[key] = text
        else:
            vary[key] = [options.read_value(item) for item in text.split(",") if item.strip()]
    return vary
