"""Right rows from `mesa.batch_run`, which no argument announces to the model that it builds."""

import inspect
import traceback
import warnings
from collections.abc import Callable
from typing import Any

import mesa

from popsim.core.errors import ScenarioError

COLUMNS = ("RunId", "iteration", "Step", "AgentID")  # a reporter of such a name would replace one


def batch_max_steps() -> int | None:
    """The `max_steps` of the `batch_run` that is building a model now, if one is."""
    innermost = next(iter(_batch_variables()), {})
    return None if "model" in innermost else innermost.get("max_steps")


def refuse_replaced_seeds() -> None:
    """From Mesa 3.5 on, `batch_run` puts its own `rng` in place of one among its `parameters`."""
    for variables in _batch_variables():
        if (name := variables.get("rng_kwarg_name")) and name in variables["parameters"]:
            raise ScenarioError(
                f"{name}: this version of Mesa drops it from the parameters of batch_run. "
                "Give the seeds as batch_run(..., rng=[1, 2, 3]), or vary replicate."
            )


def step_in_batch(model: mesa.Model, step: Callable[[], None], max_steps: int) -> None:
    """Step, and collect whatever `batch_run` is going to read."""
    collector = model.datacollector
    rows = _rows(collector)
    step()
    # Mesa 3.3 takes row k for step k, and ends with the step before `model.steps`.
    by_position = not hasattr(collector, "_collection_steps")
    last = not model.running or model.steps == max_steps
    if _rows(collector) == rows and (by_position or last):
        collector.collect(model)
    if model.running and model.steps == max_steps:
        warnings.warn(
            f"batch_run stopped the model after {max_steps:,} steps, before its end. "
            f"The scenario takes {model._count_steps():,}: raise max_steps.",
            stacklevel=1,
        )
    if by_position and not model.running and model.steps <= max_steps:
        model.steps += 1


def _batch_variables() -> list[dict[str, Any]]:
    """The local variables of the batch runner's functions that led here, innermost first."""
    return [
        frame.f_locals
        for frame, _ in traceback.walk_stack(inspect.currentframe())
        if frame.f_globals.get("__name__") == "mesa.batchrunner"
    ]


def _rows(collector: mesa.DataCollector) -> int:
    return max(map(len, collector.model_vars.values()), default=0)
