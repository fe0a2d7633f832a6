"""The Vue components under web/. An argument is sent when it changes; `event_*` are handlers."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import solara
import solara.checks
from numpy.typing import ArrayLike

from popsim.app.session import explain

Props = Mapping[str, object]  # sent to the browser as JSON, or as bytes
Event = Callable[..., None] | None

_WEB = Path(__file__).parent / "web"

# Solara would report the first widget that a notebook displays to its makers, and has no setting.
solara.checks.should_perform_jupyter_check = lambda: False


@solara.component_vue("web/toolbar.vue")
def Toolbar(
    status: Props,
    menu: Props,
    file: Props | None = None,
    saved: Props | None = None,
    event_command: Event = None,
) -> None: ...


@solara.component_vue("web/form.vue")
def Form(
    sections: Sequence[Props],
    text: str,
    messages: Sequence[Props],
    edits: int,
    largest: int,
    own_tab: bool,
    event_command: Event = None,
) -> None: ...


@solara.component_vue("web/banner.vue")
def Banner(
    title: str,
    description: str,
    action: Props | None,
    messages: Sequence[Props],
    event_command: Event = None,
) -> None: ...


@solara.component_vue("web/canvas.vue")
def CanvasCard(
    title: str,
    painter: str,
    scene: Props,
    frame: Props,
    menu: Props | None = None,
    event_pick: Event = None,
    event_choose: Event = None,
) -> None:
    """The `painter` script draws what seldom changes from `scene`, and the rest from `frame`.

    A scene may have a `note`, a `key` and an `image`; a frame, `lines` of text and the `ranks` of
    the key's entries. A `menu` has a `label`, `options` and the one `chosen`.
    """


@solara.component_vue("web/tables.vue")
def TablesCard(
    title: str,
    headline: str = "",
    tables: Sequence[Props] | None = None,
    notes: Sequence[str] | None = None,
) -> None:
    """Each table has `columns`, the first of which heads it, and `rows` of text."""


@cache
def painter(*names: str) -> str:
    """These scripts in web/, after the helpers that all painters share."""
    parts = "paint", *names
    return "\n".join((_WEB / f"{part}.js").read_text(encoding="utf-8") for part in parts)


def use_menu(label: str, options: list[str]) -> tuple[str, Props, Callable[[str], None]]:
    """A hook: the chosen option, a card's menu, and its handler."""
    chosen, choose = solara.use_state("")
    chosen = chosen if chosen in options else options[0]
    return chosen, {"label": label, "options": options, "chosen": chosen}, choose


def attempt(make: Callable[..., Props], *arguments: object) -> Props:
    """A scene or a frame. If it fails, as a formula can, its card says why and the page lives."""
    try:
        return make(*arguments)
    except Exception as error:
        return {"failed": True, "lines": [explain(error)]}


def floats(array: ArrayLike) -> bytes:
    """For a painter's `floats`. Unlike JSON, bytes can hold NaN."""
    return np.asarray(array, dtype="<f4").tobytes()
