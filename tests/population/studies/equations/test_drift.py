"""The symbolic drift and Jacobian, against the compiled mean dynamic."""

import numpy as np
import pytest
import sympy

import popsim
from popsim.population.load import load_scenario
from popsim.theory.dynamic import MeanDynamic
from tests.population.studies.equations.games import GAMES, MATRIX, scenario

TIME = 0.7


def numbers(expressions, values):
    return np.array(sympy.Matrix(expressions).xreplace(values).evalf(), dtype=float)


@pytest.mark.parametrize("name", GAMES)
def test_drift_and_jacobian_are_those_of_the_compiled_dynamic(name):
    result, rng = popsim.equations(GAMES[name], seconds=0), np.random.default_rng(1)
    for _ in range(2):
        parameters = {symbol.name: rng.uniform(0.05, 0.95) for symbol in result.values}
        other = load_scenario(GAMES[name], parameters)
        dynamic, roles = MeanDynamic(other.process()), other.game.numbers
        shares = [rng.dirichlet(np.full(len(role), 3)) for role in roles]
        state = np.concatenate([*shares, rng.uniform(size=len(other.environment.names))])

        # A coordinate moves its own entry of the state, and its role's last share the other way.
        unit = np.identity(len(state))
        directions = [unit[own] - unit[role[-1]] for role in roles for own in role[:-1]]
        directions += list(unit[len(other.strategies) :])
        kept = np.argmax(directions, axis=1)
        steps = 1e-6 * np.array(directions)
        slopes = dynamic.velocity(state + steps, TIME) - dynamic.velocity(state - steps, TIME)

        given = parameters | dict(zip(result.drift, state[kept], strict=True)) | {"time": TIME}
        values = {symbol: given[key] for key, symbol in result.symbols.items() if key in given}
        values = {symbol: sympy.Float(value) for symbol, value in values.items()}
        drift = numbers(list(result.drift.values()), values).ravel()
        assert drift == pytest.approx(dynamic.velocity(state, TIME)[kept], abs=1e-12)
        assert numbers(result.jacobian, values) == pytest.approx(slopes[:, kept].T / 2e-6, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "kept"),
    [("parameters of parameters", "abc"), ("groups", "abc"), ("types", "abc"), ("repeated", "")],
)
def test_which_parameters_keep_their_names(name, kept):
    result = popsim.equations(GAMES[name], seconds=0)
    names = {symbol.name for symbol in result.jacobian.free_symbols}
    assert {each for each in names if not each.startswith("x")} == set(kept)
    assert ("keep their values" in result.report()) == (name in ("groups", "repeated"))


def test_another_speed_only_changes_the_unit_of_time():
    game = scenario(MATRIX, revision={"alpha": 3, "beta": 0.25, "mutation": 0.1})
    result = popsim.equations(game, seconds=0)
    drift = result.drift["A"].subs(result.values | {result.symbols["A"]: 0.3})
    velocity = MeanDynamic(result.scenario.process()).velocity([0.3, 0.7])
    assert float(drift) == pytest.approx(velocity[0] / 0.75)
    assert "beta stays 1/4" in result.report()


def test_a_speed_that_changes_the_model_is_noted():
    assert not popsim.equations("oscillating-commons", seconds=0).summary["notes"]
    slower = popsim.equations("oscillating-commons", {"alpha": 1}, seconds=0)
    assert "alpha*beta = 0.2" in slower.summary["notes"][0]


def test_shares_never_take_a_parameters_name():
    game = {"strategies": ["C", "D"], "payoffs": [["x - C", "y"], ["size", "lambda"]]}
    result = popsim.equations(
        {"game": game | {"parameters": {"x": 3, "y": 1, "C": 2, "size": 4, "lambda": 5}}}, seconds=0
    )
    x, y, cost, rate, share = (result.symbols[key] for key in ("x", "y", "C", "lambda", "share.C"))
    gain = (x - cost - 4) * share + (y - rate) * (1 - share)
    assert sympy.expand(result.drift["share.C"] - share * (1 - share) * gain) == 0
    assert len(set(result.symbols.values())) == 7


@pytest.mark.parametrize(
    ("source", "overrides", "message"),
    [
        ("hawk-dove", {"rule": "fermi"}, "Set rule to one of imitation"),
        ("hawk-dove", {"structure": "ring"}, "Set structure = 'mixed'"),
        ("hawk-dove", {"committed": {"Hawk": 1}}, "population.committed: .* Remove it"),
        ("hawk-dove", {"beta": 0}, "beta is 0"),
        ("stern-judging", {}, "read own.good, .* Use popsim run"),
        ("shapley", {}, "scenario of learners"),
        (np.identity(14), {}, "13 equations, .* at most 12"),
        ("loners", {"group_size": 30}, "1,395 payoffs in its table"),
        (GAMES["field"], {"game.payoffs.A": "share.A**5000"}, "game.payoffs.A: .* powers up to"),
    ],
)
def test_what_is_not_covered_is_refused_with_a_remedy(source, overrides, message):
    with pytest.raises(popsim.ScenarioError, match=message):
        popsim.equations(source, overrides)


@pytest.mark.parametrize("seconds", [-1, float("inf"), "soon", None])
def test_seconds_must_be_a_time(seconds):
    with pytest.raises(popsim.ScenarioError, match="seconds"):
        popsim.equations("hawk-dove", seconds=seconds)
