"""One tab's scenario: the draft, its history, and the run of the last draft that was valid."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from popsim.app.draft import Draft
from popsim.app.kinds import NEW_GAMES, draft_of, new_draft, open_session
from popsim.app.panel.form import Form
from popsim.app.panel.sections import ask_about_file, fill_form
from popsim.app.session import explain
from popsim.app.uploads import Upload
from popsim.app.yielding import DERIVED, start_yielding
from popsim.core.errors import ScenarioError
from popsim.scenario.builtin import builtin_files
from popsim.scenario.document import Document, read_document
from popsim.scenario.paths import Data, KeyPath, at, key_of, table_at
from popsim.scenario.scenario import fresh_seed

TEXT, FILE = "text", "file"  # where a message stands, if at no control
_MOST_UNDONE = 200
_MOST_SAVED_HISTORY = 200_000  # letters, which each edit sends to the browser
_SEED = "run", "seed"


class Message(NamedTuple):
    text: str
    at: str  # the key of a control
    error: bool = True
    key: str = ""  # of the scenario, at fault

    @classmethod
    def of(cls, error: Exception, at: str) -> "Message":
        return cls(explain(error), at, key=error.key if isinstance(error, ScenarioError) else "")


class Editor:
    """An edit always reaches the draft. While that is refused, the last run carries on."""

    def __init__(self, document: Document) -> None:
        first = _seeded(draft_of(document))
        # A draft forgets what was overridden, so the keys that overrides outdated must step aside.
        self.draft, self.session, _ = start_yielding(first, lambda _: True)
        self.running, self._attached = self.draft, first.attached
        self.past: list[Draft] = []
        self.future: list[Draft] = []
        self.refusal: Message | None = None  # stays until the draft is valid
        self.remark: Message | None = None  # of the last edit
        self.file: Upload | None = None
        self._chosen: Draft | None = None
        self._form: Form | None = None

    @property
    def form(self) -> Form:
        if self._form is None:
            self._form = Form(self.draft, self.session.scenario)
            if (file := self.file) and file.declared:
                ask_about_file(self._form, file.name, file.place, file.declared, file.keys)
            fill_form(self._form)
        return self._form

    @property
    def builtin(self) -> str:
        """The name of the built-in scenario, while it is unchanged."""
        original = _builtin(self.draft.name)
        same = original and _without(original, "seed") == _without(self.draft.data, "seed")
        return self.draft.name if same else ""

    def edit(self, key: str, typed: str) -> None:
        if not (handler := self.form.handlers.get(key)):
            raise ScenarioError(f"There is no control {key!r} any more. Try again.")
        draft = self.draft.copy()
        remark = handler.apply(draft, typed)
        if self.file and key.startswith(f"{FILE}."):
            self._read(self.file)
            return
        if self.file and not at(draft.data, (*self.file.target, "graph")):
            self.file = None  # only a network is still as its file has it
        self._adopt(_seeded(draft), key, remark or "", reshapes=handler.reshapes)

    def write(self, text: str) -> None:
        attached = self._attached | self.draft.attached
        self._go_to(_seeded(Draft.of_text(self.draft.name, text, attached)), TEXT, remember=True)
        self.file = None

    def choose(self, name: str) -> None:
        """Only a name in the menu, since a path would be one on the server."""
        if name not in (*NEW_GAMES, *builtin_files()):
            raise ScenarioError(f"There is no built-in scenario {name!r}. Choose another.")
        draft = new_draft(name) if name in NEW_GAMES else draft_of(read_document(name))
        # Arrow keys open each scenario that they pass, and one step undoes them all.
        self._open(draft, remember=self.draft is not self._chosen)
        self._chosen = self.draft

    def upload(self, name: str, content: bytes, target: str) -> None:
        self._read(Upload.of(name, content, target))

    def follow(self, link: str) -> None:
        self._open(Draft.of_link(link, self._attached))

    def saved(self) -> list[str]:
        """For `restore`: the latest drafts as links, or nothing before the first change."""
        links, room = [self.draft.link], _MOST_SAVED_HISTORY
        for draft in reversed(self.past):
            if (room := room - len(draft.link)) < 0:
                break
            links.insert(0, draft.link)
        return links if self.past or self.future else []

    def restore(self, links: Sequence[str]) -> None:
        *past, last = (Draft.of_link(link, self._attached) for link in links[-_MOST_UNDONE:])
        served = self.draft  # the server may have been started again, with another scenario
        self.past = past if past and past[0].link == served.link else [served, *past]
        self._go_to(last, TEXT)
        if not self.refusal:
            return
        for draft in reversed(past):  # the views show the last one that was valid
            with suppress(ScenarioError):
                self.session, self.running = open_session(draft.document), draft
                break

    def undo(self) -> None:
        self._travel(self.past, self.future)

    def redo(self) -> None:
        self._travel(self.future, self.past)

    def note(self, path: KeyPath, value: object) -> None:
        """Write down what the run has changed by itself."""
        running, draft = self.running.copy(), self.draft.copy()
        for each in (running, draft):
            each.set(path, value)
        self.past.append(self.draft)
        self.running, self.draft = running, draft
        self.future, self._form = [], None

    def _travel(self, source: list[Draft], destination: list[Draft]) -> None:
        if source:
            destination.append(self.draft)
            self.file = None
            self._go_to(source.pop(), TEXT)

    def _open(self, draft: Draft, *, remember: bool = True) -> None:
        """Unlike an edit, a whole scenario that is refused changes nothing."""
        draft = _seeded(draft)
        self.session = open_session(draft.document)
        self._show(draft, remember=remember)
        self.running = draft
        self.refusal = self.file = None

    def _go_to(self, draft: Draft, place: str, *, remember: bool = False) -> None:
        self._show(draft, remember=remember)
        try:
            self.session = open_session(draft.document)
            self.running, self.refusal = draft, None
        except Exception as error:
            self.refusal = Message.of(error, place)

    def _adopt(self, draft: Draft, key: str, remark: str, *, reshapes: bool) -> None:
        def may_yield(path: KeyPath) -> bool:
            was_valid = _same(at(typed, path), at(self.running.data, path))
            return was_valid and key_of(path) != key and (reshapes or path in DERIVED)

        typed = draft.data
        try:
            draft, session, yielded = start_yielding(draft, may_yield)
            if key != "description" and (described := _described(draft)):
                draft, session = described, open_session(described.document)
        except Exception as error:
            refusal = Message.of(error, key)
            if not self.refusal or self.refusal.text != refusal.text:
                self.refusal = refusal
        else:
            self.session, self.running = session, draft
            self.refusal = None
            if yielded:
                remark += f" Set aside until it fits again: {', '.join(map(key_of, yielded))}."
        self._show(draft, remember=draft.text != self.draft.text)
        self.remark = Message(remark.strip(), key, error=False) if remark else None

    def _show(self, draft: Draft, *, remember: bool) -> None:
        if remember:
            self.past, self.future = [*self.past[-_MOST_UNDONE:], self.draft], []
        self.draft = draft
        self.remark = self._form = None

    def _read(self, file: Upload) -> None:
        try:
            draft, account = file.read(self.draft)
        except ScenarioError as error:
            if not file.declared:
                raise
            self.file, self._form = file, None  # so that the form asks how to read it
            self.remark = Message.of(error, FILE)
            return
        awaits_values = "" in table_at(draft.data, ("game", "parameters")).values()
        if file.target or awaits_values:
            self._adopt(_seeded(draft), FILE, account, reshapes=True)
        else:
            self._open(draft)
            self.remark = Message(account, FILE, error=False) if account else None
        self.file = file


def _seeded(draft: Draft) -> Draft:
    """So that a reload, a link and the next edit all have the same run."""
    if at(draft.data, _SEED) is not None or not isinstance(draft.data.get("run", {}), dict):
        return draft
    seeded = draft.copy()
    seeded.set(_SEED, fresh_seed())
    if draft.written and "run" not in draft.data:
        return replace(seeded, written=f"{draft.written}\n[run]\nseed = {at(seeded.data, _SEED)}\n")
    return seeded


def _same(one: object, other: object) -> bool:
    return one is other or (isinstance(one, list | dict | str | int | float) and one == other)


def _builtin(name: str) -> Data:
    return read_document(name).data if name in builtin_files() else {}


def _without(data: Data, *keys: str) -> Data:
    """Without these keys, at the top and under [run]."""
    run = data["run"] if isinstance(data.get("run"), dict) else {}
    kept = {key: value for key, value in data.items() if key not in keys}
    return kept | {"run": {key: value for key, value in run.items() if key not in keys}}


def _described(draft: Draft) -> Draft | None:
    """A built-in description tells what its own model does, so it comes and goes with that model.

    None if it is right as it is.
    """
    original, keys = _builtin(draft.name), ("title", "description", "seed", "duration", "rounds")
    if not original:
        return None
    same = _without(original, *keys) == _without(draft.data, *keys)
    if draft.data.get("description") != (None if same else original["description"]):
        return None
    draft = draft.copy()
    draft.set(("description",), original["description"] if same else None)
    return draft
