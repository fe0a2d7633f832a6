"""Rest points of a rule such as `(other - own)+`, at which all strategies in use tie.

Runs then switch at a rate that grows with their distance from the point, on whichever side, which
no linear theory follows. A path that only passes a kink is there too briefly to matter.
"""

from dataclasses import replace

import numpy as np

from popsim.core.compiled import Booleans, Floats
from popsim.core.formulas.calculus import ZERO, switches
from popsim.core.formulas.intervals import EVERYTHING, NoValueError, enclosure, holds_zero
from popsim.core.formulas.scope import FITNESS, Formula, kinds_in, names_of
from popsim.core.formulas.syntax import Tree
from popsim.process import Process
from popsim.theory.dynamic import MeanDynamic

_GAP = 1e-4  # of the range of fitness: across it a smooth rule is straight
# Switches at the band's edge, over births and deaths. Fewer widen it by under a twentieth.
_DROWNED = 0.25


def rests_at_kink(dynamic: MeanDynamic, path: Floats, times: Floats, reach: Floats) -> Booleans:
    """By row of `path`: whether such a point lies within `reach` of each share and variable."""
    process, revision, count = dynamic.process, dynamic.process.revision, dynamic.count
    # Chance meetings smooth a kink.
    if dynamic.by_chance or not len(path) or not _has_kink(dynamic):
        return np.zeros(len(path), bool)
    units = np.ones(path.shape)  # what turns a change of shares into one of the state
    if process.changes_numbers:
        together = np.equal.outer(process.population_of, process.population_of)
        units[:, :count] = (path[:, :count] @ together).clip(1)
    reach, shares = reach / units, dynamic.shares(path)
    width = reach[:, :count].max(axis=1, keepdims=True)
    selection = MeanDynamic(_with_only_its_rule(process))
    here = selection.velocity(path, times) / units
    response, repels = np.zeros(path.shape), np.zeros(len(path), bool)
    for k, unit in enumerate(np.identity(path.shape[1])):
        offset = reach * unit
        if k < count:
            own = shares * (process.population_of == process.population_of[k])
            offset[:, :count] = np.minimum(width, 1) * (unit[:count] - own)
        change = selection.velocity(path + offset * units, times) / units - here
        response = np.maximum(response, np.abs(change))
        repels |= (change * offset)[:, :count].sum(axis=1) > 0
    rests = np.abs(here[:, :count]).max(axis=1) < response[:, :count].max(axis=1)
    fed_back = "environment" in process.reads
    if fed_back:
        rests &= (np.abs(here) <= response)[:, count:].all(axis=1)
    if process.changes_numbers and revision.rule.replicator:  # only its noise has the kink
        turnover = shares * dynamic.births_and_deaths(path, times).sum(axis=1)
        rests &= response[:, :count].max(axis=1) > _DROWNED * turnover.max(axis=1)
    # On a line, runs come to a halt at an attracting tie, unless something carries them through.
    dimension = (shares - dynamic.committed > width).sum(axis=1) - len(process.sizes)
    carried = bool(revision.mutation or fed_back or process.changes_numbers)
    return rests & ((dimension > 1) | (dimension == 1) & (repels | carried))


def _with_only_its_rule(process: Process) -> Process:
    """Without mutation, and with rates of birth and death that are 0."""
    revision, rates = replace(process.revision, mutation=0.0, mutation_matrix=None), process.rates
    if rates:
        never = (Formula("rates", "0", ZERO),) * len(process.strategies)
        rates = replace(rates, formulas=dict.fromkeys(rates.formulas, never))
    return replace(process, revision=revision, rates=rates)


def _has_kink(dynamic: MeanDynamic) -> bool:
    """Whether the rule's slope differs between a slightly better and a slightly worse payoff."""
    rule = dynamic.process.revision.rule
    if rule.program:
        found = (switch for case in rule.program.cases for switch in switches(case.tree))
        return any(_is_zero_at_a_tie(switch.argument) for switch in found)
    return rule.kinked if rule.built_in else _function_has_kink(dynamic.process)


def _is_zero_at_a_tie(argument: Tree) -> bool:
    """Whether it compares the two fitnesses, and can vanish wherever they are equal."""
    if not kinds_in(argument) >= FITNESS:
        return False
    box = {name: (1.0, 1.0) if name.kind in FITNESS else EVERYTHING for name in names_of(argument)}
    try:
        return holds_zero(enclosure(argument, box))
    except NoValueError:
        return True


def _function_has_kink(process: Process) -> bool:
    """A Python function has no formula to read, so this takes its slopes on both sides of a tie."""
    rule, ranges = process.revision.rule, process.fitness_ranges()
    assert rule.function
    constants = process.revision.constants(ranges[0])
    lowest, highest = ranges[0] if np.isfinite(ranges[0]).all() else (0.0, 2.0)
    own, gap = (lowest + highest) / 2, (highest - lowest) * _GAP
    try:
        worse, same, better = (rule.function(own, own + k * gap, *constants) for k in (-1, 0, 1))
    except (ArithmeticError, ValueError):  # it need not be defined at every fitness
        return False
    return abs(better - 2 * same + worse) > abs(better - worse) / 2 > 0
