"""What Solara's server looks for: the page of every new tab, and its layout."""

import solara

from popsim.app.page import App
from popsim.scenario.document import Source

title = "popsim"  # of the browser's tab
document: Source = "hawk-dove"  # `serve` puts the user's scenario here


@solara.component
def Page() -> solara.Element:
    return App(document, height="100dvh", own_tab=True)


@solara.component
def Layout(children: list[solara.Element]) -> solara.Element:
    return solara.Div(children=children)
