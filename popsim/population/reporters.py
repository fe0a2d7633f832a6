"""What the Mesa model of a population reports without being asked."""

import math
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
    of_rates: list[tuple[str, str, object]] = []
    if scenario.rates:
        of_rates.append(("living", "living (agents)", partial(_living)))
    if scenario.rates and "rewire" in scenario.rates.given:
        of_rates.append(("alike", "alike (links)", partial(_alike)))
    return [
        (time, "model time", "elapsed"),
        *(
            (label, f"{label} (share)", partial(_share, code, scenario.population_of.item(code)))
            for code, label in enumerate(scenario.labels)
        ),
        *of_rates,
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
def _share(code: int, population: int, model: _Model) -> float:
    living = model.engine.living.item(population)
    return model.engine.count_of(code) / living if living else math.nan


def _living(model: _Model) -> int:
    return model.engine.living.sum().item()


def _alike(model: _Model) -> float:
    return model.engine.alike()


def _variable(slot: int, model: _Model) -> float:
    return model.engine.variables.item(slot)


def _mean(column: int, model: _Model) -> float:
    values = model.engine.of_the_living(model.engine.attributes[:, column])
    return values.mean().item() if len(values) else math.nan
