"""The Vue components under web/. An argument is sent when it changes; `event_*` are handlers."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import solara
import solara.checks

_WEB = Path(__file__).parent / "web"

# Solara would report the first widget that a notebook displays to its makers, and has no setting.
solara.checks.should_perform_jupyter_check = lambda: False


@solara.component_vue("web/toolbar.vue")
def Toolbar(
    status: Any,
    menu: Any,
    file: Any = None,
    event_play: Any = None,
    event_frame: Any = None,
    event_step: Any = None,
    event_reset: Any = None,
    event_choose: Any = None,
    event_upload: Any = None,
    event_download: Any = None,
    event_dismiss: Any = None,
) -> None: ...


@solara.component_vue("web/form.vue")
def Form(sections: Any, messages: Any, edits: int, event_edit: Any = None) -> None: ...


@solara.component_vue("web/banner.vue")
def Banner(
    title: str,
    description: str,
    action: Any,
    message: Any,
    event_act: Any = None,
) -> None: ...


@solara.component_vue("web/canvas.vue")
def CanvasCard(title: str, painter: str, scene: Any, frame: Any, event_pick: Any = None) -> None:
    """The `painter` script draws what seldom changes from `scene`, and the rest from `frame`.

    A scene may have a `note`, a `key` and an `image`; a frame, `lines` of text.
    """


@solara.component_vue("web/tables.vue")
def TablesCard(title: str, headline: str, tables: Any, notes: Any) -> None:
    """Each table has `columns`, the first of which heads it, and `rows` of text."""


@cache
def painter(name: str) -> str:
    """The script web/NAME.js, after the helpers that all painters share."""
    return "\n".join((_WEB / f"{part}.js").read_text(encoding="utf-8") for part in ("paint", name))


def floats(array: Any) -> bytes:
    """For a painter's `floats`. Unlike JSON, bytes can hold NaN."""
    return np.asarray(array, dtype="<f4").tobytes()
