"""`popsim.solve` and the measure "equation", where agents are born and die or a path ends early."""

import math

import numpy as np
import pytest

import popsim

BIRTHS = {
    "game": {"strategies": ["A", "B"], "parameters": {"b": 1}},
    "population": {"counts": {"A": 30, "B": 10}},
    "rates": {"birth": {"A": "b"}},
    "run": {"duration": 4, "dt": 0.01, "record_every": 100},
}
LATTICE = {"structure": "lattice", "shape": [10, 10], "empty": 0.5}


def test_the_paths_have_counts_and_shares():
    result = popsim.solve(BIRTHS)
    grown = 30 * math.exp(4)
    assert result.summary["final_count"] == pytest.approx({"A": grown, "B": 10})
    assert result.summary["living"] == pytest.approx(grown + 10)
    assert result.summary["final"]["B"] == pytest.approx(10 / (grown + 10))
    of_a = result.paths.query("strategy == 'A'")
    assert of_a["count"].tolist() == pytest.approx(30 * np.exp(range(5)))
    assert of_a["share"].tolist() == pytest.approx(of_a["count"] / (of_a["count"] + 10))


def test_a_start_lists_numbers():
    result = popsim.solve(BIRTHS, starts=[[5, 0], {"B": 200}, [0, 0]])
    first = result.paths.query("time == 0")
    assert first["count"].tolist() == pytest.approx([5, 0, 30, 200, 0, 0])
    assert first["share"].isna().tolist() == [False] * 4 + [True] * 2
    alone = popsim.solve("logistic-growth", starts=[10, 2000]).paths.query("time == 0")
    assert alone["count"].tolist() == pytest.approx([10, 2000])
    assert "not shares" in popsim.solve(BIRTHS, starts=[0.2, 0.8]).summary["notes"][0]


def test_starts_spread_over_the_scale_of_the_path_or_the_sites():
    starts = popsim.solve("logistic-growth", starts=11).paths.query("time == 0")["count"]
    assert np.histogram(starts[1:], [0, 500, 1000, 1500, 2000])[0].min() >= 2
    crowded = popsim.solve("logistic-growth", {"rates.birth": "2 - living/K"}, starts=11)
    assert crowded.paths["count"].notna().all()
    paths = popsim.solve(BIRTHS | {"population": LATTICE}, starts=11).paths
    assert 80 < paths.query("time == 0").groupby("start")["count"].sum().max() < 100


@pytest.mark.parametrize(
    ("population", "starts", "message"),
    [
        (BIRTHS["population"], [[-1, 5]], "no number of agents"),
        (BIRTHS["population"], [[5]], "a number of agents for each of A, B"),
        (BIRTHS["population"], [[2e7, 5]], "raise run.most_living"),
        (LATTICE, [[60, 60]], "do not fit on 100 sites"),
    ],
)
def test_a_bad_start_is_refused(population, starts, message):
    with pytest.raises(popsim.ScenarioError, match=message):
        popsim.solve(BIRTHS | {"population": population}, starts=starts)


def test_until_ends_each_path_at_its_own_step_and_is_saved_so(tmp_path):
    result = popsim.solve(
        BIRTHS, {"run.until": "number.A > 100"}, starts=[[30, 10], [1, 1], [200, 1]]
    )
    assert result.summary["end_times"] == [1.21, None, 0]  # log(100/30) is 1.204
    assert result.summary["time"] == 1.21
    assert result.summary["living"] == pytest.approx(30 * math.exp(1.21) + 10)
    times = result.paths.groupby("start")["time"].unique().map(list).tolist()
    assert times == [[0, 1, 1.21], [0, 1, 2, 3, 4], [0]]
    result.save(tmp_path / "out")
    assert popsim.load(tmp_path / "out").report() == result.report()


def test_until_ends_a_path_of_shares_and_follows_an_event():
    scenario = {
        "game": {
            "strategies": ["A", "B"],
            "payoffs": [[1, 1], [0, 0]],
            "parameters": {"goal": 999},
        },
        "run": {"until": "number.A > goal", "dt": 0.01},
        "events": [{"time": 1, "set": {"game.parameters.goal": 900}}],
    }
    assert popsim.solve(scenario).summary["end_times"] == [2.2]  # log(9) is 2.197


def test_a_path_keeps_its_last_state_below_the_limit():
    summary = popsim.solve(BIRTHS, {"run.most_living": 310}).summary
    assert summary["end_times"] == [2.3]  # log(10) is 2.303
    assert summary["living"] == pytest.approx(30 * math.exp(2.3) + 10)
    assert "limit of 310 agents" in summary["notes"][0]


def test_the_sweep_measures_numbers_and_ends():
    overrides = {"run.until": "living > 310"}
    result = popsim.sweep(BIRTHS, {"b": [0, 0.5, 2]}, overrides, measure="equation", workers=1)

    def measured(name):
        return result.table.query("measure == @name")["mean"].tolist()

    assert measured("final_living") == pytest.approx(10 + 30 * np.exp([0, 2, 2 * 1.16]))
    average = 10 + 30 * np.exp([1, 1.5, 2]).mean()
    assert measured("living") == pytest.approx([40, average, math.nan], nan_ok=True)
    assert measured("end_time") == pytest.approx([math.nan, math.nan, 1.16], nan_ok=True)
    assert result.paths.groupby("b")["time"].max().tolist() == [4, 4, 1.16]
