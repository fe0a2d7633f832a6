"""Reading scenarios, and refusing bad ones with the key and the remedy."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import popsim
from popsim import Game, ScenarioError
from popsim.games.compositions import compositions, coplayer_column
from popsim.games.ties import in_whole_units
from popsim.population.load import load_scenario


def failing(own, other):
    if own < other:
        raise ValueError("a slip")
    return 0.0


RING = {"population.structure": "ring"}
BAD = [
    ({"game.payoffs": [[1, 2], [3]]}, "game.payoffs: row 2 has 1 entries"),
    ({"game.payoffs": [[1, 2], [3, float("nan")]]}, "row 2, column 2: write a finite number"),
    ({"game.payoffs": [[1, 2], [3, True]]}, "is not a number"),
    ({"game.payoffs": [[1, 2], [3, "9**9**9"]]}, "too large"),
    ({"game.payoffs": [[1, 2], [3, "1/0"]]}, "divides by zero"),
    ({"game.payoffs": [[1, 2], [3, "1,5"]]}, "decimal point"),
    ({"game.payoffs": [[1, 2], [3, "open('x')"]]}, "no function"),
    ({"game.payoffs": [[1, 2], [3, "prise"]]}, "Did you mean 'prize'"),
    ({"game.payoffs": [[1, 2, 3], [4, 5, 6]]}, "symmetric game is square"),
    ({"game.strategies": ["Hawk", "Hawk"]}, "distinct"),
    ({"game.parameters.kost": 1}, "Did you mean 'cost'"),
    ({"population.sise": 10}, "population.sise is not a key. Did you mean 'size'"),
    ({"run.alpha": 2}, "belongs under [revision]"),
    ({"population.size": 10.5}, "population.size = 10.5"),
    ({"population.size": 1e12}, "population.size"),
    ({"population.size": 3}, "Hawk's share of 0.1 rounds to no agent. Raise population.size to 10"),
    ({"population.shares": {"Hawks": 1}}, "Did you mean 'Hawk'"),
    ({"population.shares": {"Hawk": -0.1, "Dove": 1}}, "population.shares.Hawk = -0.1"),
    ({"population.shares": {"Hawk": 0.5, "Dove": 0.6}}, "add up to 1.1"),
    ({"population.shares.Hawk": 1e-320}, "rounds to no agent"),
    (
        {"game": {"kind": "stag-hunt", "group_size": 4, "multiplier": 2, "threshold": 5}},
        "game.threshold: a group has only 4",
    ),
    ({"population.degree": 4}, "no effect on structure = 'mixed'"),
    ({"population.structure": "lattice", "population.size": 50}, "such as 49"),
    (RING | {"population.degree": 3}, "even"),
    ({"population.graph": nx.Graph([(0, 1, {"weight": -1})])}, "weight of 0 or more"),
    ({"revision.beta": 0.2}, "largest valid value is 0.125"),
    ({"revision.beta": 0.2}, "revision.alpha, which also sets the speed"),
    ({"run.dt": 0.6, "revision.alpha": 2}, "largest valid value is 0.5"),
    ({"revision.rule": "fermy"}, "Did you mean 'fermi'"),
    ({"revision.rule": "fermi", "revision.beta": 1}, "is revision.selection"),
    ({"revision.rule": "moran", "revision.fitness": "pairing"}, "everyone's fitness"),
    ({"revision.rule": "moran", "revision.schedule": "generations"}, "one agent at a time"),
    ({"revision.rule": "moran", "revision.fitness_map": "linear"}, "at most 0.3333"),
    (RING | {"revision.fitness": "pairing"}, "perfect matching"),
    (RING | {"game.zero_sum": True}, "a network holds one population"),
    ({"revision.self_play": True}, "only its partner"),
    ({"revision.rule": lambda own: own}, "(own, other)"),
    ({"revision.rule": lambda own, other: str(own)}, "cannot compile"),
    ({"revision.rule": lambda own, other: other - own}, "outside [0, 1]"),
    (RING | {"revision.rule": lambda own, other: 2.0}, "outside [0, 1]"),
    ({"revision.rule": failing}, "or failed"),
    ({"population.shares.Hawk": 1.5}, "population.shares.Hawk = 1.5"),
    ({"game.payoffs": [[10**17, 10**17 + 1]] * 2}, "Subtract a constant"),
    ({"revision.rule": "python:mine"}, "Supply it again"),
    (
        {"events": [{"time": 1, "invaders": {"Owl": 1}}]},
        "events[1]: invaders: there is no strategy",
    ),
    ({"events": [{"time": 1, "set": {"revision.beta": 0.1}}]}, "cannot change during a run"),
    ({"run.duration": 1e30}, "run.duration"),
    ({"run.duration": 1e9, "run.record_every": 1}, "GB of memory"),
    ({"population.size": 1e8, "run.record_agents": True}, "run.record_agents"),
]


@pytest.mark.parametrize(("overrides", "message"), BAD, ids=[message for _, message in BAD])
def test_bad_input_names_the_cause(overrides, message):
    with pytest.raises(ScenarioError) as refusal:
        popsim.run("hawk-dove", overrides)
    assert message in str(refusal.value)


def test_a_file_as_people_type_it(tmp_path):
    text = '\ufeff[Game]\r\nPayoffs = [["−2", 6], [0, "6/2"]]\r\n[Revision]\r\nRule = "Fermi"\r\n'
    (tmp_path / "game.toml").write_bytes(text.encode())
    scenario = load_scenario(tmp_path / "game.toml")
    assert (scenario.game.table, scenario.revision.rule.name) == (((-2, 6), (0, 3)), "fermi")


def test_overrides_displace_what_they_contradict():
    def counts(name, overrides):
        return load_scenario(name, overrides).counts.tolist()

    assert counts("rock-paper-scissors", {"population.shares.Rock": 0.75}) == [7500, 1500, 1000]
    assert counts("hawk-dove", {"population.counts": {"Hawk": 1, "Dove": 99}}) == [1, 99]
    assert counts("hawk-dove", {"population.counts.Hawk": 10}) == [10, 9_990]
    for population, overrides, expected in [
        ({"size": 100, "counts": {"A": 30}}, {"size": 1_000}, [300, 350, 350]),
        ({"shares": {"A": 0.5, "B": 0.2}}, {"shares.A": 0.4}, [400, 240, 360]),
        ({"shares": {"A": 0.5}}, {"shares.B": 0.1}, [600, 100, 300]),
        ({"counts": {"A": 10, "B": 10, "C": 80}}, {"shares.A": 0.55}, [55, 5, 40]),
        ({"counts": {"A": 10, "B": 10, "C": 80}}, {"counts.A": 1}, [1, 10, 80]),
    ]:
        source = {"game": np.eye(3), "population": population}
        assert counts(source, {f"population.{k}": v for k, v in overrides.items()}) == expected
    first = load_scenario("hawk-dove", {"population.counts": {"Hawk": 1, "Dove": 9}})
    assert counts(first, {"population.size": 50}) == [5, 45]
    assert counts("kandori-mailath-rob", {"population.size": 50}) == [50, 0]
    assert counts("hauert-doebeli", {"population.size": 400}) == [200, 200]
    assert load_scenario("hawk-dove-expected", {"revision.rule": "fermi"}).revision.beta is None
    assert load_scenario("santos-pacheco", {"population.structure": "mixed"}).network is None


def test_overrides_leave_the_callers_dict_alone():
    source = {"game": {"payoffs": [[1]]}, "population": {"size": 10}}
    load_scenario(source, {"population.size": 20, "run.seed": 1})
    assert source == {"game": {"payoffs": [[1]]}, "population": {"size": 10}}


@given(st.lists(st.integers(1, 50), min_size=1, max_size=6), st.integers(300, 10**9))
def test_shares_round_to_the_nearest_agents(weights, size):
    shares = {
        name: f"{weight}/{sum(weights)}" for name, weight in zip("ABCDEF", weights, strict=False)
    }
    counts = load_scenario(
        np.eye(len(weights)), {"population": {"size": size, "shares": shares}}
    ).counts
    assert counts.sum() == size
    assert (np.abs(counts - np.array(weights) / sum(weights) * size) < 1).all()


def test_typed_numbers_are_exact():
    game = Game.of([[0.65, np.float32(0.65)], ["1/3", "a * 0.1"]], parameters={"a": 3})
    assert game.exact_matrix == [[Fraction(13, 20)] * 2, [Fraction(1, 3), Fraction(3, 10)]]
    whole, units = in_whole_units(game.payoffs, 1_000)
    assert (whole.tolist(), units) == ([[39, 39], [20, 18]], 60)


def test_a_dataframe_is_read_by_its_labels():
    frame = pd.DataFrame([[6, -2], [3, 0]], ["Hawk", "Dove"], ["Dove", "Hawk"])
    scenario = load_scenario(frame)
    assert scenario.game == load_scenario("hawk-dove").game
    assert "payoffs = [[-2, 6], [0, 3]]" in scenario.to_toml()


def test_mixed_types_play_the_derived_game():
    types = {"Resident": {"Hawk": 0.6, "Dove": 0.4}, "Hawk": "Hawk"}
    game = load_scenario(
        "hawk-dove", {"game.types": types, "population.shares": None}
    ).game.two_player
    assert game.exact_matrix == [[Fraction(6, 5), Fraction(-6, 5)], [Fraction(6, 5), -2]]


@pytest.mark.parametrize(("strategies", "seats"), [(2, 9), (3, 2), (4, 5), (6, 1)])
def test_kernels_and_tables_number_compositions_alike(strategies, seats):
    listed = compositions(strategies, seats)
    columns = [coplayer_column(np.bincount(each, minlength=strategies), -1) for each in listed]
    assert columns == list(range(len(listed)))


def test_a_users_rule_keeps_its_own_defaults():
    def rule(own, other, selection=50.0):
        return 0.5

    assert load_scenario("virus", {"revision.rule": rule}).revision.selection == 50
    assert (
        load_scenario("virus", {"revision": {"rule": rule, "selection": 2}}).revision.selection == 2
    )
