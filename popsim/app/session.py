"""What the page needs from a kind of scenario. Each tab has its own session."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

import pandas as pd

from popsim.core.errors import ScenarioError
from popsim.results.folder import write_csv
from popsim.scenario.paths import KeyPath
from popsim.scenario.scenario import Scenario
from popsim.scenario.text import parse_toml, toml_text

if TYPE_CHECKING:
    import reacton.core

View: TypeAlias = "reacton.core.Component"  # as for SolaraViz, it takes the model

SECONDS_A_RUN = 20  # at speed 1


class Stepped(Protocol):
    def step(self) -> None: ...


class Action(NamedTuple):
    """Something to do to a running model: a button, with the fields that it reads."""

    label: str
    fields: list[dict[str, object]]  # each with a key, a label, a value and any options
    perform: Callable[[Mapping[str, str]], None]


class Session(ABC):
    """A method that refuses its input raises ScenarioError, and leaves the run as it was."""

    # Rows of cards, each with its share of the width.
    views: Sequence[Sequence[tuple[View, int]]]
    scenario: Scenario
    model: Stepped  # replaced whenever the run starts again
    pace: float  # steps a second, at speed 1

    def step(self) -> None:
        self.model.step()

    @abstractmethod
    def reset(self) -> None:
        """Start again."""

    @abstractmethod
    def progress(self) -> tuple[int, int, str]:
        """The steps taken, the steps planned, and the clock in words."""

    @abstractmethod
    def extend(self) -> tuple[KeyPath, float]:
        """Plan more steps for a run that has taken all of them. Says which key that changes."""

    @abstractmethod
    def downloads(self) -> Mapping[str, tuple[str, Callable[[], bytes]]]:
        """By the label of its button: a file's suffix, and what makes its content."""

    def ending(self) -> str | None:
        """Why the run can take no further step, if it has come to an end of its own."""
        return None

    def action(self) -> Action | None:
        return None

    def warm_up(self) -> None:
        """Compile what the first frames need, before anyone is waiting for them."""
        self.step()


def described_toml(scenario: Scenario) -> bytes:
    text, description = scenario.to_toml(), scenario.document.data.get("description")
    if description and "description" not in parse_toml(text, scenario.name):
        text = toml_text({"description": description}) + text
    return text.encode()


def csv_of(table: pd.DataFrame) -> bytes:
    file = BytesIO()
    write_csv(table, file)
    return file.getvalue()


def explain(error: Exception) -> str:
    if isinstance(error, ScenarioError):
        return str(error)
    logging.getLogger("popsim").error("The app met an unexpected error", exc_info=error)
    return f"popsim could not do this ({type(error).__name__}: {str(error)[:200]})."
