"""Running tasks on all cores, with a progress bar and a prompt answer to Ctrl-C."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.pool import ThreadPool

import numba

_QUIET_SECONDS = 1.0  # work shorter than this shows no bar


class StoppedError(Exception):
    """Raised inside a task when its caller has given up."""


class Progress:
    """Tasks report to it between kernel calls, which is also where they stop."""

    def __init__(self, total: float) -> None:
        self.total, self.done, self.stopped = total, 0.0, False
        self._lock = threading.Lock()

    def add(self, amount: float) -> None:
        if self.stopped:
            raise StoppedError
        with self._lock:
            self.done += amount


def all_cores() -> int:
    """Those that this process may use, which on a cluster are fewer than the machine has."""
    return numba.config.NUMBA_DEFAULT_NUM_THREADS


def run_tasks(task: Callable[[int], None], count: int, workers: int, progress: Progress) -> None:
    """Call `task` with each number below `count`.

    Kernels release the GIL, so threads suffice. The calling thread only waits, and so answers
    Ctrl-C at once, even during compilation or a very long step.
    """
    numbers = iter(range(count))

    def work(_: int) -> None:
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
            pending.wait(_QUIET_SECONDS)
            if not pending.ready():
                with progress_bar(progress.total) as show:
                    while not pending.ready():
                        show(progress.done)
                        pending.wait(0.1)
            pending.get()
        except BaseException:
            progress.stopped = True
            raise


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
