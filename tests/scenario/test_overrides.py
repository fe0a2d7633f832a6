"""Overrides by bare name and in any order, on a document that is read once."""

import json
import pickle

import pytest
import rtoml

import popsim
from popsim import ScenarioError
from popsim.population.load import load_scenario
from popsim.scenario import document
from popsim.scenario.document import read_document


@pytest.mark.parametrize(
    ("source", "name", "key", "value"),
    [
        ("hawk-dove", "cost", "game.parameters.cost", 4),
        ("hawk-dove", "Size", "population.size", 50),
        ("hawk-dove", "rule", "revision.rule", "fermi"),
        ("hawk-dove", "seed", "run.seed", None),
        ("hawk-dove", "shares", "population.shares", {"Hawk": 1}),
        ("hawk-dove", "rounds", "run.rounds", 5),
        ("hawk-dove", "discount", "game.discount", 0.5),
        ("hawk-dove", "row", "row.learner", "q-learning"),
        ({"game": {"kind": "public-goods"}}, "cost", "game.cost", 2),
        ({"game": {"kind": "soccer", "shape": [4, 5]}}, "shape", "game.shape", [2, 3]),
    ],
)
def test_a_bare_name_is_its_dotted_key(source, name, key, value):
    assert popsim.run  # the calls import the keys of every kind
    assert read_document(source, {name: value}) == read_document(source, {key: value})


def test_the_command_and_the_call_take_bare_names(command):
    printed = command("analyze", "hawk-dove", "--set", "cost=4", "--json").stdout
    assert json.loads(printed)["ess"] == [["3/4", "1/4"]]
    assert popsim.analyze("hawk-dove", {"cost": 4}).summary["ess"] == [["3/4", "1/4"]]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"kost": 4}, "kost is no key or parameter. Did you mean 'cost'"),
        ({"cost": 4, "game.parameters.cost": 5}, "are the same key"),
    ],
)
def test_a_bare_name_is_never_ignored(overrides, message):
    with pytest.raises(ScenarioError, match=message):
        popsim.run("hawk-dove", overrides)


def test_a_table_is_set_before_the_keys_inside_it():
    overrides = {"run.seed": 7, "run": {"duration": 1}}
    assert read_document("hawk-dove", overrides).data["run"] == {"duration": 1, "seed": 7}


def test_a_run_and_a_load_read_each_file_once(tmp_path, monkeypatch):
    popsim.export("hawk-dove", tmp_path / "game.csv")
    text = '[game]\nfile = "game.csv"\n[[events]]\ntime = 1\nset = { revision.mutation = 0.1 }'
    (tmp_path / "mine.toml").write_text(text)
    readings = []

    def count(module, name):
        read = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, **k: readings.append(name) or read(*a, **k))

    count(rtoml, "loads")
    count(document, "read_game_file")
    result = popsim.run(tmp_path / "mine.toml", {"size": 100, "duration": 2})
    assert readings == ["loads", "read_game_file"]
    folder = result.save(tmp_path / "out")
    readings.clear()
    assert popsim.load(folder).report() == result.report()
    assert readings == ["loads"]


def test_export_refuses_an_override_that_it_would_ignore(tmp_path):
    assert '"-5"' in popsim.export("hawk-dove", tmp_path / "a.csv", {"cost": 8}).read_text()
    with pytest.raises(ScenarioError, match=r"population\.size has no effect"):
        popsim.export("hawk-dove", tmp_path / "b.csv", {"population.size": 8})


@pytest.mark.parametrize(
    ("overrides", "counts"),
    [
        ({"counts": None}, (18, 18)),
        ({"size": 72}, (18, 54)),
        ({"size": 72, "hawks": 18}, (36, 36)),
        ({"shape": [8, 8], "population.counts.B": 4}, (60, 4)),
    ],
)
def test_a_start_gives_way_only_to_what_contradicts_it(overrides, counts):
    source = {
        "game": {"payoffs": [[0, 3], [1, 2]], "parameters": {"hawks": 9}},
        "population": {"structure": "lattice", "size": 36, "counts": {"A": "hawks"}},
    }
    if "size" in overrides:
        source["population"]["structure"] = "ring"
    assert load_scenario(source, overrides).populations[0].counts == counts


@pytest.mark.parametrize(
    ("overrides", "counts"),
    [
        ({"population.counts.A": None, "size": 54}, (0, 40, 14)),
        ({"population.counts.A": None, "shares": {"A": "1/3"}}, (9, 9, 9)),
        ({"population.counts.A": 2, "shares": {"A": 0.25}}, (2, 17, 17)),
        ({"population.shares.A": None}, (9, 20, 7)),
    ],
)
def test_one_strategy_is_overridden_beside_the_whole_start(overrides, counts):
    source = {
        "game": {"payoffs": [[0, 3, 1], [1, 2, 0], [1, 1, 1]]},
        "population": {"counts": {"A": 9, "B": 20, "C": 7}},
    }
    assert load_scenario(source, overrides).populations[0].counts == counts


def test_setting_a_key_of_a_model_reads_its_network_no_more(tmp_path):
    (tmp_path / "links.csv").write_text("a,b\nb,c\nc,d\n")
    model = popsim.PopulationModel(
        "hawk-dove", {"population.file": tmp_path / "links.csv", "shares": None}
    )
    (tmp_path / "links.csv").unlink()
    model.set({"mutation": 0.5})
    assert model.engine.setup.phases[-1].revision.mutation == 0.5


@pytest.mark.parametrize(
    ("overrides", "key", "code", "remedy"),
    [
        ({"size": 1}, "population.size", "invalid", "Use at least 2."),
        ({"ties": "first"}, "revision.ties", "no-effect", "Remove it."),
        ({"population.degree": 4}, "population.degree", "no-effect", "Remove it, or set"),
        ({"run.durashun": 1}, "run.durashun", "unknown-key", "Did you mean 'duration'"),
        ({"rule": "fermy"}, "revision.rule", "unknown-name", "Did you mean 'fermi'"),
        ({"environment.n.start": 1}, "environment.n.rate", "missing", "Add it, or an update."),
        ({"events": [{"time": 1, "invaders": {"Hauk": 1}}]}, "events[1]", "unknown-name", "Did"),
        ({"game.payoffs": [[0, "x"], [1, 2]]}, "game.payoffs[1][2]", "invalid", ""),
    ],
)
def test_a_refusal_has_a_key_a_code_and_a_remedy(overrides, key, code, remedy):
    with pytest.raises(ScenarioError) as caught:
        load_scenario("hawk-dove", overrides)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.key, error.code, str(error)) == (key, code, str(caught.value))
    assert error.remedy.startswith(remedy)
    assert str(error).endswith(error.remedy)
