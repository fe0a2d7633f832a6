"""A model's run so far, as its own data collector has it, and the scenario that repeats it.

The views take any `PopulationModel`, so the app keeps no records apart from those.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from popsim.app.population.limits import most_living
from popsim.core.compiled import Floats, Integers
from popsim.population.engine.changing import ChangingEngine
from popsim.population.load import load_scenario
from popsim.population.model import PopulationModel
from popsim.population.reporters import usual_reporters
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.distributions import Sample
from popsim.population.studies.run.prediction import Prediction
from popsim.population.studies.run.tables import trajectory_of
from popsim.results.tables import tidy
from popsim.scenario.document import Document, read_document

_RECORDS = 400
_RECORDS_OF_SWITCHES = 2_000  # which can be thrown and back in a small part of a run
QUANTILES = 64  # of an attribute in each record: enough to see it split in two
_MOST_SAMPLED = 10_000  # agents, whose sorting takes a tenth of a millisecond
_COUNTS_COLUMN = "counts by strategy"
_ALIKE_COLUMN = "links between equal strategies"
_QUANTILES_COLUMN = "quantiles of the attributes"


class History(NamedTuple):
    """A row for each collected step, and then for the present."""

    steps: Integers
    shares: Floats
    variables: Floats


def records_of(scenario: PopulationScenario) -> int:
    return _RECORDS_OF_SWITCHES if scenario.environment.updated else _RECORDS


def watched_model(scenario: PopulationScenario) -> PopulationModel:
    """It collects about `records_of` rows, with all that the views need of its past."""
    every = math.ceil(scenario.clock.steps / records_of(scenario))
    overrides = {"run.record_every": every}
    if scenario.grows_freely:
        overrides["run.most_living"] = most_living(scenario)
    reporters: dict[str, Callable[[PopulationModel], object]] = {_COUNTS_COLUMN: partial(_counts)}
    if scenario.attributes:
        reporters[_QUANTILES_COLUMN] = partial(_quantiles, Sample(scenario, _MOST_SAMPLED))
    if scenario.rates and scenario.network:
        reporters[_ALIKE_COLUMN] = partial(_alike)
    model = PopulationModel(scenario, overrides, rng=scenario.seed, model_reporters=reporters)
    model.collect_every = every
    return model


def _counts(model: PopulationModel) -> Integers:
    return np.array(model.engine.counts)


def _alike(model: PopulationModel) -> float:
    return model.engine.alike()


def _quantiles(sample: Sample, model: PopulationModel) -> Floats:
    rising = sample.sorted(model.engine.of_the_living(model.engine.attributes))
    if not rising.size:
        return np.full((len(rising), QUANTILES), np.nan)
    return rising[:, sample.ranks(QUANTILES, among=rising.shape[1])]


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
    # The usual reporters come first: time, shares, those of [rates], variables, attributes.
    times, *columns = model.datacollector.model_vars.values()
    last = len(usual_reporters(scenario)) - 1 - len(scenario.attributes)
    columns = columns[: len(engine.counts)] + columns[last - len(engine.variables) : last]
    every = len(times) // most + 1 if most else 1
    steps = np.rint(np.array(times[::every]) / scenario.clock.dt).astype(np.int64)
    past = steps < engine.step
    now = np.append(scenario.shares_of(engine.counts), engine.variables)
    collected = np.array([column[::every] for column in columns]).T
    shares, variables = np.hsplit(np.vstack([collected[past], now]), [len(scenario.strategies)])
    return History(np.append(steps[past], engine.step), shares, variables)


def counts_of(model: PopulationModel) -> tuple[Floats, Integers]:
    """The times of a `watched_model`'s history, and the counts at each. Of another, the present."""
    if _COUNTS_COLUMN not in model.datacollector.model_vars:
        return np.array([model.elapsed]), _counts(model)[None]
    return _watched(model, _COUNTS_COLUMN)


def alike_of(model: PopulationModel) -> tuple[Floats, Floats]:
    """Likewise, the share of the links that join equal strategies."""
    return _watched(model, _ALIKE_COLUMN)


def quantiles_of(model: PopulationModel, attribute: int) -> tuple[Floats, Floats]:
    """Likewise, an attribute's quantiles."""
    times, quantiles = _watched(model, _QUANTILES_COLUMN)
    return times, quantiles[:, attribute]


def _watched(model: PopulationModel, column: str) -> tuple[Floats, np.ndarray]:
    collector, steps = model.datacollector, history_of(model).steps
    rows = collector.model_vars[column][: len(steps) - 1]
    rows.append(collector.model_reporters[column](model))
    return model.spec.clock.times(steps), np.array(rows)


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
    scenario, shown = so_far(model), counts_of(model)[1]
    counts = np.zeros((1, scenario.clock.records, len(scenario.strategies)), np.int64)
    counts[0, : len(shown)] = shown
    theory = Prediction(scenario, model.engine.setup.degree_range)
    return trajectory_of(counts, theory).head(shown.size)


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
    rows, network = engine.living_rows(), scenario.network
    places = np.array(network.labels)[rows] if network else rows
    columns = {"agent": engine.identity[rows] if isinstance(engine, ChangingEngine) else places}
    if scenario.rates and network:
        columns["node"] = places
    columns["strategy"] = np.array(scenario.strategies)[engine.strategy[rows]]
    if roles := scenario.game.role_names:
        columns["population"] = np.array(roles)[scenario.population_of[engine.strategy[rows]]]
    columns |= zip(scenario.attributes.names, engine.attributes[rows].T, strict=True)
    return pd.DataFrame(columns)
