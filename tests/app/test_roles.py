"""Games of roles on the page: edited, invaded, uploaded, shared and downloaded."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import popsim
from popsim.app.population.agents import describe_agent
from popsim.app.population.equilibria import describe_equilibria
from popsim.app.population.picture import Picture
from tests.app.playing import controls, download, opened, refusals
from tests.app.test_editing import edited
from tests.files.test_profile_files import ROLES, TABLE, lines

JOIN_OR_STAY = {role: ["Join", "Stay"] for role in ("North", "East", "South", "St. West")}
# The strategy `gain` has a parameter's name.
CLUB = {
    "game": {
        "parameters": {"gain": 3},
        "roles": JOIN_OR_STAY | {"South": ["gain", "Stay"]},
        "table": [
            [north, east, south, west, "net" if north == "Join" else 0, "gain", k % 3, k % 5]
            for k, (north, east, south, west) in enumerate(
                product(["Join", "Stay"], ["Join", "Stay"], ["gain", "Stay"], ["Join", "Stay"])
            )
        ],
    },
    "define": {"net": "gain - 1"},
    "population": {"size": 40, "shares": {"Join (North)": 0.25, "Join (East)": 0.75}},
    "events": [{"time": 1, "invaders": {"Stay (East)": 3}, "set": {"game.parameters.gain": 7}}],
    "run": {"seed": 1},
}


def regulator(**overrides):
    return opened("regulator", population__size=100, **overrides)


def starts(player):
    return [population.counts for population in player.session.scenario.populations]


def test_each_role_has_its_size_start_and_rate():
    player = edited(
        regulator(),
        ("populations.Firm.size", "50"),
        ("populations.Firm.shares.Cheat", "0.8"),
        ("populations.Public.alpha", "3"),
        ("population.size", "200"),
    )
    assert starts(player) == [(100, 100), (10, 40), (100, 100)]
    assert player.session.scenario.process().alphas.tolist() == [1, 1, 3]
    # The size of all steps aside while no role needs it.
    edited(player, ("populations.Regulator.size", "20"), ("populations.Public.size", "30"))
    assert starts(edited(player, ("populations.Firm.size", ""))) == [(10, 10), (40, 160), (15, 15)]


@pytest.mark.parametrize("section", ["population", "populations.Firm"])
def test_a_share_from_the_command_line_can_be_edited_and_leaves_the_size_free(section):
    player = edited(regulator(**{f"{section}.shares.Cheat": 0.8}), ("population.size", "200"))
    assert starts(player)[1] == (40, 160)
    assert starts(edited(player, ("populations.Firm.shares.Comply", "0.9")))[1] == (180, 20)


def test_a_role_takes_its_shares_from_those_of_all():
    player = edited(opened(CLUB), ("populations.East.shares.Stay", "0.9"))
    assert starts(player) == [(10, 30), (4, 36), (20, 20), (20, 20)]


def test_formulas_tables_and_named_formulas_are_edited():
    player = edited(regulator(), "define:add", ("define.x", "upkeep + 1"))
    edited(player, ("game.payoffs.Comply", "-x"), ("define.x:name", "burden"))
    assert player.editor.draft.data["game"]["payoffs"]["Comply"] == "-burden"
    assert set(player.session.scenario.game.payoffs_of(range(2, 3)).flat) <= {-3, 0}

    player = opened(CLUB)
    assert (
        controls(player)["game.table[2][6]"]["label"] == "Payoffs: Join, Join, gain, Stay for East"
    )
    edited(player, ("game.table[2][6]", "2*gain"), ("game.parameters.gain:name", "prize"))
    data = edited(player, ("define.net:name", "rest")).editor.draft.data
    assert data["game"]["table"][1] == ["Join", "Join", "gain", "Stay", "rest", "2*prize", 1, 1]
    assert (data["define"], data["events"][0]["set"]) == (
        {"rest": "prize - 1"},
        {"game.parameters.prize": 7},
    )


def test_an_invaded_run_of_four_roles_replays_from_its_download_and_its_link():
    player = edited(opened(CLUB), ("events[1].invaders.Join (St. West)", "5"))
    edited(player, ("populations.St. West.alpha", "2"), ("populations.St. West.size", "30"))
    player.act({"count": "40", "strategy": "Join (North)"})
    assert player.session.model.counts["Join (North)"] == 40
    for _ in range(400):
        player.step()
    shown, scenario = download(player, "Data"), download(player, "Scenario")
    assert not refusals(player)
    pd.testing.assert_frame_equal(shown, popsim.run(scenario).trajectory, check_dtype=False)
    other = regulator()
    other.follow(player.editor.draft.link)
    assert other.session.scenario.to_toml() == player.session.scenario.to_toml()


def test_each_crowd_holds_one_role():
    model = edited(opened(CLUB), ("populations.East.size", "12")).session.model
    picture = Picture(model)
    drawn, scene = picture.drawn, picture.scene
    assert (scene["crowds"], scene["roles"]) == ([40, 12, 40, 40], tuple(JOIN_OR_STAY))
    roles = model.spec.population_of[model.engine.strategy[drawn]]
    assert roles.tolist() == np.repeat(range(4), scene["crowds"]).tolist()
    assert describe_agent(model, 45)[0].startswith("Agent 45 (East): ")


@pytest.mark.parametrize("target", ["", "game.table"])
def test_a_table_of_profiles_is_uploaded(target):
    player = opened(CLUB | {"events": [], "populations": {"East": {"alpha": 2}}})
    player.upload("paper.csv", target, lines().encode())
    assert not refusals(player)
    game = player.editor.draft.data["game"]
    assert (game["roles"], game["table"]) == (ROLES, TABLE)
    assert player.session.scenario.game.role_names == tuple(ROLES)


def test_an_uploaded_table_with_formulas_waits_for_its_parameters():
    player = opened("hawk-dove")
    player.upload("paper.csv", "", lines(row="{0},{1},{2},{3}*fine,{4},{5}").encode())
    assert "their values: fine." in player.editor.remark.text
    assert refusals(player)
    edited(player, ("game.parameters.fine", "2"))
    assert player.session.scenario.game.role_names == tuple(ROLES)


def test_the_equilibria_of_three_roles():
    found = describe_equilibria(regulator().session.scenario, 0)
    nash, rests, continua = (table["rows"] for table in found["tables"])
    inside = "1/3 Audit + 2/3 Wait | 2/3 Comply + 1/3 Cheat | 1/2 Report + 1/2 Ignore"
    assert nash == [[inside, "mixed"]]
    assert [inside, "saddle"] in rests
    assert continua == [["Wait | from Comply to Cheat | Report"]]


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({str(k): ["A", "B"] for k in range(9)}, "8 roles"),
        ({role: [*range(11)] for role in "ABC"}, "1,024"),
    ],
)
def test_too_large_a_game_of_roles_is_refused(roles, message):
    with pytest.raises(popsim.ScenarioError, match=message):
        opened({"game": {"roles": roles, "payoffs": {}}})
