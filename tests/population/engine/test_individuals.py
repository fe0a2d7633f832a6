"""Formulas, attributes, committed agents and mutation by a matrix follow their enumerated law.

The reference works on agents `(strategy, x)`, and evaluates each formula with Python's `eval`.
"""

import math
import pickle
from collections import Counter, defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from popsim import ScenarioError
from popsim.population.engine.engine import Engine
from popsim.population.engine.setup import Setup
from popsim.population.load import load_scenario
from tests.population.engine.enumeration import Enumeration
from tests.population.engine.test_exact_law import DIRECTED, KITE, WEIGHTED
from tests.statistics import SIGNIFICANCE, p_value

NAMES = ["A", "B"]
X = {"start": [0, 1, 2, 1, 0], "range": [0, 2]}
TRAIT = "own.x*other.x - own.x + 2*(own.strategy == 'A')*(other.strategy == 'B')"
BY_SHARE = [["4*share.B", 0], [1, "3*share.A"]]
GROUP = {"A": "3*count.A/size - own.x", "B": "count.A/size + share.B"}


class Individuals(Enumeration):
    def __init__(self, scenario, source, committed):
        super().__init__(scenario)
        self.source, self.committed, self.played = source, committed, None
        self.groups = bool(getattr(self.game, "group_size", None))
        self.x = source.get("agents", {}).get("x", {})
        self.rule = source["revision"]["rule"]

    def value(self, text, state, a, b=None, fitness=None, strategy=None, **names):
        def party(agent, strategy=None):
            code = state[agent][0] if strategy is None else strategy
            earned, degree = fitness and fitness[agent], len(self.opponents(agent))
            return SimpleNamespace(
                strategy=NAMES[code], x=state[agent][1], fitness=earned, degree=degree
            )

        def shares(weights):
            total = sum(weights.values()) or 1
            each = {
                name: sum(w for c, w in weights.items() if state[c][0] == k) / total
                for k, name in enumerate(NAMES)
            }
            return SimpleNamespace(**each)

        names |= {"own": party(a, strategy), "exp": math.exp}
        names["other"] = names["own"] if b in (None, a) else party(b)
        names["share"] = shares(dict.fromkeys(self.agents, 1))
        names["nearby"] = shares({c: self.influence(c, a) for c in self.peers(a)})
        return float(eval(str(text), names))

    def earned(self, state, a, k, others):
        state, game = self.played, self.source["game"]
        k = k[0] if isinstance(k, tuple) else k
        text = game.get("payoff") or game["payoffs"]
        if isinstance(text, list):
            text = text[k][k if others[0] == a else state[others[0]][0]]
        text = text[NAMES[k]] if isinstance(text, dict) else text
        members = Counter([k, *(state[b][0] for b in others)])
        count = SimpleNamespace(A=members[0], B=members[1])
        return self.value(
            text, state, a, (*others, a)[0], strategy=k, count=count, size=len(others) + 1
        )

    def one_step(self, state):
        self.played = state
        return super().one_step(state)

    def updated(self, state, games, fitness):
        if "update" not in self.x:
            return state
        new = (
            self.value(self.x["update"], state, a, games[a][0][0] if games[a] else a, fitness)
            for a in self.agents
        )
        return tuple((agent[0], min(max(x, 0), 2)) for agent, x in zip(state, new, strict=True))

    def switches(self, state, games, fitness, a):
        peers = self.peers(a)
        if not (isinstance(self.rule, dict) and peers):
            return super().switches(state, games, fitness, a)
        if "choose" in self.rule:
            weights = [
                self.value(self.rule["choose"][name], state, a, None, fitness) for name in NAMES
            ]
            return [(k, weight / sum(weights)) for k, weight in enumerate(weights) if weight]
        total = sum(self.influence(b, a) for b in peers)
        return [
            (
                state[b],
                self.influence(b, a) / total * self.value(self.rule["copy"], state, a, b, fitness),
            )
            for b in peers
        ]

    def next_strategy(self, state, a, switches, revises=1.0):
        if a in self.committed:
            return [(state[a], 1.0)]
        mutation = self.source["revision"].get("mutation", 0)
        if not isinstance(mutation, list):
            mutation = (1 - mutation) * np.identity(2) + mutation / 2
        law = defaultdict(float, {state[a]: 1 - revises})
        for taken, chance in [*switches, (state[a][0], 1 - sum(chance for _, chance in switches))]:
            code, x = taken if isinstance(taken, tuple) else (taken, state[a][1])
            if isinstance(taken, tuple) and not self.x.get("inherited"):
                born = self.x and self.rule in ("moran", "death-birth", "wright-fisher")
                x = self.x["start"][a] if born else state[a][1]
            for final, odds in enumerate(mutation[code]):
                law[final, x] += revises * float(chance) * odds
        return [(agent, chance) for agent, chance in law.items() if chance > 1e-14]


def agents_of(engine):
    x = engine.attributes[:, 0].tolist() if engine.attributes.size else [0] * len(engine.strategy)
    return tuple(zip(engine.strategy.tolist(), x, strict=True))


def case(game, rule, x=None, network=None, committed=None, steps=1, **revision):
    population = network | {"placement": list("ABABB")} if network else {"counts": {"A": 2, "B": 3}}
    source = {
        "game": {"strategies": NAMES} | (game if isinstance(game, dict) else {"payoffs": game}),
        "population": population | {"committed": committed or {}},
        "revision": {"rule": rule, **revision},
        "agents": {} if x is None else {"x": X | x},
        "run": {"seed": 1},
    }
    return source, steps


def law_and_outcomes(source, steps, reference=None, batched=False):
    scenario = load_scenario(source)
    dt = {"synchronous": 0.7, "generations": 1, "asynchronous": 0.2}[scenario.revision.schedule]
    scenario = load_scenario(source, {"run.dt": dt * steps if batched else dt})
    engine = Engine(Setup(scenario), 0)
    start, found = agents_of(engine), []
    strategies, x = map(np.array, zip(*start, strict=True))
    for _ in range(3_000):
        engine.advance(np.array([engine.step + (1 if batched else steps)]))
        assert (engine.parts.schedule.__name__ == "MixedEvents") == batched
        found.append(agents_of(engine))
        engine.set_strategies(slice(None), strategies)
        if scenario.attributes:
            engine.set_attribute(slice(None), 0, x)
    committed = set(np.flatnonzero(engine.committed))
    return found, Individuals(scenario, reference or source, committed).law(start, steps)


INHERITED, ASYNCHRONOUS = {"inherited": True}, {"schedule": "asynchronous", "steps": 3}
TEACHING = {"copy": "other.x/2 * (0.2 + 0.8*nearby.A) / (1 + exp(own.fitness - other.fitness))"}
CHOOSING = {
    "choose": {"A": "own.x + nearby.B*own.degree", "B": "exp(own.fitness)*(own.strategy == 'B')"}
}
GOSSIP = {"update": "other.x + (own.fitness > other.fitness) - (own.strategy == 'B')"}
MATRIX = [[0.9, 0.1], [0.4, 0.6]]
CASES = {
    "shares, paired": case(BY_SHARE, "imitation", steps=2),
    "shares, one at a time": case(BY_SHARE, "fermi", **ASYNCHRONOUS),
    "shares, moran on a network": case(
        BY_SHARE, "moran", network=DIRECTED, steps=3, fitness="total"
    ),
    "the field": case({"payoffs": {"A": "3*share.B", "B": "own.x"}}, "bnn", x={}, steps=2),
    "a trait, paired": case({"payoff": TRAIT}, "imitation", x=INHERITED, steps=2),
    "a trait, sampled": case(
        {"payoff": TRAIT}, "fermi", x=INHERITED, fitness="sampled", **ASYNCHRONOUS | {"steps": 2}
    ),
    "a trait, moran": case({"payoff": TRAIT}, "moran", x=INHERITED, steps=3, selection=0.5),
    "a trait, strong death-birth": case(
        {"payoff": TRAIT}, "death-birth", x=INHERITED, steps=2, selection=3
    ),
    "a trait, wright-fisher": case({"payoff": TRAIT}, "wright-fisher", x=INHERITED),
    "a trait, the best nearby": case(
        {"payoff": TRAIT}, "imitate-best", x=INHERITED, network=WEIGHTED, self_play=True
    ),
    "a marker, the best nearby": case([[1, 1], [1, 2]], "imitate-best", x=INHERITED, network=KITE),
    "births restart": case(
        {"payoff": TRAIT}, "wright-fisher", x={"update": "own.x + 1"}, network=KITE
    ),
    "teaching": case([[3, 0], [4, 1]], TEACHING, x={}, network=DIRECTED, steps=2),
    "teaching, mixed": case(BY_SHARE, TEACHING, x=INHERITED, **ASYNCHRONOUS),
    "choosing": case(
        [[1, 0], [2, 1]], CHOOSING, x={"update": "own.fitness > 0.5"}, network=WEIGHTED
    ),
    "gossip": case({"payoff": TRAIT}, "logit", x=GOSSIP, fitness="pairing"),
    "groups": case({"payoffs": GROUP, "group_size": 3}, "fermi", x=INHERITED),
    "groups, paired": case({"payoffs": GROUP, "group_size": 3}, "imitation", x={}),
    "groups on a network": case({"payoffs": GROUP}, "moran", x=INHERITED, network=KITE, steps=2),
    "groups and shares": case(
        {"payoffs": GROUP | {"A": "count.A"}, "group_size": 3}, "logit", **ASYNCHRONOUS
    ),
    "committed": case(
        [[3, 0], [4, 1]], "imitation", committed={"A": 1, "B": 1}, mutation=0.2, steps=2
    ),
    "committed, moran": case(
        [[3, 0], [4, 1]], "moran", committed={"A": 1}, mutation=MATRIX, steps=3
    ),
    "a matrix": case([[3, 0], [4, 1]], "fermi", network=KITE, mutation=MATRIX),
}


@pytest.mark.parametrize("name", CASES)
def test_the_law(name):
    assert p_value(*law_and_outcomes(*CASES[name])) > SIGNIFICANCE


@pytest.mark.parametrize(
    "given",
    [
        CASES["a trait, sampled"],
        case(BY_SHARE, "fermi", mutation=0.05, **ASYNCHRONOUS),
    ],
    ids=["a trait", "shares and mutation"],
)
def test_the_law_of_events_in_batches(given, monkeypatch):
    monkeypatch.setattr("popsim.population.engine.parts._FEWEST_EVENTS", 0)
    assert p_value(*law_and_outcomes(*given, batched=True)) > SIGNIFICANCE


def test_the_test_rejects_a_trait_that_is_not_inherited():
    source, steps = case({"payoff": TRAIT}, "imitation", x={})
    wrong, _ = case({"payoff": TRAIT}, "imitation", x=INHERITED)
    assert p_value(*law_and_outcomes(source, steps, wrong)) < SIGNIFICANCE


def engine_of(source, **overrides):
    return Engine(Setup(load_scenario(source, {"seed": 1} | overrides)), 0)


@pytest.mark.parametrize("dt", [0.01, 1])
def test_the_environment_follows_its_rates_and_keeps_its_range(dt):
    environment = {
        "u": {"start": 1, "rate": "-4*v + sin(time)"},
        "v": {"start": 0, "rate": "4*u*share.A"},
        "w": {"start": 0.5, "rate": "1", "range": [0, 2]},
    }
    engine = engine_of({"game": [[0]], "environment": environment}, dt=dt)
    engine.advance(np.array([round(5 / dt)]))
    exact = solve_ivp(
        lambda t, y: [-4 * y[1] + math.sin(t), 4 * y[0]], (0, 5), [1, 0], rtol=1e-11, atol=1e-12
    )
    assert engine.variables == pytest.approx([*exact.y[:, -1], 2], abs=1e-4)


def test_mutation_of_a_trait_is_a_normal_step_and_starts_are_drawn():
    agents = {
        "x": {"start": 0, "mutation": {"chance": 0.25, "sd": 2}},
        "y": {"start": "random() - random() + 3*normal()"},
    }
    engine = engine_of({"game": [[0]], "agents": agents}, size=40_000, schedule="generations")
    engine.advance(np.array([1]))
    x, y = engine.attributes.T
    assert (x != 0).mean() == pytest.approx(0.25, abs=0.01)
    assert (x[x != 0].std(), y.var()) == pytest.approx((2, 9 + 1 / 6), rel=0.035)


BUSY = {
    "game": {"strategies": NAMES, "payoffs": [["n*own.x", "share.A"], ["other.x", "sin(time)"]]},
    "environment": {"n": {"start": 0.5, "range": [0, 1], "rate": "share.A - n"}},
    "agents": {
        "x": {
            "start": "random()",
            "range": [0, 1],
            "inherited": True,
            "update": "(own.x + other.x + random())/3",
        }
    },
    "population": {"size": 31, "committed": {"A": 2}},
    "run": {"dt": 0.3},
    "events": [{"time": 3, "invaders": {"B": 9}}],
}


def test_watching_and_pickling_change_nothing_and_watchers_see_the_games_as_played():
    plain, watched = engine_of(BUSY), engine_of(BUSY)
    plain.advance(np.array([20]))
    for step in range(1, 21):
        x, n, share = watched.attributes[:, 0].copy(), watched.variables[0], watched.counts[0] / 31
        watched.advance(np.array([step]))
        watched = pickle.loads(pickle.dumps(watched))
        played, fitness, partner = watched.last_step()
        cells = [[n * x, np.full(31, share)], [x[partner], np.full(31, math.sin(0.3 * (step - 1)))]]
        assert fitness == pytest.approx(np.array(cells)[played, played[partner], range(31)])
        watched.current_fitness()
    assert agents_of(watched) == agents_of(plain)


def test_extinction_is_timed_to_the_step_and_nothing_is_stepped_after_it():
    engine = engine_of("beetles", size=200)
    counts = engine_of("beetles", size=200).advance(np.arange(20_000))
    engine.advance(np.array([10**11]))
    first_without = [(column == 0).argmax() if column[-1] == 0 else -1 for column in counts.T]
    assert max(first_without) > 0
    assert engine.extinction.tolist() == first_without


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (
            {"rule": {"copy": "other.fitness - own.fitness"}},
            r"rule.copy: .* is -?\d.* own.fitness = ",
        ),
        (
            {"game.payoffs": [["log(2 - time)", 0], [0, 1]], "rule": "fermi"},
            "no finite value where time = 2",
        ),
        (
            {"game.payoffs": [["time", 0], [0, 1]], "duration": 1, "mutation": 0.5},
            "payoffs span too much for revision.beta",
        ),
        (
            {"environment": {"n": {"start": 1, "rate": "n**2"}}},
            "grows without bound|n.rate: .* where n = ",
        ),
        ({"environment.n": {"start": 1, "range": [0, 1], "rate": "1e9*(0.5 - n)"}}, "too fast"),
    ],
)
def test_a_run_stops_with_the_cause(overrides, message):
    engine = engine_of({"game": {"payoffs": [[0, 3], [1, 2]]}}, **overrides)
    with pytest.raises(ScenarioError, match=message):
        engine.advance(np.array([1_000]))


def test_skipped_steps_leave_no_trace_if_invaders_come_after_all():
    surprised = engine_of("beetles", size=50, shares={"Large": 0.5})
    planned = engine_of(surprised.scenario, events=[{"time": 300, "invaders": {"Small": 25}}])
    step = planned.scenario.clock.step_at(300)
    assert surprised.advance(np.array([step])).min() == 0
    surprised.invade((25, 0))
    stops = step + np.arange(0, 500, 50)
    assert surprised.advance(stops).tolist() == planned.advance(stops).tolist()


def test_formulas_that_tie_on_paper_tie_in_a_run():
    payoffs = {"A": "0.1*share.A + 0.2*share.A", "B": "0.3*share.A"}
    engine = engine_of({"game": {"payoffs": payoffs}}, rule="imitate-better", size=70)
    assert engine.advance(np.array([500])).tolist() == [[35, 35]]
