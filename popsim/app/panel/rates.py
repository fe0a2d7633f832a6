"""The controls of births, deaths, moves and new links."""

from functools import partial

from popsim.app.draft import Draft
from popsim.app.panel.declared import add_keys
from popsim.app.panel.entries import read_scalar
from popsim.app.panel.form import Form
from popsim.app.panel.roles import names_in
from popsim.games.agent_rates import KINDS
from popsim.games.population_game import PopulationGame
from popsim.plots.style import strategy_colors
from popsim.population.keys import RatesKeys, RevisionKeys
from popsim.scenario.paths import KeyPath, at, table_at

_OF_NETWORKS = ("move", "rewire")
_NEEDED_BY = {"mutation": "birth", "rewire_to": "rewire"}
_THE_REST = "*"


def add_rates(form: Form, game: PopulationGame, *, on_network: bool) -> None:
    """The first rate that is typed adds [rates], and emptying the last one removes it."""
    form.section("Rates")
    form.labels["rates"] = "Rates"
    declared, given = RatesKeys.declared(), table_at(form.data, ("rates",))
    for kind in KINDS:
        title = form.labels[f"rates.{kind}"] = declared[kind].title or kind
        if isinstance(given.get(kind), dict):
            _add_rate_by_strategy(form, game, kind, title)
        elif on_network or kind in given or kind not in _OF_NETWORKS:
            _add_rate_of_all(form, game, kind, title)
    unused = {key for key, kind in _NEEDED_BY.items() if not given.keys() & {key, kind}}
    add_keys(form, ("rates",), declared, main={"rewire_to"}, skip={*KINDS, *unused})


def _add_rate_of_all(form: Form, game: PopulationGame, kind: str, title: str) -> None:
    path = "rates", kind
    field = form.entry(path, title, apply=partial(_type_rate, path), reshapes=True)
    form.row(label=title, hint=RatesKeys.declared()[kind].description, field=field)
    if len(game.strategies) > 1:
        table = dict.fromkeys(game.labels, at(form.data, path) or 0)
        split = partial(_set_rate, path, value=table)
        form.row(more=True, buttons=[form.button(path, "add", f"{title} by strategy", split)])


def _add_rate_by_strategy(form: Form, game: PopulationGame, kind: str, title: str) -> None:
    path = "rates", kind
    table, hint = table_at(form.data, path), RatesKeys.declared()[kind].description
    remove = form.button(path, "remove", f"Remove {kind}", partial(_set_rate, path, value=None))
    form.row(label=f"{title} by strategy", hint=hint, heading=True, buttons=[remove])
    names, usual = names_in(game, table), table.get(_THE_REST, 0)
    for name, color in zip(names, strategy_colors(len(names)), strict=True):
        field = form.entry((*path, name), f"{title} of {name}", usual, read_scalar)
        form.row(label=name, color=color, field=field)
    if _THE_REST in table:
        field = form.entry((*path, _THE_REST), f"{title} of the rest", 0, read_scalar)
        form.row(label="The rest", field=field)


def _type_rate(path: KeyPath, draft: Draft, typed: str) -> None:
    _set_rate(path, draft, read_scalar(typed))


def _set_rate(path: KeyPath, draft: Draft, value: object) -> None:
    if value is not None and not draft.data.keys() & {"rates", "revision"}:
        # Beside [rates], no [revision] means that nobody revises. These agents did, and go on.
        draft.set(("revision", "rule"), RevisionKeys.declared()["rule"].default)
    draft.set(path, value)
    left = table_at(draft.data, ("rates",))
    if not left.keys() & set(KINDS):
        draft.aside |= {("rates", key): value for key, value in left.items()}
        draft.set(("rates",), None)
