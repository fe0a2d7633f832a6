"""Fits of scenarios with births and deaths, to data that were drawn around known curves."""

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.stats import binom

import popsim
from tests.figures import assert_shows

DAYS = np.arange(21.0)
LOGISTIC = {
    "game": {"strategies": ["Beetle"], "parameters": {"r": 0.3, "K": 500}},
    "rates": {"birth": "r", "death": "r*living/K"},
}
STEADY = {
    "game": {"strategies": ["Beetle"], "parameters": {"b": 1, "d": 0.1}},
    "rates": {"birth": "b", "death": "d"},
}


def logistic(start, rate=0.5, room=1000):
    return room / (1 + (room / start - 1) * np.exp(-rate * DAYS))


def table(**columns):
    return pd.DataFrame({"day": DAYS, **columns})


def covered(summary, truth):
    return [low <= truth[name] <= high for name, (low, high) in summary["intervals"].items()]


def test_an_exact_growth_curve_gives_its_parameters_and_starts(tmp_path):
    data = pd.concat(table(well=well, count=logistic(n)) for well, n in (("a", 20), ("b", 1500)))
    popsim.fit(data, LOGISTIC, ["r", "K"]).save(tmp_path / "saved")
    result = popsim.load(tmp_path / "saved")
    assert result.summary["parameters"] == pytest.approx({"r": 0.5, "K": 1000}, rel=1e-5)
    starts = {well: start["Beetle"] for well, start in result.summary["starts"].items()}
    assert starts == pytest.approx({"a": 20, "b": 1500}, rel=1e-5)
    np.testing.assert_allclose(result.table["fitted"], data["count"], rtol=1e-4)
    assert result.scenario.counts.tolist() == [20]
    assert_shows(result.plot(), data["count"])


@pytest.mark.parametrize(("start", "room"), [(0.02, 0.9), (1e5, 3e9)], ids=["density", "billions"])
def test_amounts_may_be_in_any_unit_however_far_from_the_guess(start, room):
    amounts = logistic(start, 0.8, room) * np.random.default_rng(0).lognormal(0, 0.02, len(DAYS))
    summary = popsim.fit(table(amount=amounts), LOGISTIC, ["r", "K"]).summary
    assert summary["parameters"] == pytest.approx({"r": 0.8, "K": room}, rel=0.04)
    assert not summary["poor_fit"]


def test_predators_and_prey_in_two_roles():
    truth = {"a": 0.55, "b": 0.028, "c": 0.0008, "d": 0.8}
    a, b, c, d = truth.values()
    hares, lynxes = solve_ivp(
        lambda _, n: n * [a - b * n[1], c * n[0] - d], (0, 20), [1200, 5], t_eval=DAYS, rtol=1e-10
    ).y
    guess = {"a": 1, "b": 0.01, "c": 0.001, "d": 0.5}
    model = {
        "game": {"roles": {"Prey": ["Hare"], "Predator": ["Lynx"]}, "parameters": guess},
        "rates": {
            "birth": {"Hare": "a", "Lynx": "c*number.Hare"},
            "death": {"Hare": "b*number.Lynx", "Lynx": "d"},
        },
    }
    result = popsim.fit(table(Lynx=lynxes, Hare=hares), model, list(truth))
    assert result.summary["parameters"] == pytest.approx(truth, rel=1e-4)
    assert result.scenario.counts.tolist() == [1200, 5]


def test_an_unseen_food_supply_that_runs_out():
    """Cells and food have a fixed sum, which makes the growth logistic."""
    model = {
        "game": {"strategies": ["Cell"], "parameters": {"r": 0.3, "crop": 500}},
        "environment": {"food": {"start": 1, "rate": "-r*food*living/crop", "range": [0, 1]}},
        "rates": {"birth": "r*food"},
    }
    summary = popsim.fit(table(Cell=logistic(20, 0.51, 1020)), model, ["r", "crop"]).summary
    assert summary["parameters"] == pytest.approx({"r": 0.5, "crop": 1000}, rel=1e-4)


def test_on_a_network_births_need_empty_sites():
    network = {"structure": "regular", "size": 2500, "degree": 4, "empty": 0.9}
    result = popsim.fit(
        table(n=logistic(20, 0.5, 1000)), STEADY | {"population": network}, ["b", "d"]
    )
    assert result.summary["parameters"] == pytest.approx({"b": 1.25, "d": 0.75}, rel=1e-4)
    assert (result.scenario.size, result.scenario.sites) == (20, 2500)
    assert "well mixed" in result.report()


def test_intervals_cover_overdispersed_counts():
    """These vary up to 50 times as much as Poisson counts."""
    rng, mean, trials = np.random.default_rng(0), logistic(20), 20
    summaries = [
        popsim.fit(
            table(n=rng.negative_binomial(20, 20 / (20 + mean))), LOGISTIC, ["r", "K"]
        ).summary
        for _ in range(trials)
    ]
    hits = np.sum([covered(each, {"r": 0.5, "K": 1000}) for each in summaries], axis=0)
    assert hits.min() >= binom.ppf(0.001, trials, 0.95)
    assert np.median([np.ptp(each["intervals"]["K"]) for each in summaries]) < 600


def test_extinction_is_data():
    rng, alive = np.random.default_rng(0), [np.full(30, 10)]
    for _ in DAYS[1:]:
        alive.append(rng.binomial(alive[-1], np.exp(-0.4)))
    data = pd.concat(table(well=k, Beetle=each) for k, each in enumerate(np.transpose(alive)))
    summary = popsim.fit(data, STEADY, ["d"], overrides={"b": 0}).summary
    assert summary["observations"] == len(data)
    # The standard error of a rate from 300 lifetimes.
    assert summary["parameters"]["d"] == pytest.approx(0.4, abs=3 * 0.4 / np.sqrt(300))


def test_what_the_data_cannot_show_is_said():
    rng = np.random.default_rng(0)
    unchecked = table(n=rng.poisson(20 * np.exp(0.2 * DAYS)))
    assert popsim.fit(unchecked, STEADY, ["b", "d"]).summary["inseparable"] == ["b", "d"]
    crowded = table(n=rng.poisson(logistic(20)))
    assert popsim.fit(crowded, STEADY, ["d"]).summary["poor_fit"]
    signed = LOGISTIC | {"rates": {"birth": "r*(1 - living/K)"}}
    assert "birth is negative" in popsim.fit(table(n=logistic(1500)), signed, ["r", "K"]).report()


@pytest.mark.parametrize(
    ("source", "columns", "message"),
    [
        ("ecological-public-goods", ["C", "D"], "always have the same sum.* total"),
        ("ecological-public-goods", ["C"], "have only C.* number of every strategy"),
        ("adaptive-therapy", ["C", "D"], "environment.drug.update"),
    ],
)
def test_what_cannot_be_fitted_is_refused(source, columns, message):
    shares = table(C=logistic(0.1, room=1), D=1 - logistic(0.1, room=1))
    with pytest.raises(popsim.ScenarioError, match=message):
        popsim.fit(shares[["day", *columns]], source, ["r"])
