"""The keys that a scenario may have, and the kind of value that each takes."""

import re
from types import UnionType
from typing import Annotated, Any, Literal, Self, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from popsim.core.errors import ScenarioError, suggest
from popsim.core.numbers import Number, exact, read_number, read_parameters
from popsim.core.refusals import refusal_of
from popsim.games.groups import LARGEST_GROUP
from popsim.scenario.paths import key_of

MOST_AGENTS = 2_000_000_000  # agents are numbered in 32 bits
MOST_DEFINITIONS = 1_000


def _number(typed: object) -> int | float:
    number = read_number(typed, "")
    return int(number) if exact(number).denominator == 1 else float(number)


def _lower_case(typed: object) -> object:
    return typed.strip().lower() if isinstance(typed, str) else typed


def as_list(typed: object) -> object:
    return typed.tolist() if hasattr(typed, "tolist") else typed


Numeric = BeforeValidator(_number)
Real = Annotated[float, Numeric]
Whole = Annotated[int, Numeric]
Positive = Annotated[Real, Field(gt=0)]
Probability = Annotated[Real, Field(ge=0, le=1)]
Discount = Annotated[Real, Field(ge=0, lt=1)]
Count = Annotated[Whole, Field(ge=0, le=MOST_AGENTS)]
AnyCase = BeforeValidator(_lower_case)
Listed = BeforeValidator(as_list)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    @classmethod
    def declared(cls) -> dict[str, FieldInfo]:
        """Each key, with its label (`title`) and its meaning (`description`)."""
        return {
            field.alias or name: field
            for name, field in cls.model_fields.items()
            if not field.exclude
        }

    def given(self) -> list[str]:
        return [key for key, value in self if key in self.model_fields_set and value is not None]


def key(default: object, label: str, meaning: str) -> Any:
    """Declare a key. The app's panel and the manual's reference show its label and meaning."""
    return Field(default, title=label, description=meaning)


Names = Annotated[list[Any], Listed]


class RepeatedKeys(Section):
    """Agents hold whole plans for a repeated game, such as tit-for-tat."""

    strategies: list[object] = key(..., "Plans", "The plans, by name or as tables.")
    column_strategies: list[object] | None = key(
        None, "Column's plans", "The column's plans. Default: the row's."
    )
    discount: object = key(
        None, "Discount", "The weight of the next round. Default: the limit average."
    )
    rounds: Annotated[Whole, Field(ge=1, le=10**13)] | None = key(
        None, "Rounds", "A fixed number of rounds, in place of a discount."
    )
    errors: Probability = key(
        0.0, "Errors", "The chance to play another action by mistake, for plans without their own."
    )


class GameKeys(Section):
    """What is played: a matrix of payoffs, a game in groups, or a game of roles."""

    strategies: Names | None = key(
        None, "Strategies", "The strategies' names. Default: A, B, C, ..."
    )
    roles: dict[str, Names] | None = key(
        None, "Roles", "Each role's strategies, by its name. Each role has a population."
    )
    payoffs: Any = key(
        None,
        "Row earns",
        "A matrix, whose row `i`, column `j` is what `i` earns against `j`. Or a table with a "
        "formula for each strategy: of a group's or the roles' `count`, or else of the field's "
        "`share`. With `roles`, also an array.",
    )
    payoff: object = key(None, "Payoff", "One formula for all, such as that of a game of traits.")
    parameters: dict[str, Any] = key({}, "Parameters", "Named numbers, for use in formulas.")
    column_strategies: Names | None = key(
        None,
        "Column's strategies",
        "The column's names, in an asymmetric game. Default: the row's.",
    )
    column_payoffs: Any = key(
        None, "Column earns", "For an asymmetric game: what the column earns in the same cell."
    )
    zero_sum: bool = key(False, "Zero-sum", "The column earns the negative of `payoffs`.")
    types: dict[str, object] | None = key(
        None,
        "Types",
        "Fixed mixes that agents play, by name. They then stand in for the strategies.",
    )
    repeated: RepeatedKeys | None = key(
        None, "Repeated", "Agents hold plans for the repeated game."
    )
    kind: Annotated[Literal["public-goods", "stag-hunt"], AnyCase] | None = key(
        None,
        "Kind",
        "A built-in game in groups. Cooperators pay into a pot, which is multiplied and shared by "
        "all; in the stag hunt it is lost below a threshold.",
    )
    group_size: Annotated[Whole, Field(ge=2, le=LARGEST_GROUP)] | None = key(
        None, "Group size", "How many agents play together, in a mixed population."
    )
    multiplier: object = key(None, "Multiplier", "What the group's pot is multiplied by.")
    cost: object = key(None, "Cost", "What a cooperator pays into the pot. Default: 1.")
    threshold: object = key(None, "Threshold", "The fewest cooperators that earn the pot.")
    table: Annotated[list[list[Any]], Field(min_length=1), Listed] | None = key(
        None,
        "Table",
        "A game in groups, or its file: for each group, a row with its counts and then each "
        "strategy's payoff. With `roles`, a row for each profile: each role's strategy, and then "
        "each role's payoff.",
    )
    source: str | None = key(
        None, "Source", "Which cells of a game file were read. popsim fills it in."
    )
    definitions: dict[str, object] = Field(default={}, exclude=True)  # the scenario's [define]

    @property
    def numbers(self) -> dict[str, Number]:
        """The values of the parameters, and of the definitions that read nothing else."""
        return read_parameters(self.parameters, self.definitions)

    def with_definitions(self, definitions: dict[str, object]) -> Self:
        """They do not count as `given`, since they stand in a section of their own."""
        return self.model_construct(self.model_fields_set, **dict(self, definitions=definitions))


class ReplicatesKeys(Section):
    """What [run] has in every kind of scenario."""

    replicates: Annotated[Whole, Field(ge=1, le=10_000_000)] = key(
        1, "Replicates", "The number of independent runs."
    )
    seed: Annotated[Whole, Field(ge=0, lt=2**63)] | None = key(
        None, "Seed", "Fixes the run. Default: one is drawn and recorded."
    )
    record_every: Annotated[Whole, Field(ge=1)] | None = key(
        None,
        "Record every",
        "The steps between two records. The first and last are always recorded. Default: what "
        "gives about 200.",
    )
    workers: Annotated[Whole, Field(ge=1, le=1_024)] | None = key(
        None,
        "Workers",
        "How many cores to use, with no effect on the result. Default: all, or as many as the "
        "environment variable `NUMBA_NUM_THREADS` says.",
    )


class ScenarioKeys(Section):
    """What every kind of scenario has."""

    title: str | None = key(None, "Title", "Heads the report and the figures.")
    description: str | None = key(None, "Description", "A remark on what the scenario shows.")
    popsim: str | None = key(None, "Version", "The version of popsim that saved it.")
    format: Annotated[Whole, Field(ge=1)] | None = key(
        None, "Format", "The version of the format that it was saved in."
    )
    subclass: str | None = key(
        None,
        "Subclass",
        "The subclass of `PopulationModel` that ran it. popsim fills it in, and then asks for the "
        "class. Remove it for the scenario's part alone.",
    )
    game: GameKeys = key(..., "Game", "What is played.")
    define: Annotated[dict[str, object], Field(max_length=MOST_DEFINITIONS)] = key(
        {}, "Named formulas", "Formulas by name. A name means its formula wherever it is used."
    )

    @model_validator(mode="after")
    def _share_definitions(self) -> Self:
        if self.define and isinstance(self.game, GameKeys):  # learners check their game later
            self.game = self.game.with_definitions(self.define)
        return self


Keys = TypeVar("Keys", bound=Section)


def check_keys(schema: type[Keys], data: object, place: str = "") -> Keys:
    """`place` is the dotted key of `data`, if that is not a whole scenario."""
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        refusals = [_explain(schema, problem, place) for problem in error.errors()[:5]]
    # The message lists them all. Its key, code and remedy are those of the first.
    refusals[0].args = ("\n".join(map(str, refusals)),)
    raise refusals[0]


def _explain(schema: type[Section], problem: ErrorDetails, place: str) -> ScenarioError:
    path = problem["loc"]
    key = key_of((place, *path) if place else path)
    key = re.sub(r"\.set_(?=shares|counts)", ".", key)
    if problem["type"] == "extra_forbidden":
        remedy = _where_it_belongs(schema, path)
        return ScenarioError(f"{key} is not a key.", key=key, code="unknown-key", remedy=remedy)
    return refusal_of(key, problem)


def section_in(annotation: object) -> type[Section] | None:
    """The section that a key holds, if it holds one."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)


def _where_it_belongs(schema: type[Section], path: tuple[int | str, ...]) -> str:
    sections = {name: section_in(field.annotation) for name, field in schema.model_fields.items()}
    for name, section in sections.items():
        if section and path[-1] in section.declared():
            return f"It belongs under [{name}], as {name}.{path[-1]}."
    for part in path[:-1]:
        if part in schema.model_fields:
            schema = section_in(schema.model_fields[part].annotation) or schema
    return suggest(str(path[-1]), schema.declared())


def options_of(annotation: object) -> tuple[object, ...]:
    """The values that a key takes, if it takes only a few."""
    if annotation is bool:
        return True, False
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return next(filter(None, map(options_of, get_args(annotation))), ())
    return ()
