"""Players that do not learn: finite-state strategies, the teacher, and stationary policies."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import rtoml

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.core.stream import weighted
from popsim.files.text import read_text
from popsim.games.arrays import state_number
from popsim.games.machines import Machine, always
from popsim.games.matrix import Game
from popsim.learning.protocol import CompiledLearner, Feedback, LearnerKeys, Seat, Turn
from popsim.learning.theory.commitment import pure_commitment
from popsim.learning.theory.markov import solve
from popsim.scenario.document import parse_toml
from popsim.scenario.machines import Fixed
from popsim.scenario.mixes import read_mix
from popsim.scenario.schema import key


class RunningMachine(CompiledLearner):
    mixes: Floats
    following: Integers
    state: Integers  # its one item is the machine's state

    @classmethod
    def of(cls, machine: Machine) -> "RunningMachine":
        return cls(
            mixes=np.array(machine.mixes, float),
            following=np.ascontiguousarray(machine.following, np.int64),
            state=np.zeros(1, np.int64),
        )

    def act(self, turn: Turn) -> int:
        return weighted(turn.stream, self.mixes[self.state[0]], 1.0)

    def learn(self, outcome: Feedback) -> None:
        states, owns, others = self.following.shape
        self.state[0] = self.following[
            min(self.state[0], states - 1),
            min(outcome.own, owns - 1),
            min(outcome.other, others - 1),
        ]

    def policy(self, seat: Seat) -> Floats | None:
        return self.mixes[0] if len(self.mixes) == 1 else None


class Teacher(Fixed):
    """The pure Stackelberg action (von Stackelberg 1934), always: `argmax_a u(a, reply(a))`."""

    def intended(self, stage: Game, key: str) -> Machine:
        action = pure_commitment(stage).mix.index(1)
        return Machine.stationary(always(action, len(stage.strategies)))


class Policy(CompiledLearner):
    starts: Integers  # by state: its first slot
    chances: Floats  # by slot

    def act(self, turn: Turn) -> int:
        mix = self.chances[self.starts[turn.state] : self.starts[turn.state + 1]]
        return weighted(turn.stream, mix, 1.0)

    def policy(self, seat: Seat) -> Floats:
        return self.chances


class OptimalKeys(LearnerKeys):
    """The optimal policy of an MDP (Bellman 1957) or of a zero-sum game (Shapley 1953).

    It attains `V(s) = max_p min_b sum_a p(a) (r(s, a, b) + discount * E[V(s')])`.
    """

    any_states = True
    any_players = True

    def build(self, seat: Seat) -> Policy:
        if not (solution := solve(seat.game)):
            raise ScenarioError(
                f"{seat.name}.learner: only an MDP or a zero-sum game has an optimal policy. "
                "Choose a learner, such as q-learning."
            )
        return Policy(
            starts=seat.game.slot_starts[seat.index].copy(), chances=solution.policies[seat.index]
        )


class PolicyKeys(LearnerKeys):
    """A stationary policy: in state `s` it draws its action from `policy[s]`."""

    any_states = True
    any_players = True

    policy: object = key(
        None, "Policy", "Mixes by state, a table of policies, or a saved policy. Default: uniform."
    )

    def build(self, seat: Seat) -> Policy:
        game, key = seat.game, f"{seat.name}.policy"
        starts = game.slot_starts[seat.index].copy()
        chances = np.zeros(starts[-1])
        if isinstance(self.policy, pd.DataFrame):
            self.policy = policy_by_state(self.policy, seat.name)
        if not isinstance(self.policy, Mapping | None):
            raise ScenarioError(f"{key}: give a table of mixes by state, a DataFrame or a path.")
        if self.policy is not None:
            numbers = {name: k for k, name in enumerate(game.states)}
            for name, typed in self.policy.items():
                state = state_number(name, numbers, key)
                mix = read_mix(typed, game.actions_in(state, seat.index), f"{key}.{name}")
                chances[starts[state] : starts[state + 1]] = mix
            if missing := [game.states[k] for k in game.live if game.states[k] not in self.policy]:
                raise ScenarioError(f"{key} has no mix for the state {missing[0]!r}. Add one.")
        return Policy(starts=starts, chances=game.normalized(chances, seat.index))


def policy_by_state(table: pd.DataFrame, player: str) -> dict[str, dict[str, float]]:
    """From a table such as a result's `policies`: that player's last, in the first replicate."""
    if not {"action", "probability"} <= set(table):
        raise ScenarioError(f"{player}.policy: use the columns state, action and probability.")
    if "player" in table and table["player"].nunique() > 1:
        table = table[table["player"] == player]
    for column, pick in (("replicate", "min"), ("round", "max")):
        if column in table:
            table = table[table[column] == table[column].agg(pick)]
    table = table[table["probability"] != 0]
    mixes: dict[str, dict[str, float]] = {}
    states = table["state"].tolist() if "state" in table else ["stage"] * len(table)
    chosen = zip(states, table["action"].tolist(), table["probability"].tolist(), strict=True)
    for state, action, chance in chosen:
        mixes.setdefault(str(state), {})[str(action)] = chance
    return mixes


def save_policy(table: pd.DataFrame, player: str, path: Path) -> None:
    text = rtoml.dumps({"policy": policy_by_state(table, player)})
    path.write_text(text, encoding="utf-8")


def load_policy(path: Path, player: str) -> object:
    """From a policy's file, or from the folder of a result."""
    path = path / policy_file(player) if path.is_dir() else path
    saved = parse_toml(read_text(path), str(path))
    if "policy" not in saved:
        raise ScenarioError(f"{player}.policy: {path} has no [policy]. Name a saved policy.")
    return saved["policy"]


def policy_file(player: str) -> str:
    return f"policy-{player}.toml"
