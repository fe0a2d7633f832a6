"""`popsim.fit`: checking the request, and putting the result together."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.files.sheets import TableKeys
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.fit.data.columns import ColumnKeys, Names, listed
from popsim.population.studies.fit.data.observations import Observations, read_observations
from popsim.population.studies.fit.data.totals import ROUNDED
from popsim.population.studies.fit.data.wide import add_up
from popsim.population.studies.fit.estimate import Estimate
from popsim.population.studies.fit.growth import Growth
from popsim.population.studies.fit.guess import rescaled_guess
from popsim.population.studies.fit.model import Model
from popsim.population.studies.fit.parameters import Parameters, check_dynamic, checked_names
from popsim.population.studies.fit.replicator import ConstantSelection, Matrix
from popsim.population.studies.fit.result import FitResult
from popsim.population.studies.fit.series import Series
from popsim.population.studies.fit.summary import starts_by_series, summarize
from popsim.population.studies.fit.tables import curve_starts, curves_table, fitted_table
from popsim.scenario.document import Overrides, Source

_SPARE_VALUES = 3  # beyond the parameters, to tell the size of the noise
_MOST_WORK = 2e7  # values times parameters and strategies: a gigabyte or two, and minutes


def fit(
    data: str | PathLike[str] | pd.DataFrame,
    scenario: Source | None = None,
    free: Names = None,
    *,
    time: str | None = None,
    series: Names = None,
    strategies: Names = None,
    values: str | None = None,
    total: str | float | None = None,
    where: Mapping[str, object] | None = None,
    growth: bool = False,
    constant: bool = False,
    overrides: Overrides | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> FitResult:
    """Fit a payoff matrix, constant selection or a scenario's parameters to counts or shares.

    The 95% intervals allow for demographic noise and for errors of measurement. Writes no files.

    Args:
        data: A text table, a workbook or a DataFrame. It has a column for each strategy, or tidy
            rows like a run's `trajectory`, or a row for each subject and time.
        scenario: A scenario, as for `popsim.run`, whose mean dynamic is fitted. Without one, it is
            the replicator equation, and the result is a matrix with a zero diagonal. If its agents
            are born or die, the data are their numbers, and one strategy is enough.
        free: The scenario's parameters to fit. The search starts at their values there.
        time: The column of times or dates, if its heading is not `time`, `day`, `date` or the
            like. Dates become days since the first.
        series: The column or columns that tell series apart, if not `replicate`, `well` or the
            like. Each series has its own start, and all share one game.
        strategies: The strategies' columns, or the one column that names each row's strategy.
        values: For rows that name their strategy, the column of counts or shares, if not `count`
            or `share`. "rows" counts each row as one.
        total: The column of totals, or one number, such as 100 for percentages. What the
            strategies leave of it is the strategy `Other`.
        where: Keeps the rows with these values, as in `{"group": "drug"}`. A list keeps several.
        growth: Whether the values are absolute sizes, which grow at the rates of their payoffs.
            That determines the whole matrix.
        constant: Whether to fit one advantage for each strategy, the same at all shares.
        overrides: New values for the scenario by key, as for `popsim.run`.
        sheet: The sheet of a workbook, if several hold tables.
        decimal: "." or ",", if the file does not show how it writes a half.
        encoding: A text file's encoding, such as "cp1251", if the file does not show it.

    Returns:
        The estimates with their intervals, the fitted curves, and a `scenario` that runs.

    Raises:
        ScenarioError: The columns are unclear, or the data too few. The message says what to set.

    Example:
        ```python
        data = popsim.run("hawk-dove", {"size": 500, "replicates": 5}).trajectory
        print(popsim.fit(data).summary["kind"])
        print(popsim.fit(data, "hawk-dove", free=["cost"]).summary["intervals"])
        ```
    """
    if scenario is None and (listed(free) or overrides):
        raise ScenarioError(
            "free and overrides (--free, --set) apply to a scenario. Give one (--scenario), "
            "or remove them to fit the whole matrix."
        )
    if scenario is not None and (growth or constant):
        key = "growth" if growth else "constant"
        raise ScenarioError(
            f"{key} has its own equation, and takes no scenario. Remove one. A scenario with "
            "births or deaths is always fitted to absolute sizes."
        )
    if growth and constant:
        raise ScenarioError("growth fits a whole matrix, and constant fits none. Remove one.")
    if not isinstance(where, Mapping | None):
        raise ScenarioError("where: give values by column, as in {'group': 'drug'}.")
    file_keys = TableKeys.of(sheet=sheet, decimal=decimal, encoding=encoding)
    keys = ColumnKeys(
        time=time,
        series=series,
        strategies=strategies,
        values=values,
        total=total,
        where=where or {},
    )
    model: Model
    if scenario is None:
        observations = read_observations(data, keys, file_keys)
        model = ConstantSelection(observations) if constant else Matrix(observations, growth=growth)
    else:
        loaded = load_scenario(scenario, overrides)
        check_dynamic(loaded)
        names, absolute = checked_names(loaded, listed(free)), loaded.changes_numbers
        observations = read_observations(data, keys, file_keys, loaded.labels, absolute=absolute)
        if absolute:
            observations = _as_numbers(observations, loaded)
            model = Growth(loaded, names, observations)
        else:
            observations = _in_order(_with_last_shares(observations, loaded), loaded.labels)
            model = Parameters(loaded, names)
    return _result(observations, model)


def _as_numbers(observations: Observations, scenario: PopulationScenario) -> Observations:
    """With a column for each of the scenario's strategies. Shares are refused."""
    needs = "Agents with rates.birth or rates.death are fitted to the number of every strategy"
    remedy = (
        "Give those numbers, or beside shares a column of the whole population's, as total "
        "(--total). To fit shares alone, use no scenario, or one without [rates]."
    )
    if len(observations.strategies) < len(scenario.labels):
        found = ", ".join(observations.strategies)
        raise ScenarioError(f"data: they have only {found}. {needs}. {remedy}")
    if len(observations.strategies) == 1:  # its heading may be that of the measure, such as OD
        observations = replace(observations, strategies=scenario.labels)
    observations = _in_order(observations, scenario.labels)
    if all(add_up(pd.DataFrame(observations.values[:, role])) for role in scenario.game.numbers):
        raise ScenarioError(
            f"data: the values always have the same sum, so they show no growth. {needs}. {remedy}"
        )
    return observations


def _with_last_shares(observations: Observations, scenario: PopulationScenario) -> Observations:
    """Papers give the shares of several roles without each one's last, which is the rest."""
    for role in scenario.game.numbers if len(scenario.populations) > 1 else ():
        labels = [scenario.labels[k] for k in role]
        seen = [k for k, name in enumerate(observations.strategies) if name in labels]
        rest = 1 - observations.values[:, seen].sum(axis=1)
        if seen and len(seen) == len(labels) - 1 and rest.min() > -ROUNDED:
            (name,) = {*labels} - {*observations.strategies}
            observations = replace(
                observations,
                strategies=(*observations.strategies, name),
                values=np.column_stack([observations.values, rest.clip(0)]),
                notes=[*observations.notes, f"{name} has the rest of its role's shares."],
            )
    return observations


def _in_order(observations: Observations, strategies: tuple[str, ...]) -> Observations:
    found = [name.casefold() for name in observations.strategies]
    if sorted(found) != sorted(name.casefold() for name in strategies):
        raise ScenarioError(
            f"The data have the strategies {', '.join(observations.strategies)}, and the scenario "
            f"has {', '.join(strategies)}. Give them the same names, or choose with strategies."
        )
    exact = {*strategies} == {*observations.strategies}
    order = [
        observations.strategies.index(name) if exact else found.index(name.casefold())
        for name in strategies
    ]
    return replace(observations, strategies=strategies, values=observations.values[:, order])


def _result(observations: Observations, model: Model) -> FitResult:
    series = Series(observations, model)
    given = len(series.spans) * int((model.kept < model.count).sum())
    unknown = len(model.names)
    if given < unknown + _SPARE_VALUES:
        raise ScenarioError(
            f"The data show {given} changes, and {unknown} unknowns need at least "
            f"{unknown + _SPARE_VALUES}. Add times or series, or fit fewer parameters."
        )
    if given * (unknown + model.count**2) > _MOST_WORK:
        raise ScenarioError(
            f"The data have {len(series.times):,} times in all. Keep to about "
            f"{len(series.times) * _MOST_WORK / given / (unknown + model.count**2):,.0f}."
        )
    with np.errstate(all="ignore"):  # the search tries parameters that overflow, and turns back
        if isinstance(model, Growth):
            model.begin_at(rescaled_guess(model, series))
        estimate = Estimate(model, series)
        summary = summarize(observations, estimate)
        starts = curve_starts(estimate)
    start = starts[0, : model.count]
    if model.by_density:
        summary["starts"] = starts_by_series(observations, model.unit * starts[:, : model.count])
    parts = {
        "summary": lambda: summary,
        "table": lambda: fitted_table(observations, estimate, starts),
        "curves": lambda: curves_table(observations, estimate, starts),
    }
    return FitResult(model.scenario(estimate.parameters, start, observations.duration), parts)
