"""`popsim.run` for a scenario of learners, and its result."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from popsim.learning.cournot import CournotScenario
from popsim.learning.learners.fixed import policy_file, save_policy
from popsim.learning.load import load_learning
from popsim.learning.scenario import LearningScenario, TournamentScenario
from popsim.learning.studies import report
from popsim.learning.studies.cournot import CournotResult, run_cournot
from popsim.learning.studies.history import History
from popsim.learning.studies.repeated_play import RepeatedPlay
from popsim.learning.studies.stochastic_play import StochasticPlay
from popsim.learning.studies.tournament import TournamentResult, play_tournament
from popsim.results.interruption import run_or_keep_part
from popsim.results.result import Result, Table
from popsim.scenario.document import Source

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def run_learners(source: Source) -> "LearningResult | CournotResult | TournamentResult":
    scenario = load_learning(source, tournaments=True)
    if isinstance(scenario, TournamentScenario):
        return play_tournament(scenario)
    if isinstance(scenario, CournotScenario):
        return run_cournot(scenario)
    play = StochasticPlay if scenario.has_states else RepeatedPlay
    history = History(scenario)
    return run_or_keep_part(
        history.run,
        history.cut_short,
        lambda: LearningResult(history.scenario, play(history).parts()),
    )


class LearningResult(Result):
    """What `popsim.run` returns for learners.

    A *checkpoint* is a round after which the learners' beliefs, policies and curves were kept.
    `summary` holds means over the replicates, and counts every round, recorded or not.

    In a repeated game, regrets and distances are in payoff per round, and `summary` has:

    - `row`, `column`: each player's `frequencies`, `average_payoff`, `discounted_payoff`, and if it
      has them `beliefs`, `policy` and `value`. Also these four:
    - `regret`: what the best single action would have gained; negative if the player did better.
    - `conditional_regret`: what the best replacement for each of its actions would have gained.
    - `payoff_at_frequencies`: what it would earn if both drew independently from their frequencies.
    - `exploitability`, in a constant-sum game up to 200 × 200: what its frequencies lose to their
      best reply, against the game's value. At the top level, the sum for both.
    - `nash_distance`: the most that a player gains by leaving the pair of frequencies.
    - `correlated_distance`, `coarse_correlated_distance`: the larger conditional regret, and the
      larger positive regret.
    - `behavior`, `behaviors`: the commonest verdict on where play is heading, and the number of
      replicates with each.
    - `miscoordinated`: the frequencies are within 2% of the payoff range from Nash, yet an average
      payoff is more than 5%, and more than chance explains, from what they imply.

    In a game with states, each player has `frequencies`, `average_payoff`, the `discounted_payoff`
    up to the first terminal state or restart, and these discounted sums from the start:

    - `value`: what the learner expects. In an MDP or zero-sum game, `value_error` and
      `mean_value_error` are the largest and the mean error of its values over the states.
    - `policy_value`: what it earns if all keep to their final policies.
    - `regret`: what its best reply to those policies would gain.
    - `against_best_reply`, `exploitability`, in a zero-sum game: what its policy earns against the
      best reply to it, and how far that is below the game's value. `worst_exploitability` is that
      from the worst state.

    A regret, distance or loss within the error of its computation is given as 0.
    """

    kind = "learning"
    scenario: LearningScenario

    rounds = Table(
        "The recorded rounds: `replicate, round, player, action, payoff`, and any `state`."
    )
    curves = Table(
        "By checkpoint: `replicate, round, player`, and the summary's measures of learning."
    )
    beliefs = Table(
        "Of those that have any: `replicate, round, player, about, weight, probability`."
    )
    policies = Table(
        """Of those that have one: `replicate, round, player, action, probability`.

        A game with states has the last policies alone, with `state` in place of `round`.
        """
    )
    textbook = Table(
        """A repeated game's first rounds: `round, row, column, row_payoff, column_payoff`, and
        any `row_beliefs` and `column_beliefs`.
        """
    )
    frequencies = Table(
        "In a repeated game, by checkpoint: `replicate, round, player, action, frequency`."
    )
    joint = Table("In a repeated game: `replicate, row_action, column_action, count, frequency`.")
    values = Table(
        "In a game with states: `replicate, player, state`, the learned `value` and `exact`."
    )

    def figures(self) -> dict[str, Callable[[], "Figure"]]:
        from popsim.learning.studies import figures as plots

        title = f"{self.scenario.title}: {self.scenario.describe()}"
        game = self.scenario.game
        if self.scenario.has_states:
            return {
                "learning": lambda: plots.curves_figure(title, self.curves),
                "values": lambda: plots.values_figure(title, game, self.values, self.policies),
            }
        figures = {
            "learning": lambda: plots.learning_figure(title, self.frequencies, self.curves),
            "joint": lambda: plots.joint_figure(title, self.joint),
            "beliefs": lambda: plots.probabilities_figure(title, self.beliefs, "about"),
            "policies": lambda: plots.probabilities_figure(title, self.policies, "action"),
        }
        return {name: figures[name] for name in figures if name in ("learning", *self._parts)}

    def _extra_files(self) -> dict[str, Callable[[Path], object]]:
        players = self.policies["player"].unique() if "policies" in self._parts else ()
        return {policy_file(name): partial(save_policy, self.policies, name) for name in players}

    def report(self) -> str:
        scenario, summary = self.scenario, self.summary
        lines = [scenario.title, f"{scenario.describe()}, seed {summary['seed']}", ""]
        if scenario.has_states:
            lines += report.stochastic_lines(scenario.game, summary, self.values, self.policies)
        else:
            lines += report.repeated_lines(scenario, summary, self.textbook)
        return "\n".join([*lines, *summary["notes"]])
