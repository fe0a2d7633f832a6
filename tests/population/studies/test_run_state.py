"""What a run keeps of attributes, environments, extinctions and networks."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import popsim
from popsim.population.load import load_scenario
from popsim.population.studies.run import distributions, mean_fitness
from popsim.population.studies.run.report import input_lines
from tests.figures import assert_shows

COMMONS = {
    "game": {"strategies": ["C", "D"], "payoffs": [["5 - 2*n", "1 - n"], ["3 + 2*n", "n"]]},
    "environment": {"n": {"start": 0.3, "range": [0, 1], "rate": "n*(1 - n)*(3*share.C - 1)"}},
    "population": {"size": 20_000},
    "revision": {"alpha": 5, "beta": 0.2},
    "run": {"duration": 10, "replicates": 2, "seed": 1},
}
ARROWS = [["a", "b", 1], ["b", "c", 4], ["c", "a", 1], ["c", "d", 2], ["d", "d", 1]]


def test_q_learners_learn_what_their_neighbors_play():
    result = popsim.run("q-learning-lattice", {"shape": [40, 40], "duration": 500})
    right, q = result.snapshots["strategy"][-1], result.snapshots["attributes"][-1]
    lattice = right.reshape(40, 40).astype(float)
    nearby = np.mean([np.roll(lattice, by, axis) for by in (1, -1) for axis in (0, 1)], axis=0)
    alike = np.where(right, nearby.ravel(), 1 - nearby.ravel())
    assert result.fitness["mean_fitness"].iloc[-1] == pytest.approx(alike.mean())
    assert alike.mean() > 0.75  # from 0.5
    assert np.corrcoef(q[np.arange(1_600), right], alike)[0, 1] > 0.7
    image = result.plot("snapshots_q_right").axes[3].images[0].get_array()
    assert np.corrcoef(image[..., 1].ravel(), q[:, 1])[0, 1] > 0.99  # viridis grows greener


def test_statistics_are_those_of_the_agents_and_all_is_saved(tmp_path):
    keys = {"size": 37, "duration": 3, "replicates": 2, "record_agents": True}
    keys |= {"agents.big": {"start": "1e9 + normal()"}, "population.committed": {"Defector": 3}}
    result = popsim.run("stern-judging", keys)
    for name in ("good", "big"):
        agents = result.agents.groupby(["replicate", "step"])[name]
        table = result.attributes.query("attribute == @name")
        levels = {"min": 0, "q05": 0.05, "q25": 0.25, "median": 0.5, "q95": 0.95, "max": 1}
        wanted = {column: agents.quantile(level) for column, level in levels.items()}
        for column, values in (wanted | {"mean": agents.mean(), "sd": agents.std(ddof=0)}).items():
            assert table[column].to_numpy() == pytest.approx(values.to_numpy(), rel=0, abs=1e-5)
        assert result.summary["attributes"][name] == pytest.approx(agents.mean()[:, 30].mean())
    assert result.agents.query("committed")["strategy"].tolist() == ["Defector"] * 3 * 31 * 2
    assert "Committed, and counted in the shares: 3 Defector" in result.report()
    loaded = popsim.load(result.save(tmp_path / "run"))
    for again in (loaded, popsim.run(tmp_path / "run")):
        assert again.report() == result.report()
        for name in ("attributes", "agents", "extinction", "fitness"):
            assert_frame_equal(getattr(again, name), getattr(result, name))


def test_samples_of_many_agents_are_fair_and_change_nothing(monkeypatch):
    keys = {"size": 4_000, "duration": 1, "agents.x": {"start": np.linspace(0, 1, 4_000)}}
    keys["agents.good.start"] = {"Discriminator": 1, "Defector": 0}
    exact = popsim.run("stern-judging", keys)
    assert exact.summary["fitness_sample"] is None
    monkeypatch.setattr(distributions, "MOST_SORTED", 2_000)
    monkeypatch.setattr(mean_fitness, "_FREE_GAMES", 22_000)
    sampled = popsim.run("stern-judging", keys)
    assert sampled.summary["fitness_sample"] == 2_000
    assert_frame_equal(sampled.trajectory, exact.trajectory)
    assert sampled.attributes["mean"].tolist() == exact.attributes["mean"].tolist()
    assert sampled.attributes["median"].tolist()[1] == pytest.approx(0.5, abs=0.03)
    away = (sampled.fitness - exact.fitness.select_dtypes("number"))["mean_fitness"]
    assert 0 < abs(away.mean()) < 0.06  # four standard errors


def test_the_environment_beside_its_equation():
    result = popsim.run(COMMONS)
    table = result.environment.query("replicate == 1").set_index("time")
    assert table["value"][[5, 10]].tolist() == pytest.approx([0.6658018, 0.2877402], abs=0.03)
    assert table["ode"][[5, 10]].tolist() == pytest.approx([0.6658018, 0.2877402], abs=1e-6)
    mean = result.environment.groupby("step")["value"].mean()
    assert result.summary["environment"] == {"n": pytest.approx(mean.iloc[-1])}
    for name in ("environment", "phase_plane"):
        (line,) = assert_shows(figure := result.plot(name), mean)
        assert_shows(figure, table["ode"])
    assert line.get_xdata() == pytest.approx(result.comparison["mean"][::2].to_numpy())

    n, counts = table["value"].to_numpy(), result.trajectory.query("replicate == 1")["count"]
    c, d = counts.to_numpy().reshape(-1, 2).T
    earned = c * ((5 - 2 * n) * (c - 1) + (1 - n) * d) + d * ((3 + 2 * n) * c + n * (d - 1))
    fitness = result.fitness.query("replicate == 1")
    assert fitness["mean_fitness"].to_numpy() == pytest.approx(earned / 20_000 / 19_999)
    assert fitness["ode"].to_numpy() == pytest.approx(fitness["mean_fitness"].to_numpy(), abs=0.15)


def test_extinction_is_timed_to_the_step_whatever_is_recorded():
    keys = {"size": 20, "shares": {"Large": 0.2}, "duration": 12, "replicates": 12}
    every = popsim.run("beetles", keys | {"record_every": 1}).trajectory
    result = popsim.run("beetles", keys | {"record_every": 10_000})
    gone = every.query("count == 0").groupby(["replicate", "strategy"])[["step", "time"]].min()
    table = result.extinction.dropna().set_index(["replicate", "strategy"])
    assert table["step"].to_dict() == gone["step"].to_dict()
    small = gone.xs("Small", level="strategy")["time"]
    assert 0 < len(small) < 12
    assert result.summary["extinction"]["Small"] == pytest.approx(small.mean())
    assert result.summary["extinct_in"]["Small"] == len(small)
    assert f"Small died out in {len(small)} of 12 runs" in result.report()
    assert popsim.run("hawk-dove").summary["extinction"] == {"Hawk": None, "Dove": None}


def test_the_report_and_the_picture_show_the_network_that_was_used(tmp_path):
    (tmp_path / "game.csv").write_text(",Stag,Hare\nStag,4,0\nHare,3,2\n")
    network = {"edges": ARROWS, "directed": True, "imitation": {"structure": "ring", "degree": 2}}
    source = {"game": {"file": tmp_path / "game.csv"}, "population": network}
    result = popsim.run(source, {"duration": 1})
    used = {"nodes": 4, "links": 4, "weighted": True, "directed": True}
    assert result.summary["network"] == used | {"notes": ["1 loop dropped"]}
    for report in (result.report(), popsim.analyze(source).report()):
        assert "Network: 4 nodes, 4 links, weighted, directed\n" in report
        assert "1 loop dropped" in report
        assert "rows 2 to 3 and columns 2 to 3" in report
    assert "Imitation network: 4 nodes, 4 links, unweighted, undirected" in result.report()
    arrows = result.plot("snapshots").axes[0].patches
    assert np.argsort([a.get_linewidth() for a in arrows], kind="stable").tolist() == [0, 2, 3, 1]


def test_the_report_says_that_neighborhoods_are_the_groups():
    game = {"payoffs": {"C": "3*count.C/size - 1", "D": "3*count.C/size"}, "group_size": 3}
    scenario = load_scenario({"game": game, "population": {"structure": "lattice", "size": 25}})
    assert "game.group_size gives way" in input_lines(scenario)[0]


def test_the_pair_approximation_is_the_prediction_on_a_network():
    result = popsim.run("ohtsuki", {"size": 20_000, "replicates": 1, "duration": 50})
    last = result.comparison.query("strategy == 'Cooperate'")
    assert last["pair"].iloc[-1] == pytest.approx(0.77, abs=0.03)
    assert result.trajectory["pair"].tolist() == result.comparison["pair"].tolist()
    assert result.summary["pair_gap"] < 0.05 < result.summary["max_gap"]
    assert "pair approximation" in result.report()
    figure = result.plot()
    (pair,), (agents,) = (assert_shows(figure, last[column]) for column in ("pair", "mean"))
    assert pair.get_color() == agents.get_color()
