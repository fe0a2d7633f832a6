from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_poly
from hypothesis import given
from scipy.integrate import solve_ivp
from scipy.stats import binomtest

from popsim.games.matrix import Game
from popsim.games.population_game import PopulationGame
from popsim.theory.equilibria.basins import Share, sample_basins
from popsim.theory.equilibria.eigenvalues import roots
from popsim.theory.equilibria.integers import centroid
from popsim.theory.equilibria.rest_points import rest_set
from tests.theory.equilibria.solved_games import PAYOFFS, matrix_pairs, mix, seeded, square_matrices

THIRDS, HALVES = mix("1/3", "1/3", "1/3"), mix("1/2", "1/2")


def point_at(game, *state):
    return next(point for point in rest_set(game).points if point.state == state)


@pytest.mark.parametrize("scale", [1, Fraction(1, 10**9), 10**9])
@pytest.mark.parametrize(
    ("name", "state", "kind"),
    [
        ("zeeman", THIRDS, "attractor"),
        ("zeeman", mix("4/5", 0, "1/5"), "saddle"),
        ("rps_zero_sum", THIRDS, "center"),
        ("rps_barely_good", THIRDS, "attractor"),
        ("rps_bad", THIRDS, "repeller"),
        ("nonstrict_pure_ess", mix(1, 0), "attractor"),
        ("weakly_dominated_nash", mix(0, 1), "repeller"),
        ("allc_alld_tft_10_rounds", mix(0, 0, 1), "undecided"),
    ],
)
def test_kinds(name, state, kind, scale):
    payoffs = np.array(Game.of(PAYOFFS[name]).exact_matrix) * scale + 5
    assert point_at(Game.of(payoffs), state).kind == kind


def test_zeemans_eigenvalues():
    spiral = complex(-1, 2**0.5) / 3
    found = point_at(Game.of(PAYOFFS["zeeman"]), THIRDS).eigenvalues
    assert found == pytest.approx([spiral, spiral.conjugate()], rel=1e-14)


def test_imaginary_eigenvalues_alone_make_no_center_beyond_the_plane():
    """The four-member hypercycle attracts, though two of its eigenvalues are imaginary."""
    point = point_at(Game.of(np.roll(np.identity(4), 1, axis=1)), mix(*["1/4"] * 4))
    assert [value.real for value in point.eigenvalues] == [0, 0, -0.25]
    assert point.kind == "undecided"


def test_zero_sum_games_have_centers_in_any_dimension():
    cycle = np.roll(np.identity(5), 1, axis=1)
    assert point_at(Game.of(cycle - cycle.T), mix(*["1/5"] * 5)).kind == "center"
    rescaled = Game.of(np.identity(3), 7 - 2 * np.identity(3))
    assert point_at(rescaled, THIRDS, THIRDS).kind == "center"
    unequal = Game.of(np.identity(3), [[-2, 1, 1], [0, -1, 1], [0, 1, -1]])
    assert rest_set(unequal).points[-1].kind != "center"


def test_two_populations():
    sexes = rest_set(Game.of([[2, 0], [0, 1]], [[1, 0], [0, 2]]))
    kinds = ["attractor", "repeller", "repeller", "attractor", "saddle"]
    assert [point.kind for point in sexes.points] == kinds
    assert sexes.points[-1].state == (mix("2/3", "1/3"), mix("1/3", "2/3"))
    assert point_at(Game.of([[1, -1], [-1, 1]], zero_sum=True), HALVES, HALVES).kind == "center"


def test_only_the_largest_continua_are_listed():
    def continua(name):
        return [each.parts for each in rest_set(Game.of(PAYOFFS[name])).continua]

    assert continua("all_zero") == [([mix(1, 0, 0), mix(0, 1, 0), mix(0, 0, 1)],)]
    assert continua("duplicate_dove") == [
        ([mix("1/2", "1/2", 0), mix("1/2", 0, "1/2")],),
        ([mix(0, 1, 0), mix(0, 0, 1)],),
    ]


def test_real_parts_have_exact_signs():
    tiny = fmpq(1, 10**40)
    barely_unstable = fmpq_poly([1 + tiny**2, -2 * tiny, 1])
    polynomial = barely_unstable * fmpq_poly([2, 0, 1]) ** 2 * fmpq_poly([0, -4, 0, 1])
    parts = sorted(root.real for root in roots(polynomial))
    assert parts == [-2, 0, 0, 0, 0, 0, pytest.approx(1e-40, abs=0), pytest.approx(1e-40, abs=0), 2]


def velocity(game, shares):
    sides = [game] if game.symmetric else [game, game.swapped()]
    parts = np.split(shares, [len(game.strategies)])[: len(sides)]
    earned = [side.matrix @ other for side, other in zip(sides, parts[::-1], strict=True)]
    return np.concatenate([x * (f - x @ f / x.sum()) for x, f in zip(parts, earned, strict=True)])


@seeded
@given(square_matrices.map(Game.of) | matrix_pairs.map(lambda pair: Game.of(*pair)))
def test_rest_points_rest_and_their_eigenvalues_are_the_jacobians(game):
    found = rest_set(game)
    for continuum in found.continua:
        middle = np.array(sum(map(centroid, continuum.parts), ()), float)
        assert velocity(game, middle) == pytest.approx(0, abs=1e-12)
    for point in found.points:
        shares = np.array(sum(point.state, ()), float)
        assert velocity(game, shares) == pytest.approx(0, abs=1e-12)
        nudges = 1e-20j * np.identity(len(shares))
        jacobian = np.array([velocity(game, shares + nudge).imag * 1e20 for nudge in nudges])
        expected = np.poly(point.eigenvalues + [0] * len(point.state))
        assert np.poly(jacobian) == pytest.approx(expected, abs=1e-8)


def basins(game, starts=2_000):
    points = rest_set(game).points
    ends = [tuple([m] for m in point.state) for point in points if point.kind == "attractor"]
    landmarks = [point.state for point in points]
    return sample_basins(PopulationGame.of_matrix(game), ends, landmarks, starts, seed=1)


@pytest.mark.parametrize(
    ("game", "first_basin"),
    [
        (Game.of([[4, 0], [3, 3]]), 1 / 4),
        (Game.of(np.array([[4, 0], [3, 3]], object) * Fraction(1, 10**9) + 10**9), 1 / 4),
        (Game.of([[2, 0], [0, 1]], [[1, 0], [0, 2]]), 1 / 2),
        (Game.of([[1, 0, 0], [0, 1, 0], [-1e9, -2e9, -3e9]]), 1 / 2),
        (Game.of([[1, 0], [0, 1e6]]), 1e-6),
    ],
)
def test_basin_sizes(game, first_basin):
    first, _, unsettled = basins(game)
    assert binomtest(round(first.share * 2_000), 2_000, first_basin).pvalue > 1e-3
    assert unsettled.share == 0


def test_each_start_ends_where_scipy_takes_it():
    game = Game.of(PAYOFFS["zeeman"])
    starts = np.random.default_rng(1).dirichlet(np.ones(3), 40)
    ends = [
        solve_ivp(lambda _, x: velocity(game, x), (0, 40), x, rtol=1e-7).y[0, -1] for x in starts
    ]
    assert basins(game, 40)[0].share == np.mean(np.array(ends) > 0.9)


def test_the_interval_is_wilsons():
    for hits in (0, 3, 50):
        expected = binomtest(hits, 50).proportion_ci(method="wilson")
        assert Share.of(hits, 50)[1:] == pytest.approx(tuple(expected), abs=1e-6)
