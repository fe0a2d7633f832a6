import math
from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import popsim
from popsim.core.logs import log
from popsim.population.studies.finite import load_finite
from popsim.rules.catalog import RULES
from popsim.theory.chains.birth_death import BirthDeath
from popsim.theory.chains.elimination import SeveralEndsError, log_stationary
from popsim.theory.chains.states import all_states, count_states, state_numbers
from popsim.theory.chains.switching import Switching
from tests.theory.chains.enumeration import Agents, scenario_of

THREE = [[0.1, 0.3, 0.2], [0.2, 0.2, 0.2], [0.7, 0, 0.1]]  # with ties that floats would miss
GROUPS = {"kind": "stag-hunt", "group_size": 3, "multiplier": 2.5, "threshold": 2}
TABLE = {
    "table": [
        [a, b, 3 - a - b, b**2, 2 * a - b, a * b] for a in range(4) for b in range(4) if a + b <= 3
    ]
}
ROLES = {"payoffs": [[3, 0], [1, 2]], "column_payoffs": [[1, 4], [2, 0]]}
THREE_ROLES = {
    "roles": {"X": ["A", "B"], "Y": ["C", "D"], "Z": ["E", "F"]},
    "payoffs": np.random.default_rng(0).integers(4, size=(2, 2, 2, 3)) / 10,
}
ONE_AT_A_TIME = [name for name in RULES if name != "wright-fisher"]
BY_CHANCE = ["imitation", "fermi", "imitate-best", "best-response", "logit", "smith"]

CASES = [
    *((THREE, (2, 1, 2), {"rule": rule, "fitness": "expected"}) for rule in ONE_AT_A_TIME),
    *((THREE, (0, 1, 3), {"rule": rule, "fitness": "total"}) for rule in ONE_AT_A_TIME),
    *((GROUPS, (3, 2), {"rule": rule, "fitness": "expected"}) for rule in ONE_AT_A_TIME),
    *((ROLES, (2, 1, 1, 1), {"rule": rule, "fitness": "expected"}) for rule in ONE_AT_A_TIME),
    *((THREE, (2, 1, 1), {"rule": rule, "fitness": "pairing"}) for rule in BY_CHANCE),
    *(
        (THREE, (2, 1, 1), {"rule": rule, "fitness": "sampled", "opponents": 2, "self_play": own})
        for rule in BY_CHANCE
        for own in (False, True)
    ),
    *((THREE, counts, {}) for counts in [(1, 1, 1), (2, 2, 1)]),
    *((GROUPS, counts, {}) for counts in [(2, 1), (3, 1), (3, 2), (4, 2)]),
    *((ROLES, counts, {}) for counts in [(2, 1, 1, 1), (1, 1, 1, 1)]),
    *((THREE_ROLES, (2, 1, 1, 2, 1, 1), {"rule": rule}) for rule in ONE_AT_A_TIME[1:]),
    (THREE_ROLES, (2, 1, 1, 1, 1, 1), {}),
    (THREE_ROLES, (1, 1, 2, 1, 1, 1), {"fitness": "sampled"}),
    (THREE_ROLES, (1, 1, 2, 1, 1, 1), {"rule": "fermi", "fitness": "total"}),
    (GROUPS, (3, 2), {"fitness": "sampled"}),
    (TABLE, (2, 1, 2), {}),
    (TABLE, (1, 2, 2), {"rule": "logit"}),
    (THREE, (2, 1, 2), {"rule": "fermi", "self_play": True}),
    (THREE, (2, 2, 2), {"rule": "imitate-best", "candidates": 3}),
    (THREE, (2, 1, 2), {"rule": "moran", "fitness_map": "linear", "selection": 0.7}),
    *(
        (THREE, counts, {"rule": "best-response", "ties": ties})
        for ties in ("first", "keep", "random")
        for counts in [(1, 1, 2), (0, 1, 3), (2, 2, 5)]
    ),
]


@pytest.mark.parametrize(("game", "counts", "revision"), CASES)
def test_an_event_has_the_enumerated_law(game, counts, revision):
    source = scenario_of(game, sum(counts), **revision)
    if game is ROLES:
        source |= {"population": {"size": sum(counts[:2])}}
        source |= {"column_population": {"size": sum(counts[2:])}}
    if game is THREE_ROLES:
        x, y, z = np.reshape(counts, (3, 2)).sum(axis=1)
        source["population"] = {"size": x}
        source["populations"] = {"Y": {"size": y, "alpha": 3}, "Z": {"size": z}}
    scenario = load_finite(source)
    strategies = np.repeat(np.arange(len(counts)), counts).tolist()
    enumerated = np.zeros((len(counts), len(counts)))
    for (agent, new), chance in Agents(scenario, strategies).event().items():
        enumerated[strategies[agent], new] += chance
    switching = Switching(scenario.process())
    for own, new in permutations(range(len(counts)), 2):
        if new in switching.choices(own):
            computed = np.exp(switching.log_event(np.array([counts]), own, new))[0]
            assert computed == pytest.approx(enumerated[own, new], rel=1e-9, abs=1e-15)


def absorption(moves, winning):
    """By linear algebra: the chance to win from each inner state, and mean events until then."""
    inner = np.eye(len(moves)) - moves
    wins = np.linalg.solve(inner, winning)
    return wins, np.linalg.solve(inner, wins) / wins, np.linalg.solve(inner, np.ones(len(moves)))


@pytest.mark.parametrize("size", [3, 6])
@pytest.mark.parametrize(
    "revision",
    [
        {"rule": "fermi", "fitness": "total"},
        {"rule": "dissatisfaction", "self_play": True},
        {"rule": "moran"},
        {"rule": "death-birth", "fitness_map": "linear", "selection": 0.5},
        {"rule": "imitate-best"},
    ],
)
def test_a_ring_agrees_with_the_chain_of_all_its_configurations(size, revision):
    game = [[3, 2], [1, 1.5]] if revision["rule"] == "imitate-best" else [[2, 1], [2.5, 0.5]]
    source = scenario_of(game, size, {"structure": "ring"}, **revision)
    states = list(product((0, 1), repeat=size))
    moves = np.zeros((len(states), len(states)))
    for row, state in enumerate(states):
        for (agent, new), chance in Agents(load_finite(source), state).event().items():
            moves[row, states.index((*state[:agent], new, *state[agent + 1 :]))] += chance
        moves[row, row] += 1 - moves[row].sum()
    wins, events, _ = absorption(moves[1:-1, 1:-1], moves[1:-1, 0])
    start = states.index((0, *[1] * (size - 1))) - 1
    summary = popsim.fixation(source).summary
    assert summary["probability"] == pytest.approx(wins[start])
    assert summary["time"] == pytest.approx(events[start] / size)


@given(st.lists(st.tuples(*[st.floats(0.05, 0.5)] * 2), min_size=2, max_size=8), st.integers(1, 2))
def test_birth_death_agrees_with_linear_algebra(steps, mutants):
    up, down = np.array(steps).T
    moves = np.diag(1 - up - down) + np.diag(up[:-1], 1) + np.diag(down[1:], -1)
    expected = np.array(absorption(moves, np.eye(len(up))[-1] * up[-1]))[:, mutants - 1]
    fate = BirthDeath(np.log(up), np.log(down)).fate(mutants)
    assert np.exp([fate.fixation, fate.events_to_fix, fate.events_to_end]) == pytest.approx(
        expected
    )


def test_a_chain_that_can_get_stuck_says_how_often():
    fate = BirthDeath(log([0.1, 0.2, 0.0]), log([0.3, 0.0, 0.4])).fate()
    assert np.exp([fate.fixation, fate.trapped]) == pytest.approx([0, 0.25])


@given(st.lists(st.integers(0, 2_000), min_size=16, max_size=16))
def test_elimination_keeps_every_digit_of_rates_beyond_a_float(halvings):
    rates = np.array([Fraction(1, 2**k) for k in halvings]).reshape(4, 4)

    def reaches(root, parents, state):
        for _ in range(4):
            state = parents[state]
        return state == root

    # The Markov chain tree theorem: a state's weight is that of the trees that lead to it.
    weights = [
        sum(
            np.prod([rates[k, parents[k]] for k in range(4) if k != root])
            for parents in product(range(4), repeat=4)
            if parents[root] == root and all(reaches(root, parents, k) for k in range(4))
        )
        for root in range(4)
    ]
    shares = [weight / sum(weights) for weight in weights]
    expected = [math.log(share.numerator) - math.log(share.denominator) for share in shares]
    logs = log_stationary(4, *np.indices((4, 4)).reshape(2, -1), -np.log(2) * np.array(halvings))
    assert logs == pytest.approx(expected, abs=1e-10)


def test_elimination_leaves_out_passing_states_and_refuses_two_ends():
    logs = log_stationary(3, np.array([0, 1, 2]), np.array([1, 2, 1]), np.log([0.5, 0.1, 0.3]))
    assert np.exp(logs) == pytest.approx([0, 0.75, 0.25])
    with pytest.raises(SeveralEndsError):
        log_stationary(3, np.array([1, 1]), np.array([0, 2]), np.log([0.5, 0.1]))


@pytest.mark.parametrize("game", [[[1]], THREE, np.eye(5), ROLES])
def test_states_are_numbered_in_their_order(game):
    scenario = load_finite(scenario_of(game, 6))
    states = all_states(scenario.process())
    assert state_numbers(scenario.process(), states).tolist() == list(
        range(count_states(scenario.process()))
    )
