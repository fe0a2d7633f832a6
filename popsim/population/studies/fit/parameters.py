"""The model of a fit with a scenario: its own mean dynamic, with some parameters free."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError, suggest
from popsim.core.numbers import names_in
from popsim.population.load import load_scenario
from popsim.population.scenario import PopulationScenario
from popsim.population.start_settings import start_overrides
from popsim.population.studies.fit.model import (
    Intervals,
    Model,
    Values,
    Velocity,
    rounded,
    whole_agents,
)
from popsim.theory.dynamic import MeanDynamic

_LONG_STEP = 0.1  # of 1/alpha: if so many agents revise at once, the steps shape the path


class Parameters(Model):
    def __init__(self, scenario: PopulationScenario, names: list[str]) -> None:
        self._scenario, self.names = scenario, names
        self.begin_at(np.array([float(scenario.document.parameters[name]) for name in names]))
        self.population_of, self.beta = scenario.population_of, scenario.process().revision.beta
        self.limits = np.reshape(scenario.environment.limits, (-1, 2))
        self.smooth = MeanDynamic(scenario.process()).smooth
        self.step = scenario.clock.dt if scenario.revising >= _LONG_STEP else None
        self.absorbing = scenario.revision.rule.imitative and not scenario.revision.mutation
        # Holds a point and its neighbors along each parameter, which are asked for repeatedly.
        self._dynamic = lru_cache(2 * len(names) + 2)(self._new_dynamic)

    def begin_at(self, guess: Floats) -> None:
        self.guess, self.scale = guess, np.where(guess, np.abs(guess), 1.0)

    def velocity(self, parameters: Floats) -> Velocity:
        return self._dynamic(*parameters).velocity

    def remarks(self, parameters: Floats, states: Floats, times: Floats) -> list[str]:
        if not self._scenario.phases[0].until:
            return []
        return ["run.until plays no part in the fit. The saved scenario keeps it."]

    def unseen_start(self, parameters: Floats) -> Floats:
        return np.asarray(self._dynamic(*parameters).starts, float)

    def payoffs(self, parameters: Floats) -> Floats | None:
        process = self._dynamic(*parameters).process
        game = process.game
        return game.matrix if game.two_player and len(process.sizes) == 1 else None

    def scenario(self, parameters: Floats, start: Floats, duration: float) -> PopulationScenario:
        changes = self._changes(*rounded(parameters)) | {"run.duration": duration}
        changes |= self._start(start)
        return load_scenario(self._scenario, changes | self._clock(changes))

    def _start(self, start: Floats) -> dict[str, object]:
        """The overrides that give the scenario this start."""
        start = start / (start @ self.together)
        starts: list[dict[str, object]] = []
        for side, population in enumerate(self._scenario.populations):
            names, size = population.strategies, population.size
            fixed = dict(zip(names, population.committed or [0] * len(names), strict=True))
            others = (start[self.population_of == side] * size - [*fixed.values()]).clip(0)
            counts = whole_agents(names, others, size - sum(fixed.values()))
            starts.append({"counts": {name: counts[name] + fixed[name] for name in names}})
        return start_overrides(self._scenario.populations, self._scenario.document.data, starts)

    def findings(self, values: Values, intervals: Intervals) -> dict[str, object]:
        return {"parameters": values, "intervals": intervals, "beta": self.beta}

    def _changes(self, *parameters: float) -> dict[str, object]:
        """Without beta, which is put back unchecked: only agents need chances below 1."""
        values = zip(self.names, parameters, strict=True)
        changes: dict[str, object] = {f"game.parameters.{name}": float(v) for name, v in values}
        if self._scenario.payoffs_are_rates:  # a stated beta would reset the default of alpha
            changes |= self._scenario.steps_as_keys()
        return changes if self.beta is None else changes | {"revision.beta": 0}

    def _new_dynamic(self, *parameters: float) -> MeanDynamic:
        process = load_scenario(self._scenario, self._changes(*parameters)).process()
        return MeanDynamic(replace(process, revision=replace(process.revision, beta=self.beta)))

    def _clock(self, changes: dict[str, object]) -> dict[str, object]:
        """The held beta, or if the fitted payoffs forbid it, the same dynamic by a faster alpha."""
        if self.beta is None:
            return {}
        process = load_scenario(self._scenario, changes).process()
        revision, widest = process.revision, float(np.ptp(process.fitness_ranges(), axis=1).max())
        if not (revision.rule.built_in and 1 < self.beta * widest < np.inf):
            return {"revision.beta": self.beta}
        # Mutation keeps its rate, and the rule the rate of the revisions that do not mutate.
        faster = float(np.ceil(self.beta * widest))
        if revision.mutation_matrix or self.step:
            raise ScenarioError(
                f"revision.beta = {self.beta:.6g} is too large for the fitted payoffs, which span "
                f"{widest:.6g}. Lower it, and raise revision.alpha to match."
            )
        mutation = revision.mutation
        own = zip(self._scenario.game.naming.roles, revision.own_alphas, strict=False)
        return {
            **{f"populations.{role}.alpha": alpha * faster for role, alpha in own if alpha},
            "revision.alpha": revision.alpha * faster,
            "revision.beta": self.beta * (1 - mutation) / (faster - mutation),
            "revision.mutation": mutation / faster,
            "run.dt": self._scenario.clock.dt / faster,
        }


def check_dynamic(scenario: PopulationScenario) -> None:
    if scenario.network and not scenario.changes_numbers:
        raise ScenarioError(
            "population.structure: a fit needs a mean dynamic, and a network has none. Use 'mixed'."
        )
    if scenario.keys.events:
        raise ScenarioError(
            "events: a fit follows one equation throughout. Remove the events, and write a change "
            "of payoffs as a formula of time, or start a new series at an invasion."
        )
    if updated := scenario.environment.updated:
        raise ScenarioError(
            f"environment.{scenario.environment.names[updated[0]]}.update: a fit cannot follow an "
            "unseen variable that jumps. Give it a rate, or write its known course as a formula of "
            "time."
        )
    if reason := MeanDynamic(scenario.process()).why_unavailable:
        raise ScenarioError(f"{reason} A fit needs one, so simplify the scenario.")


def checked_names(scenario: PopulationScenario, free: list[str]) -> list[str]:
    declared = scenario.keys.game.parameters
    names = [name.removeprefix("game.parameters.") for name in free]
    how = "To fit any other number, write it as a formula of a parameter in game.parameters."
    if not names:
        choices = f"Choose from: {', '.join(declared)}." if declared else how
        raise ScenarioError(f"free (--free) must name the parameters to fit. {choices}")
    in_beta = names_in(
        scenario.document.data.get("revision", {}).get("beta"),
        "revision.beta",
        scenario.keys.define,
    )
    for name in names:
        if name not in declared:
            choices = f"{suggest(name, declared)} " if declared else ""
            raise ScenarioError(f"free: the scenario has no parameter {name!r}. {choices}{how}")
        if names.count(name) > 1:
            raise ScenarioError(f"free names {name!r} twice. Remove one.")
        if name in in_beta:
            raise ScenarioError(
                f"revision.beta reads {name}, but a fit holds beta at one value. "
                "Give it a number. To fit the speed, let revision.alpha read a parameter."
            )
    return names
