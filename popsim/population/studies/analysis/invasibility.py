"""The pairwise invasibility plot: which mutant traits can invade which residents."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from popsim.plots.style import FAINT, INK, literal, new_figure, styled
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.analysis.traits import SingularTrait, trait_game

_CELLS = 600  # along a side: about as many as the plot has pixels on a screen
_SIGNS = {"dies out": "#FFFFFF", "is neutral": "#CCCCCC", "invades": "#8EC3E6"}
_MARKS = {  # filled if it attracts, round if it is uninvadable
    "stable": ("o", INK),
    "branching": ("D", INK),
    "garden-of-eden": ("o", "white"),
    "repeller": ("D", "white"),
    "degenerate": ("s", FAINT),
}


@styled
def invasibility_figure(scenario: PopulationScenario, points: list[SingularTrait]) -> Figure:
    trait, game = trait_game(scenario)
    low, high = _window(trait.limits, [point["trait"] for point in points])
    traits = low + (high - low) * (np.arange(_CELLS) + 0.5) / _CELLS
    signs = np.sign(game.invasion_fitness(traits[:, None], traits))
    figure = new_figure(6.6, 5.0, scenario.title)
    axes = figure.add_subplot()
    colors = ListedColormap(list(_SIGNS.values())).with_extremes(bad=FAINT)
    frame = low, high, low, high
    axes.imshow(signs, colors, vmin=-1, vmax=1, origin="lower", extent=frame)
    axes.plot([low, high], [low, high], color=FAINT, linewidth=1)
    shown = dict(_SIGNS)
    if np.isnan(signs).any():
        shown["has no payoff"] = FAINT
    if (signs == 0).sum() <= 2 * _CELLS:  # the diagonal, and at most a line across it
        del shown["is neutral"]
    handles: list[Artist] = [
        Patch(facecolor=color, edgecolor=FAINT, label=f"the mutant {words}")
        for words, color in reversed(shown.items())
    ]
    for kind, (marker, fill) in _MARKS.items():
        if at := [point["trait"] for point in points if point["kind"] == kind]:
            handles += axes.plot(at, at, marker, label=kind, c=INK, mfc=fill, ms=8, clip_on=False)
    name = literal(trait.name)
    title = ", ".join(filter(None, ["Pairwise invasibility", scenario.remark]))
    axes.set(xlabel=f"resident's {name}", ylabel=f"mutant's {name}", title=title)
    axes.spines[:].set_visible(True)
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.01, 1))
    return figure


def _window(limits: tuple[float, float], points: list[float]) -> tuple[float, float]:
    """The trait's range. An open end lies beyond the singular points by as much as they span."""
    known = [*points, *filter(np.isfinite, limits)] or [0.0]
    margin = max(known) - min(known) or abs(known[0]) or 1.0
    low, high = np.where(np.isfinite(limits), limits, [min(known) - margin, max(known) + margin])
    return float(low), float(high)
