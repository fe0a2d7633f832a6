"""A measure's own tables and summary survive the journal, resuming and saving."""

import pytest
from pandas.testing import assert_frame_equal

import popsim


@pytest.mark.parametrize(
    ("vary", "figure"),
    [({"cost": [1, 8]}, "bifurcation"), ({"cost": [1, 8], "prize": [1, 6]}, "regimes")],
)
def test_a_resumed_and_a_loaded_sweep_are_the_same(vary, figure, tmp_path):
    first = popsim.sweep("hawk-dove", vary, measure="rest-points", out=tmp_path)
    resumed = popsim.sweep("hawk-dove", vary, measure="rest-points", out=tmp_path)
    assert resumed.resumed == first.summary["points"]
    assert (tmp_path / f"{figure}.png").exists()
    for other in (resumed, popsim.load(tmp_path)):
        assert isinstance(other, popsim.BifurcationResult)
        assert_frame_equal(other.rest_points, first.rest_points)
        assert other.summary == first.summary
        assert other.report() == first.report()
        assert other.figures()[figure]().axes
