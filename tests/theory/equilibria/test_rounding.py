"""Verdicts survive arithmetic in floats and a change of order, or say that they might not."""

import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import popsim
from popsim.games.compositions import compositions
from popsim.theory.equilibria.minimax import minimax
from popsim.theory.equilibria.symmetric import cheap_ess

CENTER = np.array([[3, 2, 4], [4, 3, 2], [2, 4, 3]])
THIRDS = ["1/3"] * 3
# Few values make many ties.
GAMES = st.lists(st.integers(-2, 2), min_size=9, max_size=9).map(lambda c: np.reshape(c, (3, 3)))
# Digits from a generator, as Hypothesis itself favors simple floats.
FLOATS = st.integers(0, 10**6).map(lambda seed: np.random.default_rng(seed).uniform(0.1, 1))


def verdicts(game, order=(0, 1, 2)):
    """All that an analysis claims about states, with strategy `k` moved to `order[k]`."""
    summary = popsim.analyze(game, starts=0).summary

    def moved(mix):
        return tuple(mix[k] for k in np.argsort(order))

    return (
        {(moved(entry["mix"]), entry["stability"]) for entry in summary.get("equilibria", [])},
        {frozenset(map(moved, piece)) for piece in summary["nash_pieces"] or []},
        {tuple(map(moved, profile)) for profile in summary["nash"]},
        {(tuple(map(moved, point["state"])), point["kind"]) for point in summary["rest_points"]},
        summary["value"] is None,
    )


@pytest.mark.parametrize(
    "payoffs",
    [0.7 * CENTER, CENTER / 3, CENTER + 1 / 3, 0.7 * CENTER - 2.1, math.pi * CENTER + math.e],
)
def test_a_center_stays_a_center(payoffs):
    summary = popsim.analyze(payoffs).summary
    assert [(e["mix"], e["stability"]) for e in summary["equilibria"]] == [
        (THIRDS, "neutrally stable")
    ]
    assert summary["rest_points"][-1]["kind"] == "center"
    assert popsim.run(payoffs, {"run.duration": 0.1}).summary["ess"] == []


def test_a_center_in_a_workbook(tmp_path):
    pd.DataFrame(CENTER / 3, list("ABC"), list("ABC")).to_excel(tmp_path / "game.xlsx")
    assert verdicts(tmp_path / "game.xlsx") == verdicts(CENTER)


def test_computed_thirds_tie_as_typed_ones_do():
    computed = [[-1, 4, 2 / 3], [0, 2, 2 / 3], [-2 / 3, 10 / 3, 2 / 3]]
    typed = [[-1, 4, "2/3"], [0, 2, "2/3"], ["-2/3", "10/3", "2/3"]]
    assert popsim.analyze(computed).summary == popsim.analyze(typed).summary
    assert (("0", "0", "1"), "neutrally stable") in verdicts(computed)[0]


@given(GAMES, FLOATS, st.integers(-20, 20), FLOATS, st.sampled_from([0, -1, 100]))
def test_verdicts_survive_a_float_scale_and_constant(payoffs, digits, power, shift, times):
    scale = digits * 10.0**power
    assert verdicts(payoffs * scale + shift * times * scale) == verdicts(payoffs)


@given(GAMES, GAMES, FLOATS, FLOATS)
def test_each_role_may_have_a_scale_of_its_own(rows, columns, first, second):
    scaled = popsim.Game.of(rows * first + second, columns * second - first)
    assert verdicts(scaled)[:-1] == verdicts(popsim.Game.of(rows, columns))[:-1]


@given(GAMES, st.permutations(range(3)))
def test_order_changes_no_verdict(payoffs, order):
    assert verdicts(payoffs[np.ix_(order, order)], order) == verdicts(payoffs)


def test_a_rescaled_zero_sum_game_keeps_its_value():
    summary = popsim.analyze(popsim.Game.of(math.pi * np.array([[4, 1], [1, 2]]), zero_sum=True))
    assert summary.summary["minimax"] == [["1/4", "3/4"]] * 2


def test_a_typed_difference_is_kept_however_small():
    assert popsim.analyze([[1e-20, math.pi], [0, math.pi]]).summary["ess"] == [["1", "0"]]


@given(st.integers(0, 10**6))
def test_a_verdict_that_rests_on_a_last_digit_says_so(seed):
    a, b, c, shift = np.random.default_rng(seed).uniform(0.1, 3, 4)
    zero_sum = np.array([[0, -a, b], [a, 0, -c], [-b, c, 0]])
    assert popsim.analyze(zero_sum, starts=0).summary["notes"] == []
    assert "rest on the last digits" in popsim.analyze(zero_sum + shift, starts=0).report()
    assert not cheap_ess(popsim.Game.of(zero_sum + shift))


def test_random_payoffs_are_far_from_ties():
    generator = np.random.default_rng(0)
    assert popsim.analyze(generator.random((4, 4)), starts=0).summary["notes"] == []
    unchecked = popsim.analyze(generator.random((7, 7)), dynamics=False)
    assert "count by their last digit" in unchecked.report()


def test_a_group_games_corner_has_exact_eigenvalues():
    pairwise = np.array([[-2, 10, 0], [10, -2, 0], [0, 0, 0]])
    groups = [np.bincount(group, minlength=3) for group in compositions(3, 3)]
    table = [[*counts, *(pairwise @ counts - pairwise.diagonal())] for counts in groups]
    points = popsim.analyze({"game": {"table": np.array(table).tolist()}}).summary["rest_points"]
    assert [point["kind"] for point in points] == ["repeller", "repeller", "undecided", "attractor"]
    assert points[2]["state"] == [["0", "0", "1"]]
    assert points[2]["eigenvalues"] == [[0, 0], [0, 0]]


def test_a_failed_linear_program_leaves_the_work_to_exact_pivots(monkeypatch):
    payoffs = np.random.default_rng(0).integers(0, 9, (17, 17)).astype(object)
    value = minimax(payoffs).value
    failed = SimpleNamespace(success=False, x=None)
    monkeypatch.setattr("scipy.optimize.linprog", lambda *_: failed)
    assert minimax(payoffs).value == value


def test_a_payoff_that_just_misses_a_tie_is_noted_everywhere():
    payoffs = [[math.pi, math.e], [math.nextafter(math.pi, 4), math.sqrt(2)]]
    assert "rest on the last digits" in popsim.analyze(payoffs, dynamics=False).report()
    assert cheap_ess(popsim.Game.of(payoffs)) is None
    brief = {"run.duration": 0.1, "run.replicates": 1}
    invasion = popsim.invade(payoffs, brief, resident="A", mutant="B")
    assert "rests on the last digits" in invasion.report()


def test_equal_floats_tie_without_a_note():
    payoffs = [[math.pi, math.e], [math.pi, math.sqrt(2)]]
    assert popsim.analyze(payoffs).summary["notes"] == []
    assert cheap_ess(popsim.Game.of(payoffs)) == [(1, 0)]


@pytest.mark.parametrize("seed", range(6))
def test_a_double_rest_point_that_rounding_split_or_removed_is_noted(seed):
    root, *others = np.random.default_rng(seed).uniform(0.2, 0.8, 4).tolist()
    lead = [root**2, -root * (1 - root), (1 - root) ** 2]  # of the first strategy: (x - root)**2
    first, second = [0, *(np.add(others, lead).tolist())], [*others, 0]
    table = [[count, 3 - count, first[count], second[count]] for count in range(4)]
    assert "rest on the last digits" in popsim.analyze({"game": {"table": table}}).report()


@pytest.mark.parametrize("seed", range(6))
def test_a_run_names_no_ess_where_rounding_broke_a_line_of_equilibria(seed):
    # The third strategy earns what a blend of the others does.
    noise = np.random.default_rng(seed).uniform(0, 0.1, (2, 3))
    payoffs = np.array([[0, 1, 0], [1, 0, 2]]) + noise
    blend = payoffs[0] / math.e + payoffs[1] * (1 - 1 / math.e)
    assert cheap_ess(popsim.Game.of([*payoffs, blend])) is None
