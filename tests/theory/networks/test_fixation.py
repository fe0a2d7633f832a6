import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from popsim.core.logs import log
from popsim.population.studies.finite import load_finite
from popsim.theory.chains import multilevel
from popsim.theory.chains.birth_death import Invasions
from popsim.theory.networks.fixation import fixation_on_network
from popsim.theory.networks.placements import Placements
from tests.theory.chains.enumeration import scenario_of

HAWK_DOVE, STAG_HUNT = [[-2, 6], [0, 3]], [[4, 0], [3, 2]]


def switches_on(graph, game, **revision):
    scenario = load_finite(scenario_of(game, len(graph), {"graph": graph}, **revision))
    weights = scenario.network.matrix(1)
    return Placements(scenario.process(), weights, weights, 0, 1).log_switches()


@given(st.integers(0, 1_000), st.sampled_from([1, 2, [0], [1, 3]]))
def test_any_chain_agrees_with_linear_algebra(seed, mutants):
    """Half the switches are impossible, so that many of these chains can be trapped."""
    rng, states = np.random.default_rng(seed), np.arange(16)
    chances = rng.random((16, 4)) * (rng.random((16, 4)) < 0.5) / 4
    chances[[0, -1]] = 0
    moves = np.diag(1 - chances.sum(axis=1))
    moves[states[:, None], states[:, None] ^ (1 << np.arange(4))] = chances
    limit = np.linalg.matrix_power(moves, 2**20)
    wins, ends = limit[:, -1], limit[:, 0] + limit[:, -1]
    start = (
        np.bitwise_count(states) == mutants
        if mutants in (1, 2)
        else states == sum(2**k for k in mutants)
    )
    start = start / start.sum()
    fate, by_node = fixation_on_network(log(chances), mutants)
    assert np.exp(by_node) == pytest.approx(wins[[1, 2, 4, 8]], abs=1e-9)
    assert np.exp(fate[:2]) == pytest.approx([start @ wins, 1 - start @ ends], abs=1e-9)
    if start @ wins:
        open_ = (ends > 0) & (states % 15 > 0)
        visits = np.linalg.solve(np.eye(open_.sum()) - moves[open_][:, open_].T, start[open_])
        assert np.exp(fate.events_to_fix) == pytest.approx(visits @ wins[open_] / (start @ wins))


@pytest.mark.parametrize(
    ("game", "revision"),
    [
        (HAWK_DOVE, {"rule": "fermi", "selection": 500}),  # coexists for e^1000 events
        (STAG_HUNT, {"rule": "death-birth", "selection": 500}),  # fixes once in e^2000 trials
        (STAG_HUNT, {"rule": "dissatisfaction", "fitness": "total", "self_play": True}),
    ],
)
def test_a_complete_network_too_large_to_eliminate_is_a_mixed_population(game, revision):
    mixed = Invasions(load_finite(scenario_of(game, 12, **revision)).process()).chain(0, 1)
    fate, by_node = fixation_on_network(switches_on(nx.complete_graph(12), game, **revision), 3)
    assert fate == pytest.approx(mixed.fate(3), abs=1e-8)
    assert by_node == pytest.approx([mixed.fate().fixation] * 12, abs=1e-8)


@pytest.mark.parametrize("selection", [0, 3, 1_000])
@pytest.mark.parametrize("rule", ["moran", "fermi"])
@pytest.mark.parametrize("game", [HAWK_DOVE, STAG_HUNT])
def test_aggregation_agrees_with_elimination(game, rule, selection, monkeypatch):
    graph, rng = nx.barabasi_albert_graph(9, 2, seed=1).to_directed(), np.random.default_rng(1)
    nx.set_edge_attributes(
        graph, {link: 10 ** rng.uniform(-4, 0) for link in graph.edges}, "weight"
    )
    switches = switches_on(graph, game, rule=rule, selection=selection)
    eliminated = np.hstack(fixation_on_network(switches, 1))
    monkeypatch.setattr(multilevel, "_MOST_ELIMINATED", 0)
    monkeypatch.setattr(multilevel, "_COARSEST", 10)
    assert np.hstack(fixation_on_network(switches, 1)) == pytest.approx(eliminated, abs=1e-8)
