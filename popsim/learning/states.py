"""From the keys under [game] to a game with states."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from popsim.core.compiled import Floats
from popsim.core.errors import ScenarioError
from popsim.core.numbers import Number, read_number
from popsim.games import boards
from popsim.games.arrays import ARRAYS_FILE, checked, is_list, load_arrays, read_start, state_number
from popsim.games.matrix import Game, read_names
from popsim.games.stochastic import StochasticGame, cell_payoffs
from popsim.learning.keys import DiscountKeys
from popsim.scenario.document import Document
from popsim.scenario.kinds import game_kind
from popsim.scenario.schema import Listed, Probability, Real, Section, Whole, check_keys, key

_Names = Annotated[list[object] | None, Listed]


class StatesKeys(DiscountKeys):
    """A game that lists its states."""

    states: Annotated[dict[str, object], Field(min_length=1)] = key(
        ..., "States", "Each state's keys, by name."
    )
    zero_sum: bool = key(False, "Zero-sum", "The column loses what the row earns.")
    parameters: dict[str, object] = key({}, "Parameters", "Named numbers for payoffs and chances.")
    start: object = key(
        None, "Start", "The state in which play begins, or a table of chances. Default: the first."
    )


class StateKeys(Section):
    """One state: a matrix game, whose outcome also decides the next state."""

    strategies: _Names = key(None, "Actions", "The row's actions.")
    column_strategies: _Names = key(None, "Column actions", "The column's actions, if they differ.")
    payoffs: Annotated[object, Listed] = key(
        None, "Payoffs", "The row's matrix, or a list for a lone player."
    )
    column_payoffs: object = key(None, "Column payoffs", "The column's matrix.")
    next: Annotated[object, Listed] = key(
        None,
        "Next",
        "For each payoff, a state or a table of chances. One entry may stand for a row, or for "
        "all.",
    )
    terminal: bool = key(
        False, "Terminal", "The state is worth 0, and play begins again at the start."
    )


class ArraysKeys(DiscountKeys):
    """A game from `popsim.stochastic_game`."""

    arrays: object = key(..., "Arrays", "The game, or a game.npz that popsim saved.")


class SoccerKeys(DiscountKeys):
    """Littman's soccer on a grid. The row player attacks to the west."""

    kind: str = key(..., "Kind", 'It is "soccer".')
    shape: Annotated[list[Annotated[Whole, Field(ge=2)]], Field(min_length=2, max_length=2)] = key(
        [4, 5], "Shape", "The rows and columns."
    )


class GridKeys(DiscountKeys):
    """A grid world, for one player or two."""

    kind: str = key(..., "Kind", 'It is "grid".')
    map: Annotated[list[str], Field(min_length=1)] = key(
        ...,
        "Map",
        "A line for each row: `.` floor, `#` wall, `A` and `B` the starts, `a` and `b` their "
        "goals, `G` a goal for both, `X` a pit. Without `B` there is one player.",
    )
    goal: Real = key(1.0, "Goal", "Paid on reaching a goal, which ends play for both.")
    pit: Real = key(-1.0, "Pit", "Paid on falling into a pit, which ends play for both.")
    step: Real = key(0.0, "Step", "Paid for every move.")
    collision: Real = key(
        0.0,
        "Collision",
        "Paid to both if they would share or swap squares. They stay where they were.",
    )
    slip: Probability = key(0.0, "Slip", "The chance to go sideways.")


def read_stochastic_game(
    document: Document,
) -> tuple[StochasticGame, dict[str, object], type[Section]]:
    """The game, its keys in full, and the class that declares them."""
    typed, kind = document.data["game"], game_kind(document)
    if kind == "soccer":
        pitch = check_keys(SoccerKeys, typed, "game")
        height, width = pitch.shape
        return boards.soccer(height, width, pitch.discount), dict(pitch), SoccerKeys
    if kind == "grid":
        grid = check_keys(GridKeys, typed, "game")
        return boards.grid(grid.map, dict(grid), grid.slip, grid.discount), dict(grid), GridKeys
    if "arrays" in typed:
        game = _from_arrays(check_keys(ArraysKeys, typed, "game"), document)
        return game, {"arrays": ARRAYS_FILE, "discount": game.discount}, ArraysKeys
    keys = check_keys(StatesKeys, typed, "game")
    return _from_states(keys, document.parameters), dict(keys), StatesKeys


def _from_arrays(keys: ArraysKeys, document: Document) -> StochasticGame:
    game, discounted = keys.arrays, "discount" in keys.given()
    if isinstance(game, StochasticGame):
        return replace(game, discount=keys.discount) if discounted else game
    if not discounted:
        raise ScenarioError("game.discount is missing. Add it beside game.arrays.")
    return load_arrays(document.path_of("game.arrays", str(game)), keys.discount)


def _from_states(keys: StatesKeys, parameters: Mapping[str, Number]) -> StochasticGame:
    names = read_names(list(keys.states), len(keys.states), "game.states")
    numbers = {name: k for k, name in enumerate(names)}
    actions: list[dict[str, int]] = []  # by player: each name's label
    labels: list[list[int]] = [[], []]
    counts = np.zeros((2, len(names)), np.int64)
    rewards = []
    targets, chances = [], []  # by move
    move_starts = [0]  # by cell
    for number, (name, typed) in enumerate(keys.states.items()):
        place = f"game.states.{name}"
        state = check_keys(StateKeys, typed, place)
        if state.terminal or not state.given():
            if len(state.given()) > 1:
                raise ScenarioError(f"{place} is terminal, so nothing is played. Remove its keys.")
            continue
        own, paid, stage = _read_stage(state, keys.zero_sum, parameters, place)
        actions = actions or [{} for _ in own]
        if len(own) != len(actions):
            raise ScenarioError(
                f"{place}.payoffs: give a matrix in every state, or for one player a list in each."
            )
        for player, (known, here) in enumerate(zip(actions, own, strict=True)):
            labels[player] += [known.setdefault(action, len(known)) for action in here]
            counts[player, number] = len(here)
        rewards.append(paid)
        moves = name if state.next is None and len(names) == 1 else state.next
        for move in _cells(moves, [len(here) for here in own], f"{place}.next"):
            for target, chance in (move if isinstance(move, Mapping) else {move: 1}).items():
                targets.append(state_number(str(target), numbers, f"{place}.next"))
                chances.append(float(read_number(chance, f"{place}.next", parameters)))
            move_starts.append(len(targets))
    if not actions:
        raise ScenarioError("game.states: every state is terminal. Give one of them payoffs.")
    shape = len(move_starts) - 1, len(names)
    game = StochasticGame(
        states=names,
        actions=tuple(map(tuple, actions)),
        counts=counts[: len(actions)],
        labels=tuple(map(np.array, labels[: len(actions)])),
        rewards=np.concatenate(rewards),
        transitions=csr_array((chances, targets, move_starts), shape, float),
        start=read_start(names[0] if keys.start is None else keys.start, numbers, "game.start"),
        discount=keys.discount,
        stage=stage if len(names) == 1 else None,
    )
    return checked(game, "game.states.{state}.next")


def _read_stage(
    keys: StateKeys, zero_sum: bool, parameters: Mapping[str, Number], place: str
) -> tuple[tuple[tuple[str, ...], ...], Floats, Game | None]:
    """Each player's actions, the rewards by cell and player, and any matrix game."""
    payoffs = keys.payoffs
    if isinstance(payoffs, list | tuple) and payoffs and not is_list(payoffs[0]):
        if zero_sum or keys.column_strategies or keys.column_payoffs is not None:
            raise ScenarioError(f"{place}.payoffs: two players need a list of rows. Write one.")
        paid = [[read_number(payoff, f"{place}.payoffs", parameters)] for payoff in payoffs]
        actions = read_names(keys.strategies, len(paid), f"{place}.strategies")
        return (actions,), np.array(paid, float), None
    try:
        stage = Game.of(
            payoffs,
            keys.column_payoffs,
            strategies=keys.strategies,
            column_strategies=keys.column_strategies,
            zero_sum=zero_sum,
            parameters=parameters,
        )
    except ScenarioError as error:
        raise ScenarioError(f"{place}: {str(error).replace('game.', '')}") from None
    return (stage.strategies, stage.column_strategies), cell_payoffs(stage), stage


def _cells(typed: object, shape: list[int], key: str) -> list[object]:
    """The entry of each cell. One given in place of a list stands for all of its entries."""
    if isinstance(typed, str | int | Mapping):
        return [typed] * int(np.prod(shape))
    if not shape or not isinstance(typed, list | tuple) or len(typed) != shape[0]:
        raise ScenarioError(
            f"{key}: give a state or a table of chances for each payoff, in the same rows and "
            "columns, or a single one for all."
        )
    return [cell for part in typed for cell in _cells(part, shape[1:], key)]
