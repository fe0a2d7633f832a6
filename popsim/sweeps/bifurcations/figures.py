"""The bifurcation diagram, and the map of regimes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from popsim.plots.style import FAINT, INK, literal, strategy_colors, styled
from popsim.sweeps.figures import axis_label, new_panels, phases_figure, scale_for

_ATTRACTS, _, _CONTINUUM, _MARKED = strategy_colors(4)
_MARKERS = {"transcritical": "s", "fold": "o", "hopf": "D", "degenerate": "X"}
_MAP_WIDTH = 36  # in characters. If a region is too narrow for its name, all get numbers
_LEAST_MARKED = 0.04  # of the map: a smaller region has no room for its name
_SEARCHED = " (rest points from a search, not proved complete)"


@styled
def bifurcation_figure(
    title: str,
    branches: pd.DataFrame,
    names: Sequence[str],
    grid: pd.Series,
    summary: Mapping[str, Any],
) -> Figure:
    """A panel for each of these `names` of a state's entries. `grid` has the swept values."""
    key = summary["key"]
    if not branches["complete"].all():
        title += _SEARCHED
    if branches[key].dtype.kind not in "if":
        branches = branches.assign(**{key: branches[key].astype(str).map(literal)})
    figure, panels = new_panels(
        title, [("", branches)] * len(names), 4.6 if len(names) == 1 else 3.6
    )
    legend: dict[str, Artist] = {}
    for axes, name in zip(panels, names, strict=False):
        draw = _draw_branches if summary["continuous"] else _draw_points
        legend |= draw(axes, branches[branches["kind"] != "continuum"], key, name)
        legend |= _draw_continua(axes, branches[branches["kind"] == "continuum"], key, name)
        legend |= _mark_bifurcations(axes, summary["bifurcations"], name)
        of, _, subject = name.partition(".")
        label = subject if of == "environment" else f"{of.capitalize()} of {subject}"
        axes.set(xlabel=axis_label(key), ylabel=literal(label))
        if of == "share":
            axes.set_ylim(-0.04, 1.04)
        if grid.dtype.kind in "if" and scale_for(grid) == "log":
            axes.set_xscale("log")
    figure.legend(legend.values(), legend, loc="outside right center")
    return figure


def _draw_branches(axes: Axes, points: pd.DataFrame, key: str, name: str) -> dict[str, Artist]:
    for _, rows in points.groupby("branch"):
        if rows["kind"].iloc[0] == "attractor":
            axes.plot(rows[key], rows[name], "-", color=_ATTRACTS, lw=2.2, zorder=2.2)
        else:  # with white gaps, or two dashed branches on one line would look solid
            axes.plot(rows[key], rows[name], "--", color=FAINT, lw=1.3, gapcolor="white")
    return {
        "attracts": axes.plot([], [], "-", color=_ATTRACTS, lw=2.2)[0],
        "does not attract": axes.plot([], [], "--", color=FAINT, lw=1.3)[0],
    }


def _draw_points(axes: Axes, points: pd.DataFrame, key: str, name: str) -> dict[str, Artist]:
    """No line joins them, since there is nothing between the values."""
    attracts = points["kind"] == "attractor"
    axes.xaxis.update_units(points[key].to_numpy())  # keeps words in their order
    if points[key].dtype.kind in "if":
        axes.locator_params(axis="x", integer=True)
    others, attractors = points[~attracts], points[attracts]
    (hollow,) = axes.plot(others[key], others[name], "o", color=FAINT, mfc="white", ms=5)
    (filled,) = axes.plot(attractors[key], attractors[name], "o", color=_ATTRACTS, ms=5)
    return {"attracts": filled, "does not attract": hollow}


def _draw_continua(axes: Axes, states: pd.DataFrame, key: str, name: str) -> dict[str, Artist]:
    """Each as a bar over the values that it takes."""
    if states.empty:
        return {}
    bars = states.groupby("branch").agg(at=(key, "first"), low=(name, "min"), high=(name, "max"))
    lines = axes.vlines(
        bars["at"], bars["low"], bars["high"], _CONTINUUM, lw=3, alpha=0.4, zorder=1
    )
    return {"continuum": lines}


def _mark_bifurcations(
    axes: Axes, bifurcations: Sequence[Mapping[str, Any]], name: str
) -> dict[str, Artist]:
    legend: dict[str, Artist] = {}
    for each in bifurcations:
        axes.axvline(each["value"], color=FAINT, lw=0.5, alpha=0.5, zorder=0)
        heights = [state[name] for state in each["states"]]
        (legend[each["kind"]],) = axes.plot(
            [each["value"]] * len(heights),
            heights,
            _MARKERS[each["kind"]],
            color=_MARKED,
            mec=INK,
            mew=0.7,
            zorder=3,
        )
    return legend


def regimes_figure(title: str, points: pd.DataFrame, keys: Sequence[str], searched: bool) -> Figure:
    """`points` has a row for each point of the sweep, with its regime as `survivors`."""
    areas = points["survivors"].value_counts(normalize=True)
    marks = {
        name: re.sub(" (?=or )|(?<=[,;]) ", "\n", name) if area > _LEAST_MARKED else ""
        for name, area in zip(areas.index, areas, strict=True)
    }
    cells = points.groupby(["survivors", *keys[1:]]).size().groupby("survivors").max()
    room = _MAP_WIDTH * cells / points[keys[0]].nunique()
    if any(len(line) > room[name] for name, mark in marks.items() for line in mark.split("\n")):
        width = len(str(len(areas)))  # so that the legend, which is sorted, keeps their order
        numbered = {
            name: f"{k:{width}}: " + name.replace(" or ", "\nor ")
            for k, name in enumerate(marks, 1)
        }
        points = points.assign(survivors=points["survivors"].map(numbered))
        marks = {text: str(k) for k, text in enumerate(numbered.values(), 1)}
    # A map has two numeric axes, so a key of words stands on one by its values' places.
    numeric = points[list(keys)].select_dtypes("number").columns
    of_words = [key for key in keys if key not in numeric][: max(2 - len(numeric), 0)]
    words = {}
    for key in of_words:
        places, words[axis_label(key)] = pd.factorize(points[key])
        points = points.assign(**{key: places})
    figure = phases_figure(title + _SEARCHED * searched, points, keys, "Attractors", marks)
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if (labels := words.get(axis.get_label_text())) is not None:
                axis.set_ticks(range(len(labels)), [literal(str(label)) for label in labels])
    return figure
