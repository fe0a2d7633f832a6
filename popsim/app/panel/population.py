"""The controls of a population: who is there, on what structure, and how they revise."""

import math
from functools import partial

from popsim.app.draft import NETWORKS, Draft
from popsim.app.panel import start
from popsim.app.panel.declared import Colored, add_keys, setter
from popsim.app.panel.entries import read_amount, read_scalar, read_value
from popsim.app.panel.form import Form
from popsim.population.keys import ColumnPopulationKeys, PopulationKeys, RevisionKeys, StructureKeys
from popsim.population.revision import used_keys
from popsim.population.scenario import PopulationScenario
from popsim.population.structures.catalog import MIXED, STRUCTURES, keys_of_structure
from popsim.population.structures.lattice import Lattice
from popsim.population.structures.network import DEFAULT_SIZE
from popsim.population.structures.own import OwnNetwork
from popsim.rules.catalog import RULES
from popsim.scenario.paths import KeyPath, at, copied, is_matrix, key_of, table_at
from popsim.scenario.roles import POPULATIONS

_RULE: KeyPath = ("revision", "rule")
_BY_FORMULA = {"copy": "copy, by formula", "choose": "choose, by formula"}
_FERMI = "1/(1 + exp(own.fitness - other.fitness))"


def add_population(
    form: Form, scenario: PopulationScenario | None, side: int, strategies: Colored, title: str
) -> None:
    section, place = POPULATIONS[side], (POPULATIONS[side],)
    running = scenario.populations[side] if scenario and side < len(scenario.populations) else None
    size, structure = running.size if running else DEFAULT_SIZE, _structure_at(form, place)
    declared = (ColumnPopulationKeys if side else PopulationKeys).declared()
    form.section(title)
    prefix = "Column" if side else ""
    if structure != OwnNetwork.structure:
        label = "Column size" if side else "Size"
        field = form.entry((section, "size"), label, size, apply=partial(_set_size, section))
        form.row(label="Size", hint=declared["size"].description, field=field)
    alone = not side and title == "Population"
    if alone:
        _add_structure(form, scenario, place, size)
    if len(strategies) > 1 and isinstance(at(form.data, (section, "placement")), str | None):
        counts = dict(zip(running.strategies, running.counts, strict=True)) if running else {}
        _add_start(form, section, strategies, counts, size)
    skip = {"size", "shares", "counts", "imitation", *StructureKeys.declared()}
    path = section, "placement"
    if isinstance(placement := at(form.data, path), str | None):
        skip.add("placement")
        if placement or (alone and structure != MIXED):
            places, chosen = ("random", "center"), placement or "random"
            field = form.choice(key_of(path), "Placement", chosen, places, setter(path))
            form.row(
                label="Placement", hint="Center puts rarer strategies in the middle", field=field
            )
    add_keys(form, place, declared, main=(), skip=skip, prefix=prefix, strategies=strategies)
    second, about = NETWORKS[1], PopulationKeys.declared()["imitation"]
    if side == 0 and at(form.data, second) is not None:
        form.section("Imitation")
        remove = form.remover(second, "imitation network")
        form.row(label="A second network, to copy along", hint=about.description, buttons=[remove])
        _add_structure(form, scenario, second, size)
    elif alone and structure != MIXED:
        ring = {"structure": "ring"}
        add = form.button(second, "add", "Add imitation network", lambda d: d.set(second, ring))
        form.row(more=True, hint=about.description, buttons=[add])


def _structure_at(form: Form | Draft, place: KeyPath) -> str:
    table = table_at(form.data, place)
    implied = OwnNetwork.structure if table.keys() & {"edges", "graph"} else MIXED
    return str(table.get("structure", implied)).strip().lower()


def _add_structure(
    form: Form, scenario: PopulationScenario | None, place: KeyPath, size: int
) -> None:
    name, path = _structure_at(form, place), (*place, "structure")
    first = place == NETWORKS[0]  # the network of play, not that of imitation
    prefix = "" if first else "Imitation"

    def choose(draft: Draft, chosen: str) -> str:
        draft.set(path, chosen)
        if not first:
            return ""
        if name != MIXED and at(draft.data, (*place, "size")) is None:
            draft.set((*place, "size"), size)
        if chosen == OwnNetwork.structure:
            draft.set((*place, "size"), None)
        shaped = (*place, "shape") in draft.aside or at(draft.data, (*place, "shape"))
        is_square = chosen == Lattice.structure and not shaped
        return start.fit_square(draft, size, undoable=True) if is_square else ""

    has_own = any((*place, key) in form.draft.aside for key in ("graph", "edges"))
    names = [each for each in (MIXED, *STRUCTURES) if has_own or each != OwnNetwork.structure]
    field = form.choice(
        key_of(path), f"{prefix} structure".strip().capitalize(), name, names, choose
    )
    form.row(label="Structure", hint=StructureKeys.declared()["structure"].description, field=field)
    network = scenario and (scenario.network if first else scenario.imitation)
    defaults: dict[str, object] = {}
    if network and network.structure == name:
        defaults = {"weighted": network.weighted, "directed": network.directed}
        defaults |= {} if network.own else network.settings()
    table, own = table_at(form.data, place), keys_of_structure(name)
    declared, used = StructureKeys.declared() | own, {*table, *own}
    if "graph" in table:  # which way its links lead was settled when it was read
        used -= {"edges", "nodes", "directed"}
    skip = {"structure"} | (declared.keys() - used)
    add_keys(form, place, declared, defaults, skip=skip, prefix=prefix)
    if first and "shape" in used:  # replaces the handler of the control that was just added
        form.entry((*place, "shape"), "Shape", apply=_set_shape)
    label = f"Upload {'a' if first else 'an imitation'} network"
    form.row(buttons=[{"key": key_of(place), "label": label, "verb": "upload"}])


def _set_size(section: str, draft: Draft, typed: str) -> str:
    value = read_amount(typed)
    size = start.number_in(draft, value)
    on_lattice = _structure_at(draft, (section,)) == Lattice.structure
    if size is None or size < 2 or size % 1:
        draft.set((section, "size"), value)
        return ""
    draft.set((section, "shape"), None)
    if on_lattice and (remark := start.fit_square(draft, size)):
        return remark
    start.resize(draft, section, int(size))
    draft.set((section, "size"), value)  # it may be a formula
    return ""


def _set_shape(draft: Draft, typed: str) -> None:
    shape = read_value(typed.replace("×", ",").replace(" x ", ","))
    draft.set(("population", "shape"), shape)
    sides = [start.number_in(draft, side) or 0 for side in shape] if isinstance(shape, list) else []
    if len(sides) == 2 and min(sides) >= 1:
        start.resize(draft, "population", int(math.prod(sides)))


def _add_start(
    form: Form, section: str, strategies: Colored, counts: dict[str, int], size: int
) -> None:
    key = start.start_key(form.draft, section)
    whole, read = (size, read_amount) if key == "counts" else (1, read_scalar)
    now = {name: counts.get(name, 0) * whole / size for name, _ in strategies}
    hint = f"Its {'agents' if key == 'counts' else 'share'}. Those that you have not typed give way"
    for name, color in strategies:

        def apply(draft: Draft, typed: str, name: str = name) -> None:
            start.set_start(draft, section, name, read(typed), now, whole)

        label = f"{name} at start"
        named = label if section == POPULATIONS[0] else f"{label} (column)"
        field = form.entry((section, key, name), named, float(f"{now[name]:.7g}"), apply=apply)
        form.row(label=label, hint=hint, color=color, field=field)


def add_revision(form: Form, scenario: PopulationScenario | None, strategies: Colored) -> None:
    form.section("Revision")
    _add_rule(form, strategies)
    declared, given = RevisionKeys.declared(), table_at(form.data, ("revision",))
    used, defaults = set(declared), {}
    if scenario:
        revision = scenario.revision
        used = set(used_keys(revision, on_network=bool(scenario.network)))
        defaults = {key: getattr(revision, key) for key in used if key != "mutation"}
        defaults["beta"] = "largest" if revision.beta is None else f"{revision.beta:.4g} (largest)"
        used -= {"schedule"} if revision.rule.fixed_schedule else set()
        if len(scenario.populations) > 1 or scenario.game.group_size:
            used.remove("self_play")
    skip = {"rule"} | (declared.keys() - used - given.keys())
    matrix, path = given.get("mutation"), ("revision", "mutation")
    as_grid = is_matrix(matrix) and len(matrix) == len(matrix[0]) == len(strategies)
    main = used - {"self_play", "schedule", "fitness_map", "ties"}
    if as_grid:
        skip.add("mutation")
    add_keys(form, path[:1], declared, defaults, main=main, skip=skip)
    if as_grid:
        heads = [{"label": name, "color": color} for name, color in strategies]
        form.grid(path, "Mutation", heads, heads)
        form.row(label="Mutation matrix", buttons=[form.remover(path, "the mutation matrix")])
    elif len(strategies) > 1:
        places = range(len(strategies))
        identity = [[int(row == column) for column in places] for row in places]
        add = form.button(path, "add", "Mutate by a matrix", lambda d: d.set(path, identity))
        form.row(more=True, buttons=[add])


def _add_rule(form: Form, strategies: Colored) -> None:
    about, typed = RevisionKeys.declared()["rule"], at(form.data, _RULE)
    kind = next((kind for kind in _BY_FORMULA if kind in table_at(form.data, _RULE)), None)
    first = {"copy": _FERMI, "choose": {name: 1 for name, _ in strategies}}
    options = {name: name for name in RULES} | form.draft.shelf
    options = {_BY_FORMULA[each]: {each: first[each]} for each in first} | options
    name = typed or about.default
    if not isinstance(name, str):
        function = getattr(name, "name", getattr(name, "__name__", "your own"))
        name = _BY_FORMULA[kind] if kind else str(function)

    def choose(draft: Draft, chosen: str) -> None:
        if not isinstance(typed, str | None):
            draft.shelf[name] = typed
        draft.set(_RULE, copied((options | draft.shelf).get(chosen, chosen)))

    names = dict.fromkeys([*RULES, *options])
    field = form.choice(key_of(_RULE), "Rule", name, names, choose)
    form.row(label="Rule", hint="How an agent picks its next strategy", field=field)
    if kind == "copy":
        field = form.entry((*_RULE, kind), "Chance to copy", read=read_scalar)
        form.row(label=field["label"], hint="A formula, for a drawn peer", field=field, wide=True)
    if kind == "choose":
        for strategy, color in strategies:
            field = form.entry((*_RULE, kind, strategy), f"Weight of {strategy}", 0, read_scalar)
            form.row(label=field["label"], color=color, field=field)
