"""The measure "equation". Points that are solved together must give what they give alone."""

import numpy as np
import pandas as pd
import pytest

import popsim
from popsim import ScenarioError
from popsim.sweeps.equation.measure import EquationPaths
from popsim.sweeps.grid import Grid
from popsim.sweeps.sweep import Sweep

SHORT = {"duration": 1, "record_every": 10}
MATRIX = {
    "game": {
        "strategies": ["A", "B"],
        "parameters": {"a": 1, "b": 2, "half": "b/2"},
        "payoffs": [["3*a - 0.3", "gap"], [0, "half - 1"]],
    },
    "define": {"gap": "b - 2"},
}
PARAMETERS = {"a": [0.1, 0.7, 5], "b": [2, 3.3]}  # at the first point, all payoffs tie on paper


def sweep(source, vary, overrides=None, **options):
    return popsim.sweep(source, vary, SHORT | (overrides or {}), measure="equation", **options)


def outcome(*arguments):
    try:
        return sweep(*arguments).table
    except ScenarioError as error:
        return str(error)


@pytest.mark.parametrize(
    ("source", "vary", "overrides", "batched"),
    [
        (MATRIX, PARAMETERS, {}, 6),
        (MATRIX, PARAMETERS, {"beta": 0.01, "events": [{"time": 0.5, "invaders": {"B": 9}}]}, 6),
        (MATRIX, PARAMETERS | {"mutation": [0, 0.1]}, {"game.zero_sum": True}, 12),
        (MATRIX, {"population.shares.A": [0, 1e-7, "1/3", 1]}, {"rule": "fermi"}, 3),
        (MATRIX, {"a": [1, 2], "population.shares.B": [0.1, 0.2]}, {"mutation": "a/10"}, 4),
        ("regulator", {"fine": [1, 4], "populations.Firm.shares.Cheat": [0.1, 0.8]}, {}, 4),
        ("regulator", {"population.shares.Audit": [0.3], "population.shares.Ignore": [0.1]}, {}, 1),
        (MATRIX, PARAMETERS | {"rule": ["fermi", "logit", "moran"]}, {}, 18),
        # In each of these, a parameter does more than to change a table.
        (MATRIX, PARAMETERS, {"population.shares.A": "half/4", "a": 1}, 6),
        (MATRIX, PARAMETERS, {"events": [{"time": 0.5, "set": {"game.parameters.a": 9}}]}, 0),
        (MATRIX, PARAMETERS, {"rule": "imitation-of-success", "fitness": "total"}, 0),
        (MATRIX, PARAMETERS, {"game.types": {"X": "A", "Y": ["a/5", "1 - a/5"]}}, 0),
        (MATRIX, PARAMETERS, {"rule": "fermi", "fitness": "pairing"}, 0),
        (MATRIX, PARAMETERS, {"rule": "bnn"}, 0),
        (MATRIX, PARAMETERS, {"population.committed": {"A": 100}}, 0),
        (MATRIX, {"a": [1, 1e15]}, {"game.payoffs": [["a + 1", "a"], ["a", "a + 0.3"]]}, 1),
    ],
)
def test_points_give_together_what_they_give_alone(source, vary, overrides, batched, monkeypatch):
    request = Sweep(source, Grid(vary), SHORT | overrides, "equation", None, {})
    assert len(request.plan.batch_of) == batched
    together = outcome(source, vary, overrides)
    monkeypatch.setattr(EquationPaths, "batches", lambda *_: None)
    pd.testing.assert_frame_equal(together, outcome(source, vary, overrides), check_exact=True)


@pytest.mark.parametrize(
    ("vary", "overrides", "cause"),
    [
        (PARAMETERS, {"beta": 0.2}, "probabilities above 1"),
        (PARAMETERS, {"define": MATRIX["define"] | {"unused": "1/(a - 5)"}}, "divides by zero"),
        (PARAMETERS, {"define.gap": "sqrt(3 - b)"}, "no finite value"),
        ({"a": [1, 1e99, 1e100]}, {}, "finite number"),
        ({"a": [1, 2, True]}, {}, "not a number"),
        ({"population.shares.A": [0.5, 1, 1.5]}, {}, "1.5"),
        ({"population.shares.A": [0.5, 0.05]}, {"population.committed": {"A": 100}}, "committed"),
    ],
)
def test_points_are_refused_together_as_they_are_alone(vary, overrides, cause, monkeypatch):
    together = outcome(MATRIX, vary, overrides)
    assert cause in together
    monkeypatch.setattr(EquationPaths, "batches", lambda *_: None)
    assert together == outcome(MATRIX, vary, overrides)


def test_a_point_has_the_path_of_solve_and_its_own_beta():
    table = sweep("regulator", {"fine": [2, 9]}, burn_in=0.3).table
    for fine, rows in table.groupby("fine"):
        alone = popsim.solve("regulator", SHORT | {"fine": fine})
        averages = alone.paths.query("time >= 0.3").groupby("strategy", sort=False)["share"].mean()
        assert rows["mean"].tolist() == pytest.approx([*alone.summary["final"].values(), *averages])
        assert rows["beta"].iloc[0] == 1 / (fine + 4)


def test_only_a_path_that_rests_has_settled():
    vary = {"population.shares.Rock": [1, 0.6]}
    table = popsim.sweep("rock-paper-scissors", vary, {"duration": 10}, measure="equation").table
    assert table.drop_duplicates("point")["settled"].tolist() == [True, False]


def test_a_point_whose_path_ends_early_fails_alone():
    result = sweep(MATRIX, {"a": [1, 2], "theory_steps": [3, 10**6]})
    errors = result.table.drop_duplicates("point")["error"]
    assert errors.str.contains("run.theory_steps").fillna(False).tolist() == [True, False] * 2
    assert result.paths["point"].unique().tolist() == [1, 3]


def test_the_curves_of_all_values_are_drawn_saved_and_resumed(tmp_path):
    vary = {"population.shares.A": [1e-6, 0.5, 0.9]}
    result = sweep(MATRIX, vary, out=tmp_path)
    (panel,) = popsim.load(tmp_path).plot("paths").axes
    curves = np.array([line.get_ydata() for line in panel.lines])
    assert curves[:, 0] == pytest.approx(vary["population.shares.A"])
    finals = result.table.query("measure == 'final_share' and strategy == 'A'")["mean"]
    assert curves[:, -1] == pytest.approx(finals.to_numpy())
    assert sweep(MATRIX, vary, out=tmp_path).resumed == 3


def test_a_map_shows_who_survives_but_no_curves():
    game = {"game": {"parameters": {"s": 0, "t": 0}, "payoffs": [[1, "s"], ["t", 0]]}}
    game["game"]["strategies"] = ["C", "D"]
    vary = {"s": "-0.95:0.95:16", "t": "0.05:1.95:16"}
    result = popsim.sweep(
        game, vary, {"duration": 1_000, "record_every": 10**4}, measure="equation"
    )
    points = result.table.drop_duplicates("point").query("s > 0 or t > 1")
    known = np.where(points["s"] < 0, "D", np.where(points["t"] < 1, "C", "C+D"))
    assert points["survivors"].tolist() == known.tolist()
    assert list(result.figures()) == ["sweep", "phases"]
    with pytest.raises(ScenarioError, match="at most 250"):
        result.plot("paths")


def test_what_belongs_to_agents_is_refused():
    with pytest.raises(ScenarioError, match="no effect"):
        sweep(MATRIX, {"seed": [1, 2]})
    with pytest.raises(ScenarioError, match="no effect"):
        sweep(MATRIX, {"a": [1, 2]}, replicates=3)
    assert "run.seed is left out" in sweep(MATRIX, {"a": [1, 2]}, {"seed": 1}).report()


def test_a_long_cycle_has_the_right_average_and_never_seems_settled():
    """At 200 records, these durations would each show about one phase of the cycle."""
    cycle = {
        "game": {"payoffs": [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]},
        "population": {"shares": {"A": 0.605138}},
        "revision": {"alpha": 2, "beta": 0.5},
    }
    table = popsim.sweep(cycle, {"duration": [2390, 2400]}, measure="equation").table
    assert list(table.query("measure == 'share'")["mean"]) == pytest.approx([1 / 3] * 6, abs=0.003)
    assert not table["settled"].any()
