"""The controls of how agents revise."""

from functools import partial

from popsim.app.draft import Draft
from popsim.app.panel.declared import Colored, add_keys
from popsim.app.panel.entries import read_scalar
from popsim.app.panel.form import Apply, Form
from popsim.games.population_game import PopulationGame
from popsim.plots.style import strategy_colors
from popsim.population.keys import RevisionKeys
from popsim.population.revision import used_keys
from popsim.population.scenario import PopulationScenario
from popsim.rules.catalog import RULES
from popsim.rules.rule import NO_RULE
from popsim.scenario.paths import KeyPath, at, copied, is_matrix, key_of, table_at

_RULE: KeyPath = ("revision", "rule")
_BY_FORMULA = {"copy": "copy, by formula", "choose": "choose, by formula"}
_FERMI = "1/(1 + exp(own.fitness - other.fitness))"


def add_revision(form: Form, scenario: PopulationScenario | None, game: PopulationGame) -> None:
    form.section("Revision")
    colors = strategy_colors(len(game.strategies))
    weighed: dict[str, str] = {}  # a name that roles share has one weight, unless typed with a role
    typed = table_at(form.data, (*_RULE, "choose"))
    for name, color in zip(game.naming.names_among(typed), colors, strict=True):
        weighed.setdefault(name, color)
    _add_rule(form, list(weighed.items()))
    strategies = list(zip(game.roles[0], colors, strict=False))
    declared, given = RevisionKeys.declared(), table_at(form.data, ("revision",))
    used, defaults = set(declared), {}
    if scenario:
        revision = scenario.revision
        used = set(used_keys(revision, on_network=bool(scenario.network)))
        defaults = {key: getattr(revision, key) for key in used if key != "mutation"}
        defaults["beta"] = "largest" if revision.beta is None else f"{revision.beta:.4g} (largest)"
        if revision.rule.fixed_schedule or scenario.rates:
            used.discard("schedule")
        if len(scenario.populations) > 1 or scenario.game.group_size:
            used.remove("self_play")
    skip = {"rule"} | (declared.keys() - used - given.keys())
    matrix, path = given.get("mutation"), ("revision", "mutation")
    as_grid = is_matrix(matrix) and len(matrix) == len(matrix[0]) == len(strategies)
    main = used - {"self_play", "schedule", "fitness_map", "ties"}
    if as_grid:
        skip.add("mutation")
    add_keys(form, path[:1], declared, defaults, main=main, skip=skip)
    if _default_rule(form) == NO_RULE:
        _keep_without_rule(form)
    if as_grid:
        heads = [{"label": name, "color": color} for name, color in strategies]
        form.grid(path, "Mutation", heads, heads)
        form.row(label="Mutation matrix", buttons=[form.remover(path, "the mutation matrix")])
    elif "mutation" in used and len(strategies) > 1 and len(set(game.roles)) == 1:
        places = range(len(strategies))
        identity = [[int(row == column) for column in places] for row in places]
        add = form.button(path, "add", "Mutate by a matrix", lambda d: d.set(path, identity))
        form.row(more=True, buttons=[add])


def _default_rule(form: Form) -> str:
    if "rates" in form.data and "revision" not in form.data:
        return NO_RULE
    return str(RevisionKeys.declared()["rule"].default)


def _keep_without_rule(form: Form) -> None:
    """Any key under [revision] would bring in the usual rule, unless "none" stands beside it."""

    def apply_without_rule(apply: Apply, draft: Draft, typed: str) -> str | None:
        draft.set(_RULE, NO_RULE)
        return apply(draft, typed)

    for key, handler in form.handlers.items():
        if key.startswith("revision."):
            form.handlers[key] = handler._replace(apply=partial(apply_without_rule, handler.apply))


def _add_rule(form: Form, strategies: Colored) -> None:
    typed = at(form.data, _RULE)
    kind = next((kind for kind in _BY_FORMULA if kind in table_at(form.data, _RULE)), None)
    first = {"copy": _FERMI, "choose": {name: 1 for name, _ in strategies}}
    options = {name: name for name in RULES} | form.draft.shelf
    options = {_BY_FORMULA[each]: {each: first[each]} for each in first} | options
    name = typed or _default_rule(form)
    if not isinstance(name, str):
        function = getattr(name, "name", getattr(name, "__name__", "your own"))
        name = _BY_FORMULA[kind] if kind else str(function)

    def choose(draft: Draft, chosen: str) -> None:
        if not isinstance(typed, str | None):
            draft.shelf[name] = typed
        draft.set(_RULE, copied((options | draft.shelf).get(chosen, chosen)))

    names = dict.fromkeys([*RULES, *options])
    if "rates" in form.data:
        names[NO_RULE] = None
    field = form.choice(key_of(_RULE), "Rule", name, names, choose)
    form.row(label="Rule", hint="How an agent picks its next strategy", field=field)
    if kind == "copy":
        field = form.entry((*_RULE, kind), "Chance to copy", read=read_scalar)
        form.row(label=field["label"], hint="A formula, for a drawn peer", field=field, wide=True)
    if kind == "choose":
        for strategy, color in strategies:
            field = form.entry((*_RULE, kind, strategy), f"Weight of {strategy}", 0, read_scalar)
            form.row(label=field["label"], color=color, field=field)
