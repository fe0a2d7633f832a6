"""The figures of runs whose agents are born, die and relink."""

import numpy as np
import pytest
from matplotlib.colors import to_rgba

import popsim
from popsim.plots.style import EMPTY_COLOR

pytestmark = pytest.mark.filterwarnings("error")


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def test_numbers_stop_where_each_run_ended():
    result = popsim.run("logistic-growth", {"until": "living > 300", "replicates": 3})
    axes = result.figures()["comparison"]().axes[0]
    ends = result.census.groupby("replicate").last()
    drawn = np.array([run[-1] for run in axes.collections[-1].get_segments()])
    assert drawn[:, 1].tolist() == ends["living"].tolist()
    assert drawn[:, 0] == pytest.approx(ends["time"], abs=0.12)  # the time between two records
    assert axes.get_xlim()[1] == pytest.approx(ends["time"].max())
    mean = axes.lines[0].get_xydata()
    assert mean[np.isfinite(mean).all(axis=1), 0].max() <= ends["time"].min()


def test_a_switch_has_a_bar_for_each_time_that_it_is_on():
    switch = {"start": 0, "update": "(0.995 < time < 1.995) or time > 2.995"}
    keys = {"environment.lamp": switch, "duration": 4, "replicates": 1, "record_every": 1}
    result = popsim.run("logistic-growth", keys)
    on = result.figures()["environment"]().axes[0].collections[-1]
    spells = [(path.get_extents().x0, path.get_extents().x1) for path in on.get_paths()]
    assert np.array(spells) == pytest.approx(np.array([[1, 2], [3, 4]]), abs=0.011)


def test_an_extinct_lattice_is_drawn_empty():
    keys = {"shape": [6, 6], "rates.death": 3, "duration": 10, "replicates": 2}
    result = popsim.run("spirals", keys)
    assert result.summary["all_dead_in"] == 2
    for name in ("shares", "alike"):
        result.figures()[name]().draw_without_rendering()
    figure = result.figures()["snapshots"]()
    empty = [
        (axes.images[0].get_array() / 255 == to_rgba(EMPTY_COLOR)).all(2) for axes in figure.axes
    ]
    assert (empty[0].sum(), empty[-1].sum()) == (9, 36)
    assert legend_of(figure)[-1] == "empty site"


def test_voters_who_split_are_drawn_apart():
    result = popsim.run("rewiring-voters", {"replicates": 1})
    panels, strategies = result.figures()["snapshots"]().axes, result.snapshots["strategy"]

    def nearest_agree(frame):
        places = np.asarray(panels[frame].collections[-1].get_offsets())
        nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, 1]
        return np.mean(strategies[frame][nearest] == strategies[frame])

    assert nearest_agree(0) < 0.6
    assert nearest_agree(3) > 0.95


def test_a_lattice_that_rewires_keeps_its_links():
    lattice = {"structure": "lattice", "shape": [6, 6]}
    result = popsim.run("rewiring-voters", {"population": lattice, "replicates": 1})
    first, *_, last = result.snapshots["edges"]
    assert len(first) == len(last) == 72
    strategies = result.snapshots["strategy"][-1][last]
    assert np.mean(strategies[:, 0] == strategies[:, 1]) == result.summary["alike"]
    assert not result.figures()["snapshots"]().axes[0].images
