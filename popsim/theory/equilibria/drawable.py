"""Which scenarios have a portrait. Every run asks, so this imports none of the exact solvers."""

from popsim.process import Process
from popsim.theory.dynamic import MeanDynamic

_MOST_TERMS = 200_000  # in one velocity, of which a portrait takes some thousands


def can_draw(process: Process, *, with_variable: bool = False) -> bool:
    """Whether the process has a flow that is at hand, and quick enough.

    That is a flow on its shares or, if agents are born or die, on one or two numbers.
    `with_variable` also admits the plane of one share or number and one variable.
    """
    revision, environment = process.revision, process.environment
    if not revision.rule.runnable or (environment and environment.updated):
        return False
    count, variables = len(process.strategies), len(environment.names) if environment else 0
    if process.changes_numbers:
        fits = count + variables <= 2
    else:
        has_choice = revision.revises and all(len(names) > 1 for names in process.game.roles)
        fits = has_choice and (not variables or (count, variables) == (2, 1))
    if not fits or (variables and not with_variable):
        return False
    dynamic = MeanDynamic(process)
    return dynamic.available and not dynamic.timed and dynamic.terms <= _MOST_TERMS
