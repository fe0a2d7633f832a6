"""Keeping pictures of the first replicate's lattice or network."""

import math

import numpy as np

from popsim.population.engine.engine import Engine
from popsim.population.scenario import PopulationScenario

_SNAPSHOT_TIMES = (0, 1 / 20, 1 / 4, 1)  # as fractions of the run: patterns form early
_MOST_FRAMES = 101  # of an animation: ten seconds, and the start


def frame_bytes(scenario: PopulationScenario) -> float:
    if not scenario.network:
        return 0
    frames = _MOST_FRAMES if scenario.keys.run.animation else len(_SNAPSHOT_TIMES)
    per_site = 2.0 + 4 * len(scenario.attributes)
    if scenario.rates and "rewire" in scenario.rates.given:
        per_site += 4 * scenario.network.mean_degree
    return 2 * frames * scenario.sites * per_site  # they are copied once, into one array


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
        self._steps, self._rows, self._stills = steps, set(rows.tolist()), set(stills.tolist())
        self._frames: list[dict[str, np.ndarray]] = []
        self._of_all: dict[str, np.ndarray] = {}
        self._has_attributes = bool(scenario.attributes)
        if not network.grid or engine.links_change:
            self._of_all["edges"], weights = graph.edges(network.directed)
            if weights is not None:
                self._of_all["weights"] = weights
        if network.own:
            self._of_all["nodes"] = np.array(network.labels)

    def note(self, row: int, engine: Engine) -> None:
        """A run that has ended gets a last picture."""
        ended = engine.ended is not None
        if not (ended or row in self._rows):
            return
        frame = {
            "step": np.array(engine.ended if ended else self._steps[row]),
            "still": np.array(ended or row in self._stills),
            "strategy": np.array(engine.strategy),
        }
        if self._has_attributes:
            frame["attributes"] = np.array(engine.attributes, np.float32)
            frame["attributes"][frame["strategy"] == len(engine.counts)] = np.nan
        if engine.links_change and (links := engine.links()):
            frame["edges"] = links.edges()[0]
        self._frames.append(frame)

    def cut_short(self, step: int) -> None:
        self._frames = [frame for frame in self._frames if frame["step"] <= step]

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        frames = self._frames
        arrays = {key: np.stack([x[key] for x in frames]) for key in frames[0] if key != "edges"}
        if "edges" in frames[-1]:
            arrays["edges"] = _padded([x.get("edges", self._of_all["edges"]) for x in frames])
        return self._of_all | arrays


def _padded(edges: list[np.ndarray]) -> np.ndarray:
    """By frame, link and end. A frame with fewer links is filled up with links from 0 to 0."""
    most = max(map(len, edges))
    return np.stack([np.pad(each, ((0, most - len(each)), (0, 0))) for each in edges])
