"""Runs as the app plays them: a step goes to the next of a few hundred stops on a log scale."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from popsim.core.compiled import Integers
from popsim.core.pace import Pace
from popsim.learning.cournot import RULES, Competition, CournotScenario
from popsim.learning.model import LearningModel
from popsim.learning.scenario import LearningScenario, RoundsScenario
from popsim.learning.studies.report import DISTANCES
from popsim.learning.studies.stochastic_play import measure
from popsim.learning.theory.empirical import classify_play, distances, standings
from popsim.learning.theory.evaluation import PolicyEvaluator

Line = tuple[str, str]  # a player, or empty, and what is measured of it
Point = dict[str, dict[Line, float]]  # by chart
COLUMNS = ["round", "chart", "player", "line", "value", "state"]
Row = tuple[int, str, str, str, float, str]

_STOPS = 300
_SECONDS_A_STEP = 0.1  # a step that takes longer ends early, and the next one carries on


class Move(NamedTuple):
    """One player's part in a round. Before the first, it has no action and no payoff."""

    action: str | None
    payoff: float | None
    beliefs: pd.Series | None


class Live:
    """`points` holds what the charts show after each of `stops` that has been reached."""

    every_round_until = 20
    players: tuple[str, ...] = ()

    def __init__(self, scenario: RoundsScenario) -> None:
        rounds, self.seed = scenario.rounds, scenario.seed
        self.stops: Integers = self._stops_to(rounds, 1, _STOPS)
        self.points: list[Point] = []
        self.played, self._pace = 0, Pace(stride=16, seconds=_SECONDS_A_STEP / 4)

    def step(self) -> None:
        stop = int(self.stops[len(self.points)])
        self.played = self._pace.advance(self._advance, self.played, stop, _SECONDS_A_STEP)
        if self.played == stop:
            self.points.append(self.look())

    def extend(self, rounds: int) -> None:
        self.stops = np.union1d(self.stops, self._stops_to(rounds, self.stops[-1], _STOPS // 10))

    def _stops_to(self, last: int, first: int, count: int) -> Integers:
        """Every round at first, and then `count` more."""
        few = last - first <= _STOPS
        dense = np.arange(first, last if few else min(self.every_round_until, last))
        spaced = np.geomspace(first + len(dense), last, count).round().astype(np.int64)
        return np.union1d(dense, spaced)

    def rows(self) -> Iterator[Row]:
        """For the table of its data."""
        for played, point in zip(self.stops, self.points, strict=False):
            for chart, lines in point.items():
                yield from ((played, chart, *line, value, "") for line, value in lines.items())

    def _advance(self, until: int) -> None:
        raise NotImplementedError

    def look(self) -> Point:
        raise NotImplementedError


class _LiveMatch(Live):
    def __init__(self, scenario: LearningScenario) -> None:
        super().__init__(scenario)
        self.model = LearningModel(scenario, replicate=0)
        self.scenario, self.game, self.match = scenario, scenario.game, self.model.match
        self.players = self.game.players
        self.table: list[tuple[int, list[Move]]] = []  # by stop: the round, and its moves
        self._note_round()

    def step(self) -> None:
        super().step()
        if len(self.table) == len(self.points):
            self._note_round()

    def rows(self) -> Iterator[Row]:
        yield from super().rows()
        for played, moves in self.table:
            for name, (action, payoff, beliefs) in zip(self.game.players, moves, strict=True):
                if action is not None and payoff is not None:
                    yield played, "rounds", name, action, payoff, ""
                for about, weight in () if beliefs is None else beliefs.items():
                    yield played, "beliefs", name, about, weight, ""

    def _advance(self, until: int) -> None:
        self.match.advance(until)

    def _note_round(self) -> None:
        moves = [Move(each.action, each.payoff, each.beliefs) for each in self.model.players]
        self.table.append((self.played, moves))


class LiveRepeated(_LiveMatch):
    def look(self) -> Point:
        stage, players = self.game.stage, self.game.players
        assert stage
        sides = standings(
            stage, self.match.visits.reshape(stage.matrix.shape) / max(self.played, 1)
        )
        point: Point = {"frequencies": {}, "minds": {}, "payoffs": {}}
        for agent, name, side in zip(self.model.players, players, sides, strict=True):
            point["frequencies"] |= _lines(name, agent.frequencies)
            point["payoffs"][name, "average"] = float(side.average_payoff)
            if (weights := agent.beliefs) is not None:
                point["minds"] |= _lines(name, weights / weights.sum())
            elif not self.scenario.players[agent.index].machine:
                point["minds"] |= _lines(name, agent.policy)
        gaps = distances(*sides).items()
        point["distances"] = {("", DISTANCES[key]): float(gap) for key, gap in gaps}
        return point

    def behavior(self) -> str:
        if not self.points:
            return "undecided"
        if self.match.steady():
            return "steady"
        shares = np.array([list(point["frequencies"].values()) for point in self.points])
        return classify_play(self.stops[: len(shares)], shares, self.match.unchanged_since)


class LiveStochastic(_LiveMatch):
    def __init__(self, scenario: LearningScenario) -> None:
        super().__init__(scenario)
        self.evaluator = PolicyEvaluator(self.game)
        self.look()

    def look(self) -> Point:
        shown = self.match.look()
        self.policies = [shown["policy", k] for k in range(len(self.game.players))]
        self.values = [shown.get(("values", k)) for k in range(len(self.game.players))]
        self.measured = measure(self.evaluator, self.scenario, shown)
        keys = {
            "values": "mean_value_error" if self.evaluator.solution else "value",
            "losses": "exploitability" if self.game.zero_sum else "regret",
        }
        named = list(zip(self.game.players, self.measured, strict=True))
        return {
            chart: {(name, key): own[key] for name, own in named if key in own}
            for chart, key in keys.items()
        }

    def rows(self) -> Iterator[Row]:
        yield from super().rows()
        self.look()
        game = self.game
        for player, name in enumerate(game.players):
            for state in game.live:
                where = game.states[state]
                if (values := self.values[player]) is not None:
                    yield self.played, "state values", name, "value", values[state], where
                for action, chance in self.mix(player, state).items():
                    yield self.played, "policies", name, action, chance, where

    def mix(self, player: int, state: int) -> dict[str, float]:
        chances = self.policies[player][slice(*self.game.slot_starts[player, state : state + 2])]
        return dict(zip(self.game.actions_in(state, player), chances.tolist(), strict=True))


class LiveCournot(Live):
    every_round_until = 1_000  # firms can swing from one round to the next

    def __init__(self, scenario: CournotScenario) -> None:
        super().__init__(scenario)
        self.scenario, self.competition = scenario, Competition(scenario.market)

    def _stops_to(self, last: int, first: int, count: int) -> Integers:
        """Each stop and the round after it, so that a swing still shows."""
        stops = super()._stops_to(last, first, count)
        return np.union1d(stops, stops[:-1] + 1)

    def _advance(self, until: int) -> None:
        self.competition.advance(np.array([until]))

    def look(self) -> Point:
        return {
            rule: {("", f"firm{k}"): quantity for k, quantity in enumerate(quantities, 1)}
            for rule, quantities in zip(RULES, self.competition.quantities.tolist(), strict=True)
        }


def _lines(player: str, by_name: Mapping[str, float]) -> dict[Line, float]:
    return {(player, name): float(value) for name, value in by_name.items()}
