"""What a tab does, without a browser."""

import io
import socket

import numpy as np
import pytest
import solara
from hypothesis import given
from hypothesis import strategies as st
from ipyvue.VueTemplateWidget import Events
from mesa.visualization import SolaraViz
from mesa.visualization.utils import force_update

import popsim
from popsim import app
from popsim.app.population import limits
from popsim.app.population.agents import Followed, agents_frame, describe_agent
from popsim.app.population.equilibria import describe_equilibria
from popsim.app.population.history import quantiles_of
from popsim.app.population.picture import Picture
from popsim.app.population.scenes import _portrait, fitness_frame, shares_scene
from popsim.app.server import accept_only_events
from popsim.app.widgets import CanvasCard
from popsim.theory.equilibria.flow import Flow
from tests.app.playing import download, new_player, opened, refusals


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(1, 100)), min_size=1, max_size=3))
def test_any_run_replays_from_its_downloads(invasions):
    """The step has no short decimal, the run outlives its duration, and it has its own event."""
    events = [{"time": 1, "invaders": {"Dove": 7}, "set": {"game.parameters.cost": 9}}]
    player = new_player(run__dt=1 / 30, run__duration=7, revision__mutation=0.1, events=events)
    for steps, count in invasions:
        for _ in range(steps):
            player.step()
        player.act({"count": str(count), "strategy": "Hawk"})
    player.step()
    assert not player.messages
    shown = download(player, "Data")
    replayed = popsim.run(download(player, "Scenario")).trajectory
    assert (
        shown[["step", "count"]].to_numpy().tolist()
        == replayed[["step", "count"]].to_numpy().tolist()
    )
    assert shown["count"].tail(2).tolist() == player.session.model.counts.tolist()


def test_invaders_reach_the_column_population():
    player = new_player({"game": {"payoffs": [[1, -1], [-1, 1]], "zero_sum": True}})
    player.act({"count": "100", "strategy": "B (column)"})
    assert player.session.model.engine.counts.tolist() == [50, 50, 0, 100]


def test_playing_on_keeps_a_bounded_history_and_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MOST_REVISIONS_EACH", 5_000)
    player = new_player(run__dt=1, run__duration=600)
    for _ in range(4_801):
        player.step()
    assert player.session.progress()[0] == player.editor.draft.data["run"]["duration"] == 4_800
    assert "5,000 revisions" in refusals(player)["toolbar"]
    assert len(player.session.model.datacollector.get_model_vars_dataframe()) <= 401


def test_a_download_pauses_so_that_both_files_agree():
    player = new_player()
    player.play(True)
    player.frame(1e6)
    shown = download(player, "Data")
    player.frame(1e6)
    scenario = download(player, "Scenario")
    assert scenario["run"]["duration"] == shown["time"].max() > 0
    assert scenario["description"].startswith("Fighters")


def test_invaders_have_a_fitness_before_the_next_step():
    player = new_player(population__shares={"Dove": 1})
    player.step()
    player.act({"count": "50", "strategy": "Hawk"})
    assert None not in fitness_frame(player.session.model)["values"]


def test_every_neighbor_is_marked_even_beyond_the_drawn_part():
    model = new_player("santos-pacheco", population__size=10_000).session.model
    drawn = Picture(model).drawn
    agent, graph = drawn[-1], model.engine.setup.graph
    neighbors = graph.neighbors[slice(*graph.starts[agent : agent + 2])]
    _, *marked = agents_frame(model, drawn, Followed.at(model, agent))["marked"]
    assert [code for _, code in marked] == model.engine.strategy[neighbors].tolist()
    assert {None} < {place for place, _ in marked}
    assert {drawn[place] for place, _ in marked if place is not None} == {*drawn} & {*neighbors}


def test_a_network_gets_its_pair_approximation_and_never_the_mixed_curve():
    scene = shares_scene(new_player("ohtsuki").session.model)
    assert scene["key"][-1]["label"] == "pair approximation"
    assert np.frombuffer(scene["path"], "<f4")[-2] > 0.5  # if mixed, cooperators would lose
    scene = shares_scene(new_player("santos-pacheco").session.model)
    assert np.isnan(np.frombuffer(scene["path"], "<f4")).all()


def test_weights_directions_and_a_second_network_are_drawn():
    edges = [["a", "b", 4], ["b", "c", 1], ["c", "a", 2]]
    population = {"edges": edges, "directed": True, "imitation": {"structure": "star"}}
    model = new_player(population=population, population__size=None).session.model
    played, copied = Picture(model).scene["links"]
    ends, widths = (np.frombuffer(played[key], "<f4") for key in ("ends", "widths"))
    assert dict(zip(map(tuple, ends.reshape(-1, 2)), widths, strict=True)) == {
        (0, 1): 1,
        (1, 2): 1 / 4,
        (2, 0): 2 / 4,
    }
    assert (played["directed"], copied["directed"], len(copied["ends"])) == (True, False, 16)


def test_an_environment_and_attributes_are_shown_as_they_replay():
    player = new_player(
        environment={"n": {"start": 1, "rate": "-n"}},
        agents={"age": {"start": 0, "update": "own.age + 1"}},
        run__duration=1,
    )
    _, page = solara.render(app.App(player.editor.draft.data), handle_error=False)
    assert page.find(title="Environment").widget.scene["key"][0]["label"] == "n"
    assert page.find(title="Agents").widget.menu["options"] == ["strategy", "age"]
    page.close()
    for _ in range(150):  # past its end
        player.step()
    shown = download(player, "Environment")
    assert shown["value"].to_numpy() == pytest.approx(np.exp(-shown["time"]), rel=1e-5)
    assert download(player, "Agents")["age"].tolist() == [150] * 100
    times, quantiles = quantiles_of(player.session.model, 0)
    assert quantiles[:, 0] == pytest.approx(100 * times)


def test_an_unknown_scenario_is_a_message_and_no_traceback():
    box, page = solara.render(app.App("nope"), handle_error=False)
    assert "nope is neither a file nor a built-in" in box.children[0].children[0]
    page.close()


@pytest.mark.parametrize("count", ["", "0", "1.5", "101", "many"])
def test_bad_invaders_are_refused(count):
    player = new_player()
    player.act({"count": count, "strategy": "Hawk"})
    assert list(refusals(player)) == ["action"]
    assert player.session.model.counts.tolist() == [10, 90]


def test_inspection_and_fitness_agree_with_the_mesa_agents():
    model, switches = new_player(run__dt=0.5).session.model, {}
    for _ in range(10):
        before = model.agents.get("strategy")
        model.step()
        for agent, former in zip(model.agents, before, strict=True):
            if agent.strategy != former:
                switches[agent.index] = f"since time {model.elapsed:g}, before that {former}."
    assert switches
    for agent in model.agents:
        text = " ".join(describe_agent(model, agent.index))
        assert switches.get(agent.index, "no switch") in text
        assert f"{agent.fitness:g} as {agent.played} against agent {agent.partner.index} " in text
    means = [np.mean([a.fitness for a in model.agents if a.played == s]) for s in ("Hawk", "Dove")]
    assert fitness_frame(model)["values"] == pytest.approx(means)


def test_the_views_follow_a_users_own_solaraviz():
    model = popsim.PopulationModel("hawk-dove", size=100, rng=1)
    views = [app.Agents, app.Shares, app.Portrait, app.Fitness, app.Equilibria]
    stock = SolaraViz(model, components=views, model_params={"size": 100})
    _, page = solara.render(solara.AppLayout(children=[stock]), handle_error=False)
    model.step()
    model.invade({"Hawk": 100})
    force_update()
    assert page.find(title="Agents").widget.frame["codes"] == bytes(100)
    shares = page.find(title="Shares").widget
    assert np.frombuffer(shares.frame["values"], "<f4") == pytest.approx([0.1, 0.9, 1, 0])
    assert shares.scene["events"] == [0.01]
    page.find(children=["Reset"]).widget.click()
    assert page.find(title="Agents").widget.frame["codes"].count(0) == 10
    page.close()


def test_the_served_page_can_send_events_but_create_no_objects(monkeypatch):
    monkeypatch.setattr(Events, "_handle_event", Events._handle_event)  # restored afterward
    accept_only_events()
    picked = []
    card = CanvasCard(title="A", painter="", scene={}, frame={}, event_pick=picked.append)
    widget, _ = solara.render_fixed(card, handle_error=False)
    creation = {"create_widget": ["ipywidgets", "Label"], "props": {}, "id": "label"}
    for message in (creation, {"event": "pick", "data": 3}):
        widget._handle_custom_msg(message, [])
    assert (picked, widget._component_instances) == ([3], [])


def test_a_taken_port_has_a_one_line_remedy(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = command("app", "--port", taken.getsockname()[1])
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "--port" in done.stderr


def test_a_missing_extra_has_a_one_line_remedy(command, monkeypatch):
    monkeypatch.setattr("popsim.cli.browser.find_spec", lambda name: None)
    done = command("app")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "pip install '.[app]'" in done.stderr


def test_the_portrait_of_two_populations_cuts_off_no_label():
    game = {"payoffs": [[3, 0], [1, 1], [0, 2]], "column_payoffs": [[0, 2], [1, 0], [3, 0]]}
    scenario = new_player({"game": game | {"column_strategies": ["U", "R"]}}).session.scenario
    figure = _portrait(Flow.of_process(scenario.process(0)), ["row", "column"], io.BytesIO())
    assert figure.axes[0].get_tightbbox().x0 >= 0


def test_a_changing_game_shows_its_rest_points_and_a_trait_its_singular_point():
    commons = describe_equilibria(opened("oscillating-commons").session.scenario, 0)
    assert "1/3 C + 2/3 D; n = 1/2" in [row[0] for row in commons["tables"][0]["rows"]]
    branching = describe_equilibria(opened("evolutionary-branching").session.scenario, 0)
    assert [row[:2] for row in branching["tables"][0]["rows"]] == [[0.6, "branching"]]
