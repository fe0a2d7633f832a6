from itertools import product

import numpy as np
import pytest

import popsim
from popsim.families.base.neighborhoods import Neighborhoods
from popsim.families.table import LAWS
from popsim.population.load import load_scenario
from popsim.population.studies.run.pair import pair_path
from popsim.theory.networks.pairs import PairApproximation

GAME = np.array([[3, 0, 4], [5, 1, 0], [1, 2, 2]])
PAIR = {"strategies": ["A", "B"], "payoffs": [[3, 1], [4, 0]]}


def regular(game=PAIR, population=(), run=(), events=(), **revision):
    return {
        "game": game if isinstance(game, dict) else {"payoffs": game.tolist()},
        "population": {"size": 1_000, "structure": "regular", "degree": 4, **dict(population)},
        "revision": {"schedule": "asynchronous", **revision},
        "run": {"duration": 10, "seed": 1, **dict(run)},
        "events": list(events),
    }


def path_of(source, overrides=None):
    return pair_path(load_scenario(source, overrides))


@pytest.mark.parametrize("k", [3, 8])
@pytest.mark.parametrize("rule", ["death-birth", "moran", "fermi"])
def test_weak_selection_gives_the_replicator_equation_on_graphs(rule, k):
    weak, x = 1e-5, np.array([0.5, 0.3, 0.2])
    source = regular(GAME, {"degree": k}, rule=rule, selection=weak, fitness="total")
    approximation = PairApproximation(load_scenario(source).process())
    settled = approximation.path(np.outer(x, x), 1.0, np.array([80]), 1e5)[0]
    x, own = settled.sum(axis=1), GAME.diagonal()[:, None]
    # Ohtsuki and Nowak (2006).
    local = (own + GAME - GAME.T - own.T) / (k - 2)
    speed = (k - 2) ** 2 / (k - 1) / (2 if rule == "fermi" else 1)
    if rule == "death-birth":
        local = ((k + 1) * (own - own.T) + GAME - GAME.T) / ((k + 1) * (k - 2))
        speed = (k + 1) * (k - 2) ** 2 / (k * (k - 1))
    earned = (GAME + local) @ x
    change = approximation.change(settled).sum(axis=1)
    assert change == pytest.approx(weak * speed * x * (earned - x @ earned), rel=5e-3)


@pytest.mark.parametrize("rule", ["death-birth", "wright-fisher", "imitate-best"])
def test_competition_among_neighbors_is_that_of_an_enumeration(rule):
    source = regular(population={"degree": 3}, rule=rule, fitness="total", schedule=None)
    tables, game = Neighborhoods(load_scenario(source).process()), np.array(PAIR["payoffs"])
    others = tables.chances_of_others(np.array([[0.7, 0.3], [0.4, 0.6]]))
    expected = np.zeros((2, 4, 2))
    for own, (number, around) in product(range(2), enumerate(tables.around)):
        kinds = np.repeat([0, 1], around)
        for drawn in product(range(3), repeat=3):
            theirs = (game[kinds] * tables.others[list(drawn)]).sum(axis=1) + game[kinds, own]
            fitness = np.append(theirs, game[own] @ around)
            weights = np.exp(fitness) * [1, 1, 1, rule == "wright-fisher"]
            if rule == "imitate-best":
                weights = fitness == fitness.max() if fitness[-1] < fitness.max() else np.eye(4)[3]
            chances = np.bincount([*kinds, own], weights / weights.sum(), 2)
            expected[own, number] += others[kinds, drawn].prod() * chances
    assert LAWS[tables.revision.rule.family].pair_law(tables)(others, None) == pytest.approx(
        expected, abs=1e-7
    )


def test_it_rises_with_the_donors_on_a_network_where_the_mixed_curve_falls():
    overrides = {"run.duration": 50, "population.size": 20_000, "run.replicates": 12}
    table = popsim.run("ohtsuki", overrides).trajectory
    last = table[(table["strategy"] == "Cooperate") & (table["time"] == 50)]
    assert last["ode"].max() < 0.2
    predicted = path_of("ohtsuki", overrides)[-1, 0]
    assert last["share"].mean() == pytest.approx(predicted, abs=4 * last["share"].sem())


@pytest.mark.parametrize(
    "revision",
    [
        {"rule": "death-birth", "selection": 0.3, "self_play": True},
        {"rule": "moran", "selection": 0.1, "fitness": "total", "mutation": 0.05},
        {"rule": "imitation", "fitness": "total", "schedule": "synchronous"},
    ],
)
def test_agents_on_a_random_regular_network_follow_it_through_events(revision):
    events = [
        {"time": 4, "invaders": {"B": 15_000}},
        {"time": 7, "set": {"game.payoffs": [[0, 1], [4, 3]]}},
    ]
    population, run = {"size": 50_000, "shares": {"A": 0.2}}, {"dt": 0.25, "duration": 12}
    source = regular(PAIR, population, run, events, **revision)
    table = popsim.run(source).trajectory
    agents = table[table["strategy"] == "A"]
    assert np.abs(agents["share"] - path_of(source)[:, 0]).max() < 0.015
    assert np.abs(agents["share"] - agents["ode"]).max() > 0.015


def test_formulas_that_spell_out_a_rule_give_its_path():
    fermi = "1/(1 + exp(own.fitness - other.fitness))"
    expected = path_of(regular(rule="fermi"))
    for text in (fermi, f"{fermi} * own.degree/4 * (own.strategy != other.strategy)"):
        assert path_of(regular(rule={"copy": text})) == pytest.approx(expected, abs=1e-5)
    weights = {"A": "exp(3*nearby.A + nearby.B)", "B": "exp(4*nearby.A)"}
    logit = path_of(regular(rule="logit"))
    assert path_of(regular(rule={"choose": weights})) == pytest.approx(logit, abs=1e-5)


def test_voters_end_in_the_proportion_of_the_committed():
    population = {"committed": {"A": 90, "B": 30}}
    path = path_of(regular(PAIR, population, {"duration": 500}, rule="fermi", selection=0))
    assert path[[0, -1], 0] == pytest.approx([0.5, 0.75], abs=1e-4)


def test_a_cluster_changes_only_at_its_edge():
    lattice = {"structure": "lattice", "degree": None, "size": 900, "shares": {"A": 0.2}}
    lattice["committed"], costly = {"B": 10}, PAIR | {"payoffs": [[0, 0], [1, 1]]}
    scattered, cluster = (
        path_of(regular(costly, lattice | {"placement": each}, rule="fermi"))[:, 0]
        for each in ("random", "center")
    )
    assert scattered[0] == cluster[0] == pytest.approx(0.2)
    assert abs(cluster[1] - 0.2) < abs(scattered[1] - 0.2) / 2


def test_an_absent_strategy_stays_absent():
    game = {"strategies": ["A", "B", "C"], "payoffs": [[3, 1, 0], [4, 0, 0], [9, 9, 9]]}
    path = path_of(regular(game, {"shares": {"C": 0}}, {"duration": 1e4}, rule="fermi"))
    assert np.isfinite(path).all()
    assert not path[:, 2].any()


def test_a_path_that_costs_too_much_ends_early_and_is_right_until_then():
    approximation = PairApproximation(load_scenario(regular(rule="fermi")).process())
    whole, part = (
        approximation.path(np.full((2, 2), 0.25), 0.1, np.arange(200), most) for most in (1e5, 40)
    )
    known = np.isfinite(part[:, 0, 0])
    assert 1 < known.sum() < 200
    assert part[known] == pytest.approx(whole[known])


@pytest.mark.parametrize(
    "source",
    [
        "hawk-dove",
        "allen-weighted",
        "santos-pacheco",
        "spatial-public-goods",
        regular(fitness="sampled"),
        regular(rule="bnn"),
        regular(rule={"copy": "share.A"}),
        regular(np.eye(5), {"degree": 8}),
        regular(np.eye(4), {"degree": 8}, rule="death-birth", selection=1e4),
        regular(population={"imitation": {"structure": "mixed"}}),
    ],
)
def test_there_is_none_where_it_does_not_apply(source):
    assert path_of(source) is None
