"""The page: a toolbar, the controls, and the views of whichever session is open."""

from collections.abc import Callable, Iterable

import solara
from mesa.visualization.utils import force_update, update_counter
from reacton.core import get_render_context

from popsim.app.kinds import NEW_GAMES
from popsim.app.player import TOOLBAR, Playback
from popsim.app.session import Stepped, View
from popsim.app.uploads import LARGEST_UPLOAD, UPLOAD_SUFFIXES
from popsim.app.widgets import Banner, Form, Props, Toolbar
from popsim.core.errors import ScenarioError
from popsim.scenario.builtin import builtin_files
from popsim.scenario.document import Overrides, Source, read_document

# The methods of `Playback` that the browser may call.
_COMMANDS = {"play", "frame", "step", "reset", "act", "download", "dismiss", "edit", "write"}
_COMMANDS |= {"choose", "upload", "follow", "restore", "undo", "redo"}


@solara.component
def App(
    source: Source = "hawk-dove",
    overrides: Overrides | None = None,
    height: str = "720px",
    own_tab: bool = False,
) -> solara.Element:
    """The whole app, as a Solara component for a notebook or a page of your own.

    Args:
        source: The first scenario, as for `popsim.run`.
        overrides: Keys or parameters to change in it.
        height: The height on the page, in CSS.
        own_tab: Whether the app has the browser's tab to itself. It then keeps its edits over a
            reload, and makes and follows links.

    Example:
        ```python
        from popsim.app import App

        App("hawk-dove", {"size": 500})
        ```
    """

    def start() -> Playback | str:
        try:
            return Playback(read_document(source, overrides))
        except ScenarioError as error:
            return str(error)

    player = solara.use_memo(start, [])
    return solara.Text(player) if isinstance(player, str) else _Page(player, height, own_tab)


@solara.component
def _Page(player: Playback, height: str, own_tab: bool) -> solara.Element:
    set_edits = solara.use_state(player.edits)[1]
    file, set_file = solara.use_state(None)
    one_render = get_render_context()  # or each view would cause a walk through the whole page

    def command(data: list[object], buffers: Iterable[memoryview] = ()) -> None:
        name, *arguments = data
        if not isinstance(name, str) or name not in _COMMANDS:
            return
        answer = getattr(player, name)(*arguments, *map(bytes, buffers))
        with one_render:
            if answer:
                set_file(answer | {"serial": player.edits})
            set_edits(player.edits)
            force_update()

    session, editor, action = player.session, player.editor, player.session.action()
    messages = player.messages
    form = Form(
        sections=editor.form.sections,
        text=editor.draft.text,
        messages=messages,
        edits=player.edits,
        largest=LARGEST_UPLOAD,
        own_tab=own_tab,
        event_command=command,
    )
    banner = Banner(
        title=session.scenario.title,
        description=session.scenario.document.data.get("description") or "",
        action=action and {"label": action.label, "fields": action.fields},
        messages=messages,
        event_command=command,
    )
    name = editor.draft.name
    menu = {
        "new": list(NEW_GAMES),
        "names": solara.use_memo(lambda: list(builtin_files()), []),
        "chosen": editor.builtin,
        "own": f"{name} (edited)" if name in builtin_files() else name,
        "accept": ",".join(UPLOAD_SUFFIXES),
        "largest": LARGEST_UPLOAD,
        "downloads": list(session.downloads()),
        "undo": bool(editor.past),
        "redo": bool(editor.future),
        "message": next((each["text"] for each in messages if each["at"] == TOOLBAR), None),
    }
    saved = {"history": editor.saved(), "link": editor.draft.link} if own_tab else None
    rows = [
        _box("row", *(_cell(view, width, session.model) for view, width in row))
        for row in session.views
    ]
    # The key makes another scenario drop what was picked in the last.
    stage = _box("stage", banner, *rows).key(f"scenario {name}")
    toolbar = _Transport(player, command, menu, saved, file)
    return _box("page", toolbar, _box("body", form, stage), css=f"height:{height}")


@solara.component
def _Transport(
    player: Playback,
    command: Callable[..., None],
    menu: Props,
    saved: Props | None,
    file: Props | None,
) -> solara.Element:
    """Apart from the page, which a frame then need not render again."""
    taken, planned, clock = player.session.progress()
    status = {
        "serial": update_counter.get(),
        "ticket": player.ticket,
        "playing": player.playing,
        "ended": taken >= planned,
        "ending": player.session.ending(),
        "step": taken,
        "fraction": taken / planned,
        "clock": clock,
    }
    return Toolbar(status=status, menu=menu, saved=saved, file=file, event_command=command)


def _cell(view: View, width: int, model: Stepped) -> solara.Element:
    return _box("cell", view(model), css=f"--width:{width}").key(view.name)


def _box(kind: str, *children: solara.Element, css: str = "") -> solara.Element:
    return solara.Div(children=list(children), classes=[f"ps-{kind}"], style_=css)
