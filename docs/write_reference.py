"""Write the reference pages from the declarations and docstrings in the source."""

import inspect
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

import popsim
import popsim.app
from popsim.cli import app
from popsim.files.games import GameFileKeys
from popsim.learning import states
from popsim.learning.catalog import LEARNERS
from popsim.learning.cournot import MarketKeys
from popsim.learning.entrants import TournamentKeys
from popsim.learning.keys import DiscountKeys, RoundsKeys
from popsim.learning.learners.fixed import PolicyKeys
from popsim.learning.learners.q_learning import DecayKeys
from popsim.population import keys
from popsim.population.structures.catalog import STRUCTURES
from popsim.rules.catalog import RULES
from popsim.scenario.machines import PlayerKeys
from popsim.scenario.schema import GameKeys, RepeatedKeys, ScenarioKeys, options_of

DOCS = Path(__file__).parent
COMMAND = "python docs/write_reference.py"

POPULATION_SECTIONS = {
    "[game]": GameKeys,
    "[game], with a file": GameFileKeys,
    "[game.repeated]": RepeatedKeys,
    "[population]": keys.PopulationKeys,
    "[column_population]": keys.ColumnPopulationKeys,
    "[populations.ROLE]": keys.RoleKeys,
    "[revision]": keys.RevisionKeys,
    "[rates]": keys.RatesKeys,
    "[run]": keys.RunKeys,
    "[[events]]": keys.EventKeys,
    "[environment.NAME]": keys.VariableKeys,
    "[agents.NAME]": keys.AttributeKeys,
    "[agents.NAME.mutation]": keys.AttributeMutationKeys,
}
LEARNING_SECTIONS = {
    "[game], for learners": DiscountKeys,
    "[row] and [column]": PlayerKeys,
    "[run], for learners": RoundsKeys,
    "[tournament]": TournamentKeys,
}
LEARNING_GAMES = {
    "[game], with states": states.StatesKeys,
    "[game.states.NAME]": states.StateKeys,
    "[game], from arrays": states.ArraysKeys,
    "[game], soccer": states.SoccerKeys,
    "[game], a grid world": states.GridKeys,
    "[game], a Cournot market": MarketKeys,
}
DRAWING = ("plots.portrait.draw_portrait", "theory.equilibria.flow.Flow")
# The other members of these classes serve popsim itself.
MEMBERS = {
    "Rule": ["of"],
    "Game": ["of", "symmetric", "swapped", "to_frame"],
    DRAWING[1]: ["of_game"],
}
BOUNDS = {"ge": "from", "gt": "above", "le": "to", "lt": "to below"}


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """Without its empty columns."""
    columns = [
        (head, "---", *cells) for head, *cells in zip(headings, *rows, strict=True) if any(cells)
    ]
    lines = (
        " | ".join(cell.replace("|", "\\|") for cell in row) for row in zip(*columns, strict=True)
    )
    return "\n".join(f"| {line} |" for line in lines)


def about(thing: object) -> str:
    """Its own docstring, up to the sections that python.md shows."""
    return re.split(r"\n\n[A-Z]\w+:\n", inspect.cleandoc(thing.__doc__ or ""))[0]


def first_line(thing: object) -> str:
    return about(thing).partition("\n\n")[0].replace("\n", " ")


def as_typed(value: object) -> str:
    """A value as a scenario file has it."""
    return f"`{json.dumps(value)}`" if value not in (None, {}, []) else ""


def bounds(part: object) -> Iterator[str]:
    """The limits on a number, wherever its annotation has them."""
    if isinstance(part, FieldInfo):
        for each in (part.annotation, *part.metadata):
            yield from bounds(each)
    elif get_origin(part) in (Annotated, Union, UnionType):
        for each in get_args(part):
            yield from bounds(each)
    else:
        for name, words in BOUNDS.items():
            if (limit := getattr(part, name, None)) is not None:
                yield (
                    f"{words} {limit:,}"
                    if limit < 1e6
                    else f"{words} {limit:.2g}".replace("+0", "").replace("+", "")
                )


def key_table(section: type[BaseModel], without: Iterable[str] = ()) -> str:
    rows = []
    for name, field in section.model_fields.items():
        if not field.exclude and name not in without:
            options = ", ".join(map(as_typed, options_of(field.annotation)))
            default = "Required" if field.is_required() else as_typed(field.default)
            takes = options or " ".join(bounds(field))
            rows.append([f"`{field.alias or name}`", default, takes, field.description or ""])
    return table(["Key", "Default", "Values", "Meaning"], rows)


def sections(named: Mapping[str, type[BaseModel]], without: Iterable[str] = ()) -> Iterator[str]:
    for heading, section in named.items():
        yield from (f"### {heading}", about(section), key_table(section, without))


def keys_page() -> Iterator[str]:
    yield "# Scenario keys"
    yield (
        "Every key, by section. [Scenarios](scenarios.md) shows how they work together, and "
        "[Rules](rules.md) lists the values of `revision.rule`."
    )
    yield from ("## At the top of the file", key_table(ScenarioKeys, without=["game"]))
    yield from ("## Populations", *sections(POPULATION_SECTIONS))
    yield "## Structures"
    yield (
        "The values of `population.structure` besides `mixed`. Their keys stand under "
        "`[population]`, or for a second network under `[population.imitation]`."
    )
    yield from sections(STRUCTURES)
    yield "## Learning"
    yield "[Each learner](learners.md) has further keys of its own."
    yield from sections(LEARNING_SECTIONS)
    yield from sections(LEARNING_GAMES, without=DiscountKeys.model_fields)


def rules_page() -> Iterator[str]:
    yield "# Rules"
    yield (
        "The values of `revision.rule`. `own` is the reviser's fitness, and `other` that of a "
        "peer. `payoff` is what the reviser would earn with a strategy, and `best` is the most "
        "that it could earn. [The models](models.md) explains how rules are applied."
    )
    for name, rule in RULES.items():
        used = [f"`{key}`" for key in keys.RevisionKeys.declared() if rule.uses(key)]
        schedule = "Schedule" if rule.fixed_schedule else "Default schedule"
        yield from (f"## {name}", rule.description)
        line = f"{schedule}: `{rule.schedule}`."
        yield f"{line} Keys: {', '.join(used)}." if used else line


def learners_page() -> Iterator[str]:
    yield "# Learners"
    yield (
        "The values of `learner`, with the keys that each takes under `[row]` or `[column]`. "
        "`u(a, b)` is what action `a` earns against `b`, `s` is a state, and `r` a reward. "
        "[How learners behave](learning-theory.md) has their guarantees."
    )
    fixed = {name: each for name, each in LEARNERS.items() if not hasattr(each, "build")}
    learning = {name: each for name, each in LEARNERS.items() if name not in fixed}
    yield from ("## Learners that adapt", *sections(learning, PlayerKeys.model_fields))
    yield "## Fixed strategies"
    yield from sections(fixed | {"stationary, with states": PolicyKeys}, PlayerKeys.model_fields)
    yield from ("## Schedules", about(DecayKeys))
    yield "A part that is left out keeps [its default](learning-theory.md#schedules)."
    meanings = [[f"`{name}`", str(key.description)] for name, key in DecayKeys.declared().items()]
    yield table(["Key", "Meaning"], meanings)


def commands_page() -> Iterator[str]:
    yield "# Commands"
    yield (
        "`popsim COMMAND --help` prints the same. A command exits with 2 on bad input, and with 1 "
        "if it cannot write its files."
    )
    group: Any = typer.main.get_command(app)
    for name, command in group.commands.items():
        rows, usage = [], ["popsim", name]
        # Old versions of Typer lose an argument's help under a new Click, so it is read here.
        declared = inspect.signature(command.callback).parameters
        for each in command.params:
            meaning = get_args(declared[each.name].annotation)[-1].help
            typed = each.metavar or each.name.upper()
            if each.param_type_name == "argument":
                usage.append(typed if each.required else f"[{typed.strip('[]')}]")
            else:
                flags = " / ".join(each.opts + each.secondary_opts)
                typed = flags if each.is_flag else f"{flags} {typed}"
            default = "" if each.default in (None, False) else f"`{each.default}`"
            rows.append([f"`{typed}`", "Required" if each.required else default, meaning or ""])
        yield from (f"## {name}", f"```text\n{' '.join(usage)}\n```", about(command.callback))
        yield table(["Argument", "Default", "Meaning"], rows)


def public() -> dict[str, object]:
    """By name, leaving out the aliases that only type checkers tell apart."""
    named = {name: getattr(popsim, name) for name in popsim.__all__}
    return {name: each for name, each in named.items() if each.__name__ == name}


def is_result(thing: object) -> bool:
    return inspect.isclass(thing) and popsim.Result in thing.__mro__[1:]


def python_page() -> Iterator[str]:
    named = {name: each for name, each in public().items() if not is_result(each)}
    named = dict(sorted(named.items(), key=lambda item: inspect.isclass(item[1])))
    yield "# Python"
    yield (
        "Every call and class. [Results](results.md) lists what the calls return. The built site "
        "has each docstring below, and `help(popsim.run)` prints one."
    )
    yield table(["Name", "Is"], ([f"`popsim.{n}`", first_line(each)] for n, each in named.items()))
    for name in (*named, *(f"app.{name}" for name in popsim.app.__all__), *DRAWING):
        only = f"\n    options: {{ members: {MEMBERS[name]} }}" if name in MEMBERS else ""
        yield f"::: popsim.{name}{only}"


def results_page() -> Iterator[str]:
    yield "# Results"
    yield (
        "What each call returns, with its tables. Every result also has the `summary`, `plot` and "
        "`save` of [Result](python.md#popsim.Result). For `run`, `analyze` and `load` the scenario "
        "decides the class, so their annotations `RunResult`, `AnalysisResult` and `SavedResult` "
        "offer the tables of every candidate."
    )
    for name, result in public().items():
        if is_result(result):
            parts = inspect.getmembers(result, lambda x: isinstance(x, property | cached_property))
            parts = [(part, x) for part, x in parts if part[0] != "_" and part != "summary"]
            yield from (f"## {name}", about(result))
            rows = [[f"`{part}`", " ".join(about(getter).split())] for part, getter in parts]
            yield table(["Attribute", "Holds"], rows)


def pages() -> dict[str, str]:
    writers = (keys_page, rules_page, learners_page, commands_page, python_page, results_page)
    note = f"<!-- Written from the source by `{COMMAND}`. Edit the source, and run that. -->"
    return {
        write.__name__.replace("_page", ".md"): "\n\n".join([*filter(None, write()), note]) + "\n"
        for write in writers
    }


if __name__ == "__main__":
    for file, text in pages().items():
        (DOCS / file).write_text(text, encoding="utf-8", newline="\n")
