"""The ODE, the drift and the noise, against known values and against the agents."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import brentq

import popsim
from popsim.population.load import load_scenario
from popsim.rules.catalog import RULES
from popsim.theory.dynamic import MeanDynamic
from tests.population.engine.enumeration import Enumeration
from tests.population.engine.test_exact_law import THREE, WORLDS
from tests.statistics import SIGNIFICANCE

CYCLE = {"game": THREE, "population": {"size": 20_000, "shares": {"A": 0.5, "B": 0.3}}}


def curve(result, strategy, column="ode"):
    return result.comparison.query("strategy == @strategy").set_index("time")[column]


@pytest.mark.parametrize(
    ("name", "strategy", "shares"),
    [
        ("hawk-dove", "Hawk", [0.28689813, 0.44842720, 0.56789279, 0.59843787]),
        ("beetles", "Large", [0.07754563, 0.38251211, 0.94036209, 0.99979707]),
        ("virus", "B", [0.24126477, 0.73057911, 0.95519537, 0.99732728]),
    ],
)
def test_replicator_values(name, strategy, shares):
    ode = curve(popsim.run(name, {"run.replicates": 1}), strategy)
    assert ode[[5.0, 10.0, 20.0, 40.0]].tolist() == pytest.approx(shares, abs=1e-8)


def test_the_textbook_scenario_runs_on_the_plain_clock():
    ode = curve(popsim.run("hawk-dove-expected", {"run.replicates": 1}), "Hawk")
    assert ode[10 / 8] == pytest.approx(0.44842720, abs=1e-8)


@pytest.mark.parametrize(
    ("payoffs", "shares", "duration", "final", "digits"),
    [
        ([[-1, -3], [0, -2]], {"A": 0.9}, 150, [1.7358749e-21, 1], [1e-6] * 2),
        (
            [[0, -2, 1], [1, 0, -2], [-2, 1, 0]],
            {"A": 0.5, "B": 0.3},
            600,
            [0.995175893, 0.004824107, 1.2415e-78],
            [1e-6, 1e-6, 1e-4],
        ),
    ],
)
def test_replicator_near_the_boundary(payoffs, shares, duration, final, digits):
    summary = popsim.run(payoffs, {"population.shares": shares, "run.duration": duration}).summary
    assert (np.abs(np.array([*summary["ode_final"].values()]) / final - 1) < digits).all()


@given(
    st.lists(st.integers(-9, 9), min_size=9, max_size=9),
    st.permutations(range(3)),
    st.sampled_from([1e-9, 1, 1e9]),
    st.integers(-1000, 1000),
)
def test_the_ode_ignores_order_scale_and_offset(cells, order, scale, offset):
    payoffs, start = np.reshape(cells, (3, 3)), np.array([0.5, 0.3, 0.2])
    changed = (payoffs[np.ix_(order, order)] + offset) * scale
    plain, other = (
        MeanDynamic(load_scenario(game).process()).solve(shares, np.array([10.0])).states[0]
        for game, shares in ((payoffs, start), (changed, start[order]))
    )
    assert other == pytest.approx(plain[order], abs=1e-7)


def enumerated_drift(scenario):
    """The mean change of the shares per unit time, from the exact law of one step or event."""
    start = np.repeat(np.arange(len(scenario.counts)), scenario.counts)
    law = Enumeration(scenario).law(start.tolist())
    after = sum(p * np.bincount(state, minlength=len(scenario.counts)) for state, p in law.items())
    per_event = scenario.revision.schedule == "asynchronous"
    lasts = 1 / scenario.size if per_event else scenario.clock.dt
    return (after - scenario.counts) / scenario.size_of / lasts


@pytest.mark.parametrize("fitness", ["pairing", "expected"])
@pytest.mark.parametrize("counts", [(2, 1, 1), (1, 2, 2)])
def test_the_drift_formula(fitness, counts):
    keys = {"population.counts": dict(zip("ABC", counts, strict=True)), "revision.fitness": fitness}
    scenario = load_scenario({"game": THREE}, keys)
    payoffs, n, size = scenario.game.matrix, np.array(counts), sum(counts)
    f = (payoffs @ n - payoffs.diagonal()) / (size - 1)
    formula = scenario.revision.beta * n / (size - 1) * (f - n @ f / size)
    assert enumerated_drift(scenario) == pytest.approx(formula)
    assert MeanDynamic(scenario.process(), finite=True).velocity(n / size) == pytest.approx(formula)


@pytest.mark.parametrize(
    ("world", "rule"),
    [
        *(("mixed", rule) for rule in RULES),
        ("two", "smith"),
        ("two", "moran"),
        ("groups", "imitation"),
    ],
)
def test_every_rule_has_the_drift_of_its_exact_law(world, rule):
    keys = {"revision": {"rule": rule, "mutation": 0.1, "fitness": "expected"}}
    scenario = load_scenario(WORLDS[world] | keys)
    drift = MeanDynamic(scenario.process(), finite=True).velocity(
        scenario.counts / scenario.size_of
    )
    assert drift == pytest.approx(enumerated_drift(scenario), abs=1e-9)


def assert_agents_follow(source, overrides):
    """The mean follows the expected path, and the spread has the predicted size."""
    replicates = 200
    run = {"run.replicates": replicates, "run.seed": 1, "run.record_every": 10**6}
    result = popsim.run(source, {"run.duration": 2, **run, **overrides})
    last = result.trajectory.query("step == step.max()")["share"].to_numpy().reshape(replicates, -1)
    theory = result.comparison.query("step == step.max()")
    level = SIGNIFICANCE / last.shape[1]
    error = last.std(axis=0) / np.sqrt(replicates) * stats.norm.isf(level / 2)
    assert (
        np.abs(last.mean(axis=0) - theory["expected"]) < error + 1 / result.scenario.size_of
    ).all()
    if result.summary["in_band"] is not None:
        ratio = last.var(axis=0, ddof=1) / theory["ode_sd"] ** 2 * (replicates - 1)
        assert ratio.between(*stats.chi2.interval(1 - level, replicates - 1)).all()
    return result


@pytest.mark.parametrize("rule", RULES)
def test_agents_follow_the_mean_dynamic_of_every_rule(rule):
    # At a jump the mean of runs parts from any path, so such rules get one step. B and C tie in it.
    short = {} if RULES[rule].smooth else {"run.duration": 0.01}
    summary = assert_agents_follow(CYCLE, {"revision.rule": rule, **short}).summary
    assert (summary["in_band"] is not None) == RULES[rule].smooth


@pytest.mark.parametrize(
    "revision",
    [
        {"rule": "imitate-better", "fitness": "pairing"},
        {"rule": "fermi", "fitness": "sampled", "opponents": 3, "mutation": 0.05},
        {"rule": "imitate-best", "fitness": "pairing", "candidates": 3, "schedule": "synchronous"},
        {"rule": "best-response", "fitness": "pairing"},
        {"rule": "fermi", "schedule": "generations"},
        {
            "rule": lambda own, other, noise=0.2: noise + 0.5 * (other > own + 1),
            "fitness": "pairing",
        },
    ],
)
def test_agents_follow_nonlinear_rules_with_their_band(revision):
    assert assert_agents_follow(CYCLE, {"revision": revision}).summary["as_expected"]


def test_two_populations_of_unequal_size():
    sizes = {"population.size": 5_000, "column_population.size": 12_000}
    result = assert_agents_follow(WORLDS["two"], sizes)
    assert list(result.summary["column_final"]) == ["A", "B", "C"]
    game, x, y = result.scenario.game.two_player, np.array([0.3, 0.7]), np.array([0.2, 0.5, 0.3])
    rows, columns = game.matrix @ y, game.swapped().matrix @ x
    replicator = np.append(x * (rows - x @ rows), y * (columns - y @ columns)) / 4
    assert MeanDynamic(result.scenario.process()).velocity(np.append(x, y)) == pytest.approx(
        replicator
    )


def test_groups_follow_their_replicator_equation():
    result = assert_agents_follow("n-player-stag-hunt", {"run.duration": 5})
    dynamic = MeanDynamic(result.scenario.process())
    rests = [
        brentq(lambda x: dynamic.velocity([x, 1 - x])[0], *ends)
        for ends in [(0.3, 0.5), (0.5, 0.8)]
    ]
    assert rests == pytest.approx([0.40149, 0.61688], abs=1e-5)


def test_the_ode_and_band_follow_events():
    events = [
        {"time": 1, "invaders": {"Hawk": 2_000}},
        {"time": 2.005, "set": {"game.parameters.cost": 10}, "invaders": {"Dove": 5_000}},
    ]
    result = assert_agents_follow("hawk-invasion", {"events": events, "run.duration": 4})
    assert result.scenario.revision.beta == 1 / 13
    hawks = curve(popsim.run("hawk-invasion", {"run.replicates": 1, "run.duration": 200}), "Hawk")
    assert hawks[[9.0, 10.0, 200.0]].tolist() == pytest.approx([0, 0.02, 0.3], abs=1e-6)


def test_hawk_dove_at_rest():
    result = assert_agents_follow("hawk-dove", {"run.duration": 200, "population.size": 2_000})
    assert curve(result, "Hawk", "ode_sd")[200] ** 2 == pytest.approx(0.384 / 2_000, rel=1e-4)
    assert curve(result, "Hawk", "expected")[200] == pytest.approx(0.6 + 1 / 2_000, abs=1e-7)


def test_noise_falls_as_the_square_root_of_size():
    result = popsim.converge("hawk-dove", {"run.replicates": 60}, sizes=[500, 5_000, 50_000])
    assert result.summary["slope"] == pytest.approx(-0.5, abs=0.05)
    assert result.table["noise"].to_numpy() == pytest.approx(
        result.table["predicted_noise"], rel=0.15
    )


def test_step_bias_is_of_the_order_of_dt():
    coarse, fine = (
        popsim.run("beetles", {"run.dt": dt, "run.replicates": 1}).summary["step_bias"]
        for dt in (0.1, 0.01)
    )
    assert coarse / fine == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize(
    ("name", "overrides", "reason"),
    [
        ("stag-hunt", {"population.shares.Stag": 0.75, "run.duration": 100}, "may split"),
        (
            "hawk-dove",
            {"population.counts": {"Hawk": 1, "Dove": 999}, "revision.rule": "fermi"},
            "Hawk may die out",
        ),
        ("hawk-dove", {"run.dt": 1}, "alpha*dt above 0.1"),
        ("hawk-dove", {"revision.rule": "logit", "revision.selection": 1000}, "all but jumps"),
        ("hawk-dove", {"revision.rule": "imitate-better"}, "jumps"),
        ("hawk-dove", {"population.structure": "ring"}, "a reference"),
    ],
)
def test_the_band_ends_where_it_means_nothing(name, overrides, reason):
    result = popsim.run(name, {"run.replicates": 2, **overrides})
    assert any(reason in note for note in result.summary["notes"])
    assert np.isnan(result.trajectory["ode_sd"].iloc[-1])
    assert result.trajectory["ode"].notna().all()


def test_a_wrong_engine_is_reported_as_a_gap_larger_than_expected(monkeypatch):
    from popsim.population.engine import gaps, schedules

    assert popsim.run("hawk-dove").summary["as_expected"] is True
    monkeypatch.setattr(schedules, "gaps_for", lambda revising: gaps.gaps_for(1.1 * revising))
    result = popsim.run("hawk-dove")
    assert result.summary["as_expected"] is False
    assert "LARGER" in result.report()


@pytest.mark.parametrize("rule", [name for name, rule in RULES.items() if rule.uses("selection")])
def test_strong_selection_negative_payoffs_and_extinct_strategies(rule):
    keys = {
        "revision.rule": rule,
        "revision.selection": 1000,
        "population.counts": {"A": 9, "B": 991},
    }
    result = popsim.run([[-5, -7, 0], [-6, -8, 0], [-9, -9, -1]], keys | {"run.seed": 1})
    assert result.summary["final"] == {"A": 1, "B": 0, "C": 0}
    assert result.summary["ode_final"] == pytest.approx(result.summary["final"], abs=1e-6)
    assert result.fitness.notna().all(axis=None)


def test_many_replicates_around_a_center_are_as_expected():
    keys = {"population.size": 1_000, "run.replicates": 1_000}
    assert popsim.run("rock-paper-scissors", keys).summary["as_expected"]


@pytest.mark.parametrize("rule", ["imitation", "fermi"])
def test_a_huge_constant_changes_neither_ode_nor_band(rule):
    plain, shifted = (
        popsim.run(CYCLE, {"game.payoffs": np.add(THREE["payoffs"], offset), "revision.rule": rule})
        .comparison[["ode", "ode_sd"]]
        .to_numpy()
        for offset in (0, 10**9)
    )
    assert shifted[:, 0] == pytest.approx(plain[:, 0], abs=1e-8)
    assert shifted[:, 1] == pytest.approx(
        plain[:, 1], rel=1e-4
    )  # the band is solved to 1e-6 a step


def test_an_event_after_the_end_does_not_name_the_ess():
    summary = popsim.run("hawk-invasion", {"run.duration": 60, "run.replicates": 1}).summary
    assert summary["ess"] == [["3/5", "2/5"]]


@pytest.mark.parametrize("second", [1.01, 1.03])
def test_two_events_may_come_between_one_record_and_the_next(second):
    events = [
        {"time": 1.01, "invaders": {"Hawk": 5}},
        {"time": second, "set": {"revision.mutation": 0.1}},
    ]
    settings = {"size": 100, "duration": 3, "dt": 0.01, "record_every": 50, "events": events}
    result = popsim.run("hawk-dove", settings)
    assert result.trajectory["ode"].notna().all()
    assert result.fitness["ode"].notna().all()
