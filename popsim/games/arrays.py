"""Stochastic games from arrays, and the checks that every stochastic game passes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard
from zipfile import BadZipFile

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from popsim.core.compiled import Booleans, Floats, Integers
from popsim.core.errors import ScenarioError, suggest
from popsim.core.numbers import LARGEST, read_number
from popsim.games.matrix import Game, read_names
from popsim.games.stochastic import StochasticGame

ARRAYS_FILE = "game.npz"  # in the folder of a result
_ROUNDING = 1e-6  # in a row's sum; float32 probabilities are off by nearly this much


def stochastic_game(
    rewards: ArrayLike | Sequence[ArrayLike | None],
    transitions: ArrayLike | Sequence[ArrayLike | None] | sparse.sparray | sparse.spmatrix,
    discount: float,
    *,
    zero_sum: bool = False,
    states: Sequence[object] | None = None,
    actions: Sequence[Sequence[object]] | None = None,
    terminal: object = None,
    start: object = None,
) -> StochasticGame:
    """Build a game with states from arrays.

    Args:
        rewards: Its axes are the state, each player's action, and the player paid. An MDP and a
            `zero_sum` game leave out the last. If actions differ by state, give a list of arrays,
            with None for a terminal state.
        transitions: The same, with the next state as the last axis. Or a SciPy sparse matrix with
            a row for each state and joint action, in C order.
        discount: How much the next round counts against this one, from 0 to below 1.
        zero_sum: Whether `rewards` are the row's, and the column loses them.
        states: A name for each state. The default is its number.
        actions: For each player, a list of names.
        terminal: The states where play ends, by name or position, or a truth value for each.
        start: The state where play begins, or a chance for each. The default is the first.

    Returns:
        A game for `popsim.run`, `popsim.analyze` and `popsim.LearningModel`.

    Example:
        ```python
        rewards = [[1, 0], [2, 2]]  # one player: stay for 1, or move on to earn 2 for ever
        transitions = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]
        print(popsim.analyze(popsim.stochastic_game(rewards, transitions, 0.9)).values)
        ```
    """
    if not isinstance(rewards, np.ndarray | list | tuple) or not getattr(rewards, "ndim", 1):
        raise ScenarioError("rewards: give an array, or a list with one array for each state.")
    if not isinstance(states, Iterable | None):
        raise ScenarioError("states: give a list with a name for each state.")
    names = read_names(range(len(rewards)) if states is None else states, len(rewards), "states")
    counts, paid = _flat_rewards(rewards, zero_sum, names)
    moves = _flat_transitions(transitions, counts, names)
    numbers = {name: k for k, name in enumerate(names)}
    ending = _terminal_mask(terminal, numbers)
    if ending.any():
        kept = ~np.repeat(ending, counts.prod(axis=0))
        counts = np.where(ending, 0, counts)
        paid, moves = paid[kept], moves[kept]
    named = _action_names(actions, counts.max(axis=1).tolist())
    labels = tuple(np.arange(n.sum()) - np.repeat(n.cumsum() - n, n) for n in counts)
    game = StochasticGame(
        states=names,
        actions=named,
        counts=counts,
        labels=labels,
        rewards=paid,
        transitions=moves,
        start=read_start(names[0] if start is None else start, numbers, "start"),
        discount=discount,
    )
    return checked(game, "transitions[{state}]")


def is_list(typed: object) -> TypeGuard[Iterable[object]]:
    return isinstance(typed, Iterable) and not isinstance(typed, str | Mapping)


def _action_names(
    typed: Sequence[Sequence[object]] | None, counts: list[int]
) -> tuple[tuple[str, ...], ...]:
    """`counts` has the most actions that each player has in any state."""
    if typed is None:
        return tuple(read_names(None, count, "actions") for count in counts)
    by_player = [*typed] if np.iterable(typed) and not isinstance(typed, Mapping) else []
    if len(by_player) != len(counts) or not all(map(is_list, by_player)):
        raise ScenarioError(f"actions: give a list of names for each of {len(counts)} players.")
    return tuple(read_names(own, n, "actions") for own, n in zip(by_player, counts, strict=True))


def _terminal_mask(typed: object, numbers: Mapping[str, int]) -> Booleans:
    """From one state, several, or a truth value for each."""
    if typed is None:
        return np.zeros(len(numbers), bool)
    listed = list(typed) if is_list(typed) else [typed]
    if len(listed) == len(numbers) and all(isinstance(each, bool | np.bool_) for each in listed):
        return np.array(listed)
    ending = np.zeros(len(numbers), bool)
    ending[[state_number(state, numbers, "terminal") for state in listed]] = True
    return ending


def _floats(typed: object, key: str) -> Floats:
    try:
        return np.array(typed, float)
    except (TypeError, ValueError):
        raise ScenarioError(f"{key}: use a rectangular array of numbers.") from None


def _flat_rewards(
    rewards: Iterable[object], zero_sum: bool, names: Sequence[str]
) -> tuple[Integers, Floats]:
    """The numbers of actions by player and state, and the rewards by cell and player."""
    if isinstance(rewards, np.ndarray) and rewards.dtype != object:
        blocks = [(slice(None), _floats(rewards, "rewards"))]
    else:
        blocks = [
            (slice(k, k + 1), _floats(block, f"rewards[{names[k]}]")[None])
            for k, block in enumerate(rewards)
            if block is not None
        ]
    if not blocks:
        raise ScenarioError("rewards: every state is terminal. Give at least one some actions.")
    players = 2 if zero_sum else max(blocks[0][1].ndim - 2, 1)
    counts, flat = np.zeros((players, len(names)), np.int64), []
    for where, block in blocks:
        if zero_sum:
            block = np.stack([block, 0 - block], axis=-1)
        elif block.ndim == 2:
            block = block[..., None]
        if block.ndim != players + 2 or block.shape[-1] != players or not block.size:
            raise ScenarioError(
                f"rewards[{names[where][0] if names else ''}] has the wrong shape. Give an axis "
                "for each player's action and a last one for the player paid, or for one payoff "
                "matrix set zero_sum=True."
            )
        counts[:, where] = np.array(block.shape[1:-1])[:, None]
        flat.append(block.reshape(-1, players))
    return counts, np.concatenate(flat)


def _flat_transitions(
    transitions: object, counts: Integers, names: Sequence[str]
) -> sparse.csr_array:
    shape = int(counts.prod(axis=0).sum()), len(names)
    if isinstance(transitions, sparse.sparray | sparse.spmatrix):
        if transitions.shape != shape:
            raise ScenarioError(f"transitions has shape {transitions.shape}. Make it {shape}.")
        return sparse.csr_array(transitions, dtype=float, copy=True)
    if not isinstance(transitions, np.ndarray | list | tuple) or len(transitions) != len(names):
        raise ScenarioError(f"transitions: give an array for each of {len(names):,} states.")
    blocks = []
    for state in np.flatnonzero(counts[0]).tolist():
        key = f"transitions[{names[state]}]"
        wanted = (*counts[:, state].tolist(), len(names))
        block = _floats(transitions[state], key)
        if block.shape != wanted:
            raise ScenarioError(f"{key} has shape {block.shape}. Make it {wanted}.")
        blocks.append(sparse.csr_array(block.reshape(-1, len(names))))
    return sparse.vstack(blocks, "csr")


def state_number(state: object, numbers: Mapping[str, int], key: str) -> int:
    """From a state's name, or its position. A number that is a state's name means that state."""
    if str(state) in numbers:
        return numbers[str(state)]
    if (
        isinstance(state, int | np.integer)
        and not isinstance(state, bool)
        and 0 <= state < len(numbers)
    ):
        return int(state)
    raise ScenarioError(f"{key}: there is no state {state!r}. {suggest(str(state), numbers)}")


def read_start(typed: object, numbers: Mapping[str, int], key: str) -> Floats:
    """From a state, or from chances by state as a table or list."""
    if isinstance(typed, list | tuple | np.ndarray) and len(typed) == len(numbers):
        return _floats(typed, key)
    start = np.zeros(len(numbers))
    for state, chance in typed.items() if isinstance(typed, Mapping) else [(typed, 1)]:
        start[state_number(state, numbers, key)] = read_number(chance, key)
    return start


def checked(game: StochasticGame, moves_key: str) -> StochasticGame:
    """The game with its chances adding up exactly. `moves_key` has a place for the {state}."""

    def place(cell: np.intp) -> tuple[str, str]:
        played = zip(game.actions, game.labels, game.slot_of_cell, strict=True)
        joint = ", ".join(names[labels[slots[cell]]] for names, labels, slots in played)
        return game.states[game.state_of_cell[cell]], f"({joint})"

    discount = float(read_number(game.discount, "game.discount"))
    if not 0 <= discount < 1:
        raise ScenarioError(f"game.discount = {discount:g}: use a number from 0 to below 1.")
    if (unfit := ~(np.abs(game.rewards) <= LARGEST).all(axis=1)).any():
        state, joint = place(unfit.argmax())
        raise ScenarioError(f"rewards[{state}] at {joint} is not finite. Use a finite number.")
    moves = game.transitions
    moves.sum_duplicates()
    moves.eliminate_zeros()
    totals = moves.sum(axis=1)
    cell_of_move = np.repeat(np.arange(moves.shape[0]), np.diff(moves.indptr))
    unfit = ~(np.abs(totals - 1) <= _ROUNDING)
    unfit[cell_of_move[moves.data < 0]] = True
    if unfit.any():
        state, joint = place(cell := unfit.argmax())
        least = moves[[cell]].min()
        fault = (
            f"a chance is {least:g}" if least < 0 else f"the chances add up to {totals[cell]:.9g}"
        )
        raise ScenarioError(
            f"{moves_key.format(state=state)} at {joint}: {fault}. "
            "Use chances from 0 up that add up to 1."
        )
    moves.data /= totals[cell_of_move]
    live_start = game.start[game.live].sum()
    if not (
        game.start.min() >= 0 and abs(live_start - 1) + game.start.sum() - live_start <= _ROUNDING
    ):
        raise ScenarioError(
            "game.start: play must begin in a state that is not terminal, or in several with "
            "chances that add up to 1. The default is the first state."
        )
    game = replace(game, discount=discount, start=game.start / live_start)
    if game.counts.shape == (2, 1) and not game.stage:
        own, other = game.rewards.T.reshape(2, *game.counts[:, 0])
        rows, columns = game.actions
        return replace(game, stage=Game.of(own, other, strategies=rows, column_strategies=columns))
    return game


def as_arrays(game: StochasticGame) -> dict[str, ArrayLike]:
    """All but the discount, as `load_arrays` reads it from a file of NumPy's."""
    moves = game.transitions
    arrays: dict[str, ArrayLike] = {
        name: getattr(game, name) for name in ("states", "counts", "rewards", "start")
    }
    arrays |= {"chances": moves.data, "targets": moves.indices, "move_starts": moves.indptr}
    for player, (names, labels) in enumerate(zip(game.actions, game.labels, strict=True)):
        arrays |= {f"actions{player}": names, f"labels{player}": labels}
    return arrays


def save_arrays(game: StochasticGame, path: Path) -> None:
    np.savez(path, **as_arrays(game))  # type: ignore[arg-type]  # no array is named allow_pickle


def load_arrays(path: Path, discount: float) -> StochasticGame:
    try:
        with np.load(path) as saved:
            states = tuple(saved["states"].tolist())
            players = range(len(saved["counts"]))
            moves = saved["chances"], saved["targets"], saved["move_starts"]
            game = StochasticGame(
                states=states,
                actions=tuple(tuple(saved[f"actions{player}"].tolist()) for player in players),
                counts=saved["counts"],
                labels=tuple(saved[f"labels{player}"] for player in players),
                rewards=saved["rewards"],
                transitions=sparse.csr_array(moves, (len(saved["rewards"]), len(states))),
                start=saved["start"],
                discount=discount,
            )
        game.transitions.check_format()
        # Kernels do not check their indices.
        sizes = game.rewards.shape, game.start.shape, game.counts.all(axis=0).sum()
        if sizes != ((game.cell_starts[-1], len(players)), (len(states),), len(game.live)):
            raise ValueError("its arrays do not fit together")
    except (OSError, ValueError, KeyError, TypeError, BadZipFile) as error:
        raise ScenarioError(
            f"game.arrays: cannot read {path} ({error}). Name a game.npz that popsim saved."
        ) from None
    return checked(game, "game.arrays, state {state}")
