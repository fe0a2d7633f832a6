"""The tidy tables of a population run."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats, Integers
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.comparison import Comparison
from popsim.population.studies.run.distributions import STATISTICS, Distributions
from popsim.population.studies.run.prediction import Prediction
from popsim.population.studies.run.recording import Recording
from popsim.results.tables import Column, tidy


def trajectory_table(comparison: Comparison) -> pd.DataFrame:
    return trajectory_of(comparison.recording.counts, comparison.theory, **_pair(comparison))


def trajectory_of(counts: Integers, theory: Prediction, **curves: Floats) -> pd.DataFrame:
    """`counts` is by replicate, recorded step and strategy. `curves` are further columns."""
    scenario = theory.scenario
    return _by_replicate(
        len(counts),
        **_when(scenario),
        **_which_strategy(scenario),
        count=counts,
        share=counts / scenario.size_of,
        ode=theory.ode,
        ode_sd=theory.sd,
        **curves,
    )


def comparison_table(comparison: Comparison) -> pd.DataFrame:
    """The mean of the replicates beside every theoretical curve."""
    scenario, theory = comparison.scenario, comparison.theory
    return _by_replicate(
        1,
        **_when(scenario),
        **_which_strategy(scenario),
        mean=comparison.mean,
        ode=theory.ode,
        expected=theory.expected,
        ode_sd=theory.sd,
        **_pair(comparison),
    ).drop(columns="replicate")


def _pair(comparison: Comparison) -> dict[str, Floats]:
    return {} if comparison.pair is None else {"pair": comparison.pair}


def environment_table(comparison: Comparison) -> pd.DataFrame:
    scenario, theory = comparison.scenario, comparison.theory
    return _by_replicate(
        scenario.replicates,
        **_when(scenario),
        variable=_each(scenario.environment.names),
        value=comparison.recording.variables,
        ode=theory.variables,
        expected=theory.variables_expected,
        ode_sd=theory.variables_sd,
    )


def attributes_table(scenario: PopulationScenario, attributes: Distributions) -> pd.DataFrame:
    return _by_replicate(
        scenario.replicates,
        **_when(scenario),
        attribute=_each(scenario.attributes.names),
        **dict(zip(STATISTICS, np.moveaxis(attributes.statistics, -1, 0), strict=True)),
    )


def extinction_table(recording: Recording) -> pd.DataFrame:
    scenario, steps = recording.scenario, recording.extinction[:, None]
    times = np.where(steps < 0, np.nan, scenario.clock.times(steps))
    table = _by_replicate(len(steps), **_which_strategy(scenario), step=steps, time=times)
    return table.assign(step=_blank_if_negative(table["step"]))


def fitness_table(comparison: Comparison) -> pd.DataFrame:
    scenario, theory, recording = comparison.scenario, comparison.theory, comparison.recording
    fitness = recording.mean_fitness
    if fitness is None:
        shares = recording.counts / scenario.size_of
        fitness = theory.mean_fitness(shares, finite=True, variables=recording.variables)
    labels = [population.label for population in scenario.populations]
    return _by_replicate(
        len(fitness),
        **_when(scenario),
        population=_each(labels),
        mean_fitness=fitness,
        ode=theory.mean_fitness(theory.ode, finite=False),
    )


def agents_table(recording: Recording) -> pd.DataFrame:
    scenario, agents = recording.scenario, recording.agents
    network = scenario.network
    rows = np.arange(scenario.size)
    labels = [population.label for population in scenario.populations]
    table = _by_replicate(
        scenario.replicates,
        **_when(scenario),
        population=(labels, scenario.population_of[agents["strategy"]]),
        agent=(network.labels, rows) if network and network.own else rows,
        strategy=(scenario.strategies, agents["strategy"]),
        played=(scenario.strategies, agents["played"]),
        **{name: column for name, column in agents.items() if name not in ("strategy", "played")},
    )
    table["partner"] = _blank_if_negative(table["partner"])
    return table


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


def by_run(scenario: PopulationScenario, column: pd.Series) -> Floats:
    """A table's column by replicate, recorded step, and strategy, population or variable."""
    return column.to_numpy().reshape(scenario.replicates, scenario.clock.records, -1)
