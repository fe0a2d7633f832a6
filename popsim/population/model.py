"""The Mesa model of a population."""

from collections.abc import Mapping
from copy import deepcopy

import numpy as np
import pandas as pd
from mesa.discrete_space import Cell, DiscreteSpace

from popsim.core.compiled import Integers
from popsim.core.errors import ScenarioError
from popsim.core.memory import check_memory
from popsim.files.cells import inside
from popsim.population.agent import PopulationAgent
from popsim.population.changes import setup_after
from popsim.population.engine.changing import ChangingEngine, new_engine
from popsim.population.engine.memory import replicate_bytes
from popsim.population.engine.setup import Setup
from popsim.population.engine.switches import Switches
from popsim.population.events import dotted_changes, read_invaders
from popsim.population.keys import EventKeys
from popsim.population.load import load_scenario
from popsim.population.reporters import BY_RATE, Variables, usual_reporters
from popsim.population.roster import Roster
from popsim.population.scenario import PopulationScenario
from popsim.population.space import NO_MOVING, Cells
from popsim.scenario.agent import AgentView, refuse_overrides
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
            shares, the environment's variables and the attributes' means. With `[rates]` there is
            also `living`, and with rewiring `alike`.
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
    _why_no_removal = (
        "A population keeps its size, places and links, unless the scenario has [rates]. Add "
        "that section, even with death = 0."
    )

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
        self.engine = new_engine(Setup(self.spec, self.replicate), self.replicate, identities=True)
        self.invasions: list[dict[str, object]] = []
        self.switches: Switches | None = None
        self._columns = {name: column for column, name in enumerate(self.spec.attributes.names)}
        self._own_space: DiscreteSpace | None = None  # of a mixed population
        self._cells: Cells | None = None
        self._roster: Roster | None = None  # once agents who come and go have views
        usual = usual_reporters(self.spec)
        self.datacollector = self._new_collector(usual, model_reporters, agent_reporters)

    def step(self) -> None:
        """Play, earn and revise once, call the agents' own `step()`, then collect data."""
        self._before_step()
        self.engine.step_once()
        self._follow_engine()
        self.step_agents()
        if self._views and self.spec.phases[0].until:
            self.engine.test_until()
        if self.switches:
            self.switches.note(self.engine)
        if self.engine.step % self.collect_every == 0:
            self.datacollector.collect(self)
        if self.engine.step in (self.spec.clock.steps, self.engine.ended):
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
            self._follow_engine()
            self.invasions.append(event.model_dump(exclude_defaults=True) | self._now())
            if self.switches:
                self.switches.note(self.engine)

    def set(self, changes: Overrides) -> None:
        """Change the game or the revision from the next step on, as an event of the scenario would.

        A run has one `beta`. After the first step, payoffs that need a smaller one are refused.

        Args:
            changes: New values by dotted key or bare name: of the game's parameters or payoffs,
                the `[rates]`, `revision.mutation` or `revision.selection`.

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

    def add_agent(self, strategy: str, cell: Cell | None = None) -> PopulationAgent:
        """Add an agent, whose attributes have their starts. Only with `[rates]`.

        Args:
            strategy: Its strategy, and so its role.
            cell: On a lattice or network, an empty cell of `grid`. Default: a drawn one.

        Example:
            ```python
            model = popsim.PopulationModel("logistic-growth", rng=1)
            beetle = model.add_agent("Beetle")
            print(beetle.unique_id, len(model.agents))
            ```
        """
        engine, sites = self._changing(), None
        code = self.spec.game.naming.number_of(strategy, "model.add_agent")
        if cell is not None:
            sites = np.array([self._row_of(cell, "model.add_agent")])
            if self._views[sites[0]] is not None:
                raise ScenarioError("model.add_agent: this cell has an agent. Give an empty one.")
        rows = engine.add(np.array([code]), sites)
        self._follow_engine(rows)
        return self._views[rows[0]]

    def link(self, one: PopulationAgent, other: PopulationAgent) -> None:
        """Make two agents neighbors, if they are not yet. Only with `[rates]`.

        Args:
            one: An agent on a lattice, or on a network without weights and directions.
            other: Another.

        Example:
            ```python
            model = popsim.PopulationModel("rewiring-voters", rng=1)
            model.link(model.agent(0), model.agent(1))
            print(model.agent(1) in model.agent(0).neighbors)
            ```
        """
        self._set_link(one, other, linked=True)

    def unlink(self, one: PopulationAgent, other: PopulationAgent) -> None:
        """Cut the link between two agents. Only with `[rates]`.

        Args:
            one: An agent.
            other: One of its `neighbors`.

        Example:
            ```python
            model = popsim.PopulationModel("rewiring-voters", rng=1)
            voter = model.agent(0)
            model.unlink(voter, voter.neighbors[0])
            ```
        """
        if not self._set_link(one, other, linked=False):
            raise ScenarioError(f"model.unlink: {one} and {other} have no link. Give a neighbor.")

    def track_switches(self) -> Switches:
        """From now on, keep each agent's last switch. This slows every step."""
        if not self.spec.keeps_places:
            raise ScenarioError(
                "model.track_switches: these agents are born, die or move, and switches are kept "
                "by place. Collect `strategy` with an agent reporter."
            )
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
        return self._all_cells().space if self.spec.network else self._own_space

    @grid.setter
    def grid(self, space: DiscreteSpace | None) -> None:
        if not hasattr(self, "engine") or self.spec.network:
            raise ScenarioError(f"model.grid cannot be set. {_OWN_SPACE}")
        self._own_space = space

    def agent(self, index: int) -> PopulationAgent:
        """The agent in this row, from 0. With `[rates]`, it is None if the row has none."""
        return self._all_views()[index]

    def _all_cells(self) -> Cells:
        views = self._all_views()  # whose `__init__` may have asked for the grid
        if self._cells is None:
            assert self.spec.network
            assert self.engine.setup.graph
            self._cells = Cells(self.spec.network, self.engine.setup.graph, self.random)
            for row, view in enumerate(views):
                if view is not None:
                    self._cells.put_in(row, view)
            self._follow_links()
        return self._cells

    def _changing(self) -> ChangingEngine:
        """The engine, for a change of who lives where. All agents have views from then on."""
        if not isinstance(self.engine, ChangingEngine):
            raise ScenarioError(self._why_no_removal)
        self._all_views()
        return self.engine

    def _row_of(self, cell: object, key: str) -> int:
        if not self.spec.network:
            raise ScenarioError(
                f"{key}: a mixed population has no cells. Set population.structure."
            )
        return self._all_cells().row_of(cell, key)

    def _move_view(self, agent: PopulationAgent, cell: Cell) -> None:
        engine, rows = self._changing(), [agent._row, self._row_of(cell, "agent.cell")]
        engine.swap(*rows)
        self._follow_engine(np.array(rows))

    def _remove_view(self, agent: PopulationAgent) -> None:
        engine, row = self._changing(), agent._row
        if agent.committed:
            raise ScenarioError("A committed agent stays for good. Remove only the others.")
        agent._keep_last_state()
        self._follow_engine(np.array([row, engine.remove(row)]))

    def _set_link(self, one: PopulationAgent, other: PopulationAgent, *, linked: bool) -> bool:
        engine = self._changing()
        ours = all(isinstance(x, PopulationAgent) and x.model is self for x in (one, other))
        if not ours or one is other:
            raise ScenarioError("A link joins two different agents of this model. Give those.")
        changed = engine.set_link(one._row, other._row, linked=linked)
        if changed and self._cells:
            self._cells.set_link(one._row, other._row, linked=linked)
        return changed

    def _follow_engine(self, rows: Integers | None = None) -> None:
        """Bring views and cells up to date with these rows, or with all rows and links."""
        if self._roster:
            if rows is None:
                self._count_views()
                self._follow_links()
            self._roster.follow(self._make_views, self._cells, rows)

    def _follow_links(self) -> None:
        if self._cells and self.engine.links_change:
            self._cells.follow_links(self.engine.links())

    def _make_first_views(self) -> None:
        if isinstance(self.engine, ChangingEngine):
            self._roster = Roster(self.engine, self._views)
        self._make_views(self.engine.living_rows().tolist())

    def _place_view(self, row: int, view: AgentView) -> None:
        super()._place_view(row, view)
        if self._cells:
            self._cells.put_in(row, view)

    def _count_views(self) -> int:
        if (count := max(self.engine.living.sum(), self.spec.sites)) > self.most_agent_views:
            raise ScenarioError(
                f"model.agents would create {count:,} Python objects. Use model.counts or "
                "the array model.engine.strategy, or raise model.most_agent_views."
            )
        return len(self.engine.strategy)

    def _count_steps(self) -> int:
        return self.spec.clock.steps

    def _check_agent_class(self) -> None:
        super()._check_agent_class()
        ways = {"strategy": "Set self.strategy in step(), or write revision.rule as a formula."}
        for name in self._columns:
            ways[name] = f"The scenario declares it: give agents.{name}.start, or set it in step()."
        ways["cell"] = NO_MOVING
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
