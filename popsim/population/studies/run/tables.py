"""The tidy tables of a population run."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats, Integers
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.agent_rows import AgentRows
from popsim.population.studies.run.comparison import Comparison
from popsim.population.studies.run.distributions import STATISTICS, Distributions
from popsim.population.studies.run.prediction import Prediction
from popsim.population.studies.run.recording import Recording
from popsim.results.tables import Column, tidy


def trajectory_table(comparison: Comparison) -> pd.DataFrame:
    table = trajectory_of(comparison.recording.counts, comparison.theory, **_pair(comparison))
    return _up_to_ends(table, comparison.recording)


def trajectory_of(counts: Integers, theory: Prediction, **curves: Floats) -> pd.DataFrame:
    """`counts` is by replicate, recorded step and strategy. `curves` are further columns."""
    scenario = theory.scenario
    return _by_replicate(
        len(counts),
        **_when(scenario),
        **_which_strategy(scenario),
        count=counts,
        share=scenario.shares_of(counts),
        ode=scenario.shares_in(theory.ode),
        ode_sd=theory.share_sd,
        **_numbers(theory),
        **curves,
    )


def comparison_table(comparison: Comparison) -> pd.DataFrame:
    """The mean of the replicates beside every theoretical curve."""
    scenario, theory = comparison.scenario, comparison.theory
    return _by_replicate(
        1,
        **_when(scenario),
        **_which_strategy(scenario),
        mean=comparison.mean_shares,
        ode=scenario.shares_in(theory.ode),
        expected=scenario.shares_in(theory.expected),
        ode_sd=theory.share_sd,
        **_numbers(theory, mean_count=comparison.mean),
        **_pair(comparison),
    ).drop(columns="replicate")


def census_table(comparison: Comparison) -> pd.DataFrame:
    scenario, theory, recording = comparison.scenario, comparison.theory, comparison.recording
    expected, sd = comparison.ode_living, np.zeros(len(recording.steps))
    if scenario.changes_numbers:
        expected, sd = theory.expected.sum(axis=1), theory.living_sd
    table = _by_replicate(
        scenario.replicates,
        **_when(scenario),
        living=recording.counts.sum(axis=2, keepdims=True),
        ode_living=comparison.ode_living[:, None],
        expected_living=expected[:, None],
        ode_living_sd=sd[:, None],
        alike=np.nan if recording.alike is None else recording.alike[..., None],
    )
    return _up_to_ends(table, recording)


def _numbers(theory: Prediction, **first: Floats) -> dict[str, Floats]:
    """The columns of a model whose theory follows numbers."""
    if not theory.scenario.changes_numbers:
        return {}
    curves = {"ode_count": theory.ode, "expected_count": theory.expected, "ode_count_sd": theory.sd}
    return first | curves


def _pair(comparison: Comparison) -> dict[str, Floats]:
    return {} if comparison.pair is None else {"pair": comparison.pair}


def environment_table(comparison: Comparison) -> pd.DataFrame:
    scenario, theory = comparison.scenario, comparison.theory
    table = _by_replicate(
        scenario.replicates,
        **_when(scenario),
        variable=_each(scenario.environment.names),
        value=comparison.recording.variables,
        ode=theory.variables,
        expected=theory.variables_expected,
        ode_sd=theory.variables_sd,
    )
    return _up_to_ends(table, comparison.recording)


def attributes_table(recording: Recording, attributes: Distributions) -> pd.DataFrame:
    scenario = recording.as_run
    table = _by_replicate(
        scenario.replicates,
        **_when(scenario),
        attribute=_each(scenario.attributes.names),
        **dict(zip(STATISTICS, np.moveaxis(attributes.statistics, -1, 0), strict=True)),
    )
    return _up_to_ends(table, recording)


def extinction_table(recording: Recording) -> pd.DataFrame:
    scenario, steps = recording.scenario, recording.extinction[:, None]
    times = np.where(steps < 0, np.nan, scenario.clock.times(steps))
    table = _by_replicate(len(steps), **_which_strategy(scenario), step=steps, time=times)
    return table.assign(step=_blank_if_negative(table["step"]))


def fitness_table(comparison: Comparison) -> pd.DataFrame:
    scenario, theory, recording = comparison.scenario, comparison.theory, comparison.recording
    fitness = recording.mean_fitness
    if fitness is None:
        states = recording.counts / scenario.agents_per_unit
        fitness = theory.mean_fitness(states, finite=True, variables=recording.variables)
    labels = [population.label for population in scenario.populations]
    table = _by_replicate(
        len(fitness),
        **_when(scenario),
        population=_each(labels),
        mean_fitness=fitness,
        ode=theory.mean_fitness(theory.ode, finite=False),
    )
    return _up_to_ends(table, recording)


def agents_table(scenario: PopulationScenario, agents: AgentRows) -> pd.DataFrame:
    columns, network = agents.columns(), scenario.network
    labels = [population.label for population in scenario.populations]
    rows, identities, strategies = (columns.pop(key) for key in ("index", "agent", "strategy"))
    places: Column = (network.labels, rows) if network and network.own else rows
    who: dict[str, Column] = {"agent": identities if scenario.rates else places}
    if scenario.rates and network:
        who["node"] = places
    table = tidy(
        {
            "replicate": columns.pop("replicate"),
            "step": columns["step"],
            "time": scenario.clock.times(columns.pop("step")),
            "population": (labels, scenario.population_of[strategies]),
            **who,
            "strategy": (scenario.strategies, strategies),
            "played": (scenario.strategies, columns.pop("played")),
            **columns,
        }
    )
    table["partner"] = _blank_if_negative(table["partner"])
    return table


def _up_to_ends(table: pd.DataFrame, recording: Recording) -> pd.DataFrame:
    """A replicate that ended has its last row at that step, and theory only if that is recorded."""
    steps = recording.steps
    if all(end is None for end in recording.ended):
        return table
    ends = np.array([steps[-1] if end is None else end for end in recording.ended])
    table = table[table["step"] <= steps[steps.searchsorted(ends)][table["replicate"]]].copy()
    own_ends = ends[table["replicate"]]
    between = (table["step"] > own_ends).to_numpy()
    table.loc[between, "step"] = own_ends[between]
    table.loc[between, "time"] = recording.as_run.clock.times(own_ends[between])
    table.loc[between, table.columns.str.startswith(("ode", "expected", "pair"))] = np.nan
    return table.reset_index(drop=True)


def _blank_if_negative(column: pd.Series) -> pd.Series:
    return column.astype("Int64").mask(column < 0)


def _each(names: Sequence[str]) -> Column:
    return names, np.arange(len(names))


def _when(scenario: PopulationScenario) -> dict[str, Column]:
    steps = scenario.clock.recorded_steps
    return {"step": steps[:, None], "time": scenario.clock.times(steps)[:, None]}


def _which_strategy(scenario: PopulationScenario) -> dict[str, Column]:
    labels = [population.label for population in scenario.populations]
    return {"population": (labels, scenario.population_of), "strategy": _each(scenario.strategies)}


def _by_replicate(replicates: int, /, **columns: Column) -> pd.DataFrame:
    """Columns broadcast over replicate, recorded step, and a last axis."""
    return tidy({"replicate": np.arange(replicates)[:, None, None], **columns})


def by_run(scenario: PopulationScenario, table: pd.DataFrame, column: str) -> Floats:
    """By replicate, record, and strategy, population or variable. NaN after a replicate's end."""
    rows = scenario.clock.recorded_steps.searchsorted(table["step"])
    width = np.count_nonzero((table["replicate"] == 0) & (table["step"] == 0))
    values = np.full((scenario.replicates, scenario.clock.records, width), np.nan)
    values[table["replicate"], rows, np.arange(len(table)) % width] = table[column]
    return values
