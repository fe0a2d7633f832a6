"""Q-learning over joint actions: minimax-Q, Nash-Q, friend-Q and correlated-Q.

They differ only in how they value a state from its Q values.
"""

from typing import ClassVar

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.core.stream import below, uniform, weighted
from popsim.learning.learners.q_learning import Decay, ValueKeys
from popsim.learning.protocol import CompiledLearner, Feedback, Seat, Turn
from popsim.learning.theory.simplex import Tableau
from popsim.learning.theory.stage_solvers import Correlated, Foe, Friend, Nash, Stage, StageSolver


class JointQ(CompiledLearner):
    solver: StageSolver
    side: int  # 0 if its own actions are the rows of its tables
    slot_starts: Integers  # by side and state
    cell_starts: Integers
    q: Floats  # by side and cell
    worth: Floats  # by side and state
    mixes: Floats  # by side and slot
    joint: Floats  # by cell; empty unless it correlates
    tries: Integers  # by cell
    visits: Integers  # by state
    discount: float
    rate: Decay
    exploration: Decay

    def slots_on(self, side: int, state: int) -> slice:
        return slice(self.slot_starts[side, state], self.slot_starts[side, state + 1])

    def act(self, turn: Turn) -> int:
        mix = self.mixes[self.side][self.slots_on(self.side, turn.state)]
        visits = self.visits[turn.state]
        if visits == 0 or uniform(turn.stream) < self.exploration.after_visits(visits):
            return below(turn.stream, len(mix))
        if not len(self.joint):
            return weighted(turn.stream, mix, 1.0)
        first = self.cell_starts[turn.state]
        left = turn.signal
        cell = 0
        for candidate in range(self.cell_starts[turn.state + 1] - first):
            cell = candidate if left >= 0.0 and self.joint[first + candidate] > 0.0 else cell
            left -= self.joint[first + candidate]
        width = self.slot_starts[1, turn.state + 1] - self.slot_starts[1, turn.state]
        return cell % width if self.side else cell // width

    def learn(self, outcome: Feedback) -> None:
        state = outcome.state
        row, column = outcome.own, outcome.other
        if self.side:
            row, column = column, row
        rows = self.mixes[0][self.slots_on(0, state)]
        columns = self.mixes[1][self.slots_on(1, state)]
        first, end = self.cell_starts[state], self.cell_starts[state + 1]
        cell = first + row * len(columns) + column
        rate = self.rate.after_visits(self.tries[cell])
        for side in range(2):
            reward = outcome.reward if side == self.side else outcome.other_reward
            target = reward + self.discount * self.worth[side, outcome.next_state]
            self.q[side, cell] += rate * (target - self.q[side, cell])
        self.tries[cell] += 1
        self.visits[state] += 1
        stage = Stage(
            row_payoffs=self.q[0][first:end],
            column_payoffs=self.q[1][first:end],
            row_mix=rows,
            column_mix=columns,
            joint=self.joint[first:end],
        )
        self.worth[0, state], self.worth[1, state] = self.solver.solve_stage(stage)

    def policy(self, seat: Seat) -> Floats:
        slots = self.slot_starts[self.side, -1]
        return seat.game.normalized(self.mixes[self.side, :slots], seat.index)

    def values(self, seat: Seat) -> Floats:
        return self.worth[self.side]

    def signals(self) -> Floats | None:
        return self.joint if len(self.joint) else None


class _JointKeys(ValueKeys):
    most_actions: ClassVar[int] = 1_024  # keeps the solving after each round to milliseconds

    def _solver(self, seat: Seat, height: int, width: int) -> StageSolver:
        raise NotImplementedError

    def _side(self, seat: Seat) -> int:
        """Two learners that keep their tables the same way round pick the same equilibrium."""
        return seat.index

    def build(self, seat: Seat) -> JointQ:
        game, side = seat.game, self._side(seat)
        if game.counts.max() > self.most_actions:
            raise ScenarioError(
                f"{seat.name}.learner: {self.learner} solves a game after every round, with at "
                f"most {self.most_actions} actions a player. Use fewer, or q-learning."
            )
        order = [0, 1] if side == seat.index else [1, 0]
        solver = self._solver(seat, *game.counts.max(axis=1)[order].tolist())
        rate, exploration = self._schedules(seat)
        cells = len(game.rewards)
        q = np.zeros((2, cells))
        if self.initial_value:  # untouched zeros take no memory
            q += self.initial_value
        return JointQ(
            solver=solver,
            side=side,
            slot_starts=game.slot_starts[order],
            cell_starts=game.cell_starts,
            q=q,
            worth=np.where(game.counts > 0, float(self.initial_value), 0.0),
            mixes=np.zeros((2, game.slot_starts.max())),
            joint=np.zeros(cells if isinstance(solver, Correlated) else 0),
            tries=np.zeros(cells, np.int64),
            visits=np.zeros(len(game.states), np.int64),
            discount=float(game.discount),
            rate=rate,
            exploration=exploration,
        )


class MinimaxQKeys(_JointKeys):
    """Minimax-Q (Littman 1994): `V(s) = max_p min_b sum_a p(a) Q(s, a, b)`.

    `Q(s, a, b) += rate * (r + discount * V(s') - Q(s, a, b))`.
    """

    most_actions = 200

    def _side(self, seat: Seat) -> int:
        return 0

    def _solver(self, seat: Seat, height: int, width: int) -> Foe:
        return Foe(tableau=Tableau.of_size(height, width))


class FriendQKeys(_JointKeys):
    """Friend-Q (Littman 2001): minimax-Q's update, with `V(s) = max_(a, b) Q(s, a, b)`."""

    def _solver(self, seat: Seat, height: int, width: int) -> Friend:
        return Friend(side=seat.index)


class NashQKeys(_JointKeys):
    """Nash-Q (Hu and Wellman 2003): minimax-Q's update, of a `Q` for each player.

    `V(s) = sum_(a, b) p(a) q(b) Q(s, a, b)`, where `(p, q)` is a Nash equilibrium of the two.
    """

    most_actions = 50

    def _solver(self, seat: Seat, height: int, width: int) -> Nash:
        return Nash(rows=Tableau.of_size(width, height), columns=Tableau.of_size(height, width))


class CorrelatedQKeys(_JointKeys):
    """Correlated-Q (Greenwald and Hall 2003): minimax-Q's update, of a `Q` for each player.

    `V(s) = sum_(a, b) p(a, b) Q(s, a, b)`, for the correlated equilibrium `p` of greatest total.
    """

    most_actions = 12

    def _solver(self, seat: Seat, height: int, width: int) -> Correlated:
        return Correlated.of_size(height, width)
