"""Sweeps and thresholds of scenarios with formulas, environments and attributes."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import popsim
from popsim import ScenarioError
from popsim.population.load import load_scenario
from popsim.sweeps.thresholds.survival import last_arrival
from tests.figures import assert_shows

LEARNERS = (
    "cross-learning",
    {"learning": [0.01, 0.1], "environment.p.start": [0.1, 0.9], "agents.p.start": [0.3]},
    {"size": 40, "duration": 50, "replicates": 3},
)


def test_a_point_measures_what_its_run_reports_and_resumes(tmp_path):
    found = popsim.sweep(*LEARNERS, out=tmp_path / "sweep")
    point = {"learning": 0.1, "environment.p.start": 0.9, "agents.p.start": 0.3}
    summary = popsim.run("cross-learning", LEARNERS[2] | point).summary
    means = found.table.query("point == 3").set_index("measure")["mean"]
    keys = {"mean.p": "attributes", "sd.p": "attributes_sd", "environment.p": "environment"}
    assert means[list(keys)].tolist() == pytest.approx([summary[x]["p"] for x in keys.values()])
    again = popsim.sweep(*LEARNERS, out=tmp_path / "sweep")
    assert again.resumed == 4
    assert_frame_equal(again.table, found.table)
    changed = LEARNERS[2] | {"agents.p.update": "own.p"}
    with pytest.raises(ScenarioError, match="agents"):
        popsim.sweep(*LEARNERS[:2], changed, out=tmp_path / "sweep")


def test_a_sweep_of_traits_is_about_the_traits():
    keys = {"size": 500, "duration": 100}
    found = popsim.sweep("evolutionary-branching", {"agents.x.mutation.chance": [0, 0.1]}, keys)
    means = found.table.query("measure == 'mean.x'")
    assert means["mean"].iloc[0] == 0.2 < 0.4 < means["mean"].iloc[1]
    assert "share" not in found.report()
    assert_shows(found.plot(), means["mean"])


def test_an_environment_that_still_moves_has_not_settled():
    source = {"game": [[0]], "environment": {"n": {"start": 1, "rate": "-n"}}}
    found = popsim.sweep(source, {"duration": [2, 20]}, {"size": 10})
    assert found.table["mean"].tolist() == pytest.approx(np.exp([-2, -20]), rel=1e-4)
    assert found.table["settled"].tolist() == [False, True]


def test_extinction_times_are_over_the_runs_in_which_it_died_out():
    keys = {"size": 20, "shares": {"Large": 0.2}, "replicates": 12}
    found = popsim.sweep("beetles", {"duration": [0.01, 25]}, keys)
    summary = popsim.run("beetles", keys | {"duration": 25}).summary
    rows = found.table.query("measure == 'extinction_time' and strategy == 'Small'")
    assert rows["samples"].tolist() == [0, summary["extinct_in"]["Small"]]
    assert_shows(found.plot("extinction_time"), [np.nan, summary["extinction"]["Small"]])


def test_a_range_of_committed_agents_is_of_whole_numbers():
    keys = {"size": 20, "duration": 1}
    found = popsim.sweep("stern-judging", {"population.committed.Defector": "0:5:3"}, keys)
    assert found.table["population.committed.Defector"].unique().tolist() == [0, 2, 5]


@pytest.mark.parametrize(
    ("keys", "steps"),
    [
        ({}, [0, 0]),
        ({"mutation": 0.01}, [100, 100]),
        ({"mutation": [[0.9, 0.1], [0, 1]]}, [0, 100]),
        ({"population.committed": {"Hawk": 1}}, [0, 0]),
        ({"rule": {"copy": "0.5"}}, [0, 0]),
        ({"rule": {"choose": {"Hawk": 1, "Dove": "time"}}}, [100, 100]),
        ({"events": [{"time": 0.5, "invaders": {"Hawk": 1}}]}, [50, 0]),
    ],
)
def test_who_can_come_back(keys, steps):
    scenario = load_scenario("hawk-dove", {"duration": 1} | keys)
    assert [last_arrival(scenario, [k]) for k in (0, 1)] == steps
