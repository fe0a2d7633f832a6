"""A population in one tab."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from popsim.app.panel.entries import read_amount
from popsim.app.population import history, views
from popsim.app.population.limits import load_within_limits
from popsim.app.population.scenes import portrait_scene, shares_scene
from popsim.app.session import SECONDS_A_RUN, Action, Session, csv_of, described_toml
from popsim.core.errors import ScenarioError, index_of
from popsim.population.model import PopulationModel
from popsim.population.scenario import PopulationScenario
from popsim.scenario.document import Document, read_document
from popsim.scenario.paths import KeyPath

_MOST_REVISIONS_A_SECOND = 10  # of one agent at speed 1, so that a long run is no blur


class PopulationSession(Session):
    scenario: PopulationScenario
    model: PopulationModel

    def __init__(self, document: Document) -> None:
        self._start(load_within_limits(document))
        self.views = views.views_for(self.scenario)

    def reset(self) -> None:
        self._start(self.scenario)

    def progress(self) -> tuple[int, int, str]:
        clock, step = self.model.spec.clock, self.model.engine.step
        decimals = len(f"{clock.dt:.4f}".rstrip("0").partition(".")[2])
        return step, clock.steps, f"Time {self.model.elapsed:,.{decimals}f} of {clock.duration:,g}"

    def ending(self) -> str | None:
        scenario, engine = self.model.spec, self.model.engine
        if engine.ended is None:
            return None
        when = f"The run ended at time {scenario.clock.time_of(engine.ended):,.6g}"
        if scenario.is_full(engine.living.sum()):
            return (
                f"{when}, at its limit of {scenario.keys.run.most_living:,} agents. Add deaths "
                "that grow with “living”, or for a higher limit use 'popsim run'."
            )
        return f"{when}, as {scenario.keys.run.until}. Reset it, or change “Until”."

    def extend(self) -> tuple[KeyPath, float]:
        """Twice as long, with half as many records of the past, so that memory stays bounded."""
        model, clock = self.model, self.model.spec.clock
        duration = clock.time_of(2 * clock.steps)
        longer = load_within_limits(read_document(self.scenario, {"run.duration": duration}))
        betas = (
            each.phases_with_beta(model.engine.setup.degree_range) for each in (longer, model.spec)
        )
        if len({phases[0].revision.beta for phases in betas}) > 1:
            raise ScenarioError(
                "The payoffs grow with time, so a longer run needs a smaller revision.beta. "
                "Raise run.duration, which starts it again."
            )
        if clock.steps >= history.records_of(model.spec) * model.collect_every // 2:
            history.thin(model)
        clock = replace(clock, duration=duration, record_every=model.collect_every)
        self.scenario = longer
        model.spec = replace(model.spec, clock=clock)
        model.running = True
        return ("run", "duration"), duration

    def action(self) -> Action | None:
        if len(self.scenario.strategies) == 1 and not self.scenario.changes_numbers:
            return None
        labels, size = self.scenario.labels, min(self.scenario.size_of)
        fields: list[dict[str, object]] = [
            {"key": "count", "label": "Number of invaders", "value": str(max(size // 10, 1))},
            {"key": "strategy", "label": "Strategy of the invaders", "value": labels[0]}
            | {"options": list(labels)},
        ]
        return Action("Send in invaders", fields, self._invade)

    def downloads(self) -> Mapping[str, tuple[str, Callable[[], bytes]]]:
        model, more = self.model, {}
        if model.spec.environment.names:
            more["Environment"] = "-environment.csv", lambda: csv_of(history.environment(model))
        if model.spec.attributes:
            more["Agents"] = "-agents.csv", lambda: csv_of(history.agents(model))
        return more | {
            "Data": (".csv", lambda: csv_of(history.trajectory(model))),
            "Scenario": (".toml", lambda: described_toml(history.so_far(self.model))),
        }

    def warm_up(self) -> None:
        super().warm_up()
        self.model.engine.last_step()
        shares_scene(self.model)
        portrait_scene(self.scenario, 0)

    def _start(self, scenario: PopulationScenario) -> None:
        clock, model = scenario.clock, history.watched_model(scenario)
        parts = model.engine.parts
        parts.earnings.new(parts)  # may refuse the game, which must not wait for a drawing
        if model.spec.keeps_places:
            model.track_switches()
        fastest = _MOST_REVISIONS_A_SECOND / (scenario.revision.fastest * clock.dt)
        # Attributes drift over many revisions, so a long run is no blur. Rates set their own pace.
        if scenario.attributes or not scenario.revision.revises:
            fastest = math.inf
        self.pace = max(min(clock.steps / SECONDS_A_RUN, fastest), 1)
        self.scenario, self.model = scenario, model

    def _invade(self, entries: Mapping[str, str]) -> None:
        model, scenario = self.model, self.scenario
        if ending := self.ending():
            raise ScenarioError(ending)
        count = read_amount(entries["count"])
        if not isinstance(count, int | float) or count < 1 or count % 1:
            raise ScenarioError("Send a whole number of invaders, from 1.")
        code = index_of(entries["strategy"], scenario.labels, "invaders")
        key = scenario.populations[scenario.population_of[code]].role.invaders
        if count > scenario.size_of[code] and not scenario.rates:
            raise ScenarioError(
                f"Invaders replace agents. Send at most {scenario.size_of[code]:,}."
            )
        names = [name for population in scenario.populations for name in population.names]
        invasion = {key: {names[code]: int(count)}}
        load_within_limits(history.with_invasions(model, {"time": 0, **invasion}))
        model.invade(**invasion)
        history.collect_again(model)
