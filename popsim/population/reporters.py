"""What the Mesa model of a population reports without being asked."""

from functools import partial
from typing import NoReturn, Protocol

from popsim.core.errors import ScenarioError
from popsim.population.engine.engine import Engine
from popsim.population.scenario import PopulationScenario

BY_RATE = "A variable follows its rate under [environment]. Use model.set on a parameter."


class Variables(dict[str, float]):
    """The environment at one moment, so that a write to it would be lost."""

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise ScenarioError(f"model.environment is for reading. {BY_RATE}")

    __setitem__ = update = _refuse

    def __reduce__(self) -> tuple[object, ...]:
        return dict, (dict(self),)


def usual_reporters(scenario: PopulationScenario) -> list[tuple[str, str, object]]:
    """Each with its name, and another for when that is taken."""
    time = "model time" if "time" in scenario.labels else "time"
    return [
        (time, "model time", "elapsed"),
        *(
            (label, f"{label} (share)", partial(_share, code, scenario.size_of.item(code)))
            for code, label in enumerate(scenario.labels)
        ),
        *(
            (name, f"{name} (environment)", partial(_variable, slot))
            for slot, name in enumerate(scenario.environment.names)
        ),
        *(
            (f"mean {name}", f"mean {name} (attribute)", partial(_mean, column))
            for column, name in enumerate(scenario.attributes.names)
        ),
    ]


class _Model(Protocol):
    engine: Engine


# Mesa takes a partial as a reporter, and unlike a lambda it can be pickled.
def _share(code: int, size: int, model: _Model) -> float:
    return model.engine.count_of(code) / size


def _variable(slot: int, model: _Model) -> float:
    return model.engine.variables.item(slot)


def _mean(column: int, model: _Model) -> float:
    return model.engine.attributes[:, column].mean().item()
