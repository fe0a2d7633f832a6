"""What the page needs from a kind of scenario. Each tab has its own session."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from popsim.app.controls import Control, Section
from popsim.scenario.scenario import Scenario

View = Callable[[Any], Any]  # a SolaraViz component: it takes the model


class Action(NamedTuple):
    """Something to do to a running model: a button, with the fields that it reads."""

    label: str
    fields: list[Control]
    perform: Callable[[Mapping[str, str]], None]


class Session(ABC):
    """A method that refuses its input raises ScenarioError, and leaves the run as it was."""

    # Rows of cards, each with its width in 24ths.
    views: ClassVar[Sequence[Sequence[tuple[View, int]]]]
    scenario: Scenario
    model: Any  # a Mesa model; replaced whenever the run starts again
    pace: float  # steps a second, at speed 1

    @abstractmethod
    def sections(self) -> list[Section]:
        """The controls that apply to the scenario as it is now."""

    @abstractmethod
    def edit(self, key: str, typed: str) -> str:
        """Take a control's entry and start again. Says what else had to change, if anything."""

    @abstractmethod
    def reset(self) -> None:
        """Start again."""

    @abstractmethod
    def progress(self) -> tuple[int, int, str]:
        """The steps taken, the steps planned, and the clock in words."""

    @abstractmethod
    def extend(self) -> None:
        """Plan more steps for a run that has taken all of them."""

    @abstractmethod
    def downloads(self) -> Mapping[str, tuple[str, Callable[[], bytes]]]:
        """By the label of its button: a file's suffix, and what makes its content."""

    def action(self) -> Action | None:
        return None

    def warm_up(self) -> None:
        """Compile what the first frames need, before anyone is waiting for them."""
        self.model.step()
