import math

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import ttest_1samp

import popsim
from popsim import ScenarioError
from popsim.sweeps.grid import Grid
from popsim.sweeps.runs import has_settled

SMALL = {"population.size": 100, "run.duration": 4, "run.replicates": 3}
FERMI = {"revision.rule": "fermi", "population.size": 10}


@pytest.mark.parametrize(
    ("key", "typed", "values"),
    [
        ("cost", "0:0.3:4", [0, 0.1, 0.2, 0.3]),
        ("cost", "1e-3:1:4:log", [0.001, 0.01, 0.1, 1]),
        ("population.size", "10:100:3:log", [10, 32, 100]),
        ("population.counts.Hawk", "1:50:3:log", [1, 7, 50]),
        ("game.parameters.size", "0:1:3", [0, 0.5, 1]),
        ("cost", np.array([2, 1]), [2, 1]),
    ],
)
def test_ranges(key, typed, values):
    grid = Grid({key: typed})
    assert [grid[k][key] for k in range(len(grid))] == values


def test_a_point_is_the_run_with_the_same_settings():
    result = popsim.sweep("hawk-dove", {"cost": [4, 7]}, SMALL, burn_in=1, theory=True)
    assert result.table["beta"].unique().tolist() == [1 / 7, 1 / 10]  # one over the payoffs' span
    settings = SMALL | {"game.parameters.cost": 4}
    hawks = popsim.run("hawk-dove", settings).trajectory.query("strategy == 'Hawk' and time >= 1")
    means = hawks.groupby("replicate")["share"].mean()
    row = result.table.query("cost == 4 and measure == 'share' and strategy == 'Hawk'").iloc[0]
    expected = [means.mean(), *ttest_1samp(means, 0).confidence_interval(), 3, hawks["ode"].mean()]
    assert row[["mean", "low", "high", "samples", "theory"]].tolist() == pytest.approx(expected)


def test_a_point_does_not_depend_on_the_others():
    settings = {"population.size": 2_000, "run.duration": 150, "run.replicates": 4}
    both, alone = (popsim.sweep("hawk-dove", {"cost": x}, settings) for x in ([5, 1000], [5]))
    assert_frame_equal(both.table.query("cost == 5"), alone.table, check_exact=True)
    assert alone.table["mean"][0] == pytest.approx(0.6, abs=0.03)
    assert alone.summary["shared"] == {"revision.beta": 1 / 8}
    assert f"set revision.beta = {1 / 1003}" in both.report()


def test_a_parameter_may_be_called_beta():
    source = {"game": {"payoffs": [[0, "beta"], [0, 0]], "parameters": {"beta": 0}}}
    table = popsim.sweep(source, {"beta": [4]}, SMALL).table
    assert table.loc[0, ["beta", "revision.beta"]].tolist() == [4, 1 / 4]


def test_points_that_have_not_settled_are_marked(tmp_path):
    """Hawks near their rest point at a rate of 0.15, from far below."""
    vary = {"duration": [20, 200], "replicates": [1, 5]}
    result = popsim.sweep("hawk-dove", vary, {"population.size": 5_000}, out=tmp_path)
    assert result.table.drop_duplicates("point")["settled"].tolist() == [False, False, True, True]
    assert "Not settled: 2 of" in result.report()
    crosses = [line for line in result.plot().axes[0].lines if line.get_marker() == "x"]
    assert [line.get_xdata().tolist() for line in crosses] == [[20], [20]]
    assert_frame_equal(popsim.load(tmp_path).table, result.table, check_exact=True)


@pytest.mark.parametrize("replicates", [1, 2, 10])
def test_noise_is_no_trend(replicates):
    noise = np.random.default_rng(0).normal(0.5, 0.1, (200, replicates, 100, 1))
    assert np.mean(list(map(has_settled, noise))) > 0.9
    assert not any(map(has_settled, noise + np.linspace(0, 0.4, 100)[:, None]))


def test_an_option_of_the_measure_can_be_swept():
    settings = FERMI | {"revision.selection": 0}
    table = popsim.sweep("hawk-dove", {"mutants": "1:9:4"}, settings, measure="fixation").table
    chances = table.query("measure == 'fixation_probability'")
    assert chances["mutants"].tolist() == [1, 4, 6, 9]
    assert chances["mean"].tolist() == pytest.approx([0.1, 0.4, 0.6, 0.9])


def test_the_start_on_a_network_can_be_swept_and_notes_are_kept():
    star = {"population": {"edges": [["hub", "a"], ["hub", "b"]]}, "game": [[3, 0], [5, 1]]}
    star |= {"revision": {"rule": "fermi", "mutation": 0.1}}
    result = popsim.sweep(star, {"at": ["hub", "a"]}, measure="fixation")
    alone = [popsim.fixation(star, at=node).summary["probability"] for node in ("hub", "a")]
    assert result.table.query("measure == 'fixation_probability'")["theory"].tolist() == alone
    assert alone[0] != alone[1]
    assert "revision.mutation is left out" in result.report()


def test_a_users_measure_sees_the_run():
    def hawks(run):
        return run.summary["final"]["Hawk"]

    table = popsim.sweep("hawk-dove", {"cost": [4, 7]}, SMALL, measure=hawks).table
    runs = [popsim.run("hawk-dove", SMALL | {"game.parameters.cost": cost}) for cost in (4, 7)]
    assert table[["measure", "mean"]].values.tolist() == [["hawks", hawks(run)] for run in runs]
    named = popsim.sweep("hawk-dove", {"cost": [7]}, SMALL, measure=lambda r: r.summary["final"])
    assert named.table.set_index("measure")["mean"].to_dict() == runs[1].summary["final"]
    wrong = popsim.sweep("hawk-dove", {"cost": [7]}, SMALL, measure=lambda run: run.trajectory)
    assert "Return a number, or a dict" in wrong.table["error"].item()


def test_a_users_measure_may_return_whatever_has_keys():
    class Row:
        def keys(self):
            return ["a", "b"]

        def __getitem__(self, name):
            return {"a": 1, "b": 2}[name]

    table = popsim.sweep("hawk-dove", {"cost": [7]}, SMALL, measure=lambda _: Row()).table
    assert table[["measure", "mean"]].values.tolist() == [["a", 1], ["b", 2]]


def test_phases_are_labeled_by_who_survives():
    """The four dilemmas, of which the stag hunt is started in the basin of defection."""
    game = {"strategies": ["C", "D"], "payoffs": [[1, "S"], ["T", 0]]}
    source = {"game": game | {"parameters": {"T": 0, "S": 0}}, "run": {"seed": 1}}
    settings = {"population.size": 400, "population.shares.C": 0.2, "run.duration": 200}
    result = popsim.sweep(source, {"T": [0.5, 1.5], "S": [-0.5, 0.5]}, settings)
    assert result.table.drop_duplicates("point")["survivors"].tolist() == ["D", "C", "D", "C+D"]
    labels = {text.get_text(): text.xy for text in result.plot("phases").axes[0].texts}
    assert (labels["C"], labels["C+D"], labels["D"][1]) == ((0.5, 0.5), (1.5, 0.5), -0.5)


def test_runs_that_end_either_way_are_no_coexistence():
    settings = FERMI | {"revision.selection": 0, "run.duration": 500, "population.shares.Hawk": 0.3}
    result = popsim.sweep("hawk-dove", {"cost": [4]}, settings, replicates=100)
    assert result.table["mean"].min() > 0
    assert result.table["survivors"][0] == "Dove"
    with pytest.raises(ScenarioError, match="two numeric keys"):
        result.plot("phases")


def test_a_great_many_invalid_points_are_refused_after_a_few():
    with pytest.raises(ScenarioError, match="at least 51 of 1,000,000"):
        popsim.sweep("hawk-dove", {"cost": "1:2:1000", "mutation": "0:2:1000"})


def test_the_number_of_cores_changes_nothing():
    vary = {"cost": "3:6:4", "size": [50, 51]}
    tables = [popsim.sweep("hawk-dove", vary, SMALL, workers=k).table for k in (1, 3, 20)]
    assert tables[0]["size"].tolist()[:12] == [50] * 6 + [51] * 6
    for table in tables[1:]:
        assert_frame_equal(table, tables[0], check_exact=True)


def test_rows_combine_with_lists_and_keep_what_they_leave_out():
    rows = pd.DataFrame([{"cost": 4, "prize": 2}, {"cost": 6}])
    result = popsim.sweep("hawk-dove", {"selection": [1, 2]}, FERMI, rows=rows, measure="fixation")
    chances = result.table.query("measure == 'fixation_probability'")
    alone = popsim.fixation(
        "hawk-dove", FERMI | {"game.parameters.cost": 6, "revision.selection": 2}
    )
    assert len(chances) == 4
    assert chances["mean"].iloc[-1] == alone.summary["probability"]


def test_fixation_has_theory_beside_its_estimate():
    options = {"resident": "Hawk", "trials": 500}
    table = popsim.sweep("hawk-dove", {"cost": [4]}, FERMI, measure="fixation", **options).table
    alone = popsim.fixation("hawk-dove", FERMI | {"game.parameters.cost": 4}, **options).summary
    expected = [alone["estimate"], *alone["interval"], alone["probability"]]
    assert table.iloc[0][["mean", "low", "high", "theory"]].tolist() == expected
    assert table["mean"].iloc[-1] == pytest.approx(math.log(alone["probability"]))


def test_stationary_shares():
    vary = {"revision.mutation": [1e-3, 0.1]}
    table = popsim.sweep("imhof-fudenberg-nowak", vary, measure="stationary").table
    assert table["mean"][:3].tolist() == pytest.approx([0.0649695, 0.3629017, 0.5721288], abs=1e-7)


def test_hubs_save_cooperation_in_the_shipped_plane():
    result = popsim.sweep("social-dilemmas", {"structure": ["mixed", "scale-free"]})
    mixed, hubs = result.table.query("measure == 'share' and strategy == 'Cooperate'")["mean"]
    assert mixed < 0.01
    assert hubs > 0.5


def test_invalid_points_are_reported_before_any_work(tmp_path):
    with pytest.raises(ScenarioError, match=r"(?s)2 of 3.*At mutation = 2:.*At mutation = -1:"):
        popsim.sweep("hawk-dove", {"mutation": [0, 2, -1]}, out=tmp_path / "sweep")
    assert not list(tmp_path.iterdir())


def test_a_point_that_fails_later_is_recorded():
    def reckless(own, other):
        return max(other - own, 0.0) / 8

    settings = SMALL | {"revision.rule": reckless, "revision.fitness": "expected"}
    result = popsim.sweep("hawk-dove", {"prize": [6, 600, 4]}, settings)
    failed = result.table[result.table["error"].notna()]
    assert failed["prize"].tolist() == [600]
    assert "outside [0, 1]" in failed["error"].item()
    assert result.table["mean"].notna().sum() == 8
    assert "At prize = 600" in result.report()


@pytest.mark.parametrize(
    ("vary", "options", "message"),
    [
        ({}, {}, "name a key"),
        ({"prise": [1]}, {}, "Did you mean 'prize'"),
        ({"cost": []}, {}, "no values"),
        ({"cost": 4}, {}, "give a list"),
        ({"cost": "0:1:0.1"}, {}, "the count"),
        ({"cost": "0:1:5:log"}, {}, "positive ends"),
        ({"cost": range(2_000), "prize": range(2_000)}, {}, "at most 1,000,000"),
        ({"cost": [1], "game.parameters.cost": [2]}, {}, "twice"),
        ({"cost": [1]}, {"trials": 5}, "Set measure to 'fixation'"),
        ({"cost": [1]}, {"measure": "fixaton"}, "Did you mean 'fixation'"),
        ({"cost": [1]}, {"burn_in": 41}, "burn_in"),
        ({"cost": [1]}, {"workers": 0}, "workers"),
        ({"population.counts.Hawk": [1, 5]}, {"measure": "fixation"}, "no effect.*mutants"),
        ({"mutation": [0, 0.1]}, {"measure": "fixation"}, "no effect.*stationary"),
        ({"run.duration": [10, 99]}, {"measure": "stationary"}, "no effect.*option duration"),
        ({"population.shares.Hawk": [0, 1]}, {"measure": "stationary"}, "no effect"),
    ],
)
def test_bad_requests_are_named(vary, options, message):
    with pytest.raises(ScenarioError, match=message):
        popsim.sweep("hawk-dove", vary, **options)


def test_two_keys_give_a_heat_map_of_the_table():
    vary = {"cost": "1:4:4", "selection": "0.01:1:5:log"}
    result = popsim.sweep("hawk-dove", vary, FERMI, measure="fixation")
    axes = result.plot().axes[0]
    chances = result.table.query("measure == 'fixation_probability'")["mean"].to_numpy()
    assert (axes.get_xlabel(), axes.get_yscale()) == ("cost", "log")
    assert axes.collections[0].get_array().tolist() == chances.reshape(4, 5).T.tolist()
    assert result.plot("fixation_time").axes[-1].get_ylabel() == "Fixation time of Hawk"


def test_the_command_reads_lists_ranges_and_rows(command, tmp_path):
    (tmp_path / "rows.csv").write_text("prize,rule\n6,fermi\n1/2,moran\n")
    arguments = "sweep", "hawk-dove", "--rows", "rows.csv", "--measure", "fixation"
    arguments += "--vary", "cost=1:2:3", "--vary", "population.size=1e1,20"
    assert command(*arguments).returncode == 0
    assert "already finished: 12" in command(*arguments).stderr
    (folder,) = (tmp_path / "outputs").iterdir()
    rows = [{"prize": 6, "rule": "fermi"}, {"prize": "1/2", "rule": "moran"}]
    vary = {"cost": [1, 1.5, 2], "population.size": [1e1, 20]}
    expected = popsim.sweep("hawk-dove", vary, rows=rows, measure="fixation").table
    assert_frame_equal(popsim.load(folder).table, expected, check_exact=True)
    assert (folder / "sweep.png").exists()


@pytest.mark.parametrize(("mutation", "method"), [(0, "auto"), (0.1, "exact")])
def test_a_point_with_no_exact_long_run_is_invalid_before_any_work(mutation, method):
    vary, settings = {"structure": ["mixed", "regular"]}, FERMI | {"revision.mutation": mutation}
    with pytest.raises(ScenarioError, match=r"(?s)1 of 2. Nothing was run.*structure = regular"):
        popsim.sweep("hawk-dove", vary, settings, measure="stationary", method=method)


def test_failed_points_are_gaps_in_the_heat_map():
    """At a cost of 5 imitation lets the two coexist forever, so there is no limit."""
    game = {"payoffs": [[0, "prize"], ["-(cost - 5)**2 + 1/2", 0]]}
    source = {"game": game | {"parameters": {"prize": 1, "cost": 1}}}
    settings = {"population.size": 10, "revision.fitness": "expected"}
    vary = {"cost": "3:7:5", "prize": "1:2:4"}
    result = popsim.sweep(source, vary, settings, measure="stationary")
    assert result.summary["failed"] == 4
    cells = result.plot().axes[0].collections[0].get_array()
    assert np.ma.getmaskarray(cells).tolist() == [[False, False, True, False, False]] * 4
