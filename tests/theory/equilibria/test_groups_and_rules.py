from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_poly
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import expit

import popsim
from popsim.games.compositions import compositions
from popsim.games.matrix import Game
from popsim.games.population_game import PopulationGame
from popsim.population.load import load_scenario
from popsim.theory.dynamic import MeanDynamic
from popsim.theory.equilibria.real_roots import roots_within_unit
from popsim.theory.equilibria.rest_points import rest_set
from popsim.theory.equilibria.rests import _by_search, rests_of_game
from popsim.theory.equilibria.text import approximate
from tests.theory.equilibria.solved_games import PAYOFFS


def first_shares(points):
    return [(approximate(point["state"][0][0]), point["kind"]) for point in points]


def test_the_n_player_stag_hunt():
    game = {"kind": "stag-hunt", "group_size": 20, "multiplier": 12, "threshold": 10}
    summary = popsim.analyze({"game": game}).summary
    assert first_shares(summary["rest_points"]) == [
        (1, "repeller"),
        (0, "attractor"),
        (pytest.approx(0.40149, abs=5e-6), "repeller"),
        (pytest.approx(0.61688, abs=5e-6), "attractor"),
    ]
    assert summary["basins"][0]["share"] == pytest.approx(0.40149, abs=4 * 0.5 / 1_000**0.5)


def test_a_double_root_attracts_from_one_side_only():
    touching = PopulationGame((("A", "B"),), 3, ((4, -2, 1), (0, 0, 0)))  # A leads by (3x - 1)^2
    point = rests_of_game(touching).points[-1]
    assert (point.state[0][0], point.kind) == (Fraction(1, 3), "saddle")


@given(st.lists(st.fractions(-1, 2, max_denominator=12), max_size=7))
def test_roots_within_unit(planted):
    polynomial = fmpq_poly([-1, 0, 2])
    planted = [fmpq(*root.as_integer_ratio()) for root in planted]
    for root in planted:
        polynomial *= fmpq_poly([-root, 1])
    found = dict(roots_within_unit(polynomial))
    (irrational,) = found.keys() - set(planted)
    assert abs(2 * irrational**2 - 1) < fmpq(1, 2**90)
    assert found == {irrational: 1} | {r: planted.count(r) for r in planted if 0 < r < 1}


def test_groups_that_sum_pairwise_games_have_the_pairwise_rest_points():
    game = Game.of(PAYOFFS["zeeman"])
    payoffs = [
        [sum(row[k] for k in rest) / 3 for rest in compositions(3, 3)] for row in game.payoffs
    ]
    found = rests_of_game(PopulationGame((game.strategies,), 4, payoffs)).points
    for point, exact in zip(found, rest_set(game).points, strict=True):
        assert point.kind == exact.kind
        assert np.array(point.state, float) == pytest.approx(np.array(exact.state, float))
        assert point.eigenvalues == pytest.approx(exact.eigenvalues, abs=1e-4)


@pytest.mark.parametrize("seed", range(12))
def test_the_numerical_search_agrees_with_the_exact_one(seed):
    payoffs = np.random.default_rng(seed).random((2, 3, 3))
    game = Game.of(*payoffs[:, :2, :2]) if seed % 3 else Game.of(payoffs[0])
    found = _by_search(MeanDynamic(load_scenario(game).process()), start=None).points
    exact = rest_set(game).points
    assert [point.kind for point in found] == [point.kind for point in exact]
    for point, wanted in zip(found, exact, strict=True):
        assert np.hstack(point.state) == pytest.approx(np.hstack(wanted.state).astype(float))


def test_logit_rests_at_its_own_fixed_point():
    summary = popsim.analyze("hawk-dove", {"revision.rule": "logit"}).summary
    expected = brentq(lambda x: expit(3 - 5 * x) - x, 0, 1)
    assert first_shares(summary["rule_rest_points"]) == [(pytest.approx(expected), "attractor")]


def test_a_dynamic_that_jumps_rests_at_the_jump():
    summary = popsim.analyze([[4, 0], [3, 3]], {"revision.rule": "best-response"}).summary
    assert first_shares(summary["rule_rest_points"]) == [
        (1, "attractor"),
        (0, "attractor"),
        (0.75, "repeller"),
    ]
