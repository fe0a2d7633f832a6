"""What Solara's server looks for: the page of every new tab, and its layout."""

from typing import Any

import solara

from popsim.app.page import App

document: Any = "hawk-dove"  # `serve` puts the user's scenario here


@solara.component
def Page() -> Any:
    return App(document, height="100vh")


@solara.component
def Layout(children: list[Any]) -> Any:
    return solara.Div(children=children)
