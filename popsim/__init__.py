"""Evolutionary games with individual agents, beside the equations that predict them."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `popsim --help` never waits for Mesa, Numba or matplotlib.
_HOMES = {
    "Game": "popsim.games.matrix",
    "Learner": "popsim.learning.python_learner",
    "LearningModel": "popsim.learning.model",
    "PopulationAgent": "popsim.population.agent",
    "PopulationModel": "popsim.population.model",
    "Rule": "popsim.rules.rule",
    "ScenarioError": "popsim.errors",
    "analyze": "popsim.experiments.analysis.result",
    "converge": "popsim.experiments.converge",
    "fixation": "popsim.experiments.fixation",
    "invade": "popsim.experiments.invade",
    "export": "popsim.scenario.export",
    "list_scenarios": "popsim.scenario.builtin",
    "load": "popsim.experiments.load",
    "run": "popsim.experiments.run",
    "stationary": "popsim.experiments.stationary",
    "sweep": "popsim.experiments.sweeps.sweep",
    "stochastic_game": "popsim.games.arrays",
    "tournament": "popsim.experiments.learning.tournament",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'popsim' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
