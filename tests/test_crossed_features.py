"""Any mix of features runs, saves, loads and replays, or is refused with the key at fault.

Each new mix takes seconds to compile, so many are loaded and a few are run. `POPSIM_DRAWS=200`
runs more of them.
"""

import os
import random
import re
import tomllib
from fractions import Fraction
from itertools import chain

import pytest

import popsim
from popsim import ScenarioError
from popsim.population.load import load_scenario
from popsim.rules.catalog import RULES
from popsim.theory.chains.long_run import gradient_of_selection
from popsim.theory.dynamic import MeanDynamic

RUN, LOADED = int(os.environ.get("POPSIM_DRAWS", "5")), 300
NAMES = ["A", "B"]
RING = [[k, (k + 1) % 12, 1 + k % 3] for k in range(12)] + [[0, 6, 0.5], [3, 1, 2]]
NETWORKS = [
    {"structure": "lattice", "shape": [8, 8], "neighbors": 3},
    {"structure": "lattice", "shape": [9, 8], "neighbors": 8, "wrap": False},
    {"structure": "star", "size": 12},
    {"structure": "regular", "size": 12, "degree": "b + 1"},
    {"structure": "scale-free", "size": 30},
    {"structure": "erdos-renyi", "size": 20, "degree": 1},
    {"edges": RING},
    {"edges": RING, "directed": True},
    {"edges": RING, "weighted": False},
]
SECOND_NETWORKS = [{"structure": "mixed"}, {"structure": "ring"}, {"structure": "small-world"}]
MOVING = {"time", "environment", "own.attribute", "other.attribute"}
SECTIONS = r"(game|population|column_population|revision|run|events|environment|agents)\b"


def draw_scenario(seed):
    draw = random.Random(seed)

    def sometimes(chance, **keys):
        return keys if draw.random() < chance else {}

    environment = sometimes(
        0.3, n={"start": 0.5, "range": [0, 1], "rate": "n*(1 - n)*(share.A - 1/b)"}
    )
    x = {"start": draw.choice([0.5, "random()", {"A": 0, "B": "1/b"}]), "range": [0, 1]}
    x |= sometimes(0.5, inherited=True) | sometimes(0.4, mutation={"chance": 0.2, "sd": "0.1*b"})
    updates = ["0.9*own.x + 0.01*own.fitness", "nearby.A", "(own.x + other.x)/2 + 0.1*normal()"]
    agents = sometimes(0.35, x=x | sometimes(0.5, update=draw.choice(updates)))
    terms = [
        "1",
        "b",
        *["share.A", "sin(time)"][: draw.randrange(3)],
        *["n"] * 3 * len(environment),
    ]
    term = draw.choice(terms + ["own.x"] * 4 * len(agents))
    games = [
        *[{"payoffs": [[f"3*{term}", 0], ["2*b", 1]]}] * 3,
        {"payoffs": [[term, -1], [0, "b"]], "column_payoffs": [[0, 2], [term, 1]]},
        {"payoffs": {"A": f"{term} - share.A", "B": "share.A/b"}},
        {"payoffs": {"A": f"b*count.A/size - {term}", "B": "b*count.A/size"}, "group_size": 3},
        {"payoff": f"b*(other.strategy == 'A') - {term}*(own.strategy == 'A')/own.degree"},
        {"kind": "public-goods", "multiplier": "b"},
    ]
    game = draw.choice(games)
    population = (
        draw.choice(NETWORKS) if draw.random() < 0.5 else {"size": draw.choice([21, "20*b"])}
    )
    if "kind" in game and population.keys() == {"size"}:
        game = game | {"group_size": 4}
    if population.keys() != {"size"}:
        population = population | sometimes(0.25, imitation=draw.choice(SECOND_NETWORKS))
        population |= sometimes(0.2, placement="center")
    rules = [{"copy": f"min(1, abs({term})/9 + nearby.B/2)*(other.fitness > own.fitness)"}]
    rules += [{"copy": "1/(1 + exp((own.fitness - other.fitness)/b))"}]
    rules += [{"choose": {"A": f"exp({term})", "B": "1 + (own.strategy == 'B')"}}]
    revision = {"rule": draw.choice([*RULES, *rules * 2, "imitation", "fermi", "fermi"])}
    revision |= sometimes(0.3, fitness=draw.choice(["pairing", "expected", "total", "sampled"]))
    revision |= sometimes(0.3, schedule=draw.choice(["asynchronous", "generations"]))
    revision |= sometimes(0.4, mutation=draw.choice(["0.01*b", [[0.9, 0.1], [0, 1]]]))
    events = [{"time": 1, "invaders": {"A": 3}}, {"time": 2, "set": {"game.parameters.b": 3}}]
    return {
        "game": {"strategies": NAMES, "parameters": {"b": 2}} | game,
        "population": population | sometimes(0.25, committed={"A": 2}),
        "revision": revision | sometimes(0.1, self_play=True),
        "run": {"duration": 4, "replicates": 2, "seed": seed} | sometimes(0.3, record_agents=True),
        **sometimes(0.1, column_population={"size": 10}),
        **sometimes(0.4, events=draw.sample(events, draw.randint(1, 2))),
        **({"environment": environment} if environment else {}),
        **({"agents": agents} if agents else {}),
    }


def unless_refused(call, *arguments, **options):
    try:
        return call(*arguments, **options)
    except ScenarioError as refusal:
        message = str(refusal)
    assert re.search(SECTIONS, message), message
    return None


def valid_seeds():
    return (seed for seed in range(10_000) if unless_refused(load_scenario, draw_scenario(seed)))


def test_a_saved_scenario_keeps_every_key_and_every_formula():
    loaded = 0
    for seed in range(LOADED):
        typed = draw_scenario(seed)
        if scenario := unless_refused(load_scenario, typed):
            saved, loaded = tomllib.loads(scenario.to_toml()), loaded + 1
            assert tomllib.loads(load_scenario(saved).to_toml()) == saved
            assert len(saved.get("events", [])) == len(typed.pop("events", []))
            for section, keys in typed.items():
                # A network that is read without its weights is saved without them.
                assert keys.keys() - {"weighted"} <= saved[section].keys()
                formulas = {key: text for key, text in keys.items() if isinstance(text, str)}
                assert formulas.items() <= saved[section].items()
    assert loaded > LOADED / 2


@pytest.mark.parametrize("number", range(RUN))
def test_every_way_to_run_it_agrees(number, tmp_path):
    seed = next(seed for k, seed in enumerate(valid_seeds()) if k == number)
    typed = draw_scenario(seed)
    result = popsim.run(typed)
    folder = result.save(tmp_path / "saved")
    assert popsim.load(folder).report() == result.report()
    assert popsim.run(folder).trajectory.equals(result.trajectory)

    model = popsim.PopulationModel(typed, replicate=1)
    while model.running:
        model.step()
    last = result.trajectory.query("replicate == 1").tail(len(model.spec.strategies))
    assert model.engine.counts.tolist() == last["count"].tolist()

    swept = popsim.sweep(typed, {"b": [2]}).table.query("measure == 'final_share'")
    assert swept["mean"].tolist()[:2] == pytest.approx(list(result.summary["final"].values()))

    summary = popsim.analyze(typed, starts=10, dynamics=True).summary
    dynamic = MeanDynamic(result.scenario.process())
    for point in summary.get("rule_rest_points") or summary["rest_points"] or []:
        state = [*chain(*point["state"]), *point.get("environment", {}).values()]
        velocity = dynamic.velocity([float(Fraction(value)) for value in state])
        assert velocity == pytest.approx(0, abs=1e-6) or not dynamic.smooth


def test_the_mean_dynamic_is_the_drift_of_the_exact_chain():
    """The two are written apart, so this checks every mix that has both against the other."""
    compared = 0
    for seed in range(LOADED):
        typed = draw_scenario(seed)
        typed["revision"].pop("mutation", None)
        typed["population"] = {"size": 21, "committed": typed["population"].get("committed", {})}
        scenario = unless_refused(load_scenario, typed)
        if not scenario or scenario.revision.by_chance or scenario.process().reads & MOVING:
            continue
        process = scenario.process()
        exact = gradient_of_selection(process, scenario.counts[None])[0]
        state = [*scenario.counts / scenario.size_of, *scenario.environment.starts]
        drift = MeanDynamic(process, finite=True).velocity(state)[: len(exact)]
        assert drift == pytest.approx(exact, abs=1e-12), seed
        compared += 1
    assert compared > LOADED / 10
