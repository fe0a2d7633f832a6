"""One asynchronous event on a small network, in every placement of two strategies.

Bit `k` of a placement's number says whether node `k` holds a mutant. Arrays have a row for each
placement and a column for each node.
"""

from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from popsim.core.compiled import Booleans, Floats, Integers
from popsim.core.logs import NEVER, log, log_sum
from popsim.families.base.evaluation import Players, slots_for, values_of
from popsim.families.base.exact import View
from popsim.families.fertility import log_parenthood
from popsim.families.table import LAWS
from popsim.games.ties import fitness, grain_for, in_whole_units
from popsim.process import Process
from popsim.theory.chains.refusals import NoExactChainError, check_finite_state, check_one_at_a_time

MOST_NODES = 18  # time and memory double with each node; these take half a minute and 2 GB


def check_placements(process: Process) -> None:
    """The refusals, which take no time."""
    revision = process.revision
    check_one_at_a_time(revision)
    check_finite_state(process)
    if process.committed:
        raise NoExactChainError("the chain on a network does not include committed agents")
    if process.size > MOST_NODES:
        raise NoExactChainError(f"the network has more than {MOST_NODES} nodes")
    if not revision.rule.imitative:
        raise NoExactChainError("this rule brings back strategies that have died out")
    if revision.by_chance:
        raise NoExactChainError("on a network it needs 'expected' or 'total' fitness")


class Placements:
    """`play` gives fitness, and `imitation` says who can copy or replace whom."""

    def __init__(
        self, process: Process, play: csr_array, imitation: csr_array, mutant: int, resident: int
    ) -> None:
        self.process, self.revision, size = process, process.revision, process.size
        self._play, self._reach = play.toarray().astype(float), imitation.toarray().astype(float)
        self._strategies = resident, mutant
        self._mutant = (np.arange(2**size)[:, None] >> np.arange(size)) & 1 == 1
        self._mutants, self._degrees = self._mutant.sum(axis=1), (self._play > 0).sum(axis=0)
        self._tables, self._units = self._whole_tables() if process.game.fixed else ({}, 1.0)

        totals, self._games = np.zeros(self._mutant.shape), np.zeros(size)
        if process.game.fixed and not (self._play % 1).any():
            totals = totals.astype(np.int64)  # so that sums are exact
        for node, coplayers, weight in self._every_game():
            totals[:, node] += totals.dtype.type(weight) * self._payoffs(node, coplayers)
            self._games[node] += weight
        divisors = np.where(self._games > 0, self._games, 1)
        self._fitness = fitness(
            totals, divisors if self.revision.fitness == "expected" else 1, self._units, None
        )
        if totals.dtype == float:  # such sums tie on paper, but not in floats
            self._fitness = fitness(self._fitness, 1, 1.0, grain_for(self._fitness))

    def log_switches(self) -> Floats:
        """The chance that the next event changes a node's strategy."""
        if self.revision.rule.parent_first:
            return self._births()
        law = LAWS[self.revision.rule.family].log_chance
        logs = np.full(self._mutant.shape, NEVER)
        for node, weights in enumerate(self._reach.T):
            if len(peers := np.flatnonzero(weights)):
                logs[:, node] = law(self._view(node, peers))
        return logs - np.log(self.process.size)

    def _every_game(self) -> list[tuple[int, list[int], float]]:
        """Each as the node that earns from it, its co-players, and its weight."""
        game, itself = self.process.game, np.identity(self.process.size)
        if game.group_size:  # each node hosts a group of itself and those who reach it
            groups = [set(np.flatnonzero(hosted).tolist()) for hosted in (self._play + itself).T]
            return [(node, sorted(group - {node}), 1) for group in groups for node in group]
        weights = itself if game.field else self._play + self.revision.self_play * itself
        return [(node, [other], weights[other, node]) for other, node in np.argwhere(weights)]

    def _whole_tables(self) -> tuple[dict[int, Integers], float]:
        """By the number of co-players: the two strategies' table, all in the same whole units."""
        seats = sorted({len(coplayers) for _, coplayers, _ in self._every_game()} or {1})
        tables = [self.process.game.between(self._strategies, count).table for count in seats]
        side_by_side = tuple(tuple(chain(*rows)) for rows in zip(*tables, strict=True))
        most_games = int(self._play.sum(axis=0).max()) + self.process.size
        whole, units = in_whole_units(side_by_side, most_games)
        parts = np.split(whole, np.cumsum(np.add(seats, 1))[:-1], axis=1)
        return dict(zip(seats, parts, strict=True)), units

    def _payoffs(self, node: int, coplayers: list[int]) -> Floats | Integers:
        """By placement: what the node earns in one game."""
        game, size, seats = self.process.game, self.process.size, len(coplayers)
        is_mutant, met = self._mutant[:, node].astype(int), self._mutant[:, coplayers].sum(axis=1)
        if game.fixed:
            return self._tables[seats][is_mutant, met]
        # A formula is worked out once for each situation that arises before the invasion ends.
        shape = size + 1, 2, seats + 1
        situation = np.ravel_multi_index((self._mutants, is_mutant, met), shape)
        mutants, is_mutant, met = np.indices(shape).reshape(3, -1)
        arises = np.bincount(situation[1:-1], minlength=len(met)) > 0
        members = self._counts(met + is_mutant, seats + 1)
        slots = slots_for(self.process, self._counts(mutants, size), members)
        mine, theirs = np.take(self._strategies, is_mutant), np.take(self._strategies, met > 0)
        cases = mine if game.group_size else mine * len(game.strategies) + theirs
        own = Players(0.0, mine, self._degrees[node])
        other = Players(0.0, theirs, 0 if game.group_size else self._degrees[coplayers[0]])
        return values_of(game.program.code, cases, slots, own, other, arises)[situation]

    def _counts(self, mutants: Floats | Integers, total: float) -> Floats:
        """By strategy, on a new last axis."""
        residents, invaders = np.identity(len(self.process.strategies))[list(self._strategies)]
        return mutants[..., None] * invaders + (total - mutants[..., None]) * residents

    def _differs(self, node: int, peers: Integers) -> Booleans:
        return self._mutant[:, peers] != self._mutant[:, [node]]

    def _view(self, node: int, peers: Integers) -> View:
        process, weights = self.process, self._reach[peers, node]
        own, others = Players(self._fitness[:, [node]]), Players(self._fitness[:, peers])
        slots = slots_for(process, 0)
        if self.revision.per_game:
            games = np.maximum(self._games[node], self._games[peers])
            games = np.where(games > 0, games, 1)
            own, others = Players(own.fitness / games), Players(others.fitness / games)
        if self.revision.rule.program:
            strategies = np.take(self._strategies, self._mutant)
            own = Players(own.fitness, strategies[:, [node]], self._degrees[node])
            others = Players(others.fitness, strategies[:, peers], self._degrees[peers])
            nearby = self._counts((self._mutant[:, peers] @ weights / weights.sum())[:, None], 1)
            slots = slots_for(process, self._counts(self._mutants[:, None], process.size), nearby)
        return View(
            revision=self.revision,
            rule=process.rule_code(),
            slots=slots,
            own=own,
            options=others,
            wanted=self._differs(node, peers),
            weights=weights,
            total=weights.sum(),
        )

    def _births(self) -> Floats:
        """A node without any link is never a parent, and uses up its own share of the events."""
        reach = self._reach
        linked = (reach + reach.T).any(axis=0)
        logs = np.full(self._mutant.shape, NEVER)
        if not linked.any():
            return logs
        parents = log_parenthood(self.revision, self._fitness, linked) + log(linked.mean())
        for node, weights in enumerate(reach.T):
            peers = np.flatnonzero(weights)
            arrives = parents[:, peers] + log(weights[peers] / reach[peers].sum(axis=1))
            logs[:, node] = log_sum(np.where(self._differs(node, peers), arrives, NEVER))
        return logs
