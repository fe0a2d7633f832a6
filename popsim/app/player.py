"""One tab's state: its scenario, whether it plays, and the messages beside its controls."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from popsim.app.editor import TEXT, Editor, Message
from popsim.app.session import Session
from popsim.scenario.document import Document

# Steps may take this long in a frame, or as long as the rest of it. A slower model falls behind.
_SECONDS_OF_STEPS = 0.01
_LONGEST_FRAME = 0.25  # a tab that was hidden does not catch up
TOOLBAR, ACTION = "toolbar", "action"


class Playback:
    """The browser asks for each frame once it has the last, so no step ever overlaps a drawing."""

    def __init__(self, document: Document) -> None:
        self.editor = Editor(document)
        self.playing = False
        self.ticket = 0  # of the last request for a frame
        self.edits = 0  # counts all that may change the controls or their messages
        self._failures: dict[str, Message] = {}  # of entries that reached no draft, by control
        self._due = self._last_frame = self._last_step = 0.0

    @property
    def session(self) -> Session:
        return self.editor.session

    @property
    def messages(self) -> list[dict[str, object]]:
        messages = *self._failures.values(), self.editor.refusal, self.editor.remark
        return [self._shown(message) for message in messages if message]

    def _shown(self, message: Message) -> dict[str, object]:
        form, of_draft = self.editor.form, message is self.editor.refusal
        marks = message.at if message.error else ""
        if of_draft:
            marks = form.control_of(message.key) or marks
        return {
            "text": form.in_own_words(message.text),
            "with_keys": message.text,
            "at": message.at,  # the control beside which it stands
            "marks": marks,  # the control at fault, if any
            "error": message.error,
            "of_draft": of_draft,
        }

    def play(self, playing: bool) -> None:
        with self._beside(TOOLBAR):
            self.playing, self._due = playing and self._make_room(), 1.0
            self._last_frame = self._last_step = time.perf_counter()

    def frame(self, speed: float, ticket: int = 0) -> None:
        """Take the steps that have fallen due since the last frame."""
        self.ticket = ticket
        if not self.playing:
            return
        try:
            self._take_due_steps(speed)
        except Exception as error:
            self.playing, self._failures[TOOLBAR] = False, Message.of(error, TOOLBAR)
            self.edits += 1

    def _take_due_steps(self, speed: float) -> None:
        now = time.perf_counter()
        self._due += min(now - self._last_frame, _LONGEST_FRAME) * self.session.pace * speed
        deadline = now + max(min(now - self._last_step, _LONGEST_FRAME), _SECONDS_OF_STEPS)
        taken, planned, _ = self.session.progress()
        for _ in range(min(int(self._due), planned - taken)):
            self.session.step()
            if time.perf_counter() > deadline or self.session.ending():
                break
        self._due %= 1  # steps that found no time are not made up for
        self._last_frame, self._last_step = now, time.perf_counter()
        self.playing = self.session.progress()[0] < planned and not self.session.ending()

    def step(self) -> None:
        self.playing = False
        with self._beside(TOOLBAR):
            if self._make_room():
                self.session.step()

    def reset(self) -> None:
        self.playing = False
        with self._beside(TOOLBAR):
            self.session.reset()

    def act(self, entries: Mapping[str, str]) -> None:
        with self._beside(ACTION):
            if action := self.session.action():
                action.perform(entries)

    def edit(self, key: str, typed: str) -> None:
        with self._beside(key):
            self.editor.edit(key, typed)

    def write(self, text: str) -> None:
        with self._beside(TEXT):
            self.editor.write(text)

    def choose(self, name: str) -> None:
        with self._opening():
            self.editor.choose(name)

    def upload(self, name: str, target: str, content: bytes = b"") -> None:
        with self._opening():
            self.editor.upload(name, content, target)

    def follow(self, link: str) -> None:
        with self._opening():
            self.editor.follow(link)

    def restore(self, links: Sequence[str], link: str = "") -> None:
        """What the tab had before a reload, and then any link that it was opened with."""
        with self._opening():
            if links:
                self.editor.restore(links)
        if link:
            self.follow(link)

    def undo(self) -> None:
        with self._opening():
            self.editor.undo()

    def redo(self) -> None:
        with self._opening():
            self.editor.redo()

    def download(self, label: str) -> dict[str, object] | None:
        """It pauses, so that all the files end at the same moment."""
        self.playing = False
        with self._beside(TOOLBAR):
            suffix, make = self.session.downloads()[label]
            return {"name": self.session.scenario.name + suffix, "content": make()}
        return None

    def dismiss(self, key: str) -> None:
        self._failures.pop(key, None)
        self.edits += 1

    def _make_room(self) -> bool:
        """Returns whether the run can take another step."""
        if self.session.ending():
            return False
        taken, planned, _ = self.session.progress()
        if taken >= planned:
            self.editor.note(*self.session.extend())
        return True

    @contextmanager
    def _opening(self) -> Iterator[None]:
        with self._beside(TOOLBAR):
            yield
            self.playing, self._failures = False, {}

    @contextmanager
    def _beside(self, key: str) -> Iterator[None]:
        """Show any failure beside this control."""
        self.dismiss(key)
        try:
            yield
        except Exception as error:
            self._failures[key] = Message.of(error, key)
