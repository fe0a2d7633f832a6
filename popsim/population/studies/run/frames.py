"""Keeping pictures of the first replicate's lattice or network."""

import math

import numpy as np

from popsim.population.engine.engine import Engine
from popsim.population.scenario import PopulationScenario

_SNAPSHOT_TIMES = (0, 1 / 20, 1 / 4, 1)  # as fractions of the run: patterns form early
_MOST_FRAMES = 101  # of an animation: ten seconds, and the start


def frame_bytes(scenario: PopulationScenario) -> int:
    if not scenario.network:
        return 0
    frames = _MOST_FRAMES if scenario.keys.run.animation else len(_SNAPSHOT_TIMES)
    return frames * scenario.size * (2 + 4 * len(scenario.attributes))


class Frames:
    """`arrays` are a result's `snapshots`."""

    def __init__(self, scenario: PopulationScenario, engine: Engine) -> None:
        network, graph, steps = scenario.network, engine.setup.graph, scenario.clock.recorded_steps
        assert network
        assert graph
        rows = stills = np.unique(np.ceil(np.array(_SNAPSHOT_TIMES) * (len(steps) - 1))).astype(int)
        if scenario.keys.run.animation:
            rows = np.union1d(
                stills, np.arange(0, len(steps), math.ceil(len(steps) / _MOST_FRAMES))
            )
        self._frame_of = {row: frame for frame, row in enumerate(rows.tolist())}
        self.arrays: dict[str, np.ndarray] = {
            "step": steps[rows],
            "still": np.isin(rows, stills),
            "strategy": np.empty((len(rows), scenario.size), engine.strategy.dtype),
        }
        if scenario.attributes:
            self.arrays["attributes"] = np.empty((len(rows), *engine.attributes.shape), np.float32)
        if not network.grid:
            self.arrays["edges"], weights = graph.edges(network.directed)
            if weights is not None:
                self.arrays["weights"] = weights
        if network.own:
            self.arrays["nodes"] = np.array(network.labels)

    def note(self, row: int, engine: Engine) -> None:
        if row in self._frame_of:
            self.arrays["strategy"][self._frame_of[row]] = engine.strategy
            if "attributes" in self.arrays:
                self.arrays["attributes"][self._frame_of[row]] = engine.attributes


def frames_until(arrays: dict[str, np.ndarray], step: int) -> dict[str, np.ndarray]:
    """The `arrays` of a run that was cut short at `step`."""
    taken = arrays["step"] <= step
    by_frame = ("step", "still", "strategy", "attributes")
    return {name: array[taken] if name in by_frame else array for name, array in arrays.items()}
