"""Rest points, their eigenvalues and their conditions."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
import sympy
from scipy.optimize import fsolve
from sympy import I, Rational

import popsim
from popsim.population.studies.equations import call
from popsim.theory.symbolic.points import rest_points
from popsim.theory.symbolic.spectrum import grows, hurwitz
from tests.population.studies.equations.games import GAMES, field, scenario

HALF, THIRD = Rational(1, 2), Rational(1, 3)


@pytest.fixture
def derive(monkeypatch):
    """`popsim.equations` without its second process, which takes half a second to start."""

    def search(system, faces, seconds):
        return [rest_points(system, face) for face in faces]

    monkeypatch.setattr(call, "search", search)
    return popsim.equations


def existing(result):
    """By their coordinates at the scenario's own values."""
    return {
        tuple(point.state[name].subs(result.values) for name in result.drift): point
        for point in result.points
        if point.verdict != "absent"
    }


def in_order(values):
    return sorted(map(complex, values), key=lambda each: (round(each.real, 5), each.imag))


@pytest.fixture(scope="module")
def regulator():
    with ThreadPoolExecutor(1) as pool:  # a signal could not bound its time there
        return pool.submit(popsim.equations, "regulator", seconds=600).result()


def test_the_regulators_corners(regulator):
    names = ("fine", "cost", "upkeep", "reward", "effort", "trust")
    fine, cost, upkeep, reward, effort, trust = (regulator.symbols[name] for name in names)
    table = {
        (0, 0, 0): [fine - cost, -upkeep, reward - effort],
        (0, 0, 1): [fine + trust - cost, fine / 2 - upkeep, effort - reward],
        (1, 0, 1): [cost - fine - trust, fine - upkeep, effort - reward],
        (1, 1, 0): [cost, upkeep - fine, -effort],
    }
    points = existing(regulator)
    assert list(regulator.drift) == ["Audit", "Comply", "Report"]
    assert {state: points[state].eigenvalues for state in table} == table
    assert points[0, 0, 0].stable_if == (cost > fine) & (upkeep > 0) & (effort > reward)


def test_the_regulator_comes_out_whole(regulator):
    points, comply = existing(regulator), regulator.symbols["Comply"]
    edge, on_face, inside = (0, comply, 1), (HALF, HALF, 0), (THIRD, 2 * THIRD, HALF)
    assert regulator.summary["complete"]
    assert set(points) == {*product((0, 1), repeat=3), edge, on_face, inside}
    assert {point.verdict for point in points.values()} == {"unstable"}

    def eigenvalues(state):
        return [each.subs(regulator.values) for each in points[state].eigenvalues]

    assert set(eigenvalues(on_face)) == {I, -I, HALF}
    expected = [-0.131296, 0.065648 - 1.060208j, 0.065648 + 1.060208j]
    assert in_order(eigenvalues(inside)) == pytest.approx(expected, abs=1e-6)
    # The edge rests only because fine/2 happens to equal upkeep.
    halfway = points[edge].exists_if.subs(comply, HALF)
    assert halfway == sympy.Eq(regulator.symbols["fine"], 2 * regulator.symbols["upkeep"])


SOLVED = {
    **{name: GAMES[name] for name in ("matrix", "two matrices", "matrix of mutations")},
    "square roots": GAMES["table of groups"],
    "volunteers": scenario(
        {"group_size": 4, "payoffs": {"V": "a - c", "N": "a*(count.V > 0)"}},
    ),
    "kink": field("min(a, 2*share.A)", "b - c*share.A"),
    "cubic": scenario(
        {"payoffs": {"A": "a - share.A - 3*m", "B": 0}},
        environment={
            "n": {"start": 0.5, "range": [0, 1], "rate": "b*(share.A - n)"},
            "m": {"start": 0.5, "range": [0, 1], "rate": "c*(n - m)"},
        },
    ),
}


@pytest.mark.parametrize("name", SOLVED)
def test_points_and_conditions_hold_for_random_parameters(derive, name):
    """Against a search for zeros of the drift, and against NumPy's eigenvalues."""
    result, rng = derive(SOLVED[name]), np.random.default_rng(2)
    assert result.summary["complete"]
    coordinates = [result.symbols[key] for key in result.drift]
    arguments = [coordinates, *result.values]
    drift = sympy.lambdify(arguments, list(result.drift.values()))
    jacobian = sympy.lambdify(arguments, result.jacobian)
    last_shares = [role[-1] for role in result.scenario.game.numbers]
    role_of = np.delete(result.scenario.population_of, last_shares)
    for _ in range(6):
        values = {symbol: Rational(int(rng.integers(50, 950)), 997) for symbol in result.values}
        floats, listed = tuple(map(float, values.values())), []
        for point in result.points:
            if point.exists_if.subs(values):
                listed.append([float(point.state[key].subs(values)) for key in result.drift])
                assert drift(listed[-1], *floats) == pytest.approx([0] * len(coordinates), abs=1e-9)
                expected = np.linalg.eigvals(jacobian(listed[-1], *floats))
                found = [each.subs(values) for each in point.eigenvalues]
                assert in_order(found) == pytest.approx(in_order(expected), abs=1e-6)
                assert bool(point.stable_if.subs(values)) == (expected.real.max() < -1e-9)
        assert np.min(listed) >= 0
        assert np.max(listed) <= 1
        for start in rng.uniform(size=(30, len(coordinates))):
            end, details, *_ = fsolve(drift, start, floats, full_output=True, xtol=1e-13)
            totals = np.bincount(role_of, end[: len(role_of)])
            inside = end.min() > -1e-9 and max(*totals, *end) < 1 + 1e-9
            if inside and np.abs(details["fvec"]).max() < 1e-14:
                assert np.abs(np.array(listed) - end).max(axis=1).min() < 1e-5


def test_routh_hurwitz_finds_where_a_delayed_feedback_starts_to_cycle(derive):
    """Inside, `(λ + s)(λ + b)(λ + c) + 9*s*b*c` is the characteristic polynomial, s = x(1 - x)."""
    overrides = {"game.payoffs.A": "a - share.A - 9*m", "a": 5, "beta": 0.01, "alpha": 100}
    result = derive(SOLVED["cubic"], overrides | {"b": 0.25, "c": 0.25})
    inside = existing(result)[HALF, HALF, HALF]
    assert inside.verdict == "unstable"  # with equal rates, a gain above 8 is too much
    a, b, c = (result.symbols[name] for name in "abc")
    assert inside.stable_if.subs({a: 5, b: 1, c: 1})
    assert not inside.stable_if.subs({a: 5, b: HALF / 2, c: HALF / 2})


@pytest.mark.parametrize(
    ("source", "overrides", "state", "verdict"),
    [
        ("hawk-dove", {}, (Rational(3, 5),), "stable"),
        ("hawk-dove", {"cost": 3}, (1,), "undecided"),  # the eigenvalue is 0
        ("oscillating-commons", {}, (THIRD, HALF), "undecided"),  # a center
        (
            field("share.A > 0", 0.5),
            {},
            (0,),
            "undecided",
        ),  # at 0 it earns less, and beside it more
        (field("sqrt(share.A) - 1", 0), {}, (0,), "stable"),
        (field("max(1 - 2*share.A, 2*share.A - 1)", 0), {}, (HALF,), "undecided"),  # on the kink
        (GAMES["environment"], {}, (0, 0), "unstable"),  # n is held at 0, but A invades
        (GAMES["environment"], {"a": 0.1}, (0, 0), "stable"),
    ],
)
def test_verdicts(derive, source, overrides, state, verdict):
    result = derive(source, overrides)
    point = existing(result)[state]
    assert point.verdict == verdict
    assert bool(point.stable_if.subs(result.values)) == (verdict == "stable")
    words = {"stable": " stable", "unstable": "not stable", "undecided": "does not decide"}
    about_it = result.report().split("\n\n  E")[1 + result.points.index(point)].split("\n\n")[0]
    assert about_it.endswith(words[verdict])
    assert about_it.endswith("not stable") == (verdict == "unstable")


def test_a_continuum_says_which_part_is_unstable(derive):
    result = derive({"game": {"payoffs": [[1, 1, 0], [1, 1, 0], [3, 0, 0]]}})
    line = existing(result)[result.symbols["A"], 1 - result.symbols["A"]]
    assert (line.stable_if, line.verdict) == (sympy.false, "undecided")
    assert "not stable where 3*x_A > 1; elsewhere linearization does not" in result.report()


@pytest.mark.parametrize(
    ("roots", "stable", "growing"),
    [
        ([-1, -2, -1 + I, -1 - I, -3], True, False),
        ([-1, I, -I], False, False),
        ([I, -I, 2 * I, -2 * I], False, False),
        ([1 + 3 * I, 1 - 3 * I, -1 + 3 * I, -1 - 3 * I], False, True),  # no condition is negative
        ([-5, 1 + 9 * I, 1 - 9 * I], False, True),  # every coefficient is positive
    ],
)
def test_polynomials_with_planted_roots(roots, stable, growing):
    x = sympy.Symbol("x")
    polynomial = sympy.Poly(sympy.expand(sympy.Mul(*(x - root for root in roots))), x).all_coeffs()
    assert all(each > 0 for each in hurwitz(polynomial)) == stable
    assert grows(polynomial, {}) == growing


def test_faces_without_a_closed_form_are_named(derive):
    result = derive("loners")
    assert not result.summary["complete"]
    assert "Not solved, as it leads to a polynomial of degree 3: [C + D + L]." in result.report()
    (unsolved,) = derive(GAMES["field"]).summary["unsolved"]
    assert unsolved == {"face": "A + B", "reason": "its equations are not polynomial"}


def test_a_search_that_would_take_years_ends_with_the_pure_states():
    jumps = " + ".join(f"a*(share.A > {k}/41)" for k in range(1, 41))  # 2**40 cases
    result = popsim.equations(field(jumps, revision={"beta": 0.01, "alpha": 100}), seconds=1.5)
    assert [point.state["A"] for point in result.points] == [0, 1]
    assert result.summary["unsolved"] == [{"face": "A + B", "reason": "the time ran out"}]


@pytest.mark.parametrize("power", ["0.88", "0.888"])
def test_the_powers_of_prospect_theory_stay_whole(derive, power):
    payoffs = [[f"R**{power} - C**{power}", 0], [0, 1]]
    result = derive({"game": {"payoffs": payoffs, "parameters": {"R": 5, "C": 2}}})
    gain, loss = (result.symbols[name] ** Rational(power) for name in "RC")
    assert result.points[1].stable_if == (gain > loss)
    assert result.summary["points"][1]["stable_if"] == f"R**{power} > C**{power}"
    assert result.points[2].state["A"] == 1 / (1 + gain - loss)
    assert result.summary["complete"]


def test_a_point_on_a_jump_is_not_said_to_be_never_stable(derive):
    result = derive(field("floor(3*share.A) - a", 0))
    assert result.summary["points"][0]["stable_if"] == "not known, at a jump or kink"


def test_the_imaginary_unit_is_not_written_like_a_parameter(derive):
    payoffs = [["I", "I - 1", "I + 1"], ["I + 1", "I", "I - 1"], ["I - 1", "I + 1", "I"]]
    result = derive({"game": {"payoffs": payoffs, "parameters": {"I": 2}}})
    assert result.summary["points"][-1]["eigenvalues"][1] == "sqrt(3)*sqrt(-1)/3"
