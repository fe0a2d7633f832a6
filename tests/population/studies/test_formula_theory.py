"""The mean dynamic and band with formulas, an environment, committed agents and mutation."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import solve_ivp

from popsim.population.load import load_scenario
from popsim.population.studies.run.prediction import Prediction
from popsim.theory.dynamic import MeanDynamic
from tests.population.engine.test_individuals import BY_SHARE, Individuals
from tests.population.studies.test_run import assert_agents_follow
from tests.statistics import SIGNIFICANCE

COMMONS = "oscillating-commons"
FIXED = {"strategies": ["A", "B"], "payoffs": [[0, 3], [1, 2]]}
BRIEF = {"run.duration": 1, "run.record_every": 25}


def predict(source, overrides=None):
    return Prediction(load_scenario(source, overrides))


def field(a, b=0, **sections):
    """Where imitation follows `dx/dt = x(1 - x)(a - b) / 10`, from one half."""
    game = {"strategies": ["A", "B"], "payoffs": {"A": a, "B": b}}
    return {"game": game, "revision": {"beta": 0.1}, **sections}


def test_weitz_values():
    dynamic, times = MeanDynamic(load_scenario(COMMONS).process()), np.array([5.0, 10.0, 20.0])
    states = dynamic.solve(np.array([0.5, 0.5, 0.3]), times).states
    assert states[:, 0] == pytest.approx([0.1760021, 0.4807393, 0.4607467], abs=1e-7)
    assert states[:, 2] == pytest.approx([0.6658018, 0.2877402, 0.2772623], abs=1e-7)


def test_a_variable_comes_back_from_next_to_nothing():
    rate = "n*(time - 12)"  # so that n falls by exp(-72), and is back at time 24
    theory = predict(COMMONS, {"environment.n.rate": rate, "run.duration": 24})
    assert theory.variables[-1, 0] == pytest.approx(0.3, rel=1e-6)


def test_a_variable_stays_in_range_until_its_rate_turns():
    keys = {"environment.n.rate": "2 - time", "run.duration": 3, "run.record_every": 250}
    theory = predict(COMMONS, keys)
    for path in (theory.variables, theory.variables_expected):
        assert path[2:, 0] == pytest.approx([1, 1, 1, 0.875, 0.5], abs=1e-6)


def test_the_expected_path_takes_the_steps_of_a_run():
    """Agents revise on the old environment, which then moves with the new shares held."""
    keys = {"run.dt": 0.2, "run.duration": 1, "run.record_every": 1, "population.size": 10}
    theory, x, n = predict(COMMONS, keys), 0.5, 0.3
    for step in range(1, 6):
        payoffs, counts = np.array([[5 - 2 * n, 1 - n], [3 + 2 * n, n]]), 10 * np.array([x, 1 - x])
        f = (payoffs @ counts - payoffs.diagonal()) / 9
        x += 0.2 * x * (1 - x) * 10 / 9 * (f[0] - f[1])
        n = 1 / (1 + (1 / n - 1) * np.exp(-0.2 * (3 * x - 1)))
        found = theory.expected[step, 0], theory.variables_expected[step, 0]
        assert found == pytest.approx((x, n), abs=1e-7)


def test_time_runs_on_through_events_and_a_switch_in_it_keeps_the_band():
    events = [{"time": 1, "set": {"game.parameters.gain": 4}}]
    source = field("gain*(time >= 2) + time", events=events, run={"duration": 3})
    source["game"]["parameters"] = {"gain": 1}
    theory = predict(source, {"population.size": 10**6})
    assert theory.ode[-1, 0] == pytest.approx(1 / (1 + np.exp(-(4 + 4.5) / 10)), abs=1e-4)
    x = 0.5
    for time in np.arange(300) * 0.01:
        x += 0.001 * x * (1 - x) * (4 * (time >= 2) + time)
    assert theory.stepped[-1, 0] == pytest.approx(x, abs=1e-12)
    assert np.isfinite(theory.sd).all()


def test_a_brief_pulse_is_not_stepped_over():
    dynamic = MeanDynamic(load_scenario(field("5*exp(-(10*(time - 30))**2)")).process())
    share = dynamic.solve(np.array([0.5, 0.5]), np.array([40.0])).states[0, 0]
    assert share == pytest.approx(1 / (1 + np.exp(-np.sqrt(np.pi) / 20)), abs=1e-8)


GAMES = {
    "pairs": {"payoffs": BY_SHARE},
    "degree": {"payoff": "(own.strategy == 'A')*own.degree*share.B + (other.strategy == 'A')"},
    "groups": {"payoffs": {"A": "3*count.A/size", "B": "count.A + share.B"}, "group_size": 3},
}
RULES = {
    "imitation": "imitation",
    "smith": "smith",
    "copy": {"copy": "nearby.A*other.fitness/8 + (own.strategy == 'A')*share.B/2"},
    "choose": {"choose": {"A": "nearby.B + own.fitness", "B": "1 + (own.strategy == 'B')"}},
}


@pytest.mark.parametrize(("game", "rule", "forced"), [*product(GAMES, RULES, [False, True])])
def test_one_step_has_the_mean_and_variance_of_its_exact_law(game, rule, forced):
    source = {
        "game": {"strategies": ["A", "B"], **GAMES[game]},
        "population": {"counts": {"A": 3, "B": 2}, "committed": {"A": 1} if forced else {}},
        "revision": {"rule": RULES[rule], "fitness": "expected"},
        "run": {"dt": 0.5},
    }
    if forced:
        source["revision"]["mutation"] = [[0.7, 0.3], [0.1, 0.9]]
    scenario = load_scenario(source)
    reference = Individuals(scenario, source, {0} if forced else set())
    law = reference.law([(strategy, 0) for strategy in (0, 0, 0, 1, 1)])
    shares, chances = np.array([[sum(not k for k, _ in s) / 5, p] for s, p in law.items()]).T
    mean, start, step = shares @ chances, np.array([0.6, 0.4]), np.array([1])
    dynamic = MeanDynamic(scenario.process(), finite=True)
    assert dynamic.solve(start, 0.5 * step, dt=0.5).states[0, 0] == pytest.approx(mean)
    variance = dynamic.solve(start, 0.5 * step, dt=0.5, covariance=np.zeros((2, 2))).covariances[
        0, 0, 0
    ]
    assert variance == pytest.approx((shares - mean) ** 2 @ chances)


def test_two_populations_with_changing_payoffs():
    game = {
        "strategies": ["U", "D"],
        "column_strategies": ["L", "R"],
        "payoffs": [["share.U", 0], [0, "own.degree/300"]],
        "column_payoffs": [[0, "2*share.R"], [1, 0]],
    }
    keys = {"population.size": 100, "column_population.size": 300, "revision.beta": 0.5}
    velocity = MeanDynamic(load_scenario({"game": game}, keys).process()).velocity
    u, left = 0.3, 0.6
    leads = [u * left - (1 - left), (1 - u) - 2 * (1 - left) * u]
    wanted = 0.5 * np.array([u * (1 - u), left * (1 - left)]) * leads
    assert velocity([u, 1 - u, left, 1 - left])[::2] == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("fitness", "extra"), [("pairing", ""), ("expected", ""), ("expected", "+ 0*share.Rock")]
)
def test_a_formula_that_spells_out_a_rule_has_its_theory(fitness, extra):
    keys = {"revision.fitness": fitness, "run.duration": 4, "population.size": 300}
    keys["population.counts"] = {"Rock": 101, "Paper": 100, "Scissors": 99}
    built_in = predict("rock-paper-scissors", keys)
    copy = f"{built_in.scenario.revision.beta}*max(other.fitness - own.fitness, 0){extra}"
    spelled = predict("rock-paper-scissors", keys | {"revision.rule": {"copy": copy}})
    assert spelled.ode == pytest.approx(built_in.ode, abs=1e-9)
    assert spelled.sd == pytest.approx(built_in.sd, rel=1e-4, nan_ok=True)
    assert spelled.notes == built_in.notes
    assert ("kink" in "".join(spelled.notes)) == (fitness == "expected")


def test_a_game_against_the_field_has_the_theory_of_its_table():
    keys = {"revision.fitness": "expected", "revision.beta": 0.25, "population.shares.A": 0.1}
    table = predict({"game": FIXED}, keys | BRIEF)
    spelled = predict(field("3*share.B", "share.A + 2*share.B"), keys | BRIEF)
    assert spelled.ode == pytest.approx(table.ode, abs=1e-10)
    assert spelled.sd == pytest.approx(table.sd, rel=1e-4)


def test_the_joint_band_covers_the_runs_through_an_invasion():
    events = [{"time": 1, "invaders": {"C": 1_000}, "set": {"game.parameters.theta": 3}}]
    result = assert_agents_follow(COMMONS, {"events": events, "population.size": 4_000})
    theory, last = Prediction(result.scenario), result.environment.query("step == step.max()")
    values, sd = last["value"], theory.variables_sd[-1, 0]
    low, high = stats.chi2.interval(1 - SIGNIFICANCE, len(values) - 1)
    assert low < values.var() / sd**2 * (len(values) - 1) < high
    error = sd / np.sqrt(len(values)) * stats.norm.isf(SIGNIFICANCE / 2)
    assert values.mean() == pytest.approx(theory.variables_expected[-1, 0], abs=error)
    assert result.summary["as_expected"]


def test_agents_who_take_turns_follow_the_shares_through_each_step():
    keys = {"revision.schedule": "asynchronous", "run.dt": 0.02, "run.duration": 0.02}
    exact = solve_ivp(lambda _, x: x * (1 - x) * 0.4 * (1 + x), (0, 0.02), [0.5], rtol=1e-12)
    assert predict(COMMONS, keys).stepped[-1, 0] == pytest.approx(exact.y[0, -1], abs=1e-9)


def test_the_band_covers_committed_agents_through_an_invasion():
    source = {
        "game": FIXED,
        "population": {"counts": {"A": 3_000, "B": 2_000}, "committed": {"A": 2_000, "B": 500}},
        "revision": {"mutation": [[0.9, 0.1], [0, 1]]},
        "events": [{"time": 1.5, "invaders": {"A": 1_200}}],
    }
    assert assert_agents_follow(source, {}).summary["as_expected"]


def test_one_way_mutation_brings_in_only_its_target():
    keys = {"revision.mutation": [[1, 0], [0.1, 0.9]], **BRIEF}
    for counts, said in (({"A": 100}, True), ({"B": 100}, False)):
        notes = predict({"game": FIXED}, keys | {"population.counts": counts}).notes
        assert ("Nobody plays" in "".join(notes)) == said


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"game.payoffs": [["own.x", 3], [1, 2]]}, "the payoffs read own.x"),
        ({"revision.rule": {"copy": "other.x"}}, "the rule reads other.x"),
        (
            {"revision.rule": {"copy": "1/own.degree"}, "population.structure": "ring"},
            "the rule reads own.degree",
        ),
    ],
)
def test_there_is_no_theory_where_agents_of_one_strategy_differ(keys, words):
    source = {"game": FIXED, "agents": {"x": {"start": "random()", "range": [0, 1]}}}
    theory = predict(source, keys)
    assert np.isnan([theory.ode, theory.expected, theory.sd]).all()
    assert words in theory.notes[0]
    assert predict(source, BRIEF).sd.tolist() == predict({"game": FIXED}, BRIEF).sd.tolist()


def test_a_formula_that_fails_on_the_path_leaves_a_note():
    theory = predict(COMMONS, {"environment.n.rate": "sqrt(1 - time)", "run.duration": 2})
    assert np.isnan(theory.ode).all()
    assert "environment.n.rate" in theory.notes[-1]
