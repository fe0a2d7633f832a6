"""Serving the page, with no request to any other host."""

import errno
import ipaddress
import os
import socket
import warnings
import webbrowser
from threading import Thread
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from popsim.core.errors import ScenarioError

if TYPE_CHECKING:
    from ipyvue import VueTemplate
    from starlette.types import ASGIApp, Receive, Scope, Send

    from popsim.scenario.document import Overrides, Source

SOLARA_SETTINGS = {
    "SOLARA_APP": "popsim.app.served",
    "SOLARA_MODE": "production",  # in development, the page reports to Solara's makers
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false",
    "SOLARA_TELEMETRY_SERVER_USER_ID": "none",  # or Solara writes one to the home folder
    "SOLARA_ASSETS_CDN": "disabled:",
    "SOLARA_ASSETS_PROXY": "true",
    "SOLARA_CHECK_HOOKS": "off",  # it would print a warning about the source of Mesa
    "SOLARA_KERNEL_CULL_TIMEOUT": "30m",  # how long a tab that lost its connection keeps its model
    "SOLARA_SERVER_HTTP_GZIP": "false",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_THEME_SHOW_BANNER": "false",
    "SOLARA_THEME_TITLE": "popsim",
}


def serve(source: "Source", overrides: "Overrides", host: str, port: int, browser: bool) -> None:
    """Until Ctrl-C."""
    with _listen(host, port) as listener:
        os.environ.update(SOLARA_SETTINGS)
        warnings.filterwarnings("ignore", "Cookies with samesite")  # about embedding in other sites
        import uvicorn
        from solara.server.starlette import app

        from popsim.app import served
        from popsim.app.kinds import open_session
        from popsim.scenario.document import read_document

        served.document = read_document(source, overrides)
        open_session(served.document).warm_up()
        accept_only_events()

        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        name = f"[{host}]" if ":" in host else host
        if address.is_unspecified:
            name = "localhost"
        url = f"http://{name}:{port}"
        config = uvicorn.Config(
            OwnPagesOnly(app, {"localhost", bound, host} if address.is_loopback else None),
            log_level="warning",
            ws_per_message_deflate=False,  # compressing a frame takes longer than sending it
        )
        print(f"popsim is at {url} (Ctrl-C stops it)", flush=True)
        if browser:
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server = uvicorn.Server(config)
        server.handle_exit = _leave  # type: ignore[method-assign]
        server.run([listener])


def _leave(*_: object) -> None:
    """At once: a tab's busy thread cannot be stopped, and would wait for the server forever.

    Nothing is lost, since each tab keeps its scenario in the browser.
    """
    os._exit(0)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno in (errno.EADDRINUSE, errno.EACCES):
            raise ScenarioError(
                f"Port {port} is taken. Choose another with --port, or any free one with --port 0."
            ) from None
        raise ScenarioError(f"--host {host} is no address of this computer. Remove it.") from None
    # Connections inherit this. Without it, a small message can wait 40 ms for the next.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class OwnPagesOnly:
    """Turns away other websites that the user has open, which Solara would let connect."""

    def __init__(self, app: "ASGIApp", names: set[str] | None) -> None:
        self.app, self.names = app, names

    async def __call__(self, scope: "Scope", receive: "Receive", send: "Send") -> None:
        from starlette.responses import PlainTextResponse

        headers = {key: value.decode("latin-1") for key, value in scope.get("headers", ())}
        host, origin = headers.get(b"host", ""), headers.get(b"origin")
        known = self.names is None or urlsplit(f"//{host}").hostname in self.names
        if scope["type"] == "lifespan" or (
            known and (not origin or urlsplit(origin).netloc == host)
        ):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            refusal = PlainTextResponse("Open the address that popsim printed.", 403)
            await refusal(scope, receive, send)


def accept_only_events() -> None:
    """ipyvue also lets a page name any Python class to create, which suits only a notebook."""
    from ipyvue.VueTemplateWidget import Events

    handle = Events._handle_event

    def handle_event(
        widget: "VueTemplate", sender: object, content: dict[str, object], buffers: object
    ) -> None:
        if content.keys() <= {"event", "data"}:
            handle(widget, sender, content, buffers)

    Events._handle_event = handle_event
