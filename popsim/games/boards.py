"""Games on a board of squares: grid worlds for one or two, and Littman's soccer (1994)."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from popsim.core.compiled import Booleans, Floats, Integers
from popsim.core.errors import ScenarioError
from popsim.games.stochastic import Board, StochasticGame

MOVES = {"north": (-1, 0), "east": (0, 1), "south": (1, 0), "west": (0, -1), "stand": (0, 0)}
_EAST, _WEST = 1, 3
_MOST_CELLS = 20_000_000  # their rewards and moves then take over a gigabyte
# One way that chance can fall: its chance, and by state the next state and each player's reward.
_Branch = tuple[float, Integers, Floats]


def _steps(open_: Booleans) -> Integers:
    """By move and square: where it leads. Walls and edges stop it."""
    height, width = open_.shape
    rows, columns = np.divmod(np.arange(open_.size), width)
    to = np.array(
        [
            (rows + down).clip(0, height - 1) * width + (columns + right).clip(0, width - 1)
            for down, right in MOVES.values()
        ]
    )
    return np.where(open_.ravel()[to], to, np.arange(open_.size))


def _check_size(cells: int, key: str) -> None:
    if cells > _MOST_CELLS:
        raise ScenarioError(
            f"{key}: this board has {cells:,} pairs of state and joint action. Keep to "
            f"{_MOST_CELLS:,} with a smaller one."
        )


def _assemble(
    board: Board,
    endings: Sequence[str],
    branches: Callable[[tuple[int, ...]], Iterable[_Branch]],
    moves: int,
    start: Booleans,
    discount: float,
) -> StochasticGame:
    """`branches(joint)` lists what a joint action can lead to. Endings are numbered last."""
    live, players = board.squares.shape
    joints = list(product(range(moves), repeat=players))
    shape = live * len(joints), live + len(endings)
    rewards = np.zeros((live, len(joints), players))
    cells = []
    targets = []
    chances = []
    for number, joint in enumerate(joints):
        for chance, target, paid in branches(joint):
            rewards[:, number] += chance * paid
            cells.append(np.arange(number, shape[0], len(joints), dtype=np.int32))
            targets.append(target.astype(np.int32))
            chances.append(np.full(live, chance))
    places = np.concatenate(cells), np.concatenate(targets)
    counts = np.tile(np.append(np.full(live, moves), [0] * len(endings)), (players, 1))
    return StochasticGame(
        states=(*_state_names(board), *endings),
        actions=(tuple(MOVES)[:moves],) * players,
        counts=counts,
        labels=(np.tile(np.arange(moves), live),) * players,
        rewards=rewards.reshape(-1, players),
        transitions=csr_array((np.concatenate(chances), places), shape),
        start=np.append(start / start.sum(), [0] * len(endings)),
        discount=discount,
        board=board,
    )


def _state_names(board: Board) -> Iterable[str]:
    """Such as "r2c4* r3c2": each player's row and column, with a star for the ball."""
    height, width = len(board.rows), len(board.rows[0])
    squares = [f"r{r + 1}c{c + 1}" for r in range(height) for c in range(width)]
    for standing, holder in zip(board.squares.tolist(), board.ball.tolist(), strict=True):
        names = [squares[at] for at in standing]
        if holder >= 0:
            names[holder] += "*"
        yield " ".join(names)


def soccer(height: int, width: int, discount: float) -> StochasticGame:
    """The row attacks to the west. The two moves are made in random order."""
    size = height * width
    _check_size(size * (size - 1) * 2 * 25, "game.shape")
    standing = np.argwhere(np.broadcast_to(~np.eye(size, dtype=bool)[..., None], (size, size, 2)))
    numbers = np.zeros((size, size, 2), np.int64)
    numbers[tuple(standing.T)] = np.arange(len(standing))
    mouth = range((height - 1) // 2, height // 2 + 1)
    rows = tuple(f"<{'.' * (width - 2)}>" if r in mouth else "." * width for r in range(height))
    steps = _steps(np.ones((height, width), bool))
    marks = np.array(list("".join(rows)))
    shots = (("<", _WEST), (">", _EAST))

    def branches(joint: tuple[int, ...]) -> Iterable[_Branch]:
        for order in ((0, 1), (1, 0)):
            *at, ball = standing.T.copy()
            scorer = np.full(len(standing), -1)
            for mover in order:
                if joint[mover] == shots[mover][1]:
                    scores = (ball == mover) & (marks[at[mover]] == shots[mover][0])
                    scorer[scores & (scorer < 0)] = mover
                to = steps[joint[mover], at[mover]]
                blocked = to == at[1 - mover]
                ball[blocked], at[mover] = 1 - mover, np.where(blocked, at[mover], to)
            target = np.where(scorer < 0, numbers[at[0], at[1], ball], len(standing) + scorer)
            yield 0.5, target, np.array([[1, -1], [-1, 1], [0, 0]])[scorer]

    inset = 1 if width > 3 else 0  # each player starts in front of its own goal, if there is room
    kickoff = mouth[0] * width + width - 1 - inset, mouth[-1] * width + inset
    start = (standing[:, :2] == kickoff).all(axis=1)
    board = Board(rows=rows, squares=standing[:, :2], ball=standing[:, 2])
    return _assemble(
        board, ("row scores", "column scores"), branches, moves=5, start=start, discount=discount
    )


def grid(
    rows: Sequence[str], payoffs: Mapping[str, float], slip: float, discount: float
) -> StochasticGame:
    """Play ends when anyone steps on its goal or into a pit."""
    marks = _read_map(rows)
    letters = [letter for letter in "AB" if letter in marks]
    goals = np.array([np.isin(marks, ["G", letter.lower()]) for letter in letters])
    pits = marks == "X"
    steps = _steps((marks != "#").reshape(len(rows), -1))
    free = [np.flatnonzero(~goal & ~pits & (marks != "#")) for goal in goals]
    _check_size(int(np.prod([4 * len(squares) for squares in free])), "game.map")
    standing = np.stack(np.meshgrid(*free, indexing="ij"), axis=-1).reshape(-1, len(letters))
    if len(letters) == 2:
        standing = standing[standing[:, 0] != standing[:, 1]]
    who = np.arange(len(letters))
    code = len(marks) ** who[::-1]  # reads the players' squares as the digits of one number
    codes = standing @ code
    turns = {0: 1 - slip, 1: slip / 2, 3: slip / 2}

    def branches(joint: tuple[int, ...]) -> Iterable[_Branch]:
        for turned in product([turn for turn in turns if turns[turn]], repeat=len(letters)):
            to = steps[(np.array(joint) + turned) % 4, standing]
            collided = np.zeros((len(to), 1), bool)
            if len(letters) == 2:
                meet = (to[:, 0] == to[:, 1]) & (marks[to[:, 0]] != "G")
                collided[:, 0] = meet | (to == standing[:, ::-1]).all(axis=1)
            to = np.where(collided, standing, to)
            home, fallen = goals[who, to], pits[to]
            paid = payoffs["step"] + payoffs["collision"] * collided
            paid = paid + payoffs["goal"] * home + payoffs["pit"] * fallen
            target = np.where((home | fallen).any(axis=1), len(to), codes.searchsorted(to @ code))
            yield float(np.prod([turns[turn] for turn in turned])), target, paid

    start = (marks[standing] == letters).all(axis=1)
    board = Board(rows=tuple(rows), squares=standing, ball=np.full(len(standing), -1))
    return _assemble(board, ("end",), branches, moves=4, start=start, discount=discount)


def _read_map(rows: Sequence[str]) -> NDArray[np.str_]:
    text = "".join(rows)
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]) or set(row) - set(".#ABabGX"):
            raise ScenarioError(
                f"game.map, row {number}: make all rows equally long, from . (floor), # (wall), "
                "A and B (starts), a and b (their goals), G (anyone's goal) and X (pit)."
            )
    if text.count("A") != 1 or text.count("B") > 1:
        raise ScenarioError("game.map: mark one start A, and for a second player one start B.")
    return np.array(list(text))
