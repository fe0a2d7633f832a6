"""Whether a strategy, or anyone at all, is alive at the end of one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from popsim.core.errors import ScenarioError, index_of
from popsim.core.pace import Pace
from popsim.core.workers import Progress
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run.recording import engine_of, start_run, workers_for
from popsim.scenario.document import Document
from popsim.sweeps.measurement import Estimate, Measure, Measurement

LIVING = "living"  # in place of a strategy: the population as a whole
_SECONDS_BETWEEN_LOOKS = 0.01  # what a run wastes after its strategy has died out


@dataclass(frozen=True)
class Survival(Measure[PopulationScenario]):
    ignored: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ["run.replicates", "run.record_every", "run.seed"], "Vary another key."
    )

    strategy: str | None  # or LIVING. It may be left out if there is only one
    replicate: int = 0

    @property
    def options(self) -> dict[str, object]:
        return {}

    def load(self, document: Document, overrides: Mapping[str, object]) -> PopulationScenario:
        return load_scenario(document, {**overrides, "run.record_agents": False})

    def check(self, scenario: PopulationScenario) -> None:
        self.watched(scenario)
        workers_for(scenario)

    def watched(self, scenario: PopulationScenario) -> list[int]:
        """The strategies of which any one must be alive."""
        everyone, name = list(range(len(scenario.labels))), self.strategy
        can_die = scenario.rates and "death" in scenario.rates.given
        if name is not None and (name != LIVING or name in scenario.labels):
            choices = (*scenario.labels, LIVING) if can_die else scenario.labels
            return [index_of(name, choices, "survives")]
        if name is None and (len(everyone) > 1 or not can_die):
            whole = f", or {LIVING!r} for the population as a whole" if can_die else ""
            raise ScenarioError(f"survives is missing. Name a strategy{whole}.")
        if not can_die:
            raise ScenarioError(
                "survives: without rates.death, the population cannot die out. Name a strategy."
            )
        return everyone

    def take(self, scenario: PopulationScenario) -> Measurement:
        watched, steps = self.watched(scenario), scenario.clock.steps
        run = start_run(scenario, self.replicate, self.model)
        pace = Pace(Progress(steps), stride=1, seconds=_SECONDS_BETWEEN_LOOKS)
        final = steps if self.model else last_arrival(scenario, watched)
        variables = np.empty((1, len(scenario.environment.names)))

        def is_alive() -> bool:
            return bool((run.extinction[watched] < 0).any())

        engine = engine_of(run)
        while run.step < steps and engine.ended is None and (run.step < final or is_alive()):
            pace.advance(
                lambda end: run.advance(np.array([end]), variables), run.step, steps, patience=0
            )
        # Whether a run without survivors is seen to end depends on when it was last looked at.
        ended_by = None
        if engine.ended is not None and is_alive():
            ended_by = "run.most_living" if scenario.is_full(engine.living.sum()) else "run.until"
        estimate = Estimate("survival", "row", self.strategy, mean=float(is_alive()), samples=1)
        return Measurement([estimate], details=ended_by)


def last_arrival(scenario: PopulationScenario, watched: Sequence[int]) -> int:
    """The step from which these strategies, once all extinct, stay so; at the latest, the last."""
    phases = [phase for phase in scenario.phases if phase.step <= scenario.clock.steps]
    others = [k for k in range(len(scenario.strategies)) if k not in watched]
    for number, phase in enumerate(phases):
        mutation = scenario.process(number).mutation_matrix
        if phase.rates:
            mutation = mutation + phase.rates.offspring
        if others and (
            mutation[np.ix_(others, watched)].any() or not phase.revision.rule.imitative
        ):
            return scenario.clock.steps
    invaded = (p.step for p in phases if p.invaders and any(p.invaders[k] for k in watched))
    return max(invaded, default=0)
