import sys
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import popsim
from popsim.games.matrix import Game
from popsim.games.repeated import Encounter
from popsim.learning.theory import incentives
from popsim.learning.theory.commitment import mixed_commitment
from popsim.scenario.machines import read_machine
from tests.learning.playing import DILEMMA, bimatrices, play, scenario

AXELROD = {"strategies": ["C", "D"], "payoffs": [[3, 0], [5, 1]]}


def pair(game, row, column=None, rounds=10):
    return popsim.analyze(scenario(game, row, column or row, rounds), starts=0).summary["pair"]


def test_grim_trigger_and_tit_for_tat_are_nash_from_one_half():
    grim, tit = pair(DILEMMA, "grim-trigger"), pair(DILEMMA, "tit-for-tat")
    assert grim["nash_discounts"] == tit["nash_discounts"] == [["1/2", "1"]]
    assert grim["subgame_perfect_discounts"] == [["1/2", "1"]]
    assert tit["subgame_perfect_discounts"] == [["1/2", "1/2"]]
    assert (tit["nash"], tit["subgame_perfect"]) == (True, False)
    assert (grim["discounted"], grim["total"]) == (["20", "20"], ["20", "20"])
    assert grim["best_reply_total"] == ["21", "21"]
    assert not pair(DILEMMA | {"discount": 0.49}, "grim-trigger")["nash"]
    assert pair(DILEMMA | {"discount": 0.5}, "grim-trigger")["nash"]


def test_thresholds_that_are_irrational_or_set_by_alternating():
    short = pair(DILEMMA, {"learner": "limited-punishment", "length": 2})
    assert short["subgame_perfect_discounts"] == [[pytest.approx((5**0.5 - 1) / 2), "1"]]
    assert pair(DILEMMA, {"learner": "limited-punishment", "length": 1})["nash_discounts"] == []
    assert pair(AXELROD, "tit-for-tat")["nash_discounts"] == [["2/3", "1"]]


def test_limit_averages_with_errors_are_exact_and_match_play():
    for name, exact in {"tit-for-tat": "9/4", "win-stay-lose-shift": "737773/250000"}.items():
        keys = {"learner": name, "errors": 0.01}
        assert pair(AXELROD, keys)["limit_average"] == [exact, exact]
        played = play(AXELROD, keys, keys, 2_000_000).summary["row"]["average_payoff"]
        assert played == pytest.approx(float(Fraction(exact)), abs=0.02)


MEMORY_ONE = st.lists(st.sampled_from([0, 1, "1/2", "1/5"]), min_size=5, max_size=5)


def memory_one(stage, chances):
    keys = {"learner": "memory-one", "opening": chances[0], "chances": chances[1:]}
    return read_machine(keys, stage, "")


@given(MEMORY_ONE, MEMORY_ONE, st.sampled_from([Fraction(1, 10), Fraction(3, 5), Fraction(9, 10)]))
def test_nash_agrees_with_trying_every_pure_memory_one_reply(own, other, discount):
    stage = Game.of(**AXELROD)
    encounter = Encounter(stage, memory_one(stage, own), memory_one(stage, other))
    replies = [memory_one(stage, list(chances)) for chances in product((0, 1), repeat=5)]
    expected = all(
        Encounter(stage, reply, side.other).chain.per_round(discount)
        <= side.chain.per_round(discount)
        for side in (encounter, encounter.swapped())
        for reply in replies
    )
    stretches = incentives.discounts_where(incentives.nash_test(encounter))
    assert any(low <= discount <= high for low, high in stretches) == expected
    assert incentives.perfection_test(encounter)(discount)[0] <= expected


@given(MEMORY_ONE, MEMORY_ONE)
def test_the_three_kinds_of_payoff_agree(own, other):
    stage = Game.of(**AXELROD)
    chain = Encounter(stage, memory_one(stage, own), memory_one(stage, other)).chain
    each = np.diff([float(chain.total(rounds)) for rounds in range(41)])
    assert chain.per_round(Fraction(1, 2)) == pytest.approx(each @ 0.5 ** np.arange(1, 41))
    late = (chain.total(960) - chain.total(480)) / 480
    assert float(chain.per_round(Fraction(1))) == pytest.approx(float(late), abs=1e-3)


def test_a_value_may_have_more_digits_than_python_reads_from_text():
    # Matching five coins is worth 1/5 a round. The tiny terms only lengthen the exact value.
    payoffs = [
        [(i == j) + Fraction(1, 10**299 + (5 * i + j) ** 3) for j in range(5)] for i in range(5)
    ]
    losses = [[-payoff for payoff in row] for row in payoffs]
    game = {"strategies": list("abcde"), "payoffs": payoffs, "column_payoffs": losses}
    learners = scenario(game | {"discount": 0.5}, "q-learning", "q-learning", 10)
    summary = popsim.analyze(learners, starts=0).summary
    assert len(summary["value"].partition("/")[2]) > sys.get_int_max_str_digits()
    assert summary["values"] == {"stage": pytest.approx(2 / 5)}


def test_backward_induction_and_commitments():
    induction = popsim.analyze(scenario(DILEMMA, "q-learning", "q-learning", 7)).summary
    assert induction["backward_induction"] == {
        "unique": True,
        "every_round": [[["0", "1"], ["0", "1"]]],
        "totals": [["7", "7"]],
    }
    analysis = popsim.analyze("stackelberg")
    pure, mixed = analysis.summary["stackelberg"]["row"].values()
    assert pure == {"mix": ["1", "0"], "reply": "R", "payoff": "3", "follower_payoff": "2"}
    assert (mixed["mix"], mixed["payoff"]) == (["1/3", "2/3"], "11/3")
    assert analysis.summary["nash_payoffs"] == [["2", "1"]]
    assert "earns 11/3" in analysis.report()


@given(bimatrices())
def test_the_mixed_commitment_agrees_with_scipy(game):
    own, other = game
    programs = [
        linprog(-own[:, j], other.T - other[:, j], [0] * own.shape[1], [[1] * len(own)], [1])
        for j in range(own.shape[1])
    ]
    best = max(-program.fun for program in programs if program.success)
    assert float(mixed_commitment(Game.of(own, other)).payoff) == pytest.approx(best)


def test_repeated_strategies_become_a_population_game():
    game = AXELROD | {"repeated": {"strategies": ["D", "tit-for-tat"], "rounds": 10}}
    result = popsim.run({"game": game, "run": {"seed": 1, "duration": 30}})
    assert result.scenario.game.two_player.exact_matrix == [
        [1, Fraction(14, 10)],
        [Fraction(9, 10), 3],
    ]
    assert result.summary["final"]["tit-for-tat"] > 0.99
    assert popsim.analyze({"game": game}).summary["ess"] == [["1", "0"], ["0", "1"]]


def test_the_bridge_replays_from_its_file(tmp_path):
    result = popsim.run("tit-for-tat", {"run.duration": 1})
    result.scenario.save(tmp_path)
    assert popsim.run(tmp_path).trajectory.equals(result.trajectory)


def test_a_discount_or_error_rate_of_a_third_stays_exact():
    game = {"strategies": ["C", "D"], "payoffs": [[3, 0], [4, 1]], "discount": "1/3"}
    grim = pair(game, "grim-trigger")
    assert grim["nash_discounts"] == [["1/3", "1"]]
    assert (grim["nash"], grim["subgame_perfect"]) == (True, True)
    assert grim["discounted"] == ["9/2", "9/2"]
    clumsy = {"learner": "stationary", "mix": "C", "errors": "1/3"}
    assert pair(game, clumsy, "grim-trigger")["limit_average"] == ["1/3", "3"]


def test_the_total_of_a_long_noisy_script():
    noisy = {"learner": "sequence", "actions": ["C"] * 19 + ["D"], "errors": 0.1}
    found = pair(AXELROD, {"learner": "stationary", "mix": "C"}, noisy, rounds=41)
    cooperations = 39 * Fraction(9, 10) + 2 * Fraction(1, 10)
    assert Fraction(found["total"][0]) == 3 * cooperations
    assert Fraction(found["best_reply_total"][0]) == 41 + 4 * cooperations
