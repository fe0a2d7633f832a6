"""Whether a strategy is alive at the end of one run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from popsim.core.errors import index_of
from popsim.core.pace import Pace
from popsim.core.workers import Progress
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.recording import start_run, workers_for
from popsim.scenario.document import Document
from popsim.sweeps.measurement import Estimate, Measure, Measurement

_SECONDS_BETWEEN_LOOKS = 0.01  # what a run wastes after its strategy has died out


@dataclass(frozen=True)
class Survival(Measure[PopulationScenario]):
    ignored: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ["run.replicates", "run.record_every", "run.seed"], "Vary another key."
    )

    strategy: str
    replicate: int = 0

    @property
    def options(self) -> dict[str, object]:
        return {}

    def load(self, document: Document, overrides: Mapping[str, object]) -> PopulationScenario:
        return load_scenario(document, {**overrides, "run.record_agents": False})

    def check(self, scenario: PopulationScenario) -> None:
        index_of(self.strategy, scenario.labels, "survives")
        workers_for(scenario)

    def take(self, scenario: PopulationScenario) -> Measurement:
        strategy = scenario.labels.index(self.strategy)
        steps = scenario.clock.steps
        run = start_run(scenario, self.replicate, self.model)
        pace = Pace(Progress(steps), stride=1, seconds=_SECONDS_BETWEEN_LOOKS)
        final = steps if self.model else last_arrival(scenario, strategy)
        variables = np.empty((1, len(scenario.environment.names)))
        while run.step < steps and (run.step < final or run.extinction[strategy] < 0):
            pace.advance(
                lambda end: run.advance(np.array([end]), variables), run.step, steps, patience=0
            )
        alive = float(run.extinction[strategy] < 0)
        return Measurement([Estimate("survival", "row", self.strategy, mean=alive, samples=1)])


def last_arrival(scenario: PopulationScenario, strategy: int) -> int:
    """The step from which the strategy, once extinct, stays so; at the latest, the run's last."""
    phases = [phase for phase in scenario.phases if phase.step <= scenario.clock.steps]
    for number, phase in enumerate(phases):
        mutates_to = np.delete(scenario.process(number).mutation_matrix[:, strategy], strategy)
        if mutates_to.any() or not phase.revision.rule.imitative:
            return scenario.clock.steps
    return max((p.step for p in phases if p.invaders and p.invaders[strategy]), default=0)
