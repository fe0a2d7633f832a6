"""What fixation and stationary distributions share: reading scenarios and printing numbers."""

import math
from dataclasses import replace

from popsim.core.errors import ScenarioError
from popsim.core.numbers import Number, read_number
from popsim.population.load import load_scenario
from popsim.population.rates_checks import refuse_rates
from popsim.population.scenario import PopulationScenario
from popsim.population.start import Population
from popsim.scenario.document import Overrides, Source, read_document
from popsim.scenario.paths import enclosing_keys

Typed = Number | str  # a number, or text such as "1e5"

_OF_RUNS_ALONE = ("duration", "replicates", "record_every", "record_agents", "animation")
_COST_OF_A_FORMULA, _COST_OF_A_STEP = 2.0, 10.0  # a step moves the environment, and tabulates
_LARGEST_LOG = 700  # of a float, nearly


def load_finite(source: Source, overrides: Overrides | None = None) -> PopulationScenario:
    """A scenario without events, at equal shares, and asynchronous unless it says not."""
    document = read_document(source, overrides)
    refuse_rates(document, "fixation and stationary are")
    data = {key: value for key, value in document.data.items() if key != "events"}
    scenario = load_scenario(
        replace(document, data=data), default_schedule="asynchronous", start_needed=False
    )
    if scenario.attributes and len(scenario.strategies) == 1:
        raise ScenarioError(
            "game: fixation and stationary follow strategies, and this game has only traits. "
            "Use popsim run, or popsim analyze for its adaptive dynamics."
        )
    return replace(scenario, document=document, populations=tuple(map(_even, scenario.populations)))


def _even(population: Population) -> Population:
    committed = population.committed or (0,) * len(population.strategies)
    each, spare = divmod(population.size - sum(committed), len(committed))
    counts = tuple(held + each + (1 if k < spare else 0) for k, held in enumerate(committed))
    return replace(population, counts=counts)


def left_out(scenario: PopulationScenario, instead_of_placement: str) -> list[str]:
    """Notes on what the user asked for that only a run can use."""
    notes, document = [], scenario.document
    if document.data.get("events"):
        notes.append("The events are left out: this is for the game and rule before any event.")
    if scenario.phases[0].until:
        notes.append("run.until is left out: it belongs to popsim run.")
    placement = scenario.keys.population.placement
    if scenario.network and not (isinstance(placement, str) and placement.lower() == "random"):
        notes.append(f"population.placement is left out: {instead_of_placement}.")
    sections = {"population", *(side.role.section for side in scenario.populations)}
    unused = [f"{section}.{key}" for section in sorted(sections) for key in ("shares", "counts")]
    unused += [f"run.{key}" for key in _OF_RUNS_ALONE]
    typed = {part for key in document.overridden for part in enclosing_keys(key)}
    for key in filter(typed.__contains__, unused):
        size = ", but for the number of agents" if key.endswith("counts") else ""
        notes.append(f"{key} is left out{size}: it belongs to popsim run.")
    return notes


def revision_cost(scenario: PopulationScenario) -> float:
    """Roughly, the time of a revision with all that formulas add to it, in plain revisions."""
    if not scenario.phases[0].has_formulas:
        return 1.0
    game, revision = scenario.game, scenario.revision
    cost = _COST_OF_A_FORMULA
    if game.personal and not (game.field or revision.by_chance):
        cost *= scenario.network.mean_degree if scenario.network else scenario.size
    in_a_step = _COST_OF_A_STEP
    if scenario.attributes.updates:
        in_a_step += cost * scenario.size
    return cost + in_a_step / (revision.fastest * scenario.clock.dt * scenario.size)


def describe(scenario: PopulationScenario) -> str:
    """The set-up in one line, and in another any clock that shapes the model."""
    revision = scenario.revision
    words = scenario.describe().rpartition(", ")[0]  # without the number of replicates
    if revision.rule.uses("selection"):
        words += f", selection {revision.selection:g}"
    if scenario.committed:
        words += f", {sum(scenario.committed):,} committed"
    return "\n".join(filter(None, [words, scenario.describe_clock()]))


def read_count(typed: Typed, key: str, lowest: int, highest: int) -> int:
    number = read_number(typed, key)
    if number % 1 or not lowest <= number <= highest:
        raise ScenarioError(f"{key} = {typed}: use a whole number from {lowest:,} to {highest:,}.")
    return int(number)


def read_positive(typed: Typed, key: str) -> float:
    if (number := float(read_number(typed, key))) <= 0:
        raise ScenarioError(f"{key} = {typed}: use a number above 0.")
    return number


def exp_or_none(log: float) -> float | None:
    return math.exp(log) if log < _LARGEST_LOG else None


def from_log(log: float | None, digits: int = 6) -> str:
    """A number in print, even if it is beyond a float. None stands for the log of 0."""
    if log is None:
        return "0"
    if abs(log) < _LARGEST_LOG:
        return f"{math.exp(log):.{digits}g}"
    exponent, fraction = divmod(log / math.log(10), 1)
    return f"{10**fraction:.{digits}g}e{exponent:+.0f}"
