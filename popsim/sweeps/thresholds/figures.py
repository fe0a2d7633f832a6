"""The runs behind one threshold, or a boundary along a second key."""

from typing import cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from popsim.plots.style import FAINT, INK, literal, new_figure, strategy_colors, styled
from popsim.sweeps.figures import axis_label, scale_for
from popsim.sweeps.thresholds.result import ThresholdResult

_AREA_OF_ALL_RUNS = 1_500  # in square points, shared out among the dots


@styled
def survival_figure(result: ThresholdResult, title: str) -> Figure:
    summary, runs = result.summary, result.runs
    figure = new_figure(7, 4.4, title)
    axes, (color, accent) = figure.add_subplot(), strategy_colors(2)
    tried = runs.groupby("value")["survived"].agg(["mean", "size"])
    areas = 4 + _AREA_OF_ALL_RUNS * tried["size"] / len(runs)
    axes.scatter(tried.index, tried["mean"], areas, color, alpha=0.6, lw=0, label="runs, by area")
    axes.axhline(0.5, color=FAINT, lw=0.8, ls=":")
    if summary["interval"]:
        axes.axvline(summary["value"], color=accent, label=f"threshold, {summary['value']:.4g}")
        axes.axvspan(*summary["interval"], color=accent, alpha=0.2, lw=0, label="95% interval")
    scanned = runs.sort_values("replicate")["value"].head(3)  # spaced as the range is
    axes.set(xlabel=axis_label(summary["key"]), xscale=scale_for(scanned), ylim=(-0.06, 1.06))
    axes.set_ylabel(literal(f"Share of runs in which {result.subject} survives"))
    figure.legend(loc="outside right center")
    return figure


@styled
def boundary_figure(result: ThresholdResult, title: str) -> Figure:
    """The side on which the strategy survives is shaded. Where that is unknown, there is a gap."""
    summary, table = result.summary, result.table
    figure = new_figure(7, 4.4, title)
    axes, color = figure.add_subplot(), strategy_colors(1)[0]
    along, (bottom, top) = summary["along"], summary["range"]
    numeric = table[along].dtype.kind in "if"
    table = table.sort_values(along) if numeric else table
    x = table[along] if numeric else table[along].astype(str).map(literal)
    side, value = table["survives"], table["value"]
    lower = np.select([side == "above", side.isin(["below", "always"])], [value, bottom], np.nan)
    upper = np.select([side == "below", side.isin(["above", "always"])], [value, top], np.nan)
    lower[side == "never"] = upper[side == "never"] = top if side.eq("above").any() else bottom
    label = literal(f"{result.subject} survives")
    shaded: Artist
    if numeric and len(table) > 1:
        shaded = axes.fill_between(x, lower, upper, color=color, alpha=0.25, lw=0)
        axes.set_xscale(scale_for(x))
    else:
        shaded = axes.bar(x, upper - lower, bottom=lower, color=color, alpha=0.25, lw=0)[0]
    reach = [value - table["low"], table["high"] - value]
    line = axes.errorbar(x, value, reach, fmt="o-" if numeric else "o", color=INK, ms=4, lw=1)
    axes.set(xlabel=axis_label(along), ylabel=axis_label(summary["key"]), ylim=(bottom, top))
    legend = {label: shaded, "threshold, 95% interval": cast(Artist, line)}  # legends take both
    figure.legend(legend.values(), legend, loc="outside right center")
    return figure
