"""A program written from the manual of 0.1.0 keeps working. These are the names that it showed."""

import matplotlib.pyplot as plt
import mesa
import numpy as np
import pandas as pd
import pytest
import solara

import popsim
from popsim.plots.portrait import draw_portrait
from popsim.theory.equilibria.flow import Flow

pytestmark = pytest.mark.usefixtures("command")  # for its empty folder

DILEMMA = {
    "game": {"strategies": ["C", "D"], "payoffs": [[3, 0], [5, 1]]},
    "population": {"size": 20},
    "revision": {"rule": "fermi", "selection": 1},
}


def has(names, owner):
    """Whether a table has these columns, or a summary these keys."""
    return set(names.split()) <= set(owner)


def test_a_run_and_its_folder():
    result = popsim.run("hawk-dove", {"population.size": 100, "run.record_agents": True})
    where = "step time population"
    assert has(f"replicate {where} strategy count share ode ode_sd", result.trajectory)
    assert has(f"{where} strategy mean ode expected ode_sd", result.comparison)
    assert has(f"replicate {where} mean_fitness ode", result.fitness)
    assert has(f"replicate {where} agent strategy played partner fitness", result.agents)
    assert has("final ode_final max_gap rms_gap noise predicted_noise step_bias", result.summary)
    assert has("size_shift in_band band_until as_expected ess theory notes", result.summary)
    assert has("comparison fitness portrait", result.figures())
    result.save("saved", figures="pdf", tables="parquet")
    assert popsim.load("saved").summary == popsim.run("saved").summary == result.summary
    with pytest.raises(popsim.ScenarioError):
        popsim.run("hawk-dove", {"population.size": 1})


def test_games_and_their_analysis():
    names = ["Hawk", "Dove"]
    game = popsim.Game.of(pd.DataFrame([[-2, 6], [0, 3]], index=names, columns=names))
    analysis = popsim.analyze(game, strategy="Dove", dynamics=True, starts=10, agents=False)
    assert analysis.summary["ess"] == [["3/5", "2/5"]]
    assert has("symmetric_nash equilibria nash nash_payoffs nash_components", analysis.summary)
    assert has("best_responses dominated survivors rest_points basins tested", analysis.summary)
    assert len(analysis.rest_points) == 3
    zero_sum = popsim.Game.of([[4, 1], [1, 2]], zero_sum=True)
    assert popsim.analyze(zero_sum).summary["value"] == "7/4"
    popsim.export(game, "game.nfg")
    assert popsim.analyze("game.nfg").summary["ess"] == analysis.summary["ess"]


def test_a_portrait_on_ones_own_axes():
    axes = plt.figure().subplots()
    draw_portrait(axes, Flow.of_game(popsim.Game.of([[0, -1, 2], [2, 0, -1], [-1, 2, 0]])))
    assert {"A", "B", "C"} <= {text.get_text() for text in axes.texts}


def test_the_other_studies():
    invasion = popsim.invade("stag-hunt", resident="Stag", mutant="Hare", level=0.3)
    assert has("outcome barrier crossing runs_lost runs_fixed final", invasion.summary)
    fixation = popsim.fixation(DILEMMA, mutant="D", resident="C", mutants=1, trials=100)
    assert has("probability log_probability time neutral estimate interval", fixation.summary)
    stationary = popsim.stationary(DILEMMA, {"revision.mutation": 0.1}, method="exact")
    assert has("C D", stationary.summary["mean"])
    assert has("count_C probability log_probability", stationary.distribution)
    sweep = popsim.sweep(DILEMMA, {"selection": "1e-2:1:3:log"}, measure="fixation")
    assert has("point measure role strategy mean low high samples theory", sweep.table)


def test_a_rule_of_ones_own():
    def cautious(own, other, selection, margin=1.0):
        return 0.5 if other > own + margin else 0.0

    rule = popsim.Rule.of(cautious, "pairwise", smooth=False)
    assert popsim.run(DILEMMA, {"revision.rule": rule}).summary["final"]["D"] == 1


def test_the_mesa_model():
    class Named(popsim.PopulationAgent):
        pass

    class Model(popsim.PopulationModel):
        agent_class = Named

    model = Model("hawk-dove", size=50, duration=0.1, rng=1, agent_reporters={"plays": "strategy"})
    model.agents.set("strategy", "Dove")
    model.invade({"Hawk": 5})
    assert (
        model.counts["Hawk"]
        == model.column_counts["Hawk"]
        == (model.engine.strategy == 0).sum()
        == 5
    )
    model.run_model()
    assert (model.elapsed, model.running) == (0.1, False)
    agent = model.agents[0]
    assert isinstance(agent, Named)
    assert (agent.index, agent.node, agent.neighbors, agent.population) == (0, 0, [], "row")
    assert agent.partner.partner is agent
    assert agent.fitness in {"Hawk": (-2, 6), "Dove": (0, 3)}[agent.played]
    assert has("time Hawk Dove", model.datacollector.get_model_vars_dataframe())
    assert has("plays", model.datacollector.get_agent_vars_dataframe())
    grid = {"source": ["hawk-dove"], "size": [10], "replicate": range(2)}
    with pytest.warns(UserWarning, match="raise max_steps"):
        assert len(mesa.batch_run(Model, grid, max_steps=2, display_progress=False)) == 2


def test_learners():
    class Highest(popsim.Learner):
        def act(self, state):
            assert (self.player, self.game.players[0]) == (0, "row")
            return self.actions[self.payoffs.sum(axis=1).argmax() + self.rng.integers(1)]

        def learn(self, outcome):
            assert has("state own other reward other_reward next_state", dir(outcome))

    result = popsim.run("prisoners-dilemma", {"row.learner": Highest, "run.rounds": 20})
    assert result.textbook["row"].tolist()[1:] == ["Defect"] * 20  # round 0 has the priors
    assert has("replicate round player action payoff", result.rounds)
    assert has("row column nash_distance behavior behaviors miscoordinated", result.summary)
    league = popsim.tournament("stackelberg", learners=["teacher", "fictitious-play"])
    assert league.game.strategies == ("teacher", "fictitious-play")
    assert has("row column", league.table)
    model = popsim.LearningModel("matching-pennies", column="regret-matching", rng=1)
    model.step()
    assert has("player action payoff frequencies beliefs policy", dir(model.players[0]))


def test_games_with_states():
    game = popsim.stochastic_game(np.ones((1, 2, 2)), np.ones((1, 2, 2, 1)), 0.5, zero_sum=True)
    assert popsim.analyze(game).values["value"].tolist() == pytest.approx([2, -2])
    trained = popsim.run("two-states", {"run.rounds": 100})
    match = popsim.run("two-states", {"row.policy": trained.policies, "run.rounds": 100})
    assert has("policy_value regret exploitability", match.summary["row"])


def test_the_app_and_its_components():
    from mesa.visualization import SolaraViz

    from popsim.app import Agents, App, Equilibria, Fitness, Portrait, Shares

    model = popsim.PopulationModel("hawk-dove", size=50)
    components = [Agents, Shares, Portrait, Fitness, Equilibria]
    pages = SolaraViz(model, components=components), App("hawk-dove", {"size": 50}, height="680px")
    for page in pages:
        widget, context = solara.render(page, handle_error=False)
        assert widget.children
        context.close()
