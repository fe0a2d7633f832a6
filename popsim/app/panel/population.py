"""The controls of a population: who is there, and on what structure."""

import math
from collections.abc import Iterable
from functools import partial

from popsim.app.draft import NETWORKS, Draft
from popsim.app.panel import start
from popsim.app.panel.declared import Colored, add_keys, setter
from popsim.app.panel.entries import read_amount, read_scalar, read_value
from popsim.app.panel.form import Form
from popsim.app.panel.roles import roles_in
from popsim.games.population_game import PopulationGame
from popsim.plots.style import strategy_colors
from popsim.population.keys import ColumnPopulationKeys, PopulationKeys, RoleKeys, StructureKeys
from popsim.population.scenario import PopulationScenario
from popsim.population.structures.catalog import MIXED, STRUCTURES, keys_of_structure
from popsim.population.structures.lattice import Lattice
from popsim.population.structures.network import DEFAULT_SIZE
from popsim.population.structures.own import OwnNetwork
from popsim.scenario.paths import KeyPath, at, key_of, table_at
from popsim.scenario.roles import OF_ROLES, Role, roles_of

_SHARED = NETWORKS[0]  # [population], which holds for each role that has no key of its own


def add_populations(form: Form, scenario: PopulationScenario | None, game: PopulationGame) -> None:
    """`game` has the names of the roles and strategies, as typed."""
    colors = strategy_colors(len(game.strategies))
    if game.role_names:
        _add_shared(form, list(zip(game.labels, colors, strict=True)))
    for role, numbers in zip(roles_of(game), game.numbers, strict=True):
        strategies = [(game.strategies[k], colors[k]) for k in numbers]
        _add_population(form, scenario, game, role, strategies)
    if at(form.data, NETWORKS[1]) is not None:
        about = PopulationKeys.declared()["imitation"]
        form.section("Imitation")
        remove = form.remover(NETWORKS[1], "imitation network")
        form.row(label="A second network, to copy along", hint=about.description, buttons=[remove])
        _add_structure(form, scenario, NETWORKS[1], scenario.sites if scenario else DEFAULT_SIZE)


def _add_shared(form: Form, strategies: Colored) -> None:
    """Of [population], the size and whatever else was typed there."""
    form.section("All roles")
    declared, given = PopulationKeys.declared(), table_at(form.data, _SHARED)
    field = form.entry((*_SHARED, "size"), "Size", DEFAULT_SIZE, read_amount)
    form.row(label="Size", hint="Of each role that has no size of its own", field=field)
    skip = {"size", "imitation"} | (declared.keys() - given.keys())
    add_keys(form, _SHARED, declared, skip=skip, strategies=strategies)


def _add_population(
    form: Form,
    scenario: PopulationScenario | None,
    game: PopulationGame,
    role: Role,
    strategies: Colored,
) -> None:
    place, alone = role.path, len(game.roles) == 1
    populations = scenario.populations if scenario else ()
    running = next((each for each in populations if each.role == role), None)
    living, structure = running.size if running else DEFAULT_SIZE, _structure_at(form, place)
    size = scenario.sites if scenario and scenario.network else living
    name = role.label if game.role_names else role.label.capitalize()
    prefix = "" if place == _SHARED else name
    form.section("Population" if alone else f"{name} population")
    declared = (PopulationKeys if place == _SHARED else ColumnPopulationKeys).declared()
    if structure != OwnNetwork.structure:
        label = f"{prefix} size" if prefix else "Size"
        field = form.entry((*place, "size"), label, size, apply=partial(_set_size, place))
        form.row(label="Size", hint=declared["size"].description, field=field)
    if alone:
        _add_structure(form, scenario, place, size)
    if len(strategies) > 1 and isinstance(at(form.data, (*place, "placement")), str | None):
        counts = dict(zip(running.strategies, running.counts, strict=True)) if running else {}
        _add_start(form, role, strategies, counts, living)
    skip = {"size", "shares", "counts", "imitation", "empty", *StructureKeys.declared()}
    has_empty_sites = structure != MIXED and "rates" in form.data
    if place == _SHARED and (has_empty_sites or "empty" in table_at(form.data, place)):
        add_keys(form, place, {"empty": declared["empty"]})
    path = *place, "placement"
    if isinstance(placement := at(form.data, path), str | None):
        skip.add("placement")
        if placement or (alone and structure != MIXED):
            places, chosen = ("random", "center"), placement or "random"
            field = form.choice(key_of(path), "Placement", chosen, places, setter(path))
            form.row(
                label="Placement", hint="Center puts rarer strategies in the middle", field=field
            )
    own_keys = table_at(form.data, (OF_ROLES, role.label))
    if not alone and (not scenario or scenario.revision.revises or "alpha" in own_keys):
        usual = {"alpha": scenario.revision.alpha} if scenario else {}
        rate, main = {"alpha": RoleKeys.declared()["alpha"]}, None if game.role_names else ()
        add_keys(form, (OF_ROLES, role.label), rate, usual, main=main, prefix=name)
    add_keys(form, place, declared, main=(), skip=skip, prefix=prefix, strategies=strategies)
    if alone and structure != MIXED and at(form.data, second := NETWORKS[1]) is None:
        ring, about = {"structure": "ring"}, declared["imitation"]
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


def _set_size(section: KeyPath, draft: Draft, typed: str) -> str:
    value = read_amount(typed)
    size = start.number_in(draft, value)
    on_lattice = _structure_at(draft, section) == Lattice.structure
    if size is None or size < 2 or size % 1:
        draft.set((*section, "size"), value)
        return ""
    draft.set((*section, "shape"), None)
    if on_lattice and (remark := start.fit_square(draft, size)):
        return remark
    start.resize(draft, section, int(size))
    draft.set((*section, "size"), value)  # it may be a formula
    roles = [table_at(draft.data, (OF_ROLES, role)) for role in roles_in(draft.data)]
    shared = at(draft.data, path := (*_SHARED, "size"))
    if roles and shared and all(own.keys() & {"size", "counts"} for own in roles):
        draft.set(path, None)
        draft.aside[path] = shared  # it returns once a role needs it
    return ""


def _set_shape(draft: Draft, typed: str) -> None:
    shape = read_value(typed.replace("×", ",").replace(" x ", ","))
    draft.set(("population", "shape"), shape)
    sides = [start.number_in(draft, side) or 0 for side in shape] if isinstance(shape, list) else []
    if len(sides) == 2 and min(sides) >= 1:
        start.resize(draft, _SHARED, int(math.prod(sides)))


def _add_start(
    form: Form, role: Role, strategies: Colored, counts: dict[str, int], size: int
) -> None:
    section = role.path
    key = start.start_key(form.draft, section)
    whole, read = (size, read_amount) if key == "counts" else (1, read_scalar)
    now = {name: counts.get(name, 0) * whole / size for name, _ in strategies}
    hint = f"Its {'agents' if key == 'counts' else 'share'}. Those that you have not typed give way"
    for name, color in strategies:

        def apply(draft: Draft, typed: str, name: str = name) -> None:
            _take_from_shared(draft, role, now)
            start.set_start(draft, section, name, read(typed), now, whole)

        label = f"{name} at start"
        named = label if section == _SHARED else f"{label} ({role.label})"
        field = form.entry((*section, key, name), named, float(f"{now[name]:.7g}"), apply=apply)
        form.row(label=label, hint=hint, color=color, field=field)


def _take_from_shared(draft: Draft, role: Role, strategies: Iterable[str]) -> None:
    """A role's shares cannot stand both under [population] and in its own section."""
    shared = table_at(draft.data, (*_SHARED, "shares")) if role.path[0] == OF_ROLES else {}
    for name in strategies:
        for key in shared.keys() & {name, f"{name} ({role.label})"}:
            draft.set((*role.path, "shares", name), shared.pop(key))
