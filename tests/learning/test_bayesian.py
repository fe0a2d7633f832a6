from functools import cache

import numpy as np
import pytest

import popsim
from popsim.games.matrix import Game
from popsim.scenario.machines import read_entries, read_machine
from tests.learning.playing import DILEMMA, actions, play, scenario, script


def bayesian(hypotheses, **keys):
    return {"learner": "bayesian", "hypotheses": hypotheses, **keys}


def test_the_posterior_over_kalai_and_lehrers_family():
    prior = np.array([1, 2, 3, 4, 5, 60])
    listed = [{"learner": "kalai-lehrer", "until": t, "weight": w} for t, w in enumerate(prior[:5])]
    listed = [entry | {"name": f"g{entry['until']}"} for entry in listed]
    result = play(
        DILEMMA, bayesian([*listed, {"learner": "grim-trigger", "weight": 60}]), "grim-trigger", 4
    )
    assert actions(result, "row") == ["C"] * 4
    for t in range(4):
        left = prior * (np.arange(6) > t)
        posterior = result.beliefs.query("round == @t + 1")["probability"]
        assert posterior.tolist() == pytest.approx(left / left.sum())


@pytest.mark.parametrize(("discount", "action"), [(0.49, "D"), (0.51, "C"), (0.99, "C")])
def test_the_best_response_to_grim_trigger_turns_at_one_half(discount, action):
    result = play(DILEMMA | {"discount": discount}, bayesian(["grim-trigger"]), "grim-trigger", 5)
    assert actions(result, "row") == [action] * 5


def test_it_defects_just_before_a_known_end():
    other = {"learner": "kalai-lehrer", "until": 4}
    assert "".join(actions(play(DILEMMA, bayesian([other]), other, 6), "row")) == "CCCDDD"


def test_it_probes_when_what_it_would_learn_is_worth_the_risk():
    def moves(pushover):
        prior = {"C": pushover, "tit-for-tat": 1 - pushover}
        game = {"strategies": ["C", "D"], "payoffs": [[3, 0], [4, 1]]}
        return "".join(actions(play(game, bayesian(prior), "tit-for-tat", 5), "row"))

    assert moves(0.5) == "DCCCC"
    assert moves(0.01) == "CCCCC"


def searched_value(machines, prior, discount, depth):
    """The best discounted payoff over `depth` rounds, by searching every history."""

    @cache
    def value(states, weights, left):
        if not left or not any(weights):
            return 0.0
        worth = [0.0, 0.0]
        for own, other in np.ndindex(2, 2):
            pairs = list(zip(machines, states, strict=True))
            joint = tuple(
                w * float(m.played[s][other]) for w, (m, s) in zip(weights, pairs, strict=True)
            )
            later = value(tuple(m.after(s, other, own) for m, s in pairs), joint, left - 1)
            worth[own] += sum(joint) * DILEMMA["payoffs"][own][other] + discount * later
        return max(worth)

    return value((0,) * len(machines), prior, depth)


@pytest.mark.parametrize(("errors", "discount", "depth"), [(0, 0.8, 80), (0.1, 0.55, 9)])
def test_plans_are_worth_what_a_full_search_finds(errors, discount, depth):
    listed = [{"learner": "limited-punishment", "length": [0, 1, 3]}, "grim-trigger", "D"]
    keys, stage = bayesian(listed, assumed_errors=errors), Game.of(**DILEMMA)
    model = popsim.LearningModel(scenario(DILEMMA | {"discount": discount}, keys, "grim-trigger"))
    learner = model.match.learners[0]
    planned = learner.plans[:, learner.hidden].mean(axis=1).max() * 3 / (1 - discount)
    machines = [
        read_machine(k | {"errors": errors}, stage, "") for _, k in read_entries(listed, stage, "")
    ]
    searched = searched_value(machines, (0.2,) * 5, discount, depth)
    assert searched - 1e-6 <= planned <= searched + 3 * discount**depth / (1 - discount) + 1e-9
    assert learner.exact == (errors == 0)


def test_an_impossible_observation_is_explained_and_assumed_errors_allow_it():
    with pytest.raises(
        popsim.ScenarioError, match=r"row\.hypotheses: .* in round 3,.*assumed_errors"
    ):
        play(DILEMMA, bayesian(["tit-for-tat", "grim-trigger"]), script("CCD"), 3)
    lenient = bayesian(["tit-for-tat", "grim-trigger"], assumed_errors=0.01)
    assert "approximate" in play(DILEMMA, lenient, script("CCD"), 30).report()


def test_a_hypothesis_survives_any_run_of_bad_luck():
    coin = {"learner": "stationary", "mix": [0.01, 0.99]}
    result = play(DILEMMA, bayesian(["C", coin]), script("C" * 999 + "D"), 1_000)
    assert result.summary["row"]["beliefs"] == {"C": 0, "stationary": 1}


@pytest.mark.parametrize("hypotheses", [{"C": 0, "D": 0}, [], ["tit-for-tot"], ["C", "C"], 3])
def test_bad_hypotheses_are_named(hypotheses):
    with pytest.raises(popsim.ScenarioError, match=r"row\.hypotheses"):
        play(DILEMMA, bayesian(hypotheses), "tit-for-tat")


@pytest.mark.parametrize(("discount", "cooperation"), [(0.42, 0.3), (0.45, 0.7)])
def test_the_plan_allows_for_the_learners_own_errors(discount, cooperation):
    """With errors e, cooperating with a grim trigger pays from the discount 1 / (2 + e) up."""
    grim = {"learner": "grim-trigger", "trigger": "opponent"}
    game = DILEMMA | {"discount": discount}
    result = play(game, bayesian([grim], errors=0.3), grim, 1, replicates=300)
    assert result.summary["row"]["frequencies"]["C"] == pytest.approx(cooperation, abs=0.12)


def test_a_ruinous_action_does_not_blur_the_others():
    result = play({"payoffs": [[1, 1, 1], [2, 2, 2], [-1e10] * 3]}, "bayesian", "stationary", 5)
    assert actions(result, "row") == ["B"] * 5


@pytest.mark.parametrize("family", [range(3), np.arange(3)])
def test_a_family_given_as_a_range_or_array_is_saved_and_replayed(family, tmp_path):
    row = bayesian(["C", {"learner": "kalai-lehrer", "until": family, "weight": 2}])
    result = play(DILEMMA, row, "grim-trigger", 5)
    result.scenario.save(tmp_path)
    assert popsim.run(tmp_path).beliefs.equals(result.beliefs)
    assert result.beliefs.query("round == 0")["probability"].tolist() == pytest.approx(
        [1 / 7, 2 / 7, 2 / 7, 2 / 7]
    )
