"""Refusing a run that cannot fit, before it starts."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import psutil

from popsim.core.errors import ScenarioError

# Threads, the compiler and the libraries for figures reserve addresses that they hardly use.
_ADDRESSES_TO_SPARE = 0.5e9
_FRESH_SECONDS = 0.1  # asking the system takes as long as a small point of a sweep
_MEMBERSHIPS = Path("/proc/self/cgroup")
_CONTROL_GROUPS = Path("/sys/fs/cgroup")
# By controller, which version 2 leaves unnamed: the files with a group's limit and its use, and the
# prefix of its statistics.
_GROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def check_memory(needs: Mapping[str, float]) -> float:
    """`needs` holds bytes, by the keys that would lower them. Returns the bytes left over."""
    needed = sum(needs.values())
    available, where = _least_free(time.monotonic() // _FRESH_SECONDS)
    if needed > available:
        raise ScenarioError(
            f"This run needs about {needed / 1e9:,.1f} GB of memory, and "
            f"{max(available, 0) / 1e9:,.1f} GB are free{where}. "
            f"Lower {max(needs, key=needs.__getitem__)}."
        )
    return available - needed


@lru_cache(maxsize=1)
def _least_free(moment: float) -> tuple[float, str]:
    """`moment` is only the key of the cache: the system is asked again once it changes."""
    return min(_free_bytes())


def _free_bytes() -> Iterator[tuple[float, str]]:
    """Under each limit that applies, with the words that name it."""
    yield psutil.virtual_memory().available, ""
    if sys.platform != "linux":  # where these limits are enforced, and where containers run
        return
    process = psutil.Process()
    used = process.memory_info()
    for kind, taken, flag in (
        (psutil.RLIMIT_AS, used.vms, "v"),
        (psutil.RLIMIT_DATA, used.data, "d"),
    ):
        if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
            yield limit - taken - _ADDRESSES_TO_SPARE, f" under this process's `ulimit -{flag}`"
    for free in _free_in_control_groups():
        yield free, " under the limit of this container or job"


def _free_in_control_groups() -> Iterator[int]:
    """Docker, Kubernetes and Slurm limit a process's group, or any group above it."""
    memberships: list[str] = []
    with suppress(OSError):
        memberships = _MEMBERSHIPS.read_text().splitlines()
    for _, controller, group in (line.split(":", 2) for line in memberships):
        if controller in _GROUP_FILES:
            own = Path(group.lstrip("/"))
            for level in (own, *own.parents):
                with suppress(OSError, ValueError):  # hidden from a container, or "max"
                    yield _free_in(_CONTROL_GROUPS / controller / level, *_GROUP_FILES[controller])


def _free_in(group: Path, limit: str, use: str, prefix: str) -> int:
    free = int((group / limit).read_text()) - int((group / use).read_text())
    statistics = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    # The use includes cached files, which give way.
    return free + sum(
        int(statistics.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive")
    )
