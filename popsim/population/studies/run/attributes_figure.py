"""The figure of a run's attributes: their distributions over time."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from popsim.core.compiled import Floats
from popsim.core.intervals import mean_of_known
from popsim.games.attributes import Attribute
from popsim.plots.style import INK, strategy_colors, styled
from popsim.population.studies.run.call import PopulationResult
from popsim.population.studies.run.chart import finished, mark_time, stacked_panels

_BINS = 80
_MARGIN = 0.02  # of the values' span, so that a mass at the very end stands clear of the frame
_NEARLY_FILLED = 0.25  # values that span this much of a range are drawn within all of it
_POINT_STYLES = {"stable": "-", "branching": "--", "repeller": ":", "garden-of-eden": "-."}


@styled
def attributes_figure(result: PopulationResult) -> Figure:
    """Each attribute's distribution over time, as a histogram for each moment.

    A variable of the environment that has an attribute's name is drawn over it.
    """
    scenario, distributions = result.as_run, result.distributions
    figure, panels = stacked_panels(scenario, scenario.attributes.names, width=8.6)
    times = scenario.clock.times(distributions["step"])
    records = scenario.clock.times(scenario.clock.recorded_steps)
    means, several = result.by_run(result.attributes, "mean"), scenario.replicates > 1
    _, orange, green = strategy_colors(3)
    legend: dict[str, Artist] = {}
    for k, (attribute, axes) in enumerate(zip(scenario.attributes, panels, strict=True)):
        name = attribute.name
        _draw_histograms(axes, times, distributions["values"][:, k], attribute, several=several)
        label = "mean of all runs" if several else "mean"
        if several and np.isnan(means).any():
            label = "mean of the runs\nthat have a value"
        (legend[label],) = axes.plot(
            records, mean_of_known(means[..., k]), color=orange, lw=1.5, label=label
        )
        if name in scenario.environment.names:
            variables = mean_of_known(result.by_run(result.environment, "value"))
            curve = variables[:, scenario.environment.names.index(name)]
            label = "the environment's\nvariable of that name"
            (legend[label],) = axes.plot(records, curve, color=INK, ls="--", lw=1.2, label=label)
        for point in result.summary["singular_points"]:
            if point["attribute"] == name:
                label, style = f"singular point:\n{point['kind']}", _POINT_STYLES[point["kind"]]
                legend[label] = axes.axhline(point["trait"], color=green, ls=style, label=label)
    events = mark_time(scenario, panels)
    return finished(figure, scenario, [*legend.values(), *events])


def _draw_histograms(
    axes: Axes, times: Floats, values: Floats, attribute: Attribute, *, several: bool
) -> None:
    """`values` has a row for each of `times`, of agents who stand for equal parts."""
    alive = np.isfinite(values).any(axis=1)
    edges = _bin_edges(values[np.isfinite(values)], attribute.limits)
    shares = np.array([np.histogram(row, edges)[0] for row in values]) / values.shape[1]
    moments = np.concatenate([times[:1], (times[1:] + times[:-1]) / 2, times[-1:]])
    # Agents often start alike. That peak would leave all the rest pale.
    darkest = np.quantile(shares[alive].max(axis=1), 0.75)
    norm = PowerNorm(0.5, 0, darkest)
    mesh = axes.pcolormesh(moments, edges, shares.T, cmap="Blues", norm=norm, rasterized=True)
    mesh.set_cmap(mesh.get_cmap().with_extremes(bad="white"))
    mesh.set_array(np.ma.masked_equal(shares.T, 0))
    axes.figure.colorbar(
        mesh,
        ax=axes,
        label="Agents of the first run" if several else "Agents",
        format=PercentFormatter(1),
        extend="max" if shares.max() > darkest else "neither",
        pad=0.02,
    )
    margin = _MARGIN * (edges[-1] - edges[0])
    axes.update_datalim([(times[0], edges[0] - margin), (times[0], edges[-1] + margin)])
    mesh.sticky_edges.y.clear()
    axes.margins(y=0)


def _bin_edges(values: Floats, limits: tuple[float, float]) -> Floats:
    low, high = float(values.min()), float(values.max())
    if high - low >= _NEARLY_FILLED * (limits[1] - limits[0]):
        low, high = limits
    # A bin for each whole number, or bins would hold unequal numbers of them. A few stand apart.
    if _BINS / 8 < high - low < 2 * _BINS and (values % 1 == 0).all():
        return np.arange(np.floor(low) - 0.5, np.ceil(high) + 1)
    reach = max((high - low) / 2, 1e-9 * abs(high)) if high > low else max(abs(high), 1) / 2
    edges = (low + high) / 2 + np.linspace(-reach, reach, _BINS + 1)
    edges[[0, -1]] = min(edges[0], low), max(edges[-1], high)  # despite rounding
    return edges
