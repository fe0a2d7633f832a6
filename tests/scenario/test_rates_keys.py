"""Reading [rates], empty sites, an environment's update and run.until, and refusing bad ones."""

import tomllib

import numpy as np
import pytest

import popsim
from popsim.core.errors import ScenarioError
from popsim.population.load import load_scenario

TWO = {"game": {"strategies": ["A", "B"]}, "rates": {"birth": 1, "death": "living/100"}}
GRID = {"structure": "lattice", "shape": [4, 4]}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"rates": {}}, "rates is empty"),
        ({"move": 1}, "rates.move needs a lattice or network"),
        ({"death": -1}, "rates.death = -1 is negative"),
        ({"death": {"C": 1}}, "rates.death: there is no strategy 'C'"),
        ({"death": "other.fitness"}, "other.fitness has no meaning here.*rates.rewire"),
        ({"death": "nearby.empty"}, "there is no strategy 'empty'"),
        ({"rates.birth": None, "rates.mutation": 0.1}, "no effect without rates.birth"),
        ({"rates.mutation": [[0.5, 0.4], [0, 1]]}, "rates.mutation: the row of A adds up to 0.9"),
        ({"rule": "none", "mutation": 0.1}, "nobody revises.*rates.mutation"),
        ({"fitness": "pairing"}, "no rounds in which all agents pair"),
        ({"rule": "wright-fisher"}, "replaces all agents at once"),
        ({"schedule": "synchronous"}, "events take turns"),
        (GRID | {"rule": "moran"}, "draws a parent from the whole network"),
        ({"committed": {"A": 1}}, "these are born and die"),
        ({"structure": "star", "size": 1}, "population.size = 1 is too small. Use at least 2"),
        ({"empty": 0.5}, "population.empty is for a lattice or network"),
        (GRID | {"empty": 0.99}, "every site would be empty"),
        (GRID | {"empty": 0.5, "counts": {"A": 1, "B": 1}}, "leaves 8 agents, but 2 are listed"),
        (GRID | {"strategies": ["A", "empty"]}, "'empty' is a site without an agent"),
        (GRID | {"most_living": 50}, "run.most_living is for a mixed population"),
        ({"most_living": 1_000}, "would stop at 1,000 agents, and starts with 1,000"),
        ({"until": "1 > 0"}, "run.until reads nothing that changes"),
        ({"environment.x": {"start": 0, "rate": 1, "update": 1}}, "both change it"),
        ({"events": [{"time": 1, "set": {"rates.move": 1}}]}, "rates.move"),
        ({"size": 2, "agents.x.start": [1, 2]}, "lists only the first agents"),
        ({"rates": None, "payoff": "living"}, r"living is for a model with \[rates\]"),
    ],
)
def test_a_refusal_names_the_cause(overrides, message):
    with pytest.raises(ScenarioError, match=message):
        load_scenario(TWO, overrides)


@pytest.mark.parametrize("study", [popsim.fixation, popsim.stationary, popsim.converge])
def test_studies_of_a_fixed_population_refuse_rates(study):
    with pytest.raises(ScenarioError, match="keep their number and places"):
        study(TWO)


@pytest.mark.parametrize(
    ("keys", "counts"),
    [
        ({"empty": 0.25}, [6, 6]),
        ({"counts": {"A": 1, "B": 2}}, [1, 2]),
        ({"counts": {"A": 1}, "empty": 0.5}, [1, 7]),
        ({"placement": {"3": "B", "*": "empty"}}, [0, 1]),
    ],
)
def test_empty_sites_are_read_and_saved(keys, counts):
    scenario = load_scenario(TWO | {"population": GRID | keys})
    saved = load_scenario(tomllib.loads(scenario.to_toml()))
    assert scenario.counts.tolist() == saved.counts.tolist() == counts
    assert saved.sites == 16
    assert not saved.revision.revises


def test_setting_one_strategys_rate_leaves_the_others():
    births = load_scenario(TWO, {"rates.birth.B": 3}).rates.formulas["birth"]
    assert [formula.exactly({}) for formula in births] == [1, 3]


def test_a_parameter_named_living_stays_that_parameter():
    scenario = load_scenario(TWO | {"game": TWO["game"] | {"parameters": {"living": 50}}})
    assert scenario.rates.formulas["death"][0].exactly({}) == 0.5


def test_updates_read_the_old_values_and_until_ends_the_tables():
    variables = {
        "a": {"start": 0, "update": "b"},
        "b": {"start": 1, "update": "a + b"},
        "clock": {"start": 0, "rate": 1},
    }
    keys = {"environment": variables, "until": "b > 50", "record_every": 2, "replicates": 1}
    result = popsim.run("logistic-growth", keys)
    table = result.environment.pivot(index="step", columns="variable", values="value")
    assert table.index.tolist() == [0, 2, 4, 6, 8, 9]
    assert table["b"].tolist() == [1, 2, 5, 13, 34, 55]
    assert table["clock"].to_numpy() == pytest.approx(table.index / 100)
    assert result.summary["ended"] == [9]
    assert "The run ended at time 0.09, when run.until held" in result.report()


def test_runaway_growth_keeps_what_was_recorded(tmp_path):
    keys = {"death": 0, "most_living": 20_000, "replicates": 3}
    popsim.run("logistic-growth", keys).save(tmp_path / "run")
    result = popsim.load(tmp_path / "run")
    last = result.census.groupby("replicate").last()
    assert last["living"].tolist() == [20_000] * 3
    assert last["step"].tolist() == result.summary["ended"]
    assert np.abs(last["time"] - np.log(20_000 / 50)).max() < 1
    assert "at the limit of 20,000 agents. To go on, raise run.most_living" in result.report()


def test_extinction_is_a_result():
    result = popsim.run("logistic-growth", {"death": 5})
    assert result.summary["living"] == 0
    assert result.summary["final"] == {"Beetle": None}
    assert result.summary["extinct_in"] == {"Beetle": 20}
