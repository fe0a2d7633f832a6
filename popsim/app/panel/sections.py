"""The panel's sections, in their order."""

from collections.abc import Mapping
from functools import partial

from pydantic.fields import FieldInfo

from popsim.app.draft import Draft
from popsim.app.panel.declared import add_keys
from popsim.app.panel.entries import read_value, shown
from popsim.app.panel.events import add_declared, add_events
from popsim.app.panel.form import Form
from popsim.app.panel.game import add_game, strategies_by_population
from popsim.app.panel.learners import add_learners
from popsim.app.panel.population import add_populations
from popsim.app.panel.rates import add_rates
from popsim.app.panel.revision import add_revision
from popsim.app.panel.roles import roles_in
from popsim.app.population.limits import most_living
from popsim.games.population_game import PopulationGame
from popsim.plots.style import strategy_colors
from popsim.population.keys import RunKeys
from popsim.population.scenario import PopulationScenario
from popsim.scenario.kinds import has_learners
from popsim.scenario.paths import Data, KeyPath, key_of, put, table_at
from popsim.scenario.schema import ScenarioKeys, options_of


def fill_form(form: Form) -> None:
    if has_learners(form.draft.document):
        add_learners(form)
    else:
        _add_populations(form)
    form.section("Heading")
    add_keys(form, (), ScenarioKeys.declared(), skip={"popsim", "format", "game", "define"})


def ask_about_file(
    form: Form, name: str, place: KeyPath, declared: Mapping[str, FieldInfo], keys: Data
) -> None:
    """Controls for the `keys` that say how to read a file. Left empty, the file decides."""

    def choose(key: str, _: Draft, value: object) -> None:
        put(keys, (key,), value)

    def enter(key: str, takes_text: bool, _: Draft, typed: str) -> None:
        put(keys, (key,), (typed.strip() or None) if takes_text else read_value(typed))

    form.section(f"Reading {name}", key="file")
    for key, about in declared.items():
        title, value = about.title or key, keys.get(key)
        control, label = f"file.{key}", f"{title} of the file"
        form.labels[key_of((*place, key))] = title
        if options := options_of(about.annotation):
            field = form.choice(control, label, value, [None, *options], partial(choose, key))
        else:
            apply = partial(enter, key, about.annotation == str | None)
            field = form.field(control, label, apply, value=shown(value))
        form.row(label=title, hint=about.description, field=field)


def _add_populations(form: Form) -> None:
    scenario = form.scenario if isinstance(form.scenario, PopulationScenario) else None
    game = _outline(form, scenario)
    add_game(form, {}, strategy_colors(sum(map(len, strategies_by_population(form.data)))))
    add_populations(form, scenario, game)
    add_revision(form, scenario, game)
    add_rates(form, game, on_network=bool(scenario and scenario.network))
    _add_run(form, scenario)
    add_declared(form)
    add_events(form, game, scenario.clock.duration / 2 if scenario else 0)


def _add_run(form: Form, scenario: PopulationScenario | None) -> None:
    form.section("Run")
    defaults, unused = {}, {"most_living"}
    if scenario:
        defaults = {"duration": scenario.clock.duration, "dt": scenario.clock.dt}
        if scenario.grows_freely:
            defaults["most_living"], unused = most_living(scenario), set()
        if scenario.revision.schedule == "generations":
            unused.add("dt")
    skip = unused - table_at(form.data, ("run",)).keys()
    add_keys(form, ("run",), RunKeys.declared(), defaults, skip=skip)


def _outline(form: Form, scenario: PopulationScenario | None) -> PopulationGame:
    """The roles and what their agents play, as typed. It has no payoffs."""
    game, sides = table_at(form.data, ("game",)), strategies_by_population(form.data)
    names = tuple(roles_in(form.data))
    if scenario and not names and (not sides[0] or game.keys() & {"types", "repeated"}):
        return PopulationGame(scenario.game.roles, role_names=scenario.game.role_names)
    return PopulationGame(tuple(map(tuple, sides)), role_names=names)
