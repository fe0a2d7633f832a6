"""Sweeps and thresholds of populations that grow, die out, or end on a condition."""

import math

import pytest
from scipy.optimize import brentq

import popsim
from popsim import ScenarioError
from popsim.population.load import load_scenario
from popsim.sweeps.thresholds.survival import last_arrival


def lines(counts, rates, **run):
    """Independent lines of birth and death."""
    return {
        "game": {"strategies": list(counts)},
        "population": {"counts": counts},
        "rates": rates,
        "run": {"seed": 1, "duration": 2} | run,
    }


def row(result, measure):
    return result.table.query("measure == @measure").iloc[0]


def assert_near(found, exact):
    """Within about four standard errors."""
    assert abs(found["mean"] - exact) < found["high"] - found["low"]


def test_extinct_runs_count_as_nobody_and_have_no_shares():
    scenario = lines({"A": 1, "B": 3}, {"death": 1}, replicates=400)
    result = popsim.sweep(scenario, {"rates.death": [1]}, theory=True)
    final, share = row(result, "final_living"), row(result, "final_share")
    assert_near(final, 4 * math.exp(-2))
    assert final["theory"] == pytest.approx(4 * math.exp(-2), rel=1e-4)
    assert_near(row(result, "living"), 4 * (math.exp(-1) - math.exp(-2)))
    assert_near(share, 1 / 4)
    assert share["samples"] == 400 - popsim.run(scenario).summary["all_dead_in"] < 400
    assert share["survivors"] == "nobody"
    assert "died out in some runs" in result.report()


def test_a_run_counts_up_to_its_end():
    scenario = lines({"A": 1}, {"birth": 1}, duration=30, until="living >= 4", replicates=400)
    result = popsim.sweep(scenario, {"rates.birth": [1]}, burn_in=2)
    assert_near(row(result, "end_time"), 1 + 1 / 2 + 1 / 3)
    assert row(result, "ended")["mean"] == 1
    census = popsim.run(scenario | {"run": scenario["run"] | {"record_every": 15}}).census
    averages = census.query("step >= 200 and step % 15 == 0").groupby("replicate")["living"].mean()
    living = row(result, "living")
    assert (living["mean"], living["samples"]) == pytest.approx((averages.mean(), len(averages)))
    assert "ended during the burn-in" in result.report()


def test_alike_is_that_of_the_run():
    keys = {"size": 30, "duration": 5, "replicates": 3}
    result = popsim.sweep("rewiring-voters", {"p": [0.8]}, keys)
    assert (
        row(result, "final_alike")["mean"] == popsim.run("rewiring-voters", keys).summary["alike"]
    )


def kendalls_threshold(founders, time=20):
    """The birth rate at which so many lines, which die at the rate 1, last in half the runs."""

    def all_extinct(birth):
        growth = math.exp((birth - 1) * time)
        return ((growth - 1) / (birth * growth - 1)) ** founders

    return brentq(lambda birth: all_extinct(birth) - 0.5, 0.5, 1.2)


@pytest.mark.parametrize(("survives", "right", "wrong"), [("living", 300, 10), ("A", 10, 300)])
def test_the_threshold_is_that_of_the_watched_founders(survives, right, wrong):
    scenario = lines({"A": 10, "B": 290}, {"birth": 1, "death": 1}, duration=20, dt=1)
    result = popsim.threshold(scenario, {"rates.birth": (0.5, 1.21)}, survives=survives, runs=100)
    low, high = result.summary["interval"]
    assert low < kendalls_threshold(right) < high
    assert not low < kendalls_threshold(wrong) < high
    assert ("The population survives above" in result.report()) == (survives == "living")


def test_runaway_growth_counts_as_survival_and_the_report_says_so():
    scenario = lines({"A": 1}, {"birth": 1, "death": 1}, duration=100, most_living=200)
    result = popsim.threshold(scenario, {"rates.birth": (0.5, 5)}, runs=100)
    low, high = result.summary["interval"]
    assert low < 2 < high  # a line dies out with the chance death / birth
    assert f"run.most_living ended {result.runs['survived'].sum()} of the runs" in result.report()


def test_whom_to_watch_is_asked_and_never_guessed():
    with pytest.raises(ScenarioError, match="Name a strategy, or 'living'"):
        popsim.threshold("ecological-public-goods", {"r": (2, 4)})
    with pytest.raises(ScenarioError, match="cannot die out"):
        popsim.threshold("hawk-dove", {"cost": (2, 4)}, survives="living")


def test_mutation_at_birth_brings_back_a_strategy_but_no_population():
    scenario = load_scenario(lines({"A": 1, "B": 1}, {"birth": 1, "death": 1, "mutation": 0.1}))
    assert [last_arrival(scenario, watched) for watched in ([0], [0, 1])] == [200, 0]
