"""The pair approximation: an agent's neighbors are taken as independent, given its own kind.

The state is the symmetric matrix `pairs`: the chance that a drawn link leads from kind `i` to `j`.
"""

import math

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.formulas.scope import FITNESS
from popsim.families.base.neighborhoods import Neighborhoods, kinds_of
from popsim.families.births import HOPELESS, RACE_STEP
from popsim.families.fertility import Fertility
from popsim.families.table import LAWS
from popsim.games.compositions import count_compositions
from popsim.process import Process
from popsim.rules.rule import Family
from popsim.theory.solver import Accuracy, lsoda

MOST_NEIGHBORHOODS = 700  # over all kinds of agents: 4 strategies with 8 neighbors, or 5 with 4
_MOST_MARKS = 300_000  # in the races of all neighborhoods together
_LOCAL = FITNESS | {"nearby", "own.strategy", "other.strategy", "own.degree", "other.degree"}
# Far finer than the approximation itself, and than one agent's share.
_ACCURACY = Accuracy(relative=1e-6, units=np.array(1e-5))
_AT_REST = 1e-12  # the relative change in a step that rounding alone explains
# Up to this chance to revise in a step, so many steps are solved as a flow, which is quicker.
_SMALL_STEP, _MANY_STEPS = 0.1 + 1e-12, 500


def has_pair_approximation(process: Process) -> bool:
    degrees, revision = process.degrees, process.revision
    if not (degrees and degrees.regular and degrees.plain and degrees.neighbors[0]):
        return False
    kinds = len(kinds_of(process))
    neighborhoods = kinds * count_compositions(kinds, degrees.neighbors[0])
    return (
        process.game.two_player is not None
        and not (revision.by_chance or revision.rule.against_mean)
        and revision.rule.reads <= _LOCAL
        and neighborhoods <= MOST_NEIGHBORHOODS
        and neighborhoods * _marks_of_race(process, neighborhoods) <= _MOST_MARKS
    )


def _marks_of_race(process: Process, neighborhoods: int) -> float:
    """How many steps its span of log time takes, which grows with the strength of selection."""
    rule = process.revision.rule
    if rule.family is not Family.REPRODUCTION or rule.parent_first:
        return 0.0
    lowest, highest = map(Fertility.of(process.revision).log2, process.fitness_ranges()[0])
    return min((highest - lowest) * np.log(2), HOPELESS * neighborhoods) / RACE_STEP


class PairApproximation:
    def __init__(self, process: Process) -> None:
        self._tables = tables = Neighborhoods(process)
        self._law = LAWS[process.revision.rule.family].pair_law(tables)
        self._revision, kinds, count = process.revision, tables.kinds, len(process.strategies)
        self._mutation = np.pad(process.mutation_matrix[kinds], ((0, 0), (0, len(kinds) - count)))
        self._one, self._revises = np.identity(len(kinds)), np.arange(len(kinds)) < count

    def rates(self, pairs: Floats) -> Floats:
        """At `[i, j, k]`: how fast, per revision, an `i` beside a `j` turns into a `k`."""
        shares = pairs.sum(axis=1, keepdims=True)
        others = self._tables.chances_of_others(pairs / np.where(shares > 0, shares, 1))
        given = self._law(others, pairs)[:, self._tables.joined]
        rates = (others[:, None, None] @ given)[:, :, 0] @ self._mutation
        rates -= rates.sum(axis=2, keepdims=True) * self._one[:, None]
        return rates * self._revises[:, None, None]

    def change(self, pairs: Floats, together: float = 0.0) -> Floats:
        """Per revision of each agent, if they revise `together` with this chance in each step."""
        rates = self.rates(pairs)
        flows = pairs[:, :, None] * rates
        one_end = flows.sum(axis=0)
        both_ends = together * np.einsum("ijk,jil->kl", flows, rates) if together else 0.0
        return one_end + one_end.T + both_ends

    def path(self, pairs: Floats, dt: float, steps: Integers, evaluations: float) -> Floats:
        """The state after these rising numbers of steps. NaN once `evaluations` are spent."""
        revisions = self._revision.alpha * dt
        together = 0.0 if self._revision.in_turns else revisions
        if together > _SMALL_STEP or (together and steps[-1] <= _MANY_STEPS):
            return self._iterate(pairs, together, steps, evaluations)
        return self._solve(pairs, together, np.multiply(steps, revisions), evaluations)

    def _iterate(self, pairs: Floats, together: float, steps: Integers, most: float) -> Floats:
        path, done = np.full((len(steps), *pairs.shape), np.nan), 0
        for row, stop in enumerate(steps):
            while done < stop:
                if done > most:
                    return path
                change = self.change(pairs, together)
                rests = (np.abs(change) <= _AT_REST * pairs).all()
                pairs = _proper(pairs + together * change)
                done = steps[-1] if rests else done + 1
            path[row] = pairs
        return path

    def _solve(self, start: Floats, together: float, times: Floats, most: float) -> Floats:
        # The solver's rounding must not bring in a strategy that the rule cannot.
        arrives = self._revision.mutation or not self._revision.rule.imitative
        played = np.isin(self._tables.kinds, self._tables.kinds[start.any(axis=1)]) | bool(arrives)
        followed = np.nonzero(np.triu(np.outer(played, played)))
        until, evaluations = math.inf, 0

        def matrix(state: Floats) -> Floats:
            pairs = np.zeros(start.shape)
            pairs[followed] = pairs[followed[::-1]] = state
            return _proper(pairs)

        def derivative(state: Floats, time: float) -> Floats:
            nonlocal until, evaluations
            evaluations += 1
            if evaluations > most:
                until = min(until, time)  # the solver cannot be stopped, but ends soon at rest
                return np.zeros(len(state))
            return self.change(matrix(state), together)[followed]

        states, report = lsoda(derivative, start[followed], np.append(0, times), _ACCURACY, 2**31)
        path = np.full((len(times), *start.shape), np.nan)
        for row, time in enumerate(times):
            if time and not time <= report["tcur"][row] < until:
                break
            path[row] = matrix(states[row + 1])
        return path


def _proper(pairs: Floats) -> Floats:
    pairs = np.maximum(pairs + pairs.T, 0.0)
    return pairs / pairs.sum()
