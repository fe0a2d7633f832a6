"""Bifurcations against values that are known on paper."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import binom

import popsim
from popsim import ScenarioError
from popsim.sweeps.bifurcations import line


def game(payoffs, strategies="AB", **parameters):
    return {"game": {"strategies": list(strategies), "payoffs": payoffs, "parameters": parameters}}


def gaining(gain):
    """A earns this much more than B, where `x` is its share."""
    return game({"A": gain.replace("x", "share.A"), "B": 0}, p=0.1)


HAWK_DOVE = game([["(v - c)/2", "v"], [0, "v/2"]], v=2, c=3)
CYCLIC = game([[0, "-loss", 1], [1, 0, "-loss"], ["-loss", 1, 0]], "RPS", loss=2)
# In groups of 20 with a quorum of 10, a cooperator's gain peaks at a share of 1/2. A tenth
# cooperator releases ten payments, and a later one adds its own.
FOLD = 20 / (10 * math.comb(19, 9) / 2**19 + 1 / 2)


def sweep(source, vary, overrides=None):
    return popsim.sweep(source, vary, overrides, measure="rest-points")


def found(*request):
    return [(each["value"], each["kind"]) for each in sweep(*request).summary["bifurcations"]]


def at(value, kind):
    return pytest.approx(value, rel=1e-7, abs=0), kind


@pytest.mark.parametrize("grid", [[5, 15], "5:15:50", [8, FOLD, 9], [FOLD, 12]])
def test_the_stag_hunt_of_groups_folds_at_a_half(grid):
    (fold,) = sweep("n-player-stag-hunt", {"multiplier": grid}).summary["bifurcations"]
    assert round(FOLD, 6) == 8.841848
    assert (fold["value"], fold["kind"]) == at(FOLD, "fold")
    assert fold["states"][0]["share.Cooperate"] == pytest.approx(0.5, abs=1e-5)
    assert (fold["before"], fold["after"]) == ("Defect", "Defect or Cooperate+Defect")


@pytest.mark.parametrize("grid", [[0.01, 0.9], "0:0.2:50", ["1/38", "1/19", "2/19"]])
def test_mutation_calms_a_cycle_at_a_hopf_bifurcation(grid):
    assert found(CYCLIC, {"mutation": grid}) == [at(1 / 19, "hopf")]


@pytest.mark.parametrize(
    ("v", "grid"),
    [
        (math.pi, [1, 7]),
        (math.pi, "1:7:200"),
        (2, [3, 1, 2]),
        (2, [2, 5]),
        (2, [-1, 2]),
        (1.234567e-6, [0, 1]),
        (12345.678, [1, 1e12]),
    ],
)
def test_doves_invade_once_the_cost_passes_the_prize(v, grid):
    assert found(HAWK_DOVE, {"c": grid}, {"v": v}) == [at(v, "transcritical")]


def test_several_bifurcations_lie_between_two_values():
    # At a multiplier of 20 a cooperator gets its own payment back.
    expected = [at(FOLD, "fold"), at(20, "transcritical")]
    assert found("n-player-stag-hunt", {"multiplier": [5, 23.3]}) == expected
    # Far closer than the values with which a coarse grid is filled in.
    close = found(gaining("p - 0.7 - x/100000"), {"p": [0, 3]})
    assert close == [at(0.7, "transcritical"), at(0.70001, "transcritical")]


def test_changes_that_leave_the_same_pattern_are_found_by_their_eigenvalues():
    crossing = found(gaining("(x - 0.4)*(x - p*p)"), {"p": [0.1, 0.9]})
    assert crossing == [at(math.sqrt(0.4), "transcritical")]
    window = found(gaining("0.000001 - (p - 0.3137)**2 - x"), {"p": [0, 1]})
    assert window == [at(0.3127, "transcritical"), at(0.3147, "transcritical")]


def test_what_a_grid_can_miss_is_said():
    island = gaining("0.000001 - (p - 0.3137)**2 - (x - 0.5)**2")
    assert "undo each other between two of them can be missed" in str(sweep(island, {"p": [0, 1]}))
    assert found(island, {"p": [0, 0.314, 1]}) == [at(0.3127, "fold"), at(0.3147, "fold")]


@pytest.mark.parametrize(
    ("source", "vary", "value"),
    [
        (gaining("(x - 0.5)*(p*p - 0.02 - (x - 0.5)**2)"), {"p": [0.1, 0.3]}, math.sqrt(0.02)),
        (gaining("p*p - 2"), {"p": [1, 2]}, math.sqrt(2)),
        (CYCLIC, {"loss": [0.53, 2.1]}, 1),
        ("rock-paper-scissors", {"mutation": [0, 0.1]}, 0),
    ],
    ids=["a pitchfork", "all states rest", "all orbits close", "at the least mutation"],
)
def test_other_changes_are_degenerate(source, vary, value):
    assert found(source, vary) == [at(value, "degenerate")]


def test_points_that_only_mutation_removes_are_no_bifurcation():
    result = sweep(HAWK_DOVE, {"mutation": [0, 0.1]})
    assert result.summary["bifurcations"] == []
    assert "At mutation = 0 alone" in result.report()


def test_three_roles_have_a_hopf_bifurcation_under_mutation():
    # At the center, selection has the eigenvalue exp(i pi/3)/2, and mutation pulls back:
    # the real part is (1 - mutation)/4 - mutation.
    assert found("three-player-pennies", {"mutation": [0.01, 0.47]}) == [at(0.2, "hopf")]


def test_a_roles_own_rate_counts():
    # Where firms cheat and all ignore it, reporting gains reward - effort = 2, at its own rate.
    table = sweep("regulator", {"populations.Public.alpha": [1, 3]}).rest_points
    corner = table[(table[["share.Audit", "share.Cheat", "share.Ignore"]] == 1).all(axis=1)]
    assert corner["growth"].tolist() == [2, 6]


def test_all_that_happens_at_one_value_is_one_entry():
    # Once the fine passes the upkeep, audited firms comply. At that value a whole face rests.
    (entry,) = sweep("regulator", {"fine": [0.5, 3.3]}).summary["bifurcations"]
    assert (entry["value"], entry["kind"]) == (2, "degenerate")
    assert (entry["before"], entry["after"]) == ("Audit, Cheat, Report", "no point attracts")


def test_an_environment_has_the_paradox_of_enrichment():
    # A rests where n = 1/4. The resource's own curve of rest peaks there when K = 1 + 2n.
    source = game({"A": "n/(1 + n) - 0.2", "B": 0}, K=2)
    rate = "n*(1 - n/K) - 2*share.A*n/(1 + n)"
    source["environment"] = {"n": {"start": 1, "range": [0, 100], "rate": rate}}
    result = sweep(source, {"K": [0.1, 4]})
    invasion, hopf = result.summary["bifurcations"]
    assert (invasion["value"], invasion["kind"]) == at(0.25, "transcritical")
    assert (hopf["value"], hopf["kind"]) == at(1.5, "hopf")
    assert hopf["states"][0]["environment.n"] == 0.25
    assert [axes.get_ylabel() for axes in result.figures()["bifurcation"]().axes] == [
        "Share of A",
        "n",
    ]


def test_a_searched_fold_has_its_digits_and_says_that_it_was_searched(monkeypatch):
    monkeypatch.setattr(line, "_FEWEST_VALUES", 2)  # each search takes a tenth of a second

    def excess(x):  # of the logit response, with the selection at which its slope is 1
        return math.log(x / (1 - x)) - (3 * x - 1) / (3 * x * (1 - x))

    x = brentq(excess, 0.01, 0.3, xtol=1e-14)
    result = sweep([[2, 0], [0, 1]], {"selection": [3.1129, 3.113]}, {"rule": "logit"})
    (fold,) = result.summary["bifurcations"]
    assert (fold["value"], fold["kind"]) == at(1 / (3 * x * (1 - x)), "fold")
    assert not result.summary["rest_points_complete"]
    assert not result.rest_points["complete"].any()
    assert "not proved complete" in result.report()
    assert "not proved complete" in result.figures()["bifurcation"]().get_suptitle()


def test_another_rule_with_exact_rest_points_is_complete():
    result = sweep(HAWK_DOVE, {"c": [1, 4]}, {"rule": "fermi", "v": math.e})
    assert result.summary["bifurcations"][0]["value"] == pytest.approx(math.e, rel=1e-7)
    assert result.summary["rest_points_complete"]
    close = found(gaining("p - 0.7 - x/10000"), {"p": [0, 3]}, {"rule": "fermi"})
    assert close == [at(0.7, "transcritical"), at(0.7001, "transcritical")]


@pytest.mark.parametrize("key", ["group_size", "n"])
def test_whole_numbers_are_narrowed_to_neighbors_and_get_no_value(key):
    def best_return(n):
        x = np.linspace(0, 1, 1_000)
        return 12 / n * (10 * binom.pmf(9, n - 1, x) + binom.sf(9, n - 1, x)).max()

    assert best_return(25) > 1 > best_return(26)
    hunt = {"kind": "stag-hunt", "threshold": 10, "multiplier": 12, "cost": 1}
    hunt |= {"group_size": "n", "parameters": {"n": 20}} if key == "n" else {"group_size": 20}
    result = sweep({"game": hunt}, {key: [20, 30]})
    assert result.summary["bifurcations"] == []
    assert [change["between"] for change in result.summary["changes"]] == [[25, 26]]
    assert "only whole numbers" in result.report()
    lines = result.figures()["bifurcation"]().axes[0].lines
    assert {each.get_linestyle() for each in lines} == {"None"}


def test_words_are_compared_with_the_next():
    result = sweep("stag-hunt", {"rule": ["imitation", "fermi", "logit"]})
    assert [change["between"] for change in result.summary["changes"]] == [["fermi", "logit"]]
    labels = result.figures()["bifurcation"]().axes[0].get_xticklabels()
    assert [label.get_text() for label in labels] == ["imitation", "fermi", "logit"]


def test_solid_branches_attract_and_dashed_ones_do_not():
    (axes,) = sweep(HAWK_DOVE, {"c": [1, 4]}).figures()["bifurcation"]().axes
    drawn = {"-": [], "--": []}
    for each in axes.lines:
        if each.get_linewidth() > 1 and each.get_linestyle() in drawn:
            drawn[each.get_linestyle()] += each.get_xydata().tolist()
    assert all(share == pytest.approx(min(2 / c, 1)) for c, share in drawn["-"])
    assert all(share == 0 or (share == 1 and c > 2) for c, share in drawn["--"])
    assert {1, 4} <= {c for c, _ in drawn["-"]} & {c for c, _ in drawn["--"]}


def test_the_table_has_the_rest_points_of_each_value():
    table = sweep(HAWK_DOVE, {"c": [1, 4]}).rest_points
    assert sorted(table[["c", "share.A", "kind", "growth"]].values.tolist()) == [
        [1, 0, "repeller", 1],
        [1, 1, "attractor", -0.5],
        [4, 0, "repeller", 1],
        [4, 0.5, "attractor", -0.5],
        [4, 1, "repeller", 1],
    ]


def test_two_keys_give_the_four_regimes_of_the_social_dilemmas():
    dilemma = game([[1, "S"], ["T", 0]], "CD", T=1, S=0)
    result = sweep(dilemma, {"T": "0:2:4", "S": "-1:1:4"})
    names = {(False, True): "C", (True, False): "D", (False, False): "C or D", (True, True): "C+D"}
    for t, s, regime in result.table[["T", "S", "survivors"]].values:
        assert regime == names[t > 1, s > 0]
    (axes,) = result.figures()["regimes"]().axes
    for text in axes.texts:
        assert text.get_text().replace("\n", " ") == names[text.xy[0] > 1, text.xy[1] > 0]
    assert len(axes.texts) == 4
    assert result.summary["bifurcations"] is None
    with pytest.raises(ScenarioError, match="needs a sweep over one key"):
        result.plot("bifurcation")


def test_a_map_can_have_a_key_of_words():
    result = sweep(HAWK_DOVE, {"rule": ["imitation", "fermi"], "c": [1, 4]})
    labels = result.figures()["regimes"]().axes[0].get_xticklabels()
    assert [label.get_text() for label in labels] == ["imitation", "fermi"]


@pytest.mark.parametrize(
    ("source", "vary", "options", "message"),
    [
        (gaining("time - p"), {"p": [0, 1]}, {}, "changes with time"),
        ("evolutionary-branching", {"size": [100, 200]}, {}, "read an attribute"),
        (HAWK_DOVE, {"population.shares.A": [0.1, 0.2]}, {}, "do not depend on the start"),
        (HAWK_DOVE, {"c": [1, 4]}, {"replicates": 3}, "replicates has no effect"),
        (HAWK_DOVE, {"c": [1, 4]}, {"theory": True}, "theory is no option"),
    ],
)
def test_what_has_no_rest_points_or_no_effect_is_refused(source, vary, options, message):
    with pytest.raises(ScenarioError, match=message):
        popsim.sweep(source, vary, measure="rest-points", **options)


def test_a_payoff_that_jumps_makes_no_rest_points_meet():
    jumping = game([["1 if a > 1.234 else -1", 0], [0, 1]], a=1)
    assert found(jumping, {"a": [0, 3]}) == [at(1.234, "degenerate")]
