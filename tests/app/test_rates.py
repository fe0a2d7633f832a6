"""Agents who are born, die, move and relink, in a tab without a browser."""

import numpy as np
import pytest

import popsim
from popsim.app.panel.entries import read_value
from popsim.app.population import limits, scenes
from popsim.app.population.agents import Followed, agents_frame
from popsim.app.population.picture import Picture
from tests.app.playing import controls, download, opened, refusals
from tests.app.test_editing import edited

SMALL_SPIRALS = {"population__shape": [8, 8], "run__dt": 0.1}


def played(player, steps):
    for _ in range(steps):
        player.step()
    assert not player.messages
    return player.session.model


def assert_replays(player):
    shown, result = download(player, "Data"), popsim.run(download(player, "Scenario"))
    columns = ["step", "count"]
    assert shown[columns].to_numpy().tolist() == result.trajectory[columns].to_numpy().tolist()
    return result


def test_rates_are_added_split_renamed_and_removed_while_the_rule_stays():
    player = opened({"game": {"strategies": ["A", "B"], "payoffs": [[0, 3], [1, 2]]}})
    edited(player, ("rates.birth", "1"), ("rates.death", "max(0, min(number.A, 9))/9"))
    edited(player, "rates.death:add", ("rates.death.B", "2"), ("rates.mutation", "0.1"))
    edited(player, ("game.strategies[1]:name", "Ant"))
    assert player.editor.draft.data["rates"] == {
        "birth": 1,
        "death": {"Ant": "max(0, min(number.Ant, 9))/9", "B": 2},
        "mutation": 0.1,
    }
    assert player.session.scenario.revision.rule.name == "imitation"
    edited(player, "rates.death:remove", ("rates.birth", ""))
    assert player.session.scenario.rates is None
    edited(player, ("rates.birth", "2"))
    assert player.editor.draft.data["rates"] == {"birth": 2, "mutation": 0.1}


def test_a_scenario_without_revision_or_payoffs_stays_so():
    player = opened("spirals", **SMALL_SPIRALS)
    edited(player, "game.strategies:add", ("population.empty", "0.5"), ("run.until", "living < 3"))
    assert player.session.scenario.size == 32
    assert controls(player)["population.size"]["default"] == "64"
    assert "revision" not in player.editor.draft.data
    edited(player, ("revision.fitness", "total"))
    assert not player.session.scenario.revision.revises
    assert list(player.editor.draft.data["game"]) == ["strategies"]


def test_a_rate_never_steps_aside_for_a_name_that_is_gone():
    player = opened("logistic-growth")
    player.edit("game.parameters.K:remove", "")
    assert "“Death”" in refusals(player)["game.parameters.K:remove"]


def test_an_update_takes_the_place_of_a_rate():
    player = edited(opened("logistic-growth"), "environment:add")
    edited(player, ("environment.x.update", "living > 60"))
    assert player.session.scenario.environment.updated == (0,)
    assert read_value("max(0, min(x, 1)), 2") == ["max(0, min(x, 1))", 2]


def test_until_ends_the_play_with_its_reason_and_the_run_replays():
    player = opened("logistic-growth", run__until="living >= 300")
    played(player, 7)
    player.act({"count": "120", "strategy": "Beetle"})
    player.play(True)
    while player.playing:
        player.frame(1e6)
    engine = player.session.model.engine
    assert "as living >= 300" in player.session.ending()
    assert played(player, 3).engine.step == engine.ended
    assert assert_replays(player).summary["ended"] == [engine.ended]


def test_growth_stops_at_the_apps_limit_and_replays(monkeypatch):
    monkeypatch.setattr(limits, "MOST_AGENTS", 500)
    player = opened("logistic-growth", rates__death=0)
    assert played(player, 600).counts.sum() == 500
    assert "limit of 500 agents" in player.session.ending()
    assert_replays(player)
    player.edit("run.most_living", "501")
    assert "up to 500" in refusals(player)["run.most_living"]


def test_a_rate_that_would_stall_the_server_is_refused():
    player = opened("spirals")
    player.edit("rates.move", "1e6")
    assert "a step" in refusals(player)["rates.move"]


@pytest.mark.parametrize("death", ["0.5 + living/2000", 5])
def test_the_crowd_has_a_dot_for_each_living_agent(death):
    player = opened("logistic-growth", rates__death=death)
    picture = Picture(player.session.model)
    for _ in range(4):
        model = played(player, 100)
        picture.update()
        assert agents_frame(model, picture.drawn, None)["codes"].count(0) == model.counts.sum()
    assert np.frombuffer(scenes.numbers_frame(model)["values"], "<f4")[-1] == model.counts.sum()


def test_the_inspector_follows_a_mesa_agent_until_it_dies():
    player = opened("spirals", **SMALL_SPIRALS)
    model = player.session.model
    drawn, agents = Picture(model).drawn, list(model.agents)
    followed = {agent: Followed.at(model, agent.index) for agent in agents}
    site = next(row for row in range(64) if model.agent(row) is None)
    assert agents_frame(model, drawn, Followed.at(model, site))["lines"][0].endswith("is empty.")
    played(player, 20)
    alive = [agent for agent in agents if agent in model.agents]
    assert any(agent.index != followed[agent].row for agent in alive)
    assert len(alive) < len(agents)
    for agent in agents:
        frame = agents_frame(model, drawn, followed[agent])
        if agent in alive:
            own, *others = (place for place, _ in frame["marked"])
            assert (own, sorted(others)) == (agent.index, sorted(x.index for x in agent.neighbors))
        else:
            assert frame["lines"][0].endswith("has died.")


def test_the_picture_has_the_links_as_they_are_now():
    player = opened("rewiring-voters", population__size=30)
    picture = Picture(player.session.model)
    first = picture.scene["links"]
    model = played(player, 100)
    picture.update()
    assert picture.scene["links"] != first
    ends = np.frombuffer(picture.scene["links"][0]["ends"], "<f4").reshape(-1, 2)
    links = {frozenset([x.index, y.index]) for x in model.agents for y in x.neighbors}
    assert set(map(frozenset, ends.tolist())) == links
    assert_replays(player)
