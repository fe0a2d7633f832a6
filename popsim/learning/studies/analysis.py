"""`popsim.analyze` for a game with states."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats
from popsim.games.stochastic import StochasticGame
from popsim.learning.catalog import Participant
from popsim.learning.learners.fixed import Policy, RunningMachine
from popsim.learning.scenario import LearningScenario
from popsim.learning.studies.report import state_lines
from popsim.learning.studies.tables import policies_table, values_table
from popsim.learning.theory import markov
from popsim.learning.theory.evaluation import PolicyEvaluator
from popsim.results.result import Result, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def analyze_states(scenario: LearningScenario) -> "StochasticAnalysis":
    game, evaluator = scenario.game, PolicyEvaluator(scenario.game)
    players, solution = range(len(game.players)), evaluator.solution
    found: dict[str, dict[int, markov.Solution]] = {}
    if not solution and len(players) == 2:
        found["security_values"] = {player: _security(game, player) for player in players}

    given = list(map(_stationary_policy, scenario.players))
    known = [np.ones(0) if policy is None else policy for policy in given]
    repliers = [k for k in players if all(given[j] is not None for j in players if j != k)]
    if len(players) > 1 and repliers:
        found["best_reply_values"] = {k: markov.best_reply(game, known, k) for k in repliers}
    if all(policy is not None for policy in given):
        found["policy_values"] = {k: markov.evaluate(game, known, k) for k in players}

    def by_state(values: Floats) -> dict[str, float]:
        return dict(zip(game.states, (values + 0.0).tolist(), strict=True))

    solved = [each for group in found.values() for each in group.values()] + [solution]
    summary: dict[str, object] = {
        "discount": game.discount,
        "values": solution and by_state(solution.values),
        "game_value": evaluator.game_value,
        "error_bound": max((float(each.error_bound) for each in solved if each), default=None),
    }
    columns: dict[str, Floats | None] = {"value": None}
    if solution:
        columns["value"] = np.array([evaluator.exact_values(k) for k in players])
    for key, group in found.items():
        summary[key] = {game.players[k]: by_state(each.values) for k, each in group.items()}
        blank = np.full(len(game.states), np.nan)
        columns[key[:-1]] = np.array([group[k].values if k in group else blank for k in players])
    parts: dict[str, Callable[[], object]] = {
        "summary": lambda: summary,
        "values": partial(values_table, game, {}, **columns),
    }
    if solution:
        parts["policies"] = partial(policies_table, game, {}, dict(enumerate(solution.policies)))
    if replies := found.get("best_reply_values"):
        chosen = {player: reply.policies[0] for player, reply in replies.items()}
        parts["best_replies"] = partial(policies_table, game, {}, chosen)
        if solution:
            summary["exploitability"] = {
                game.players[1 - k]: float(game.start @ evaluator.loss(1 - k, reply))
                for k, reply in replies.items()
            }
    return StochasticAnalysis(scenario, parts)


def _stationary_policy(player: Participant) -> Floats | None:
    """As it is played, errors included."""
    if not isinstance(player.learner, Policy | RunningMachine):
        return None
    policy = player.learner.policy(player.seat)  # a machine has one if it has a single state
    return None if policy is None else player.as_played(policy)


def _security(game: StochasticGame, player: int) -> markov.Solution:
    """What a player can guarantee if the other is out to hurt it."""
    sign = -1 if player else 1
    hostile = markov.shapley(replace(game, rewards=sign * game.rewards[:, [player]] * [1, -1]))
    return hostile._replace(values=sign * hostile.values + 0.0)


class StochasticAnalysis(Result):
    """What `popsim.analyze` returns for a game with states: its exact solution.

    `summary` has, as the game allows:

    - `values`, `game_value`: in an MDP or zero-sum game, the row's value by state and at the start.
    - `security_values`: in other games of two, what each player can guarantee.
    - `best_reply_values`: the most that a player can earn, if all the others are stationary.
    - `policy_values`: what each player earns, if all are stationary.
    - `exploitability`: in a zero-sum game, what a stationary policy loses to its best reply.
    - `error_bound`: no value is further than this from the true one.
    """

    kind = "stochastic analysis"
    scenario: LearningScenario

    values = Table(
        """`player, state, value`, and as the game allows `security_value`, `best_reply_value`
        and `policy_value`.
        """
    )
    policies = Table(
        "In an MDP or zero-sum game, the optimal ones: `player, state, action, probability`."
    )
    best_replies = Table("To opponents that are stationary: `player, state, action, probability`.")

    def _policies(self) -> pd.DataFrame | None:
        return self.policies if "policies" in self._parts else None

    def figures(self) -> dict[str, Callable[[], "Figure"]]:
        from popsim.learning.studies.figures import values_figure

        title, game = self.scenario.title, self.scenario.game
        return {"values": lambda: values_figure(title, game, self.values, self._policies())}

    def report(self) -> str:
        game, summary = self.scenario.game, self.summary
        lines = [self.scenario.title, repr(game), ""]
        if summary["values"] is None:
            lines.append(
                "A general-sum game has no single value: its equilibria may pay differently."
            )
        else:
            lines.append(f"Value to the row player at the start: {summary['game_value']:.10g}")
        for player, loss in summary.get("exploitability", {}).items():
            lines.append(f"The {player}'s policy loses {loss:.6g} of it to a best reply.")
        if summary["error_bound"] is not None:
            lines.append(f"Every value is within {summary['error_bound']:.1g} of the true one.")
            lines += ["", *state_lines(game, self.values, self._policies(), digits=8)]
        return "\n".join(lines)
