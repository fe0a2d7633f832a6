"""A control for any key, by the type, label and meaning that it is declared with."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import get_args, get_origin

from pydantic.fields import FieldInfo

from popsim.app.draft import Draft
from popsim.app.panel.entries import read_amount, read_needed, read_value
from popsim.app.panel.form import Form, Part
from popsim.app.panel.names import free_name, rename_in_formulas
from popsim.core.errors import ScenarioError
from popsim.population.structures.own import FILE_KEYS
from popsim.scenario.paths import KeyPath, at, copied, key_of, list_at, rename_key, table_at
from popsim.scenario.schema import Section, options_of, section_in

# The app plays one replicate and keeps its own records, and it reads no file.
_UNUSED = {"replicates", "workers", "record_every", "record_agents", "animation"}
_UNUSED |= {"checkpoint_every", "source", "graph", "arrays", *FILE_KEYS}

Colored = Sequence[tuple[str, str]]  # names with their colors


def add_keys(
    form: Form,
    place: KeyPath,
    declared: Mapping[str, FieldInfo],
    defaults: Mapping[str, object] | None = None,
    *,
    main: Collection[str] | None = None,
    skip: Collection[str] = (),
    prefix: str = "",
    strategies: Colored = (),
) -> None:
    """Keys that are neither given nor `main` are folded away. `prefix` tells equal labels apart."""
    for key, about in declared.items():
        path, title = (*place, key), about.title or key
        label = form.labels[key_of(path)] = f"{prefix} {title.lower()}" if prefix else title
        if key in _UNUSED or key in skip:
            continue
        default = (defaults or {}).get(key, None if about.is_required() else about.default)
        given, kinds = at(form.data, path), _kinds(about.annotation)
        hint = (about.description or "").replace("`", "")
        more = given is None and main is not None and key not in main
        row = partial(form.row, more=more, label=title, hint=hint)
        if options := options_of(about.annotation):
            value = default if given is None else given
            row(field=form.choice(key_of(path), label, value, options, setter(path)))
        elif section := section_in(about.annotation):
            _add_section(form, path, label, title, section, row)
        elif dict in kinds and int in kinds and strategies:
            for name, color in strategies:
                field = form.entry((*path, name), f"{label} {name}", 0, read_amount)
                row(label=f"{title}: {name}", color=color, field=field)
        elif kinds == {str}:
            row(
                field=form.entry(path, label, default, lambda text: text.strip() or None), wide=True
            )
        else:
            read = read_amount if kinds <= {int, float} else read_value
            row(field=form.entry(path, label, default, read))


def _add_section(
    form: Form,
    path: KeyPath,
    label: str,
    title: str,
    section: type[Section],
    row: Callable[..., None],
) -> None:
    if at(form.data, path) is None:
        row(buttons=[form.button(path, "add", f"Add {label}", lambda draft: draft.set(path, {}))])
    else:
        row(heading=True, buttons=[form.remover(path, title)])
        add_keys(form, path, section.declared(), prefix=label)


def add_named(
    form: Form, path: KeyPath, noun: str, first: object, fill: Callable[[str], Part | None]
) -> None:
    """A table of names that formulas read. `fill` adds the rest of each one's controls."""
    table = table_at(form.data, path)

    def rename(old: str, draft: Draft, new: str) -> None:
        if new in table or not new.isidentifier():
            raise ScenarioError("Choose a name that is not taken, of letters, digits and _.")
        rename_key(table_at(draft.data, path), old, new)
        rename_in_formulas(draft.data, old, new, of_agents=path == ("agents",))

    for name in table:
        place = (*path, name)
        form.labels[key_of(place)] = name
        form.row(
            name=form.name(place, f"Name of {noun} {name}", name, partial(rename, name)),
            buttons=[form.remover(place, f"{noun} {name}")],
        )
        row = form.sections[-1]["rows"][-1]
        row |= fill(name) or {"heading": True}

    def add(draft: Draft) -> None:
        taken = [*table, *table_at(form.data, ("environment",)), *form.draft.data]
        taken += [*table_at(form.data, ("game", "parameters")), *table_at(form.data, ("define",))]
        draft.set((*path, free_name(taken, "xyzuvw")), copied(first))

    form.row(buttons=[form.button(path, "add", f"Add {noun}", add)])


def add_parameters(form: Form) -> None:
    path = "game", "parameters"

    def fill(name: str) -> Part:
        events = list_at(form.data, ("events",))
        places = (("set", key_of((*path, name))), ("set", *path, name))
        times = [at(e, ("time",)) for e in events if any(at(e, p) is not None for p in places)]
        note = f"An event changes it at time {times[0]}." if times else ""
        slider = type(at(form.data, (*path, name))) in (int, float)
        return {
            "field": form.entry((*path, name), name, read=read_needed),
            "slider": slider,
            "note": note,
        }

    form.section("Parameters")
    form.labels[key_of(path)] = "Parameters"
    add_named(form, path, "parameter", 1, fill)


def add_definitions(form: Form) -> None:
    def fill(name: str) -> Part:
        return {"field": form.entry(("define", name), name, read=read_needed)}

    form.section("Named formulas")
    form.labels["define"] = "Named formulas"
    add_named(form, ("define",), "formula", 1, fill)


def append_to(draft: Draft, path: KeyPath, item: object) -> None:
    draft.set(path, [*list_at(draft.data, path), item])


def setter(path: KeyPath) -> Callable[[Draft, object], None]:
    return lambda draft, value: draft.set(path, value)


def _kinds(annotation: object) -> set[object]:
    """The types that an annotation is made of, other than None."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is None:
        is_type = isinstance(annotation, type) and annotation is not type(None)
        return {annotation} if is_type else set()
    if origin is dict:
        parts = parts[1:]  # its keys are always text
    inner = set().union(*map(_kinds, parts))
    return inner | ({origin} & {list, dict})
