"""Running tasks on all cores, with a progress bar and a prompt answer to Ctrl-C."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from multiprocessing.pool import ThreadPool
from typing import TypeVar

import numba

Value = TypeVar("Value")

_QUIET_SECONDS = 1.0  # work shorter than this shows no bar
_enclosing: ContextVar["Progress | None"] = ContextVar("enclosing", default=None)


class StoppedError(Exception):
    """Raised inside a task when its caller has given up."""


class Progress:
    """Tasks report to it between kernel calls, which is also where they stop.

    Work that is one unit of a larger job names that job's progress as `within`, or is begun
    inside its `enclosing` block.
    """

    def __init__(self, total: float, within: "Progress | None" = None) -> None:
        self.total = total
        self.done = 0.0
        self.stopped = False
        self.within = within or _enclosing.get()
        self.threads: set[threading.Thread] = set()  # those that took on its tasks
        self._lock = threading.Lock()

    def add(self, amount: float) -> None:
        if self.stopped:
            raise StoppedError
        with self._lock:
            self.done += amount
        if self.within:
            self.within.add(amount / self.total)

    def wait_for_tasks(self) -> None:
        """After Ctrl-C, tasks go on until they next report. Then their data is safe to read."""
        for thread in list(self.threads):
            thread.join()

    @contextmanager
    def enclosing(self) -> Iterator[None]:
        """Work that this thread begins in the block reports here, and shows no bar of its own."""
        token = _enclosing.set(self)
        try:
            yield
        finally:
            _enclosing.reset(token)


def all_cores() -> int:
    """`NUMBA_NUM_THREADS`, or else the cores that the system lets this process use."""
    return numba.config.NUMBA_NUM_THREADS


def run_tasks(task: Callable[[int], object], count: int, workers: int, progress: Progress) -> None:
    """Call `task` with each number below `count`.

    Kernels release the GIL, so threads suffice. The calling thread only waits, and so answers
    Ctrl-C at once, even during compilation or a very long step.
    """
    numbers = iter(range(count))
    if progress.within and workers == 1:  # the larger job has a thread that waits
        for number in numbers:
            task(number)
        return

    def work(_: int) -> None:
        progress.threads.add(threading.current_thread())
        try:
            for number in numbers:
                task(number)
        except StoppedError:
            pass
        except BaseException:
            progress.stopped = True
            raise

    with ThreadPool(workers) as pool:
        try:
            pending = pool.map_async(work, range(workers), chunksize=1)
            quiet_until = time.monotonic() + (math.inf if progress.within else _QUIET_SECONDS)
            while not pending.ready() and time.monotonic() < quiet_until:
                pending.wait(0.05)  # a signal that lands on another thread does not end a wait
            if not pending.ready():
                with progress_bar(progress.total) as show:
                    while not pending.ready():
                        show(progress.done)
                        pending.wait(0.1)
            pending.get()
        except BaseException:
            progress.stopped = True
            raise
    progress.add(0)  # tasks that the larger job stopped must not pass for finished


def run_task(task: Callable[[], Value], progress: Progress) -> Value:
    """`run_tasks` for a single task with a result."""
    results: list[Value] = []
    run_tasks(lambda _: results.append(task()), 1, 1, progress)
    return results[0]


@contextmanager
def progress_bar(total: float) -> Iterator[Callable[[float], None]]:
    """A bar on standard error, if that is a terminal. It leaves no trace."""
    from rich.console import Console
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    with Bar(
        console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Running", total=total)
        yield lambda done: bar.update(
            task, completed=done, description="Running" if done else "Preparing"
        )
