"""Births, deaths, moves and new links against the master equations of tiny populations."""

import math
from functools import cache

import numpy as np
import pytest
from scipy import stats

from popsim.core.errors import ScenarioError
from popsim.population.engine import parts
from popsim.population.engine.changing import new_engine
from popsim.population.engine.setup import Setup
from popsim.population.load import load_scenario
from tests.population.engine.master_equation import EMPTY, law_at, on_sites, plus, rewiring
from tests.statistics import SIGNIFICANCE, Z, p_value

RUNS = 1_500
PAYOFFS = [[1, 3], [2, 0]]
OFFSPRING = [[0.9, 0.1], [0.3, 0.7]]
TWO_STEPS = {"duration": 1, "dt": 0.5, "seed": 1}  # as the law must hold for any dt


@pytest.fixture(params=["lane", "thinning"])
def schedule(request, monkeypatch):
    if request.param == "thinning":
        monkeypatch.setattr(parts, "SCHEDULES", [row for row in parts.SCHEDULES if not row.lane])
    return request.param


def engines(source, runs=RUNS, overrides=None, **options):
    """Each at the end of its run."""
    setup = Setup(load_scenario(source, overrides))
    for replicate in range(runs):
        engine = new_engine(setup, replicate, **options)
        engine.advance(np.array([setup.scenario.clock.steps]))
        yield engine


def check_schedule(engine, schedule):
    assert (engine.parts.schedule.__name__ == "Thinning") == (schedule == "thinning")


def sites_of(engine):
    return tuple(EMPTY if code == len(engine.counts) else code for code in engine.strategy.tolist())


def fermi(own, other):
    return 1 / (1 + math.exp(own - other))


MIXED = {
    "game": {"strategies": ["A", "B"], "payoffs": PAYOFFS},
    "population": {"counts": {"A": 2, "B": 1}},
    "revision": {"rule": "fermi", "alpha": 1.5},
    "rates": {
        "birth": "(0.5 + own.fitness)*(living < 7)",
        "death": {"A": "0.2*living", "B": "0.3 + nearby.A"},
        "mutation": OFFSPRING,
    },
    "run": TWO_STEPS,
}


def in_a_mixed_population(counts, itself=0):
    """With `itself` = 1, an agent wrongly counts itself among its opponents."""
    living = sum(counts)
    others = [plus(counts, (own, itself - 1)) for own in (0, 1)]
    fitness = [np.dot(PAYOFFS[own], others[own]) / max(sum(others[own]), 1) for own in (0, 1)]
    for own, count in enumerate(counts):
        if not count:
            continue
        death = 0.3 + counts[0] / max(living - 1, 1) if own else 0.2 * living
        yield plus(counts, (own, -1)), count * death
        for born, chance in enumerate(OFFSPRING[own]):
            yield plus(counts, (born, 1)), count * chance * (0.5 + fitness[own]) * (living < 7)
        if counts[1 - own]:
            copies = counts[1 - own] / (living - 1) * fermi(fitness[own], fitness[1 - own])
            yield plus(counts, (own, -1), (1 - own, 1)), 1.5 * count * copies


def test_a_mixed_population_follows_its_master_equation(schedule):
    runs = list(engines(MIXED, 2 * RUNS))
    check_schedule(runs[0], schedule)
    samples = [tuple(engine.counts.tolist()) for engine in runs]
    assert p_value(samples, law_at(1, (2, 1), in_a_mixed_population)) > SIGNIFICANCE
    wrong = law_at(1, (2, 1), lambda counts: in_a_mixed_population(counts, itself=1))
    assert p_value(samples, wrong) < SIGNIFICANCE


def test_a_rate_follows_the_time_within_a_step():
    rates = {"rates.birth": 0, "rates.death": "3*time**2", "counts": {"A": 6, "B": 0}}
    samples = [engine.living.item() for engine in engines(MIXED, overrides=rates)]
    assert (
        p_value(samples, dict(enumerate(stats.binom.pmf(range(7), 6, 1 / math.e)))) > SIGNIFICANCE
    )
    held = stats.binom.pmf(range(7), 6, math.exp(-3 / 8))  # if time stood still in each step
    assert p_value(samples, dict(enumerate(held))) < SIGNIFICANCE


def test_roles_are_born_and_die_by_what_they_earn_from_each_other():
    scenario = {
        "game": {
            "roles": {"Prey": ["Hare"], "Predator": ["Lynx"]},
            "payoffs": {"Hare": -1, "Lynx": 1},
        },
        "population": {"size": 2},
        "revision": {"rule": "none", "fitness": "total"},
        "rates": {
            "birth": {"Hare": "living < 8", "Lynx": "0.4*own.fitness*(living < 8)"},
            "death": {"Hare": "-0.5*own.fitness", "Lynx": 1},
        },
        "run": TWO_STEPS,
    }

    def events(counts):
        (hares, lynxes), has_room = counts, sum(counts) < 8
        yield plus(counts, (0, 1)), hares * has_room
        yield plus(counts, (0, -1)), 0.5 * hares * lynxes
        yield plus(counts, (1, 1)), 0.4 * hares * lynxes * has_room
        yield plus(counts, (1, -1)), lynxes

    samples = [tuple(engine.counts.tolist()) for engine in engines(scenario)]
    assert p_value(samples, law_at(1, (2, 2), events)) > SIGNIFICANCE


GRAPHS = {
    "equal degrees": [[1, 3], [0, 2], [1, 3], [0, 2]],
    "a hub and a loner": [[1, 2, 3], [0, 2], [0, 1], [0], []],
}


def on_graph(neighbors, placement, **sections):
    edges = [[a, b] for a, own in enumerate(neighbors) for b in own if a < b]
    population = {"nodes": list(range(len(neighbors))), "edges": edges, "placement": placement}
    game = {"strategies": ["A", "B"], "payoffs": PAYOFFS}
    return {"game": game, "population": population, "run": TWO_STEPS} | sections


def start_on(neighbors):
    start = (0, 1, EMPTY, 0, 1)[: len(neighbors)]
    return start, [{0: "A", 1: "B", EMPTY: "empty"}[code] for code in start]


@pytest.mark.parametrize("graph", GRAPHS)
def test_sites_follow_their_master_equation(graph, schedule):
    neighbors = GRAPHS[graph]
    start, placement = start_on(neighbors)
    rates = {
        "birth": {"A": 2, "B": 3},
        "death": {"A": "0.1 + 2*nearby.B", "B": "0.5 + nearby.empty"},
        "move": {"A": 1.5},
        "mutation": OFFSPRING,
    }
    revision = {"rule": {"copy": "0.3 + 0.5*(other.strategy == 'A')"}, "alpha": 2}
    revision["mutation"] = 0.4  # so 1.2 in a unit of time follow the rule, and 0.4 switch instead

    def law(among_sites):
        def nearby(state, site, code):
            around = [state[k] for k in neighbors[site] if among_sites or state[k] is not EMPTY]
            return around.count(code) / max(len(around), 1)

        events = on_sites(
            neighbors,
            birth=lambda state, site: 3 if state[site] else 2,
            death=lambda s, k: 0.5 + nearby(s, k, EMPTY) if s[k] else 0.1 + 2 * nearby(s, k, 1),
            move=lambda state, site: 0 if state[site] else 1.5,
            offspring=OFFSPRING,
            copy=lambda state, site, other: 1.2 * (0.3 if state[other] else 0.8),
            mutate=0.4,
        )
        return law_at(1, start, events)

    runs = list(engines(on_graph(neighbors, placement, rates=rates, revision=revision), 2 * RUNS))
    check_schedule(runs[0], schedule)
    samples = list(map(sites_of, runs))
    assert p_value(samples, law(among_sites=True)) > SIGNIFICANCE
    assert p_value(samples, law(among_sites=False)) < SIGNIFICANCE
    assert [x.counts.tolist() for x in runs] == [[x.count(0), x.count(1)] for x in samples]


def test_fitness_on_a_network_is_among_the_living_neighbors():
    neighbors = GRAPHS["a hub and a loner"]
    start, placement = start_on(neighbors)
    rates = {
        "birth": "exp(own.fitness)/2",
        "death": "living/5",
        "move": "2/own.degree if own.degree else 0",
    }

    def fitness(state, site):
        earned = [PAYOFFS[state[site]][state[k]] for k in neighbors[site] if state[k] is not EMPTY]
        return sum(earned) / max(len(earned), 1)

    events = on_sites(
        neighbors,
        birth=lambda state, site: math.exp(fitness(state, site)) / 2,
        death=lambda state, site: (5 - state.count(EMPTY)) / 5,
        move=lambda state, site: 2 / len(neighbors[site]),
        offspring=np.identity(2),
        copy=lambda state, site, other: fermi(fitness(state, site), fitness(state, other)),
    )
    runs = engines(
        on_graph(neighbors, placement, rates=rates, revision={"rule": "fermi"}), 2 * RUNS
    )
    assert p_value(list(map(sites_of, runs)), law_at(1, start, events)) > SIGNIFICANCE


@cache
def law_of_rewiring(to):
    links = frozenset(map(frozenset, [(0, 1), (1, 2), (2, 3)]))
    events = rewiring(to, rewire=lambda own, other: 0.5 + 2 * (own != other), copy=0.6)
    return law_at(1, ((0, 1, 0, 1), links), events)


@pytest.mark.parametrize("to", ["anyone", "alike", "neighbor-of-other"])
def test_links_follow_their_master_equation(to, schedule):
    scenario = on_graph(
        [[1], [0, 2], [1, 3], [2]],
        ["A", "B", "A", "B"],
        rates={"rewire": "0.5 + 2*(own.strategy != other.strategy)", "rewire_to": to},
        revision={"rule": {"copy": 1}, "alpha": 0.6},
    )
    runs = list(engines(scenario))
    check_schedule(runs[0], schedule)
    samples = [
        (sites_of(engine), frozenset(map(frozenset, engine.links().edges()[0].tolist())))
        for engine in runs
    ]
    assert p_value(samples, law_of_rewiring(to)) > SIGNIFICANCE
    another = "anyone" if to != "anyone" else "neighbor-of-other"
    assert p_value(samples, law_of_rewiring(another)) < SIGNIFICANCE


def test_logistic_growth_dies_out_after_the_exact_mean_time():
    keys = {"size": 10, "rates.death": "0.5 + 0.05*living", "duration": 2_000, "dt": 0.25}
    steps = np.array([engine.extinction[0] for engine in engines("logistic-growth", RUNS, keys)])
    times = (steps - 0.5) * 0.25
    assert abs(times.mean() - 51.39279) < Z * times.std() / math.sqrt(RUNS)


@pytest.mark.parametrize(("move", "empty"), [(1, 0.094), (0, 0.054)])
def test_cyclic_species_leave_the_known_share_of_sites_empty(move, empty):
    engine = new_engine(Setup(load_scenario("spirals", {"rates.move": move})), 0)
    counts = engine.advance(np.arange(50_000, 100_001, 500))
    assert 1 - counts.sum(axis=1).mean() / 200**2 == pytest.approx(empty, abs=0.002)


@pytest.mark.parametrize(("p", "to", "alike"), [(0.5, "anyone", 0.7665), (0.3, "alike", 0.7737)])
def test_voters_who_rewire_reach_the_known_share_of_links(p, to, alike):
    keys = {"size": 20_000, "p": p, "rewire_to": to, "duration": 10}
    found = [engine.alike() for engine in engines("rewiring-voters", 8, keys)]
    assert np.mean(found) == pytest.approx(alike, abs=Z * 0.003 / math.sqrt(8) + 0.001)


@pytest.mark.parametrize("keys", [{}, {"wrap": False}, {"neighbors": 3}, {"neighbors": 8}])
def test_keeping_identities_changes_no_run_and_alike_counts_the_links(keys):
    keys = {"shape": [12, 14], "duration": 5, **keys}
    plain, watched = (next(engines("spirals", 1, keys, identities=x)) for x in (False, True))
    assert np.array_equal(plain.strategy, watched.strategy)
    assert plain.counts.tolist() == np.bincount(plain.strategy, minlength=4)[:3].tolist()
    assert len(set(watched.of_the_living(watched.identity))) == watched.living.item()
    ends = plain.strategy[plain.links().edges()[0]]
    ends = ends[(ends < 3).all(axis=1)]
    assert plain.alike() == pytest.approx((ends[:, 0] == ends[:, 1]).mean())


def test_lists_of_neighbors_survive_their_growth():
    keys = {"p": 0.99, "rates.rewire": 1, "rewire_to": "neighbor-of-other", "size": 100}
    (engine,) = engines("rewiring-voters", 1, keys | {"duration": 2_000})
    graph = engine.links()
    links = set(zip(graph.owners.tolist(), graph.neighbors.tolist(), strict=True))
    assert len(links) == len(graph.neighbors) == 400
    assert all(a != b and (b, a) in links for a, b in links)
    assert graph.degrees.max() > 8  # the room that each list had at first


TRAITS = {
    "game": {"strategies": ["Cell"]},
    "population": {"size": 200},
    "agents": {
        "x": {"start": "2*random()", "inherited": True},
        "age": {"start": 0, "update": "own.age + 1"},
    },
    "rates": {"birth": "own.x"},
    "run": {"duration": 2, "dt": 0.5, "seed": 1},
}


def test_offspring_inherit_and_grow_at_their_own_rates():
    """A Yule process from each founder, which outgrows the arrays several times."""
    setup = Setup(load_scenario(TRAITS, {"duration": 3}))
    engine = new_engine(setup, 0)
    founders = np.sort(engine.of_the_living(engine.attributes[:, 0]))
    engine.advance(np.array([6]))
    traits, ages = engine.of_the_living(engine.attributes).T
    families = np.bincount(founders.searchsorted(traits))
    assert set(traits) == set(founders)
    assert len(traits) > 4_500
    below, at = stats.geom.cdf([families - 1, families], np.exp(-3 * founders))
    levels = below + np.random.default_rng(1).random(200) * (at - below)
    assert stats.kstest(levels, "uniform").pvalue > SIGNIFICANCE
    assert np.bincount(ages.astype(int))[0] == 0
    assert np.count_nonzero(ages == 6) >= 200


@pytest.mark.parametrize(
    ("rates", "message"),
    [
        ({"birth": "1 - living/100"}, "rates.birth: .* is -1 where living = 200. It must not be"),
        ({"birth": "own.x - 1"}, "rates.birth: .* where own.x = .* It must not be negative"),
        ({"birth": "1/abs(own.x - 1)"}, r"rates.birth has no bound.* min\("),
    ],
)
def test_a_rate_that_is_negative_or_has_no_bound_stops_the_run(rates, message):
    with pytest.raises(ScenarioError, match=message):
        next(engines(TRAITS | {"rates": rates}))
