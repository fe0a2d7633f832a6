"""The phases that a running model follows once its keys have been set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from popsim.core.errors import ScenarioError
from popsim.population.engine.engine import Engine
from popsim.population.engine.setup import Setup
from popsim.population.events import dotted_changes, with_events
from popsim.population.keys import EventKeys
from popsim.population.revision import build_revision
from popsim.population.scenario import PopulationScenario


def setup_after(
    scenario: PopulationScenario, engine: Engine, added: Sequence[Mapping[str, object]]
) -> Setup:
    """What the engine goes on with, if these events are added and the last takes place now."""
    keys, clock = scenario.keys, scenario.clock
    events = [EventKeys.model_construct(None, **event) for event in added]  # the model wrote them
    past = [event for event in keys.events if clock.step_at(event.time) <= engine.step]
    # One event stands for all so far, so that setting in every step does not get ever slower.
    # Those at time 0 stay, as they have had a say in beta.
    changes: dict[str, object] = {}
    for event in sorted(past + events, key=lambda event: event.time):
        changes.update(dotted_changes(event.set))
    at_start = [event for event in events if not event.time]
    so_far = EventKeys.model_construct(time=events[-1].time, set=changes)

    # The steps stay as they are, and so does alpha once a step has been taken.
    has_revised = engine.step and scenario.revision.revises
    alpha = scenario.revision.alpha if has_revised else keys.revision.alpha
    keys = keys.model_copy(
        update={
            "events": [*keys.events, *at_start, so_far],
            "revision": keys.revision.model_copy(update={"alpha": alpha}),
            "run": keys.run.model_copy(update={"dt": clock.dt, "duration": clock.duration}),
        }
    )
    # The first phase gets its revision afresh, as a default beta follows from all the phases.
    revision = build_revision(
        keys, scenario.revision.rule, scenario.game, on_network=bool(scenario.network)
    )
    first = replace(scenario.phases[0], revision=revision)
    phases = with_events(replace(scenario, keys=keys, phases=(first,)), numbered=False).phases
    setup = Setup(replace(scenario, phases=phases), engine.replicate)
    old, new = (each.phases[0].revision.beta for each in (engine.setup, setup))
    if engine.step and old and new and old != new:
        remedy = f"beta = {min(old, new)!r} or less"
        if scenario.payoffs_are_rates:
            remedy += ", and with alpha = 1 / beta"
        raise ScenarioError(
            f"this changes the range of fitness, and with it the default revision.beta from "
            f"{old:.12g} to {new:.12g}. A run has one beta, so start it with {remedy}."
        )
    return setup
