"""The noise band where agents are born and die, against moments that are known exactly."""

import numpy as np
import pytest
from scipy.linalg import expm

from popsim.population.load import load_scenario
from popsim.population.studies.run.prediction import Prediction


def predict(rates, counts, duration=2, **sections):
    scenario = {
        "game": {"strategies": list(counts)},
        "population": {"counts": counts},
        "rates": rates,
        "run": {"duration": duration, "dt": duration / 20},
    }
    return Prediction(load_scenario(scenario | sections))


def test_logistic_growth_scatters_with_a_variance_of_twice_its_rest():
    theory = Prediction(load_scenario("logistic-growth", {"duration": 60}))
    assert theory.ode[-1] == pytest.approx([1000])
    assert theory.living_sd[-1] ** 2 == pytest.approx(2000, rel=1e-4)
    assert theory.notes == []


@pytest.mark.parametrize("pace", [0.003, 100])
def test_a_linear_process_has_its_exact_variance(pace):
    theory = predict({"birth": 3 * pace, "death": pace}, {"A": 200}, duration=2 / pace)
    growth = np.exp(2 * np.linspace(0, 2, 21))
    assert theory.expected[:, 0] == pytest.approx(200 * growth)
    assert theory.sd[:, 0] ** 2 == pytest.approx(200 * 2 * growth * (growth - 1), rel=1e-4)


def test_mutation_at_birth_and_revision_add_their_noise():
    """Each event is of one agent alone, so that the master equation's two moments are closed."""
    rates = {"birth": {"A": 2, "B": 1}, "death": 0.5, "mutation": [[0.7, 0.3], [0, 1]]}
    revision = {"rule": {"choose": {"A": 1, "B": 3}}, "alpha": 2}
    theory = predict(rates, {"A": 300, "B": 100}, revision=revision)
    states = [(300, 100)]
    # By event: whose it is, its rate, and its change.
    events = [(0, 1.4, (1, 0)), (0, 0.6, (0, 1)), (1, 1, (0, 1)), (0, 0.5, (-1, 0))]
    events += [(1, 0.5, (0, -1)), (0, 1.5, (-1, 1)), (1, 0.5, (1, -1))]
    generator = np.zeros((6, 6))  # of the means, and then of the means of all products
    for own, rate, change in events:
        slope = rate * np.outer(change, np.identity(2)[own])
        generator[:2, :2] += slope
        generator[2:, 2:] += np.kron(slope, np.identity(2)) + np.kron(np.identity(2), slope)
        generator[2:, own] += rate * np.outer(change, change).ravel()
    moments = expm(2 * generator) @ np.append(states, np.outer(states, states))
    mean, covariance = moments[:2], moments[2:].reshape(2, 2) - np.outer(moments[:2], moments[:2])
    assert theory.expected[-1] == pytest.approx(mean)
    assert theory.sd[-1] ** 2 == pytest.approx(covariance.diagonal(), rel=1e-4)
    assert theory.living_sd[-1] ** 2 == pytest.approx(covariance.sum(), rel=1e-4)
    slopes = np.array([mean[1], -mean[0]]) / mean.sum() ** 2
    assert theory.share_sd[-1] ** 2 == pytest.approx([slopes @ covariance @ slopes] * 2, rel=1e-4)


def test_the_band_follows_a_season_through_each_step():
    theory = predict({"death": "1 + sin(40*time)"}, {"A": 5000})
    survives = np.exp(-2 - (1 - np.cos(80)) / 40)
    assert theory.sd[-1] ** 2 == pytest.approx([5000 * survives * (1 - survives)], rel=1e-4)


def test_a_smooth_update_has_a_band():
    environment = {"seen": {"start": 0, "update": "living"}}
    theory = predict({"death": 1}, {"A": 5000}, environment=environment)
    survives = np.exp(-2)
    assert theory.variables[-1] == pytest.approx([5000 * survives])
    variance = 5000 * survives * (1 - survives)
    assert [*theory.sd[-1] ** 2, *theory.variables_sd[-1] ** 2] == pytest.approx(
        [variance] * 2, rel=1e-4
    )


def test_invaders_replace_the_living_and_the_rest_are_added():
    events = [{"time": 1, "invaders": {"B": 1000}}]
    theory = predict({"death": {"A": 1}}, {"A": 10_000, "B": 0}, events=events)
    survives = np.exp(-1)
    assert theory.expected[10] == pytest.approx([10_000 * survives - 1000, 1000])
    variance = 10_000 * survives * (1 - survives)
    assert theory.sd[10] ** 2 == pytest.approx([variance, 0], rel=1e-4, abs=1e-3)
    theory = predict({"death": {"A": 1}}, {"A": 1500, "B": 0}, events=events)
    assert theory.expected[10:].tolist() == [[0, pytest.approx(1000)]] * 11
    assert theory.sd[10] == pytest.approx([0, 0])


@pytest.mark.parametrize(
    ("rates", "counts", "note"),
    [
        ({"birth": 1, "death": 0.5}, {"A": 2}, "A may die out by chance"),
        ({"birth": 1, "death": "0.5 + living/16"}, {"A": 500}, "A may die out by chance"),
        ({"birth": 1, "death": 0.5, "mutation": 0.5}, {"A": 1, "B": 1}, "the population may die"),
        ({"birth": "2*living/(living + 500)", "death": 1}, {"A": 500}, "no noise band from time"),
        ({"death": 1}, {"A": 100, "B": 100}, "The shares have no noise band"),
        ({"birth": 1, "death": "2*(living > 500)"}, {"A": 100}, "equation of the numbers jumps"),
        ({"birth": 1}, {"A": 100}, "ends where the agents outnumber run.most_living"),
    ],
)
def test_a_note_says_where_the_band_ends(rates, counts, note):
    theory = predict(rates, counts, duration=20)
    assert note in " ".join(theory.notes)
    assert np.isnan(theory.share_sd[-1]).all()


def test_a_slow_strategy_is_not_put_at_risk_by_a_fast_one():
    rates = {"birth": {"A": 1000, "B": 0.01}, "death": {"A": "number.A", "B": "number.B/10_000"}}
    assert predict(rates, {"A": 1000, "B": 10}, duration=1000).notes == []


def test_a_switch_without_rates_is_followed_in_steps_and_has_no_band():
    scenario = {
        "game": {"strategies": ["A", "B"], "payoffs": {"A": "1 - 2*tax", "B": 0}},
        "environment": {"tax": {"start": 0, "range": [0, 1], "update": "tax or share.A > 0.7"}},
        "revision": {"schedule": "asynchronous", "fitness": "expected"},
        "run": {"duration": 2, "dt": 0.25},
    }
    theory = Prediction(load_scenario(scenario))
    # The log odds rise at the rate 1 until the step in which they pass log(7/3), and then fall.
    log_odds = 1 - np.abs(np.linspace(0, 2, 9) - 1)
    assert theory.ode[:, 0] == pytest.approx(1 / (1 + np.exp(-log_odds)), abs=1e-5)
    assert "environment.tax.update is a switch" in theory.notes[0]
