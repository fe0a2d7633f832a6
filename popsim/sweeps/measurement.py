"""What is measured at a point, and what comes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.core.intervals import mean_interval
from popsim.core.workers import Progress, StoppedError
from popsim.population.studies.run.subclass import ModelClass
from popsim.scenario.document import Document
from popsim.scenario.scenario import Scenario
from popsim.sweeps.grid import Point
from popsim.sweeps.result import SweepResult

if TYPE_CHECKING:
    from popsim.sweeps.journal import Journal
    from popsim.sweeps.plan import Plan

Measured = TypeVar("Measured", bound=Scenario)

# In `Measure.ignored`, they stand for those of any role.
STARTS: tuple[str, ...] = ("population.shares", "population.counts")


class Estimate(NamedTuple):
    """One row of a sweep's table."""

    measure: str
    role: str  # "row" or "column"
    strategy: str | None
    mean: float | None
    low: float | None = None  # the ends of the 95% interval
    high: float | None = None
    samples: int = 0  # the replicates, trials or runs behind the mean; 0 if it is exact
    theory: float | None = None

    @classmethod
    def of_samples(
        cls, measure: str, samples: Floats, role: str = "row", strategy: str | None = None
    ) -> "Estimate":
        """Their mean, with its interval."""
        if not len(samples):
            return cls(measure, role, strategy, mean=None)
        mean, low, high = map(float, mean_interval(samples))
        return cls(measure, role, strategy, mean=mean, low=low, high=high, samples=len(samples))


class Measurement(NamedTuple):
    """A point's estimates, of which the first is plotted, and what holds for them all."""

    estimates: list[Estimate]
    error: str | None = None
    beta: float | None = None
    settled: bool | None = None
    survivors: str | None = None
    notes: Sequence[str] = ()
    details: Any = None  # whatever else `Measure.conclude` needs, as JSON can hold it

    @classmethod
    def failed(cls, error: str) -> "Measurement":
        return cls([Estimate("failed", role="row", strategy=None, mean=None)], error=error)


class Batch(Protocol):
    """Points that are measured together, without a scenario of their own."""

    size: int  # how many it takes at once

    def take(self, points: Sequence[Point]) -> list[Measurement | None]:
        """Each is what the point would give alone. None leaves a point to be measured so."""


class Batches(Protocol):
    def batch_for(self, point: Point) -> Batch | None:
        """None for a point that must be checked and measured alone."""


@dataclass(frozen=True)
class Measure(Generic[Measured]):
    """A subclass's fields are its options. It is pickled for a cluster, and so is a scenario."""

    ignored: ClassVar[Mapping[str, str]] = {}  # keys that change no result, each with a remedy
    columns: ClassVar[Sequence[str]] = ()  # of its own tables, which no varied key may be called

    model: "ModelClass | None" = field(default=None, kw_only=True)  # runs in place of the engine

    @property
    def options(self) -> dict[str, Any]:
        """Those that a user may set or vary."""
        return {name: value for name, value in vars(self).items() if name != "model"}

    def load(self, document: Document, overrides: Mapping[str, object]) -> Measured:
        """A point's scenario."""
        raise NotImplementedError

    def check(self, scenario: Measured) -> None:
        """Refuse a point that loads, but cannot be measured."""

    def take(self, scenario: Measured) -> Measurement:
        raise NotImplementedError

    def batches(self, plan: "Plan") -> Batches | None:
        """For a measure that costs less than loading a scenario."""
        return None

    def conclude(self, result: SweepResult, plan: "Plan", journal: "Journal") -> SweepResult:
        """The sweep's result, once all points are in. `journal[k]` is that of `plan.grid[k]`.

        A measure that has tables or figures of its own returns a subclass, by its `extending`.
        """
        return result


class Job(NamedTuple):
    """All that a worker needs to measure one point."""

    measure: Measure[Any]
    scenario: Scenario

    def attempt(self, within: Progress | None = None) -> Measurement:
        """Adds 1 to `within`. A point that fails must not lose the others."""
        progress = Progress(1, within)
        try:
            with progress.enclosing():
                measurement = self.measure.take(self.scenario)
        except StoppedError:
            raise
        except Exception as error:
            kind = "" if isinstance(error, ScenarioError) else f"{type(error).__name__}: "
            measurement = Measurement.failed(f"{kind}{error}")
        progress.add(1 - progress.done)
        return measurement
