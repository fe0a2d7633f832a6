"""A measure's own tables survive the journal, resuming and saving."""

import pandas as pd

import popsim

COSTS = {"cost": [4, 8]}


def test_a_resumed_and_a_loaded_sweep_have_the_same_rest_points(tmp_path):
    first = popsim.sweep("hawk-dove", COSTS, measure="rest-points", out=tmp_path)
    resumed = popsim.sweep("hawk-dove", COSTS, measure="rest-points", out=tmp_path)
    assert resumed.resumed == 2
    assert list(first.rest_points["kind"]).count("attractor") == 2
    for other in (resumed, popsim.load(tmp_path)):
        assert isinstance(other, popsim.BifurcationResult)
        pd.testing.assert_frame_equal(other.rest_points, first.rest_points)
        assert other.report() == first.report()
