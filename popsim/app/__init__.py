"""The browser app, and its views as components for any SolaraViz page."""

import warnings
from importlib import import_module
from typing import Any

# Imported on first use, because the server has to configure Solara before anything imports it.
_VIEWS = ("Agents", "Equilibria", "Fitness", "Portrait", "Shares")
_HOMES = {"App": "popsim.app.page", **dict.fromkeys(_VIEWS, "popsim.app.population.views")}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'popsim.app' has no attribute {name!r}")
    # Solara would print a warning about the source of Mesa 3.3 above the page.
    warnings.filterwarnings("ignore", ".*ComponentsView", UserWarning)
    return getattr(import_module(_HOMES[name]), name)
