"""Playing the replicates of a learning scenario, and keeping what results are made from."""

from collections.abc import Mapping
from functools import partial
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from popsim.core.compiled import Floats, Integers
from popsim.core.memory import check_memory
from popsim.core.pace import Pace
from popsim.core.workers import Progress, run_tasks
from popsim.learning.engine.match import Look, Match
from popsim.learning.engine.rounds import FlatGame
from popsim.learning.scenario import LearningScenario
from popsim.results.interruption import largest_part

Name = TypeVar("Name")
Total = str | tuple[str, int]  # a name alone, or with the number of a player

TEXTBOOK_ROUNDS = 20  # as many as one would follow by hand
_CHECKPOINTS = 200  # enough for a smooth curve
_MOST_NUMBERS_KEPT = 10_000_000  # in a replicate's checkpoints; a large game gets fewer of them
_FEWEST_ROUNDS_KEPT = 10_000  # after Ctrl-C. Compiled learners play fewer in a moment
_BYTES_PER_ROW, _BYTES_PER_NUMBER = 80, 48  # with the tables, and the copy made while saving


def _spaced_checkpoints(scenario: LearningScenario) -> Integers:
    """The rounds after which the learners are looked at, evenly spaced on a log scale."""
    room = max(_MOST_NUMBERS_KEPT // _numbers_per_checkpoint(scenario), 2)
    if scenario.has_states:  # each point of a curve takes an exact best reply
        count = min(_CHECKPOINTS // 5, room)
        first = min(100, scenario.rounds // 10 + 1)
        spaced = np.geomspace(scenario.rounds, first, count).round().astype(np.int64)
        return np.union1d([0, scenario.rounds], spaced)
    if scenario.rounds <= min(_CHECKPOINTS, room):
        return np.arange(scenario.rounds + 1)
    count = min(_CHECKPOINTS, room)
    spaced = np.geomspace(TEXTBOOK_ROUNDS, scenario.rounds, count).round().astype(np.int64)
    return np.union1d(np.arange(TEXTBOOK_ROUNDS), spaced).clip(max=scenario.rounds)


def _numbers_per_checkpoint(scenario: LearningScenario) -> int:
    cells = 0 if scenario.has_states else len(scenario.game.rewards)
    return cells + 2 * int(scenario.game.counts.sum())


class History:
    """What `run` has seen of each replicate. The first axis of every array is the replicate.

    `log` has the cell of each recorded round. At each of the `checkpoints`, `cells` has the last
    cell, `visits` the count of each cell of a repeated game, and `seen` what the learners showed.
    `spaced` are the checkpoints that the user did not add. `final` has totals by name.
    """

    def __init__(self, scenario: LearningScenario, *, ends_only: bool = False) -> None:
        self.scenario, run = scenario, scenario.run
        self.spaced = np.array([0, run.rounds]) if ends_only else _spaced_checkpoints(scenario)
        self.checkpoints = self.spaced if ends_only else _checkpoints(scenario, self.spaced)
        logged = 1 if ends_only else len(scenario.recorded_rounds)
        self.log = np.empty((run.replicates, logged), np.int64)
        self.cells = np.empty((run.replicates, len(self.checkpoints)), np.int64)
        counted = 0 if scenario.has_states else len(scenario.game.rewards)
        self.visits = np.empty((*self.cells.shape, counted), np.int64)
        self.seen: Look = {}
        self._progress = Progress(run.rounds * run.replicates)

        # The run can be cut short after these rounds, so what is `final` is kept at each.
        first = 1 if scenario.in_python else min(_FEWEST_ROUNDS_KEPT, run.rounds)
        self._ends: list[int] = self.spaced[self.spaced >= first].tolist()
        self._at_ends: dict[Total, Floats] = {}
        self._reached = np.zeros(run.replicates, np.int64)  # the last of them that each has played

    @property
    def final(self) -> dict[Total, Floats]:
        end = self._ends.index(self.scenario.rounds)
        return {name: array[: len(self.log), end] for name, array in self._at_ends.items()}

    def run(self) -> Self:
        scenario = self.scenario
        record = partial(self._record, scenario.flat_game())
        workers = min(scenario.workers, scenario.replicates)
        run_tasks(record, scenario.replicates, workers, self._progress)
        return self

    def cut_short(self) -> str | None:
        """After Ctrl-C, become the history of a smaller scenario, and say what that is."""
        if not self._reached[0]:
            return None
        self._progress.wait_for_tasks()
        whole = self.scenario
        replicates, rounds = largest_part(self._reached)
        self.scenario = whole.shortened(replicates, rounds)
        self.checkpoints = self.checkpoints[self.checkpoints <= rounds]
        kept = np.s_[:replicates, : len(self.checkpoints)]
        self.cells, self.visits = self.cells[kept], self.visits[kept]
        self.seen = {name: array[kept] for name, array in self.seen.items()}
        self.log = self.log[:replicates, : len(self.scenario.recorded_rounds)]
        self.log[:, -1] = self.cells[:, -1]
        return (
            f"{replicates:,} of {whole.replicates:,} replicates, up to round {rounds:,} of "
            f"{whole.rounds:,}"
        )

    def _record(self, flat_game: FlatGame, replicate: int) -> None:
        match = Match(self.scenario, replicate, self.log[replicate], flat_game)
        pace = Pace(self._progress)
        for row, stop in enumerate(self.checkpoints.tolist()):
            pace.advance(match.advance, match.played, stop)
            self.cells[replicate, row] = match.cell
            if not self.scenario.has_states:
                self.visits[replicate, row] = match.visits
            _keep(self.seen, self.cells.shape, (replicate, row), match.look())
            if stop in self._ends:
                self._note_end(match, replicate)
        self.log[replicate, -1] = match.cell

    def _note_end(self, match: Match, replicate: int) -> None:
        end: dict[Total, ArrayLike] = {
            "discounted": match.discounted,
            "earned": match.visits @ match.game.rewards,
            "episodes": match.episodes,
            "unchanged_since": match.unchanged_since,
            "steady": match.played == self.scenario.rounds and match.steady(),  # which is slow
        }
        end |= {("counts", k): match.action_counts(k) for k in range(len(match.learners))}
        place = replicate, self._ends.index(match.played)
        _keep(self._at_ends, (len(self.log), len(self._ends)), place, end)
        self._reached[replicate] = match.played

    def shown(self, name: str) -> dict[int, Floats]:
        """The arrays in `seen` of that name, by the players that show one."""
        players = range(len(self.scenario.players))
        return {k: self.seen[name, k] for k in players if (name, k) in self.seen}


def _checkpoints(scenario: LearningScenario, spaced: Integers) -> Integers:
    """With those that the user asked for. Refuses a run whose records cannot fit."""
    run = scenario.run
    every = run.checkpoint_every or run.rounds
    rows = run.rounds // scenario.record_every * len(scenario.players)
    numbers = (len(spaced) + run.rounds // every) * _numbers_per_checkpoint(scenario)
    check_memory(
        {
            "run.replicates, or raise run.record_every": run.replicates * rows * _BYTES_PER_ROW,
            "run.replicates, or raise run.checkpoint_every": (
                run.replicates * numbers * _BYTES_PER_NUMBER
            ),
        }
    )
    return np.union1d(spaced, np.arange(0, run.rounds, every))


def _keep(
    arrays: dict[Name, Floats],
    shape: tuple[int, ...],
    place: tuple[int, int],
    values: Mapping[Name, ArrayLike],
) -> None:
    for name, value in values.items():
        if name not in arrays:  # `setdefault` is atomic, so two threads agree on the array
            arrays.setdefault(name, np.empty(shape + np.shape(value), np.asarray(value).dtype))
        arrays[name][place] = value
