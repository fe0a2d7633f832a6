"""Measuring points on Dask workers."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, TypeAlias

from popsim import __version__
from popsim.core.errors import ScenarioError
from popsim.core.workers import Progress
from popsim.sweeps.journal import Journal
from popsim.sweeps.measurement import Job, Measurement

if TYPE_CHECKING:
    import distributed

Scheduler: TypeAlias = "str | distributed.Client | distributed.deploy.Cluster"

_SECONDS_PER_TASK = 0.25  # long enough to hide Dask's overhead, and short enough to lose
_MOST_POINTS_PER_TASK = 64  # so that a sudden slow stretch of the grid is still shared
_TASKS_PER_THREAD = 2  # one runs while the next is sent
_SECONDS_TO_CONNECT = 10
_SECONDS_TO_FETCH = 5  # Dask would wait forever for a result that was lost with the last worker
_SECONDS_FOR_A_NEW_WORKER = 60  # one that its nanny restarts is back within a few


@contextmanager
def connected(scheduler: Scheduler) -> Iterator["Cluster"]:
    """For an address, a client or a Dask cluster. A client that the caller made stays open."""
    try:
        from distributed import Client
    except ImportError:
        raise ScenarioError(
            "scheduler: Dask is not installed. In popsim's folder, run: pip install '.[cluster]'"
        ) from None
    if isinstance(scheduler, Client):
        yield Cluster(scheduler)
        return
    try:
        client = Client(scheduler, set_as_default=False, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError, TypeError) as error:
        raise ScenarioError(
            f"scheduler: cannot reach {scheduler} ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from None
    with client:
        yield Cluster(client)


def measure_remotely(jobs: list[Job], version: str) -> tuple[list[Measurement], float]:
    """Runs on a worker. Returns the measurements, and the seconds that they took."""
    if version != __version__:
        raise ScenarioError(f"it has popsim {__version__}, not {version}")
    began = time.perf_counter()
    return [job.attempt() for job in jobs], time.perf_counter() - began


class Cluster:
    """Only a few tasks for each thread are out at a time, so memory stays flat on every machine.

    Dask blames every task that a dead worker held. Their points are suspects, and are tried last,
    each with the cluster to itself: one that then kills its workers is the culprit.
    """

    def __init__(self, client: "distributed.Client") -> None:
        self._client = client
        self._waiting: deque[int] = deque()
        self._suspects: deque[int] = deque()
        self._out: dict[distributed.Future, list[int]] = {}
        self._ended: SimpleQueue[distributed.Future] = SimpleQueue()
        self._on_trial = False
        self._points_per_task = 1
        self._threads = -1  # not yet counted
        self._counted_at = -1.0
        self._staffed_at: float | None = None  # when it last had a worker

    def run(
        self,
        numbers: Iterable[int],
        job: Callable[[int], Job],
        journal: Journal,
        progress: Progress,
    ) -> None:
        self._waiting.extend(numbers)
        try:
            while self._waiting or self._suspects or self._out:
                ended: dict[int, Measurement] = {}
                if self._is_deserted():
                    failure = Measurement.failed("The cluster lost all its workers.")
                    ended = dict.fromkeys(self._withdraw(), failure)
                else:
                    self._submit(job)
                    with suppress(Empty):
                        ended = self._collect(self._ended.get(timeout=0.1))
                journal.keep(ended)
                progress.add(len(ended))
        finally:
            self._withdraw()

    def _withdraw(self) -> list[int]:
        """Give up all points that have not ended, and return them."""
        numbers = [*self._waiting, *self._suspects]
        for future, own in self._out.items():
            future.release()
            numbers += own
        self._waiting.clear()
        self._suspects.clear()
        self._out.clear()
        self._ended = SimpleQueue()  # released tasks may still report to the old one
        return numbers

    def _is_deserted(self) -> bool:
        """Count the threads. Workers may come and go, and the first may be long in a queue."""
        if (now := time.monotonic()) - self._counted_at < 1:
            return False
        try:
            threads = sum(self._client.nthreads().values())
        except (OSError, RuntimeError, AttributeError):
            raise _interrupted("the scheduler was lost") from None
        if self._threads and not threads:
            print("The scheduler has no workers. Waiting for one.", file=sys.stderr)
        self._threads, self._counted_at = threads, now
        self._staffed_at = now if threads else self._staffed_at
        return self._staffed_at is not None and now - self._staffed_at > _SECONDS_FOR_A_NEW_WORKER

    def _submit(self, job: Callable[[int], Job]) -> None:
        threads = max(self._threads, 1)
        # One more, since an adaptive cluster only grows if it sees tasks waiting.
        while self._waiting and len(self._out) < _TASKS_PER_THREAD * threads + 1:
            size = min(self._points_per_task, len(self._waiting) // (4 * threads) + 1)
            self._on_trial = False
            self._send([self._waiting.popleft() for _ in range(size)], job)
        if self._suspects and not self._out:
            self._on_trial = True
            self._send([self._suspects.popleft()], job)

    def _send(self, numbers: list[int], job: Callable[[int], Job]) -> None:
        jobs = list(map(job, numbers))
        future = self._client.submit(measure_remotely, jobs, __version__, pure=False)
        self._out[future] = numbers
        future.add_done_callback(self._ended.put)

    def _collect(self, future: "distributed.Future") -> dict[int, Measurement]:
        from distributed import KilledWorker

        numbers = self._out.pop(future)
        try:
            measurements, seconds = future.result(timeout=_SECONDS_TO_FETCH)
        except TimeoutError:
            self._out[future] = numbers
            self._ended.put(future)
            return {}
        except KilledWorker:
            if self._on_trial:
                return {numbers[0]: Measurement.failed("Every worker that tried this point died.")}
            self._suspects.extend(numbers)
            return {}
        except Exception as error:
            lost = future.cancelled()
            raise _interrupted(
                "the scheduler was lost" if lost else f"a worker failed: {error}"
            ) from None
        fitting = int(len(numbers) * _SECONDS_PER_TASK / max(seconds, 1e-6))
        self._points_per_task = max(min(fitting, 2 * len(numbers), _MOST_POINTS_PER_TASK), 1)
        return dict(zip(numbers, measurements, strict=True))


def _interrupted(cause: str) -> ScenarioError:
    return ScenarioError(
        f"scheduler: {cause}. Check that the cluster is up, with this version of popsim on every "
        "worker. A sweep with a folder then resumes where it stopped."
    )
