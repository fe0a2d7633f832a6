"""A model's run so far, as its own data collector has it, and the scenario that repeats it.

The views take any `PopulationModel`, so the app keeps no records apart from those.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats, Integers
from popsim.population.load import load_scenario
from popsim.population.model import PopulationModel
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.distributions import Sample
from popsim.population.studies.run.prediction import Prediction
from popsim.population.studies.run.tables import trajectory_of
from popsim.results.tables import tidy
from popsim.scenario.document import Document, read_document

RECORDS = 400
QUANTILES = 64  # of an attribute in each record: enough to see it split in two
_MOST_SAMPLED = 10_000  # agents, whose sorting takes a tenth of a millisecond
_QUANTILES_COLUMN = "quantiles of the attributes"


class History(NamedTuple):
    """A row for each collected step, and then for the present."""

    steps: Integers
    shares: Floats
    variables: Floats


def watched_model(scenario: PopulationScenario) -> PopulationModel:
    """It collects about `RECORDS` rows, with the quantiles of any attributes."""
    every = math.ceil(scenario.clock.steps / RECORDS)
    reporters = {}
    if scenario.attributes:
        reporters[_QUANTILES_COLUMN] = partial(_quantiles, Sample(scenario, _MOST_SAMPLED))
    model = PopulationModel(
        scenario, {"run.record_every": every}, rng=scenario.seed, model_reporters=reporters
    )
    model.collect_every = every
    return model


def _quantiles(sample: Sample, model: PopulationModel) -> Floats:
    return sample.sorted(model.engine.attributes)[:, sample.ranks(QUANTILES)]


def thin(model: PopulationModel) -> None:
    """Keep every other row, and from now on collect half as many."""
    model.collect_every *= 2
    for column in model.datacollector.model_vars.values():
        del column[1::2]


def collect_again(model: PopulationModel) -> None:
    """After an invasion, since a step's row shows it after its events."""
    if model.engine.step % model.collect_every == 0:
        for column in model.datacollector.model_vars.values():
            column.pop()
        model.datacollector.collect(model)


def history_of(model: PopulationModel, most: int | None = None) -> History:
    """At most about `most` rows."""
    scenario, engine = model.spec, model.engine
    # The usual reporters come first, in this order: time, shares, variables.
    times, *columns = model.datacollector.model_vars.values()
    every = len(times) // most + 1 if most else 1
    steps = np.rint(np.array(times[::every]) / scenario.clock.dt).astype(np.int64)
    past = steps < engine.step
    now = np.append(engine.counts / scenario.size_of, engine.variables)
    collected = np.array([column[::every] for column in columns[: len(now)]]).T
    shares, variables = np.hsplit(np.vstack([collected[past], now]), [len(scenario.strategies)])
    return History(np.append(steps[past], engine.step), shares, variables)


def quantiles_of(model: PopulationModel, attribute: int) -> tuple[Floats, Floats]:
    """The times of a `watched_model`'s history, and an attribute's quantiles at each."""
    collector, steps = model.datacollector, history_of(model).steps
    rows = collector.model_vars[_QUANTILES_COLUMN][: len(steps) - 1]
    rows.append(collector.model_reporters[_QUANTILES_COLUMN](model))
    return model.spec.clock.times(steps), np.array([row[attribute] for row in rows])


def with_invasions(model: PopulationModel, *more: Mapping[str, object]) -> Document:
    """The model's scenario, with its invasions and any `more` as events."""
    events = [*model.spec.document.data.get("events", []), *model.invasions, *more]
    return read_document(model.spec, {"events": events, "run.seed": model.seed})


def planned(model: PopulationModel) -> PopulationScenario:
    """The scenario that the model follows, to its end."""
    if not model.invasions:
        return model.spec
    return replace(load_scenario(with_invasions(model)), clock=model.spec.clock)


def so_far(model: PopulationModel) -> PopulationScenario:
    """The scenario that ends where the model is now; before the first step, the whole of it."""
    clock = model.spec.clock
    run = {
        "run.duration": clock.time_of(model.engine.step) or clock.duration,
        "run.record_every": model.collect_every,
        "run.replicates": 1,
    }
    shorter = load_scenario(with_invasions(model), model.spec.steps_as_keys() | run)
    beta = model.engine.setup.phases[0].revision.beta
    if shorter.phases_with_beta(model.engine.setup.degree_range)[0].revision.beta == beta:
        return shorter
    return load_scenario(shorter, {"revision.beta": beta})  # it followed payoffs that read time


def trajectory(model: PopulationModel) -> pd.DataFrame:
    """The counts that were shown, in the table that `popsim run` writes."""
    scenario, shares = so_far(model), history_of(model).shares
    counts = np.zeros((1, scenario.clock.records, len(scenario.strategies)), np.int64)
    counts[0, : len(shares)] = np.rint(shares * scenario.size_of)
    theory = Prediction(scenario, model.engine.setup.degree_range)
    return trajectory_of(counts, theory).head(shares.size)


def environment(model: PopulationModel) -> pd.DataFrame:
    history, names = history_of(model), model.spec.environment.names
    steps = history.steps[:, None]
    return tidy(
        {
            "step": steps,
            "time": model.spec.clock.times(steps),
            "variable": (names, np.arange(len(names))),
            "value": history.variables,
        }
    )


def agents(model: PopulationModel) -> pd.DataFrame:
    """As they are now."""
    scenario, engine = model.spec, model.engine
    names = scenario.network.labels if scenario.network else range(scenario.size)
    columns = {"agent": names, "strategy": np.array(scenario.strategies)[engine.strategy]}
    if roles := scenario.game.role_names:
        columns["population"] = np.array(roles)[scenario.population_of[engine.strategy]]
    return pd.DataFrame(
        columns | dict(zip(scenario.attributes.names, engine.attributes.T, strict=True))
    )
