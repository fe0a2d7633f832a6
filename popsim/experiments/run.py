"""`popsim.run`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from popsim.experiments import population_tables as tables
from popsim.experiments.comparison import Comparison
from popsim.experiments.population_result import PopulationResult
from popsim.experiments.recording import Recording
from popsim.scenario.kinds import route
from popsim.scenario.load import load_scenario


def run(source: Any, overrides: Mapping[str, Any] | None = None) -> Any:
    """Run a population beside the equation that predicts it, or let learners play. Writes no files.

    `source` is a built-in name, the path of a scenario file, a dict of the same shape, or a payoff
    matrix. `overrides` has dotted keys, such as `{"population.size": 500}`.
    """
    source, learners = route(source, overrides)
    if learners:
        from popsim.experiments.learning.run import run_learners

        return run_learners(source)
    scenario = load_scenario(source)
    recording = Recording(scenario)
    comparison = Comparison(recording)
    parts: dict[str, Any] = {
        "summary": comparison.summary,
        "trajectory": partial(tables.trajectory_table, comparison),
        "comparison": partial(tables.comparison_table, comparison),
        "fitness": partial(tables.fitness_table, comparison),
    }
    if recording.agents:
        parts["agents"] = partial(tables.agents_table, recording)
    if recording.snapshots:
        parts["snapshots"] = lambda: recording.snapshots
    return PopulationResult(scenario, parts)
