"""The keys of a population's scenario. Those of a structure stand on its class."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator
from pydantic.fields import FieldInfo

from popsim.core.errors import ScenarioError
from popsim.core.numbers import read_number
from popsim.population.structures.catalog import MIXED, STRUCTURES
from popsim.scenario.schema import (
    MOST_AGENTS,
    AnyCase,
    Count,
    Listed,
    Positive,
    Probability,
    Real,
    ReplicatesKeys,
    ScenarioKeys,
    Section,
    Whole,
    as_list,
    key,
)

MOST_DECLARED = 64  # variables of the environment, and attributes

Fitness = Literal["pairing", "expected", "total", "sampled"]
ScheduleName = Literal["synchronous", "generations", "asynchronous"]
Range = Annotated[list[Real], Field(min_length=2, max_length=2), Listed]


def _mutation(typed: object) -> float | tuple[tuple[float, ...], ...]:
    def chance(cell: object) -> float:
        if not 0 <= (number := float(read_number(cell, ""))) <= 1:
            # `check_keys` puts the key in front.
            raise ScenarioError(f" = {cell!r} should be a probability, from 0 to 1.")
        return number

    typed = as_list(typed)
    if isinstance(typed, list | tuple) and all(isinstance(row, list | tuple) for row in typed):
        return tuple(tuple(map(chance, row)) for row in typed)
    return chance(typed)


class VariableKeys(Section):
    """A variable of the environment. Formulas read it by its name."""

    start: Real = key(..., "Start", "Its value at time 0.")
    range: Range | None = key(
        None, "Range", "The least and greatest value, between which it is kept."
    )
    rate: object = key(
        None,
        "Rate",
        "Its derivative in model time: a formula of the variables, `share` and `time`.",
    )
    update: object = key(None, "Update", "In place of a rate: its new value after each step.")


class AttributeMutationKeys(Section):
    """After revising, the attribute may take a normally distributed step."""

    chance: Probability = key(..., "Chance", "The chance of a step, after each revision.")
    sd: Positive = key(..., "Size", "The standard deviation of the step.")


class AttributeKeys(Section):
    """A number that each agent has. Formulas read it as `own.NAME` and `other.NAME`."""

    start: object = key(
        ...,
        "Start",
        "A number, a formula, a list by agent, a table by strategy or by node, or `node.NAME` for "
        "the data of a network's nodes.",
    )
    range: Range | None = key(
        None, "Range", "The least and greatest value, between which it is kept."
    )
    update: object = key(None, "Update", "A formula for its new value, in every step after play.")
    inherited: bool = key(
        False,
        "Inherited",
        "Whether it is copied along with the strategy. Otherwise it stays, and returns to its "
        "start at a birth.",
    )
    mutation: AttributeMutationKeys | None = key(
        None, "Mutation", "A random step after revising, with its `chance` and `sd`."
    )


class StructureKeys(Section):
    """Who can meet whom. The chosen structure has further keys of its own."""

    structure: Annotated[str, AnyCase] = key(
        MIXED, "Structure", "Who can meet whom: `mixed`, or the name of a network."
    )
    of_structure: dict[str, object] = Field(default={}, exclude=True)

    @classmethod
    def declared(cls) -> dict[str, FieldInfo]:
        keys = super().declared()
        for structure in STRUCTURES.values():
            keys = keys | structure.declared() | keys
        return keys

    @model_validator(mode="before")
    @classmethod
    def _set_aside(cls, typed: object) -> object:
        if not isinstance(typed, dict):
            return typed
        theirs = cls.declared().keys() - cls.model_fields.keys()
        aside = {
            name: value for name, value in typed.items() if name in theirs and value is not None
        }
        own = {name: value for name, value in typed.items() if name not in theirs}
        implied = {"structure": "graph"} if aside.keys() & {"file", "graph", "edges"} else {}
        return implied | own | {"of_structure": aside}


class ColumnPopulationKeys(Section):
    """The agents of a matrix's column, who are always mixed.

    With this section, two populations play each other, even in a symmetric game.
    """

    size: Annotated[Whole, Field(ge=1, le=MOST_AGENTS)] | None = key(
        None,
        "Size",
        "The number of agents at the start, or a network's sites. Default: 1,000, or for a role "
        "`population.size`.",
    )
    shares: dict[str, Probability] | None = key(
        None,
        "Shares",
        "The shares at the start, by strategy. Those left out divide the rest equally.",
    )
    counts: dict[str, Count] | None = key(None, "Counts", "In place of shares: agents by strategy.")
    committed: dict[str, Count] = key(
        {}, "Committed", "By strategy: how many of its agents never revise, mutate or are replaced."
    )
    # Overrides of single strategies, to which the others give way.
    set_shares: dict[str, Probability] = Field(default={}, exclude=True)
    set_counts: dict[str, Count] = Field(default={}, exclude=True)


class RoleKeys(ColumnPopulationKeys):
    """What differs for one role's population. The rest is as under `[population]`."""

    alpha: Positive | None = key(
        None, "Rate α", "How often its agents revise. Default: `revision.alpha`."
    )


class PopulationKeys(StructureKeys, ColumnPopulationKeys):
    """The agents, and who can meet whom."""

    placement: object = key(
        "random",
        "Placement",
        "Who starts where on a network: `random`; `center`, with rarer strategies nearer the "
        "middle or the best-connected node; a list of strategies; or a table by node, with `*` "
        "for the rest. With `[rates]`, the name `empty` leaves a site without an agent.",
    )
    empty: Annotated[Real, Field(ge=0, lt=1)] = key(
        0.0, "Empty sites", "With `[rates]`: the share of the sites that start without an agent."
    )
    imitation: StructureKeys | None = key(
        None,
        "Imitation network",
        "A second network on the same agents, with the same keys: whom they copy, where that "
        "differs from whom they play.",
    )


class RevisionKeys(Section):
    """How agents earn fitness, and how and when they change their strategies."""

    rule: Any = key(
        "imitation",
        "Rule",
        "How an agent picks its next strategy: a name, `{ copy = FORMULA }`, "
        "`{ choose = { STRATEGY = FORMULA } }`, or in Python a function. With `[rates]` it can be "
        "`none`, which is the default if there is no `[revision]`.",
    )
    alpha: Positive | None = key(
        None,
        "Rate α",
        "How often an agent revises, per unit of time. Default: 1. With an environment, `time` or "
        "`[rates]`, `1 / beta` unless `beta` is given, so that payoffs are rates.",
    )
    beta: Annotated[Real, Field(ge=0)] | None = key(
        None,
        "Strength β",
        "Turns payoffs into the chance to switch. Default: the largest valid value.",
    )
    selection: Annotated[Real, Field(ge=0)] = key(
        1.0,
        "Selection",
        "How strongly payoffs count, for `fermi`, `logit` and the rules with births.",
    )
    mutation: Annotated[object, BeforeValidator(_mutation)] = key(
        0.0,
        "Mutation",
        "The chance that a reviser takes a uniformly drawn strategy. Or a matrix, whose row `i` "
        "has the chances of what it ends with when its rule gave it `i`.",
    )
    fitness: Annotated[Fitness, AnyCase] | None = key(
        None,
        "Fitness",
        "Which games an agent's fitness comes from. Default: `pairing` for `imitation` in a mixed "
        "population without `[rates]`, otherwise `expected`.",
    )
    opponents: Annotated[Whole, Field(ge=1, le=10_000)] = key(
        1, "Opponents", "How many are drawn to play, under `sampled`."
    )
    candidates: Annotated[Whole, Field(ge=1, le=10_000)] = key(
        1, "Candidates", "How many agents `imitate-best` draws in a mixed population."
    )
    schedule: Annotated[ScheduleName, AnyCase] | None = key(
        None, "Schedule", "Who revises when. Default: the rule's own."
    )
    self_play: bool = key(False, "Self-play", "Whether an agent also plays itself.")
    fitness_map: Annotated[Literal["exponential", "linear"], AnyCase] = key(
        "exponential", "Fitness map", "From fitness to offspring, for the rules with births."
    )
    ties: Annotated[Literal["random", "first", "keep"], AnyCase] = key(
        "random",
        "Ties",
        "Which of several best responses is taken: any, the first listed, or one's own.",
    )


class RatesKeys(Section):
    """Births, deaths, moves and new links, in continuous time.

    Each rate is per agent and unit of time: a number, a formula, or a table by strategy. In a
    table, `*` stands for the rest, who otherwise have the rate 0.
    """

    birth: object = key(
        None,
        "Birth",
        "Adds an offspring. On a network it draws a neighboring site, and needs that to be empty.",
    )
    death: object = key(None, "Death", "Removes the agent. On a network its site is left empty.")
    move: object = key(
        None, "Move", "Swaps places with a drawn neighboring site, whether that is empty or not."
    )
    rewire: object = key(
        None, "Rewire", "Cuts the link to a drawn neighbor, who is `other`, and makes a new one."
    )
    rewire_to: Annotated[Literal["anyone", "alike", "neighbor-of-other"], AnyCase] = key(
        "anyone",
        "Rewire to",
        "Among whom the new neighbor is drawn: all agents, those of one's own strategy, or the "
        "neighbors of `other`.",
    )
    mutation: Annotated[object, BeforeValidator(_mutation)] = key(
        0.0,
        "Mutation at birth",
        "The chance that an offspring takes a uniformly drawn strategy. Or a matrix, whose row `i` "
        "has the chances of each strategy for an offspring of `i`.",
    )


class RunKeys(ReplicatesKeys):
    """How long a run lasts, and what is kept of it."""

    duration: Positive | None = key(
        None,
        "Duration",
        "The length of a run in model time, rounded up to whole steps. Default: 40, "
        "divided by any `alpha` that is given.",
    )
    dt: Positive | None = key(None, "Step dt", "The length of a step. Default: `0.01 / alpha`.")
    until: object = key(
        None,
        "Until",
        "A condition that ends a replicate, such as `living > 5000`. It is tested after each step.",
    )
    most_living: Annotated[Whole, Field(ge=1, le=MOST_AGENTS // 2)] = key(
        10_000_000, "Most agents", "With births, a mixed population stops once it has so many."
    )
    theory_steps: Annotated[Whole, Field(ge=1, le=10**15)] = key(
        10_000_000,
        "Steps of theory",
        "The most steps that each curve of theory takes between two events. It ends there.",
    )
    record_agents: bool = key(False, "Record agents", "Whether to keep the table of every agent.")
    animation: bool = key(
        False, "Animation", "Whether to save a GIF of the first replicate's lattice or network."
    )


class EventKeys(Section):
    """A change during the run, at the end of the first step that reaches its time."""

    time: Annotated[Real, Field(ge=0)] = key(..., "Time", "When it takes place.")
    invaders: dict[str, Count] = key(
        {},
        "Invaders",
        "Counts by strategy. They replace uniformly drawn agents. If too few are alive, the rest "
        "are added.",
    )
    column_invaders: dict[str, Count] = key(
        {}, "Column's invaders", "Invaders of a matrix's column."
    )
    set: dict[str, object] = key(
        {},
        "Set",
        "New values for `game.parameters.NAME`, the game's payoffs, the `[rates]`, "
        "`revision.mutation` or `revision.selection`.",
    )


class PopulationScenarioKeys(ScenarioKeys):
    population: PopulationKeys = Field(default_factory=PopulationKeys)
    column_population: ColumnPopulationKeys | None = None
    revision: RevisionKeys = Field(default_factory=RevisionKeys)
    rates: RatesKeys | None = None
    run: RunKeys = Field(default_factory=RunKeys)
    populations: dict[str, RoleKeys] = {}
    environment: Annotated[dict[str, VariableKeys], Field(max_length=MOST_DECLARED)] = {}
    agents: Annotated[dict[str, AttributeKeys], Field(max_length=MOST_DECLARED)] = {}
    events: Annotated[list[EventKeys], Field(max_length=10_000)] = []
