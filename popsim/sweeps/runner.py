"""Carrying out a plan's jobs, on local cores or a cluster, and keeping what they measure."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from os import PathLike

from popsim.core.errors import ScenarioError
from popsim.core.paths import user_path
from popsim.core.workers import Progress, all_cores, run_tasks
from popsim.population.studies.finite import read_count
from popsim.results.folder import check_formats
from popsim.sweeps.cluster import Cluster, Scheduler, connected
from popsim.sweeps.journal import Journal, open_journal
from popsim.sweeps.measurement import Batch, Job
from popsim.sweeps.plan import Plan


@dataclass(frozen=True)
class Execution:
    """Where jobs run and how they are saved, none of which changes a result."""

    workers: int | str | None = None
    scheduler: "Scheduler | None" = None
    out: str | PathLike[str] | None = None
    figures: str = "png"
    tables: str = "csv"

    @contextmanager
    def opened(self, plan: Plan) -> Iterator["Runner"]:
        check_formats(self.figures, self.tables)
        if self.workers is not None and self.scheduler is not None:
            raise ScenarioError(
                "workers counts local cores, which a scheduler leaves idle. Give one."
            )
        workers = plan.workers if self.workers is None else self.workers
        cores = all_cores() if workers is None else read_count(workers, "workers", 1, 1_024)
        with (
            nullcontext() if self.scheduler is None else connected(self.scheduler) as cluster,
            open_journal(plan, None if self.out is None else user_path(self.out)) as journal,
        ):
            yield Runner(plan, journal, cores, cluster)


@dataclass(frozen=True)
class Runner:
    plan: Plan
    journal: Journal
    cores: int
    cluster: Cluster | None

    def run(
        self, numbers: Iterable[int], job: Callable[[int, int], Job], progress: Progress
    ) -> None:
        """Measure those of `numbers` that are not done, and add 1 to `progress` for each.

        `job` takes a number, and the threads that its job may use.
        """
        left = [number for number in numbers if number not in self.journal.done]
        if self.plan.batch_of and not self.cluster:
            self._run_batches(left, progress)
            left = [number for number in left if number not in self.journal.done]
        if left and self.cluster:
            self.cluster.run(left, lambda number: job(number, 1), self.journal, progress)
        elif left:
            threads = -(-self.cores // len(left))  # spare cores go to the replicates
            points = Progress(1, progress)

            def measure(task: int) -> None:
                self.journal.keep({left[task]: job(left[task], threads).attempt(points)})

            run_tasks(measure, len(left), min(self.cores, len(left)), points)

    def _run_batches(self, numbers: list[int], progress: Progress) -> None:
        by_batch: dict[Batch | None, list[int]] = defaultdict(list)
        for number in numbers:
            by_batch[self.plan.batch_of.get(number)].append(number)
        tasks = [
            (batch, own[first : first + batch.size])
            for batch, own in by_batch.items()
            if batch
            for first in range(0, len(own), batch.size)
        ]
        points = Progress(1, progress)

        def measure(task: int) -> None:
            batch, own = tasks[task]
            found = batch.take([self.plan.grid[number] for number in own])
            measured = {number: each for number, each in zip(own, found, strict=True) if each}
            self.journal.keep(measured)
            points.add(len(measured))

        run_tasks(measure, len(tasks), max(min(self.cores, len(tasks)), 1), points)
