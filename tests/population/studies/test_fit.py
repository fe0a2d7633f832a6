import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.stats import binom

import popsim
from popsim import ScenarioError
from popsim.population.load import load_scenario
from popsim.theory.dynamic import MeanDynamic
from tests.figures import assert_shows

EXAMPLE = Path(popsim.__file__).parent.parent / "examples" / "simulated-counts.csv"
TWO = np.array([[0, 0.3], [0.2, 0]])
THREE = np.array([[0, -0.2, 0.4], [0.4, 0, -0.2], [-0.2, 0.4, 0]])
STARTS = {2: [[0.1, 0.9], [0.9, 0.1]], 3: [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]}
UNEVEN = np.array([2, 3, 4.5, 7, 8, 12, 13, 17, 22])
DAYS = np.arange(21.0)


def solved(velocity, starts, times=DAYS):
    span, limits = times[[0, -1]], {"rtol": 1e-11, "atol": 1e-13}
    return np.array([solve_ivp(velocity, span, x, t_eval=times, **limits).y.T for x in starts])


def replicator(payoffs):
    return lambda _, x: x * (payoffs @ x - x @ payoffs @ x / x.sum())


def table(values, times=DAYS, names="ABC"):
    index = pd.MultiIndex.from_product([range(len(values)), times], names=["series", "time"])
    return pd.DataFrame(np.vstack(values), index, list(names[: values.shape[-1]]))


def sampled(shares, size=300, seed=0):
    shares = shares / shares.sum(axis=-1, keepdims=True)
    return np.random.default_rng(seed).multinomial(size, shares)


def covers(summary, truth):
    low, high = np.moveaxis(summary["intervals"], -1, 0)
    return (low <= truth) & (truth <= high)


def game(payoffs, parameters, **sections):
    keys = {"strategies": list("ABC"[: len(payoffs)]), "payoffs": payoffs, "parameters": parameters}
    return {"game": keys, **sections}


@pytest.mark.parametrize("payoffs", [TWO, THREE], ids=["two", "three"])
def test_exact_shares_give_the_matrix_without_its_column_constants(payoffs):
    shifted = payoffs + np.arange(len(payoffs))
    result = popsim.fit(table(solved(replicator(shifted), STARTS[len(payoffs)], UNEVEN), UNEVEN))
    np.testing.assert_allclose(result.summary["payoffs"], payoffs, atol=1e-6)
    assert result.table["residual"].abs().max() < 1e-6
    assert not result.summary["poor_fit"]


def test_growth_gives_the_whole_matrix():
    payoffs = np.array([[0.1, 0.25], [0.2, 0.05]])
    sizes = solved(lambda _, n: n * (payoffs @ n) / n.sum(), [[100, 900], [5_000, 200], [0, 50]])
    result = popsim.fit(table(sizes), growth=True)
    np.testing.assert_allclose(result.summary["payoffs"], payoffs, atol=1e-6)
    np.testing.assert_allclose(result.table["fitted"], sizes.ravel(), rtol=1e-4)


def test_sizes_over_many_decades_all_count():
    payoffs, times = np.array([[0.3, 0.5], [0.4, 0.2]]), DAYS * 3
    sizes = solved(lambda _, n: n * (payoffs @ n) / n.sum(), [[1, 99], [99, 1], [50, 50]], times)
    sizes *= np.random.default_rng(0).lognormal(0, 0.05, sizes.shape)
    summary = popsim.fit(table(sizes, times), growth=True).summary
    np.testing.assert_allclose(summary["payoffs"], payoffs, atol=0.02)
    assert np.ptp(summary["intervals"], axis=-1).max() < 0.04


@settings(max_examples=5)
@given(st.permutations(range(3)), st.floats(-6, 6), st.floats(-1e3, 1e3))
def test_order_and_clock_change_nothing(order, power, shift):
    counts, unit = sampled(solved(replicator(THREE), STARTS[3])), 10**power
    plain = np.array(popsim.fit(table(counts)).summary["intervals"])
    moved = popsim.fit(table(counts[..., order], (DAYS + shift) * unit)).summary["intervals"]
    np.testing.assert_allclose(np.array(moved) * unit, plain[order][:, order], atol=0.005)


@pytest.mark.parametrize("series", [1, 10])
@pytest.mark.parametrize("noise", ["agents", "sample", "both"])
def test_intervals_hold(noise, series):
    """A quick form of benchmarks/fit.py. At 0.4 of their width, the same intervals fail."""
    trials, settings = 40, {"record_every": 100, "duration": 20, "seed": 1, "workers": 1}
    scenario = game(TWO.tolist(), {}, revision={"beta": 1}, run=settings)
    run = popsim.run(scenario, {"size": 500, "shares": {"A": 0.1}, "replicates": trials * series})
    shares = run.trajectory["ode" if noise == "sample" else "share"].to_numpy()
    shares = shares.reshape(trials, series, len(DAYS), 2)
    data = shares if noise == "agents" else sampled(shares)
    fits = [popsim.fit(table(each)).summary for each in data]
    low, high = np.array([fit["intervals"][0][1] for fit in fits]).T
    errors = np.abs((low + high) / 2 - TWO[0, 1]) / ((high - low) / 2)
    fewest = binom.ppf(1e-3, trials, 0.95)
    assert (errors < 1).sum() >= fewest > (errors < 0.4).sum()
    assert sum(fit["poor_fit"] for fit in fits) <= 2


def test_strategies_may_die_out_or_be_missed_by_a_sample():
    payoffs = np.array([[0, 0.4], [-0.5, 0]])
    scenario = game(payoffs.tolist(), {}, revision={"beta": 1}, run={"seed": 1, "replicates": 20})
    run = popsim.run(scenario, {"size": 500, "shares": {"A": 0.1}, "record_every": 100})
    assert (run.trajectory["count"] == 0).mean() > 0.1
    assert covers(popsim.fit(run.trajectory).summary, payoffs).all()
    counts = sampled(solved(replicator(payoffs), [[0.01, 0.99]] * 20), 50)
    summary = popsim.fit(table(counts)).summary
    assert covers(summary, payoffs).all()
    assert not summary["poor_fit"]
    assert "Returns from 0" in summary["notes"][0]


@pytest.mark.parametrize(
    ("gains", "kind"),
    [
        ((0.3, 0.2), "coexistence"),
        ((-0.1, -0.2), "coordination"),
        ((0.2, -0.1), "dominance of A"),
        ((-0.2, 0.1), "dominance of B"),
    ],
)
def test_the_kind_of_game(gains, kind):
    shares = solved(replicator(np.array([[0, gains[0]], [gains[1], 0]])), [[0.2, 0.8], [0.8, 0.2]])
    assert popsim.fit(table(sampled(shares, 2_000))).summary["kind"] == kind


def test_a_kind_that_the_data_do_not_show_is_not_named():
    result = popsim.fit(table(sampled(solved(replicator(TWO), [[0.02, 0.98]], DAYS[:8])), DAYS[:8]))
    assert result.summary["kind"] is None
    assert sum(result.summary["kinds"].values()) == pytest.approx(1, abs=0.01)
    assert "uncertain" in result.report()


def test_a_rest_point_beyond_the_shares_that_were_seen_names_no_kind():
    times = DAYS[:10]
    shares = solved(replicator(np.array([[0, 0.5], [1.0, 0]])), [[0.005, 0.995]], times)
    result = popsim.fit(table(sampled(shares, 10**6), times))
    assert np.min(result.summary["intervals"][1][0]) > 0  # so the matrix alone says coexistence
    assert result.summary["kind"] is None
    assert result.summary["seen"]["shares"] == pytest.approx(shares[0, [0, -1], 0], abs=0.002)
    assert "A gains wherever it was seen." in result.report()


def test_constant_selection():
    rates = np.array([0.1, 0.3, 0])
    shares = solved(replicator(np.outer(rates, np.ones(3))), STARTS[3])
    result = popsim.fit(table(shares), constant=True)
    assert result.summary["advantage"] == pytest.approx({"A": 0, "B": 0.2, "C": -0.1}, abs=1e-6)
    assert "Constant advantage over A" in result.report()
    last = popsim.run(result.scenario).trajectory["ode"][-3:]
    np.testing.assert_allclose(last, shares[0, -1], atol=1e-3)
    low, high = popsim.fit(table(sampled(shares)), constant=True).summary["intervals"]["B"]
    assert 0.15 < low < 0.2 < high < 0.25


def test_a_matrix_says_whether_the_data_reject_constant_selection():
    trials, constant = 40, solved(replicator(np.array([[0.1, 0.1], [0, 0]])), STARTS[2])
    fits = [popsim.fit(table(sampled(constant, seed=seed))).summary for seed in range(trials)]
    assert sum(fit["constant_rejected"] for fit in fits) <= binom.isf(1e-3, trials, 0.05)
    assert 0.2 < np.median([fit["constant_p"] for fit in fits]) < 0.8
    result = popsim.fit(table(sampled(solved(replicator(TWO), STARTS[2]))))
    assert "The data reject constant selection" in result.report()


@pytest.mark.parametrize(
    ("payoffs", "rejected"), [([[3, 1], [2, 0]], False), ([[1, 3], [2, 0]], True)]
)
def test_growth_that_all_share_is_still_constant_selection(payoffs, rejected):
    sizes = solved(lambda _, n: n * (payoffs @ n) / n.sum() / 10, [[100, 900], [900, 100]])
    assert popsim.fit(table(sizes), growth=True).summary["constant_rejected"] == rejected


def test_the_curve_of_a_rare_start_runs_through_the_data():
    times = np.arange(60.0)
    log_odds = -8 + 0.2 * times + 1.5 * times.clip(0, 4) / 4  # luck in the first days
    share = 1 / (1 + np.exp(-log_odds))
    counts = np.round(20_000 * np.stack([share, 1 - share], axis=-1))
    result = popsim.fit(table(counts[None], times), constant=True)
    assert result.summary["advantage"]["B"] == pytest.approx(-0.2, abs=0.01)
    assert result.table["residual"].abs().max() < 0.03


def test_the_scenario_keeps_a_very_rare_strategy():
    shares = solved(replicator(3 * TWO), [[1e-6, 1 - 1e-6]])
    assert popsim.fit(table(shares)).scenario.populations[0].counts[0] > 0


def test_a_sample_of_one_hardly_counts():
    counts = sampled(solved(replicator(TWO), STARTS[2]), 2_000)
    without = popsim.fit(table(counts).drop((1, DAYS[-1]))).summary
    for last in ([1, 0], [0, 1]):
        counts[1, -1] = last
        summary = popsim.fit(table(counts)).summary
        np.testing.assert_allclose(summary["intervals"], without["intervals"], atol=0.002)
        assert summary["explained"] == pytest.approx(without["explained"], abs=0.01)
        assert not summary["poor_fit"]


@pytest.mark.parametrize("case", ["uneven samples", "rare start", "two times"])
def test_hard_samples_give_intervals_that_hold_and_no_poor_fit(case):
    trials, random = 40, np.random.default_rng(0)
    starts, times = {
        "uneven samples": ([0.1], DAYS),
        "rare start": ([1e-5], DAYS * 1.5),
        "two times": (np.linspace(0.05, 0.95, 12), np.array([0, 3])),
    }[case]
    shares = solved(replicator(TWO), [[start, 1 - start] for start in starts], times)
    errors = []
    for _ in range(trials):
        uneven = np.exp(random.uniform(0, 8, shares.shape[:2])).astype(int)
        sizes = {"uneven samples": uneven, "rare start": 2_000 + uneven, "two times": 100}[case]
        counts = random.multinomial(sizes, shares / shares.sum(axis=-1, keepdims=True))
        summary = popsim.fit(table(counts, times), strategies=["A", "B"]).summary
        assert not summary["poor_fit"]
        low, high = summary["intervals"][0][1]
        errors.append(abs(summary["payoffs"][0][1] - TWO[0, 1]) / ((high - low) / 2))
    fewest = binom.ppf(1e-3, trials, 0.95)
    assert (np.array(errors) < 1).sum() >= fewest > (np.array(errors) < 0.4).sum()


def test_the_command_takes_a_total_a_treatment_and_an_encoding(command):
    rows = [
        f"{arm},2024-03-{day + 1:02},{round(1e6 / (1 + 9 * np.exp(-rate * day)))},1000000"
        for arm, rate in (("вода", 0.1), ("яд", 0.3))
        for day in range(8)
    ]
    Path("counts.csv").write_text("\n".join(["arm,date,Mutant,Reads", *rows]), "cp1251")
    options = "--total Reads --where arm=яд --constant --encoding cp1251 --out fit --json"
    summary = json.loads(command("fit", "counts.csv", *options.split()).stdout)
    assert summary["advantage"] == pytest.approx({"Mutant": 0, "Other": -0.3}, abs=1e-3)
    assert "Constant advantage over Mutant, per unit of day" in popsim.load("fit").report()


def test_payoffs_of_strategies_that_never_met_are_not_estimated():
    shares = solved(replicator(THREE), [[0.1, 0.9, 0], [0, 0.1, 0.9], [0.9, 0.1, 0], [0, 0.9, 0.1]])
    result = popsim.fit(table(sampled(shares)))
    assert result.summary["inseparable"] == ["A against C", "C against A"]
    assert result.summary["payoffs"][0][2] is result.summary["intervals"][0][2] is None
    assert result.summary["payoffs"][1][0] == pytest.approx(0.4, abs=0.1)
    assert "not determined" in result.report()


def test_data_at_rest_determine_nothing():
    summary = popsim.fit(table(np.tile([6, 4], (1, len(DAYS), 1)))).summary
    assert len(summary["inseparable"]) == 2
    assert summary["kinds"] is None


def test_a_model_that_does_not_fit_is_called_poor():
    wave = 0.5 + 0.3 * np.sin(DAYS / 2 + np.arange(4)[:, None])
    result = popsim.fit(table(sampled(np.stack([wave, 1 - wave], axis=-1))))
    assert "The fit is poor: its errors follow a pattern" in result.report()
    result = popsim.fit(table(sampled(np.ones((6, len(DAYS), 3)), 6)))
    assert "The fit is poor: its forecasts are hardly better" in result.report()


def test_the_scenario_follows_the_fitted_curve_on_the_clock_of_the_data():
    result = popsim.fit(table(solved(replicator(50 * TWO), STARTS[2], DAYS / 50), DAYS / 50))
    last = popsim.run(result.scenario).trajectory.tail(2)
    np.testing.assert_allclose(last["time"], 0.4, rtol=1e-3)
    np.testing.assert_allclose(last["ode"], result.curves.query("series == 0")["fitted"][-2:], 1e-3)


def test_the_command_saves_what_loads_and_analyzes(command):
    done = command("fit", EXAMPLE, "--strategies", "Producer,Cheater", "--out", "fit", "--json")
    summary, saved = json.loads(done.stdout), popsim.load("fit")
    assert covers(summary, TWO).all()
    assert saved.report() == popsim.fit(EXAMPLE).report()
    assert "ESS: ~0.58" in popsim.analyze("fit/scenario.toml").report()
    figure, rows = saved.figures()["fit"](), saved.table.query("strategy == 'Producer'")
    assert_shows(figure, rows["observed"])
    assert_shows(figure, rows.query("series == 2")["residual"])
    assert_shows(figure, saved.curves.query("strategy == 'Producer' and series == 2")["fitted"])


def test_beta_is_held_so_that_the_scale_of_payoffs_shows():
    scenario = game([[0, "a"], ["b", 0]], {"a": 1, "b": 1})  # whose default beta is 1
    result = popsim.fit(table(solved(replicator(TWO), STARTS[2])), scenario, ["a", "b"])
    assert result.summary["parameters"] == pytest.approx({"a": 0.3, "b": 0.2}, abs=1e-6)
    assert result.summary["beta"] == result.scenario.revision.beta == 1
    assert result.summary["kind"] == "coexistence"


def test_free_parameters_agree_with_the_matrix():
    data = table(sampled(solved(replicator(TWO), STARTS[2])))
    scenario = game([[0, "a"], ["b", 0]], {"a": 1, "b": 1})
    by_name = popsim.fit(data[["B", "A"]], scenario, ["a", "b"]).summary["intervals"]
    by_cell = popsim.fit(data).summary["intervals"]
    np.testing.assert_allclose([*by_name.values()], [by_cell[0][1], by_cell[1][0]], atol=0.003)


def test_payoffs_too_large_for_the_held_beta_still_run():
    revision = {"beta": 5, "mutation": 0.05}
    scenario = game([[0, "a"], ["b", 0]], {"a": 0.1, "b": 0.1}, revision=revision)
    shares = solved(
        lambda t, x: 0.95 * 5 * replicator(TWO)(t, x) + 0.05 * (0.5 - x), STARTS[2], DAYS / 4
    )
    result = popsim.fit(table(shares, DAYS / 4), scenario, ["a", "b"])
    assert result.summary["parameters"] == pytest.approx({"a": 0.3, "b": 0.2}, abs=1e-6)
    last = popsim.run(result.scenario).trajectory["ode"][-2:]
    np.testing.assert_allclose(last, shares[0, -1], atol=1e-4)


def test_parameters_that_the_data_cannot_separate_are_named():
    scenario = game([["c", "a*k"], ["b + c", 0]], {"a": 1, "k": 1, "b": 1, "c": 0})
    data = table(sampled(solved(replicator(TWO), STARTS[2])))
    summary = popsim.fit(data, scenario, ["a", "k", "b", "c"]).summary
    assert summary["inseparable"] == ["a", "k", "c"]
    assert summary["parameters"] == {"a": None, "k": None, "b": pytest.approx(0.2, 0.2), "c": None}
    assert summary["kind"] == "coexistence"


def test_a_parameter_stops_at_the_edge_of_its_valid_values():
    parameters, revision = {"a": 0.5, "m": 0.1}, {"beta": 1, "mutation": "m"}
    scenario = game([[0, "a"], [0.2, 0]], parameters, revision=revision)
    shares = solved(lambda t, x: replicator(TWO)(t, x) - 0.004 * (0.5 - x), STARTS[2])
    data = table(sampled(shares, 10**6))
    summary = popsim.fit(data, scenario, ["a", "m"]).summary
    alone = popsim.fit(data, scenario, "a", overrides={"m": 0}).summary["parameters"]
    assert summary["parameters"] == pytest.approx(alone | {"m": 0}, abs=1e-3)
    assert "edge" in summary["notes"][0]


@pytest.mark.parametrize("rule", ["fermi", "logit", "wright-fisher"])
def test_the_rule_of_the_scenario_is_fitted(rule):
    scenario = game(TWO.tolist(), {"K": 0.5}, revision={"rule": rule, "selection": "1/K"})
    process = load_scenario(scenario).process()
    dynamic, start, times = MeanDynamic(process), np.array([0.05, 0.95]), DAYS[:11]
    if rule == "wright-fisher":
        shares = dynamic.solve(start, times, dt=1.0).states
    else:
        shares = dynamic.solve(start, times).states
    result = popsim.fit(table(shares[None], times), scenario, "K", overrides={"K": 2})
    assert result.summary["parameters"]["K"] == pytest.approx(0.5, 1e-5)


def test_an_environment_is_inferred_from_the_shares_alone():
    def commons(_, state):
        x, n = state[0], state[2]
        gain = x * (1 - x) * (1 - 2 * n) * (2 * x + (1 - x))
        return [gain, -gain, n * (1 - n) * (3 * x - 1)]

    shares = solved(commons, [[0.5, 0.5, 0.3]], DAYS / 2)[..., :2]
    guesses = {"game.parameters": {"theta": 1.2, "n0": 0.5}, "environment.n.start": "n0"}
    data = table(shares, DAYS / 2, "CD")
    result = popsim.fit(data, "oscillating-commons", ["theta", "n0"], overrides=guesses)
    assert result.summary["parameters"] == pytest.approx({"theta": 2, "n0": 0.3}, 1e-5)
    assert result.table["residual"].abs().max() < 1e-5


def test_the_default_clock_of_an_environment_is_kept():
    def fading(time, x):
        return replicator(10 * TWO * np.exp(-time))(time, x)

    environment = {"n": {"start": 1, "range": [0, 1], "rate": "-n"}}
    scenario = game([[0, "a*n"], ["2*n", 0]], {"a": 2.5}, environment=environment)
    assert load_scenario(scenario).revision.alpha > 2
    shares = solved(fading, STARTS[2], DAYS / 10)
    result = popsim.fit(table(shares, DAYS / 10), scenario, "a")
    assert result.summary["parameters"]["a"] == pytest.approx(3, 1e-5)
    revision = result.scenario.revision
    assert revision.alpha * revision.beta == pytest.approx(1)


def test_formulas_read_the_time_of_the_data():
    def seasons(time, x):
        return replicator(TWO * (1 + 0.8 * np.sin(time)))(time, x)

    payoffs = [[0, "0.3*(1 + k*sin(time))"], ["0.2*(1 + k*sin(time))", 0]]
    scenario = game(payoffs, {"k": 0}, revision={"beta": 1})
    result = popsim.fit(table(solved(seasons, STARTS[2], UNEVEN), UNEVEN), scenario, "k")
    assert result.summary["parameters"]["k"] == pytest.approx(0.8, 1e-5)


def test_two_populations_are_read_from_a_trajectory():
    keys = {"column_strategies": ["A", "B"], "column_payoffs": [[0, "b"], [1, 0]]}
    scenario = game([["a", 0], [0, 1]], {"a": 0.6, "b": 0.8}, revision={"beta": 0.5})
    scenario["game"] |= keys
    data = popsim.run(scenario, {"duration": 20, "record_every": 100, "seed": 1}).trajectory
    result = popsim.fit(data, scenario, ["a", "b"], values="ode", overrides={"a": 1, "b": 1})
    assert result.summary["parameters"] == pytest.approx({"a": 0.6, "b": 0.8}, 1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"free": ["cost"]}, "apply to a scenario"),
        ({"scenario": "hawk-dove"}, "free .* Choose from: prize, cost"),
        ({"scenario": "hawk-dove", "free": ["costs"]}, "Did you mean 'cost'"),
        ({"scenario": "hawk-dove", "free": ["cost"]}, "the scenario has Hawk, Dove"),
        ({"scenario": "hawk-dove", "free": ["cost"], "growth": True}, "takes no scenario"),
        (
            {"scenario": "hawk-dove", "free": "cost", "overrides": {"beta": "0.1/cost"}},
            "holds beta",
        ),
        ({"scenario": "hawk-invasion", "free": ["cost"]}, "events"),
        ({"scenario": "nowak-may", "free": ["b"]}, "network"),
        ({"scenario": "hawk-dove", "free": ["cost"], "constant": True}, "takes no scenario"),
        ({"growth": True, "constant": True}, "Remove one"),
        ({"where": "group=drug"}, "values by column"),
        ({"encoding": "cp1251"}, "Remove encoding"),
        ({"growth": True}, "absolute sizes"),
        ({"decimal": ";"}, "decimal"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ScenarioError, match=message):
        popsim.fit(table(solved(replicator(TWO), STARTS[2])), **options)


def test_too_few_or_too_many_are_refused():
    with pytest.raises(ScenarioError, match="Add times or series"):
        popsim.fit(table(solved(replicator(TWO), STARTS[2])).head(4))
    with pytest.raises(ScenarioError, match="up to 12"):
        popsim.fit(table(sampled(np.ones((1, len(DAYS), 13))), names="abcdefghijklm"), time="time")
