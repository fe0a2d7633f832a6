"""The equations of agents who are born and die: by hand, and against the compiled dynamic."""

import numpy as np
import pytest
import sympy

import popsim
from popsim.population.load import load_scenario
from popsim.theory.dynamic import MeanDynamic

PARAMETERS = {"a": 0.3, "b": 0.6, "c": 0.2}
GAME = {"strategies": ["A", "B"], "payoffs": [["a", "-b"], [1, "c"]], "parameters": PARAMETERS}
ROLES = {
    "roles": {"Host": ["A", "B"], "Guest": ["C"]},
    "payoffs": {"A": "a*count.C", "B": "b", "C": "c*count.A - count.B"},
    "parameters": PARAMETERS,
}
CROWDED = {"birth": "2 + own.fitness", "death": "c*living/10"}
LATTICE = {"structure": "lattice", "shape": [10, 10], "empty": 0.4}
MODELS = {
    "mutants at birth": {"game": GAME, "rates": CROWDED | {"mutation": [["1-c", "c"], [0, 1]]}},
    "payoffs as rates": {"game": GAME, "rates": CROWDED, "revision": {"rule": "imitation"}},
    "a speed of its own": {
        "game": GAME,
        "rates": CROWDED | {"mutation": "a/2"},
        "revision": {"rule": "imitation", "alpha": "3*b", "beta": "c/3", "mutation": "a"},
    },
    "totals": {
        "game": GAME,
        "rates": {"birth": "exp(own.fitness/50)", "death": "nearby.A + own.degree/50"},
        "revision": {"rule": "imitation", "fitness": "total", "alpha": 2, "beta": 0.1},
    },
    "roles and an environment": {
        "game": ROLES,
        "rates": {"birth": "2 + own.fitness*food", "death": {"A": "share.B", "*": "number.C/9"}},
        "revision": {"rule": "imitation", "alpha": 2, "beta": 0.1},
        "populations": {"Host": {"alpha": "5*a"}},
        "environment": {"food": {"start": 1, "rate": "1 - food*living*share.A*c"}},
    },
    "a public good among neighbors": {
        "game": {"kind": "public-goods", "multiplier": "5*a", "parameters": PARAMETERS},
        "population": LATTICE,
        "rates": CROWDED,
    },
    "groups of neighbors": {
        "game": GAME | {"payoffs": {"A": "a*count.A/size - c", "B": "b*count.A**2"}},
        "population": LATTICE,
        "rates": CROWDED,
    },
    "lattice": {
        "game": GAME,
        "population": LATTICE,
        "rates": {"birth": "9 + own.fitness", "death": "a*nearby.B + nearby.empty", "move": 1},
        "revision": {"alpha": 2, "beta": 0.1, "mutation": "c", "fitness": "total"},
    },
}


def numbers(expressions, values):
    return np.array(sympy.Matrix(expressions).xreplace(values).evalf(), dtype=float)


def same(found, expected):
    return sympy.simplify(sympy.Matrix([found]) - sympy.Matrix([expected])).is_zero_matrix


@pytest.mark.parametrize("name", MODELS)
def test_drift_and_jacobian_are_those_of_the_compiled_dynamic(name):
    result, rng = popsim.equations(MODELS[name], seconds=0), np.random.default_rng(1)
    parameters = {name: rng.uniform(0.05, 0.95) for name in PARAMETERS}
    dynamic = MeanDynamic(load_scenario(MODELS[name], parameters).process())
    state = rng.uniform(5, 40, dynamic.size)
    given = parameters | dict(zip(result.drift, state, strict=True))
    values = {result.symbols[key]: sympy.Float(value) for key, value in given.items()}
    drift = numbers(list(result.drift.values()), values).ravel()
    assert drift == pytest.approx(dynamic.velocity(state), rel=1e-10)
    steps = 1e-5 * np.identity(len(state))
    slopes = (dynamic.velocity(state + steps) - dynamic.velocity(state - steps)).T / 2e-5
    assert numbers(result.jacobian, values) == pytest.approx(slopes, rel=1e-6, abs=1e-6)


def test_with_moves_alone_the_equation_is_for_shares():
    model = {"game": GAME, "population": LATTICE, "rates": {"move": 1}, "revision": {"alpha": 1}}
    result = popsim.equations(model, {"beta": 0.25}, seconds=0)
    drift = result.drift["A"].subs(result.values | {result.symbols["A"]: 0.3})
    velocity = MeanDynamic(result.scenario.process()).velocity([0.3, 0.7])
    assert list(result.drift) == ["A"]
    assert float(drift) == pytest.approx(velocity[0] / 0.25)


def test_logistic_growth(tmp_path):
    popsim.equations("logistic-growth").save(tmp_path / "saved")
    result = popsim.load(tmp_path / "saved")
    n, room = result.symbols["Beetle"], result.symbols["K"]
    assert same(result.drift["Beetle"], n * (1 - n / room) / 2)
    found = [
        (each.state["Beetle"], 2 * each.eigenvalues[0], each.verdict) for each in result.points
    ]
    assert found == [(0, 1, "unstable"), (room, -1, "stable")]
    assert "Numbers: Beetle n." in result.report()
    assert "replicator" not in result.report() + result.latex()


def test_lotka_and_volterras_competitors():
    game = {"strategies": ["A", "B"], "parameters": {"a": 0.5, "b": 0.25, "K": 700}}
    death = {"A": "(number.A + a*number.B)/K", "B": "(number.B + b*number.A)/K"}
    result = popsim.equations({"game": game, "rates": {"birth": 1, "death": death}})
    a, b, room = sympy.symbols("a b K")
    both = [room * (1 - a) / (1 - a * b), room * (1 - b) / (1 - a * b)]
    for point, state in zip(result.points, [[0, 0], [room, 0], [0, room], both], strict=True):
        assert same(list(point.state.values()), state)
    # Each excludes the other if it harms that more than itself.
    for harms, stable in {(0.5, 0.5): [3], (0.5, 2): [1], (2, 0.5): [2], (2, 2): [1, 2]}.items():
        values = {a: harms[0], b: harms[1], room: 700}
        holds = [(each.exists_if & each.stable_if).subs(values) for each in result.points]
        assert [k for k, each in enumerate(holds) if each] == stable


def test_predators_and_prey_cycle_around_a_center():
    game = {"roles": {"Prey": ["Hare"], "Predator": ["Lynx"]}, "parameters": PARAMETERS}
    rates = {
        "birth": {"Hare": "a", "Lynx": "b*number.Hare"},
        "death": {"Hare": "b*number.Lynx", "Lynx": "c"},
    }
    nobody, center = popsim.equations({"game": game, "rates": rates}).points
    a, b, c = sympy.symbols("a b c")
    assert (nobody.eigenvalues, nobody.verdict) == ([a, -c], "unstable")
    assert center.state == {"Hare": c / b, "Lynx": a / b}
    assert [each**2 for each in center.eigenvalues] == [-a * c] * 2
    assert center.verdict == "undecided"


def test_a_lattice_has_no_rest_point_with_more_agents_than_sites():
    game = {"strategies": ["A"], "parameters": {"d": 0.25}}
    model = {"game": game, "population": LATTICE, "rates": {"birth": 1, "death": "d"}}
    alive, d = popsim.equations(model).points[1], sympy.Symbol("d")
    assert same(alive.state["A"], 100 * (1 - d))
    assert [bool(alive.exists_if.subs(d, each)) for each in (-1, 0, 0.5, 1)] == [0, 1, 1, 0]


def test_a_parameter_that_sets_the_sites_keeps_its_value():
    game = {"strategies": ["A"], "parameters": {"side": 10}}
    lattice = LATTICE | {"shape": ["side", "side"]}
    model = {"game": game, "population": lattice, "rates": {"birth": 1, "death": "5/side"}}
    result = popsim.equations(model, seconds=0)
    assert result.points[0].eigenvalues == [sympy.Rational(1, 2)]
    assert "keep their values: side = 10" in result.summary["notes"][0]


@pytest.mark.parametrize(
    ("rates", "eigenvalues", "verdict"),
    [
        # Each strategy alone would die out, though the two together grow.
        ({"birth": "8*share.A*share.B", "death": 1}, [sympy.nan] * 2, "undecided"),
        ({"birth": "1 + share.A", "death": 1.5}, [sympy.nan] * 2, "unstable"),
        ({"birth": "living*share.A + share.A + share.B", "death": 3}, [-2, -2], "stable"),
        ({"birth": 4, "death": 5, "mutation": 0.5}, [-3, -1], "stable"),
    ],
)
def test_extinction_has_eigenvalues_only_if_the_mix_does_not_matter(rates, eigenvalues, verdict):
    result = popsim.equations({"game": {"strategies": ["A", "B"]}, "rates": rates}, seconds=0)
    (nobody,) = result.points
    assert (sorted(nobody.eigenvalues, key=float), nobody.verdict) == (eigenvalues, verdict)
    assert ("no single limit" in result.report()) == (sympy.nan in eigenvalues)


def test_fitness_jumps_as_the_other_role_dies_out():
    game = {"roles": {"Host": ["A"], "Guest": ["C"]}, "payoffs": {"A": "2*count.C", "C": 0}}
    rates = {"birth": "1 + own.fitness", "death": {"A": "number.A/10", "C": 2}}
    _, alone = popsim.equations({"game": game, "rates": rates}).points
    assert (alone.state, alone.verdict) == ({"A": 10, "C": 0}, "undecided")


@pytest.mark.parametrize(
    ("source", "overrides", "message"),
    [
        ("adaptive-therapy", {}, "environment.drug.update .* no differential equation"),
        ("logistic-growth", {"agents.age.start": 1, "rates.death": "own.age"}, "read own.age"),
        ("logistic-growth", {"rule": "fermi"}, "not the replicator equation"),
        ({"game": GAME, "population": LATTICE, "rates": {"move": 1}}, {}, "never change"),
        (
            {"game": GAME, "rates": {"birth": "max(own.fitness, 0)"}},
            {"revision.fitness": "sampled"},
            "rates.birth is not linear",
        ),
    ],
)
def test_where_there_is_no_equation_the_cause_is_named(source, overrides, message):
    with pytest.raises(popsim.ScenarioError, match=message):
        popsim.equations(source, overrides)
