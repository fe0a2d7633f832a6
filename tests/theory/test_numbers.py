"""The mean dynamic of numbers of agents, against equations written out by hand."""

import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from popsim.population.load import load_scenario
from popsim.theory.dynamic import MeanDynamic, Status
from popsim.theory.equations import Equations
from popsim.theory.solver import derivatives

HAWK_DOVE = {"strategies": ["H", "D"], "payoffs": [[-1, 2], [0, 1]]}
LATTICE = {"structure": "lattice", "shape": [10, 10], "empty": 0.5}


def dynamic_of(scenario, overrides=None, finite=False):
    return MeanDynamic(load_scenario(scenario, overrides).process(), finite)


def one_kind(rates, **sections):
    return dynamic_of({"game": {"strategies": ["A"]}, "rates": rates, **sections})


@pytest.mark.parametrize(("rate", "room"), [(1, 1000), (0.003, 1e6), (100, 0.01)])
def test_logistic_growth_at_any_pace_and_scale(rate, room):
    dynamic = one_kind({"birth": rate, "death": f"{rate}*living/{room}"})
    times = np.linspace(0, 30 / rate, 31)
    exact = room / (1 + (room / 5 - 1) * np.exp(-rate * times))
    assert dynamic.solve(np.array([5.0]), times).states[:, 0] == pytest.approx(exact, rel=1e-9)
    assert dynamic.limit(np.array([5.0])) == pytest.approx([room], rel=1e-5)


def test_ecological_public_goods_rest_where_they_should():
    limit = dynamic_of("ecological-public-goods").limit(np.array([6000.0, 2000.0]))
    assert limit / 20_000 == pytest.approx([0.12310, 0.18595], abs=1e-5)


def test_births_mutation_and_revision_add_up():
    scenario = {
        "game": HAWK_DOVE,
        "revision": {"alpha": 2, "beta": 0.25, "mutation": 0.1},
        "rates": {"birth": "2 + own.fitness", "death": "number.D/100", "mutation": 0.2},
    }
    numbers = np.array([30.0, 10.0])
    shares = numbers / 40
    fitness = np.array(HAWK_DOVE["payoffs"]) @ shares
    born = numbers * (2 + fitness)
    copied = shares + 0.25 * shares * (fitness - shares @ fitness)
    revised = 2 * (0.9 * copied + 0.05 - shares)
    exact = 0.8 * born + 0.1 * born.sum() - 0.1 * numbers + 40 * revised
    assert dynamic_of(scenario).velocity(numbers) == pytest.approx(exact)


@pytest.mark.parametrize(
    ("fitness", "finite", "births"),
    [
        ("expected", False, [(-1 / 4) ** 2, (1 / 4) ** 2]),
        ("expected", True, [0, (0 / 3) ** 2]),
        ("sampled", False, [3 / 4 + 4 / 4, 1 / 4]),
        ("sampled", True, [2 / 3 + 4 / 3, 0]),
        ("total", True, [0, 0]),
        ("total", False, [(3 / 4) ** 2, (3 / 4) ** 2]),
    ],
)
def test_fitness_follows_the_living_and_not_the_start(fitness, finite, births):
    scenario = {
        "game": HAWK_DOVE,
        "revision": {"rule": "none", "fitness": fitness},
        "rates": {"birth": "own.fitness**2"},
    }
    found = dynamic_of(scenario, finite=finite).velocity([3.0, 1.0])
    assert found == pytest.approx(np.multiply(births, [3, 1]))


def test_a_role_that_has_died_out_leaves_the_other_without_games():
    scenario = {
        "game": {"payoffs": [[1, 2], [3, 4]], "column_payoffs": [[1, 0], [0, 1]]},
        "revision": {"rule": "moran", "mutation": 0.5},
        "rates": {"birth": "1 + own.fitness"},
    }
    assert dynamic_of(scenario).velocity([5.0, 5.0, 0.0, 0.0]) == pytest.approx([5, 5, 0, 0])


def test_the_mixed_curve_of_a_lattice_minds_empty_sites():
    scenario = {
        "game": HAWK_DOVE,
        "population": LATTICE,
        "revision": {"rule": {"copy": "other.strategy == 'H'"}},
        "rates": {"birth": 2, "death": {"H": "nearby.D", "D": "nearby.empty"}},
    }
    copies = 10 * 0.3
    exact = [30 * (2 * 0.6 - 0.1) + copies, 10 * (2 * 0.6 - 0.6) - copies]
    assert dynamic_of(scenario).velocity([30.0, 10.0]) == pytest.approx(exact)


def test_agents_who_only_move_keep_their_shares():
    scenario = {
        "game": HAWK_DOVE,
        "population": LATTICE,
        "revision": {"rule": {"copy": "(other.strategy == 'H')*nearby.empty*number.D/living"}},
        "rates": {"move": 1},
    }
    gain = 0.2 * (0.8 * 0.5) * 0.5 * 0.2
    assert dynamic_of(scenario).velocity([0.8, 0.2]) == pytest.approx([gain, -gain])


@pytest.mark.parametrize("mutation", [0, [[0.9, 0.1, 0], [0, 1, 0], [0, 0, 1]]])
def test_an_absent_strategy_stays_absent_and_a_dwindling_one_is_followed(mutation):
    rates = {"birth": {"A": 1, "C": "5/number.C"}, "death": {"*": 2}, "mutation": mutation}
    dynamic = dynamic_of({"game": {"strategies": ["A", "B", "C"]}, "rates": rates})
    last = dynamic.solve(np.array([100.0, 0, 0]), np.array([0, 50.0])).states[-1]
    assert last[0] == pytest.approx(100 * math.exp(-55 if mutation else -50), rel=1e-8, abs=0)
    assert last[2] == 0


@pytest.mark.parametrize("dt", [None, 0.25])
@pytest.mark.parametrize(
    ("birth", "last"), [(1, 13), ("living/55", 5), ("1 if living > 5 else 0", 13)]
)
def test_unbounded_growth_ends_the_path(birth, last, dt):
    solution = one_kind({"birth": birth}).solve(np.array([10.0]), np.arange(2000.0), dt=dt)
    assert solution.status is Status.UNBOUNDED
    assert "run.most_living" in solution.failure
    assert np.flatnonzero(np.isfinite(solution.states[:, 0])).tolist() == list(range(last + 1))


def test_a_negative_rate_ends_the_path_but_a_rate_that_reaches_zero_does_not():
    times = np.arange(100.0)
    solution = one_kind({"death": "2.5 - time"}).solve(np.array([10.0]), times[:6])
    assert solution.status is Status.NEGATIVE_RATE
    assert "rates.death = '2.5 - time'" in solution.failure
    assert np.isfinite(solution.states[:, 0]).tolist() == [True] * 3 + [False] * 3
    solution = one_kind({"birth": "1 - living/50"}).solve(np.array([10.0]), times)
    assert solution.states[-1] == pytest.approx([50], rel=1e-10)


def test_a_slow_rate_that_jumps_is_followed():
    dynamic = one_kind({"birth": 0.003, "death": "0.009*(living > 200)"})
    found = dynamic.solve(np.array([100.0]), np.array([0, 100, 200, 5000.0])).states[:, 0]
    assert found == pytest.approx([100, 100 * math.exp(0.3), 100 * math.exp(0.6), 200], rel=1e-3)


def test_a_switch_is_followed_in_the_runs_steps():
    environment = {"drug": {"start": 0, "update": "living > 50 if drug else living > 200"}}
    rates = {"birth": "20 + 10*sin(time)", "death": "(50 if drug else 0) + living/100"}
    dynamic, dt = one_kind(rates, environment=environment), 0.125
    assert "environment.drug.update" in dynamic.why_in_steps

    def change(time, living, drug):
        return living * (20 + 10 * math.sin(time) - 50 * drug - living / 100)

    exact = [(100.0, False)]
    for step in range(16):
        living, drug = exact[-1]
        span = step * dt, (step + 1) * dt
        living = solve_ivp(change, span, [living], "DOP853", args=[drug], rtol=1e-12, atol=0).y[
            0, -1
        ]
        exact.append((living, living > (50 if drug else 200)))
    found = dynamic.solve(np.array([100.0, 0.0]), dt * np.arange(17), dt=dt).states
    assert found == pytest.approx(np.array(exact), rel=1e-8)


def test_the_kernel_gives_the_same_bits_as_plain_python():
    scenario = {
        "game": HAWK_DOVE,
        "population": LATTICE,
        "revision": {"rule": "fermi"},
        "rates": {"birth": "2 + own.fitness", "death": "nearby.H"},
    }
    drift = Equations(load_scenario(scenario).process(), finite=True).drift(in_logs=True)
    states = np.log([[30, 10.5], [1e-200, 3e-200]])
    plain, compiled = np.empty((2, *states.shape))
    derivatives.__wrapped__(drift, states, plain)
    derivatives(drift, states, compiled)
    assert plain.tolist() == compiled.tolist()


def test_rates_that_read_attributes_have_no_dynamic():
    dynamic = one_kind({"death": "own.age"}, agents={"age": {"start": 1}})
    assert "the rates read own.age" in dynamic.why_unavailable
