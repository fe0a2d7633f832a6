from typing import Annotated

from typer import Argument, Option

import popsim
from popsim.cli import options
from popsim.core.errors import ScenarioError


@options.shared
def fit_command(
    data: Annotated[
        str, Argument(metavar="DATA", help="A CSV file or workbook of counts or shares over time.")
    ],
    overrides: options.Overrides,
    output: options.Output,
    scenario: Annotated[
        str | None,
        Option(
            "--scenario",
            metavar="SCENARIO",
            help="Fit its parameters. Default: a matrix, under the replicator equation.",
        ),
    ] = None,
    free: Annotated[
        list[str] | None, Option(metavar="NAMES", help="The parameters to fit, such as value,cost.")
    ] = None,
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of times or dates.")
    ] = None,
    series: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="The columns that tell series apart.")
    ] = None,
    strategies: Annotated[
        list[str] | None,
        Option(metavar="COLUMNS", help="A column for each, or the one column that names them."),
    ] = None,
    values: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The counts beside those names, or 'rows' to count rows."),
    ] = None,
    total: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The totals, or a number such as 100. The rest is Other."),
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="Keep these rows, such as group=drug. Repeatable."),
    ] = None,
    growth: Annotated[
        bool, Option("--growth", help="The values are absolute sizes: fit their rates of growth.")
    ] = False,
    constant: Annotated[
        bool, Option("--constant", help="Fit one advantage for each strategy, and no game.")
    ] = False,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None,
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="Whether a half is 0.5 or 0,5: '.' or ','.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="A text file's encoding, such as cp1251.")
    ] = None,
) -> None:
    """Fit a payoff matrix, constant selection or a scenario's parameters to counts or shares."""
    output.save(
        lambda: popsim.fit(
            data,
            scenario,
            _names(free),
            time=time,
            series=_names(series),
            strategies=_names(strategies),
            values=values,
            total=total,
            where=_conditions(where or []),
            growth=growth,
            constant=constant,
            overrides=overrides,
            sheet=sheet,
            decimal=decimal,
            encoding=encoding,
        )
    )


def _conditions(typed: list[str]) -> dict[str, list[str]]:
    """A column that is named again keeps the rows with either value."""
    conditions: dict[str, list[str]] = {}
    for condition in typed:
        column, equals, value = condition.partition("=")
        if not equals:
            raise ScenarioError(f"--where {condition}: write COLUMN=VALUE, as in group=drug.")
        conditions.setdefault(column.strip(), []).append(value.strip())
    return conditions


def _names(typed: list[str] | None) -> list[str] | None:
    """Separated by commas, or by repeating the option, which lets a name hold a comma."""
    if typed and len(typed) == 1:
        return [name.strip() for name in typed[0].split(",")]
    return typed or None
