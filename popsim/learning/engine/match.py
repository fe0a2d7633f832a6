"""One replicate of a learning scenario, as it stands between rounds."""

from contextlib import suppress
from copy import deepcopy

import numpy as np

from popsim.core.compiled import Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.core.stream import Purpose, new_generator, new_stream
from popsim.games.stochastic import sums_by
from popsim.learning.engine.binding import bind
from popsim.learning.engine.rounds import CLOCK, SEAT, FlatGame, play
from popsim.learning.protocol import LearnerKeys, Learning
from popsim.learning.python_learner import PythonLearner, PythonPrototype
from popsim.learning.scenario import LearningScenario
from popsim.learning.theory.empirical import FEWEST_ROUNDS_JUDGED

Look = dict[tuple[str, int], Floats]  # by the name of what is shown, and the player
_ROUNDS_AHEAD = 1_000  # outlasts a short script or a wait for a defection, and takes no time


class Match:
    """`log` receives the cells of the scenario's recorded rounds, for as long as it has room.

    Replicates of a large game should share one `flat_game`.
    """

    def __init__(
        self,
        scenario: LearningScenario,
        replicate: int = 0,
        log: Integers | None = None,
        flat_game: FlatGame | None = None,
    ) -> None:
        self.scenario, self.game = scenario, scenario.game
        self._flat_game = flat_game or scenario.flat_game()
        self.log = np.empty(0, np.int64) if log is None else log
        self.visits = np.zeros(len(self.game.rewards), np.int64)  # by cell
        key = scenario.seed, replicate, Purpose.STEPS
        places = range(len(scenario.players))
        self.learners: list[Learning] = []
        for place, player in enumerate(scenario.players):
            assert player.learner is not None  # loading refuses a class that a file only names
            if isinstance(player.learner, PythonPrototype):
                self.learners.append(player.learner.started(new_generator(*key, place)))
            else:
                self.learners.append(deepcopy(player.learner))
        self._streams = np.concatenate([new_stream(*key, place) for place in places])
        self._seats = np.zeros(len(places), SEAT)
        self._clock = np.zeros(1, CLOCK)
        self._seats["errors"] = [player.keys.errors for player in scenario.players]
        first = {"state": -1, "cell": -1, "next_log": 1, "weight": 1, "stream": new_stream(*key)}
        for field, value in first.items():
            self._clock[field] = value
        self._bind()
        self.advance(0)  # draws the starting state

    def reseed(self, seed: int, replicate: int) -> None:
        key = seed, replicate, Purpose.STEPS
        self._clock["stream"] = new_stream(*key)
        for place, learner in enumerate(self.learners):
            self._streams[place] = new_stream(*key, place)[0]
            if isinstance(learner, PythonLearner):
                learner.learner.rng = new_generator(*key, place)

    def _bind(self) -> None:
        self._bindings = [
            each.bind() if isinstance(each, PythonLearner) else bind(each) for each in self.learners
        ]
        for field in ("learner", "act", "learn"):
            self._seats[field] = [getattr(binding, field) for binding in self._bindings]
        self._seats["stream"] = self._streams.ctypes.data + 8 * np.arange(len(self._streams))

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_bindings"}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._bind()  # a copy's arrays lie elsewhere

    def advance(self, until: int) -> None:
        """Play until so many rounds are done."""
        game, every = self._flat_game, self.scenario.record_every
        play(game, self._seats, self._clock, self.visits, self.log, every, until)
        for learner, player in zip(self.learners, self.scenario.players, strict=True):
            learner.check(player.seat, self.played)

    @property
    def played(self) -> int:
        return self._clock["played"].item()

    @property
    def state(self) -> int:
        """That of the next round."""
        return self._clock["state"].item()

    @property
    def cell(self) -> int:
        """That of the last round, or -1 before the first."""
        return self._clock["cell"].item()

    @property
    def unchanged_since(self) -> int:
        """The first round of the latest stretch of equal rounds."""
        return self._clock["changed"].item()

    @property
    def episodes(self) -> int:
        """How often play has reached a terminal state."""
        return self._clock["episodes"].item()

    @property
    def discounted(self) -> Floats:
        """By player: the discounted sum of payoffs, up to the first terminal state or restart."""
        return self._seats["discounted"].copy()

    def action_counts(self, player: int) -> Floats:
        """By the player's action names, over all states."""
        labels = self.game.labels[player][self.game.slot_of_cell[player]]
        return sums_by(labels, self.visits, len(self.game.actions[player]))

    def policy(self, player: int) -> Floats:
        """The learner's own policy, or else how often it has played each action in each state."""
        policy = self.learners[player].policy(self.scenario.players[player].seat)
        if policy is not None:
            return policy
        played = sums_by(self.game.slot_of_cell[player], self.visits)
        return self.game.normalized(played, player)

    def look(self) -> Look:
        """Everything that the learners show. The arrays change as play goes on."""
        has_states = self.scenario.has_states
        look: Look = {}
        for index, player in enumerate(self.scenario.players):
            learner = self.learners[index]
            shown = {
                "beliefs": learner.beliefs(),
                "policy": self.policy(index) if has_states else learner.policy(player.seat),
                "values": learner.values(player.seat),
                "signals": learner.signals() if has_states else None,
            }
            look |= {(name, index): array for name, array in shown.items() if array is not None}
        return look

    def steady(self) -> bool:
        """Whether one pair of actions fills the second half of a repeated game, and will go on."""
        if self.played < 10 or self.unchanged_since > self.played / 2 or self.scenario.has_states:
            return False
        # One stretch of a cycle can fill most of a run, but someone is not best responding in it.
        replies = zip(self.scenario.players, self.scenario.best_replies(self.cell), strict=True)
        for player, is_best_reply in replies:
            if isinstance(player.keys, LearnerKeys) and player.keys.myopic and not is_best_reply:
                return False
        if self.scenario.in_python:  # a user's class must see no rounds but those of the run
            return self.played >= FEWEST_ROUNDS_JUDGED
        shared = {id(part): part for part in (self.scenario, self.game, self._flat_game)}
        ahead = deepcopy(self, shared | {id(self.log): self.log[:0]})
        with suppress(ScenarioError):  # a Bayesian that is surprised
            ahead.advance(self.played + _ROUNDS_AHEAD)
            return ahead.unchanged_since == self.unchanged_since
        return False
