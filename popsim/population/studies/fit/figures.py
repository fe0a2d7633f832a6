"""The figure of a fit: for each strategy the data and the curves, above their residuals."""

from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from popsim.core.compiled import Floats
from popsim.plots.style import FAINT, INK, literal, new_figure, strategy_colors, styled
from popsim.population.studies.fit.result import FitResult

_MOST_PANELS = 6  # side by side; further strategies are in the table
_CLEAR_SERIES = 6  # more are drawn fainter
_WIDE = 1_000  # the greatest number over the least, from which the axis is logarithmic


@styled
def draw_fit(result: FitResult) -> Figure:
    summary, table, curves = result.summary, result.table, result.curves
    names, growth = summary["strategies"], summary["growth"]
    # Numbers that level off or die out are clearer on a plain axis, unless they span decades.
    observed = table["observed"]
    in_logs = growth and ("starts" not in summary or 0 < _WIDE * observed.min() < observed.max())
    shown = 1 if len(names) == 2 and not growth else min(len(names), _MOST_PANELS)
    title = f"Fit to {summary['data']}"
    if summary["poor_fit"]:
        title += ": the fit is poor"
    if len(names) > _MOST_PANELS:
        title += f" (the first {shown} of {len(names)} strategies)"
    figure = new_figure(max(3.4 * shown, 6.8), 5.4, title)
    sharey: Literal["row", "none"] = "row" if in_logs or not growth else "none"
    panels = figure.subplots(
        2, shown, sharex=True, sharey=sharey, squeeze=False, height_ratios=[5, 2]
    )
    alpha = min(1, (_CLEAR_SERIES / summary["series"]) ** 0.4)
    for k, color in enumerate(strategy_colors(len(names))[:shown]):
        top, bottom = panels[:, k]
        rows, curve = table.iloc[k :: len(names)], curves.iloc[k :: len(names)]
        if in_logs:
            rows = rows.assign(residual=100 * rows["residual"] / rows["fitted"])
        top.plot(rows["time"], rows["observed"], "o", color=color, ms=3 * alpha, alpha=alpha)
        for axes, lines, ink, width in (
            (top, _by_series(rows, "observed"), color, 0.4),
            (top, _by_series(curve, "fitted"), INK, alpha),
            (bottom, _by_series(rows, "residual"), color, 0.7),
        ):
            axes.add_collection(LineCollection(lines, colors=ink, linewidths=width, alpha=alpha))
            axes.autoscale_view()
        top.set(title=literal(names[k]), yscale="log" if in_logs else "linear")
        bottom.axhline(0, color=INK, lw=0.8)
        bottom.set_xlabel(literal(summary["time"]))
    panels[0, 0].set_ylabel("Number" if "starts" in summary else "Size" if growth else "Share")
    panels[1, 0].set_ylabel("Residual, % of fitted" if in_logs else "Observed − fitted")
    marks = [Line2D([], [], color=FAINT, marker="o", ms=3, lw=0.4), Line2D([], [], color=INK, lw=1)]
    figure.legend(marks, ["observed", "fitted"], loc="outside lower center", ncols=2)
    return figure


def _by_series(rows: pd.DataFrame, column: str) -> list[Floats]:
    starts = np.flatnonzero(np.diff(pd.factorize(rows["series"], use_na_sentinel=False)[0])) + 1
    return np.split(rows[["time", column]].to_numpy(float), starts)
