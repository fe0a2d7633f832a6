"""Each attribute's distribution over time, as a histogram for each moment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from popsim.core.compiled import Floats
from popsim.games.attributes import Attribute
from popsim.plots.style import INK, strategy_colors, styled
from popsim.population.scenario import PopulationScenario
from popsim.population.studies.run import figures as shared

_BINS = 80
_MARGIN = 0.02  # of the values' span, so that a mass at the very end stands clear of the frame
_NEARLY_FILLED = 0.25  # values that span this much of a range are drawn within all of it
_POINT_STYLES = {"stable": "-", "branching": "--", "repeller": ":", "garden-of-eden": "-."}


@styled
def attributes_figure(
    scenario: PopulationScenario,
    attributes: pd.DataFrame,
    distributions: Mapping[str, Any],
    environment: pd.DataFrame | None,
    summary: Mapping[str, Any],
) -> Figure:
    """A variable of the environment that has an attribute's name is drawn over it."""
    figure, panels = shared.stacked_panels(scenario, len(scenario.attributes), width=8.6)
    legend: dict[str, Artist] = {}
    several, (_, orange, green) = scenario.replicates > 1, strategy_colors(3)
    for k, (attribute, axes) in enumerate(zip(scenario.attributes, panels, strict=True)):
        times = scenario.clock.times(distributions["step"])
        _draw_histograms(axes, times, distributions["values"][:, k], attribute, several)
        means = _mean_path(attributes[attributes["attribute"] == attribute.name], "mean")
        label = "mean of all runs" if several else "mean"
        (legend[label],) = axes.plot(means, color=orange, lw=1.5, label=label)
        if environment is not None and attribute.name in scenario.environment.names:
            curve = _mean_path(environment[environment["variable"] == attribute.name], "value")
            label = "the environment's\nvariable of that name"
            (legend[label],) = axes.plot(curve, color=INK, ls="--", lw=1.2, label=label)
        for point in (x for x in summary["singular_points"] if x["attribute"] == attribute.name):
            label, style = f"singular point:\n{point['kind']}", _POINT_STYLES[point["kind"]]
            legend[label] = axes.axhline(point["trait"], color=green, ls=style, label=label)
        axes.set_ylabel(attribute.name)
    shared.finish_time_axes(scenario, panels)
    shared.finish(figure, panels[0], scenario, list(legend.values()))
    return figure


def _mean_path(table: pd.DataFrame, column: str) -> pd.Series:
    return table.groupby("time")[column].mean()


def _draw_histograms(
    axes: Axes, times: Floats, values: Floats, attribute: Attribute, several: bool
) -> None:
    """`values` has a row for each of `times`, of agents who stand for equal parts."""
    edges = _bin_edges(values, attribute.limits)
    shares = np.array([np.histogram(row, edges)[0] for row in values]) / values.shape[1]
    moments = np.concatenate([times[:1], (times[1:] + times[:-1]) / 2, times[-1:]])
    # Agents often start alike. That peak would leave all the rest pale.
    darkest = np.quantile(shares.max(axis=1), 0.75)
    norm = PowerNorm(0.5, 0, darkest)
    mesh = axes.pcolormesh(moments, edges, shares.T, cmap="Blues", norm=norm, rasterized=True)
    mesh.set_cmap(mesh.get_cmap().with_extremes(bad="white"))
    mesh.set_array(np.ma.masked_equal(shares.T, 0))
    axes.figure.colorbar(
        mesh,
        ax=axes,
        label="Agents" + " of the first run" * several,
        format=PercentFormatter(1),
        extend="max" if shares.max() > darkest else "neither",
        pad=0.02,
    )
    margin = _MARGIN * (edges[-1] - edges[0])
    axes.update_datalim([(times[0], edges[0] - margin), (times[0], edges[-1] + margin)])
    mesh.sticky_edges.y.clear()
    axes.margins(y=0)


def _bin_edges(values: Floats, limits: tuple[float, float]) -> Floats:
    low, high = values.min(), values.max()
    if high - low >= _NEARLY_FILLED * (limits[1] - limits[0]):
        low, high = limits
    # A bin for each whole number, or bins would hold unequal numbers of them. A few stand apart.
    if _BINS / 8 < high - low < 2 * _BINS and (values % 1 == 0).all():
        return np.arange(np.floor(low) - 0.5, np.ceil(high) + 1)
    reach = max((high - low) / 2, 1e-9 * abs(high)) if high > low else max(abs(high), 1) / 2
    edges = (low + high) / 2 + np.linspace(-reach, reach, _BINS + 1)
    edges[[0, -1]] = min(edges[0], low), max(edges[-1], high)  # despite rounding
    return edges
