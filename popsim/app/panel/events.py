"""The controls of a population's events, environment and attributes."""

from functools import partial

from popsim.app.draft import Draft
from popsim.app.panel.declared import Colored, add_keys, add_named, append_to
from popsim.app.panel.entries import read_scalar
from popsim.app.panel.form import Form
from popsim.app.panel.roles import names_in, roles_in
from popsim.games.population_game import PopulationGame
from popsim.plots.style import strategy_colors
from popsim.population.events import CHANGEABLE
from popsim.population.keys import AttributeKeys, EventKeys, RatesKeys, RevisionKeys, VariableKeys
from popsim.scenario.paths import Data, KeyPath, at, copied, key_of, list_at, table_at
from popsim.scenario.roles import roles_of
from popsim.scenario.schema import GameKeys, Section

_MOST_EVENTS_SHOWN = 20  # the others are in the text


def add_declared(form: Form) -> None:
    def add(key: str, title: str, noun: str, keys: type[Section], first: Data) -> None:
        def fill(name: str) -> None:
            add_keys(form, (key, name), keys.declared(), prefix=name)
            if key == "environment":
                _add_rate_or_update(form, name)

        form.section(title)
        add_named(form, (key,), noun, first, fill)

    first = {"start": 0.5, "range": [0, 1]}
    add("environment", "Environment", "variable", VariableKeys, first | {"rate": 0})
    add("agents", "Attributes", "attribute", AttributeKeys, first)


def _add_rate_or_update(form: Form, name: str) -> None:
    """A variable has one of the two, so typing either takes the place of the other."""
    place = "environment", name

    def enter(key: str, other: str, draft: Draft, typed: str) -> str | None:
        draft.set((*place, key), read_scalar(typed))
        former = at(draft.data, (*place, other))
        if not typed.strip() or former is None:
            return None
        draft.set((*place, other), None)
        return f"This takes the place of its {other}, {former}."

    for key, other in (("rate", "update"), ("update", "rate")):
        path = *place, key  # replaces the handler of the control that was just added
        form.entry(path, form.labels[key_of(path)], apply=partial(enter, key, other))


def add_events(form: Form, game: PopulationGame, time: float) -> None:
    """A new event takes place at `time`."""
    form.section("Events")
    events, declared = list_at(form.data, ("events",)), EventKeys.declared()
    for number in range(min(len(events), _MOST_EVENTS_SHOWN)):
        place, name = ("events", number), f"Event {number + 1}"
        form.labels[key_of(place)] = name
        form.row(label=name, heading=True, buttons=[form.remover(place, name.lower())])
        add_keys(form, place, {"time": declared["time"]}, prefix=name)
        for key, strategies in _invaders(game, table_at(form.data, (*place, "invaders"))).items():
            add_keys(form, place, {key: declared[key]}, prefix=name, strategies=strategies)
        _add_changes(form, (*place, "set"), name)
    new = {"time": time, "invaders": {name: 1 for name, _ in _invaders(game, {})["invaders"][:1]}}
    add = form.button(("events",), "add", "Add event", lambda d: append_to(d, ("events",), new))
    hidden = len(events) - _MOST_EVENTS_SHOWN
    form.row(buttons=[add], note=f"{hidden} more are in the text." if hidden > 0 else "")


def _invaders(game: PopulationGame, typed: Data) -> dict[str, Colored]:
    """By the key of an event. Named roles share one, and a matrix's column has its own."""
    names = names_in(game, typed) if game.role_names else game.strategies
    colored = list(zip(names, strategy_colors(len(names)), strict=True))
    by_key: dict[str, Colored] = {}
    for role, numbers in zip(roles_of(game), game.numbers, strict=True):
        by_key[role.invaders] = [*by_key.get(role.invaders, ()), *(colored[k] for k in numbers)]
    return by_key


def _add_changes(form: Form, place: KeyPath, event: str) -> None:
    """What an event sets, and a menu of what else it could."""
    sections: dict[str, type[Section]] = {
        "game": GameKeys,
        "revision": RevisionKeys,
        "rates": RatesKeys,
    }
    able: dict[str, tuple[str, object]] = {
        f"game.parameters.{name}": (name, value)
        for name, value in table_at(form.data, ("game", "parameters")).items()
    }
    for dotted in CHANGEABLE:
        section, key = dotted.split(".")
        about, value = sections[section].declared()[key], at(form.data, (section, key))
        applies = section == "game" or dotted in form.handlers or isinstance(value, dict)
        if (value := about.default if value is None else value) is not None and applies:
            has_roles = section == "game" and roles_in(form.data)
            able[dotted] = "Payoffs" if has_roles else about.title or key, value
    given = table_at(form.data, place)
    for dotted in given:
        label = able[dotted][0] if dotted in able else dotted
        field = form.entry((*place, dotted), f"{event} sets {label}")
        form.row(label=f"Sets {label}", hint="Empty it to drop this change", field=field)
    by_label = {label: dotted for dotted, (label, _) in able.items() if dotted not in given}

    def add(draft: Draft, label: str) -> None:
        if dotted := by_label.get(label):
            draft.set((*place, dotted), copied(able[dotted][1]))

    field = form.choice(key_of(place), f"{event} also sets", "", ["", *by_label], add)
    form.row(label="Also set", field=field)
