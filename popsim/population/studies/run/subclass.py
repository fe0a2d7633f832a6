"""Running a user's subclass of `PopulationModel` in place of the bare engine."""

import inspect
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.population.engine.engine import Engine
from popsim.population.scenario import PopulationScenario
from popsim.scenario.document import Document
from popsim.scenario.kinds import has_learners

if TYPE_CHECKING:
    from popsim.population.model import PopulationModel

ModelClass: TypeAlias = "type[PopulationModel]"


def check_model(document: Document, model: "ModelClass | None") -> None:
    """Refuse a class that cannot run this scenario."""
    if model is None:
        return
    from popsim.population.model import PopulationModel

    if not (isinstance(model, type) and issubclass(model, PopulationModel)):
        raise ScenarioError(
            "model: give a subclass of popsim.PopulationModel, the class itself, not "
            f"{model!r:.60}."
        )
    if has_learners(document):
        raise ScenarioError(f"model: {document.name} has learners, not a population. Remove it.")
    try:
        inspect.signature(model).bind(document, replicate=0)
    except TypeError as error:
        raise ScenarioError(
            f"model: popsim calls {model.__name__}(scenario, replicate=k), which fails: {error}. "
            "Let its __init__ take *args and **kwargs, and pass them to super().__init__."
        ) from None


def model_note(model: ModelClass) -> str:
    return (
        f"The class {model.__name__} ran this. Theory knows only the scenario's part, and nothing "
        "that the class adds."
    )


class SteppedModel:
    """Advances as an engine does, by calling the model's `step()` for as long as it is running."""

    def __init__(self, model: ModelClass, scenario: PopulationScenario, replicate: int) -> None:
        self._model = model(scenario, replicate=replicate)
        if _outline(self._model.spec) != _outline(scenario) or self._model.replicate != replicate:
            raise ScenarioError(
                f"model: {model.__name__} changes the scenario's agents, strategies, clock, seed "
                "or replicate. Pass its arguments on to super().__init__, and give such settings "
                "as overrides."
            )
        self.step = 0
        self.stopped: int | None = None  # the last step that it made, if it fell short
        self.extinction = self.engine.extinction
        self._collected_at: list[int] = []
        self._note_collection()

    @property
    def engine(self) -> Engine:
        return self._model.engine

    def advance(self, stops: Integers, variables: Floats) -> Integers:
        counts = np.empty((len(stops), len(self.engine.counts)), np.int64)
        for row, stop in enumerate(stops.tolist()):
            while self.step < stop and self._model.running and self.engine.ended is None:
                self._model.step()
                self.step += 1
                # By its own count of steps, since it may step the engine at another pace.
                lost = np.where(self.extinction < 0, self.step, self.extinction)
                self.extinction = np.where(self.engine.counts, -1, lost)
                self._note_collection()
            if self.step < stop and self.stopped is None and self.engine.ended is None:
                self.stopped = self.step
            self.step = stop
            counts[row], variables[row] = self.engine.counts, self.engine.variables
        return counts

    def _note_collection(self) -> None:
        """Mesa does not keep the steps at which it collected the model's reporters."""
        rows = len(next(iter(self._model.datacollector.model_vars.values()), ()))
        self._collected_at[rows:] = []
        self._collected_at += [self.step] * (rows - len(self._collected_at))

    def collected(self) -> dict[str, pd.DataFrame]:
        """What its data collector holds, by the name of the result's table."""
        collector, tables = self._model.datacollector, {}
        if collector.model_reporters:
            steps = pd.Index(self._collected_at, dtype=np.int64, name="step")
            tables["model_vars"] = collector.get_model_vars_dataframe().set_axis(steps)
        if collector.agent_reporters:
            table = collector.get_agent_vars_dataframe()
            tables["agent_vars"] = table.rename_axis(index={"Step": "step"})
        return tables


def _outline(scenario: PopulationScenario) -> tuple[object, ...]:
    """What fixes the shape of a recording, and the meaning of its rows."""
    sizes = [population.size for population in scenario.populations]
    declared = scenario.attributes.names, scenario.environment.names
    return sizes, scenario.strategies, declared, scenario.clock, scenario.seed, not scenario.network


def reporters_table(replicates: Mapping[int, pd.DataFrame]) -> pd.DataFrame:
    """Values that no cell of a file can hold, such as lists, become JSON text."""
    table = pd.concat(dict(sorted(replicates.items())), names=["replicate"]).infer_objects()
    table = table.rename(columns=lambda x: f"reported {x}" if x in table.index.names else str(x))
    for name in table.columns[table.dtypes.map(pd.api.types.is_object_dtype)]:
        table[name] = table[name].map(_as_text, na_action="ignore").astype("string")
    return table.reset_index()


def _as_text(value: object) -> str:
    def plain(part: object) -> object:
        if hasattr(part, "tolist"):
            return part.tolist()
        return list(part) if isinstance(part, set | frozenset) else str(part)

    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, default=plain, ensure_ascii=False)
    except (TypeError, ValueError):  # keys that JSON lacks, or a circle
        return str(value)
