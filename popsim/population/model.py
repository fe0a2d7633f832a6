"""The Mesa model of a population."""

from collections.abc import Mapping
from copy import deepcopy

import pandas as pd
from mesa.discrete_space import DiscreteSpace

from popsim.core.errors import ScenarioError
from popsim.core.memory import check_memory
from popsim.files.cells import inside
from popsim.population.agent import PopulationAgent
from popsim.population.changes import setup_after
from popsim.population.engine.engine import Engine
from popsim.population.engine.memory import replicate_bytes
from popsim.population.engine.setup import Setup
from popsim.population.engine.switches import Switches
from popsim.population.events import dotted_changes, read_invaders
from popsim.population.keys import EventKeys
from popsim.population.load import load_scenario
from popsim.population.reporters import BY_RATE, Variables, usual_reporters
from popsim.population.scenario import PopulationScenario
from popsim.population.space import build_space
from popsim.scenario.agent import refuse_overrides
from popsim.scenario.document import Overrides, Source
from popsim.scenario.model import Reporters, ScenarioModel
from popsim.scenario.names import dotted_keys
from popsim.scenario.schema import check_keys

_OWN_SPACE = "The scenario's structure is the model's grid. Give your own network as graph=."


class PopulationModel(ScenarioModel):
    """The Mesa model of individual agents that play a game and revise their strategies.

    Args:
        source: A scenario, as for `popsim.run`.
        overrides: Values by dotted key, such as `{"revision.mutation": 0.01}`.
        rng: The seed, or what NumPy makes a generator from. The default is a fresh seed.
        replicate: Which replicate of `popsim.run` to repeat. Without `rng`, it is that of the
            scenario's own seed.
        model_reporters: Mesa's reporters. They are collected beside the time, the strategies'
            shares, the environment's variables and the attributes' means.
        agent_reporters: Mesa's reporters for each agent.
        **kwargs: A scenario key or game parameter by its bare name, as in `size=500`,
            `rule="fermi"` or `cost=4`. `scenario` takes Mesa's own `Scenario`.

    Attributes:
        agent_class: The class of the agents. A subclass may name one of its own.
        collect_every: The steps between two rows of `datacollector`.
        most_agent_views: Above this size, `agents` and `grid` are refused.
        spec: The checked scenario, as the run began.
        seed: The seed, also if it was drawn.
        engine: Holds the arrays `strategy` and `attributes`, with a row for each agent.
        invasions: What `invade` and `set` have done, as `events` that repeat the run.

    Example:
        ```python
        model = popsim.PopulationModel("hawk-dove", size=500, rng=1)
        for _ in range(10):
            model.step()
        print(model.counts, model.agents[0].fitness)
        print(model.datacollector.get_model_vars_dataframe())
        ```
    """

    spec: PopulationScenario
    agent_class: type[PopulationAgent] = PopulationAgent
    most_agent_views = 2_000_000  # each takes about 400 bytes
    collect_every = 1  # steps

    _view_class = PopulationAgent
    _ways = {
        "environment": BY_RATE,
        **dict.fromkeys(("counts", "column_counts"), "Set agents' strategies, or call invade()."),
    }
    _why_no_removal = "A population keeps its size. Set agent.strategy instead of removing."

    def __init__(
        self,
        source: Source = "hawk-dove",
        overrides: Overrides | None = None,
        *,
        rng: object = None,
        replicate: int | None = None,
        model_reporters: Reporters | None = None,
        agent_reporters: Reporters | None = None,
        **kwargs: object,  # SolaraViz takes any other name for a required parameter
    ) -> None:
        super().__init__(load_scenario, source, overrides, rng, replicate, kwargs)
        check_memory({"population.size": replicate_bytes(self.spec)})
        self.engine = Engine(Setup(self.spec, self.replicate), self.replicate)
        self.invasions: list[dict[str, object]] = []
        self.switches: Switches | None = None
        self._columns = {name: column for column, name in enumerate(self.spec.attributes.names)}
        self._space: DiscreteSpace | None = None
        usual = usual_reporters(self.spec)
        self.datacollector = self._new_collector(usual, model_reporters, agent_reporters)

    def step(self) -> None:
        """Play, earn and revise once, call the agents' own `step()`, then collect data."""
        self._before_step()
        self.engine.step_once()
        self.step_agents()
        if self.switches:
            self.switches.note(self.engine)
        if self.engine.step % self.collect_every == 0:
            self.datacollector.collect(self)
        if self.engine.step == self.spec.clock.steps:
            self.running = False

    def invade(
        self,
        invaders: Mapping[str, int] | None = None,
        column_invaders: Mapping[str, int] | None = None,
    ) -> None:
        """Replace drawn agents, as an event of the scenario would.

        Args:
            invaders: How many arrive, by strategy.
            column_invaders: The same for the column of a matrix.

        Example:
            ```python
            model = popsim.PopulationModel("hawk-dove", size=500, rng=1)
            model.invade({"Hawk": 50})
            ```
        """
        typed = {"time": 0, "invaders": invaders or {}, "column_invaders": column_invaders or {}}
        event = check_keys(EventKeys, typed)
        if arriving := read_invaders(self.spec, event):
            self.engine.invade(arriving)
            self.invasions.append(event.model_dump(exclude_defaults=True) | self._now())
            if self.switches:
                self.switches.note(self.engine)

    def set(self, changes: Overrides) -> None:
        """Change the game or the revision from the next step on, as an event of the scenario would.

        A run has one `beta`. After the first step, payoffs that need a smaller one are refused.

        Args:
            changes: New values by dotted key or bare name: of the game's parameters or payoffs,
                `revision.mutation` or `revision.selection`.

        Example:
            ```python
            model = popsim.PopulationModel("hawk-dove", size=500, beta=0.05, rng=1)
            model.step()
            model.set({"game.parameters.cost": 8})
            ```
        """
        with inside("model.set"):
            if not isinstance(changes, Mapping):
                raise ScenarioError("give a dict, such as {'revision.mutation': 0.01}.")
            if changes := dict(dotted_changes(dotted_keys(self.spec.document, changes))):
                event = {"set": deepcopy(changes)} | self._now()
                setup = setup_after(self.spec, self.engine, [*self.invasions, event])
                self.engine.go_on_with(setup)
                self.invasions.append(event)

    def track_switches(self) -> Switches:
        """From now on, keep each agent's last switch. This slows every step."""
        self.switches = self.switches or Switches(self.engine)
        return self.switches

    @property
    def elapsed(self) -> float:
        """Model time: steps times `dt`. Mesa's own `time` counts steps."""
        return float(f"{self.engine.step * self.spec.clock.dt:.13g}")

    @property
    def counts(self) -> pd.Series:
        """The number of agents by strategy, of all roles; of a row and a column, the row's."""
        return self._counts(self.spec.populations[0].role.prefix)

    @property
    def column_counts(self) -> pd.Series:
        """Those of the population that the row plays."""
        return self._counts(self.spec.populations[-1].role.prefix)

    @property
    def environment(self) -> Mapping[str, float]:
        """The present values of the variables declared under `[environment]`, by name."""
        names = self.spec.environment.names
        return Variables(zip(names, self.engine.variables.tolist(), strict=True))

    @property
    def grid(self) -> DiscreteSpace | None:
        """The lattice or network as Mesa's own discrete space, built on first use.

        A mixed population has None, and may be given a space that only your own code uses.
        """
        if (network := self.spec.network) and (adjacency := self.engine.setup.graph):
            agents = self._all_views()  # whose `__init__` may have asked for the grid
            if self._space is None:
                self._space = build_space(network, adjacency, agents, self.random)
        return self._space

    @grid.setter
    def grid(self, space: DiscreteSpace | None) -> None:
        if not hasattr(self, "engine") or self.spec.network:
            raise ScenarioError(f"model.grid cannot be set. {_OWN_SPACE}")
        self._space = space

    def agent(self, index: int) -> PopulationAgent:
        """The agent in this row, from 0."""
        return self._all_views()[index]

    def _count_views(self) -> int:
        if self.spec.size > self.most_agent_views:
            raise ScenarioError(
                f"model.agents would create {self.spec.size:,} Python objects. Use model.counts or "
                "the array model.engine.strategy, or raise model.most_agent_views."
            )
        return self.spec.size

    def _count_steps(self) -> int:
        return self.spec.clock.steps

    def _check_agent_class(self) -> None:
        super()._check_agent_class()
        ways = {"strategy": "Set self.strategy in step(), or write revision.rule as a formula."}
        for name in self._columns:
            ways[name] = f"The scenario declares it: give agents.{name}.start, or set it in step()."
        refuse_overrides(self.agent_class, PopulationAgent, ways)
        if self.spec.network:
            refuse_overrides(type(self), PopulationModel, {"grid": _OWN_SPACE})

    def _reseed(self) -> None:
        self.engine.reseed(self.seed)

    def _now(self) -> dict[str, object]:
        return {"time": self.spec.clock.time_of(self.engine.step)}

    def _counts(self, prefix: str) -> pd.Series:
        counts = self.spec.by_strategy("counts", self.engine.counts.tolist())[f"{prefix}counts"]
        return pd.Series(counts, name="count").rename_axis("strategy")
