"""A Mesa agent as a view on one row of the model's arrays."""

from collections.abc import Hashable, Mapping
from typing import Any, Protocol

from mesa.discrete_space import Cell, DiscreteSpace

from popsim.core.errors import ScenarioError, index_of
from popsim.population.engine.engine import Engine, LastStep
from popsim.population.scenario import PopulationScenario
from popsim.population.space import NO_MOVING
from popsim.population.start import Population
from popsim.scenario.agent import AgentView

_BY_STRUCTURE = "Set population.structure, or give your own network as graph=."


class _Model(Protocol):
    """What an agent needs of its `PopulationModel`."""

    spec: PopulationScenario
    engine: Engine
    grid: DiscreteSpace
    _columns: Mapping[str, int]

    def agent(self, index: int) -> "PopulationAgent": ...

    def _move_view(self, agent: "PopulationAgent", cell: Cell) -> None: ...


class PopulationAgent(AgentView):
    """An agent of a `PopulationModel`: a view on its row of the arrays that compiled code steps.

    Each attribute that the scenario declares under `[agents]` can be read and set by its name.
    Formulas see the new value, which is kept in the attribute's range. Any other attribute is the
    object's own, as in Mesa.

    A subclass may define `step()`. It is called in every step, after the agents have played and
    revised, and before data is collected. It may define `__init__(self, model, index)` too.

    With `[rates]`, agents are born, die and move. Each keeps its object and `unique_id` for life,
    and `remove()` ends that life at once.

    Attributes:
        index: The agent's row, from 0. Without `[rates]` it is the `agent` of the per-agent table.
            With them it changes as agents move and die, and is None once this one is dead.

    Example:
        ```python
        class Saver(popsim.PopulationAgent):
            def step(self):
                self.wealth += self.fitness

        class Economy(popsim.PopulationModel):
            agent_class = Saver

        model = Economy("hawk-dove", {"agents.wealth.start": 0}, size=100, rng=1)
        model.step()
        print(model.agents[0].wealth)
        ```
    """

    model: _Model
    _columns: Mapping[str, int] = {}  # of the declared attributes
    _last_state: Mapping[str, Any] = {}  # its strategy and those, as `remove()` found them
    _ways = {
        "fitness": "Write it as a formula in game.payoffs. That can read own.NAME, an attribute "
        "declared under [agents], which step() can set.",
        "played": "Set self.strategy in step().",
        "partner": "Partners are drawn. To choose who meets whom, give a network as graph=.",
        "neighbors": _BY_STRUCTURE,
        "node": _BY_STRUCTURE,
        "population": "Give the sizes under [population], and by role.",
        "committed": "Give the numbers in population.committed.",
    }

    @property
    def population(self) -> str:
        """The name of its role; in a matrix, "row" or "column"."""
        return self._home()[0].label

    @property
    def node(self) -> Hashable:
        """The agent's name in the user's own network; otherwise its index."""
        network = self.model.spec.network
        return network.nodes[self._row] if network else self._row

    @property
    def strategy(self) -> str:
        """The name of its strategy. It can be set."""
        if self._last_state:
            return self._last_state["strategy"]
        return self.model.spec.strategies[self.model.engine.strategy_of(self._row)]

    @strategy.setter
    def strategy(self, name: str) -> None:
        population, first_code = self._home()
        name = population.role.plain(name, population.strategies)
        code = first_code + index_of(name, population.strategies, "agent.strategy")
        self.model.engine.set_strategy_of(self._row, code)

    @property
    def committed(self) -> bool:
        """Whether it keeps its strategy for good."""
        return bool(self.model.spec.committed) and self.model.engine.committed.item(self._row)

    @property
    def played(self) -> str | None:
        """The strategy that earned `fitness`. The agent may have switched since."""
        last, row = self._last_step()
        return self.model.spec.strategies[last.played.item(row)] if last else None

    @property
    def fitness(self) -> float | None:
        """What the agent earned in the last step; None before its first."""
        last, row = self._last_step()
        return last.fitness.item(row) if last else None

    @property
    def partner(self) -> "PopulationAgent | None":
        """Whom the agent played in the last step, under `pairing` in a game of pairs."""
        last = self.model.engine.last_step()
        if last is None or last.partner is None:
            return None
        return self.model.agent(last.partner.item(self.index))

    @property
    def neighbors(self) -> list["PopulationAgent"]:
        """The agents whose links reach this one; none in a mixed population."""
        return [self.model.agent(row) for row in self.model.engine.neighbors_of(self._row)]

    @property
    def cell(self) -> Cell | None:
        """Its cell in `model.grid`; None in a mixed population.

        The coordinate is `(row, column)` on a lattice, and `index` on a network. With `[rates]` it
        can be set. If that cell has an agent, the two swap places.
        """
        if not (network := self.model.spec.network) or self.index is None:
            return None
        return self.model.grid[divmod(self.index, network.grid[1]) if network.grid else self.index]

    @cell.setter
    def cell(self, cell: Cell) -> None:
        if not self.model.spec.rates:
            raise ScenarioError(f"agent.cell cannot be set. {NO_MOVING}")
        self.model._move_view(self, cell)

    @property
    def _row(self) -> int:
        if self.index is None:
            raise ScenarioError(
                f"Agent {self.unique_id} is dead. Test `agent.index is not None` before you use "
                "one that you have kept."
            )
        return self.index

    def _last_step(self) -> tuple[LastStep | None, int]:
        """The last step's games if it took part, and its row in them."""
        row = self.model.engine.row_played(self._row)
        return (None, 0) if row is None else (self.model.engine.last_step(), row)

    def _keep_last_state(self) -> None:
        """So that a `step()` can still read it after `remove()`."""
        state = {name: getattr(self, name) for name in ("strategy", *self._columns)}
        object.__setattr__(self, "_last_state", state)

    def _home(self) -> tuple[Population, int]:
        """Its population, and the number that the arrays give to that one's first strategy."""
        spec = self.model.spec
        number = spec.game.role_of.item(self.model.engine.strategy_of(self._row))
        return spec.populations[number], spec.game.offsets[number]

    def _attach(self, model: _Model, index: int | None) -> None:
        super()._attach(model, index)
        object.__setattr__(self, "_columns", model._columns)

    def __getattr__(self, name: str) -> Any:
        if name in self._columns:
            if self._last_state:
                return self._last_state[name]
            return self.model.engine.attribute_of(self._row, self._columns[name])
        return object.__getattribute__(self, name)  # raises the true error, also from a property

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._columns:
            self.model.engine.set_attribute_of(self._row, self._columns[name], value)
        elif name == "pos" and value is not None and self.model.spec.network:
            raise ScenarioError(f"agent.pos cannot be set. {NO_MOVING}")
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._columns]

    def __repr__(self) -> str:
        if self.index is None:
            return f"<dead agent, unique_id {self.unique_id}>"
        return f"<agent {self.node!r}: {self.strategy}>"
