"""The curves of all points of a sweep, over each other."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from popsim.plots.style import literal, strategy_colors, styled
from popsim.sweeps.figures import axis_label, grouped, new_panels, scale_for

_MOST_IN_LEGEND = 16
_DASHES = ("-", "--", ":", "-.")
_LABELS = {"count": "Number of agents", "share": "Share", "value": "Value"}  # the first is drawn


@styled
def curves_figure(
    title: str, varied: Sequence[str], paths: pd.DataFrame, variables: pd.DataFrame | None
) -> Figure:
    """A panel for each strategy and variable, with a curve for each point."""
    groups = _quantities(paths, variables)
    figure, panels = new_panels(title, groups, 4.6 if len(groups) == 1 else 3.6)
    points = paths.drop_duplicates("point").set_index("point")
    keys = [key for key in varied if points[key].nunique() > 1] or list(varied)
    named = {rows.index[0]: name for name, rows in grouped(points, keys)}
    colors: list[object] = [*strategy_colors(len(points))]
    by_scale = len(points) > _MOST_IN_LEGEND and points[keys[0]].dtype.kind in "if"
    if by_scale := by_scale and len(keys) == 1:
        values = points[keys[0]]
        scale = ScalarMappable(LogNorm() if scale_for(values) == "log" else Normalize())
        colors = list(scale.to_rgba(values.to_numpy(float)))
        figure.colorbar(scale, ax=panels, label=axis_label(keys[0]))
    legend: dict[str, Artist] = {}
    for axes, (_, table) in zip(panels, groups, strict=False):
        measured = next(column for column in _LABELS if column in table)
        for point, rows in table.groupby("point"):
            k = points.index.get_loc(point)
            # Dashes tell the curves apart in print, and show those that coincide.
            dashes = "-" if len(points) > _MOST_IN_LEGEND else _DASHES[k % len(_DASHES)]
            (line,) = axes.plot(rows["time"], rows[measured], dashes, color=colors[k])
            if named.get(point) and k < _MOST_IN_LEGEND:
                legend[named[point]] = line
        axes.set(xlabel="Time", ylabel=_LABELS[measured], xlim=(0, np.max(table["time"])))
        if measured == "share":
            axes.set_ylim(-0.03, 1.03)
    if legend and not by_scale:
        heading = f"First {len(legend)} of {len(points)}" if len(points) > _MOST_IN_LEGEND else None
        figure.legend(legend.values(), legend, loc="outside right center", title=heading)
    return figure


def _quantities(
    paths: pd.DataFrame, variables: pd.DataFrame | None
) -> list[tuple[str, pd.DataFrame]]:
    groups = []
    for role, of_role in paths.groupby("population", sort=False):
        strategies = list(of_role.groupby("strategy", sort=False))
        suffix = f" ({role})" if paths["population"].nunique() > 1 else ""
        last_has_the_rest = len(strategies) <= 2 and "count" not in paths
        told = strategies[:-1] if last_has_the_rest else strategies
        groups += [(literal(f"{name}{suffix}"), rows) for name, rows in told]
    if variables is not None:
        groups += [(str(name), rows) for name, rows in variables.groupby("variable", sort=False)]
    return groups
