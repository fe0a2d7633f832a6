"""Building a model in the panel and the text, and losing none of it."""

import json
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import popsim
from popsim.app.draft import Draft
from popsim.app.kinds import NEW_GAMES
from popsim.app.panel.declared import add_keys
from popsim.app.panel.entries import read_value, shown
from popsim.app.panel.form import Form
from popsim.app.panel.sections import fill_form
from popsim.scenario.paths import put, walk
from popsim.scenario.schema import Section, Whole, key
from tests.app.playing import controls, new_player, opened, refusals

FORMULAS = {
    "game": {
        "payoffs": {"C": "r*count.C/size - n", "D": "r*count['C']/size + own.x"},
        "group_size": 3,
        "parameters": {"r": 2, "K": "r/4"},
    },
    "population": {"size": 20, "shares": {"C": 0.5, "D": 0.5}, "committed": {"C": 2}},
    "revision": {"rule": {"choose": {"C": "1 + nearby.C", "D": "K*(own.strategy == 'C') + 1"}}},
    "environment": {"n": {"start": 1, "rate": "share.C - n"}},
    "agents": {"x": {"start": {"C": 1, "D": 0}, "update": "own.x/r"}},
    "events": [{"time": 1, "invaders": {"C": 1}, "set": {"game.parameters.r": 3}}],
    "run": {"seed": 1},
}


def edited(player, *entries):
    """Each entry is a button's key, or a key and what is typed. None may be refused."""
    for entry in entries:
        player.edit(*((entry, "") if isinstance(entry, str) else entry))
        assert not refusals(player)
    return player


@pytest.mark.parametrize("name", [*popsim.list_scenarios(), *NEW_GAMES])
def test_every_scenario_opens_takes_an_edit_and_travels_in_a_link(name):
    player, other = new_player(), new_player()
    player.choose(name)
    edited(player, ("title", "Mine"))
    other.follow(player.editor.draft.link)
    assert not other.messages
    assert other.session.scenario.to_toml() == player.session.scenario.to_toml()


def test_a_new_game_is_built_with_named_strategies():
    player = new_player()
    player.choose("New game of pairs")
    edited(player, "game.strategies:add", ("game.strategies[3]:name", "Tit for tat"))
    edited(
        player, "game.parameters:add", ("game.payoffs[3][2]", "2*x"), "game.strategies[1]:remove"
    )
    edited(player, ("game.parameters.x:name", "bonus"), ("game.parameters.bonus", "4"))
    game = player.session.scenario.game.two_player
    assert (game.strategies, game.matrix.tolist()) == (("B", "Tit for tat"), [[2, 0], [8, 0]])
    assert '"2*bonus"' in player.editor.draft.text


def test_strategies_come_and_go_with_a_share_of_their_own():
    player = edited(new_player(population__size=300), "game.strategies:add")
    assert player.session.model.counts.tolist() == [20, 180, 100]
    assert edited(player, "game.strategies[3]:remove").session.model.counts.tolist() == [30, 270]


@pytest.mark.parametrize(
    "start", [{"shares": {"A": 0.1, "B": 0.4}}, {"counts": {"A": 10, "B": 40}}]
)
def test_a_removed_strategy_leaves_the_share_that_it_had_by_default(start):
    game = {"strategies": ["A", "B", "C"], "payoffs": [[0, 1, 2], [2, 0, 1], [1, 2, 0]]}
    player = new_player({"game": game, "population": {"size": 100, **start}})
    assert edited(player, "game.strategies[3]:remove").session.model.counts.tolist() == [20, 80]


def test_each_side_of_an_asymmetric_game_has_its_own_strategies():
    player = edited(
        opened("stackelberg"), "game.column_strategies:add", "game.strategies[1]:remove"
    )
    assert player.session.scenario.game.actions == (("B",), ("L", "R", "C"))


def test_what_hangs_on_a_part_of_the_game_goes_with_it():
    player = edited(opened("hawk-invasion"), "game.strategies[1]:remove")
    assert [event["time"] for event in player.editor.draft.data["events"]] == [70]
    player = edited(opened("battle-of-the-sexes"), "game.column_payoffs:remove")
    assert len(player.session.scenario.populations) == 1
    player.edit("game.repeated:add", "")
    edited(player, ("game.repeated.strategies", "tit-for-tat, grim-trigger"))
    assert player.session.scenario.strategies == ("tit-for-tat", "grim-trigger")


def test_a_new_name_reaches_every_formula_and_table():
    player = edited(
        opened(FORMULAS),
        ("game.strategies[1]:name", "Kind one"),
        ("game.parameters.r:name", "gain"),
        ("environment.n:name", "stock"),
        ("agents.x:name", "luck"),
    )
    data = player.editor.draft.data
    assert data["game"]["payoffs"] == {
        "Kind one": "gain*count['Kind one']/size - stock",
        "D": "gain*count['Kind one']/size + own.luck",
    }
    assert data["revision"]["rule"]["choose"]["D"] == "K*(own.strategy == 'Kind one') + 1"
    assert data["events"] == [
        {"time": 1, "invaders": {"Kind one": 1}, "set": {"game.parameters.gain": 3}}
    ]


def test_each_new_part_of_a_model_can_be_added_in_the_panel():
    player = edited(
        new_player(),
        *("environment:add", ("environment.x.rate", "share.Hawk - x"), "agents:add", "events:add"),
        *(("events[1].set", "cost"), ("events[1].set.game.parameters.cost", "9")),
        *("revision.mutation:add", ("population.committed.Dove", "5")),
        *(("revision.rule", "copy, by formula"), ("revision.rule.copy", "min(own.y, 1/2)")),
        *(("population.structure", "ring"), "population.imitation:add"),
        ("population.imitation.degree", "6"),
    )
    scenario = player.session.scenario
    assert (scenario.environment.names, scenario.attributes.names) == (("x",), ("y",))
    assert (scenario.committed, scenario.imitation.mean_degree) == ((0, 5), 6)
    assert scenario.revision.mutation_matrix == ((1, 0), (0, 1))
    assert scenario.last_game.matrix[0, 0] == -6


def test_a_declared_key_needs_no_code_in_the_app():
    class Weather(Section):
        days: Whole = key(3, "Days", "How long it lasts.")
        wet: bool = key(False, "Wet", "Whether it rains.")

    draft = Draft("mine", {})
    form = Form(draft, None)
    form.section("Weather")
    add_keys(form, ("weather",), Weather.declared())
    form.handlers["weather.days"].apply(draft, "10,000")
    form.handlers["weather.wet"].apply(draft, "yes")
    assert draft.data == {"weather": {"days": 10_000, "wet": True}}
    assert form.in_own_words("weather.days is odd") == "“Days” is odd"


def test_a_refused_cell_stays_marked_until_it_is_corrected():
    player = opened("beetles")
    session, first = player.session, "game.payoffs[1][1]"
    for cell, typed in {"[1][1]": "2,5", "[1][2]": "0", "[2][1]": "4", "[2][2]": "1"}.items():
        player.edit(f"game.payoffs{cell}", typed)
    assert refusals(player)[first].startswith("“Row earns: Small against Small”: cannot read")
    assert (controls(player)[first]["value"], player.session) == ("2,5", session)
    assert edited(player, (first, "2.5")).session.scenario.game.matrix.tolist() == [
        [2.5, 0],
        [4, 1],
    ]


@pytest.mark.parametrize(
    ("key", "typed"),
    [
        ("game.payoffs[1][1]", "prise"),
        ("game.payoffs[1][1]", ""),
        ("game.parameters.cost", "nan"),
        ("game.strategies[1]:name", "Dove"),
        ("population.size", "1e9"),
        ("population.size", "-4"),
        ("population.shares.Hawk", "25"),
        ("revision.beta", "1"),
        ("revision.mutation", "2"),
        ("run.duration", "1e7"),
        ("run.seed", "1.5"),
    ],
)
def test_a_bad_entry_leaves_the_run_intact(key, typed):
    player = new_player()
    model = player.session.model
    player.edit(key, typed)
    assert [(message["at"], message["marks"]) for message in player.messages] == [(key, key)]
    assert key not in refusals(player)[key]
    assert player.session.model is model


@pytest.mark.parametrize("order", list(permutations(["Rock", "Paper", "Scissors"])))
def test_shares_end_as_they_were_typed(order):
    player = new_player("rock-paper-scissors")
    for shares in (
        {"Rock": 60, "Paper": 30, "Scissors": 10},
        {"Rock": 5, "Paper": 15, "Scissors": 80},
    ):
        edited(player, *((f"population.shares.{name}", f"{shares[name]}/100") for name in order))
        assert player.session.model.counts.to_dict() == shares


def test_other_shares_keep_their_proportions():
    player = new_player("rock-paper-scissors")
    edited(player, ("population.shares.Rock", "3/4"), ("population.size", "1,000"))
    assert player.session.model.counts.tolist() == [750, 150, 100]


def test_events_are_shown_and_can_be_made_to_fit():
    player = opened("hawk-invasion")
    assert "An event changes it at time 70" in str(player.editor.form.sections)
    player.edit("population.size", "100")
    assert refusals(player)["population.size"].startswith("“Event 1”")
    edited(player, ("events[1].invaders.Hawk", "2"), "events[2]:remove")
    assert [phase.invaders for phase in player.session.scenario.phases] == [(), (2, 0)]


def test_a_built_in_description_stays_only_with_its_model():
    player = edited(opened("hawk-dove"), ("game.parameters.cost", "4"))
    assert not player.session.scenario.keys.description
    assert not player.editor.builtin
    assert "60%" in edited(player, ("game.parameters.cost", "5")).session.scenario.keys.description
    edited(player, ("description", "My own"), ("game.parameters.cost", "4"))
    assert player.session.scenario.keys.description == "My own"


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("nowak-may", "population.structure"),
        ("ohtsuki", "population.structure"),
        ("allen-weighted", "population.structure"),
        ("nowak-may", "revision.rule"),
        ("ohtsuki", "revision.rule"),
        ("shapley", "row.learner"),
        (FORMULAS, "revision.rule"),
    ],
    ids=lambda part: part if isinstance(part, str) else "formulas",
)
def test_a_choice_that_is_changed_back_gives_the_model_that_one_had(name, key):
    player = opened(name, **{"row__errors": 0.1} if name == "shapley" else {})
    before, control = player.session.scenario.settings(), controls(player)[key]
    for option in control["options"]:
        player.edit(key, option)
    assert edited(player, (key, control["value"])).session.scenario.settings() == before


def test_a_lattice_takes_a_new_size_or_shape():
    player = edited(opened("nowak-may"), ("population.size", "2,600"))
    assert "51 × 51" in player.messages[0]["text"]
    assert player.session.model.counts.tolist() == [2_600, 1]
    assert edited(player, ("population.shape", "5, 8")).session.model.counts.tolist() == [39, 1]


def test_beta_steps_aside_only_while_it_must():
    player = edited(new_player(revision__beta=0.1), ("game.payoffs[1][2]", "98"))
    assert player.session.model.spec.revision.beta == 0.01
    assert "β" in player.messages[0]["text"]
    assert edited(player, ("game.payoffs[1][2]", "7")).session.model.spec.revision.beta == 0.1


def test_beta_yields_to_the_degrees_of_a_drawn_network():
    player = new_player("social-dilemmas", revision__beta=0.1)
    assert "β" in edited(player, ("revision.rule", "dissatisfaction")).messages[0]["text"]


def test_the_step_yields_to_the_schedule():
    player = new_player(revision__schedule="asynchronous", run__dt=3)
    assert edited(player, ("revision.schedule", "synchronous")).session.scenario.clock.dt == 0.01


def test_only_the_controls_that_apply_are_shown():
    player = new_player(revision__beta=0.1, revision__fitness="pairing", population__size=110)
    assert not controls(player).keys() & {"revision.selection", "population.neighbors"}
    edited(player, ("population.structure", "lattice"), ("revision.rule", "fermi"))
    assert player.session.scenario.network.grid == (10, 10)
    assert controls(player).keys() >= {"revision.selection", "population.neighbors"}
    assert "revision.beta" not in controls(player)
    assert edited(player, ("population.structure", "mixed")).session.scenario.size == 110


def test_a_group_game_moves_onto_a_lattice_and_back():
    player = new_player("public-goods", game__group_size=7, revision__fitness="pairing")
    for entry, group in [
        (("population.structure", "lattice"), 5),
        (("population.neighbors", "8"), 9),
        (("population.structure", "mixed"), 7),
    ]:
        assert edited(player, entry).session.scenario.game.group_size == group


def test_the_text_and_the_panel_keep_in_step():
    player = edited(new_player(), ("game.parameters.cost", "7"))
    text = "# mine\n" + player.editor.draft.text.replace("cost = 7", "cost = 8")
    player.write(text)
    assert (controls(player)["game.parameters.cost"]["value"], player.editor.draft.text) == (
        "8",
        text,
    )


def test_undo_crosses_a_reload_and_a_walk_through_the_menu():
    player = edited(new_player(), ("game.parameters.cost", "7"))
    for name in ("virus", "shapley", "beetles"):
        player.choose(name)
    player.edit("run.seed", "wrong")
    reloaded = new_player()
    reloaded.restore(player.editor.saved())
    assert controls(reloaded)["run.seed"]["value"] == "wrong"
    assert (reloaded.session.scenario.name, len(refusals(reloaded))) == ("beetles", 1)
    for command in (reloaded.undo, reloaded.undo, reloaded.undo, reloaded.redo):
        command()
    assert reloaded.session.scenario.game.matrix[0, 0] == -4


VALUES = st.recursive(
    st.integers(-9, 9) | st.floats(-9, 9) | st.text("aB1 ,./'[", max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("aB"), inner),
    max_leaves=5,
)


@given(st.lists(VALUES, max_size=3))
def test_a_list_reads_back_as_it_is_shown(value):
    assert read_value(shown(value)) == value


@pytest.mark.parametrize("source", [FORMULAS, "two-states", "allen-weighted", "stackelberg"])
def test_the_panel_can_show_any_text(source):
    player = opened(source)
    places = [path for path, _ in walk(player.editor.draft.data) if path]

    @given(st.sampled_from(places), VALUES)
    def show(path, value):
        draft = player.editor.draft.copy()
        put(draft.data, path, value)
        form = Form(draft, player.session.scenario)
        fill_form(form)
        assert "Title" in json.dumps(form.sections)

    show()
