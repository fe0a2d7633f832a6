"""Controls as plain data, which web/form.vue draws, and what an entry in each does to a draft."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from popsim.app.draft import Draft
from popsim.app.panel.entries import read_needed, read_value, shown
from popsim.core.errors import ScenarioError, replace_keys
from popsim.scenario.paths import KeyPath, at, enclosing_keys, key_of
from popsim.scenario.scenario import Scenario

Part = dict[str, Any]  # a field, or a row of them
Apply = Callable[[Draft, str], str | None]  # may say what else it had to change

_LONGEST_ENTRY = 2_000  # letters; a formula has up to half as many
_MOST_CELLS = 2_000


class Handler(NamedTuple):
    apply: Apply
    reshapes: bool  # whether other keys may lose their meaning by it


class Form:
    """A control's key is that of its place in the scenario. `scenario` is the last valid one."""

    def __init__(self, draft: Draft, scenario: Scenario) -> None:
        self.draft, self.data, self.scenario = draft, draft.data, scenario
        self.sections: list[Part] = []
        self.handlers: dict[str, Handler] = {}
        self.labels: dict[str, str] = {}  # also of keys that have no control now

    def section(self, title: str, key: str = "") -> None:
        self.sections.append({"title": title, "key": key, "rows": [], "more": []})

    def row(self, *, more: bool = False, **parts: object) -> None:
        """A `label` or a `name`, a `field`, and `buttons`. With `more`, it starts folded away."""
        self.sections[-1]["more" if more else "rows"].append(parts)

    def field(
        self, key: str, label: str, apply: Apply, *, reshapes: bool = False, **look: object
    ) -> Part:
        self.handlers[key], self.labels[key] = Handler(apply, reshapes), label
        return {"key": key, "label": label, **look}

    def entry(
        self,
        path: KeyPath,
        label: str,
        default: object = None,
        read: Callable[[str], object] = read_value,
        apply: Apply | None = None,
        *,
        reshapes: bool = False,
    ) -> Part:
        """A field to type in. While it is empty it shows the `default`."""
        value = at(self.data, path)
        listed = isinstance(value, list | dict) and len(value) > _LONGEST_ENTRY
        if listed or len(text := shown(value)) > _LONGEST_ENTRY:
            return {"key": key_of(path), "label": label, "default": "See the text", "fixed": True}
        apply = apply or (lambda draft, typed: draft.set(path, read(typed)))
        look = {"value": text, "default": shown(default)[:100]}
        return self.field(key_of(path), label, apply, reshapes=reshapes, **look)

    def choice(
        self,
        key: str,
        label: str,
        value: object,
        options: Iterable[object],
        choose: Callable[..., str | None],
    ) -> Part:
        """`choose` takes the draft and one of the options."""
        by_text = {shown(option): option for option in (*options, value)}

        def apply(draft: Draft, typed: str) -> str | None:
            return choose(draft, by_text.get(typed, typed))

        return self.field(
            key, label, apply, reshapes=True, value=shown(value), options=list(by_text)
        )

    def button(self, path: KeyPath, verb: str, label: str, press: Callable[[Draft], None]) -> Part:
        key = f"{key_of(path)}:{verb}"
        return self.field(key, label, lambda draft, _: press(draft), reshapes=True, verb=verb)

    def remover(self, path: KeyPath, label: str) -> Part:
        return self.button(path, "remove", f"Remove {label}", lambda draft: draft.set(path, None))

    def name(self, path: KeyPath, label: str, name: str, rename: Apply) -> Part:
        def apply(draft: Draft, typed: str) -> str | None:
            if not typed.strip():
                raise ScenarioError("This needs a name. Type one.")
            return rename(draft, typed.strip()) if typed.strip() != name else None

        return self.field(f"{key_of(path)}:name", label, apply, value=name)

    def grid(
        self,
        path: KeyPath,
        label: str,
        rows: Sequence[Part],
        columns: Sequence[Part],
        *,
        first: int = 0,
        joiner: str = "against",
    ) -> None:
        """Each of `rows` and `columns` is a `label`, with any `name`, `color` or `buttons`.

        The `columns` begin at the matrix's column `first`.
        """
        matrix = at(self.data, path)
        self.labels[key_of(path)] = label
        if len(rows) * len(columns) > _MOST_CELLS:
            self.row(label=label, field=self.entry(path, label))
            return

        def cell(i: int, j: int) -> Part:
            place = (*path, i, first + j)

            def apply(draft: Draft, typed: str) -> None:
                draft.set(place, read_needed(typed))

            named = f"{label}: {rows[i]['label']} {joiner} {columns[j]['label']}"
            return self.field(key_of(place), named, apply, value=shown(matrix[i][first + j]))

        cells = [[cell(i, j) for j in range(len(columns))] for i in range(len(rows))]
        self.row(label=label, key=key_of(path), rows=list(rows), columns=list(columns), cells=cells)

    def in_own_words(self, message: str) -> str:
        """With the page's labels in place of a file's keys."""

        def label(key: str) -> str | None:
            if not (known := self._labeled(key)):
                return None
            return f"“{self.labels[known]}{key.removeprefix(known).replace('.', ' ')}”"

        # A switch shows yes and no, where a file has true and false.
        labeled = replace_keys(message, label)
        return labeled.replace("” = true", "” to yes").replace("” = false", "” to no")

    def control_of(self, key: str) -> str:
        """The control that sets this key, or else an empty string."""
        known = self._labeled(key)
        return known if known in self.handlers else ""

    def _labeled(self, key: str) -> str:
        return next((each for each in enclosing_keys(key) if each in self.labels), "")
