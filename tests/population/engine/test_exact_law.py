"""On tiny populations, the kernels follow the enumerated law of the model."""

import numpy as np
import pytest

from popsim.population.engine.engine import Engine
from popsim.population.engine.setup import Setup
from popsim.population.load import load_scenario
from popsim.rules.catalog import RULES
from tests.plain_mesa import PlainModel
from tests.population.engine.enumeration import Enumeration
from tests.statistics import SIGNIFICANCE, p_value

HAWK_DOVE = [[-2, 6], [0, 3]]
THREE = {"payoffs": [[1, -2, 3], [2, 1, -1], [0, 3, 1]]}
# A triangle with a tail, and node 4 on its own.
KITE = {"nodes": [0, 1, 2, 3, 4], "edges": [[0, 1], [0, 2], [1, 2], [2, 3]]}
WEIGHTED = KITE | {"edges": [[0, 1, 3], [0, 2, 0.1], [1, 2, 1], [2, 3, 0.7]]}
# Nobody reaches node 3, and node 4 reaches nobody.
ARROWS = [[0, 1, 2], [1, 0, 0.3], [1, 2, 1], [2, 0, 1], [3, 2, 4], [3, 1, 0.5], [2, 4, 3]]
DIRECTED = KITE | {"edges": ARROWS, "directed": True}
GROUP_TABLE = [
    [a, b, 3 - a - b, a - 2 * b, 1 + a * b, 2 - a] for a in range(4) for b in range(4 - a)
]
THREE_ROLES = {
    "roles": {"X": ["A", "B"], "Y": ["A", "B", "C"], "Z": ["D", "E"]},
    "payoffs": np.random.default_rng(0).integers(6, size=(2, 3, 2, 3)).tolist(),
}
WORLDS = {
    "mixed": {"game": THREE, "population": {"counts": {"A": 2, "B": 1, "C": 1}}},
    "network": {"game": THREE, "population": KITE | {"placement": list("ABACB")}},
    "weighted": {"game": THREE, "population": WEIGHTED | {"placement": list("ABACB")}},
    "directed": {"game": THREE, "population": DIRECTED | {"placement": list("ABACB")}},
    "two networks": {
        "game": THREE,
        "population": WEIGHTED | {"placement": list("ABACB"), "imitation": DIRECTED},
    },
    "copying anyone": {
        "game": THREE,
        "population": WEIGHTED | {"placement": list("ABACB"), "imitation": {"structure": "mixed"}},
    },
    "groups, two networks": {
        "game": {"kind": "public-goods", "multiplier": 3, "strategies": ["A", "B"]},
        "population": KITE | {"placement": list("ABABB"), "imitation": DIRECTED},
    },
    "two": {
        "game": {"payoffs": [[3, 0, 1], [0, 2, -1]], "column_payoffs": [[5, 6, 8], [7, 9, 5]]},
        "population": {"size": 2},
        "column_population": {"size": 3},
    },
    "three": {"game": THREE_ROLES, "population": {"size": 2}, "populations": {"Y": {"size": 3}}},
    "three rates": {
        "game": THREE_ROLES,
        "population": {"size": 2},
        "populations": {"X": {"alpha": 0.4}, "Y": {"shares": {"C": 0}}, "Z": {"alpha": 0.7}},
    },
    "groups": {"game": {"table": GROUP_TABLE}, "population": {"counts": {"A": 2, "B": 2, "C": 1}}},
    "network groups": {
        "game": {"kind": "stag-hunt", "multiplier": 3, "threshold": 2},
        "population": KITE
        | {"placement": ["Cooperate", "Defect", "Cooperate", "Defect", "Defect"]},
    },
}


def outcomes(scenario, steps, trials):
    """The start, and the agents' strategies after `steps` from it, many times."""
    engine = Engine(Setup(scenario), 0)
    start, found = engine.strategy.copy(), []
    for _ in range(trials):
        engine.advance(np.array([engine.step + steps]))
        found.append(tuple(engine.strategy.tolist()))
        engine.set_strategies(slice(None), start)
    return start.tolist(), found


def assert_follows_law(world, rule, steps=2, revising=0.7, **revision):
    """Two steps, so that what the kernels keep between steps is tested too."""
    source = WORLDS[world] | {"revision": {"rule": rule, **revision}, "run": {"seed": 1}}
    scenario = load_scenario(source)
    dt = {"synchronous": revising, "generations": 1, "asynchronous": 1 / scenario.size}
    scenario = load_scenario(source, {"run.dt": dt[scenario.revision.schedule]})
    start, found = outcomes(scenario, steps, 4_000)
    assert p_value(found, Enumeration(scenario).law(start, steps)) > SIGNIFICANCE


def core(size, dt):
    population = {"counts": {"A": 2, "B": size - 2}}
    run = {"dt": dt, "seed": 1}
    return load_scenario({"game": {"payoffs": HAWK_DOVE}, "population": population, "run": run})


@pytest.mark.parametrize("size", [4, 5])
@pytest.mark.parametrize("dt", [1, 0.11], ids=["shuffled", "paired on demand"])
def test_core_model(size, dt):
    start, found = outcomes(core(size, dt), 1, 10_000)
    assert p_value(found, Enumeration(core(size, dt)).law(start)) > SIGNIFICANCE


@pytest.mark.parametrize("size", [4, 5])
def test_partners_drawn_on_demand_have_the_law_of_a_matching(size, monkeypatch):
    monkeypatch.setattr("popsim.agents.earnings.matching._SHUFFLE_FROM", 2)
    start, found = outcomes(core(size, 1), 2, 10_000)
    assert p_value(found, Enumeration(core(size, 1)).law(start, 2)) > SIGNIFICANCE


@pytest.mark.parametrize("levels", [5, 1_000], ids=["in a table", "too many for one"])
@pytest.mark.parametrize("dt", [1, 0.11], ids=["shuffled", "paired on demand"])
def test_many_strategies(levels, dt):
    payoffs = np.random.default_rng(0).integers(levels, size=(20, 20)).tolist()
    population = {"size": 5, "counts": {"A": 2, "K": 1, "T": 2}}
    scenario = load_scenario({"game": payoffs, "population": population}, {"dt": dt, "seed": 1})
    start, found = outcomes(scenario, 1, 4_000)
    assert p_value(found, Enumeration(scenario).law(start)) > SIGNIFICANCE


class IndependentOpponents(PlainModel):
    def pair(self):
        for player in self.players:
            player.play(player.anyone_else())


@pytest.mark.parametrize("size", [4, 5])
@pytest.mark.parametrize(
    ("model_class", "right"), [(PlainModel, True), (IndependentOpponents, False)]
)
def test_the_test_accepts_plain_mesa_and_rejects_independent_opponents(size, model_class, right):
    start, found = [0, 0, 1, 1, 1][:size], []
    model = model_class(HAWK_DOVE, start, revising=1, beta=1 / 8, rng=1)
    for _ in range(10_000):
        model.step()
        found.append(tuple(player.strategy for player in model.players))
        for player, strategy in zip(model.players, start, strict=True):
            player.strategy = strategy
    assert (p_value(found, Enumeration(core(size, 1)).law(start)) > SIGNIFICANCE) == right


@pytest.mark.parametrize(
    ("world", "rule"),
    [
        *(
            (world, rule)
            for world in ("mixed", "network", "weighted", "directed")
            for rule in RULES
        ),
        *(("two networks", name) for name, rule in RULES.items() if rule.imitative),
    ],
)
@pytest.mark.parametrize("mutation", [0, 0.2])
def test_every_rule(rule, world, mutation):
    assert_follows_law(world, rule, mutation=mutation)


@pytest.mark.parametrize("rule", [name for name, rule in RULES.items() if rule.uses("selection")])
@pytest.mark.parametrize("world", ["mixed", "network"])
def test_selection_of_1000(rule, world):
    assert_follows_law(world, rule, selection=1000)


@pytest.mark.parametrize(
    ("world", "rule", "revision"),
    [
        ("mixed", "imitation", {"schedule": "asynchronous", "steps": 3}),
        ("mixed", "imitation", {"fitness": "sampled", "self_play": True, "steps": 1}),
        ("mixed", "imitate-better", {"fitness": "sampled", "opponents": 2, "steps": 1}),
        ("mixed", "imitation", {"fitness": "total", "self_play": True}),
        ("mixed", "dissatisfaction", {"fitness": "total", "schedule": "generations"}),
        ("mixed", "fermi", {"fitness": "pairing", "revising": 0.11}),
        ("mixed", "fermi", {"schedule": "asynchronous", "mutation": 0.1, "steps": 4}),
        ("mixed", "imitate-best", {"candidates": 3}),
        ("mixed", "best-response", {"ties": "random", "self_play": True}),
        ("mixed", "best-response", {"ties": "keep", "schedule": "asynchronous", "steps": 4}),
        ("mixed", "logit", {"fitness": "pairing"}),
        ("mixed", "moran", {"fitness_map": "linear", "selection": 0.3, "steps": 4}),
        ("mixed", "wright-fisher", {"fitness": "pairing"}),
        ("network", "imitation", {"fitness": "total", "self_play": True}),
        ("network", "imitation-of-success", {"fitness": "total"}),
        ("network", "fermi", {"schedule": "asynchronous", "mutation": 0.1, "steps": 4}),
        ("network", "imitate-best", {"fitness": "sampled", "steps": 1}),
        ("network", "moran", {"fitness_map": "linear", "selection": 0.2, "steps": 4}),
        ("network", "moran", {"fitness": "total", "steps": 4}),
        ("network", lambda own, other: 0.9 if other > own + 1 else 0.2, {}),
        ("weighted", "imitation", {"fitness": "total", "self_play": True}),
        ("weighted", "fermi", {"fitness": "sampled", "self_play": True, "steps": 1}),
        ("directed", "imitation", {"fitness": "total", "schedule": "asynchronous", "steps": 4}),
        ("directed", "dissatisfaction", {"fitness": "total", "schedule": "generations"}),
        ("directed", "fermi", {"fitness": "sampled", "steps": 1}),
        ("directed", "moran", {"fitness": "total", "steps": 4}),
        ("copying anyone", "fermi", {}),
        ("groups, two networks", "imitation", {"fitness": "total"}),
        ("two", "imitation", {}),
        ("two", "imitation-of-success", {"fitness": "total", "mutation": 0.1}),
        ("two", "bnn", {}),
        ("two", "death-birth", {"steps": 3}),
        ("two", "fermi", {"fitness": "sampled", "steps": 1}),
        ("three", "imitation", {"steps": 1, "revising": 1}),
        ("three", "imitation", {"fitness": "total", "mutation": 0.1, "steps": 1}),
        ("three", "bnn", {"schedule": "asynchronous", "steps": 3}),
        ("three rates", "imitation", {"mutation": 0.1, "steps": 1}),
        ("three rates", "fermi", {"fitness": "sampled", "schedule": "asynchronous", "steps": 1}),
        ("groups", "imitate-better", {"fitness": "pairing", "steps": 1}),
        ("groups", "imitation", {"fitness": "sampled", "steps": 1}),
        ("groups", "logit", {}),
        ("network groups", "imitation", {"fitness": "total"}),
        ("network groups", "moran", {"fitness": "total", "steps": 4}),
        ("network groups", "logit", {}),
        ("network groups", "fermi", {"fitness": "sampled", "steps": 1}),
    ],
)
def test_combinations(world, rule, revision):
    assert_follows_law(world, rule, **revision)
