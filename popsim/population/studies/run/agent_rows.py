"""Keeping every agent at every recorded step, for `run.record_agents`."""

import numpy as np

from popsim.core.memory import check_memory
from popsim.population.engine.changing import ChangingEngine
from popsim.population.engine.engine import Engine
from popsim.population.scenario import PopulationScenario

_BYTES_PER_ROW = 160  # with the copy made while saving
_BYTES_PER_CELL = 24  # of a further column, likewise
Columns = dict[str, np.ndarray]


def bytes_per_agent(scenario: PopulationScenario) -> int:
    return _BYTES_PER_ROW + _BYTES_PER_CELL * len(scenario.attributes)


class AgentRows:
    def __init__(self, scenario: PopulationScenario) -> None:
        self._scenario = scenario
        self._records: dict[tuple[int, int], Columns] = {}  # by replicate and step
        self._count = 0

    def note(self, replicate: int, step: int, engine: Engine) -> None:
        """The column `index` is for a site, and `agent` for who is on it."""
        scenario, rows, last = self._scenario, engine.living_rows(), engine.last_step()
        self._count += len(rows)
        if scenario.grows_freely:  # so that nothing told beforehand how many they would be
            needed = self._count * bytes_per_agent(scenario)
            check_memory({"run.duration, or leave out run.record_agents": needed})
        columns: Columns = {"index": rows, "agent": rows, "strategy": engine.strategy[rows]}
        played = rows
        if isinstance(engine, ChangingEngine):
            columns["agent"] = engine.identity[rows]
            found = map(engine.row_played, rows.tolist())
            played = np.array([-1 if row is None else row for row in found], np.int64)
        for key, blank in {"played": -1, "partner": -1, "fitness": np.nan}.items():
            columns[key] = np.full(len(rows), blank)
            if last and (values := getattr(last, key)) is not None:
                columns[key][played >= 0] = values[played[played >= 0]]
        columns |= zip(scenario.attributes.names, engine.attributes[rows].T, strict=True)
        if scenario.committed:
            columns["committed"] = engine.committed[rows]
        self._records[replicate, step] = columns

    def cut_short(self, replicates: int, step: int) -> None:
        kept = (key for key in self._records if key[0] < replicates and key[1] <= step)
        self._records = {key: self._records[key] for key in kept}

    def columns(self) -> Columns:
        """With `replicate` and `step`, in the order of those."""
        places = sorted(self._records)
        records = [self._records[place] for place in places]
        replicates, steps = np.repeat(places, [len(each["index"]) for each in records], axis=0).T
        joined = {key: np.concatenate([each[key] for each in records]) for key in records[0]}
        return {"replicate": replicates, "step": steps, **joined}
