"""What cannot be combined with [rates], or with `run.until`."""

from popsim.core.errors import ScenarioError
from popsim.core.formulas.scope import EMPTY
from popsim.population.scenario import PopulationScenario
from popsim.scenario.document import Document


def check_rates(scenario: PopulationScenario) -> None:
    keys, rates = scenario.keys, scenario.rates
    if "most_living" in keys.run.given() and not scenario.grows_freely:
        raise ScenarioError(
            "run.most_living is for a mixed population with rates.birth.",
            code="no-effect",
            remedy="Remove it.",
        )
    if not rates:
        return
    if scenario.grows_freely and scenario.size >= rates.most_living:
        raise ScenarioError(
            f"run.most_living: the run would stop at {rates.most_living:,} agents, and starts with "
            f"{scenario.size:,}. Raise it."
        )
    if scenario.network and EMPTY in scenario.strategies:
        raise ScenarioError(
            f"game.strategies: with [rates], {EMPTY!r} is a site without an agent. Remove this "
            "strategy, and set population.empty."
        )
    if scenario.imitation:
        raise ScenarioError(
            "population.imitation: with [rates], agents play, copy, breed and move along the same "
            "links. Remove it."
        )
    if scenario.committed and rates.changes_numbers:
        raise ScenarioError(
            "population.committed: such agents are never replaced, but these are born and die. "
            "Remove it, and give them a strategy of their own."
        )
    _check_attributes(scenario)


def _check_attributes(scenario: PopulationScenario) -> None:
    assert scenario.rates
    invaded = any(event.invaders or event.column_invaders for event in scenario.keys.events)
    for attribute in scenario.attributes:
        place = f"agents.{attribute.name}"
        restarts = invaded or (scenario.grows_freely and not attribute.inherited)
        if attribute.listed is not None and restarts and not scenario.network:
            raise ScenarioError(
                f"{place}.start lists only the first agents, and newcomers need one too. Give a "
                "number or a formula."
            )
        if attribute.chance and not (scenario.revision.revises or "birth" in scenario.rates.given):
            raise ScenarioError(
                f"{place}.mutation has no effect, as nobody is born or revises.",
                code="no-effect",
                remedy="Remove it.",
            )


def refuse_rates(document: Document, study_is: str) -> None:
    """`study_is` names the study, as in "converge is"."""
    if "rates" in document.data:
        raise ScenarioError(
            f"rates: {study_is} for agents who keep their number and places. Remove [rates], or "
            "use run, solve, analyze, sweep or threshold."
        )


def refuse_until(scenario: PopulationScenario, study: str) -> None:
    if scenario.phases[0].until:
        raise ScenarioError(
            f"run.until: {study} needs runs of the whole duration.",
            code="no-effect",
            remedy="Remove it.",
        )
