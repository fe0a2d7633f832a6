"""Which scenarios have a portrait. Every run asks, so this imports none of the exact solvers."""

from popsim.process import Process
from popsim.theory.dynamic import MeanDynamic

_MOST_TERMS = 200_000  # in one velocity, of which a portrait takes some thousands


def can_draw(process: Process, *, with_variable: bool = False) -> bool:
    """Whether the process has a flow on its shares alone that is at hand, and quick enough.

    `with_variable` also admits the plane of one share and one variable of the environment.
    """
    has_choice = all(len(names) > 1 for names in process.game.roles)
    if not has_choice or not process.revision.rule.runnable:
        return False
    dynamic = MeanDynamic(process)
    plane = with_variable and (dynamic.count, len(dynamic.starts)) == (2, 1)
    return (
        dynamic.available
        and not dynamic.timed
        and dynamic.terms <= _MOST_TERMS
        and (plane or not dynamic.coupled)
    )
