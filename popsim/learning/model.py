"""The Mesa model of learners in a game."""

from dataclasses import replace

import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.learning.engine.match import Match
from popsim.learning.load import load_learning
from popsim.learning.scenario import LearningScenario
from popsim.scenario.agent import AgentView
from popsim.scenario.document import Overrides, Source
from popsim.scenario.model import Reporters, ScenarioModel

_TO_LEARN = "Write a subclass of popsim.Learner, and give it to the model as row= or column=."


class LearningAgent(AgentView):
    """A player of a `LearningModel`. `index` is its place in `model.players`.

    A subclass may define `step()`, which is called after every round. How the player acts and
    learns is up to its learner.

    Example:
        ```python
        class Accountant(popsim.LearningAgent):
            total = 0

            def step(self):
                self.total += self.payoff

        class Books(popsim.LearningModel):
            agent_class = Accountant

        model = Books("matching-pennies", rounds=10, rng=1)
        model.run_model()
        print(model.agents.get("total"))
        ```
    """

    model: "LearningModel"
    _ways = {
        **dict.fromkeys(("action", "frequencies", "beliefs", "policy"), _TO_LEARN),
        "payoff": "Write the payoffs in the scenario's game.",
    }

    @property
    def player(self) -> str:
        """Its name in the game."""
        return self.model.spec.game.players[self.index]

    @property
    def action(self) -> str | None:
        """What it played in the last round; None before the first."""
        game, cell = self.model.spec.game, self.model.match.cell
        label = game.labels[self.index][game.slot_of_cell[self.index][cell]]
        return None if cell < 0 else game.actions[self.index][label]

    @property
    def payoff(self) -> float | None:
        """What it earned in the last round; None before the first."""
        cell = self.model.match.cell
        return None if cell < 0 else self.model.spec.game.rewards.item(cell, self.index)

    @property
    def frequencies(self) -> pd.Series:
        """The share of rounds in which it has played each action."""
        counts = self.model.match.action_counts(self.index)
        return pd.Series(counts / max(counts.sum(), 1), self.model.spec.game.actions[self.index])

    @property
    def beliefs(self) -> pd.Series | None:
        """Fictitious play's weights, or a Bayesian's posterior."""
        weights = self.model.match.learners[self.index].beliefs()
        about = self.model.spec.players[self.index].believed
        return None if weights is None else pd.Series(weights, about)

    @property
    def policy(self) -> pd.Series:
        """Its mix in the present state. For a learner that has none, its frequencies there."""
        game, match = self.model.spec.game, self.model.match
        first, end = game.slot_starts[self.index, match.state : match.state + 2]
        mix = match.policy(self.index)[first:end]
        return pd.Series(mix, game.actions_in(match.state, self.index), copy=True)

    def __repr__(self) -> str:
        return f"<{self.player}: {self.model.spec.players[self.index].learner_name}>"


class LearningModel(ScenarioModel):
    """The Mesa model of learners in a game. A step is a round, and `players` lists the agents.

    Args:
        source: A scenario of learners, as for `popsim.run`.
        overrides: Values by dotted key, such as `{"row.errors": 0.01}`.
        rng: The seed, or what NumPy makes a generator from. The default is a fresh seed.
        replicate: Which replicate to play. Without `rng`, it is that of the scenario's own seed.
        model_reporters: Mesa's reporters, collected beside the round and any state.
        agent_reporters: Those of agents, collected beside `player`, `action` and `payoff`.
        **kwargs: `row` and `column` name learners. Any other keyword overrides the key or game
            parameter of that name, such as `rounds`. `scenario` takes Mesa's own `Scenario`.

    Example:
        ```python
        model = popsim.LearningModel("matching-pennies", column="regret-matching", rng=1)
        for _ in range(10):
            model.step()
        print(model.players[0].beliefs)
        ```
    """

    spec: LearningScenario
    agent_class: type[LearningAgent] = LearningAgent
    _view_class = LearningAgent
    _ways = dict.fromkeys(("round", "state"), "The scenario's game decides it. Use another name.")
    _why_no_removal = "A game keeps its players. Start a new model with others."

    def __init__(
        self,
        source: Source = "matching-pennies",
        overrides: Overrides | None = None,
        *,
        rng: object = None,
        replicate: int | None = None,
        model_reporters: Reporters | None = None,
        agent_reporters: Reporters | None = None,
        **kwargs: object,
    ) -> None:
        super().__init__(load_learning, source, overrides, rng, replicate, kwargs)
        spec = self.spec
        if not isinstance(spec, LearningScenario):
            raise ScenarioError("Cournot's firms choose quantities, not actions. Use popsim.run.")
        self.match = Match(spec, self.replicate)
        names = ("round", "state") if spec.has_states else ("round",)
        self.datacollector = self._new_collector(
            [(name, f"model {name}", name) for name in names],
            model_reporters,
            {name: name for name in ("player", "action", "payoff")} | dict(agent_reporters or {}),
        )

    def step(self) -> None:
        """Play one round, call the agents' own `step()`, then collect data."""
        self._before_step()
        self.match.advance(self.round + 1)
        self.step_agents()
        self.datacollector.collect(self)
        if self.round == self.spec.rounds:
            self.running = False

    @property
    def players(self) -> list[LearningAgent]:
        """The agents, in the game's order."""
        return list(self._all_views())

    @property
    def round(self) -> int:
        """The rounds played so far."""
        return self.match.played

    @property
    def state(self) -> str:
        """The state in which the next round is played."""
        return self.spec.game.states[self.match.state]

    def _count_views(self) -> int:
        return len(self.spec.players)

    def _count_steps(self) -> int:
        return self.spec.rounds

    def _reseed(self) -> None:
        if self.round:
            self.match.reseed(self.seed, self.replicate)
        else:  # the starting state is drawn too
            self.match = Match(replace(self.spec, seed=self.seed), self.replicate)
