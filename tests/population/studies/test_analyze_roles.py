"""Equilibria, rest points and portraits of three or more roles."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.optimize import fsolve

import popsim
from popsim.plots.cube import DIRECTIONS
from popsim.theory.equilibria import roles
from tests.figures import assert_shows


def analyze(payoffs, **options):
    return popsim.analyze(np.array(payoffs), **{"dynamics": False} | options)


def as_fractions(state):
    return [[Fraction(share) for share in mix] for mix in state]


def earnings(payoffs, state, role):
    """Of each of the role's strategies, against the others' mixes."""
    table = np.moveaxis(payoffs[..., role], role, 0)
    for mix in reversed([mix for other, mix in enumerate(state) if other != role]):
        table = table @ np.array(mix)
    return table


def greatest_gain(payoffs, state):
    earned = [earnings(payoffs, state, role) for role in range(len(state))]
    return max(max(each) - each @ np.array(mix) for each, mix in zip(earned, state, strict=True))


def test_a_game_with_the_most_equilibria_that_a_cube_can_have():
    """McKelvey and McLennan's example."""
    payoffs = np.zeros((2, 2, 2, 3), int)
    payoffs[0, 0, 0], payoffs[1, 1, 0] = (9, 8, 12), (9, 8, 2)
    payoffs[1, 0, 1] = payoffs[0, 1, 1] = 3, 4, 6
    summary = analyze(payoffs).summary
    firsts = {" ".join(mix[0] for mix in state) for state in summary["nash"]}
    pure = {"1 1 1", "1 0 0", "0 1 0", "0 0 1"}
    mixed = {"0 1/4 1/3", "1/3 1 1/4", "1/2 1/2 1", "2/5 1/2 1/3", "1/2 2/5 1/4"}
    assert firsts == pure | mixed
    assert summary["nash_complete"]
    assert summary["nash_payoffs"][0] == ["9", "8", "12"]


@pytest.mark.parametrize("sizes", [(2, 2, 2), (3, 2, 2), (3, 3, 2), (2, 2, 2, 2)])
def test_random_games_have_an_odd_number_and_a_search_finds_no_other(sizes):
    rng, mixed = np.random.default_rng(sum(sizes)), 0

    def as_state(weights):
        return [each / each.sum() for each in np.split(np.abs(weights), np.cumsum(sizes)[:-1])]

    def regrets(weights, payoffs):
        """Zero just at an equilibrium: each strategy is unused, or earns as much as the best."""
        state, found = as_state(weights), []
        for role, mix in enumerate(state):
            earned = earnings(payoffs, state, role) / 1_000
            found += list(np.minimum(mix, earned.max() - earned))
        return found

    for _ in range(5):
        payoffs = rng.integers(-999, 1_000, (*sizes, len(sizes)))
        summary = analyze(payoffs).summary
        listed = [as_fractions(state) for state in summary["nash"]]
        assert summary["nash_complete"]
        assert len(listed) % 2 == 1
        assert max(greatest_gain(payoffs, state) for state in listed) < 1e-9
        places = np.array([np.concatenate(state) for state in listed], float)
        for start in rng.uniform(size=(10, sum(sizes))):
            state = as_state(fsolve(regrets, start, (payoffs,), full_output=True)[0])
            if greatest_gain(payoffs, state) < 1e-7:
                assert np.abs(places - np.concatenate(state)).max(axis=1).min() < 1e-5
                mixed += min(mix.max() for mix in state) < 0.999
    assert mixed


def test_a_third_role_with_a_dominant_strategy_leaves_the_equilibria_of_two():
    rng = np.random.default_rng(3)
    for _ in range(10):
        row, column = rng.integers(-99, 100, (2, 3, 3))
        payoffs = rng.integers(-99, 0, (3, 3, 2, 3))
        payoffs[:, :, 0] = np.stack([row, column, 0 * row], axis=-1)
        two = popsim.analyze({"game": {"payoffs": row, "column_payoffs": column}}, dynamics=False)
        expected = [[*state, ["1", "0"]] for state in two.summary["nash"]]
        assert sorted(analyze(payoffs).summary["nash"]) == sorted(expected)


def test_the_regulators_rest_points():
    summary = popsim.analyze("regulator").summary
    points = {" ".join(mix[0] for mix in each["state"]): each for each in summary["rest_points"]}
    corners = set(map(" ".join, product("01", repeat=3)))
    assert set(points) == corners | {"1/2 1/2 0", "1/3 2/3 1/2"}
    assert summary["rest_points_complete"]
    assert summary["rest_continua"] == [[[["0", "1"]], [["1", "0"], ["0", "1"]], [["1", "0"]]]]
    assert summary["nash"] == [points["1/3 2/3 1/2"]["state"]]
    expected = {
        "1/2 1/2 0": [[0, -1], [0, 1], [0.5, 0]],
        "1/3 2/3 1/2": [[-0.131296, 0], [0.065648, -1.060208], [0.065648, 1.060208]],
    }
    for state, eigenvalues in expected.items():
        found = np.array(sorted(points[state]["eigenvalues"]))
        assert found == pytest.approx(np.array(eigenvalues), abs=1e-6)


def test_a_roles_own_rate_scales_its_eigenvalue():
    analysis = popsim.analyze("regulator", {"fine": 1, "populations.Public.alpha": 10})
    (corner,) = (each for each in analysis.summary["rest_points"] if each["kind"] == "attractor")
    assert corner["state"] == [["1", "0"], ["0", "1"], ["1", "0"]]
    # cost - fine - trust, fine - upkeep, and ten times effort - reward
    assert sorted(real for real, _ in corner["eigenvalues"]) == [-20, -3, -1]
    assert [each["share"] for each in analysis.summary["basins"]] == [1]
    assert "Public 10" in analysis.report()


def test_an_indifferent_role_gives_a_continuum_that_ends_where_another_would_switch():
    game = {
        "roles": {"A": ["Up", "Down"], "B": ["Left", "Right"], "C": ["In", "Out"]},
        "payoffs": {"Up": 0, "Down": 0, "Left": "3*count.Up", "Right": 1, "In": 1, "Out": 0},
    }
    summary = popsim.analyze({"game": game}, dynamics=False).summary
    ends = {" ".join(mix[0] for mix in state) for state in summary["nash"]}
    assert ends == {"1 1 1", "1/3 1 1", "1/3 0 1", "0 0 1"}
    assert len(summary["nash_continua"]) == 3


def test_a_curved_continuum_adds_its_corners_and_none_of_its_samples():
    """Against the second's B, a region of the others' mixes is bounded by `2*x_B*z_A = 1`."""
    payoffs = np.reshape(list(map(int, "111110100000101110111001")), (2, 2, 2, 3))
    summary = analyze(payoffs).summary
    assert any(summary["nash_conditions"])
    assert [["0", "1"], ["0", "1"], ["1/2", "1/2"]] in summary["nash"]
    assert {share for state in summary["nash"] for mix in state for share in mix} <= {
        "0",
        "1/2",
        "1",
    }
    assert all(greatest_gain(payoffs, as_fractions(state)) == 0 for state in summary["nash"])


def test_a_list_that_was_cut_short_says_so_and_has_every_pure_equilibrium(monkeypatch):
    monkeypatch.setattr(roles, "MOST_SUPPORTS", 0)
    unanimous = np.zeros((2, 2, 2, 3), int)
    unanimous[0, 0, 0] = unanimous[1, 1, 1] = 1
    analysis = analyze(unanimous)
    assert not analysis.summary["nash_complete"]
    assert list(analysis.nash["kind"]) == ["strict", "strict"]
    assert "not proved complete" in analysis.report()


def test_the_cube_shows_the_runs_and_the_equilibrium():
    analysis = popsim.analyze("three-player-pennies", {"size": 100, "replicates": 1}, agents=True)
    figure = analysis.plot("portrait")
    heads = analysis.trajectory.query("strategy == 'Heads'")["share"].to_numpy().reshape(-1, 3)
    assert_shows(figure, (heads @ DIRECTIONS)[:, 1])
    marked = np.vstack([line.get_xydata() for line in figure.axes[0].lines if line.get_marker()])
    assert np.abs(marked - [0.5, 0.5, 0.5] @ DIRECTIONS).max(axis=1).min() < 1e-12
    assert "Share of Heads (Third)" in [text.get_text() for text in figure.axes[0].texts]
