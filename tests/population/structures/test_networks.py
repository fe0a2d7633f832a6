"""Structures, users' own graphs, and the classic models."""

import networkx as nx
import numpy as np
import pytest

import popsim
from popsim import PopulationModel
from tests.statistics import SIGNIFICANCE, p_value

GAME = [[1, 0], [1.5, 0]]


def graph_of(replicate=0, **population):
    drawn = PopulationModel(GAME, rng=1, replicate=replicate, **population).engine.setup.graph
    graph = nx.empty_graph(len(drawn.degrees))
    graph.add_edges_from(drawn.edges()[0].tolist())
    # Equal only if the lists have no loop and no repeat, and hold every link both ways.
    assert nx.to_dict_of_lists(graph).keys() == set(range(len(drawn.degrees)))
    for node, neighbors in enumerate(np.split(drawn.neighbors, drawn.starts[1:-1])):
        assert sorted(neighbors) == sorted(graph[node])
    return graph


@pytest.mark.parametrize("wrap", [True, False])
@pytest.mark.parametrize(
    ("neighbors", "product"), [(4, nx.cartesian_product), (8, nx.strong_product)]
)
def test_lattices(wrap, neighbors, product):
    line = nx.cycle_graph if wrap else nx.path_graph
    expected = nx.relabel_nodes(product(line(3), line(5)), lambda cell: 5 * cell[0] + cell[1])
    found = graph_of(structure="lattice", shape=[3, 5], neighbors=neighbors, wrap=wrap)
    assert nx.utils.edges_equal(found.edges, expected.edges)


@pytest.mark.parametrize(("neighbors", "triangles", "girth"), [(3, 0, 6), (6, 6, 3)])
def test_honeycomb_and_triangular_lattices(neighbors, triangles, girth):
    found = graph_of(structure="lattice", shape=[8, 10], neighbors=neighbors)
    assert {degree for _, degree in found.degree} == {neighbors}
    assert set(nx.triangles(found).values()) == {triangles}
    assert nx.girth(found) == girth


@pytest.mark.parametrize("neighbors", [3, 4, 6, 8])
@pytest.mark.parametrize("shape", [(1, 2), (2, 3), (3, 7), (6, 9), (7, 8)])
def test_an_open_lattice_knows_its_degrees(neighbors, shape):
    keys = {"structure": "lattice", "shape": shape, "neighbors": neighbors, "wrap": False}
    degrees = [degree for _, degree in graph_of(**keys).degree]
    assert PopulationModel(GAME, **keys).spec.network.degree_range == (min(degrees), max(degrees))


def test_star():
    assert nx.utils.edges_equal(graph_of(structure="star", size=6).edges, nx.star_graph(5).edges)


def test_weights_directions_and_a_second_network_replay_without_their_graphs(tmp_path):
    played = nx.DiGraph(
        [((0, 0), "b", {"weight": 0.3}), ("b", 7, {"weight": 2}), (7, (0, 0), {"weight": 1})]
    )
    copied = nx.Graph([(7, "b"), ("b", (0, 0))])
    population = {"graph": played, "imitation": {"graph": copied}, "counts": {"A": 2, "B": 1}}
    result = popsim.run({"game": GAME, "population": population}, {"revision.mutation": 0.2})
    assert result.scenario.imitation.matrix(0).toarray().tolist() == [
        [0, 1, 0],
        [1, 0, 1],
        [0, 1, 0],
    ]
    assert popsim.run(result.save(tmp_path / "out")).trajectory.equals(result.trajectory)


def test_ring():
    found = graph_of(structure="ring", size=9, degree=4)
    assert nx.utils.edges_equal(found.edges, nx.circulant_graph(9, [1, 2]).edges)


@pytest.mark.parametrize("structure", ["regular", "small-world", "scale-free", "erdos-renyi"])
def test_each_replicate_draws_a_network_of_the_asked_degree(structure):
    first, second = (graph_of(k, structure=structure, size=2_000, degree=6) for k in range(2))
    assert set(first.edges) != set(second.edges)
    degrees = np.array([degree for _, degree in first.degree])
    assert degrees.mean() == pytest.approx(6, abs=0.3)
    low, high = {"regular": (0, 0), "small-world": (0.4, 0.8), "erdos-renyi": (5, 7)}.get(
        structure, (25, 99)
    )
    assert low <= degrees.var() <= high
    assert (nx.average_clustering(first) > 0.3) == (structure == "small-world")


def test_random_regular_graphs_are_uniform():
    found = [
        frozenset(graph_of(k, structure="regular", size=6, degree=3).edges) for k in range(700)
    ]
    assert p_value(found, dict.fromkeys(set(found), 1 / 70)) > SIGNIFICANCE


@pytest.mark.parametrize("size", [6, 7])
def test_a_random_graph_can_link_every_pair(size):
    assert nx.density(graph_of(structure="erdos-renyi", size=size, degree=size - 1)) == 1


def test_own_graph_keeps_its_names(tmp_path):
    graph = nx.Graph([("Zoë", "NA"), ("NA", "Ann Lee")])
    graph.add_node("alone")
    nx.write_graphml(graph, tmp_path / "friends.graphml")
    placement = {"NA": "B", "*": "A"}
    for keys in ({"structure": graph}, {"graph": graph}, {"file": tmp_path / "friends.graphml"}):
        model = PopulationModel(GAME, placement=placement, **keys)
        found = {a.node: (a.strategy, {b.node for b in a.neighbors}) for a in model.agents}
        assert found == {node: (placement.get(node, "A"), set(graph[node])) for node in graph}
    result = popsim.run(model.spec, {"run.record_agents": True, "run.duration": 1})
    loaded = popsim.load(result.save(tmp_path / "out"))
    assert loaded.agents["agent"].head(4).tolist() == list(graph)
    assert popsim.run(tmp_path / "out").agents.equals(loaded.agents)


@pytest.mark.parametrize("placement", ["random", ["A", "B", "B", "A"], {"*": "A"}])
def test_a_size_that_contradicts_the_graph_is_refused_under_any_placement(placement):
    game = {"strategies": ["A", "B"], "payoffs": [[0, 3], [1, 2]]}
    population = {"graph": nx.path_graph(4), "size": 6, "placement": placement}
    with pytest.raises(popsim.ScenarioError, match="size is 6, but the network has 4 nodes"):
        popsim.PopulationModel({"game": game, "population": population})


def test_the_rarer_strategy_starts_at_the_hub():
    model = PopulationModel(GAME, graph=nx.wheel_graph(9), counts={"B": 1}, placement="center")
    assert model.agents.get("strategy") == ["B", *"A" * 8]


def test_nowak_may_counts_are_exact():
    table = popsim.run("nowak-may", {"run.duration": 30}).trajectory
    cooperators = table.query("strategy == 'Cooperate'").set_index("step")["count"]
    assert cooperators[[1, 2, 3, 30]].tolist() == [9792, 9776, 9760, 7364]


def test_long_run_means_of_small_populations():
    keys = {"run.replicates": 400, "run.record_every": 100, "run.duration": 10_000}
    table = popsim.run("imhof-fudenberg-nowak", keys).comparison.query("time > 2_000")
    means = table.groupby("strategy")["mean"].mean().tolist()
    assert means == pytest.approx([0.0649695, 0.3629017, 0.5721288], abs=0.03)
    table = popsim.run("kandori-mailath-rob", keys).trajectory
    hares = table.query("strategy == 'Hare' and time > 5_000")["count"]
    assert (hares == 10).mean() == pytest.approx(0.5971, abs=0.02)
