"""What popsim's Mesa models share: their arguments, their seed, and agents that are views."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps
from numbers import Integral
from operator import attrgetter
from typing import Any, ClassVar

import mesa
from mesa.agent import AgentSet

from popsim.core.errors import ScenarioError
from popsim.scenario.agent import AgentView, refuse_overrides
from popsim.scenario.arguments import SEEDS, read_experiment, seed_from
from popsim.scenario.batch import COLUMNS, batch_max_steps, refuse_replaced_seeds, step_in_batch
from popsim.scenario.document import Overrides, Source, read_document
from popsim.scenario.kinds import route
from popsim.scenario.names import dotted_keys
from popsim.scenario.scenario import fresh_seed

Reporters = Mapping[str, object]

_TO_ADVANCE = (
    "Move its work into step(), or override the model's step_agents() to call "
    "self.agents.do('step') and then self.agents.do('advance')."
)


def _then_begin(cls: type, init: Callable[..., None]) -> Callable[..., None]:
    @wraps(init)
    def initialize(self: "ScenarioModel", *args: object, **kwargs: object) -> None:
        init(self, *args, **kwargs)
        if type(self) is cls:
            self._begin()

    return initialize


def _with_one_row(step: Callable[..., None]) -> Callable[..., None]:
    """A subclass may collect data in its `step()`, as popsim's own does. The last row counts."""

    @wraps(step)
    def take_step(self: "ScenarioModel", *args: object, **kwargs: object) -> None:
        self._begin()
        collector = self.datacollector
        # From Mesa 3.5 on, the rows' steps are kept beside them.
        columns = [*collector.model_vars.values(), getattr(collector, "_collection_steps", [])]
        lengths = [len(column) for column in columns]
        step(self, *args, **kwargs)
        for column, length in zip(columns, lengths, strict=True):
            del column[length:-1]

    return take_step


class ScenarioModel(mesa.Model):
    """`spec` is the scenario, as Mesa has its own use for that name."""

    step: Callable[..., None]
    agent_class: type[AgentView]
    _view_class: ClassVar[type[AgentView]]  # popsim's own `agent_class`
    _ways: ClassVar[Mapping[str, str]] = {}  # as for agents
    _why_no_removal: ClassVar[str]

    def __init_subclass__(cls, **kwargs: object) -> None:
        """Agents and the first row of data wait for all that a subclass's `__init__` sets up."""
        super().__init_subclass__(**kwargs)
        cls.__init__ = _then_begin(cls, cls.__init__)  # type: ignore[method-assign]
        if cls.step is not cls._popsim_class().step:
            cls.step = _with_one_row(cls.step)

    @classmethod
    def _popsim_class(cls) -> type["ScenarioModel"]:
        """The model of popsim's own that this class is, or derives from."""
        return next(kind for kind in cls.__mro__ if "_view_class" in vars(kind))

    def __init__(
        self,
        load: Callable[[Source, Overrides], Any],
        source: Source,
        overrides: Overrides | None,
        rng: object,
        replicate: int | None,
        keywords: dict[str, Any],
    ) -> None:
        subclassed = type(self) is not self._popsim_class()
        if (experiment := keywords.pop("scenario", None)) is not None:
            given = read_experiment(
                experiment, source, keywords | {"rng": rng}, subclassed=subclassed
            )
            source, rng = given.pop("source", source), given.pop("rng", rng)
            replicate = given.pop("replicate", replicate)
            keywords |= given
        if keywords.get("seed", 0) is None:
            del keywords["seed"]
        if rng is not None and "seed" in keywords:
            raise ScenarioError("rng and seed both give the seed. Remove one.")
        self._taken = {*COLUMNS, *keywords, "source", "overrides", "rng", "replicate"}
        overrides = {**(overrides or {}), **keywords}
        # For a subclass, and for a caller who removes the key, a saved class's name is no obstacle.
        plain = not subclassed and "subclass" not in overrides
        source, _ = route(source, None, subclass_needed=plain)
        if overrides:
            source = read_document(source)
            overrides = dotted_keys(source, overrides)
        if rng is not None:
            overrides["run.seed"] = seed_from(rng)
        elif replicate is None:
            overrides.setdefault("run.seed", fresh_seed())
        if not isinstance(replicate, Integral | None) or (replicate or 0) < 0:
            raise ScenarioError(f"replicate = {replicate!r}: use a whole number, from 0.")
        self.spec = load(source, overrides)
        self.seed, self.replicate = self.spec.seed, int(replicate or 0)
        self._registered, self._begun = 0, False
        self._views: list[Any] = []  # by row, with None where there is no agent
        self._made_as: type | None = None  # their class
        super().__init__(rng=self._seed_for_mesa())
        if experiment is not None:
            self.scenario = experiment

    def step_agents(self) -> None:
        """Call each agent's `step()` in turn, if its class has one. Override it for other orders.

        Example:
            ```python
            class Shuffled(popsim.PopulationModel):
                def step_agents(self):
                    self.agents.shuffle_do("step")
            ```
        """
        if self.agent_class.step is not mesa.Agent.step:
            for agent in self._all_views().copy():  # a step may add and remove agents
                if agent is not None and agent.index is not None:
                    agent.step()

    def reset_rng(self, rng: object = None) -> None:
        """Start the run's random draws and `model.rng` afresh. The agents stay as they are.

        Args:
            rng: A new seed, or what NumPy makes a generator from. Default: the current seed.
        """
        self._take_seed(rng)
        super().reset_rng(self._seed_for_mesa())

    def reset_randomizer(self, seed: int | None = None) -> None:
        """Start the run's random draws and `model.random` afresh, from `seed` or the current."""
        self._take_seed(seed)
        super().reset_randomizer(self._seed_for_mesa())

    @property
    def agents(self) -> AgentSet:
        """Mesa's `AgentSet` of all agents."""
        self._all_views()
        return super().agents

    @property
    def agents_by_type(self) -> dict[type[mesa.Agent], AgentSet]:
        self._all_views()
        return super().agents_by_type

    @property
    def agent_types(self) -> list[type[mesa.Agent]]:
        self._all_views()
        return super().agent_types

    def register_agent(self, agent: mesa.Agent) -> None:
        self._registered += 1
        # Mesa 3.3 numbers agents in a table that holds every model, so none would ever be freed.
        if getattr(mesa.Agent, "_ids", {}).pop(self, None):
            agent.unique_id = self._registered
        super().register_agent(agent)

    def deregister_agent(self, agent: mesa.Agent) -> None:
        if isinstance(agent, AgentView) and agent.index is not None:
            self._remove_view(agent)
        else:
            super().deregister_agent(agent)

    def remove_all_agents(self) -> None:
        for agent in list(self.agents):
            agent.remove()

    def _remove_view(self, agent: Any) -> None:
        raise ScenarioError(self._why_no_removal)

    def _count_views(self) -> int:
        raise NotImplementedError

    def _count_steps(self) -> int:
        """How many steps lead to the scenario's end."""
        raise NotImplementedError

    def _reseed(self) -> None:
        """Make the engine draw from `self.seed`."""
        raise NotImplementedError

    def _begin(self) -> None:
        if self._begun:
            return
        self._begun = True
        refuse_overrides(type(self), self._popsim_class(), self._ways)
        self._check_agent_class()
        # Such agents may act or draw as they are made, which must not wait for someone to look.
        if self.agent_class.__init__ is not self._view_class.__init__:
            self._all_views()
        if not any(self.datacollector.model_vars.values()):
            self.datacollector.collect(self)
        if (max_steps := batch_max_steps()) is not None:
            refuse_replaced_seeds()
            self.step = partial(step_in_batch, self, self.step, max_steps)

    def _before_step(self) -> None:
        self._begin()  # a subclass may step in its `__init__`
        if self._made_as not in (None, self.agent_class):
            raise ScenarioError(
                "agent_class was changed after the agents were made. Set it in the model's class."
            )

    def _check_agent_class(self) -> None:
        kind, base = self.agent_class, self._view_class
        if not (isinstance(kind, type) and issubclass(kind, base)):
            raise ScenarioError(f"agent_class: give a subclass of popsim.{base.__name__}.")
        refuse_overrides(kind, base, base._ways)
        if type(self).step_agents is ScenarioModel.step_agents:
            refuse_overrides(kind, base, {"advance": _TO_ADVANCE})

    def _all_views(self) -> list[Any]:
        if not self._views:
            self._check_agent_class()
            self._views, self._made_as = [None] * self._count_views(), self.agent_class
            self._make_first_views()
        return self._views

    def _make_first_views(self) -> None:
        self._make_views(range(len(self._views)))

    def _make_views(self, rows: Sequence[int]) -> None:
        kind = self.agent_class
        views: list[Any] = [kind.__new__(kind) for _ in rows]
        for row, view in zip(rows, views, strict=True):
            self._place_view(row, view)
        for view in views:
            view.__init__(self, view.index)

    def _place_view(self, row: int, view: AgentView) -> None:
        self._views[row] = view
        view._attach(self, row)

    def _new_collector(
        self,
        usual: list[tuple[str, str, object]],
        model_reporters: Reporters | None,
        agent_reporters: Reporters | None,
    ) -> mesa.DataCollector:
        """Each `usual` reporter has a name, and another for when some other column has that."""
        reporters: dict[str, object] = {}
        taken = {*self._taken, *(model_reporters or {}), *(agent_reporters or {})}
        for name, other_name, reporter in usual:
            reporters[other_name if name in taken or name in reporters else name] = reporter
        of_agents = {  # Mesa wraps an attribute's name in a closure, which cannot be pickled.
            column: partial(_of_agent, reporter) if isinstance(reporter, str) else reporter
            for column, reporter in (agent_reporters or {}).items()
        }
        return mesa.DataCollector(reporters | dict(model_reporters or {}), of_agents)

    def _take_seed(self, rng: object) -> None:
        seed = self.seed if rng is None else seed_from(rng)
        if not isinstance(seed, Integral) or int(seed) < 0:
            raise ScenarioError(f"rng = {rng!r}: use a whole number from 0, or a generator.")
        self.seed = int(seed)
        self._reseed()

    def _seed_for_mesa(self) -> int:
        return self.seed + self.replicate * SEEDS


def _of_agent(name: str, agent: mesa.Agent) -> object:
    """As in Mesa, one that lacks the attribute reports None, unless it never can have it."""
    if isinstance(agent, AgentView) and type(agent) is agent.model._view_class:
        return attrgetter(name)(agent)
    try:
        return attrgetter(name)(agent)
    except AttributeError:
        return None
