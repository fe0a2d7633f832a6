"""Learners' results in plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from popsim.games.stochastic import StochasticGame
from popsim.learning.scenario import LearningScenario
from popsim.results.result import aligned

_MOST_ACTIONS_LISTED = 6  # what fits on a line
_ROUNDS_PRINTED = 10  # keeps the report on one screen
DISTANCES = {
    "nash_distance": "Nash",
    "correlated_distance": "correlated",
    "coarse_correlated_distance": "coarse correlated",
}
BEHAVIORS = {
    "steady": "Play has been steady for at least half of the run",
    "converging": "Play keeps changing, but its frequencies converge",
    "cycling": "The frequencies cycle, and show no sign of converging",
    "undecided": "These rounds do not show whether the frequencies converge or cycle",
}
STOCHASTIC_LABELS = {
    "average_payoff": "Average payoff while learning",
    "value": "Learned value of the start",
    "value_error": "Largest error of a value",
    "mean_value_error": "Mean error of a value",
    "policy_value": "Exact value of these policies",
    "regret": "  a best reply would gain",
    "against_best_reply": "Value against its best reply",
    "exploitability": "Exploitability",
}
_MOST_STATES_LISTED = 8  # keeps a report on one screen


def number(value: float | None) -> str:
    return "-" if value is None else f"{value + 0.0:.4g}"


def shares_text(shares: Mapping[str, float]) -> str:
    """The largest, in their own order."""
    largest = sorted(shares, key=lambda name: -shares[name])[:_MOST_ACTIONS_LISTED]
    listed = ", ".join(f"{name} {shares[name]:.4f}" for name in shares if name in largest)
    return f"{listed}, ..." if len(shares) > len(largest) else listed


def weight_text(weight: float) -> str:
    """A belief's weight. A count keeps every digit, and the fraction that its prior added."""
    return f"{round(weight, 4):.15g}" if weight >= 1 else number(weight)


def _measure_lines(
    summary: Mapping[str, Any], players: Sequence[str], labels: dict[str, str]
) -> list[str]:
    """A table with a column for each player, and a line for each key that any of them has."""
    rows = [
        [label, *(number(summary[player].get(key)) for player in players)]
        for key, label in labels.items()
        if any(summary[player].get(key) is not None for player in players)
    ]
    corner = "Mean of the replicates" if summary["replicates"] > 1 else ""
    return aligned([[corner, *players], *rows])


def repeated_lines(
    scenario: LearningScenario, summary: Mapping[str, Any], textbook: pd.DataFrame
) -> list[str]:
    players = scenario.game.players
    labels = {
        "average_payoff": "Average payoff",
        "payoff_at_frequencies": "  if mixed independently",
        "discounted_payoff": f"Discounted at {scenario.game.discount:g}",
        "regret": "Regret per round",
        "exploitability": "Exploitability",
        "value": "Learned value",
    }
    lines = [
        *_textbook_lines(scenario, textbook),
        "",
        *_measure_lines(summary, players, labels),
        "",
    ]
    learning = [player.seat.name for player in scenario.players if not player.machine]
    for key in ("frequencies", "policy"):
        lines += [
            f"{player.capitalize()}'s {key}: {shares_text(summary[player][key])}"
            for player in players
            if key in summary[player] and (key != "policy" or player in learning)
        ]
    return [
        *lines,
        f"Distance in payoff from Nash {summary['nash_distance']:.2g}, from correlated "
        f"{summary['correlated_distance']:.2g}, from coarse correlated equilibrium "
        f"{summary['coarse_correlated_distance']:.2g}",
        *verdict_lines(summary),
    ]


def verdict_lines(summary: Mapping[str, Any]) -> list[str]:
    verdict, total = BEHAVIORS[summary["behavior"]], summary["replicates"]
    if total > 1:
        verdict += f" ({summary['behaviors'][summary['behavior']]:,} of {total:,} replicates)"
    if steady := summary.get("steady_state"):
        which = f"in replicate {steady['replicate']}, " if total > 1 else ""
        verdict += (
            f": {which}({', '.join(steady['actions'])}) since round {steady['since']:,}, "
            f"{'a' if steady['nash'] else 'not a'} Nash equilibrium of the stage game"
        )
    lines = [f"{verdict}."]
    if summary["miscoordinated"]:
        lines.append(
            "The frequencies are a Nash equilibrium, but the payoffs are not: play is correlated."
        )
    return lines


def _textbook_lines(scenario: LearningScenario, textbook: pd.DataFrame) -> list[str]:
    believers = [p for p in scenario.players if f"{p.seat.name}_beliefs" in textbook]
    rows = [["Round", "row", "column", "payoffs", *(f"{p.seat.name} believes" for p in believers)]]
    first = 0 if believers else 1  # round 0 has nothing but the priors
    for row in textbook[first : _ROUNDS_PRINTED + 1].to_dict("records"):
        payoffs = f"{number(row['row_payoff'])}, {number(row['column_payoff'])}"
        played = [row["row"], row["column"], payoffs] if row["round"] else [""] * 3
        beliefs = [row[f"{player.seat.name}_beliefs"] for player in believers]
        rows.append([str(row["round"]), *played, *beliefs])
    keys = [f"{p.seat.name.capitalize()}'s beliefs: ({', '.join(p.believed)})" for p in believers]
    return [*aligned(rows), *keys]


def stochastic_lines(
    game: StochasticGame, summary: Mapping[str, Any], values: pd.DataFrame, policies: pd.DataFrame
) -> list[str]:
    lines = _measure_lines(summary, game.players, STOCHASTIC_LABELS)
    if "game_value" in summary:
        lines.append(f"The game's value to the row player is {summary['game_value']:.6g}.")
    first = (
        table[table["replicate"] == 0].drop(columns="replicate") for table in (values, policies)
    )
    lines.append("")
    if summary["replicates"] > 1:
        lines.append("The first replicate:")
    return lines + state_lines(game, *first)


def state_lines(
    game: StochasticGame, values: pd.DataFrame, policies: pd.DataFrame | None, digits: int = 4
) -> list[str]:
    """A line for each player in the starting states, and in a small game in all the others."""
    listed = game.live if len(game.live) <= _MOST_STATES_LISTED else np.flatnonzero(game.start)
    names = [game.states[state] for state in listed[:_MOST_STATES_LISTED]]
    columns = list(values.drop(columns=["player", "state"]).dropna(axis=1, how="all"))
    rows = [["State", "player", *(column.replace("_", " ") for column in columns)]]
    mixes = ["" if policies is None else "policy"]
    for row in values[values["state"].isin(names)].sort_values("state", kind="stable").itertuples():
        numbers = (getattr(row, column) for column in columns)
        rows.append(
            [row.state, row.player, *(f"{n:.{digits}g}" if n == n else "-" for n in numbers)]
        )
        mix = {}
        if policies is not None:
            own = policies[(policies["state"] == row.state) & (policies["player"] == row.player)]
            mix = own[own["probability"] > 0].set_index("action")["probability"].to_dict()
        mixes.append(shares_text(mix))
    lines = [f"{line}   {mix}".rstrip() for line, mix in zip(aligned(rows), mixes, strict=True)]
    if more := len(game.live) - len(names):
        lines.append(f"... and {more:,} more states: see the tables.")
    return lines
