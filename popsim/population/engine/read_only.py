"""Views of the engine's arrays through which nothing can go stale."""

from typing import Any, TypeVar, cast

import numpy as np

from popsim.core.errors import ScenarioError

Array = TypeVar("Array", bound=np.ndarray)


class ByAgent(np.ndarray):
    """Says how to write, where NumPy would only refuse. What is computed from it is plain."""

    def __setitem__(self, key: Any, value: Any) -> None:
        if not self.flags.writeable:
            raise ScenarioError(
                "The engine's arrays are for reading. Set agent.strategy or an agent's attribute, "
                "or call model.engine.set_strategies(agents, numbers) or "
                "model.engine.set_attribute(agents, number, values)."
            )
        super().__setitem__(key, value)

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __array_wrap__(
        self, array: np.ndarray, context: object = None, return_scalar: bool = False
    ) -> Any:
        return np.asarray(array)[()]

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def read_only(array: Array, kind: type = np.ndarray) -> Array:
    view = cast(Array, array.view(kind))
    view.flags.writeable = False
    return view
