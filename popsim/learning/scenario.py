"""A checked scenario of learners in a game."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from popsim.core.compiled import Integers
from popsim.core.workers import all_cores
from popsim.games.arrays import ARRAYS_FILE, save_arrays
from popsim.games.stochastic import StochasticGame
from popsim.learning.catalog import Participant
from popsim.learning.engine.rounds import FlatGame
from popsim.learning.keys import RoundsKeys
from popsim.learning.python_learner import PythonPrototype
from popsim.scenario.document import read_document
from popsim.scenario.scenario import Scenario
from popsim.scenario.schema import Section
from popsim.scenario.text import plain

_MOST_ROUNDS_RECORDED = 100_000  # by default, in all replicates together
_FEWEST_ROUNDS_RECORDED = 100  # in each of very many replicates


@dataclass(frozen=True, eq=False, repr=False)
class RoundsScenario(Scenario):
    """Any scenario that is played in rounds."""

    run: RoundsKeys
    seed: int

    @property
    def rounds(self) -> int:
        return self.run.rounds

    @property
    def replicates(self) -> int:
        return self.run.replicates

    @cached_property
    def record_every(self) -> int:
        room = max(_MOST_ROUNDS_RECORDED // self.replicates, _FEWEST_ROUNDS_RECORDED)
        return min(self.run.record_every or -(-self.rounds // room), self.rounds)

    @cached_property
    def recorded_rounds(self) -> Integers:
        """The first, the multiples of `record_every`, and the last."""
        between = np.arange(max(self.record_every, 2), self.rounds, self.record_every)
        return np.concatenate([[1], between, [self.rounds]])[: self.rounds]

    def shortened(self, replicates: int, rounds: int) -> Self:
        """Its first replicates up to that round, recorded as often as before."""
        document = read_document(self, {"run.replicates": replicates, "run.rounds": rounds})
        keys = {"replicates": replicates, "rounds": rounds, "record_every": self.record_every}
        return replace(self, document=document, run=self.run.model_copy(update=keys))

    def _run_settings(self) -> dict[str, object]:
        filled = {"record_every": self.record_every, "seed": self.seed}
        return self.run.model_dump(exclude={"workers"}) | filled


@dataclass(frozen=True, eq=False, repr=False)
class LearningScenario(RoundsScenario):
    game: StochasticGame
    game_settings: dict[str, object]
    game_keys: type[Section]  # declares those of the settings that are not the stage game's
    players: tuple[Participant, ...]

    @property
    def has_states(self) -> bool:
        """Whether the game was given by its states, and not as a matrix to repeat."""
        return "payoffs" not in self.game_settings

    @property
    def in_python(self) -> bool:
        return any(isinstance(player.learner, PythonPrototype) for player in self.players)

    @property
    def workers(self) -> int:
        """Threads would only take turns at a learner that is written in Python."""
        return 1 if self.in_python else self.run.workers or all_cores()

    def flat_game(self) -> FlatGame:
        return FlatGame.of(self.game, self.run.restarts)

    def best_replies(self, cell: int) -> list[bool]:
        """By player of a repeated game: whether its action in this cell is a best reply."""
        paid = self.game.rewards.reshape(*self.game.counts[:, 0], 2)
        row, column = divmod(cell, paid.shape[1])
        return (paid[row, column] == [paid[:, column, 0].max(), paid[row, :, 1].max()]).tolist()

    def describe(self) -> str:
        """The set-up in one line."""
        who = " against ".join(p.learner_name.removeprefix("python:") for p in self.players)
        parts = [who, "1 round" if self.rounds == 1 else f"{self.rounds:,} rounds"]
        if self.replicates > 1:
            parts.append(f"{self.replicates:,} replicates")
        return ", ".join(parts)

    def save(self, folder: Path) -> None:
        super().save(folder)
        if "arrays" in self.game_settings:
            save_arrays(self.game, folder / ARRAYS_FILE)

    def settings(self) -> dict[str, object]:
        players = {player.seat.name: player.settings() for player in self.players}
        return {"game": self.game_settings, **players, "run": self._run_settings()}


@dataclass(frozen=True, eq=False, repr=False)
class TournamentScenario(LearningScenario):
    entrants: tuple[dict[str, Participant], ...]  # by seat and name

    def settings(self) -> dict[str, object]:
        rows, columns = (
            plain([{"name": name} | entrant.settings() for name, entrant in seat.items()])
            for seat in self.entrants
        )
        listed = {"learners": rows, "column_learners": None if columns == rows else columns}
        run = self._run_settings() | {"record_every": None, "checkpoint_every": None}
        return {"game": self.game_settings, "tournament": listed, "run": run}
