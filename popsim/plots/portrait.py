"""Phase portraits: the flow, its rest points by stability, and agents' runs on top."""

from collections.abc import Sequence
from itertools import combinations
from math import ceil

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from scipy.spatial import ConvexHull

from popsim.core.compiled import Floats
from popsim.plots.charts import Chart, Line, label_window
from popsim.plots.style import FAINT, INK, literal, new_figure, strategy_colors, styled
from popsim.theory.equilibria.flow import Flow, lattice

_MOST_RUNS = 20  # more would hide the flow
_MOST_MARKS = 40  # of one kind; a projection can have thousands of saddles
_ARROWS, _PALE = "#55606b", "#bcc5cd"
_SPEED = LinearSegmentedColormap.from_list("speed", ["#ffffff", "#b5d3ea"])
_RUNS, _GOLD = strategy_colors(4)[1::2]
_MARKERS: dict[str, dict[str, object]] = {
    "attractor": {"marker": "o", "mfc": INK},
    "saddle": {"marker": "o", "mfc": INK, "fillstyle": "left", "mfcalt": "white"},
    "repeller": {"marker": "o", "mfc": "white"},
    "center": {"marker": "D", "mfc": "white", "ms": 7},
    "undecided": {"marker": "s", "mfc": "#bbbbbb", "ms": 7},
    "ESS": {"marker": "o", "mfc": "none", "mec": _GOLD, "mew": 2, "ms": 14},
}


@styled
def portrait_figure(
    title: str,
    flow: Flow,
    runs: Sequence[Floats] = (),
    *,
    label: str = "",
    equation: Floats | None = None,
) -> Figure:
    """`equation` is the path that the runs should follow. It is drawn where no arrows show it."""
    chart, height = Chart(flow.names), 7.2 if len(flow.names) > 2 else 6.2
    figure = new_figure(7.0, 4.2 if flow.sizes == [2] else height, title)
    axes = figure.subplots()
    draw_portrait(axes, flow, runs, label=label)
    if equation is not None and flow.dimension > 2:
        axes.plot(*chart.place(equation).T, color=INK, lw=1, ls="--", zorder=4, label="equation")
    view = ", projected: different states can share a point" if chart.is_projection else ""
    axes.set_title(literal(flow.label + view))
    _add_legend(figure)
    return figure


@styled
def faces_figure(title: str, flow: Flow) -> Figure:
    """The simplex of each three strategies. Rest points keep their stability in the whole game."""
    faces = list(combinations(range(flow.sizes[0]), 3))
    columns = 2 if len(faces) <= 4 else 4
    rows = ceil(len(faces) / columns)
    figure = new_figure(max(2.9 * columns, 7), 2.9 * rows + 1, f"{title}: faces of the simplex")
    for number, face in enumerate(faces, 1):
        draw_portrait(figure.add_subplot(rows, columns, number), flow.on_face(face), arrows=8)
    _add_legend(figure)
    return figure


def draw_portrait(
    axes: Axes, flow: Flow, runs: Sequence[Floats] = (), arrows: int = 13, label: str = ""
) -> None:
    """Draw a phase portrait on your own axes.

    Args:
        axes: Any matplotlib Axes.
        flow: The dynamic, as from `Flow.of_game`.
        runs: Paths to draw on top, each with a row for each time: the shares or, if agents are
            born or die, their numbers, and then any variable. The first 20 are drawn.
        arrows: How many arrows lie along a side of the simplex or square.
        label: What the legend calls the `runs`, if they are not those of agents.

    Example:
        ```python
        import matplotlib.pyplot as plt

        import popsim
        from popsim.plots.portrait import draw_portrait
        from popsim.theory.equilibria.flow import Flow

        game = popsim.Game.of([[0, -1, 2], [2, 0, -1], [-1, 2, 0]])
        draw_portrait(plt.subplots()[1], Flow.of_game(game))
        ```
    """
    runs = [flow.placed(run[np.isfinite(run).all(axis=1)]) for run in runs[:_MOST_RUNS]]
    if flow.sizes == [2]:
        _draw_phase_line(axes, flow, runs, label)
        return
    chart = Chart(flow.names, flow.windows, flow.roles)
    chart.draw_frame(axes)
    if chart.is_plane:
        _shade_by_speed(axes, chart, flow)
        # Short stretches of orbit, of one length, from an even lattice of states.
        orbits = flow.orbits(lattice(flow.sizes, arrows), stride=0.17 / arrows, steps=5)
        _draw_curves(axes, chart.place(orbits), heads_at=-1)
    elif len(flow.names) > 2:
        _draw_long_orbits(axes, chart, flow, _PALE if len(runs) else _ARROWS)
        if chart.is_cube:
            _draw_flow_on_edges(axes, chart, flow)
    else:
        orbits = chart.place(flow.orbits(flow.drawn_states(24), stride=0.015, steps=150))
        _draw_curves(axes, orbits, heads_at=12)
    _draw_rest_points(axes, chart, flow)
    _draw_runs(axes, [chart.place(run) for run in runs], label)


def _draw_rest_points(axes: Axes, chart: Chart | Line, flow: Flow) -> None:
    for corners in flow.continua:
        outline = chart.place(corners)
        if len(outline) > 3:  # "QJ" lets the points lie on one line
            outline = outline[ConvexHull(outline, qhull_options="QJ").vertices]
        axes.add_patch(Polygon(outline, color=FAINT, alpha=0.55, lw=6, joinstyle="round", zorder=2))
        axes.plot([], [], color=FAINT, alpha=0.55, lw=6, label="rest points")
    if curve := flow.marks.get("curve"):
        x, y = chart.place(np.array(curve)).T
        axes.plot(x, y, "o", label="rest points", color=FAINT, ms=4, mew=0, zorder=2)
    for kind, marker in _MARKERS.items():
        states = flow.marks.get(kind, [])
        if states and (len(states) <= _MOST_MARKS or kind in ("attractor", "ESS")):
            x, y = chart.place(np.array(states)).T
            (line,) = axes.plot(x, y, label=kind, ls="", ms=9, mec=INK, zorder=5, clip_on=False)
            line.set(**marker)
            if isinstance(chart, Chart):
                chart.show_depth(axes, np.array(states))


def _shade_by_speed(axes: Axes, chart: Chart, flow: Flow) -> None:
    states = lattice(flow.sizes, 30)
    speeds = np.linalg.norm(chart.place(np.nan_to_num(flow.velocity(states))), axis=1)
    x, y = chart.place(states).T
    axes.tripcolor(
        x,
        y,
        speeds,
        cmap=_SPEED,
        vmin=0,
        vmax=speeds.max() or 1,
        shading="gouraud",
        zorder=0,
        rasterized=True,
    )


def _draw_curves(axes: Axes, curves: Floats, heads_at: int) -> None:
    """`curves` is by curve, time and coordinate. Those that barely move are left out."""
    reach = np.linalg.norm(curves[:, heads_at] - curves[:, 0], axis=1)
    headings = curves[:, heads_at] - curves[:, heads_at - 1]
    shown = (reach > 0.4 * reach.max()) & headings.any(axis=1)
    axes.add_collection(LineCollection(list(curves[shown]), colors=_ARROWS, linewidths=0.7))
    _draw_heads(axes, curves[shown, heads_at], headings[shown], _ARROWS, inches=0.075)


def _draw_long_orbits(axes: Axes, chart: Chart, flow: Flow, color: str) -> None:
    """They cross each other in this view, so they are few."""
    stride = 0.015
    orbits = chart.place(flow.orbits(flow.drawn_states(10), stride, steps=300))
    axes.add_collection(LineCollection(list(orbits), colors=color, linewidths=0.7))
    tips, headings = orbits[:, 12::80], orbits[:, 12::80] - orbits[:, 11:-1:80]
    moving = np.linalg.norm(headings, axis=-1) > stride / 10
    _draw_heads(axes, tips[moving], headings[moving], color, inches=0.085)


def _draw_flow_on_edges(axes: Axes, chart: Chart, flow: Flow) -> None:
    """An arrow at the middle of each edge, along which only one role changes."""
    states = lattice(flow.sizes, 2)
    middles = states[(states == 0.5).sum(axis=1) == 2]
    velocities = np.nan_to_num(flow.velocity(middles)) * (middles == 0.5)
    speeds = np.linalg.norm(velocities, axis=1)
    moving = speeds > 1e-9 * speeds.max()
    _draw_heads(axes, chart.place(middles[moving]), chart.place(velocities[moving]), INK, 0.11)


def _draw_heads(axes: Axes, tips: Floats, headings: Floats, color: str, inches: float) -> None:
    if len(tips):
        units = headings / np.linalg.norm(headings, axis=1, keepdims=True)
        axes.quiver(
            *tips.T,
            *units.T,
            color=color,
            zorder=3,
            pivot="mid",
            units="inches",
            width=inches / 5,
            scale=1 / inches,
            headwidth=4,
            headlength=5,
            headaxislength=4.5,
        )


def _draw_runs(axes: Axes, runs: Sequence[Floats], label: str) -> None:
    if not runs:
        return
    alpha = max(0.3, len(runs) ** -0.5)
    if not label:
        label = "agents" if len(runs) == 1 else f"agents, {len(runs)} runs"
    for run in runs:
        axes.plot(*run.T, color=_RUNS, alpha=alpha, lw=1.2, zorder=4, label=label)
    starts = np.array([run[0] for run in runs])
    axes.plot(*starts.T, "x", color=_RUNS, mew=2, zorder=6, label="start")


def _draw_phase_line(axes: Axes, flow: Flow, runs: Sequence[Floats], label: str) -> None:
    states = lattice([2], 400)
    shares, rates = states[:, 0], flow.velocity(states)[:, 0]
    name = f"Share of {flow.names[0][0]}"
    if flow.windows:
        ((low, high),) = flow.windows
        name, rates = flow.names[0][0], rates * (high - low)
        label_window(axes.xaxis, low, high)
    axes.fill_between(shares, rates, color=_SPEED(0.6), lw=0)
    axes.plot(shares, rates, color=_ARROWS, lw=1.2)
    axes.plot([0, 1], [0, 0], color=INK, lw=0.8)
    moving = np.flatnonzero(np.abs(rates[20::40]) > 0) * 40 + 20
    headings = np.outer(np.sign(rates[moving]), [1, 0])
    _draw_heads(axes, Line().place(states[moving]), headings, INK, inches=0.1)
    _draw_rest_points(axes, Line(), flow)
    # Each run is a track beside the line, since on the line itself runs would hide each other.
    height = np.abs(np.nan_to_num(rates)).max() or 1
    tracks = [
        np.column_stack([run[:, 0], np.full(len(run), -height * (0.14 + 0.012 * k))])
        for k, run in enumerate(runs)
    ]
    _draw_runs(axes, tracks, label)
    if tracks:
        ends = np.array([track[-1] for track in tracks])
        axes.plot(*ends.T, "o", color=_RUNS, ms=3.5, zorder=6, label="end")
    axes.update_datalim([(0, -0.15 * height), (1, 0.15 * height)])
    axes.autoscale_view()
    axes.set(xlim=(-0.04, 1.04), xlabel=literal(name), ylabel="Its change per unit of time")


def _add_legend(figure: Figure) -> None:
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        columns = len(entries) if len(entries) <= 6 else 4
        figure.legend(
            list(entries.values()),
            list(entries),
            loc="outside lower center",
            ncols=columns,
            columnspacing=1.2,
        )
