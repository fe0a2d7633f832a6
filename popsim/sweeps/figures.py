"""The figures of a sweep: lines against one key, and over two keys heat maps or phases."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.colors import Colormap, ListedColormap, LogNorm, Normalize, to_hex, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import distance_transform_edt

from popsim.core.compiled import Floats, Integers
from popsim.plots.style import FAINT, INK, literal, new_figure, strategy_colors, styled

_FEWEST_FOR_A_MAP = 4  # values of each key
_MOST_LINES = 12  # whose colors can still be told apart
_OF_NAMES = {"mean": "Final mean of ", "sd": "Final sd of ", "environment": "Final "}
_LABELS = {
    "living": "Living agents",
    "final_living": "Living agents at the end",
    "alike": "Share of links between equal strategies",
    "final_alike": "Final share of links between equal strategies",
    "ended": "Share of runs that ended early",
}
_MOST_MARKERS = 40  # on a line, before they touch
_TINT = 0.4  # of a region's color, so that black labels can be read on it
_MOST_IN_LEGEND = 16  # as many as four strategies can form
_LONGEST_NAME = 24  # that fits in a region
_INCHES_PER_LETTER = 0.07  # in a legend
_MOST_PANELS = 12  # more could not be read on a page

_Groups = list[tuple[str, pd.DataFrame]]


@styled
def sweep_figure(title: str, table: pd.DataFrame, varied: Sequence[str]) -> Figure:
    """`table` holds the rows of one measure."""
    table, label = _with_subjects(table)
    counts = table[list(varied)].nunique()
    keys = [key for key in varied if counts[key] > 1] or [varied[0]]
    numeric = [key for key in keys if table[key].dtype.kind in "if"]
    longest = sorted(numeric or keys, key=lambda key: -counts[key])
    across = [key for key in numeric if key in longest[:2] and counts[key] >= _FEWEST_FOR_A_MAP]
    filled = len(table.drop_duplicates(keys)) > counts[keys].prod() / 2
    if len(across) == 2 and filled:
        others = [key for key in keys if key not in across]
        return _heat_maps(title, label, grouped(table, [*others, "subject"]), *across)
    x = longest[0]
    others = [key for key in keys if key != x]
    if others and len(table.drop_duplicates(others)) == table["point"].nunique():
        # Hand-picked rows, of which no two lie on a line.
        x, values = "\n".join(keys), table[keys].map(_value_text)
        table, others = table.assign(**{x: values.agg("\n".join, axis=1)}), []
    if others:
        return _lines(title, label, grouped(table, ["subject"]), x, others)
    return _lines(title, label, [("", table)], x, ["subject"])


def _with_subjects(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows worth drawing, each with a name for what it measures; and the measure's label."""
    measure = str(table["measure"].iloc[0])
    if _of_shares(table):  # of two strategies, the first tells all
        strategies = table.groupby("role")["strategy"]
        table = table[
            (strategies.transform("nunique") != 2)
            | (table["strategy"] == strategies.transform("first"))
        ]
    subject = table["strategy"].fillna("")
    if table["role"].nunique() > 1:
        subject = (subject + " (" + table["role"] + ")").str.strip()
    kind, _, name = measure.partition(".")
    if name and kind in _OF_NAMES:
        label = _OF_NAMES[kind] + name
    else:
        label = _LABELS.get(measure) or measure.replace("_", " ").capitalize()
    if subject.nunique() == 1 and subject.iloc[0]:
        label += f" of {subject.iloc[0]}"
    means = table["mean"].replace([np.inf, -np.inf], np.nan)
    return table.assign(subject=subject, mean=means), literal(label)


def _of_shares(table: pd.DataFrame) -> bool:
    named = str(table["measure"].iloc[0]).endswith(("share", "frequency"))
    return named and table["strategy"].notna().all()


def _spans_decades(table: pd.DataFrame) -> bool:
    means = table["mean"].dropna()
    return not _of_shares(table) and len(means) > 0 and 0 < means.min() < means.max() / 1e3


def _heat_maps(title: str, label: str, groups: _Groups, x: str, y: str) -> Figure:
    figure, panels = new_panels(title, groups, 3.6)
    everything = pd.concat([rows for _, rows in groups])
    norm = LogNorm() if _spans_decades(everything) else Normalize()
    norm.autoscale(np.ma.masked_invalid(everything["mean"].to_numpy()))
    if _of_shares(everything):
        norm = Normalize(0, 1)
    plane = _Plane(everything, x, y)
    legend: dict[str, Artist] = {}
    for axes, (_, rows) in zip(panels, groups, strict=False):
        mesh = plane.draw(axes, plane.cells(rows, "mean"), norm=norm)
        legend |= _mark_unsettled(axes, rows, rows[x], rows[y], color="gray")
    figure.colorbar(mesh, ax=panels, label=label)
    if legend:
        figure.legend(legend.values(), legend, loc="outside lower right")
    return figure


def _lines(title: str, label: str, groups: _Groups, x: str, series: list[str]) -> Figure:
    figure, panels = new_panels(title, groups, 4.6 if len(groups) == 1 else 3.6)
    legend: dict[str, Artist] = {}
    marks: dict[str, Artist] = {}
    for axes, (_, table) in zip(panels, groups, strict=False):
        lines, numeric = grouped(table, series), table[x].dtype.kind in "if"
        colors = strategy_colors(min(len(lines), _MOST_LINES))
        for (name, rows), color in zip(lines, colors, strict=False):
            rows = rows.sort_values(x) if numeric else rows
            places = rows[x] if numeric else rows[x].astype(str).map(literal)
            legend[name] = _draw_line(axes, places, rows, color, joined=numeric)
            marks |= _mark_unsettled(axes, rows, places, rows["mean"])
        axes.set(xlabel=axis_label(x), ylabel=label)
        if numeric:
            axes.set_xscale(scale_for(table[x]))
        if _spans_decades(table):
            axes.set_yscale("log")
        if _of_shares(table):
            axes.set_ylim(-0.03, 1.03)
    legend.pop("", None)
    legend |= marks
    everything = pd.concat([rows for _, rows in groups])
    if everything["low"].notna().any():
        legend["95% interval"] = panels[0].fill_between([], [], color=FAINT, alpha=0.25, lw=0)
    if everything["theory"].notna().any() and everything["samples"].any():
        legend["theory"] = panels[0].plot([], [], "--", color=FAINT)[0]
    if legend:
        heading = f"First {_MOST_LINES} of {len(lines):,}" if len(lines) > _MOST_LINES else None
        figure.legend(legend.values(), legend, loc="outside right center", title=heading)
    return figure


def _draw_line(
    axes: Axes, places: pd.Series, rows: pd.DataFrame, color: str, *, joined: bool
) -> Artist:
    beside = rows["theory"].notna().any() and rows["samples"].any()
    if joined:
        axes.fill_between(places, rows["low"], rows["high"], color=color, alpha=0.25, lw=0)
    else:
        axes.vlines(places, rows["low"], rows["high"], color=color, alpha=0.25, lw=8)
    if beside:
        axes.plot(places, rows["theory"], "--" if joined else "_", color=color, lw=1.2, ms=18)
    marker = "o" if len(rows) <= _MOST_MARKERS or not joined else ""
    line = "-" if joined and not (beside and marker) else ""
    return axes.plot(places, rows["mean"], marker + line, color=color, ms=4)[0]


@styled
def phases_figure(
    title: str,
    points: pd.DataFrame,
    varied: Sequence[str],
    heading: str = "Survivors",
    marks: Mapping[str, str] | None = None,
) -> Figure:
    """`points` has a row for each point. The two numeric keys with most values are the axes.

    A region shows its name in the column `survivors`, or what `marks` has for that name.
    Long names are numbered.
    """
    counts = points[list(varied)].select_dtypes("number").nunique()
    x, y = [key for key in varied if key in counts.nlargest(2)]
    codes, names = pd.factorize(points["survivors"], sort=True)
    points = points.assign(survivors=codes)  # -1 where a point failed
    colors = [to_hex(each) for each in 1 - _TINT * (1 - to_rgba_array(strategy_colors(len(names))))]
    groups = grouped(points, [key for key in varied if key not in (x, y)])
    figure, panels = new_panels(title, groups, 4.4 if len(groups) == 1 else 3.6)
    if not marks and (longest := max(map(len, names))) > _LONGEST_NAME:
        names = pd.Index([f"{k}: {name}" for k, name in enumerate(names, 1)])
        marks = {name: str(k) for k, name in enumerate(names, 1)}
        figure.set_figwidth(figure.get_figwidth() + _INCHES_PER_LETTER * (longest - _LONGEST_NAME))
    legend: dict[str, Artist] = {
        literal(name): Patch(color=color)
        for name, color in zip(names[:_MOST_IN_LEGEND], colors, strict=False)
    }
    plane = _Plane(points, x, y)
    for axes, (_, rows) in zip(panels, groups, strict=False):
        cells = plane.cells(rows, "survivors").fillna(-1).to_numpy(np.int64)
        norm = Normalize(-0.5, len(names) - 0.5)
        plane.draw(axes, np.ma.masked_less(cells, 0), norm=norm, cmap=ListedColormap(colors))
        _draw_borders(axes, cells, *plane.edges)
        for code in np.unique(cells[cells >= 0]):
            row, column = _deepest(cells == code)
            place = plane.values[0][column], plane.values[1][row]
            mark = marks[names[code]] if marks else names[code]
            axes.annotate(literal(mark), place, ha="center", va="center", weight="bold")
        legend |= _mark_unsettled(axes, rows, rows[x], rows[y], FAINT)
    figure.legend(legend.values(), legend, loc="outside right center", title=heading)
    return figure


def _draw_borders(axes: Axes, cells: Integers, x: Floats, y: Floats) -> None:
    upright = [[(x[j + 1], y[i]), (x[j + 1], y[i + 1])] for i, j in np.argwhere(np.diff(cells))]
    level = [[(x[j], y[i + 1]), (x[j + 1], y[i + 1])] for j, i in np.argwhere(np.diff(cells.T))]
    axes.add_collection(LineCollection(upright + level, colors=INK, lw=1, capstyle="projecting"))


def _deepest(region: NDArray[np.bool_]) -> Integers:
    """The cell farthest from the region's border as drawn; of several, the most central."""
    depth = distance_transform_edt(np.pad(region, 1), 1 / np.array(region.shape))[1:-1, 1:-1]
    cells = np.argwhere(depth == depth.max())
    return cells[len(cells) // 2]


def _value_text(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def axis_label(key: str) -> str:
    return literal("\n".join(line.removeprefix("game.parameters.") for line in key.split("\n")))


def grouped(table: pd.DataFrame, keys: list[str]) -> _Groups:
    """The rows for each combination of these keys, with its name."""
    keys = [key for key in keys if table[key].nunique() > 1]
    if not keys:
        return [("", table)]
    prefixes = ["" if key == "subject" else f"{key.rpartition('.')[2]} = " for key in keys]
    return [
        (literal(", ".join(map(str.__add__, prefixes, map(_value_text, values)))), rows)
        for values, rows in table.groupby(keys, sort=False)
    ]


def new_panels(title: str, groups: _Groups, width: float) -> tuple[Figure, list[Axes]]:
    count = min(len(groups), _MOST_PANELS)
    if count < len(groups):
        title += f" (the first {count} of {len(groups):,} panels)"
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure = new_figure(2.4 + width * columns, 0.7 + 3.7 * rows, title)
    panels = [figure.add_subplot(rows, columns, k + 1) for k in range(count)]
    for axes, (name, _) in zip(panels, groups, strict=False):
        axes.set_title(name)
    return figure, panels


def scale_for(column: pd.Series) -> str:
    """Logarithmic if the values span a decade, and are spaced more evenly by ratio."""
    values = np.unique(column).astype(float)
    if len(values) < 3 or values[0] <= 0 or values[-1] < 10 * values[0]:
        return "linear"
    linear, logs = np.diff(values), np.diff(np.log(values))
    return "log" if logs.std() / logs.mean() < linear.std() / linear.mean() else "linear"


def _mark_unsettled(
    axes: Axes, rows: pd.DataFrame, x: pd.Series, y: pd.Series, color: str = INK
) -> dict[str, Artist]:
    """Returns the entry for a legend, if there is one to make."""
    unsettled = rows["settled"].eq(False).fillna(False) if "settled" in rows else pd.Series()
    if not unsettled.any():
        return {}
    size = np.clip(50 / np.sqrt(len(rows)), 1.5, 7)  # about half a cell of a map
    (marks,) = axes.plot(x[unsettled], y[unsettled], "x", color=color, ms=size, mew=0.6, zorder=2.5)
    return {"not settled": marks}


class _Plane:
    """A cell around each combination of two numeric keys."""

    def __init__(self, table: pd.DataFrame, x: str, y: str) -> None:
        self._keys = x, y
        self._scales = [scale_for(table[key]) for key in self._keys]
        self.values = [np.unique(table[key]) for key in self._keys]
        self.edges = list(map(_edges, self.values, self._scales))

    def cells(self, rows: pd.DataFrame, column: str) -> pd.DataFrame:
        found = rows.groupby(list(self._keys[::-1]))[column].first().unstack()
        return found.reindex(index=self.values[1], columns=self.values[0])

    def draw(
        self, axes: Axes, cells: ArrayLike, norm: Normalize, cmap: Colormap | None = None
    ) -> QuadMesh:
        (x, y), (xscale, yscale) = map(axis_label, self._keys), self._scales
        axes.set(xlabel=x, ylabel=y, xscale=xscale, yscale=yscale)
        return axes.pcolormesh(*self.edges, cells, norm=norm, cmap=cmap, rasterized=True)


def _edges(values: Floats, scale: str) -> Floats:
    centers = np.log(values) if scale == "log" else values.astype(float)
    padded = np.pad(centers, 1, "reflect", reflect_type="odd")
    edges = (padded[1:] + padded[:-1]) / 2
    return np.exp(edges) if scale == "log" else edges
