"""On a ring, the descendants of one mutant stay one arc, so their number is a birth-death chain."""

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.logs import log
from popsim.families.base.evaluation import Players, slots_for
from popsim.families.base.exact import View
from popsim.families.fertility import log_parenthood
from popsim.families.table import LAWS
from popsim.games.ties import fitness, in_whole_units
from popsim.process import Process


def stays_one_arc(process: Process) -> bool:
    degrees, revision = process.degrees, process.revision
    return (
        degrees is not None
        and degrees.cycle
        and revision.rule.imitative
        and revision.rule.of_two_fitnesses
        and not (revision.by_chance or process.committed)
        and process.game.two_player is not None
    )


def log_growth(process: Process, inside: int, outside: int, length: Integers) -> Floats:
    """The chance that one event lengthens an arc of `inside` on the places 0 to `length - 1`."""
    revision, size = process.revision, process.size
    whole, units = in_whole_units(process.game.table, most_games=3)
    games = 2 + process.own_games if revision.compares_means else 1

    def strategy(place: Integers) -> Integers:
        return np.where(place % size < length, inside, outside)

    def fitness_at(place: Integers) -> Floats:
        own = strategy(place)
        total = whole[own, strategy(place - 1)] + whole[own, strategy(place + 1)]
        return fitness(total + process.own_games * whole[own, own], games, units, None)

    # The agent just past the arc's end, and its two neighbors.
    mine, end, beyond = fitness_at(length), fitness_at(length - 1), fitness_at(length + 1)
    if revision.rule.parent_first:
        lengths = np.column_stack([length, size - length])
        ends = np.minimum(lengths, 2)
        kinds = np.column_stack([end, mine, fitness_at(length - 2), beyond])
        parents = log_parenthood(revision, kinds, np.hstack([ends, lengths - ends]))
        return parents[:, 0] - log(ends[:, 0])  # an end has one neighbor outside; a lone agent, two

    is_last = length == size - 1
    view = View(
        revision=revision,
        rule=process.rule_code(),
        slots=slots_for(process, 0),
        own=Players(mine[:, None]),
        options=Players(np.column_stack([end, beyond])),
        wanted=np.column_stack([np.ones_like(is_last), is_last]),
        weights=np.ones(2),
        total=2,
    )
    # Its mirror image at the arc's other end is another agent, unless it is the last.
    return LAWS[revision.rule.family].log_chance(view) + log(np.where(is_last, 1, 2) / size)
