"""Games with states, in flat arrays. A repeated game has one state, and an MDP one player.

A *slot* is one action of one player in one state. A *cell* is one joint action in one state, with
the last player's action changing fastest. A terminal state has neither.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from popsim.core.compiled import Floats, Integers
from popsim.games.matrix import Game


def player_names(count: int) -> tuple[str, ...]:
    return ("row", "column", *(f"player{k}" for k in range(3, count + 1)))[:count]


def offsets(counts: Integers) -> Integers:
    """Where each of some consecutive stretches begins, and where the last one ends."""
    return np.insert(np.cumsum(counts, axis=-1), 0, 0, axis=-1)


def sums_by(groups: Integers, numbers: Floats | Integers, least_groups: int = 0) -> Floats:
    """By group, the sum of the numbers that belong to it."""
    return np.asarray(np.bincount(groups, numbers, least_groups), float)


def cell_payoffs(stage: Game) -> Floats:
    return np.column_stack([stage.matrix.ravel(), stage.swapped().matrix.T.ravel()])


class Board(NamedTuple):
    """How to draw a game on squares, which are numbered row by row. Terminal states come last."""

    rows: tuple[str, ...]  # a mark for each square
    squares: Integers  # by state and player
    ball: Integers  # by state: the player that has it, or -1


@dataclass(frozen=True, eq=False, repr=False)
class StochasticGame:
    states: tuple[str, ...]
    actions: tuple[tuple[str, ...], ...]  # by player: the names that it has in any state
    counts: Integers  # by player and state: the number of actions
    labels: tuple[Integers, ...]  # by player and slot: a position in `actions`
    rewards: Floats  # by cell and player
    transitions: csr_array  # by cell and next state
    start: Floats  # by state: the chance that play begins there
    discount: float
    stage: Game | None = None  # of a repeated game
    board: Board | None = None

    @classmethod
    def repeating(cls, stage: Game, discount: float) -> "StochasticGame":
        return cls(
            states=("stage",),
            actions=(stage.strategies, stage.column_strategies),
            counts=np.array(stage.matrix.shape).reshape(2, 1),
            labels=tuple(map(np.arange, stage.matrix.shape)),
            rewards=cell_payoffs(stage),
            transitions=csr_array(np.ones((stage.matrix.size, 1))),
            start=np.ones(1),
            discount=discount,
            stage=stage,
        )

    @cached_property
    def players(self) -> tuple[str, ...]:
        return player_names(len(self.actions))

    @cached_property
    def zero_sum(self) -> bool:
        return len(self.players) == 2 and not self.rewards.sum(axis=1).any()

    @cached_property
    def live(self) -> Integers:
        """The states that are not terminal."""
        return np.flatnonzero(self.counts[0])

    @cached_property
    def slot_starts(self) -> Integers:
        """By player and state."""
        return offsets(self.counts)

    @cached_property
    def cell_starts(self) -> Integers:
        return offsets(self.counts.prod(axis=0))

    @cached_property
    def state_of_cell(self) -> Integers:
        return np.repeat(np.arange(len(self.states), dtype=np.int32), np.diff(self.cell_starts))

    @cached_property
    def state_of_slot(self) -> tuple[Integers, ...]:
        """By player."""
        return tuple(np.repeat(np.arange(len(self.states)), counts) for counts in self.counts)

    @cached_property
    def slot_of_cell(self) -> tuple[Integers, ...]:
        """By player."""
        state = self.state_of_cell
        rest, slots = np.arange(len(state)) - self.cell_starts[state], []
        for player in reversed(range(len(self.players))):
            rest, action = np.divmod(rest, self.counts[player, state])
            slots.append((self.slot_starts[player, state] + action).astype(np.int32))
        return tuple(reversed(slots))

    def actions_in(self, state: int, player: int) -> tuple[str, ...]:
        first, end = self.slot_starts[player, state : state + 2]
        return tuple(self.actions[player][label] for label in self.labels[player][first:end])

    def normalized(self, weights: Floats, player: int) -> Floats:
        """A policy from weights by slot. It is uniform in a state where all weights are 0."""
        state = self.state_of_slot[player]
        weights = np.where(sums_by(state, weights)[state] == 0, 1.0, weights)
        return weights / sums_by(state, weights)[state]

    def greatest(self, by_slot: Floats, player: int) -> Floats:
        """By state, the greatest of its slots' numbers, or 0 if it is terminal."""
        greatest = np.zeros(len(self.states))
        greatest[self.live] = np.maximum.reduceat(by_slot, self.slot_starts[player, self.live])
        return greatest

    def greedy(self, by_slot: Floats, player: int) -> Floats:
        """The policy that is uniform over each state's best slots."""
        best = by_slot == self.greatest(by_slot, player)[self.state_of_slot[player]]
        return self.normalized(best.astype(float), player)

    def __repr__(self) -> str:
        players = "1 player" if len(self.players) == 1 else f"{len(self.players)} players"
        states = "1 state" if len(self.states) == 1 else f"{len(self.states):,} states"
        return f"{players}, {states}, discount {self.discount:g}"
