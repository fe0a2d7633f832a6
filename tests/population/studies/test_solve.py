"""`popsim.solve`: the mean dynamic alone, from one start or many."""

import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import popsim
from popsim import ScenarioError
from popsim.population.load import load_scenario
from popsim.population.studies.run.prediction import Prediction
from popsim.population.studies.solve.starts import read_starts
from popsim.population.studies.solve.unrounded import load_unrounded

AS_PRINTED = {"alpha": 10, "beta": 0.1}  # so that alpha*beta = 1
SHORT = {"duration": 2, "record_every": 100}
GROWTH = {"game": {"strategies": ["A", "B"], "payoffs": [[1, 1], [0, 0]]}}
RESOURCE = {
    "game": {"strategies": ["A", "B"], "payoffs": {"A": "n - 1/2", "B": 0}},
    "environment": {"n": {"start": 0.3, "range": [0, 1], "rate": "n*(1 - n)*(1 - 2*share.A)"}},
}


def logistic(start, time):
    return start / (start + (1 - start) * np.exp(-time))


def states(result):
    return result.paths["share"].to_numpy().reshape(result.summary["starts"], -1, count(result))


def count(result):
    return len(result.scenario.strategies)


def test_the_regulator_passes_its_known_states():
    result = popsim.solve("regulator", AS_PRINTED | {"duration": 10})
    at_two = result.paths.query("time == 2")
    assert list(result.paths) == ["start", "time", "population", "strategy", "share"]
    assert at_two["population"].tolist()[::2] == ["Regulator", "Firm", "Public"]
    assert at_two["share"].tolist()[::2] == pytest.approx([0.48724055, 0.82552084, 0.48182251])
    final = [result.summary["final"][name] for name in ("Audit", "Comply", "Report")]
    assert final == pytest.approx([0.10793157, 0.83035316, 0.28435768], abs=1e-8)


@pytest.mark.parametrize("share", [0.12345, 1e-9])
def test_a_start_is_not_rounded_to_agents_and_is_saved_so(share, tmp_path):
    result = popsim.solve(GROWTH, {"size": 10, "population.shares.A": share, "duration": 20})
    path = result.paths.query("strategy == 'A'")
    assert path["share"].to_numpy() == pytest.approx(logistic(share, path["time"]), rel=1e-10)
    loaded = popsim.load(result.save(tmp_path / "saved"))
    assert (loaded.report(), loaded.summary) == (result.report(), result.summary)
    assert popsim.solve(tmp_path / "saved").summary == result.summary


@pytest.mark.parametrize(
    "overrides",
    [
        {"rule": "fermi", "mutation": 0.05},
        {"rule": "best-response", "fitness": "expected", "duration": 0.5},
        {"rule": "wright-fisher"},
        {"population.committed": {"Rock": 300}},
        {"events": [{"time": 1, "invaders": {"Paper": 400}, "set": {"revision.mutation": 0.1}}]},
    ],
)
def test_each_start_gives_the_curve_that_a_run_shows(overrides):
    game = {"game": {"strategies": ["Rock", "Paper"], "payoffs": [[0, 2], [1, 0]]}}
    keys, starts = SHORT | overrides, [[0.4, 0.6], [0.9, 0.1]]
    together = states(popsim.solve(game, keys, starts))
    for path, start in zip(together, starts, strict=True):
        of_run = Prediction(load_scenario(game, keys | {"population.shares.Rock": start[0]}))
        assert path == pytest.approx(of_run.ode, abs=1e-12)


def test_an_environment_moves_with_the_shares():
    result = popsim.solve(RESOURCE, {"duration": 5}, [{"A": 0.2}, {"n": 0.9}])

    def by_hand(_, state):
        x, n = state
        return x * (1 - x) * (n - 0.5), n * (1 - n) * (1 - 2 * x)

    ends = [
        solve_ivp(by_hand, (0, 5), x, rtol=1e-11, atol=0).y[:, -1] for x in ([0.2, 0.3], [0.5, 0.9])
    ]
    found = states(result)[:, -1, 0], result.environment.query("time == 5")["value"]
    assert np.column_stack(found) == pytest.approx(np.array(ends), abs=1e-9)
    assert result.summary["environment"]["n"] == pytest.approx(ends[0][1])
    assert [len(result.plot(name).axes) for name in ("paths", "portrait")] == [2, 1]


def test_a_start_can_be_written_in_several_ways():
    ways = [
        [0.2, 0.8, 0.5, 0.5, 0.75, 0.25],
        [[0.2, 0.8], [0.5, 0.5], ["3/4", "1/4"]],
        np.array([0.2, 0.5, 0.75]),
        {"Wait": 0.8, "Report (Public)": "reward/4"},
        {"Regulator": {"Audit": 0.2}, "Public": {"Ignore": 0.25}},
    ]
    assert states(popsim.solve("regulator", SHORT, ways))[:, 0] == pytest.approx(
        np.tile(ways[0], (5, 1))
    )
    assert popsim.solve("regulator", SHORT, ways[0]).summary["starts"] == 1


def test_a_number_of_starts_spreads_evenly_above_the_committed():
    scenario = load_unrounded("rock-paper-scissors", {"size": 1_000, "committed": {"Rock": 100}})
    starts = read_starts(scenario, 60)
    assert starts[0].tolist() == scenario.start.tolist()
    free = (starts[1:] - [0.1, 0, 0]) / 0.9
    assert free.min() > 0
    assert (free > 0.5).mean(axis=0) == pytest.approx([0.25] * 3, abs=0.04)  # each corner's area


def test_a_long_rest_is_passed_over():
    final = popsim.solve("hawk-dove", {"duration": 1e9}).summary["final"]
    assert final == pytest.approx(popsim.solve("hawk-dove", {"duration": 200}).summary["final"])


def test_a_start_that_fails_does_not_lose_the_others():
    game = {
        "game": {"payoffs": {"A": "log(share.A - 0.3) + 5", "B": 0}},
        "revision": {"rule": "fermi"},
    }
    result = popsim.solve(
        game, SHORT | {"events": [{"time": 1, "invaders": {"A": 1}}]}, [[0.2], [0.6]]
    )
    assert np.isnan(states(result)[:, -1, 0]).tolist() == [True, False]
    assert result.summary["final"] == {"A": None, "B": None}
    assert "For 1 of the starts" in result.report()
    with pytest.raises(ScenarioError, match=r"cannot be followed.*game\.payoffs\.A"):
        popsim.solve(game, SHORT, [0.2])


def test_a_path_that_ends_at_the_limit_of_steps_says_so():
    result = popsim.solve("rock-paper-scissors", {"duration": 100, "theory_steps": 50})
    assert result.summary["final"]["Rock"] is None
    assert "raise run.theory_steps" in result.report()


@pytest.mark.parametrize(
    ("source", "starts", "message"),
    [
        (GROWTH, [[0.5, 0.6]], r"add up to 1.1\. Make it 1"),
        (GROWTH, [[1.5, -0.5]], "-0.5 is no share"),
        (GROWTH, [0.1, 0.5, 0.9], "is no start"),
        (GROWTH, [[float("nan"), 0.5]], "finite number"),
        (GROWTH, [{"a": 0.5}], "Did you mean 'A'"),
        (GROWTH, [], "is empty"),
        (GROWTH, 0, "starts"),
        (GROWTH, 10**7, "the limit is"),
        (RESOURCE, [{"n": 2}], "within its range"),
        (GROWTH | {"population": {"committed": {"A": 300}}}, [[0.2]], "committed"),
        (
            GROWTH | {"population": {"shares": {"A": 0.2, "B": 0.2}}},
            None,
            r"add up to 0.4\. Make it 1",
        ),
        (
            {
                "game": {"payoffs": {"A": "own.x", "B": 0}},
                "agents": {"x": {"start": 0, "range": [0, 1]}},
            },
            None,
            "no mean dynamic, because the payoffs read own.x",
        ),
    ],
)
def test_what_has_no_solution_is_refused(source, starts, message):
    with pytest.raises(ScenarioError, match=message):
        popsim.solve(source, starts=starts)


def test_the_command_takes_starts(tmp_path):
    options = "--start Hawk=1/4 --start 0.9,0.1 --set duration=1 --json --out"
    command = [
        sys.executable,
        "-m",
        "popsim",
        "solve",
        "hawk-dove",
        *options.split(),
        tmp_path / "x",
    ]
    summary = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert summary == popsim.solve("hawk-dove", {"duration": 1}, [[0.25], [0.9]]).summary
    assert {"paths.csv", "paths.png", "portrait.png"} <= {
        x.name for x in (tmp_path / "x").iterdir()
    }
