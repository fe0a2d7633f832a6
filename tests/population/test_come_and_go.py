"""Mesa's agents, cells and collectors in a model whose agents are born, die, move and relink."""

import pickle

import mesa
import numpy as np
import pytest
from scipy import stats

import popsim
from popsim.core.errors import ScenarioError
from tests.statistics import SIGNIFICANCE

SMALL = {"shape": [9, 9], "dt": 0.2, "duration": 2}
TAGGED = SMALL | {"agents.tag": {"start": "random()"}}


def check_grid(model):
    """Views, cells and the engine's arrays agree."""
    names = [*model.spec.strategies, None]
    for row, cell in enumerate(model.grid):
        agent = model.agent(row)
        assert cell.agents == ([] if agent is None else [agent])
        assert (agent and agent.strategy) == names[model.engine.strategy[row]]
        if agent:
            assert agent.cell is cell
            assert set(agent.neighbors) == set(cell.neighborhood.agents)
    assert set(model.agents) == set(model.grid.agents)
    assert len(model.agents) == model.counts.sum()


def test_agents_keep_their_identity_and_attributes_as_they_move():
    model = popsim.PopulationModel("spirals", TAGGED, rng=1)
    known = {agent: (agent.unique_id, agent.tag, agent.strategy) for agent in model.agents}
    first_cells = {agent: agent.cell for agent in model.agents}
    while model.running:
        model.step()
        check_grid(model)
        for agent in model.agents:
            if agent not in known:
                assert agent.unique_id > max(number for number, _, _ in known.values())
            state = agent.unique_id, agent.tag, agent.strategy
            assert known.setdefault(agent, state) == state
    dead = [agent for agent in first_cells if agent not in model.agents]
    assert all(agent.index is None and agent.cell is None for agent in dead)
    assert len(dead) > 10
    assert len(known) > len(first_cells) + 10
    assert sum(agent.cell not in (None, cell) for agent, cell in first_cells.items()) > 10
    with pytest.raises(ScenarioError, match="is dead"):
        dead[0].strategy = "Rock"


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("spirals", SMALL),
        ("spirals", TAGGED | {"events": [{"time": 1, "invaders": {"Rock": 75}}]}),
        ("rewiring-voters", {"size": 40, "duration": 2, "dt": 0.2}),
        ("logistic-growth", {"size": 4_000, "K": 10**5, "duration": 3, "dt": 0.25}),
    ],
)
def test_watching_changes_no_run(name, keys):
    reporters = {"fitness": "fitness", "strategy": "strategy"}
    model = popsim.PopulationModel(name, keys, replicate=0, agent_reporters=reporters)
    counts = [model.counts.tolist()]
    while model.running:
        model.step()
        counts.append(model.counts.tolist())
        if model.grid:
            check_grid(model)
    result = popsim.run(name, keys | {"replicates": 1, "record_every": 1})
    assert result.by_run(result.trajectory, "count")[0].tolist() == counts
    living = result.census["living"].tolist()
    assert model.datacollector.get_model_vars_dataframe()["living"].tolist() == living
    collected = model.datacollector.get_agent_vars_dataframe()
    assert collected.groupby(level=0).size().tolist() == living


class Grazer(popsim.PopulationAgent):
    def step(self):
        self.model.stepped.append(self)
        empty = [cell for cell in self.cell.neighborhood if cell.is_empty]
        if self.strategy == "Rock" and self.neighbors:
            self.neighbors[0].remove()
        elif self.strategy == "Paper" and empty:
            assert self.model.add_agent("Paper", empty[0]).fitness is None
        elif empty:
            tag, self.cell = self.tag, empty[0]
            assert (self.cell, self.tag) == (empty[0], tag)


class Pasture(popsim.PopulationModel):
    agent_class = Grazer

    def step_agents(self):
        self.stepped, before = [], set(self.agents)
        super().step_agents()
        assert before & set(self.agents) <= set(self.stepped) <= before
        assert len(set(self.stepped)) == len(self.stepped)


def test_a_step_can_add_remove_and_move_agents():
    model = Pasture("spirals", TAGGED, rng=1)
    for _ in range(5):
        model.step()
        check_grid(model)
    one, other = list(model.agents)[:2]
    cells = one.cell, other.cell
    one.cell = other.cell
    assert (other.cell, one.cell) == cells
    with pytest.raises(ScenarioError, match="this cell has an agent"):
        model.add_agent("Rock", one.cell)
    strategy, tag = one.strategy, one.tag
    one.remove()
    one.remove()
    assert (one.strategy, one.tag, one.cell) == (strategy, tag, None)
    check_grid(model)


def test_a_mixed_population_can_be_emptied_and_refilled_by_hand():
    scenario = {
        "game": {"roles": {"Prey": ["Hare", "Vole"], "Predator": ["Lynx"]}},
        "population": {"size": 4},
        "agents": {"tag": {"start": "random()"}},
        "rates": {"death": 0},
    }
    model = popsim.PopulationModel(scenario, rng=1)
    tags = {agent: agent.tag for agent in model.agents}
    model.agent(0).remove()
    tags |= {(new := model.add_agent("Vole")): new.tag for _ in range(5_000)}
    model.step()
    assert model.counts.tolist() == [1, 5_002, 4]
    assert all(agent.tag == tags[agent] for agent in model.agents)
    assert {agent.population for agent in model.agents if agent.strategy == "Lynx"} == {"Predator"}
    model.remove_all_agents()
    model.step()
    assert len(model.agents) == model.counts.sum() == 0
    assert np.isnan(model.datacollector.model_vars["Hare"][-1])


@pytest.mark.parametrize("structure", ["lattice", "ring"])
def test_links_can_be_made_and_cut_by_hand(structure):
    keys = {"structure": structure, "size": 81, "rates": {"move": 0}, "empty": 0}
    model = popsim.PopulationModel("spirals", keys, rng=1)
    hub, *others = model.agents
    check_grid(model)
    for other in others:
        model.link(hub, other)
    model.unlink(others[0], hub)
    assert set(hub.neighbors) == set(others[1:])
    model.step()
    check_grid(model)
    with pytest.raises(ScenarioError, match="have no link"):
        model.unlink(hub, others[0])


def test_a_pickled_model_goes_on_alike():
    model = popsim.PopulationModel("logistic-growth", rng=1, dt=0.5)
    assert len(model.agents) == 50
    model.step()
    copy = pickle.loads(pickle.dumps(model))
    for each in (model, copy):
        each.step()
    assert len(copy.agents) == len(model.agents) == copy.datacollector.model_vars["living"][-1]


def test_a_rate_that_is_set_takes_effect_and_is_repeated_by_the_events():
    model = popsim.PopulationModel("logistic-growth", dt=0.5, duration=5, replicate=0)
    model.step()
    model.set({"birth": 0, "death": 0})
    living = model.counts.sum()
    model.run_model()
    assert model.counts.sum() == living
    keys = {"dt": 0.5, "duration": 5, "replicates": 1, "events": model.invasions}
    assert popsim.run("logistic-growth", keys).summary["living"] == living


def test_until_and_the_limit_stop_the_model():
    model = popsim.PopulationModel("logistic-growth", until="living > 200", rng=1)
    model.run_model()
    living = model.datacollector.model_vars["living"]
    assert living[-1] > 200 >= max(living[:-1])
    model = popsim.PopulationModel("logistic-growth", death=0, most_living=500, rng=1)
    model.run_model()
    assert model.counts.sum() == 500
    with pytest.raises(ScenarioError, match=r"run\.most_living: the population has reached 500"):
        model.step()


def test_without_rates_nobody_comes_or_goes():
    model = popsim.PopulationModel("hawk-dove", size=10)
    for change in (lambda: model.add_agent("Hawk"), model.agent(0).remove):
        with pytest.raises(ScenarioError, match=r"unless the scenario has \[rates\]"):
            change()


class PlainSpirals(mesa.Model):
    """The cyclic species as a Mesa user would write them, by Gillespie's method."""

    def __init__(self, seed):
        super().__init__(rng=seed)
        self.grid = mesa.discrete_space.OrthogonalVonNeumannGrid((8, 8), True, random=self.random)
        for number, cell in enumerate(self.random.sample(list(self.grid), 48)):
            self.create(number % 3, cell)

    def create(self, species, cell):
        agent = mesa.discrete_space.CellAgent(self)
        agent.species, agent.cell = species, cell

    def living_at(self, time):
        while self.agents and (time := time - self.random.expovariate(3 * len(self.agents))) > 0:
            agent = self.random.choice(list(self.agents))
            cell, event = agent.cell.neighborhood.select_random_cell(), self.random.randrange(3)
            other = cell.agents[0] if cell.agents else None
            if event == 0 and not other:
                self.create(agent.species, cell)
            elif event == 1 and other and other.species == (agent.species + 1) % 3:
                agent.remove()
            elif event == 2:
                if other:
                    other.cell = agent.cell
                agent.cell = cell
        return len(self.agents)


def test_a_plain_mesa_model_gives_the_same_numbers():
    plain = [PlainSpirals(seed).living_at(1.5) for seed in range(200)]

    def living(birth):
        keys = {"shape": [8, 8], "move": 1, "birth": birth, "duration": 1.5, "replicates": 400}
        result = popsim.run("spirals", keys | {"record_every": 150})
        return result.census.query("time == 1.5")["living"]

    assert stats.ttest_ind(plain, living(birth=1)).pvalue > SIGNIFICANCE
    assert stats.ttest_ind(plain, living(birth=1.3)).pvalue < SIGNIFICANCE
