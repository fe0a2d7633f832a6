"""Why a process has no exact chain."""

from popsim.process import Process
from popsim.rules.revision import Revision

_BEYOND_STRATEGIES = (
    ({"own.attribute", "other.attribute"}, "the agents' attributes"),
    ({"environment"}, "the environment"),
    ({"time"}, "the time"),
)


class NoExactChainError(Exception):
    """The message says why, as a clause."""


def check_one_at_a_time(revision: Revision) -> None:
    if not revision.in_turns:
        raise NoExactChainError(f"under the schedule {revision.schedule!r} many revise at once")


def check_finite_state(process: Process) -> None:
    """Who plays what must tell all about the next event."""
    for kinds, words in _BEYOND_STRATEGIES:
        if kinds & process.reads:
            raise NoExactChainError(f"the payoffs or the rule read {words}")
