"""The tables of learners' results, and the part of a summary that every run has."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from popsim.core.compiled import Floats, Integers
from popsim.games.stochastic import StochasticGame
from popsim.learning.studies.history import History
from popsim.results.tables import Column, tidy


def parts(
    history: History, summary: Callable[[], object], own: Sequence[Callable[[], pd.DataFrame]]
) -> dict[str, Callable[[], object]]:
    """A result's parts. Each of its `own` tables is named after the function that makes it."""
    found: dict[str, Callable[[], object]] = {
        "summary": summary,
        "rounds": partial(_rounds_table, history),
    }
    found |= {table.__name__: table for table in own}
    if history.shown("beliefs"):
        found["beliefs"] = partial(_beliefs_table, history)
    return found


def by_checkpoint(rounds: Integers, replicates: int) -> dict[str, Column]:
    """The first columns of a table from arrays by replicate, round and one more axis."""
    return {"replicate": np.arange(replicates)[:, None, None], "round": rounds[:, None]}


def across_players(
    game: StochasticGame, column: str, names: Mapping[int, Sequence[str]]
) -> dict[str, Column]:
    """The columns for an axis that runs through each player's names in turn."""
    owners = np.repeat(list(names), [len(each) for each in names.values()])
    joined = [name for each in names.values() for name in each]
    return {"player": (game.players, owners), column: (joined, np.arange(len(joined)))}


def _rounds_table(history: History) -> pd.DataFrame:
    scenario, cells = history.scenario, history.log
    game = scenario.game
    names: list[str] = []  # each player's actions in turn
    actions = []
    for player, (labels, slots) in enumerate(zip(game.labels, game.slot_of_cell, strict=True)):
        actions.append(len(names) + labels[slots[cells]])
        names += game.actions[player]
    columns: dict[str, Column] = by_checkpoint(scenario.recorded_rounds, scenario.replicates) | {
        "player": (game.players, np.arange(len(game.players))),
        "action": (names, np.stack(actions, axis=-1)),
        "payoff": game.rewards[cells],
    }
    if scenario.has_states:
        columns["state"] = game.states, game.state_of_cell[cells][..., None]
    return tidy(columns)


def _beliefs_table(history: History) -> pd.DataFrame:
    scenario, weights = history.scenario, history.shown("beliefs")
    about = {player: scenario.players[player].believed for player in weights}
    shares = [each / each.sum(axis=-1, keepdims=True) for each in weights.values()]
    return tidy(
        by_checkpoint(history.checkpoints, scenario.replicates)
        | across_players(scenario.game, "about", about)
        | {
            "weight": np.concatenate(list(weights.values()), axis=-1),
            "probability": np.concatenate(shares, axis=-1),
        }
    )


def by_name(names: Sequence[str], by_replicate: Floats) -> dict[str, float]:
    return dict(zip(names, by_replicate.mean(axis=0).tolist(), strict=True))


def common_summary(history: History) -> dict[str, Any]:
    """Means over replicates. They come from counts of all rounds, whatever was recorded."""
    scenario, final = history.scenario, history.final
    game = scenario.game
    average = final["earned"] / scenario.rounds
    summary: dict[str, Any] = {
        "seed": scenario.seed,
        "rounds": scenario.rounds,
        "replicates": scenario.replicates,
        "discount": game.discount,
    }
    for index, player in enumerate(scenario.players):
        summary[player.seat.name] = {
            "learner": player.learner_name,
            "frequencies": by_name(game.actions[index], final["counts", index] / scenario.rounds),
            "average_payoff": float(average[:, index].mean()),
            "discounted_payoff": float(final["discounted"][:, index].mean()),
        }
        if player.believed:
            weights = history.seen["beliefs", index][:, -1]
            summary[player.seat.name]["beliefs"] = by_name(player.believed, weights)
    return summary | {"notes": [note for player in scenario.players for note in player.notes()]}


def values_table(
    game: StochasticGame, heading: Mapping[str, Column], **columns: Floats | None
) -> pd.DataFrame:
    """From arrays whose last axes are player and state. One that is None gives an empty column."""
    where = {
        "player": (game.players, np.arange(len(game.players))[:, None]),
        "state": (game.states, np.arange(len(game.states))),
    }
    filled = {name: np.nan if array is None else array for name, array in columns.items()}
    return tidy({**heading, **where, **filled})


def policies_table(
    game: StochasticGame, heading: Mapping[str, Column], policies: Mapping[int, Floats]
) -> pd.DataFrame:
    """From each player's array, whose last axis is the slot."""

    def own(player: int) -> pd.DataFrame:
        slots: dict[str, Column] = {
            "player": (game.players, player),
            "state": (game.states, game.state_of_slot[player]),
            "action": (game.actions[player], game.labels[player]),
        }
        return tidy({**heading, **slots, "probability": policies[player]})

    return pd.concat(map(own, policies), ignore_index=True)
