"""The `popsim` command. Its modules import the heavy libraries only when a command runs."""

import sys

import typer

from popsim import __version__
from popsim.cli import (
    analyze,
    converge,
    equations,
    export,
    finite,
    fit,
    invade,
    run,
    scenarios,
    solve,
    sweep,
    threshold,
    tournament,
)
from popsim.cli.browser import app_command
from popsim.core.errors import ScenarioError
from popsim.core.startup import as_command

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich's help gives every flag a value, <bool>
)
app.command("list")(scenarios.list_command)
app.command("run")(run.run_command)
app.command("solve")(solve.solve_command)
app.command("analyze")(analyze.analyze_command)
app.command("equations")(equations.equations_command)
app.command("invade")(invade.invade_command)
app.command("converge")(converge.converge_command)
app.command("export")(export.export_command)
app.command("fixation")(finite.fixation_command)
app.command("stationary")(finite.stationary_command)
app.command("sweep")(sweep.sweep_command)
app.command("threshold")(threshold.threshold_command)
app.command("fit")(fit.fit_command)
app.command("app")(app_command)
app.command("tournament")(tournament.tournament_command)

for _command in app.registered_commands:  # the list of commands would cut their sentences short
    _command.short_help = str(_command.callback.__doc__).splitlines()[0]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"popsim {__version__}")
        raise typer.Exit


@app.callback()
def _popsim(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, help="Show the version."
    ),
) -> None:
    """Evolutionary games with individual agents, beside the equations that predict them.

    Start with: popsim run hawk-dove
    """


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with as_command():
            app(prog_name="popsim")
    except ScenarioError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"Error: {error}. Free some space, or choose another --out folder.", file=sys.stderr)
        sys.exit(1)
