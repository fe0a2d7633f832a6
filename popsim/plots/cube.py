"""The cube of three roles, seen from the front and a little from above and the right."""

from collections.abc import Sequence
from itertools import combinations, product
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke

from popsim.core.compiled import Floats
from popsim.plots.style import FAINT, INK, literal

# The page's directions of the three shares: across, into depth, and up. From this angle, no corner
# hides another corner, or the middle of an edge or a face.
DIRECTIONS = np.array([[0.92, -0.13], [0.40, 0.30], [0.0, 0.94]])

_HIDDEN = (0, 1, 0)  # the corner at the back
# For each axis: the corner at which its scale starts, and the page's direction away from the cube.
_SCALES = [((0, 0, 0), (-0.14, -0.99)), ((1, 0, 0), (0.6, -0.8)), ((0, 0, 0), (-1.0, 0.0))]
_TICKS = (0.25, 0.5, 0.75)
# The side of each corner on which its name is clear of the edges.
_SIDES = {
    (0, 0, 0): (-1, -1),
    (1, 0, 0): (0, -1),
    (1, 1, 0): (1, 0),
    (0, 1, 0): (0, -1),
    (0, 0, 1): (-1, 1),
    (1, 0, 1): (1, -1),
    (1, 1, 1): (1, 1),
    (0, 1, 1): (0, 1),
}
_LONGEST_LINE = 30  # of an axis's label, in letters


def draw_cube(axes: Axes, labels: Sequence[str]) -> None:
    """Its edges, and a scale with one of the `labels` along each direction."""
    axes.set(xlim=(-0.24, 1.52), ylim=(-0.32, 1.38))
    axes.set_axis_off()
    for one, other in combinations(product((0, 1), repeat=3), 2):
        if np.abs(np.subtract(one, other)).sum() == 1:
            x, y = (np.array([one, other]) @ DIRECTIONS).T
            if _HIDDEN in (one, other):
                axes.plot(x, y, color=FAINT, lw=0.7, ls=(0, (5, 4)), zorder=0.5)
            else:
                axes.plot(x, y, color=INK, lw=0.8, zorder=2)
    for label, direction, (corner, outward) in zip(labels, DIRECTIONS, _SCALES, strict=True):
        _draw_scale(axes, label, corner @ DIRECTIONS, direction, np.array(outward))


def _draw_scale(axes: Axes, label: str, start: Floats, direction: Floats, outward: Floats) -> None:
    def write(text: str, share: float, points: float, **look: float | str) -> None:
        place, offset = tuple(start + share * direction), tuple(points * outward)
        written = axes.annotate(text, place, offset, textcoords="offset points", ha="center")
        written.set(**look)

    for share in _TICKS:
        foot = start + share * direction
        axes.plot(*np.transpose([foot, foot + 0.015 * outward]), color=INK, lw=0.8)
        write(f"{share:g}", share, 15, va="center", fontsize=8, color=FAINT)
    angle = float(np.degrees(np.arctan2(direction[1], direction[0])))
    # The label grows away from the cube, however many lines it has.
    edge = "bottom" if angle == 90 else "top"
    text = literal(fill(label, _LONGEST_LINE))
    write(text, 0.5, 32, va=edge, rotation=angle, rotation_mode="anchor")


def name_corners(axes: Axes, names: Sequence[Sequence[str]]) -> None:
    """By what each role plays there, where each has two strategies."""
    for corner, (right, up) in _SIDES.items():
        played = [own[0] if share else own[1] for own, share in zip(names, corner, strict=True)]
        axes.annotate(
            literal("\n".join(played)),
            tuple(corner @ DIRECTIONS),
            (8 * right, 8 * up),
            textcoords="offset points",
            ha={-1: "right", 0: "center", 1: "left"}[right],
            va={-1: "top", 0: "center", 1: "bottom"}[up],
            fontsize=8,
            zorder=7,
            path_effects=[withStroke(linewidth=2.5, foreground="white")],
        )


def draw_plumb_lines(axes: Axes, shares: Floats) -> None:
    """A line from each point down to the floor tells its depth. `shares` has three in each row."""
    off_edges = ((shares > 0) & (shares < 1)).sum(axis=1) > 1
    tops = shares[off_edges & (shares[:, 2] > 0)]
    feet = (tops * [1, 1, 0]) @ DIRECTIONS
    lines = np.stack([tops @ DIRECTIONS, feet], axis=1)
    axes.add_collection(LineCollection(list(lines), colors=INK, linewidths=0.8, linestyles=":"))
    axes.plot(*feet.T, "+", color=INK, ms=5, mew=0.8)
