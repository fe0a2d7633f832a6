"""What popsim's Mesa agents share: each is a view on state that compiled code steps."""

from collections.abc import Mapping
from typing import ClassVar, NoReturn

import mesa

from popsim.core.errors import ScenarioError

_ONLY_THE_MODEL = (
    "The model creates its own agents, as many as the scenario says. To use your class, set "
    "agent_class in a subclass of the model. Other agents can subclass mesa.Agent."
)


class AgentView(mesa.Agent):
    """`index` is the agent's place in its model, from 0. It is None once the agent is gone."""

    # What the engine decides, by name, with the way to influence it.
    _ways: ClassVar[Mapping[str, str]] = {}

    def __init__(self, model: mesa.Model, index: int | None = None) -> None:
        if getattr(self, "model", None) is not model or index not in (None, self.index):
            raise ScenarioError(_ONLY_THE_MODEL)
        super().__init__(model)

    @classmethod
    def create_agents(cls, *args: object, **kwargs: object) -> NoReturn:
        """Refused: the model creates its own agents."""
        raise ScenarioError(_ONLY_THE_MODEL)

    def _attach(self, model: mesa.Model, index: int | None) -> None:
        """Comes before anyone's `__init__`, in which an agent can therefore look at the others."""
        object.__setattr__(self, "model", model)
        object.__setattr__(self, "index", index)

    def __setattr__(self, name: str, value: object) -> None:
        if name in self._ways:
            raise ScenarioError(f"agent.{name} cannot be set. {self._ways[name]}")
        object.__setattr__(self, name, value)


def refuse_overrides(subclass: type, base: type, ways: Mapping[str, str]) -> None:
    """Refuse a class that redefines any of these names."""
    for name, way in ways.items():
        if getattr(subclass, name, None) is not getattr(base, name, None):
            raise ScenarioError(
                f"{subclass.__name__}.{name} would have no effect on the run. {way}"
            )
