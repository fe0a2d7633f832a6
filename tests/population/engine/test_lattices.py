"""Stencils, codes and batches of events follow the enumerated law, and give what lists give."""

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chi2_contingency

from popsim.population.engine.engine import Engine
from popsim.population.engine.setup import Setup
from popsim.population.load import load_scenario
from tests.population.engine.enumeration import Enumeration
from tests.population.engine.test_exact_law import THREE, outcomes
from tests.statistics import SIGNIFICANCE, p_value

GOOD = {"kind": "public-goods", "multiplier": 4.5, "strategies": ["A", "B"]}
FINES = {"payoffs": {"A": "3*count.A/size - 1", "B": "3*count.A/size - count.C", "C": "-count.B/3"}}
HUNT = GOOD | {"kind": "stag-hunt", "threshold": 3}
ONE_BY_ONE = {"schedule": "asynchronous"}


def engine_of(game, lists=False, **keys):
    with pytest.MonkeyPatch.context() as patch:
        if lists:
            patch.setattr("popsim.population.engine.setup.as_stencil", lambda *_: None)
        return Engine(
            Setup(load_scenario({"game": game}, {"structure": "lattice", "seed": 1} | keys)), 0
        )


@pytest.mark.parametrize(
    ("game", "keys", "earnings"),
    [
        (THREE, {"neighbors": 3, "wrap": False, "self_play": True}, "CodedPairs"),
        (THREE, {"neighbors": 6, "fitness": "total"}, "CodedPairs"),
        (THREE, {"neighbors": 8, "wrap": False, "rule": "imitate-best"}, "CodedPairs"),
        (THREE, {"rule": "imitate-best", "fitness": "total", "mutation": 0.1}, "CodedPairs"),
        (FINES, {"fitness": "total"}, "CodedLinearGroups"),
        (GOOD, {"neighbors": 8}, "CodedLinearGroups"),
        (GOOD, {"neighbors": 3}, "CodedLinearGroups"),
        (HUNT, {}, "CodedGroups"),
    ],
)
def test_codes_give_the_same_run_as_lists(game, keys, earnings):
    # Few revisers, so that the codes follow each switch and are not worked out afresh.
    keys = {"shape": [10, 14], "rule": "logit", "dt": 1 if "rule" in keys else 0.1} | keys
    coded, listed = (engine_of(game, lists, **keys) for lists in (False, True))
    for step in range(1, 30):
        for engine in (coded, listed):
            engine.advance(np.array([step]))
        assert coded.strategy.tolist() == listed.strategy.tolist()
        assert coded.current_fitness().tolist() == listed.current_fitness().tolist()
    assert coded.parts.earnings.__name__ == earnings


TORUS = nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 3, periodic=True))


@pytest.fixture
def tiny(monkeypatch):
    """Makes scenarios that are small enough to enumerate, and still take the lanes."""
    monkeypatch.setattr("popsim.agents.stencil._FEWEST_AGENTS", 0)
    monkeypatch.setattr("popsim.population.engine.parts._FEWEST_EVENTS", 0)

    def scenario(game, graph, start, **keys):
        population = {"graph": graph, "placement": list(start)}
        return load_scenario({"game": game, "population": population}, {"seed": 1} | keys)

    return scenario


def lanes_of(scenario):
    engine = Engine(Setup(scenario), 0)
    engine.advance(np.array([1]))
    return engine.parts.schedule.__name__, engine.parts.earnings.__name__


@pytest.mark.parametrize(
    ("game", "graph", "start", "keys", "earnings"),
    [
        (THREE, TORUS, "ABCBBACAB", {"rule": "fermi", "mutation": 0.05}, "CodedPairs"),
        (THREE, TORUS, "ABCBBACAB", {"fitness": "total", "self_play": True}, "CodedPairs"),
        # So few can switch that only the events which fall on them are drawn.
        (THREE, nx.cycle_graph(12), "BAAAAAAAAAAA", {"rule": "fermi"}, "CodedPairs"),
        (GOOD, TORUS, "ABABBAAAB", {"rule": "fermi"}, "CodedLinearGroups"),
        (HUNT, TORUS, "ABABBAAAB", {"rule": "fermi", "fitness": "total"}, "CodedGroups"),
    ],
)
def test_batches_of_events_follow_the_enumerated_law(tiny, game, graph, start, keys, earnings):
    events = 3
    scenario = tiny(game, graph, start, dt=events / len(start), **keys | ONE_BY_ONE)
    assert lanes_of(scenario) == ("LatticeEvents", earnings)
    first, found = outcomes(scenario, 1, 5_000)
    law = Enumeration(scenario)
    assert p_value(found, law.law(first, events)) > SIGNIFICANCE
    assert p_value(found, law.law(first, events + 1)) < SIGNIFICANCE


@pytest.mark.parametrize(("rule", "dt"), [("fermi", 0.7), ("imitate-best", 1)])
def test_synchronous_steps_on_codes_follow_the_enumerated_law(tiny, rule, dt):
    scenario = tiny(THREE, nx.cycle_graph(6), "ABCBAC", rule=rule, dt=dt)
    assert lanes_of(scenario)[1] == "CodedPairs"
    first, found = outcomes(scenario, 2, 5_000)
    assert p_value(found, Enumeration(scenario).law(first, 2)) > SIGNIFICANCE


def ends_of(engine, trials):
    start, ends = engine.strategy.copy(), []
    for _ in range(trials):
        ends.append(int(engine.advance(np.array([engine.step + 2]))[0, 0]))
        kind = engine.parts.schedule.__name__
        engine.set_strategies(slice(None), start)
    return ends, kind


@pytest.mark.parametrize("size", [64, 1_000])
def test_an_arc_on_a_ring_follows_its_exact_chain(size):
    """Few agents can switch, so most events are skipped, and the list outgrows its places."""
    keys = {"structure": "ring", "size": size, "counts": {"A": 1, "B": size - 1}, "dt": 4}
    ends, kind = ends_of(engine_of([[1, 1], [0, 0]], rule="fermi", **keys | ONE_BY_ONE), 5_000)
    up, down = 1 / (1 + np.exp(-1)) / size, 1 / (1 + np.exp(1)) / size
    chain = np.diag([0] + [up] * 58, 1) + np.diag([down] * 59, -1)
    chain += np.diag(1 - chain.sum(axis=1))
    law = dict(enumerate(np.linalg.matrix_power(chain, 8 * size)[1]))
    assert kind == "LatticeEvents"
    assert p_value(ends, law) > SIGNIFICANCE


def alike(first, second):
    edges = np.unique(np.quantile(first + second, np.linspace(0, 1, 9)[1:-1]))
    table = np.array(
        [
            np.bincount(np.digitize(each, edges), minlength=len(edges) + 1)
            for each in (first, second)
        ]
    )
    return chi2_contingency(table[:, table.any(axis=0)]).pvalue > SIGNIFICANCE


@pytest.mark.parametrize(
    ("game", "keys"),
    [
        (THREE, {"neighbors": 6, "mutation": 0.05}),
        (THREE, {"rule": "imitation", "fitness": "total", "self_play": True, "neighbors": 3}),
        (THREE, {"shares": {"A": 0.03, "B": 0.97}, "placement": "center", "mutation": 0.002}),
        (HUNT, {"fitness": "total"}),
    ],
)
def test_batches_have_the_law_of_single_events(game, keys):
    keys = {"shape": [12, 14], "rule": "fermi", "dt": 1.5} | ONE_BY_ONE | keys
    (batched, kind), (single, _) = (
        ends_of(engine_of(game, lists, **keys), 1_500) for lists in (False, True)
    )
    assert kind == "LatticeEvents"
    assert alike(batched, single)


def test_the_comparison_notices_a_clock_that_is_a_tenth_fast():
    keys = {"shape": [12, 14], "rule": "fermi"} | ONE_BY_ONE
    assert not alike(
        *(ends_of(engine_of([[1, 1], [0, 0]], dt=dt, **keys), 1_500)[0] for dt in (1.5, 1.65))
    )


def test_watching_changes_nothing():
    keys = {
        "shape": [20, 20],
        "rule": "fermi",
        "dt": 0.37,
        "shares": {"A": 0.02, "B": 0.98},
    } | ONE_BY_ONE
    plain, watched = (engine_of([[2, 1], [0, 0]], **keys) for _ in range(2))
    for step in range(1, 60):
        watched.advance(np.array([step]))
        watched.last_step()
    plain.advance(np.array([59]))
    assert 8 < plain.counts[0] < 400
    assert plain.strategy.tolist() == watched.strategy.tolist()
